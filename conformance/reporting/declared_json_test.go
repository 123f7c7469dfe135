package reporting

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// declaredJSONSite has a JSON column in a member of the kind other, and a jsonb one in the judge.
func declaredJSONSite(t *testing.T, other *harness.Kind) *site {
	const (
		docs = `CREATE TABLE docs (id integer PRIMARY KEY, doc json)`
		rows = `INSERT INTO docs VALUES (1, '{"ch":"web","n":1,"l":[2]}'), (2, '{"l": [2.0], "n": 1, "ch": "web"}'),
			(3, '{"ch":"app","n":10,"ok":true}'), (4, NULL), (5, '[1]'), (6, '{"n":9}')`
		users = `CREATE TABLE users (id integer PRIMARY KEY, prefs jsonb, raw json)`
		prefs = `INSERT INTO users SELECT g, '{"n": 9}', '{}' FROM generate_series(1, 6) g`
	)
	s := &site{own: harness.NewMember(t, "own", harness.Postgres, users, prefs), other: harness.NewMember(t, "other", other, docs, rows)}
	s.judge = harness.NewMember(t, "judge", harness.Postgres, users, prefs, strings.Replace(docs, "json", "jsonb", 1), rows).Oracle(t)
	s.Mediator = harness.Open(t, "mediator.dialect=postgres", s.own, s.other)
	return s
}

func TestDeclaredJSONStandsInForJSONB(t *testing.T) {
	t.Parallel()
	const from = " FROM docs d JOIN users u ON u.id = d.id "
	harness.ForKinds(t, []*harness.Kind{harness.MySQL, harness.SQLite}, func(t *testing.T, other *harness.Kind) {
		s := declaredJSONSite(t, other)
		s.Exec(t, "CREATE JOIN INDEX documented ON docs d JOIN users u ON u.id = d.id")
		s.TakeSnapshot(t, "own")
		s.TakeSnapshot(t, "other")
		for _, query := range []string{
			`SELECT doc || '{"z":1}', '[0]' || doc, doc || doc, doc || prefs, (doc -> 'l') || '[1]'` + from,
			`SELECT (coalesce(doc, '{}') || '{"z":1}')::text AS merged` + from,
			`SELECT d.id` + from + `WHERE doc = '{"n":1,"l":[2],"ch":"web"}'`,
			`SELECT d.id, doc <> '{"n": 9}', doc = prefs, doc -> 'ch' = '"web"', doc IN ('[ 1 ]', '{"n" :9}'), doc -> 'n' > '9'` + from,
			`SELECT d.id, u.id FROM docs d JOIN users u ON u.prefs = d.doc`,
			`SELECT d.id, e.id` + from + `JOIN docs e ON e.doc = d.doc`,
			`SELECT coalesce(doc, '{}'::jsonb), CASE WHEN d.id > 2 THEN doc ELSE prefs END` + from,
			`SELECT doc FROM docs WHERE id > 2 UNION SELECT prefs FROM users`,
			`SELECT count(*)` + from + `GROUP BY doc`,
			`SELECT count(*)` + from + `GROUP BY doc -> 'l'`,
			`SELECT count(DISTINCT doc), count(DISTINCT doc #> '{l}'), count(DISTINCT d.*), count(DISTINCT ROW(doc, 1))` + from,
			`SELECT count(*) FROM (SELECT DISTINCT doc` + from + `) x`,
			`SELECT d.id` + from + `ORDER BY doc, d.id`,
			`SELECT d.id` + from + `ORDER BY doc -> 'n' DESC, d.id LIMIT 4`,
			`SELECT (doc -> 'n')::int, (doc -> 'ok')::boolean, (doc -> 'l' -> 0)::float8` + from,
			`SELECT jsonb_agg(DISTINCT d.*)` + from,
			`SELECT row_to_json(ROW(u.id, 'a,"\', prefs), d.id > 2), array_to_json(ARRAY[[u.id, 2], [3, 4]], true)` + from,
		} {
			s.compare(t, harness.Statement{Text: query})
		}
		const args = `args: ["{\"n\" : 9}"]`
		s.compare(t, harness.Statement{Name: args, Text: `SELECT (doc || $1)::text AS merged` + from})
		s.compare(t, harness.Statement{Name: args, Text: `SELECT d.id` + from + `WHERE doc = $1`})
		s.Live().Refuses(t, `SELECT count(*)`+from+`GROUP BY raw`, "::jsonb")
		if other == harness.MySQL && s.other.IsMariaDB(t) {
			s.Live().ExpectWith(t, `SELECT doc, doc || ' x', doc || $1, length(doc), doc LIKE '{"n":%', doc = 'no', doc = $2`+from+`WHERE d.id = 6`,
				[]any{"1", "no"}, `{"n":9}|{"n":9} x|{"n":9}1|7|true|false|false`)
		}
	})
}

func TestDeclaredJSONInWrites(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, []*harness.Kind{harness.MySQL, harness.SQLite}, func(t *testing.T, other *harness.Kind) {
		s := declaredJSONSite(t, other)
		for _, c := range []harness.Client{s.Live(), s.judge} {
			c.Exec(t, `UPDATE docs SET doc = doc || '{"z":1}' WHERE id IN (SELECT id FROM users)`)
			c.Exec(t, `UPDATE docs SET doc = doc || $1 WHERE id IN (SELECT id FROM users)`, `{"n":2}`)
			c.Exec(t, `UPDATE users SET prefs = d.doc FROM docs d WHERE d.id = users.id`)
			c.Exec(t, `DELETE FROM docs WHERE doc = '{"z":1,"n":2}' AND id IN (SELECT id FROM users)`)
		}
		const query = `SELECT u.id, prefs, doc::jsonb FROM users u LEFT JOIN docs d ON d.id = u.id ORDER BY 1`
		s.Live().ExpectSame(t, s.judge.Query(t, query), query)
	})
}
