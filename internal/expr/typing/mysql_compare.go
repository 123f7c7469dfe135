package typing

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// mysqlComparands converts the operands that PostgreSQL's rules would refuse to compare.
func mysqlComparands(l, r *expr.Expr) (left, right *expr.Expr, err error) {
	if err := cmp.Or(checkBesideTime(l, r), checkBesideText(l, r)); err != nil {
		return nil, nil, err
	}
	l, r = comparedCase(timeArgumentFor(l, timeArgumentTarget(r.Type))), comparedCase(timeArgumentFor(r, timeArgumentTarget(l.Type)))
	pair, err := quirkyComparands(asString(l), asString(r))
	if err != nil {
		return nil, nil, err
	}
	pair = wallClocksIfMixed(comparedJSONExtract(pair[0], pair[1]), comparedJSONExtract(pair[1], pair[0]))
	l, r = pair[0], pair[1]
	switch a, b := l.Type.Kind, r.Type.Kind; {
	case a == b || a == value.Null || b == value.Null:
		return l, r, nil
	case a == value.Text:
		r, l, err = convertComparedText(r, l)
	case b == value.Text:
		l, r, err = convertComparedText(l, r)
	case a == value.Bool && b != value.Int:
		l, err = mysqlNumber(l)
	case b == value.Bool && a != value.Int:
		r, err = mysqlNumber(r)
	case a.IsCalendar() && isZeroLiteral(r):
		r = zeroDateOf(l.Type)
	case b.IsCalendar() && isZeroLiteral(l):
		l = zeroDateOf(r.Type)
	}
	if err != nil {
		return nil, nil, err
	}
	return avoidingZeroDates(l, r), avoidingZeroDates(r, l), nil
}

// timeArgumentTarget is the type for timeArgumentFor when a time argument is compared with
// a value of type t. The driver sends text, which the server reads as a number beside a
// number.
func timeArgumentTarget(t value.Type) value.Type {
	if kernel.IsNumber(t.Kind) {
		return textType
	}
	return t
}

// convertComparedText converts text to the type of e, with which it is compared. Beside an
// exact number a constant keeps every digit, so that the number's index stays usable.
func convertComparedText(e, text *expr.Expr) (e2, text2 *expr.Expr, err error) {
	to := expr.BareType(e.Type)
	switch {
	case to.Kind == value.Bool:
		return convertComparedText(expr.CastOf(e, value.Int8Type), text)
	case kernel.IsNumber(to.Kind) && to.Kind != value.Float && text.IsConstant():
		to = decimalType
	case kernel.IsNumber(to.Kind):
		to = floatType
	case to.Kind == value.Date && partlyZeroLiteral(text) != nil:
		return e, partlyZeroLiteral(text), nil
	case to.Kind.IsCalendar():
		e = asWallClock(e)
		return e, narrowed(orZeroDate("compared_zero_date", text, expr.Call("mysql_datetime", timestampType, text)), e.Type), nil
	case !hasOrder(to.Kind) || to.Kind == value.UUID && !text.IsConstant():
		return e, text, nil
	}
	if text, err = mysqlAs(text, to); err != nil {
		return nil, nil, err
	}
	if to.Kind != value.Float {
		text = narrowed(text, e.Type)
	}
	return e, text, nil
}

// narrowed gives a constant the type t, if it can have that.
func narrowed(e *expr.Expr, t value.Type) *expr.Expr {
	if e.Op != expr.OpConst {
		return e
	}
	if v, ok := value.Narrow(e.Value, expr.BareType(t)); ok {
		return expr.Const(v, expr.BareType(t))
	}
	return e
}

// mysqlListComparands converts the text in a list that also has numbers or dates, since
// BETWEEN, GREATEST and LEAST compare all their operands in one way.
func mysqlListComparands(list []*expr.Expr) ([]*expr.Expr, error) {
	list, err := bytesLiteralsAsText(list...)
	if err := cmp.Or(err, checkBesideText(list...)); err != nil {
		return nil, err
	}
	column := slices.IndexFunc(list, func(e *expr.Expr) bool { return !e.IsConstant() })
	met := make([]*expr.Expr, len(list))
	for i, e := range list {
		if column >= 0 {
			e = timeArgumentFor(e, timeArgumentTarget(list[column].Type))
		}
		met[i] = asString(e)
	}
	list = wallClocksIfMixed(met...)
	at := slices.IndexFunc(list, func(e *expr.Expr) bool {
		return e.Type.Kind != value.Text && e.Type.Kind != value.Null
	})
	return expr.MapList(list, func(e *expr.Expr) (*expr.Expr, error) {
		if at < 0 || e.Type.Kind != value.Text || hasOwnNumber(e) && kernel.IsNumber(list[at].Type.Kind) {
			return e, nil
		}
		_, e, err := convertComparedText(mysqlTyped(list[at]), e)
		return e, err
	})
}

// quirkyComparands converts two comparands where a quirk of one of them changes the rules.
func quirkyComparands(l, r *expr.Expr) ([]*expr.Expr, error) {
	pair, err := bytesLiteralsAsText(l, r)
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

// fullYear refuses a constant of two digits beside a YEAR, since the server adds a century
// to it in some places and not in others.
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
	if _, err := checked.Constant(nil); isKnownAtPlanning(e) && errors.Is(err, expr.ErrUnsupported) {
		return nil, err
	}
	return checked, nil
}

// wallClocksIfMixed converts the instants in list to the zone's wall clock, unless all of
// list are instants.
func wallClocksIfMixed(list ...*expr.Expr) []*expr.Expr {
	if expr.All(list, func(e *expr.Expr) bool { return e.Type.Kind == value.TimestampTZ || e.Type.Kind == value.Null }) {
		return list
	}
	amongText := expr.All(list, func(e *expr.Expr) bool {
		return isForeignInstant(e.Type) || e.Type.Kind == value.Text || e.Type.Kind == value.Null
	})
	walls := make([]*expr.Expr, len(list))
	for i, e := range list {
		walls[i] = asWallClock(e)
		if amongText && isForeignInstant(e.Type) {
			walls[i] = expr.Call(kernel.ForeignWall, walls[i].Type, e)
		}
	}
	return walls
}
