package parse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

func (l *lowering) call(at lex.Token, name syntax.Name) {
	call := &syntax.Call{Name: lex.FoldASCII(name.Last().Text)}
	builtIn := len(name) == 1 || len(name) == 2 && name[0].Text == "pg_catalog"
	if !builtIn {
		call.Name = name[0].Text + "." + call.Name
	}
	if len(name) > 2 || l.Dialect == syntax.Postgres && lex.FoldASCII(name.Last().Text) != name.Last().Text {
		l.Refuse(at, "the function "+name.String())
	}
	if l.namesOnly {
		l.skipArguments()
		l.leaf(call)
		return
	}
	if l.Dialect == syntax.Postgres && len(name) == 1 && l.seesXMLSyntax(at) {
		l.Refuse(at, "the function "+call.Name)
	}
	l.Expect("(")
	l.markerCall(func() marker {
		l.arguments(call)
		if l.Dialect == syntax.MySQL && call.Name == "group_concat" && !call.Star {
			l.separator()
		}
		return func(args []syntax.Expr) term {
			call.Args = args
			return term{operand: call}
		}
	})
	l.RefuseAny("separator", "using", "limit")
	l.Expect(")")
	l.RefuseAny("ignore nulls", "respect nulls")
	if l.Accept("within", "group", "(") {
		if call.WithinGroup = l.orderBy(); call.WithinGroup == nil {
			l.Expected("ORDER BY")
		}
		l.Expect(")")
	}
	if l.Accept("filter", "(") {
		l.Expect("where")
		call.Filter = l.expr()
		l.Expect(")")
	}
	if l.Accept("over") {
		call.Over = l.over()
	}
}

// skipArguments moves past the parenthesis of a call, and the clauses that follow it.
func (l *lowering) skipArguments() {
	l.Step()
	for l.AcceptPhrase("within group", "filter", "over") != "" {
		l.Step()
	}
}

// seesXMLSyntax reports whether the parenthesis ahead holds the special syntax of an XML function.
func (l *lowering) seesXMLSyntax(function lex.Token) bool {
	if function.Is("xmlforest") && l.Sees("(") {
		inner := l.Inside()
		return inner.SeesLater("as")
	}
	return function.Is("xmlelement", "xmlexists", "xmlparse", "xmlpi", "xmlroot", "xmlserialize")
}

func (l *lowering) arguments(call *syntax.Call) {
	if call.Star = l.Accept("*"); call.Star || l.Sees(")") {
		return
	}
	call.Distinct = !l.Accept("all") && l.Accept("distinct")
	l.expressionList()
	call.OrderBy = l.orderBy()
}

// separator writes GROUP_CONCAT's separator, given or not, as its last argument.
func (l *lowering) separator() {
	text := ","
	if l.Accept("separator") {
		if l.Peek().Kind != lex.String {
			l.Expected("a string")
		}
		text = l.Next().Text
	}
	l.write(",")
	l.leaf(stringLiteral(text))
}

// keywordCall lowers a call that has a syntax of its own, if one is next.
func (l *lowering) keywordCall() bool {
	var lowerArgs func() marker
	switch t, mysql := l.Peek(), l.Dialect == syntax.MySQL; {
	case t.Is("cast"):
		lowerArgs = func() marker { return l.cast("as") }
	case t.Is("convert") && mysql:
		lowerArgs = func() marker { return l.cast(",") }
	case t.Is("extract"):
		lowerArgs = func() marker { return l.unitCall(t.Text, "from") }
	case t.Is("timestampadd", "timestampdiff", "get_format") && mysql:
		lowerArgs = func() marker { return l.unitCall(t.Text, ",") }
	case t.Is("substring") || t.Is("substr", "mid") && mysql:
		lowerArgs = func() marker { return l.substring(t.Text) }
	case t.Is("overlay") && !mysql:
		lowerArgs = l.overlay
	case t.Is("make_interval") && !mysql:
		lowerArgs = l.makeInterval
	case t.Is("position"):
		lowerArgs = l.position
	case t.Is("trim"):
		lowerArgs = l.trim
	case t.Is("row"):
		lowerArgs = func() marker { return l.row(t) }
	default:
		return false
	}
	l.Pos += 2
	l.markerCall(lowerArgs)
	l.Expect(")")
	return true
}

func callOf(name string) marker {
	return func(args []syntax.Expr) term { return term{operand: &syntax.Call{Name: name, Args: args}} }
}

// reversed is m with its arguments in the opposite order.
func reversed(m marker) marker {
	return func(args []syntax.Expr) term {
		slices.Reverse(args)
		return m(args)
	}
}

// argumentAfter lowers one more argument, if the keyword is next.
func (l *lowering) argumentAfter(keyword string) bool {
	if !l.Accept(keyword) {
		return false
	}
	l.write(",")
	l.expression()
	return true
}

func (l *lowering) cast(separator string) marker {
	l.expression()
	if separator == "," && l.Accept("using", "utf8mb4") {
		return func(args []syntax.Expr) term {
			return term{operand: &syntax.Cast{Arg: args[0], Type: syntax.TypeName{Name: "char"}, Using: true}}
		}
	}
	if l.Sees("using") {
		l.Refuse(l.Peek(), "CONVERT ... USING a character set other than utf8mb4")
	}
	l.Expect(separator)
	return castTo(l.typeName())
}

