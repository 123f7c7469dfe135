package conformance

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mediator/mediator/internal/testhook"
)

// Hooks are process-wide, so no test that sets them is parallel. Go holds the
// parallel tests back until all others have ended.

// scenario provokes wrong answers, and describes those that it got.
type scenario func(t *testing.T, noScrub bool) (violations []string)

func expectNoViolations(t *testing.T, violations []string) {
	t.Helper()
	if len(violations) > 0 {
		t.Errorf("%d violations, first:\n%s", len(violations), strings.Join(violations[:min(5, len(violations))], "\n"))
	}
}

// expectScrubbingToMatter also runs a scenario with scrubbing off, which proves
// that it can catch what scrubbing prevents.
func expectScrubbingToMatter(t *testing.T, s scenario) {
	t.Run("scrubbed", func(t *testing.T) { expectNoViolations(t, s(t, false)) })
	t.Run("unscrubbed", func(t *testing.T) {
		if len(s(t, true)) == 0 {
			t.Error("every answer is right without scrubbing, so the scenario proves nothing")
		}
	})
}

// interference commits writes just before the first fetch that it waits for.
type interference struct {
	t           *testing.T
	member      string
	maintenance bool
	write       func() error
	started     atomic.Bool
}

func (i *interference) beforeFetch(f testhook.Fetch) {
	if f.Member == i.member && f.Maintenance == i.maintenance && i.started.CompareAndSwap(false, true) {
		if err := i.write(); err != nil {
			i.t.Error(err)
		}
	}
}

func TestChildIsReplacedAfterAQueryTookItsKeys(t *testing.T) {
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		expectScrubbingToMatter(t, func(t *testing.T, noScrub bool) []string { return queryAnomaly(t, k, "1h", noScrub) })
		t.Run("fresh", func(t *testing.T) { expectNoViolations(t, queryAnomaly(t, k, "", false)) })
	})
}

// queryAnomaly leaves parent 1 with a child at all times, though with neither
// the one that the index names nor one that it knows.
func queryAnomaly(t *testing.T, k *kind, freshness string, noScrub bool) []string {
	f := newFamily(t, k, rarePolls)
	f.exec(t, familyIndex)
	before, after := []string{"ann|cy", "bob|di"}, []string{"ann|ed", "bob|di"}
	f.indexed().expect(t, familyNames, before...)

	swap := interference{t: t, member: "away", write: func() error {
		return f.away.commit("DELETE FROM child WHERE id = 10", "INSERT INTO child VALUES (11, 1, 'ed')")
	}}
	defer f.setHooks(testhook.Hooks{NoScrub: noScrub, BeforeFetch: swap.beforeFetch})()
	got := f.indexed().within(freshness).query(t, familyNames)
	if !swap.started.Load() {
		t.Fatal("the query fetched no children")
	}
	isOld := diffRows(got.rows, before, false) == ""
	if !isOld && diffRows(got.rows, after, false) != "" {
		return []string{fmt.Sprintf("%q was never true", got.rows)}
	}
	if isOld && got.report.Scrubbed == 0 {
		t.Error("a deleted row is back in the answer, but the report counts no scrubbed row")
	}
	f.indexed().expect(t, familyNames, after...)
	return nil
}

func TestPartnersArriveWhileAnInsertIsJoined(t *testing.T) {
	forPlacements(t, rotations, func(t *testing.T, kinds []*kind) {
		expectScrubbingToMatter(t, func(t *testing.T, noScrub bool) []string { return maintenanceAnomaly(t, kinds, noScrub) })
	})
}

// maintenanceAnomaly inserts into r1. While that row is joined with r3, first
// r2 and then r3 gain a row. The index took its positions before both, so the
// state that it publishes next must show neither.
func maintenanceAnomaly(t *testing.T, kinds []*kind, noScrub bool) (violations []string) {
	const old, throughR2, throughR3 = "1|1|1", "1|2|2", "1|1|3"
	c := newIndexedChain(t, kinds)
	partners := interference{t: t, member: "three", maintenance: true, write: func() error {
		if err := c.two.commit("INSERT INTO r2 VALUES (2, 1, 2)"); err != nil {
			return err
		}
		return c.three.commit("INSERT INTO r3 VALUES (3, 1)")
	}}
	var (
		once      sync.Once
		published answer
		readErr   error
		isRead    atomic.Bool
	)
	defer c.setHooks(testhook.Hooks{NoScrub: noScrub, BeforeFetch: partners.beforeFetch, Published: func(string) {
		if partners.started.Load() {
			once.Do(func() {
				published, readErr = c.indexed().within("1h").try(t.Context(), chainIDs)
				isRead.Store(true)
			})
		}
	}})()

	c.one.Exec(t, "INSERT INTO r1 VALUES (1, 1)")
	awaitFlag(t, "the index publishes the insert", &isRead)
	check(t, readErr)
	if !slices.Equal(published.rows, []string{old}) {
		violations = append(violations, fmt.Sprintf("published %q, but the view at its positions is %q", published.rows, old))
	}
	if diff := diffRows(c.indexed().query(t, chainIDs).rows, []string{old, throughR2, throughR3}, false); diff != "" {
		violations = append(violations, "in the end: "+diff)
	}
	return violations
}

func awaitFlag(t *testing.T, what string, flag *atomic.Bool) {
	t.Helper()
	eventually(t, what, func() string {
		if flag.Load() {
			return ""
		}
		return "waiting"
	})
}
