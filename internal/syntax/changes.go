package syntax

import "strings"

// This file tells which statements a reader may send. It lists what is allowed,
// so that a statement that we do not know is not.

// Change names the first thing in the text that is meant to change a database or
// a server, or that a read-only transaction would not hold back. It is empty if
// there is none. A function or a view may still write.
func (o *Outline) Change() string {
	switch {
	case o.src == nil:
		return "text that the mediator cannot read"
	case o.src.executable >= 0:
		return "an executable comment"
	case o.Explain && !o.Analyze && o.Kind == KindWrite:
		return "" // It is not run.
	}
	for _, statement := range o.src.statements() {
		c := o.src.cursor(span{max(statement.start, o.body.start), min(statement.end, o.body.end)})
		if change := c.change(); change != "" {
			return change
		}
	}
	return ""
}

// readerVerbs start the statements of each dialect that only read, or that only
// concern their connection.
var readerVerbs = map[Dialect]wordSet{
	Postgres: words("show set reset discard declare fetch move close prepare execute deallocate listen unlisten"),
	MySQL:    words("show use help checksum"),
}

func (c cursor) change() string {
	s := scanner{cursor: c, facts: &facts{}}
	s.statement()
	head := c.peek()
	verb := strings.ToUpper(head.text)
	modes, _, setsModes := c.setsTransaction()
	for _, mode := range append(modes, s.txModes...) {
		if mode == "read write" {
			return "READ WRITE"
		}
	}
	switch {
	case s.kind >= KindBegin, setsModes:
		return ""
	case s.kind == KindQuery:
		return c.changeInQuery()
	case head.is("select", "with", "(") && s.creates:
		return "SELECT INTO"
	case head.is("with", "("):
		return "a WITH that writes"
	case s.kind != KindOther:
		return verb
	case head.is("explain", "describe", "desc"):
		return c.changeInExplained()
	case head.is("pragma"):
		return c.changeInPragma()
	case head.is("set") && c.dialect == MySQL:
		if _, only := c.mysqlSettings(); !only {
			return "a SET that reaches beyond the connection's settings"
		}
		return ""
	case head.in(readerVerbs[c.dialect]) && !c.sees("prepare", "transaction") && !s.writes && !s.creates:
		return ""
	}
	return verb
}

func (c cursor) changeInQuery() string {
	for ; !c.done(); c.next() {
		switch {
		case c.sees("into", "outfile"), c.sees("into", "dumpfile"):
			return "SELECT INTO a file"
		case c.sees("for") && c.ahead(1).is("update", "share", "no", "key"), c.sees("lock", "in", "share"):
			return "a query that locks rows"
		case c.peek().isName() && strings.EqualFold(c.peek().text, "pragma_optimize"):
			return "PRAGMA optimize"
		}
	}
	return ""
}

// changeInExplained judges the statement after a member's own options, which may run it.
func (c cursor) changeInExplained() string {
	c.next()
	if c.sees("(") && !c.enclosesQuery(c.pos) {
		c.step()
	}
	for !c.done() && !c.sees("(") && !c.peek().in(explainable) && !c.peek().is("execute", "declare") {
		c.next()
	}
	if c.done() {
		return "" // It describes a table.
	}
	return c.cursor(span{c.pos, c.end}).change()
}

var (
	// A pragma's argument sets something, unless it says what to describe or check.
	describingPragmas = words(`table_info table_xinfo table_list index_list index_info index_xinfo
		foreign_key_list foreign_key_check integrity_check quick_check`)
	// workingPragmas change the file even without an argument.
	workingPragmas = words("optimize incremental_vacuum wal_checkpoint")
)

func (c cursor) changeInPragma() string {
	c.next()
	if c.ahead(1).is(".") {
		c.pos += 2
	}
	if name := strings.ToLower(c.next().text); workingPragmas[name] || !c.done() && !describingPragmas[name] {
		return "PRAGMA " + name
	}
	return ""
}
