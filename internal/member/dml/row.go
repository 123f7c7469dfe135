package dml

import (
	"slices"

	"github.com/mediator/mediator/internal/value"
)

// Cell is a value to store, or DEFAULT.
type Cell struct {
	value.Value
	Default bool
	// Copied is set when an UPDATE takes the value from column From of the same row. The member
	// then copies it itself, since the column may hold more than we read.
	Copied bool
	From   int32
}

// IsZero reports whether the cell holds the integer 0.
func (c Cell) IsZero() bool {
	return (c.Kind == value.Int || c.Kind == value.Decimal && c.Big == nil) && c.Int == 0
}

// ID is the cell's integer as drivers report ids, or 0.
func (c Cell) ID() int64 {
	if c.Big != nil {
		return int64(c.Big.Coeff.Uint64())
	}
	return c.Int
}

// Row has a Cell for each column of a table. In one that was read, the columns
// that nobody asked for are NULL.
type Row []Cell

// Has reports whether the row has a value in each of the columns.
func (r Row) Has(columns []int) bool {
	return !slices.ContainsFunc(columns, func(c int) bool { return r[c].Default || r[c].IsNull() })
}

// Values lists the row's values, with NULL for DEFAULT.
func (r Row) Values() []value.Value {
	values := make([]value.Value, len(r))
	for i, c := range r {
		values[i] = c.Value
	}
	return values
}

// Key is the same for rows that are equal in the columns.
func (r Row) Key(columns []int) string {
	var key []byte
	for _, c := range columns {
		key = value.AppendKey(key, r[c].Value)
	}
	return string(key)
}

// StoredAsGiven reports whether the columns will read back as they are. A member
// may round or respell other values.
func (r Row) StoredAsGiven(columns []int) bool {
	plain := []value.Kind{value.Null, value.Bool, value.Int, value.Text, value.Date, value.UUID}
	return !slices.ContainsFunc(columns, func(c int) bool { return r[c].Default || !slices.Contains(plain, r[c].Kind) })
}
