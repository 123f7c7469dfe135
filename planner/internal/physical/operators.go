package physical

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// filtered applies conds to in, in its member where that is possible. It changes in,
// and returns it.
func (b *builder) filtered(in *part, conds []*expr.Expr) *part {
	if len(conds) == 0 {
		return in
	}
	in.rows = b.estimate.rowsPassing(in.rows, conds)
	if in.remote != nil {
		in.remote.filter(conds)
	} else {
		in.stream = b.filter(in.stream, conds)
	}
	return in
}

// filter checks conds here.
func (b *builder) filter(s stream, conds []*expr.Expr) stream {
	if cond := expr.And(conds...); cond != nil {
		s.node = b.labels.set(&exec.Filter{Input: s.node, Cond: s.locate(cond)}, "filter "+b.labels.text(cond))
	}
	return s
}

// sort sorts s here. limit may be nil.
func (b *builder) sort(s stream, order []expr.SortKey, limit *expr.Expr) stream {
	op := &exec.Sort{Input: s.node, Keys: logical.MapOrder(order, s.locate), Limit: limit}
	return stream{b.labels.set(op, b.labels.sort(order)), s.ids}
}

// group computes a here, over s.
func (b *builder) group(a *logical.Aggregate, s stream) stream {
	op := &exec.Aggregate{Input: s.node, Groups: s.locateAll(a.Groups)}
	for _, call := range a.Calls {
		op.Aggregates = append(op.Aggregates, call.Map(s.locate))
	}
	return stream{b.labels.set(op, b.labels.aggregate(a)), slices.Concat(a.GroupIDs, a.CallIDs)}
}

func (b *builder) buildCompute(c *logical.Compute, need logical.ColumnSet) *part {
	need = needAlso(need, c.Values...)
	in := b.build(c.Input, need)
	s := b.seal(in, need)
	op := &exec.Project{Input: s.node, Exprs: s.locateAll(slices.Concat(c.Values, b.columns.Refs(s.ids)))}
	b.labels.set(op, "compute "+b.labels.list(c.Values))
	return stream{op, slices.Concat(c.IDs, s.ids)}.part(in.rows)
}

func (b *builder) buildAggregate(a *logical.Aggregate) *part {
	need := logical.OwnColumns(a)
	in := b.build(a.Input, need)
	rows := 1.0
	if len(a.Groups) > 0 {
		rows = b.estimate.groups(a.Groups, in.rows)
	}
	if in.remote != nil && in.remote.group(a) {
		in.remote.ungroupedRows = in.rows
		in.columns = a.Columns()
		in.rows = rows
		return in
	}
	return b.group(a, b.seal(in, need)).part(rows)
}

func (b *builder) buildWindow(w *logical.Window, need logical.ColumnSet) *part {
	need = needAlso(need, w.Exprs()...)
	in := b.build(w.Input, need)
	s := b.seal(in, need)
	located := w.MapExprs(s.locate)
	op := &exec.Window{Input: s.node, Partition: located.Partition, Order: located.Order, Calls: located.Calls}
	return stream{b.labels.set(op, b.labels.window(w)), slices.Concat(s.ids, w.IDs)}.part(in.rows)
}

func (b *builder) buildUnion(u *logical.Union) *part {
	op, total := &exec.Append{}, 0.0
	for i, branch := range u.Branches {
		projected, rows := b.project(branch, u.Outputs[i])
		op.Parts = append(op.Parts, projected)
		total += rows
	}
	return stream{b.labels.set(op, "append"), u.IDs}.part(total)
}

func (b *builder) buildRecursion(r *logical.Recursion) *part {
	anchor := b.buildUnion(r.Anchor)
	was := b.inStep
	b.inStep = true
	step := b.buildUnion(r.Step)
	b.inStep = was

	out := stream{ids: r.IDs}
	op := &exec.Recursion{Anchor: anchor.stream.node, Step: step.stream.node, Keys: out.locateAll(r.Keys)}
	out.node = b.labels.set(op, "recursion")
	return out.part(anchor.rows + assumedRounds*step.rows)
}

func (b *builder) buildRepeat(r *logical.Repeat, need logical.ColumnSet) *part {
	need = needAlso(need, r.Times)
	in := b.build(r.Input, need)
	s := b.seal(in, need)
	op := &exec.Repeat{Input: s.node, Times: s.locate(r.Times)}
	s.node = b.labels.set(op, "repeat "+b.labels.text(r.Times)+" times")
	return s.part(in.rows)
}

func (b *builder) buildTop(t *logical.Top, need logical.ColumnSet) *part {
	need = needAlso(need, logical.SortExprs(t.Order)...)
	var in *part
	if j, ok := t.Input.(*logical.Join); ok && t.Limit != nil {
		in = b.buildJoin(j, need, t)
	} else {
		in = b.build(t.Input, need)
	}
	sorted := in.remote != nil && in.remote.top(t.Order, t.Needed)
	if sorted && t.Limit != nil {
		in.rows = min(in.rows, rowsOf(t.Needed))
	}
	s := b.seal(in, need)
	if !sorted && len(t.Order) > 0 {
		s = b.sort(s, t.Order, t.Needed)
	}
	if t.Offset != nil {
		s.node = b.labels.set(&exec.Limit{Input: s.node, Offset: t.Offset}, "offset "+b.labels.text(t.Offset))
	}
	if t.Limit != nil {
		s.node = b.labels.set(&exec.Limit{Input: s.node, Count: t.Limit}, "limit "+b.labels.text(t.Limit))
		in.rows = min(in.rows, rowsOf(t.Limit))
	}
	return s.part(in.rows)
}

// buildShared plans a mention of a shared CTE, and at the first mention the CTE itself.
func (b *builder) buildShared(s *logical.SharedScan) *part {
	if b.shared[s.Of] == nil {
		was := b.inStep
		b.inStep = false
		op, rows := b.project(s.Of.Root, s.Of.Outputs)
		b.inStep = was
		if b.shared == nil {
			b.shared = map[*logical.Shared]*part{}
		}
		b.shared[s.Of] = stream{node: op}.part(rows)
	}
	def := b.shared[s.Of]
	op := &exec.Shared{Input: def.stream.node, Slot: domainSlot(s.Of.ID)}
	return stream{b.labels.set(op, "the rows of "+s.Of.Name+", computed once"), s.IDs}.part(def.rows)
}
