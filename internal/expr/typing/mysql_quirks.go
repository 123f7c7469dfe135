package typing

import (
	"errors"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// This file deals with the MySQL columns that are more than their Kind: enums and
// sets, UNSIGNED, YEAR, BIT and FLOAT(m,d).

var nonNegativeType = value.Type{Kind: value.Int, Size: 8, Quirks: value.NonNegative}

// hasNumber reports whether e is text or bytes with a number other than the one it spells.
func hasNumber(e *expr.Expr) bool {
	return isBytesLiteral(e) || e.Type.Quirks.Has(value.OwnNumber) || e.Type.Enum != nil && !e.Type.Enum.IsPostgres()
}

// ownNumber is the number of what hasNumber, as an integer. It leaves anything else.
func ownNumber(e *expr.Expr) (*expr.Expr, error) {
	switch {
	case !hasNumber(e):
		return e, nil
	case isBytesLiteral(e):
		return literalNumber(e)
	case e.Type.Quirks.Has(value.OwnNumber):
		return nil, kernel.Unsupportedf("using a choice among enums or sets, or a compressed column, as a number is not supported")
	}
	if e.Type.Enum.Kind == value.MySQLEnum && slices.Contains(e.Type.Enum.Labels, "") {
		// What an invalid value is stored as reads the same, and has the number 0.
		return nil, kernel.Unsupportedf("using an enum that has the label '' as a number is not supported")
	}
	return enumNumber(e)
}

// unmistakable fails where the enum e is empty and has an empty label after others:
// an invalid value reads the same, and sorts first.
func unmistakable(e *expr.Expr) *expr.Expr {
	if enum := e.Type.Enum; enum.Kind != value.MySQLEnum || slices.Index(enum.Labels, "") < 1 {
		return e
	}
	return expr.Call("filled_label", e.Type, e)
}

// quirkyComparands converts two operands for which one of them has rules of its own.
func quirkyComparands(l, r *expr.Expr) ([]*expr.Expr, error) {
	pair, err := adoptLiterals(l, r)
	for i := 0; i < 2 && err == nil; i++ {
		switch e, other := pair[i], pair[1-i].Type; {
		case other.Name == "year" && other.Kind == value.Int && e.IsConstant():
			pair[i], err = fullYear(e)
		case other.Quirks.Has(value.FixedScale) && other.Size == 4 && e.IsConstant() && (e.Type.Kind == value.Text || e.Type.Kind == value.Float):
			// MySQL rounds it as it would for the column, and MariaDB does not.
			err = kernel.Unsupportedf("comparing a FLOAT(m,d) with text or a float is not supported; write a decimal")
		case other.Kind == value.Bytes && e.Type.Collated:
			err = kernel.Unsupportedf("comparing bytes with text that has a COLLATE is not supported")
		case isWidestBit(other) && e.Type.Kind == value.Float:
			err = errWidestBit
		case kernel.IsNumber(other.Kind) || other.Kind == value.Bool:
			pair[i], err = ownNumber(e)
		}
	}
	if err != nil {
		return nil, err
	}
	if scale, fixed := fixedScale(pair...); fixed {
		for i, e := range pair {
			// A DOUBLE(m,d) column holds what it shows.
			if e.Type.Quirks.Has(value.FixedScale) && (e.Type.Size == 4 || isRounded(e)) {
				pair[i] = fixedFloat(e, scale)
			}
		}
	}
	return pair, nil
}

// fullYear refuses a constant of two digits, to which a YEAR adds a century in some places.
func fullYear(e *expr.Expr) (*expr.Expr, error) {
	if isBytesLiteral(e) || e.Type.Kind == value.Bool {
		var err error
		if e, err = mysqlNumber(e); err != nil {
			return nil, err
		}
	}
	if k := e.Type.Kind; !kernel.IsNumber(k) && k != value.Text {
		return e, nil
	}
	checked := expr.Call("full_year", e.Type, e)
	if _, err := checked.Constant(nil); isKnown(e) && errors.Is(err, expr.ErrUnsupported) {
		return nil, err
	}
	return checked, nil
}

// MariaDB takes a BIT(64) for signed when it makes a float of it.
var errWidestBit = kernel.Unsupportedf("using a BIT(64) as a float is not supported")

func isWidestBit(t value.Type) bool { return t.Name == "bit" && t.Unsigned }

// AllDigits is a FLOAT(m,d) as any other float, and leaves all else.
func AllDigits(e *expr.Expr) *expr.Expr {
	if !e.Type.Quirks.Has(value.FixedScale) {
		return e
	}
	return expr.CastOf(unrounded(e), floatType)
}

// isUnsigned reports whether MySQL takes e for an unsigned integer.
func isUnsigned(e *expr.Expr) bool { return e.Type.Unsigned || e.Type.Quirks.Has(value.NonNegative) }

// unsignedResult is the type of +, -, * or DIV on two Ints of which one is unsigned. It
// stays an Int, which members compute with, where the result needs no check.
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

// fixedScale is the most decimals among numbers of which one is a FLOAT(m,d), and
// none is any other float.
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

// Totalling gives the operands of an aggregate as it takes them, and what its result
// shows. They differ from the plain ones for a FLOAT(m,d), an enum and a set.
func (b Builder) Totalling(name string, args []*expr.Expr) (taken []*expr.Expr, shown func(*expr.Expr) *expr.Expr) {
	if b.mysql() && len(args) > 0 && args[0].Type.Enum != nil && name != "group_concat" {
		return args, func(e *expr.Expr) *expr.Expr { return PickedLabel(e, args[0].Type) }
	}
	if b.mysql() && (name == "min" || name == "max") && len(args) == 1 && isBitColumn(args[0].Type) && args[0].Type.Quirks.Has(value.MariaDB) && !b.Nested {
		return args, bitNumber
	}
	if (name == "min" || name == "max") && len(args) == 1 && args[0].Type.Kind == value.Time && expr.IsOfMySQL8(args[0]) {
		// The result is no column, and so meets text otherwise.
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

// PickedLabel is e, which an aggregate or a subquery has picked from a column of type
// from. A label still sorts as it did, but the servers differ on its number.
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

// sharedQuirks are those of a choice among list, whose common type is t.
func sharedQuirks(t value.Type, list []*expr.Expr) value.Quirks {
	var some value.Quirks
	every := ^some
	for _, e := range list {
		if e.Type.Kind == value.Null {
			continue
		}
		quirks := e.Type.Quirks
		if e.Type.Enum != nil && hasNumber(e) {
			quirks |= value.OwnNumber
		}
		some, every = some|quirks, every&quirks
	}
	every &= some
	switch {
	case t.Kind == value.Int || t.Kind == value.Decimal:
		return every&value.OwnText | every&value.NonNegative | some&value.MySQL8
	case t.Kind == value.UUID:
		return some & value.OwnOrder
	case t.Kind.IsCalendar():
		return some & (value.ZeroDates | value.MySQL8 | value.RejectsZeros)
	case t.Kind != value.Text:
		return 0
	case some.Has(value.Document) && !every.Has(value.Document):
		some |= value.MaybeDocument
	}
	return every&value.Document | some&(value.OwnNumber|value.MaybeDocument)
}

// checkChoice refuses the lists whose common type only their member knows.
func checkChoice(what string, list []*expr.Expr) error {
	// MariaDB makes a UUID of whatever stands beside one.
	uuid := slices.ContainsFunc(list, func(e *expr.Expr) bool { return e.Type.Quirks.Has(value.OwnOrder) })
	if uuid && slices.ContainsFunc(list, func(e *expr.Expr) bool {
		return kernel.IsNumber(e.Type.Kind) || e.Type.Kind == value.Text && e.IsConstant()
	}) {
		return kernel.Unsupportedf("%s of MariaDB's uuid and another type is not supported; cast it", what)
	}
	if what == "CASE" && slices.ContainsFunc(list, func(e *expr.Expr) bool { return expr.IsOfMySQL8(e) && isBitColumn(e.Type) }) {
		return errors.New("IF or CASE of a BIT column is not supported; add 0 to it")
	}
	numeric := slices.ContainsFunc(list, func(e *expr.Expr) bool { return kernel.IsNumber(e.Type.Kind) })
	if (what == "GREATEST" || what == "LEAST") && numeric && slices.ContainsFunc(list, hasNumber) {
		return kernel.Unsupportedf("%s of a number and an enum, a set or a binary literal is not supported", what)
	}
	return nil
}

// alikeBinaries pads the BINARY(n) columns of a set operation to the longest, as the
// server's column of the result does unless another operand varies in length.
func alikeBinaries(what string, list []*expr.Expr) ([]*expr.Expr, error) {
	isBinary := func(e *expr.Expr) bool { return e.Type.Kind == value.Bytes && e.Type.Name == "binary" }
	varies := func(e *expr.Expr) bool { return e.Type.Kind.InStrs() && !isBinary(e) }
	if what != "UNION" && what != "INTERSECT" && what != "EXCEPT" || !slices.ContainsFunc(list, isBinary) || slices.ContainsFunc(list, varies) {
		return list, nil
	}
	var longest int32
	for _, e := range list {
		if !isBinary(e) && e.Type.Kind != value.Null {
			return nil, kernel.Unsupportedf("%s of a BINARY(n) column and a value of type %s is not supported; cast one", what, e.Type)
		}
		longest = max(longest, e.Type.Length)
	}
	return expr.Each(list, func(e *expr.Expr) (*expr.Expr, error) {
		if !isBinary(e) || e.Type.Length == longest {
			return e, nil
		}
		return expr.Call("pad_binary", value.BytesType, e, intConst(int64(longest))), nil
	})
}

// quirkyStored prepares e for a column that reads it in a way of its own. It returns
// nil for any other.
func quirkyStored(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	isString := e.Type.Kind == value.Text || e.Type.Kind == value.Bytes
	switch {
	case to.Name == "bit" && kernel.IsNumber(to.Kind) && isString:
		return expr.Call("mysql_bits", kernel.UnsignedType, e), nil
	case to.Name == "year" && to.Kind == value.Int && e.Type.Kind == value.Text && !hasNumber(e):
		return expr.Call("stored_year", textType, e), nil
	case (kernel.IsNumber(to.Kind) || to.Kind == value.Bool) && hasNumber(e):
		return ownNumber(e)
	case to.Kind == value.Text && isBytesLiteral(e):
		return literalText(e, to)
	case to.Enum != nil && !to.Enum.IsPostgres() && (kernel.IsNumber(e.Type.Kind) || e.Type.Kind == value.Bool):
		if !isInteger(e) && e.Type.Kind != value.Bool || to.Enum.Labels == nil {
			return nil, cannotUse(e, "the number of a label")
		}
		return expr.Call("enum_label", value.Type{Kind: value.Text, Enum: to.Enum}, e), nil
	}
	return nil, nil
}
