package schema

import (
	"maps"
	"slices"
	"strings"
)

// Writing is what a write needs to know of a table. Its zero value suits a
// table without defaults or triggers on an ordinary server.
type Writing struct {
	// Auto names the column that the member numbers by itself, if any.
	Auto string
	// Defaults has the other columns that are not NULL when left out. Each maps
	// to its value in the member's SQL, or to "" if only an INSERT can compute it.
	Defaults map[string]string
	// Returns is set when INSERT and DELETE take RETURNING on this server,
	// although not on all of its kind.
	Returns bool
	// Lax is set when the server would alter a value that does not fit.
	Lax bool
	// Irrevocable is set when a rollback does not undo writes.
	Irrevocable bool

	// Keys lists the unique keys, where there is more to them than Indexes says.
	Keys []UniqueKey
	// Compared is set when a unique index does not compare as its columns do.
	Compared []KeyComparison
	// Parent is set when other tables inherit from it, for which Keys do not hold.
	Parent bool
	// Deferrable is set when a unique or exclusion constraint can be deferred.
	Deferrable bool
	// BeforeInsert is set when a trigger may change a new row, or keep it out.
	BeforeInsert bool
	// Intercepted is set when a trigger, a rule or a policy has a say in UPDATE or DELETE.
	Intercepted bool
	// DeletePolicy is set when row-level security may let other rows be deleted
	// than it lets be locked.
	DeletePolicy bool
	// Casts names each column's type, on a table whose rows must be updated or
	// deleted in one statement: its triggers or constraints would tell the difference.
	Casts map[string]string
	// Address has the hidden columns that say where a row lies, on a table with
	// a key that old rows may lack: its NOT NULL was never validated.
	Address []Column
}

// Addressed returns t or, if it needs its Address as a key, a copy that has it.
func (t *Table) Addressed() *Table {
	if t.Key != nil || t.Writing.Address == nil {
		return t
	}
	addressed := *t
	addressed.Columns = slices.Concat(t.Columns, t.Writing.Address)
	for i := range t.Writing.Address {
		addressed.Key = append(addressed.Key, len(t.Columns)+i)
	}
	// An update moves its row, which then cannot be read again.
	addressed.Writing.Intercepted = true
	return &addressed
}

// UniqueKey is a unique index on plain columns.
type UniqueKey struct {
	Columns []int
	// NullsEqual is set when NULL repeats NULL.
	NullsEqual, Deferrable bool
}

// KeyComparison says how a unique index compares, in its member's SQL: each of its
// columns maps to what must follow the column, such as a COLLATE, or to "".
type KeyComparison map[int]string

// Comparison is how the index on key compares, or nil if it does as the columns do.
func (t *Table) Comparison(key []int) KeyComparison {
	for _, k := range t.Writing.Compared {
		lacks := func(c int) bool { _, has := k[c]; return !has }
		if len(k) == len(key) && !slices.ContainsFunc(key, lacks) {
			return k
		}
	}
	return nil
}

// NoteComparisons takes those of all of t's unique indexes, the loosest first. Of
// several on the same columns, a new row conflicts on the loosest.
func (t *Table) NoteComparisons(all []KeyComparison) {
	differs := func(k KeyComparison) bool { return strings.Join(slices.Collect(maps.Values(k)), "") != "" }
	if slices.ContainsFunc(all, differs) {
		t.Writing.Compared = all
	}
}

// UniqueKeys lists the keys that a new row may repeat.
func (t *Table) UniqueKeys() []UniqueKey {
	if t.Writing.Keys != nil {
		return t.Writing.Keys
	}
	var keys []UniqueKey
	for _, index := range t.Indexes {
		if index.Unique {
			keys = append(keys, UniqueKey{Columns: index.Columns})
		}
	}
	return keys
}

func (t *Table) NullsEqual(key []int) bool {
	return slices.ContainsFunc(t.Writing.Keys, func(k UniqueKey) bool {
		return k.NullsEqual && len(k.Columns) == len(key) && !slices.ContainsFunc(key, func(c int) bool { return !slices.Contains(k.Columns, c) })
	})
}
