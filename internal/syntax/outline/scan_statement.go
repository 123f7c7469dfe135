package outline

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// facts is what scanning learns of one statement.
type facts struct {
	kind              Kind
	readOnly, session bool
	savepoint         syntax.Ident
	txModes           []string
	mentions          []mention
	wildcard          bool

	writes, creates bool
	impure          bool           // takes a lock, or calls a function that we do not know
	mayWrite        bool           // calls a function that may write
	called          []string       // the functions called that may be a user's
	ctes            map[string]int // how many CTEs of each name are in scope
}

type mention struct {
	TableRef
	tokens lex.Span
}

// scanner finds the facts in a range of one statement's tokens.
type scanner struct {
	lex.Cursor
	*facts
}

var (
	readRef   = TableRef{}
	targetRef = TableRef{Target: true}
	newRef    = TableRef{Target: true, New: true}
)

// statement reads the words that only a statement's head has, and then walks the rest for
// queries and writes.
func (s *scanner) statement() {
	if s.transactionControl() {
		return
	}
	switch head := s.Peek(); {
	case head.Is("select", "with", "values", "table", "("):
		s.query()
	case head.Is("insert", "update", "delete", "merge", "replace"):
		s.kind = KindWrite
		s.walk(level{statements: true})
	case head.Is("create", "alter", "drop", "truncate", "rename", "comment", "grant", "revoke"):
		s.definition()
	default:
		s.utility()
		s.walk(level{statements: true})
	}
}

func (s *scanner) query() {
	s.walk(level{statements: true})
	switch {
	case s.creates:
		s.kind = KindDDL
	case s.writes:
		s.kind = KindWrite
	default:
		s.kind, s.readOnly = KindQuery, !s.impure
	}
}

func (s *scanner) transactionControl() bool {
	switch {
	case s.Sees("begin", "not", "atomic") || s.Sees("commit", "prepared") || s.Sees("rollback", "prepared"):
		return false
	case s.Accept("begin") || s.Accept("start", "transaction"):
		s.kind = KindBegin
		s.transactionModes()
	case s.AcceptAny("commit", "end"):
		s.kind = KindCommit
		s.transactionEnd()
	case s.AcceptAny("rollback", "abort"):
		s.kind = KindRollback
		s.transactionEnd()
	case s.Accept("savepoint"):
		s.savepointName(KindSavepoint)
	case s.Accept("release"):
		s.savepointName(KindRelease)
	default:
		return false
	}
	s.ExpectEnd()
	return true
}

func (s *scanner) transactionModes() {
	for s.SkipAny("work", "transaction"); !s.Done(); s.SkipAny(",", "transaction") {
		s.Accept("isolation", "level")
		mode := s.AcceptPhrase("read only", "read write", "serializable", "repeatable read", "read committed",
			"read uncommitted", "deferrable", "not deferrable", "with consistent snapshot", "deferred", "immediate", "exclusive")
		if mode == "" {
			s.Expected("a transaction mode")
		}
		s.txModes = append(s.txModes, mode)
	}
}

func (s *scanner) transactionEnd() {
	s.AcceptAny("work", "transaction")
	if s.kind == KindRollback && s.Accept("to") {
		s.savepointName(KindRollbackTo)
		return
	}
	s.Accept("and", "no", "chain")
	s.Accept("no", "release")
	s.RefuseAny("and chain", "release")
}

func (s *scanner) savepointName(kind Kind) {
	if kind != KindSavepoint && s.Ahead(1).IsName() {
		s.Accept("savepoint")
	}
	if !s.Peek().IsName() {
		s.Expected("a savepoint's name")
	}
	s.kind, s.savepoint = kind, s.Ident(s.Next())
}

// utility reads the head of a statement that is neither a query, a plain write
// nor DDL.
func (s *scanner) utility() {
	head := s.Next()
	s.session = s.leavesState(head)
	switch {
	case head.Is("copy"):
		s.kind = KindWrite
		s.Accept("binary")
		s.table(TableRef{Target: s.SeesLater("from")})
	case head.Is("load") && s.AcceptAny("data", "xml"):
		s.kind, s.session = KindWrite, false
		s.Seek("table")
		s.Next()
		s.table(targetRef)
	case head.Is("refresh"):
		s.refresh()
	case head.Is("show"):
		s.show()
	case head.Is("explain", "describe", "desc"):
		s.explain()
	case head.Is("prepare"):
		ignoreParams(s.Source, s.Range())
	case head.Is("lock", "handler"):
		s.AcceptAny("table", "tables")
		s.tableList(readRef)
	case head.Is("analyze", "analyse", "vacuum", "cluster", "reindex", "optimize", "check", "checksum", "repair", "flush"):
		s.maintenance(head)
	}
}

