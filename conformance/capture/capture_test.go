package capture

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestEveryKindOfChangeReachesTheIndex(t *testing.T) {
	t.Parallel()
	fixture.ForIndexedFamilies(t, harness.AllKinds, "", func(t *testing.T, f fixture.Family) {
		for _, step := range []struct {
			on        harness.Member
			statement string
			want      string
		}{
			{f.Away, "INSERT INTO child VALUES (30, 1, 'ed'), (40, 3, 'flo'), (50, NULL, NULL)", "10 20 30"},
			{f.Home, "INSERT INTO parent VALUES (3, NULL)", "10 20 30 40"},
			{f.Away, "UPDATE child SET pid = 2 WHERE id = 50", "10 20 30 40 50"},
			{f.Away, "UPDATE child SET pid = NULL WHERE id = 10", "20 30 40 50"},
			{f.Away, "UPDATE child SET id = 21 WHERE id = 20", "21 30 40 50"},
			{f.Away, "UPDATE child SET name = 'ED' WHERE id = 30", "21 30 40 50"},
			{f.Home, "UPDATE parent SET name = 'x' WHERE id = 3", "21 30 40 50"},
			{f.Home, "UPDATE parent SET id = 9 WHERE id = 2", "30 40"},
			{f.Away, "DELETE FROM child WHERE id = 30", "40"},
			{f.Home, "DELETE FROM parent", ""},
		} {
			step.on.Exec(t, step.statement)
			f.ExpectChildren(t, strings.Fields(step.want)...)
		}
	})
}

func TestUndoneChangesLeaveNoTrace(t *testing.T) {
	t.Parallel()
	fixture.ForIndexedFamilies(t, harness.AllKinds, "", func(t *testing.T, f fixture.Family) {
		tx, err := f.Away.Begin("DELETE FROM child WHERE id = 10", "INSERT INTO child VALUES (30, 1, 'ed')")
		harness.Check(t, err)
		defer tx.Rollback()
		f.ExpectChildren(t, "10", "20")
		harness.Check(t, tx.Rollback())
		harness.Check(t, f.Away.Commit("INSERT INTO child VALUES (40, 1, 'flo')", "DELETE FROM child WHERE id = 40",
			"UPDATE child SET pid = 7 WHERE id = 20", "UPDATE child SET pid = 2 WHERE id = 20"))
		f.ExpectChildren(t, "10", "20")
	})
}

func TestRowWrittenWhileTheListenerIsDownAppears(t *testing.T) {
	t.Parallel()
	fixture.ForIndexedFamilies(t, harness.AllKinds, "mediator.poll=10ms", func(t *testing.T, f fixture.Family) {
		mend := f.FailPolls(t, "away")
		f.Away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
		mend()
		f.Await(t, fixture.FamilyTuples, "3")
		f.ExpectChildren(t, "10", "20", "30")
	})
}

