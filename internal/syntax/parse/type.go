package parse

import (
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

var longTypeNames = []string{
	"double precision", "character varying", "char varying", "bit varying", "nchar varying",
	"national character varying", "national char varying", "national character", "national char",
	"signed integer", "signed int", "unsigned integer", "unsigned int",
}

var intervalFields = lex.Words("year month day hour minute second")

func (p *parser) typeName() syntax.TypeName {
	t := p.Peek()
	typ, ok := scalarType(&p.Cursor)
	if !ok && p.Sees("-") {
		p.Refuse(t, "a type with a negative modifier")
	} else if !ok {
		p.Expected("a type")
	}
	switch p.Dialect {
	case syntax.MySQL:
		if typ.Name == "char" {
			p.AcceptPhrase("character set utf8mb4", "charset utf8mb4")
		}
		p.RefuseAny("character set", "charset", "ascii", "unicode", "binary", "array")
	default:
		if typ.Name == "interval" && p.Peek().In(intervalFields) {
			typ = p.intervalWithFields(typ)
		}
		for p.Sees("[") || p.Accept("array") {
			typ.Array = true
			if p.Sees("[") {
				p.Step()
			}
		}
	}
	return typ
}

// scalarType reads a type's words and modifiers. It reports no error, so that
// it can be tried on what may be a column or a call.
func scalarType(c *lex.Cursor) (typ syntax.TypeName, ok bool) {
	if typ.Name = c.AcceptPhrase(longTypeNames...); typ.Name == "" {
		if typ.Name, ok = typeWord(c); !ok {
			return typ, false
		}
	}
	for more := c.Accept("("); more; {
		n, err := strconv.Atoi(c.Peek().Text)
		if err != nil || c.Peek().Kind != lex.Number || !c.Ahead(1).Is(",", ")") {
			return typ, false
		}
		typ.Args = append(typ.Args, n)
		c.Next()
		more = c.Next().Is(",")
	}
	if typ.Name == "time" || typ.Name == "timestamp" {
		typ.Name = strings.TrimSpace(typ.Name + " " + c.AcceptPhrase("with time zone", "without time zone"))
	}
	return typ, true
}

func typeWord(c *lex.Cursor) (string, bool) {
	if t := c.Peek(); !t.IsName() || t.In(lex.Reserved[c.Dialect]) && !t.Is("binary") {
		return "", false
	}
	name := c.DottedName()
	if len(name) == 2 && name[0].Text == "pg_catalog" {
		name = name[1:]
	}
	switch {
	case c.Dialect == syntax.MySQL:
		return lex.FoldASCII(name.String()), true
	case name[0].Quoted && (name[0].Text == "char" || name[0].Text == "bit"): // Without quotes they have a length of 1.
		return `"` + name[0].Text + `"`, true
	}
	return name.String(), true
}

// typedLiteral reads DATE '2024-01-01' and its kin, or returns nil.
func (p *parser) typedLiteral() syntax.Expr {
	if p.Dialect == syntax.MySQL && !p.Peek().Is("date", "time", "timestamp") {
		return nil
	}
	probe := p.Cursor
	typ, ok := scalarType(&probe)
	if !ok || probe.Peek().Kind != lex.String || p.Dialect == syntax.MySQL && probe.Pos > p.Pos+1 {
		return nil
	}
	p.Pos = probe.Pos
	text := p.Next().Text
	switch {
	case typ.Name == "interval" && p.Peek().In(intervalFields):
		typ = p.intervalWithFields(typ)
		// A whole number of one field needs no truncating.
		digits, words := strings.TrimLeft(strings.TrimSpace(text), "+-"), strings.Fields(typ.Name)
		if digits != "" && lex.ConsistsOf(digits, lex.DecimalDigits) && len(words) == 2 && typ.Args == nil {
			text, typ.Name = strings.TrimSpace(text)+" "+words[1], "interval"
		}
	case (typ.Name == "char" || typ.Name == "character") && typ.Args == nil:
		typ.Name = "bpchar" // Only in a cast does char mean char(1).
	}
	return &syntax.Cast{Arg: stringLiteral(text), Type: typ}
}

var intervalRanges = []string{
	"year to month", "day to hour", "day to minute", "day to second", "hour to minute", "hour to second", "minute to second",
	"year", "month", "day", "hour", "minute", "second",
}

// intervalWithFields reads the fields after INTERVAL into the name of its type, as in
// "interval day to second".
func (p *parser) intervalWithFields(typ syntax.TypeName) syntax.TypeName {
	if typ.Args != nil {
		p.Fail(p.Peek(), "the precision of an INTERVAL with fields comes after SECOND")
	}
	typ.Name += " " + p.AcceptPhrase(intervalRanges...)
	if strings.HasSuffix(typ.Name, "second") && p.Accept("(") {
		digits, err := strconv.Atoi(p.Peek().Text)
		if err != nil || p.Peek().Kind != lex.Number {
			p.Expected("a precision")
		}
		p.Next()
		p.Expect(")")
		typ.Args = []int{digits}
	}
	return typ
}

func stringLiteral(text string) *syntax.Literal {
	return &syntax.Literal{Kind: syntax.StringLiteral, Text: text}
}

// bitString is a Postgres B'...' or X'...', which is not a string of bytes.
func (p *parser) bitString(t lex.Token) syntax.Expr {
	bits := t.Text[1:]
	if t.Text[0] == 'x' {
		var expanded strings.Builder
		for _, digit := range strings.ToLower(bits) {
			expanded.WriteString(strconv.FormatInt(int64(16+strings.IndexRune(lex.HexDigits, digit)), 2)[1:])
		}
		bits = expanded.String()
	}
	cast := &syntax.Cast{Arg: stringLiteral(bits), Type: syntax.TypeName{Name: "bit", Args: []int{len(bits)}}}
	p.labels[cast] = unlabelled
	return cast
}
