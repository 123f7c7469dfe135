package accumulator

import (
	"cmp"
	"fmt"

	"github.com/mediator/mediator/internal/exec/storage"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// orderedSet computes mode and the percentiles. Their calls have an Order, so all rows come
// sorted in one Add, and the caller has charged for them.
type orderedSet struct {
	call   expr.Aggregate
	env    *expr.Env
	charge *memory.Charge
	// operands are the columns of all rows, and rows lists those of each group.
	operands []*value.Vector
	rows     [][]int32
}

func (o *orderedSet) Grow(groups int) { o.rows = storage.Extended(o.rows, groups) }

func (o *orderedSet) Add(groups []int32, args []*value.Vector) error {
	if o.operands != nil {
		return fmt.Errorf("%s must be given all its rows at once", o.call.Name)
	}
	o.operands = args
	for i, group := range groups {
		o.rows[group] = append(o.rows[group], int32(i))
	}
	return nil
}

func (o *orderedSet) Merge(int, int) error { return fmt.Errorf("%s takes no frame", o.call.Name) }

func (o *orderedSet) Reset(group int) { o.rows[group] = nil }

func (o *orderedSet) Result(group int) (value.Value, error) {
	rows := o.rows[group]
	switch {
	case len(rows) == 0:
		return value.Value{}, o.checkConstantFraction()
	case o.call.Name == "mode":
		return o.mode(rows), nil
	}
	percentile := func(fraction value.Value) (value.Value, error) {
		return o.call.Percentile(fraction, len(rows), func(i int) value.Value { return o.operands[0].Get(int(rows[i])) })
	}
	fraction := o.operands[1].Get(int(rows[0]))
	if fraction.Kind == value.Opaque {
		return o.forEachFraction(fraction.Str, percentile)
	}
	return percentile(fraction)
}

// checkConstantFraction finds a bad fraction that no row has brought.
func (o *orderedSet) checkConstantFraction() error {
	e := o.call.Args[1]
	if o.call.Name == "mode" || o.call.MySQL || !e.IsConstant() {
		return nil
	}
	fraction, err := e.Constant(o.env)
	return cmp.Or(err, expr.CheckFraction(fraction))
}

// mode returns the first value of the first of the longest runs of equal keys.
func (o *orderedSet) mode(rows []int32) value.Value {
	key := func(i int) value.Value { return o.operands[1].Get(int(rows[i])) }
	var start, best, longest int
	for i := range rows {
		if value.Compare(key(i), key(start)) != 0 {
			start = i
		}
		if length := i - start + 1; length > longest {
			best, longest = start, length
		}
	}
	return o.operands[0].Get(int(rows[best]))
}

// forEachFraction returns an array of percentiles, in the shape of an array of fractions.
func (o *orderedSet) forEachFraction(fractions string, percentile func(value.Value) (value.Value, error)) (value.Value, error) {
	a, err := o.env.ReadArray(fractions, value.Float8Type)
	if err != nil {
		return value.Value{}, err
	}
	for i, fraction := range a.Elements {
		if a.Elements[i], err = percentile(fraction); err != nil {
			return value.Value{}, err
		}
	}
	call := kernel.Call{Env: o.env, Name: o.call.Name, Result: o.call.Type}
	v, err := call.OfArray(a)
	return v, cmp.Or(err, o.charge.Grow(len(v.Str)))
}
