package typing

import (
	"cmp"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// OrderedSet checks a call of mode or of a percentile, whose WITHIN GROUP has e. direct are
// the arguments in its own parentheses. The caller adds the Order, by the first operand.
func (b Builder) OrderedSet(name string, direct []*expr.Expr, e *expr.Expr) (a expr.Aggregate, err error) {
	a.Name = name
	mismatch := noFunction(name, append(slices.Clone(direct), e))
	switch k := e.Type.Kind; {
	case name == "mode" && len(direct) != 0, name != "mode" && len(direct) != 1:
		return a, mismatch
	case name != "percentile_cont":
		e, err = b.Settle(e)
	case isNumeric(e):
		e, err = coerce(e, floatType)
	case k == value.Interval || k == value.Time:
		e, err = coerce(e, intervalType)
	default:
		return a, mismatch
	}
	if err != nil {
		return a, err
	}
	a.Type = e.Type
	var second *expr.Expr
	switch {
	case name == "mode":
		second, err = b.Ordered(e)
	case isNumeric(direct[0]):
		second, err = coerce(direct[0], floatType)
	case isArray(direct[0]) && kernel.IsNumber(direct[0].Type.Parts.Element.Kind) && !isArray(e):
		// The text of a real is not that of the double which it stands for.
		if second, err = coerce(expr.ElementOf(direct[0]), floatType); err == nil {
			second, a.Type = mapElements(direct[0], second), ArrayTypeOf(e.Type)
		}
	default:
		return a, mismatch
	}
	a.Args = []*expr.Expr{e, second}
	return a, err
}

// Placed returns the conditions that a row sorts before a hypothetical one, and that the two
// tie. key has the row's value, and not its sort key. Either condition may be NULL for false.
func (b Builder) Placed(key expr.SortKey, hypothetical *expr.Expr) (before, ties *expr.Expr, err error) {
	pair, t, err := b.Unify("WITHIN GROUP", []*expr.Expr{key.Expr, hypothetical})
	if err != nil {
		return nil, nil, err
	}
	if t.Is(value.RowForm) {
		// Rows with NULL fields sort, but do not compare.
		return nil, nil, kernel.Unsupportedf("a row as a hypothetical value is not supported; list its fields")
	}
	op := "<"
	if key.Desc {
		op = ">"
	}
	less, lessErr := b.Binary(op, pair[0], pair[1])
	equal, equalErr := b.Binary("=", pair[0], pair[1])
	null, other := expr.IsNull(pair[0]), expr.IsNull(pair[1])
	byNull := expr.And(expr.Not(null), other)
	if key.NullsFirst {
		byNull = expr.And(null, expr.Not(other))
	}
	return expr.Or(less, byNull), expr.Or(equal, expr.And(null, other)), cmp.Or(lessErr, equalErr)
}
