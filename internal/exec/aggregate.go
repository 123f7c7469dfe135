package exec

import (
	"context"

	"github.com/mediator/mediator/internal/exec/keytable"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// Aggregate yields Groups, then Aggregates, for each group, in order of first
// appearance; with no Groups, exactly one row. The aggregate "first" gives a
// group's first value, even a NULL. An aggregate's arguments are computed only
// for the rows that pass its Filter.
type Aggregate struct {
	Input      Node
	Groups     []*expr.Expr
	Aggregates []expr.Aggregate
}

// Inputs implements Node.
func (n *Aggregate) Inputs() []Node { return []Node{n.Input} }

func (n *Aggregate) open(ctx context.Context, r *run) (Iterator, error) {
	g := &grouping{env: r.Env, keys: n.Groups, calls: make([]*aggregateCall, len(n.Aggregates))}
	g.charge = r.memory.For("a grouping or DISTINCT")
	for i, a := range n.Aggregates {
		var err error
		if g.calls[i], err = newAggregateCall(a, r.Env, &g.charge); err != nil {
			return nil, err
		}
	}
	if len(n.Groups) == 0 {
		g.groups.Rows = &value.Batch{N: 1}
	}
	if err := r.drain(ctx, n.Input, g.add); err != nil {
		return nil, err
	}
	out, err := g.result()
	if err != nil {
		return nil, err
	}
	g.groups, g.calls = keytable.Set{}, nil
	if out != nil {
		g.charge.Set(out.Bytes())
	}
	return chargedIterator{Batches(out), &g.charge}, nil
}

// onlyGroup is the group of each row of a batch when there are no Groups. It is
// never written.
var onlyGroup [value.BatchRows]int32

// grouping is an Aggregate at work.
type grouping struct {
	env    *expr.Env
	keys   []*expr.Expr
	groups keytable.Set
	calls  []*aggregateCall
	charge memory.Charge
}

func (g *grouping) add(b *value.Batch) error {
	ids, err := g.groupsOf(b)
	if err != nil {
		return err
	}
	for i := range g.calls {
		if err := g.calls[i].grow(g.groups.Rows.N); err != nil {
			return err
		}
		if err := g.calls[i].add(g.env, ids, b); err != nil {
			return err
		}
	}
	return nil
}

func (g *grouping) groupsOf(b *value.Batch) ([]int32, error) {
	if len(g.keys) == 0 {
		return onlyGroup[:b.N], nil
	}
	keys, err := evalAll(g.env, g.keys, b)
	if err != nil {
		return nil, err
	}
	return g.groups.Add(keys, &g.charge)
}

func (g *grouping) result() (*value.Batch, error) {
	out := g.groups.Rows
	if out == nil {
		return nil, nil
	}
	for _, call := range g.calls {
		call.state.Grow(out.N)
		if err := call.flush(); err != nil {
			return nil, err
		}
		column := value.NewVector(call.aggregate.Type.Kind, out.N)
		for group := range out.N {
			v, err := call.state.Result(group)
			if err != nil {
				return nil, err
			}
			column.Append(v)
		}
		out.Cols = append(out.Cols, column)
	}
	return out, nil
}
