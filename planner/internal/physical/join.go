package physical

import (
	"maps"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/planner/internal/logical"
)

// buildJoin plans j. If top is set, it may leave out rows that are not among top's first.
func (b *builder) buildJoin(j *logical.Join, need logical.ColumnSet, top *logical.Top) *part {
	known := j.InnerColumns()
	early, late := known.Split(j.Conds)
	dropsRows := len(late) > 0 || slices.ContainsFunc(j.Attached, logical.Attachment.DropsRows)
	guess := top != nil && top == b.guessAt && (dropsRows || len(j.Inner) > 1)
	// The first rows of the inner join are enough, unless some drop out after it.
	if dropsRows {
		top = nil
	}

	// after[i] are the conditions that can be checked once attachment i is there.
	after := make([][]*expr.Expr, len(j.Attached))
	for i, a := range j.Attached {
		maps.Copy(known, a.Columns())
		after[i], late = known.Split(late)
	}
	// needs[i] is what attachment i and all that follows it read.
	needs := make([]logical.ColumnSet, len(j.Attached)+1)
	needs[len(j.Attached)] = need
	for i, a := range slices.Backward(j.Attached) {
		needs[i] = needAlso(needs[i+1], slices.Concat(a.Exprs(), after[i])...)
	}

	c := b.buildInner(j, early, needs[0], top, guess)
	for i, a := range j.Attached {
		c.attach(a, needs[i], needAlso(needs[i+1], after[i]...), top)
		b.filtered(c.part, after[i])
	}
	return c.part
}

// buildInner plans the join of j's inner inputs on conds.
func (b *builder) buildInner(j *logical.Join, conds []*expr.Expr, need logical.ColumnSet, top *logical.Top, guess bool) *joinChain {
	if len(j.Inner) == 0 {
		row := stream{node: b.labels.set(&exec.Values{Rows: [][]*expr.Expr{{}}}, "one row")}
		return &joinChain{builder: b, part: b.filtered(row.part(1), conds)}
	}
	wanted := needAlso(need, conds...)
	parts := make([]*part, len(j.Inner))
	for i, in := range j.Inner {
		if scan, ok := in.(*logical.IndexScan); ok && len(j.Inner) == 1 && len(conds) == 0 {
			parts[i] = b.buildIndexScan(scan, wanted, top)
		} else {
			parts[i] = b.build(in, wanted)
		}
	}
	parts, conds = b.joinInMembers(parts, conds)
	g := b.newGraph(parts, conds, j.Fixed)
	starts := g.starts()
	if guess {
		if at, ok := b.guess(g, top == nil); ok {
			starts = []int{at}
		}
	}
	return b.joinInOrder(g, g.bestOrder(starts), need)
}

func (b *builder) buildFullJoin(j *logical.FullJoin, keep logical.ColumnSet) *part {
	need := needAlso(keep, j.Conds...)
	c := &joinChain{builder: b, part: b.build(j.Left, need)}
	right := b.build(j.Right, need)
	s := step{conds: j.Conds, rows: c.part.rows + right.rows, cost: b.estimate.readCost(right)}
	c.extend(exec.Full, right, s, need, keep)
	return c.part
}

// joinInMembers lets each member join its own tables where an equality links them. It
// returns the parts and conditions that remain.
func (b *builder) joinInMembers(parts []*part, conds []*expr.Expr) ([]*part, []*expr.Expr) {
	for at := 0; at < len(conds); at++ {
		pair := partsOf(parts, conds[at])
		if conds[at].Op != expr.OpEq || len(pair) != 2 {
			continue
		}
		left, right := parts[pair[0]], parts[pair[1]]
		if !left.remote.joinable(right.remote) || b.estimate.betterApart(parts, conds, pair) || !left.remote.join(right.remote, conds[at]) {
			continue
		}
		left.columns = left.columns.With(right.columns)
		left.rows *= right.rows
		var inside []*expr.Expr
		inside, conds = left.columns.Split(conds)
		b.filtered(left, inside)
		parts = slices.Delete(parts, pair[1], pair[1]+1)
		// A condition that was passed over may link just two parts by now.
		at = -1
	}
	return parts, conds
}

// joinInOrder builds the joins of g's parts in the given order.
func (b *builder) joinInOrder(g *graph, order []step, need logical.ColumnSet) *joinChain {
	// needs[i] is what step i and all that follows it read.
	needs := make([]logical.ColumnSet, len(order)+1)
	needs[len(order)] = need
	for i, s := range slices.Backward(order) {
		needs[i] = needAlso(needs[i+1], s.conds...)
	}
	c := &joinChain{builder: b, part: g.parts[order[0].part], fixed: g.fixed}
	for i := 1; i < len(order); i++ {
		c.extend(exec.Inner, g.parts[order[i].part], order[i], needs[i], needs[i+1])
	}
	return c
}

// guess limits the read that the statement sorts by, and returns its place among g's
// parts. filteredLater says that a condition after the join drops more rows.
func (b *builder) guess(g *graph, filteredLater bool) (at int, ok bool) {
	if len(g.parts) == 1 && !filteredLater {
		return 0, false
	}
	t := b.guessAt
	order := g.bestOrder(g.starts())
	survivors := order[len(order)-1].rows
	if filteredLater {
		survivors *= assumedShare
	}
	for _, at := range slices.Backward(g.bySize()) {
		in := g.parts[at]
		if !in.limitRead(t.Order, b.guessedLimit) {
			continue
		}
		factor := max(1, in.rows/survivors)
		if factor > 1.5 {
			// Where rows are expected to drop out, this leaves room for bad luck.
			factor *= 2
		}
		in.rows = min(in.rows, factor*rowsOf(t.Needed))
		// The part starts the join, so it takes the next slot.
		b.plan.Guess = &plan.Guess{Slot: b.nextSlot(), Count: t.Limit, Need: t.Needed, Factor: factor}
		return at, true
	}
	return 0, false
}
