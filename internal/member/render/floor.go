package render

import (
	"errors"
	"math"

	"github.com/cockroachdb/apd/v3"

	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// IntDigits is the most digits that a value of kind Int has.
const IntDigits = 19

// floor is like Dialect.Floor, but also takes a value of a wider Kind than the operand's.
func floor(d Dialect, o *Operand, v value.Value) (value.Value, bool, error) {
	equal := true
	switch t := o.Type; {
	case v.IsDisplaced() && t.Kind == value.Date && t.Quirks.Has(value.ZeroDates):
		v, equal = value.Narrow(v, t)
	case v.IsDisplaced() && (t.Kind != value.Timestamp || !t.Quirks.Has(value.ZeroDates)):
		// The column cannot hold a time such as 2020-00-00 10:00.
		below, _, err := floor(d, o, v.RealBefore())
		return below, false, err
	case v.IsZeroDate() && !t.Quirks.Has(value.ZeroDates):
		// It equals no real date.
		if v.Int < value.MinTimestamp {
			return value.Value{}, false, nil
		}
		v, _ = FloorTime(v, value.NegInfinity, value.Infinity, value.Day)
		v.Kind, equal = t.Kind, false
	case t.Kind == value.Int && v.Kind == value.Decimal && o.Traits.Has(schema.Unenforced):
		// Rounding v would pass over a fraction that the column holds.
	case t.Kind == value.Int:
		least, greatest := t.IntRange()
		v, equal = FloorInt(v, least, greatest)
	case t.Kind == v.Kind:
	case t.Kind.IsCalendar():
		v.Kind = t.Kind
		if t.Kind == value.Date && !v.IsInfinite() {
			v, equal = FloorTime(v, value.NegInfinity, value.Infinity, value.Day)
		}
	default:
		if v, equal = value.Narrow(v, t); !equal {
			return v, false, errors.New("a value cannot be compared with " + t.String())
		}
	}
	if v.IsNull() {
		return v, false, nil
	}
	v, same, err := d.Floor(*o, v)
	return v, equal && same && err == nil, err
}

// Finite reports whether a decimal is neither NaN nor infinite.
func Finite(v value.Value) bool { return v.Big == nil || v.Big.Form == apd.Finite }

// FloorInt rounds any number down to an Int within a range.
func FloorInt(v value.Value, least, greatest int64) (floor value.Value, equal bool) {
	equal = true
	if v.Kind == value.Float {
		whole := math.Floor(v.Float)
		switch {
		case whole < -1<<63:
			return value.Value{}, false
		case whole >= 1<<63 || math.IsNaN(whole):
			return value.OfInt(greatest), false
		}
		v, equal = value.OfInt(int64(whole)), whole == v.Float
	}
	if v.Kind == value.Decimal {
		if v, equal = FloorDecimal(v, IntDigits, 0); v.IsNull() || v.Big != nil && v.Big.Negative {
			return value.Value{}, false
		}
	}
	switch {
	case v.Big != nil || v.Int > greatest:
		return value.OfInt(greatest), false
	case v.Int < least:
		return value.Value{}, false
	}
	return value.OfInt(v.Int), equal
}

// FloorDecimal rounds a decimal down to one of a precision and a scale.
func FloorDecimal(v value.Value, precision, scale int32) (floor value.Value, equal bool) {
	d := v.Decimal()
	if Finite(v) && -d.Exponent <= scale && d.NumDigits()+int64(d.Exponent) <= int64(precision-scale) {
		return v, true
	}
	limit := new(apd.BigInt).Sub(value.BigPowerOfTen(precision), apd.NewBigInt(1))
	n, rest := new(apd.BigInt).Set(&d.Coeff), new(apd.BigInt)
	if !Finite(v) {
		n.Add(limit, limit)
	}
	if d.Negative {
		n.Neg(n)
	}
	if shift := scale + d.Exponent; shift >= 0 {
		n.Mul(n, value.BigPowerOfTen(shift))
	} else {
		n.DivMod(n, value.BigPowerOfTen(-shift), rest)
	}
	equal = rest.Sign() == 0
	if n.CmpAbs(limit) > 0 {
		if n.Sign() < 0 {
			return value.Value{}, false
		}
		n, equal = limit, false
	}
	return value.OfBig(apd.NewWithBigInt(n, -scale)), equal
}

// FloorTime rounds a date or time down to a whole tick within a range.
func FloorTime(v value.Value, least, greatest, tick int64) (floor value.Value, equal bool) {
	n := min(v.Int, greatest)
	if n >= least && tick > 1 {
		n -= (n%tick + tick) % tick
	}
	if n < least {
		return value.Value{}, false
	}
	return value.Value{Kind: v.Kind, Int: n}, n == v.Int
}
