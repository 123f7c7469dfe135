package exec

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/mediator/mediator/internal/exec/storage"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// radixRows is the fewest rows for which a radix sort beats comparing.
const radixRows = 64

// signBit, once flipped, makes signed integers order as unsigned ones.
const signBit = 1 << 63

// sortColumn compares rows of a with rows of b by one key.
type sortColumn struct {
	expr.SortKey
	a, b   *value.Vector
	values func(i, j int32) int
	// ints is set if a's values can be compared as integers.
	ints bool
}

func (c *sortColumn) compare(i, j int32) int {
	aNull, bNull := c.a.IsNull(int(i)), c.b.IsNull(int(j))
	switch {
	case aNull && bNull:
		return 0
	case aNull || bNull:
		if aNull == c.NullsFirst {
			return -1
		}
		return 1
	case c.Desc:
		return -c.values(i, j)
	}
	return c.values(i, j)
}

// ordering compares rows by several keys. To sort, a and b are the same.
type ordering []sortColumn

func (o ordering) compare(i, j int32) int {
	for k := range o {
		if order := o[k].compare(i, j); order != 0 {
			return order
		}
	}
	return 0
}

// before lists those of a's n rows that come strictly before a row of b.
func (o ordering) before(n int, row int32) []int32 {
	if len(o) == 0 {
		return nil
	}
	// Most rows lose on the first key, which is often an integer.
	c := &o[0]
	var ints []int64
	var flip, bound int64
	if c.ints && storage.HoldsInts(c.b) && c.a.Scale == c.b.Scale && !c.b.IsNull(int(row)) {
		flip = c.flip()
		ints, bound = c.a.Ints, c.b.Ints[row]^flip
	}
	var sel []int32
	nulls := c.a.Nulls
	for i := range n {
		if i < len(ints) && ints[i]^flip > bound && (nulls == nil || !nulls[i]) {
			continue
		}
		if o.compare(int32(i), row) < 0 {
			sel = append(sel, int32(i))
		}
	}
	return sel
}

// flip is the mask that reverses the order of integers for a descending key.
func (c *sortColumn) flip() int64 {
	if c.Desc {
		return -1
	}
	return 0
}

// sorted returns the numbers of n rows in order.
func (o ordering) sorted(n int) []int32 {
	rows := allRows(n)
	if slices.IsSortedFunc(rows, o.compare) {
		return rows
	}
	var s sortSpace
	if n >= radixRows {
		s = sortSpace{make([]sortItem, n), make([]sortItem, n)}
	}
	o.sort(rows, s)
	return rows
}

// sortItem is a row with 64 bits of its key, which order as the keys do except
// that different keys may tie.
type sortItem struct {
	bits uint64
	row  int32
}

// sortSpace is working memory, with an item and a spare for each row.
type sortSpace struct{ items, spare []sortItem }

func (s sortSpace) slice(from, to int) sortSpace {
	return sortSpace{s.items[from:to], s.spare[from:to]}
}

// sort orders rows, which ascend. It sorts on 64 bits of the first key, and
// then each run of ties on what is left.
func (o ordering) sort(rows []int32, s sortSpace) {
	if len(o) == 0 || len(rows) < 2 {
		return
	}
	if len(rows) < radixRows {
		o.sortByComparing(rows)
		return
	}
	if nulls, values := o[0].partition(rows); len(nulls) > 0 {
		o[1:].sort(nulls, s.slice(0, len(nulls)))
		o.sort(values, s.slice(0, len(values)))
		return
	}
	exact := o[0].fillItems(rows, s.items)
	radixSort(s.items, s.spare)
	for i, item := range s.items {
		rows[i] = item.row
	}
	for from, to := 0, 0; from < len(rows); from = to {
		for to < len(rows) && s.items[to].bits == s.items[from].bits {
			to++
		}
		switch ties := rows[from:to]; {
		case len(ties) == 1:
		case exact || o[0].allEqual(ties):
			o[1:].sort(ties, s.slice(from, to))
		case len(ties) < len(rows):
			o.sort(ties, s.slice(from, to))
		default:
			o.sortByComparing(ties)
		}
	}
}

