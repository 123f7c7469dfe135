package parse

import (
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// chainState is what a run of operators remembers.
type chainState struct {
	stopAtIn bool // inside POSITION(x IN y)
	sawLike  bool // so ESCAPE is a keyword
}

func (l *lowering) grammar() *grammar { return &grammars[l.Dialect] }

// lookup finds the keyword or symbol ahead in a table of operators.
func (l *lowering) lookup(table map[string]ranked) (ranked, bool) {
	t := l.Peek()
	r, ok := table[t.Text]
	return r, ok && t.Is(t.Text)
}

// seesOtherOperator reports whether the next token is a symbol that PostgreSQL takes as an
// operator.
func (l *lowering) seesOtherOperator() bool {
	return l.Dialect == syntax.Postgres && l.Peek().IsOperator()
}

func (l *lowering) writeOperator(op *operator) {
	if op.form != prefixForm {
		l.write(bar)
	}
	l.placeholder(term{op: op})
	if op.form != postfixForm {
		l.write(bar)
	}
}

func (l *lowering) prefixOperators() {
	for {
		r, ok := l.lookup(l.grammar().prefix)
		if !ok {
			break
		}
		l.writeOperator(&operator{form: prefixForm, rank: r.rank, at: l.Next(), build: func(x, _, _ syntax.Expr) syntax.Expr {
			return unary(r.name, x)
		}})
	}
	if _, known := l.lookup(l.grammar().infix); !known && l.seesOtherOperator() {
		l.Refuse(l.Peek(), "the prefix operator "+l.Peek().Text)
	}
}

func unary(name string, arg syntax.Expr) syntax.Expr {
	if name == "binary" {
		return &syntax.Cast{Arg: arg, Type: syntax.TypeName{Name: name}}
	}
	if n, ok := arg.(*syntax.Literal); ok && name == "-" && n.Kind == syntax.NumberLiteral && n.Text[0] != '-' {
		return &syntax.Literal{Kind: syntax.NumberLiteral, Text: "-" + n.Text}
	}
	return &syntax.Unary{Op: name, Arg: arg}
}

func binaryOperator(r ranked, at lex.Token) *operator {
	return &operator{rank: r.rank, at: at, build: func(x, y, _ syntax.Expr) syntax.Expr {
		return &syntax.Binary{Op: r.name, Left: x, Right: y}
	}}
}

// operators lowers what follows an operand, and reports whether another
// operand must come.
func (l *lowering) operators(state *chainState) bool {
	for l.postfixOperator(state) {
	}
	l.refuseOperators()
	if r, ok := l.seesBinary(); ok {
		at := l.Next()
		if nativeOperators[r.name] {
			l.write(r.name)
		} else {
			l.writeOperator(binaryOperator(r, at))
		}
		return true
	}
	op := l.keywordOperator(state)
	if op != nil {
		l.writeOperator(op)
	}
	return op != nil
}

func (l *lowering) seesBinary() (ranked, bool) {
	r, ok := l.lookup(l.grammar().infix)
	if !ok && l.seesOtherOperator() {
		return ranked{l.Peek().Text, postgresOther}, true
	}
	return r, ok
}

func (l *lowering) refuseOperators() {
	switch t := l.Peek(); {
	case t.Is("["):
		l.Refuse(t, "a subscript")
	case t.Is(".") && (l.Dialect == syntax.MySQL || !l.Ahead(1).Is("*")):
		l.Refuse(t, "selecting a field")
	case t.Is("=>", ":="):
		l.Refuse(t, "a named argument or an assignment")
	case t.Kind != lex.Word:
	case l.Dialect == syntax.MySQL:
		l.RefuseAny("sounds like", "member of")
	case l.Sees("operator", "("):
		l.Refuse(t, "OPERATOR(...)")
	case !l.Sees("similar", "to"):
		l.RefuseAny("similar", "at local")
	}
}

func (l *lowering) postfixOperator(state *chainState) bool {
	op := &operator{form: postfixForm, at: l.Peek()}
	switch postgres := l.Dialect == syntax.Postgres; {
	case postgres && l.Accept("::"):
		typ := l.typeName()
		op.rank, op.build = postgresCast, func(x, _, _ syntax.Expr) syntax.Expr { return &syntax.Cast{Arg: x, Type: typ} }
	case postgres && l.Sees("["):
		subscripts := l.subscripts()
		op.rank, op.build = postgresCast, func(x, _, _ syntax.Expr) syntax.Expr { return &syntax.Subscripted{Arg: x, Subscripts: subscripts} }
	case postgres && l.Ahead(1).IsName() && l.Accept("."):
		name := l.Ident(l.Next())
		op.rank, op.build = postgresCast, func(x, _, _ syntax.Expr) syntax.Expr { return &syntax.Field{Arg: x, Name: name} }
	case l.Accept("collate"):
		name := l.collation()
		op.rank, op.build = l.grammar().collate, func(x, _, _ syntax.Expr) syntax.Expr { return &syntax.Collate{Arg: x, Collation: name} }
	case postgres && l.AcceptAny("isnull", "notnull"):
		op.rank, op.build = postgresIs, is("null", op.at.Is("notnull"))
	case !l.Sees("is", "distinct") && !l.Sees("is", "not", "distinct") && l.Accept("is"):
		not := l.Accept("not")
		op.rank, op.build = l.grammar().is, is(l.readIsTest(op.at), not)
	case l.Sees("in") && !state.stopAtIn || l.Sees("not", "in"):
		l.in(op)
		return true
	case op.at.Kind == lex.Symbol && l.quantifierAt(1) && l.seesComparison():
		r, _ := l.seesBinary()
		l.Next()
		l.quantified(op, r)
		return true
	case postgres && l.quantifierAt(1) && op.at.Is("like", "ilike"), postgres && l.quantifierAt(2) && (l.Sees("not", "like") || l.Sees("not", "ilike")):
		l.quantified(op, ranked{likeSymbols[l.AcceptPhrase("like", "ilike", "not like", "not ilike")], l.grammar().predicate})
		return true
	default:
		return false
	}
	l.writeOperator(op)
	return true
}

// subscripts reads a run of brackets.
func (l *lowering) subscripts() (all []syntax.Subscript) {
	for l.Accept("[") {
		var s syntax.Subscript
		if !l.Sees(":") {
			s.Low = l.expr()
		}
		s.Slice = l.Accept(":")
		if s.Slice && !l.Sees("]") {
			s.High = l.expr()
		}
		l.Expect("]")
		all = append(all, s)
	}
	return all
}

func is(what string, not bool) func(x, _, _ syntax.Expr) syntax.Expr {
	return func(x, _, _ syntax.Expr) syntax.Expr { return &syntax.Is{Arg: x, What: what, Not: not} }
}

func (l *lowering) readIsTest(at lex.Token) string {
	switch t := l.Peek(); {
	case l.AcceptAny("null", "unknown"):
		return "null"
	case l.AcceptAny("true", "false"):
		return t.Text
	case t.Is("json", "document", "normalized", "nfc", "nfd", "nfkc", "nfkd", "of"):
		l.Refuse(at, lex.UpperWords(at, t))
	}
	l.Expected("NULL, TRUE, FALSE or DISTINCT FROM")
	return ""
}

func (l *lowering) collation() string {
	if l.Dialect == syntax.MySQL && (l.Peek().Kind == lex.String || l.Sees("binary")) {
		return l.Next().Text
	}
	return strings.TrimPrefix(l.qualifiedName(2).String(), "pg_catalog.")
}

func (l *lowering) in(op *operator) {
	not := l.Accept("not")
	l.Expect("in")
	op.rank = l.grammar().predicate
	l.listOperator(op, func(x syntax.Expr, query *syntax.Query, items []syntax.Expr) syntax.Expr {
		return &syntax.In{Arg: x, List: items, Query: query, Not: not}
	})
}

// listOperator lowers a postfix operator that ends in a subquery or a list.
func (l *lowering) listOperator(op *operator, build func(x syntax.Expr, query *syntax.Query, items []syntax.Expr) syntax.Expr) {
	l.write(bar)
	l.markerCall(func() marker {
		var query *syntax.Query
		if l.EnclosesQuery(l.Pos) {
			query = l.subquery()
		} else {
			l.Expect("(")
			l.expressionList()
			l.Expect(")")
		}
		return func(items []syntax.Expr) term {
			op.build = func(x, _, _ syntax.Expr) syntax.Expr { return build(x, query, items) }
			return term{op: op}
		}
	})
}

// quantifierAt reports whether ANY, SOME or ALL stands n tokens ahead, with its
// parenthesis.
func (l *lowering) quantifierAt(n int) bool {
	return l.Ahead(n).Is("any", "some", "all") && l.Ahead(n+1).Is("(")
}

// seesComparison reports whether the next token is an operator that ANY or ALL may follow.
func (l *lowering) seesComparison() bool {
	r, ok := l.seesBinary()
	return ok && (l.Dialect == syntax.Postgres || r.rank == mysqlComparison)
}

var likeSymbols = map[string]string{"like": "~~", "ilike": "~~*", "not like": "!~~", "not ilike": "!~~*"}

// quantified lowers the rest of a comparison, from its ANY or ALL on.
func (l *lowering) quantified(op *operator, r ranked) {
	quantifier := l.Next()
	op.rank = r.rank
	l.listOperator(op, func(x syntax.Expr, query *syntax.Query, items []syntax.Expr) syntax.Expr {
		q := &syntax.Quantified{Op: r.name, All: quantifier.Is("all"), Arg: x, Query: query}
		if len(items) == 1 && l.Dialect == syntax.Postgres {
			q.Array = items[0]
		} else if query == nil {
			l.Fail(quantifier, "syntax error: %s takes a subquery or, in PostgreSQL, an array", lex.UpperWords(quantifier))
		}
		return q
	})
}

// keywordOperator reads an infix operator that is spelled in words, or nil.
func (l *lowering) keywordOperator(state *chainState) *operator {
	at := l.Peek()
	if name := l.AcceptPhrase("is distinct from", "is not distinct from"); name != "" {
		return binaryOperator(ranked{name, l.grammar().is}, at)
	}
	switch {
	case l.Dialect == syntax.Postgres && l.Accept("at", "time", "zone"):
		return &operator{rank: postgresZone, at: at, build: func(x, zone, _ syntax.Expr) syntax.Expr {
			return &syntax.Call{Name: "timezone", Args: []syntax.Expr{zone, x}}
		}}
	case l.Dialect == syntax.Postgres && l.Accept("overlaps"):
		return &operator{rank: postgresOther, at: at, build: func(x, y, _ syntax.Expr) syntax.Expr {
			return &syntax.Call{Name: "overlaps", Args: append(l.period(x, at), l.period(y, at)...)}
		}}
	case state.sawLike && l.Accept("escape"):
		state.sawLike = false
		return &operator{form: escapeForm, at: at}
	}
	return l.predicate(state)
}

// period returns the two values on one side of OVERLAPS.
func (l *lowering) period(e syntax.Expr, at lex.Token) []syntax.Expr {
	row, ok := e.(*syntax.Row)
	if !ok || len(row.Items) != 2 {
		l.Fail(at, "syntax error: OVERLAPS needs two values in parentheses on each side")
		return nil
	}
	return row.Items
}

func (l *lowering) predicate(state *chainState) *operator {
	start := l.Pos
	not := l.Accept("not")
	op := &operator{rank: l.grammar().predicate, at: l.Peek()}
	switch {
	case l.Accept("between"):
		symmetric := l.Dialect == syntax.Postgres && !l.Accept("asymmetric") && l.Accept("symmetric")
		op.form, op.build = betweenForm, func(x, low, high syntax.Expr) syntax.Expr {
			return &syntax.Between{Arg: x, Low: low, High: high, Not: not, Symmetric: symmetric}
		}
	case l.Accept("like") || l.Dialect == syntax.Postgres && l.Accept("ilike"):
		if l.quantifierAt(0) {
			l.Refuse(op.at, lex.UpperWords(op.at, l.Peek()))
		}
		state.sawLike = true
		op.form, op.build = likeForm, func(x, pattern, escape syntax.Expr) syntax.Expr {
			return &syntax.Like{Arg: x, Pattern: pattern, Escape: escape, Fold: op.at.Is("ilike"), Not: not}
		}
	case l.Dialect == syntax.Postgres && l.Accept("similar", "to"):
		state.sawLike = true
		op.form, op.build = likeForm, similarTo(not)
	case l.Dialect == syntax.MySQL && l.AcceptAny("regexp", "rlike"):
		op.build = func(x, pattern, _ syntax.Expr) syntax.Expr {
			match := &syntax.Binary{Op: "regexp", Left: x, Right: pattern}
			if not {
				return &syntax.Unary{Op: "not", Arg: match}
			}
			return match
		}
	default:
		l.Pos = start
		return nil
	}
	return op
}

// similarTo builds SIMILAR TO as PostgreSQL's own parser does.
func similarTo(not bool) func(x, pattern, escape syntax.Expr) syntax.Expr {
	return func(x, pattern, escape syntax.Expr) syntax.Expr {
		translated := &syntax.Call{Name: "similar_to_escape", Args: []syntax.Expr{pattern}}
		if escape != nil {
			translated.Args = append(translated.Args, escape)
		}
		if not {
			return &syntax.Binary{Op: "!~", Left: x, Right: translated}
		}
		return &syntax.Binary{Op: "~", Left: x, Right: translated}
	}
}
