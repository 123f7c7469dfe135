package kernel

import (
	"cmp"
	"math"

	"github.com/mediator/mediator/internal/value"
)

// maxRounding bounds the digits that round and trunc are asked for, as in PostgreSQL.
const maxRounding = 2000

var numberFunctions = map[string]Function{
	"/":      {Run: func(c *Call) (value.Value, error) { return divide(c.Result, c.Args[0], c.Args[1]) }},
	"%":      {Run: remainder},
	"negate": {Run: negate},
	"abs": {Run: func(c *Call) (value.Value, error) {
		if v := c.Args[0]; v.Kind == value.Float {
			return value.OfFloat(math.Abs(v.Float)), nil
		} else if SignOf(v) >= 0 {
			return v, nil
		}
		return negate(c)
	}},
	"sign": Infallible(func(c *Call) value.Value {
		switch v := c.Args[0]; {
		case IsNaN(v):
			return v
		case c.Result.Kind == value.Float:
			return value.OfFloat(float64(SignOf(v)))
		default:
			return value.Value{Kind: c.Result.Kind, Int: int64(SignOf(v))}
		}
	}),
	"round": rounder(HalfAway, math.RoundToEven),
	"trunc": rounder(towardZero, math.Trunc),
	"floor": rounder(downward, math.Floor),
	"ceil":  rounder(upward, math.Ceil),
	"div": {Run: func(c *Call) (value.Value, error) {
		a, b := c.Args[0], c.Args[1]
		if !IsFinite(a) || !IsFinite(b) || isZero(b) {
			return DivideDecimals(a, b)
		}
		return quotient(a, b, 0, towardZero), nil
	}},
	"scale": Infallible(func(c *Call) value.Value {
		if !IsFinite(c.Args[0]) {
			return value.Value{}
		}
		return value.OfInt(int64(c.Args[0].DecimalScale()))
	}),
	"pi":     Infallible(func(*Call) value.Value { return value.OfFloat(math.Pi) }),
	"&":      bitwise(func(x, y int64, _ uint8) int64 { return x & y }),
	"|":      bitwise(func(x, y int64, _ uint8) int64 { return x | y }),
	"#":      bitwise(func(x, y int64, _ uint8) int64 { return x ^ y }),
	"<<":     bitwise(func(x, y int64, shiftMask uint8) int64 { return x << (uint8(y) & shiftMask) }),
	">>":     bitwise(func(x, y int64, shiftMask uint8) int64 { return x >> (uint8(y) & shiftMask) }),
	"bitnot": Infallible(func(c *Call) value.Value { return value.OfInt(^c.Args[0].Int) }),
}

// SignOf returns -1, 0 or 1 for a number. It is 0 for a float that is NaN.
func SignOf(v value.Value) int {
	switch {
	case v.Kind == value.Float:
		return OneIf(v.Float > 0) - OneIf(v.Float < 0)
	case v.Big != nil:
		return v.Big.Sign()
	}
	return cmp.Compare(v.Int, 0)
}

func negate(c *Call) (value.Value, error) {
	v := c.Args[0]
	if v.Kind == value.Float {
		return value.OfFloat(-v.Float), nil
	}
	return Calculate(Minus, c.Result, value.Value{Kind: v.Kind}, v)
}

func divide(t value.Type, a, b value.Value) (value.Value, error) {
	switch {
	case t.Kind == value.Decimal:
		return DivideDecimals(a, b)
	case t.Kind == value.Float && (b.Float != 0 || math.IsNaN(a.Float)):
		f, err := checkFloat(a.Float/b.Float, t.Size, IsInf(a.Float), a.Float == 0 || IsInf(b.Float))
		return value.OfFloat(f), err
	case b.Int == 0:
		return value.Value{}, errDivisionByZero
	case b.Int == -1:
		return Calculate(Times, t, a, b)
	}
	return value.OfInt(a.Int / b.Int), nil
}

func remainder(c *Call) (value.Value, error) {
	switch a, b := c.Args[0], c.Args[1]; {
	case a.Kind == value.Decimal:
		return decimalRemainder(a, b)
	case b.Int == 0 && b.Float == 0:
		return value.Value{}, errDivisionByZero
	case a.Kind == value.Float:
		return value.OfFloat(math.Mod(a.Float, b.Float)), nil
	default:
		return value.OfInt(a.Int % b.Int), nil
	}
}

// rounder rounds to the digits of its second argument, or to none.
func rounder(mode Rounding, whole func(float64) float64) Function {
	return Infallible(func(c *Call) value.Value {
		v, digits := c.Args[0], int32(min(max(c.IntOr(1, 0), -maxRounding), maxRounding))
		if v.Kind == value.Decimal {
			return Rescale(v, digits, mode)
		}
		return value.OfFloat(roundFloat(v.Float, digits, whole))
	})
}

func roundFloat(f float64, digits int32, whole func(float64) float64) float64 {
	switch factor := math.Pow10(int(max(digits, -digits))); {
	case digits < 0 && IsInf(factor):
		return 0
	case digits < 0:
		return whole(f/factor) * factor
	case IsInf(factor) || IsInf(f*factor):
		return f
	default:
		return whole(f*factor) / factor
	}
}

// bitwise wraps at the width of its type, and shifts as the processor does for PostgreSQL.
func bitwise(operate func(x, y int64, shiftMask uint8) int64) Function {
	return Infallible(func(c *Call) value.Value {
		size := Width(c.Result)
		n, spare := operate(c.Args[0].Int, c.Args[1].Int, max(size, 4)*8-1), 64-8*size
		return value.OfInt(n << spare >> spare)
	})
}
