package outline

import (
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// Redacted returns text without its comments and with ? for each literal, cut short after
// about longest bytes. For text that cannot be read, it returns only "?".
func Redacted(text string, d syntax.Dialect, longest int) string {
	src, err := lex.Tokenize(text, 0, d)
	if err != nil {
		return "?"
	}
	var b strings.Builder
	for i, t := range src.Tokens {
		if b.Len() > longest {
			return b.String() + " …"
		}
		if i > 0 && src.Tokens[i-1].End < t.Start {
			b.WriteByte(' ')
		}
		switch t.Kind {
		case lex.String, lex.Bytes, lex.Bits, lex.Number:
			b.WriteByte('?')
		default:
			b.WriteString(src.Spelling(t))
		}
	}
	return b.String()
}
