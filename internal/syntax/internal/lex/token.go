package lex

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
)

type Kind uint8

const (
	End      Kind = iota
	Word          // a keyword or a name, in lower case
	Name          // a word beside a dot, which is never a keyword
	Quoted        // a quoted name, decoded
	String        // decoded
	Bytes         // decoded
	Bits          // a Postgres bit string: 'b' or 'x', then its digits
	Number        // as written
	Param         // as written
	Variable      // a MySQL @variable, as written
	Symbol        // an operator or punctuation
)

type Token struct {
	Text       string
	Start, End int // in bytes
	// Link is the index of an opening bracket's partner, or a placeholder's
	// index into Outline.Params.
	Link int32
	Kind Kind
}

// Is reports whether t is one of the given keywords or symbols.
func (t Token) Is(texts ...string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && slices.Contains(texts, t.Text)
}

func (t Token) In(words WordSet) bool { return t.Kind == Word && words[t.Text] }

func (t Token) CallsBare(d syntax.Dialect) bool { return t.Kind == Word && d.CallsBare(t.Text) }

func (t Token) IsName() bool {
	return t.Kind == Word || t.Kind == Name || t.Kind == Quoted
}

func (t Token) Opens() bool { return t.Is("(", "[") }

// Span is a half-open range of bytes or of tokens.
type Span struct{ Start, End int }

// Source is a text and its tokens.
type Source struct {
	Text    string
	Dialect syntax.Dialect
	Tokens  []Token
	Hints   []Span // the /*+ USING */ comments
	Strays  []Span // the unusual spaces between tokens
	// Executable is the offset of MySQL's first /*! */ comment, or -1. Its
	// content is among the tokens.
	Executable int
}

func (s *Source) Spelling(t Token) string { return s.Text[t.Start:t.End] }

func (s *Source) Ident(t Token) syntax.Ident {
	switch {
	case t.Kind == Quoted || t.Kind == String:
		return syntax.Ident{Text: t.Text, Quoted: true}
	case s.Dialect == syntax.Postgres:
		return syntax.Ident{Text: t.Text}
	}
	return syntax.Ident{Text: s.Spelling(t)}
}

type WordSet map[string]bool

func Words(list string) WordSet {
	set := WordSet{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// FoldASCII lowers only A to Z, as PostgreSQL does in a UTF-8 database.
func FoldASCII(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return 'A' <= r && r <= 'Z' }) {
		return s
	}
	folded := []byte(s)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func isLetter(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' || c >= 0x80
}

func IsWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' }

const (
	DecimalDigits = "0123456789"
	HexDigits     = "0123456789abcdefABCDEF"
	Spaces        = " \t\n\v\f\r"
)

// ConsistsOf reports whether s has no characters but the given ones.
func ConsistsOf(s, chars string) bool { return strings.TrimLeft(s, chars) == "" }

// Upper spells keywords for a message.
func Upper(tokens ...Token) string {
	texts := make([]string, len(tokens))
	for i, t := range tokens {
		texts[i] = t.Text
	}
	return strings.ToUpper(strings.Join(texts, " "))
}
