package planner

import (
	"cmp"
	"math"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

const (
	// maxStarts is how many of the smallest parts are tried as a join's first.
	maxStarts = 8
	// fewKeys are always worth sending, however small their table is said to be.
	fewKeys = 1000
	// looseness is how far off a member's count of distinct values may be.
	looseness = 10
)

// graph is an inner join whose order is to be chosen.
type graph struct {
	*builder
	parts []*part
	edges []edge
	// touching lists the edges that read each part.
	touching [][]int
	// fixed columns equal constants, which their own reads already apply.
	fixed logical.ColumnSet
}

// edge is a condition on several parts.
type edge struct {
	cond  *expr.Expr
	parts []int
	share float64
	// unsure is set when share is a mere guess.
	unsure bool
	// key maps a part to the column by which this equality can bind its read.
	key map[int]*expr.Expr
}

// step joins one more part.
type step struct {
	part  int
	conds []*expr.Expr
	bind  bool
	// rows estimates the result, and cost the part's read.
	rows, cost float64
	unsure     bool
}

func newGraph(p *builder, parts []*part, conds []*expr.Expr, fixed logical.ColumnSet) *graph {
	g := &graph{builder: p, parts: parts, touching: make([][]int, len(parts)), fixed: fixed}
	byKeys := linkedParts(parts, slices.DeleteFunc(slices.Clone(conds), p.blind))
	for _, c := range conds {
		e := edge{cond: c, parts: partsOf(parts, c), share: p.selectivity(c), key: map[int]*expr.Expr{}}
		if c.Op == expr.OpEq {
			g.estimateEquality(&e)
		}
		if len(e.parts) == 2 && byKeys[e.parts[0]] == byKeys[e.parts[1]] && p.blind(c) {
			// Keys link these parts already, so this is likely to match many with many.
			e.share = max(e.share, p.selectivity(c))
		}
		for _, at := range e.parts {
			g.touching[at] = append(g.touching[at], len(g.edges))
		}
		g.edges = append(g.edges, e)
	}
	return g
}

func (g *graph) estimateEquality(e *edge) {
	var known, unique, rows float64
	for i, side := range e.cond.Args {
		read := partsOf(g.parts, side)
		if len(read) != 1 || slices.Contains(partsOf(g.parts, e.cond.Args[1-i]), read[0]) {
			continue
		}
		in := g.parts[read[0]]
		known, rows = max(known, g.distinct(side)), max(rows, in.rows)
		e.unsure = e.unsure || g.distinct(side) == 0
		if g.unique(side) {
			unique = max(unique, g.distinct(side))
		}
		if key := g.keyColumn(in.remote, side); key != nil && !g.fixed[key.Index] {
			e.key[read[0]] = key
		}
	}
	switch {
	case g.fixed.Covers(e.cond):
		e.share = 1
	case known <= looseness*unique && unique > 0:
		// Most likely a foreign key, whose own count of values is less exact.
		e.share = 1 / unique
	case rows > 0:
		e.share = 1 / or(known, rows)
	}
	if e.unsure && e.share < 1 {
		e.share *= guessShare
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

func (g *graph) starts() []int { return g.bySize()[:min(len(g.parts), maxStarts)] }

// bestOrder returns the cheapest of the greedy orders from each start.
func (g *graph) bestOrder(starts []int) []step {
	var best []step
	least := math.Inf(1)
	for _, start := range starts {
		order, cost := g.orderFrom(start), 0.0
		for _, s := range order {
			cost += s.cost + s.rows*localCost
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
	order := []step{{part: start, rows: g.parts[start].rows, cost: g.readCost(g.parts[start])}}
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
		joined[best.part], order = true, append(order, best)
	}
	return order
}

// step estimates joining part at to the joined ones, and decides how to read it.
func (g *graph) step(last step, joined []bool, at int) step {
	in := g.parts[at]
	s := step{part: at, cost: g.readCost(in), unsure: last.unsure}
	share, equality := 1.0, 1.0
	var keys []*expr.Expr
	for _, i := range g.touching[at] {
		e := g.edges[i]
		if slices.ContainsFunc(e.parts, func(other int) bool { return other != at && !joined[other] }) {
			continue
		}
		s.conds, s.unsure = append(s.conds, e.cond), s.unsure || e.unsure
		// Equalities with one part are seldom independent: the best one counts.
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
	matched := min(in.rows, s.rows)
	cost := tripCost + last.rows + matched + g.searchCost(in.remote)
	if slices.ContainsFunc(keys, g.indexed) {
		cost = tripCost + last.rows*lookupCost + matched*lookupCost
	}
	// A bound read still scans when the keys turn out many. It only gives up
	// running in parallel, so doubt favours it.
	s.bind = cost < s.cost || last.unsure || last.rows <= fewKeys || in.remote.locks()
	s.cost = min(s.cost, cost)
	return s
}

// join builds the joins in the given order.
func (g *graph) join(order []step, need logical.ColumnSet) *joinChain {
	needs := make([]logical.ColumnSet, len(order)+1)
	needs[len(order)] = need
	for i, s := range slices.Backward(order) {
		needs[i] = needs[i+1].With(logical.ColumnsOf(s.conds...))
	}
	c := &joinChain{builder: g.builder, part: g.parts[order[0].part], fixed: g.fixed}
	for i, s := range order[1:] {
		c.extend(exec.Inner, g.parts[s.part], s, needs[i+1], needs[i+2])
	}
	return c
}
