// Package schema describes a member's tables: their columns, keys and statistics,
// and what a write must know of them. A description is an immutable value that
// holds no connection. Package member makes it from the member's catalog.
package schema

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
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
	// Unlockable is set on a table that a member.TableLocker cannot lock.
	Unlockable bool
	// Unsealed is set when locking the table does not keep everything that it reads from being
	// replaced.
	Unsealed bool
	// Unversioned is set when a transaction does not see the table in one state. That is so for
	// MyISAM tables, foreign tables and views of either.
	Unversioned bool
	// Caveat, if set, is what EXPLAIN says of any read of it.
	Caveat string
	// Partial is set when it may have columns that the catalog does not show us.
	Partial bool
	// Letters is how its database changes the case of constants.
	Letters value.Letters
	// Collation is the default of its database, on MariaDB.
	Collation string
	Writing   Writing
	// Subquery is set on a view that exists only within one statement.
	Subquery *Subquery
}

// HasEnum reports whether any of t's columns has labels or, what changes as quietly, the
// fields of a composite type.
func (t *Table) HasEnum() bool {
	labelled := func(t value.Type) bool { return t.Enum != nil || t.Is(value.RowForm) }
	return slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Type.Holds(labelled) })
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
	// Traits are flags for the member's dialect. Zero is right for an ordinary column.
	Traits Traits
	// Family is the same for two columns of one Kind if the member can compare them without
	// conversion.
	Family string
	// Tick is the step between a time's values in microseconds, 0 for the finest.
	Tick int64
	// Computed is set on a column that is an expression, and is not stored in the table. Such
	// columns come last.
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

// Types lists the types of the table's columns.
func (t *Table) Types() []value.Type {
	types := make([]value.Type, len(t.Columns))
	for i, c := range t.Columns {
		types[i] = c.Type
	}
	return types
}

// AutoColumn is the position of the column that the member numbers, or -1.
func (t *Table) AutoColumn() int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == t.Writing.Auto })
}

// HasComputed reports whether any of t's columns is Computed.
func (t *Table) HasComputed() bool {
	return len(t.Columns) > 0 && t.Columns[len(t.Columns)-1].Computed != nil
}

// AddIndex adds an index on the named columns, unless one is not the table's.
func (t *Table) AddIndex(names []string, unique bool) {
	index := Index{Unique: unique}
	for _, name := range names {
		i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
		if i < 0 {
			return
		}
		index.Columns = append(index.Columns, i)
	}
	t.Indexes = append(t.Indexes, index)
}

// UnionOfColumns returns the sorted union of some lists of columns, as the Columns of a capture.Want. In
// the arguments and the result, nil stands for all columns.
func (t *Table) UnionOfColumns(lists ...[]int) []int {
	if slices.ContainsFunc(lists, func(list []int) bool { return list == nil }) {
		return nil
	}
	columns := slices.Concat(lists...)
	slices.Sort(columns)
	if columns = slices.Compact(columns); len(columns) == len(t.Columns) {
		return nil
	}
	return columns
}

// Computed is an expression in the member's own SQL, which a read treats as one more column of a
// table. Its text is Parts with one of the Holes between each two. A hole is a constant, or a
// column of any table of the read.
type Computed struct {
	Parts []string
	Holes []*expr.Expr
}

// StoredNotNull marks a column that may be part of a key, although some of its
// values read as NULL. The other Traits belong to the dialects.
const StoredNotNull Traits = 1 << 15

// Unenforced marks a column that may hold values of another type than its own, as in SQLite.
//
// In the column's render.Operand, the exact forms fail on such a value, and Present is the bare
// column. Valid holds for equality only: a value that equals a number is a number, but one that is
// greater need not be.
const Unenforced Traits = 1 << 14

// GuessedRows is the size assumed of a view, or of a table without any estimate.
const GuessedRows = 1000
