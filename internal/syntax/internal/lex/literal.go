package lex

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/syntax"
)

// literal reads a string or a quoted name, if one starts here.
func (l *lexer) literal() bool {
	if l.Dialect == syntax.MySQL {
		return l.mysqlLiteral()
	}
	return l.postgresLiteral()
}

func (l *lexer) postgresLiteral() bool {
	switch i := l.pos; {
	case l.Text[i] == '\'':
		l.emitString(String, i, false)
	case l.Text[i] == '"':
		l.emitName(l.quoted(i, false))
	case l.Text[i] == '$':
		return l.dollarString()
	case l.has(i, "n'"):
		l.emitString(String, i+1, false)
	case l.has(i, "e'"):
		l.emitString(String, i+1, true)
	case l.has(i, "b'") || l.has(i, "x'"):
		digits, end := l.adjacentStrings(i+1, false)
		l.checkDigits(l.Text[i], digits)
		l.emit(Bits, FoldASCII(l.Text[i:i+1])+digits, end)
	case l.has(i, "u&'"):
		text, end := l.unicodeEscapes(l.adjacentStrings(i+2, false))
		l.emit(String, text, end)
	case l.has(i, `u&"`):
		l.emitName(l.unicodeEscapes(l.quoted(i+2, false)))
	default:
		return false
	}
	return true
}

func (l *lexer) mysqlLiteral() bool {
	switch i := l.pos; {
	case l.Text[i] == '\'' || l.Text[i] == '"':
		l.emitString(String, i, true)
	case l.Text[i] == '`':
		l.emitName(l.quoted(i, false))
	case l.Text[i] == '_':
		return l.introducedString()
	case l.has(i, "n'"):
		l.emitString(String, i+1, true)
	default:
		return l.mysqlDigits(i)
	}
	return true
}

// mysqlDigits reads bytes that are written in binary or hexadecimal, if they start at i.
func (l *lexer) mysqlDigits(i int) bool {
	switch {
	case l.has(i, "b'") || l.has(i, "x'"):
		digits, end := l.quoted(i+1, false)
		if l.has(i, "x") && len(digits)%2 != 0 {
			l.fail(i, "a hexadecimal string needs an even number of digits")
		}
		l.emitBytes(l.Text[i], digits, end)
	case l.byteAt(i) == '0' && (l.byteAt(i+1) == 'x' || l.byteAt(i+1) == 'b'):
		end := l.wordEnd(i)
		digits := l.Text[i+2 : end]
		if digits == "" || !ConsistsOf(digits, digitsOf(l.Text[i+1])) || l.last().Is(".") {
			return false
		}
		l.emitBytes(l.Text[i+1], digits, end)
	default:
		return false
	}
	return true
}

// introducedString reads a MySQL string after a character set that needs no
// conversion. Any other introducer is left as a word.
func (l *lexer) introducedString() bool {
	end := l.skip(l.pos, IsWordByte)
	quote := l.skip(end, isSpace)
	kind := String
	switch FoldASCII(l.Text[l.pos:end]) {
	case "_binary":
		kind = Bytes
	case "_utf8", "_utf8mb3", "_utf8mb4":
	default:
		return false
	}
	if l.has(quote, "'") || l.has(quote, `"`) {
		l.emitString(kind, quote, true)
		return true
	}
	if !l.mysqlDigits(quote) {
		return false
	}
	if l.err == nil {
		l.Tokens[len(l.Tokens)-1].Kind = kind
	}
	return true
}

// BytesForm says how a token of the Kind Bytes was written.
func (s *Source) BytesForm(t Token) syntax.BytesForm {
	switch spelling := FoldASCII(s.Text[t.Start : t.Start+2]); spelling {
	case "0x":
		return syntax.HexNumber
	case "0b", "b'":
		return syntax.BitNumber
	case "x'":
		return syntax.HexString
	}
	return syntax.BinaryString
}

func (l *lexer) emitString(kind Kind, quote int, backslashes bool) {
	text, end := l.adjacentStrings(quote, backslashes)
	l.emit(kind, text, end)
}

