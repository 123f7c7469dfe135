package keytable

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

// An array indexed by key may have this many cells for each key, and this many
// more, before a hash table takes its place.
const (
	cellsPerKey = 32
	spareCells  = 64
)

// hashSeed keeps anyone from choosing keys that collide.
var hashSeed = rand.Uint64()

// numbering gives ids to integers and to NULL. It stores each id plus one, so
// that zeroed memory reads as absent.
type numbering struct {
	count int32
	null  int32

	// Either cells[key-base] holds a key's id, or slots does: a power of two
	// of them, probed linearly and at most half full.
	cells []int32
	base  int64
	slots []slot
	// low and high bound the keys, once there are cells or slots.
	low, high int64
}

type slot struct {
	key int64
	id  int32
}

// stored returns the id in a cell, giving it the next one if need be.
func (t *numbering) stored(cell *int32) int32 {
	if *cell == 0 {
		t.count++
		*cell = t.count
	}
	return *cell - 1
}

func (t *numbering) nullID(add bool) int32 {
	if add {
		return t.stored(&t.null)
	}
	return Absent
}

func (t *numbering) numberInts(keys []int64, nulls []bool, ids []int32, add bool) {
	keys = keys[:len(ids)]
	if add {
		t.reserve(keys, nulls)
		t.addInts(keys, nulls, ids)
		return
	}
	t.findInts(keys, ids)
	for i, null := range nulls {
		if null {
			ids[i] = Absent
		}
	}
}

func (t *numbering) addInts(keys []int64, nulls []bool, ids []int32) {
	cells, base := t.cells, t.base
	for i, key := range keys {
		switch {
		case nulls != nil && nulls[i]:
			ids[i] = t.stored(&t.null)
		case cells != nil:
			ids[i] = t.stored(&cells[key-base])
		default:
			s := slotFor(t.slots, key)
			s.key = key
			ids[i] = t.stored(&s.id)
		}
	}
}

func (t *numbering) findInts(keys []int64, ids []int32) {
	if slots := t.slots; slots != nil {
		for i, key := range keys {
			ids[i] = slotFor(slots, key).id - 1
		}
		return
	}
	cells, base := t.cells, t.base
	for i, key := range keys {
		id := int32(Absent)
		if at := uint64(key - base); at < uint64(len(cells)) {
			id = cells[at] - 1
		}
		ids[i] = id
	}
}

// slotFor returns key's slot, or the free one where it belongs.
func slotFor(slots []slot, key int64) *slot {
	high, low := bits.Mul64(uint64(key)^hashSeed, 0x9e3779b97f4a7c15)
	for at := high ^ low>>32; ; at++ {
		if s := &slots[at&uint64(len(slots)-1)]; s.key == key || s.id == 0 {
			return s
		}
	}
}

// reserve makes room for keys, so that adding them needs no checks.
func (t *numbering) reserve(keys []int64, nulls []bool) {
	low, high := bounds(keys, nulls)
	if low > high {
		return
	}
	first := t.cells == nil && t.slots == nil
	if !first {
		low, high = min(low, t.low), max(high, t.high)
	}
	t.low, t.high = low, high
	most, size := int(t.count)+len(keys), uint64(len(t.cells))
	from, to, span := uint64(low-t.base), uint64(high-t.base), uint64(high-low)
	if 2*most <= len(t.slots) || from <= to && to < size {
		return
	}
	old := *t
	t.cells, t.slots = nil, nil
	switch {
	case span >= uint64(most)*cellsPerKey+spareCells:
		t.slots = make([]slot, 1<<bits.Len(uint(2*most-1)))
	case first:
		t.cells, t.base = make([]int32, span+1), low
	default:
		// The range is growing: leave room on both sides. Differences from
		// base are right even where it wraps around.
		t.cells, t.base = make([]int32, 2*span+1), low-int64(span/2)
	}
	t.refill(&old)
}

func (t *numbering) refill(old *numbering) {
	for at, id := range old.cells {
		if id != 0 {
			t.put(old.base+int64(at), id)
		}
	}
	for _, s := range old.slots {
		if s.id != 0 {
			t.put(s.key, s.id)
		}
	}
}

func (t *numbering) put(key int64, id int32) {
	if t.cells != nil {
		t.cells[key-t.base] = id
	} else {
		*slotFor(t.slots, key) = slot{key, id}
	}
}

// bounds returns the least and greatest key; low is above high if all are NULL.
func bounds(keys []int64, nulls []bool) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	for i, key := range keys {
		if nulls == nil || !nulls[i] {
			low, high = min(low, key), max(high, key)
		}
	}
	return low, high
}
