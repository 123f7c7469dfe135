package syntax

import "strings"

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
	lacksSet   bool // no SET lies ahead, so no UPDATE does
	joinIndex  bool
	scoped     []string // the CTEs declared here
}

// walk records every table from here to the end of the range.
func (s *scanner) walk(l level) {
	for !s.done() {
		switch t := s.peek(); {
		case l.wantsTable:
			l.wantsTable = false
			s.fromItem(&l)
		case t.opens():
			s.descend(level{statements: l.statements && l.verb == "" && s.ahead(-1).is("copy", "do", "also", "instead")})
		case s.accept(","):
			l.wantsTable = l.inFrom
		case s.accept(";"):
			s.leave(&l)
			l = level{statements: l.statements}
		case t.kind == wordToken && !s.isAlias(&l) && s.keyword(&l):
		default:
			s.operand(&l)
		}
	}
	s.leave(&l)
}

func (s *scanner) descend(l level) {
	inner := scanner{s.inside(), s.facts}
	inner.walk(l)
	s.step()
}

func (s *scanner) leave(l *level) {
	for _, name := range l.scoped {
		s.ctes[name]--
	}
}

// isAlias reports a word after AS, where PostgreSQL allows any keyword.
func (s *scanner) isAlias(l *level) bool { return l.verb != "" && s.ahead(-1).is("as") }

// operand passes one token, noting what makes a query more than a read.
func (s *scanner) operand(l *level) {
	before, t := s.ahead(-1), s.peek()
	switch {
	case t.is(":=") && s.dialect == MySQL:
		s.impure, s.session = true, true
	case t.is("natural"), t.is("*") && !before.is("(") && (s.ahead(1).is("from", "into", ",") || s.ahead(1).kind == endToken):
		s.wildcard = true
	case !t.isName() || !s.ahead(1).is("("):
	case before.is("as", "::") || l.inFrom && before.is(")"): // a type, or an alias with columns
	default:
		s.noteCall()
	}
	s.next()
}

func (s *scanner) noteCall() {
	name := s.peek().text
	foreign := s.ahead(-1).is(".") && s.ahead(-2).text != "pg_catalog"
	s.impure = s.impure || foreign || !pureCalls[name]
	s.calls = s.calls || foreign || !pureCalls[name] && !sessionFunctions[name]
	s.session = s.session || sessionFunctions[name]
	if s.callsUnknown() {
		s.called = append(s.called, name)
	}
}

func (s *scanner) fromItem(l *level) {
	s.accept("{", "oj")
	if s.ahead(1).isName() || s.ahead(1).is("(") {
		s.accept("lateral")
	}
	if s.dialect == Postgres && s.sees("only", "(") {
		s.next()
	}
	switch {
	case s.sees("(") && !s.startsQuery(s.pos+1):
		s.descend(level{inFrom: true, wantsTable: true, targets: l.targets})
	case s.accept("rows", "from"), s.dialect == MySQL && s.accept("dual"):
	default:
		s.skipOnly()
		s.tableOrCTE(TableRef{Target: l.targets})
	}
}

func (s *scanner) tableOrCTE(ref TableRef) {
	m, ok := s.name(ref)
	switch {
	case !ok:
	case s.sees("("): // a table function
		s.pos--
		s.noteCall()
		s.next()
	case len(m.Name) == 1 && s.ctes[m.Name[0].Text] > 0 && (s.dialect == MySQL || !ref.Target):
	default:
		s.record(m)
	}
}

