package snapshot

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

func TestSnapshotKeysComeFromClauseCommentContextAndDSN(t *testing.T) {
	t.Parallel()
	store := harness.NewStore(t)
	f := fixture.NewFamily(t, harness.Postgres, store)
	s := f.TakeSnapshot(t, "away")
	f.Away.Exec(t, fixture.AddEd)
	for _, key := range []string{
		"plan = snapshot", "ocb = '5 minutes'", "icb = INTERVAL '5' MINUTE", "max_age = '1h'",
		harness.CutAt(s.At.Local()), "ocb = '0s' AND cut = '" + s.At.UTC().Format("2006-01-02 15:04:05.000000") + "'",
	} {
		expectUse(t, f.Expect(t, fixture.ChildRows+harness.Using(key), "10", "20"), "away", s, "inner")
		expectUse(t, f.Expect(t, "/*+"+harness.Using(key)+" */ "+fixture.ChildRows, "10", "20"), "away", s, "inner")
		a, err := f.Try(driver.WithOptions(t.Context(), key), fixture.ChildRows)
		harness.Check(t, err)
		expectUse(t, a, "away", s, "inner")
	}

	f = f.Restart(t, store+"; mediator.ocb=1m")
	expectUse(t, f.Expect(t, fixture.ChildRows, "10", "20"), "away", s, "inner")
	f.Live().Expect(t, fixture.ChildRows, "10", "20", "30")
	f.Expect(t, harness.SnapshotIDs, s.String())
	f.Expect(t, "SELECT 1", "1")
	f.Exec(t, "DELETE FROM away.child WHERE id = 10")
	_, tx := f.Begin(t)
	tx.Expect(t, fixture.ChildRows, "20", "30")
	tx.Expect(t, fixture.ChildRows+harness.OnlySnapshot(s), "10", "20")
}

func TestBadSnapshotKeysSayWhatToChange(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, "")
	f.TakeSnapshot(t, "home")
	s := f.TakeSnapshot(t, "away")
	for keys, patterns := range map[string][]string{
		"icb = '2m' AND ocb = '1m'":                                 {"icb", "widen ocb"},
		"width = '1m'":                                              {"width", "icb", "ocb"},
		"ocb = wide":                                                {"ocb", "wide"},
		"ocb = '-1s'":                                               {"ocb"},
		"ocb = '1m' AND refresh = quick":                            {"quick", "exact", "fuzzy"},
		"ocb = '1m' AND strategy = best":                            {"best", "dynamic", "greedy"},
		"ocb = '1m' AND mode = lax":                                 {"lax", "strong", "weak"},
		"ocb = '1m' AND perspective = wide":                         {"wide", "projection", "scalar"},
		"ocb = '1m' AND perspective = projection":                   {"projection", "UNION"},
		"fallback = luck":                                           {"luck", "snapshot"},
		"cut = 'noon'":                                              {"cut", "noon"},
		"ocb = '1m' AND strategy = simple":                          {"simple", "cut"},
		"ocb = '1m' AND strategy = primary":                         {"primary ="},
		"ocb = '1m' AND primary = nowhere":                          {"nowhere"},
		"ocb = '1m' AND clusters = 'home:heavy'":                    {"cluster"},
		"ocb = '1m' AND clusters = 'nowhere:1'":                     {"nowhere"},
		"ocb = '1m' AND plan = live":                                {"plan", "live"},
		harness.CutAt(time.Now().Add(time.Hour)):                    {"future"},
		harness.CutAt(s.At.Add(-time.Hour)) + " AND max_age = '1m'": {"cut", "max_age"},
	} {
		f.Refuses(t, fixture.FamilyNames+harness.Using(keys), patterns...)
	}
	_, err := f.Try(driver.WithOptions(t.Context(), "ocb = '1m' AND perspective = scalar"), fixture.FamilyNames)
	harness.ExpectError(t, "a perspective in a context", err, "perspective", "statement")
	if _, err := f.TryExec(t.Context(), "DELETE FROM away.child"+harness.OnlySnapshot(s)); err == nil {
		t.Error("a write takes a cut")
	}
	f.Expect(t, fixture.ChildRows, "10", "20")
}

// timeline is a family with snapshots of away, home and away, in that order.
// The later one of away has a third child, and the member itself a fourth.
type timeline struct {
	fixture.Family
	early, middle, late harness.Snapshot
}

func newTimeline(t *testing.T) timeline {
	l := timeline{Family: fixture.NewFamily(t, harness.SQLite, "")}
	l.early, l.middle = l.TakeSnapshot(t, "away WITH (weight = 4)"), l.TakeSnapshot(t, "home")
	l.Away.Exec(t, fixture.AddEd)
	l.late = l.TakeSnapshot(t, "away")
	l.Away.Exec(t, fixture.AddFlo)
	return l
}

