package bind

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// hypotheticalAggregates tell the place that one more row would have in the group.
var hypotheticalAggregates = []string{"rank", "dense_rank", "percent_rank", "cume_dist"}

// directArgument is an argument that an aggregate has once for each group, and that is no
// constant. Its column stands for it in the calls until the keys are known.
type directArgument struct{ column, value *expr.Expr }

// groupCall is a call with WITHIN GROUP whose expressions are bound.
type groupCall struct {
	name   string
	direct []*expr.Expr
	// order has the values themselves, and not their sort keys.
	order  []expr.SortKey
	filter *expr.Expr
}

func (c groupCall) exprs() []*expr.Expr {
	return append(slices.Concat(c.direct, logical.SortExprs(c.order)), c.filter)
}

// withinGroup binds a call with WITHIN GROUP, and returns its value after grouping.
func (x *exprBinder) withinGroup(e *syntax.Call) (_ *expr.Expr, err error) {
	hypothetical := slices.Contains(hypotheticalAggregates, e.Name)
	switch {
	case x.binder.typed.Dialect == syntax.MySQL:
		return nil, unsupported(e.Name + " with WITHIN GROUP and without OVER")
	case !hypothetical && !(expr.Aggregate{Name: e.Name}).IsOrderedSet():
		return nil, kernel.Unsupportedf("%s with WITHIN GROUP is not supported", e.Name)
	case e.Star || e.Distinct || e.OrderBy != nil:
		return nil, fmt.Errorf("%s with WITHIN GROUP takes no *, DISTINCT or second ORDER BY", e.Name)
	case hypothetical && len(e.Args) != len(e.WithinGroup):
		return nil, fmt.Errorf("%s needs one argument for each key of WITHIN GROUP", e.Name)
	case !hypothetical && len(e.WithinGroup) != 1:
		return nil, fmt.Errorf("%s takes one key in WITHIN GROUP", e.Name)
	}
	defer func(ctes []*cte) { x.binder.beforeAggregate = ctes }(x.binder.beforeAggregate)
	x.binder.beforeAggregate = x.binder.ctes
	inner, c := x.binder.inClause(x.scope, "another aggregate"), groupCall{name: e.Name}
	if c.direct, err = inner.bindAll(e.Args); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(inner.subqueries, func(a logical.Attachment) bool { return !a.Single }) {
		return nil, kernel.Unsupportedf("a correlated subquery or a volatile function is not supported as an argument of %s", e.Name)
	}
	// The direct arguments do not decide which query the call belongs to.
	nearest := x.scope.trackLookups()
	for _, item := range e.WithinGroup {
		key, err := inner.bind(item.Expr)
		if err != nil {
			return nil, err
		}
		c.order = append(c.order, expr.SortKey{Expr: key, Desc: item.Desc, NullsFirst: item.NullsFirst})
	}
	if c.filter, err = inner.optionalCondition(e.Filter); err != nil {
		return nil, err
	}
	g, err := x.groupingFor(nearest(), inner)
	switch {
	case err != nil:
		return nil, err
	case g != x.grouping && !expr.All(c.direct, (*expr.Expr).IsConstant):
		return nil, kernel.Unsupportedf("%s of an enclosing query's columns is not supported with an argument that is not a constant", e.Name)
	case slices.ContainsFunc(g.callIDs, logical.ColumnsOf(c.exprs()...).Has):
		return nil, fmt.Errorf("aggregates are not allowed in %s", inner.clause)
	}
	c.direct = logical.MapExprs(c.direct, g.directArgument)
	if hypothetical {
		return g.hypothetical(c)
	}
	a, err := x.binder.typed.OrderedSet(c.name, c.direct, c.order[0].Expr)
	if err != nil {
		return nil, err
	}
	a.Order, a.Filter = c.order, c.filter
	if a.Order[0].Expr, err = x.binder.sortKey(a.Args[0]); err != nil {
		return nil, fmt.Errorf("%s: %w", e.Name, err)
	}
	return g.call(a), nil
}

// directArgument returns what stands for e in the grouping's calls.
func (g *grouping) directArgument(e *expr.Expr) *expr.Expr {
	if e.IsConstant() {
		return e
	}
	for _, known := range g.directArguments {
		if known.value.Key() == e.Key() {
			return known.column
		}
	}
	column := g.binder.columns.New(g.binder.columns.Format(e), e.Type)
	g.directArguments = append(g.directArguments, directArgument{column, e})
	return column
}

// resolveDirectArguments puts each direct argument in its column's place. lift complains of one
// that the keys do not decide. The calls can therefore compute it from any row of a group.
func (g *grouping) resolveDirectArguments(lift func(*expr.Expr) *expr.Expr) {
	for _, arg := range g.directArguments {
		lift(arg.value.Rewrite(func(sub *expr.Expr) *expr.Expr {
			fromOneRow := func(a logical.Attachment) bool { return a.Single && a.Columns().Has(sub.Index) }
			if sub.Op == expr.OpColumn && slices.ContainsFunc(g.from.Attached, fromOneRow) {
				return expr.NullOf(sub.Type)
			}
			return nil
		}))
		ids, values := []int{arg.column.Index}, []*expr.Expr{g.withMasks(arg.value)}
		for i, call := range g.calls {
			g.calls[i] = call.Map(func(e *expr.Expr) *expr.Expr { return logical.Substitute(e, ids, values) })
		}
	}
}

// withMasks makes each key inside e NULL for the grouping sets that lack it.
func (g *grouping) withMasks(e *expr.Expr) *expr.Expr {
	return e.Rewrite(func(sub *expr.Expr) *expr.Expr {
		if g.sets == nil || g.sets.find(sub) < 0 {
			return nil
		}
		if present := g.sets.has(g.sets.number, g.sets.find(sub)); present != nil {
			return logical.Choice(present, sub, nil)
		}
		return sub
	})
}

// hypothetical computes rank and its like by counting the rows before the hypothetical one.
func (g *grouping) hypothetical(c groupCall) (*expr.Expr, error) {
	var before, ties *expr.Expr
	keys := []*expr.Expr{logical.BoolConst(true)}
	for i, key := range c.order {
		less, equal, err := g.binder.typed.Placed(key, c.direct[i])
		if err != nil {
			return nil, err
		}
		sorted, err := g.binder.sortKey(key.Expr)
		if err != nil {
			return nil, err
		}
		before, ties, keys = expr.Or(before, expr.And(ties, less)), expr.And(ties, equal), append(keys, sorted)
	}
	count := countRows
	if c.name == "dense_rank" {
		count = expr.Aggregate{Name: expr.CountKeys, Type: value.Int8Type, Args: keys, Distinct: true}
	}
	if c.name == "cume_dist" {
		before = expr.Or(before, ties)
	}
	if c.filter != nil {
		before = logical.Choice(c.filter, before, nil)
	}
	count.Filter = before
	typed, one, earlier := g.binder.typed, logical.BigintConst(1), g.call(count)
	if c.name == "rank" || c.name == "dense_rank" {
		return typed.Binary("+", earlier, one)
	}
	count.Filter = c.filter
	all := g.call(count)
	var partErr, wholeErr error
	if c.name == "cume_dist" {
		earlier, partErr = typed.Binary("+", earlier, one)
		all, wholeErr = typed.Binary("+", all, one)
	} else {
		all, wholeErr = typed.Call("greatest", []*expr.Expr{all, one})
	}
	if err := cmp.Or(partErr, wholeErr); err != nil {
		return nil, err
	}
	return typed.Binary("/", expr.CastOf(earlier, value.Float8Type), all)
}
