package storage

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/mediator/mediator/internal/value"
)

// HoldsInts reports whether v's values are in Ints, and ordered as those are.
func HoldsInts(v *value.Vector) bool {
	return v.SortsAsInts() || v.Kind == value.Decimal && v.Bigs == nil
}

// Comparer returns the quickest way to compare a value of a with one of b,
// neither being NULL.
func Comparer(a, b *value.Vector) func(i, j int32) int {
	switch {
	case HoldsInts(a) && HoldsInts(b) && a.Scale == b.Scale:
		return func(i, j int32) int { return cmp.Compare(a.Ints[i], b.Ints[j]) }
	case a.Kind.InStrs():
		return func(i, j int32) int { return strings.Compare(a.Str(int(i)), b.Str(int(j))) }
	}
	return func(i, j int32) int { return value.CompareAt(a, int(i), b, int(j)) }
}

// FloatOrder maps floats to integers that compare as SQL compares the floats:
// -0 equals 0, and all NaNs are equal and greatest.
func FloatOrder(f float64) int64 {
	if math.IsNaN(f) {
		return math.MaxInt64
	}
	n := int64(math.Float64bits(f))
	if n < 0 {
		return math.MinInt64 - n
	}
	return n
}

// UnscaledAt returns a decimal as an integer at the given scale, if it is one.
func UnscaledAt(v *value.Vector, i int, scale int32) (int64, bool) {
	if v.Bigs == nil {
		return Rescale(v.Ints[i], v.Scale, scale)
	}
	var d apd.Decimal
	d.Reduce(v.Bigs[i])
	if d.Form != apd.Finite || !d.Coeff.IsInt64() {
		return 0, false
	}
	n := d.Coeff.Int64()
	if d.Negative {
		n = -n
	}
	return Rescale(n, -d.Exponent, scale)
}

// Rescale changes an unscaled decimal's scale, unless that loses digits.
func Rescale(n int64, from, to int32) (int64, bool) {
	if from <= to {
		return value.ScaleUp(n, to-from)
	}
	for ; from > to && n != 0; from-- {
		if n%10 != 0 {
			return 0, false
		}
		n /= 10
	}
	return n, true
}

// Resized returns n elements with any contents, in s if they fit.
func Resized[T any](s []T, n int) []T {
	return slices.Grow(s[:0], n)[:n]
}

// Extended returns s with zeros added to make n elements.
func Extended[T any](s []T, n int) []T {
	return append(s, make([]T, n-len(s))...)
}