func (o ordering) sortByComparing(rows []int32) {
	slices.SortFunc(rows, func(i, j int32) int { return cmp.Or(o.compare(i, j), cmp.Compare(i, j)) })
}

func (c *sortColumn) allEqual(rows []int32) bool {
	return !slices.ContainsFunc(rows[1:], func(row int32) bool { return c.values(rows[0], row) != 0 })
}

// partition moves the NULLs to their end of rows, stably.
func (c *sortColumn) partition(rows []int32) (nulls, values []int32) {
	if c.a.Nulls == nil {
		return nil, rows
	}
	front := rows[:0]
	var back []int32
	for _, row := range rows {
		if c.a.Nulls[row] == c.NullsFirst {
			front = append(front, row)
		} else {
			back = append(back, row)
		}
	}
	copy(rows[len(front):], back)
	if c.NullsFirst {
		return front, rows[len(front):]
	}
	return rows[len(front):], front
}

// fillItems fills items for rows without NULLs, and reports whether only equal
// keys tie.
func (c *sortColumn) fillItems(rows []int32, items []sortItem) (exact bool) {
	v, flip := c.a, uint64(c.flip())
	if v.Bigs != nil && fillItemsFromBigs(v, flip, rows, items) {
		return true
	}
	ints, strs, shared := c.ints, v.Kind.InStrs(), 0
	if strs {
		shared = sharedPrefix(v, rows)
	}
	for i, row := range rows {
		var bits uint64
		switch {
		case ints:
			bits = uint64(v.Ints[row]) ^ signBit
		case strs:
			var head [8]byte
			copy(head[:], v.Str(int(row))[shared:])
			bits = binary.BigEndian.Uint64(head[:])
		case v.Kind == value.Float:
			bits = uint64(storage.FloatOrder(v.Floats[row])) ^ signBit
		}
		items[i] = sortItem{bits ^ flip, row}
	}
	return ints || v.Kind == value.Float
}

// fillItemsFromBigs fills items if the decimals are all integers at one scale.
func fillItemsFromBigs(v *value.Vector, flip uint64, rows []int32, items []sortItem) bool {
	var scale int32
	for _, row := range rows {
		scale = max(scale, -v.Bigs[row].Exponent)
	}
	for i, row := range rows {
		n, ok := storage.UnscaledAt(v, int(row), scale)
		if !ok {
			return false
		}
		items[i] = sortItem{uint64(n) ^ signBit ^ flip, row}
	}
	return true
}

// sharedPrefix returns how many leading bytes all the rows' strings share.
func sharedPrefix(v *value.Vector, rows []int32) int {
	prefix := v.Str(int(rows[0]))
	for i := 1; i < len(rows) && prefix != ""; i++ {
		s, n := v.Str(int(rows[i])), 0
		for n < len(prefix) && n < len(s) && s[n] == prefix[n] {
			n++
		}
		prefix = prefix[:n]
	}
	return len(prefix)
}

// radixSort sorts items stably, a byte at a time, skipping the bytes in which
// they all agree.
func radixSort(items, spare []sortItem) {
	var differ uint64
	for _, item := range items {
		differ |= item.bits ^ items[0].bits
	}
	from, to := items, spare
	for shift := uint(0); shift < 64; shift += 8 {
		if uint8(differ>>shift) == 0 {
			continue
		}
		var next [256]int32
		for _, item := range from {
			next[uint8(item.bits>>shift)]++
		}
		var total int32
		for digit, n := range &next {
			next[digit], total = total, total+n
		}
		for _, item := range from {
			digit := uint8(item.bits >> shift)
			to[next[digit]] = item
			next[digit]++
		}
		from, to = to, from
	}
	copy(items, from)
}
