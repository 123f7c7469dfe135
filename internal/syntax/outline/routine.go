package outline

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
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

// With returns what r or other may do.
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

// mentionsSetting matches a body that may change a setting. That is all that we can learn
// of a body in a language that we do not know.
var mentionsSetting = regexp.MustCompile(`(?i)set_config|set\s+(local\s+|session\s+)?(role|authorization|search_path|\w+\.\w+)\b`)

// ScanRoutine reads a body in SQL or PL/pgSQL. It may report changes and calls that the
// body does not make.
func ScanRoutine(body string) (r Routine) {
	src, err := lex.Tokenize(body, 0, syntax.Postgres)
	if err != nil {
		return ScanForeignRoutine(body)
	}
	all := src.All()
	r.Settings, r.Calls = setStatements(all), unknownCalls(all)
	executes := slices.ContainsFunc(src.Tokens, func(t lex.Token) bool { return t.Is("execute") })
	for at := all; !at.Done(); at.Next() {
		switch t, call := at.Peek(), at; {
		case acceptSetConfig(&call) && !at.Ahead(-1).Is("."):
			r.Settings = append(r.Settings, configTarget(call.Inside()))
		case t.Kind == lex.String && executes && strings.Contains(t.Text, "("):
			built := ScanRoutine(t.Text)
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
func configTarget(c lex.Cursor) (s Setting) {
	args := commaParts(&c)
	if len(args) != 3 {
		return s
	}
	if name, ok := plainText(&args[0], nil); ok {
		s.Name = lex.FoldASCII(name)
	}
	if scope, ok := plainText(&args[2], nil); ok {
		s.Local, _ = ParseBool(scope)
	}
	return s
}

// setStatements finds a body's SET and RESET statements, including those in strings that
// it executes.
func setStatements(c lex.Cursor) (found []Setting) {
	executes := false
	for at := c; !at.Done(); at.Next() {
		executes = executes || at.Sees("execute")
	}
	for at := c; !at.Done(); at.Next() {
		before, rest := at.Ahead(-1), at
		starts := at.Pos == c.Start || before.Is("begin", ";", "then", "else", "loop")
		switch t := at.Peek(); {
		case t.Is("set", "reset") && starts && !at.Ahead(1).Is("constraints"):
			rest.Seek(";")
			statement := c.Over(lex.Span{Start: at.Pos, End: rest.Pos})
			made, _ := postgresSettings(&statement, nil)
			found = append(found, made...)
		case t.Kind == lex.String && executes && !before.Is("||"):
			// A string that starts with SET may also be a piece of an UPDATE. So it counts only
			// if it names a typical setting, or if EXECUTE takes it directly.
			s, ok := dynamicSetting(t.Text)
			typical := s.Name == "role" || s.Name == "session_authorization" || s.Name == "search_path" || strings.Contains(s.Name, ".")
			if ok && (typical || before.Is("execute") || at.Ahead(-3).Is("execute")) {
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
	dynamicSet  = regexp.MustCompile(`^\s*(?:re)?set\s+(local\s+)?(.*)`)
	dynamicName = regexp.MustCompile(`^(?:session\s+)?("[\w.]+"|\w+(?:\.\w+)*)(?:[\s=;]|$)`)
)

// dynamicSetting reads the start of a SET or a RESET that a body puts together from
// strings.
func dynamicSetting(text string) (s Setting, ok bool) {
	parts := dynamicSet.FindStringSubmatch(lex.FoldASCII(text))
	if parts == nil {
		return s, false
	}
	s.Local = parts[1] != ""
	rest := strings.Join(strings.Fields(parts[2]), " ")
	for phrase, name := range settingPhrases {
		if strings.HasPrefix(strings.TrimPrefix(rest, "session "), strings.TrimPrefix(phrase, "session ")+" ") {
			s.Name = name
			return s, true
		}
	}
	name := dynamicName.FindStringSubmatch(parts[2])
	switch {
	case name == nil:
	case name[1] == "constraints", name[1] == "transaction":
		return s, false
	case name[1] == "authorization":
		s.Name = "session_authorization"
	case name[1] == "all", name[1] == "session", name[1] == "characteristics", name[1] == "time":
	case name[1] != "role" && strings.HasSuffix(parts[2], name[1]) && !strings.HasPrefix(lex.FoldASCII(text), "reset"):
		// The rest of the name may follow.
	default:
		s.Name = strings.Trim(name[1], `"`)
	}
	return s, true
}

// noteRoutines records the functions and prepared statements that a statement may run,
// since they may change settings.
func (o *Outline) noteRoutines(statement lex.Span, f *facts) {
	switch c := o.src.Over(statement); {
	case o.Dialect != syntax.Postgres:
	case c.Accept("do"):
		if c.Accept("language") {
			c.Next()
		}
		o.Routines = append(o.Routines, ScanRoutine(c.Peek().Text).Calls...)
	case c.Accept("prepare"):
		name := c.Next().Text
		if !c.Seek("as") || !c.Ahead(1).Is("select", "with", "values", "(") {
			return
		}
		if o.Prepares == nil {
			o.Prepares = map[string]Routine{}
		}
		o.Prepares[name] = ScanRoutine(spelledSpan(o.src, lex.Span{Start: c.Pos + 1, End: c.End}))
	case c.Accept("execute"):
		o.Executes = append(o.Executes, c.Next().Text)
		o.Routines = append(o.Routines, unknownCalls(c)...)
	case f.kind == KindQuery || c.Sees("call"):
		o.Routines = append(o.Routines, f.called...)
	}
}
