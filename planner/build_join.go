package planner

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

func (p *builder) buildJoin(j *logical.Join, conds []*expr.Expr, need logical.ColumnSet, cut *logical.Top) *part {
	j = logical.JoinOf(j)
	j.Conds = append(j.Conds, conds...)
	j = nested(withoutNeedlessOuterJoins(j))
	known := (&logical.Join{Inner: j.Inner}).Columns()
	early, late := known.Split(j.Conds)
	// Attachments lose no row, so with no later condition the first rows of the
	// inner join are enough.
	exact := cut
	if len(late) > 0 {
		exact = nil
	}
	guess := cut != nil && cut == p.guessAt && (len(late) > 0 || len(j.Inner) > 1)

	// after[i] are the conditions that attachment i lets us check, and needs[i]
	// what it and all that follows it read.
	after, needs := make([][]*expr.Expr, len(j.Attached)), make([]logical.ColumnSet, len(j.Attached)+1)
	for i, a := range j.Attached {
		known = known.With(a.Columns())
		after[i], late = known.Split(late)
	}
	needs[len(j.Attached)] = need
	for i, a := range slices.Backward(j.Attached) {
		needs[i] = needs[i+1].With(logical.ColumnsOf(a.Exprs()...), logical.ColumnsOf(after[i]...))
	}
	c := p.buildInner(j.Inner, early, needs[0], exact, guess)
	for i, a := range j.Attached {
		c.attach(a, needs[i], needs[i+1].With(logical.ColumnsOf(after[i]...)), exact)
		p.filtered(c.part, after[i])
	}
	return c.part
}

func (p *builder) buildFullJoin(j *logical.FullJoin, conds []*expr.Expr, need logical.ColumnSet) *part {
	for _, sides := range [][2]logical.Node{{j.Left, j.Right}, {j.Right, j.Left}} {
		if rejectsNull(conds, sides[0].Columns()) {
			kept := logical.JoinOf(sides[0])
			kept.Attached = append(kept.Attached, logical.Attachment{Kind: exec.Left, Right: sides[1], Conds: j.Conds})
			return p.buildJoin(kept, conds, need, nil)
		}
	}
	keep := need.With(logical.ColumnsOf(conds...))
	need = keep.With(logical.ColumnsOf(j.Conds...))
	c := &joinChain{builder: p, part: p.build(j.Left, nil, need, nil)}
	right := p.build(j.Right, nil, need, nil)
	c.extend(exec.Full, right, step{conds: j.Conds, rows: c.part.rows + right.rows, cost: p.readCost(right)}, need, keep)
	return p.filtered(c.part, conds)
}

// buildInner plans the inner join of inputs.
func (p *builder) buildInner(inputs []logical.Node, conds []*expr.Expr, need logical.ColumnSet, cut *logical.Top, guess bool) *joinChain {
	if len(inputs) == 0 {
		row := stream{node: p.labelled(&exec.Values{Rows: [][]*expr.Expr{{}}}, "one row")}
		return &joinChain{builder: p, part: p.filtered(row.part(1), conds)}
	}
	conds, fixed := logical.SpreadBounds(p.columns, append(slices.Clip(conds), impliedByOrs(inputs, conds)...))
	var parts []*part
	if m := p.matchIndex(inputs, conds); m != nil {
		var indexed *part
		indexed, inputs, conds = p.buildIndexScan(m, inputs, need, cut)
		parts = append(parts, indexed)
	}
	conds = append(conds, p.notNulls(inputs, conds)...)
	own := make([][]*expr.Expr, len(inputs))
	constant, conds := logical.ColumnSet{}.Split(conds)
	for i, in := range inputs {
		own[i], conds = in.Columns().Split(conds)
	}
	if len(inputs) == 0 {
		p.filtered(parts[0], constant)
	}
	wanted := need.With(logical.ColumnsOf(conds...))
	for i, in := range inputs {
		parts = append(parts, p.build(in, slices.Concat(constant, own[i]), wanted, nil))
	}
	parts, conds = p.mergeSameMember(parts, conds)
	g := newGraph(p, parts, conds, fixed)
	starts := g.starts()
	if guess {
		if at := p.guess(g, cut == nil); at >= 0 {
			starts = []int{at}
		}
	}
	return g.join(g.bestOrder(starts), need)
}

