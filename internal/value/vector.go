package value

import (
	"cmp"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// Vector is a column of values of one Kind. It grows by appending, and is
// immutable once it has been handed on: vectors share their storage freely.
// A NULL occupies a slot that holds the zero of its storage.
type Vector struct {
	Kind Kind
	// Nulls is nil when no value is NULL.
	Nulls  []bool
	Ints   []int64
	Floats []float64
	// Strs holds the values themselves, or with Codes a dictionary, whose
	// entries need not be distinct or all in use.
	Strs  []string
	Codes []int32
	// Decimals are Ints at one Scale while all fit and share it, else Bigs.
	Scale int32
	Bigs  []*apd.Decimal
	Spans []Span
}

// storage says which of a Vector's slices holds a Kind.
type storage uint8

const (
	inNulls storage = iota
	inInts
	inFloats
	inDecimals
	inStrs
	inSpans
)

var storages = [...]storage{
	Bool: inInts, Int: inInts, Date: inInts, Time: inInts, Timestamp: inInts, TimestampTZ: inInts,
	Float: inFloats, Decimal: inDecimals, Interval: inSpans,
	Text: inStrs, Bytes: inStrs, UUID: inStrs, JSON: inStrs, Opaque: inStrs,
}

// InInts reports whether values of k are plain integers, held in Int and Ints.
// Decimals are not.
func (k Kind) InInts() bool { return storages[k] == inInts }

// InStrs reports whether values of k are held in Str and Strs.
func (k Kind) InStrs() bool { return storages[k] == inStrs }

// NewVector makes an empty vector with room for capacity values.
func NewVector(k Kind, capacity int) *Vector {
	v := &Vector{Kind: k}
	switch storages[k] {
	case inInts, inDecimals:
		v.Ints = make([]int64, 0, capacity)
	case inFloats:
		v.Floats = make([]float64, 0, capacity)
	case inStrs:
		v.Strs = make([]string, 0, capacity)
	case inSpans:
		v.Spans = make([]Span, 0, capacity)
	}
	return v
}

// Repeat makes a vector that holds x, which may be NULL, n times.
func Repeat(k Kind, x Value, n int) *Vector {
	v := &Vector{Kind: k}
	if x.IsNull() {
		v.Nulls = repeat(true, n)
	}
	switch s := storages[k]; {
	case s == inDecimals && x.Big != nil:
		v.Bigs = repeat(x.Big, n)
	case s == inDecimals:
		v.Ints, v.Scale = repeat(x.Int, n), x.Scale
	case s == inInts:
		v.Ints = repeat(x.Int, n)
	case s == inFloats:
		v.Floats = repeat(x.Float, n)
	case s == inStrs:
		v.Strs, v.Codes = []string{x.Str}, make([]int32, n)
	case s == inSpans:
		v.Spans = repeat(x.Span, n)
	}
	return v
}

func repeat[T any](x T, n int) []T {
	out := make([]T, n)
	for i := range out {
		out[i] = x
	}
	return out
}

// Len counts the values.
func (v *Vector) Len() int {
	switch {
	case v.Codes != nil:
		return len(v.Codes)
	case v.Kind == Null:
		return len(v.Nulls)
	}
	return len(v.Ints) + len(v.Floats) + len(v.Strs) + len(v.Bigs) + len(v.Spans)
}

// IsNull reports whether value i is NULL.
func (v *Vector) IsNull(i int) bool { return v.Nulls != nil && v.Nulls[i] }

// Str is value i of a vector of strings. It means nothing where that is NULL.
func (v *Vector) Str(i int) string {
	if v.Codes != nil {
		return v.Strs[v.Codes[i]]
	}
	return v.Strs[i]
}

// Get is value i.
func (v *Vector) Get(i int) Value {
	if v.IsNull(i) {
		return Value{}
	}
	switch storages[v.Kind] {
	case inFloats:
		return Value{Kind: Float, Float: v.Floats[i]}
	case inStrs:
		return Value{Kind: v.Kind, Str: v.Str(i)}
	case inSpans:
		return Value{Kind: Interval, Span: v.Spans[i]}
	case inDecimals:
		if v.Bigs != nil {
			return OfBig(v.Bigs[i])
		}
		return Value{Kind: Decimal, Int: v.Ints[i], Scale: v.Scale}
	}
	return Value{Kind: v.Kind, Int: v.Ints[i]}
}

// CompareAt is Compare of a's value i and b's value j.
func CompareAt(a *Vector, i int, b *Vector, j int) int {
	switch storages[a.Kind] {
	case inInts:
		if a.Kind == Timestamp {
			return CompareTimestamps(a.Ints[i], b.Ints[j])
		}
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case inFloats:
		return CompareFloats(a.Floats[i], b.Floats[j])
	case inStrs:
		return strings.Compare(a.Str(i), b.Str(j))
	case inDecimals:
		if a.Bigs == nil && b.Bigs == nil && a.Scale == b.Scale {
			return cmp.Compare(a.Ints[i], b.Ints[j])
		}
	}
	return Compare(a.Get(i), b.Get(j))
}

// Bytes estimates the memory that v takes. Of a dictionary larger than v, which
// others share, it counts only v's part.
func (v *Vector) Bytes() int {
	const vectorSize, stringSize, bigSize = 184, 16, 56
	strs := len(v.Strs)
	if v.Codes != nil {
		strs = min(strs, len(v.Codes))
	}
	return vectorSize + len(v.Nulls) + 8*(len(v.Ints)+len(v.Floats)) + 4*len(v.Codes) + 16*len(v.Spans) + bigSize*len(v.Bigs) +
		stringSize*strs + v.textBytes()
}

// textBytes is the part of Bytes that strings and long numbers point to.
func (v *Vector) textBytes() (n int) {
	for _, d := range v.Bigs {
		if d != nil {
			n += d.Coeff.BitLen() / 128 * 16
		}
	}
	if v.Codes != nil && len(v.Codes) < len(v.Strs) {
		// A look into a large dictionary misses the processor's cache, so a sample must do.
		const samples = 64
		stride := len(v.Codes)/samples + 1
		for i := 0; i < len(v.Codes); i += stride {
			n += len(v.Strs[v.Codes[i]]) * min(stride, len(v.Codes)-i)
		}
		return n
	}
	for _, s := range v.Strs {
		n += len(s)
	}
	return n
}