// nearest returns the snapshot of away that a cut reads, and its children.
func (l timeline) nearest(cut time.Time) (harness.Snapshot, []string) {
	if cut.Sub(l.early.At) < l.late.At.Sub(cut) {
		return l.early, []string{"10", "20"}
	}
	return l.late, []string{"10", "20", "30"}
}

func TestStrategiesChooseTheirCuts(t *testing.T) {
	t.Parallel()
	l := newTimeline(t)
	middle, late := l.middle.At.Sub(l.early.At), l.late.At.Sub(l.early.At)
	greedy := late
	if middle < late-middle {
		greedy = middle
	}
	for keys, offset := range map[string]time.Duration{
		harness.CutAt(l.early.At):                            0,
		"strategy = primary AND primary = home":              middle,
		"strategy = primary AND primary = away":              late,
		"strategy = greedy":                                  greedy,
		"strategy = dynamic":                                 greedy,
		"strategy = mean":                                    (middle + late) / 6,
		"strategy = cluster":                                 (middle + late/5) / 2,
		"strategy = cluster AND clusters = 'home:3; away:1'": (3*middle + late/5) / 4,
		"strategy = cluster AND clusters = 'home,away:2'":    (middle + late) / 6,
	} {
		a := l.FromSnapshots().Query(t, fixture.ChildIDs+harness.Using(keys))
		if want := l.early.At.Add(offset); a.Report.Cut.Sub(want).Abs() > 2*time.Microsecond {
			t.Errorf("%s\nthe cut is %s, want %s", keys, a.Report.Cut, want)
		}
		s, children := l.nearest(a.Report.Cut)
		expectUse(t, a, "home", l.middle, "inner")
		expectUse(t, a, "away", s, "inner")
		if diff := harness.DiffRows(a.Rows, children, false); diff != "" {
			t.Errorf("%s\n%s", keys, diff)
		}
	}
}

func TestBandsAreFullWidthsAndModeDecidesBeyondThem(t *testing.T) {
	t.Parallel()
	l := newTimeline(t)
	cut, gap := harness.CutAt(l.late.At), l.late.At.Sub(l.middle.At)
	short := gap - time.Microsecond
	for _, c := range []struct {
		clause, band string
	}{
		{harness.Using(cut, band("ocb", gap)), "inner"},
		{harness.Using(cut, band("icb", short), band("ocb", gap)), "outer"},
		{harness.Using(cut, band("icb", short)), "outer"},
		{harness.Using(cut, band("ocb", gap), "mode = weak"), "inner"},
		{harness.Using(cut, band("ocb", short), harness.NoRefresh, "mode = weak"), "outside"},
	} {
		a := l.FromSnapshots().Expect(t, fixture.ChildIDs+c.clause, "10", "20", "30")
		expectTime(t, "the cut", a.Report.Cut, l.late.At)
		expectUse(t, a, "home", l.middle, c.band)
		expectUse(t, a, "away", l.late, "inner")
		if a.Report.Weak != (c.band == "outside") {
			t.Errorf("%s\nweak is %t", c.clause, a.Report.Weak)
		}
	}
	for _, refresh := range []string{"none", "exact"} {
		l.Refuses(t, fixture.ChildIDs+harness.Using(cut, "ocb = '0s'", "refresh = "+refresh),
			"home", regexp.QuoteMeta(gap.String()), "widen ocb", "mode = weak")
	}
	l.Refuses(t, fixture.ChildIDs+harness.Using("ocb = '0s'", harness.NoRefresh), "no valid cut", "mode = weak")
	l.Expect(t, harness.SnapshotIDs, l.early.String(), l.middle.String(), l.late.String())
}

func TestMaxAgeTakesAndRenewsSnapshots(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		f.Refuses(t, fixture.ChildIDs+harness.Using("ocb = '1h'"), "CREATE SNAPSHOT OF", "max_age")
		a := f.FromSnapshots().Expect(t, fixture.ChildIDs+harness.Using("max_age = '1h'"), "10", "20")
		a.ExpectRefresh(t, "home", "full")
		first := a.ExpectRefresh(t, "away", "full")
		harness.ExpectRowsFetched(t, a.Report, map[string]int{"home": 2, "away": 2})

		f.Away.Exec(t, fixture.AddEd)
		expectUse(t, f.Expect(t, fixture.ChildIDs+harness.Using("max_age = '1h'"), "10", "20"), "away", harness.Snapshot{ID: first.ID, At: first.TakenAt}, "inner")
		f.Refuses(t, fixture.ChildRows+harness.Using("max_age = '1us'", harness.NoRefresh), "away", "max_age")
		f.Expect(t, fixture.ChildRows+harness.Using("max_age = '1us'"), "10", "20", "30").ExpectRefresh(t, "away", "full")
		f.Expect(t, "SELECT member, origin FROM mediator.snapshots", "home|full", "away|full", "away|full")
		harness.ExpectNothingInstalled(t, f.Home, f.Away)
	})
}