// mergeSameMember lets each member join its own tables where an equality links them.
func (p *builder) mergeSameMember(parts []*part, conds []*expr.Expr) ([]*part, []*expr.Expr) {
	for at := 0; at < len(conds) && p.upkeep == nil; at++ {
		read := partsOf(parts, conds[at])
		if conds[at].Op != expr.OpEq || len(read) != 2 {
			continue
		}
		a, b := parts[read[0]], parts[read[1]]
		if !a.remote.joinable(b.remote) || p.betterApart(parts, conds, read) || !a.remote.join(b.remote, conds[at]) {
			continue
		}
		a.provides, a.rows = a.provides.With(b.provides), a.rows*b.rows
		var inside []*expr.Expr
		inside, conds = a.provides.Split(conds)
		p.filtered(a, inside)
		parts, at = slices.Delete(parts, read[1], read[1]+1), -1
	}
	return parts, conds
}

// betterApart reports whether joining a pair of parts multiplies their rows
// although other parts link them too, as orders link the customers and the
// suppliers of one country.
func (p *builder) betterApart(parts []*part, conds []*expr.Expr, pair []int) bool {
	const fanOut = 10
	a, b := parts[pair[0]], parts[pair[1]]
	direct, others := a.provides.With(b.provides).Split(conds)
	if a.rows*b.rows*p.selectivity(expr.And(direct...)) <= max(smallCost, fanOut*(a.rows+b.rows)) {
		return false
	}
	group := linkedParts(parts, others)
	return group[pair[0]] == group[pair[1]]
}

// linkedParts gives one number to the parts that equalities among conds link.
func linkedParts(parts []*part, conds []*expr.Expr) []int {
	group := make([]int, len(parts))
	for i := range group {
		group[i] = i
	}
	for _, c := range conds {
		if pair := partsOf(parts, c); c.Op == expr.OpEq && len(pair) == 2 {
			to, from := group[pair[0]], group[pair[1]]
			for i := range group {
				if group[i] == from {
					group[i] = to
				}
			}
		}
	}
	return group
}

// partsOf lists the parts whose columns e reads.
func partsOf(parts []*part, e *expr.Expr) []int {
	var read []int
	ids := e.Columns()
	for i, in := range parts {
		if slices.ContainsFunc(ids, in.provides.Has) {
			read = append(read, i)
		}
	}
	return read
}

// leadingOrder returns the keys of order that in's columns decide, if rows cut
// by those alone are still the first by all of order.
func (p *builder) leadingOrder(in *part, order []expr.SortKey) ([]expr.SortKey, bool) {
	n := slices.IndexFunc(order, func(k expr.SortKey) bool { return !in.provides.Covers(k.Expr) })
	if n < 0 {
		return order, true
	}
	if len(in.remote.sel.From) > 1 || in.remote.grouped != nil {
		return nil, false
	}
	from, sorted := in.remote.sel.From[0], logical.ColumnSet{}
	for _, k := range order[:n] {
		if k.Expr.Op == expr.OpColumn {
			sorted[k.Expr.Index-from.First] = true
		}
	}
	return order[:n], from.Table.Key != nil && !slices.ContainsFunc(from.Table.Key, func(k int) bool { return !sorted[k] })
}

// cutAt makes in's member send only the first limit rows by order, if it can.
func (p *builder) cutAt(in *part, order []expr.SortKey, limit *expr.Expr) bool {
	if in.remote == nil {
		return false
	}
	order, ok := p.leadingOrder(in, order)
	return ok && in.remote.top(order, limit)
}

// guess cuts the part that the statement sorts by, and returns it, or -1.
// filtered says that a later condition drops some more rows.
func (p *builder) guess(g *graph, filtered bool) int {
	if len(g.parts) == 1 && !filtered {
		return -1
	}
	t := p.guessAt
	order := g.bestOrder(g.starts())
	survivors := order[len(order)-1].rows
	if filtered {
		survivors *= guessShare
	}
	for _, at := range slices.Backward(g.bySize()) {
		in := g.parts[at]
		if !p.cutAt(in, t.Order, expr.Param(len(p.req.Args), value.Int8Type)) {
			continue
		}
		factor := max(1, in.rows/survivors)
		if factor > 1.5 {
			// Room for bad luck, where rows are expected to drop out.
			factor *= 2
		}
		in.rows = min(in.rows, factor*rowsOf(t.Needed))
		// The part starts the join, so it takes the next slot.
		p.plan.Guess = &plan.Guess{Slot: len(p.plan.Reads), Count: t.Limit, Need: t.Needed, Factor: factor}
		return at
	}
	return -1
}
