package member

import (
	"slices"

	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
)

// Use is what a planned statement, or a view in it, does with one member. Where it is in doubt, it
// reports more than the statement does.
type Use struct {
	*outline.Outline
	// Native is set when it is written in the member's dialect.
	Native bool
	// Tables are the member's tables in the statement.
	Tables []*schema.Table
	// Results are the types of the statement's columns.
	Results []value.Type
	// WritesAlone is set when it writes to the member outside any transaction.
	WritesAlone bool
	// Arguments returns the statement's arguments of text. Calling it ties the plan to their
	// values.
	Arguments func() []string
}

// HasText reports whether a string in the statement, or an argument, passes a test.
func (u Use) HasText(test func(string) bool) bool {
	return u.HasString(test) || slices.ContainsFunc(u.Arguments(), test)
}

// Reads reports whether the statement may use a column that passes a test.
func (u Use) Reads(test func(schema.Column) bool) bool {
	all := u.Wildcard || u.Has("insert", "natural") || u.HasPair("replace", "into")
	return slices.ContainsFunc(u.Tables, func(t *schema.Table) bool {
		return slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return test(c) && (all || u.Mentions(c.Name)) })
	})
}

// ReadsKind reports whether the statement may use a column of one of the kinds.
func (u Use) ReadsKind(kinds ...value.Kind) bool {
	return u.Reads(func(c schema.Column) bool { return slices.Contains(kinds, c.Type.Kind) })
}

// ReadsInside reports whether the statement may use an array, a row or a range that holds one of the kinds.
func (u Use) ReadsInside(kinds ...value.Kind) bool {
	wanted := func(t value.Type) bool { return slices.Contains(kinds, t.Kind) }
	return u.Reads(func(c schema.Column) bool { return c.Type.Parts != nil && c.Type.Holds(wanted) })
}

// Returns reports whether one of the statement's results is of a kind.
func (u Use) Returns(kind value.Kind) bool {
	return slices.ContainsFunc(u.Results, func(t value.Type) bool { return t.Kind == kind })
}

// WritesOpaque reports whether the statement may store a value that travels as its member's text.
func (u Use) WritesOpaque() bool { return u.Kind == outline.KindWrite && u.ReadsKind(value.Opaque) }
