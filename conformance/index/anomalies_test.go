package index

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/internal/testhook"
)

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
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		harness.ExpectScrubbingToMatter(t, func(t *testing.T, noScrub bool) []string { return queryAnomaly(t, k, "1h", noScrub) })
		t.Run("fresh", func(t *testing.T) { harness.ExpectNoViolations(t, queryAnomaly(t, k, "", false)) })
	})
}

// queryAnomaly replaces the child of parent 1 after a query has taken its key from the
// index. The parent has a child at all times, so an answer without one is wrong.
func queryAnomaly(t *testing.T, k *harness.Kind, freshness string, noScrub bool) []string {
	f := fixture.NewFamily(t, k, harness.RarePolls)
	f.Exec(t, fixture.FamilyIndex)
	before, after := []string{"ann|cy", "bob|di"}, []string{"ann|ed", "bob|di"}
	f.Indexed().Expect(t, fixture.FamilyNames, before...)

	swap := interference{t: t, member: "away", write: func() error {
		return f.Away.Commit("DELETE FROM child WHERE id = 10", "INSERT INTO child VALUES (11, 1, 'ed')")
	}}
	defer f.SetHooks(testhook.Hooks{NoScrub: noScrub, BeforeFetch: swap.beforeFetch})()
	got := f.Indexed().Within(freshness).Query(t, fixture.FamilyNames)
	if !swap.started.Load() {
		t.Fatal("the query fetched no children")
	}
	isOld := harness.DiffRows(got.Rows, before, false) == ""
	if !isOld && harness.DiffRows(got.Rows, after, false) != "" {
		return []string{fmt.Sprintf("%q was never true", got.Rows)}
	}
	if isOld && got.Report.Scrubbed == 0 {
		t.Error("a deleted row is back in the answer, but the report counts no scrubbed row")
	}
	f.Indexed().Expect(t, fixture.FamilyNames, after...)
	return nil
}

func TestPartnersArriveWhileAnInsertIsJoined(t *testing.T) {
	t.Parallel()
	harness.ForPlacements(t, harness.Rotations, func(t *testing.T, kinds []*harness.Kind) {
		harness.ExpectScrubbingToMatter(t, func(t *testing.T, noScrub bool) []string { return maintenanceAnomaly(t, kinds, noScrub) })
	})
}

// maintenanceAnomaly inserts into r1. While that row is joined with r3, first
// r2 and then r3 gain a row. The index took its positions before both, so the
// state that it publishes next must show neither.
func maintenanceAnomaly(t *testing.T, kinds []*harness.Kind, noScrub bool) (violations []string) {
	const old, throughR2, throughR3 = "1|1|1", "1|2|2", "1|1|3"
	c := newIndexedChain(t, kinds)
	partners := interference{t: t, member: "three", maintenance: true, write: func() error {
		if err := c.two.Commit("INSERT INTO r2 VALUES (2, 1, 2)"); err != nil {
			return err
		}
		return c.three.Commit("INSERT INTO r3 VALUES (3, 1)")
	}}
	var (
		once      sync.Once
		published harness.Answer
		readErr   error
		isRead    atomic.Bool
	)
	defer c.SetHooks(testhook.Hooks{NoScrub: noScrub, BeforeFetch: partners.beforeFetch, Published: func(string) {
		if partners.started.Load() {
			once.Do(func() {
				published, readErr = c.Indexed().Within("1h").Try(t.Context(), chainIDs)
				isRead.Store(true)
			})
		}
	}})()

	c.one.Exec(t, "INSERT INTO r1 VALUES (1, 1)")
	harness.AwaitFlag(t, "the index publishes the insert", &isRead)
	harness.Check(t, readErr)
	if !slices.Equal(published.Rows, []string{old}) {
		violations = append(violations, fmt.Sprintf("published %q, but the view at its positions is %q", published.Rows, old))
	}
	if diff := harness.DiffRows(c.Indexed().Query(t, chainIDs).Rows, []string{old, throughR2, throughR3}, false); diff != "" {
		violations = append(violations, "in the end: "+diff)
	}
	return violations
}
