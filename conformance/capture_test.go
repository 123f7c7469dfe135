package conformance

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mediator/mediator/internal/testhook"
)

// familyTuples watches the index without making it catch up.
const familyTuples = "SELECT tuples FROM mediator.indexes WHERE name = 'family'"

// cutListener fails every poll of a member, from when it returns until mend is
// called or the test ends.
func (m mediator) cutListener(t *testing.T, member string) (mend func()) {
	t.Helper()
	var failed, mended atomic.Bool
	t.Cleanup(m.setHooks(testhook.Hooks{BeforePoll: func(polled string) error {
		if polled != member || mended.Load() {
			return nil
		}
		failed.Store(true)
		return errors.New("the connection is lost")
	}}))
	awaitFlag(t, "the listener polls", &failed)
	return func() { mended.Store(true) }
}

func TestEveryKindOfChangeReachesTheIndex(t *testing.T) {
	t.Parallel()
	forIndexedFamilies(t, allKinds, "", func(t *testing.T, f family) {
		for _, step := range []struct {
			on        member
			statement string
			want      string
		}{
			{f.away, "INSERT INTO child VALUES (30, 1, 'ed'), (40, 3, 'flo'), (50, NULL, NULL)", "10 20 30"},
			{f.home, "INSERT INTO parent VALUES (3, NULL)", "10 20 30 40"},
			{f.away, "UPDATE child SET pid = 2 WHERE id = 50", "10 20 30 40 50"},
			{f.away, "UPDATE child SET pid = NULL WHERE id = 10", "20 30 40 50"},
			{f.away, "UPDATE child SET id = 21 WHERE id = 20", "21 30 40 50"},
			{f.away, "UPDATE child SET name = 'ED' WHERE id = 30", "21 30 40 50"},
			{f.home, "UPDATE parent SET name = 'x' WHERE id = 3", "21 30 40 50"},
			{f.home, "UPDATE parent SET id = 9 WHERE id = 2", "30 40"},
			{f.away, "DELETE FROM child WHERE id = 30", "40"},
			{f.home, "DELETE FROM parent", ""},
		} {
			step.on.Exec(t, step.statement)
			f.expectChildren(t, strings.Fields(step.want)...)
		}
	})
}

func TestUndoneChangesLeaveNoTrace(t *testing.T) {
	t.Parallel()
	forIndexedFamilies(t, allKinds, "", func(t *testing.T, f family) {
		tx, err := f.away.begin("DELETE FROM child WHERE id = 10", "INSERT INTO child VALUES (30, 1, 'ed')")
		check(t, err)
		defer tx.Rollback()
		f.expectChildren(t, "10", "20")
		check(t, tx.Rollback())
		check(t, f.away.commit("INSERT INTO child VALUES (40, 1, 'flo')", "DELETE FROM child WHERE id = 40",
			"UPDATE child SET pid = 7 WHERE id = 20", "UPDATE child SET pid = 2 WHERE id = 20"))
		f.expectChildren(t, "10", "20")
	})
}

func TestRowWrittenWhileTheListenerIsDownAppears(t *testing.T) {
	forIndexedFamilies(t, allKinds, "mediator.poll=10ms", func(t *testing.T, f family) {
		mend := f.cutListener(t, "away")
		f.away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
		mend()
		f.await(t, familyTuples, "3")
		f.expectChildren(t, "10", "20", "30")
	})
}

