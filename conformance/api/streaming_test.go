package api

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// endlessJoin has eight billion rows.
const endlessJoin = " FROM home.many a CROSS JOIN away.many b CROSS JOIN home.many c"

// newFamilyWithFewConnections makes a leaked connection show, since it soon blocks a
// query.
func newFamilyWithFewConnections(t *testing.T, k *harness.Kind) fixture.Family {
	f := fixture.NewFamily(t, k, "home.max_conns=2; away.max_conns=2")
	for _, m := range []harness.Member{f.Home, f.Away} {
		m.Exec(t, "CREATE TABLE many (id integer PRIMARY KEY)")
		m.Fill(t, "many", 2000, "n")
	}
	return f
}

func TestRowsStreamAndMayBeClosedEarly(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := newFamilyWithFewConnections(t, k)
		ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
		defer cancel()
		for range 3 {
			for _, query := range []string{
				"SELECT id FROM away.many",
				"SELECT a.id FROM home.many a JOIN away.many b ON b.id = a.id",
				"SELECT a.id, b.id, c.id" + endlessJoin + " WHERE a.id <> b.id AND b.id <> c.id",
			} {
				rows, err := f.DB.QueryContext(ctx, query)
				harness.Check(t, err)
				if !rows.Next() {
					t.Errorf("%s\nno first row: %v", query, rows.Err())
				}
				harness.Check(t, rows.Close())
			}
		}
		f.Expect(t, fixture.ChildIDs, "10", "20")
	})
}

func expectDeadline(t *testing.T, c harness.Client, query string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := c.Try(ctx, query); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("%s\nerror %v, want the context's", query, err)
	}
}

func TestDeadlineStopsTheExecutor(t *testing.T) {
	t.Parallel()
	f := newFamilyWithFewConnections(t, harness.SQLite)
	for range 3 {
		expectDeadline(t, f.Client, "SELECT count(*)"+endlessJoin+" WHERE a.id + b.id + c.id < 0")
	}
	f.Expect(t, fixture.ChildIDs, "10", "20")
}

// tableLocks gives the statements that keep readers from a table, and that let them in.
func tableLocks(table string) map[*harness.Kind][2]string {
	return map[*harness.Kind][2]string{
		harness.Postgres: {"BEGIN; LOCK TABLE " + table, "ROLLBACK"},
		harness.MySQL:    {"LOCK TABLES " + table + " WRITE", "UNLOCK TABLES"},
	}
}

func TestDeadlineStopsWaitingForAMember(t *testing.T) {
	t.Parallel()
	locks := tableLocks("child")
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		f.Exec(t, fixture.FamilyIndex)
		f.ExpectChildren(t, "10", "20")
		conn, err := f.Away.DB.Conn(t.Context())
		harness.Check(t, err)
		defer conn.Close()
		locker := harness.Client{On: conn}

		locker.Exec(t, locks[k][0])
		expectDeadline(t, f.Live(), fixture.FamilyNames)
		expectDeadline(t, f.Indexed(), fixture.FamilyNames)
		locker.Exec(t, locks[k][1])
		f.ExpectChildren(t, "10", "20")
	})
}

func TestCanceledContextWritesNothing(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, "")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tx, err := f.DB.BeginTx(ctx, nil)
	harness.Check(t, err)
	harness.Client{On: tx}.Exec(t, "DELETE FROM away.child")
	cancel()
	if err := tx.Commit(); err == nil {
		t.Error("a canceled transaction commits")
	}
	f.Exec(t, "INSERT INTO away.child VALUES (30, 1, 'ed')")
	f.Expect(t, fixture.ChildIDs, "10", "20", "30")
}
