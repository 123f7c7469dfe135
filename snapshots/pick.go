package snapshots

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// ErrNoCut is wrapped when a member has no snapshot near enough to the cut.
var ErrNoCut = errors.New("no valid cut")

// Cut is a time, and a Choice for each member, in the order that Pick was given.
type Cut struct {
	Time    time.Time
	Choices []Choice
}

// Choice is what to read of one member.
type Choice struct {
	// Nearest is the member's snapshot nearest to the cut. If the member has no snapshot, only
	// Nearest.Member is set.
	Nearest Bubble
	// Refresh is None if Nearest is the snapshot to read.
	Refresh Refresh
	// Time is the time of the snapshot to read, and Band is where it lies.
	Time time.Time
	Band Band
}

// Weak reports whether a snapshot lies outside the outer band.
func (c Cut) Weak() bool {
	return slices.ContainsFunc(c.Choices, func(ch Choice) bool { return ch.Band == Outside })
}

// Pick chooses a cut for a query on the given members.
func Pick(g *Graph, members []string, p Params) (Cut, error) {
	if err := p.check(members); err != nil {
		return Cut{}, err
	}
	k := newPicker(g, members, &p)
	for _, l := range k.lines {
		if len(l.times) == 0 && !k.mayCopyFirst(l) {
			return Cut{}, fmt.Errorf("%w: member %s has no snapshot with the query's tables: take one with CREATE SNAPSHOT OF %[2]s, or set max_age with a refresh",
				ErrNoCut, l.member)
		}
	}
	at := k.cutBy(p.Strategy)
	cut := Cut{Time: time.UnixMicro(at).UTC()}
	for _, l := range k.lines {
		o := k.option(l, at, l.upTo(at))
		c := Choice{Nearest: Bubble{Member: l.member}, Refresh: o.refresh, Time: time.UnixMicro(o.time).UTC(), Band: k.band(o.time, at)}
		if o.nearest >= 0 {
			c.Nearest = l.bubbles[o.nearest]
		}
		cut.Choices = append(cut.Choices, c)
	}
	return cut, p.accept(cut)
}

// accept returns why a cut will not do, or nil.
func (p *Params) accept(cut Cut) error {
	for _, c := range cut.Choices {
		if c.Band != Outside || p.Weak {
			continue
		}
		distance := c.Time.Sub(cut.Time).Abs()
		limit, advice := "ocb = "+p.OuterBand.String(), fmt.Sprintf("widen ocb to %s", 2*distance)
		if p.OuterBand == Unbounded {
			limit, advice = "max_age = "+p.MaxAge.String(), "raise max_age"
		}
		switch {
		case slices.Contains(p.Down, c.Nearest.Member):
			advice += ", bring the member back"
		case p.Refresh == None:
			advice += ", allow a refresh"
		case p.Refresh == Full:
			advice += ", use refresh = exact with history = on"
		default:
			advice += ", choose a cut that its history covers (history = on)"
		}
		return fmt.Errorf("%w: the nearest snapshot of member %s is %s from the cut %s, beyond %s: %s, or set mode = weak",
			ErrNoCut, c.Nearest.Member, distance, formatTime(cut.Time), limit, advice)
	}
	return nil
}

// picker holds the state of one Pick. Its times are in microseconds.
type picker struct {
	params *Params
	graph  *Graph
	lines  []*line
	now    int64
	// oldest is the earliest cut that MaxAge allows.
	oldest int64
}

func newPicker(g *Graph, members []string, p *Params) *picker {
	k := &picker{params: p, graph: g, now: p.Now.UnixMicro()}
	k.oldest = k.now - p.MaxAge.Microseconds()
	for _, m := range members {
		k.lines = append(k.lines, g.line(m))
	}
	return k
}

func (k *picker) mayCopyFirst(l *line) bool {
	return k.params.MaxAge != Unbounded && k.params.Refresh != None && !slices.Contains(k.params.Down, l.member)
}

func (k *picker) band(t, cut int64) Band {
	width := 2 * max(t-cut, cut-t)
	switch {
	case k.params.OuterBand == Unbounded && k.params.MaxAge != Unbounded && t < k.oldest:
		return Outside
	case k.params.InnerBand == Unbounded || width <= k.params.InnerBand.Microseconds():
		return Inner
	case k.params.OuterBand == Unbounded || width <= k.params.OuterBand.Microseconds():
		return Outer
	}
	return Outside
}

// option is a Choice in the making.
type option struct {
	nearest int
	refresh Refresh
	time    int64
}

// option decides what to read of a member at a cut. n is l.upTo(cut).
func (k *picker) option(l *line, cut int64, n int) option {
	at := l.nearest(cut, n)
	if at < 0 {
		return option{at, Full, k.now}
	}
	stay := option{at, None, l.times[at]}
	if k.params.Refresh == None || k.band(stay.time, cut) != Outside {
		return stay
	}
	next := option{at, k.params.Refresh, cut}
	if k.params.Refresh == Fuzzy {
		next.time = min(k.now, cut+k.params.OuterBand.Microseconds()/2)
	}
	if k.params.Refresh == Full || k.params.History != nil && !k.params.History(l.member, time.UnixMicro(next.time)) {
		next = option{at, Full, k.now}
	}
	if k.band(next.time, cut) == Outside || next.refresh == Full && slices.Contains(k.params.Down, l.member) {
		return stay
	}
	return next
}
