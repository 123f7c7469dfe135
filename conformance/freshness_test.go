package conformance

import (
	"testing"
	"time"
)

func TestDefaultFreshnessSeesEveryCommit(t *testing.T) {
	t.Parallel()
	forIndexedFamilies(t, allKinds, rarePolls, func(t *testing.T, f family) {
		f.away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
		f.indexed().expect(t, familyNames, "ann|cy", "ann|ed", "bob|di")
		// No member has rows to give for a parent that the index lacks.
		f.home.Exec(t, "INSERT INTO parent VALUES (3, 'cat')")
		f.away.Exec(t, "INSERT INTO child VALUES (40, 3, 'flo')")
		f.indexed().expect(t, familyNames+" WHERE p.id = 3", "cat|flo")
		f.away.Exec(t, "DELETE FROM child WHERE id = 10")
		if report := f.indexed().expect(t, childIDs, "20", "30", "40").report; report.Staleness != 0 {
			t.Errorf("staleness %v, want 0", report.Staleness)
		}
	})
}

func TestFreshnessBoundsStaleness(t *testing.T) {
	t.Parallel()
	const bound = 50 * time.Millisecond
	forIndexedFamilies(t, allKinds, rarePolls, func(t *testing.T, f family) {
		f.away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
		time.Sleep(2 * bound)
		if report := f.indexed().within(bound.String()).expect(t, childIDs, "10", "20", "30").report; report.Staleness > bound {
			t.Errorf("staleness %v, want at most %v", report.Staleness, bound)
		}
	})
}

func TestStaleIndexAnswersOnlyThoseWhoAcceptIt(t *testing.T) {
	f := newFamily(t, my, "mediator.poll=10ms")
	f.exec(t, familyIndex+" WITH (freshness = '1h')")
	f.expectChildren(t, "10", "20")
	f.cutListener(t, "away")
	f.away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")

	if report := f.indexed().expect(t, childIDs, "10", "20").report; report.Staleness <= 0 {
		t.Errorf("staleness %v for an answer that misses a commit", report.Staleness)
	}
	report := f.expect(t, childIDs+" USING freshness = 0", "10", "20", "30").report
	if report.Plan != "live" || report.Fallback == "" {
		t.Errorf("plan %s with fallback %q, want live and a reason", report.Plan, report.Fallback)
	}
}

func TestMediatorReadsItsOwnWrites(t *testing.T) {
	t.Parallel()
	forIndexedFamilies(t, allKinds, rarePolls, func(t *testing.T, f family) {
		stale := f.indexed().within("1h")
		stale.expect(t, childIDs, "10", "20")

		f.exec(t, "INSERT INTO away.child VALUES ($1, $2, $3)", 30, 1, "ed")
		stale.expect(t, childIDs, "10", "20", "30")
		f.exec(t, "UPDATE away.child SET name = 'eddy' WHERE id = 30")
		stale.expect(t, familyNames, "ann|cy", "bob|di", "ann|eddy")
		f.verbatim("away").exec(t, "DELETE FROM child WHERE id = 10")
		stale.expect(t, childIDs, "20", "30")

		tx, inside := f.begin(t)
		inside.exec(t, "INSERT INTO away.child VALUES (40, 2, 'flo')")
		if plan := inside.within("1h").expect(t, childIDs, "20", "30", "40").report.Plan; plan != "live" {
			t.Errorf("plan %s in a transaction, want live", plan)
		}
		// This read must not count as having caught up with the commit to come.
		stale.expect(t, childIDs, "20", "30")
		check(t, tx.Commit())
		stale.expect(t, childIDs, "20", "30", "40")
	})
}

func TestMediatorReadsAWriteMadeByAQuery(t *testing.T) {
	t.Parallel()
	f := newFamily(t, pg, rarePolls)
	f.exec(t, familyIndex)
	stale := f.indexed().within("1h")
	stale.expect(t, childIDs, "10", "20")
	f.expect(t, "INSERT INTO away.child VALUES (30, 1, 'ed') RETURNING id", "30")
	stale.expect(t, childIDs, "10", "20", "30")
	f.expect(t, "WITH gone AS (DELETE FROM away.child WHERE id = 10 RETURNING id) SELECT id FROM gone", "10")
	stale.expect(t, childIDs, "20", "30")
}
