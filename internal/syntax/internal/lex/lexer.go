package lex

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
)

const (
	maxBytes    = 256 << 20
	maxTokens   = 8 << 20
	maxBrackets = 1000
)

// lexer cuts a text into tokens. After its first error it stands at the end.
type lexer struct {
	Source
	pos int
	err error

	open         []bracket
	inExecutable bool
	// numbered is set if the text has a $n, so that a ? of PostgreSQL's is an operator.
	// sawQuestionMark is set once a ? has been read as a placeholder.
	numbered, sawQuestionMark bool
}

type bracket struct {
	index     int
	subscript bool
}

// Tokenize reads text from an offset to its end.
func Tokenize(text string, from int, d syntax.Dialect) (*Source, error) {
	if len(text) > maxBytes {
		return nil, &syntax.Error{Line: 1, Column: 1, Msg: fmt.Sprintf("the statement is longer than %d MiB", maxBytes>>20)}
	}
	blank := Source{Text: text, Dialect: d, ExecutableAt: -1}
	l := &lexer{Source: blank, pos: from}
	l.run()
	if d == syntax.Postgres && l.numbered && l.sawQuestionMark {
		// A ? before the first $n was taken for a placeholder, so read the text again.
		l = &lexer{Source: blank, pos: from, numbered: true}
		l.run()
	}
	return &l.Source, l.err
}

func (l *lexer) run() {
	l.Tokens = make([]Token, 0, min((len(l.Text)-l.pos)/4+1, 1024))
	for l.skipBlanks(); l.pos < len(l.Text); l.skipBlanks() {
		if len(l.Tokens) == maxTokens {
			l.fail(l.pos, "the statement has more than %d tokens", maxTokens)
			return
		}
		if n := len(l.Tokens); n == cap(l.Tokens) && n >= 1<<14 {
			// Growing a quarter at a time would leave several times the tokens as garbage.
			expected := int(float64(n) * min(float64(len(l.Text))/float64(l.pos)*1.1, 16))
			l.Tokens = slices.Grow(l.Tokens, min(expected, maxTokens)-n)
		}
		l.next()
	}
	l.refuseEncoding()
	if l.inExecutable {
		l.fail(l.ExecutableAt, "unterminated comment")
	}
	if len(l.open) > 0 {
		t := l.Tokens[l.open[len(l.open)-1].index]
		l.fail(t.Start, "syntax error: %q is never closed", t.Text)
	}
}

func (l *lexer) fail(offset int, format string, args ...any) {
	if l.err == nil {
		l.err = syntax.ErrorAt(l.Text, offset, format, args...)
	}
	l.pos = len(l.Text)
}

// byteAt returns the byte at i, or 0 outside the text.
func (l *lexer) byteAt(i int) byte {
	if i < 0 || i >= len(l.Text) {
		return 0
	}
	return l.Text[i]
}

// has reports whether the text has prefix at i, in either case.
func (l *lexer) has(i int, prefix string) bool {
	return i+len(prefix) <= len(l.Text) && strings.EqualFold(l.Text[i:i+len(prefix)], prefix)
}

func (l *lexer) skip(i int, class func(byte) bool) int {
	for i < len(l.Text) && class(l.Text[i]) {
		i++
	}
	return i
}

func (l *lexer) last() Token {
	if len(l.Tokens) == 0 {
		return Token{}
	}
	return l.Tokens[len(l.Tokens)-1]
}

func (l *lexer) emit(kind Kind, text string, end int) {
	if l.err == nil {
		l.Tokens = append(l.Tokens, Token{Kind: kind, Text: text, Start: l.pos, End: end})
		l.pos = end
	}
}

func (l *lexer) emitAsWritten(kind Kind, end int) { l.emit(kind, l.Text[l.pos:end], end) }

func (l *lexer) skipBlanks() {
	for l.err == nil {
		l.pos = l.skip(l.pos, isSpace)
		switch {
		case l.opensExecutable(l.pos):
			if l.ExecutableAt < 0 {
				l.ExecutableAt = l.pos
			}
			l.inExecutable = true
			l.pos = l.skip(l.pos+strings.IndexByte(l.Text[l.pos:], '!')+1, isDigit)
		case l.inExecutable && l.has(l.pos, "*/"):
			l.inExecutable = false
			l.pos += 2
		case !l.skipOddSpace() && !l.skipComment():
			return
		}
	}
}

func (l *lexer) opensExecutable(i int) bool {
	return l.Dialect == syntax.MySQL && (l.has(i, "/*!") || l.has(i, "/*M!") && l.Text[i+2] == 'M')
}

