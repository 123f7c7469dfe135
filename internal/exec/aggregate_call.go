package exec

import (
	"math"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// aggregateCall feeds an accumulator, less the rows that it ignores.
type aggregateCall struct {
	expr.Aggregate
	state accumulator
	// inputs are the Args, and then the keys of the Order.
	inputs []*expr.Expr
	// charge is the operator's. It covers so many groups, of which fresh have had no rows.
	charge        *memory.Charge
	groups, fresh int

	seen keyTable // of group and value, for DISTINCT
	wide value.Vector

	// With an order, which refers to inputs by position, rows are held until flush.
	order      []expr.SortKey
	held       []*value.Batch
	heldGroups []int32
}

func newAggregateCall(a expr.Aggregate, env *expr.Env, charge *memory.Charge) (*aggregateCall, error) {
	state, err := newAccumulator(a, env, charge)
	c := &aggregateCall{Aggregate: a, state: state, inputs: slices.Clone(a.Args), charge: charge}
	for _, key := range a.Order {
		c.inputs = append(c.inputs, key.Expr)
		key.Expr = expr.Column(len(c.inputs)-1, key.Expr.Type)
		c.order = append(c.order, key)
	}
	// Servers find distinct values by sorting, and applications rely on that.
	for i := a.FirstKey(); a.Distinct && a.IsList() && i < len(a.Args); i++ {
		c.order = append(c.order, expr.SortKey{Expr: expr.Column(i, a.Args[i].Type), NullsFirst: a.Name == "json_arrayagg"})
	}
	return c, err
}

// grow makes room for so many groups.
func (c *aggregateCall) grow(groups int) error {
	more := groups - c.groups
	if err := c.charge.Grow(more * stateBytes(c.state)); err != nil {
		return err
	}
	c.groups, c.fresh = groups, c.fresh+more
	c.state.grow(groups)
	return nil
}

// kept estimates the bytes that c keeps of in, apart from a list's own.
func (c *aggregateCall) kept(in *value.Batch) int {
	switch {
	case c.order != nil:
		return in.Bytes() + sortBytes*in.N + c.seen.grown()
	case c.Distinct:
		return in.TextBytes() + c.seen.grown()
	case c.fresh > 0 && c.Type.Kind.InStrs() && !c.IsList():
		// min and its like keep one value for each group.
		n := min(c.fresh, in.N)
		c.fresh -= n
		return in.TextBytes() / in.N * n
	}
	return 0
}

func (c *aggregateCall) add(env *expr.Env, groups []int32, b *value.Batch) error {
	if c.Filter != nil {
		sel, err := c.Filter.Select(env, b)
		if err != nil {
			return err
		}
		groups, b = keepGroups(groups, b, slices.Clone(sel))
	}
	in, err := evalAll(env, c.inputs, b)
	if err != nil {
		return err
	}
	if sel, some := withoutNulls(&value.Batch{N: in.N, Cols: in.Cols[:c.StrictArgs()]}); some {
		groups, in = keepGroups(groups, in, sel)
	}
	if c.Distinct && len(c.Args) > 0 && in.N > 0 {
		sel, err := c.unseenRows(groups, in.Cols[c.FirstKey():len(c.Args)])
		if err != nil {
			return err
		}
		groups, in = keepGroups(groups, in, sel)
	}
	if in.N == 0 {
		return nil
	}
	switch err := c.charge.Grow(c.kept(in)); {
	case err != nil:
		return err
	case c.order == nil:
		return c.state.add(groups, in.Cols)
	case in.N > math.MaxInt32-len(c.heldGroups):
		return errTooManyRows
	}
	c.held, c.heldGroups = append(c.held, in), append(c.heldGroups, groups...)
	return nil
}

// flush feeds the rows that were held, in order.
func (c *aggregateCall) flush() error {
	if c.held == nil {
		return nil
	}
	sorter := sortBuffer{keys: c.order, limit: noLimit, held: c.held}
	all, order := sorter.sorted()
	args := (&value.Batch{N: all.N, Cols: all.Cols[:len(c.Args)]}).Gather(order)
	for i, row := range order {
		order[i] = c.heldGroups[row]
	}
	return c.state.add(order, args.Cols)
}

// unseenRows lists the rows whose keys are new to their group.
func (c *aggregateCall) unseenRows(groups []int32, keys []*value.Vector) ([]int32, error) {
	c.wide = value.Vector{Kind: value.Int, Ints: resized(c.wide.Ints, len(groups))}
	for i, group := range groups {
		c.wide.Ints[i] = int64(group)
	}
	known := c.seen.count
	ids, err := c.seen.add(&value.Batch{N: len(groups), Cols: append([]*value.Vector{&c.wide}, keys...)})
	if err != nil {
		return nil, err
	}
	return firstRows(ids, known, c.seen.count), nil
}

// keepGroups narrows groups and args to the rows of sel, which it overwrites.
func keepGroups(groups []int32, args *value.Batch, sel []int32) ([]int32, *value.Batch) {
	args = args.Keep(sel)
	for i, row := range sel {
		sel[i] = groups[row]
	}
	return sel, args
}
