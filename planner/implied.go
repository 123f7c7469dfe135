package planner

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// notNulls returns IS NOT NULL for the tables' nullable columns that conds
// equate with another member's: rows that cannot join need not be sent.
func (p *builder) notNulls(inputs []logical.Node, conds []*expr.Expr) (implied []*expr.Expr) {
	for _, c := range conds {
		if c.Op != expr.OpEq {
			continue
		}
		for i, side := range c.Args {
			own, other := side.BareColumn(), c.Args[1-i].BareColumn()
			if own == nil || other == nil || own.Type.Home == other.Type.Home {
				continue
			}
			if column, ok := p.columns.Stored(own.Index); ok && !column.NotNull && slices.Contains(inputs, logical.Node(p.columns.At(own.Index).Scan)) {
				implied = append(implied, expr.Not(expr.IsNull(own)))
			}
		}
	}
	return logical.DistinctExprs(implied)
}

// guardFor returns a constant condition under which given implies want, or nil.
func guardFor(given, want *expr.Expr) *expr.Expr {
	if want.Op == expr.OpNot && want.Args[0].Op == expr.OpIsNull && want.Args[0].Args[0].Op == expr.OpColumn &&
		given.RejectsNull(logical.ColumnsOf(want).Has) {
		return expr.Const(value.OfBool(true), value.BoolType)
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
	inner, outer := g.Values[0], w.Values[0]
	if !g.Lower() {
		inner, outer = outer, inner
	}
	if w.Strict() && !g.Strict() {
		return expr.Compare(expr.OpGt, inner, outer)
	}
	return expr.Compare(expr.OpGe, inner, outer)
}

// holdsAt returns want at each of the values to which g pins its operand, or
// nil if want depends on more than that operand.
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
