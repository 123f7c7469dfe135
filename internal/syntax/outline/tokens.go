package outline

import (
	"strings"

	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// spelledSpan is the text of a range of tokens, without comments.
func spelledSpan(s *lex.Source, over lex.Span) string {
	var out strings.Builder
	for i := over.Start; i < over.End; i++ {
		if i > over.Start && s.Tokens[i-1].End < s.Tokens[i].Start {
			out.WriteByte(' ')
		}
		out.WriteString(s.Spelling(s.Tokens[i]))
	}
	return out.String()
}

// commaParts cuts what is left at its commas.
func commaParts(c *lex.Cursor) (items []lex.Cursor) {
	for !c.Done() {
		start := c.Pos
		c.Seek(",")
		items = append(items, c.Over(lex.Span{Start: start, End: c.Pos}))
		c.Accept(",")
	}
	return items
}

// takeUntil takes the tokens before one of the given ones.
func takeUntil(c *lex.Cursor, texts ...string) lex.Cursor {
	start := c.Pos
	c.Seek(texts...)
	return c.Over(lex.Span{Start: start, End: c.Pos})
}

// readConstant reads a string, a signed number or a name.
func readConstant(c *lex.Cursor) (text string, ok bool) {
	sign := ""
	if c.Peek().Is("-", "+") && c.Ahead(1).Kind == lex.Number {
		sign = c.Next().Text
	}
	t := c.Next()
	return sign + t.Text, t.Kind == lex.String || t.Kind == lex.Number || t.IsName()
}
