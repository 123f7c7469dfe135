package kernel

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// ErrLikeEscape is the error for a pattern that EndsInEscape.
var ErrLikeEscape = errors.New("LIKE pattern must not end with escape character")

// EndsInEscape reports whether a LIKE pattern ends in a backslash that escapes nothing.
func EndsInEscape(pattern string) bool {
	return (len(pattern)-len(strings.TrimRight(pattern, `\`)))%2 == 1
}

// LikeMatcher matches text with LIKE patterns, whose escape is a backslash.
type LikeMatcher struct {
	// Bytes is set if _ stands for one byte, and not for one character.
	Bytes bool
	// Alike says which different characters match. It is nil if none do.
	Alike func(a, b rune) bool
}

// Compile returns a test for one pattern, which is quicker than Match for the common
// shapes.
func (m LikeMatcher) Compile(pattern string) func(string) bool {
	core := strings.Trim(pattern, "%")
	if m.Alike != nil || strings.ContainsAny(core, `%_\`) {
		return func(s string) bool { return m.Match(s, pattern) }
	}
	switch before, after := strings.HasPrefix(pattern, "%"), strings.HasSuffix(pattern, "%"); {
	case before && after:
		return func(s string) bool { return strings.Contains(s, core) }
	case before:
		return func(s string) bool { return strings.HasSuffix(s, core) }
	case after:
		return func(s string) bool { return strings.HasPrefix(s, core) }
	}
	return func(s string) bool { return s == core }
}

// Match reports whether s matches pattern. It backtracks only to the latest %, which keeps
// it from taking exponential time.
func (m LikeMatcher) Match(s, pattern string) bool {
	var retryText, retryPattern string
	canRetry := false
	for s != "" {
		if rest, ok := strings.CutPrefix(pattern, "%"); ok {
			pattern, retryPattern, retryText, canRetry = rest, rest, s, true
			continue
		}
		char, afterChar := m.cut(s)
		if rest, ok := m.matchOne(char, pattern); ok {
			s, pattern = afterChar, rest
			continue
		}
		if !canRetry {
			return false
		}
		_, retryText = m.cut(retryText)
		s, pattern = retryText, retryPattern
	}
	return strings.TrimLeft(pattern, "%") == ""
}

func (m LikeMatcher) matchOne(char, pattern string) (rest string, ok bool) {
	if pattern == "" {
		return "", false
	}
	if pattern[0] == '_' {
		return pattern[1:], true
	}
	wanted, rest := m.cut(strings.TrimPrefix(pattern, `\`))
	if wanted == char || m.Alike == nil {
		return rest, wanted == char
	}
	a, _ := utf8.DecodeRuneInString(wanted)
	b, _ := utf8.DecodeRuneInString(char)
	return rest, m.Alike(a, b)
}

func (m LikeMatcher) cut(s string) (char, rest string) {
	size := 1
	if s[0] >= utf8.RuneSelf && !m.Bytes {
		_, size = utf8.DecodeRuneInString(s)
	}
	return s[:size], s[size:]
}
