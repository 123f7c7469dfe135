package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/mediator/mediator/internal/value"
)

// Operator is an operation of arithmetic.
type Operator uint8

// The operators.
const (
	Plus Operator = iota
	Minus
	Times
)

var (
	errDivisionByZero = errors.New("division by zero")
	errUnderflow      = errors.New("value out of range: underflow")
)

// ErrOverflow says that finite floats gave an infinite result.
var ErrOverflow = errors.New("value out of range: overflow")

func outOfRange(t value.Type) error { return fmt.Errorf("%s out of range", t) }

// Calculate adds, subtracts or multiplies two numbers of t's Kind.
func Calculate(op Operator, t value.Type, a, b value.Value) (value.Value, error) {
	switch t.Kind {
	case value.Int:
		n, ok := calculateInts(op, a.Int, b.Int)
		if !ok {
			return value.Value{}, outOfRange(t)
		}
		return fitInt(n, t)
	case value.Float:
		f, err := CalculateFloats(op, t.Size, a.Float, b.Float)
		return value.OfFloat(f), err
	}
	d, err := CalculateDecimals(op, a, b)
	if err != nil || !t.Unsigned {
		return d, err
	}
	return fit(d, t)
}

func calculateInts(op Operator, x, y int64) (result int64, ok bool) {
	switch op {
	case Plus:
		return x + y, (x+y < x) == (y < 0)
	case Minus:
		return x - y, (x-y > x) == (y < 0)
	}
	return Multiply(x, y)
}

// Multiply returns x times y, and whether that fits an int64.
func Multiply(x, y int64) (product int64, ok bool) {
	high, low := bits.Mul64(uint64(x), uint64(y))
	return int64(low), int64(high)-(x>>63&y)-(y>>63&x) == int64(low)>>63
}

// CalculateFloats adds, subtracts or multiplies floats of size bytes. It fails on overflow
// and underflow, as PostgreSQL does.
func CalculateFloats(op Operator, size uint8, x, y float64) (float64, error) {
	var z float64
	switch op {
	case Plus:
		z = x + y
	case Minus:
		z = x - y
	default:
		z = x * y
	}
	return checkFloat(z, size, IsInf(x) || IsInf(y), op != Times || x == 0 || y == 0)
}

// checkFloat rounds f to size bytes. It fails if f is infinite or zero although the
// operands give no cause for that.
func checkFloat(f float64, size uint8, mayBeInfinite, mayBeZero bool) (float64, error) {
	if size == 4 {
		f = float64(float32(f))
	}
	switch {
	case !mayBeInfinite && IsInf(f):
		return 0, ErrOverflow
	case !mayBeZero && f == 0:
		return 0, errUnderflow
	}
	return f, nil
}

// IsInf reports whether f is infinite, with either sign.
func IsInf(f float64) bool { return math.Abs(f) > math.MaxFloat64 }

func fitInt(n int64, t value.Type) (value.Value, error) {
	if least, greatest := t.IntRange(); n < least || n > greatest {
		return value.Value{}, outOfRange(t)
	}
	return value.OfInt(n), nil
}

// fit converts a whole number to the integer type t.
func fit(v value.Value, t value.Type) (value.Value, error) {
	out, ok := value.Narrow(v, t)
	if !ok {
		return value.Value{}, outOfRange(t)
	}
	return out, nil
}

// CompareShifted compares v with base + sign*distance, as a RANGE frame needs. None of
// them is NULL. As in PostgreSQL, an infinity shifted by the opposite infinity equals
// every number, and only NaN is greater.
func (env *Env) CompareShifted(v, base, distance value.Value, sign int) (int, error) {
	op := Plus
	if sign < 0 {
		op = Minus
	}
	var limit value.Value
	var err error
	switch {
	case base.IsZeroDate() && base.Int != value.ZeroDate:
		return 0, Unsupportedf("a RANGE around the date %s is not supported", base.ZeroDateString())
	case distance.Kind == value.Float:
		limit = value.OfFloat(base.Float + float64(sign)*distance.Float)
		if math.IsNaN(limit.Float) && !math.IsNaN(base.Float) {
			return OneIf(math.IsNaN(v.Float)), nil
		}
	case distance.Kind == value.Decimal:
		if limit, err = CalculateDecimals(op, base, distance); IsNaN(limit) && !IsNaN(base) {
			return OneIf(IsNaN(v)), nil
		}
	case distance.Kind == value.Int || base.Kind == value.Time:
		// A time does not wrap at midnight here.
		n, ok := calculateInts(op, base.Int, distance.Int+distance.Span.Micros)
		if !ok {
			return -sign, nil
		}
		return cmp.Compare(v.Int, n), nil
	default:
		limit, err = env.AddSpan(base, distance.Span, int64(sign))
	}
	if err != nil {
		return 0, err
	}
	return value.Compare(v, limit), nil
}
