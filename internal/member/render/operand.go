package render

import (
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// Operand is an expression in the forms in which a member computes with it. An empty form means
// that the member cannot do that job exactly as we do.
type Operand struct {
	// Column has the expression's type; its other fields are set for a column.
	schema.Column
	// Present is NULL exactly when the value is.
	Present string
	// Equal tests for equality and groups as we do. Sort also orders as we do.
	Equal, Sort string
	// Like is what a pattern is matched with.
	Like string
	// PaddedLike is Like for a char with its padding, and Trimmed is Sort without
	// trailing spaces.
	PaddedLike, Trimmed string

	// Probe is the bare column, which its indexes can serve. It is set where the exact forms are
	// not bare. Whenever they equal a value, Probe does too.
	Probe string
	// Ranges is set when the same holds of <, <=, > and >=, given a leeway of
	// Slack microseconds.
	Ranges bool
	Slack  int64
	// Valid, if set, is a condition that makes a comparison of Probe exact.
	Valid string
	// Stray, if set, is a condition that is true of the rows that Probe can miss.
	Stray string
	// Adopt is a format that brings the Probe of another Family into this one.
	Adopt string

	// Long is set when the member sorts and groups by a prefix of the value.
	Long bool
	// NoExtremes is set when the member has no min and max for it.
	NoExtremes bool
}

// Plain returns an operand that the member treats exactly as we do.
func Plain(c schema.Column, sql string) Operand {
	return Operand{Column: c, Present: sql, Equal: sql, Sort: sql}
}

// Side is one form of an operand, about to be compared with values.
type Side struct {
	Operand *Operand
	SQL     string
	// Probing is set when SQL is the operand's Probe.
	Probing bool
}

// InList writes a membership test as a list of literals. Rows of several
// columns are put between before and after.
func InList(d Dialect, p *Params, sides []Side, columns [][]value.Value, not bool, before, after string) string {
	var b strings.Builder
	tuple := func(item func(column int) string) {
		if len(sides) == 1 {
			b.WriteString(item(0))
			return
		}
		separator := "("
		for c := range sides {
			b.WriteString(separator)
			b.WriteString(item(c))
			separator = ", "
		}
		b.WriteByte(')')
	}
	if len(sides) == 1 {
		before, after = "", ""
	}
	tuple(func(c int) string { return sides[c].SQL })
	if not {
		b.WriteString(" NOT")
	}
	b.WriteString(" IN (" + before)
	for row := range columns[0] {
		if row > 0 {
			b.WriteString(", ")
		}
		tuple(func(c int) string { return d.Literal(p, sides[c], columns[c][row]) })
	}
	b.WriteString(after + ")")
	return b.String()
}

// Portable reports whether s is UTF-8 without NUL, which every member can take.
func Portable(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }
