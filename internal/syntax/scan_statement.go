package syntax

import (
	"slices"
	"strings"
)

// facts is what scanning learns of one statement.
type facts struct {
	kind              Kind
	readOnly, session bool
	savepoint         Ident
	txModes           []string
	mentions          []mention
	wildcard          bool

	writes, creates bool
	impure          bool           // takes a lock, or calls a function that we do not know
	calls           bool           // calls such a function
	called          []string       // those that may be a user's
	ctes            map[string]int // how many CTEs of each name are in scope
}

type mention struct {
	TableRef
	tokens span
}

// scanner finds the facts in a range of one statement's tokens.
type scanner struct {
	cursor
	*facts
}

var (
	readRef   = TableRef{}
	targetRef = TableRef{Target: true}
	newRef    = TableRef{Target: true, New: true}
)

// statement reads the words that only a statement's head has, then walks the
// rest for queries and writes.
func (s *scanner) statement() {
	if s.transactionControl() {
		return
	}
	switch head := s.peek(); {
	case head.is("select", "with", "values", "table", "("):
		s.query()
	case head.is("insert", "update", "delete", "merge", "replace"):
		s.kind = KindWrite
		s.walk(level{statements: true})
	case head.is("create", "alter", "drop", "truncate", "rename", "comment", "grant", "revoke"):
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
	case s.sees("begin", "not", "atomic") || s.sees("commit", "prepared") || s.sees("rollback", "prepared"):
		return false
	case s.accept("begin") || s.accept("start", "transaction"):
		s.kind = KindBegin
		s.transactionModes()
	case s.acceptAny("commit", "end"):
		s.kind = KindCommit
		s.transactionEnd()
	case s.acceptAny("rollback", "abort"):
		s.kind = KindRollback
		s.transactionEnd()
	case s.accept("savepoint"):
		s.savepointName(KindSavepoint)
	case s.accept("release"):
		s.savepointName(KindRelease)
	default:
		return false
	}
	s.expectEnd()
	return true
}

func (s *scanner) transactionModes() {
	for s.skipAny("work", "transaction"); !s.done(); s.skipAny(",", "transaction") {
		s.accept("isolation", "level")
		mode := s.acceptPhrase("read only", "read write", "serializable", "repeatable read", "read committed",
			"read uncommitted", "deferrable", "not deferrable", "with consistent snapshot", "deferred", "immediate", "exclusive")
		if mode == "" {
			s.expected("a transaction mode")
		}
		s.txModes = append(s.txModes, mode)
	}
}

func (s *scanner) transactionEnd() {
	s.acceptAny("work", "transaction")
	if s.kind == KindRollback && s.accept("to") {
		s.savepointName(KindRollbackTo)
		return
	}
	s.accept("and", "no", "chain")
	s.accept("no", "release")
	s.refuseAny("and chain", "release")
}

func (s *scanner) savepointName(kind Kind) {
	if kind != KindSavepoint && s.ahead(1).isName() {
		s.accept("savepoint")
	}
	if !s.peek().isName() {
		s.expected("a savepoint's name")
	}
	s.kind, s.savepoint = kind, s.ident(s.next())
}

// utility reads the head of a statement that is neither a query, a plain write
// nor DDL.
func (s *scanner) utility() {
	head := s.next()
	s.session = s.leavesState(head)
	switch {
	case head.is("copy"):
		s.kind = KindWrite
		s.accept("binary")
		s.table(TableRef{Target: s.finds("from")})
	case head.is("load") && s.acceptAny("data", "xml"):
		s.kind, s.session = KindWrite, false
		s.seek("table")
		s.next()
		s.table(targetRef)
	case head.is("refresh"):
		s.refresh()
	case head.is("show"):
		s.show()
	case head.is("explain", "describe", "desc"):
		s.explain()
	case head.is("prepare"):
		s.ignoreParams(span{s.start, s.end})
	case head.is("lock", "handler"):
		s.acceptAny("table", "tables")
		s.tableList(readRef)
	case head.is("analyze", "analyse", "vacuum", "cluster", "reindex", "optimize", "check", "checksum", "repair", "flush"):
		s.maintenance(head)
	}
}

