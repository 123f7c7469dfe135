package syntax

import (
	"strconv"
	"strings"
)

var longTypeNames = []string{
	"double precision", "character varying", "char varying", "bit varying", "nchar varying",
	"national character varying", "national char varying", "national character", "national char",
	"signed integer", "signed int", "unsigned integer", "unsigned int",
}

var intervalFields = words("year month day hour minute second")

func (p *parser) typeName() TypeName {
	t := p.peek()
	typ, ok := p.scalarType()
	if !ok && p.sees("-") {
		p.refuse(t, "a type with a negative modifier")
	} else if !ok {
		p.expected("a type")
	}
	switch {
	case typ.Name == "interval" && p.peek().in(intervalFields):
		p.refuse(t, "an INTERVAL type with fields")
	case p.dialect == MySQL:
		if typ.Name == "char" {
			p.acceptPhrase("character set utf8mb4", "charset utf8mb4")
		}
		p.refuseAny("character set", "charset", "ascii", "unicode", "binary", "array")
	default:
		for p.sees("[") || p.accept("array") {
			typ.Array = true
			if p.sees("[") {
				p.step()
			}
		}
	}
	return typ
}

// scalarType reads a type's words and modifiers. It reports no error, so that
// it can be tried on what may be a column or a call.
func (c *cursor) scalarType() (typ TypeName, ok bool) {
	if typ.Name = c.acceptPhrase(longTypeNames...); typ.Name == "" {
		if typ.Name, ok = c.typeWord(); !ok {
			return typ, false
		}
	}
	for more := c.accept("("); more; {
		n, err := strconv.Atoi(c.peek().text)
		if err != nil || c.peek().kind != numberToken || !c.ahead(1).is(",", ")") {
			return typ, false
		}
		typ.Args = append(typ.Args, n)
		c.next()
		more = c.next().is(",")
	}
	if typ.Name == "time" || typ.Name == "timestamp" {
		typ.Name = strings.TrimSpace(typ.Name + " " + c.acceptPhrase("with time zone", "without time zone"))
	}
	return typ, true
}

func (c *cursor) typeWord() (string, bool) {
	if t := c.peek(); !t.isName() || t.in(reserved[c.dialect]) && !t.is("binary") {
		return "", false
	}
	name := c.dottedName()
	if len(name) == 2 && name[0].Text == "pg_catalog" {
		name = name[1:]
	}
	switch {
	case c.dialect == MySQL:
		return foldASCII(name.String()), true
	case name[0].Quoted && (name[0].Text == "char" || name[0].Text == "bit"): // Without quotes they have a length of 1.
		return `"` + name[0].Text + `"`, true
	}
	return name.String(), true
}

// typedLiteral reads DATE '2024-01-01' and its kin, or returns nil.
func (p *parser) typedLiteral() Expr {
	if p.dialect == MySQL && !p.peek().is("date", "time", "timestamp") {
		return nil
	}
	t, probe := p.peek(), p.cursor
	typ, ok := probe.scalarType()
	if !ok || probe.peek().kind != stringToken || p.dialect == MySQL && probe.pos > p.pos+1 {
		return nil
	}
	p.pos = probe.pos
	text := p.next().text
	switch {
	case typ.Name == "interval" && p.peek().in(intervalFields):
		// A field also truncates, which matters to anything but a whole number.
		text = strings.TrimSpace(text)
		digits, field := strings.TrimLeft(text, "+-"), p.next()
		if digits == "" || !consistsOf(digits, decimalDigits) || p.peek().is("to", "(") {
			p.refuse(t, "INTERVAL with fields, other than a whole number of one field,")
		}
		text += " " + field.text
	case (typ.Name == "char" || typ.Name == "character") && typ.Args == nil:
		typ.Name = "bpchar" // Only in a cast does char mean char(1).
	}
	return &Cast{Arg: stringLiteral(text), Type: typ}
}

func stringLiteral(text string) *Literal { return &Literal{Kind: StringLiteral, Text: text} }

// bitString is a Postgres B'...' or X'...', which is not a string of bytes.
func (p *parser) bitString(t token) Expr {
	bits := t.text[1:]
	if t.text[0] == 'x' {
		var expanded strings.Builder
		for _, digit := range strings.ToLower(bits) {
			expanded.WriteString(strconv.FormatInt(int64(16+strings.IndexRune(hexDigits, digit)), 2)[1:])
		}
		bits = expanded.String()
	}
	cast := &Cast{Arg: stringLiteral(bits), Type: TypeName{Name: "bit", Args: []int{len(bits)}}}
	p.labels[cast] = unlabelled
	return cast
}
