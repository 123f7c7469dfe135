package kernel

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"sort"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/mediator/mediator/internal/value"
)

const radiansPerDegree float64 = math.Pi / 180

// arcsine and arccosine replace Go's Asin and Acos. Those lose half their digits near 1,
// where distances on the globe are computed.
func arcsine(x float64) float64 { return math.Atan2(x, math.Sqrt((1-x)*(1+x))) }

func arccosine(x float64) float64 { return math.Atan2(math.Sqrt((1-x)*(1+x)), x) }

var mathFunctions = map[string]Function{
	"sin":           ofFloat(math.Sin),
	"cos":           ofFloat(math.Cos),
	"tan":           ofFloat(math.Tan),
	"asin":          ofFloat(arcsine),
	"acos":          ofFloat(arccosine),
	"atan":          ofFloat(math.Atan),
	"radians":       ofFloat(func(x float64) float64 { return x * radiansPerDegree }),
	"atan2":         Infallible(func(c *Call) value.Value { return value.OfFloat(math.Atan2(c.Args[0].Float, c.Args[1].Float)) }),
	"cbrt":          ofFloat(math.Cbrt),
	"log2":          ofFloat(math.Log2),
	"degrees":       ofFloat(func(x float64) float64 { return x / radiansPerDegree }),
	"mysql_degrees": ofFloat(func(x float64) float64 { return x * (180 / math.Pi) }),
	"cot":           unbounded(func(x float64) float64 { return 1 / math.Tan(x) }),
	"mysql_cot":     ofFloat(func(x float64) float64 { return 1 / math.Tan(x) }),
	"sinh":          unbounded(math.Sinh),
	"cosh":          unbounded(math.Cosh),
	"tanh":          ofFloat(math.Tanh),
	"asinh":         ofFloat(math.Asinh),
	"acosh":         ofFloat(math.Acosh),
	"atanh":         unbounded(math.Atanh),
	"sind":          ofFloat(sineOfDegrees),
	"cosd":          ofFloat(cosineOfDegrees),
	"tand":          unbounded(func(x float64) float64 { return sineOfDegrees(x)/cosineOfDegrees(x) + 0 }),
	"cotd":          unbounded(func(x float64) float64 { return cosineOfDegrees(x)/sineOfDegrees(x) + 0 }),
	"asind":         ofFloat(arcsineInDegrees),
	"acosd": ofFloat(func(x float64) float64 {
		if x > 0.5 {
			return arccosine(x) / arccosine(0.5) * 60
		}
		return 90 - arcsineInDegrees(x)
	}),
	"atand": ofFloat(func(x float64) float64 { return math.Atan(x) / math.Atan(1) * 45 }),
	"atan2d": Infallible(func(c *Call) value.Value {
		return value.OfFloat(math.Atan2(c.Args[0].Float, c.Args[1].Float) / math.Atan(1) * 45)
	}),
	"factorial":    {Run: factorial},
	"decimal_gcd":  {Run: func(c *Call) (value.Value, error) { return decimalGCD(c.Args[0], c.Args[1]), nil }},
	"decimal_lcm":  {Run: decimalLCM},
	"bucket_among": {Run: bucketAmong},
	"min_scale": Infallible(func(c *Call) value.Value {
		if !IsFinite(c.Args[0]) {
			return value.Value{}
		}
		return value.OfInt(int64(neededScale(c.Args[0])))
	}),
	// within_one is NULL outside the domain of asin and acos.
	"within_one": Infallible(func(c *Call) value.Value {
		if math.Abs(c.Args[0].Float) > 1 {
			return value.Value{}
		}
		return c.Args[0]
	}),
	"gcd": {Run: func(c *Call) (value.Value, error) {
		return magnitudeOf(gcd(c.Args[0].Int, c.Args[1].Int), true, c.Result)
	}},
	"lcm":          {Run: lcm},
	"width_bucket": {Run: widthBucket},
	"trim_scale": Infallible(func(c *Call) value.Value {
		return Rescale(c.Args[0], neededScale(c.Args[0]), towardZero)
	}),
}

// ofFloat makes a Function of f that fails on overflow, and outside f's domain.
func ofFloat(f func(float64) float64) Function {
	return Function{Run: func(c *Call) (value.Value, error) {
		x := c.Args[0].Float
		y, err := checkFloat(f(x), 8, IsInf(x), true)
		if math.IsNaN(y) && !math.IsNaN(x) {
			err = errors.New("input is out of range")
		}
		return value.OfFloat(y), err
	}}
}

// gcd returns the greatest common divisor, which may be negative.
func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func lcm(c *Call) (value.Value, error) {
	a, b := c.Args[0].Int, c.Args[1].Int
	if a == 0 || b == 0 {
		return value.OfInt(0), nil
	}
	n, ok := Multiply(a/gcd(a, b), b)
	return magnitudeOf(n, ok, c.Result)
}

func magnitudeOf(n int64, ok bool, t value.Type) (value.Value, error) {
	if !ok || n == math.MinInt64 {
		return value.Value{}, outOfRange(t)
	}
	return fitInt(max(n, -n), t)
}

