package exec

import (
	"context"
	"fmt"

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
		g.groups.rows = &value.Batch{N: 1}
	}
	if err := r.drain(ctx, n.Input, g.add); err != nil {
		return nil, err
	}
	out, err := g.result()
	if err != nil {
		return nil, err
	}
	g.groups, g.calls = keySet{}, nil
	if out != nil {
		g.charge.Set(out.Bytes())
	}
	return holding{Batches(out), &g.charge}, nil
}

// accumulator holds one aggregate's state for every group.
type accumulator interface {
	// grow makes room for so many groups.
	grow(groups int)
	// add takes in the arguments' rows, each for its group. The aggregate's
	// Strict arguments hold no NULL.
	add(groups []int32, args []*value.Vector) error
	// merge adds the rows of one group after those of another, and keeps the former.
	merge(into, from int) error
	// reset empties a group.
	reset(group int)
	// result leaves the group as it is.
	result(group int) (value.Value, error)
}

func newAccumulator(a expr.Aggregate, env *expr.Env, charge *memory.Charge) (accumulator, error) {
	if a.Name == "count" {
		return &counter{}, nil
	}
	if len(a.Args) == 0 {
		return nil, fmt.Errorf("aggregate %s needs an argument", a.Name)
	}
	if a.Folds() {
		return &folded{call: a}, nil
	}
	if a.IsList() {
		return newListing(a, env, charge), nil
	}
	switch a.Name {
	case "sum", "avg":
		return newSum(a)
	case "min", "bool_and":
		return &extreme{sign: -1}, nil
	case "max", "bool_or":
		return &extreme{sign: 1}, nil
	case "first":
		return &first{}, nil
	}
	return nil, fmt.Errorf("aggregate %s is not supported", a.Name)
}

// onlyGroup is the group of each row of a batch when there are no Groups. It is
// never written.
var onlyGroup [value.BatchRows]int32

// grouping is an Aggregate at work.
type grouping struct {
	env    *expr.Env
	keys   []*expr.Expr
	groups keySet
	calls  []*aggregateCall
	charge memory.Charge
}

func (g *grouping) add(b *value.Batch) error {
	ids, err := g.groupsOf(b)
	if err != nil {
		return err
	}
	for i := range g.calls {
		if err := g.calls[i].grow(g.groups.rows.N); err != nil {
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
	return g.groups.add(keys, &g.charge)
}

func (g *grouping) result() (*value.Batch, error) {
	out := g.groups.rows
	if out == nil {
		return nil, nil
	}
	for _, call := range g.calls {
		call.state.grow(out.N)
		if err := call.flush(); err != nil {
			return nil, err
		}
		column := value.NewVector(call.Type.Kind, out.N)
		for group := range out.N {
			v, err := call.state.result(group)
			if err != nil {
				return nil, err
			}
			column.Append(v)
		}
		out.Cols = append(out.Cols, column)
	}
	return out, nil
}
