package snapshots

import (
	"math"
	"slices"
)

// cutBy returns a strategy's cut, or the present if the strategy finds none that is young enough.
func (k *picker) cutBy(s Strategy) int64 {
	var cut int64
	found := true
	switch s {
	case Simple:
		return k.params.Cut.UnixMicro()
	case Primary:
		times := k.graph.line(k.params.Primary).times
		if found = len(times) > 0; found {
			cut = times[len(times)-1]
		}
	case Greedy:
		cut, found = k.descend(false)
	case Dynamic:
		// With no valid cut at all, the greedy one is the nearest miss.
		if cut, found = k.descend(true); !found && !k.valid(k.now) {
			cut, found = k.descend(false)
		}
	case Clustered:
		cut = k.clustered()
	default:
		cut, found = k.mean()
	}
	if !found || cut < k.oldest && k.params.MaxAge != Unbounded {
		return k.now
	}
	return cut
}

func (k *picker) valid(cut int64) bool {
	return !slices.ContainsFunc(k.lines, func(l *line) bool { return k.band(k.option(l, cut, l.upTo(cut)).time, cut) == Outside })
}

// average is a weighted mean of times. They are summed as offsets from an
// origin near them, which a float holds exactly.
type average struct {
	origin       int64
	sum, weights float64
}

func (a *average) add(t int64, weight float64) {
	if a.weights == 0 {
		a.origin = t
	}
	a.sum, a.weights = a.sum+weight*float64(t-a.origin), a.weights+weight
}

func (a *average) time() int64 { return a.origin + int64(math.Round(a.sum/a.weights)) }

func (k *picker) mean() (cut int64, found bool) {
	var mean average
	for _, l := range k.lines {
		for i, t := range l.times {
			if w := l.bubbles[i].Weight; w > 0 {
				mean.add(t, w)
			} else {
				mean.add(t, 1)
			}
		}
	}
	return mean.time(), mean.weights > 0
}

func (k *picker) clustered() int64 {
	var mean average
	rest := slices.Clone(k.lines)
	local := func(c Cluster) {
		inside := func(l *line) bool { return slices.Contains(c.Members, l.member) }
		part := *k
		if part.lines = slices.DeleteFunc(slices.Clone(rest), func(l *line) bool { return !inside(l) }); len(part.lines) > 0 {
			mean.add(part.cutBy(c.Strategy), c.Weight)
			rest = slices.DeleteFunc(rest, inside)
		}
	}
	for _, c := range k.params.Clusters {
		local(c)
	}
	for len(rest) > 0 {
		local(Cluster{Members: []string{rest[0].member}, Weight: 1})
	}
	return mean.time()
}

// descend tries the snapshots' times from the newest back, and stops at the
// first that does not lower the sum of squared distances. With refreshing, it
// counts the snapshots that refreshes would make, and skips invalid cuts.
func (k *picker) descend(refreshing bool) (best int64, found bool) {
	// counts[i] is how many of line i's snapshots are at or before the cut.
	counts := make([]int, len(k.lines))
	for i, l := range k.lines {
		counts[i] = len(l.times)
	}
	var least, fromPrimary float64
	for cut := int64(math.MaxInt64); ; {
		previous := cut
		cut = math.MinInt64
		for i, l := range k.lines {
			for counts[i] > 0 && l.times[counts[i]-1] >= previous {
				counts[i]--
			}
			if counts[i] > 0 {
				cut = max(cut, l.times[counts[i]-1])
			}
		}
		if cut == math.MinInt64 || cut < k.oldest && k.params.MaxAge != Unbounded {
			return best, found
		}
		d, primary, ok := k.distance(cut, counts, refreshing)
		switch {
		case !ok:
		case !found || d < least:
			best, found, least, fromPrimary = cut, true, d, primary
		case d == least && primary < fromPrimary:
			return cut, true
		default:
			return best, true
		}
	}
}

// distance sums the squared distances from a cut, and gives the primary's share.
func (k *picker) distance(cut int64, counts []int, refreshing bool) (sum, primary float64, valid bool) {
	for i, l := range k.lines {
		t := k.now
		if refreshing {
			if t = k.option(l, cut, counts[i]).time; k.band(t, cut) == Outside {
				return 0, 0, false
			}
		} else if len(l.times) > 0 {
			t = l.times[l.nearest(cut, counts[i])]
		}
		d := float64(t-cut) * float64(t-cut)
		sum += d
		if l.member == k.params.Primary {
			primary = d
		}
	}
	return sum, primary, true
}
