package outline

import (
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

func postgresSettings(c *lex.Cursor, arg Argument) (found []Setting, only bool) {
	sql := func() string { return spelledSpan(c.Source, c.Range()) }
	switch {
	case c.Accept("discard", "all"):
		found = []Setting{{Name: AllState, Reset: true}}
	case c.Accept("reset", "all"):
		found = []Setting{{Name: AllSettings, Reset: true, SQL: sql()}}
	case c.Accept("reset"):
		found = []Setting{{Name: readParameter(c), Reset: true, SQL: sql()}}
	case c.Accept("set", "constraints"):
		found = readConstraints(c)
	case c.Accept("set"):
		found = postgresSet(c, sql())
	case c.Accept("do"):
		return blockSettings(c), false
	case c.Accept("update", "pg_settings"), c.Accept("update", "pg_catalog", ".", "pg_settings"):
		return []Setting{updatedSetting(c, arg)}, false
	default:
		return configCalls(c, arg)
	}
	return found, found != nil
}

// updatedSetting reads an UPDATE of pg_settings, which is a SET of the rows that it finds.
func updatedSetting(c *lex.Cursor, arg Argument) Setting {
	s := Setting{Computed: true}
	if c.Seek("where") && c.Accept("where", "name", "=") {
		if name, ok := plainText(c, arg); ok {
			s.Name = lex.FoldASCII(name)
		}
	}
	return s
}

// settingPhrases are the parameters that have a syntax of their own.
var settingPhrases = map[string]string{
	"time zone": "timezone", "session authorization": "session_authorization", "xml option": "xmloption",
	"schema": "search_path", "names": "client_encoding", "transaction isolation level": "transaction_isolation",
}

func readParameter(c *lex.Cursor) string {
	for phrase, name := range settingPhrases {
		if c.AcceptPhrase(phrase) != "" {
			return name
		}
	}
	return lex.FoldASCII(c.DottedName().String())
}

func postgresSet(c *lex.Cursor, sql string) []Setting {
	s := Setting{SQL: sql, Local: c.Accept("local")}
	if !c.Ahead(1).Is("authorization", "characteristics") {
		c.Accept("session")
	}
	switch {
	case c.Sees("transaction"):
		return nil
	case c.Accept("session", "characteristics", "as", "transaction"):
		scope := "SET "
		if s.Local {
			scope = "SET LOCAL "
		}
		found := sessionModes(c, "default_transaction_", scope+"SESSION CHARACTERISTICS AS TRANSACTION ")
		for i := range found {
			found[i].Local = s.Local
		}
		return found
	}
	s.Name = readParameter(c)
	assigns := c.AcceptAny("to", "=")
	switch {
	case c.Done() || c.Sees("default") || !assigns && c.Sees("local"):
		s.Reset = true
	case s.Name == "timezone" && c.Accept("interval"):
		if c.Sees("(") {
			c.Step()
		}
		s.Value = "INTERVAL '" + c.Next().Text + "'"
	case c.Sees("from", "current") || holdsParam(c):
		s.SQL, s.Computed = "", true
	default:
		s.Value, _ = readConstant(c)
	}
	return []Setting{s}
}

func holdsParam(c *lex.Cursor) bool {
	for i := c.Pos; i < c.End; i++ {
		if c.Tokens[i].Kind == lex.Param {
			return true
		}
	}
	return false
}

func readConstraints(c *lex.Cursor) (found []Setting) {
	var names []syntax.Name
	for more := true; more; more = c.Accept(",") {
		if c.Accept("all") {
			names = append(names, nil)
		} else if name := c.DottedName(); name != nil {
			names = append(names, name)
		}
	}
	mode := c.Next()
	if !mode.Is("deferred", "immediate") || !c.Done() {
		return nil
	}
	for _, name := range names {
		found = append(found, Setting{Name: Constraints, Local: true, Value: strings.ToUpper(mode.Text), Constraint: name})
	}
	return found
}

// blockSettings finds what the body of a DO may set. Only its member knows
// whether it does.
func blockSettings(c *lex.Cursor) (found []Setting) {
	if c.Accept("language") {
		c.Next()
	}
	body, err := lex.Tokenize(c.Peek().Text, 0, syntax.Postgres)
	if err != nil {
		return nil
	}
	all := body.All()
	found = setStatements(all)
	calls, _ := configCalls(&all, nil)
	found = append(found, calls...)
	for i := range found {
		found[i].Computed = true
	}
	return found
}

// configCalls finds the calls of set_config. Their values are known only if
// the statement selects nothing else, so that each is made exactly once.
func configCalls(c *lex.Cursor, arg Argument) (found []Setting, only bool) {
	for probe := *c; !probe.Done(); probe.Next() {
		if call := probe; acceptSetConfig(&call) && !probe.Ahead(-1).Is(".") {
			found = append(found, configCall(call.Inside(), arg))
		}
	}
	if found == nil {
		return nil, false
	}
	only = c.Accept("select")
	items := commaParts(c)
	for _, item := range items {
		only = only && acceptSetConfig(&item)
		item.Step()
		item.Accept("as")
		if item.Peek().IsName() {
			item.Next()
		}
		only = only && item.Done()
	}
	only = only && len(items) == len(found)
	for i := range found {
		found[i].Computed = found[i].Computed || !only
	}
	return found, only
}

// acceptSetConfig moves to the arguments of set_config.
func acceptSetConfig(c *lex.Cursor) bool {
	if c.Peek().Text != "set_config" && c.Ahead(2).Text != "set_config" {
		return false
	}
	name := c.DottedName().String()
	return (name == "set_config" || name == "pg_catalog.set_config") && c.Sees("(")
}

func configCall(c lex.Cursor, arg Argument) Setting {
	args := commaParts(&c)
	if len(args) != 3 {
		return Setting{Computed: true}
	}
	name, named := plainText(&args[0], arg)
	value, valued := plainText(&args[1], arg)
	scope, scoped := plainText(&args[2], arg)
	local, known := ParseBool(scope)
	if !scoped || !known {
		return Setting{Computed: true}
	}
	if !named {
		name = ""
	}
	return Setting{Name: lex.FoldASCII(name), Local: local, Value: value, Computed: !named || !valued}
}

// plainText reads an expression of strings, truth values and arguments, joined by ||.
func plainText(c *lex.Cursor, arg Argument) (text string, ok bool) {
	for more := true; more; more = c.Accept("||") {
		piece, ok := plainPiece(c, arg)
		if !ok {
			return "", false
		}
		text += piece
	}
	return text, c.Done()
}

func plainPiece(c *lex.Cursor, arg Argument) (text string, ok bool) {
	switch t := c.Next(); {
	case t.Kind == lex.String || t.Is("true", "false"):
		text, ok = t.Text, true
	case t.Kind == lex.Param && arg != nil:
		text, ok = arg(int(t.Link))
	}
	if c.Accept("::") && !c.AcceptAny("text", "varchar", "bool", "boolean") {
		return "", false
	}
	return text, ok
}
