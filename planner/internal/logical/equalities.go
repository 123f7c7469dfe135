package logical

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// Equalities divides conds into pairs of join keys, one from each side, and the rest.
func Equalities(conds []*expr.Expr, left, right ColumnSet) (leftKeys, rightKeys, rest []*expr.Expr) {
	for _, c := range conds {
		if c.Op == expr.OpEq && !c.Args[0].IsConstant() && !c.Args[1].IsConstant() {
			l, r := c.Args[0], c.Args[1]
			if !left.Covers(l) {
				l, r = r, l
			}
			if left.Covers(l) && right.Covers(r) {
				leftKeys = append(leftKeys, l)
				rightKeys = append(rightKeys, r)
				continue
			}
		}
		rest = append(rest, c)
	}
	return leftKeys, rightKeys, rest
}

// ExactlyEqual reports whether equal values of a kind cannot be told apart. The
// decimals 1.0 and 1.00 can.
func ExactlyEqual(k value.Kind) bool {
	return k != value.Float && k != value.Decimal && k != value.Interval && k != value.JSON
}

// PlainColumn returns the column that e reads if e has that column's very values,
// and otherwise nil.
func PlainColumn(e *expr.Expr) *expr.Expr {
	if c := e.BareColumn(); c != nil && c.Type.Kind == e.Type.Kind {
		return c
	}
	return nil
}

// equalColumns returns the two columns that cond equates, if either can stand for
// the other.
func equalColumns(cond *expr.Expr) (a, b int, ok bool) {
	if cond.Op != expr.OpEq {
		return 0, 0, false
	}
	l, r := PlainColumn(cond.Args[0]), PlainColumn(cond.Args[1])
	if l == nil || r == nil || l.Index == r.Index {
		return 0, 0, false
	}
	return l.Index, r.Index, ExactlyEqual(l.Type.Kind)
}

// Classes maps a column to all those that conditions make equal to it, itself
// included, in order. A column that equals no other is absent.
type Classes map[int][]int

// ClassesOf follows the equalities among conds.
func ClassesOf(conds []*expr.Expr) Classes {
	all := Classes{}
	for _, c := range conds {
		if a, b, ok := equalColumns(c); ok && !all.equal(a, b) {
			merged := SetOf(slices.Concat(all[a], all[b], []int{a, b})...).Sorted()
			for _, id := range merged {
				all[id] = merged
			}
		}
	}
	return all
}

func (c Classes) equal(a, b int) bool { return slices.Contains(c[a], b) }

// Implies reports whether cond equates two columns of one class.
func (c Classes) Implies(cond *expr.Expr) bool {
	a, b, ok := equalColumns(cond)
	return ok && c.equal(a, b)
}
