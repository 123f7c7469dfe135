package value

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// An order key is a string of bytes that sorts as its value does. It is self-delimiting,
// so the keys of an array's elements or a row's fields can be strung together.

// The first byte of an order key. EndOfKeys sorts before both, so that a list which ends
// there sorts before a longer one.
const (
	EndOfKeys byte = iota + 1
	presentKey
	nullKey
)

// keyEnd ends the bytes of a value, in which each zero is followed by 0xFF.
const keyEnd = "\x00\x01"

// AppendOrderKey appends the order key of v. NULL sorts last.
func AppendOrderKey(buf []byte, v Value) []byte {
	if v.IsNull() {
		return append(buf, nullKey)
	}
	buf = append(buf, presentKey)
	for _, b := range []byte(orderedBytes(v)) {
		buf = append(buf, b)
		if b == 0 {
			buf = append(buf, 0xFF)
		}
	}
	return append(buf, keyEnd...)
}

// SplitOrderKeys takes a list of order keys apart, up to its EndOfKeys. It leaves out the
// keys of NULLs, and reports whether there were any.
func SplitOrderKeys(list string) (keys []string, hasNull bool) {
	for list != "" && list[0] != EndOfKeys {
		if list[0] == nullKey {
			hasNull, list = true, list[1:]
			continue
		}
		var key string
		key, list, _ = strings.Cut(list, keyEnd)
		keys = append(keys, key)
	}
	return keys, hasNull
}

// OrderKeyLength is the length of the order key that list starts with, which is not NULL's.
func OrderKeyLength(list string) int { return strings.Index(list, keyEnd) + len(keyEnd) }

func orderedBytes(v Value) string {
	switch storages[v.Kind] {
	case inStrs:
		return v.Str
	case inFloats:
		return orderedFloat(v.Float)
	case inSpans:
		days, micros := v.Span.length()
		return orderedInt(days) + orderedInt(micros)
	case inDecimals:
		return orderedDecimal(v.Decimal())
	}
	return orderedInt(v.Int)
}

func orderedInt(n int64) string { return string(binary.BigEndian.AppendUint64(nil, uint64(n)^1<<63)) }

func orderedFloat(f float64) string {
	bits := int64(math.Float64bits(math.Abs(f)))
	switch {
	case math.IsNaN(f):
		bits = math.MaxInt64
	case f < 0:
		bits = -bits
	}
	return orderedInt(bits)
}

// orderedDecimal writes a class, the place of the first digit, and the digits. All but the
// class are inverted in a negative number.
func orderedDecimal(d *apd.Decimal) string {
	const negativeInfinity, negative, zero, positive, infinity, notANumber = "1", "2", "3", "4", "5", "6"
	switch {
	case d.Form == apd.Infinite && d.Negative:
		return negativeInfinity
	case d.Form == apd.Infinite:
		return infinity
	case d.Form != apd.Finite:
		return notANumber
	case d.IsZero():
		return zero
	}
	digits := d.Coeff.String()
	magnitude := []byte(orderedInt(int64(len(digits))+int64(d.Exponent)) + strings.TrimRight(digits, "0") + " ")
	if !d.Negative {
		return positive + string(magnitude)
	}
	for i := range magnitude {
		magnitude[i] ^= 0xFF
	}
	return negative + string(magnitude)
}
