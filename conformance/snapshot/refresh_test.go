package snapshot

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestTimeTravelAcrossMembers(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		harness.ForStores(t, func(t *testing.T, store string) {
			f := fixture.NewFamily(t, k, store)
			home, away := f.TakeSnapshot(t, "home"+harness.WithHistory), f.TakeSnapshot(t, "away"+harness.WithHistory)
			f.Away.Exec(t, fixture.AddEd, "DELETE FROM child WHERE id = 10")
			first := f.MarkTick(t, "away")
			f.Home.Exec(t, "UPDATE parent SET name = 'anna' WHERE id = 1")
			second := f.MarkTick(t, "home")
			f.Away.Exec(t, fixture.AddFlo)

			for cut, want := range map[time.Time][]string{first: {"ann|ed", "bob|di"}, second: {"anna|ed", "bob|di"}} {
				a := f.FromSnapshots().Expect(t, fixture.FamilyNames+harness.ExactlyAt(cut), want...)
				expectNoTraffic(t, a)
				again := f.Expect(t, fixture.FamilyNames+harness.ExactlyAt(cut), want...)
				for _, name := range []string{"home", "away"} {
					expectUse(t, again, name, harness.Snapshot{ID: a.ExpectRefresh(t, name, "exact").ID, At: cut}, "inner")
				}
			}
			f.Expect(t, "SELECT origin, count(*) FROM mediator.snapshots WHERE history GROUP BY origin", "create|2", "exact|4")
			f.Expect(t, fixture.ChildRows+harness.OnlySnapshot(away), "10", "20")
			f.Refuses(t, fixture.FamilyNames+harness.ExactlyAt(home.At.Add(-time.Hour)), "no valid cut", "history")

			f.Exec(t, "DROP SNAPSHOTS OF home")
			f.Exec(t, "DROP SNAPSHOTS OF away")
			harness.ExpectNothingInstalled(t, f.Home, f.Away)
		})
	})
}

func TestFuzzyRefreshRollsToTheEdgeOfTheBand(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		base := f.TakeSnapshot(t, "away"+harness.WithHistory)
		f.Away.Exec(t, fixture.AddEd)
		edge := f.MarkTick(t, "away")
		f.Away.Exec(t, fixture.AddFlo)
		f.MarkTick(t, "away")

		reach := (edge.Sub(base.At) / 3).Truncate(time.Microsecond)
		a := f.Expect(t, fixture.ChildRows+harness.Using(harness.CutAt(edge.Add(-reach)), band("ocb", reach), "refresh = fuzzy"), "10", "20", "30")
		expectTime(t, "the new snapshot's time", a.ExpectRefresh(t, "away", "fuzzy").TakenAt, edge)
		expectNoTraffic(t, a)
		f.Expect(t, "SELECT origin FROM mediator.snapshots", "create", "fuzzy")
	})
}

// stock is a member whose writer knows what it holds after each commit.
type stock struct {
	harness.Member
	random *rand.Rand
	items  map[int]int
	mu     sync.Mutex
	// states holds the answer to stockRows at each version.
	states [][]string
}

const stockRows = "SELECT v.n, i.id, i.n FROM stock.version v LEFT JOIN stock.item i ON i.id >= v.id"

func newStock(t *testing.T, k *harness.Kind) *stock {
	m := harness.NewMember(t, "stock", k, "CREATE TABLE version (id integer PRIMARY KEY, n integer)", "INSERT INTO version VALUES (0, 0)",
		"CREATE TABLE item (id integer PRIMARY KEY, n integer)", "INSERT INTO item VALUES (0, 0)")
	return &stock{Member: m, random: rand.New(rand.NewPCG(1, 2)), items: map[int]int{0: 0}, states: [][]string{{"0|0|0"}}}
}

// write inserts, updates, deletes and moves items, often the same one twice.
func (s *stock) write() error {
	s.mu.Lock()
	version := len(s.states)
	statements := []string{fmt.Sprint("UPDATE version SET n = ", version)}
	for range 4 {
		statements = append(statements, s.change(1+s.random.IntN(12), 1+s.random.IntN(12), version))
	}
	var state []string
	for id, n := range s.items {
		state = append(state, harness.Row{version, id, n}.String())
	}
	s.states = append(s.states, state)
	s.mu.Unlock()
	return s.Commit(statements...)
}

func (s *stock) change(id, other, version int) string {
	n, exists := s.items[id]
	_, taken := s.items[other]
	switch {
	case !exists:
		s.items[id] = version
		return fmt.Sprintf("INSERT INTO item VALUES (%d, %d)", id, version)
	case !taken:
		delete(s.items, id)
		s.items[other] = n
		return fmt.Sprintf("UPDATE item SET id = %d WHERE id = %d", other, id)
	case other%2 == 0:
		delete(s.items, id)
		return fmt.Sprint("DELETE FROM item WHERE id = ", id)
	}
	s.items[id] = version
	return fmt.Sprintf("UPDATE item SET n = %d WHERE id = %d", version, id)
}

