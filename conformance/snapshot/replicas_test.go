package snapshot

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// newReplicas returns a family, and more mediators on its members and its store.
func newReplicas(t *testing.T, k *harness.Kind, n int) (f fixture.Family, others []harness.Logged) {
	store := harness.NewSharedStore(t)
	f = fixture.NewFamily(t, k, store)
	var starting sync.WaitGroup
	for i := range n {
		others = append(others, harness.OpenLogged(t, store, f.Home, f.Away))
		replica := others[i]
		starting.Go(func() {
			if err := replica.DB.Ping(); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	return f, others
}

func TestReplicasShareDefinitions(t *testing.T) {
	t.Parallel()
	f, others := newReplicas(t, harness.MySQL, 2)
	b, c := others[0], others[1]
	f.Exec(t, fixture.KinView)
	f.Exec(t, fixture.FamilyIndex)
	b.Indexed().Expect(t, "SELECT * FROM kin", "ann|cy", "bob|di")
	c.Await(t, "SELECT name, state FROM mediator.indexes", "family|ready")
	c.Refuses(t, fixture.FamilyIndex, "exists")
	b.Exec(t, "INSERT INTO away.child VALUES (30, 1, 'ed')")
	c.Indexed().Expect(t, fixture.ChildIDs, "10", "20", "30")

	b.Exec(t, "CREATE OR REPLACE VIEW kin AS "+fixture.ChildIDs)
	f.Await(t, "SELECT * FROM kin", "10", "20", "30")
	b.Exec(t, "DROP JOIN INDEX family; "+fixture.FamilyIndex+" WHERE p.id = 2")
	c.Await(t, "SELECT tuples FROM mediator.indexes", "1")
	c.Exec(t, "DROP JOIN INDEX family; DROP VIEW kin")
	for _, m := range []harness.Mediator{f.Mediator, b.Mediator} {
		m.Await(t, harness.IndexNames+" UNION ALL "+harness.ViewNames)
	}
	for _, m := range []harness.Member{f.Home, f.Away} {
		m.Direct().Await(t, m.Kind.InstalledQuery)
	}
}

func TestReplicasThatCreateOneIndexAtOnceAgree(t *testing.T) {
	t.Parallel()
	_, others := newReplicas(t, harness.Postgres, 3)
	var creating sync.WaitGroup
	for i, m := range others {
		creating.Go(func() {
			if err := m.Attempt(t.Context(), fmt.Sprint("CREATE JOIN INDEX IF NOT EXISTS family ON ", fixture.FamilyJoin, " WHERE p.id > -", i/2)); err != nil {
				t.Error(err)
			}
		})
	}
	creating.Wait()
	want := others[0].Query(t, "SELECT definition, 2 FROM mediator.indexes").Rows
	for _, m := range others {
		m.Await(t, "SELECT definition, tuples FROM mediator.indexes", want...)
	}
}

func TestReplicasShareSnapshotsAndTicks(t *testing.T) {
	t.Parallel()
	f, others := newReplicas(t, harness.Postgres, 1)
	b := others[0]
	first := f.TakeSnapshot(t, "away"+harness.WithHistory)
	b.Expect(t, fixture.ChildRows+harness.OnlySnapshot(first), "10", "20")
	f.Away.Exec(t, fixture.AddEd)
	withEd := f.MarkTick(t, "away")
	f.Away.Exec(t, fixture.AddFlo)
	f.MarkTick(t, "away")
	harness.Check(t, f.DB.Close())
	// The other replica uses the ticks of the one that has gone, and then carries the history
	// on.
	harness.Eventually(t, "the other follows the history", func() string {
		_, err := b.Try(t.Context(), fixture.ChildRows+harness.ExactlyAt(withEd))
		return strings.TrimPrefix(fmt.Sprint(err), "<nil>")
	})
	b.Expect(t, fixture.ChildRows+harness.ExactlyAt(withEd), "10", "20", "30")
	f.Away.Exec(t, "DELETE FROM child WHERE id = 10")
	b.Expect(t, fixture.ChildRows+harness.ExactlyAt(b.MarkTick(t, "away")), "20", "30", "40").ExpectRefresh(t, "away", "exact")
	b.Exec(t, "DROP SNAPSHOTS OF away")
	harness.ExpectNothingInstalled(t, f.Away)
}

func TestQueryOutlivesASnapshotThatAnotherReplicaDrops(t *testing.T) {
	t.Parallel()
	const rows = 20_000
	f, others := newReplicas(t, harness.Postgres, 1)
	fixture.AddBulk(t, f.Away, rows)
	s := f.TakeSnapshot(t, "away (bulk)")
	reading, err := others[0].DB.Query("SELECT id, n FROM away.bulk" + harness.OnlySnapshot(s))
	f.DropSnapshot(t, s.ID)
	if _, all, err := harness.ReadRows(reading, err); err != nil || len(all) != rows {
		t.Errorf("%d rows, error %v", len(all), err)
	}
}

func TestScheduledSnapshotIsTakenByOneReplica(t *testing.T) {
	t.Parallel()
	const every, wanted = 200 * time.Millisecond, 12
	f, others := newReplicas(t, harness.MySQL, 3)
	f.TakeSnapshot(t, fmt.Sprintf("away WITH (every = '%s')", every))
	// Whoever made the schedule need not stay.
	harness.Check(t, f.DB.Close())
	for _, m := range others {
		m.Await(t, "SELECT member FROM mediator.schedules", "away")
	}
	b := others[0]
	b.Await(t, fmt.Sprint("SELECT count(*) >= ", wanted, " FROM mediator.snapshots"), "true")
	b.Expect(t, fmt.Sprintf(`SELECT gap FROM (SELECT taken_at - lag(taken_at) OVER (ORDER BY id) AS gap FROM mediator.snapshots) s
		WHERE gap < INTERVAL '%d milliseconds'`, every.Milliseconds()))
	b.Exec(t, "DROP SNAPSHOTS OF away")
	for _, m := range others {
		m.Await(t, "SELECT member FROM mediator.schedules")
		m.Expect(t, harness.SnapshotIDs)
	}
}

func TestStoreInAMembersDatabaseStaysOutOfSight(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, "")
	m := harness.Open(t, harness.StoreOption+f.Away.URL, f.Home, f.Away)
	m.TakeSnapshot(t, "away")
	m.Expect(t, "SELECT name FROM mediator.tables", "parent", "child")
	m.Expect(t, "SELECT rows FROM mediator.snapshots", "2")

	f.Away.Exec(t, "UPDATE _mediator_store.mediator_meta SET value = '3' WHERE name = 'format'")
	m.Refuses(t, fixture.KinView, "store", "version 3", "newer release")
	harness.ExpectError(t, "a newer store", harness.Open(t, harness.StoreOption+f.Away.URL, f.Home).DB.Ping(), "version 3", "newer release")
	f.Away.Direct().Expect(t, "SELECT count(*) FROM _mediator_store.mediator_definitions", "0")
}

func TestQueriesGoOnWhileTheStoreIsDown(t *testing.T) {
	t.Parallel()
	store, wire := harness.NewMember(t, "store", harness.Postgres).Proxied(t)
	f := fixture.NewFamily(t, harness.SQLite, harness.StoreOption+store.URL)
	f.Exec(t, fixture.FamilyIndex)
	wire.Cut()
	f.Away.Exec(t, fixture.AddEd)
	f.ExpectChildren(t, "10", "20", "30")
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	err := f.Attempt(ctx, fixture.KinView)
	harness.ExpectError(t, fixture.KinView, err, "store in PostgreSQL")
	harness.ExpectNoPassword(t, fmt.Sprint(err), store)
	wire.Resume()
	f.Exec(t, fixture.KinView)
}
