package syntax

import (
	"cmp"
	"slices"
	"strings"
)

func (l *lowering) call(at token, name Name) {
	call := &Call{Name: foldASCII(name.Last().Text)}
	builtIn := len(name) == 1 || len(name) == 2 && name[0].Text == "pg_catalog"
	if !builtIn {
		call.Name = name[0].Text + "." + call.Name
	}
	if len(name) > 2 || l.dialect == Postgres && foldASCII(name.Last().Text) != name.Last().Text {
		l.refuse(at, "the function "+name.String())
	}
	l.expect("(")
	l.markerCall(func() marker {
		l.arguments(call)
		if l.dialect == MySQL && call.Name == "group_concat" && !call.Star {
			l.separator()
		}
		return func(args []Expr) term {
			call.Args = args
			return term{operand: call}
		}
	})
	l.refuseAny("separator", "using", "limit")
	l.expect(")")
	l.refuseAny("within group", "ignore nulls", "respect nulls")
	if l.accept("filter", "(") {
		l.expect("where")
		call.Filter = l.expr()
		l.expect(")")
	}
	if l.accept("over") {
		call.Over = l.over()
	}
}

func (l *lowering) arguments(call *Call) {
	if call.Star = l.accept("*"); call.Star || l.sees(")") {
		return
	}
	call.Distinct = !l.accept("all") && l.accept("distinct")
	if l.dialect == Postgres {
		l.refuseAny("variadic")
	}
	l.expressionList()
	call.OrderBy = l.orderBy()
}

// separator writes GROUP_CONCAT's separator, given or not, as its last argument.
func (l *lowering) separator() {
	text := ","
	if l.accept("separator") {
		if l.peek().kind != stringToken {
			l.expected("a string")
		}
		text = l.next().text
	}
	l.write(",")
	l.leaf(stringLiteral(text))
}

// keywordCall lowers a call that has a syntax of its own, if one is next.
func (l *lowering) keywordCall() bool {
	var lowerArgs func() marker
	switch t, mysql := l.peek(), l.dialect == MySQL; {
	case t.is("cast"):
		lowerArgs = func() marker { return l.cast("as") }
	case t.is("convert") && mysql:
		lowerArgs = func() marker { return l.cast(",") }
	case t.is("extract"):
		lowerArgs = func() marker { return l.unitCall(t.text, "from") }
	case t.is("timestampadd", "timestampdiff", "get_format") && mysql:
		lowerArgs = func() marker { return l.unitCall(t.text, ",") }
	case t.is("substring") || t.is("substr", "mid") && mysql:
		lowerArgs = func() marker { return l.substring(t.text) }
	case t.is("overlay") && !mysql:
		lowerArgs = l.overlay
	case t.is("make_interval") && !mysql:
		lowerArgs = l.makeInterval
	case t.is("position"):
		lowerArgs = l.position
	case t.is("trim"):
		lowerArgs = l.trim
	case t.is("row"):
		lowerArgs = func() marker { return l.row(t) }
	default:
		return false
	}
	l.pos += 2
	l.markerCall(lowerArgs)
	l.expect(")")
	return true
}

func callOf(name string) marker {
	return func(args []Expr) term { return term{operand: &Call{Name: name, Args: args}} }
}

// reversed is m with its arguments in the opposite order.
func reversed(m marker) marker {
	return func(args []Expr) term {
		slices.Reverse(args)
		return m(args)
	}
}

// argumentAfter lowers one more argument, if the keyword is next.
func (l *lowering) argumentAfter(keyword string) bool {
	if !l.accept(keyword) {
		return false
	}
	l.write(",")
	l.expression()
	return true
}

func (l *lowering) cast(separator string) marker {
	l.expression()
	if separator == "," && l.accept("using", "utf8mb4") {
		return func(args []Expr) term {
			return term{operand: &Cast{Arg: args[0], Type: TypeName{Name: "char"}, Using: true}}
		}
	}
	if l.sees("using") {
		l.refuse(l.peek(), "CONVERT ... USING a character set other than utf8mb4")
	}
	l.expect(separator)
	return castTo(l.typeName())
}

func castTo(typ TypeName) marker {
	return func(args []Expr) term { return term{operand: &Cast{Arg: args[0], Type: typ}} }
}

