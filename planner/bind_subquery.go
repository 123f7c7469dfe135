package planner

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
	defer func(g *grouping, c *cte) { x.scope.grouping, x.stepping = g, c }(x.scope.grouping, x.stepping)
	x.scope.grouping, x.stepping = x.grouping, nil
	rel, err := x.query(q, x.scope)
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
	if j := logical.JoinOf(rel.node); len(j.Inner) == 1 && len(j.Attached) == 0 {
		if a, ok := j.Inner[0].(*logical.Aggregate); ok && len(a.Groups) == 0 {
			results, _ := x.summarize(a.Input, a.Calls...)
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
	results, _ := x.summarize(firstRows(rel.node, 2), calls...)
	several := expr.Compare(expr.OpGt, results[0], logical.BigintConst(1))
	return logical.MapExprs(results[1:], func(e *expr.Expr) *expr.Expr {
		picked := logical.Choice(several, expr.Fail("more than one row returned by a subquery used as an expression", e.Type), e)
		if x.typed.Dialect == syntax.MySQL {
			return typing.PickedLabel(picked, e.Type)
		}
		return picked
	}), nil
}

// firstRows cuts an uncorrelated subquery of which so many rows tell enough.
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
		count, _ := x.summarize(firstRows(n, 1), countRows)
		return expr.Compare(expr.OpGt, count[0], logical.BigintConst(0))
	}
	_, found := x.summarize(n)
	return found
}

// summarize attaches the aggregates of a subquery's rows, and returns their
// values. For a correlated one, found tells whether it has rows.
func (x *exprBinder) summarize(rows logical.Node, calls ...expr.Aggregate) (results []*expr.Expr, found *expr.Expr) {
	g := &grouping{binder: x.binder, from: logical.JoinOf(rows)}
	for _, call := range calls {
		results = append(results, g.call(call))
	}
	a := logical.Attachment{Kind: exec.Left, Single: true}
	if free := logical.FreeColumns(g.node()); len(free) > 0 {
		if a.Single, a.Conds = false, g.byCorrelation(free); a.Conds == nil {
			a = x.dependent(g.from, free, g.over)
		}
		found = expr.Not(expr.IsNull(x.columns.Ref(g.groupIDs[0])))
		for i, call := range calls {
			results[i] = logical.OrEmpty(found, results[i], call)
		}
	}
	a.Right = g.node()
	x.marks = append(x.marks, a)
	return results, found
}

// byCorrelation handles the commonest correlated subquery: one member's tables,
// tied to the outer row by equalities. It groups by their inner sides, so that
// the member may do the grouping, and returns the conditions to join on, or nil.
func (g *grouping) byCorrelation(free logical.ColumnSet) (on []*expr.Expr) {
	rest, pulled := pullConds(g.from, free)
	if rest == nil || len(rest.Attached) > 0 || logical.OwnColumns(g.node()).Overlaps(free) {
		return nil
	}
	for _, in := range rest.Inner {
		if s, ok := in.(*logical.Scan); !ok || s.Member != rest.Inner[0].(*logical.Scan).Member {
			return nil
		}
	}
	outer, inner, others := logical.Equalities(pulled, free, rest.Columns())
	if len(inner) == 0 || slices.ContainsFunc(others, func(c *expr.Expr) bool { return !free.Covers(c) }) {
		return nil
	}
	g.from = rest
	for i, key := range inner {
		on = append(on, expr.Compare(expr.OpEq, outer[i], g.addKey(key)))
	}
	return append(on, others...)
}

// over moves g onto decorrelated rows, with a group for each row of their domain.
func (g *grouping) over(rows logical.Node, d binding) (number *expr.Expr) {
	g.from = logical.JoinOf(rows)
	for i, call := range g.calls {
		g.calls[i] = call.Map(d.rewrite)
	}
	return g.addKey(d.number())
}

// feeding divides attachments into those that the columns wanted depend on, and
// the rest.
func feeding(all []logical.Attachment, wanted logical.ColumnSet) (feed, rest []logical.Attachment) {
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
