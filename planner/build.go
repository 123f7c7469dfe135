package planner

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/planner/internal/logical"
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
	guessAt *logical.Top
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
	provides logical.ColumnSet
	rows     float64
}

// stream is an operator, and the column that each of its positions holds.
type stream struct {
	node exec.Node
	ids  []int
}

func (s stream) part(rows float64) *part {
	return &part{stream: s, provides: logical.SetOf(s.ids...), rows: rows}
}

// locate rewrites e from column numbers to positions in s.
func (s stream) locate(e *expr.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	return e.MapColumns(func(id int) int { return slices.Index(s.ids, id) })
}

func (s stream) locateAll(exprs []*expr.Expr) []*expr.Expr { return logical.MapExprs(exprs, s.locate) }

// labelled names an operator for EXPLAIN.
func (p *builder) labelled(n exec.Node, label string) exec.Node {
	p.plan.Labels[n] = label
	return n
}

func (p *builder) list(exprs []*expr.Expr) string {
	return logical.ListText(exprs, p.columns.Format)
}

// build plans n with conds applied and at least the columns of need that n has.
// Given cut, it may leave out rows that would not be among cut's first.
func (p *builder) build(n logical.Node, conds []*expr.Expr, need logical.ColumnSet, cut *logical.Top) *part {
	switch n := n.(type) {
	case *logical.Scan:
		return p.buildScan(n, conds, need)
	case *logical.Join:
		return p.buildJoin(n, conds, need, cut)
	case *logical.Compute:
		return p.buildCompute(n, conds, need)
	case *logical.Aggregate:
		return p.buildAggregate(n, conds)
	case *logical.Union:
		return p.buildUnion(n, conds, need)
	case *logical.FullJoin:
		return p.buildFullJoin(n, conds, need)
	case *logical.Window:
		return p.buildWindow(n, conds, need)
	case *logical.Recursion:
		return p.filtered(p.buildRecursion(n), conds)
	case *logical.WorkScan:
		return p.filtered(stream{p.labelled(&exec.Work{}, "the rows of the last round"), n.IDs}.part(guessLimit), conds)
	case *logical.DomainScan:
		values := stream{p.labelled(&exec.Domain{Slot: domainSlot(n.Domain)}, "the outer values"), n.IDs}
		return p.filtered(values.part(p.domains[n.Domain]), conds)
	case *logical.Values:
		rows := stream{p.labelled(&exec.Values{Rows: n.Rows}, "values"), n.IDs}
		return p.filtered(rows.part(float64(len(n.Rows))), conds)
	case *logical.Repeat:
		need = need.With(logical.ColumnsOf(n.Times))
		in := p.build(n.Input, conds, need, nil)
		s := p.seal(in, need)
		s.node = p.labelled(&exec.Repeat{Input: s.node, Times: s.locate(n.Times)}, "repeat "+p.columns.Format(n.Times)+" times")
		return s.part(in.rows)
	default:
		return p.buildTop(n.(*logical.Top), conds, need)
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
		s.node = p.labelled(&exec.Filter{Input: s.node, Cond: s.locate(cond)}, "filter "+p.columns.Format(cond))
	}
	return s
}

func (p *builder) buildScan(s *logical.Scan, conds []*expr.Expr, need logical.ColumnSet) *part {
	if s.Member != nil {
		return p.filtered(&part{remote: newRemote(s), provides: s.Columns(), rows: max(1, s.Table.Rows)}, conds)
	}
	read := &plan.OwnRead{Table: s.Table}
	out := stream{node: &exec.Scan{Slot: len(p.plan.Reads)}}
	for _, id := range need.With(logical.ColumnsOf(conds...)).Sorted() {
		if p.columns.At(id).Scan == s {
			out.ids, read.Columns = append(out.ids, id), append(read.Columns, id-s.First)
		}
	}
	p.plan.Reads = append(p.plan.Reads, read)
	return p.filtered(out.part(s.Table.Rows), conds)
}

func (p *builder) buildCompute(c *logical.Compute, conds []*expr.Expr, need logical.ColumnSet) *part {
	below, above := c.Input.Columns().Split(conds)
	need = need.With(logical.ColumnsOf(above...))
	var ids []int
	var exprs []*expr.Expr
	for i, id := range c.IDs {
		if need[id] {
			ids, exprs = append(ids, id), append(exprs, c.Values[i])
		}
	}
	need = need.With(logical.ColumnsOf(exprs...))
	in := p.build(c.Input, below, need, nil)
	if ids == nil {
		return p.filtered(in, above)
	}
	s := p.seal(in, need)
	label := "compute " + p.list(exprs)
	for _, id := range s.ids {
		ids, exprs = append(ids, id), append(exprs, p.columns.Ref(id))
	}
	out := stream{p.labelled(&exec.Project{Input: s.node, Exprs: s.locateAll(exprs)}, label), ids}
	return p.filtered(out.part(in.rows), above)
}

func (p *builder) buildUnion(u *logical.Union, conds []*expr.Expr, need logical.ColumnSet) *part {
	op, rows := &exec.Append{}, 0.0
	conds, above := pushable(conds, u.IDs, u.Outputs...)
	need = need.With(logical.ColumnsOf(above...))
	ids := slices.DeleteFunc(slices.Clone(u.IDs), func(id int) bool { return !need[id] })
	for i, branch := range u.Branches {
		exprs := make([]*expr.Expr, len(ids))
		for k, id := range ids {
			exprs[k] = u.Outputs[i][slices.Index(u.IDs, id)]
		}
		in := p.build(branch, logical.SubstituteAll(conds, u.IDs, u.Outputs[i]), logical.ColumnsOf(exprs...), nil)
		s := p.seal(in, logical.ColumnsOf(exprs...))
		op.Parts, rows = append(op.Parts, &exec.Project{Input: s.node, Exprs: s.locateAll(exprs)}), rows+in.rows
	}
	return p.filtered(stream{p.labelled(op, "append"), ids}.part(rows), above)
}

func (p *builder) buildTop(t *logical.Top, conds []*expr.Expr, need logical.ColumnSet) *part {
	var below []*expr.Expr
	if t.Limit == nil && t.Offset == nil {
		below, conds = conds, nil
	}
	var cut *logical.Top
	if t.Limit != nil {
		cut = t
	}
	need = need.With(logical.ColumnsOf(conds...), logical.ColumnsOf(logical.SortExprs(t.Order)...))
	in := p.build(t.Input, below, need, cut)
	sorted := in.remote != nil && in.remote.top(t.Order, t.Needed)
	if sorted && cut != nil {
		in.rows = min(in.rows, rowsOf(t.Needed))
	}
	s := p.seal(in, need)
	if !sorted && len(t.Order) > 0 {
		op := &exec.Sort{Input: s.node, Keys: logical.MapOrder(t.Order, s.locate), Limit: t.Needed}
		s.node = p.labelled(op, "sort by "+logical.OrderText(t.Order, p.columns.Format))
	}
	if t.Offset != nil {
		s.node = p.labelled(&exec.Limit{Input: s.node, Offset: t.Offset}, "offset "+p.columns.Format(t.Offset))
	}
	if t.Limit != nil {
		s.node = p.labelled(&exec.Limit{Input: s.node, Count: t.Limit}, "limit "+p.columns.Format(t.Limit))
		in.rows = min(in.rows, rowsOf(t.Limit))
	}
	return p.filtered(s.part(in.rows), conds)
}
