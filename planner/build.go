package planner

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
)

// builder makes one candidate plan from a bound statement.
type builder struct {
	*binder
	plan *plan.Plan
	cost float64
	// err is the first failure to render a read.
	err error

	// indexes may answer joins.
	indexes []*indexdef.Definition
	// guessAt is the top whose limit may be pushed beneath joins as a guess.
	guessAt *top
	// upkeep is set while planning an index's own reads.
	upkeep *upkeep
	// domains estimates the rows of each domain planned so far.
	domains map[int]float64
	// iterating is set within a recursion's step, whose reads run once, up front.
	iterating bool
}

func newBuilder(b *binder) *builder {
	return &builder{binder: b, plan: &plan.Plan{Labels: map[exec.Node]string{}}, domains: map[int]float64{}}
}

// part is a relation under construction: a member's read that may still absorb
// work, or else a stream.
type part struct {
	remote *remote
	stream
	provides columnSet
	rows     float64
}

// stream is an operator, and the column that each of its positions holds.
type stream struct {
	node exec.Node
	ids  []int
}

func (s stream) part(rows float64) *part {
	return &part{stream: s, provides: setOf(s.ids...), rows: rows}
}

// locate rewrites e from column numbers to positions in s.
func (s stream) locate(e *expr.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	return e.MapColumns(func(id int) int { return slices.Index(s.ids, id) })
}

func (s stream) locateAll(exprs []*expr.Expr) []*expr.Expr { return mapped(exprs, s.locate) }

// labelled names an operator for EXPLAIN.
func (p *builder) labelled(n exec.Node, label string) exec.Node {
	p.plan.Labels[n] = label
	return n
}

func (p *builder) list(exprs []*expr.Expr) string { return joined(exprs, ", ", p.format) }

// build plans n with conds applied and at least the columns of need that n has.
// Given cut, it may leave out rows that would not be among cut's first.
func (p *builder) build(n node, conds []*expr.Expr, need columnSet, cut *top) *part {
	switch n := n.(type) {
	case *scan:
		return p.buildScan(n, conds, need)
	case *join:
		return p.buildJoin(n, conds, need, cut)
	case *compute:
		return p.buildCompute(n, conds, need)
	case *aggregate:
		return p.buildAggregate(n, conds)
	case *union:
		return p.buildUnion(n, conds, need)
	case *fullJoin:
		return p.buildFullJoin(n, conds, need)
	case *window:
		return p.buildWindow(n, conds, need)
	case *recursion:
		return p.filtered(p.buildRecursion(n), conds)
	case *workScan:
		return p.filtered(stream{p.labelled(&exec.Work{}, "the rows of the last round"), n.ids}.part(guessLimit), conds)
	case *domainScan:
		values := stream{p.labelled(&exec.Domain{Slot: domainSlot(n.domain)}, "the outer values"), n.ids}
		return p.filtered(values.part(p.domains[n.domain]), conds)
	case *constants:
		rows := stream{p.labelled(&exec.Values{Rows: n.rows}, "values"), n.ids}
		return p.filtered(rows.part(float64(len(n.rows))), conds)
	case *repeat:
		need = need.with(columnsOf(n.times))
		in := p.build(n.input, conds, need, nil)
		s := p.seal(in, need)
		s.node = p.labelled(&exec.Repeat{Input: s.node, Times: s.locate(n.times)}, "repeat "+p.format(n.times)+" times")
		return s.part(in.rows)
	default:
		return p.buildTop(n.(*top), conds, need)
	}
}

// filtered applies conds to in, in its member where that is possible.
func (p *builder) filtered(in *part, conds []*expr.Expr) *part {
	if len(conds) == 0 {
		return in
	}
	// Fractions keep a filtered table ahead of others whose statistics say empty.
	in.rows = max(0.01, in.rows*min(0.9, p.selectivity(expr.And(conds...))))
	if in.remote != nil {
		in.remote.filter(conds)
	} else {
		in.stream = p.filter(in.stream, conds)
	}
	return in
}

func (p *builder) filter(s stream, conds []*expr.Expr) stream {
	if cond := expr.And(conds...); cond != nil {
		s.node = p.labelled(&exec.Filter{Input: s.node, Cond: s.locate(cond)}, "filter "+p.format(cond))
	}
	return s
}