func TestExplainShowsTheCutAndRefreshesNothing(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, "")
	away, home := f.TakeSnapshot(t, "away"+harness.WithHistory), f.TakeSnapshot(t, "home")
	gap, cut := home.At.Sub(away.At), harness.CutAt(home.At)
	for clause, patterns := range map[string][]string{
		harness.Using(cut, "icb = '0s'"): {
			home.At.UTC().Format(time.TimeOnly), `home.*\b` + home.String() + `\b.*inner`,
			`away.*\b` + away.String() + `\b.*outer`, "away.*" + regexp.QuoteMeta(gap.String()),
		},
		harness.ExactlyAt(home.At):                                         {"away.*exact"},
		harness.Using("max_age = '1us'"):                                   {"home.*full", "away.*full"},
		harness.Using(cut, "ocb = '0s'", harness.NoRefresh, "mode = weak"): {"away.*outside"},
	} {
		rows := f.Query(t, "EXPLAIN "+fixture.FamilyNames+clause).Rows
		text := strings.Join(rows, "\n")
		for _, pattern := range append(patterns, "^snapshot") {
			if !regexp.MustCompile(pattern).MatchString(text) {
				t.Errorf("%s\nthe plan does not match %q:\n%s", clause, pattern, text)
			}
		}
	}
	f.Expect(t, harness.SnapshotIDs, away.String(), home.String())
	f.Query(t, "EXPLAIN ANALYZE "+fixture.FamilyNames+harness.ExactlyAt(home.At))
	f.Expect(t, "SELECT member FROM mediator.snapshots WHERE origin = 'exact'", "away")
}

func TestSnapshotsAnswerInAProcessThatReachesNoMember(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		store := harness.NewStore(t)
		f := fixture.NewFamily(t, k, store)
		f.Exec(t, fixture.KinView)
		f.TakeSnapshot(t, "home")
		f.TakeSnapshot(t, "away"+harness.WithHistory)
		f.Away.Exec(t, fixture.AddEd)
		past := f.MarkTick(t, "away")
		harness.Check(t, f.DB.Close())

		m := harness.Open(t, store, f.Home.Unreachable(t), f.Away.Unreachable(t))
		for _, query := range []string{
			fixture.FamilyNames, "SELECT * FROM kin", "SELECT p.name, c.name FROM parent p JOIN child c ON c.pid = p.id",
		} {
			m.FromSnapshots().Expect(t, query, "ann|cy", "bob|di")
			m.Expect(t, query+harness.Using("fallback = snapshot"), "ann|cy", "bob|di")
		}
		m.Query(t, "EXPLAIN "+fixture.FamilyNames+harness.Using("plan = snapshot"))
		m.Expect(t, fixture.ChildRows+harness.ExactlyAt(past), "10", "20", "30").ExpectRefresh(t, "away", "exact")
		m.Refuses(t, fixture.FamilyNames, "member (home|away)")
		m.Refuses(t, fixture.ChildRows+harness.Using("max_age = '1us'"), "away")
		if a := m.Expect(t, fixture.ChildRows+harness.Using("max_age = '1us'", "mode = weak"), "10", "20", "30"); !a.Report.Weak {
			t.Errorf("the report %+v hides that the answer is too old", a.Report)
		}
	})
}

func TestFallbackAnswersFromSnapshotsWhileAMemberIsDown(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f, p := fixture.NewProxiedFamily(t, k, "mediator.fallback=snapshot")
		expectChildren := func(fromSnapshots bool, want ...string) {
			t.Helper()
			for _, query := range []string{fixture.ChildIDs, fixture.ChildRows} {
				r := f.Expect(t, query, want...).Report
				if (r.Plan == "snapshot") != fromSnapshots || strings.Contains(r.Fallback, "away") != fromSnapshots {
					t.Errorf("%s\nplan %s, fallback %q", query, r.Plan, r.Fallback)
				}
				harness.ExpectNoPassword(t, r.Fallback, f.Away)
			}
		}
		p.Cut()
		f.RefusesSafely(t, fixture.ChildIDs, "member away")
		p.Resume()
		f.TakeSnapshot(t, "home")
		f.TakeSnapshot(t, "away")
		f.Away.Exec(t, fixture.AddEd)
		expectChildren(false, "10", "20", "30")
		// A member's own refusal is no outage, though the snapshot would answer.
		f.Refuses(t, "SELECT 1 / (id - 30) FROM away.child", "division by zero")

		p.Cut()
		expectChildren(true, "10", "20")
		f.RefusesSafely(t, "DELETE FROM away.child", "member away")
		_, tx := f.Begin(t)
		tx.Refuses(t, fixture.ChildRows, "member away")
		p.Resume()
		expectChildren(false, "10", "20", "30")
	})
}
