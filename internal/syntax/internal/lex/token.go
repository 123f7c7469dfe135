package lex

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
)

// Kind says what a Token is, and what its Text holds.
type Kind uint8

// The kinds of token.
const (
	End      Kind = iota // what a Cursor returns outside its range
	Word                 // a keyword or a name, in lower case
	Name                 // a word beside a dot, which is never a keyword
	Quoted               // a quoted name, decoded
	String               // decoded
	Bytes                // decoded
	Bits                 // a Postgres bit string: 'b' or 'x', then its digits
	Number               // as written
	Param                // as written
	Variable             // a MySQL @variable, as written
	Symbol               // an operator or punctuation
)

// Token is one word, literal, placeholder or symbol.
type Token struct {
	Text       string
	Start, End int // in bytes
	// Link is the index of an opening bracket's closing one. For a placeholder, package
	// outline sets it to the index of the argument.
	Link int32
	Kind Kind
}

// Is reports whether t is one of the given keywords or symbols.
func (t Token) Is(texts ...string) bool {
	return (t.Kind == Word || t.Kind == Symbol) && slices.Contains(texts, t.Text)
}

// In reports whether t is one of the keywords in words.
func (t Token) In(words WordSet) bool { return t.Kind == Word && words[t.Text] }

// CallsBare reports whether t is a function that dialect d calls without parentheses.
func (t Token) CallsBare(d syntax.Dialect) bool { return t.Kind == Word && d.CallsBare(t.Text) }

// IsName reports whether t is a word or a quoted name. It may still be a reserved word.
func (t Token) IsName() bool {
	return t.Kind == Word || t.Kind == Name || t.Kind == Quoted
}

// IsOpenBracket reports whether t is ( or [.
func (t Token) IsOpenBracket() bool { return t.Is("(", "[") }

// IsOperator reports whether t is a symbol that PostgreSQL could take for an operator.
func (t Token) IsOperator() bool { return t.Kind == Symbol && ConsistsOf(t.Text, operatorBytes) }

// Span is a half-open range of bytes or of tokens.
type Span struct{ Start, End int }

// Source is a text and its tokens.
type Source struct {
	Text      string
	Dialect   syntax.Dialect
	Tokens    []Token
	Hints     []Span // the /*+ USING */ comments
	OddSpaces []Span // the unusual spaces between tokens
	// ExecutableAt is the offset of MySQL's first executable comment, /*! ... */, or -1.
	// The content of such a comment is among the tokens.
	ExecutableAt int
}

// Spelling returns t as it was written.
func (s *Source) Spelling(t Token) string { return s.Text[t.Start:t.End] }

// Ident returns t as a name. The postgres dialect folds an unquoted name to lower case,
// and the mysql dialect keeps its case.
func (s *Source) Ident(t Token) syntax.Ident {
	switch {
	case t.Kind == Quoted || t.Kind == String:
		return syntax.Ident{Text: t.Text, Quoted: true}
	case s.Dialect == syntax.Postgres:
		return syntax.Ident{Text: t.Text}
	}
	return syntax.Ident{Text: s.Spelling(t)}
}

// WordSet is a set of words in lower case.
type WordSet map[string]bool

// Words makes a WordSet of a list that is separated by white space.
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

// IsWordByte reports whether c may stand in an unquoted name, after its first byte.
func IsWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' }

// Sets of characters, as ConsistsOf and strings.Trim take them.
const (
	DecimalDigits = "0123456789"
	HexDigits     = "0123456789abcdefABCDEF"
	Spaces        = " \t\n\v\f\r"
)

// ConsistsOf reports whether s has no characters but the given ones.
func ConsistsOf(s, chars string) bool { return strings.TrimLeft(s, chars) == "" }

// UpperWords joins keywords in upper case, for a message.
func UpperWords(tokens ...Token) string {
	texts := make([]string, len(tokens))
	for i, t := range tokens {
		texts[i] = t.Text
	}
	return strings.ToUpper(strings.Join(texts, " "))
}
