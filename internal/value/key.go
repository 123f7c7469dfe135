package value

import (
	"encoding/binary"
	"math"

	"github.com/cockroachdb/apd/v3"
)

// The first byte of a key.
const (
	keyNull byte = iota
	keyPlain
	keyBig
)

// AppendKey appends a self-delimiting encoding of v. Two values of one Kind
// have the same encoding exactly when they compare equal or are both NULL.
func AppendKey(buf []byte, v Value) []byte {
	switch storages[v.Kind] {
	case inInts:
		return appendIntKey(buf, v.Int)
	case inStrs:
		return appendStrKey(buf, keyPlain, v.Str)
	case inFloats:
		return appendIntKey(buf, floatKey(v.Float))
	case inSpans:
		days, micros := v.Span.length()
		return binary.AppendVarint(appendIntKey(buf, micros), days)
	case inDecimals:
		if v.Big != nil {
			return appendBigKey(buf, v.Big)
		}
		return appendDecimalKey(buf, v.Int, v.Scale)
	}
	return append(buf, keyNull)
}

// AppendKey appends the key of value i, as the function AppendKey does.
func (v *Vector) AppendKey(buf []byte, i int) []byte {
	switch s := storages[v.Kind]; {
	case v.IsNull(i):
		return append(buf, keyNull)
	case s == inInts:
		return appendIntKey(buf, v.Ints[i])
	case s == inStrs:
		return appendStrKey(buf, keyPlain, v.Str(i))
	}
	return AppendKey(buf, v.Get(i))
}

func appendIntKey(buf []byte, n int64) []byte {
	return binary.LittleEndian.AppendUint64(append(buf, keyPlain), uint64(n))
}

func appendStrKey(buf []byte, tag byte, s string) []byte {
	return append(binary.AppendUvarint(append(buf, tag), uint64(len(s))), s...)
}

func floatKey(f float64) int64 {
	switch {
	case f == 0:
		return 0
	case math.IsNaN(f):
		return -1
	}
	return int64(math.Float64bits(f))
}

func appendDecimalKey(buf []byte, unscaled int64, scale int32) []byte {
	if unscaled == 0 {
		scale = 0
	}
	for unscaled != 0 && unscaled%10 == 0 {
		unscaled /= 10
		scale--
	}
	return binary.AppendVarint(appendIntKey(buf, unscaled), int64(scale))
}

func appendBigKey(buf []byte, d *apd.Decimal) []byte {
	var reduced apd.Decimal
	reduced.Reduce(d)
	if n, ok := coefficient(&reduced); ok {
		return appendDecimalKey(buf, n, -reduced.Exponent)
	}
	return appendStrKey(buf, keyBig, reduced.String())
}
