package outline

import (
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// This file tells which statements a read-only connection may send. It lists what is
// allowed, so that a statement that we do not know is refused.

// FirstChange names the first thing in the text that is meant to change a database or a server,
// or that a read-only transaction would not prevent. It is empty if there is none, though
// a function or a view may still write.
func (o *Outline) FirstChange() string {
	switch {
	case o.src == nil:
		return "text that the mediator cannot read"
	case o.src.ExecutableAt >= 0:
		return "an executable comment"
	case o.Explain && !o.Analyze && o.Kind == KindWrite:
		return "" // It is not run.
	}
	for _, statement := range splitStatements(o.src) {
		c := o.src.Over(lex.Span{Start: max(statement.Start, o.body.Start), End: min(statement.End, o.body.End)})
		if change := changeInStatement(c); change != "" {
			return change
		}
	}
	return ""
}

// readerVerbs start the statements of each dialect that only read, or that only
// concern their connection.
var readerVerbs = map[syntax.Dialect]lex.WordSet{
	syntax.Postgres: lex.Words("show set reset discard declare fetch move close prepare execute deallocate listen unlisten"),
	syntax.MySQL:    lex.Words("show use help checksum"),
}

func changeInStatement(c lex.Cursor) string {
	s := scanner{Cursor: c, facts: &facts{}}
	s.statement()
	head := c.Peek()
	verb := strings.ToUpper(head.Text)
	modes, _, setsModes := setsTransaction(c)
	for _, mode := range append(modes, s.txModes...) {
		if mode == "read write" {
			return "READ WRITE"
		}
	}
	switch {
	case s.kind >= KindBegin, setsModes:
		return ""
	case s.kind == KindQuery:
		return changeInQuery(c)
	case head.Is("select", "with", "(") && s.creates:
		return "SELECT INTO"
	case head.Is("with", "("):
		return "a WITH that writes"
	case s.kind != KindOther:
		return verb
	case head.Is("explain", "describe", "desc"):
		return changeInExplained(c)
	case head.Is("pragma"):
		return changeInPragma(c)
	case head.Is("set") && c.Dialect == syntax.MySQL:
		if _, only := mysqlSettings(&c); !only {
			return "a SET that reaches beyond the connection's settings"
		}
		return ""
	case head.In(readerVerbs[c.Dialect]) && !c.Sees("prepare", "transaction") && !s.writes && !s.creates:
		return ""
	}
	return verb
}

func changeInQuery(c lex.Cursor) string {
	for ; !c.Done(); c.Next() {
		switch {
		case c.Sees("into", "outfile"), c.Sees("into", "dumpfile"):
			return "SELECT INTO a file"
		case c.Sees("for") && c.Ahead(1).Is("update", "share", "no", "key"), c.Sees("lock", "in", "share"):
			return "a query that locks rows"
		case c.Peek().IsName() && strings.EqualFold(c.Peek().Text, "pragma_optimize"):
			return "PRAGMA optimize"
		}
	}
	return ""
}

// changeInExplained judges the statement in an EXPLAIN that has a member's own options,
// since those may make it run.
func changeInExplained(c lex.Cursor) string {
	c.Next()
	if c.Sees("(") && !c.EnclosesQuery(c.Pos) {
		c.Step()
	}
	for !c.Done() && !c.Sees("(") && !c.Peek().In(explainable) && !c.Peek().Is("execute", "declare") {
		c.Next()
	}
	if c.Done() {
		return "" // It describes a table.
	}
	return changeInStatement(c.Over(lex.Span{Start: c.Pos, End: c.End}))
}

var (
	// A pragma's argument sets something, unless it says what to describe or check.
	describingPragmas = lex.Words(`table_info table_xinfo table_list index_list index_info index_xinfo
		foreign_key_list foreign_key_check integrity_check quick_check`)
	// workingPragmas change the file even without an argument.
	workingPragmas = lex.Words("optimize incremental_vacuum wal_checkpoint")
)

func changeInPragma(c lex.Cursor) string {
	c.Next()
	if c.Ahead(1).Is(".") {
		c.Pos += 2
	}
	if name := strings.ToLower(c.Next().Text); workingPragmas[name] || !c.Done() && !describingPragmas[name] {
		return "PRAGMA " + name
	}
	return ""
}
