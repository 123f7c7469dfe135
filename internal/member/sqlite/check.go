package sqlite

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// A column may hold a value of any type, and SQLite compares such values silently: an empty text is
// greater than every number. Decoding refuses such a value, but sees only what is selected. So
// SQLite is made to fail where it computes on one.

// conforms writes a condition that is true of NULL, and of the values that Decode accepts for the
// kind.
func conforms(kind value.Kind, ref string) string {
	classes := "'integer', 'real'"
	switch kind {
	case value.Int:
		classes = "'integer'"
	case value.Text:
		classes = "'text'"
	case value.Bytes:
		classes = "'blob', 'text'"
	case value.Bool:
		return fmt.Sprintf("typeof(%[1]s) IN ('integer', 'null') OR typeof(%[1]s) = 'text' AND lower(%[1]s) IN ('%s', '%s')",
			ref, strings.Join(trueWords, "', '"), strings.Join(falseWords, "', '"))
	}
	return "typeof(" + ref + ") IN (" + classes + ", 'null')"
}

// checked writes an expression that gives result, or fails if the column's value is not of its
// type. Outside a trigger, only a malformed JSON path raises an error with a text of our choice.
func checked(c schema.Column, ref, result string) string {
	before, after := "column "+c.Name+": cannot read ", " as "+c.Type.String()
	return fmt.Sprintf("iif(%s, %s, json_extract(0, %s || substr(quote(%s), 1, 40) || %s))",
		conforms(c.Type.Kind, ref), result, quoteText(before), ref, quoteText(after))
}

func (dialect) Check(c schema.Column, ref string) string { return checked(c, ref, "1") }

func quoteText(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

var checkFailure = regexp.MustCompile(`(?s)JSON path[a-z :]*'(column .*: cannot read .* as [a-z ]+)'`)

// Mismatch implements member.MismatchFinder. It finds the text that checked put into the error,
// which SQLite has quoted.
func (dialect) Mismatch(err error) (string, bool) {
	match := checkFailure.FindStringSubmatch(err.Error())
	if match == nil {
		return "", false
	}
	return strings.ReplaceAll(match[1], "''", "'"), true
}

// checkedOperand computes as o does, and fails on a value of another type. The
// bare column stays as a probe, so only the rows that it lets through are checked.
func checkedOperand(o render.Operand, ref string) render.Operand {
	exact := checked(o.Column, ref, o.Equal)
	if o.Type.Kind == value.Text {
		exact = checked(o.Column, ref, ref) + " COLLATE BINARY"
	}
	switch {
	case o.Probe != "" || o.Type.Kind == value.Bool:
	case o.Traits.Has(numericText):
		o.Probe, o.Valid = o.Equal, checked(o.Column, ref, "1") // '07' equals a stored 7.
	default:
		o.Probe, o.Valid, o.Ranges = o.Equal, render.AlwaysValid, true
	}
	if o.Sort != "" {
		o.Sort = exact
	}
	o.Equal = exact
	return o
}
