package outline

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// This file tells which forms a statement is written with. Some settings of a server
// change what those forms mean.

func (o *Outline) anyToken(test func(t, next lex.Token) bool) bool {
	for c := o.head(); !c.Done(); {
		if t := c.Next(); test(t, c.Peek()) {
			return true
		}
	}
	return false
}

// Has reports whether the statement holds one of the keywords or symbols.
func (o *Outline) Has(texts ...string) bool {
	return o.anyToken(func(t, _ lex.Token) bool { return t.Is(texts...) })
}

// HasPair reports whether a keyword or a symbol stands right before another.
func (o *Outline) HasPair(first, second string) bool {
	return o.anyToken(func(t, next lex.Token) bool { return t.Is(first) && next.Is(second) })
}

// Calls reports whether the statement calls one of the functions, which are in
// lower case. A name that ends in * stands for all that begin so.
func (o *Outline) Calls(functions ...string) bool {
	return o.anyToken(func(t, next lex.Token) bool {
		return t.IsName() && next.Is("(") && slices.ContainsFunc(functions, func(f string) bool {
			prefix, open := strings.CutSuffix(f, "*")
			return lex.FoldASCII(t.Text) == f || open && strings.HasPrefix(lex.FoldASCII(t.Text), prefix)
		})
	})
}

// Mentions reports whether the statement holds a name, in any case.
func (o *Outline) Mentions(name string) bool {
	return o.anyToken(func(t, _ lex.Token) bool { return t.IsName() && strings.EqualFold(t.Text, name) })
}

// MentionsBeside reports whether a name stands right before or after one of the symbols.
func (o *Outline) MentionsBeside(name string, symbols ...string) bool {
	is := func(t lex.Token) bool { return t.IsName() && strings.EqualFold(t.Text, name) }
	return o.anyToken(func(t, next lex.Token) bool { return is(t) && next.Is(symbols...) || t.Is(symbols...) && is(next) })
}

// HasString reports whether one of its strings, spelled with its prefix and
// its quotes, passes a test.
func (o *Outline) HasString(test func(spelling string) bool) bool {
	return o.anyToken(func(t, _ lex.Token) bool {
		return (t.Kind == lex.String || t.Kind == lex.Bytes) && test(o.src.Spelling(t))
	})
}

// HasAmbiguousNot reports whether the statement has a prefix NOT whose operand depends on
// the precedence of NOT.
func (o *Outline) HasAmbiguousNot() bool {
	return o.anyToken(func(t, next lex.Token) bool {
		return t.Is("not") && !next.Is("null", "true", "false", "unknown", "in", "like", "between", "regexp", "rlike", "exists")
	})
}

// ComparesStrings reports whether the statement may have a comparison without a column on
// either side. Its sides are then strings, arguments, or the result of a CASE or an IF.
func (o *Outline) ComparesStrings() bool {
	constant := func(t lex.Token) bool { return t.Kind == lex.String || t.Kind == lex.Param }
	chooses := o.Calls("if")
	for c := o.head(); !c.Done(); {
		switch left := c.Next(); {
		case left.Is("case") && constant(c.Peek()):
			return true
		case !constant(left) && !left.Is("end"):
			continue
		case left.Kind == lex.String && c.Peek().Is(")") && chooses && c.Ahead(1).Is("=", "<>", "!=", "<", "<=", ">", ">=", "<=>", "like", "in"):
			return true
		}
		if c.Peek().Is("=", "<>", "!=", "<", "<=", ">", ">=", "<=>", "like", "between", "regexp", "rlike") && constant(c.Ahead(1)) ||
			c.Peek().Is("in", "not") {
			return true
		}
	}
	return false
}