// keyword acts on the word ahead and moves past it, or reports false.
func (s *scanner) keyword(l *level) bool {
	switch word := s.peek().text; word {
	case "select":
		l.verb, l.inFrom, l.targets, l.wantsUsing = word, false, false, false
		s.next()
		return true
	case "with":
		return s.with(l)
	case "insert", "replace", "merge", "update", "delete":
		return l.statements && l.verb == "" && !l.inFrom && !s.ahead(-1).in(beforeEvents) && s.write(l)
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
var beforeEvents = words("for key on before after of or")

func (s *scanner) endsFrom(l *level) bool {
	switch s.peek().text {
	case "where", "having", "limit", "union", "intersect", "except":
		return true
	case "set", "returning": // Elsewhere they may be names.
		return l.writes
	case "group", "order":
		return s.ahead(1).is("by")
	case "window":
		return s.ahead(2).is("as")
	case "on":
		return s.sees("on", "duplicate", "key")
	case "include":
		return l.joinIndex && s.ahead(1).is("(")
	}
	return false
}

func (s *scanner) tableIntroducer(l *level) bool {
	switch word := s.peek().text; {
	case word == "straight_join" && s.dialect != MySQL:
		return false
	case word == "from" && (l.verb == "" || l.inFrom || s.ahead(-1).is("distinct") && s.ahead(-2).is("is", "not")):
		return false
	case word == "from":
		l.targets = l.verb == "delete"
	case word == "using" && l.wantsUsing:
		l.targets = s.dialect == MySQL
	case word == "using" || !l.inFrom:
		return false
	}
	l.wantsUsing = l.wantsUsing && s.sees("from")
	l.inFrom, l.wantsTable = true, true
	s.next()
	return true
}

func (s *scanner) namedTable() {
	before, word := s.ahead(-1), s.next()
	switch {
	case word.is("references"):
		if s.kind == KindDDL {
			s.table(TableRef{Referenced: true})
		}
	case !before.is("returns", "old", "new"):
		s.wildcard = true
		s.skipOnly()
		s.tableOrCTE(readRef)
	}
}

func (s *scanner) locking(l *level) {
	word := s.next()
	switch {
	case word.is("lock"):
		s.impure = s.impure || s.sees("in", "share")
	case s.acceptAny("update", "share", "no", "key"):
		s.impure, l.inFrom = true, false
	case s.acceptAny("join", "order", "group"): // an index hint
	case s.ahead(-2).is("value"): // NEXT VALUE FOR
		s.impure = true
	}
}

// into reads SELECT ... INTO, which makes a table in PostgreSQL and fills
// variables or a file in MySQL.
func (s *scanner) into(l *level) {
	s.next()
	if l.verb != "select" {
		return
	}
	l.inFrom, s.impure = false, true
	if s.dialect == MySQL {
		s.session = s.session || s.peek().kind == variableToken
		return
	}
	s.skipAny("local", "global", "unlogged")
	if !s.ahead(1).is("from") && s.acceptAny("temp", "temporary") {
		s.session = true
	}
	s.accept("table")
	s.creates = s.table(newRef)
}

// with walks the CTEs of a WITH clause. Each is in scope after its own
// definition, or from the start under RECURSIVE.
func (s *scanner) with(l *level) bool {
	c := s.cursor
	c.next()
	recursive := !c.ahead(1).is("as", "(") && c.accept("recursive")
	var names []string
	var bodies []int
	for more := true; more; more = c.accept(",") {
		name, body, ok := c.skipCTE()
		if !ok {
			return false
		}
		names, bodies = append(names, name), append(bodies, body)
	}
	if recursive {
		s.declare(l, names...)
	}
	for i, body := range bodies {
		s.pos = body
		s.descend(level{statements: true})
		s.declare(l, names[i])
	}
	s.pos = c.pos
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
func (c *cursor) skipCTE() (name string, body int, ok bool) {
	t := c.next()
	if c.sees("(") {
		c.step()
	}
	if !t.isName() || !c.accept("as") {
		return "", 0, false
	}
	c.skipAny("not", "materialized")
	if body = c.pos; !c.sees("(") {
		return "", 0, false
	}
	c.step()
	if c.accept("search") && c.seek("set") {
		c.next()
		c.next()
	}
	if c.accept("cycle") && c.seek("using", "restrict") && c.next().is("using") {
		c.next()
	}
	return c.ident(t).Text, body, true
}

// upper spells keywords for a message.
func upper(tokens ...token) string {
	texts := make([]string, len(tokens))
	for i, t := range tokens {
		texts[i] = t.text
	}
	return strings.ToUpper(strings.Join(texts, " "))
}
