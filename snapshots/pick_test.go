package snapshots

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The seed is fixed unless -rapid.seed gives another.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "3000")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func at(s float64) time.Time { return epoch.Add(time.Duration(math.Round(s*1e6)) * time.Microsecond) }

func seconds(t time.Time) float64 { return t.Sub(epoch).Seconds() }

type timelines map[string][]float64

func (ts timelines) graph() *Graph {
	var bubbles []Bubble
	for m, times := range ts {
		for _, s := range times {
			bubbles = append(bubbles, Bubble{Member: m, Time: at(s)})
		}
	}
	return NewGraph(bubbles)
}

func show(cut Cut) string {
	text := fmt.Sprintf("%.6g:", seconds(cut.Time))
	for _, c := range cut.Choices {
		text += " "
		if c.Refresh != None {
			text += string(c.Refresh) + " "
		}
		text += fmt.Sprintf("%s%.6g", c.Nearest.Member, seconds(c.Time))
	}
	return text
}

var (
	abc    = []string{"A", "B", "C"}
	worked = timelines{"A": {10, 50, 100}, "B": {12, 48}, "C": {11, 52, 70}}
)

func with(s Strategy, ocb time.Duration, r Refresh, more ...func(*Params)) Params {
	p := Defaults(at(110))
	p.Strategy, p.InnerBand, p.OuterBand, p.Refresh = s, ocb, ocb, r
	for _, change := range more {
		change(&p)
	}
	return p
}

func TestWorkedCuts(t *testing.T) {
	const s = time.Second
	for i, c := range []struct {
		params Params
		want   string
	}{
		{with(Greedy, Unbounded, Full), "50: A50 B48 C52"},
		{with(Mean, Unbounded, Full), "44.125: A50 B48 C52"},
		{with(Primary, 30*s, Fuzzy, func(p *Params) { p.Primary = "A" }), "100: A100 fuzzy B110 fuzzy C110"},
		{with(Dynamic, 10*s, Full), "50: A50 B48 C52"},
		{with(Dynamic, 30*s, Full), "50: A50 B48 C52"},
		{with(Dynamic, 30*s, Exact), "100: A100 exact B100 exact C100"},
		{with(Clustered, Unbounded, Full, func(p *Params) {
			p.Clusters = []Cluster{{Members: abc[:1], Weight: 3}, {Members: abc[1:], Weight: 1}}
		}), "49.65: A50 B48 C52"},
		{with(Simple, 0, Exact, func(p *Params) { p.Cut = at(48) }), "48: exact A48 B48 exact C48"},
		{with(Dynamic, s, Full), "110: full A110 full B110 full C110"},
		{with(Dynamic, Unbounded, Full, func(p *Params) { p.MaxAge = 20 * s }), "100: A100 full B110 full C110"},
		{with(Dynamic, s, None, func(p *Params) { p.Weak = true }), "50: A50 B48 C52"},
	} {
		if cut, err := Pick(worked.graph(), abc, c.params); err != nil || show(cut) != c.want {
			t.Errorf("case %d: got %s, want %s; error %v", i, show(cut), c.want, err)
		}
	}
}

