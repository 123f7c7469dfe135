package parse

import (
	"cmp"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// label is a result column's name. A weak one gives way to the name of an
// enclosing cast or CASE.
type label struct {
	syntax.Ident
	weak bool
}

var unlabelled = weakLabel("?column?")

func strongLabel(text string) label { return label{Ident: syntax.Ident{Text: text}} }

func weakLabel(text string) label { return label{Ident: syntax.Ident{Text: text}, weak: true} }

// postgresLabel names a column as PostgreSQL's FigureColname does.
func (p *parser) postgresLabel(e syntax.Expr) label {
	if l, ok := p.labels[e]; ok {
		return l
	}
	switch e := e.(type) {
	case *syntax.ColumnRef:
		return label{Ident: e.Name.Last()}
	case *syntax.Call:
		return strongLabel(e.Name)
	case *syntax.Collate:
		return p.postgresLabel(e.Arg)
	case *syntax.Cast:
		return p.strongLabelOr(e.Arg, internalTypeName(e.Type))
	case *syntax.Case:
		return p.strongLabelOr(e.Else, "case")
	case *syntax.Exists:
		return strongLabel("exists")
	case *syntax.Subscripted:
		return p.postgresLabel(e.Arg)
	case *syntax.Field:
		return label{Ident: e.Name}
	case *syntax.WholeRow:
		return label{Ident: e.Table.Last()}
	case *syntax.Array, *syntax.ArraySubquery:
		return strongLabel("array")
	case *syntax.Row:
		return strongLabel("row")
	case *syntax.Subquery:
		return label{Ident: firstLabel(e.Query)}
	}
	return unlabelled
}

func (p *parser) strongLabelOr(e syntax.Expr, otherwise string) label {
	if l := p.postgresLabel(e); !l.weak {
		return l
	}
	return weakLabel(otherwise)
}

func firstLabel(body syntax.Body) syntax.Ident {
	switch body := body.(type) {
	case *syntax.Query:
		return firstLabel(body.Body)
	case *syntax.SetOp:
		return firstLabel(body.Left)
	case *syntax.Unread:
		return body.Label
	case *syntax.Select:
		return cmp.Or(body.Items[0].Label, unlabelled.Ident)
	}
	return syntax.Ident{Text: "column1"}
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

func internalTypeName(t syntax.TypeName) string {
	if strings.HasPrefix(t.Name, "interval ") {
		return "interval"
	}
	const float4Bits = 24
	if t.Name == "float" && len(t.Args) == 1 && t.Args[0] <= float4Bits {
		return "float4"
	}
	return cmp.Or(internalTypeNames[t.Name], t.Name[strings.LastIndexByte(t.Name, '.')+1:])
}

// mysqlLabel names a column after itself, a constant after its value, and
// anything else after its text.
func (p *parser) mysqlLabel(e syntax.Expr, tokens lex.Span) syntax.Ident {
	switch e := e.(type) {
	case *syntax.ColumnRef:
		return e.Name.Last()
	case *syntax.Unary:
		if e.Op == "+" { // MySQL's parser drops it.
			return p.mysqlLabel(e.Arg, tokens)
		}
	case *syntax.Literal:
		if e.Kind == syntax.NullLiteral {
			return syntax.Ident{Text: "NULL"}
		}
		if e.Kind == syntax.BoolLiteral {
			return syntax.Ident{Text: strings.ToUpper(e.Text)}
		}
		if e.Kind == syntax.StringLiteral || e.Kind == syntax.NumberLiteral && e.Text[0] != '-' {
			return syntax.Ident{Text: strings.TrimLeft(e.Text, lex.Spaces)}
		}
	}
	return syntax.Ident{Text: p.Text[p.At(tokens.Start).Start:p.At(tokens.End-1).End]}
}
