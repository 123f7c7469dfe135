package lex

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/syntax"
)

// This file deals with the characters that editors and web pages put into a statement.
// Servers take all of them for letters, and then complain of a name that looks right.

// oddSpaceLength returns the length of the unusual space at i, or 0 if there is none. The
// byte order marks of files that were joined count as such spaces.
func (l *lexer) oddSpaceLength(i int) int {
	if l.byteAt(i) < utf8.RuneSelf {
		return 0
	}
	if r, n := utf8.DecodeRuneInString(l.Text[i:]); unicode.Is(unicode.Zs, r) || r == '\ufeff' || r == '\u200b' {
		return n
	}
	return 0
}

func (l *lexer) skipOddSpace() bool {
	n := l.oddSpaceLength(l.pos)
	if n > 0 {
		l.OddSpaces = append(l.OddSpaces, Span{l.pos, l.pos + n})
		l.pos += n
	}
	return n > 0
}

func (l *lexer) afterOddSpace() bool {
	return len(l.OddSpaces) > 0 && l.OddSpaces[len(l.OddSpaces)-1].End == l.pos
}

// inWord reports whether the byte at i continues a word.
func (l *lexer) inWord(i int) bool { return IsWordByte(l.byteAt(i)) && l.oddSpaceLength(i) == 0 }

func (l *lexer) wordEnd(i int) int {
	for l.inWord(i) {
		i++
	}
	return i
}

func (l *lexer) refuseCurlyQuote() {
	if r, _ := utf8.DecodeRuneInString(l.Text[l.pos:]); r >= utf8.RuneSelf && strings.ContainsRune("‘’‚“”„", r) {
		l.fail(l.pos, "syntax error: %c is a curly quote: write a straight one", r)
	}
}

// refuseEncoding fails on a token that is not valid UTF-8. Comments may hold any bytes,
// and so may the mysql dialect, for the sake of its strings.
func (l *lexer) refuseEncoding() {
	if l.Dialect == syntax.MySQL || utf8.ValidString(l.Text) {
		return
	}
	for _, t := range l.Tokens {
		if !utf8.ValidString(l.Spelling(t)) {
			l.fail(t.Start, "the text is not valid UTF-8: save it in that encoding")
			return
		}
	}
}