// unitCall lowers a call whose first argument is a word such as YEAR.
func (l *lowering) unitCall(name, separator string) marker {
	if t := l.peek(); !t.isName() && t.kind != stringToken {
		l.expected("a unit of time")
	}
	l.leaf(stringLiteral(foldASCII(l.next().text)))
	l.expect(separator)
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
		return func(args []Expr) term {
			slices.Reverse(args[1:])
			return callOf(name)(args)
		}
	default:
		return func(args []Expr) term {
			return callOf(name)(slices.Insert(args, 1, Expr(&Literal{Kind: NumberLiteral, Text: "1"})))
		}
	}
}

func (l *lowering) overlay() marker {
	l.expressionList()
	if l.argumentAfter("placing") {
		if !l.argumentAfter("from") {
			l.expected("FROM")
		}
		l.argumentAfter("for")
	}
	return callOf("overlay")
}

var intervalParameters = []string{"years", "months", "weeks", "days", "hours", "mins", "secs"}

// makeInterval puts named arguments in their places, and zeros in the others.
func (l *lowering) makeInterval() marker {
	var places []int
	for named, more := false, !l.sees(")"); more; more = l.accept(",") {
		t, place := l.peek(), len(places)
		if place > 0 {
			l.write(",")
		}
		if l.ahead(1).is("=>", ":=") {
			named, place = true, slices.Index(intervalParameters, t.text)
			l.pos += 2
		} else if named {
			place = -1
		}
		if place < 0 || place >= len(intervalParameters) || slices.Contains(places, place) {
			l.fail(t, "make_interval takes each of %s at most once, and named arguments last", strings.Join(intervalParameters, ", "))
		}
		places = append(places, place)
		l.expression()
	}
	return func(given []Expr) term {
		args := slices.Repeat([]Expr{&Literal{Kind: NumberLiteral, Text: "0"}}, len(intervalParameters))
		for i, arg := range given {
			args[places[i]] = arg
		}
		return callOf("make_interval")(args)
	}
}

func (l *lowering) position() marker {
	l.chain(true)
	if !l.argumentAfter("in") {
		l.expected("IN")
	}
	name := "strpos"
	if l.dialect == Postgres {
		name = "position" // It differs from strpos for citext and bytea.
	}
	return func(args []Expr) term {
		t := reversed(callOf(name))(args)
		l.labels[t.operand] = strongLabel("position")
		return t
	}
}

var postgresTrims = map[string]string{"": "btrim", "both": "btrim", "leading": "ltrim", "trailing": "rtrim"}

func (l *lowering) trim() marker {
	side := l.acceptPhrase("both", "leading", "trailing")
	plain := callOf(postgresTrims[side])
	if l.dialect == MySQL {
		return l.mysqlTrim(side)
	}
	if l.accept("from") {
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
	if side != "" && l.sees("from") {
		l.leaf(stringLiteral(" "))
	} else {
		l.expression()
	}
	switch {
	case l.argumentAfter("from"):
		return reversed(callOf("trim_" + cmp.Or(side, "both")))
	case side != "":
		l.expected("FROM")
	}
	return callOf("btrim")
}

func (l *lowering) row(at token) marker {
	if !l.sees(")") {
		l.expressionList()
	}
	return func(items []Expr) term {
		if len(items) < 2 {
			l.refuse(at, "a ROW of fewer than two values")
		}
		return term{operand: &Row{Items: items}}
	}
}

var mysqlUnits = words(`microsecond second minute hour day week month quarter year second_microsecond minute_microsecond
	minute_second hour_microsecond hour_second hour_minute day_microsecond day_second day_minute day_hour year_month`)

func (l *lowering) mysqlInterval(at token) {
	added := l.ahead(-2).is("+", "-")
	if l.sees("(") {
		if inner := l.inside(); inner.finds(",") && !l.enclosesQuery(l.pos) {
			l.refuse(at, "the function INTERVAL")
		}
	}
	l.markerCall(func() marker {
		l.expression()
		if !l.peek().in(mysqlUnits) {
			l.expected("a unit of time")
		}
		l.write(",")
		l.leaf(stringLiteral(l.next().text))
		return callOf("interval")
	})
	// There MySQL gives + a precedence of its own.
	if !added && l.sees("+") {
		l.refuse(at, "INTERVAL on the left of +")
	}
}
