package scrub

import (
	"math/bits"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/mediator/mediator/internal/value"
)

// segment holds some of an index's tuples, by column. It is immutable. New tuples make a new
// segment, and a deletion makes a copy that shares everything but one page of the bitmap dead. No
// live tuple is in two segments.
type segment struct {
	sides []*side
	// Tuples are numbered from 0 to size.
	size, alive int
	dead        bitmap
	bytes       int
}

// side is one relation's share of a segment.
type side struct {
	// rows holds the stored columns of each distinct row, sorted by the first
	// keyWidth of them.
	rows     *value.Batch
	keyWidth int
	// rowOf gives each tuple's row. Row r's tuples are tuples[start[r]:start[r+1]].
	rowOf, start, tuples []int32
	// sorted holds, for each column, the order that queries have asked for.
	sorted     []lazyOrder
	orderBytes atomic.Int64
}

// memory returns the segment's bytes, including the orders made so far.
func (seg *segment) memory() int {
	bytes := seg.bytes
	for _, s := range seg.sides {
		bytes += int(s.orderBytes.Load())
	}
	return bytes
}

func (s *side) tuplesOf(row int32) []int32 { return s.tuples[s.start[row]:s.start[row+1]] }

func compareKeys(a *value.Batch, i int, b *value.Batch, j, width int) int {
	for c := range width {
		if order := value.CompareAt(a.Cols[c], i, b.Cols[c], j); order != 0 {
			return order
		}
	}
	return 0
}

// intKeys returns b's keys as plain integers, if they are.
func intKeys(b *value.Batch, width int) ([]int64, bool) {
	col := b.Cols[0]
	plain := col.Kind.InInts() && col.Kind != value.Timestamp || col.Kind == value.Decimal && col.Bigs == nil && col.Scale == 0
	return col.Ints, width == 1 && plain
}

// find returns the row whose key is that of b's row i, or -1.
func (s *side) find(b *value.Batch, i int) int32 {
	var row int
	var found bool
	own, fast := intKeys(s.rows, s.keyWidth)
	if theirs, ok := intKeys(b, s.keyWidth); fast && ok {
		row, found = searchInts(own, theirs[i])
	} else {
		row, found = sort.Find(s.rows.N, func(r int) int { return compareKeys(b, i, s.rows, r, s.keyWidth) })
	}
	if !found {
		return -1
	}
	return int32(row)
}

// searchInts is a binary search of distinct keys. A key can lie no further from either end than it
// differs from that end's key, which leaves a single place if the keys are dense.
func searchInts(keys []int64, key int64) (int, bool) {
	last := len(keys) - 1
	if last < 0 || key < keys[0] || key > keys[last] {
		return 0, false
	}
	from := last - int(min(uint64(keys[last])-uint64(key), uint64(last)))
	to := int(min(uint64(key)-uint64(keys[0]), uint64(last)))
	at, found := slices.BinarySearch(keys[from:to+1], key)
	return from + at, found
}

// liveTuples calls visit for each live tuple that holds one of a relation's rows.
func (seg *segment) liveTuples(relation int, rows *value.Batch, visit func(tuple int32)) {
	s := seg.sides[relation]
	for i := range rows.N {
		if row := s.find(rows, i); row >= 0 {
			for _, t := range s.tuplesOf(row) {
				if !seg.dead.has(t) {
					visit(t)
				}
			}
		}
	}
}

// withoutRows removes the tuples that hold any of a relation's rows.
func withoutRows(segments []*segment, relation int, rows *value.Batch) []*segment {
	var out []*segment
	for _, seg := range segments {
		var tuples []int32
		seg.liveTuples(relation, rows, func(t int32) { tuples = append(tuples, t) })
		if tuples != nil {
			rest := *seg
			rest.dead, rest.alive = seg.dead.with(tuples, seg.size), seg.alive-len(tuples)
			seg = &rest
		}
		if seg.alive > 0 {
			out = append(out, seg)
		}
	}
	return out
}

func holdsAny(segments []*segment, relation int, rows *value.Batch) (held bool) {
	for _, seg := range segments {
		seg.liveTuples(relation, rows, func(int32) { held = true })
	}
	return held
}

const pageBits = 1 << 14

type page [pageBits / 64]uint64

// bitmap is an immutable set of tuple numbers. Nil pages are empty.
type bitmap []*page

func (b bitmap) has(t int32) bool {
	if b == nil {
		return false
	}
	p := b[uint32(t)/pageBits]
	return p != nil && p[uint32(t)%pageBits/64]&(1<<(uint32(t)%64)) != 0
}

// others appends the tuples from from up to to that are not in b. from must be a multiple of 64.
func (b bitmap) others(tuples []int32, from, to int) []int32 {
	for base := from; base < to; base += 64 {
		word := ^uint64(0) >> max(0, base+64-to)
		if b != nil && b[base/pageBits] != nil {
			word &^= b[base/pageBits][base%pageBits/64]
		}
		for ; word != 0; word &= word - 1 {
			tuples = append(tuples, int32(base+bits.TrailingZeros64(word)))
		}
	}
	return tuples
}

// with returns b with the tuples added. It copies only the pages that change.
func (b bitmap) with(tuples []int32, size int) bitmap {
	out := make(bitmap, (size+pageBits-1)/pageBits)
	copy(out, b)
	copied := make([]bool, len(out))
	for _, t := range tuples {
		at := t / pageBits
		if !copied[at] {
			fresh := new(page)
			if out[at] != nil {
				*fresh = *out[at]
			}
			out[at], copied[at] = fresh, true
		}
		out[at][t%pageBits/64] |= 1 << (t % 64)
	}
	return out
}
