package typing

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

var (
	textArrayType = value.ArrayOf(textType)
	intArrayType  = value.ArrayOf(value.Int4Type)
)

func isArray(e *expr.Expr) bool { return isNested(e) && e.Type.Is(value.ArrayForm) }

// ArrayTypeOf is the type of an array of values of type t. An array of arrays has more
// dimensions, and the same type.
func ArrayTypeOf(t value.Type) value.Type {
	if t.Is(value.ArrayForm) {
		return expr.BareType(t)
	}
	return value.ArrayOf(PartType(t))
}

// EmptyArray is {} as a value of the array type t.
func EmptyArray(t value.Type) *expr.Expr {
	return expr.Const(value.Value{Kind: value.Opaque, Str: "{}"}, t)
}

// Array is ARRAY[items].
func (b Builder) Array(items []*expr.Expr) (*expr.Expr, error) {
	if len(items) == 0 {
		return nil, errors.New("cannot determine type of empty array: cast it, as in ARRAY[]::integer[]")
	}
	items, t, err := b.Unify("ARRAY", items)
	switch {
	case err != nil:
		return nil, err
	case t.Is(value.ArrayForm):
		return expr.Call("array_of_arrays", t, items...), nil
	}
	return expr.Call("array", ArrayTypeOf(t), items...), nil
}

// mapElements is the array of what body makes of each element.
func mapElements(array, body *expr.Expr) *expr.Expr {
	return expr.Each(expr.EachArray, ArrayTypeOf(body.Type), array, body)
}

// parseArray reads text as an array, and each element of it with read.
func parseArray(text *expr.Expr, read func(element *expr.Expr) (*expr.Expr, error)) (*expr.Expr, error) {
	texts := asWritten(text, textArrayType)
	body, err := read(expr.ElementOf(texts))
	if err != nil {
		return nil, err
	}
	return foldedInput(mapElements(texts, body), text)
}

// arrayCast is Cast to an array type.
func (b Builder) arrayCast(e *expr.Expr, name syntax.TypeName) (*expr.Expr, error) {
	cast := func(element *expr.Expr) (*expr.Expr, error) {
		return b.Cast(element, syntax.TypeName{Name: name.Name, Args: name.Args})
	}
	if !isArray(e) {
		if !isOpen(e) && (e.Type.Kind != value.Text || e.Type.Enum.IsPostgres()) {
			return nil, kernel.Unsupportedf("cannot cast type %s to %s[]", e.Type, name.Name)
		}
		return parseArray(e, cast)
	}
	element := expr.ElementOf(e)
	body, err := cast(element)
	if err != nil || body == element {
		return e, err
	}
	return foldedInput(mapElements(e, body), e)
}

// unifyElements gives the elements of arrays, and the single values in others, one type.
func (b Builder) unifyElements(what string, arrays, others []*expr.Expr) (sameArrays, sameOthers []*expr.Expr, _ error) {
	elements := make([]*expr.Expr, len(arrays))
	for i, array := range arrays {
		elements[i] = expr.ElementOf(array)
	}
	all, t, err := b.Unify(what, slices.Concat(elements, others))
	if err != nil {
		return nil, nil, err
	}
	if t.Kind == value.Text && t.Name == "" && elements[0].Type.Name == varcharType.Name {
		t.Name = varcharType.Name
	}
	for i, array := range arrays {
		if all[i] == elements[i] && all[i].Type.Padded == t.Padded {
			all[i] = array.WithType(ArrayTypeOf(t))
		} else {
			all[i] = expr.Each(expr.EachArray, ArrayTypeOf(t), array, all[i])
		}
	}
	return all[:len(arrays)], all[len(arrays):], nil
}

// arrayKeys gives the keys by which op compares two arrays.
func (b Builder) arrayKeys(op string, l, r *expr.Expr) (left, right *expr.Expr, err error) {
	if left, right, err = b.comparands(op, expr.ElementOf(l), expr.ElementOf(r)); err != nil {
		return nil, nil, err
	}
	return expr.Each(expr.EachKey, value.BytesType, l, left), expr.Each(expr.EachKey, value.BytesType, r, right), nil
}

// arrayFor returns e as an array whose elements are to meet other. An open e takes its
// type from that. It returns nil if e is no array.
func (b Builder) arrayFor(e, other *expr.Expr) (*expr.Expr, error) {
	switch {
	case isArray(e):
		return e, nil
	case !isOpen(e):
		return nil, nil
	}
	other, err := b.Settle(other)
	if err != nil {
		return nil, err
	}
	return openAs(e, ArrayTypeOf(other.Type))
}

