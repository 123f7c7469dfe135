package kernel

import (
	"errors"
	"math"

	"github.com/cockroachdb/apd/v3"

	"github.com/mediator/mediator/internal/value"
)

// Inexact decimals are computed with guardDigits to spare, and to at most
// maxInexactDigits, since the time taken grows steeply.
const (
	guardDigits      = 20
	maxInexactDigits = 2200
)

var (
	errNegativeRoot = errors.New("cannot take square root of a negative number")
	errLogarithm    = errors.New("cannot take logarithm of zero or of a negative number")
	errZeroPower    = errors.New("zero raised to a negative power is undefined")
	errComplexPower = errors.New("a negative number raised to a non-integer power yields a complex result")
	errTooPrecise   = errors.New("a numeric result of this size is not supported")
)

var powerFunctions = map[string]Function{
	"sqrt":  inexact(floatSqrt, decimalSqrt),
	"exp":   inexact(floatExp, decimalExp),
	"ln":    inexact(floatLog(math.Log), decimalLn),
	"log10": inexact(floatLog(log10), decimalLog10),
	"log":   inexact(floatLogInBase, decimalLogInBase),
	"power": inexact(floatPower, decimalPower),
}

// inexact makes a function of one or two floats or decimals. Decimals that are
// not finite behave as floats do.
func inexact(floats func(x, y float64) (float64, error), decimals func(x, y value.Value) (value.Value, error)) Function {
	return Function{Run: func(c *Call) (value.Value, error) {
		x, y := c.Args[0], c.Args[len(c.Args)-1]
		if x.Kind == value.Float {
			f, err := floats(x.Float, y.Float)
			return value.OfFloat(f), err
		}
		if IsFinite(x) && IsFinite(y) {
			return decimals(x, y)
		}
		f, err := floats(nearestFloat(x), nearestFloat(y))
		if err != nil {
			return value.Value{}, err
		}
		return castToDecimal(value.OfFloat(f), value.Float8Type, value.DecimalType)
	}}
}

// nearestFloat is a decimal as a float, which is infinite or zero beyond a float's range.
func nearestFloat(v value.Value) float64 {
	f, _ := v.Decimal().Float64()
	return f
}

// magnitude is the base 10 logarithm of a decimal's absolute value.
func magnitude(v value.Value) float64 {
	digits, mantissa := wholeDigits(v), new(apd.Decimal).Abs(v.Decimal())
	mantissa.Exponent -= digits
	return math.Log10(nearestFloat(value.OfBig(mantissa))) + float64(digits)
}

func floatSqrt(x, _ float64) (float64, error) {
	if x < 0 {
		return 0, errNegativeRoot
	}
	return math.Sqrt(x), nil
}

func floatExp(x, _ float64) (float64, error) { return checkFloat(math.Exp(x), 8, IsInf(x), IsInf(x)) }

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	log := math.Log10(x)
	if whole := math.Round(log); math.Abs(whole) < 309 && math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}

func floatLog(log func(float64) float64) func(x, _ float64) (float64, error) {
	return func(x, _ float64) (float64, error) {
		if x <= 0 {
			return 0, errLogarithm
		}
		return log(x), nil
	}
}

func floatPower(x, y float64) (float64, error) {
	switch {
	case x == 0 && y < 0:
		return 0, errZeroPower
	case x < 0 && math.Floor(y) != y && !math.IsNaN(y):
		return 0, errComplexPower
	}
	infinite := IsInf(x) || IsInf(y)
	return checkFloat(math.Pow(x, y), 8, infinite, infinite || x == 0)
}

// approximate runs compute with enough digits for a result of about 10^size at a scale.
func approximate(size float64, scale int32, compute func(*apd.Context, *apd.Decimal) (apd.Condition, error)) (value.Value, error) {
	if size < -float64(scale)-2 {
		return value.OfDecimal(0, scale), nil
	}
	digits := max(size, 0) + float64(scale) + guardDigits
	if digits > maxInexactDigits {
		return value.Value{}, errTooPrecise
	}
	d := new(apd.Decimal)
	if _, err := compute(apd.BaseContext.WithPrecision(uint32(digits)), d); err != nil {
		return value.Value{}, errTooPrecise
	}
	return Rescale(value.OfBig(d), scale, HalfAway), nil
}

