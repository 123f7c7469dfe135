package value

import (
	"cmp"
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// The infinite dates and timestamps.
const (
	Infinity    = math.MaxInt64
	NegInfinity = math.MinInt64
)

// Span is an interval.
type Span struct {
	Months, Days int32
	Micros       int64
}

// Value is one value. The zero Value is NULL. Kind's constants say which
// field holds it.
type Value struct {
	Kind Kind
	// Scale is never negative in a Decimal. In a TimestampTZ that an application
	// passed it is the zone's offset in seconds, which no comparison sees.
	Scale int32
	Int   int64
	Float float64
	Str   string
	Big   *apd.Decimal // never changed once set
	Span  Span
}

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.Kind == Null }

// OfBool makes a Bool.
func OfBool(b bool) Value {
	if b {
		return Value{Kind: Bool, Int: 1}
	}
	return Value{Kind: Bool}
}

// OfInt makes an Int.
func OfInt(n int64) Value { return Value{Kind: Int, Int: n} }

// OfFloat makes a Float.
func OfFloat(f float64) Value { return Value{Kind: Float, Float: f} }

// OfText makes a Text.
func OfText(s string) Value { return Value{Kind: Text, Str: s} }

// OfBytes makes a Bytes.
func OfBytes(s string) Value { return Value{Kind: Bytes, Str: s} }

// Compare orders two values of one Kind, neither NULL. NaN is the greatest
// number and equals itself; text is ordered by its bytes.
func Compare(a, b Value) int {
	switch storages[a.Kind] {
	case inFloats:
		return CompareFloats(a.Float, b.Float)
	case inStrs:
		return strings.Compare(a.Str, b.Str)
	case inSpans:
		return compareSpans(a.Span, b.Span)
	case inDecimals:
		return compareDecimals(a, b)
	}
	if a.Kind == Timestamp {
		return CompareTimestamps(a.Int, b.Int)
	}
	return cmp.Compare(a.Int, b.Int)
}

// CompareFloats orders floats with NaN last.
func CompareFloats(a, b float64) int { return cmp.Compare(-b, -a) }

// Identical reports whether a and b are the same in every respect. Two NULLs are
// identical, but 1.0 and 1.00 are not.
func Identical(a, b Value) bool {
	switch {
	case a.Kind != b.Kind:
		return false
	case a.Kind == Null:
		return true
	case a.Kind == Interval:
		return a.Span == b.Span
	case a.Kind == Float && a.Float == 0:
		return math.Float64bits(a.Float) == math.Float64bits(b.Float)
	case a.Kind == Decimal && a.DecimalScale() != b.DecimalScale():
		return false
	}
	return Compare(a, b) == 0
}