// Quantified compares e with ANY or ALL of an array.
func (b Builder) Quantified(op string, all bool, e, operand *expr.Expr) (*expr.Expr, error) {
	array, err := b.arrayFor(operand, e)
	switch {
	case err != nil:
		return nil, err
	case array == nil:
		return nil, kernel.Unsupportedf("ANY and ALL need an array or a subquery, not %s", operand.Type)
	}
	test, err := b.Binary(op, e, expr.ElementOf(array))
	switch {
	case err != nil:
		return nil, err
	case test.Type.Kind != value.Bool:
		return nil, fmt.Errorf("ANY and ALL need an operator that gives a boolean, not %s", op)
	case all:
		return expr.Each(expr.EachAll, value.BoolType, array, test), nil
	}
	return expr.Each(expr.EachAny, value.BoolType, array, test), nil
}

// Subscript is one pair of brackets after a value. Low is the subscript itself, unless Slice
// is set. A slice may lack either bound.
type Subscript struct {
	Low, High *expr.Expr
	Slice     bool
}

// Subscripted takes an element or a slice of an array, or a part of a jsonb.
func (b Builder) Subscripted(e *expr.Expr, subscripts []Subscript) (*expr.Expr, error) {
	sliced := slices.ContainsFunc(subscripts, func(s Subscript) bool { return s.Slice })
	if !isArray(e) {
		return b.documentSubscripted(e, subscripts, sliced)
	}
	if len(subscripts) > value.MaxDimensions {
		return nil, fmt.Errorf("an array has at most %d dimensions", value.MaxDimensions)
	}
	var bounds []*expr.Expr
	for _, s := range subscripts {
		switch {
		case !sliced:
			bounds = append(bounds, s.Low)
		case !s.Slice:
			bounds = append(bounds, intConst(1), s.Low)
		default:
			bounds = append(bounds, cmp.Or(s.Low, intConst(math.MinInt32)), cmp.Or(s.High, intConst(math.MaxInt32)))
		}
	}
	bounds, err := expr.MapList(bounds, func(bound *expr.Expr) (*expr.Expr, error) {
		if !isOpen(bound) && !kernel.IsNumber(bound.Type.Kind) {
			return nil, errors.New("array subscript must have type integer")
		}
		return coerce(bound, value.Int4Type)
	})
	switch args := append([]*expr.Expr{e}, bounds...); {
	case err != nil:
		return nil, err
	case sliced:
		return expr.Call("array_slice", expr.BareType(e.Type), args...), nil
	default:
		return expr.Call("array_element", e.Type.Parts.Element, args...), nil
	}
}

// documentSubscripted follows subscripts into a jsonb, as a path.
func (b Builder) documentSubscripted(e *expr.Expr, subscripts []Subscript, sliced bool) (*expr.Expr, error) {
	if _, ok := asJSON(e); !ok || sliced || e.Type.Kind == value.Text && e.Type.Quirks&(value.Document|value.MaybeDocument) == 0 {
		return nil, kernel.Unsupportedf("a subscript or a slice of type %s is not supported", e.Type)
	}
	path := []*expr.Expr{e}
	for _, s := range subscripts {
		key := s.Low
		if key.Type.Kind == value.Int {
			var err error
			if key, err = b.Settle(key); err != nil {
				return nil, err
			}
			key = expr.CastOf(key, textType)
		}
		path = append(path, key)
	}
	return b.Call("jsonb_extract_path", path)
}

// arrayTests has the kernels of the operators that take two arrays' keys.
var arrayTests = map[string]string{"@>": "array_contains", "<@": "array_within", "&&": "array_overlaps"}

// arrayOperator applies || or one of arrayTests where l or r is an array.
func (b Builder) arrayOperator(op string, l, r *expr.Expr) (*expr.Expr, error) {
	args, both := []*expr.Expr{l, r}, (isArray(l) || isOpen(l)) && (isArray(r) || isOpen(r))
	switch {
	case op == "||" && both:
		return b.arrayCall("array_cat", args)
	case op == "||" && isArray(l):
		return b.arrayCall("array_append", args)
	case op == "||":
		return b.arrayCall("array_prepend", args)
	case !both:
		return nil, noOperator(op, l, r)
	}
	left, right, err := b.nestedComparands("=", l, r)
	if err != nil {
		return nil, err
	}
	return expr.Call(arrayTests[op], value.BoolType, left, right), nil
}
