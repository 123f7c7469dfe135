package index

import (
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestDefaultFreshnessSeesEveryCommit(t *testing.T) {
	t.Parallel()
	fixture.ForIndexedFamilies(t, harness.AllKinds, harness.RarePolls, func(t *testing.T, f fixture.Family) {
		f.Away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
		f.Indexed().Expect(t, fixture.FamilyNames, "ann|cy", "ann|ed", "bob|di")
		// No member has rows to give for a parent that the index lacks.
		f.Home.Exec(t, "INSERT INTO parent VALUES (3, 'cat')")
		f.Away.Exec(t, "INSERT INTO child VALUES (40, 3, 'flo')")
		f.Indexed().Expect(t, fixture.FamilyNames+" WHERE p.id = 3", "cat|flo")
		f.Away.Exec(t, "DELETE FROM child WHERE id = 10")
		if report := f.Indexed().Expect(t, fixture.ChildIDs, "20", "30", "40").Report; report.Staleness != 0 {
			t.Errorf("staleness %v, want 0", report.Staleness)
		}
	})
}

func TestFreshnessBoundsStaleness(t *testing.T) {
	t.Parallel()
	const bound = 50 * time.Millisecond
	fixture.ForIndexedFamilies(t, harness.AllKinds, harness.RarePolls, func(t *testing.T, f fixture.Family) {
		f.Away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
		time.Sleep(2 * bound)
		if report := f.Indexed().Within(bound.String()).Expect(t, fixture.ChildIDs, "10", "20", "30").Report; report.Staleness > bound {
			t.Errorf("staleness %v, want at most %v", report.Staleness, bound)
		}
	})
}

func TestStaleIndexAnswersOnlyThoseWhoAcceptIt(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "mediator.poll=10ms")
	f.Exec(t, fixture.FamilyIndex+" WITH (freshness = '1h')")
	f.ExpectChildren(t, "10", "20")
	f.FailPolls(t, "away")
	f.Away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")

	if report := f.Indexed().Expect(t, fixture.ChildIDs, "10", "20").Report; report.Staleness <= 0 {
		t.Errorf("staleness %v for an answer that misses a commit", report.Staleness)
	}
	report := f.Expect(t, fixture.ChildIDs+" USING freshness = 0", "10", "20", "30").Report
	if report.Plan != "live" || report.Fallback == "" {
		t.Errorf("plan %s with fallback %q, want live and a reason", report.Plan, report.Fallback)
	}
}

func TestMediatorReadsItsOwnWrites(t *testing.T) {
	t.Parallel()
	fixture.ForIndexedFamilies(t, harness.AllKinds, harness.RarePolls, func(t *testing.T, f fixture.Family) {
		stale := f.Indexed().Within("1h")
		stale.Expect(t, fixture.ChildIDs, "10", "20")

		f.Exec(t, "INSERT INTO away.child VALUES ($1, $2, $3)", 30, 1, "ed")
		stale.Expect(t, fixture.ChildIDs, "10", "20", "30")
		f.Exec(t, "UPDATE away.child SET name = 'eddy' WHERE id = 30")
		stale.Expect(t, fixture.FamilyNames, "ann|cy", "bob|di", "ann|eddy")
		f.Verbatim("away").Exec(t, "DELETE FROM child WHERE id = 10")
		stale.Expect(t, fixture.ChildIDs, "20", "30")

		tx, inside := f.Begin(t)
		inside.Exec(t, "INSERT INTO away.child VALUES (40, 2, 'flo')")
		if plan := inside.Within("1h").Expect(t, fixture.ChildIDs, "20", "30", "40").Report.Plan; plan != "live" {
			t.Errorf("plan %s in a transaction, want live", plan)
		}
		// This read must not count as having caught up with the commit to come.
		stale.Expect(t, fixture.ChildIDs, "20", "30")
		harness.Check(t, tx.Commit())
		stale.Expect(t, fixture.ChildIDs, "20", "30", "40")
	})
}

func TestMediatorReadsAWriteMadeByAQuery(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, harness.RarePolls)
	f.Exec(t, fixture.FamilyIndex)
	stale := f.Indexed().Within("1h")
	stale.Expect(t, fixture.ChildIDs, "10", "20")
	f.Expect(t, "INSERT INTO away.child VALUES (30, 1, 'ed') RETURNING id", "30")
	stale.Expect(t, fixture.ChildIDs, "10", "20", "30")
	f.Expect(t, "WITH gone AS (DELETE FROM away.child WHERE id = 10 RETURNING id) SELECT id FROM gone", "10")
	stale.Expect(t, fixture.ChildIDs, "20", "30")
}
