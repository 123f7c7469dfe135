package sqlgen

import (
	"fmt"
	"slices"
)

// query writes a whole query: WITH, and a SELECT or a set operation.
func (g *generator) query(r request) relation {
	defer g.enter("query")()
	defer g.nest()()
	defer func(ctes []cte, windows *[]string) { g.ctes, g.namedWindows = ctes, windows }(g.ctes, g.namedWindows)
	with := g.with(r)
	var q relation
	if g.chance(12) && g.budget > 1 && comparableTypes(r.types) {
		q = g.setOperation(r)
	} else {
		q = g.selection(r)
	}
	q.sql = with + q.sql
	return q
}

// nest counts one more query around what is written, until the result is called.
func (g *generator) nest() (leave func()) {
	g.nesting++
	return func() { g.nesting-- }
}

func (g *generator) setOperation(r request) relation {
	defer g.enter("set operation")()
	g.budget--
	q := g.branch(r, r.types)
	g.budget++
	q.ordered, q.tied = false, false
	for _, percent := range []int{100, 25} {
		g.maybe("branch", percent, func() {
			operator := g.word(" UNION ALL ", " UNION ALL ", " UNION ", " UNION ", " INTERSECT ", " EXCEPT ")
			if r.quantified && operator[1] != 'U' {
				// MariaDB and MySQL answer NULL for a NULL that the operator removes.
				operator = " UNION "
			}
			if operator[1] != 'U' && g.chance(g.inPostgres(40)) {
				// MariaDB 10.11 miscounts these in chains of operators.
				operator += "ALL "
			}
			q.sql += operator + g.branch(r, typesOf(q.columns)).sql
		})
	}
	if g.chance(30) && !r.quantified || r.single || r.sorted {
		q.sql, q.ordered = q.sql+g.orderByAll(nil, q.columns)+g.limit(r), true
	}
	return q
}

func (g *generator) branch(r request, wanted []typ) relation {
	q := g.selection(request{outer: r.outer, types: wanted, branch: true, unlimited: !g.postgres() && r.outer != nil, quantified: r.quantified})
	if q.ordered || q.tied {
		q.sql = "(" + q.sql + ")"
	}
	return q
}

// subquery writes the operand of IN, ANY or ALL, or without types of EXISTS.
func (g *generator) subquery(s scope, wanted []typ) string {
	return "(" + g.query(request{outer: g.correlate(s), types: wanted, quantified: !g.postgres() && wanted != nil}).sql + ")"
}

func (g *generator) scalarSubquery(s scope, t typ) string {
	if s.rows != nil && g.chance(15) {
		// An aggregate of the enclosing query's columns alone belongs to that query.
		rows := *s.rows
		rows.flat, rows.outer = true, nil
		return "(SELECT " + g.aggregated(scope{rows: &rows, flat: true}, t) + ")"
	}
	defer g.nest()()
	if g.chance(4) {
		bare := scope{outer: s.visible()}
		return "(SELECT " + g.expr(bare, t, 1) + " WHERE " + g.expr(bare, boolean, 1) + ")"
	}
	keyed := filter(g.tables, func(table *Table) bool { return table.key == 1 })
	if !g.chance(20) || keyed == nil {
		return "(" + g.query(request{outer: g.correlate(s), types: []typ{t}, single: true}).sql + ")"
	}
	g.budget--
	r, outer := pick(&g.dice, keyed).relation(g.name("r")), s.visible()
	return fmt.Sprintf("(SELECT %s FROM %s WHERE %s = %s)", g.expr(scope{columns: r.columns, outer: outer}, t, 1), r.sql,
		r.key[0].sql, g.expr(scope{columns: outer, flat: true}, r.key[0].typ, 1))
}

// correlate returns the outer columns of a subquery, which may be none.
func (g *generator) correlate(s scope) []column {
	if g.chance(70) {
		return s.visible()
	}
	return nil
}

// cte is a query that WITH has named.
type cte struct {
	name    string
	columns []column
}

func (g *generator) with(r request) string {
	var definitions []string
	keyword := "WITH "
	if !g.postgres() {
		r.outer = nil // As with derived tables.
	}
	for range 2 {
		g.maybe("with", onlyIf(g.budget > 1, 2+onlyIf(r.outermost, 8)), func() {
			c, q := cte{name: g.name("cte")}, relation{}
			head := c.name + " AS " + []string{"", "MATERIALIZED ", "NOT MATERIALIZED "}[g.weighted(6, g.inPostgres(1), g.inPostgres(1))]
			if g.chance(35) && g.tables != nil {
				q, keyword = g.recursion(c.name, r.outer), "WITH RECURSIVE "
				head = c.name + " (" + list(namesOf(q.columns)) + ") AS "
			} else {
				q = g.query(request{outer: r.outer})
			}
			c.columns = q.columns
			definitions, g.ctes = append(definitions, head+"("+q.sql+")"), append(slices.Clip(g.ctes), c)
		})
	}
	if definitions == nil {
		return ""
	}
	return keyword + list(definitions) + " "
}

// recursion walks along a table. It ends at some depth, or else when UNION
// finds nothing new among the table's values.
func (g *generator) recursion(name string, outer []column) relation {
	defer g.enter("recursion")()
	defer g.nest()()
	columns := []column{{name: "a", typ: integer}, {name: g.name("c"), typ: g.typeIn(scope{}, []typ{integer, date, decimal})}}
	counted := g.chance(60)
	if g.postgres() && g.chance(40) {
		columns[1].typ = text
	}
	// Both terms must have the very same types.
	term := func(s scope, depth int) string {
		return list(each(columns[:2], func(c column) string {
			name := c.typ.castName(g.Dialect)
			if c.typ == decimal {
				name = "DECIMAL(65,2)"
			}
			return "CAST(" + g.expr(s, c.typ, depth) + " AS " + name + ")"
		}))
	}
	first, next, alias := g.item(outer), g.item(outer), g.name("r")
	self, start := aliased(name+" "+alias, alias, columns), scope{columns: first.columns, outer: outer}
	step := scope{columns: slices.Concat(self.columns, next.columns), outer: outer}
	anchor, from := " FROM "+first.sql, " FROM "+self.sql+g.word(" JOIN ", " JOIN ", " LEFT JOIN ")+next.sql+" ON "+g.link(self.columns, next.columns)
	g.maybe("where", 50, func() { anchor += " WHERE " + g.expr(start, boolean, 1) })
	g.maybe("on", 25, func() { from += " AND " + g.expr(step, boolean, 2) })
	if !counted {
		return relation{sql: "SELECT " + term(start, 1) + anchor + " UNION SELECT " + term(step, 0) + from, columns: columns}
	}
	depth := column{name: g.name("c"), typ: integer}
	sql := fmt.Sprintf("SELECT %s, 0%s %s SELECT %s, %s + 1%s WHERE %[5]s < %[7]d",
		term(start, 1), anchor, g.word("UNION ALL", "UNION"), term(step, 1), depth.name, from, 1+g.below(2))
	return relation{sql: sql, columns: append(columns, depth)}
}
