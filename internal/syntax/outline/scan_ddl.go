package outline

import (
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// object is what CREATE, ALTER or DROP acts on.
type object struct {
	kind                    lex.Token
	temporary, materialized bool
}

var objectModifiers = lex.Words(`or replace global local unlogged foreign recursive unique fulltext spatial vector
	virtual constraint online offline ignore`)

// readObject reads up to and including a word such as TABLE.
func readObject(c *lex.Cursor) object {
	var o object
	for {
		switch {
		case c.AcceptAny("temp", "temporary"):
			o.temporary = true
		case c.Accept("materialized"):
			o.materialized = true
		case c.Accept("algorithm", "="), c.Accept("sql", "security"), c.Peek().In(objectModifiers):
			c.Next()
		case c.Accept("definer", "="):
			c.Seek("sql", "view", "trigger", "function", "procedure", "event")
		default:
			o.kind = c.Next()
			return o
		}
	}
}

func (s *scanner) definition() {
	s.kind = KindDDL
	switch verb := s.Next(); verb.Text {
	case "truncate":
		s.Accept("table")
		s.tableList(targetRef)
	case "rename":
		s.renameTables()
	case "comment":
		s.comment()
	case "grant", "revoke":
		s.grant()
	default:
		s.objectDefinition(verb)
	}
	if s.kind == KindDDL && !s.createsFromQuery() {
		ignoreParams(s.Source, s.Range())
	}
}

// createsFromQuery reports whether the statement is CREATE TABLE ... AS, the only DDL that
// takes arguments.
func (s *scanner) createsFromQuery() bool {
	c := s.Over(s.Range())
	return c.Accept("create") && readObject(&c).kind.Is("table") && c.SeesLater("as", "select")
}

func (s *scanner) objectDefinition(verb lex.Token) {
	if s.Peek().Is("snapshot", "snapshots") {
		s.kind = KindMediator
		return
	}
	if s.Accept("join", "index") {
		s.joinIndex(verb)
		return
	}
	o, ref := readObject(&s.Cursor), targetRef
	if verb.Is("create") {
		ref = newRef
	}
	s.Accept("concurrently")
	s.AcceptPhrase("if exists", "if not exists")
	switch {
	case o.kind.Is("table", "tables", "view"):
		s.relation(verb, o, ref)
	case o.kind.Is("index", "sequence", "trigger", "policy", "rule", "statistics"):
		s.dependent(verb, o, ref)
	}
	if o.kind.Is("default") { // ALTER DEFAULT PRIVILEGES ... REVOKE SELECT ON TABLES FROM a role
		return
	}
	// A routine's body leaves no state until it is called.
	session := s.session
	s.walk(level{statements: o.kind.Is("trigger", "function", "procedure", "event", "rule")})
	s.session = session || o.temporary && verb.Is("create")
}

func (s *scanner) joinIndex(verb lex.Token) {
	s.kind = KindMediator
	if verb.Is("create") && s.Seek("on") {
		s.Next()
		s.walk(level{verb: "select", inFrom: true, wantsTable: true, joinIndex: true})
	}
}

func (s *scanner) relation(verb lex.Token, o object, ref TableRef) {
	view := o.kind.Is("view") && !o.temporary && !o.materialized
	switch {
	case verb.Is("drop"):
		if view {
			s.kind = KindDropView
		}
		s.tableList(ref)
	case verb.Is("create") && view:
		s.kind = KindCreateView
		s.table(ref)
	case s.Sees("all", "in"):
	case s.table(ref):
		probe := *s
		probe.relatedTables()
	}
}

// relatedTables records the other tables that CREATE or ALTER TABLE names, apart
// from those after REFERENCES and in a query.
func (s *scanner) relatedTables() {
	if s.Sees("(") {
		for elements := (scanner{s.Inside(), s.facts}); !elements.Done(); elements.Next() {
			if elements.Accept("like") {
				elements.table(readRef)
			}
			elements.Seek(",")
		}
	} else if s.Accept("like") {
		s.table(readRef)
	}
	for !s.Done() && !s.Sees("select") {
		switch {
		case s.Accept("partition", "of"), s.Accept("attach", "partition"), s.Accept("detach", "partition"):
			s.table(targetRef)
		case s.Ahead(-1).Is("no", ",") || s.Pos == s.mentions[0].tokens.End:
			s.alteration()
		case s.AcceptPhrase("inherits (", "union = (", "union (") != "":
			s.Pos--
			(&scanner{s.Inside(), s.facts}).tableList(readRef)
			s.Step()
		default:
			s.Step()
		}
	}
}

// alteration reads the first words of one action of ALTER TABLE.
func (s *scanner) alteration() {
	switch {
	case s.Accept("inherit"):
		s.table(readRef)
	case s.Accept("rename"):
		s.AcceptAny("to", "as")
		s.tableIfQualified(newRef)
	default:
		s.Step()
	}
}

// dependent reads the head of an object that belongs to a table.
func (s *scanner) dependent(verb lex.Token, o object, ref TableRef) {
	for more := true; more; more = verb.Is("drop") && s.Accept(",") {
		s.tableIfQualified(ref)
	}
	link := "on"
	switch {
	case o.kind.Is("sequence"):
		if s.Seek("owned") && s.Accept("owned", "by") {
			s.columnOwner()
		}
		return
	case o.kind.Is("statistics"):
		link = "from"
	case o.kind.Is("rule") && verb.Is("create"):
		link = "to"
	}
	if s.Seek(link) {
		s.Next()
		s.table(targetRef)
	}
	if o.kind.Is("trigger") && s.Accept("from") {
		s.table(readRef)
	}
}

// columnOwner records the table in table.column.
func (s *scanner) columnOwner() {
	if m, ok := s.name(targetRef); ok && len(m.Name) > 1 {
		m.Name = m.Name[:len(m.Name)-1]
		m.tokens.End -= 2
		s.record(m)
	}
}

func (s *scanner) renameTables() {
	for more := s.AcceptAny("table", "tables"); more; more = s.Accept(",") {
		s.Accept("if", "exists")
		s.table(targetRef)
		s.Seek("to")
		s.Next()
		s.tableIfQualified(newRef)
	}
}

func (s *scanner) comment() {
	s.Accept("on")
	s.AcceptAny("materialized", "foreign")
	switch kind := s.Next(); {
	case kind.Is("table", "view"):
		s.table(targetRef)
	case kind.Is("column"):
		s.columnOwner()
	case kind.Is("index", "sequence"):
		s.tableIfQualified(targetRef)
	case s.Seek("on") && s.Accept("on") && !s.Sees("domain"):
		s.table(targetRef)
	}
}

var otherGrantObjects = lex.Words(`all database domain foreign function language large parameter procedure routine schema
	sequence tablespace type package`)

func (s *scanner) grant() {
	proxy := s.Sees("proxy")
	if !s.Seek("on") || proxy {
		return
	}
	s.Next()
	if s.Peek().In(otherGrantObjects) && !s.Ahead(1).Is("to", "from", ",") {
		return
	}
	s.Accept("table")
	if !s.Ahead(2).Is("*") { // db.*
		s.tableList(targetRef)
	}
}

// Dependents lists the unqualified names of the existing indexes, sequences or triggers
// that DDL acts on. kind is the word that says which of the three they are.
func (o *Outline) Dependents() (kind string, names []syntax.Ident) {
	c := o.src.Over(o.body)
	if o.script || !c.AcceptAny("drop", "alter") && !c.Accept("comment", "on") {
		return "", nil
	}
	word := readObject(&c).kind
	c.Accept("concurrently")
	c.Accept("if", "exists")
	for more := word.Is("index", "sequence", "trigger"); more; more = c.Accept(",") {
		if name := c.DottedName(); len(name) == 1 {
			names = append(names, name[0])
		}
	}
	return word.Text, names
}
