package typing

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel/nested"
	"github.com/mediator/mediator/internal/value"
)

// isRange reports whether e is a range or a multirange.
func isRange(e *expr.Expr) bool { return isNested(e) && hasBounds(e.Type) }

func hasBounds(t value.Type) bool { return t.Is(value.RangeForm) || t.Is(value.MultirangeForm) }

// rangeTypeOf is the type of one range of a multirange. It leaves a range type as it is.
func rangeTypeOf(t value.Type) value.Type {
	single, _ := value.BuiltinNested(strings.Replace(t.Name, "multi", "", 1))
	return single
}

func multirangeTypeOf(t value.Type) value.Type {
	multi, _ := value.BuiltinNested(strings.Replace(rangeTypeOf(t).Name, "range", "multirange", 1))
	return multi
}

// The kernels of the operators. Those of rangeTests take keys.
var (
	rangeTests = map[string]string{
		"@>": "range_contains", "<@": "range_within", "&&": "range_overlaps", "-|-": "range_adjacent",
		"<<": "range_before", ">>": "range_after", "&<": "range_overleft", "&>": "range_overright",
	}
	rangeArithmetic = map[string]string{"+": "range_union", "*": "range_intersection", "-": "range_difference"}
)

func rangeKey(e *expr.Expr) *expr.Expr { return keyCall(nested.RangeKey, e) }

// rangeOperator applies one of rangeTests or rangeArithmetic where l or r is a range.
func rangeOperator(op string, l, r *expr.Expr) (*expr.Expr, error) {
	l, r, err := openAsOther(l, r)
	switch {
	case err != nil:
		return nil, err
	case op == "@>" && isRange(l) && isPointOf(l.Type, r):
		return expr.Call(rangeTests[op], value.BoolType, rangeKey(l), keyCall(nested.PointKey, r)), nil
	case op == "<@" && isRange(r) && isPointOf(r.Type, l):
		return expr.Call(rangeTests[op], value.BoolType, keyCall(nested.PointKey, l), rangeKey(r)), nil
	case !isRange(l) || !isRange(r) || rangeTypeOf(l.Type) != rangeTypeOf(r.Type):
	case rangeTests[op] != "":
		return expr.Call(rangeTests[op], value.BoolType, rangeKey(l), rangeKey(r)), nil
	case l.Type.Name == r.Type.Name:
		return expr.Call(rangeArithmetic[op], expr.BareType(l.Type), l, r), nil
	}
	return nil, noOperator(op, l, r)
}

// isPointOf reports whether a range of type t can hold e. An integer may be of any width,
// since another member may have no other.
func isPointOf(t value.Type, e *expr.Expr) bool { return e.Type.Kind == t.Parts.Element.Kind }

var rangeFlags = []string{"isempty", "lower_inc", "upper_inc", "lower_inf", "upper_inf"}

func isRangeCall(name string, args []*expr.Expr) bool {
	if t, ok := value.BuiltinNested(name); ok {
		return hasBounds(t)
	}
	return slices.ContainsFunc(args, isRange) &&
		(slices.Contains(rangeFlags, name) || slices.Contains([]string{"lower", "upper", "range_merge", "multirange"}, name))
}

// rangeCall applies a function of which isRangeCall is true.
func (b Builder) rangeCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	if t, ok := value.BuiltinNested(name); ok {
		return b.constructRange(t, args)
	}
	switch t := args[0].Type; {
	case name == "range_merge" && len(args) == 2:
		l, r, err := openAsOther(args[0], args[1])
		if err != nil {
			return nil, err
		}
		if l.Type.Is(value.RangeForm) && l.Type.Name == r.Type.Name {
			return expr.Call(name, expr.BareType(l.Type), l, r), nil
		}
	case len(args) != 1:
	case name == "lower" || name == "upper":
		return expr.Call("range_"+name, t.Parts.Element, args...), nil
	case slices.Contains(rangeFlags, name):
		return expr.Call(name, value.BoolType, args...), nil
	case name == "range_merge" && t.Is(value.MultirangeForm):
		return expr.Call(name, rangeTypeOf(t), args...), nil
	case name == "multirange" && t.Is(value.RangeForm):
		return b.nestedCast(args[0], multirangeTypeOf(t))
	}
	return nil, noFunction(name, args)
}

// constructRange applies the function that is named after the type t.
func (b Builder) constructRange(t value.Type, args []*expr.Expr) (*expr.Expr, error) {
	switch {
	case len(args) == 1 && (isOpen(args[0]) && t.Is(value.RangeForm) || args[0].Type.Name == rangeTypeOf(t).Name):
		return b.nestedCast(args[0], t)
	case t.Is(value.MultirangeForm):
		return constructMultirange(t, args)
	}
	bound := t.Parts.Element
	fitting := b.bestFits(optional(sig("range", t, bound, bound, textType)), args)
	if fitting == nil {
		return nil, noFunction(t.Name, args)
	}
	args = slices.Clone(args)
	for i, param := range fitting[0].params {
		var err error
		if args[i], err = coerce(args[i], param); err != nil {
			return nil, err
		}
	}
	return expr.Call("range", t, args...), nil
}

func constructMultirange(t value.Type, args []*expr.Expr) (*expr.Expr, error) {
	single := rangeTypeOf(t)
	ranges, err := expr.MapList(args, func(e *expr.Expr) (*expr.Expr, error) { return openAs(e, single) })
	switch {
	case err != nil:
		return nil, err
	case !expr.All(ranges, func(e *expr.Expr) bool { return isRange(e) && e.Type.Name == single.Name }):
		return nil, noFunction(t.Name, args)
	case len(ranges) == 1:
		return expr.Call("range_union", t, ranges...), nil
	}
	return expr.Call("multirange", t, ranges...), nil
}

// rangesAsArray gives the ranges of a multirange as an array. It leaves any other value.
func rangesAsArray(e *expr.Expr) *expr.Expr {
	if !isNested(e) || !e.Type.Is(value.MultirangeForm) {
		return e
	}
	return expr.Call("range_array", ArrayTypeOf(rangeTypeOf(e.Type)), e)
}
