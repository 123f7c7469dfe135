// Package columnar encodes column vectors for the store. Its encodings are part
// of the store's format: they may gain layouts, and never change one.
//
// A record is some encoded bytes with a checksum. A layout is one way to write a vector's
// values. A Summary tells which values a vector cannot hold, so that it need not be
// decoded, and a Probe is a value that is looked for.
package columnar

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"

	"github.com/cockroachdb/apd/v3"

	"github.com/mediator/mediator/internal/value"
)

// ErrDamaged is the failure to decode a record.
var ErrDamaged = errors.New("a stored record is damaged")

// The layouts of a vector's values, which follow its length and its NULLs.
const (
	layoutInts       = 1 // a scale, then the differences between neighbours
	layoutFloats     = 2 // IEEE 754 bits
	layoutStrings    = 3 // the lengths, then the bytes
	layoutDictionary = 4 // strings, then a code for each value
	layoutDecimals   = 5 // as strings
	layoutSpans      = 6 // months, days and microseconds
)

// Encode stores vectors in one record, with a checksum.
func Encode(vectors ...*value.Vector) []byte {
	var b []byte
	for _, v := range vectors {
		b = appendVector(b, v.Compact())
	}
	return seal(b)
}

func seal(b []byte) []byte { return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b)) }

func appendVector(b []byte, v *value.Vector) []byte {
	n := v.Len()
	var nulls []int
	for i, null := range v.Nulls {
		if null {
			nulls = append(nulls, i)
		}
	}
	b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(n)), uint64(len(nulls)))
	for last, i := 0, 0; i < len(nulls); last, i = nulls[i], i+1 {
		b = binary.AppendUvarint(b, uint64(nulls[i]-last))
	}
	switch {
	case v.Bigs != nil:
		texts := make([]string, n)
		for i, d := range v.Bigs {
			if !v.IsNull(i) {
				texts[i] = d.String()
			}
		}
		return appendStrings(append(b, layoutDecimals), texts)
	case v.Kind == value.Float:
		b = append(b, layoutFloats)
		for _, f := range v.Floats {
			b = binary.LittleEndian.AppendUint64(b, math.Float64bits(f))
		}
	case v.Kind == value.Interval:
		b = append(b, layoutSpans)
		for _, s := range v.Spans {
			b = binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(b, int64(s.Months)), int64(s.Days)), s.Micros)
		}
	case v.Codes != nil:
		b = appendStrings(binary.AppendUvarint(append(b, layoutDictionary), uint64(len(v.Strs))), v.Strs)
		for _, code := range v.Codes {
			b = binary.AppendUvarint(b, uint64(code))
		}
	case v.Kind.InStrs():
		return appendStrings(append(b, layoutStrings), v.Strs)
	default:
		b = binary.AppendVarint(append(b, layoutInts), int64(v.Scale))
		var last int64
		for _, x := range v.Ints {
			b, last = binary.AppendVarint(b, x-last), x
		}
	}
	return b
}

func appendStrings(b []byte, strs []string) []byte {
	for _, s := range strs {
		b = binary.AppendUvarint(b, uint64(len(s)))
	}
	for _, s := range strs {
		b = append(b, s...)
	}
	return b
}

// Decode reads a record of vectors of the given kinds.
func Decode(record []byte, kinds ...value.Kind) ([]*value.Vector, error) {
	r := open(record)
	vectors := make([]*value.Vector, len(kinds))
	for i, kind := range kinds {
		vectors[i] = r.vector(kind)
	}
	if r.damaged || len(r.rest) > 0 {
		return nil, ErrDamaged
	}
	return vectors, nil
}

// reader decodes a record. Once it has met damage, it yields only zeros.
type reader struct {
	rest    []byte
	damaged bool
}

func open(record []byte) *reader {
	end := len(record) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(record[:end]) != binary.LittleEndian.Uint32(record[end:]) {
		return &reader{damaged: true}
	}
	return &reader{rest: record[:end]}
}

func (r *reader) require(ok bool) bool {
	if !ok {
		r.rest, r.damaged = nil, true
	}
	return ok
}

func (r *reader) uvarint() uint64 {
	x, size := binary.Uvarint(r.rest)
	if !r.require(size > 0) {
		return 0
	}
	r.rest = r.rest[size:]
	return x
}

func (r *reader) varint() int64 {
	x := r.uvarint()
	return int64(x>>1) ^ -int64(x&1)
}

// count reads a number of things, each of which takes at least a byte.
func (r *reader) count() int {
	if n := r.uvarint(); r.require(n <= uint64(len(r.rest))) {
		return int(n)
	}
	return 0
}

func (r *reader) bytes(n int) []byte {
	if !r.require(n <= len(r.rest)) {
		return nil
	}
	b := r.rest[:n]
	r.rest = r.rest[n:]
	return b
}

func (r *reader) strings(n int) []string {
	ends, total := make([]int, n), 0
	for i := range ends {
		total += r.count()
		ends[i] = total
	}
	all, strs := string(r.bytes(total)), make([]string, n)
	for start, i := 0, 0; i < n && !r.damaged; start, i = ends[i], i+1 {
		strs[i] = all[start:ends[i]]
	}
	return strs
}

func (r *reader) vector(kind value.Kind) *value.Vector {
	n, v := r.count(), &value.Vector{Kind: kind}
	if nulls := r.count(); nulls > 0 {
		v.Nulls = make([]bool, n)
		for at := uint64(0); nulls > 0; nulls-- {
			if at += r.uvarint(); r.require(at < uint64(n)) {
				v.Nulls[at] = true
			}
		}
	}
	switch layout := r.uvarint(); {
	case layout == layoutInts && (kind.InInts() || kind == value.Decimal):
		v.Scale, v.Ints = int32(r.varint()), make([]int64, n)
		var last int64
		for i := range v.Ints {
			last += r.varint()
			v.Ints[i] = last
		}
	case layout == layoutFloats && kind == value.Float:
		v.Floats = make([]float64, n)
		for i, b := 0, r.bytes(8*n); len(b) > 0; i, b = i+1, b[8:] {
			v.Floats[i] = math.Float64frombits(binary.LittleEndian.Uint64(b))
		}
	case layout == layoutStrings && kind.InStrs():
		v.Strs = r.strings(n)
	case layout == layoutDictionary && kind.InStrs():
		v.Strs, v.Codes = r.strings(r.count()), make([]int32, n)
		for i := range v.Codes {
			if code := r.uvarint(); r.require(code < uint64(len(v.Strs))) {
				v.Codes[i] = int32(code)
			}
		}
	case layout == layoutDecimals && kind == value.Decimal:
		return r.decimals(n, v)
	case layout == layoutSpans && kind == value.Interval:
		v.Spans = make([]value.Span, n)
		for i := range v.Spans {
			v.Spans[i] = value.Span{Months: int32(r.varint()), Days: int32(r.varint()), Micros: r.varint()}
		}
	default:
		r.require(false)
	}
	return v
}

func (r *reader) decimals(n int, nulls *value.Vector) *value.Vector {
	v := value.NewVector(value.Decimal, n)
	for i, text := range r.strings(n) {
		if nulls.IsNull(i) {
			v.AppendNull()
		} else if d, _, err := new(apd.Decimal).SetString(text); r.require(err == nil) {
			v.Append(value.OfBig(d))
		}
	}
	return v
}
