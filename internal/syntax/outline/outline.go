package outline

import (
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// Kind is what a statement does, as far as routing cares.
type Kind uint8

// The kinds of statement.
const (
	KindOther    Kind = iota // CALL, DO, VACUUM, SHOW, PRAGMA and the like
	KindQuery                // SELECT, VALUES, TABLE, and WITH that writes nothing
	KindWrite                // INSERT, UPDATE, DELETE, MERGE, REPLACE, COPY, and WITH that writes
	KindDDL                  // CREATE, ALTER, DROP, TRUNCATE, RENAME, COMMENT, GRANT, REVOKE
	KindMediator             // statements about join indexes and snapshots
	KindCreateView
	KindDropView
	KindBegin // This kind and all after it are about transactions.
	KindCommit
	KindRollback
	KindSavepoint
	KindRelease
	KindRollbackTo
)

// Outline is what the lexer alone learns of a statement. It is immutable.
type Outline struct {
	Kind    Kind
	Dialect syntax.Dialect
	// Text is the statement without EXPLAIN, its USING keys and a final
	// semicolon.
	Text string
	// Explain and Analyze say what preceded the statement.
	Explain, Analyze bool
	// Tables lists each mention of a table or view, in order, CTEs left out.
	Tables []TableRef
	// Params has one entry for each argument that the statement takes: its
	// name, or "" for a positional one.
	Params []string
	// Options holds the keys of a leading /*+ USING */ comment, then those of
	// the USING clause.
	Options []syntax.Option
	// ReadOnly is set when the statement is known to change nothing: a query
	// that takes no lock and calls only well-known functions, or SHOW.
	ReadOnly bool
	// Session is set when the statement leaves state on its connection: SET,
	// USE, a temporary table, an advisory lock, PREPARE, LISTEN.
	Session bool
	// Wildcard is set when the statement may read columns that it does not name.
	Wildcard bool
	// HasOwnStatement is set on a script that has one of the mediator's own statements. No member
	// could take it whole, so its statements must run one by one.
	HasOwnStatement bool
	// OnlyQueriesAndWrites is set on a script of nothing but queries and writes.
	OnlyQueriesAndWrites bool
	// Atomic is set on a script of nothing but queries, writes and settings.
	Atomic  bool
	Control Control
	// Sets is set if the text changes any settings, which Settings lists. OnlySets is set
	// if it does nothing else.
	Sets, OnlySets bool
	// MayWrite is set if the statement calls a function that may write.
	MayWrite bool
	// Routines names the functions, other than well-known ones, that PostgreSQL's
	// queries, CALL and DO call.
	Routines []string
	// Prepares holds what each of PostgreSQL's PREPAREs in the text may do, by its name.
	// Executes names the prepared statements that the text runs.
	Prepares map[string]Routine
	Executes []string
	// Unsupported names the text's first statement about transactions that we
	// do not understand.
	Unsupported string
	// Savepoint is the name in SAVEPOINT, RELEASE and ROLLBACK TO.
	Savepoint syntax.Ident
	// TxModes lists what follows BEGIN, in lower case: "read only",
	// "read write", "serializable", "repeatable read" and so on.
	TxModes []string

	src      *lex.Source
	body     lex.Span   // the tokens of Text
	cuts     []lex.Span // the bytes that Text leaves out, in order
	mentions []lex.Span // the tokens of each of Tables
	script   bool       // the text holds several statements
}

// Tokens counts the statement's tokens.
func (o *Outline) Tokens() int { return len(o.src.Tokens) }

// Cursor returns a cursor at the statement's first token, for the parser. If more
// statements follow, the cursor already holds that error.
func (o *Outline) Cursor() (lex.Cursor, error) {
	if err := refuseExecutable(o.src); err != nil {
		return lex.Cursor{}, err
	}
	c := o.src.Over(o.body)
	if o.script {
		c.Seek(";")
		c.Refuse(c.Peek(), "more than one statement")
	}
	return c, nil
}

// TableRef is one mention of a table.
type TableRef struct {
	Name syntax.Name
	// Target is set on what a write or DDL changes, and New on what it creates.
	Target, New bool
	// Referenced is set on the parent table of a foreign key.
	Referenced bool
}

// head is a cursor at the statement's first word.
func (o *Outline) head() lex.Cursor {
	if o.src == nil {
		return lex.Cursor{}
	}
	return o.src.Over(o.body)
}
