package exec

import (
	"math"
	"slices"

	"github.com/mediator/mediator/internal/exec/accumulator"
	"github.com/mediator/mediator/internal/exec/keytable"
	"github.com/mediator/mediator/internal/exec/storage"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// aggregateCall feeds an accumulator with the rows that one aggregate does not ignore.
type aggregateCall struct {
	aggregate expr.Aggregate
	state     accumulator.Accumulator
	// inputs are the Args, and then the keys of the Order.
	inputs []*expr.Expr
	// charge is the operator's. It covers the state of so many groups, of which
	// emptyGroups have had no rows yet.
	charge              *memory.Charge
	groups, emptyGroups int

	seen        keytable.Table // of group and value, for DISTINCT
	groupColumn value.Vector

	// order refers to inputs by position. If there is one, rows are held until flush.
	order      []expr.SortKey
	held       []*value.Batch
	heldGroups []int32
}

func newAggregateCall(a expr.Aggregate, env *expr.Env, charge *memory.Charge) (*aggregateCall, error) {
	state, err := accumulator.New(a, env, charge)
	c := &aggregateCall{aggregate: a, state: state, inputs: slices.Clone(a.Args), charge: charge}
	for _, key := range a.Order {
		c.inputs = append(c.inputs, key.Expr)
		key.Expr = expr.Column(len(c.inputs)-1, key.Expr.Type)
		c.order = append(c.order, key)
	}
	// Servers find distinct values by sorting, and applications rely on that.
	for i := a.FirstKey(); a.Distinct && (a.IsList() || a.IsRegression()) && i < len(a.Args); i++ {
		c.order = append(c.order, expr.SortKey{Expr: expr.Column(i, a.Args[i].Type), NullsFirst: a.Name == "json_arrayagg"})
	}
	return c, err
}

// grow makes room for so many groups.
func (c *aggregateCall) grow(groups int) error {
	more := groups - c.groups
	if err := c.charge.Grow(more * accumulator.GroupBytes(c.state)); err != nil {
		return err
	}
	c.groups, c.emptyGroups = groups, c.emptyGroups+more
	c.state.Grow(groups)
	return nil
}

// keptBytes estimates the bytes that c keeps of in. A list charges for its own text.
func (c *aggregateCall) keptBytes(in *value.Batch) int {
	switch {
	case c.order != nil:
		return in.Bytes() + sortBytes*in.N + c.seen.Growth()
	case c.aggregate.Distinct:
		return in.TextBytes() + c.seen.Growth()
	case c.emptyGroups > 0 && c.aggregate.Type.Kind.InStrs() && !c.aggregate.IsList():
		// min and its like keep one value for each group.
		n := min(c.emptyGroups, in.N)
		c.emptyGroups -= n
		return in.TextBytes() / in.N * n
	}
	return 0
}

func (c *aggregateCall) add(env *expr.Env, groups []int32, b *value.Batch) error {
	if c.aggregate.Filter != nil {
		sel, err := c.aggregate.Filter.Select(env, b)
		if err != nil {
			return err
		}
		groups, b = keepGroups(groups, b, slices.Clone(sel))
	}
	in, err := evalAll(env, c.inputs, b)
	if err != nil {
		return err
	}
	if sel, some := rowsWithoutNulls(&value.Batch{N: in.N, Cols: in.Cols[:c.aggregate.StrictArgs()]}); some {
		groups, in = keepGroups(groups, in, sel)
	}
	if c.aggregate.Distinct && len(c.aggregate.Args) > 0 && in.N > 0 {
		sel, err := c.unseenRows(groups, in.Cols[c.aggregate.FirstKey():len(c.aggregate.Args)])
		if err != nil {
			return err
		}
		groups, in = keepGroups(groups, in, sel)
	}
	if in.N == 0 {
		return nil
	}
	switch err := c.charge.Grow(c.keptBytes(in)); {
	case err != nil:
		return err
	case c.order == nil:
		return c.state.Add(groups, in.Cols)
	case in.N > math.MaxInt32-len(c.heldGroups):
		return keytable.ErrTooManyRows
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
	args := (&value.Batch{N: all.N, Cols: all.Cols[:len(c.aggregate.Args)]}).Gather(order)
	for i, row := range order {
		order[i] = c.heldGroups[row]
	}
	return c.state.Add(order, args.Cols)
}

// unseenRows lists the rows whose keys are new to their group.
func (c *aggregateCall) unseenRows(groups []int32, keys []*value.Vector) ([]int32, error) {
	c.groupColumn = value.Vector{Kind: value.Int, Ints: storage.Resized(c.groupColumn.Ints, len(groups))}
	for i, group := range groups {
		c.groupColumn.Ints[i] = int64(group)
	}
	known := c.seen.Len()
	ids, err := c.seen.Add(&value.Batch{N: len(groups), Cols: append([]*value.Vector{&c.groupColumn}, keys...)})
	if err != nil {
		return nil, err
	}
	return keytable.FirstRows(ids, known, c.seen.Len()), nil
}

// keepGroups narrows groups and args to the rows of sel, which it overwrites.
func keepGroups(groups []int32, args *value.Batch, sel []int32) ([]int32, *value.Batch) {
	args = args.Keep(sel)
	for i, row := range sel {
		sel[i] = groups[row]
	}
	return sel, args
}
