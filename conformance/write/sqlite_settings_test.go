package write

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestWritesToSQLiteUseTheZone(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.Postgres)
	b := harness.NewMember(t, "b", harness.SQLite, "CREATE TABLE s (id integer PRIMARY KEY, at timestamptz)", "INSERT INTO s VALUES (1, '2022-03-01T03:00:00+02:00')")
	_, own := harness.Open(t, "", a, b).Conn(t)
	own.Exec(t, "SET TIME ZONE 'America/New_York'")
	own.Exec(t, "INSERT INTO b.s VALUES (2, '2022-03-01 10:00'), (3, NULL), (4, NULL)")
	own.Exec(t, "UPDATE b.s SET at = $1 WHERE id = 3", "2022-03-01 10:00")
	own.Exec(t, "UPDATE b.s SET at = '2022-03-01 10:00' WHERE id = 4; DELETE FROM b.s WHERE id = 9")
	own.Expect(t, "SELECT id FROM b.s WHERE at = '2022-03-01 15:00Z'", "2", "3", "4")
	own.Expect(t, "DELETE FROM b.s WHERE at < '2022-03-01' RETURNING id", "1")

	own.Exec(t, "INSERT OR REPLACE INTO b.s VALUES (2, datetime('2022-03-01 10:00', '+1 hour'))")
	own.Exec(t, "UPDATE b.s SET at = datetime('2022-03-01 10:00', '+1 hour') WHERE id = 3")
	own.Expect(t, "SELECT id FROM b.s WHERE at = '2022-03-01 11:00Z'", "2", "3")

	inherited := harness.Open(t, "", harness.InZone(t, a, "Asia/Tokyo"), b)
	inherited.Exec(t, "INSERT INTO b.s VALUES (5, '2022-03-01 09:00')")
	inherited.Expect(t, "SELECT id FROM b.s WHERE at = '2022-03-01 00:00Z'", "5")
}

func TestWritesToSQLiteUseTheCollation(t *testing.T) {
	t.Parallel()
	b := harness.NewMember(t, "b", harness.SQLite, "CREATE TABLE s (id integer PRIMARY KEY, name text)", "INSERT INTO s (name) VALUES ('apple'), ('Banana'), ('Zed'), ('Apple')",
		"CREATE TABLE keyless AS SELECT name FROM s")
	m := harness.Open(t, "mediator.collation=en-US-x-icu", harness.NewMember(t, "a", harness.Postgres), b)
	m.Expect(t, "SELECT name FROM b.s WHERE name < 'b'", "apple", "Apple")
	m.Refuses(t, "DELETE FROM b.keyless WHERE name < 'b'", "needs a primary key")
	m.Exec(t, "DELETE FROM b.s WHERE name < 'b'")
	m.Expect(t, "SELECT name FROM b.s", "Banana", "Zed")
}

func TestWritesToSQLiteMeanWhatQueriesDo(t *testing.T) {
	t.Parallel()
	setUp := []string{
		"CREATE TABLE s (id integer PRIMARY KEY, doc jsonb, day date, at timestamp, note text)",
		`INSERT INTO s VALUES (1, '{"a": 1, "b": 2}', '2024-01-01', '2024-02-01 10:00:00', 'x y'), (2, '{}', NULL, '2024-04-01 00:00:00', 'z')`,
	}
	judge := harness.NewMember(t, "judge", harness.Postgres, setUp...).Oracle(t)
	m := harness.Open(t, "mediator.timezone=UTC", harness.NewMember(t, "a", harness.Postgres), harness.NewMember(t, "b", harness.SQLite, setUp...))
	for _, write := range []string{
		`UPDATE s SET doc = doc || '{"z": 1}'`,
		"UPDATE s SET doc = doc - 'a'",
		`UPDATE s SET doc = jsonb_set(doc, '{b}', '"x"')`,
		`UPDATE s SET note = format('%I', note) WHERE doc @> '{"z": 1}'`,
		"UPDATE s SET day = 'Jan 5, 2024' WHERE at < 'March 1, 2024'",
		"INSERT INTO s (id) SELECT g FROM generate_series(10, 60) g",
		"UPDATE s SET note = 'kept' WHERE random() >= 0 AND id > 1",
		"DELETE FROM s WHERE id = ANY (ARRAY[11, 12]) OR at > 'yesterday'",
	} {
		judge.Exec(t, write)
		m.Exec(t, write)
		const contents = "SELECT id, doc::jsonb::text, day, at, note FROM s ORDER BY id"
		m.ExpectSame(t, judge.Query(t, contents), contents)
	}
	m.Exec(t, "UPDATE s SET at = datetime('now'), note = printf('%d', abs(random()) % 1), doc = json_set('{}', '$.a', 2) WHERE id = 1")
	m.Expect(t, "SELECT note, doc ->> 'a' FROM s WHERE id = 1", "0|2")
}
