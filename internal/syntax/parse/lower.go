package parse

import (
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// lowering writes one expression as canonical text for sqlparser, which would
// misread the user's own. No name or literal appears in that text:
//
//   - A name, a literal or a subquery is a placeholder, :vN.
//   - A call, or a construct that sqlparser lacks, is a marker call, fN(...).
//   - Parentheses, lists, CASE, AND, OR and arithmetic are themselves.
//   - Any other operator is a placeholder or a marker call, set between bars.
//
// So a::int ILIKE lower(b) || 'x' is ":v0 | :v1 | :v2 | f0(:v3) | :v4 | :v5".
// sqlparser builds the tree. Its runs of operators are then regrouped by the
// dialect's precedence, which differs from its own.
type lowering struct {
	*parser
	canonical []byte
	terms     []term
	markers   []marker
}

// term is an operand or an operator.
type term struct {
	operand syntax.Expr
	op      *operator
}

// marker makes a term of a marker call's arguments.
type marker func(args []syntax.Expr) term

// expr reads the longest expression that starts here.
func (p *parser) expr() syntax.Expr {
	start, l := p.Peek(), lowering{parser: p}
	l.expression()
	if p.Err != nil {
		return &syntax.Literal{}
	}
	return l.parse(start)
}

func (l *lowering) write(text string) {
	l.canonical = append(append(l.canonical, ' '), text...)
}

func (l *lowering) placeholder(t term) {
	l.write(placeholderPrefix + strconv.Itoa(len(l.terms)))
	l.terms = append(l.terms, t)
}

func (l *lowering) leaf(e syntax.Expr) { l.placeholder(term{operand: e}) }

// markerCall writes a marker call. lowerArgs writes its arguments, and returns
// what to make of them.
func (l *lowering) markerCall(lowerArgs func() marker) {
	index := len(l.markers)
	l.markers = append(l.markers, nil)
	l.write(markerPrefix + strconv.Itoa(index) + "(")
	build := lowerArgs()
	l.markers[index] = build
	l.write(")")
}

func (l *lowering) expression() { l.chain(false) }

// chain lowers a run of operands and operators.
func (l *lowering) chain(stopAtIn bool) {
	defer l.nest()()
	state := chainState{stopAtIn: stopAtIn}
	for more := true; more; more = l.operators(&state) {
		l.prefixOperators()
		l.operand()
	}
}

func (l *lowering) expressionList() {
	for l.expression(); l.Accept(","); l.expression() {
		l.write(",")
	}
}

func (l *lowering) operand() {
	switch t := l.Peek(); t.Kind {
	case lex.Number:
		l.number()
	case lex.String:
		l.leaf(l.quotedString(l.Next()))
	case lex.Bytes:
		l.leaf(&syntax.Literal{Kind: syntax.BytesLiteral, Form: l.BytesForm(t), Text: l.Next().Text})
	case lex.Bits:
		l.leaf(l.bitString(l.Next()))
	case lex.Param:
		l.leaf(&syntax.Param{Index: int(l.Next().Link)})
	case lex.Variable:
		l.Refuse(t, "a variable")
	case lex.Word, lex.Name, lex.Quoted:
		if t.Kind != lex.Word || !l.keywordOperand() {
			l.nameOperand()
		}
	default:
		l.parenthesized()
	}
}

// quotedString returns a string literal. PostgreSQL's N'...' is cast to bpchar, since its
// trailing spaces do not count.
func (l *lowering) quotedString(t lex.Token) syntax.Expr {
	if l.Dialect == syntax.Postgres && strings.HasSuffix(t.Text, " ") && lex.FoldASCII(l.Text[t.Start:t.Start+1]) == "n" {
		return &syntax.Cast{Arg: stringLiteral(t.Text), Type: syntax.TypeName{Name: "bpchar"}}
	}
	return stringLiteral(t.Text)
}

func (l *lowering) number() {
	t := l.Next()
	if next := l.Peek(); next.Start == t.End && (next.Kind == lex.Word || next.Kind == lex.Name) {
		l.Fail(t, "syntax error: a number runs into a word; only plain decimal numbers are supported")
	}
	l.leaf(&syntax.Literal{Kind: syntax.NumberLiteral, Text: t.Text})
}

func (l *lowering) parenthesized() {
	switch {
	case l.EnclosesQuery(l.Pos):
		l.leaf(&syntax.Subquery{Query: l.subquery()})
	case l.Accept("("):
		l.write("(")
		l.expressionList()
		l.Expect(")")
		l.write(")")
	case l.Sees("{"):
		l.Refuse(l.Peek(), "an ODBC escape")
	default:
		l.Expected("an expression")
	}
}

// keywordOperand lowers an operand that starts with a keyword, if one is next.
func (l *lowering) keywordOperand() bool {
	t, called := l.Peek(), l.Ahead(1).Is("(")
	switch {
	case l.Accept("null"):
		l.leaf(&syntax.Literal{Kind: syntax.NullLiteral})
	case l.AcceptAny("true", "false"):
		l.leaf(&syntax.Literal{Kind: syntax.BoolLiteral, Text: t.Text})
	case l.Accept("case"):
		l.caseExpression()
	case called && l.Accept("exists"):
		l.leaf(&syntax.Exists{Query: l.subquery()})
	case !called && t.CallsBare(l.Dialect):
		l.leaf(&syntax.Call{Name: l.Next().Text})
	case l.Dialect == syntax.Postgres && l.Accept("array"):
		l.array()
	case l.Dialect == syntax.MySQL && l.Accept("interval"):
		l.mysqlInterval(t)
	case l.Dialect == syntax.Postgres && t.Is("variadic"):
		l.Refuse(t, "VARIADIC")
	case called && t.Is("values"):
		l.leaf(l.proposedValue())
	case called && t.Is("default", "match"):
		l.Refuse(t, lex.UpperWords(t)+"(...)")
	default:
		return called && l.keywordCall()
	}
	return true
}

func (l *lowering) nameOperand() {
	t := l.Peek()
	if literal := l.typedLiteral(); literal != nil {
		l.leaf(literal)
		return
	}
	if l.Ahead(1).Is("(") && (t.Is("left", "right", "mod", "insert") || t.CallsBare(l.Dialect)) {
		l.call(t, syntax.Name{l.Ident(l.Next())})
		return
	}
	if !l.seesIdentifier() {
		l.Expected("an expression")
	}
	name, next := l.qualifiedName(columnParts), l.Peek()
	switch {
	case next.Is("("):
		l.call(t, name)
	case l.Dialect == syntax.Postgres && l.Accept(".", "*"):
		l.leaf(&syntax.WholeRow{Table: name})
	case l.Sees(".", "*"):
		l.Refuse(t, "a table's * inside an expression")
	case t.Kind == lex.Word && t.Text[0] == '_' && (next.Kind == lex.String || next.Kind == lex.Bytes):
		l.Refuse(t, "the character set introducer "+t.Text)
	default:
		l.leaf(&syntax.ColumnRef{Name: name})
	}
}

func (l *lowering) caseExpression() {
	l.write("case")
	if !l.Sees("when") {
		l.expression()
	}
	for more := true; more; more = l.Sees("when") {
		l.keywordThenExpression("when")
		l.keywordThenExpression("then")
	}
	if l.Sees("else") {
		l.keywordThenExpression("else")
	}
	l.Expect("end")
	l.write("end")
}

func (l *lowering) keywordThenExpression(keyword string) {
	l.Expect(keyword)
	l.write(keyword)
	l.expression()
}

func (l *lowering) array() {
	defer l.nest()()
	if l.Sees("(") {
		l.leaf(&syntax.ArraySubquery{Query: l.subquery()})
		return
	}
	l.markerCall(func() marker {
		l.Expect("[")
		if l.Sees("[") {
			for l.array(); l.Accept(","); l.array() {
				l.write(",")
			}
		} else if !l.Sees("]") {
			l.expressionList()
		}
		l.Expect("]")
		return func(items []syntax.Expr) term { return term{operand: &syntax.Array{Items: items}} }
	})
}
