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
	// Returns is set when this server's INSERT and DELETE take RETURNING, although other servers of
	// its dialect do not.
	Returns bool
	// Lax is set when the server would alter a value that does not fit.
	Lax bool
	// Irrevocable is set when a rollback does not undo writes.
	Irrevocable bool

	// Keys lists the unique keys, where there is more to them than Indexes says.
	Keys []UniqueKey
	// Compared says how each unique index compares. It is nil if they all compare as their columns
	// do.
	Compared []KeyComparison
	// Parent is set when other tables inherit from this one. Keys do not hold for their rows.
	Parent bool
	// Deferrable is set when a unique or exclusion constraint can be deferred.
	Deferrable bool
	// BeforeInsert is set when a trigger may change a new row, or keep it out.
	BeforeInsert bool
	// Intercepted is set when a trigger, a rule or a policy can affect an UPDATE or a DELETE.
	Intercepted bool
	// DeletePolicy is set when row-level security may allow deleting and locking of different rows.
	DeletePolicy bool
	// Casts names each column's type. It is set only on a table whose rows must be updated or
	// deleted in one statement, because its triggers or constraints would notice several.
	Casts map[string]string
	// Address has the hidden columns that say where a row is stored. It is set on a table whose old
	// rows may lack a key, because the key's NOT NULL was never validated.
	Address []Column
}

// Addressed returns t or, if t has no key but has an Address, a copy whose key is that address.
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
	// NullsEqual is set when two NULLs count as duplicates.
	NullsEqual, Deferrable bool
}

// KeyComparison says how a unique index compares, in its member's SQL: each of its
// columns maps to what must follow the column, such as a COLLATE, or to "".
type KeyComparison map[int]string

// Comparison returns how the index on key compares, or nil if it compares as the columns do.
func (t *Table) Comparison(key []int) KeyComparison {
	for _, k := range t.Writing.Compared {
		lacks := func(c int) bool { _, has := k[c]; return !has }
		if len(k) == len(key) && !slices.ContainsFunc(key, lacks) {
			return k
		}
	}
	return nil
}

// NoteComparisons records how all of t's unique indexes compare, if any differs from its columns.
// The loosest must come first: of several indexes on the same columns, it is the one that a new row
// conflicts with.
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

// NullsEqual reports whether the unique key on these columns counts two NULLs as duplicates.
func (t *Table) NullsEqual(key []int) bool {
	return slices.ContainsFunc(t.Writing.Keys, func(k UniqueKey) bool {
		return k.NullsEqual && len(k.Columns) == len(key) && !slices.ContainsFunc(key, func(c int) bool { return !slices.Contains(k.Columns, c) })
	})
}
