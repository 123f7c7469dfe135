package render

import (
	"errors"
	"strings"
)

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