func (l *lexer) emitName(name string, end int) {
	if name == "" && l.Dialect == syntax.Postgres || strings.ContainsRune(name, 0) {
		l.fail(l.pos, "a quoted name must not be empty or hold a zero byte")
	}
	l.emit(Quoted, name, end)
}

func digitsOf(base byte) string {
	if base == 'b' || base == 'B' {
		return "01"
	}
	return HexDigits
}

func (l *lexer) checkDigits(base byte, digits string) {
	if !ConsistsOf(digits, digitsOf(base)) {
		l.fail(l.pos, "invalid digit in a binary or hexadecimal string")
	}
}

// emitBytes decodes digits, with zeros on their left up to a whole byte.
func (l *lexer) emitBytes(base byte, digits string, end int) {
	l.checkDigits(base, digits)
	var decoded []byte
	if digitsOf(base) == HexDigits {
		decoded, _ = hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits)
	} else {
		decoded = make([]byte, (len(digits)+7)/8)
		padding := len(decoded)*8 - len(digits)
		for i := range len(digits) {
			decoded[(i+padding)/8] |= (digits[i] & 1) << (7 - (i+padding)%8)
		}
	}
	l.emit(Bytes, string(decoded), end)
}

// adjacentStrings reads a string and those that continue it.
func (l *lexer) adjacentStrings(quote int, backslashes bool) (text string, end int) {
	var parts []string
	for ; quote >= 0 && l.err == nil; quote = l.continuation(end) {
		text, end = l.quoted(quote, backslashes)
		parts = append(parts, text)
	}
	text = strings.Join(parts, "")
	if l.Dialect == syntax.Postgres && strings.ContainsRune(text, 0) {
		l.fail(l.pos, "a string must not hold a zero byte")
	}
	return text, end
}

// continuation finds the opening quote of a string that continues the one
// ending at from, or -1. PostgreSQL wants a line break between the two.
func (l *lexer) continuation(from int) int {
	i := from
	for previous := -1; previous != i; {
		previous = i
		i = l.lineCommentEnd(l.skip(i, isSpace))
		if l.Dialect == syntax.MySQL && l.has(i, "/*") && !l.opensExecutable(i) {
			i = max(i, l.blockCommentEnd(i))
		}
	}
	c := l.byteAt(i)
	if l.Dialect == syntax.MySQL && (c == '\'' || c == '"') || c == '\'' && strings.ContainsAny(l.Text[from:i], "\n\r") {
		return i
	}
	return -1
}

// quoted decodes what the quote character at open encloses.
func (l *lexer) quoted(open int, backslashes bool) (text string, end int) {
	var decoded []byte
	quote, plain := l.Text[open], open+1
	for i := plain; i < len(l.Text) && l.err == nil; {
		switch c := l.Text[i]; {
		case c == quote && l.byteAt(i+1) != quote:
			if decoded == nil {
				return l.Text[plain:i], i + 1
			}
			return string(append(decoded, l.Text[plain:i]...)), i + 1
		case c == quote:
			decoded = append(decoded, l.Text[plain:i+1]...)
			i += 2
			plain = i
		case c == '\\' && backslashes && i+1 < len(l.Text):
			decoded, i = l.escape(append(decoded, l.Text[plain:i]...), i+1)
			plain = i
		default:
			i++
		}
	}
	l.fail(l.pos, "unterminated string or quoted name")
	return "", len(l.Text)
}

// escape appends the meaning of the backslash sequence whose letter is at i.
func (l *lexer) escape(to []byte, i int) (decoded []byte, end int) {
	c := l.Text[i]
	letters, meanings := "bfnrt", "\b\f\n\r\t"
	if l.Dialect == syntax.MySQL {
		letters, meanings = "0bnrtZ", "\x00\b\n\r\t\x1a"
	}
	switch n := strings.IndexByte(letters, c); {
	case n >= 0:
		return append(to, meanings[n]), i + 1
	case l.Dialect == syntax.MySQL && (c == '%' || c == '_'):
		return append(to, '\\', c), i + 1
	case l.Dialect == syntax.MySQL:
	case '0' <= c && c <= '7':
		return appendByteEscape(to, l.Text, i, "01234567", 3, 8)
	case c == 'x' && strings.IndexByte(HexDigits, l.byteAt(i+1)) >= 0:
		return appendByteEscape(to, l.Text, i+1, HexDigits, 2, 16)
	case c == 'u' || c == 'U':
		r, end := l.codePoint(l.Text, i, '\\', backslashCode)
		return utf8.AppendRune(to, r), end
	}
	return append(to, c), i + 1
}

