package planner

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// impliedByOrs returns what ORs over several inputs ask of each one alone, so
// that it can be filtered before the join.
func impliedByOrs(inputs []logical.Node, conds []*expr.Expr) (implied []*expr.Expr) {
	for _, c := range conds {
		for i := 0; c.Op == expr.OpOr && i < len(inputs); i++ {
			own := inputs[i].Columns()
			branches := logical.MapExprs(c.Args, func(branch *expr.Expr) *expr.Expr {
				inside, _ := own.Split(expr.Conjuncts(branch))
				return expr.And(slices.DeleteFunc(inside, func(e *expr.Expr) bool { return e.IsConstant() || e.CanFail() })...)
			})
			if !own.Covers(c) && !slices.Contains(branches, nil) {
				implied = append(implied, expr.Or(branches...))
			}
		}
	}
	return implied
}

// maxAlternatives bounds the hash tables of one join.
const maxAlternatives = 16

// alternatives returns lists of keys such that rows which pass conds are equal
// in one of them, or nil.
func alternatives(conds []*expr.Expr, left, right logical.ColumnSet) (lists []exec.Keys) {
	for _, c := range conds {
		var branches []*expr.Expr
		switch c.Op {
		case expr.OpOr:
			branches = c.Args
		case expr.OpIn:
			branches = logical.MapExprs(c.Args[1:], func(item *expr.Expr) *expr.Expr { return expr.Compare(expr.OpEq, c.Args[0], item) })
		case expr.OpSame:
			ifNull := logical.MapExprs(c.Args, func(e *expr.Expr) *expr.Expr { return logical.Choice(expr.IsNull(e), logical.BoolConst(true), nil) })
			branches = []*expr.Expr{expr.Compare(expr.OpEq, c.Args[0], c.Args[1]), expr.Compare(expr.OpEq, ifNull[0], ifNull[1])}
		}
		lists = nil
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