// scaleFor is PostgreSQL's scale for a result of about 10^size.
func scaleFor(size float64, operands ...value.Value) int32 {
	return resultScale(significantDigits-int32(min(max(size, -maxRounding), maxRounding)), operands...)
}

func decimalSqrt(x, _ value.Value) (value.Value, error) {
	if SignOf(x) < 0 {
		return value.Value{}, errNegativeRoot
	}
	weight, _ := leadingGroup(x)
	size := float64(2*weight + 1)
	return approximate(size, scaleFor(size, x), func(c *apd.Context, d *apd.Decimal) (apd.Condition, error) {
		return c.Sqrt(d, x.Decimal())
	})
}

func decimalExp(x, _ value.Value) (value.Value, error) {
	size := nearestFloat(x) * math.Log10E
	return approximate(size, scaleFor(size, x), func(c *apd.Context, d *apd.Decimal) (apd.Condition, error) {
		return c.Exp(d, x.Decimal())
	})
}

// logarithmSize is PostgreSQL's estimate of the decimal weight of ln(x).
func logarithmSize(x value.Value) float64 {
	if value.Compare(x, value.OfDecimal(9, 1)) < 0 || value.Compare(x, value.OfDecimal(11, 1)) > 0 {
		return math.Trunc(math.Log10(math.Abs(magnitude(x) * math.Ln10)))
	}
	distance, err := CalculateDecimals(Minus, x, decimalOne)
	if err != nil || isZero(distance) {
		return 0
	}
	return float64(wholeDigits(distance) - 1)
}

func decimalLogarithm(x value.Value, log func(c *apd.Context, d, x *apd.Decimal) (apd.Condition, error)) (value.Value, error) {
	if SignOf(x) <= 0 {
		return value.Value{}, errLogarithm
	}
	size := logarithmSize(x)
	return approximate(size, scaleFor(size, x), func(c *apd.Context, d *apd.Decimal) (apd.Condition, error) {
		return log(c, d, x.Decimal())
	})
}

func decimalLn(x, _ value.Value) (value.Value, error) { return decimalLogarithm(x, (*apd.Context).Ln) }

func decimalLog10(x, _ value.Value) (value.Value, error) {
	return decimalLogarithm(x, (*apd.Context).Log10)
}

// floatLogInBase serves only the decimals that are not finite.
func floatLogInBase(base, x float64) (float64, error) {
	switch {
	case math.IsNaN(base) || math.IsNaN(x):
		return math.NaN(), nil
	case base <= 0 || x <= 0:
		return 0, errLogarithm
	case IsInf(base) && IsInf(x):
		return math.NaN(), nil
	case IsInf(base):
		return 0, nil
	}
	return x, nil
}

func decimalLogInBase(base, x value.Value) (value.Value, error) {
	switch {
	case SignOf(base) <= 0 || SignOf(x) <= 0:
		return value.Value{}, errLogarithm
	case value.Compare(base, decimalOne) == 0:
		return value.Value{}, errDivisionByZero
	}
	size := logarithmSize(x) - logarithmSize(base)
	return approximate(size, scaleFor(size, base, x), func(c *apd.Context, d *apd.Decimal) (apd.Condition, error) {
		steps, divisor := apd.MakeErrDecimal(c), new(apd.Decimal)
		steps.Quo(d, steps.Ln(d, x.Decimal()), steps.Ln(divisor, base.Decimal()))
		return steps.Flags, steps.Err()
	})
}

func decimalPower(x, y value.Value) (value.Value, error) {
	_, small := value.Narrow(y, value.Int4Type)
	switch {
	case isZero(x) && SignOf(y) < 0:
		return value.Value{}, errZeroPower
	case SignOf(x) < 0 && value.Compare(y, Rescale(y, 0, towardZero)) != 0:
		return value.Value{}, errComplexPower
	case isZero(x) && !small:
		return value.OfDecimal(0, significantDigits), nil
	case isZero(x) || isZero(y):
		return Rescale(value.OfDecimal(int64(OneIf(isZero(y))), 0), scaleFor(0, x), HalfAway), nil
	}
	size, scale := magnitude(x)*nearestFloat(y), scaleFor(0, x)
	if math.IsNaN(size) {
		return value.Value{}, errTooPrecise
	}
	if !small {
		scale = scaleFor(size, x, y)
	}
	return approximate(size, scale, func(c *apd.Context, d *apd.Decimal) (apd.Condition, error) {
		return c.Pow(d, x.Decimal(), y.Decimal())
	})
}
