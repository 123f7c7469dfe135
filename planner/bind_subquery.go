package planner

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// A subquery in an expression becomes an attachment that has at most one row
// for each outer row, and an expression over that row. So it runs once,
// however many outer rows there are.

var countRows = expr.Aggregate{Name: "count", Type: value.Int8Type}

func boolConst(v bool) *expr.Expr { return expr.Const(value.OfBool(v), value.BoolType) }

func bigConst(n int64) *expr.Expr { return expr.Const(value.OfInt(n), value.Int8Type) }

// choice is CASE WHEN cond THEN yes ELSE no END, for two values of one type.
// A nil no is NULL.
func choice(cond, yes, no *expr.Expr) *expr.Expr {
	if no == nil {
		no = expr.Const(value.Value{}, yes.Type)
	}
	return &expr.Expr{Op: expr.OpCase, Type: no.Type, Args: []*expr.Expr{cond, yes, no}}
}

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
	if j := joinOf(rel.node); len(j.inputs) == 1 && len(j.attached) == 0 {
		if a, ok := j.inputs[0].(*aggregate); ok && len(a.groups) == 0 {
			results, _ := x.summarize(a.input, a.calls...)
			return mapped(rel.exprs(), func(e *expr.Expr) *expr.Expr {
				if len(j.conds) > 0 {
					e = choice(expr.And(j.conds...), e, nil)
				}
				return substitute(e, a.callIDs, results)
			}), nil
		}
	}
	calls := []expr.Aggregate{countRows}
	for _, e := range rel.exprs() {
		calls = append(calls, expr.Aggregate{Name: "first", Type: e.Type, Args: []*expr.Expr{e}})
	}
	results, _ := x.summarize(firstRows(rel.node, 2), calls...)
	several := expr.Compare(expr.OpGt, results[0], bigConst(1))
	return mapped(results[1:], func(e *expr.Expr) *expr.Expr {
		picked := choice(several, expr.Fail("more than one row returned by a subquery used as an expression", e.Type), e)
		if x.typed.Dialect == syntax.MySQL {
			return typing.PickedLabel(picked, e.Type)
		}
		return picked
	}), nil
}

// firstRows cuts an uncorrelated subquery of which so many rows tell enough.
func firstRows(n node, count int64) node {
	if _, cut := n.(*top); cut || len(freeColumns(n)) > 0 {
		return n
	}
	return &top{input: n, limit: bigConst(count), need: bigConst(count)}
}

func (x *exprBinder) exists(q *syntax.Query) (*expr.Expr, error) {
	rel, err := x.subquery(q, 0)
	if err != nil {
		return nil, err
	}
	n := rel.node
	if t, ok := n.(*top); ok && t.offset == nil {
		if t.limit == nil {
			n = t.input
		} else if v, known := literal(t.limit); known && v.Int > 0 {
			n = t.input
		}
	}
	return x.hasRows(n), nil
}

func (x *exprBinder) hasRows(n node) *expr.Expr {
	if len(freeColumns(n)) == 0 {
		count, _ := x.summarize(firstRows(n, 1), countRows)
		return expr.Compare(expr.OpGt, count[0], bigConst(0))
	}
	_, found := x.summarize(n)
	return found
}

// summarize attaches the aggregates of a subquery's rows, and returns their
// values. For a correlated one, found tells whether it has rows.
func (x *exprBinder) summarize(rows node, calls ...expr.Aggregate) (results []*expr.Expr, found *expr.Expr) {
	g := &grouping{binder: x.binder, from: joinOf(rows)}
	for _, call := range calls {
		results = append(results, g.call(call))
	}
	a := attachment{kind: exec.Left, single: true}
	if free := freeColumns(g.node()); len(free) > 0 {
		if a.single, a.conds = false, g.byCorrelation(free); a.conds == nil {
			a = x.dependent(g.from, free, g.over)
		}
		found = expr.Not(expr.IsNull(x.ref(g.groupIDs[0])))
		for i, call := range calls {
			results[i] = orEmpty(found, results[i], call)
		}
	}
	a.right = g.node()
	x.marks = append(x.marks, a)
	return results, found
}

// orEmpty is an aggregate's result where its group was found, and elsewhere
// its value over no rows.
func orEmpty(found, result *expr.Expr, call expr.Aggregate) *expr.Expr {
	if empty := call.Empty(); !empty.IsNull() {
		return choice(found, result, expr.Const(empty, call.Type))
	}
	return result
}

// byCorrelation handles the commonest correlated subquery: one member's tables,
// tied to the outer row by equalities. It groups by their inner sides, so that
// the member may do the grouping, and returns the conditions to join on, or nil.
func (g *grouping) byCorrelation(free columnSet) (on []*expr.Expr) {
	rest, pulled := pullConds(g.from, free)
	if rest == nil || len(rest.attached) > 0 || ownColumns(g.node()).meets(free) {
		return nil
	}
	for _, in := range rest.inputs {
		if s, ok := in.(*scan); !ok || s.member != rest.inputs[0].(*scan).member {
			return nil
		}
	}
	outer, inner, others := equalities(pulled, free, rest.provides())
	if len(inner) == 0 || slices.ContainsFunc(others, func(c *expr.Expr) bool { return !free.covers(c) }) {
		return nil
	}
	g.from = rest
	for i, key := range inner {
		on = append(on, expr.Compare(expr.OpEq, outer[i], g.addKey(key)))
	}
	return append(on, others...)
}

// over moves g onto decorrelated rows, with a group for each row of their domain.
func (g *grouping) over(rows node, d binding) (number *expr.Expr) {
	g.from = joinOf(rows)
	for i, call := range g.calls {
		g.calls[i] = call.Map(d.rewrite)
	}
	return g.addKey(d.number())
}
