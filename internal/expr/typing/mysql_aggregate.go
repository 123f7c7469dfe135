package typing

import (
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// AggregateOperands returns the operands as the aggregate name takes them, and a function that
// converts its result to what the server shows. Both change nothing, except for MySQL's
// FLOAT(m,d), BIT, TIME, enums and sets.
func (b Builder) AggregateOperands(name string, args []*expr.Expr) (taken []*expr.Expr, shown func(*expr.Expr) *expr.Expr) {
	if b.mysql() && len(args) > 0 && args[0].Type.Enum != nil && name != "group_concat" {
		return args, func(e *expr.Expr) *expr.Expr { return PickedLabel(e, args[0].Type) }
	}
	if b.mysql() && (name == "min" || name == "max") && len(args) == 1 && isBitColumn(args[0].Type) && args[0].Type.Quirks.Has(value.MariaDB) && !b.Nested {
		return args, bitNumber
	}
	if (name == "min" || name == "max") && len(args) == 1 && args[0].Type.Kind == value.Time && isMySQL8(args[0]) {
		// The result is not a column, so it is compared with text by other rules.
		return args, func(e *expr.Expr) *expr.Expr { return expr.CastOf(e, args[0].Type) }
	}
	scale, fixed := fixedScale(args...)
	if strings.HasPrefix(name, "std") || strings.HasPrefix(name, "var") || name == "avg" {
		scale += kernel.MySQLExtraScale
	} else if name != "sum" {
		fixed = false
	}
	if !b.mysql() || !fixed || len(args) != 1 {
		return args, func(e *expr.Expr) *expr.Expr { return e }
	}
	return []*expr.Expr{unrounded(args[0])}, func(e *expr.Expr) *expr.Expr { return fixedFloat(e, scale) }
}

// PickedLabel types e, which an aggregate or a subquery has picked from a column of type
// from. If that is an enum or a set of MySQL's, e still sorts as the column does, but
// cannot be used as a number, on which the servers differ.
func PickedLabel(e *expr.Expr, from value.Type) *expr.Expr {
	if e.Type.Kind != value.Text || from.Enum == nil || from.Enum.IsPostgres() {
		return e
	}
	t := e.Type
	t.Quirks |= value.OwnNumber
	if t.Name == from.Name {
		t.Enum = from.Enum
	}
	return expr.CastOf(e, t)
}

// groupConcat makes one operand of all the arguments before the separator.
func (b Builder) groupConcat(args []*expr.Expr) ([]*expr.Expr, value.Type, error) {
	last := len(args) - 1
	if err := checkRepeatable(args...); err != nil {
		return nil, value.Type{}, err
	}
	item, err := b.mysqlConcat("concat", args[:last])
	if err != nil {
		return nil, value.Type{}, fmt.Errorf("group_concat: %w", err)
	}
	separator, err := mysqlAs(args[last], value.TextType)
	return []*expr.Expr{item, separator}, item.Type, err
}

// NullAsZero returns e as GROUP_CONCAT sorts by it. The server compares its keys without
// asking whether they are NULL, so a NULL sorts as the type's zero.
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

// GroupConcatItem is e as GROUP_CONCAT lists it. A BIT column shows its digits if the
// call sorts or has DISTINCT, and else its bytes.
func GroupConcatItem(e *expr.Expr, sorted bool) *expr.Expr {
	switch {
	case !isBitColumn(e.Type):
		return e
	case sorted:
		return bitNumber(e)
	}
	return expr.Call("bit_bytes", value.BytesType, e, intConst(int64(e.Type.Length)))
}
