package logical

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
)

// Bound is a condition that compares an operand with constants, turned so that the
// operand comes first.
type Bound struct {
	// Op is an inequality, or expr.OpIn, which stands for equality too.
	Op      expr.Op
	Operand *expr.Expr
	Values  []*expr.Expr
}

// mirrored gives the comparison that means the same with its operands swapped.
var mirrored = map[expr.Op]expr.Op{
	expr.OpEq: expr.OpEq, expr.OpLt: expr.OpGt, expr.OpLe: expr.OpGe, expr.OpGt: expr.OpLt, expr.OpGe: expr.OpLe,
}

// BoundOf returns cond as a Bound, if it is one.
func BoundOf(cond *expr.Expr) (Bound, bool) {
	mirror, compares := mirrored[cond.Op]
	if !compares && cond.Op != expr.OpIn {
		return Bound{}, false
	}
	b := Bound{cond.Op, cond.Args[0], cond.Args[1:]}
	if compares && b.Operand.IsConstant() {
		b = Bound{mirror, cond.Args[1], cond.Args[:1]}
	}
	if b.Op == expr.OpEq {
		b.Op = expr.OpIn
	}
	return b, !b.Operand.IsConstant() && expr.All(b.Values, (*expr.Expr).IsConstant)
}

// Lower reports whether b is > or >=.
func (b Bound) Lower() bool { return b.Op == expr.OpGt || b.Op == expr.OpGe }

// Strict reports whether b is > or <.
func (b Bound) Strict() bool { return b.Op == expr.OpGt || b.Op == expr.OpLt }

// RangeOf gathers the bounds that conds put on one column. It reports whether
// there are any.
func RangeOf(conds []*expr.Expr, id int) (r expr.Range, bounded bool) {
	for _, c := range conds {
		b, ok := BoundOf(c)
		if !ok {
			continue
		}
		if column := b.Operand.BareColumn(); column == nil || column.Index != id {
			continue
		}
		switch {
		case b.Op == expr.OpIn:
			r.Equal = b.Values
		case PlainColumn(b.Operand) == nil:
			// The limit is of another kind than the column's values.
		case b.Lower():
			r.Low = b.Values[0]
		default:
			r.High = b.Values[0]
		}
	}
	return r, r.Equal != nil || r.Low != nil || r.High != nil
}

// SpreadBounds returns conds without repeats, followed by each bound on a column
// applied to the columns equal to it. fixed holds the columns that are thereby
// equal to constants.
func SpreadBounds(columns *ColumnTable, conds []*expr.Expr) (all []*expr.Expr, fixed ColumnSet) {
	equal := ClassesOf(conds)
	all, fixed = slices.Clip(conds), ColumnSet{}
	for _, c := range conds {
		b, ok := BoundOf(c)
		if !ok || PlainColumn(b.Operand) == nil {
			continue
		}
		from := PlainColumn(b.Operand).Index
		for _, id := range equal[from] {
			if b.Op == expr.OpIn {
				fixed[id] = true
			}
			all = append(all, Substitute(c, []int{from}, []*expr.Expr{columns.Ref(id)}))
		}
	}
	return DistinctExprs(all), fixed
}
