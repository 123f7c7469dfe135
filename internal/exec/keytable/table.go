package keytable

import (
	"errors"
	"math"

	"github.com/mediator/mediator/internal/exec/storage"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// Absent is the id of a key that a Table does not hold.
const Absent = -1

// ErrTooManyRows says that ids or row numbers would no longer fit an int32.
var ErrTooManyRows = errors.New("the query holds too many rows in memory")

// Table gives each distinct key an id. The zero Table is empty. Every column is numbered
// on its own, in the way that suits its kind. Then the ids so far and those of the next
// column are numbered as pairs. So no row is ever serialized, and a column with few values
// needs only a small array.
type Table struct {
	count   int
	columns []columnTable
	pairs   []numbering // pairs[i] adds columns[i+1]

	ids, next []int32
	paired    []int64
	// reported is the size that Growth has reported so far.
	reported int
}

// Len counts the distinct keys.
func (t *Table) Len() int { return t.count }

// HoldsNull reports whether a NULL has been added in the first column. The table must not
// be empty.
func (t *Table) HoldsNull() bool { return t.columns[0].null != 0 }

// Add returns each row's id, with NULL as a value like any other. The result
// is good until the next call.
func (t *Table) Add(keys *value.Batch) ([]int32, error) {
	if keys.N > math.MaxInt32-t.count {
		return nil, ErrTooManyRows
	}
	if t.columns == nil && len(keys.Cols) > 0 {
		t.columns = make([]columnTable, len(keys.Cols))
		t.pairs = make([]numbering, len(keys.Cols)-1)
	}
	ids, err := t.number(keys, true)
	switch len(keys.Cols) {
	case 0:
		t.count = max(t.count, min(keys.N, 1))
	case 1:
		t.count = int(t.columns[0].count)
	default:
		t.count = int(t.pairs[len(t.pairs)-1].count)
	}
	return ids, err
}

// Find is like Add, but gives Absent for a key that is new or holds a NULL. The table must
// not be empty, and nothing may be added to it afterwards.
func (t *Table) Find(keys *value.Batch) ([]int32, error) {
	return t.number(keys, false)
}

func (t *Table) number(keys *value.Batch, add bool) ([]int32, error) {
	t.ids = storage.Resized(t.ids, keys.N)
	if len(keys.Cols) == 0 {
		clear(t.ids)
		return t.ids, nil
	}
	if err := t.columns[0].number(keys.Cols[0], t.ids, add); err != nil {
		return nil, err
	}
	for i, v := range keys.Cols[1:] {
		t.next, t.paired = storage.Resized(t.next, keys.N), storage.Resized(t.paired, keys.N)
		if err := t.columns[i+1].number(v, t.next, add); err != nil {
			return nil, err
		}
		pairUp(t.paired, t.ids, t.next)
		t.pairs[i].numberInts(t.paired, nil, t.ids, add)
	}
	return t.ids, nil
}

// pairUp maps pairs of ids to integers one to one, by filling ever larger
// squares, so that small ids make small integers. A pair with an absent id
// makes a negative one, which is never added.
func pairUp(out []int64, as, bs []int32) {
	as, bs = as[:len(out)], bs[:len(out)]
	for i := range out {
		a, b := int64(as[i]), int64(bs[i])
		side := max(a, b)
		out[i] = (side*side + side + a - b) | (a|b)>>63
	}
}

// FirstRows lists the rows in which each of the ids from known up to count first appears.
func FirstRows(ids []int32, known, count int) []int32 {
	rows := make([]int32, 0, count-known)
	for row := 0; known < count; row++ {
		if int(ids[row]) == known {
			rows = append(rows, int32(row))
			known++
		}
	}
	return rows
}

// Set is a Table that keeps the first row of each key.
type Set struct {
	table Table
	Rows  *value.Batch // nil while there are none
}

// Add is Table.Add. It charges for the keys that are new.
func (s *Set) Add(keys *value.Batch, charge *memory.Charge) ([]int32, error) {
	known := s.table.count
	ids, err := s.table.Add(keys)
	if err != nil || s.table.count == known {
		return ids, err
	}
	fresh := keys.Keep(FirstRows(ids, known, s.table.count))
	if err := charge.Grow(s.table.Growth() + fresh.Bytes()); err != nil {
		return nil, err
	}
	if s.Rows == nil {
		s.Rows = &value.Batch{Cols: make([]*value.Vector, len(keys.Cols))}
		for i, v := range keys.Cols {
			s.Rows.Cols[i] = value.NewVector(v.Kind, fresh.N)
		}
	}
	s.Rows.N += fresh.N
	for i, v := range fresh.Cols {
		s.Rows.Cols[i].AppendVector(v)
	}
	return ids, nil
}

// Growth returns by how many bytes t has grown since the last call, apart from
// the text of its strings.
func (t *Table) Growth() int {
	const stringBytes = 48 // an entry of a map of strings
	bytes := 4*(cap(t.ids)+cap(t.next)) + 8*cap(t.paired)
	for i := range t.columns {
		c := &t.columns[i]
		bytes += c.bytes() + stringBytes*len(c.strs) + 4*cap(c.dict.ids) + 8*cap(c.ints)
	}
	for i := range t.pairs {
		bytes += t.pairs[i].bytes()
	}
	bytes, t.reported = bytes-t.reported, bytes
	return bytes
}

func (t *numbering) bytes() int { return 4*len(t.cells) + 16*len(t.slots) }
