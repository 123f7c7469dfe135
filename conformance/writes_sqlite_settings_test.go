package conformance

import "testing"

func TestWritesToSQLiteUseTheZone(t *testing.T) {
	t.Parallel()
	a := newMember(t, "a", pg)
	b := newMember(t, "b", sq, "CREATE TABLE s (id integer PRIMARY KEY, at timestamptz)", "INSERT INTO s VALUES (1, '2022-03-01T03:00:00+02:00')")
	_, own := open(t, "", a, b).conn(t)
	own.exec(t, "SET TIME ZONE 'America/New_York'")
	own.exec(t, "INSERT INTO b.s VALUES (2, '2022-03-01 10:00'), (3, NULL), (4, NULL)")
	own.exec(t, "UPDATE b.s SET at = $1 WHERE id = 3", "2022-03-01 10:00")
	own.exec(t, "UPDATE b.s SET at = '2022-03-01 10:00' WHERE id = 4; DELETE FROM b.s WHERE id = 9")
	own.expect(t, "SELECT id FROM b.s WHERE at = '2022-03-01 15:00Z'", "2", "3", "4")
	own.expect(t, "DELETE FROM b.s WHERE at < '2022-03-01' RETURNING id", "1")

	own.exec(t, "INSERT OR REPLACE INTO b.s VALUES (2, datetime('2022-03-01 10:00', '+1 hour'))")
	own.exec(t, "UPDATE b.s SET at = datetime('2022-03-01 10:00', '+1 hour') WHERE id = 3")
	own.expect(t, "SELECT id FROM b.s WHERE at = '2022-03-01 11:00Z'", "2", "3")

	inherited := open(t, "", inZone(t, a, "Asia/Tokyo"), b)
	inherited.exec(t, "INSERT INTO b.s VALUES (5, '2022-03-01 09:00')")
	inherited.expect(t, "SELECT id FROM b.s WHERE at = '2022-03-01 00:00Z'", "5")
}

func TestWritesToSQLiteUseTheCollation(t *testing.T) {
	t.Parallel()
	b := newMember(t, "b", sq, "CREATE TABLE s (id integer PRIMARY KEY, name text)", "INSERT INTO s (name) VALUES ('apple'), ('Banana'), ('Zed'), ('Apple')",
		"CREATE TABLE keyless AS SELECT name FROM s")
	m := open(t, "mediator.collation=en-US-x-icu", newMember(t, "a", pg), b)
	m.expect(t, "SELECT name FROM b.s WHERE name < 'b'", "apple", "Apple")
	m.refuses(t, "DELETE FROM b.keyless WHERE name < 'b'", "needs a primary key")
	m.exec(t, "DELETE FROM b.s WHERE name < 'b'")
	m.expect(t, "SELECT name FROM b.s", "Banana", "Zed")
}
