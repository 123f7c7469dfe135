package kernel

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/value"
)

// A MySQL quotient shows MySQLExtraScale more digits than its dividend, up to
// MySQLMaxScale. It is held to a whole number of groups of mysqlGroupDigits.
const (
	MySQLExtraScale  = 4
	MySQLMaxScale    = 38
	mysqlGroupDigits = 9
)

// UnsignedType is MySQL's BIGINT UNSIGNED.
var UnsignedType = value.Type{Kind: value.Decimal, Unsigned: true}

var mysqlNumberFunctions = map[string]Function{
	"mysql_double": Infallible(func(c *Call) value.Value {
		f, _ := strconv.ParseFloat(leadingNumber(c.Str(0)), 64) // Out of range, it is infinite.
		return value.OfFloat(min(max(f, -math.MaxFloat64), math.MaxFloat64))
	}),
	"mysql_decimal": {Run: func(c *Call) (value.Value, error) {
		if v := c.Args[0]; v.Kind == value.Float {
			return value.Parse(value.DecimalType, v.String())
		}
		return value.Parse(value.DecimalType, leadingNumber(c.Str(0)))
	}},
	"mysql_integer": {Run: mysqlInteger},
	"mysql_divide":  Infallible(func(c *Call) value.Value { return MySQLQuotient(c.Args[0], c.Args[1]) }),
	// mysql_shown rounds a number to the decimals that MySQL shows of it.
	"mysql_shown": Infallible(func(c *Call) value.Value {
		if v := c.Args[0]; v.Kind == value.Float {
			shown, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float, 'f', int(c.Args[1].Int), 64), 64) // It always parses.
			return value.OfFloat(shown)
		}
		return Rescale(c.Args[0], int32(min(c.Args[1].Int, MySQLMaxScale)), HalfAway)
	}),
	"pad_scale": Infallible(func(c *Call) value.Value {
		return Rescale(c.Args[0], max(c.Args[0].DecimalScale(), int32(c.Args[1].Int)), HalfAway)
	}),
	"nonzero":      nullUnless(func(sign int) bool { return sign != 0 }),
	"positive":     nullUnless(func(sign int) bool { return sign > 0 }),
	"not_negative": nullUnless(func(sign int) bool { return sign >= 0 }),

	"mysql_divide_strictly": {Run: mysqlDivideStrictly},

	"mysql_and": mysqlBitwise(func(x, y uint64) uint64 { return x & y }),
	"mysql_or":  mysqlBitwise(func(x, y uint64) uint64 { return x | y }),
	"mysql_xor": mysqlBitwise(func(x, y uint64) uint64 { return x ^ y }),
	"mysql_shl": mysqlBitwise(func(x, y uint64) uint64 { return x << y }),
	"mysql_shr": mysqlBitwise(func(x, y uint64) uint64 { return x >> y }),
}

// nullUnless makes NULL of the numbers that do not have a wanted sign.
func nullUnless(wanted func(sign int) bool) Function {
	return Infallible(func(c *Call) value.Value {
		if !wanted(SignOf(c.Args[0])) {
			return value.Value{}
		}
		return c.Args[0]
	})
}

// leadingNumber is the part of s that MySQL reads as a number.
func leadingNumber(s string) string {
	return cmp.Or(value.NumberPrefix(strings.TrimLeft(s, " \t\n\r\v\f")), "0")
}

// BitsOf returns the 64 bits of a signed or an unsigned integer.
func BitsOf(v value.Value) uint64 {
	if v.Big != nil {
		return v.Big.Coeff.Uint64()
	}
	return uint64(v.Int)
}

// mysqlInteger is CAST AS SIGNED or UNSIGNED. Integers and text wrap between the
// two; other numbers must be in range.
func mysqlInteger(c *Call) (value.Value, error) {
	v, from, to := c.Args[0], c.Site.ArgType(0), c.Result
	switch {
	case v.Kind == value.Text:
		digits := leadingNumber(v.Str)
		if end := strings.IndexAny(digits, ".eE"); end >= 0 {
			digits = digits[:end] + ".0"
		}
		var err error
		if v, err = value.Parse(value.DecimalType, digits); err != nil {
			return value.Value{}, err
		}
		if v = Rescale(v, 0, towardZero); v.Big != nil && (v.Big.Negative || !v.Big.Coeff.IsUint64()) {
			return value.Value{}, outOfRange(to)
		}
	case v.Kind == value.Float:
		whole, err := value.Parse(value.DecimalType, fmt.Sprintf("%.0f", v.Float))
		if err != nil {
			return value.Value{}, outOfRange(to)
		}
		return fit(whole, to)
	case v.Kind == value.Decimal && !from.Unsigned:
		return fit(Rescale(v, 0, HalfAway), to)
	}
	if to.Unsigned {
		return value.OfUnsigned(BitsOf(v)), nil
	}
	return value.OfInt(int64(BitsOf(v))), nil
}

// MySQLQuotient returns a / b with all the digits that MySQL carries into further
// arithmetic. It is NULL if b is zero.
func MySQLQuotient(a, b value.Value) value.Value {
	if isZero(b) {
		return value.Value{}
	}
	if !IsFinite(a) || !IsFinite(b) {
		q, _ := DivideDecimals(a, b) // Only a zero divisor fails.
		return q
	}
	grouped := func(digits int32) int32 { return (digits + mysqlGroupDigits - 1) / mysqlGroupDigits * mysqlGroupDigits }
	aScale, bScale := a.DecimalScale(), b.DecimalScale()
	scale := grouped(max(grouped(aScale)+grouped(bScale), aScale+bScale+MySQLExtraScale))
	return quotient(a, b, min(scale, MaxResultScale), towardZero)
}

func mysqlBitwise(operate func(x, y uint64) uint64) Function {
	return Infallible(func(c *Call) value.Value { return value.OfUnsigned(operate(BitsOf(c.Args[0]), BitsOf(c.Args[1]))) })
}

func mysqlDivideStrictly(c *Call) (value.Value, error) {
	if isZero(c.Args[1]) {
		return value.Value{}, errDivisionByZero
	}
	return MySQLQuotient(c.Args[0], c.Args[1]), nil
}
