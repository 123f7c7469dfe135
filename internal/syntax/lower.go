package syntax

import (
	"strconv"
	"strings"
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
	operand Expr
	op      *operator
}

// marker makes a term of a marker call's arguments.
type marker func(args []Expr) term

// expr reads the longest expression that starts here.
func (p *parser) expr() Expr {
	start, l := p.peek(), lowering{parser: p}
	l.expression()
	if p.err != nil {
		return &Literal{}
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

func (l *lowering) leaf(e Expr) { l.placeholder(term{operand: e}) }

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
	for l.expression(); l.accept(","); l.expression() {
		l.write(",")
	}
}

func (l *lowering) operand() {
	switch t := l.peek(); t.kind {
	case numberToken:
		l.number()
	case stringToken:
		l.leaf(l.quotedString(l.next()))
	case bytesToken:
		l.leaf(&Literal{Kind: BytesLiteral, Form: l.bytesForm(t), Text: l.next().text})
	case bitsToken:
		l.leaf(l.bitString(l.next()))
	case paramToken:
		l.leaf(&Param{Index: int(l.next().link)})
	case variableToken:
		l.refuse(t, "a variable")
	case wordToken, nameToken, quotedToken:
		if t.kind != wordToken || !l.keywordOperand() {
			l.nameOperand()
		}
	default:
		l.parenthesized()
	}
}

// quotedString heeds that PostgreSQL's N'...' is a bpchar, whose last spaces do not count.
func (l *lowering) quotedString(t token) Expr {
	if l.dialect == Postgres && strings.HasSuffix(t.text, " ") && foldASCII(l.text[t.start:t.start+1]) == "n" {
		return &Cast{Arg: stringLiteral(t.text), Type: TypeName{Name: "bpchar"}}
	}
	return stringLiteral(t.text)
}

func (l *lowering) number() {
	t := l.next()
	if next := l.peek(); next.start == t.end && (next.kind == wordToken || next.kind == nameToken) {
		l.fail(t, "syntax error: a number runs into a word; only plain decimal numbers are supported")
	}
	l.leaf(&Literal{Kind: NumberLiteral, Text: t.text})
}

func (l *lowering) parenthesized() {
	switch {
	case l.enclosesQuery(l.pos):
		l.leaf(&Subquery{Query: l.subquery()})
	case l.accept("("):
		l.write("(")
		l.expressionList()
		l.expect(")")
		l.write(")")
	case l.sees("{"):
		l.refuse(l.peek(), "an ODBC escape")
	default:
		l.expected("an expression")
	}
}

// keywordOperand lowers an operand that starts with a keyword, if one is next.
func (l *lowering) keywordOperand() bool {
	t, called := l.peek(), l.ahead(1).is("(")
	switch {
	case l.accept("null"):
		l.leaf(&Literal{Kind: NullLiteral})
	case l.acceptAny("true", "false"):
		l.leaf(&Literal{Kind: BoolLiteral, Text: t.text})
	case l.accept("case"):
		l.caseExpression()
	case called && l.accept("exists"):
		l.leaf(&Exists{Query: l.subquery()})
	case !called && t.in(niladic[l.dialect]):
		l.leaf(&Call{Name: l.next().text})
	case l.dialect == Postgres && l.accept("array"):
		l.array()
	case l.dialect == MySQL && l.accept("interval"):
		l.mysqlInterval(t)
	case called && t.is("values"):
		l.leaf(l.proposedValue())
	case called && t.is("default", "match"):
		l.refuse(t, upper(t)+"(...)")
	default:
		return called && l.keywordCall()
	}
	return true
}

func (l *lowering) nameOperand() {
	t := l.peek()
	if literal := l.typedLiteral(); literal != nil {
		l.leaf(literal)
		return
	}
	if l.ahead(1).is("(") && (t.is("left", "right", "mod", "insert") || t.in(niladic[l.dialect])) {
		l.call(t, Name{l.ident(l.next())})
		return
	}
	if !l.seesIdentifier() {
		l.expected("an expression")
	}
	name, next := l.qualifiedName(columnParts), l.peek()
	switch {
	case next.is("("):
		l.call(t, name)
	case l.sees(".", "*"):
		l.refuse(t, "a table's * inside an expression")
	case t.kind == wordToken && t.text[0] == '_' && (next.kind == stringToken || next.kind == bytesToken):
		l.refuse(t, "the character set introducer "+t.text)
	default:
		l.leaf(&ColumnRef{Name: name})
	}
}

func (l *lowering) caseExpression() {
	l.write("case")
	if !l.sees("when") {
		l.expression()
	}
	for more := true; more; more = l.sees("when") {
		l.keywordThenExpression("when")
		l.keywordThenExpression("then")
	}
	if l.sees("else") {
		l.keywordThenExpression("else")
	}
	l.expect("end")
	l.write("end")
}

func (l *lowering) keywordThenExpression(keyword string) {
	l.expect(keyword)
	l.write(keyword)
	l.expression()
}

func (l *lowering) array() {
	defer l.nest()()
	if l.sees("(") {
		l.refuse(l.ahead(-1), "ARRAY of a subquery")
	}
	l.markerCall(func() marker {
		l.expect("[")
		if l.sees("[") {
			for l.array(); l.accept(","); l.array() {
				l.write(",")
			}
		} else if !l.sees("]") {
			l.expressionList()
		}
		l.expect("]")
		return func(items []Expr) term { return term{operand: &Array{Items: items}} }
	})
}
