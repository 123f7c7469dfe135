package planner

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// recursion runs r for the whole domain at once: each row carries its outer
// values from round to round.
func (d *decorrelation) recursion(r *logical.Recursion) (logical.Node, binding) {
	anchor, _ := d.union(r.Anchor)
	within := *d
	within.work = r.IDs
	step, _ := within.union(r.Step)
	step.IDs = anchor.IDs
	b := d.fresh()
	out := &logical.Recursion{Anchor: anchor, Step: step, IDs: slices.Concat(r.IDs, b.ids())}
	if r.Keys != nil {
		out.Keys = append(slices.Clone(r.Keys), b.number())
	}
	return out, b
}

// roundDomain yields the part of the domain that the last round still had rows for.
func (d *decorrelation) roundDomain() (logical.Node, binding) {
	last, own := &logical.WorkScan{}, d.fresh()
	for _, id := range d.work {
		last.IDs = append(last.IDs, d.columns.New(d.columns.At(id).Label, d.columns.At(id).Type).Index)
	}
	last.IDs = append(last.IDs, own.ids()...)
	g := &grouping{binder: d.binder, from: logical.JoinOf(last)}
	b := binding{free: d.free, exprs: []*expr.Expr{g.addKey(own.number())}}
	for _, e := range own.exprs[1:] {
		b.exprs = append(b.exprs, g.call(logical.AggregateOf("first", e)))
	}
	return g.node(), b
}

// readsWork reports whether n reads the last round of the recursion around it.
func readsWork(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.WorkScan:
		return true
	case *logical.Recursion:
		return readsWork(n.Anchor)
	}
	inputs := n.Inputs()
	return slices.ContainsFunc(inputs, readsWork)
}
