package typing

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// NullAsZero is e as GROUP_CONCAT sorts by it: the server compares its keys
// without asking whether they are NULL, and finds the type's zero there.
func NullAsZero(e *expr.Expr) *expr.Expr {
	t := e.Type
	zero := value.Value{Kind: t.Kind}
	switch {
	case e.IsConstant() || t.Enum.IsPostgres():
		return e
	case t.Kind.IsCalendar() && t.Quirks.Has(value.ZeroDates):
		zero.Int = value.ZeroDate
	case !kernel.IsNumber(t.Kind) && t.Kind != value.Bool && t.Kind != value.Time && t.Kind != value.Text && t.Kind != value.Bytes:
		return e
	}
	return expr.Call("coalesce", t, e, expr.Const(zero, t))
}

// Concatenated is e as GROUP_CONCAT lists it. A BIT column shows its digits if the
// call sorts or has DISTINCT, and else its bytes.
func Concatenated(e *expr.Expr, sorted bool) *expr.Expr {
	switch {
	case !isBitColumn(e.Type):
		return e
	case sorted:
		return bitNumber(e)
	}
	return expr.Call("bit_bytes", value.BytesType, e, intConst(int64(e.Type.Length)))
}

func isBitColumn(t value.Type) bool {
	return t.Name == "bit" && kernel.IsNumber(t.Kind) && t.Length > 0
}

func bitNumber(e *expr.Expr) *expr.Expr {
	if e.Type.Unsigned {
		return expr.CastOf(e, kernel.UnsignedType)
	}
	return expr.CastOf(e, nonNegativeType)
}
