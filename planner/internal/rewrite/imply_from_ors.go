package rewrite

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// implyFromOrs adds what an OR over several inputs of a join asks of each one alone,
// so that the input can be filtered before the join. From
//
//	a.x = 1 AND b.y = 2 OR a.x = 3 AND b.y = 4
//
// follow a.x = 1 OR a.x = 3, and b.y = 2 OR b.y = 4.
func implyFromOrs(_ *rewriter, n logical.Node) logical.Node {
	j, ok := n.(*logical.Join)
	if !ok || !slices.ContainsFunc(j.Conds, isOr) {
		return n
	}
	early, late := innerConds(j)
	var implied []*expr.Expr
	for _, c := range early {
		if !isOr(c) {
			continue
		}
		for _, in := range j.Inner {
			if alone := askedOf(in.Columns(), c); alone != nil {
				implied = append(implied, alone)
			}
		}
	}
	return withConds(j, early, implied, late)
}

func isOr(e *expr.Expr) bool { return e.Op == expr.OpOr }

// askedOf returns what an OR asks of columns alone. It returns nil if a branch asks
// nothing of them, or if the OR reads nothing else anyway.
func askedOf(columns logical.ColumnSet, or *expr.Expr) *expr.Expr {
	if columns.Covers(or) {
		return nil
	}
	// A term that can fail must not run on rows that the join would have dropped.
	unfit := func(e *expr.Expr) bool { return e.IsConstant() || e.CanFail() }
	branches := make([]*expr.Expr, len(or.Args))
	for i, branch := range or.Args {
		terms, _ := columns.Split(expr.Conjuncts(branch))
		branches[i] = expr.And(slices.DeleteFunc(terms, unfit)...)
		if branches[i] == nil {
			return nil
		}
	}
	return expr.Or(branches...)
}
