package value

import (
	"slices"
	"unsafe"
)

// Batch is some rows, by column. N counts them, even with no columns.
type Batch struct {
	N    int
	Cols []*Vector
}

// BatchRows is how many rows a producer aims to put in one Batch.
const BatchRows = 2048

// NewBatch makes an empty batch with room for capacity rows.
func NewBatch(types []Type, capacity int) *Batch {
	b := &Batch{Cols: make([]*Vector, len(types))}
	for i, t := range types {
		b.Cols[i] = NewVector(t.Kind, capacity)
	}
	return b
}

// AppendRow adds a row, which has a value for each column.
func (b *Batch) AppendRow(row []Value) {
	for i, col := range b.Cols {
		col.Append(row[i])
	}
	b.N++
}

// Row is row i.
func (b *Batch) Row(i int) []Value {
	row := make([]Value, len(b.Cols))
	for c, col := range b.Cols {
		row[c] = col.Get(i)
	}
	return row
}

// Gather makes a batch of the rows at sel. A negative index gives NULLs.
func (b *Batch) Gather(sel []int32) *Batch {
	out := &Batch{N: len(sel), Cols: make([]*Vector, len(b.Cols))}
	for i, col := range b.Cols {
		out.Cols[i] = col.Gather(sel)
	}
	return out
}

// Slice returns the rows in the range [from, to). It shares b's storage.
func (b *Batch) Slice(from, to int) *Batch {
	out := &Batch{N: to - from, Cols: make([]*Vector, len(b.Cols))}
	for i, col := range b.Cols {
		out.Cols[i] = col.Slice(from, to)
	}
	return out
}

// Pick is the given columns. It shares b's storage.
func (b *Batch) Pick(cols []int) *Batch {
	out := &Batch{N: b.N, Cols: make([]*Vector, len(cols))}
	for i, c := range cols {
		out.Cols[i] = b.Cols[c]
	}
	return out
}

// Bytes estimates the memory that b takes.
func (b *Batch) Bytes() int {
	n := 0
	for _, col := range b.Cols {
		n += col.Bytes()
	}
	return n
}

// TextBytes is the part of Bytes that strings and long numbers point to. It stays in use
// while anyone keeps b's values, even without b.
func (b *Batch) TextBytes() (n int) {
	for _, col := range b.Cols {
		n += col.textBytes()
	}
	return n
}

// RowBytes estimates the memory that a row of Values takes.
func RowBytes(row []Value) int {
	n := len(row) * int(unsafe.Sizeof(Value{}))
	for i := range row {
		n += len(row[i].Str)
	}
	return n
}

// Concat joins batches with the same columns end to end. It is nil for none,
// and the batch itself for one.
func Concat(batches []*Batch) *Batch {
	switch len(batches) {
	case 0:
		return nil
	case 1:
		return batches[0]
	}
	out := &Batch{Cols: make([]*Vector, len(batches[0].Cols))}
	for _, b := range batches {
		out.N += b.N
	}
	for c := range out.Cols {
		out.Cols[c] = concatColumn(batches, c, out.N)
	}
	return out
}

func concatColumn(batches []*Batch, c, rows int) *Vector {
	first := batches[0].Cols[c]
	kind, shared := Null, true
	for _, b := range batches {
		kind = max(kind, b.Cols[c].Kind)
		shared = shared && sameDictionary(first, b.Cols[c])
	}
	var out *Vector
	if shared {
		out = &Vector{Kind: kind, Strs: slices.Clip(first.Strs), Codes: make([]int32, 0, rows)}
	} else {
		out = NewVector(kind, rows)
	}
	for _, b := range batches {
		out.AppendVector(b.Cols[c])
	}
	return out
}

// Keep is Gather for rows that are in ascending order. If they are all of b's rows, it
// returns b itself.
func (b *Batch) Keep(rows []int32) *Batch {
	if len(rows) == b.N {
		return b
	}
	return b.Gather(rows)
}