func appendByteEscape(to []byte, s string, i int, digits string, most, base int) (decoded []byte, end int) {
	window := s[i:min(i+most, len(s))]
	end = i + len(window) - len(strings.TrimLeft(window, digits))
	n, _ := strconv.ParseUint(s[i:end], base, 16)
	return append(to, byte(n&0xff)), end
}

// codeReader reads the digits of one Unicode escape, or returns -1.
type codeReader func(s string, i int) (r rune, end int)

func backslashCode(s string, i int) (r rune, end int) {
	switch {
	case strings.HasPrefix(s[i:], "u"):
		return hexCode(s, i+1, 4)
	case strings.HasPrefix(s[i:], "U"):
		return hexCode(s, i+1, 8)
	}
	return -1, i
}

func ampersandCode(s string, i int) (r rune, end int) {
	if strings.HasPrefix(s[i:], "+") {
		return hexCode(s, i+1, 6)
	}
	return hexCode(s, i, 4)
}

func hexCode(s string, i, digits int) (r rune, end int) {
	end = min(i+digits, len(s))
	n, err := strconv.ParseUint(s[i:end], 16, 31)
	if err != nil || end-i < digits {
		return -1, end
	}
	return rune(n), end
}

// codePoint reads one Unicode escape, or two that are a surrogate pair.
func (l *lexer) codePoint(s string, i int, escape byte, read codeReader) (r rune, end int) {
	r, end = read(s, i)
	if utf16.IsSurrogate(r) && end < len(s) && s[end] == escape {
		low, after := read(s, end+1)
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			r, end = pair, after
		}
	}
	if r == 0 || !utf8.ValidRune(r) {
		l.fail(l.pos, "invalid Unicode escape")
	}
	return r, end
}

// unicodeEscapes decodes the body of U&'...' or U&"...", and takes a UESCAPE
// clause after it.
func (l *lexer) unicodeEscapes(body string, bodyEnd int) (text string, end int) {
	escape, end := byte('\\'), bodyEnd
	if word := l.skip(end, isSpace); l.has(word, "uescape") && !IsWordByte(l.byteAt(word+len("uescape"))) {
		quote := l.skip(word+len("uescape"), isSpace)
		escape, end = l.byteAt(quote+1), quote+len("'!'")
		if !l.has(quote, "'") || !l.has(quote+2, "'") || strings.IndexByte(HexDigits+Spaces+`+'"`, escape) >= 0 {
			l.fail(word, "invalid UESCAPE character")
		}
	}
	var decoded []byte
	for i := 0; i < len(body) && l.err == nil; {
		switch {
		case body[i] != escape:
			decoded = append(decoded, body[i])
			i++
		case i+1 < len(body) && body[i+1] == escape:
			decoded = append(decoded, escape)
			i += 2
		default:
			var r rune
			r, i = l.codePoint(body, i+1, escape, ampersandCode)
			decoded = utf8.AppendRune(decoded, r)
		}
	}
	return string(decoded), end
}

func (l *lexer) dollarString() bool {
	tagEnd := l.skip(l.pos+1, func(c byte) bool { return isLetter(c) || isDigit(c) })
	if isDigit(l.byteAt(l.pos+1)) || l.byteAt(tagEnd) != '$' {
		return false
	}
	body, rest, closed := strings.Cut(l.Text[tagEnd+1:], l.Text[l.pos:tagEnd+1])
	if !closed {
		l.fail(l.pos, "unterminated dollar-quoted string")
	}
	l.emit(String, body, len(l.Text)-len(rest))
	return true
}