func (p *builder) buildScan(s *scan, conds []*expr.Expr, need columnSet) *part {
	if s.member != nil {
		return p.filtered(&part{remote: newRemote(s), provides: s.provides(), rows: max(1, s.table.Rows)}, conds)
	}
	read := &plan.OwnRead{Table: s.table}
	out := stream{node: &exec.Scan{Slot: len(p.plan.Reads)}}
	for _, id := range need.with(columnsOf(conds...)).sorted() {
		if p.columns[id].scan == s {
			out.ids, read.Columns = append(out.ids, id), append(read.Columns, id-s.first)
		}
	}
	p.plan.Reads = append(p.plan.Reads, read)
	return p.filtered(out.part(s.table.Rows), conds)
}

func (p *builder) buildCompute(c *compute, conds []*expr.Expr, need columnSet) *part {
	below, above := c.input.provides().split(conds)
	need = need.with(columnsOf(above...))
	var ids []int
	var exprs []*expr.Expr
	for i, id := range c.ids {
		if need[id] {
			ids, exprs = append(ids, id), append(exprs, c.exprs[i])
		}
	}
	need = need.with(columnsOf(exprs...))
	in := p.build(c.input, below, need, nil)
	if ids == nil {
		return p.filtered(in, above)
	}
	s := p.seal(in, need)
	label := "compute " + p.list(exprs)
	for _, id := range s.ids {
		ids, exprs = append(ids, id), append(exprs, p.ref(id))
	}
	out := stream{p.labelled(&exec.Project{Input: s.node, Exprs: s.locateAll(exprs)}, label), ids}
	return p.filtered(out.part(in.rows), above)
}

func (p *builder) buildUnion(u *union, conds []*expr.Expr, need columnSet) *part {
	op, rows := &exec.Append{}, 0.0
	conds, above := pushable(conds, u.ids, u.exprs...)
	need = need.with(columnsOf(above...))
	ids := slices.DeleteFunc(slices.Clone(u.ids), func(id int) bool { return !need[id] })
	for i, branch := range u.branches {
		exprs := make([]*expr.Expr, len(ids))
		for k, id := range ids {
			exprs[k] = u.exprs[i][slices.Index(u.ids, id)]
		}
		in := p.build(branch, substituteAll(conds, u.ids, u.exprs[i]), columnsOf(exprs...), nil)
		s := p.seal(in, columnsOf(exprs...))
		op.Parts, rows = append(op.Parts, &exec.Project{Input: s.node, Exprs: s.locateAll(exprs)}), rows+in.rows
	}
	return p.filtered(stream{p.labelled(op, "append"), ids}.part(rows), above)
}

// substitute replaces the columns ids in e by exprs.
func substitute(e *expr.Expr, ids []int, exprs []*expr.Expr) *expr.Expr {
	return e.Rewrite(func(sub *expr.Expr) *expr.Expr {
		if at := slices.Index(ids, sub.Index); sub.Op == expr.OpColumn && at >= 0 {
			return exprs[at]
		}
		return nil
	})
}

func substituteAll(conds []*expr.Expr, ids []int, exprs []*expr.Expr) []*expr.Expr {
	return mapped(conds, func(c *expr.Expr) *expr.Expr { return substitute(c, ids, exprs) })
}

func (p *builder) buildTop(t *top, conds []*expr.Expr, need columnSet) *part {
	var below []*expr.Expr
	if t.limit == nil && t.offset == nil {
		below, conds = conds, nil
	}
	var cut *top
	if t.limit != nil {
		cut = t
	}
	need = need.with(columnsOf(conds...), columnsOf(sortExprs(t.order)...))
	in := p.build(t.input, below, need, cut)
	sorted := in.remote != nil && in.remote.top(t.order, t.need)
	if sorted && cut != nil {
		in.rows = min(in.rows, rowsOf(t.need))
	}
	s := p.seal(in, need)
	if !sorted && len(t.order) > 0 {
		op := &exec.Sort{Input: s.node, Keys: mappedOrder(t.order, s.locate), Limit: t.need}
		s.node = p.labelled(op, "sort by "+orderText(t.order, p.format))
	}
	if t.offset != nil {
		s.node = p.labelled(&exec.Limit{Input: s.node, Offset: t.offset}, "offset "+p.format(t.offset))
	}
	if t.limit != nil {
		s.node = p.labelled(&exec.Limit{Input: s.node, Count: t.limit}, "limit "+p.format(t.limit))
		in.rows = min(in.rows, rowsOf(t.limit))
	}
	return p.filtered(s.part(in.rows), conds)
}
