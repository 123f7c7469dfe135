package syntax

import (
	"cmp"
	"strings"
)

// label is a result column's name. A weak one gives way to the name of an
// enclosing cast or CASE.
type label struct {
	Ident
	weak bool
}

var unlabelled = weakLabel("?column?")

func strongLabel(text string) label { return label{Ident: Ident{Text: text}} }

func weakLabel(text string) label { return label{Ident: Ident{Text: text}, weak: true} }

// postgresLabel names a column as PostgreSQL's FigureColname does.
func (p *parser) postgresLabel(e Expr) label {
	if l, ok := p.labels[e]; ok {
		return l
	}
	switch e := e.(type) {
	case *ColumnRef:
		return label{Ident: e.Name.Last()}
	case *Call:
		return strongLabel(e.Name)
	case *Collate:
		return p.postgresLabel(e.Arg)
	case *Cast:
		return p.strongLabelOr(e.Arg, internalTypeName(e.Type))
	case *Case:
		return p.strongLabelOr(e.Else, "case")
	case *Exists:
		return strongLabel("exists")
	case *Array:
		return strongLabel("array")
	case *Row:
		return strongLabel("row")
	case *Subquery:
		return label{Ident: firstLabel(e.Query)}
	}
	return unlabelled
}

func (p *parser) strongLabelOr(e Expr, otherwise string) label {
	if l := p.postgresLabel(e); !l.weak {
		return l
	}
	return weakLabel(otherwise)
}

func firstLabel(body Body) Ident {
	switch body := body.(type) {
	case *Query:
		return firstLabel(body.Body)
	case *SetOp:
		return firstLabel(body.Left)
	case *Select:
		return cmp.Or(body.Items[0].Label, unlabelled.Ident)
	}
	return Ident{Text: "column1"}
}

var internalTypeNames = map[string]string{
	"smallint": "int2", "int": "int4", "integer": "int4", "bigint": "int8",
	"real": "float4", "float": "float8", "double precision": "float8",
	"dec": "numeric", "decimal": "numeric", "boolean": "bool", "bit varying": "varbit", `"char"`: "char", `"bit"`: "bit",
	"char": "bpchar", "character": "bpchar", "nchar": "bpchar", "national char": "bpchar", "national character": "bpchar",
	"char varying": "varchar", "character varying": "varchar", "nchar varying": "varchar",
	"national char varying": "varchar", "national character varying": "varchar",
	"time with time zone": "timetz", "time without time zone": "time",
	"timestamp with time zone": "timestamptz", "timestamp without time zone": "timestamp",
}

func internalTypeName(t TypeName) string {
	const float4Bits = 24
	if t.Name == "float" && len(t.Args) == 1 && t.Args[0] <= float4Bits {
		return "float4"
	}
	return cmp.Or(internalTypeNames[t.Name], t.Name[strings.LastIndexByte(t.Name, '.')+1:])
}

// mysqlLabel names a column after itself, a constant after its value, and
// anything else after its text.
func (p *parser) mysqlLabel(e Expr, tokens span) Ident {
	switch e := e.(type) {
	case *ColumnRef:
		return e.Name.Last()
	case *Unary:
		if e.Op == "+" { // MySQL's parser drops it.
			return p.mysqlLabel(e.Arg, tokens)
		}
	case *Literal:
		if e.Kind == NullLiteral {
			return Ident{Text: "NULL"}
		}
		if e.Kind == BoolLiteral {
			return Ident{Text: strings.ToUpper(e.Text)}
		}
		if e.Kind == StringLiteral || e.Kind == NumberLiteral && e.Text[0] != '-' {
			return Ident{Text: strings.TrimLeft(e.Text, spaces)}
		}
	}
	return Ident{Text: p.text[p.at(tokens.start).start:p.at(tokens.end-1).end]}
}