func (s *scanner) leavesState(head token) bool {
	switch {
	case head.is("set"):
		return s.dialect == MySQL || !s.peek().is("local", "transaction", "constraints")
	case head.is("lock"):
		return s.dialect == MySQL
	case head.is("execute"): // It may be any statement.
		return s.dialect == MySQL
	case head.is("flush"):
		return s.finds("lock", "export")
	case head.is("pragma"):
		return s.finds("=")
	case head.is("call", "do"): // It may fill a variable.
		return slices.ContainsFunc(s.tokens[s.pos:s.end], func(t token) bool {
			return t.kind == variableToken && !strings.HasPrefix(t.text, "@@")
		})
	}
	return head.is("use", "prepare", "listen", "declare", "load", "handler", "xa", "attach")
}

func (s *scanner) refresh() {
	if s.sees("join", "index") {
		s.kind = KindMediator
	} else if s.accept("materialized", "view") {
		s.accept("concurrently")
		s.table(targetRef)
	}
}

func (s *scanner) show() {
	s.readOnly = true
	s.skipAny("extended", "full")
	switch {
	case s.accept("create", "table") || s.accept("create", "view"),
		s.acceptAny("columns", "fields", "index", "indexes", "keys") && s.acceptAny("from", "in"):
		s.table(readRef)
	default:
		s.accept("table", "status")
	}
}

// explain passes a member's own options. What follows them is a statement or,
// in MySQL, a table.
func (s *scanner) explain() {
	s.skipAny("analyze", "analyse", "verbose", "extended", "partitions")
	s.accept("query", "plan")
	switch {
	case s.accept("format", "="):
		s.next()
	case s.dialect == MySQL && !s.peek().in(explainable) && s.table(readRef):
		s.readOnly = true
	}
}

func (s *scanner) maintenance(head token) {
	if s.sees("(") {
		s.step()
	}
	s.skipAny("full", "freeze", "verbose", "analyze", "analyse", "no_write_to_binlog", "local")
	switch {
	case s.acceptAny("table", "tables"):
		s.accept("concurrently")
		s.tableList(readRef)
	case s.accept("index"):
		s.accept("concurrently")
		s.qualified(readRef)
	case s.dialect == Postgres && !head.is("reindex"):
		s.tableList(readRef)
	}
}

// notTables are the keywords that may stand where a table could. The list is
// short, since a word that is wrongly on it hides a table.
var notTables = words("select from where with table on to as for into using union and or not null default")

// name reads a table's name, if one is next.
func (s *scanner) name(ref TableRef) (mention, bool) {
	if s.peek().in(notTables) || !s.peek().isName() {
		return mention{}, false
	}
	start := s.pos
	ref.Name = s.dottedName()
	return mention{TableRef: ref, tokens: span{start, s.pos}}, true
}

func (s *scanner) record(m mention) {
	if m.New && strings.HasPrefix(m.Name.String(), "pg_temp.") {
		s.session = true
	}
	s.mentions = append(s.mentions, m)
}

func (s *scanner) skipOnly() {
	if s.dialect == Postgres && (s.ahead(1).isName() || s.ahead(1).is("(")) && s.accept("only") {
		s.accept("(")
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

// qualified records a name only if it could say which member is meant.
func (s *scanner) qualified(ref TableRef) {
	if m, ok := s.name(ref); ok && len(m.Name) > 1 {
		s.record(m)
	}
}

// tableList records the first name of each item in a list.
func (s *scanner) tableList(ref TableRef) {
	for more := s.table(ref); more; {
		more = s.seek(",", "update", "drop", "to", "from") && s.accept(",") && s.table(ref)
	}
}
