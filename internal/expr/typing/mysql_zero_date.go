package typing

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// mysqlAsDate converts text, or another date, to a calendar type.
func mysqlAsDate(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	if e.Type.Kind == value.Date && e.Type.Quirks.Has(value.ZeroDates) {
		// A timestamp cannot hold a partly zero date.
		e = expr.Call("whole_date", e.Type, e)
	}
	converted, err := coerce(e, to)
	if err != nil || e.Type.Kind != value.Text {
		return converted, err
	}
	return orZeroDate("zero_date", e, converted), nil
}

// orZeroDate returns converted, the date read from text, unless the kernel named function
// finds a zero date in that text.
func orZeroDate(function string, text, converted *expr.Expr) *expr.Expr {
	if converted.Op == expr.OpConst {
		return converted
	}
	zero := expr.Call(function, converted.Type, text)
	switch {
	case zero.Op != expr.OpConst:
		return expr.Call("coalesce", converted.Type, zero, converted)
	case zero.Value.IsNull():
		return converted
	}
	return zero
}

// roundsIntoDays reports whether t is a DATE of MySQL, which unlike MariaDB rounds
// a time to seconds before it drops it.
func roundsIntoDays(t value.Type) bool {
	return t.Kind == value.Date && t.Quirks.Has(value.ZeroDates) && !t.Quirks.Has(value.MariaDB)
}

// partlyZeroLiteral is the Date that text spells, if it is a literal with a zero month or day.
func partlyZeroLiteral(text *expr.Expr) *expr.Expr {
	if v, err := kernel.ParseZeroDate(text.Value.Str, value.Date); text.Op == expr.OpConst && err == nil && v.IsZeroDate() && v.Int != value.ZeroDate {
		return expr.Const(v, dateType)
	}
	return nil
}

// avoidingZeroDates moves a constant time, which is compared with a DATE of MySQL's, off
// the integers that stand for partly zero dates.
func avoidingZeroDates(e, other *expr.Expr) *expr.Expr {
	k := e.Type.Kind
	if other.Type.Kind != value.Date || !other.Type.Quirks.Has(value.ZeroDates) || k == value.Date || !k.IsCalendar() || !e.IsConstant() {
		return e
	}
	return expr.Call("among_dates", e.Type, e)
}

// IsNullOrZeroDate builds what "column IS NULL" means in MySQL's WHERE, if the column is a DATE
// or DATETIME that is NOT NULL: it also finds the zero date.
func IsNullOrZeroDate(column *expr.Expr) *expr.Expr {
	return expr.Or(expr.IsNull(column), expr.Compare(expr.OpEq, column, zeroDateOf(column.Type)))
}

func zeroDateOf(t value.Type) *expr.Expr {
	return expr.Const(value.Value{Kind: t.Kind, Int: value.ZeroDate}, expr.BareType(t))
}

// isZeroLiteral reports whether e is 0, which beside a date is the zero date.
func isZeroLiteral(e *expr.Expr) bool {
	return e.Op == expr.OpConst && e.Value.Kind == value.Int && e.Value.Int == 0
}

// WithoutZeroDates is NULL where e has a zero year, month or day.
func WithoutZeroDates(e *expr.Expr) *expr.Expr {
	t := e.Type
	t.Quirks = 0
	return expr.Call("real_date", t, e)
}
