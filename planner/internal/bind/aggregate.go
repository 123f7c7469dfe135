package bind

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// aggregate binds an aggregate call, and returns its value after grouping.
func (x *exprBinder) aggregate(e *syntax.Call) (*expr.Expr, error) {
	if e.WithinGroup != nil {
		return x.withinGroup(e)
	}
	if e.Star != (len(e.Args) == 0) {
		return nil, fmt.Errorf("%s needs an argument", e.Name)
	}
	defer func(ctes []*cte) { x.binder.beforeAggregate = ctes }(x.binder.beforeAggregate)
	x.binder.beforeAggregate = x.binder.ctes
	inner, nearest := x.binder.inClause(x.scope, "another aggregate"), x.scope.trackLookups()
	args, err := inner.bindAll(e.Args)
	if err != nil {
		return nil, err
	}
	filter, err := inner.optionalCondition(e.Filter)
	if err != nil {
		return nil, err
	}
	order, err := inner.callOrder(e)
	if err != nil {
		return nil, err
	}
	if e.Distinct && x.binder.typed.Dialect == syntax.Postgres {
		if err := inner.checkDistinctOrder(e, args); err != nil {
			return nil, err
		}
	}
	g, err := x.groupingFor(nearest(), inner)
	if err != nil {
		return nil, err
	}
	if e.Name == "group_concat" {
		for i, arg := range args {
			args[i] = typing.GroupConcatItem(arg, e.Distinct || order != nil)
		}
	}
	if e.Name == "count" && len(args) == 1 && !e.Distinct && args[0].Type.Is(value.RowForm) {
		// No field of the row needs to be read.
		args[0] = logical.Choice(typing.Presence(args[0]), logical.BoolConst(true), nil)
	}
	args, shown := x.binder.typed.AggregateOperands(e.Name, args)
	call := func(name string) (expr.Aggregate, error) {
		a, err := x.binder.typed.Aggregate(name, args, e.Distinct)
		a.Filter, a.Order = filter, order
		return a, err
	}
	a, err := call(e.Name)
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(g.callIDs, logical.ColumnsOf(a.Exprs()...).Has):
		return nil, fmt.Errorf("aggregates are not allowed in %s", inner.clause)
	case a.Name == "avg" && a.Type.Kind == value.Decimal:
		return x.average(func(name string) (*expr.Expr, error) {
			part, err := call(name)
			if err != nil {
				return nil, err
			}
			return g.call(part), nil
		})
	}
	return shown(g.call(a)), nil
}

// groupingFor returns the grouping that takes an aggregate, and gives it the subqueries of
// the operands, which inner has bound. owner is the nearest scope that they read: an aggregate
// of an enclosing query's columns alone belongs to that query.
func (x *exprBinder) groupingFor(owner *scope, inner *exprBinder) (*grouping, error) {
	g := x.grouping
	if owner != nil && owner != x.scope {
		g = owner.grouping
	}
	if g == nil {
		return nil, fmt.Errorf("aggregates are not allowed in %s", x.clause)
	}
	g.from.Attached = append(g.from.Attached, inner.subqueries...)
	return g, nil
}

// anyValue binds MySQL's ANY_VALUE. It is no aggregate, but lets its argument read columns that
// are not grouped.
func (x *exprBinder) anyValue(e *syntax.Call) (*expr.Expr, error) {
	return x.apply(func(args []*expr.Expr) (*expr.Expr, error) {
		if x.grouping != nil {
			x.grouping.fromAnyRow = x.grouping.fromAnyRow.With(logical.ColumnsOf(args...))
		}
		return x.binder.typed.Call("coalesce", args)
	}, e.Args...)
}

// checkDistinctOrder refuses to sort distinct values by what they do not determine.
func (x *exprBinder) checkDistinctOrder(e *syntax.Call, args []*expr.Expr) error {
	for _, item := range e.OrderBy {
		repeats := func(arg syntax.Expr) bool { return reflect.DeepEqual(arg, item.Expr) }
		if slices.ContainsFunc(e.Args, repeats) {
			continue
		}
		key, err := x.bind(item.Expr)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(args, func(arg *expr.Expr) bool { return typing.WithoutCollate(arg).Key() == typing.WithoutCollate(key).Key() }) {
			return errors.New("in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
		}
	}
	return nil
}

// callOrder binds the ORDER BY of an aggregate.
func (x *exprBinder) callOrder(e *syntax.Call) (keys []expr.SortKey, _ error) {
	if e.Name != "group_concat" {
		return x.sortKeys(x.byArguments(e))
	}
	for _, item := range x.byArguments(e) {
		key, err := x.bindThen(item.Expr, func(e *expr.Expr) (*expr.Expr, error) { return x.binder.sortKey(typing.NullAsZero(e)) })
		if err != nil {
			return nil, fmt.Errorf("ORDER BY: %w", err)
		}
		keys = append(keys, expr.SortKey{Expr: key, Desc: item.Desc, NullsFirst: item.NullsFirst})
	}
	return keys, nil
}

// byArguments returns a call's ORDER BY, where in MySQL a number means an argument.
func (x *exprBinder) byArguments(e *syntax.Call) []syntax.OrderItem {
	items := slices.Clone(e.OrderBy)
	for i, item := range items {
		if n, ok := position(item.Expr); ok && x.binder.typed.Dialect == syntax.MySQL && n >= 1 && n <= len(e.Args) {
			items[i].Expr = e.Args[n-1]
		}
	}
	return items
}

// average is the sum over the count: members compute those two exactly, but
// each rounds an average in its own way.
func (x *exprBinder) average(result func(name string) (*expr.Expr, error)) (*expr.Expr, error) {
	total, err := result("sum")
	if err != nil {
		return nil, err
	}
	count, err := result("count")
	if err != nil {
		return nil, err
	}
	if total.Type.Kind != value.Decimal {
		if total, err = x.binder.typed.Cast(total, syntax.TypeName{Name: "numeric"}); err != nil {
			return nil, err
		}
	}
	return x.binder.typed.Binary("/", total, count)
}
