package conformance

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
)

func newSharedStore(t testing.TB) string { return storeOption + newMember(t, "store", pg).URL }

// newReplicas returns a family, and more mediators on its members and its store.
func newReplicas(t *testing.T, k *kind, n int) (f family, others []observed) {
	store := newSharedStore(t)
	f = newFamily(t, k, store)
	var starting sync.WaitGroup
	for i := range n {
		others = append(others, openObserved(t, store, f.home, f.away))
		replica := others[i]
		starting.Go(func() {
			if err := replica.db.Ping(); err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	return f, others
}

func TestReplicasShareDefinitions(t *testing.T) {
	t.Parallel()
	f, others := newReplicas(t, my, 2)
	b, c := others[0], others[1]
	f.exec(t, kinView)
	f.exec(t, familyIndex)
	b.indexed().expect(t, "SELECT * FROM kin", "ann|cy", "bob|di")
	c.await(t, "SELECT name, state FROM mediator.indexes", "family|ready")
	c.refuses(t, familyIndex, "exists")
	b.exec(t, "INSERT INTO away.child VALUES (30, 1, 'ed')")
	c.indexed().expect(t, childIDs, "10", "20", "30")

	b.exec(t, "CREATE OR REPLACE VIEW kin AS "+childIDs)
	f.await(t, "SELECT * FROM kin", "10", "20", "30")
	b.exec(t, "DROP JOIN INDEX family; "+familyIndex+" WHERE p.id = 2")
	c.await(t, "SELECT tuples FROM mediator.indexes", "1")
	c.exec(t, "DROP JOIN INDEX family; DROP VIEW kin")
	for _, m := range []mediator{f.mediator, b.mediator} {
		m.await(t, indexNames+" UNION ALL "+viewNames)
	}
	for _, m := range []member{f.home, f.away} {
		m.direct().await(t, m.kind.installed)
	}
}

func TestReplicasThatCreateOneIndexAtOnceAgree(t *testing.T) {
	t.Parallel()
	_, others := newReplicas(t, pg, 3)
	var creating sync.WaitGroup
	for i, m := range others {
		creating.Go(func() {
			if err := m.attempt(t.Context(), fmt.Sprint("CREATE JOIN INDEX IF NOT EXISTS family ON ", familyJoin, " WHERE p.id > -", i/2)); err != nil {
				t.Error(err)
			}
		})
	}
	creating.Wait()
	want := others[0].query(t, "SELECT definition, 2 FROM mediator.indexes").rows
	for _, m := range others {
		m.await(t, "SELECT definition, tuples FROM mediator.indexes", want...)
	}
}

func TestReplicasShareSnapshotsAndTicks(t *testing.T) {
	t.Parallel()
	f, others := newReplicas(t, pg, 1)
	b := others[0]
	first := f.take(t, "away"+withHistory)
	b.expect(t, childRows+only(first), "10", "20")
	f.away.Exec(t, addEd)
	withEd := f.mark(t, "away")
	f.away.Exec(t, addFlo)
	f.mark(t, "away")
	check(t, f.db.Close())
	// It rolls by the ticks of a replica that has gone, and then carries the history on.
	eventually(t, "the other follows the history", func() string {
		_, err := b.try(t.Context(), childRows+exactlyAt(withEd))
		return strings.TrimPrefix(fmt.Sprint(err), "<nil>")
	})
	b.expect(t, childRows+exactlyAt(withEd), "10", "20", "30")
	f.away.Exec(t, "DELETE FROM child WHERE id = 10")
	b.expect(t, childRows+exactlyAt(b.mark(t, "away")), "20", "30", "40").expectRefresh(t, "away", "exact")
	b.exec(t, "DROP SNAPSHOTS OF away")
	expectNothingInstalled(t, f.away)
}

func TestQueryOutlivesASnapshotThatAnotherReplicaDrops(t *testing.T) {
	t.Parallel()
	const rows = 20_000
	f, others := newReplicas(t, pg, 1)
	f.away.addBulk(t, rows)
	s := f.take(t, "away (bulk)")
	reading, err := others[0].db.Query("SELECT id, n FROM away.bulk" + only(s))
	f.drop(t, s.id)
	if _, all, err := readRows(reading, err); err != nil || len(all) != rows {
		t.Errorf("%d rows, error %v", len(all), err)
	}
}

func TestScheduledSnapshotIsTakenByOneReplica(t *testing.T) {
	t.Parallel()
	const every, wanted = 200 * time.Millisecond, 12
	f, others := newReplicas(t, my, 3)
	f.take(t, fmt.Sprintf("away WITH (every = '%s')", every))
	// Whoever made the schedule need not stay.
	check(t, f.db.Close())
	for _, m := range others {
		m.await(t, "SELECT member FROM mediator.schedules", "away")
	}
	b := others[0]
	b.await(t, fmt.Sprint("SELECT count(*) >= ", wanted, " FROM mediator.snapshots"), "true")
	b.expect(t, fmt.Sprintf(`SELECT gap FROM (SELECT taken_at - lag(taken_at) OVER (ORDER BY id) AS gap FROM mediator.snapshots) s
		WHERE gap < INTERVAL '%d milliseconds'`, every.Milliseconds()))
	b.exec(t, "DROP SNAPSHOTS OF away")
	for _, m := range others {
		m.await(t, "SELECT member FROM mediator.schedules")
		m.expect(t, snapshotIDs)
	}
}

func TestStoreInAMembersDatabaseStaysOutOfSight(t *testing.T) {
	t.Parallel()
	f := newFamily(t, pg, "")
	m := open(t, storeOption+f.away.URL, f.home, f.away)
	m.take(t, "away")
	m.expect(t, "SELECT name FROM mediator.tables", "parent", "child")
	m.expect(t, "SELECT rows FROM mediator.snapshots", "2")

	f.away.Exec(t, "UPDATE _mediator_store.mediator_meta SET value = '3' WHERE name = 'format'")
	m.refuses(t, kinView, "store", "version 3", "newer release")
	expectError(t, "a newer store", open(t, storeOption+f.away.URL, f.home).db.Ping(), "version 3", "newer release")
	f.away.direct().expect(t, "SELECT count(*) FROM _mediator_store.mediator_definitions", "0")
}

func TestQueriesGoOnWhileTheStoreIsDown(t *testing.T) {
	t.Parallel()
	store, wire := newMember(t, "store", pg).proxied(t)
	f := newFamily(t, sq, storeOption+store.URL)
	f.exec(t, familyIndex)
	wire.stop()
	f.away.Exec(t, addEd)
	f.expectChildren(t, "10", "20", "30")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	err := f.attempt(ctx, kinView)
	expectError(t, kinView, err, "store in PostgreSQL")
	expectNoPassword(t, fmt.Sprint(err), store)
	wire.resume()
	f.exec(t, kinView)
}
