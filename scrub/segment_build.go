package scrub

import (
	"cmp"
	"slices"

	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/value"
)

// Each segment is kept growth times larger than all later ones together. Each tuple is thus copied
// a logarithmic number of times, and segments stay few.
const growth = 4

// withSegment adds tuples, which may be nil, and merges segments as needed.
func withSegment(segments []*segment, def *indexdef.Definition, tuples *value.Batch) []*segment {
	if tuples != nil && tuples.N > 0 {
		sides := make([]*side, len(def.Relations))
		cols := tuples.Cols
		for i, r := range def.Relations {
			rows := &value.Batch{N: tuples.N, Cols: cols[:len(r.Stored)]}
			sides[i], cols = &side{rows: rows, keyWidth: len(r.Table.Key), rowOf: sequence(0, int32(tuples.N))}, cols[len(r.Stored):]
		}
		segments = append(slices.Clip(segments), newSegment(sides))
	}
	from := mergeFrom(segments, 0)
	if from == len(segments) {
		return segments
	}
	return append(slices.Clip(segments[:from]), merge(segments[from:]))
}

// mergeFrom returns the first segment to merge with all after it, if so many
// later tuples follow them.
func mergeFrom(segments []*segment, later int) int {
	from := len(segments)
	for i, seg := range slices.Backward(segments) {
		if seg.alive < growth*later || 2*seg.alive < seg.size {
			from = i
		}
		later += seg.alive
	}
	return from
}

func sequence(from, to int32) []int32 {
	out := make([]int32, max(0, to-from))
	for i := range out {
		out[i] = from + int32(i)
	}
	return out
}

// merge makes one segment of the live tuples of several.
func merge(segments []*segment) *segment {
	sides := make([]*side, len(segments[0].sides))
	for i := range sides {
		merged := &side{keyWidth: segments[0].sides[i].keyWidth}
		var rows []*value.Batch
		var offset int32
		for _, seg := range segments {
			for t, row := range seg.sides[i].rowOf {
				if !seg.dead.has(int32(t)) {
					merged.rowOf = append(merged.rowOf, offset+row)
				}
			}
			rows, offset = append(rows, seg.sides[i].rows), offset+int32(seg.sides[i].rows.N)
		}
		merged.rows, sides[i] = value.Concat(rows), merged
	}
	return newSegment(sides)
}

// newSegment finishes sides that have only rows and rowOf, in any order and
// with repeats.
func newSegment(sides []*side) *segment {
	lead := sides[0]
	eachSide(sides, (*side).sortRows)
	for _, s := range sides {
		if s.rows.N > lead.rows.N {
			lead = s
		}
	}
	// Tuples follow the largest side, whose rows a scan then reads in sequence.
	lead.invert()
	compare := func(a, b int32) int {
		for _, s := range sides {
			if order := cmp.Compare(s.rowOf[a], s.rowOf[b]); order != 0 {
				return order
			}
		}
		return 0
	}
	order := make([]int32, 0, len(lead.rowOf))
	for row := range int32(lead.rows.N) {
		group := lead.tuplesOf(row)
		if len(group) > 1 {
			slices.SortFunc(group, compare)
			group = slices.CompactFunc(group, func(a, b int32) bool { return compare(a, b) == 0 })
		}
		order = append(order, group...)
	}
	seg := &segment{sides: sides, size: len(order), alive: len(order)}
	eachSide(sides, func(s *side) {
		s.rowOf, s.sorted = pick(s.rowOf, order), make([]lazyOrder, len(s.rows.Cols))
		s.invert()
	})
	for _, s := range sides {
		seg.bytes += s.rows.Bytes() + 4*(len(s.rowOf)+len(s.start)+len(s.tuples))
	}
	return seg
}

