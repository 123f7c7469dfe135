package syntax

import "strings"

// ForeignTo reports whether the statement is a write with something of its
// dialect that d, if it is SQLite, would reject or, worse, take for something else.
func (o *Outline) ForeignTo(d Dialect) bool {
	if d != SQLite || o.Kind != KindWrite || o.script {
		return false
	}
	c := o.src.cursor(o.body)
	if c.ahead(1).is("or") {
		return false // INSERT OR REPLACE and its kin are SQLite's own.
	}
	if o.Dialect == MySQL && c.mysqlForm() || c.sees("delete") && c.finds("using") {
		return true
	}
	for returning := false; !c.done(); c.next() {
		switch t := c.peek(); {
		case t.is("default") && !c.ahead(1).is("values"), t.is("::", "ilike"), c.sees("now", "("),
			// PostgreSQL's bytes, and a table's alias, which RETURNING does not see there.
			t.kind == stringToken && o.Dialect == Postgres && strings.HasPrefix(t.text, `\x`), returning && t.is("."):
			return true
		// MySQL's 0x04 and b'1' are numbers or bytes, as their place demands.
		case t.kind == bytesToken && o.Dialect == MySQL && o.src.bytesForm(t) != BinaryString && o.src.bytesForm(t) != HexString:
			return true
		case t.is("returning"):
			returning = true
		}
	}
	return false
}

// mysqlForm reports a write in a form that MySQL alone has.
func (c cursor) mysqlForm() bool {
	switch {
	case c.accept("update"):
		return c.finds("limit") || c.seek("set", ",", "join") && !c.sees("set")
	case c.accept("delete"):
		return !c.sees("from") || c.finds("limit")
	case !c.accept("insert"), c.finds("conflict"):
		return false
	}
	if !c.sees("into") || c.finds("duplicate", "set", "value", "select") {
		return true
	}
	// Of several rows, SQLite tells the id of the last, and MySQL of the first.
	return c.seek("values") && (c.sees("values", "(", ")") || c.at(c.after(c.pos+1)).is(","))
}
