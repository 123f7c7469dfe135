package typing

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// arrayReaders take an array of any type, and then the parameters of their signatures.
var arrayReaders = map[string][]signature{
	"cardinality":     {sig("cardinality", value.Int4Type)},
	"array_ndims":     {sig("array_ndims", value.Int4Type)},
	"array_dims":      {sig("array_dims", textType)},
	"array_length":    {sig("array_length", value.Int4Type, anyInt)},
	"array_lower":     {sig("array_lower", value.Int4Type, anyInt)},
	"array_upper":     {sig("array_upper", value.Int4Type, anyInt)},
	"array_to_string": optional(sig("array_to_string", textType, textType, textType)),
	"trim_array":      {sig("trim_array", value.Type{}, anyInt)},
}

// arrayArities has the fewest and the most arguments of the other functions of arrays.
var arrayArities = map[string][2]int{
	"array_append": {2, 2}, "array_prepend": {2, 2}, "array_cat": {2, 2}, "array_fill": {2, 3}, "array_to_json": {1, 2},
	"array_position": {2, 3}, "array_positions": {2, 2}, "array_remove": {2, 2}, "array_replace": {3, 3},
}

func isArrayFunction(name string) bool {
	_, listed := arrayArities[name]
	return listed || arrayReaders[name] != nil
}

// arrayCall applies a function of which isArrayFunction is true.
func (b Builder) arrayCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	if arrayReaders[name] != nil {
		return b.readArray(name, args)
	}
	switch arity := arrayArities[name]; {
	case len(args) < arity[0] || len(args) > arity[1]:
	case name == "array_fill":
		return b.arrayFill(args)
	case name == "array_to_json" && isArray(args[0]):
		return withLineFeeds(name, args)
	case name == "array_cat" && slices.ContainsFunc(args, isArray):
		both, t, err := b.unifyNested(name, args)
		if err != nil {
			return nil, err
		}
		return expr.Call(name, t, both...), nil
	case name == "array_prepend":
		return b.withElement(name, []*expr.Expr{args[1], args[0]})
	case name != "array_cat" && name != "array_to_json":
		return b.withElement(name, args)
	}
	return nil, noFunction(name, args)
}

func (b Builder) readArray(name string, args []*expr.Expr) (*expr.Expr, error) {
	if len(args) == 0 || !isArray(args[0]) {
		return nil, noFunction(name, args)
	}
	fitting := b.bestFits(arrayReaders[name], args[1:])
	if fitting == nil {
		return nil, noFunction(name, args)
	}
	s, array := fitting[0], args[0]
	rest, err := b.convertArguments(s, args[1:])
	switch {
	case err != nil:
		return nil, err
	case name == "trim_array":
		s.result = expr.BareType(array.Type)
	case name == "array_to_string":
		array = InZone(array)
		s.result, err = b.inheritCollation(textType, expr.ElementOf(array))
	}
	return expr.Call(s.kernel, s.result, append([]*expr.Expr{array}, rest...)...), err
}

// withElement applies a function that takes an array and then a value of its elements' type.
func (b Builder) withElement(name string, args []*expr.Expr) (*expr.Expr, error) {
	array, err := b.arrayFor(args[0], args[1])
	switch {
	case err != nil:
		return nil, err
	case array == nil || slices.ContainsFunc(args[1:], isArray):
		return nil, noFunction(name, args)
	case name == "array_position" || name == "array_positions":
		return b.positions(name, array, args)
	}
	arrays, values, err := b.unifyElements(name, []*expr.Expr{array}, args[1:])
	if err != nil {
		return nil, err
	}
	array = arrays[0]
	switch t := array.Type; name {
	case "array_append":
		return expr.Call(name, t, array, values[0]), nil
	case "array_prepend":
		return expr.Call(name, t, values[0], array), nil
	}

	element := expr.ElementOf(array)
	same, err := b.compare("is not distinct from", element, values[0])
	switch {
	case err != nil:
		return nil, err
	case name == "array_remove":
		return expr.Call("array_without", array.Type, array, mapElements(array, same)), checkRepeatable(array)
	}
	return mapElements(array, &expr.Expr{Op: expr.OpCase, Type: element.Type, Args: []*expr.Expr{same, values[1], element}}), nil
}

func (b Builder) positions(name string, array *expr.Expr, args []*expr.Expr) (*expr.Expr, error) {
	same, err := b.compare("is not distinct from", expr.ElementOf(array), args[1])
	if err != nil {
		return nil, err
	}
	marks := mapElements(array, same)
	if name == "array_positions" {
		return expr.Call(name, intArrayType, marks), nil
	}
	start, err := expr.MapList(args[2:], func(e *expr.Expr) (*expr.Expr, error) { return coerce(e, value.Int4Type) })
	return expr.Call(name, value.Int4Type, append([]*expr.Expr{marks}, start...)...), err
}

func (b Builder) arrayFill(args []*expr.Expr) (*expr.Expr, error) {
	element, err := b.Settle(args[0])
	if err != nil {
		return nil, err
	}
	shape, err := expr.MapList(args[1:], func(e *expr.Expr) (*expr.Expr, error) { return openAs(e, intArrayType) })
	if err != nil {
		return nil, err
	}
	if isArray(element) || !expr.All(shape, func(e *expr.Expr) bool { return isArray(e) && e.Type.Parts.Element.Kind == value.Int }) {
		return nil, noFunction("array_fill", args)
	}
	return expr.Call("array_fill", ArrayTypeOf(element.Type), append([]*expr.Expr{element}, shape...)...), nil
}

// TextArray returns e as an array of text, for a function that takes a path or a list of
// keys. It returns nil if e is neither open nor such an array.
func TextArray(e *expr.Expr) (*expr.Expr, error) {
	if isOpen(e) || isArray(e) && e.Type.Parts.Element.Kind == value.Text {
		return openAs(e, textArrayType)
	}
	return nil, nil
}

// textArrayCall applies one of postgresCalls that splits a text. The pieces keep its collation.
func (b Builder) textArrayCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	e, err := b.resolve(name, postgresCalls[name], args)
	if err != nil {
		return nil, err
	}
	piece, err := b.inheritCollation(textType, args...)
	return e.WithType(ArrayTypeOf(piece)), err
}

// greaterOrLesserArray is greatest or least of two arrays of one type.
func (b Builder) greaterOrLesserArray(name string, l, r *expr.Expr) (*expr.Expr, error) {
	op := ">="
	if name == "least" {
		op = "<="
	}
	wins, err := b.compare(op, l, r)
	if err != nil {
		return nil, err
	}
	return &expr.Expr{Op: expr.OpCase, Type: l.Type, Args: []*expr.Expr{expr.Or(expr.IsNull(r), wins), l, r}}, checkRepeatable(l, r)
}
