package planner

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

func (p *builder) buildAggregate(a *logical.Aggregate, conds []*expr.Expr) *part {
	var below []*expr.Expr
	above := conds
	if len(a.Groups) > 0 {
		below, above = logical.SetOf(a.GroupIDs...).Split(conds)
		pushed, rest := pushable(below, a.GroupIDs, a.Groups)
		below, above = logical.SubstituteAll(pushed, a.GroupIDs, a.Groups), slices.Concat(above, rest)
	}
	need := logical.OwnColumns(a)
	in := p.build(a.Input, below, need, nil)
	rows := 1.0
	if len(a.Groups) > 0 {
		rows = p.groupCount(a.Groups, in.rows)
	}
	if in.remote != nil && in.remote.group(a) {
		in.provides, in.remote.ungrouped, in.rows = a.Columns(), in.rows, rows
		return p.filtered(in, above)
	}
	return p.filtered(p.grouping(a, p.seal(in, need)).part(rows), above)
}

// grouping computes a over s.
func (p *builder) grouping(a *logical.Aggregate, s stream) stream {
	op := &exec.Aggregate{Input: s.node, Groups: s.locateAll(a.Groups)}
	for _, call := range a.Calls {
		op.Aggregates = append(op.Aggregates, call.Map(s.locate))
	}
	label := "aggregate " + p.list(p.columns.Refs(a.CallIDs))
	if len(a.Calls) == 0 {
		label = "group"
	}
	if len(a.Groups) > 0 {
		label += " by " + p.list(a.Groups)
	}
	return stream{p.labelled(op, label), slices.Concat(a.GroupIDs, a.CallIDs)}
}

func (p *builder) buildWindow(w *logical.Window, conds []*expr.Expr, need logical.ColumnSet) *part {
	// A condition on the partitions' keys keeps or drops each whole.
	keys := logical.ColumnSet{}
	for _, e := range w.Partition {
		if e.Op == expr.OpColumn && logical.ExactlyEqual(e.Type.Kind) {
			keys[e.Index] = true
		}
	}
	below, above := keys.Split(conds)
	need = need.With(logical.ColumnsOf(above...), logical.OwnColumns(w))
	in := p.build(w.Input, below, need, nil)
	s := p.seal(in, need)
	located := w.MapExprs(s.locate)
	op := &exec.Window{Input: s.node, Partition: located.Partition, Order: located.Order, Calls: located.Calls}
	label := "window " + p.list(p.columns.Refs(w.IDs))
	if len(w.Partition) > 0 {
		label += " for each " + p.list(w.Partition)
	}
	if len(w.Order) > 0 {
		label += " in order of " + logical.OrderText(w.Order, p.columns.Format)
	}
	return p.filtered(stream{p.labelled(op, label), slices.Concat(s.ids, w.IDs)}.part(in.rows), above)
}

func (p *builder) buildRecursion(r *logical.Recursion) *part {
	all := r.Anchor.Columns()
	anchor := p.buildUnion(r.Anchor, nil, all)
	defer func(was bool) { p.iterating = was }(p.iterating)
	p.iterating = true
	step, out := p.buildUnion(r.Step, nil, all), stream{ids: r.IDs}
	out.node = p.labelled(&exec.Recursion{Anchor: anchor.node, Step: step.node, Keys: out.locateAll(r.Keys)}, "recursion")
	return out.part(anchor.rows + guessRounds*step.rows)
}
