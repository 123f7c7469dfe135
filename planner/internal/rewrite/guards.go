package rewrite

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// A guard is a constant condition under which a query's condition implies an index's.
// An index of the rows with x > 10 serves a query for x > $1 under the guard $1 >= 10.

// findGuard returns a guard under which one of conds implies want, or nil. It passes
// over guards that are known to be false.
func findGuard(conds []*expr.Expr, want *expr.Expr) *expr.Expr {
	for _, given := range conds {
		guard := guardFor(given, want)
		if guard == nil {
			continue
		}
		if v, known := logical.Literal(guard); !known || v.Int == 1 {
			return guard
		}
	}
	return nil
}

// guardFor returns a guard under which given implies want, or nil.
func guardFor(given, want *expr.Expr) *expr.Expr {
	if isColumnNotNull(want) && given.RejectsNull(logical.ColumnsOf(want).Has) {
		return logical.BoolConst(true)
	}
	g, ok := logical.BoundOf(given)
	if !ok {
		return nil
	}
	if g.Op == expr.OpIn {
		return holdsAt(want, g)
	}
	w, ok := logical.BoundOf(want)
	if !ok || w.Op == expr.OpIn || w.Lower() != g.Lower() || w.Operand.Key() != g.Operand.Key() {
		return nil
	}
	// The given limit must lie within the wanted one.
	greater, less := g.Values[0], w.Values[0]
	if !g.Lower() {
		greater, less = less, greater
	}
	if w.Strict() && !g.Strict() {
		return expr.Compare(expr.OpGt, greater, less)
	}
	return expr.Compare(expr.OpGe, greater, less)
}

func isColumnNotNull(e *expr.Expr) bool {
	return e.Op == expr.OpNot && e.Args[0].Op == expr.OpIsNull && e.Args[0].Args[0].Op == expr.OpColumn
}

// holdsAt returns want at each of the values that g allows its operand, or nil if
// want depends on more than that operand.
func holdsAt(want *expr.Expr, g logical.Bound) *expr.Expr {
	key := g.Operand.Key()
	if g.Operand.Op == expr.OpCollate && matchesPattern(want) {
		// Text that a collation calls equal, such as 'a' and 'a ', can differ to LIKE.
		return nil
	}
	guards := make([]*expr.Expr, len(g.Values))
	for i, v := range g.Values {
		guards[i] = want.Rewrite(func(sub *expr.Expr) *expr.Expr {
			if sub.Key() == key {
				return v
			}
			return nil
		})
		if !guards[i].IsConstant() || guards[i].CanFail() && !v.CanFail() {
			return nil
		}
	}
	return expr.And(guards...)
}

func matchesPattern(e *expr.Expr) (found bool) {
	e.Walk(func(sub *expr.Expr) bool {
		found = found || sub.Op == expr.OpLike
		return !found
	})
	return found
}
