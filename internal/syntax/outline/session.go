package outline

import (
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// head is a cursor at the statement's first word.
func (o *Outline) head() lex.Cursor {
	if o.src == nil {
		return lex.Cursor{}
	}
	return o.src.Over(o.body)
}

// Writes reports whether the statement is meant to change data or a schema.
// A query may still do so, through a function.
func (o *Outline) Writes() bool {
	switch c := o.head(); {
	case o.OnlySets:
		return false
	case o.Kind != KindOther:
		return o.Kind == KindWrite || o.Kind == KindDDL || o.Kind == KindCreateView || o.Kind == KindDropView
	case c.Sees("pragma"):
		return c.Finds("=")
	default:
		return !o.ReadOnly && !c.Peek().In(connectionVerbs)
	}
}

var connectionVerbs = lex.Words("set reset use lock unlock declare fetch move close prepare deallocate listen unlisten discard")

// Maintains reports whether it is one of MySQL's statements of upkeep, which commit as DDL does.
func (o *Outline) Maintains() bool {
	c := o.head()
	return o.Kind == KindOther && !o.script && (c.Sees("flush") ||
		c.Peek().Is("analyze", "optimize", "check", "repair") && c.Ahead(1).Is("table", "tables", "local", "no_write_to_binlog"))
}

// TableLocks reports whether the statement takes or ends MySQL's table locks,
// which a BEGIN would also end.
func (o *Outline) TableLocks() (takes, ends bool) {
	c := o.head()
	return o.Session && c.Sees("lock"), c.Sees("unlock")
}

var (
	// recallers answer from what their connection has done, unless they have arguments.
	recallers = lex.Words("last_insert_id found_rows row_count lastval last_insert_rowid changes")
	warnings  = lex.Words("warnings errors")
)

// Recalls reports whether the statement asks about those before it on its
// connection, as LAST_INSERT_ID() does.
func (o *Outline) Recalls() bool {
	if c := o.head(); c.Sees("show") {
		return c.Ahead(1).In(warnings)
	}
	return o.calls(func(name lex.Token, bare bool) bool { return name.Text == "currval" || bare && name.In(recallers) })
}

// RecallsCount reports whether it asks how many rows the statement before it found or changed.
func (o *Outline) RecallsCount() bool {
	return o.Dialect == syntax.MySQL && o.calls(func(name lex.Token, bare bool) bool { return bare && name.Is("found_rows", "row_count") })
}

// Advances reports whether the statement sets what Recalls asks about, though
// it need write no table.
func (o *Outline) Advances() bool {
	return o.calls(func(name lex.Token, bare bool) bool {
		return name.Is("nextval", "setval") || name.Is("last_insert_id") && !bare
	})
}

// CountsRows reports whether the statement prepares for FOUND_ROWS().
func (o *Outline) CountsRows() bool {
	c := o.head()
	return o.Dialect == syntax.MySQL && o.Kind == KindQuery && c.Finds("sql_calc_found_rows")
}

// calls reports whether a query or a write calls a function that is sought. A
// bare call has no arguments.
func (o *Outline) calls(sought func(name lex.Token, bare bool) bool) bool {
	if o.Kind != KindQuery && o.Kind != KindWrite && o.Kind != KindOther || o.script {
		return false
	}
	for c := o.head(); !c.Done(); {
		if t := c.Next(); t.Kind == lex.Word && c.Sees("(") && sought(t, c.Ahead(1).Is(")")) {
			return true
		}
	}
	return false
}
