package kernel

import (
	"errors"

	"github.com/cockroachdb/apd/v3"

	"github.com/mediator/mediator/internal/value"
)

// PostgreSQL gives an inexact result at least significantDigits, and at most
// MaxResultScale digits after the point.
const (
	significantDigits = 16
	MaxResultScale    = 1000
)

var (
	errNumericOverflow = errors.New("value overflows numeric format")

	// DecimalNaN is the decimal that is not a number.
	DecimalNaN = value.OfBig(&apd.Decimal{Form: apd.NaN})
	decimalOne = value.OfDecimal(1, 0)

	// exact does not round, and answers an invalid operation with NaN.
	exact = apd.Context{MaxExponent: apd.MaxExponent, MinExponent: apd.MinExponent}
)

// IsFinite reports whether the decimal v is neither infinite nor NaN.
func IsFinite(v value.Value) bool { return v.Big == nil || v.Big.Form == apd.Finite }

// IsNaN reports whether v is the decimal NaN.
func IsNaN(v value.Value) bool { return v.Big != nil && v.Big.Form == apd.NaN }

func isZero(v value.Value) bool { return v.Big == nil && v.Int == 0 }

// CalculateDecimals adds, subtracts or multiplies two decimals. It rounds only beyond
// value.MaxScale.
func CalculateDecimals(op Operator, a, b value.Value) (value.Value, error) {
	if out, ok := calculateScaled(op, a, b); ok {
		return out, nil
	}
	operation := exact.Mul
	switch op {
	case Plus:
		operation = exact.Add
	case Minus:
		operation = exact.Sub
	}
	d := new(apd.Decimal)
	if _, err := operation(d, a.Decimal(), b.Decimal()); err != nil {
		return value.Value{}, errNumericOverflow
	}
	out := value.OfBig(d)
	if out.DecimalScale() > value.MaxScale {
		out = Rescale(out, value.MaxScale, HalfAway)
	}
	if IsFinite(out) && wholeDigits(out) > value.MaxWholeDigits {
		return value.Value{}, errNumericOverflow
	}
	return out, nil
}

func calculateScaled(op Operator, a, b value.Value) (value.Value, bool) {
	x, y, scale, xOK, yOK := a.Int, b.Int, a.Scale+b.Scale, true, true
	if op != Times {
		scale = max(a.Scale, b.Scale)
		x, xOK = value.ScaleUp(x, scale-a.Scale)
		y, yOK = value.ScaleUp(y, scale-b.Scale)
	}
	n, ok := calculateInts(op, x, y)
	return value.OfDecimal(n, scale), ok && xOK && yOK && a.Big == nil && b.Big == nil && scale <= value.MaxScale
}

// wholeDigits counts the digits before the point: 0 for 0.5, -1 for 0.05.
func wholeDigits(v value.Value) int32 {
	if v.Big != nil {
		return int32(v.Big.NumDigits()) + v.Big.Exponent
	}
	digits := 1 - v.Scale
	for n := v.Int / 10; n != 0; n /= 10 {
		digits++
	}
	return digits
}

// Rounding says which way Rescale rounds.
type Rounding uint8

// The ways to round.
const (
	HalfAway Rounding = iota // to the nearest, and halves away from zero
	towardZero
	downward
	upward
)

// away reports whether to round an inexact result away from zero.
func (r Rounding) away(negative, halfOrMore bool) bool {
	return r == HalfAway && halfOrMore || r == downward && negative || r == upward && !negative
}

// Rescale rounds or pads v to a scale. A negative one rounds whole digits.
func Rescale(v value.Value, scale int32, mode Rounding) value.Value {
	if !IsFinite(v) || v.DecimalScale() == scale {
		return v
	}
	return quotient(v, decimalOne, scale, mode)
}

// quotient is a / b at a scale. Both are finite, and b is not zero.
func quotient(a, b value.Value, scale int32, mode Rounding) value.Value {
	shift := scale - a.DecimalScale() + b.DecimalScale()
	x, xOK := value.ScaleUp(a.Int, max(shift, 0))
	y, yOK := value.ScaleUp(b.Int, max(-shift, 0))
	if a.Big != nil || b.Big != nil || !xOK || !yOK || y <= 0 {
		return bigQuotient(a.Decimal(), b.Decimal(), shift, scale, mode)
	}
	q, rest := x/y, max(x%y, -(x%y))
	if rest != 0 && mode.away(x < 0, rest >= y-rest) {
		q += 1 - 2*int64(OneIf(x < 0))
	}
	return value.OfDecimal(q, scale)
}

func bigQuotient(a, b *apd.Decimal, shift, scale int32, mode Rounding) value.Value {
	var x, y, rest apd.BigInt
	x.Mul(&a.Coeff, value.BigPowerOfTen(max(shift, 0)))
	y.Mul(&b.Coeff, value.BigPowerOfTen(max(-shift, 0)))
	q := &apd.Decimal{Negative: a.Negative != b.Negative, Exponent: -scale}
	q.Coeff.QuoRem(&x, &y, &rest)
	if rest.Sign() != 0 && mode.away(q.Negative, rest.Lsh(&rest, 1).Cmp(&y) >= 0) {
		q.Coeff.Add(&q.Coeff, apd.NewBigInt(1))
	}
	return value.OfBig(q)
}

// leadingGroup is the weight and the value of v's first digit in base 10,000,
// in which PostgreSQL estimates the size of a result.
func leadingGroup(v value.Value) (weight int32, group int64) {
	if isZero(v) {
		return 0, 0
	}
	weight = (wholeDigits(v) - 1) >> 2
	if v.Big == nil {
		shift := v.Scale + 4*weight
		x, _ := value.ScaleUp(v.Int, max(-shift, 0)) // The group is below 10,000, so both fit.
		y, _ := value.ScaleUp(1, max(shift, 0))
		return weight, max(x/y, -(x / y))
	}
	shifted := new(apd.Decimal).Abs(v.Decimal())
	shifted.Exponent -= 4 * weight
	return weight, Rescale(value.OfBig(shifted), 0, towardZero).Int
}

// resultScale widens an estimate to the operands' own scales.
func resultScale(estimate int32, operands ...value.Value) int32 {
	for _, v := range operands {
		estimate = max(estimate, v.DecimalScale())
	}
	return min(estimate, MaxResultScale)
}

// DivideDecimals returns a / b at the scale that PostgreSQL chooses.
func DivideDecimals(a, b value.Value) (value.Value, error) {
	switch {
	case IsNaN(a) || IsNaN(b) || !IsFinite(a) && !IsFinite(b):
		return DecimalNaN, nil
	case isZero(b):
		return value.Value{}, errDivisionByZero
	case !IsFinite(a):
		return CalculateDecimals(Times, a, b)
	case !IsFinite(b):
		return value.OfDecimal(0, 0), nil
	}
	aWeight, aGroup := leadingGroup(a)
	bWeight, bGroup := leadingGroup(b)
	weight := aWeight - bWeight - int32(OneIf(aGroup <= bGroup))
	return quotient(a, b, resultScale(significantDigits-4*weight, a, b), HalfAway), nil
}

func decimalRemainder(a, b value.Value) (value.Value, error) {
	switch {
	case isZero(b) && !IsNaN(a):
		return value.Value{}, errDivisionByZero
	case !IsFinite(a) || IsNaN(b):
		return DecimalNaN, nil
	case !IsFinite(b):
		return a, nil
	}
	whole, err := CalculateDecimals(Times, quotient(a, b, 0, towardZero), b)
	if err != nil {
		return value.Value{}, err
	}
	return CalculateDecimals(Minus, a, whole)
}
