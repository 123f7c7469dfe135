package syntax

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxBytes    = 256 << 20
	maxTokens   = 8 << 20
	maxBrackets = 1000
)

// lexer cuts a text into tokens. After its first error it stands at the end.
type lexer struct {
	source
	pos int
	err error

	open         []bracket
	inExecutable bool
	// numbered says that the text has a $n, so that a Postgres ? is an operator.
	numbered, questioned bool
}

type bracket struct {
	index     int
	subscript bool
}

// lex reads text from an offset to its end.
func lex(text string, from int, d Dialect) (*source, error) {
	if len(text) > maxBytes {
		return nil, &Error{Line: 1, Column: 1, Msg: fmt.Sprintf("the statement is longer than %d MiB", maxBytes>>20)}
	}
	blank := source{text: text, dialect: d, executable: -1}
	l := &lexer{source: blank, pos: from}
	l.run()
	if d == Postgres && l.numbered && l.questioned {
		l = &lexer{source: blank, pos: from, numbered: true}
		l.run()
	}
	return &l.source, l.err
}

func (l *lexer) run() {
	l.tokens = make([]token, 0, min((len(l.text)-l.pos)/4+1, 1024))
	for l.skipBlanks(); l.pos < len(l.text); l.skipBlanks() {
		if len(l.tokens) == maxTokens {
			l.fail(l.pos, "the statement has more than %d tokens", maxTokens)
			return
		}
		if n := len(l.tokens); n == cap(l.tokens) && n >= 1<<14 {
			// Growing a quarter at a time would leave several times the tokens as garbage.
			expected := int(float64(n) * min(float64(len(l.text))/float64(l.pos)*1.1, 16))
			l.tokens = slices.Grow(l.tokens, min(expected, maxTokens)-n)
		}
		l.next()
	}
	l.refuseEncoding()
	if l.inExecutable {
		l.fail(l.executable, "unterminated comment")
	}
	if len(l.open) > 0 {
		t := l.tokens[l.open[len(l.open)-1].index]
		l.fail(t.start, "syntax error: %q is never closed", t.text)
	}
}

func (l *lexer) fail(offset int, format string, args ...any) {
	if l.err == nil {
		l.err = errorAt(l.text, offset, format, args...)
	}
	l.pos = len(l.text)
}

// byteAt is 0 outside the text.
func (l *lexer) byteAt(i int) byte {
	if i < 0 || i >= len(l.text) {
		return 0
	}
	return l.text[i]
}

func (l *lexer) has(i int, prefix string) bool {
	return i+len(prefix) <= len(l.text) && strings.EqualFold(l.text[i:i+len(prefix)], prefix)
}

func (l *lexer) skip(i int, class func(byte) bool) int {
	for i < len(l.text) && class(l.text[i]) {
		i++
	}
	return i
}

func (l *lexer) last() token {
	if len(l.tokens) == 0 {
		return token{}
	}
	return l.tokens[len(l.tokens)-1]
}

func (l *lexer) emit(kind tokenKind, text string, end int) {
	if l.err == nil {
		l.tokens = append(l.tokens, token{kind: kind, text: text, start: l.pos, end: end})
		l.pos = end
	}
}

func (l *lexer) emitAsWritten(kind tokenKind, end int) { l.emit(kind, l.text[l.pos:end], end) }

func (l *lexer) skipBlanks() {
	for l.err == nil {
		l.pos = l.skip(l.pos, isSpace)
		switch {
		case l.opensExecutable(l.pos):
			if l.executable < 0 {
				l.executable = l.pos
			}
			l.inExecutable = true
			l.pos = l.skip(l.pos+strings.IndexByte(l.text[l.pos:], '!')+1, isDigit)
		case l.inExecutable && l.has(l.pos, "*/"):
			l.inExecutable = false
			l.pos += 2
		case !l.skipStray() && !l.skipComment():
			return
		}
	}
}

func (l *lexer) opensExecutable(i int) bool {
	return l.dialect == MySQL && (l.has(i, "/*!") || l.has(i, "/*M!") && l.text[i+2] == 'M')
}

