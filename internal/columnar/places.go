package columnar

import (
	"math/bits"

	"github.com/mediator/mediator/internal/value"
)

// Places is a hash index that finds the rows of a column which may hold a value. It is
// never stored.
type Places struct {
	// Bucket b's rows are rows[start[b]:start[b+1]], in order.
	start, rows []int32
}

// PlacesBytes bounds the memory that Places takes for each row.
const PlacesBytes = 8

// NewPlaces indexes vectors, which have n rows in all. The rows are numbered through the
// vectors in turn.
func NewPlaces(vectors []*value.Vector, n int) *Places {
	p := &Places{start: make([]int32, 1<<bits.Len(uint(n/2))+1), rows: make([]int32, n)}
	buckets := make([]int32, 0, n)
	for _, v := range vectors {
		for i := range v.Len() {
			b := p.bucket(hash(v.Get(i)))
			buckets = append(buckets, b)
			p.start[b]++
		}
	}
	for b := 1; b < len(p.start); b++ {
		p.start[b] += p.start[b-1]
	}
	for row := n - 1; row >= 0; row-- {
		p.start[buckets[row]]--
		p.rows[p.start[buckets[row]]] = int32(row)
	}
	return p
}

func (p *Places) bucket(hash uint64) int32 { return int32(hash & uint64(len(p.start)-2)) }

// Rows lists the rows that may hold a probe's value. The caller must not change the list.
func (p *Places) Rows(probe *Probe) []int32 {
	b := p.bucket(probe.hash)
	return p.rows[p.start[b]:p.start[b+1]]
}
