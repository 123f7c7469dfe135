package schema

import (
	"slices"

	"github.com/mediator/mediator/internal/digest"
	"github.com/mediator/mediator/internal/value"
)

// SameShape reports whether t and other describe one table with the same
// columns and key, whatever their statistics.
func (t *Table) SameShape(other *Table) bool {
	return t.Member == other.Member && t.Schema == other.Schema && t.Name == other.Name && slices.Equal(t.Key, other.Key) &&
		slices.EqualFunc(t.Columns, other.Columns, sameColumn)
}

// sameColumn compares names and types. It ignores RejectsZeros, which depends on the session that
// described the column.
func sameColumn(a, b Column) bool {
	a.Type.Quirks, b.Type.Quirks = a.Type.Quirks&^value.RejectsZeros, b.Type.Quirks&^value.RejectsZeros
	return a.Name == b.Name && a.Type == b.Type
}

// ChangedColumnsDigest returns a digest of the columns whose values version 1 of the store held in another
// form, or not at all. It is empty for most tables, so that their histories and checkpoints from
// that version stay in use.
func (t *Table) ChangedColumnsDigest() string {
	var parts []string
	for _, c := range t.Columns {
		spaced := c.Type.Name == "bpchar" && !c.Type.Padded
		if c.Hidden || spaced || c.Type.Name == "year" && c.Type.Kind == value.Opaque || c.Type.Quirks.Has(value.ZeroDates) {
			parts = append(parts, c.Name)
		}
	}
	if parts == nil {
		return ""
	}
	return "/" + digest.Of(parts...)
}
