package render

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// Operand is an expression in the forms in which a member computes with it.
// The member cannot do exactly what an empty form is for.
type Operand struct {
	// Column has the expression's type; its other fields are set for a column.
	schema.Column
	// Present is NULL exactly when the value is.
	Present string
	// Equal tests for equality and groups as we do, and Sort also orders so.
	Equal, Sort string
	// Like is what a pattern is matched with.
	Like string
	// PaddedLike is Like for a char with its padding, and Trimmed is Sort without
	// trailing spaces.
	PaddedLike, Trimmed string

	// Probe is the bare column, for its indexes' sake, where the exact forms are
	// not. Whenever they equal a value, it does too.
	Probe string
	// Ranges is set when the same holds of <, <=, > and >=, given a leeway of
	// Slack microseconds.
	Ranges bool
	Slack  int64
	// Valid, if set, makes a comparison of Probe exact.
	Valid string
	// Stray, if set, is true of the rows that Probe can miss.
	Stray string
	// Adopt is a format that brings the Probe of another Family into this one.
	Adopt string

	// Long is set when the member sorts and groups by a prefix of the value.
	Long bool
	// NoExtremes is set when the member has no min and max for it.
	NoExtremes bool
}

// Plain is an operand that the member treats exactly as we do.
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

// Params collects a statement's arguments. Until the statement is complete
// they appear in it as marks, so that its parts can be repeated or dropped.
type Params struct {
	values []any
	// Prepared is set when the member keeps statements prepared, and OneOff when
	// this one's best plan depends on its arguments.
	Prepared, OneOff bool
}

// mark cannot occur in a name or in a literal.
const mark = "\x00"

// Add returns the mark that stands for a driver's value.
func (p *Params) Add(v any) string {
	p.values = append(p.values, v)
	return mark + strconv.Itoa(len(p.values)-1) + mark
}

// resolve replaces the marks by placeholders, in order of appearance.
func (p *Params) resolve(d Dialect, sql string) (string, []any) {
	if len(p.values) == 0 {
		return sql, nil
	}
	var args []any
	named := make([]string, len(p.values))
	parts := strings.Split(sql, mark)
	for i := 1; i < len(parts); i += 2 {
		n, _ := strconv.Atoi(parts[i])
		if parts[i] = named[n]; parts[i] != "" {
			continue
		}
		args = append(args, p.values[n])
		text, numbered := d.Placeholder(len(args))
		parts[i] = text
		if numbered {
			named[n] = text
		}
	}
	return strings.Join(parts, ""), args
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

// Pattern is a LIKE pattern, with \ as its escape.
type Pattern string

func (p Pattern) check() error {
	if escapes := len(p) - len(strings.TrimRight(string(p), `\`)); escapes%2 == 1 {
		return errors.New("LIKE pattern must not end with escape character")
	}
	return nil
}

// Translate spells the pattern with other wildcards. Each literal byte that is
// one of special is put between before and after.
func (p Pattern) Translate(many, one, special, before, after string) string {
	var b strings.Builder
	for i := 0; i < len(p); i++ {
		switch p[i] {
		case '%':
			b.WriteString(many)
			continue
		case '_':
			b.WriteString(one)
			continue
		case '\\':
			i++
		}
		if strings.IndexByte(special, p[i]) >= 0 {
			b.WriteString(before + string(p[i:i+1]) + after)
		} else {
			b.WriteByte(p[i])
		}
	}
	return b.String()
}

// Portable reports whether s is UTF-8 without NUL, which every member can take.
func Portable(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }
