package typing

import (
	"cmp"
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

// mysqlObjectAgg completes a, which is a call of JSON_OBJECTAGG. Each value is put into an
// array of its own, so that it is written as in any other document.
func (b Builder) mysqlObjectAgg(a expr.Aggregate, key, item *expr.Expr) (expr.Aggregate, error) {
	if key.ReadsMySQL8() || item.ReadsMySQL8() {
		a.Variant = expr.AsMySQL8
	}
	key, err := b.Settle(key)
	if err != nil {
		return a, err
	}
	if t := key.Type; t.Kind == value.Bytes || t.Kind == value.Opaque || isBitColumn(t) || isWideText(t) {
		return a, noFunction(a.Name, []*expr.Expr{key, item})
	}
	if key.Type.Padded {
		key = expr.CastOf(key, value.TextType)
	}
	key, keyErr := mysqlAs(key, textType)
	item, itemErr := b.Call("json_array", []*expr.Expr{item})
	a.Args, a.Type = []*expr.Expr{key, item}, jsonType
	return a, cmp.Or(keyErr, itemErr)
}

// PercentileOver checks MariaDB's PERCENTILE_CONT or PERCENTILE_DISC of e, and returns a
// function that converts its result to what the server shows. The caller adds the Order.
func (b Builder) PercentileOver(name string, fraction, e *expr.Expr) (a expr.Aggregate, shown func(*expr.Expr) *expr.Expr, err error) {
	fraction, fractionErr := b.Settle(fraction)
	e, err = b.Settle(e)
	if err := cmp.Or(fractionErr, err); err != nil {
		return a, nil, err
	}
	continuous, t := name == "percentile_cont", e.Type
	switch {
	case !fraction.IsConstant():
		return a, nil, kernel.Unsupportedf("%s is not supported with a fraction that is not a constant", name)
	case !kernel.IsNumber(fraction.Type.Kind), t.Enum != nil, t.Quirks.Has(value.OwnText), !hasOrder(t.Kind), continuous && !kernel.IsNumber(t.Kind):
		return a, nil, noFunction(name, []*expr.Expr{fraction, e})
	}
	shown = func(result *expr.Expr) *expr.Expr { return result }
	if continuous {
		e, err = mysqlAs(WithAllDigits(e), floatType)
		t, shown = floatType, func(result *expr.Expr) *expr.Expr { return fixedFloat(result, mysqlShareDecimals) }
	}
	fraction, fractionErr = mysqlAs(fraction, floatType)
	return expr.Aggregate{Name: name, Type: t, Args: []*expr.Expr{e, fraction}, MySQL: true}, shown, cmp.Or(err, fractionErr)
}
