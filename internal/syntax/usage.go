package syntax

import (
	"slices"
	"strings"
)

// This file tells which forms a statement is written with, for the server
// settings that change what those forms mean.

func (o *Outline) anyToken(test func(t, next token) bool) bool {
	for c := o.head(); !c.done(); {
		if t := c.next(); test(t, c.peek()) {
			return true
		}
	}
	return false
}

// Has reports whether the statement holds one of the keywords or symbols.
func (o *Outline) Has(texts ...string) bool {
	return o.anyToken(func(t, _ token) bool { return t.is(texts...) })
}

// HasPair reports whether a keyword or a symbol stands right before another.
func (o *Outline) HasPair(first, second string) bool {
	return o.anyToken(func(t, next token) bool { return t.is(first) && next.is(second) })
}

// Calls reports whether the statement calls one of the functions, which are in
// lower case. A name that ends in * stands for all that begin so.
func (o *Outline) Calls(functions ...string) bool {
	return o.anyToken(func(t, next token) bool {
		return t.isName() && next.is("(") && slices.ContainsFunc(functions, func(f string) bool {
			prefix, open := strings.CutSuffix(f, "*")
			return foldASCII(t.text) == f || open && strings.HasPrefix(foldASCII(t.text), prefix)
		})
	})
}

// Mentions reports whether the statement holds a name, in any case.
func (o *Outline) Mentions(name string) bool {
	return o.anyToken(func(t, _ token) bool { return t.isName() && strings.EqualFold(t.text, name) })
}

// HasString reports whether one of its strings, spelled with its prefix and
// its quotes, passes a test.
func (o *Outline) HasString(test func(spelling string) bool) bool {
	return o.anyToken(func(t, _ token) bool {
		return (t.kind == stringToken || t.kind == bytesToken) && test(o.src.spelling(t))
	})
}

// NegatesBarely reports whether it has a prefix NOT whose reach depends on precedence.
func (o *Outline) NegatesBarely() bool {
	return o.anyToken(func(t, next token) bool {
		return t.is("not") && !next.is("null", "true", "false", "unknown", "in", "like", "between", "regexp", "rlike", "exists")
	})
}

// ComparesStrings reports whether a comparison may have no column on either
// side, but strings, arguments or the end of a CASE or an IF.
func (o *Outline) ComparesStrings() bool {
	constant := func(t token) bool { return t.kind == stringToken || t.kind == paramToken }
	chooses := o.Calls("if")
	for c := o.head(); !c.done(); {
		if left := c.next(); left.is("case") && constant(c.peek()) {
			return true
		} else if !constant(left) && !left.is("end") {
			continue
		} else if left.kind == stringToken && c.peek().is(")") && chooses && c.ahead(1).is("=", "<>", "!=", "<", "<=", ">", ">=", "<=>", "like", "in") {
			return true
		}
		if c.peek().is("=", "<>", "!=", "<", "<=", ">", ">=", "<=>", "like", "between", "regexp", "rlike") && constant(c.ahead(1)) ||
			c.peek().is("in", "not") {
			return true
		}
	}
	return false
}
