package postgres

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Effects is what some of a PostgreSQL member's functions may do to settings.
type Effects struct {
	outline.Routine
	// BuiltIn is set if the functions are all the server's own.
	BuiltIn bool
}

// routinesSQL selects functions by name. It gives no body for built-in or compiled ones.
const routinesSQL = `SELECT p.proname, own, l.lanname IN ('sql', 'plpgsql'), CASE WHEN own OR l.lanname IN ('c', 'internal') THEN ''
 WHEN p.prosrc = '' AND p.prokind IN ('f', 'p') THEN pg_catalog.pg_get_functiondef(p.oid) ELSE p.prosrc END
FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = p.prolang, LATERAL (SELECT p.oid < 16384) o (own)
WHERE p.proname = ANY (ARRAY(SELECT pg_catalog.json_array_elements_text($1::text::json)::name)) ORDER BY p.oid`

type routineRow struct {
	name, body    string
	own, readable bool
}

// EffectsOf reads the bodies of the functions and procedures that have one of the
// names, in any schema, and of those that they call. The server could not tell
// afterwards, since it lists no setting that an application has invented.
func EffectsOf(ctx context.Context, m *member.Member, q member.Querier, names []string) (e Effects, err error) {
	seen, own := map[string]bool{}, map[string]bool{}
	e.BuiltIn = true
	for next := slices.Clone(names); len(next) > 0; {
		for _, name := range next {
			seen[name] = true
		}
		list, err := json.Marshal(next)
		if err != nil {
			return e, err
		}
		found, err := member.Collect(ctx, q, func(r *routineRow) []any { return []any{&r.name, &r.own, &r.readable, &r.body} }, routinesSQL, string(list))
		if err != nil {
			return e, m.Wrap(err)
		}
		next = nil
		for _, row := range found {
			own[row.name], e.BuiltIn = row.own, e.BuiltIn && row.own
			scan := outline.ScanForeignRoutine
			if row.readable {
				scan = outline.ScanRoutine
			}
			r := scan(row.body)
			e.Routine = e.With(r)
			next = append(next, slices.DeleteFunc(r.Calls, func(name string) bool { return seen[name] })...)
		}
	}
	e.BuiltIn = e.BuiltIn && !slices.ContainsFunc(names, func(name string) bool { return !own[name] })
	return e, nil
}

// SettingValues reads PostgreSQL's settings on q, leaving out those that it lacks.
func SettingValues(ctx context.Context, m *member.Member, q member.Querier, settings []outline.Setting) (map[string]string, error) {
	names := make([]string, len(settings))
	for i, s := range settings {
		names[i] = s.Name
	}
	list, err := json.Marshal(names)
	if err != nil {
		return nil, err
	}
	type row struct {
		name  string
		value sql.NullString
	}
	rows, err := member.Collect(ctx, q, func(r *row) []any { return []any{&r.name, &r.value} },
		"SELECT name, pg_catalog.current_setting(name, true) FROM pg_catalog.json_array_elements_text($1::text::json) name", string(list))
	values := map[string]string{}
	for _, r := range rows {
		if r.value.Valid {
			values[r.name] = r.value.String
		}
	}
	return values, m.Wrap(err)
}
