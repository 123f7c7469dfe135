package lex

import (
	"strings"

	"github.com/mediator/mediator/internal/syntax"
)

// Cursor reads a range of tokens. It keeps its first error and then stands at the end, so
// its callers check Err once, when they are done. A copy can look ahead without moving the
// original.
type Cursor struct {
	*Source
	// Start and End bound the range, and Pos is the next token. All are indexes into
	// Tokens.
	Start, Pos, End int
	Err             error
}

// Over returns a Cursor at the start of a range of tokens.
func (s *Source) Over(over Span) Cursor {
	return Cursor{Source: s, Start: over.Start, Pos: over.Start, End: over.End}
}

// All returns a Cursor over all the tokens.
func (s *Source) All() Cursor { return s.Over(Span{End: len(s.Tokens)}) }

// Range returns the whole range of c, including the tokens that it has read.
func (c *Cursor) Range() Span { return Span{Start: c.Start, End: c.End} }

// At returns token i. Outside the range, it returns a token of the Kind End.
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

// Peek returns the next token without moving.
func (c *Cursor) Peek() Token { return c.At(c.Pos) }

// Ahead is the token n places on, or back for a negative n.
func (c *Cursor) Ahead(n int) Token { return c.At(c.Pos + n) }

// Done reports whether no token is left.
func (c *Cursor) Done() bool { return c.Pos >= c.End }

// Next returns the next token and moves past it.
func (c *Cursor) Next() Token {
	t := c.Peek()
	c.Pos = min(c.Pos+1, c.End)
	return t
}

// After is the index that follows the token at i and whatever it encloses.
func (c *Cursor) After(i int) int {
	if t := c.At(i); t.IsOpenBracket() {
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

// Accept moves past the given keywords or symbols if they come next, in order, and reports
// whether they did.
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

// SkipAny moves on while the next token is one of the given keywords or symbols.
func (c *Cursor) SkipAny(texts ...string) {
	for c.Peek().Is(texts...) {
		c.Pos++
	}
}

// Seek moves to the next of the given tokens outside brackets, or else to the end. It
// reports whether it found one.
func (c *Cursor) Seek(texts ...string) bool {
	for !c.Done() && !c.Peek().Is(texts...) {
		c.Step()
	}
	return !c.Done()
}

// SeesLater reports whether Seek would find one of the given tokens. It does not move.
func (c *Cursor) SeesLater(texts ...string) bool {
	probe := *c
	return probe.Seek(texts...)
}

// Expect moves past the given keywords or symbols, and fails unless they come next.
func (c *Cursor) Expect(sequence ...string) {
	for _, text := range sequence {
		if !c.Accept(text) {
			c.Expected(strings.ToUpper(text))
		}
	}
}

// ExpectEnd fails if any token is left.
func (c *Cursor) ExpectEnd() {
	if !c.Done() {
		c.Expected("the end of the statement")
	}
}

// Expected fails with a syntax error at the next token. It never quotes a string, which
// may be a secret.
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

// Fail records an error at t, unless there is one already, and empties the range.
func (c *Cursor) Fail(t Token, format string, args ...any) {
	if c.Err == nil {
		c.Err = syntax.ErrorAt(c.Text, t.Start, format, args...)
	}
	c.Pos, c.Start = c.End, c.End
}

// Refuse fails at t, saying that what is not supported.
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

// EnclosesQuery reports whether the parenthesis at i encloses a query, and not an
// expression or a join that merely begins with one.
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
