package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Error is a syntax error or a refusal. Line and Column count from 1, in
// characters of the text as it was given.
type Error struct {
	Line, Column int
	Msg          string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s (line %d, column %d)", e.Msg, e.Line, e.Column)
}

// ErrorAt returns an *Error at a byte offset of text.
func ErrorAt(text string, offset int, format string, args ...any) error {
	before := text[:offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return &Error{
		Line:   strings.Count(before, "\n") + 1,
		Column: utf8.RuneCountInString(line) + 1,
		Msg:    fmt.Sprintf(format, args...),
	}
}
