package syntax

// This file tells what a statement means for its connection and transaction.

// Lexis is the dialect in which to scan text written for a member of dialect d.
func (d Dialect) Lexis() Dialect {
	if d == SQLite {
		return Postgres
	}
	return d
}

// head is a cursor at the statement's first word.
func (o *Outline) head() cursor {
	if o.src == nil {
		return cursor{}
	}
	return o.src.cursor(o.body)
}

// Writes reports whether the statement is meant to change data or a schema.
// A query may still do so, through a function.
func (o *Outline) Writes() bool {
	switch c := o.head(); {
	case o.OnlySets:
		return false
	case o.Kind != KindOther:
		return o.Kind == KindWrite || o.Kind == KindDDL || o.Kind == KindCreateView || o.Kind == KindDropView
	case c.sees("pragma"):
		return c.finds("=")
	default:
		return !o.ReadOnly && !c.peek().in(connectionVerbs)
	}
}

var connectionVerbs = words("set reset use lock unlock declare fetch move close prepare deallocate listen unlisten discard")

// Maintains reports whether it is one of MySQL's statements of upkeep, which commit as DDL does.
func (o *Outline) Maintains() bool {
	c := o.head()
	return o.Kind == KindOther && !o.script && (c.sees("flush") ||
		c.peek().is("analyze", "optimize", "check", "repair") && c.ahead(1).is("table", "tables", "local", "no_write_to_binlog"))
}

// TableLocks reports whether the statement takes or ends MySQL's table locks,
// which a BEGIN would also end.
func (o *Outline) TableLocks() (takes, ends bool) {
	c := o.head()
	return o.Session && c.sees("lock"), c.sees("unlock")
}

var (
	// recallers answer from what their connection has done, unless they have arguments.
	recallers = words("last_insert_id found_rows row_count lastval last_insert_rowid changes")
	warnings  = words("warnings errors")
)

// Recalls reports whether the statement asks about those before it on its
// connection, as LAST_INSERT_ID() does.
func (o *Outline) Recalls() bool {
	if c := o.head(); c.sees("show") {
		return c.ahead(1).in(warnings)
	}
	return o.calls(func(name token, bare bool) bool { return name.text == "currval" || bare && name.in(recallers) })
}

// RecallsCount reports whether it asks how many rows the statement before it found or changed.
func (o *Outline) RecallsCount() bool {
	return o.Dialect == MySQL && o.calls(func(name token, bare bool) bool { return bare && name.is("found_rows", "row_count") })
}

// Advances reports whether the statement sets what Recalls asks about, though
// it need write no table.
func (o *Outline) Advances() bool {
	return o.calls(func(name token, bare bool) bool {
		return name.is("nextval", "setval") || name.is("last_insert_id") && !bare
	})
}

// CountsRows reports whether the statement prepares for FOUND_ROWS().
func (o *Outline) CountsRows() bool {
	c := o.head()
	return o.Dialect == MySQL && o.Kind == KindQuery && c.finds("sql_calc_found_rows")
}

// calls reports whether a query or a write calls a function that is sought. A
// bare call has no arguments.
func (o *Outline) calls(sought func(name token, bare bool) bool) bool {
	if o.Kind != KindQuery && o.Kind != KindWrite && o.Kind != KindOther || o.script {
		return false
	}
	for c := o.head(); !c.done(); {
		if t := c.next(); t.kind == wordToken && c.sees("(") && sought(t, c.ahead(1).is(")")) {
			return true
		}
	}
	return false
}