// eachSide works on large sides in parallel.
func eachSide(sides []*side, work func(*side)) {
	if len(sides[0].rowOf) < 1<<14 {
		for _, s := range sides {
			work(s)
		}
		return
	}
	if err := together(len(sides), func(i int) error { work(sides[i]); return nil }); err != nil {
		panic(err) // The error was a panic, and the index's goroutine reports it.
	}
}

func pick(from, at []int32) []int32 {
	out := make([]int32, len(at))
	for i, a := range at {
		out[i] = from[a]
	}
	return out
}

// sortRows keeps one row for each key in use, in order, and renumbers rowOf.
func (s *side) sortRows() {
	var distinct []int32
	keys, ints := intKeys(s.rows, s.keyWidth)
	if ints {
		distinct = s.numberDensely(keys)
	}
	if distinct == nil {
		compare := func(a, b int32) int { return compareKeys(s.rows, int(a), s.rows, int(b), s.keyWidth) }
		if ints {
			compare = func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) }
		}
		distinct = s.numberSorted(compare)
	}
	s.rows = s.rows.Gather(distinct)
	for i, col := range s.rows.Cols {
		s.rows.Cols[i] = col.Compact()
	}
}

// numberDensely gives each possible key a slot, or returns nil if they are sparse.
func (s *side) numberDensely(keys []int64) (distinct []int32) {
	least, span := denseSpan(s.rowOf, keys)
	if span == 0 {
		return nil
	}
	slots := make([]int32, span)
	for _, row := range s.rowOf {
		slots[keys[row]-least] = row + 1
	}
	for i, row := range slots {
		if row > 0 {
			slots[i], distinct = int32(len(distinct)), append(distinct, row-1)
		}
	}
	for t, row := range s.rowOf {
		s.rowOf[t] = slots[keys[row]-least]
	}
	return distinct
}

func (s *side) numberSorted(compare func(a, b int32) int) (distinct []int32) {
	renumbered := make([]int32, s.rows.N)
	var used []int32
	for _, row := range s.rowOf {
		if renumbered[row] == 0 {
			renumbered[row], used = 1, append(used, row)
		}
	}
	slices.SortFunc(used, compare)
	for i, row := range used {
		if i == 0 || compare(used[i-1], row) != 0 {
			distinct = append(distinct, row)
		}
		renumbered[row] = int32(len(distinct) - 1)
	}
	s.rowOf = pick(renumbered, s.rowOf)
	return distinct
}

// denseSpan counts the integers from the rows' least key to their greatest. It is 0
// unless the keys are dense, as most are.
func denseSpan(rows []int32, keys []int64) (least int64, span int) {
	least, most := keys[rows[0]], keys[rows[0]]
	for _, row := range rows {
		least, most = min(least, keys[row]), max(most, keys[row])
	}
	if uint64(most)-uint64(least) >= 4*uint64(len(rows)) {
		return 0, 0
	}
	return least, int(most-least) + 1
}

// sortByInts sorts rows by their keys, by counting where those are dense.
func sortByInts(rows []int32, keys []int64) []int32 {
	least, span := denseSpan(rows, keys)
	if span == 0 {
		slices.SortFunc(rows, func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) })
		return rows
	}
	buckets := make([]int32, len(rows))
	for i, row := range rows {
		buckets[i] = int32(keys[row] - least)
	}
	_, order := countingSort(buckets, span)
	return pick(rows, order)
}

// invert derives start and tuples from rowOf.
func (s *side) invert() { s.start, s.tuples = countingSort(s.rowOf, s.rows.N) }

// countingSort orders the positions of buckets by their values, which are below
// n. Bucket b's are order[start[b]:start[b+1]].
func countingSort(buckets []int32, n int) (start, order []int32) {
	start, order = make([]int32, n+1), make([]int32, len(buckets))
	for _, b := range buckets {
		start[b]++
	}
	for b := range n {
		start[b+1] += start[b]
	}
	for i, b := range slices.Backward(buckets) {
		start[b]--
		order[start[b]] = int32(i)
	}
	return start, order
}
