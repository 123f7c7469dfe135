package typing

import (
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// mysqlUnify converts a list to its common type. That is text if the types have nothing
// else in common. All decimals get the greatest scale among them.
func (b Builder) mysqlUnify(what string, list []*expr.Expr) ([]*expr.Expr, value.Type, error) {
	list, err := expr.MapList(list, func(e *expr.Expr) (*expr.Expr, error) {
		if e.Type.Kind == value.Bool {
			return mysqlNumber(e)
		}
		return asString(e), nil
	})
	if err == nil {
		err = checkChoice(what, list)
	}
	if err == nil {
		list, err = padBinaries(what, list)
	}
	if err != nil {
		return nil, value.Type{}, err
	}
	list = wallClocksIfMixed(list...)
	given := list
	t, mismatch := commonType(what, list)
	switch {
	case mismatch != nil || t.Kind == value.Text:
		if list, err = mysqlStrings(list); err != nil {
			return nil, t, err
		}
		t = expr.BareType(list[0].Type)
	case t.Kind == value.Float && staysFloat(list):
		t = float4Type
	case t.Kind == value.Float && !expr.All(list, func(e *expr.Expr) bool { return isOpen(e) || e.Type.Kind == value.Float }):
		t = floatType
	}
	if t.Kind == value.Decimal {
		for _, e := range list {
			t.Scale = max(t.Scale, leastScale(e.Type))
		}
	}
	t.Quirks = sharedQuirks(t, given)
	if scale, fixed := fixedScale(list...); fixed {
		t.Size, t.Scale, t.Quirks = 8, scale, value.FixedScale
	}
	list, err = expr.MapList(list, func(e *expr.Expr) (*expr.Expr, error) {
		switch {
		case t.Quirks.Has(value.FixedScale) && e.Type.Kind == value.Float:
			return fixedFloat(e, t.Scale), nil
		case t.Kind == value.Float:
			return coerce(unrounded(e), expr.BareType(t))
		case t.Kind.IsCalendar() && e.Type.Kind == value.Date && t.Kind != value.Date:
			return mysqlAsDate(e, expr.BareType(t))
		}
		converted, err := coerce(e, expr.BareType(t))
		if err == nil && leastScale(e.Type) < t.Scale {
			converted = expr.Call("pad_scale", t, converted, intConst(int64(t.Scale)))
		}
		return converted, err
	})
	if err == nil {
		t, err = b.sharedType(t, list)
	}
	for _, e := range given {
		if hasClock(t.Kind) && hasClock(e.Type.Kind) {
			t.Scale = max(t.Scale, e.Type.Scale)
		}
	}
	if what == "CASE" {
		t = zerofillType(t, given)
	}
	return list, t, err
}

// sharedQuirks returns the quirks of a choice among list, whose common type is t.
func sharedQuirks(t value.Type, list []*expr.Expr) value.Quirks {
	var some value.Quirks
	every := ^some
	for _, e := range list {
		if e.Type.Kind == value.Null {
			continue
		}
		quirks := e.Type.Quirks
		if e.Type.Enum != nil && hasOwnNumber(e) {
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
	if what == "CASE" && slices.ContainsFunc(list, func(e *expr.Expr) bool { return isMySQL8(e) && isBitColumn(e.Type) }) {
		return errors.New("IF or CASE of a BIT column is not supported; add 0 to it")
	}
	numeric := slices.ContainsFunc(list, func(e *expr.Expr) bool { return kernel.IsNumber(e.Type.Kind) })
	if (what == "GREATEST" || what == "LEAST") && numeric && slices.ContainsFunc(list, hasOwnNumber) {
		return kernel.Unsupportedf("%s of a number and an enum, a set or a binary literal is not supported", what)
	}
	return nil
}

// padBinaries pads the BINARY(n) columns of a set operation to the longest, as the
// server's column of the result does unless another operand varies in length.
func padBinaries(what string, list []*expr.Expr) ([]*expr.Expr, error) {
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
	return expr.MapList(list, func(e *expr.Expr) (*expr.Expr, error) {
		if !isBinary(e) || e.Type.Length == longest {
			return e, nil
		}
		return expr.Call("pad_binary", value.BytesType, e, intConst(int64(longest))), nil
	})
}