func TestErrorsSayWhatToChange(t *testing.T) {
	for want, p := range map[string]Params{
		"narrow icb or widen ocb":          with(Dynamic, time.Second, Full, func(p *Params) { p.InnerBand = time.Minute }),
		"in the future":                    with(Simple, 0, Full, func(p *Params) { p.Cut = at(111) }),
		"larger max_age":                   with(Simple, 0, Full, func(p *Params) { p.Cut, p.MaxAge = at(1), time.Second }),
		"add cut":                          with(Simple, 0, Full),
		"add primary":                      with(Primary, 0, Full),
		"member B is 2s from the cut":      with(Dynamic, time.Second, None),
		"widen ocb to 4s, allow a refresh": with(Greedy, time.Second, None),
		"unknown strategy":                 with("best", 0, Full),
	} {
		if _, err := Pick(worked.graph(), abc, p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
	if _, err := Pick(worked.graph(), []string{"D"}, Defaults(at(110))); !errors.Is(err, ErrNoCut) || !strings.Contains(err.Error(), "CREATE SNAPSHOT OF D") {
		t.Errorf("got error %v for a member without snapshots", err)
	}
}

// slow restates the strategies plainly, in seconds.
type slow struct {
	timelines
	Params
	members []string
}

func (s slow) nearest(m string, cut float64) float64 {
	return slices.MinFunc(s.timelines[m], func(a, b float64) int {
		return slices.Compare([]float64{math.Abs(a - cut), -a}, []float64{math.Abs(b - cut), -b})
	})
}

func (s slow) inside(t, cut float64) bool { return math.Abs(t-cut) <= s.OuterBand.Seconds()/2+1e-9 }

func (s slow) refreshed(m string, cut float64) float64 {
	old, now := s.nearest(m, cut), seconds(s.Now)
	next := map[Refresh]float64{Exact: cut, Fuzzy: min(now, cut+s.OuterBand.Seconds()/2), Full: now, None: old}[s.Refresh]
	if s.Refresh != None && !s.History(m, at(next)) {
		next = now
	}
	if s.inside(old, cut) || !s.inside(next, cut) {
		return old
	}
	return next
}

func (s slow) valid(cut float64) bool {
	return !slices.ContainsFunc(s.members, func(m string) bool { return !s.inside(s.refreshed(m, cut), cut) })
}

func (s slow) young(cut float64) bool { return seconds(s.Now)-cut <= s.MaxAge.Seconds() }

func (s slow) descend(choose func(string, float64) float64, allowed func(float64) bool) (float64, bool) {
	var cuts []float64
	for _, m := range s.members {
		cuts = append(cuts, s.timelines[m]...)
	}
	slices.Sort(cuts)
	cuts = slices.DeleteFunc(slices.Compact(cuts), func(c float64) bool { return !s.young(c) || !allowed(c) })
	slices.Reverse(cuts)
	d := func(cut float64, members ...string) (sum float64) {
		for _, m := range members {
			sum += math.Pow(choose(m, cut)-cut, 2)
		}
		return sum
	}
	for i, cut := range cuts {
		if i+1 == len(cuts) || d(cuts[i+1], s.members...) > d(cut, s.members...) {
			return cut, true
		}
		if d(cuts[i+1], s.members...) == d(cut, s.members...) {
			if slices.Contains(s.members, s.Primary) && d(cuts[i+1], s.Primary) < d(cut, s.Primary) {
				return cuts[i+1], true
			}
			return cut, true
		}
	}
	return seconds(s.Now), false
}

func (s slow) cut(strategy Strategy) (cut float64) {
	switch strategy {
	case Simple:
		return seconds(s.Cut)
	case Primary:
		cut = slices.Max(s.timelines[s.Primary])
	case Mean:
		var n float64
		for _, m := range s.members {
			for _, t := range s.timelines[m] {
				cut, n = cut+t, n+1
			}
		}
		cut /= n
	case Clustered:
		first, second := s, s
		first.members, second.members = abc[:2], abc[2:]
		cut = (3*first.cut(s.Clusters[0].Strategy) + second.cut(Mean)) / 4
	case Dynamic:
		if cut, found := s.descend(s.refreshed, s.valid); found || s.valid(cut) {
			return cut
		}
		fallthrough
	case Greedy:
		cut, _ = s.descend(s.nearest, func(float64) bool { return true })
	}
	if !s.young(cut) {
		return seconds(s.Now)
	}
	return cut
}

func TestPickEqualsItsPlainRestatement(t *testing.T) {
	whole := rapid.Map(rapid.IntRange(0, 40), func(n int) float64 { return float64(n) })
	rapid.Check(t, func(t *rapid.T) {
		s := slow{timelines: timelines{}, Params: Defaults(at(40)), members: abc}
		for _, m := range abc {
			s.timelines[m] = rapid.SliceOfN(whole, 1, 5).Draw(t, m)
		}
		s.Strategy = rapid.SampledFrom([]Strategy{Simple, Primary, Mean, Greedy, Clustered, Dynamic}).Draw(t, "strategy")
		s.Refresh = rapid.SampledFrom([]Refresh{Exact, Fuzzy, Full, None}).Draw(t, "refresh")
		s.OuterBand = time.Duration(whole.Draw(t, "ocb")) * time.Second
		s.InnerBand, s.Primary, s.Weak = s.OuterBand/2, rapid.SampledFrom(abc).Draw(t, "primary"), true
		s.Clusters = []Cluster{{abc[:2], 3, rapid.SampledFrom([]Strategy{Mean, Greedy, Dynamic}).Draw(t, "local")}}
		since := whole.Draw(t, "history")
		s.History = func(m string, t time.Time) bool { return m != "C" || seconds(t) >= since }
		if s.Strategy == Simple {
			s.Cut = at(whole.Draw(t, "cut"))
		} else if rapid.Bool().Draw(t, "aged") {
			s.MaxAge = time.Duration(whole.Draw(t, "max_age")) * time.Second
		}

		got, err := Pick(s.graph(), abc, s.Params)
		cut := seconds(got.Time)
		if want := s.cut(s.Strategy); err != nil || math.Abs(cut-want) > 2e-6 {
			t.Fatalf("got %s, want the cut %v; error %v", show(got), want, err)
		}
		for _, c := range got.Choices {
			want, band := s.refreshed(c.Nearest.Member, cut), Outside
			if away := math.Abs(want - cut); away <= s.InnerBand.Seconds()/2+1e-9 {
				band = Inner
			} else if away <= s.OuterBand.Seconds()/2+1e-9 {
				band = Outer
			}
			if !c.Time.Equal(at(want)) || c.Band != band {
				t.Fatalf("got %s in band %s, want %s at %v in band %s", show(got), c.Band, c.Nearest.Member, want, band)
			}
		}
		s.Weak = false
		if _, err := Pick(s.graph(), abc, s.Params); errors.Is(err, ErrNoCut) != got.Weak() {
			t.Fatalf("strong mode gives error %v on %s", err, show(got))
		}
	})
}

// BenchmarkPick has 10,000 snapshots. With no band wide enough, dynamic visits
// every one of them.
func BenchmarkPick(b *testing.B) {
	ts := timelines{}
	for i := range 10_000 {
		ts[abc[i%3]] = append(ts[abc[i%3]], float64(i))
	}
	g := ts.graph()
	for _, s := range []Strategy{Primary, Mean, Greedy, Clustered, Dynamic} {
		b.Run(string(s), func(b *testing.B) {
			p := with(s, time.Second, Full, func(p *Params) { p.Now, p.Primary, p.Weak = at(20_000), "A", true })
			for b.Loop() {
				if _, err := Pick(g, abc, p); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