func widthBucket(c *Call) (value.Value, error) {
	x, from, to, count := c.Args[0], c.Args[1], c.Args[2], c.Args[3].Int
	direction := value.Compare(to, from)
	switch {
	case count <= 0 || direction == 0:
		return value.Value{}, errors.New("width_bucket needs a positive count, and bounds that differ")
	case !IsFinite(x) || !IsFinite(from) || !IsFinite(to) || math.IsNaN((x.Float+to.Float-from.Float)*0):
		return value.Value{}, Unsupportedf("width_bucket of numbers that are not finite is not supported")
	case value.Compare(x, from) == -direction:
		return value.OfInt(0), nil
	case value.Compare(x, to) != -direction:
		return fitInt(count+1, value.Int4Type)
	case x.Kind == value.Float:
		return fitInt(int64(float64(count)*(x.Float-from.Float)/(to.Float-from.Float)+1), value.Int4Type)
	}
	past, pastErr := CalculateDecimals(Minus, x, from)
	span, spanErr := CalculateDecimals(Minus, to, from)
	past, err := CalculateDecimals(Times, past, value.OfDecimal(count, 0))
	if err = errors.Join(pastErr, spanErr, err); err != nil {
		return value.Value{}, err
	}
	return fitInt(quotient(past, span, 0, towardZero).Int+1, value.Int4Type)
}

// neededScale counts the decimals of v but the zeros at their end.
func neededScale(v value.Value) int32 {
	_, decimals, _ := strings.Cut(v.String(), ".")
	return int32(len(strings.TrimRight(decimals, "0")))
}

// unbounded is ofFloat for a function whose result may be infinite.
func unbounded(f func(float64) float64) Function {
	return Function{Run: func(c *Call) (value.Value, error) {
		x := c.Args[0].Float
		y := f(x)
		if math.IsNaN(y) && !math.IsNaN(x) {
			return value.Value{}, errors.New("input is out of range")
		}
		return value.OfFloat(y), nil
	}}
}

// The functions of degrees are scaled so that they are exact at 30, 45, 60 and 90.

// firstQuadrant returns the angle from 0 to 90 that has the sine and cosine of x but for
// their signs, and those signs.
func firstQuadrant(x float64) (angle, sineSign, cosineSign float64) {
	angle, sineSign, cosineSign = math.Mod(x, 360), 1, 1
	if angle < 0 {
		angle, sineSign = -angle, -1
	}
	if angle > 180 {
		angle, sineSign = 360-angle, -sineSign
	}
	if angle > 90 {
		angle, cosineSign = 180-angle, -1
	}
	return angle, sineSign, cosineSign
}

func sineUpTo30(x float64) float64 {
	sine := func(degrees float64) float64 { return math.Sin(degrees * radiansPerDegree) }
	return sine(x) / sine(30) / 2
}

func cosineUpTo60(x float64) float64 {
	drop := func(degrees float64) float64 { return 1 - math.Cos(degrees*radiansPerDegree) }
	return 1 - drop(x)/drop(60)/2
}

func sineOfDegrees(x float64) float64 {
	angle, sign, _ := firstQuadrant(x)
	if angle <= 30 {
		return sign * sineUpTo30(angle)
	}
	return sign * cosineUpTo60(90-angle)
}

func cosineOfDegrees(x float64) float64 {
	angle, _, sign := firstQuadrant(x)
	if angle <= 60 {
		return sign * cosineUpTo60(angle)
	}
	return sign * sineUpTo30(90-angle)
}

func arcsineInDegrees(x float64) float64 {
	if math.Abs(x) <= 0.5 {
		return arcsine(x) / arcsine(0.5) * 30
	}
	return math.Copysign(90-arccosine(math.Abs(x))/arccosine(0.5)*60, x)
}

func factorial(c *Call) (value.Value, error) {
	// The factorial of a larger number has more than value.MaxWholeDigits.
	const largest = 20000
	switch n := c.Args[0].Int; {
	case n < 0:
		return value.Value{}, errors.New("factorial of a negative number is undefined")
	case n > largest:
		return value.Value{}, errTooPrecise
	default:
		return value.OfBig(apd.NewWithBigInt(new(apd.BigInt).MulRange(1, n), 0)), nil
	}
}

func decimalGCD(a, b value.Value) value.Value {
	if !IsFinite(a) || !IsFinite(b) {
		return DecimalNaN
	}
	scale := max(a.DecimalScale(), b.DecimalScale())
	var x, y big.Int
	x.Set(Rescale(a, scale, towardZero).Decimal().Coeff.MathBigInt())
	y.Set(Rescale(b, scale, towardZero).Decimal().Coeff.MathBigInt())
	return value.OfBig(apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(x.GCD(nil, nil, &x, &y)), -scale))
}

func decimalLCM(c *Call) (value.Value, error) {
	a, b := c.Args[0], c.Args[1]
	divisor := decimalGCD(a, b)
	if IsNaN(divisor) || isZero(divisor) {
		return divisor, nil
	}
	product, err := CalculateDecimals(Times, quotient(a, divisor, 0, towardZero), b)
	if err != nil {
		return value.Value{}, err
	}
	return Rescale(value.OfBig(new(apd.Decimal).Abs(product.Decimal())), divisor.DecimalScale(), towardZero), nil
}

// bucketAmong counts the thresholds up to a value. Like the server, it takes them to be sorted.
func bucketAmong(c *Call) (value.Value, error) {
	thresholds, err := c.Array(1)
	if err != nil {
		return value.Value{}, err
	}
	if len(thresholds.Dimensions) > 1 || slices.ContainsFunc(thresholds.Elements, value.Value.IsNull) {
		return value.Value{}, errors.New("thresholds must be a one-dimensional array without NULLs")
	}
	above := func(i int) bool { return value.Compare(c.Args[0], thresholds.Elements[i]) < 0 }
	return value.OfInt(int64(sort.Search(len(thresholds.Elements), above))), nil
}
