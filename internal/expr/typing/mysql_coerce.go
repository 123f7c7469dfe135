package typing

import (
	"math"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// mysqlTyped gives a parameter the type of its argument.
func mysqlTyped(e *expr.Expr) *expr.Expr {
	switch {
	case isBytesLiteral(e):
		return expr.Const(e.Value, e.Type)
	case !e.Type.Untyped || e.Type.Kind == value.Null:
		return e
	case e.Type.Kind == value.Text:
		return e.WithType(mysqlTextType)
	case e.Type.Kind == value.Bytes:
		return e.WithType(value.BytesType)
	case e.Type.Unsigned:
		return e.WithType(kernel.UnsignedType)
	}
	return e.WithType(expr.BareType(e.Type))
}

func cannotUse(e *expr.Expr, as string) error {
	return kernel.Unsupportedf("using a value of type %s as %s is not supported", e.Type, as)
}

// asString is mysqlTyped, but takes a byte slice that the application passed for text, and
// leaves a literal of bytes unsettled.
func asString(e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpParam && e.Type.Kind == value.Bytes {
		return e.WithType(mysqlTextType)
	}
	if isBytesLiteral(e) {
		return e
	}
	return mysqlTyped(e)
}

// mysqlNumber is e as an Int, a Decimal or a Float.
func mysqlNumber(e *expr.Expr) (*expr.Expr, error) {
	if hasOwnNumber(e) {
		n, err := ownNumber(e)
		if err != nil || e.Type.Enum == nil || e.Type.Quirks.Has(value.MariaDB) {
			return n, err
		}
		return coerce(n, floatType)
	}
	switch e = asString(e); e.Type.Kind {
	case value.Int, value.Decimal, value.Float:
		return e, nil
	case value.Null, value.Bool:
		return coerce(e, value.Int8Type)
	case value.Text:
		return expr.Call("mysql_double", floatType, e), nil
	}
	if isExtracted(e) {
		return extractedNumber(e), nil
	}
	return nil, cannotUse(e, "a number")
}

// mysqlAs converts e to a type that has no modifiers.
func mysqlAs(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	to.Elapsed = to.Kind == value.Time
	switch e = asString(e); {
	case e.Type.Kind == value.Null && to.Kind == value.Text:
		return coerce(e, mysqlTextType)
	case e.Type.Kind == value.Null:
		return coerce(e, to)
	case to.Kind == value.Int && e.Type.Unsigned:
		return coerce(e, value.Int8Type)
	case e.Type.Kind == to.Kind && !to.Unsigned:
		return e, nil
	case to.Kind == value.Text:
		return mysqlAsText(e)
	case to.Kind == value.Bytes:
		return mysqlAsBytes(e)
	case kernel.IsNumber(to.Kind):
		return mysqlAsNumber(e, to)
	case kernel.IsNumber(e.Type.Kind) || e.Type.Kind == value.Bool || !kernel.Castable(e.Type.Kind, to.Kind):
		return nil, cannotUse(e, to.String())
	case to.Kind.IsCalendar():
		return mysqlAsDate(e, to)
	}
	return coerce(e, to)
}

// mysqlAsBytes encodes text as its member holds it.
func mysqlAsBytes(e *expr.Expr) (*expr.Expr, error) {
	text, err := mysqlAs(e, textType)
	switch collation := e.Type.Collation; {
	case err != nil:
		return nil, err
	case kernel.CharsetOf(collation) == "latin1":
		return expr.Call("latin1_bytes", value.BytesType, text), nil
	case otherCharset.MatchString(collation):
		return nil, kernel.Unsupportedf("the bytes of text in the collation %s are not supported", collation)
	}
	return expr.Call("mysql_binary", value.BytesType, text), nil
}

func mysqlAsText(e *expr.Expr) (*expr.Expr, error) {
	e = timeArgumentFor(e, textType)
	switch t := e.Type; {
	case t.Kind == value.Text:
		return e, nil
	case t.Kind == value.Float && e.Op == expr.OpConst && e.Value.Float == 0 && math.Signbit(e.Value.Float):
		return nil, kernel.Unsupportedf("using a negative zero of type double as text, on which the servers differ, is not supported")
	case t.Quirks.Has(value.OwnText):
		return nil, kernel.Unsupportedf("using a BIT or ZEROFILL column as text is not supported")
	case t.Quirks.Has(value.FixedScale):
		return expr.Call("mysql_text", mysqlTextType, e), nil
	case t.Name == "year" && t.Kind == value.Int:
		return expr.Call("mysql_lpad", mysqlTextType, expr.CastOf(e, textType), intConst(4), expr.TextConst("0")), nil
	case t.Kind == value.Bool:
		return expr.CastOf(expr.CastOf(e, value.Int8Type), mysqlTextType), nil
	case t.Kind == value.Bytes || t.Kind == value.Opaque || t.Kind == value.Float && t.Size == 4:
		return nil, cannotUse(e, "text")
	case t.Kind == value.JSON:
		return jsonAsText(e), nil
	case t.Kind == value.Float || t.Kind == value.Date || hasClock(t.Kind):
		return expr.Call("mysql_text", mysqlTextType, asWallClock(e)), nil
	}
	return expr.CastOf(e, mysqlTextType), nil
}

func mysqlAsNumber(e *expr.Expr, to value.Type) (*expr.Expr, error) {
	if isExtracted(e) {
		e = expr.Call("mysql_json_number", textType, e)
	}
	if isWidestBit(e.Type) && to.Kind == value.Float {
		return nil, errWidestBit
	}
	e, err := ownNumber(e)
	if err != nil {
		return nil, err
	}
	if to.Kind != value.Float && isWideText(e.Type) {
		// The servers differ on how they read its digits.
		return nil, kernel.Unsupportedf("using text in the collation %s as an exact number is not supported", e.Type.Collation)
	}
	if e.Type.Kind != value.Text || to.Kind == value.Float {
		if e, err = mysqlNumber(e); err != nil {
			return nil, err
		}
	}
	switch e = unrounded(e); {
	case e.Type.Kind == to.Kind && (!to.Unsigned || e.Type.Unsigned):
		return e, nil
	case to.Kind == value.Int || to.Unsigned:
		return expr.Call("mysql_integer", to, e), nil
	case to.Kind == value.Decimal && e.Type.Kind != value.Int:
		return expr.Call("mysql_decimal", to, e), nil
	}
	return coerce(e, to)
}

// mysqlStrings converts a list to text, or to bytes if it has any.
func mysqlStrings(list []*expr.Expr) ([]*expr.Expr, error) {
	list, err := bytesLiteralsAsText(list...)
	if err != nil {
		return nil, err
	}
	t := textType
	if slices.ContainsFunc(list, func(e *expr.Expr) bool { return e.Type.Kind == value.Bytes && e.Op != expr.OpParam }) {
		t = value.BytesType
	}
	return expr.MapList(list, func(e *expr.Expr) (*expr.Expr, error) { return mysqlAs(e, t) })
}

// leastScale is how many decimals every value of t is known to have.
func leastScale(t value.Type) int32 {
	if t.Kind != value.Decimal {
		return 0
	}
	return max(t.Scale, 0)
}

// timeArgumentFor types a time.Time argument of the mysql dialect by other, the type that
// it is compared with or stored in. The driver sends it as text. Anything else stays as it
// is.
func timeArgumentFor(e *expr.Expr, other value.Type) *expr.Expr {
	switch {
	case e.Op != expr.OpParam || !e.Type.Kind.IsCalendar():
		return e
	case other.Kind == value.Text || other.Kind == value.Bytes:
		return e.WithType(mysqlTextType)
	case other.Kind.IsCalendar():
		return e.WithType(value.Type{Kind: max(other.Kind, value.Timestamp), Home: other.Home})
	}
	return e
}

// isForeignInstant reports whether t is an instant from a member that is not MySQL. A
// choice among MySQL's timestamps has no type name, and is recognized by its ZeroDates.
func isForeignInstant(t value.Type) bool {
	return t.Kind == value.TimestampTZ && t.Home != "" && t.Name != "timestamp" && !t.Quirks.Has(value.ZeroDates)
}

// asWallClock converts an instant to the zone's wall clock, since MySQL computes with a
// TIMESTAMP in that form. Anything else stays as it is.
func asWallClock(e *expr.Expr) *expr.Expr {
	if e.Type.Kind != value.TimestampTZ || isOpen(e) {
		return e
	}
	return expr.CastOf(e, value.Type{Kind: value.Timestamp, Scale: e.Type.Scale})
}
