package snapshots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/snapdef"
	"github.com/mediator/mediator/internal/store"
)

// Choose picks a cut for a query and makes its refreshes.
func (m *Manager) Choose(ctx context.Context, q snapdef.Query) (cut *snapdef.Cut, err error) {
	c := &cutSearch{manager: m, query: q}
	if c.params, err = m.paramsOf(q.Options); err != nil {
		return nil, err
	}
	c.params.Down = slices.Clone(q.Down)
	// A refresh would store its snapshot, which a read-only mediator may not.
	withheld := m.settings.ReadOnly && c.params.Refresh != None
	if withheld {
		c.params.Refresh = None
	}
	for _, need := range q.Needs {
		c.members = append(c.members, need.Member.Name)
	}
	for range 4 + len(q.Needs) {
		if cut, err = c.attempt(ctx); err == nil {
			return cut, nil
		}
		c.release()
		if !errors.Is(err, errStale) && !errors.Is(err, store.ErrConflict) && !errors.Is(err, errDropped) {
			break
		}
	}
	if withheld && errors.Is(err, ErrNoCut) {
		err = fmt.Errorf("mediator.readonly is on, so no snapshot is taken or refreshed: %w", err)
	}
	return nil, errors.Join(err, c.unreachable)
}

func (m *Manager) paramsOf(o config.Options) (Params, error) {
	p := Defaults(time.Time{})
	p.Strategy = cmp.Or(Strategy(o.Strategy), p.Strategy)
	p.Refresh = cmp.Or(Refresh(o.Refresh), p.Refresh)
	p.Weak = o.Mode == "weak"
	p.OuterBand = *cmp.Or(o.OCB, &p.OuterBand)
	p.MaxAge = *cmp.Or(o.MaxAge, &p.MaxAge)
	p.Cut = *cmp.Or(o.Cut, &p.Cut)
	p.InnerBand = *cmp.Or(o.ICB, &p.OuterBand)
	var err error
	known := func(key, name string) string {
		if mem := m.shelf.members[strings.ToLower(name)]; mem != nil {
			return mem.Name
		}
		err = fmt.Errorf("%s: there is no member %q", key, name)
		return name
	}
	if o.Primary != "" {
		p.Primary = known("primary", o.Primary)
	}
	for _, given := range o.Clusters {
		c := Cluster{Weight: given.Weight, Strategy: Strategy(given.Strategy)}
		for _, name := range given.Members {
			c.Members = append(c.Members, known("clusters", name))
		}
		p.Clusters = append(p.Clusters, c)
	}
	return p, err
}

// cutSearch is one query's search for a cut.
type cutSearch struct {
	manager *Manager
	query   snapdef.Query
	params  Params
	members []string
	view    *view
	// lineages lists each member's histories that hold the query's tables.
	lineages map[string][]*lineage
	caughtUp bool
	// unreachable is why members were added to the params' Down.
	unreachable error

	mu     sync.Mutex
	pinned []*snapshot
}

// candidates is the snapshots that hold a query's tables.
type candidates struct {
	graph *Graph
	// rollable groups those with a history by member, track and epoch.
	rollable [][]*snapshot
}

func (v *view) candidates(needs []snapdef.Need) *candidates {
	var key strings.Builder
	for _, need := range needs {
		fmt.Fprintf(&key, "%q", need.Member.Name)
		for _, t := range need.Tables {
			fmt.Fprintf(&key, ",%q.%q", t.Schema, t.Name)
		}
	}
	if known, ok := v.graphs.Load(key.String()); ok {
		return known.(*candidates)
	}
	c, groups := &candidates{}, map[place]int{}
	var bubbles []Bubble
	for _, s := range v.all {
		if !slices.ContainsFunc(needs, func(n snapdef.Need) bool { return n.Member.Name == s.Series.Member && s.holds(n.Tables) }) {
			continue
		}
		bubbles = append(bubbles, Bubble{ID: s.ID, Member: s.Series.Member, Time: s.time(), Weight: s.Weight})
		if s.History != nil {
			epoch := place{Track: s.History.Track, Epoch: s.History.Epoch}
			if _, ok := groups[epoch]; !ok {
				groups[epoch], c.rollable = len(c.rollable), append(c.rollable, nil)
			}
			c.rollable[groups[epoch]] = append(c.rollable[groups[epoch]], s)
		}
	}
	c.graph = NewGraph(bubbles)
	v.graphs.Store(key.String(), c)
	return c
}

func (c *cutSearch) findLineages(groups [][]*snapshot) {
	c.lineages = map[string][]*lineage{}
	if c.params.Refresh != Exact && c.params.Refresh != Fuzzy {
		return
	}
	for _, group := range groups {
		t := c.manager.track(group[0].History.Track)
		if t == nil || slices.ContainsFunc(c.query.Needs, func(n snapdef.Need) bool { return n.Member == t.member && !t.covers(n.Tables...) }) {
			continue
		}
		l := &lineage{track: t, history: t.history.Load(), epoch: group[0].History.Epoch}
		l.snapshots = slices.DeleteFunc(slices.Clone(group), func(s *snapshot) bool { return !l.history.reaches(s.History) })
		if len(l.snapshots) > 0 {
			c.lineages[t.member.Name] = append(c.lineages[t.member.Name], l)
		}
	}
}

