package bind

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// opposite gives the comparison that is true where another is false.
var opposite = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}

// valueOperators lists the operators that give no boolean.
var valueOperators = []string{"+", "-", "*", "/", "%", "^", "&", "|", "#", "||", "->", "->>", "#>", "#>>"}

// asQuantified returns e as a comparison with ANY or ALL of a subquery, or nil.
// It also returns an operator that no ANY or ALL can follow, for quantified to reject.
func asQuantified(e syntax.Expr) *syntax.Quantified {
	switch e := e.(type) {
	case *syntax.In:
		if e.Query == nil {
			return nil
		}
		if e.Not {
			return &syntax.Quantified{Op: "<>", All: true, Arg: e.Arg, Query: e.Query}
		}
		return &syntax.Quantified{Op: "=", Arg: e.Arg, Query: e.Query}
	case *syntax.Quantified:
		if sub, ok := e.Array.(*syntax.ArraySubquery); ok && opposite[e.Op] != "" {
			return &syntax.Quantified{Op: e.Op, All: e.All, Arg: e.Arg, Query: sub.Query}
		}
		if e.Query != nil || slices.Contains(valueOperators, e.Op) {
			return e
		}
	}
	return nil
}

// operands binds both sides of a comparison with a subquery.
func (x *exprBinder) operands(e *syntax.Quantified) (args []*expr.Expr, rel *relation, err error) {
	if args, err = x.row(e.Arg, 1); err == nil {
		rel, err = x.subquery(e.Query, len(args))
	}
	return args, rel, err
}

// quantified binds a comparison with ANY or ALL of a subquery.
func (x *exprBinder) quantified(e *syntax.Quantified) (*expr.Expr, error) {
	op := e.Op
	if slices.Contains(valueOperators, op) {
		return nil, fmt.Errorf("ANY and ALL need an operator that gives a boolean, not %s", op)
	}
	if opposite[op] == "" {
		return nil, unsupported(fmt.Sprintf("the operator %s with ANY or ALL of a subquery", op))
	}
	if e.All {
		op = opposite[op]
	}
	args, rel, err := x.operands(e)
	if err != nil {
		return nil, err
	}
	test, err := x.compareRows(op, args, rel.exprs())
	if err != nil {
		return nil, err
	}
	switch plain := len(args) == 1 && isComparison(test); {
	case plain && op != "=":
		test = x.anyByExtremes(test, rel.node)
	case plain && len(logical.FreeColumns(rel.node, test.Args[1])) == 0:
		test = x.anyByLookup(test, rel.node)
	default:
		test = x.anyRow(test, args, rel.node)
	}
	return negated(e.All)(test, nil)
}

func isComparison(e *expr.Expr) bool { return e.Op >= expr.OpEq && e.Op <= expr.OpGe }

// anyByLookup looks up the left side of an equality among the distinct values of its right.
func (x *exprBinder) anyByLookup(test *expr.Expr, rows logical.Node) *expr.Expr {
	g := &grouping{binder: x.binder, from: logical.JoinOf(rows)}
	a := logical.Attachment{Kind: exec.Mark, Key: test.Args[0], Value: g.addKey(test.Args[1])}
	mark := x.binder.columns.New(x.binder.columns.Format(a.Key)+" IN (subquery)", value.BoolType)
	a.Right, a.Mark = g.node(), mark.Index
	x.subqueries = append(x.subqueries, a)
	return mark
}

// falseOrUnknown is what ANY gives when no row passes. That is NULL if there were fewer
// values than rows, since some value was NULL then.
func falseOrUnknown(rows, values *expr.Expr) *expr.Expr {
	return logical.Choice(expr.Compare(expr.OpEq, rows, values), logical.BoolConst(false), nil)
}

// anyByExtremes tests an inequality against the least and greatest value only.
func (x *exprBinder) anyByExtremes(test *expr.Expr, rows logical.Node) *expr.Expr {
	l, r := test.Args[0], test.Args[1]
	calls := []expr.Aggregate{countRows, logical.AggregateOf("count", r)}
	if test.Op != expr.OpLt && test.Op != expr.OpLe {
		calls = append(calls, logical.AggregateOf("min", r))
	}
	if test.Op != expr.OpGt && test.Op != expr.OpGe {
		calls = append(calls, logical.AggregateOf("max", r))
	}
	results, _ := x.attachAggregates(rows, calls...)
	passes := logical.MapExprs(results[2:], func(extreme *expr.Expr) *expr.Expr { return expr.Compare(test.Op, l, extreme) })
	return expr.And(expr.Compare(expr.OpGt, results[0], logical.BigintConst(0)), expr.Or(append(passes, falseOrUnknown(results[0], results[1]))...))
}

// anyRow tests each of the subquery's rows against args.
func (x *exprBinder) anyRow(test *expr.Expr, args []*expr.Expr, rows logical.Node) *expr.Expr {
	// An argument may be a group key of the outer query, whose own columns are gone after
	// the grouping. So a column stands in for it here, and it is computed outside.
	var ids []int
	var outer []*expr.Expr
	test = test.Rewrite(func(sub *expr.Expr) *expr.Expr {
		isArg := slices.ContainsFunc(args, func(arg *expr.Expr) bool { return arg.Op == sub.Op && arg.Key() == sub.Key() })
		if !isArg || sub.IsConstant() || sub.Op == expr.OpColumn {
			return nil
		}
		standIn := x.binder.columns.New(x.binder.columns.Format(sub), sub.Type)
		ids = append(ids, standIn.Index)
		outer = append(outer, sub)
		return standIn
	})
	results, _ := x.attachAggregates(rows, countRows, logical.AggregateOf("count", test), logical.AggregateOf("bool_or", test))
	last := &x.subqueries[len(x.subqueries)-1]
	*last = last.MapExprs(func(e *expr.Expr) *expr.Expr { return logical.Substitute(e, ids, outer) })
	return logical.Choice(results[2], logical.BoolConst(true), falseOrUnknown(results[0], results[1]))
}

// semiJoin filters j by IN (subquery), where unknown is as good as false. An
// uncorrelated subquery's distinct values join j, so that either side may drive.
func (x *exprBinder) semiJoin(j *logical.Join, e *syntax.Quantified) error {
	args, rel, err := x.operands(e)
	if err != nil {
		return err
	}
	test, err := x.compareRows("=", args, rel.exprs())
	if err != nil {
		return err
	}
	conds := expr.Conjuncts(test)
	if len(logical.FreeColumns(rel.node, rel.exprs()...)) > 0 || slices.ContainsFunc(conds, func(c *expr.Expr) bool { return c.Op != expr.OpEq }) {
		rows := logical.JoinOf(rel.node)
		rows.Conds = append(rows.Conds, conds...)
		j.Conds = append(j.Conds, x.hasRows(rows))
		return nil
	}
	g := &grouping{binder: x.binder, from: logical.JoinOf(rel.node)}
	for _, c := range conds {
		j.Conds = append(j.Conds, expr.Compare(expr.OpEq, c.Args[0], g.addKey(c.Args[1])))
	}
	values := g.node()
	x.binder.semiJoins[values] = true
	j.Inner = append(j.Inner, values)
	return nil
}
