package query

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestJoinOfInstantsWithTheClockSendsKeys(t *testing.T) {
	t.Parallel()
	const few = `CREATE TABLE few AS SELECT id, at, wall FROM e; ALTER TABLE few ADD PRIMARY KEY (id);
		INSERT INTO few SELECT 100 + id, wall, at FROM e; INSERT INTO few SELECT 200 + id, day, NULL FROM e;
		INSERT INTO few VALUES (300, 'infinity', 'infinity'); ANALYZE few`
	const many = `INSERT INTO e (at, wall, day) SELECT t, t, t FROM generate_series(timestamp '1990-01-01', '2003-01-01', '1 day') t;
		INSERT INTO e (at, wall, day) VALUES ('infinity', 'infinity', 'infinity'); ANALYZE e`
	for _, zone := range []string{"UTC", "America/New_York", "America/Sao_Paulo"} {
		a, b := harness.InZone(t, newEvents(t, "a"), zone), harness.InZone(t, newEvents(t, "b"), zone)
		a.Exec(t, few, many)
		b.Exec(t, few)
		// An index or a merge join would make the server itself miss the times that a change skips.
		a.Exec(t, "CREATE TABLE unindexed AS TABLE e; CREATE INDEX ON e (at); CREATE INDEX ON e (wall); CREATE INDEX ON e (day)")
		conn, err := a.DB.Conn(t.Context())
		harness.Check(t, err)
		t.Cleanup(func() { conn.Close() })
		m, oracle := harness.Open(t, "", a, b), harness.Client{On: conn}
		oracle.Exec(t, "SET enable_mergejoin = off")
		for _, on := range []string{"e.wall = f.at", "e.day = f.at", "e.at::timestamp = f.wall", "e.wall = f.at AND e.day = f.at", "e.wall = f.at AND e.id = f.id % 100"} {
			want := oracle.Query(t, "SELECT f.id, e.id FROM few f JOIN unindexed e ON "+on).Rows
			got := m.Expect(t, "SELECT f.id, e.id FROM b.few f JOIN a.e ON "+on, want...)
			if rows := got.Report.Members["a"].Rows; rows > 100 {
				t.Errorf("in %s, the member sent %d rows for %s", zone, rows, on)
			}
		}
	}
}