func (l *lexer) skipComment() bool {
	end := l.lineCommentEnd(l.pos)
	if l.has(l.pos, "/*") {
		if end = l.blockCommentEnd(l.pos); end < 0 {
			l.fail(l.pos, "unterminated comment")
			return false
		}
		if l.isHint(l.pos) {
			l.hints = append(l.hints, span{l.pos, end})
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
	return l.has(word, "using") && !isWordByte(l.byteAt(word+len("using")))
}

// lineCommentEnd is i when no line comment starts there.
func (l *lexer) lineCommentEnd(i int) int {
	switch {
	case l.dialect == Postgres && l.has(i, "--"):
		return l.skip(i, func(c byte) bool { return c != '\n' && c != '\r' })
	case l.dialect == MySQL && (l.byteAt(i) == '#' || l.has(i, "--") && (l.byteAt(i+2) <= ' ' || l.byteAt(i+2) == 0x7f)):
		return l.skip(i, func(c byte) bool { return c != '\n' })
	}
	return i
}

// blockCommentEnd is -1 for a comment that never ends.
func (l *lexer) blockCommentEnd(i int) int {
	depth := 1
	for i += 2; i < len(l.text); i++ {
		switch {
		case l.has(i, "*/"):
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		case l.dialect == Postgres && l.has(i, "/*"):
			i++
			depth++
		}
	}
	return -1
}

func (l *lexer) next() {
	c := l.text[l.pos]
	switch {
	case l.literal() || l.placeholder():
	case isDigit(c) || c == '.' && isDigit(l.byteAt(l.pos+1)) && !l.continuesName():
		l.number()
	case isLetter(c) || c == '$' && l.dialect == MySQL:
		l.word()
	case c == '(' || c == '[':
		l.openBracket()
	case c == ')' || c == ']':
		l.closeBracket()
	case c == '.':
		if t := l.last(); t.kind == wordToken && t.end == l.pos {
			l.tokens[len(l.tokens)-1].kind = nameToken
		}
		l.emitAsWritten(symbolToken, l.pos+1)
	case c == 0:
		l.fail(l.pos, "syntax error: a zero byte, as in UTF-16: save the text as UTF-8")
	case c < ' ':
		l.fail(l.pos, "syntax error: unexpected character %q", c)
	case l.dialect == MySQL:
		l.mysqlSymbol()
	default:
		l.postgresSymbol()
	}
}

// continuesName reports a dot after which MySQL reads digits as a name.
func (l *lexer) continuesName() bool {
	return l.dialect == MySQL && l.last().isName() && l.last().end == l.pos
}

func (l *lexer) word() {
	l.refuseCurlyQuote()
	kind, end := wordToken, l.wordEnd(l.pos)
	if l.last().is(".") {
		kind = nameToken
	}
	l.emit(kind, foldASCII(l.text[l.pos:end]), end)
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
	if l.dialect == MySQL && digits > l.pos && (l.last().is(".") || end == digits && l.inWord(end)) {
		l.word()
		return
	}
	l.emitAsWritten(numberToken, end)
}

func (l *lexer) openBracket() {
	if len(l.open) == maxBrackets {
		l.fail(l.pos, "brackets are nested more than %d deep", maxBrackets)
		return
	}
	subscript := l.text[l.pos] == '[' && !l.last().is("array", "[", ",")
	l.open = append(l.open, bracket{index: len(l.tokens), subscript: subscript})
	l.emitAsWritten(symbolToken, l.pos+1)
}

func (l *lexer) closeBracket() {
	n, c := len(l.open)-1, l.text[l.pos:l.pos+1]
	if n < 0 || l.tokens[l.open[n].index].is("(") != (c == ")") {
		l.fail(l.pos, "syntax error: %q closes nothing", c)
		return
	}
	l.tokens[l.open[n].index].link = int32(len(l.tokens))
	l.open = l.open[:n]
	l.emitAsWritten(symbolToken, l.pos+1)
}
