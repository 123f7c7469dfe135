package syntax

import "strings"

func (p *parser) query() *Query {
	defer p.nest()()
	outer := p.windows
	p.windows = &windowScope{}
	q := &Query{}
	if p.accept("with") {
		q.Recursive = !p.ahead(1).is("as", "(") && p.accept("recursive")
		names := map[string]bool{}
		q.With = list(p, func() CTE {
			at, c := p.peek(), p.cte()
			if names[c.Name.Text] {
				p.fail(at, "WITH query name %q specified more than once", c.Name.Text)
			}
			names[c.Name.Text] = true
			return c
		})
	}
	q.Body = p.setOperations(p.intersections, "union", "except")
	q.OrderBy = p.orderBy()
	p.queryTail(q)
	p.windows.resolve(p)
	p.windows = outer
	if inner, ok := q.Body.(*Query); ok && q.bare() {
		return inner
	}
	return q
}

// bare reports a query that is nothing but its body.
func (q *Query) bare() bool {
	return q.With == nil && q.OrderBy == nil && q.Limit == nil && q.Offset == nil && q.Locking == ""
}

func (p *parser) subquery() *Query {
	p.expect("(")
	defer p.expect(")")
	return p.query()
}

func (p *parser) cte() CTE {
	cte := CTE{Name: p.identifier(), Columns: p.columnList()}
	p.expect("as")
	p.acceptPhrase("materialized", "not materialized")
	cte.Query = p.subquery()
	p.refuseAny("search", "cycle")
	return cte
}

func (p *parser) intersections() Body { return p.setOperations(p.queryTerm, "intersect") }

func (p *parser) setOperations(operand func() Body, operators ...string) Body {
	left := operand()
	for n := 1; p.peek().is(operators...); n++ {
		p.limitChain(n, p.peek(), "set operations")
		op := &SetOp{Op: upper(p.next()), All: p.accept("all"), Left: left}
		if !op.All {
			p.accept("distinct")
		}
		op.Right = operand()
		left = op
	}
	return left
}

func (p *parser) queryTerm() Body {
	switch t := p.peek(); {
	case p.accept("select"):
		return p.selectBlock()
	case p.accept("values"):
		return &Values{Rows: p.rows(p.expr)}
	case p.accept("table"):
		return &Select{Items: []SelectItem{{}}, From: []From{&Table{Name: p.tableName()}}}
	case t.is("("):
		q := p.subquery()
		if q.bare() {
			return q.Body
		}
		return q
	case t.is("insert", "update", "delete", "merge"):
		p.refuse(t, "WITH ... "+upper(t))
	}
	p.expected("a query")
	return &Select{}
}

func (p *parser) rows(value func() Expr) [][]Expr {
	width := 0
	return list(p, func() []Expr {
		t := p.peek()
		if p.dialect == MySQL {
			p.accept("row")
		}
		p.expect("(")
		row := list(p, value)
		p.expect(")")
		if width > 0 && len(row) != width {
			p.fail(t, "the rows of VALUES differ in length")
		}
		width = len(row)
		return row
	})
}

func (p *parser) selectBlock() *Select {
	p.windows.resolve(p)
	p.windows = &windowScope{}
	s := &Select{}
	p.selectModifiers(s)
	if p.sees("from") {
		p.refuse(p.peek(), "SELECT without columns")
	}
	s.Items = list(p, p.selectItem)
	p.refuseInto()
	if (p.dialect != MySQL || !p.accept("from", "dual")) && p.accept("from") {
		s.From = list(p, p.joinTree)
	}
	s.Where = p.optional("where")
	s.GroupBy = p.groupBy()
	s.Having = p.optional("having")
	p.windowClause()
	return s
}

func (p *parser) refuseInto() {
	if p.sees("into") {
		p.refuse(p.peek(), "SELECT ... INTO")
	}
}

// selectHints change how MySQL runs a query and never what it returns.
var selectHints = words("all high_priority straight_join sql_small_result sql_big_result sql_buffer_result sql_cache sql_no_cache")

func (p *parser) selectModifiers(s *Select) {
	switch {
	case p.dialect == MySQL:
		for p.peek().in(selectHints) || p.peek().is("distinct", "distinctrow") {
			s.Distinct = !p.next().in(selectHints) || s.Distinct
		}
		p.refuseAny("sql_calc_found_rows")
	case p.accept("distinct", "on", "("):
		s.DistinctOn = list(p, p.expr)
		p.expect(")")
	case !p.accept("all"):
		s.Distinct = p.accept("distinct")
	}
}

