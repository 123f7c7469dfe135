package bind

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// An array whose length is known when planning stands for the list of its elements. A
// comparison with those can go to any member, as IN does.

// isListed reports whether e is such an array.
func isListed(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.Array:
		return !slices.ContainsFunc(e.Items, func(item syntax.Expr) bool {
			_, nested := item.(*syntax.Array)
			return nested
		})
	case *syntax.Cast:
		return e.Type.Array && isListed(e.Arg)
	case *syntax.Literal, *syntax.Param:
		return true
	}
	return false
}

// hasShape reports whether an array that isListed may have subscripts other than 1, 2 and so on.
func (x *exprBinder) hasShape(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.Cast:
		return x.hasShape(e.Arg)
	case *syntax.Literal:
		return value.HasShape(e.Text)
	case *syntax.Param:
		return x.binder.req.Arrays[e.Index].Shaped
	}
	return false
}

// elements binds the elements of an array that isListed.
func (x *exprBinder) elements(e syntax.Expr) (items []*expr.Expr, null bool, err error) {
	switch e := e.(type) {
	case *syntax.Array:
		items, err = x.bindAll(e.Items)
		return items, false, err
	case *syntax.Literal:
		return x.literalElements(e)
	case *syntax.Param:
		return x.argumentElements(e)
	case *syntax.Cast:
		items, null, err = x.elements(e.Arg)
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = x.binder.typed.Cast(items[i], syntax.TypeName{Name: e.Type.Name, Args: e.Type.Args})
		}
		return items, null, err
	}
	return nil, false, unsupported("this array as a list")
}

func (x *exprBinder) literalElements(e *syntax.Literal) (items []*expr.Expr, null bool, _ error) {
	if e.Kind == syntax.NullLiteral {
		return nil, true, nil
	}
	array, err := value.ParseArray(e.Text)
	values := array.Elements
	items = make([]*expr.Expr, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		item := &syntax.Literal{Kind: syntax.StringLiteral, Text: values[i].Str}
		if values[i].IsNull() {
			item.Kind = syntax.NullLiteral
		}
		items[i], err = x.binder.typed.Literal(item)
	}
	return items, false, err
}

func (x *exprBinder) argumentElements(e *syntax.Param) (items []*expr.Expr, null bool, _ error) {
	whole, err := x.bind(e)
	if err != nil || whole.Type.Kind == value.Null {
		return nil, true, err
	}
	span, ok := x.binder.req.Arrays[e.Index]
	if !ok {
		return nil, false, fmt.Errorf("argument %d is not an array: pass a slice, or pq.Array of one", e.Index+1)
	}
	for i := span.First; i < span.First+span.Count; i++ {
		items = append(items, expr.Param(i, x.binder.req.Args[i]))
	}
	return items, false, nil
}

// typeArrayStrings gives the type text to the strings in an ARRAY[...] without a cast, as
// the server does. That matters only when arg is a citext, a char or an enum.
func (x *exprBinder) typeArrayStrings(arg *expr.Expr, array syntax.Expr, items []*expr.Expr) (err error) {
	special := func(e *expr.Expr) bool { return e.Type.Caseless || e.Type.Padded || e.Type.Enum.IsPostgres() }
	// An element of such a type gives the array its own.
	if _, bare := array.(*syntax.Array); !bare || !special(arg) || slices.ContainsFunc(items, special) {
		return nil
	}
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = x.binder.typed.Settle(items[i])
	}
	return err
}

// withArray binds a comparison with ANY or ALL of an array.
func (x *exprBinder) withArray(e *syntax.Quantified) (*expr.Expr, error) {
	arg, err := x.bind(e.Arg)
	if err != nil {
		return nil, err
	}
	if isArray(arg) {
		return nil, unsupported("comparing an array with the elements of another, by ANY or ALL,")
	}
	if !isListed(e.Array) {
		return x.bindThen(e.Array, func(array *expr.Expr) (*expr.Expr, error) { return x.binder.typed.Quantified(e.Op, e.All, arg, array) })
	}
	items, null, err := x.elements(e.Array)
	if err == nil && slices.ContainsFunc(items, isArray) {
		array, err := x.binder.typed.Array(items)
		if err != nil {
			return nil, err
		}
		return x.binder.typed.Quantified(e.Op, e.All, arg, array)
	}
	if err == nil {
		err = x.typeArrayStrings(arg, e.Array, items)
	}
	switch {
	case err != nil:
		return nil, err
	case null:
		return expr.Const(value.Value{}, value.BoolType), nil
	case len(items) == 0:
		return logical.BoolConst(e.All), nil
	case e.Op == "=" && !e.All, e.Op == "<>" && e.All:
		return negated(e.All)(x.binder.typed.In(arg, items))
	}
	for i := 0; i < len(items) && err == nil; i++ {
		if items[i], err = x.binder.typed.Binary(e.Op, arg, items[i]); err == nil {
			items[i], err = x.binder.typed.Condition(items[i])
		}
	}
	if e.All {
		return expr.And(items...), err
	}
	return expr.Or(items...), err
}