func TestNotificationWakesTheListener(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, harness.RarePolls+"; away.notify=on")
	f.Exec(t, fixture.FamilyIndex)
	f.Away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
	f.Await(t, fixture.FamilyTuples, "3")

	t.Run("also when it is lost with the connection", func(t *testing.T) {
		f.Away.DB.SetMaxOpenConns(1)
		harness.Check(t, f.Away.Commit(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
			WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`,
			"INSERT INTO child VALUES (40, 1, 'flo')"))
		f.Await(t, fixture.FamilyTuples, "4")
	})
}

func TestLateCommitIsNotSkipped(t *testing.T) {
	t.Parallel()
	fixture.ForIndexedFamilies(t, harness.ServerKinds, "", func(t *testing.T, f fixture.Family) {
		late, err := f.Away.Begin("INSERT INTO child VALUES (30, 1, 'ed')")
		harness.Check(t, err)
		defer late.Rollback()
		f.Away.Exec(t, "INSERT INTO child VALUES (40, 2, 'flo')")
		f.Await(t, fixture.FamilyTuples, "3")
		f.ExpectChildren(t, "10", "20", "40")
		harness.Check(t, late.Commit())
		f.ExpectChildren(t, "10", "20", "30", "40")
	})
}

func TestRowEvictedByReplaceLeavesTheIndex(t *testing.T) {
	t.Parallel()
	replace := map[*harness.Kind]string{harness.SQLite: "INSERT OR REPLACE", harness.MySQL: "REPLACE"}
	fixture.ForIndexedFamilies(t, []*harness.Kind{harness.SQLite, harness.MySQL}, "", func(t *testing.T, f fixture.Family) {
		f.Away.Exec(t, replace[f.Away.Kind]+" INTO child VALUES (30, 1, 'cy')")
		f.ExpectChildren(t, "20", "30")
	})
}

func TestTruncateEmptiesOnlyItsOwnIndex(t *testing.T) {
	t.Parallel()
	fixture.ForIndexedFamilies(t, harness.AllKinds, "", func(t *testing.T, f fixture.Family) {
		const pets = "home.parent p JOIN away.pet ON pet.pid = p.id"
		f.Away.Exec(t, "CREATE TABLE pet (id integer PRIMARY KEY, pid integer)", "INSERT INTO pet VALUES (7, 1)")
		f.Exec(t, "CREATE JOIN INDEX pets ON "+pets)

		f.Away.Exec(t, f.Away.Kind.Truncate+"child", "INSERT INTO child VALUES (50, 2, 'gus')", "INSERT INTO pet VALUES (8, 2)")
		f.Expect(t, fixture.ChildIDs, "50")
		f.ExpectChildren(t, "50")
		f.Indexed().Expect(t, "SELECT pet.id FROM "+pets, "7", "8")

		f.Away.Exec(t, "INSERT INTO child VALUES (60, 1, 'hal')")
		f.ExpectChildren(t, "50", "60")
	})
}

func TestLogIsPruned(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, harness.ShortRetention)
		f.Exec(t, fixture.FamilyIndex)
		tx, err := f.Away.Begin("INSERT INTO child VALUES (30, 1, 'ed')")
		harness.Check(t, err)
		defer tx.Rollback()
		if (harness.Client{On: tx}).Query(t, "SELECT count(*) FROM "+k.LogTable).Rows[0] == "0" {
			t.Fatal("the insert is not logged")
		}
		harness.Check(t, tx.Commit())
		harness.AwaitEmptyLog(t, f.Away)

		f.Away.Exec(t, "INSERT INTO child VALUES (40, 1, 'flo')")
		f.ExpectChildren(t, "10", "20", "30", "40")
		if builds := f.Counter(t, "family", "builds"); builds != 1 {
			t.Errorf("%d builds; pruning lost the index's position", builds)
		}
	})
}

func TestIndexRecoversWhenAnotherPrunesPastItsPosition(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, harness.ShortRetention)
		f.Exec(t, fixture.FamilyIndex)
		// Under a name of its own, the member's second listener can be cut alone.
		far := f.Away
		far.Alias = "far"
		const join = "home.parent p JOIN far.child c ON c.pid = p.id"
		// Without trust_polls, so small a query would not even try the index.
		behind := harness.Open(t, "far.trust_polls=on; "+harness.ShortRetention, f.Home, far)
		behind.Exec(t, "CREATE JOIN INDEX family ON "+join)

		mend := behind.FailPolls(t, "far")
		harness.Check(t, f.Away.Commit("DELETE FROM child WHERE id = 10", "INSERT INTO child VALUES (30, 1, 'ed')"))
		harness.AwaitEmptyLog(t, f.Away)
		behind.Within("1h").Expect(t, "SELECT c.name FROM "+join, "di", "ed")
		mend()
		behind.Indexed().Expect(t, "SELECT c.id FROM "+join, "20", "30")
	})
}

func TestTwoMediatorsShareCapture(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		first := fixture.NewFamily(t, k, "")
		second := fixture.OpenFamily(t, "", first.Home, first.Away)
		first.Exec(t, fixture.FamilyIndex)
		second.Exec(t, fixture.FamilyIndex+" INCLUDE (*)")
		first.Exec(t, "INSERT INTO away.child VALUES (30, 1, 'ed')")
		first.ExpectChildren(t, "10", "20", "30")
		second.ExpectChildren(t, "10", "20", "30")

		harness.Check(t, first.DB.Close())
		second.Away.Exec(t, "DELETE FROM child WHERE id = 10")
		second.ExpectChildren(t, "20", "30")
		second.Exec(t, "DROP JOIN INDEX family")
		harness.ExpectNothingInstalled(t, second.Home, second.Away)
	})
}

func TestCaptureIsRemovedCleanly(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		f.Expect(t, fixture.ChildIDs, "10", "20")
		harness.ExpectNothingInstalled(t, f.Home, f.Away)

		f.Exec(t, fixture.FamilyIndex)
		f.Exec(t, "CREATE JOIN INDEX twin ON "+fixture.FamilyJoin+" INCLUDE (c.name)")
		f.Exec(t, "DROP JOIN INDEX family")
		if len(f.Away.Installed(t)) == 0 {
			t.Fatal("capture is gone while an index needs it")
		}
		f.Away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
		f.ExpectChildren(t, "10", "20", "30")
		f.Exec(t, "DROP JOIN INDEX twin")
		harness.ExpectNothingInstalled(t, f.Home, f.Away)

		f.Away.Exec(t, "DELETE FROM child WHERE id = 10")
		f.Exec(t, fixture.FamilyIndex)
		f.ExpectChildren(t, "20", "30")
		harness.Check(t, f.DB.Close())
		harness.ExpectNothingInstalled(t, f.Home, f.Away)
	})
}
