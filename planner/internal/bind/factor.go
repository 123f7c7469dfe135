package bind

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// factored splits a condition at its ANDs, and takes out of each OR what all of its
// branches ask for, such as the equality that joins two tables.
//
// It is no pass of package rewrite, because binding itself looks for the equalities
// that it uncovers: to join a subquery by them, and to make band joins.
func factored(cond *expr.Expr) (all []*expr.Expr) {
	for _, c := range expr.Conjuncts(cond) {
		if c.Op != expr.OpOr {
			all = append(all, c)
			continue
		}
		common := expr.Conjuncts(c.Args[0])
		for _, branch := range c.Args[1:] {
			terms := expr.Conjuncts(branch)
			common = slices.DeleteFunc(common, func(e *expr.Expr) bool { return !holdsTerm(terms, e) })
		}
		isCommon := func(e *expr.Expr) bool { return holdsTerm(common, e) }
		rest := logical.MapExprs(c.Args, func(branch *expr.Expr) *expr.Expr {
			return expr.And(slices.DeleteFunc(expr.Conjuncts(branch), isCommon)...)
		})
		all = append(all, common...)
		// A branch with nothing left is true, and so is the rest of the OR.
		if !slices.Contains(rest, nil) {
			all = append(all, expr.Or(rest...))
		}
	}
	return all
}

// holdsTerm reports whether e is among terms. An equality may be either way round.
func holdsTerm(terms []*expr.Expr, e *expr.Expr) bool {
	if len(terms) == 0 {
		return false
	}
	keys := []string{e.Key()}
	if e.Op == expr.OpEq {
		keys = append(keys, expr.Compare(expr.OpEq, e.Args[1], e.Args[0]).Key())
	}
	return slices.ContainsFunc(terms, func(t *expr.Expr) bool { return slices.Contains(keys, t.Key()) })
}