// expectCommitted checks that rows are what some commit left.
func (s *stock) expectCommitted(t *testing.T, rows []string) (version int) {
	t.Helper()
	_, err := fmt.Sscanf(strings.Join(rows, " "), "%d|", &version)
	harness.Check(t, err)
	s.mu.Lock()
	defer s.mu.Unlock()
	if diff := harness.DiffRows(rows, s.states[version], false); diff != "" {
		t.Errorf("version %d: %s", version, diff)
	}
	return version
}

// keepWriting writes until the test ends.
func (s *stock) keepWriting(t *testing.T) {
	var writing sync.WaitGroup
	t.Cleanup(writing.Wait)
	writing.Go(func() {
		for n := 0; n < harness.MaxWrites && t.Context().Err() == nil; n++ {
			if err := s.write(); err != nil {
				t.Errorf("a write failed: %v", err)
				return
			}
			time.Sleep(harness.WriterPause)
		}
	})
}

func TestRolledSnapshotEqualsACopyTakenAtThatTick(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		s := newStock(t, k)
		m := harness.Open(t, harness.NewStore(t)+"; mediator.poll=20ms", s.Member)
		first := m.TakeSnapshot(t, "stock"+harness.WithHistory)
		s.keepWriting(t)
		var ticks []time.Time
		var copies []harness.Answer
		last := 0
		harness.Eventually(t, "copies of five versions", func() string {
			taken := m.TakeSnapshot(t, "stock"+harness.WithHistory)
			a := m.Query(t, stockRows+harness.OnlySnapshot(taken))
			m.DropSnapshot(t, taken.ID)
			if version := s.expectCommitted(t, a.Rows); version > last {
				last, ticks, copies = version, append(ticks, taken.At), append(copies, a)
			}
			if len(ticks) < 5 {
				return fmt.Sprint(len(ticks), " copies")
			}
			return ""
		})
		rollToEach := func(t *testing.T) {
			for i, tick := range ticks {
				a := m.ExpectSame(t, copies[i], stockRows+harness.ExactlyAt(tick))
				expectNoTraffic(t, a)
				m.DropSnapshot(t, a.ExpectRefresh(t, "stock", "exact").ID)
			}
		}
		t.Run("forward", rollToEach)
		m.TakeSnapshot(t, "stock"+harness.WithHistory)
		m.DropSnapshot(t, first.ID)
		t.Run("back", rollToEach)
		t.Run("between ticks", func(t *testing.T) {
			previous := 0
			for step := range time.Duration(8) {
				cut := first.At.Add(ticks[len(ticks)-1].Sub(first.At) * step / 7)
				version := s.expectCommitted(t, m.Query(t, stockRows+harness.ExactlyAt(cut)).Rows)
				if version < previous {
					t.Errorf("version %d comes after %d", version, previous)
				}
				previous = version
			}
		})
	})
}

func TestRollingReadsOnlyTheChangesFromTheMember(t *testing.T) {
	t.Parallel()
	const rows, changes = 5000, 100
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f, p := fixture.NewProxiedFamily(t, k, "mediator.poll=500ms")
		fixture.AddBulk(t, f.Away, rows)
		f.TakeSnapshot(t, "away"+harness.WithHistory)
		before := p.BytesSent()
		f.Away.Exec(t, fmt.Sprint("UPDATE bulk SET n = 1 WHERE id <= ", changes))
		harness.Eventually(t, "history holds the update", func() string {
			a := f.Query(t, "SELECT count(*), sum(n) FROM away.bulk"+harness.ExactlyAt(time.Now()))
			a.ExpectRefresh(t, "away", "exact")
			expectNoTraffic(t, a)
			return harness.DiffRows(a.Rows, []string{harness.Row{rows, changes}.String()}, false)
		})
		// A change has an old and a new image; the rest is left for encoding and polls.
		if moved, limit := p.BytesSent()-before, 6*changes*fixture.BulkWidth; moved > limit {
			t.Errorf("the member sent %d bytes, want at most %d; its table holds %d", moved, limit, rows*fixture.BulkWidth)
		}
	})
}

func TestTimeTravelNeedsNoMember(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f, p := fixture.NewProxiedFamily(t, k, "")
		f.TakeSnapshot(t, "away"+harness.WithHistory)
		f.Away.Exec(t, fixture.AddEd)
		past := f.MarkTick(t, "away")
		p.Cut()
		defer p.Resume()
		f.Away.Exec(t, fixture.AddFlo)
		f.Expect(t, fixture.ChildRows+harness.ExactlyAt(past), "10", "20", "30").ExpectRefresh(t, "away", "exact")
		// History ends once polls are overdue.
		harness.Eventually(t, "the present is refused", func() string {
			if f.Attempt(t.Context(), fixture.ChildRows+harness.ExactlyAt(time.Now())) == nil {
				return "it is answered"
			}
			return ""
		})
		f.RefusesSafely(t, fixture.ChildRows+harness.ExactlyAt(time.Now()), "no valid cut", "away")
	})
}

