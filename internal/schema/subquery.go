package schema

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// Subquery is a query in a member's own SQL, which a read treats as a view.
type Subquery struct {
	// Text has only constants for holes.
	Text *Computed
	// Tables are those that it names.
	Tables []*Table
	// Volatile is set if it may give other rows each time. Acts is set if it calls a function
	// that may also write.
	Volatile, Acts bool
	// Correlated is set if it has rows only for the keys that it is given. They take the place of
	// OuterValues in Text, and come back in the column Key.
	Correlated bool
	Key        int
}

// OuterValues is the hole for the keys of a correlated subquery.
var OuterValues = expr.NullOf(value.TextType)

// IsCorrelated reports whether t can be read only by keys.
func (t *Table) IsCorrelated() bool { return t.Subquery != nil && t.Subquery.Correlated }

// Stored returns the tables that a read of t names: t itself, or those of its subquery.
func (t *Table) Stored() []*Table {
	if t.Subquery != nil {
		return t.Subquery.Tables
	}
	return []*Table{t}
}

// IsVolatile reports whether two reads of t may differ within one state of its member.
func (t *Table) IsVolatile() bool { return t.Subquery != nil && t.Subquery.Volatile }

// Write adds text to c, which must have been made for that.
func (c *Computed) Write(text string) {
	if len(c.Parts) == 0 {
		c.Parts = []string{""}
	}
	c.Parts[len(c.Parts)-1] += text
}

// Append adds other to c, with its holes.
func (c *Computed) Append(other *Computed) {
	c.Write(other.Parts[0])
	c.Parts, c.Holes = append(c.Parts, other.Parts[1:]...), append(c.Holes, other.Holes...)
}
