package pgtrigger

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/schema"
)

// An opaque value travels as its text. The triggers print it under fixed
// settings, whatever the writer's, and reads under those of their session. Where
// the two differ, an index would not hold what a live plan reads.

// printing is a setting that decides how some types print.
type printing struct {
	setting string
	types   []string
	alike   func(session, trigger string) bool
}

var printings = []printing{
	{"IntervalStyle", []string{"interval"}, strings.EqualFold},
	{"bytea_output", []string{"bytea"}, strings.EqualFold},
	{"DateStyle", []string{"date", "timestamp", "timestamptz"}, func(session, _ string) bool { return postgres.ISODates(session) }},
	{"extra_float_digits", []string{"float4", "float8", "path", "polygon", "circle", "cube"}, func(session, _ string) bool { return postgres.ExactFloats(session) }},
	{"TimeZone", []string{"timestamptz"}, func(session, trigger string) bool {
		return strings.EqualFold(session, trigger) || utcName.MatchString(session) && utcName.MatchString(trigger)
	}},
	{"lc_monetary", []string{"money"}, strings.EqualFold},
	{"search_path", []string{"regclass", "regproc", "regprocedure", "regoper", "regoperator", "regtype"}, strings.EqualFold},
}

var utcName = regexp.MustCompile(`(?i)^(Etc/)?(UTC|GMT|UCT|Universal|Zulu)$`)

// triggerSettings are those that the function capture has or will have. It takes
// any other from the session that creates it.
var triggerSettings = map[string]string{
	"IntervalStyle": "postgres", "bytea_output": "hex", "DateStyle": "ISO", "extra_float_digits": "3", "search_path": "pg_catalog, pg_temp",
}

// partsQuery lists the types that each of some columns is made of. Only to_jsonb
// names a range's multirange in every version.
const partsQuery = `
WITH RECURSIVE parts (name, oid) AS (
	SELECT attname::text, atttypid FROM pg_catalog.pg_attribute WHERE attrelid = pg_catalog.to_regclass($1::text) AND attname = ANY ($2::text::text[])
	UNION SELECT name, part FROM parts p JOIN pg_catalog.pg_type t ON t.oid = p.oid, unnest(ARRAY[t.typelem, t.typbasetype]
		|| ARRAY(SELECT atttypid FROM pg_catalog.pg_attribute WHERE attrelid = t.typrelid AND attnum > 0)
		|| ARRAY(SELECT rngsubtype FROM pg_catalog.pg_range r WHERE rngtypid = t.oid OR to_jsonb(r)->>'rngmultitypid' = t.oid::text)) part)
SELECT name, typname::text FROM parts JOIN pg_catalog.pg_type USING (oid) ORDER BY 1, 2`

// printingQuery gives a setting of the session, and that of an installed trigger.
const printingQuery = `SELECT current_setting($1::text), coalesce((
	SELECT substr(entry, length($1::text) + 2) FROM pg_catalog.pg_proc, unnest(proconfig) entry
	WHERE pronamespace IN (to_regnamespace($2::text), to_regnamespace('_mediator')) AND proname IN ('_mediator_capture', 'capture')
		AND (proname <> 'capture' OR pronamespace = to_regnamespace('_mediator')) AND split_part(entry, '=', 1) = $1::text
	ORDER BY pronamespace = to_regnamespace('_mediator') LIMIT 1), current_setting($1::text))`

func printingRefusal(ctx context.Context, q member.Querier, t *schema.Table) (string, error) {
	var opaque pq.StringArray
	for _, c := range t.Columns {
		if isOpaque(c) {
			opaque = append(opaque, c.Name)
		}
	}
	if opaque == nil {
		return "", nil
	}
	parts, err := member.TextRows(ctx, q, partsQuery, postgres.Quote(t.Schema)+"."+postgres.Quote(t.Name), opaque)
	if err != nil {
		return "", err
	}
	for _, p := range printings {
		at := slices.IndexFunc(parts, func(part []string) bool { return slices.Contains(p.types, part[1]) })
		if at < 0 {
			continue
		}
		values, err := member.TextRows(ctx, q, printingQuery, p.setting, postgres.Quote(t.Schema))
		if err != nil {
			return "", err
		}
		session, trigger := values[0][0], values[0][1]
		if fixed, ok := triggerSettings[p.setting]; ok {
			trigger = fixed
		}
		if !p.alike(session, trigger) {
			return fmt.Sprintf("its column %s is read under %s = '%s', and would be logged under '%s'; give the member's connections that value, or query it without an index",
				parts[at][0], p.setting, session, trigger), nil
		}
	}
	return "", nil
}
