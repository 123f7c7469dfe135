package outline

import (
	"errors"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// Part is one statement of a script, with the comments before it.
type Part struct {
	Text string
	// Line is the script's line on which Text begins.
	Line int
}

// Parts cuts a script into its statements. It returns nil for one statement,
// and for MySQL's IF and LOOP, whose semicolons do not end them.
func (o *Outline) Parts() []Part {
	if !o.script {
		return nil
	}
	statements := splitStatements(o.src)
	if o.Dialect == syntax.MySQL && slices.ContainsFunc(statements, func(s lex.Span) bool { return o.src.Tokens[s.Start].Is("end") }) {
		return nil
	}
	return scriptParts(o.src, statements)
}

func scriptParts(s *lex.Source, statements []lex.Span) (parts []Part) {
	text, tokens := s.Text, s.Tokens
	line, counted := 1, 0
	for _, one := range statements {
		start, end := 0, len(text)
		if one.Start > 0 {
			start = tokens[one.Start-1].End
		}
		if one.End < len(tokens) {
			end = tokens[one.End].Start
		}
		start = end - len(strings.TrimLeft(text[start:end], lex.Spaces))
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		parts = append(parts, Part{text[start:end], line})
	}
	return parts
}

// Split cuts text into its statements. ended reports whether the last of them has its
// semicolon. It is false too while a string, a comment or a bracket is open.
func Split(text string, d syntax.Dialect) (parts []Part, ended bool, err error) {
	src, err := lex.Tokenize(text, 0, d)
	if failure, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, !strings.Contains(failure.Msg, "unterminated") && !strings.Contains(failure.Msg, "never closed"), err
	}
	statements := splitStatements(src)
	return scriptParts(src, statements), len(statements) == 0 || statements[len(statements)-1].End < len(src.Tokens), nil
}

// splitStatements splits at semicolons, leaving out empty statements.
func splitStatements(s *lex.Source) []lex.Span {
	var found []lex.Span
	c := s.All()
	for c.SkipAny(";"); !c.Done(); c.SkipAny(";") {
		start := c.Pos
		if startsRoutine(&c) {
			skipRoutine(&c)
		} else {
			c.Seek(";")
		}
		found = append(found, lex.Span{Start: start, End: c.Pos})
	}
	return found
}

func startsRoutine(c *lex.Cursor) bool {
	probe := *c
	return c.Sees("begin", "not", "atomic") ||
		probe.AcceptAny("create", "alter") && readObject(&probe).kind.Is("trigger", "function", "procedure", "event")
}

// skipRoutine moves to the first semicolon outside BEGIN ... END.
func skipRoutine(c *lex.Cursor) {
	for depth := 0; !c.Done() && (depth > 0 || !c.Sees(";")); {
		switch {
		case c.AcceptAny("begin", "case"):
			depth++
		case c.Accept("end"):
			if !c.AcceptAny("if", "loop", "while", "repeat", "for") {
				c.Accept("case")
				depth--
			}
		default:
			c.Step()
		}
	}
}
