package schema

// Subquery is a query in a member's own SQL, which a read treats as a view.
type Subquery struct {
	// Text has only constants for holes.
	Text *Computed
	// Tables are those that it names.
	Tables []*Table
	// Volatile is set if it may give other rows each time. Acts is set if it calls a function
	// that may also write.
	Volatile, Acts bool
}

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
