package typing

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// This file deals with the MySQL columns that have quirks: enums and
// sets, UNSIGNED, YEAR, BIT and FLOAT(m,d).

var nonNegativeType = value.Type{Kind: value.Int, Size: 8, Quirks: value.NonNegative}

// hasOwnNumber reports whether e is text or bytes whose number is not the one that it
// spells, as with an enum.
func hasOwnNumber(e *expr.Expr) bool {
	return isBytesLiteral(e) || e.Type.Quirks.Has(value.OwnNumber) || e.Type.Enum != nil && !e.Type.Enum.IsPostgres()
}

// ownNumber returns the integer of an e that hasOwnNumber. Anything else stays as it is.
func ownNumber(e *expr.Expr) (*expr.Expr, error) {
	switch {
	case !hasOwnNumber(e):
		return e, nil
	case isBytesLiteral(e):
		return literalNumber(e)
	case e.Type.Quirks.Has(value.OwnNumber):
		return nil, kernel.Unsupportedf("using a choice among enums or sets, or a compressed column, as a number is not supported")
	}
	if e.Type.Enum.Kind == value.MySQLEnum && slices.Contains(e.Type.Enum.Labels, "") {
		// An invalid value is stored as '' too, and has the number 0.
		return nil, kernel.Unsupportedf("using an enum that has the label '' as a number is not supported")
	}
	return enumNumber(e)
}

// refusingEmptyLabel makes the enum e fail where it is empty, if the empty label is not
// its first. An invalid value is empty too, but sorts first, and we cannot tell the two
// apart.
func refusingEmptyLabel(e *expr.Expr) *expr.Expr {
	if enum := e.Type.Enum; enum.Kind != value.MySQLEnum || slices.Index(enum.Labels, "") < 1 {
		return e
	}
	return expr.Call("filled_label", e.Type, e)
}

// errWidestBit refuses what MariaDB gets wrong: it takes a BIT(64) for signed when it
// makes a float of it.
var errWidestBit = kernel.Unsupportedf("using a BIT(64) as a float is not supported")

func isWidestBit(t value.Type) bool { return t.Name == "bit" && t.Unsigned }

// WithAllDigits converts a FLOAT(m,d) to a plain float, which is not rounded to d decimals.
// Anything else stays as it is.
func WithAllDigits(e *expr.Expr) *expr.Expr {
	if !e.Type.Quirks.Has(value.FixedScale) {
		return e
	}
	return expr.CastOf(unrounded(e), floatType)
}

// isUnsigned reports whether MySQL takes e for an unsigned integer.
func isUnsigned(e *expr.Expr) bool { return e.Type.Unsigned || e.Type.Quirks.Has(value.NonNegative) }

// unsignedResult is the type of +, -, * or DIV on two Ints of which one is unsigned. Where
// the result needs no check of its range, it stays an Int, which members can compute.
func unsignedResult(op string, l, r *expr.Expr) value.Type {
	cannotBeNegative := func(e *expr.Expr) bool { return isUnsigned(e) || e.Op == expr.OpConst && e.Value.Int >= 0 }
	isLarge := func(e *expr.Expr) bool {
		return kernel.Width(e.Type) == 8 && (e.Op != expr.OpConst || e.Value.Int >= 1<<31)
	}
	if op == "-" || !cannotBeNegative(l) || !cannotBeNegative(r) || op != "div" && isLarge(l) && isLarge(r) {
		return kernel.UnsignedType
	}
	return nonNegativeType
}

// fixedScale returns the most decimals among list. It reports true if one of them is a
// FLOAT(m,d), and the rest are exact numbers.
func fixedScale(list ...*expr.Expr) (scale int32, fixed bool) {
	for _, e := range list {
		switch t := e.Type; {
		case t.Quirks.Has(value.FixedScale):
			scale, fixed = max(scale, t.Scale), true
		case t.Kind == value.Int || t.Kind == value.Decimal || t.Kind == value.Bool || t.Kind == value.Null:
			scale = max(scale, leastScale(t))
		default:
			return 0, false
		}
	}
	return scale, fixed
}

// fixedFloat rounds a float to the decimals that MySQL shows of it.
func fixedFloat(e *expr.Expr, scale int32) *expr.Expr {
	const mostFixed = 30
	if e = unrounded(e); e.Type.Size == 4 {
		e = expr.CastOf(e, floatType)
	}
	if scale > mostFixed {
		return e
	}
	t := value.Type{Kind: value.Float, Size: 8, Scale: scale, Quirks: value.FixedScale}
	return &expr.Expr{Op: expr.OpFunc, Name: "mysql_shown", Type: t, Args: []*expr.Expr{e, intConst(int64(scale))}}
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