func TestAResetIsNotHistory(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		resets := map[string][]string{"alter": {"ALTER TABLE child ADD COLUMN age integer DEFAULT 3"}}
		if k != harness.SQLite {
			resets["truncate"] = []string{k.Truncate + "child", "INSERT INTO child VALUES (10, 1, 'cyd')"}
		}
		for name, statements := range resets {
			t.Run(name, func(t *testing.T) {
				const everything = "SELECT * FROM away.child"
				f := fixture.NewFamily(t, k, "")
				f.TakeSnapshot(t, "away"+harness.WithHistory)
				f.Away.Exec(t, fixture.AddEd)
				before := f.MarkTick(t, "away")
				f.Away.Exec(t, statements...)
				want := f.Away.Direct().Query(t, "SELECT * FROM child")
				f.Refuses(t, everything+harness.ExactlyAt(f.MarkTick(t, "away")), "no valid cut", "away")
				f.ExpectSame(t, want, everything+harness.Using("max_age = '1us'", "refresh = exact")).ExpectRefresh(t, "away", "full")

				// History holds on either side of the reset.
				f.Expect(t, fixture.ChildRows+harness.ExactlyAt(before), "10", "20", "30")
				f.Away.Exec(t, "DELETE FROM child WHERE id > 0")
				f.Expect(t, fixture.ChildRows+harness.ExactlyAt(f.MarkTick(t, "away"))).ExpectRefresh(t, "away", "exact")
			})
		}
	})
}

func TestHistorySurvivesARestartButNotChangesDuringIt(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		store := harness.NewStore(t)
		f := fixture.NewFamily(t, k, store)
		f.TakeSnapshot(t, "away"+harness.WithHistory)
		f.Away.Exec(t, fixture.AddEd)
		before := f.MarkTick(t, "away")
		harness.Check(t, f.DB.Close())
		f.Away.Exec(t, fixture.AddFlo)
		unwatched := time.Now()
		f = f.Restart(t, store, "DELETE FROM child WHERE id = 10")

		f.Refuses(t, fixture.ChildRows+harness.ExactlyAt(unwatched), "no valid cut", "away")
		f.Expect(t, fixture.ChildRows+harness.ExactlyAt(before), "10", "20", "30").ExpectRefresh(t, "away", "exact")
		f.Expect(t, fixture.ChildRows+harness.Using("max_age = '1us'", "refresh = exact"), "20", "30", "40")

		// The listener is back without being asked for.
		f.Away.Exec(t, "DELETE FROM child WHERE id = 20")
		harness.Eventually(t, "history holds the deletion", func() string {
			return harness.DiffRows(f.Query(t, fixture.ChildRows+harness.ExactlyAt(time.Now())).Rows, []string{"30", "40"}, false)
		})
		f.Refuses(t, fixture.ChildRows+harness.ExactlyAt(unwatched), "no valid cut", "away")
		f.Exec(t, "DROP SNAPSHOTS OF away")
		harness.ExpectNothingInstalled(t, f.Away)
	})
}

func TestMaxAgeHoldsWhenPollsAreRare(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, harness.RarePolls)
	f.TakeSnapshot(t, "away"+harness.WithHistory)
	for refresh, insert := range map[string]string{"exact": fixture.AddEd, "fuzzy": fixture.AddFlo} {
		f.Away.Exec(t, insert)
		f.ExpectSame(t, f.Query(t, fixture.ChildRows), fixture.ChildRows+harness.Using("max_age = '1us'", "refresh = "+refresh))
	}
}

func TestWithoutHistoryTheRefreshIsFull(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	f.TakeSnapshot(t, "away")
	for refresh, insert := range map[string]string{"exact": fixture.AddEd, "fuzzy": fixture.AddFlo} {
		f.Away.Exec(t, insert)
		f.ExpectSame(t, f.Query(t, fixture.ChildRows), fixture.ChildRows+harness.Using("max_age = '1us'", "refresh = "+refresh)).ExpectRefresh(t, "away", "full")
	}
	harness.ExpectNothingInstalled(t, f.Away)
}

func TestHistoryAndAJoinIndexShareCapture(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		f.Exec(t, fixture.FamilyIndex)
		f.TakeSnapshot(t, "away"+harness.WithHistory)
		f.Exec(t, "DROP JOIN INDEX family")
		f.Away.Exec(t, fixture.AddEd)
		f.Expect(t, fixture.ChildRows+harness.ExactlyAt(f.MarkTick(t, "away")), "10", "20", "30").ExpectRefresh(t, "away", "exact")

		f.Exec(t, fixture.FamilyIndex)
		f.Exec(t, "DROP SNAPSHOTS OF away")
		f.Away.Exec(t, fixture.AddFlo)
		f.ExpectChildren(t, "10", "20", "30", "40")
		f.Exec(t, "DROP JOIN INDEX family")
		harness.ExpectNothingInstalled(t, f.Home, f.Away)
	})
}
