package lex

import (
	"strings"

	"github.com/mediator/mediator/internal/syntax"
)

// Cursor reads a range of tokens. It keeps its first error and then stands at
// the end, so its callers check once, when they are done.
type Cursor struct {
	*Source
	Start, Pos, End int
	Err             error
}

func (s *Source) Over(over Span) Cursor {
	return Cursor{Source: s, Start: over.Start, Pos: over.Start, End: over.End}
}

// At is the token with an index, or an End outside the range.
func (c *Cursor) At(i int) Token {
	if i >= c.Start && i < c.End {
		return c.Tokens[i]
	}
	if i < c.Start || c.End == 0 {
		return Token{}
	}
	offset := c.Tokens[c.End-1].End
	return Token{Start: offset, End: offset}
}

func (c *Cursor) Peek() Token { return c.At(c.Pos) }

// Ahead is the token n places on, or back for a negative n.
func (c *Cursor) Ahead(n int) Token { return c.At(c.Pos + n) }

func (c *Cursor) Done() bool { return c.Pos >= c.End }

func (c *Cursor) Next() Token {
	t := c.Peek()
	c.Pos = min(c.Pos+1, c.End)
	return t
}

// After is the index that follows the token at i and whatever it encloses.
func (c *Cursor) After(i int) int {
	if t := c.At(i); t.Opens() {
		i = int(t.Link)
	}
	return min(i+1, c.End)
}

// Step moves past one token or one bracketed group.
func (c *Cursor) Step() { c.Pos = c.After(c.Pos) }

// Inside is a cursor over what the bracket ahead encloses.
func (c *Cursor) Inside() Cursor { return c.Over(Span{c.Pos + 1, int(c.Peek().Link)}) }

// Sees reports whether the given keywords or symbols come next, in order.
func (c *Cursor) Sees(sequence ...string) bool {
	for n, text := range sequence {
		if !c.Ahead(n).Is(text) {
			return false
		}
	}
	return true
}

func (c *Cursor) Accept(sequence ...string) bool {
	if !c.Sees(sequence...) {
		return false
	}
	c.Pos += len(sequence)
	return true
}

// AcceptAny takes one of the given keywords or symbols.
func (c *Cursor) AcceptAny(texts ...string) bool {
	if !c.Peek().Is(texts...) {
		return false
	}
	c.Pos++
	return true
}

// AcceptPhrase takes the first phrase that comes next, and returns it or "".
func (c *Cursor) AcceptPhrase(phrases ...string) string {
	next := c.Peek().Text
	for _, phrase := range phrases {
		if first, _, _ := strings.Cut(phrase, " "); first == next && c.Accept(strings.Fields(phrase)...) {
			return phrase
		}
	}
	return ""
}

func (c *Cursor) SkipAny(texts ...string) {
	for c.Peek().Is(texts...) {
		c.Pos++
	}
}

// Seek moves to the next of the given tokens outside brackets, or to the end.
func (c *Cursor) Seek(texts ...string) bool {
	for !c.Done() && !c.Peek().Is(texts...) {
		c.Step()
	}
	return !c.Done()
}

// Finds is seek without moving.
func (c *Cursor) Finds(texts ...string) bool {
	probe := *c
	return probe.Seek(texts...)
}

func (c *Cursor) Expect(sequence ...string) {
	for _, text := range sequence {
		if !c.Accept(text) {
			c.Expected(strings.ToUpper(text))
		}
	}
}

func (c *Cursor) ExpectEnd() {
	if !c.Done() {
		c.Expected("the end of the statement")
	}
}

// Expected reports a syntax error. It quotes no string, which may be a secret.
func (c *Cursor) Expected(what string) {
	t := c.Peek()
	switch t.Kind {
	case End:
		c.Fail(t, "syntax error at the end of the statement: expected %s", what)
	case String, Bytes, Bits:
		c.Fail(t, "syntax error at a string: expected %s", what)
	default:
		c.Fail(t, "syntax error at %.64q: expected %s", c.Spelling(t), what)
	}
}

func (c *Cursor) Fail(t Token, format string, args ...any) {
	if c.Err == nil {
		c.Err = syntax.ErrorAt(c.Text, t.Start, format, args...)
	}
	c.Pos, c.Start = c.End, c.End
}

func (c *Cursor) Refuse(t Token, what string) { c.Fail(t, "%s is not supported", what) }

// RefuseAny refuses, by name, any of the phrases that comes next.
func (c *Cursor) RefuseAny(phrases ...string) {
	t := c.Peek()
	if phrase := c.AcceptPhrase(phrases...); phrase != "" {
		c.Refuse(t, strings.ToUpper(phrase))
	}
}

// DottedName reads a name with its qualifiers, or nothing. It stops before ".*".
func (c *Cursor) DottedName() syntax.Name {
	if !c.Peek().IsName() {
		return nil
	}
	name := syntax.Name{c.Ident(c.Next())}
	for c.Sees(".") && c.Ahead(1).IsName() {
		c.Pos++
		name = append(name, c.Ident(c.Next()))
	}
	return name
}

// StartsQuery reports whether the token at i is a query's first keyword.
func (c *Cursor) StartsQuery(i int) bool {
	t := c.At(i)
	return t.Is("select", "with", "table") || t.Is("values") && c.At(i+1).Is("(", "row")
}

// EnclosesQuery tells a parenthesized query at i from an expression or a join
// that merely begins with one.
func (c *Cursor) EnclosesQuery(i int) bool {
	if !c.At(i).Is("(") {
		return false
	}
	for i++; c.At(i).Is("("); i++ {
		if !c.At(c.After(i)).Is(")", "union", "intersect", "except", "order", "limit", "offset", "fetch", "for") {
			return false
		}
	}
	return c.StartsQuery(i)
}
