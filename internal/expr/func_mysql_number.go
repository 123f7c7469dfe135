package expr

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/value"
)

// A MySQL quotient shows mysqlExtraScale more digits than its dividend, up to
// mysqlMaxScale. It is held to a whole number of groups of mysqlGroupDigits.
const (
	mysqlExtraScale  = 4
	mysqlMaxScale    = 38
	mysqlGroupDigits = 9
)

var unsignedType = value.Type{Kind: value.Decimal, Unsigned: true}

var mysqlNumberFunctions = map[string]function{
	"mysql_double": safely(func(c *call) value.Value {
		f, _ := strconv.ParseFloat(leadingNumber(c.str(0)), 64) // Out of range, it is infinite.
		return value.OfFloat(min(max(f, -math.MaxFloat64), math.MaxFloat64))
	}),
	"mysql_decimal": {run: func(c *call) (value.Value, error) {
		if v := c.args[0]; v.Kind == value.Float {
			return value.Parse(value.DecimalType, v.String())
		}
		return value.Parse(value.DecimalType, leadingNumber(c.str(0)))
	}},
	"mysql_integer": {run: mysqlInteger},
	"mysql_divide":  safely(func(c *call) value.Value { return mysqlQuotient(c.args[0], c.args[1]) }),
	"mysql_shown": safely(func(c *call) value.Value {
		if v := c.args[0]; v.Kind == value.Float {
			shown, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float, 'f', int(c.args[1].Int), 64), 64) // It always parses.
			return value.OfFloat(shown)
		}
		return rescale(c.args[0], int32(min(c.args[1].Int, mysqlMaxScale)), halfAway)
	}),
	"pad_scale": safely(func(c *call) value.Value {
		return rescale(c.args[0], max(c.args[0].DecimalScale(), int32(c.args[1].Int)), halfAway)
	}),
	"nonzero":      only(func(sign int) bool { return sign != 0 }),
	"positive":     only(func(sign int) bool { return sign > 0 }),
	"not_negative": only(func(sign int) bool { return sign >= 0 }),

	"mysql_divide_strictly": {run: mysqlDivideStrictly},

	"mysql_and": mysqlBitwise(func(x, y uint64) uint64 { return x & y }),
	"mysql_or":  mysqlBitwise(func(x, y uint64) uint64 { return x | y }),
	"mysql_xor": mysqlBitwise(func(x, y uint64) uint64 { return x ^ y }),
	"mysql_shl": mysqlBitwise(func(x, y uint64) uint64 { return x << y }),
	"mysql_shr": mysqlBitwise(func(x, y uint64) uint64 { return x >> y }),
}

// only makes NULL of the numbers that do not have a wanted sign.
func only(wanted func(sign int) bool) function {
	return safely(func(c *call) value.Value {
		if !wanted(signOf(c.args[0])) {
			return value.Value{}
		}
		return c.args[0]
	})
}

// leadingNumber is the part of s that MySQL reads as a number.
func leadingNumber(s string) string {
	return cmp.Or(value.NumberPrefix(strings.TrimLeft(s, " \t\n\r\v\f")), "0")
}

func bitsOf(v value.Value) uint64 {
	if v.Big != nil {
		return v.Big.Coeff.Uint64()
	}
	return uint64(v.Int)
}

// mysqlInteger is CAST AS SIGNED or UNSIGNED. Integers and text wrap between the
// two; other numbers must be in range.
func mysqlInteger(c *call) (value.Value, error) {
	v, from, to := c.args[0], c.expr.Args[0].Type, c.expr.Type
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
		if v = rescale(v, 0, towardZero); v.Big != nil && (v.Big.Negative || !v.Big.Coeff.IsUint64()) {
			return value.Value{}, outOfRange(to)
		}
	case v.Kind == value.Float:
		whole, err := value.Parse(value.DecimalType, fmt.Sprintf("%.0f", v.Float))
		if err != nil {
			return value.Value{}, outOfRange(to)
		}
		return fit(whole, to)
	case v.Kind == value.Decimal && !from.Unsigned:
		return fit(rescale(v, 0, halfAway), to)
	}
	if to.Unsigned {
		return value.OfUnsigned(bitsOf(v)), nil
	}
	return value.OfInt(int64(bitsOf(v))), nil
}

// mysqlQuotient has the digits that MySQL carries into further arithmetic.
func mysqlQuotient(a, b value.Value) value.Value {
	if isZero(b) {
		return value.Value{}
	}
	if !isFinite(a) || !isFinite(b) {
		q, _ := divideDecimals(a, b) // Only a zero divisor fails.
		return q
	}
	grouped := func(digits int32) int32 { return (digits + mysqlGroupDigits - 1) / mysqlGroupDigits * mysqlGroupDigits }
	aScale, bScale := a.DecimalScale(), b.DecimalScale()
	scale := grouped(max(grouped(aScale)+grouped(bScale), aScale+bScale+mysqlExtraScale))
	return quotient(a, b, min(scale, maxResultScale), towardZero)
}

func mysqlBitwise(operate func(x, y uint64) uint64) function {
	return safely(func(c *call) value.Value { return value.OfUnsigned(operate(bitsOf(c.args[0]), bitsOf(c.args[1]))) })
}
