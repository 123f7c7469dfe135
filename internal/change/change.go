// Package change adds up captured row changes, and applies or undoes them in a set of rows.
//
// An image is a row as it was before or after a change. The net of some changes is the rows that
// went and the rows that came, once changes that undo each other have cancelled. Changes that do
// not add up are a capture.ErrReset.
package change

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

func errInconsistent(t *schema.Table) error {
	return fmt.Errorf("%w: the changes logged for table %s do not add up to its rows", capture.ErrReset, t.Name)
}

// Net cancels changes that undo each other in the given columns, which include the key. It returns
// the rows that were there only before the changes, and those that are there only after.
//
// It counts each old image as -1 and each new one as +1. That needs no order, and the log has none:
// commits overtake each other, and keys are swapped.
func Net(t *schema.Table, columns []int, deltas ...capture.Delta) (before, after *value.Batch, err error) {
	type image struct {
		row []value.Value
		// places finds the columns in row.
		places []int
		count  int
	}
	var images []image
	byKey, keyAt := map[string][]int{}, KeyPositions(t, columns)
	var key []byte
	same := func(a, b image) bool {
		for i := range columns {
			if !value.Identical(a.row[a.places[i]], b.row[b.places[i]]) {
				return false
			}
		}
		return true
	}
	count := func(im image) {
		if im.row == nil {
			return
		}
		key = key[:0]
		for _, at := range keyAt {
			key = value.AppendKey(key, im.row[im.places[at]])
		}
		known := byKey[string(key)]
		for _, at := range slices.Backward(known) {
			if images[at].count != 0 && same(im, images[at]) {
				images[at].count += im.count
				return
			}
		}
		// Dropping cancelled images keeps a much-updated row's list short.
		known = slices.DeleteFunc(known, func(at int) bool { return images[at].count == 0 })
		byKey[string(key)], images = append(known, len(images)), append(images, im)
	}
	for _, d := range deltas {
		places := make([]int, len(columns))
		for i, c := range columns {
			places[i] = capture.PlaceOf(d.Columns, c)
		}
		for _, c := range d.Changes {
			if old, next := (image{c.Old, places, -1}), (image{c.New, places, +1}); c.Old == nil || c.New == nil || !same(old, next) {
				count(old)
				count(next)
			}
		}
	}

	types := make([]value.Type, len(columns))
	for i, c := range columns {
		types[i] = t.Columns[c].Type
	}
	before, after = value.NewBatch(types, 0), value.NewBatch(types, 0)
	row := make([]value.Value, len(columns))
	for _, im := range images {
		for i, at := range im.places {
			row[i] = im.row[at]
		}
		switch im.count {
		case 0:
		case -1:
			before.AppendRow(row)
		case +1:
			after.AppendRow(row)
		default:
			return nil, nil, errInconsistent(t)
		}
	}
	if len(Keys(before.Pick(keyAt), len(keyAt))) < before.N || len(Keys(after.Pick(keyAt), len(keyAt))) < after.N {
		return nil, nil, errInconsistent(t)
	}
	return before, after, nil
}

// KeyPositions returns the positions of t's key among columns.
func KeyPositions(t *schema.Table, columns []int) []int {
	at := make([]int, len(t.Key))
	for i, k := range t.Key {
		at[i] = slices.Index(columns, k)
	}
	return at
}

// Key encodes the first width columns of row i.
func Key(buf []byte, b *value.Batch, width, i int) []byte {
	buf = buf[:0]
	for _, col := range b.Cols[:width] {
		buf = col.AppendKey(buf, i)
	}
	return buf
}

// Keys maps the keys in the first width columns of b to their rows.
func Keys(b *value.Batch, width int) map[string]int {
	rows := make(map[string]int, b.N)
	var key []byte
	for i := range b.N {
		key = Key(key, b, width, i)
		rows[string(key)] = i
	}
	return rows
}

// Undo takes some rows out of a set and puts others in. Each removed row must be in the set, and no
// row that stays may have the key of an added one.
type Undo struct {
	table          *schema.Table
	key            []int
	removed        *value.Batch
	pending, added map[string]int
	buf            []byte
}

// NewUndo returns an Undo for rows whose key is in the given columns.
func NewUndo(t *schema.Table, key []int, removed, added *value.Batch) *Undo {
	return &Undo{table: t, key: key, removed: removed, pending: Keys(removed.Pick(key), len(key)), added: Keys(added.Pick(key), len(key))}
}

// Keep takes a batch of the set, and returns its rows that stay.
func (u *Undo) Keep(b *value.Batch) (*value.Batch, error) {
	keys, kept := b.Pick(u.key), make([]int32, 0, b.N)
	for i := range b.N {
		u.buf = Key(u.buf, keys, len(u.key), i)
		if at, ok := u.pending[string(u.buf)]; ok && slices.EqualFunc(b.Row(i), u.removed.Row(at), value.Identical) {
			delete(u.pending, string(u.buf))
		} else if _, again := u.added[string(u.buf)]; ok || again {
			return nil, errInconsistent(u.table)
		} else {
			kept = append(kept, int32(i))
		}
	}
	return b.Keep(kept), nil
}

// Finish checks that every row to remove was found.
func (u *Undo) Finish() error {
	if len(u.pending) > 0 {
		return errInconsistent(u.table)
	}
	return nil
}