func (l *lexer) skipComment() bool {
	end := l.lineCommentEnd(l.pos)
	if l.has(l.pos, "/*") {
		if end = l.blockCommentEnd(l.pos); end < 0 {
			l.fail(l.pos, "unterminated comment")
			return false
		}
		if l.isHint(l.pos) {
			l.Hints = append(l.Hints, Span{l.pos, end})
		}
	}
	moved := end > l.pos
	l.pos = end
	return moved
}

func (l *lexer) isHint(i int) bool {
	if !l.has(i, "/*+") {
		return false
	}
	word := l.skip(i+len("/*+"), isSpace)
	return l.has(word, "using") && !IsWordByte(l.byteAt(word+len("using")))
}

// lineCommentEnd returns where the line comment at i ends, or i if none starts there.
func (l *lexer) lineCommentEnd(i int) int {
	switch {
	case l.Dialect == syntax.Postgres && l.has(i, "--"):
		return l.skip(i, func(c byte) bool { return c != '\n' && c != '\r' })
	case l.Dialect == syntax.MySQL && (l.byteAt(i) == '#' || l.has(i, "--") && (l.byteAt(i+2) <= ' ' || l.byteAt(i+2) == 0x7f)):
		return l.skip(i, func(c byte) bool { return c != '\n' })
	}
	return i
}

// blockCommentEnd returns where the block comment at i ends, or -1 if it never does.
func (l *lexer) blockCommentEnd(i int) int {
	depth := 1
	for i += 2; i < len(l.Text); i++ {
		switch {
		case l.has(i, "*/"):
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		case l.Dialect == syntax.Postgres && l.has(i, "/*"):
			i++
			depth++
		}
	}
	return -1
}

func (l *lexer) next() {
	c := l.Text[l.pos]
	switch {
	case l.literal() || l.placeholder():
	case isDigit(c) || c == '.' && isDigit(l.byteAt(l.pos+1)) && !l.continuesName():
		l.number()
	case isLetter(c) || c == '$' && l.Dialect == syntax.MySQL:
		l.word()
	case c == '(' || c == '[':
		l.openBracket()
	case c == ')' || c == ']':
		l.closeBracket()
	case c == '.':
		if t := l.last(); t.Kind == Word && t.End == l.pos {
			l.Tokens[len(l.Tokens)-1].Kind = Name
		}
		l.emitAsWritten(Symbol, l.pos+1)
	case c == 0:
		l.fail(l.pos, "syntax error: a zero byte, as in UTF-16: save the text as UTF-8")
	case c < ' ':
		l.fail(l.pos, "syntax error: unexpected character %q", c)
	case l.Dialect == syntax.MySQL:
		l.mysqlSymbol()
	default:
		l.postgresSymbol()
	}
}

// continuesName reports whether the dot here follows a name, so that MySQL reads the
// digits after it as a name too.
func (l *lexer) continuesName() bool {
	return l.Dialect == syntax.MySQL && l.last().IsName() && l.last().End == l.pos
}

func (l *lexer) word() {
	l.refuseCurlyQuote()
	kind, end := Word, l.wordEnd(l.pos)
	if l.last().Is(".") {
		kind = Name
	}
	l.emit(kind, FoldASCII(l.Text[l.pos:end]), end)
}

func (l *lexer) number() {
	digits := l.skip(l.pos, isDigit)
	end := digits
	if l.byteAt(end) == '.' {
		end = l.skip(end+1, isDigit)
	}
	if l.has(end, "e") {
		exponent := end + 1
		if l.has(exponent, "+") || l.has(exponent, "-") {
			exponent++
		}
		if isDigit(l.byteAt(exponent)) {
			end = l.skip(exponent, isDigit)
		}
	}
	// A MySQL name may begin with digits.
	if l.Dialect == syntax.MySQL && digits > l.pos && (l.last().Is(".") || end == digits && l.inWord(end)) {
		l.word()
		return
	}
	l.emitAsWritten(Number, end)
}

func (l *lexer) openBracket() {
	if len(l.open) == maxBrackets {
		l.fail(l.pos, "brackets are nested more than %d deep", maxBrackets)
		return
	}
	subscript := l.Text[l.pos] == '[' && !l.last().Is("array", "[", ",")
	l.open = append(l.open, bracket{index: len(l.Tokens), subscript: subscript})
	l.emitAsWritten(Symbol, l.pos+1)
}

func (l *lexer) closeBracket() {
	n, c := len(l.open)-1, l.Text[l.pos:l.pos+1]
	if n < 0 || l.Tokens[l.open[n].index].Is("(") != (c == ")") {
		l.fail(l.pos, "syntax error: %q closes nothing", c)
		return
	}
	l.Tokens[l.open[n].index].Link = int32(len(l.Tokens))
	l.open = l.open[:n]
	l.emitAsWritten(Symbol, l.pos+1)
}
