// Package member talks to the databases behind the mediator. Each kind of
// database is one sub-package that implements Dialect.
package member

import (
	"slices"

	"github.com/mediator/mediator/internal/value"
)

// TableName is a table or view as its member spells it.
type TableName struct {
	Schema, Name string
	// Visible is set when the member finds it by Name alone.
	Visible bool
}

// Table describes a table or view. It is immutable.
type Table struct {
	TableName
	Member  string
	Columns []Column
	// Key is the primary key, else a unique key of NOT NULL columns, else nil.
	Key []int
	// Indexes lists the columns of each full index on plain columns.
	Indexes []Index
	// Rows is the member's estimate, or a guess where it has none.
	Rows float64
	View bool
	// Restricted is set under row-level security, where rows depend on the reader.
	Restricted bool
	// Unlockable is set on what a Holder cannot hold.
	Unlockable bool
	// Unsealed is set when a Holder's lock on it leaves some of what it reads free to be replaced.
	Unsealed bool
	// Unversioned is set when a transaction does not keep it in one state: MyISAM, a foreign table, a view of one.
	Unversioned bool
	// Caveat, if set, is what EXPLAIN says of any read of it.
	Caveat string
	// Partial is set when it may have columns that the catalog does not show us.
	Partial bool
	// Letters is how its database changes the case of constants.
	Letters value.Letters
	Writing Writing
}

// HasEnum reports whether any of t's columns has labels.
func (t *Table) HasEnum() bool {
	return slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Type.Enum != nil })
}

// Column describes a column.
type Column struct {
	Name    string
	Type    value.Type
	NotNull bool
	// Hidden columns can be named, but are no part of *.
	Hidden bool
	// Distinct estimates the number of values, 0 when unknown, and Nulls the
	// share of rows that are NULL.
	Distinct, Nulls float64
	// Traits are flags that only the column's Dialect reads. Zero is right for
	// an ordinary column.
	Traits Traits
	// Family is equal for columns of one Kind that the member can compare as they are.
	Family string
	// Tick is the step between a time's values in microseconds, 0 for the finest.
	Tick int64
	// Computed is set on a column that the table lacks. Such columns come last.
	Computed *Computed
}

// Traits is a set of flags.
type Traits uint16

// Has reports whether any of the flags is set.
func (t Traits) Has(flags Traits) bool { return t&flags != 0 }

// Index is one of a member's own indexes.
type Index struct {
	Columns []int
	Unique  bool
}