func castTo(typ syntax.TypeName) marker {
	return func(args []syntax.Expr) term { return term{operand: &syntax.Cast{Arg: args[0], Type: typ}} }
}

// unitCall lowers a call whose first argument is a word such as YEAR.
func (l *lowering) unitCall(name, separator string) marker {
	if t := l.Peek(); !t.IsName() && t.Kind != lex.String {
		l.Expected("a unit of time")
	}
	l.leaf(stringLiteral(lex.FoldASCII(l.Next().Text)))
	l.Expect(separator)
	l.write(",")
	l.expressionList()
	return callOf(name)
}

func (l *lowering) substring(name string) marker {
	l.expressionList()
	if l.argumentAfter("from") {
		l.argumentAfter("for")
		return callOf(name)
	}
	switch {
	case !l.argumentAfter("for"):
		return callOf(name)
	case l.argumentAfter("from"):
		return func(args []syntax.Expr) term {
			slices.Reverse(args[1:])
			return callOf(name)(args)
		}
	default:
		return func(args []syntax.Expr) term {
			return callOf(name)(slices.Insert(args, 1, syntax.Expr(&syntax.Literal{Kind: syntax.NumberLiteral, Text: "1"})))
		}
	}
}

func (l *lowering) overlay() marker {
	l.expressionList()
	if l.argumentAfter("placing") {
		if !l.argumentAfter("from") {
			l.Expected("FROM")
		}
		l.argumentAfter("for")
	}
	return callOf("overlay")
}

var intervalParameters = []string{"years", "months", "weeks", "days", "hours", "mins", "secs"}

// makeInterval puts named arguments in their places, and zeros in the others.
func (l *lowering) makeInterval() marker {
	var places []int
	for named, more := false, !l.Sees(")"); more; more = l.Accept(",") {
		t, place := l.Peek(), len(places)
		if place > 0 {
			l.write(",")
		}
		if l.Ahead(1).Is("=>", ":=") {
			named, place = true, slices.Index(intervalParameters, t.Text)
			l.Pos += 2
		} else if named {
			place = -1
		}
		if place < 0 || place >= len(intervalParameters) || slices.Contains(places, place) {
			l.Fail(t, "make_interval takes each of %s at most once, and named arguments last", strings.Join(intervalParameters, ", "))
		}
		places = append(places, place)
		l.expression()
	}
	return func(given []syntax.Expr) term {
		args := slices.Repeat([]syntax.Expr{&syntax.Literal{Kind: syntax.NumberLiteral, Text: "0"}}, len(intervalParameters))
		for i, arg := range given {
			args[places[i]] = arg
		}
		return callOf("make_interval")(args)
	}
}

func (l *lowering) position() marker {
	l.chain(true)
	if !l.argumentAfter("in") {
		l.Expected("IN")
	}
	name := "strpos"
	if l.Dialect == syntax.Postgres {
		name = "position" // It differs from strpos for citext and bytea.
	}
	return func(args []syntax.Expr) term {
		t := reversed(callOf(name))(args)
		l.labels[t.operand] = strongLabel("position")
		return t
	}
}

var postgresTrims = map[string]string{"": "btrim", "both": "btrim", "leading": "ltrim", "trailing": "rtrim"}

func (l *lowering) trim() marker {
	side := l.AcceptPhrase("both", "leading", "trailing")
	plain := callOf(postgresTrims[side])
	if l.Dialect == syntax.MySQL {
		return l.mysqlTrim(side)
	}
	if l.Accept("from") {
		l.expressionList()
		return plain
	}
	l.expression()
	if l.argumentAfter("from") {
		return reversed(plain)
	}
	l.argumentAfter(",")
	return plain
}

func (l *lowering) mysqlTrim(side string) marker {
	if side != "" && l.Sees("from") {
		l.leaf(stringLiteral(" "))
	} else {
		l.expression()
	}
	switch {
	case l.argumentAfter("from"):
		return reversed(callOf("trim_" + cmp.Or(side, "both")))
	case side != "":
		l.Expected("FROM")
	}
	return callOf("btrim")
}

func (l *lowering) row(at lex.Token) marker {
	if !l.Sees(")") {
		l.expressionList()
	}
	return func(items []syntax.Expr) term {
		if len(items) < 2 && l.Dialect == syntax.MySQL {
			l.Refuse(at, "a ROW of fewer than two values")
		}
		return term{operand: &syntax.Row{Items: items}}
	}
}

var mysqlUnits = lex.Words(`microsecond second minute hour day week month quarter year second_microsecond minute_microsecond
	minute_second hour_microsecond hour_second hour_minute day_microsecond day_second day_minute day_hour year_month`)

func (l *lowering) mysqlInterval(at lex.Token) {
	added := l.Ahead(-2).Is("+", "-")
	if l.Sees("(") {
		if inner := l.Inside(); inner.SeesLater(",") && !l.EnclosesQuery(l.Pos) {
			l.Refuse(at, "the function INTERVAL")
		}
	}
	l.markerCall(func() marker {
		l.expression()
		if !l.Peek().In(mysqlUnits) {
			l.Expected("a unit of time")
		}
		l.write(",")
		l.leaf(stringLiteral(l.Next().Text))
		return callOf("interval")
	})
	// MySQL gives a + after a leading INTERVAL a precedence of its own.
	if !added && l.Sees("+") {
		l.Refuse(at, "INTERVAL on the left of +")
	}
}