func TestNotificationWakesTheListener(t *testing.T) {
	t.Parallel()
	f := newFamily(t, pg, rarePolls+"; away.notify=on")
	f.exec(t, familyIndex)
	f.away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
	f.await(t, familyTuples, "3")

	t.Run("also when it is lost with the connection", func(t *testing.T) {
		f.away.DB.SetMaxOpenConns(1)
		check(t, f.away.commit(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
			WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`,
			"INSERT INTO child VALUES (40, 1, 'flo')"))
		f.await(t, familyTuples, "4")
	})
}

func TestLateCommitIsNotSkipped(t *testing.T) {
	t.Parallel()
	forIndexedFamilies(t, serverKinds, "", func(t *testing.T, f family) {
		late, err := f.away.begin("INSERT INTO child VALUES (30, 1, 'ed')")
		check(t, err)
		defer late.Rollback()
		f.away.Exec(t, "INSERT INTO child VALUES (40, 2, 'flo')")
		f.await(t, familyTuples, "3")
		f.expectChildren(t, "10", "20", "40")
		check(t, late.Commit())
		f.expectChildren(t, "10", "20", "30", "40")
	})
}

func TestRowEvictedByReplaceLeavesTheIndex(t *testing.T) {
	t.Parallel()
	replace := map[*kind]string{sq: "INSERT OR REPLACE", my: "REPLACE"}
	forIndexedFamilies(t, []*kind{sq, my}, "", func(t *testing.T, f family) {
		f.away.Exec(t, replace[f.away.kind]+" INTO child VALUES (30, 1, 'cy')")
		f.expectChildren(t, "20", "30")
	})
}

func TestTruncateEmptiesOnlyItsOwnIndex(t *testing.T) {
	t.Parallel()
	forIndexedFamilies(t, allKinds, "", func(t *testing.T, f family) {
		const pets = "home.parent p JOIN away.pet ON pet.pid = p.id"
		f.away.Exec(t, "CREATE TABLE pet (id integer PRIMARY KEY, pid integer)", "INSERT INTO pet VALUES (7, 1)")
		f.exec(t, "CREATE JOIN INDEX pets ON "+pets)

		f.away.Exec(t, f.away.kind.truncate+"child", "INSERT INTO child VALUES (50, 2, 'gus')", "INSERT INTO pet VALUES (8, 2)")
		f.expect(t, childIDs, "50")
		f.expectChildren(t, "50")
		f.indexed().expect(t, "SELECT pet.id FROM "+pets, "7", "8")

		f.away.Exec(t, "INSERT INTO child VALUES (60, 1, 'hal')")
		f.expectChildren(t, "50", "60")
	})
}

func awaitEmptyLog(t *testing.T, m member) {
	t.Helper()
	m.direct().await(t, "SELECT count(*) FROM "+m.kind.log, "0")
}

const shortRetention = "mediator.poll=10ms; mediator.retention=100ms"

func TestLogIsPruned(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, shortRetention)
		f.exec(t, familyIndex)
		tx, err := f.away.begin("INSERT INTO child VALUES (30, 1, 'ed')")
		check(t, err)
		defer tx.Rollback()
		if (client{on: tx}).query(t, "SELECT count(*) FROM "+k.log).rows[0] == "0" {
			t.Fatal("the insert is not logged")
		}
		check(t, tx.Commit())
		awaitEmptyLog(t, f.away)

		f.away.Exec(t, "INSERT INTO child VALUES (40, 1, 'flo')")
		f.expectChildren(t, "10", "20", "30", "40")
		if builds := f.counter(t, "family", "builds"); builds != 1 {
			t.Errorf("%d builds; pruning lost the index's position", builds)
		}
	})
}

func TestIndexRecoversWhenAnotherPrunesPastItsPosition(t *testing.T) {
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, shortRetention)
		f.exec(t, familyIndex)
		// Under a name of its own, the member's second listener can be cut alone.
		far := f.away
		far.name = "far"
		const join = "home.parent p JOIN far.child c ON c.pid = p.id"
		// Without trust_polls, so small a query would not even try the index.
		behind := open(t, "far.trust_polls=on; "+shortRetention, f.home, far)
		behind.exec(t, "CREATE JOIN INDEX family ON "+join)

		mend := behind.cutListener(t, "far")
		check(t, f.away.commit("DELETE FROM child WHERE id = 10", "INSERT INTO child VALUES (30, 1, 'ed')"))
		awaitEmptyLog(t, f.away)
		behind.within("1h").expect(t, "SELECT c.name FROM "+join, "di", "ed")
		mend()
		behind.indexed().expect(t, "SELECT c.id FROM "+join, "20", "30")
	})
}

func TestTwoMediatorsShareCapture(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		first := newFamily(t, k, "")
		second := family{open(t, "", first.home, first.away), first.home, first.away}
		first.exec(t, familyIndex)
		second.exec(t, familyIndex+" INCLUDE (*)")
		first.exec(t, "INSERT INTO away.child VALUES (30, 1, 'ed')")
		first.expectChildren(t, "10", "20", "30")
		second.expectChildren(t, "10", "20", "30")

		check(t, first.db.Close())
		second.away.Exec(t, "DELETE FROM child WHERE id = 10")
		second.expectChildren(t, "20", "30")
		second.exec(t, "DROP JOIN INDEX family")
		expectNothingInstalled(t, second.home, second.away)
	})
}

func TestCaptureIsRemovedCleanly(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "")
		f.expect(t, childIDs, "10", "20")
		expectNothingInstalled(t, f.home, f.away)

		f.exec(t, familyIndex)
		f.exec(t, "CREATE JOIN INDEX twin ON "+familyJoin+" INCLUDE (c.name)")
		f.exec(t, "DROP JOIN INDEX family")
		if len(f.away.installed(t)) == 0 {
			t.Fatal("capture is gone while an index needs it")
		}
		f.away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
		f.expectChildren(t, "10", "20", "30")
		f.exec(t, "DROP JOIN INDEX twin")
		expectNothingInstalled(t, f.home, f.away)

		f.away.Exec(t, "DELETE FROM child WHERE id = 10")
		f.exec(t, familyIndex)
		f.expectChildren(t, "20", "30")
		check(t, f.db.Close())
		expectNothingInstalled(t, f.home, f.away)
	})
}
