package value

import (
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// Narrow finds the value of type to that a lossless cast would turn into exactly v. It
// reports false if there is none, and then no value of that type equals v.
func Narrow(v Value, to Type) (Value, bool) {
	switch {
	case v.IsNull():
		return v, true
	case to.Kind == Int || to.Kind == Bool:
		n, ok := exactInt(v)
		least, greatest := to.IntRange()
		if to.Kind == Bool {
			least, greatest = 0, 1
		}
		return Value{Kind: to.Kind, Int: n}, ok && least <= n && n <= greatest
	case to.Kind == Decimal:
		return narrowToDecimal(v, to)
	case to.Kind == Float && v.Kind == Float:
		return v, to.Size != 4 || math.IsNaN(v.Float) || float64(float32(v.Float)) == v.Float
	case to.Kind == UUID && v.Kind == Text:
		return Value{Kind: UUID, Str: v.Str}, isCanonicalUUID(v.Str)
	case to.Kind == Text && (v.Kind == Text || v.Kind == UUID):
		return OfText(v.Str), !to.Padded || !strings.HasSuffix(v.Str, " ")
	case to.Kind.IsCalendar() && v.IsZeroDate():
		return narrowZeroDate(v, to.Kind)
	case to.Kind.IsCalendar() && v.Kind.IsCalendar():
		return Value{Kind: to.Kind, Int: v.Int}, to.Kind != Date || v.IsInfinite() || v.Int%Day == 0
	}
	return v, v.Kind == to.Kind
}

// IsCalendar reports whether k is Date, Timestamp or TimestampTZ.
func (k Kind) IsCalendar() bool { return k == Date || k == Timestamp || k == TimestampTZ }

func exactInt(v Value) (int64, bool) {
	switch v.Kind {
	case Bool, Int:
		return v.Int, true
	case Float:
		return int64(v.Float), v.Float == math.Trunc(v.Float) && v.Float >= -1<<63 && v.Float < 1<<63
	case Decimal:
		whole, ok := withoutFraction(v)
		return whole.Int, ok && whole.Big == nil
	}
	return 0, false
}

// withoutFraction is v at scale 0, if it is a whole number.
func withoutFraction(v Value) (Value, bool) {
	if v.Big == nil && v.Scale == 0 {
		return v, true
	}
	reduced, _ := new(apd.Decimal).Reduce(v.Decimal())
	return OfBig(reduced), reduced.Form == apd.Finite && reduced.Exponent >= 0
}

func narrowToDecimal(v Value, to Type) (Value, bool) {
	if v.Kind == Int {
		v = OfDecimal(v.Int, 0)
	}
	if v.Kind != Decimal || !to.Unsigned {
		return v, v.Kind == Decimal
	}
	whole, ok := withoutFraction(v)
	if whole.Big == nil {
		return whole, ok && whole.Int >= 0
	}
	return whole, ok && !whole.Big.Negative && whole.Big.Coeff.IsUint64()
}
