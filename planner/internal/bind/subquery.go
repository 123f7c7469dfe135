package bind

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// A subquery in an expression becomes an attachment that has at most one row
// for each outer row, and an expression over that row. So it runs once,
// however many outer rows there are.

var countRows = expr.Aggregate{Name: "count", Type: value.Int8Type}

// subquery binds a query inside an expression, which must have so many columns
// unless width is 0.
func (x *exprBinder) subquery(q *syntax.Query, width int) (*relation, error) {
	grouping, recursing := x.scope.grouping, x.binder.recursing
	defer func() { x.scope.grouping, x.binder.recursing = grouping, recursing }()
	x.scope.grouping, x.binder.recursing = x.grouping, nil
	rel, err := x.binder.query(q, x.scope)
	if err == nil && width > 0 && len(rel.fields) != width {
		err = fmt.Errorf("the subquery has %d columns, and needs %d", len(rel.fields), width)
	}
	return rel, err
}

// scalar binds a subquery that stands for one row of values.
func (x *exprBinder) scalar(q *syntax.Query, width int) ([]*expr.Expr, error) {
	rel, err := x.subquery(q, width)
	if err != nil {
		return nil, err
	}
	// A lone aggregate has one row, or none if HAVING drops it, so rows need no counting.
	if j := logical.JoinOf(rel.node); len(j.Inner) == 1 && len(j.Attached) == 0 {
		if a, ok := j.Inner[0].(*logical.Aggregate); ok && len(a.Groups) == 0 {
			results, _ := x.attachAggregates(a.Input, a.Calls...)
			return logical.MapExprs(rel.exprs(), func(e *expr.Expr) *expr.Expr {
				if len(j.Conds) > 0 {
					e = logical.Choice(expr.And(j.Conds...), e, nil)
				}
				return logical.Substitute(e, a.CallIDs, results)
			}), nil
		}
	}
	calls := []expr.Aggregate{countRows}
	for _, e := range rel.exprs() {
		calls = append(calls, expr.Aggregate{Name: "first", Type: e.Type, Args: []*expr.Expr{e}})
	}
	results, _ := x.attachAggregates(firstRows(rel.node, 2), calls...)
	several := expr.Compare(expr.OpGt, results[0], logical.BigintConst(1))
	return logical.MapExprs(results[1:], func(e *expr.Expr) *expr.Expr {
		picked := logical.Choice(several, expr.Fail("more than one row returned by a subquery used as an expression", e.Type), e)
		if x.binder.typed.Dialect == syntax.MySQL {
			return typing.PickedLabel(picked, e.Type)
		}
		return picked
	}), nil
}

// firstRows limits an uncorrelated subquery to the count of rows that decide its result.
func firstRows(n logical.Node, count int64) logical.Node {
	if _, cut := n.(*logical.Top); cut || len(logical.FreeColumns(n)) > 0 {
		return n
	}
	return &logical.Top{Input: n, Limit: logical.BigintConst(count), Needed: logical.BigintConst(count)}
}

func (x *exprBinder) exists(q *syntax.Query) (*expr.Expr, error) {
	rel, err := x.subquery(q, 0)
	if err != nil {
		return nil, err
	}
	n := rel.node
	// Neither an order nor a positive limit changes whether there is a row.
	if t, ok := n.(*logical.Top); ok && t.Offset == nil {
		if t.Limit == nil {
			n = t.Input
		} else if v, known := logical.Literal(t.Limit); known && v.Int > 0 {
			n = t.Input
		}
	}
	return x.hasRows(n), nil
}

func (x *exprBinder) hasRows(n logical.Node) *expr.Expr {
	if len(logical.FreeColumns(n)) == 0 {
		count, _ := x.attachAggregates(firstRows(n, 1), countRows)
		return expr.Compare(expr.OpGt, count[0], logical.BigintConst(0))
	}
	_, found := x.attachAggregates(n)
	return found
}

// attachAggregates attaches the aggregates of a subquery's rows, and returns their
// values. For a correlated one, found tells whether it has rows.
func (x *exprBinder) attachAggregates(rows logical.Node, calls ...expr.Aggregate) (results []*expr.Expr, found *expr.Expr) {
	g := &grouping{binder: x.binder, from: logical.JoinOf(rows)}
	for _, call := range calls {
		results = append(results, g.call(call))
	}
	free := logical.FreeColumns(g.node())
	if len(free) == 0 {
		x.subqueries = append(x.subqueries, logical.Attachment{Kind: exec.Left, Right: g.node(), Single: true})
		return results, nil
	}
	x.subqueries = append(x.subqueries, g.attachCorrelated(free))
	found = expr.Not(expr.IsNull(x.binder.columns.Ref(g.groupIDs[0])))
	for i, call := range calls {
		results[i] = logical.OrEmpty(found, results[i], call)
	}
	return results, found
}

// splitByUse divides attachments into those that the columns wanted depend on, and
// the rest.
func splitByUse(all []logical.Attachment, wanted logical.ColumnSet) (feed, rest []logical.Attachment) {
	for _, a := range slices.Backward(all) {
		if a.Columns().Overlaps(wanted) {
			feed = slices.Insert(feed, 0, a)
			wanted = wanted.With(a.Reads())
		} else {
			rest = slices.Insert(rest, 0, a)
		}
	}
	return feed, rest
}