func (p *parser) selectItem() SelectItem {
	if p.accept("*") {
		return SelectItem{}
	}
	if probe := p.cursor; probe.dottedName() != nil && probe.sees(".", "*") {
		defer p.expect(".", "*")
		return SelectItem{Table: p.qualifiedName(tableParts)}
	}
	start := p.pos
	item := SelectItem{Expr: p.expr()}
	named := p.accept("as")
	switch t := p.peek(); {
	case p.err != nil:
	case named && t.isName(), p.seesAlias(), t.kind == stringToken && p.dialect == MySQL:
		item.Label, item.Aliased = p.ident(p.next()), true
	case named:
		p.expected("an alias")
	case p.dialect == MySQL:
		item.Label = p.mysqlLabel(item.Expr, span{start, p.pos})
	default:
		item.Label = p.postgresLabel(item.Expr).Ident
	}
	return item
}

// seesAlias reports a name that can be an alias without AS.
func (p *parser) seesAlias() bool { return p.seesIdentifier() && !p.peek().in(notAliases) }

func (p *parser) groupBy() []Expr {
	if !p.accept("group", "by") {
		return nil
	}
	p.refuseAny("distinct")
	p.accept("all")
	var keys []Expr
	for more := true; more; more = p.accept(",") {
		p.refuseAny("grouping sets")
		if t := p.peek(); t.is("rollup", "cube") && p.ahead(1).is("(") {
			p.refuse(t, upper(t))
		} else if p.sees("(", ")") {
			p.refuse(t, "an empty grouping set")
		}
		// PostgreSQL reads GROUP BY (a, b) as GROUP BY a, b.
		parenthesized, key := p.sees("("), p.expr()
		if row, ok := key.(*Row); ok && parenthesized && p.dialect == Postgres {
			keys = append(keys, row.Items...)
		} else {
			keys = append(keys, key)
		}
	}
	p.refuseAny("with rollup")
	return keys
}

func (p *parser) orderBy() []OrderItem {
	if !p.accept("order", "by") {
		return nil
	}
	return list(p, func() OrderItem {
		item := OrderItem{Expr: p.expr()}
		if p.sees("using") {
			p.refuse(p.peek(), "ORDER BY ... USING")
		}
		item.Desc = !p.accept("asc") && p.accept("desc")
		item.NullsFirst = item.Desc == (p.dialect == Postgres)
		if nulls := p.acceptPhrase("nulls first", "nulls last"); nulls != "" {
			item.NullsFirst = nulls == "nulls first"
		}
		return item
	})
}

// queryTail reads the clauses after ORDER BY, which come in any order.
func (p *parser) queryTail(q *Query) {
	for limited := false; ; {
		switch {
		case !limited && p.accept("limit"):
			limited = true
			p.limit(q)
		case !limited && p.accept("fetch"):
			limited = true
			p.fetch(q)
		case q.Offset == nil && p.accept("offset"):
			q.Offset = p.expr()
			p.acceptAny("row", "rows")
		case q.Locking == "" && p.peek().is("for", "lock"):
			p.locking(q)
		default:
			p.refuseInto()
			return
		}
	}
}

func (p *parser) limit(q *Query) {
	if p.accept("all") {
		return
	}
	q.Limit = p.expr()
	if p.dialect == MySQL && q.Offset == nil && p.accept(",") {
		q.Offset, q.Limit = q.Limit, p.expr()
	}
}

func (p *parser) fetch(q *Query) {
	if !p.acceptAny("first", "next") {
		p.expected("FIRST or NEXT")
	}
	q.Limit = &Literal{Kind: NumberLiteral, Text: "1"}
	if !p.peek().is("row", "rows") {
		q.Limit = p.expr()
	}
	if !p.acceptAny("row", "rows") {
		p.expected("ROWS")
	}
	p.refuseAny("with ties")
	p.expect("only")
}

// locking reads the locking clause, its keywords in upper case.
func (p *parser) locking(q *Query) {
	q.Locking = strings.ToUpper(p.acceptPhrase("for update", "for no key update", "for share", "for key share", "lock in share mode"))
	if q.Locking == "" {
		p.next()
		p.expected("UPDATE or SHARE")
	}
	if p.accept("of") {
		q.Locking += " OF " + strings.Join(list(p, func() string {
			name := p.tableName()
			q.LockOf = append(q.LockOf, name.Last())
			return name.String()
		}), ", ")
	}
	if wait := p.acceptPhrase("nowait", "skip locked"); wait != "" {
		q.Locking += " " + strings.ToUpper(wait)
	}
	if p.peek().is("for", "lock") {
		p.refuse(p.peek(), "a second locking clause")
	}
}
