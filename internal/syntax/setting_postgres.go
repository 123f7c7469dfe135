package syntax

import "strings"

func (c *cursor) postgresSettings(arg Argument) (found []Setting, only bool) {
	sql := func() string { return c.spelled(span{c.start, c.end}) }
	switch {
	case c.accept("discard", "all"):
		found = []Setting{{Name: AllState, Reset: true}}
	case c.accept("reset", "all"):
		found = []Setting{{Name: AllSettings, Reset: true, SQL: sql()}}
	case c.accept("reset"):
		found = []Setting{{Name: c.parameter(), Reset: true, SQL: sql()}}
	case c.accept("set", "constraints"):
		found = c.constraints()
	case c.accept("set"):
		found = c.postgresSet(sql())
	case c.accept("do"):
		return c.blockSettings(), false
	case c.accept("update", "pg_settings"), c.accept("update", "pg_catalog", ".", "pg_settings"):
		return []Setting{c.updatedSetting(arg)}, false
	default:
		return c.configCalls(arg)
	}
	return found, found != nil
}

// updatedSetting reads an UPDATE of pg_settings, which is a SET of the rows that it finds.
func (c *cursor) updatedSetting(arg Argument) Setting {
	s := Setting{Computed: true}
	if c.seek("where") && c.accept("where", "name", "=") {
		if name, ok := c.plainText(arg); ok {
			s.Name = foldASCII(name)
		}
	}
	return s
}

// phrases are the parameters that have a syntax of their own.
var phrases = map[string]string{
	"time zone": "timezone", "session authorization": "session_authorization", "xml option": "xmloption",
	"schema": "search_path", "names": "client_encoding", "transaction isolation level": "transaction_isolation",
}

func (c *cursor) parameter() string {
	for phrase, name := range phrases {
		if c.acceptPhrase(phrase) != "" {
			return name
		}
	}
	return foldASCII(c.dottedName().String())
}

func (c *cursor) postgresSet(sql string) []Setting {
	s := Setting{SQL: sql, Local: c.accept("local")}
	if !c.ahead(1).is("authorization", "characteristics") {
		c.accept("session")
	}
	switch {
	case c.sees("transaction"):
		return nil
	case c.accept("session", "characteristics", "as", "transaction"):
		scope := "SET "
		if s.Local {
			scope = "SET LOCAL "
		}
		found := c.lastingModes("default_transaction_", scope+"SESSION CHARACTERISTICS AS TRANSACTION ")
		for i := range found {
			found[i].Local = s.Local
		}
		return found
	}
	s.Name = c.parameter()
	assigns := c.acceptAny("to", "=")
	switch {
	case c.done() || c.sees("default") || !assigns && c.sees("local"):
		s.Reset = true
	case s.Name == "timezone" && c.accept("interval"):
		if c.sees("(") {
			c.step()
		}
		s.Value = "INTERVAL '" + c.next().text + "'"
	case c.sees("from", "current") || c.holdsParam():
		s.SQL, s.Computed = "", true
	default:
		s.Value, _ = c.constant()
	}
	return []Setting{s}
}

func (c *cursor) holdsParam() bool {
	for i := c.pos; i < c.end; i++ {
		if c.tokens[i].kind == paramToken {
			return true
		}
	}
	return false
}

func (c *cursor) constraints() (found []Setting) {
	var names []Name
	for more := true; more; more = c.accept(",") {
		if c.accept("all") {
			names = append(names, nil)
		} else if name := c.dottedName(); name != nil {
			names = append(names, name)
		}
	}
	mode := c.next()
	if !mode.is("deferred", "immediate") || !c.done() {
		return nil
	}
	for _, name := range names {
		found = append(found, Setting{Name: Constraints, Local: true, Value: strings.ToUpper(mode.text), Constraint: name})
	}
	return found
}

// blockSettings finds what the body of a DO may set. Only its member knows
// whether it does.
func (c *cursor) blockSettings() (found []Setting) {
	if c.accept("language") {
		c.next()
	}
	body, err := lex(c.peek().text, 0, Postgres)
	if err != nil {
		return nil
	}
	all := body.cursor(span{0, len(body.tokens)})
	found = all.setStatements()
	calls, _ := all.configCalls(nil)
	found = append(found, calls...)
	for i := range found {
		found[i].Computed = true
	}
	return found
}

// configCalls finds the calls of set_config. Their values are known only if
// the statement selects nothing else, so that each is made exactly once.
func (c *cursor) configCalls(arg Argument) (found []Setting, only bool) {
	for probe := *c; !probe.done(); probe.next() {
		if call := probe; call.acceptConfig() && !probe.ahead(-1).is(".") {
			found = append(found, call.inside().configCall(arg))
		}
	}
	if found == nil {
		return nil, false
	}
	only = c.accept("select")
	items := c.commaParts()
	for _, item := range items {
		only = only && item.acceptConfig()
		item.step()
		item.accept("as")
		if item.peek().isName() {
			item.next()
		}
		only = only && item.done()
	}
	only = only && len(items) == len(found)
	for i := range found {
		found[i].Computed = found[i].Computed || !only
	}
	return found, only
}

// acceptConfig moves to the arguments of set_config.
func (c *cursor) acceptConfig() bool {
	if c.peek().text != "set_config" && c.ahead(2).text != "set_config" {
		return false
	}
	name := c.dottedName().String()
	return (name == "set_config" || name == "pg_catalog.set_config") && c.sees("(")
}

func (c cursor) configCall(arg Argument) Setting {
	args := c.commaParts()
	if len(args) != 3 {
		return Setting{Computed: true}
	}
	name, named := args[0].plainText(arg)
	value, valued := args[1].plainText(arg)
	scope, scoped := args[2].plainText(arg)
	local, known := Truth(scope)
	if !scoped || !known {
		return Setting{Computed: true}
	}
	if !named {
		name = ""
	}
	return Setting{Name: foldASCII(name), Local: local, Value: value, Computed: !named || !valued}
}

// plainText reads an expression of strings, truth values and arguments, joined by ||.
func (c *cursor) plainText(arg Argument) (text string, ok bool) {
	for more := true; more; more = c.accept("||") {
		piece, ok := c.plainPiece(arg)
		if !ok {
			return "", false
		}
		text += piece
	}
	return text, c.done()
}

func (c *cursor) plainPiece(arg Argument) (text string, ok bool) {
	switch t := c.next(); {
	case t.kind == stringToken || t.is("true", "false"):
		text, ok = t.text, true
	case t.kind == paramToken && arg != nil:
		text, ok = arg(int(t.link))
	}
	if c.accept("::") && !c.acceptAny("text", "varchar", "bool", "boolean") {
		return "", false
	}
	return text, ok
}