// arrayCall binds the functions that go with an array of keys. It returns nil
// for any other call.
func (x *exprBinder) arrayCall(e *syntax.Call) (*expr.Expr, error) {
	known := e.Name == "cardinality" && len(e.Args) == 1 || e.Name == "array_position" && len(e.Args) == 2
	if !known || x.binder.typed.Dialect != syntax.Postgres || !isListed(e.Args[0]) || x.hasShape(e.Args[0]) {
		return nil, nil
	}
	number := func(n int) *expr.Expr { return expr.Const(value.OfInt(int64(n)), value.Int4Type) }
	items, null, err := x.elements(e.Args[0])
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(items, isArray):
		return nil, nil
	case null || len(items) == 0 && e.Name == "array_position":
		return expr.Const(value.Value{}, value.Int4Type), nil
	case e.Name == "cardinality":
		return number(len(items)), nil
	}
	arg, err := x.bind(e.Args[1])
	if err == nil {
		err = x.typeArrayStrings(arg, e.Args[0], items)
	}
	positions := make([]*expr.Expr, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		positions[i] = number(i + 1)
		items[i], err = x.binder.typed.Binary("is not distinct from", arg, items[i])
	}
	if err != nil {
		return nil, err
	}
	return x.binder.typed.Case(items, positions, nil)
}

// is binds IS. An array can only be NULL or not.
func (x *exprBinder) is(e *syntax.Is) (*expr.Expr, error) {
	if cast, ok := e.Arg.(*syntax.Cast); ok && isListed(cast) && e.What == "null" {
		_, null, err := x.elements(cast)
		return logical.BoolConst(null != e.Not), err
	}
	if p, ok := e.Arg.(*syntax.Param); ok && e.What == "null" {
		if _, array := x.binder.req.Arrays[p.Index]; array {
			return logical.BoolConst(e.Not), nil
		}
	}
	return x.bindThen(e.Arg, func(a *expr.Expr) (*expr.Expr, error) { return x.binder.typed.Is(a, e.What, e.Not) })
}

func isArray(e *expr.Expr) bool { return e.Type.Is(value.ArrayForm) }

// cast binds a cast. One of ARRAY[...] applies to each item, so those need no common type.
func (x *exprBinder) cast(e syntax.Expr, to syntax.TypeName) (*expr.Expr, error) {
	t := &x.binder.typed
	array, ok := e.(*syntax.Array)
	switch {
	case !ok || !to.Array:
		return x.bindThen(e, func(arg *expr.Expr) (*expr.Expr, error) { return t.Cast(arg, to) })
	case len(array.Items) == 0:
		return x.cast(&syntax.Literal{Kind: syntax.StringLiteral, Text: "{}"}, to)
	}
	items := make([]*expr.Expr, len(array.Items))
	for i, item := range array.Items {
		var err error
		if _, nested := item.(*syntax.Array); nested {
			items[i], err = x.cast(item, to)
		} else {
			items[i], err = x.bindThen(item, func(arg *expr.Expr) (*expr.Expr, error) {
				return t.Cast(arg, syntax.TypeName{Name: to.Name, Args: to.Args, Array: isArray(arg)})
			})
		}
		if err != nil {
			return nil, err
		}
	}
	whole, err := t.Array(items)
	if err != nil {
		return nil, err
	}
	return t.Cast(whole, to)
}

func (x *exprBinder) subscripted(e *syntax.Subscripted) (*expr.Expr, error) {
	operands := []syntax.Expr{e.Arg}
	for _, s := range e.Subscripts {
		operands = append(operands, s.Low, s.High)
	}
	return x.apply(func(args []*expr.Expr) (*expr.Expr, error) {
		subscripts := make([]typing.Subscript, len(e.Subscripts))
		for i, s := range e.Subscripts {
			subscripts[i] = typing.Subscript{Low: args[1+2*i], High: args[2+2*i], Slice: s.Slice}
		}
		return x.binder.typed.Subscripted(args[0], subscripts)
	}, operands...)
}

// arraySubquery binds ARRAY(query), which has the rows in the query's order.
func (x *exprBinder) arraySubquery(q *syntax.Query) (*expr.Expr, error) {
	rel, err := x.subquery(q, 1)
	if err != nil {
		return nil, err
	}
	call, err := x.binder.typed.Aggregate("array_agg", rel.exprs(), false)
	if err != nil {
		return nil, err
	}
	results, _ := x.attachAggregates(rel.node, call)
	return x.binder.typed.Call("coalesce", []*expr.Expr{results[0], typing.EmptyArray(call.Type)})
}
