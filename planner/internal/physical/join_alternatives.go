package physical

import (
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// maxAlternatives bounds the hash tables of one join.
const maxAlternatives = 16

// alternativeKeys lets a join without a plain equality still hash. It returns lists of
// keys such that rows which pass conds are equal in one of the lists, or nil.
func alternativeKeys(conds []*expr.Expr, left, right logical.ColumnSet) []exec.Keys {
	for _, c := range conds {
		branches := branchesOf(c)
		var lists []exec.Keys
		for _, branch := range branches {
			if l, r, _ := logical.Equalities(expr.Conjuncts(branch), left, right); l != nil {
				lists = append(lists, exec.Keys{Left: l, Right: r})
			}
		}
		if len(lists) == len(branches) && len(lists) > 0 && len(lists) <= maxAlternatives {
			return lists
		}
	}
	return nil
}

// branchesOf returns conditions of which one is true whenever cond is, or nil.
func branchesOf(cond *expr.Expr) []*expr.Expr {
	equal := func(l, r *expr.Expr) *expr.Expr { return expr.Compare(expr.OpEq, l, r) }
	switch cond.Op {
	case expr.OpOr:
		return cond.Args
	case expr.OpIn:
		return logical.MapExprs(cond.Args[1:], func(item *expr.Expr) *expr.Expr { return equal(cond.Args[0], item) })
	case expr.OpSame:
		// The operands are equal, or both are NULL.
		trueIfNull := func(e *expr.Expr) *expr.Expr { return logical.Choice(expr.IsNull(e), logical.BoolConst(true), nil) }
		l, r := cond.Args[0], cond.Args[1]
		return []*expr.Expr{equal(l, r), equal(trueIfNull(l), trueIfNull(r))}
	}
	return nil
}
