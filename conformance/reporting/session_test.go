package reporting

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestClockAndSessionAreNeverFrozen(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.SQLite, "own.max_conns=1", nil)
	const join = " item i JOIN sale s ON s.item_id = i.id "
	s.Refuses(t, "CREATE JOIN INDEX recent ON"+join+"AND s.day > 'yesterday'", "cannot depend on the time")
	s.Refuses(t, "CREATE JOIN INDEX mine ON"+join+"AND i.name = current_user", "cannot depend on the session")
	s.Exec(t, "CREATE VIEW here AS SELECT current_schema AS name, timestamptz 'now' = now() AS fresh FROM"+join+"WHERE s.id = 1")
	s.own.Exec(t, "CREATE SCHEMA first")
	for range 2 {
		s.Expect(t, "SELECT name, fresh FROM here", "public|true")
	}
	tx, err := s.DB.BeginTx(t.Context(), nil)
	harness.Check(t, err)
	inside := harness.Client{On: tx}
	inside.Expect(t, "SELECT name FROM here", "public")
	inside.Exec(t, "SET LOCAL search_path = first, public")
	inside.Expect(t, "SELECT name FROM here", "first")
	harness.Check(t, tx.Rollback())
	s.Expect(t, "SELECT name FROM here", "public")
}

func TestSessionNamesWhileTheirMemberIsDown(t *testing.T) {
	t.Parallel()
	direct, other, store := harness.NewMember(t, "own", harness.Postgres), harness.NewMember(t, "other", harness.SQLite), harness.NewStore(t)
	direct.Exec(t, "CREATE TABLE here (id integer PRIMARY KEY)", "INSERT INTO here VALUES (1)")
	other.Exec(t, "CREATE TABLE there (id integer PRIMARY KEY)", "INSERT INTO there VALUES (1)")
	own, proxy := direct.Proxied(t)
	m := harness.Open(t, store, own, other)
	m.TakeSnapshot(t, "own")
	m.TakeSnapshot(t, "other")
	const query = "SELECT current_schema FROM own.here JOIN other.there USING (id)"
	m.FromSnapshots().Expect(t, query, "public")
	proxy.Cut()
	m.FromSnapshots().Expect(t, query, "public")
	harness.Check(t, m.DB.Close())
	harness.Open(t, store, own, other).FromSnapshots().Refuses(t, query, "current_schema is not known")
}
