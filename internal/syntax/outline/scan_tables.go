package outline

import (
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// level is the state of a walk over the tokens between one pair of brackets.
// FROM introduces tables only after a verb on its own level, which is what
// tells it from the FROM of EXTRACT, TRIM or REVOKE.
type level struct {
	verb       string // "select", "insert", "update", "delete", "merge" or ""
	statements bool   // a write may start here; elsewhere DELETE and the like are names
	inFrom     bool   // a comma or JOIN introduces a table
	writes     bool   // the statement on this level is a write
	wantsTable bool
	targets    bool // the statement may change the tables in this list
	wantsUsing bool // USING introduces tables, not a join's columns
	noSetAhead bool // no SET lies ahead, so no UPDATE statement does either
	joinIndex  bool
	scoped     []string // the CTEs declared here
}

// walk records every table from here to the end of the range.
func (s *scanner) walk(l level) {
	for !s.Done() {
		switch t := s.Peek(); {
		case l.wantsTable:
			l.wantsTable = false
			s.fromItem(&l)
		case t.IsOpenBracket():
			s.descend(level{statements: l.statements && l.verb == "" && s.Ahead(-1).Is("copy", "do", "also", "instead")})
		case s.Accept(","):
			l.wantsTable = l.inFrom
		case s.Accept(";"):
			s.leave(&l)
			l = level{statements: l.statements}
		case t.Kind == lex.Word && !s.isAlias(&l) && s.keyword(&l):
		default:
			s.operand(&l)
		}
	}
	s.leave(&l)
}

func (s *scanner) descend(l level) {
	inner := scanner{s.Inside(), s.facts}
	inner.walk(l)
	s.Step()
}

func (s *scanner) leave(l *level) {
	for _, name := range l.scoped {
		s.ctes[name]--
	}
}

// isAlias reports whether the next word follows AS, where PostgreSQL allows any keyword as
// a name.
func (s *scanner) isAlias(l *level) bool { return l.verb != "" && s.Ahead(-1).Is("as") }

// operand moves past one token, and notes anything that makes a query more than a plain
// read.
func (s *scanner) operand(l *level) {
	before, t := s.Ahead(-1), s.Peek()
	switch {
	case t.Is(":=") && s.Dialect == syntax.MySQL:
		s.impure, s.session = true, true
	case t.Is("natural"), t.Is("*") && !before.Is("(") && (s.Ahead(1).Is("from", "into", ",") || s.Ahead(1).Kind == lex.End):
		s.wildcard = true
	case !t.IsName() || !s.Ahead(1).Is("("):
	case before.Is("as", "::") || l.inFrom && before.Is(")"): // a type, or an alias with columns
	default:
		s.noteCall()
	}
	s.Next()
}

func (s *scanner) noteCall() {
	name := s.Peek().Text
	foreign := s.Ahead(-1).Is(".") && s.Ahead(-2).Text != "pg_catalog"
	s.impure = s.impure || foreign || !pureCalls[name]
	s.mayWrite = s.mayWrite || foreign || !pureCalls[name] && !sessionFunctions[name]
	s.session = s.session || sessionFunctions[name]
	if callsUnknown(&s.Cursor) {
		s.called = append(s.called, name)
	}
}

func (s *scanner) fromItem(l *level) {
	s.Accept("{", "oj")
	if s.Ahead(1).IsName() || s.Ahead(1).Is("(") {
		s.Accept("lateral")
	}
	if s.Dialect == syntax.Postgres && s.Sees("only", "(") {
		s.Next()
	}
	switch {
	case s.Sees("(") && !s.StartsQuery(s.Pos+1):
		s.descend(level{inFrom: true, wantsTable: true, targets: l.targets})
	case s.Accept("rows", "from"), s.Dialect == syntax.MySQL && s.Accept("dual"):
	default:
		s.skipOnly()
		s.tableOrCTE(TableRef{Target: l.targets})
	}
}

func (s *scanner) tableOrCTE(ref TableRef) {
	m, ok := s.name(ref)
	switch {
	case !ok:
	case s.Sees("("): // a table function
		s.Pos--
		s.noteCall()
		s.Next()
	case len(m.Name) == 1 && s.ctes[m.Name[0].Text] > 0 && (s.Dialect == syntax.MySQL || !ref.Target):
	default:
		s.record(m)
	}
}

// keyword acts on the word ahead and moves past it, or reports false.
func (s *scanner) keyword(l *level) bool {
	switch word := s.Peek().Text; word {
	case "select":
		l.verb, l.inFrom, l.targets, l.wantsUsing = word, false, false, false
		s.Next()
		return true
	case "with":
		return s.with(l)
	case "insert", "replace", "merge", "update", "delete":
		return l.statements && l.verb == "" && !l.inFrom && !s.Ahead(-1).In(beforeEvents) && s.write(l)
	case "from", "join", "straight_join", "using":
		return s.tableIntroducer(l)
	case "into":
		s.into(l)
		return true
	case "table", "references":
		s.namedTable()
		return true
	case "for", "lock":
		s.locking(l)
		return true
	}
	if s.endsFrom(l) {
		l.inFrom, l.wantsUsing = false, false
	}
	return false
}

// beforeEvents are the words after which INSERT, UPDATE or DELETE names an
// event or a lock and starts no statement.
var beforeEvents = lex.Words("for key on before after of or")

func (s *scanner) endsFrom(l *level) bool {
	switch s.Peek().Text {
	case "where", "having", "limit", "union", "intersect", "except":
		return true
	case "set", "returning": // Elsewhere they may be names.
		return l.writes
	case "group", "order":
		return s.Ahead(1).Is("by")
	case "window":
		return s.Ahead(2).Is("as")
	case "on":
		return s.Sees("on", "duplicate", "key")
	case "include":
		return l.joinIndex && s.Ahead(1).Is("(")
	}
	return false
}

func (s *scanner) tableIntroducer(l *level) bool {
	switch word := s.Peek().Text; {
	case word == "straight_join" && s.Dialect != syntax.MySQL:
		return false
	case word == "from" && (l.verb == "" || l.inFrom || s.Ahead(-1).Is("distinct") && s.Ahead(-2).Is("is", "not")):
		return false
	case word == "from":
		l.targets = l.verb == "delete"
	case word == "using" && l.wantsUsing:
		l.targets = s.Dialect == syntax.MySQL
	case word == "using" || !l.inFrom:
		return false
	}
	l.wantsUsing = l.wantsUsing && s.Sees("from")
	l.inFrom, l.wantsTable = true, true
	s.Next()
	return true
}

func (s *scanner) namedTable() {
	before, word := s.Ahead(-1), s.Next()
	switch {
	case word.Is("references"):
		if s.kind == KindDDL {
			s.table(TableRef{Referenced: true})
		}
	case !before.Is("returns", "old", "new"):
		s.wildcard = true
		s.skipOnly()
		s.tableOrCTE(readRef)
	}
}

func (s *scanner) locking(l *level) {
	word := s.Next()
	switch {
	case word.Is("lock"):
		s.impure = s.impure || s.Sees("in", "share")
	case s.AcceptAny("update", "share", "no", "key"):
		s.impure, l.inFrom = true, false
	case s.AcceptAny("join", "order", "group"): // an index hint
	case s.Ahead(-2).Is("value"): // NEXT VALUE FOR
		s.impure = true
	}
}

// into reads SELECT ... INTO, which makes a table in PostgreSQL and fills
// variables or a file in MySQL.
func (s *scanner) into(l *level) {
	s.Next()
	if l.verb != "select" {
		return
	}
	l.inFrom, s.impure = false, true
	if s.Dialect == syntax.MySQL {
		s.session = s.session || s.Peek().Kind == lex.Variable
		return
	}
	s.SkipAny("local", "global", "unlogged")
	if !s.Ahead(1).Is("from") && s.AcceptAny("temp", "temporary") {
		s.session = true
	}
	s.Accept("table")
	s.creates = s.table(newRef)
}

// with walks the CTEs of a WITH clause. Each is in scope after its own
// definition, or from the start under RECURSIVE.
func (s *scanner) with(l *level) bool {
	c := s.Cursor
	c.Next()
	recursive := !c.Ahead(1).Is("as", "(") && c.Accept("recursive")
	var names []string
	var bodies []int
	for more := true; more; more = c.Accept(",") {
		name, body, ok := skipCTE(&c)
		if !ok {
			return false
		}
		names, bodies = append(names, name), append(bodies, body)
	}
	if recursive {
		s.declare(l, names...)
	}
	for i, body := range bodies {
		s.Pos = body
		s.descend(level{statements: true})
		s.declare(l, names[i])
	}
	s.Pos = c.Pos
	return true
}

func (s *scanner) declare(l *level, names ...string) {
	if s.ctes == nil {
		s.ctes = map[string]int{}
	}
	for _, name := range names {
		s.ctes[name]++
	}
	l.scoped = append(l.scoped, names...)
}

// skipCTE returns a CTE's name and the index of its query's parenthesis.
func skipCTE(c *lex.Cursor) (name string, body int, ok bool) {
	t := c.Next()
	if c.Sees("(") {
		c.Step()
	}
	if !t.IsName() || !c.Accept("as") {
		return "", 0, false
	}
	c.SkipAny("not", "materialized")
	body = c.Pos
	if !c.Sees("(") {
		return "", 0, false
	}
	c.Step()
	if c.Accept("search") && c.Seek("set") {
		c.Next()
		c.Next()
	}
	if c.Accept("cycle") && c.Seek("using", "restrict") && c.Next().Is("using") {
		c.Next()
	}
	return c.Ident(t).Text, body, true
}