func (s *scanner) leavesState(head lex.Token) bool {
	switch {
	case head.Is("set"):
		return s.Dialect == syntax.MySQL || !s.Peek().Is("local", "transaction", "constraints")
	case head.Is("lock"):
		return s.Dialect == syntax.MySQL
	case head.Is("execute"): // It may be any statement.
		return s.Dialect == syntax.MySQL
	case head.Is("flush"):
		return s.SeesLater("lock", "export")
	case head.Is("pragma"):
		return s.SeesLater("=")
	case head.Is("call", "do"): // It may fill a variable.
		return slices.ContainsFunc(s.Tokens[s.Pos:s.End], func(t lex.Token) bool {
			return t.Kind == lex.Variable && !strings.HasPrefix(t.Text, "@@")
		})
	}
	return head.Is("use", "prepare", "listen", "declare", "load", "handler", "xa", "attach")
}

func (s *scanner) refresh() {
	if s.Sees("join", "index") {
		s.kind = KindMediator
	} else if s.Accept("materialized", "view") {
		s.Accept("concurrently")
		s.table(targetRef)
	}
}

func (s *scanner) show() {
	s.readOnly = true
	s.SkipAny("extended", "full")
	switch {
	case s.Accept("create", "table") || s.Accept("create", "view"),
		s.AcceptAny("columns", "fields", "index", "indexes", "keys") && s.AcceptAny("from", "in"):
		s.table(readRef)
	default:
		s.Accept("table", "status")
	}
}

// explain skips a member's own options of EXPLAIN. What follows them is a statement or, in
// MySQL, a table.
func (s *scanner) explain() {
	s.SkipAny("analyze", "analyse", "verbose", "extended", "partitions")
	s.Accept("query", "plan")
	switch {
	case s.Accept("format", "="):
		s.Next()
	case s.Dialect == syntax.MySQL && !s.Peek().In(explainable) && s.table(readRef):
		s.readOnly = true
	}
}

func (s *scanner) maintenance(head lex.Token) {
	if s.Sees("(") {
		s.Step()
	}
	s.SkipAny("full", "freeze", "verbose", "analyze", "analyse", "no_write_to_binlog", "local")
	switch {
	case s.AcceptAny("table", "tables"):
		s.Accept("concurrently")
		s.tableList(readRef)
	case s.Accept("index"):
		s.Accept("concurrently")
		s.tableIfQualified(readRef)
	case s.Dialect == syntax.Postgres && !head.Is("reindex"):
		s.tableList(readRef)
	}
}

// notTables are the keywords that may stand where a table could. The list is
// short, since a word that is wrongly on it hides a table.
var notTables = lex.Words("select from where with table on to as for into using union and or not null default")

// name reads a table's name, if one is next.
func (s *scanner) name(ref TableRef) (mention, bool) {
	if s.Peek().In(notTables) || !s.Peek().IsName() {
		return mention{}, false
	}
	start := s.Pos
	ref.Name = s.DottedName()
	return mention{TableRef: ref, tokens: lex.Span{Start: start, End: s.Pos}}, true
}

func (s *scanner) record(m mention) {
	if m.New && strings.HasPrefix(m.Name.String(), "pg_temp.") {
		s.session = true
	}
	s.mentions = append(s.mentions, m)
}

func (s *scanner) skipOnly() {
	if s.Dialect == syntax.Postgres && (s.Ahead(1).IsName() || s.Ahead(1).Is("(")) && s.Accept("only") {
		s.Accept("(")
	}
}

// table records the table that is next, if one is.
func (s *scanner) table(ref TableRef) bool {
	s.skipOnly()
	m, ok := s.name(ref)
	if ok {
		s.record(m)
	}
	return ok
}

// tableIfQualified records the next name only if it has a qualifier, which could say which
// member is meant.
func (s *scanner) tableIfQualified(ref TableRef) {
	if m, ok := s.name(ref); ok && len(m.Name) > 1 {
		s.record(m)
	}
}

// tableList records the first name of each item in a list.
func (s *scanner) tableList(ref TableRef) {
	for more := s.table(ref); more; {
		more = s.Seek(",", "update", "drop", "to", "from") && s.Accept(",") && s.table(ref)
	}
}