func (c *cutSearch) lineageAt(name string, t time.Time) *lineage {
	for _, l := range c.lineages[name] {
		if _, ok := l.at(t); ok {
			return l
		}
	}
	return nil
}

func (c *cutSearch) attempt(ctx context.Context) (_ *snapdef.Cut, err error) {
	if c.view, err = c.manager.shelf.current(ctx); err != nil {
		return nil, err
	}
	found := c.view.candidates(c.query.Needs)
	c.findLineages(found.rollable)
	c.params.Now = time.Now().Truncate(time.Microsecond)
	c.params.History = func(name string, t time.Time) bool { return c.lineageAt(name, t) != nil }
	cut, err := Pick(found.graph, c.members, c.params)
	if c.catchUp(ctx, cut) {
		return nil, errStale
	}
	if errors.Is(err, ErrNoCut) {
		return nil, c.view.explain(err, c.query.Needs)
	}
	if err != nil {
		return nil, err
	}
	out := &snapdef.Cut{Time: cut.Time, Copies: make([]snapdef.Copy, len(cut.Choices)), Release: c.release}
	if err := c.obtainAll(ctx, &cut, out.Copies); err != nil {
		return nil, err
	}
	if err := c.assignBands(&cut); err != nil {
		// The refreshes have made newer snapshots.
		if v, failure := c.manager.shelf.current(ctx); failure == nil {
			err = v.explain(err, c.query.Needs)
		}
		return nil, err
	}
	out.Time = cut.Time
	for i, choice := range cut.Choices {
		one := &out.Copies[i]
		one.Member, one.TakenAt, one.Band, one.Distance = c.members[i], choice.Time, string(choice.Band), choice.Time.Sub(cut.Time)
		if c.query.Around {
			if one.Around, err = c.around(found.graph.line(one.Member), *one, cut.Time); err != nil {
				return nil, err
			}
		}
	}
	return out, nil
}

// catchUp polls the histories that are behind the time wanted of them, so that a roll to the
// present holds every commit before the query. It does so only once.
func (c *cutSearch) catchUp(ctx context.Context, cut Cut) (polled bool) {
	if c.caughtUp || c.query.Dry {
		return false
	}
	var polls sync.WaitGroup
	for _, choice := range cut.Choices {
		if choice.Refresh == None && choice.Band != Outside || slices.Contains(c.params.Down, choice.Nearest.Member) {
			continue
		}
		for _, l := range c.lineages[choice.Nearest.Member] {
			if l.epoch == l.history.Epoch && l.history.Seen < max(cut.Time.UnixMicro(), choice.Time.UnixMicro()) {
				// If the poll fails, the history just stays as it is.
				polled = true
				polls.Go(func() { _ = capture.CatchPanic(func() error { return l.track.poll(ctx) }) })
			}
		}
	}
	polls.Wait()
	c.caughtUp = polled
	return polled
}

// assignBands puts each snapshot in its band by the time that it really has. A copy is made a
// moment after the present that was picked, so a cut at the present moves along with its copies.
func (c *cutSearch) assignBands(cut *Cut) error {
	k, at := newPicker(nil, nil, &c.params), cut.Time.UnixMicro()
	byTime := func(a, b Choice) int { return a.Time.Compare(b.Time) }
	first, last := slices.MinFunc(cut.Choices, byTime).Time.UnixMicro(), slices.MaxFunc(cut.Choices, byTime).Time.UnixMicro()
	if at == k.now && last > at && first >= at {
		at = (first + last) / 2
	}
	cut.Time = time.UnixMicro(at).UTC()
	for i := range cut.Choices {
		cut.Choices[i].Band = k.band(cut.Choices[i].Time.UnixMicro(), at)
	}
	return c.params.accept(*cut)
}

// around returns a member's snapshots just before and just after the cut.
func (c *cutSearch) around(l *line, chosen snapdef.Copy, cut time.Time) (copies []snapdef.Copy, _ error) {
	k, at := newPicker(nil, nil, &c.params), cut.UnixMicro()
	n := l.upTo(at)
	for _, i := range []int{n - 1, n} {
		if i < 0 || i == len(l.times) || chosen.Distance == 0 || l.times[i] <= at == (chosen.Distance < 0) || k.band(l.times[i], at) == Outside {
			continue
		}
		s := c.view.find(l.bubbles[i].ID)
		if !c.pin(s) {
			return nil, errStale
		}
		use := config.SnapshotUse{ID: s.ID, Member: l.member, TakenAt: s.time(), Band: string(k.band(s.TakenAt, at)), Distance: s.time().Sub(cut)}
		copies = append(copies, snapdef.Copy{SnapshotUse: use, Snapshot: s})
	}
	return append(copies, chosen), nil
}

func (c *cutSearch) pin(s *snapshot) bool {
	ok := c.manager.shelf.pin(s)
	if ok {
		c.keep(s)
	}
	return ok
}

func (c *cutSearch) keep(pinned *snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pinned = append(c.pinned, pinned)
}

func (c *cutSearch) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.pinned {
		c.manager.shelf.unpin(s)
	}
	c.pinned = nil
}
