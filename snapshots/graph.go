package snapshots

import (
	"cmp"
	"slices"
	"time"
)

// Bubble is one snapshot in a Graph.
type Bubble struct {
	ID     int64
	Member string
	Time   time.Time
	// Weight counts in a mean; 0 stands for 1.
	Weight float64
}

// Graph is an immutable set of snapshots.
type Graph struct{ members map[string]*line }

// line is one member's snapshots, oldest first, with their times in microseconds.
type line struct {
	member  string
	bubbles []Bubble
	times   []int64
}

// NewGraph arranges bubbles. Times count to the microsecond, and of two at the
// same time the higher ID is the newer.
func NewGraph(bubbles []Bubble) *Graph {
	g := &Graph{members: map[string]*line{}}
	for _, b := range bubbles {
		l := g.members[b.Member]
		if l == nil {
			l = &line{member: b.Member}
			g.members[b.Member] = l
		}
		l.bubbles = append(l.bubbles, b)
	}
	for _, l := range g.members {
		slices.SortFunc(l.bubbles, func(a, b Bubble) int {
			return cmp.Or(cmp.Compare(a.Time.UnixMicro(), b.Time.UnixMicro()), cmp.Compare(a.ID, b.ID))
		})
		l.times = make([]int64, len(l.bubbles))
		for i, b := range l.bubbles {
			l.times[i] = b.Time.UnixMicro()
		}
	}
	return g
}

func (g *Graph) line(member string) *line {
	if l := g.members[member]; l != nil {
		return l
	}
	return &line{member: member}
}

// upTo counts the snapshots taken at t or earlier.
func (l *line) upTo(t int64) int {
	n, _ := slices.BinarySearch(l.times, t+1)
	return n
}

// nearest returns the snapshot nearest to t, the newer on a tie, or -1. n is upTo(t).
func (l *line) nearest(t int64, n int) int {
	if n == len(l.times) || n > 0 && t-l.times[n-1] < l.times[n]-t {
		return n - 1
	}
	for n+1 < len(l.times) && l.times[n+1] == l.times[n] {
		n++
	}
	return n
}
