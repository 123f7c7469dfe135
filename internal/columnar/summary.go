package columnar

import (
	"encoding/binary"
	"hash/fnv"
	"io"

	"github.com/mediator/mediator/internal/value"
)

// The filter spends two bytes a value, and sets six bits of one word for each.
// It admits about one absent value in 250.
const (
	valuesPerWord = 4
	bitsPerValue  = 6
)

// Summary tells which values a vector cannot hold: it has the least and the
// greatest, and a Bloom filter.
type Summary struct {
	// ends holds the least and the greatest value, or nothing if all are NULL.
	ends  *value.Vector
	words []uint64
}

// Summarize returns v's Summary as a record.
func Summarize(v *value.Vector) []byte {
	words := make([]uint64, v.Len()/valuesPerWord+1)
	var ends []int32
	for i := range v.Len() {
		switch {
		case v.IsNull(i):
			continue
		case ends == nil:
			ends = []int32{int32(i), int32(i)}
		case value.CompareAt(v, i, v, int(ends[0])) < 0:
			ends[0] = int32(i)
		case value.CompareAt(v, i, v, int(ends[1])) > 0:
			ends[1] = int32(i)
		}
		p := NewProbe(v.Get(i))
		words[p.word(len(words))] |= p.bits
	}
	b := appendVector(nil, v.Gather(ends).Compact())
	for _, w := range words {
		b = binary.LittleEndian.AppendUint64(b, w)
	}
	return seal(b)
}

// DecodeSummary reads the Summary of a vector of the given kind.
func DecodeSummary(record []byte, kind value.Kind) (*Summary, error) {
	r := open(record)
	s := &Summary{ends: r.vector(kind)}
	if r.damaged || s.ends.Len() != 0 && s.ends.Len() != 2 || len(r.rest) == 0 || len(r.rest)%8 != 0 {
		return nil, ErrDamaged
	}
	for b := r.rest; len(b) > 0; b = b[8:] {
		s.words = append(s.words, binary.LittleEndian.Uint64(b))
	}
	return s, nil
}

// Bytes estimates the memory that s takes.
func (s *Summary) Bytes() int { return s.ends.Bytes() + 8*len(s.words) }

// Overlaps reports whether the vector may hold a value from low to high. NULL
// stands for no bound.
func (s *Summary) Overlaps(low, high value.Value) bool {
	return s.ends.Len() > 0 && (low.IsNull() || value.Compare(low, s.ends.Get(1)) <= 0) && (high.IsNull() || value.Compare(high, s.ends.Get(0)) >= 0)
}

// Admits reports whether the vector may hold p's value.
func (s *Summary) Admits(p *Probe) bool {
	return s.words[p.word(len(s.words))]&p.bits == p.bits && s.Overlaps(p.value, p.value)
}

// Probe is a value, not NULL, made ready to be looked for.
type Probe struct {
	value      value.Value
	hash, bits uint64
}

// NewProbe prepares v to be looked for in a Summary or in Places.
func NewProbe(v value.Value) Probe {
	p := Probe{value: v, hash: hash(v)}
	for i, more := 0, mix(p.hash); i < bitsPerValue; i, more = i+1, more>>6 {
		p.bits |= 1 << (more & 63)
	}
	return p
}

// hash is the same for equal values. Floats, intervals and fractions are seldom looked up,
// and all share one hash.
func hash(v value.Value) uint64 {
	if v.Kind == value.Decimal {
		v, _ = value.Narrow(v, value.Int8Type)
	}
	switch {
	case v.Kind.InStrs():
		h := fnv.New64a()
		_, _ = io.WriteString(h, v.Str)
		return mix(h.Sum64())
	case v.Kind.InInts() && v.Kind != value.Decimal:
		return mix(uint64(v.Int))
	}
	return mix(0)
}

func (p *Probe) word(words int) uint64 { return p.hash % uint64(words) }

// mix is a step of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Least returns the least value, which is NULL if all are.
func (s *Summary) Least() value.Value { return s.end(0) }

// Greatest returns the greatest value, which is NULL if all are.
func (s *Summary) Greatest() value.Value { return s.end(1) }

func (s *Summary) end(i int) value.Value {
	if s.ends.Len() == 0 {
		return value.Value{}
	}
	return s.ends.Get(i)
}
