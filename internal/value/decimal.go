package value

import (
	"cmp"
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// PostgreSQL's limits on the digits of a numeric. apd's exponents end at
// 100,000, which bounds the whole part.
const (
	MaxWholeDigits = 80000
	MaxScale       = 16383
)

var powersOfTen = func() (p [19]int64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = p[i-1] * 10
	}
	return p
}()

// ScaleUp is n * 10^digits, if that fits. digits is not negative.
func ScaleUp(n int64, digits int32) (int64, bool) {
	if digits == 0 || n == 0 {
		return n, true
	}
	if int(digits) >= len(powersOfTen) {
		return 0, false
	}
	p := powersOfTen[digits]
	return n * p, n <= math.MaxInt64/p && n >= math.MinInt64/p
}

// BigPowerOfTen is 10^n.
func BigPowerOfTen(n int32) *apd.BigInt {
	if int(n) < len(powersOfTen) {
		return apd.NewBigInt(powersOfTen[n])
	}
	return new(apd.BigInt).Exp(apd.NewBigInt(10), apd.NewBigInt(int64(n)), nil)
}

// OfDecimal makes the Decimal unscaled / 10^scale.
func OfDecimal(unscaled int64, scale int32) Value {
	if scale < 0 {
		return OfBig(apd.New(unscaled, -scale))
	}
	return Value{Kind: Decimal, Int: unscaled, Scale: scale}
}

// OfBig makes a Decimal. The caller does not change d afterwards.
func OfBig(d *apd.Decimal) Value {
	switch {
	case d.Form == apd.Infinite:
		return Value{Kind: Decimal, Big: &apd.Decimal{Form: apd.Infinite, Negative: d.Negative}}
	case d.Form != apd.Finite:
		return Value{Kind: Decimal, Big: &apd.Decimal{Form: apd.NaN}}
	case d.Exponent > 0:
		whole := &apd.Decimal{Negative: d.Negative}
		whole.Coeff.Mul(&d.Coeff, BigPowerOfTen(d.Exponent))
		d = whole
	}
	if n, ok := coefficient(d); ok {
		return Value{Kind: Decimal, Int: n, Scale: -d.Exponent}
	}
	return Value{Kind: Decimal, Big: d}
}

// OfUnsigned makes a Decimal of n.
func OfUnsigned(n uint64) Value {
	if n <= math.MaxInt64 {
		return OfDecimal(int64(n), 0)
	}
	d := new(apd.Decimal)
	d.Coeff.SetUint64(n)
	return Value{Kind: Decimal, Big: d}
}

// coefficient is d's digits with their sign, if they fit.
func coefficient(d *apd.Decimal) (int64, bool) {
	if d.Form != apd.Finite || !d.Coeff.IsUint64() {
		return 0, false
	}
	n := d.Coeff.Uint64()
	if d.Negative {
		return -int64(n), n <= 1<<63
	}
	return int64(n), n < 1<<63
}

// Decimal is a Decimal or an Int as an apd.Decimal, which the caller does not change.
func (v Value) Decimal() *apd.Decimal {
	if v.Big != nil {
		return v.Big
	}
	return apd.New(v.Int, -v.Scale)
}

// DecimalScale counts a Decimal's digits after the point.
func (v Value) DecimalScale() int32 {
	if v.Big != nil {
		return -v.Big.Exponent
	}
	return v.Scale
}

func compareDecimals(a, b Value) int {
	if a.Big == nil && b.Big == nil {
		scale := max(a.Scale, b.Scale)
		x, okX := ScaleUp(a.Int, scale-a.Scale)
		y, okY := ScaleUp(b.Int, scale-b.Scale)
		if okX && okY {
			return cmp.Compare(x, y)
		}
	}
	x, y := a.Decimal(), b.Decimal()
	if x.Form == apd.NaN || y.Form == apd.NaN {
		return cmp.Compare(x.Form, y.Form)
	}
	return x.Cmp(y)
}

// parsePlainDecimal reads up to 18 digits with an optional sign and point.
func parsePlainDecimal(s string) (Value, bool) {
	rest := strings.TrimPrefix(s, "-")
	var n int64
	digits, point := 0, -1
	for i := range len(rest) {
		switch c := rest[i]; {
		case isDigit(c):
			n = n*10 + int64(c-'0')
			digits++
		case c == '.' && point < 0:
			point = digits
		default:
			return Value{}, false
		}
	}
	if len(rest) < len(s) {
		n = -n
	}
	if point < 0 {
		point = digits
	}
	return Value{Kind: Decimal, Int: n, Scale: int32(digits - point)}, digits > 0 && digits <= 18
}

func parseDecimal(s string) (Value, error) {
	if v, ok := parsePlainDecimal(s); ok {
		return v, nil
	}
	switch strings.ToLower(s) {
	case "nan":
		return OfBig(&apd.Decimal{Form: apd.NaN}), nil
	case "inf", "+inf", "infinity", "+infinity", "-inf", "-infinity":
		return OfBig(&apd.Decimal{Form: apd.Infinite, Negative: s[0] == '-'}), nil
	}
	if s == "" || NumberPrefix(s) != s {
		return Value{}, errSyntax
	}
	if len(s) > MaxWholeDigits+MaxScale+2 {
		return Value{}, errRange
	}
	d, _, err := apd.NewFromString(s)
	if err != nil || -d.Exponent > MaxScale || d.NumDigits()+int64(d.Exponent) > MaxWholeDigits {
		return Value{}, errRange
	}
	return OfBig(d), nil
}

// NumberPrefix is the longest start of s that is a number in decimal digits,
// with an optional sign, point and exponent.
func NumberPrefix(s string) string {
	c := cursor{s}
	c.sign()
	digits := len(c.digits())
	if c.take('.') {
		digits += len(c.digits())
	}
	if digits == 0 {
		return ""
	}
	end := len(s) - len(c.rest)
	if c.take('e') || c.take('E') {
		c.sign()
		if c.digits() != "" {
			end = len(s) - len(c.rest)
		}
	}
	return s[:end]
}
