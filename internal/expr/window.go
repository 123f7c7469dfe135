package expr

import (
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// WindowCall is a window function, or an aggregate with OVER. lag and lead have
// three Args: the value, the offset and the default.
type WindowCall struct {
	Aggregate
	Frame WindowFrame
}

// WindowSpec is a call with OVER, its expressions bound.
type WindowSpec struct {
	Name     string
	Args     []*Expr
	Distinct bool
	Filter   *Expr
	// Order is the window's ORDER BY, after Builder.Ordered.
	Order []SortKey
	// Frame is nil for the default. Start and End are its offsets, if it has any.
	Frame      *syntax.Frame
	Start, End *Expr
}

// windowArities holds the fewest and the most arguments of each window function.
var windowArities = map[string][2]int{
	"row_number": {0, 0}, "rank": {0, 0}, "dense_rank": {0, 0}, "percent_rank": {0, 0}, "cume_dist": {0, 0},
	"ntile": {1, 1}, "lag": {1, 3}, "lead": {1, 3}, "first_value": {1, 1}, "last_value": {1, 1}, "nth_value": {2, 2},
}

// mysqlShareDecimals is how many decimals MariaDB gives percent_rank and cume_dist.
const mysqlShareDecimals = 10

// IsWindowFunction reports whether a function needs OVER.
func IsWindowFunction(name string) bool {
	_, ok := windowArities[name]
	return ok
}

// Map is a copy of c with f applied to each of its expressions.
func (c WindowCall) Map(f func(*Expr) *Expr) WindowCall {
	c.Aggregate = c.Aggregate.Map(f)
	for _, bound := range []*FrameBound{&c.Frame.Start, &c.Frame.End} {
		if bound.Offset != nil {
			bound.Offset = f(bound.Offset)
		}
	}
	return c
}

// Exprs lists c's expressions.
func (c WindowCall) Exprs() []*Expr { return mapped(c.Map) }

// Share is a result of percent_rank or cume_dist.
func (c WindowCall) Share(part, whole int) value.Value {
	return shownFloat(float64(part)/float64(max(whole, 1)), c.Type.Scale)
}

// Window checks a call with OVER.
func (b Builder) Window(spec WindowSpec) (c WindowCall, err error) {
	switch {
	case !IsWindowFunction(spec.Name) && !IsAggregate(spec.Name):
		err = fmt.Errorf("%s is neither a window function nor an aggregate, so it takes no OVER", spec.Name)
	case spec.Distinct:
		err = errors.New("DISTINCT is not supported in a call with OVER")
	case IsAggregate(spec.Name):
		c.Aggregate, err = b.Aggregate(spec.Name, spec.Args, false)
	case spec.Filter != nil:
		err = fmt.Errorf("%s is not an aggregate, so it takes no FILTER", spec.Name)
	case b.mysql() && len(spec.Args) > 0 && spec.Args[0].Type.Quirks.Has(value.OwnText):
		err = fmt.Errorf("%s of a BIT or ZEROFILL column is not supported; add 0 to it", spec.Name)
	default:
		c.Name = spec.Name
		c.Args, c.Type, err = b.windowFunction(spec.Name, spec.Args)
	}
	if err == nil && spec.Filter != nil {
		c.Filter, err = b.Condition(spec.Filter)
	}
	if err == nil {
		c.Frame, err = b.windowFrame(spec)
	}
	return c, err
}

// windowFunction gives a window function's arguments and the type of its result.
func (b Builder) windowFunction(name string, args []*Expr) ([]*Expr, value.Type, error) {
	if arity := windowArities[name]; len(args) < arity[0] || len(args) > arity[1] {
		return nil, value.Type{}, noFunction(name, args)
	}
	switch name {
	case "row_number", "rank", "dense_rank":
		return nil, value.Int8Type, nil
	case "percent_rank", "cume_dist":
		t := floatType
		t.Scale = int32(mysqlShareDecimals * kernel.OneIf(b.mysql()))
		return nil, t, nil
	case "ntile":
		buckets, err := b.windowCount(name, args, 0)
		return []*Expr{buckets}, value.Int4Type, err
	}
	e, err := b.Settle(args[0])
	if err != nil {
		return nil, value.Type{}, err
	}
	if name == "first_value" || name == "last_value" {
		return []*Expr{e}, e.Type, nil
	}
	count, err := b.windowCount(name, args, 1)
	if err == nil && b.mysql() && name != "nth_value" {
		// MariaDB takes a NULL offset as zero.
		count, err = b.Call("coalesce", []*Expr{count, intConst(0)})
	}
	switch {
	case err != nil || name == "nth_value":
		return []*Expr{e, count}, e.Type, err
	case len(args) < 3:
		return []*Expr{e, count, nullOf(e.Type)}, e.Type, nil
	}
	both, t, err := b.Unify(name, []*Expr{args[0], args[2]})
	if err != nil {
		return nil, t, err
	}
	return []*Expr{both[0], count, both[1]}, t, nil
}

// windowCount is the argument at i as an Int, or 1 if there is none.
func (b Builder) windowCount(name string, args []*Expr, i int) (*Expr, error) {
	switch {
	case i >= len(args):
		return intConst(1), nil
	case !isOpen(args[i]) && !isInteger(args[i]):
		return nil, noFunction(name, args)
	}
	return b.Count(args[i])
}
