package parse

import (
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

func (p *parser) queryClauses() *syntax.Query {
	defer p.nest()()
	outer := p.windows
	p.windows = &windowScope{}
	q := &syntax.Query{}
	var countMentions func()
	q.With, q.Recursive, countMentions = p.with()
	q.Body = p.setOperations(p.intersections, "union", "except")
	q.OrderBy = p.orderBy()
	p.queryTail(q)
	countMentions()
	p.windows.resolve(p)
	p.windows = outer
	if inner, ok := q.Body.(*syntax.Query); ok && q.Bare() {
		return inner
	}
	return q
}

func (p *parser) intersections() syntax.Body { return p.setOperations(p.queryTerm, "intersect") }

func (p *parser) setOperations(operand func() syntax.Body, operators ...string) syntax.Body {
	left := operand()
	for n := 1; p.Peek().Is(operators...); n++ {
		p.limitChain(n, p.Peek(), "set operations")
		op := &syntax.SetOp{Op: lex.UpperWords(p.Next()), All: p.Accept("all"), Left: left}
		if !op.All {
			p.Accept("distinct")
		}
		op.Right = operand()
		left = op
	}
	return left
}

func (p *parser) queryTerm() syntax.Body {
	switch t := p.Peek(); {
	case t.Is("select"):
		return p.selectTerm()
	case p.Accept("values"):
		return &syntax.Values{Rows: p.rows(p.expr)}
	case p.Accept("table"):
		return &syntax.Select{Items: []syntax.SelectItem{{}}, From: []syntax.From{&syntax.Table{Name: p.tableName()}}}
	case t.Is("("):
		q := p.subquery()
		if q.Bare() {
			return bareBody(q)
		}
		return q
	case t.Is("insert", "update", "delete", "merge"):
		p.Refuse(t, "WITH ... "+lex.UpperWords(t))
	}
	p.Expected("a query")
	return &syntax.Select{}
}

func (p *parser) rows(value func() syntax.Expr) [][]syntax.Expr {
	width := 0
	return list(p, func() []syntax.Expr {
		t := p.Peek()
		if p.Dialect == syntax.MySQL {
			p.Accept("row")
		}
		p.Expect("(")
		row := list(p, value)
		p.Expect(")")
		if width > 0 && len(row) != width {
			p.Fail(t, "the rows of VALUES differ in length")
		}
		width = len(row)
		return row
	})
}

func (p *parser) selectBlock() *syntax.Select {
	p.windows = &windowScope{}
	s := &syntax.Select{}
	inExists := p.Dialect == syntax.Postgres && p.Ahead(-3).Is("exists") && p.Ahead(-2).Is("(")
	p.selectModifiers(s)
	switch {
	case !p.Sees("from"):
		s.Items = list(p, p.selectItem)
	case inExists:
		s.Items = []syntax.SelectItem{{Expr: &syntax.Literal{Kind: syntax.NullLiteral}}}
	default:
		p.Refuse(p.Peek(), "SELECT without columns outside EXISTS")
	}
	p.refuseInto()
	if (p.Dialect != syntax.MySQL || !p.Accept("from", "dual")) && p.Accept("from") {
		s.From = list(p, p.joinTree)
	}
	s.Where = p.optional("where")
	p.groupBy(s)
	s.Having = p.optional("having")
	p.windowClause()
	return s
}

func (p *parser) refuseInto() {
	if p.Sees("into") {
		p.Refuse(p.Peek(), "SELECT ... INTO")
	}
}

// selectHints change how MySQL runs a query and never what it returns.
var selectHints = lex.Words("all high_priority straight_join sql_small_result sql_big_result sql_buffer_result sql_cache sql_no_cache")

func (p *parser) selectModifiers(s *syntax.Select) {
	switch {
	case p.Dialect == syntax.MySQL:
		for p.Peek().In(selectHints) || p.Peek().Is("distinct", "distinctrow") {
			s.Distinct = !p.Next().In(selectHints) || s.Distinct
		}
		p.RefuseAny("sql_calc_found_rows")
	case p.Accept("distinct", "on", "("):
		s.DistinctOn = list(p, p.expr)
		p.Expect(")")
	case !p.Accept("all"):
		s.Distinct = p.Accept("distinct")
	}
}

func (p *parser) selectItem() syntax.SelectItem {
	if p.Accept("*") {
		return syntax.SelectItem{}
	}
	if probe := p.Cursor; probe.DottedName() != nil && probe.Sees(".", "*") && !probe.Ahead(2).Is("::") {
		defer p.Expect(".", "*")
		return syntax.SelectItem{Table: p.qualifiedName(tableParts)}
	}
	start := p.Pos
	item := syntax.SelectItem{Expr: p.expr()}
	if p.Dialect == syntax.Postgres && p.Accept(".", "*") {
		return syntax.SelectItem{FieldsOf: item.Expr}
	}
	named := p.Accept("as")
	switch t := p.Peek(); {
	case p.Err != nil:
	case named && t.IsName(), p.seesAlias(), t.Kind == lex.String && p.Dialect == syntax.MySQL:
		item.Label, item.Aliased = p.Ident(p.Next()), true
	case named:
		p.Expected("an alias")
	case p.Dialect == syntax.MySQL:
		item.Label = p.mysqlLabel(item.Expr, lex.Span{Start: start, End: p.Pos})
	default:
		item.Label = p.postgresLabel(item.Expr).Ident
	}
	return item
}

// seesAlias reports whether the next token is a name that can be an alias without AS.
func (p *parser) seesAlias() bool { return p.seesIdentifier() && !p.Peek().In(notAliases) }

func (p *parser) orderBy() []syntax.OrderItem {
	if !p.Accept("order", "by") {
		return nil
	}
	return list(p, func() syntax.OrderItem {
		item := syntax.OrderItem{Expr: p.expr()}
		if p.Sees("using") {
			p.Refuse(p.Peek(), "ORDER BY ... USING")
		}
		item.Desc = !p.Accept("asc") && p.Accept("desc")
		item.NullsFirst = item.Desc == (p.Dialect == syntax.Postgres)
		if nulls := p.AcceptPhrase("nulls first", "nulls last"); nulls != "" {
			item.NullsFirst = nulls == "nulls first"
		}
		return item
	})
}

// queryTail reads the clauses after ORDER BY, which come in any order.
func (p *parser) queryTail(q *syntax.Query) {
	for limited := false; ; {
		switch {
		case !limited && p.Accept("limit"):
			limited = true
			p.limit(q)
		case !limited && p.Accept("fetch"):
			limited = true
			p.fetch(q)
		case q.Offset == nil && p.Accept("offset"):
			q.Offset = p.expr()
			p.AcceptAny("row", "rows")
		case q.Locking == "" && p.Peek().Is("for", "lock"):
			p.locking(q)
		default:
			p.refuseInto()
			return
		}
	}
}

func (p *parser) limit(q *syntax.Query) {
	if p.Accept("all") {
		return
	}
	q.Limit = p.expr()
	if p.Dialect == syntax.MySQL && q.Offset == nil && p.Accept(",") {
		q.Offset, q.Limit = q.Limit, p.expr()
	}
}

func (p *parser) fetch(q *syntax.Query) {
	if !p.AcceptAny("first", "next") {
		p.Expected("FIRST or NEXT")
	}
	q.Limit = &syntax.Literal{Kind: syntax.NumberLiteral, Text: "1"}
	if !p.Peek().Is("row", "rows") {
		q.Limit = p.expr()
	}
	if !p.AcceptAny("row", "rows") {
		p.Expected("ROWS")
	}
	t := p.Peek()
	if !p.Accept("with", "ties") {
		p.Expect("only")
		return
	}
	q.WithTies = true
	if q.OrderBy == nil {
		p.Fail(t, "WITH TIES cannot be specified without ORDER BY clause")
	}
}

// locking reads the locking clause, its keywords in upper case.
func (p *parser) locking(q *syntax.Query) {
	q.Locking = strings.ToUpper(p.AcceptPhrase("for update", "for no key update", "for share", "for key share", "lock in share mode"))
	if q.Locking == "" {
		p.Next()
		p.Expected("UPDATE or SHARE")
	}
	if p.Accept("of") {
		q.Locking += " OF " + strings.Join(list(p, func() string {
			name := p.tableName()
			q.LockOf = append(q.LockOf, name.Last())
			return name.String()
		}), ", ")
	}
	if wait := p.AcceptPhrase("nowait", "skip locked"); wait != "" {
		q.Locking += " " + strings.ToUpper(wait)
	}
	if p.Peek().Is("for", "lock") {
		p.Refuse(p.Peek(), "a second locking clause")
	}
}

// notAliases holds the words that are not reserved everywhere, yet start a
// clause where an alias without AS could stand.
var notAliases = lex.Words("full offset returning set window")
