package kernel

import (
	"errors"
	"math"
	"strings"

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
		_, decimals, _ := strings.Cut(c.Args[0].String(), ".")
		return Rescale(c.Args[0], int32(len(strings.TrimRight(decimals, "0"))), towardZero)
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
