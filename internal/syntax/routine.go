package syntax

import (
	"regexp"
	"slices"
	"strings"
)

// Routine is what the body of a PostgreSQL function, procedure or DO block may do
// to its connection's settings.
type Routine struct {
	// Settings has a Name and Local for each change. The Name is empty if the
	// body computes it.
	Settings []Setting
	// Calls names the functions that it calls, other than the well-known ones.
	Calls []string
}

// With is what either of two routines may do.
func (r Routine) With(other Routine) Routine {
	r = Routine{slices.Clone(r.Settings), slices.Concat(r.Calls, other.Calls)}
	slices.Sort(r.Calls)
	r.Calls = slices.Compact(r.Calls)
	for _, s := range other.Settings {
		if at := slices.IndexFunc(r.Settings, func(known Setting) bool { return known.Name == s.Name }); at >= 0 {
			r.Settings[at].Local = r.Settings[at].Local && s.Local
		} else {
			r.Settings = append(r.Settings, Setting{Name: s.Name, Local: s.Local})
		}
	}
	return r
}

// mentionsSetting is all that can be learned of a body in another language.
var mentionsSetting = regexp.MustCompile(`(?i)set_config|set\s+(local\s+|session\s+)?(role|authorization|search_path|\w+\.\w+)\b`)

// ScanRoutine reads a body in SQL or PL/pgSQL. It may find too much.
func ScanRoutine(body string) (r Routine) {
	src, err := lex(body, 0, Postgres)
	if err != nil {
		return ScanForeignRoutine(body)
	}
	all := src.cursor(span{0, len(src.tokens)})
	r.Settings, r.Calls = all.setStatements(), all.unknownCalls()
	executes := slices.ContainsFunc(src.tokens, func(t token) bool { return t.is("execute") })
	for at := all; !at.done(); at.next() {
		switch t, call := at.peek(), at; {
		case call.acceptConfig() && !at.ahead(-1).is("."):
			r.Settings = append(r.Settings, call.inside().configTarget())
		case t.kind == stringToken && executes && strings.Contains(t.text, "("):
			built := ScanRoutine(t.text)
			r.Settings, r.Calls = append(r.Settings, built.Settings...), append(r.Calls, built.Calls...)
		}
	}
	return r
}

// ScanForeignRoutine reads a body in a language that we do not know.
func ScanForeignRoutine(body string) (r Routine) {
	if mentionsSetting.MatchString(body) {
		r.Settings = []Setting{{}}
	}
	return r
}

// configTarget reads the name and the scope from the arguments of set_config.
func (c cursor) configTarget() (s Setting) {
	args := c.commaParts()
	if len(args) != 3 {
		return s
	}
	if name, ok := args[0].plainText(nil); ok {
		s.Name = foldASCII(name)
	}
	if scope, ok := args[2].plainText(nil); ok {
		s.Local, _ = Truth(scope)
	}
	return s
}

// unknownCalls names what stands before a parenthesis, and may be a user's function.
func (c cursor) unknownCalls() (names []string) {
	for ; !c.done(); c.next() {
		if c.peek().isName() && c.ahead(1).is("(") && c.callsUnknown() {
			names = append(names, c.peek().text)
		}
	}
	return names
}

// callsUnknown reports whether the call at the cursor may be of a user's function.
func (c *cursor) callsUnknown() bool {
	t := c.peek()
	if c.ahead(-1).is(".") {
		return c.ahead(-2).text != "pg_catalog"
	}
	return !pureCalls[t.text] && !sessionFunctions[t.text] && !t.in(reserved[Postgres])
}

// setStatements finds a body's SET and RESET, also in text that it executes.
func (c cursor) setStatements() (found []Setting) {
	executes := false
	for at := c; !at.done(); at.next() {
		executes = executes || at.sees("execute")
	}
	for at := c; !at.done(); at.next() {
		before, rest := at.ahead(-1), at
		starts := at.pos == c.start || before.is("begin", ";", "then", "else", "loop")
		switch t := at.peek(); {
		case t.is("set", "reset") && starts && !at.ahead(1).is("constraints"):
			rest.seek(";")
			statement := c.cursor(span{at.pos, rest.pos})
			made, _ := statement.postgresSettings(nil)
			found = append(found, made...)
		case t.kind == stringToken && executes && !before.is("||"):
			// Text that is executed later may as well be a piece of an UPDATE.
			s, ok := builtSetting(t.text)
			telling := s.Name == "role" || s.Name == "session_authorization" || s.Name == "search_path" || strings.Contains(s.Name, ".")
			if ok && (telling || before.is("execute") || at.ahead(-3).is("execute")) {
				found = append(found, s)
			}
		}
	}
	for i := range found {
		if found[i].Name == AllSettings {
			found[i].Name = ""
		}
	}
	return found
}

var (
	builtSet  = regexp.MustCompile(`^\s*(?:re)?set\s+(local\s+)?(.*)`)
	builtName = regexp.MustCompile(`^(?:session\s+)?("[\w.]+"|\w+(?:\.\w+)*)(?:[\s=;]|$)`)
)

// builtSetting reads the start of a statement that a body puts together.
func builtSetting(text string) (s Setting, ok bool) {
	parts := builtSet.FindStringSubmatch(foldASCII(text))
	if parts == nil {
		return s, false
	}
	s.Local = parts[1] != ""
	rest := strings.Join(strings.Fields(parts[2]), " ")
	for phrase, name := range phrases {
		if strings.HasPrefix(strings.TrimPrefix(rest, "session "), strings.TrimPrefix(phrase, "session ")+" ") {
			s.Name = name
			return s, true
		}
	}
	name := builtName.FindStringSubmatch(parts[2])
	switch {
	case name == nil:
	case name[1] == "constraints", name[1] == "transaction":
		return s, false
	case name[1] == "authorization":
		s.Name = "session_authorization"
	case name[1] == "all", name[1] == "session", name[1] == "characteristics", name[1] == "time":
	case name[1] != "role" && strings.HasSuffix(parts[2], name[1]) && !strings.HasPrefix(foldASCII(text), "reset"):
		// The rest of the name may follow.
	default:
		s.Name = strings.Trim(name[1], `"`)
	}
	return s, true
}

// noteRoutines finds the code that a statement may run for its effect on settings.
func (o *Outline) noteRoutines(statement span, f *facts) {
	switch c := o.src.cursor(statement); {
	case o.Dialect != Postgres:
	case c.accept("do"):
		if c.accept("language") {
			c.next()
		}
		o.Routines = append(o.Routines, ScanRoutine(c.peek().text).Calls...)
	case c.accept("prepare"):
		name := c.next().text
		if !c.seek("as") || !c.ahead(1).is("select", "with", "values", "(") {
			return
		}
		if o.Prepares == nil {
			o.Prepares = map[string]Routine{}
		}
		o.Prepares[name] = ScanRoutine(o.src.spelled(span{c.pos + 1, c.end}))
	case c.accept("execute"):
		o.Executes = append(o.Executes, c.next().text)
		o.Routines = append(o.Routines, c.unknownCalls()...)
	case f.kind == KindQuery || c.sees("call"):
		o.Routines = append(o.Routines, f.called...)
	}
}
