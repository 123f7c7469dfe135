package mysql

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

// systemZoneAge bounds the use of rules that new zone files of the server's may have changed.
const systemZoneAge = time.Hour

// systemZone is the server's own zone, which takes it some work to list.
type systemZone struct {
	// name and offset are the zone's when it was listed.
	name, offset string
	listed       time.Time
	setting      zone.Setting
}

func (d *dialect) SessionZone(ctx context.Context, q member.Querier) (zone.Setting, error) {
	rows, err := member.Collect(ctx, q, func(names *[3]string) []any { return []any{&names[0], &names[1], &names[2]} },
		"SELECT @@session.time_zone, @@global.system_time_zone, TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW()) LIMIT 1")
	switch {
	case err != nil:
		return zone.Setting{}, err
	case len(rows) == 0:
		return zone.Setting{}, sql.ErrNoRows
	case rows[0][0] != "SYSTEM":
		return zone.Setting{Text: rows[0][0]}, nil
	case rows[0][1] == "UTC":
		return zone.Setting{Text: "UTC"}, nil
	}
	return d.systemRules(ctx, q, rows[0][1], rows[0][2])
}

// systemRules reads the rules off the server, since an abbreviation such as CST does not tell them.
func (d *dialect) systemRules(ctx context.Context, q member.Querier, name, offset string) (zone.Setting, error) {
	if z := d.system.Load(); z != nil && z.name == name && z.offset == offset && time.Since(z.listed) < systemZoneAge {
		return z.setting, nil
	}
	setting, err := listChanges(ctx, q)
	if err == nil {
		d.system.Store(&systemZone{name: name, offset: offset, listed: time.Now(), setting: setting})
	}
	return setting, err
}

// offsetAt is the session's offset, in seconds, at a Unix time.
func offsetAt(seconds string) string {
	return fmt.Sprintf("(TIMESTAMPDIFF(SECOND, '1970-01-01', FROM_UNIXTIME(%[1]s)) - (%[1]s))", seconds)
}

// counting writes a derived table whose column t holds the first 10^digits multiples of step, from
// 0.
func counting(digits, step int) string {
	const digit = "(SELECT 0 d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4" +
		" UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9)"
	var terms, tables []string
	for i := range digits {
		terms, tables = append(terms, fmt.Sprintf("d%d.d * %d", i, step)), append(tables, fmt.Sprintf("%s d%d", digit, i))
		step *= 10
	}
	return "(SELECT " + strings.Join(terms, " + ") + " t FROM " + strings.Join(tables, ", ") + ")"
}

// listChanges finds the spans in which the offset changes, and narrows them
// tenfold at a time down to a second. The spans reach the year 2286.
func listChanges(ctx context.Context, q member.Querier) (zone.Setting, error) {
	const span = 100_000
	setting, starts := zone.Setting{Text: "SYSTEM"}, counting(5, span)
	for step := span; step > 0; step /= 10 {
		before, after := offsetAt("s.t"), offsetAt(fmt.Sprintf("s.t + %d", step))
		found, err := member.Collect(ctx, q, func(c *zone.Change) []any { return []any{&c.At, &c.Before, &c.After} },
			fmt.Sprintf("SELECT s.t, %[1]s, %[2]s FROM %[3]s s WHERE s.t = 0 OR %[1]s <> %[2]s ORDER BY 1 LIMIT 100000", before, after, starts))
		if err != nil {
			return setting, err
		}
		var spans []string
		setting.Changes = nil
		for _, c := range found {
			spans = append(spans, fmt.Sprintf("SELECT %d t", c.At))
			setting.Changes = append(setting.Changes, zone.Change{At: (c.At + 1) * value.Second, Before: c.Before * value.Second, After: c.After * value.Second})
		}
		starts = "(SELECT a.t + b.t t FROM (" + strings.Join(spans, " UNION ALL ") + ") a, " + counting(1, step/10) + " b)"
	}
	return setting, nil
}
