package physical

import (
	"cmp"
	"math"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

const (
	// maxStarts is how many of the smallest parts are tried as a join's first.
	maxStarts = 8
	// fewKeys are always worth sending, however small their table is said to be.
	fewKeys = 1000
	// distinctError is the factor by which a member's count of distinct values may be off.
	distinctError = 10
)

// graph is an inner join whose order is to be chosen.
type graph struct {
	estimate estimator
	parts    []*part
	edges    []edge
	// touching lists the edges that read each part.
	touching [][]int
	// fixed holds the columns that equal constants, which their own reads already apply.
	fixed logical.ColumnSet
}

// edge is a condition on several parts.
type edge struct {
	cond  *expr.Expr
	parts []int
	// share estimates the share of pairs that pass. unsure is set when no statistics
	// back it.
	share  float64
	unsure bool
	// key maps a part to the column by which this equality can bind its read.
	key map[int]*expr.Expr
}

// step joins one more part.
type step struct {
	part  int
	conds []*expr.Expr
	// bind is set when the part's read should wait for keys.
	bind bool
	// rows estimates the result, and cost the part's read.
	rows, cost float64
	// unsure is set when rows rests on an edge that is.
	unsure bool
}

// totalCost estimates the read and the join.
func (s step) totalCost() float64 { return s.cost + s.rows*localCost }

func (b *builder) newGraph(parts []*part, conds []*expr.Expr, fixed logical.ColumnSet) *graph {
	g := &graph{estimate: b.estimate, parts: parts, touching: make([][]int, len(parts)), fixed: fixed}
	linked := linkedParts(parts, slices.DeleteFunc(slices.Clone(conds), g.estimate.lacksStatistics))
	for _, c := range conds {
		e := edge{cond: c, parts: partsOf(parts, c), share: g.estimate.selectivity(c), key: map[int]*expr.Expr{}}
		if c.Op == expr.OpEq {
			g.estimateEquality(&e, b.keyColumn)
		}
		if len(e.parts) == 2 && linked[e.parts[0]] == linked[e.parts[1]] && g.estimate.lacksStatistics(c) {
			// Keys link these parts already, so this is likely to match many with many.
			e.share = max(e.share, g.estimate.selectivity(c))
		}
		for _, at := range e.parts {
			g.touching[at] = append(g.touching[at], len(g.edges))
		}
		g.edges = append(g.edges, e)
	}
	return g
}

// estimateEquality refines e's share, and finds the reads that it can bind.
func (g *graph) estimateEquality(e *edge, keyColumn func(*remote, *expr.Expr) *expr.Expr) {
	// These are the greatest counts of values, of unique values and of rows on either side.
	var values, unique, rows float64
	for i, side := range e.cond.Args {
		read := partsOf(g.parts, side)
		if len(read) != 1 || slices.Contains(partsOf(g.parts, e.cond.Args[1-i]), read[0]) {
			continue
		}
		in, distinct := g.parts[read[0]], g.estimate.distinct(side)
		values = max(values, distinct)
		rows = max(rows, in.rows)
		e.unsure = e.unsure || distinct == 0
		if g.estimate.unique(side) {
			unique = max(unique, distinct)
		}
		if key := keyColumn(in.remote, side); key != nil && !g.fixed[key.Index] {
			e.key[read[0]] = key
		}
	}
	switch {
	case g.fixed.Covers(e.cond):
		e.share = 1
	case values <= distinctError*unique && unique > 0:
		// This is most likely a foreign key, whose own count of values is less exact.
		e.share = 1 / unique
	case rows > 0:
		e.share = 1 / knownOr(values, rows)
	}
	if e.unsure && e.share < 1 {
		e.share *= assumedShare
	}
}

// bySize lists the parts from the smallest up.
func (g *graph) bySize() []int {
	all := make([]int, len(g.parts))
	for i := range all {
		all[i] = i
	}
	slices.SortStableFunc(all, func(a, b int) int { return cmp.Compare(g.parts[a].rows, g.parts[b].rows) })
	return all
}

func (g *graph) starts() []int {
	all := g.bySize()
	if len(all) > 1 {
		all = slices.DeleteFunc(all, func(at int) bool { return g.parts[at].remote.correlated() })
	}
	return all[:min(len(all), maxStarts)]
}

// bestOrder returns the cheapest of the greedy orders from each start.
func (g *graph) bestOrder(starts []int) []step {
	var best []step
	least := math.Inf(1)
	for _, start := range starts {
		order, cost := g.orderFrom(start), 0.0
		for _, s := range order {
			cost += s.totalCost()
		}
		if best == nil || cost < least {
			best, least = order, cost
		}
	}
	return best
}

// orderFrom keeps adding the linked part that gives the fewest rows.
func (g *graph) orderFrom(start int) []step {
	joined := make([]bool, len(g.parts))
	joined[start] = true
	order := []step{{part: start, rows: g.parts[start].rows, cost: g.estimate.readCost(g.parts[start])}}
	for len(order) < len(g.parts) {
		best := step{part: -1}
		for at := range g.parts {
			if joined[at] {
				continue
			}
			s := g.step(order[len(order)-1], joined, at)
			linked, bestLinked := len(s.conds) > 0, len(best.conds) > 0
			if best.part < 0 || linked && !bestLinked || linked == bestLinked && s.rows < best.rows {
				best = s
			}
		}
		joined[best.part] = true
		order = append(order, best)
	}
	return order
}

// step estimates joining part at to the joined ones, and decides how to read it.
func (g *graph) step(last step, joined []bool, at int) step {
	in := g.parts[at]
	s := step{part: at, cost: g.estimate.readCost(in), unsure: last.unsure}
	share, equality := 1.0, 1.0
	var keys []*expr.Expr
	for _, i := range g.touching[at] {
		e := g.edges[i]
		if slices.ContainsFunc(e.parts, func(other int) bool { return other != at && !joined[other] }) {
			continue
		}
		s.conds = append(s.conds, e.cond)
		s.unsure = s.unsure || e.unsure
		// Equalities with one part are seldom independent, so only the best one counts.
		if e.cond.Op == expr.OpEq {
			equality = min(equality, e.share)
		} else {
			share *= e.share
		}
		if key := e.key[at]; key != nil {
			keys = append(keys, key)
		}
	}
	s.rows = max(1, last.rows*in.rows*share*equality)
	if keys == nil {
		return s
	}
	cost := g.estimate.boundReadCost(in.remote, keys, last.rows, min(in.rows, s.rows))
	// A bound read still scans when the keys turn out many. It only gives up
	// running in parallel, so doubt favours it.
	s.bind = cost < s.cost || last.unsure || last.rows <= fewKeys || in.remote.locks() || in.remote.correlated()
	s.cost = min(s.cost, cost)
	return s
}
