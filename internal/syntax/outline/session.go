package outline

import (
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// Writes reports whether the statement is meant to change data or a schema.
// A query may still do so, through a function.
func (o *Outline) Writes() bool {
	switch c := o.head(); {
	case o.OnlySets:
		return false
	case o.Kind != KindOther:
		return o.Kind == KindWrite || o.Kind == KindDDL || o.Kind == KindCreateView || o.Kind == KindDropView
	case c.Sees("pragma"):
		return c.SeesLater("=")
	default:
		return !o.ReadOnly && !c.Peek().In(connectionVerbs)
	}
}

var connectionVerbs = lex.Words("set reset use lock unlock declare fetch move close prepare deallocate listen unlisten discard")

// IsMaintenance reports whether the statement is one of MySQL's for maintenance, such as
// ANALYZE TABLE or FLUSH. They commit as DDL does.
func (o *Outline) IsMaintenance() bool {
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
	// recallFunctions tell what their connection has done, when they are called without
	// arguments.
	recallFunctions = lex.Words("last_insert_id found_rows row_count lastval last_insert_rowid changes")
	warnings        = lex.Words("warnings errors")
)

// AsksAboutEarlier reports whether the statement asks about earlier ones on its connection, as
// LAST_INSERT_ID() does.
func (o *Outline) AsksAboutEarlier() bool {
	if c := o.head(); c.Sees("show") {
		return c.Ahead(1).In(warnings)
	}
	return o.calls(func(name lex.Token, bare bool) bool {
		return name.Text == "currval" || bare && name.In(recallFunctions)
	})
}

// AsksRowCount reports whether the statement asks how many rows the one before it found or
// changed.
func (o *Outline) AsksRowCount() bool {
	return o.Dialect == syntax.MySQL && o.calls(func(name lex.Token, bare bool) bool { return bare && name.Is("found_rows", "row_count") })
}

// SetsLastID reports whether the statement may change its connection's last generated id
// without writing a table, as nextval does.
func (o *Outline) SetsLastID() bool {
	return o.calls(func(name lex.Token, bare bool) bool {
		return name.Is("nextval", "setval") || name.Is("last_insert_id") && !bare
	})
}

// CountsRows reports whether the statement has SQL_CALC_FOUND_ROWS, which prepares for
// FOUND_ROWS().
func (o *Outline) CountsRows() bool {
	c := o.head()
	return o.Dialect == syntax.MySQL && o.Kind == KindQuery && c.SeesLater("sql_calc_found_rows")
}

// calls reports whether a query or a write has a call for which sought is true. A bare
// call is one without arguments.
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

// Preparable reports whether a member can prepare the statement and do nothing
// else. SQLite's PRAGMA and lib/pq's COPY act on being prepared.
func (o *Outline) Preparable() bool {
	switch o.Kind {
	case KindQuery, KindWrite, KindDDL, KindOther, KindCreateView:
		c := o.head()
		return !o.script && !c.Sees("pragma") && !c.Sees("copy") && (!o.Session || o.Kind != KindOther)
	}
	return false
}
