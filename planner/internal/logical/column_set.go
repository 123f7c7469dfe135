package logical

import (
	"maps"
	"slices"

	"github.com/mediator/mediator/internal/expr"
)

// ColumnSet is a set of column numbers.
type ColumnSet map[int]bool

// SetOf returns the set of ids.
func SetOf(ids ...int) ColumnSet {
	set := make(ColumnSet, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// ColumnsOf returns the columns that exprs read. Nil ones read none.
func ColumnsOf(exprs ...*expr.Expr) ColumnSet {
	set := ColumnSet{}
	set.AddColumnsOf(exprs...)
	return set
}

// AddColumnsOf adds the columns that exprs read to s.
func (s ColumnSet) AddColumnsOf(exprs ...*expr.Expr) {
	for _, e := range exprs {
		e.Walk(func(sub *expr.Expr) bool {
			if sub.Op == expr.OpColumn {
				s[sub.Index] = true
			}
			return true
		})
	}
}

// With returns a new set that holds the columns of s and of others.
func (s ColumnSet) With(others ...ColumnSet) ColumnSet {
	out := make(ColumnSet, len(s))
	maps.Copy(out, s)
	for _, o := range others {
		maps.Copy(out, o)
	}
	return out
}

// Without returns a new set that holds the columns of s that other lacks.
func (s ColumnSet) Without(other ColumnSet) ColumnSet {
	out := maps.Clone(s)
	maps.DeleteFunc(out, func(id int, _ bool) bool { return other[id] })
	return out
}

// Overlaps reports whether s and other share a column.
func (s ColumnSet) Overlaps(other ColumnSet) bool {
	for id := range s {
		if other[id] {
			return true
		}
	}
	return false
}

// Has reports whether id is in s.
func (s ColumnSet) Has(id int) bool { return s[id] }

// Covers reports whether e reads only columns of s. Every set covers a constant.
func (s ColumnSet) Covers(e *expr.Expr) bool {
	covered := true
	e.Walk(func(sub *expr.Expr) bool {
		covered = covered && (sub.Op != expr.OpColumn || s[sub.Index])
		return covered
	})
	return covered
}

// Split divides conds into those that s covers and the rest.
func (s ColumnSet) Split(conds []*expr.Expr) (inside, outside []*expr.Expr) {
	for _, c := range conds {
		if s.Covers(c) {
			inside = append(inside, c)
		} else {
			outside = append(outside, c)
		}
	}
	return inside, outside
}

// Sorted lists the columns of s in order.
func (s ColumnSet) Sorted() []int { return slices.Sorted(maps.Keys(s)) }
