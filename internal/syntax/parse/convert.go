package parse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/xwb1989/sqlparser"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// The vocabulary of canonical text.
const (
	placeholderPrefix = ":v"
	markerPrefix      = "f"
	bar               = sqlparser.BitOrStr
)

// nativeOperators are written as themselves.
var nativeOperators = lex.Words("and or + - * / %")

// converter turns sqlparser's tree of a lowering into ours.
type converter struct {
	lowered *lowering
	first   lex.Token // where errors without a place of their own are reported
}

func (l *lowering) parse(first lex.Token) syntax.Expr {
	if len(l.terms) == 1 && len(l.canonical) == len(" "+placeholderPrefix+"0") {
		return l.terms[0].operand // A lone name or literal has no structure to parse.
	}
	c := converter{lowered: l, first: first}
	statement, err := sqlparser.ParseStrictDDL("select" + string(l.canonical))
	selected, ok := statement.(*sqlparser.Select)
	if err != nil || !ok || len(selected.SelectExprs) != 1 {
		return c.unreadable()
	}
	return c.arguments(selected.SelectExprs)[0]
}

func (c converter) unreadable() syntax.Expr {
	c.lowered.Fail(c.first, "syntax error in the expression that starts here")
	return &syntax.Literal{}
}

func (c converter) arguments(list sqlparser.SelectExprs) []syntax.Expr {
	var args []syntax.Expr
	for _, item := range list {
		if aliased, ok := item.(*sqlparser.AliasedExpr); ok && aliased.As.IsEmpty() {
			args = append(args, c.convert(aliased.Expr))
		} else {
			args = append(args, c.unreadable())
		}
	}
	return args
}

// convert returns nil for nil, which is a clause that is absent.
func (c converter) convert(node sqlparser.Expr) syntax.Expr {
	if node == nil {
		return nil
	}
	g := grouper{parser: c.lowered.parser, terms: c.flatten(node, nil)}
	e := g.group(0)
	if op := g.nextOperator(); op != nil {
		c.lowered.Fail(op.at, "syntax error: %s is out of place", lex.UpperWords(op.at))
	}
	return e
}

// flatten appends a run of operators and their operands, in the order of the
// text. It loops down the left side, which is as deep as the run is long.
func (c converter) flatten(node sqlparser.Expr, terms []term) []term {
	type link struct {
		name  string
		right sqlparser.Expr
	}
	var links []link
	for descending := true; descending; {
		switch n := node.(type) {
		case *sqlparser.OrExpr:
			node, links = n.Left, append(links, link{"or", n.Right})
		case *sqlparser.AndExpr:
			node, links = n.Left, append(links, link{"and", n.Right})
		case *sqlparser.BinaryExpr:
			node, links = n.Left, append(links, link{n.Operator, n.Right})
		default:
			descending = false
		}
	}
	terms = append(terms, c.term(node))
	for _, link := range slices.Backward(links) {
		if link.name != bar {
			terms = append(terms, term{op: binaryOperator(c.lowered.grammar().infix[link.name], c.first)})
		}
		terms = c.flatten(link.right, terms)
	}
	return terms
}

func (c converter) term(node sqlparser.Expr) term {
	switch n := node.(type) {
	case *sqlparser.SQLVal:
		if i, ok := numberAfter(placeholderPrefix, string(n.Val), len(c.lowered.terms)); ok {
			return c.lowered.terms[i]
		}
	case *sqlparser.FuncExpr:
		if i, ok := numberAfter(markerPrefix, n.Name.String(), len(c.lowered.markers)); ok {
			return c.lowered.markers[i](c.arguments(n.Exprs))
		}
	case *sqlparser.ParenExpr:
		return term{operand: c.convert(n.Expr)}
	case sqlparser.ValTuple:
		row := &syntax.Row{}
		for _, item := range n {
			row.Items = append(row.Items, c.convert(item))
		}
		return term{operand: row}
	case *sqlparser.CaseExpr:
		e := &syntax.Case{Operand: c.convert(n.Expr), Else: c.convert(n.Else)}
		for _, when := range n.Whens {
			e.Whens = append(e.Whens, syntax.When{Cond: c.convert(when.Cond), Result: c.convert(when.Val)})
		}
		return term{operand: e}
	}
	return term{operand: c.unreadable()}
}

func numberAfter(prefix, name string, limit int) (int, bool) {
	i, err := strconv.Atoi(strings.TrimPrefix(name, prefix))
	return i, err == nil && i < limit
}
