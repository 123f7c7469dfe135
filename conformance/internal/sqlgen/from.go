package sqlgen

import (
	"slices"
	"strings"
)

// from writes a FROM clause, and conditions that WHERE must hold.
func (g *generator) from(outer []column) (r relation, where []string) {
	defer g.enter("from")()
	if g.target != nil {
		r, where = g.indexedJoin()
	} else {
		r = g.item(outer)
	}
	for _, percent := range []int{55, 35, 20} {
		g.maybe("join", onlyIf(g.budget > 0, percent), func() { r = g.join(r, outer) })
	}
	separated := false
	g.maybe("comma", onlyIf(g.budget > 0, 12), func() {
		next := g.item(outer)
		if g.chance(g.inPostgres(25)) {
			next = g.derived(g.name("r"), slices.Concat(r.columns, outer))
			next.sql = "LATERAL " + next.sql
		} else if !g.chance(15) {
			where = append(where, g.condition(r.columns, next.columns, outer))
		}
		r = r.beside(next, r.sql+", "+next.sql)
		separated = true
	})
	g.maybe("function", 3+g.inPostgres(8), func() { r = g.lateralFunction(r, outer, separated) })
	return r, where
}

// item writes a table, or what can stand for one.
func (g *generator) item(outer []column) relation {
	defer g.enter("item")()
	alias := g.name("r")
	return g.withWholeRow(g.source(alias, outer), alias)
}

func (g *generator) source(alias string, outer []column) relation {
	switch g.weighted(onlyIf(g.tables != nil, 120), 5, onlyIf(g.budget > 0 && g.tables != nil, 25), onlyIf(len(g.ctes) > 0, 150),
		g.inPostgres(5), onlyIf(g.ownTables() != nil, 1)) {
	case 0:
		g.budget--
		return pick(&g.dice, g.tables).relation(alias)
	case 1:
		g.budget--
		return g.values(alias, outer)
	case 2:
		return g.derived(alias, outer)
	case 4:
		return g.function(alias, scope{outer: outer})
	case 5:
		return g.memberTable(alias)
	}
	g.budget--
	c := pick(&g.dice, g.ctes)
	return aliased(c.name+" "+alias, alias, c.columns)
}

func (g *generator) derived(alias string, outer []column) relation {
	if !g.postgres() {
		outer = nil // MariaDB's derived tables see no outer query.
	}
	q := g.query(request{outer: outer})
	return aliased("("+q.sql+") "+alias, alias, q.columns)
}

func (g *generator) values(alias string, outer []column) relation {
	columns := []column{{name: "a", typ: integer}, {name: g.name("c"), typ: g.typeIn(scope{}, keyTypes)}}
	rows := make([]string, 1+g.below(4))
	for i := range rows {
		first, second := g.typedConstant(integer), g.typedConstant(columns[1].typ)
		g.maybe("computed", g.inPostgres(30), func() { first = g.expr(scope{outer: outer}, integer, 1) })
		rows[i] = "(" + first + ", " + second + ")"
		if !g.postgres() {
			rows[i] = "SELECT " + first + " AS a, " + second + " AS " + columns[1].name
		}
	}
	if g.postgres() {
		return aliased("(VALUES "+list(rows)+") "+alias+" ("+list(namesOf(columns))+")", alias, columns)
	}
	return aliased("("+strings.Join(rows, " UNION ALL ")+") "+alias, alias, columns)
}

func (g *generator) join(left relation, outer []column) relation {
	kinds := []string{" JOIN ", " LEFT JOIN ", " RIGHT JOIN ", " FULL JOIN ", " CROSS JOIN "}
	kind := kinds[g.weighted(8, 8, 3, g.inPostgres(3), 1)]
	var right relation
	switch g.weighted(16, onlyIf(g.budget > 1, 2), g.inPostgres(onlyIf(kind != kinds[2] && kind != kinds[3], 3))) {
	case 0:
		right = g.item(outer)
	case 1:
		right = g.join(g.item(outer), outer)
		right.sql = "(" + right.sql + ")"
		g.maybe("alias", g.inPostgres(50), func() { right = g.aliasedJoin(right) })
	case 2:
		right = g.derived(g.name("r"), slices.Concat(left.columns, outer))
		right.sql = "LATERAL " + right.sql
		if kind != kinds[4] && !g.chance(30) {
			return left.beside(right, left.sql+kind+right.sql+" ON true")
		}
	}
	if kind == kinds[4] {
		return left.beside(right, left.sql+kind+right.sql)
	}
	if g.chance(18) {
		if joined, ok := g.joinByNames(left, kind, right); ok {
			return joined
		}
	}
	on := g.condition(left.columns, right.columns, outer)
	if kind == kinds[3] {
		// PostgreSQL needs an equality in a full join.
		on = g.link(left.columns, right.columns) + g.word("", " AND "+on)
	}
	return left.beside(right, left.sql+kind+right.sql+" ON "+on)
}

// aliasedJoin gives one name to a join in parentheses, and new names to its columns.
func (g *generator) aliasedJoin(joined relation) relation {
	alias := g.name("r")
	columns := each(joined.star, func(c column) column { return column{name: g.name("c"), typ: c.typ} })
	return g.withWholeRow(aliased(joined.sql+" "+alias+" ("+list(namesOf(columns))+")", alias, columns), alias)
}

// containment writes a join's condition on an array or a range of one side.
func (g *generator) containment(left, right scope) string {
	sides := shuffled(&g.dice, []scope{left, right})
	holders := [][2]typ{{intArray, integer}, {textArray, text}, {dateArray, date}, {intRange, integer}, {dateRange, date}}
	holder := g.typeIn(sides[0], each(holders, func(h [2]typ) typ { return h[0] }))
	element := holders[slices.IndexFunc(holders, func(h [2]typ) bool { return h[0] == holder })][1]
	whole := g.arrayOperand(sides[0], holder, onlyIf(ofTypes(sides[0].columns, holder) == nil, 1))
	switch {
	case g.chance(20):
		return whole + " && " + g.expr(sides[1], holder, 1)
	case holder == intRange, holder == dateRange:
		return whole + " @> CAST(" + g.own(sides[1], element, 0) + " AS " + element.castName(Postgres) + ")"
	}
	return g.own(sides[1], element, 0) + " = ANY (" + whole + ")"
}

// condition writes what joins two sets of columns.
func (g *generator) condition(left, right, outer []column) string {
	defer g.enter("condition")()
	both := scope{columns: slices.Concat(left, right), outer: outer}
	switch g.weighted(12, 4, 1, 2, 1, 1, 1, 1, g.inPostgres(3)) {
	case 0:
		return g.link(left, right)
	case 1:
		return g.link(left, right) + " AND " + g.expr(both, boolean, 2)
	case 2:
		return g.link(left, right) + " AND " + g.link(left, right)
	case 3:
		return "(" + g.link(left, right) + " OR " + g.link(left, right) + ")"
	case 4:
		shared := g.link(left, right)
		return "(" + shared + " AND " + g.expr(both, boolean, 1) + " OR " + shared + " AND " + g.expr(both, boolean, 1) + ")"
	case 5:
		t := g.typeIn(both, []typ{integer, text, decimal, date})
		return g.own(scope{columns: left}, t, 1) + " " + g.comparison() + " " + g.own(scope{columns: right}, t, 1)
	case 6:
		return strings.Replace(g.link(left, right), " = ", map[Engine]string{Postgres: " IS NOT DISTINCT FROM ", MySQL: " <=> "}[g.Dialect], 1)
	case 8:
		return g.containment(scope{columns: left}, scope{columns: right})
	}
	return g.expr(both, boolean, 2)
}

// joinByNames writes USING or NATURAL, if the relations' names allow it.
func (g *generator) joinByNames(left relation, kind string, right relation) (relation, bool) {
	common := filter(left.star, func(c column) bool { return named(right.star, c.name) != nil })
	usable := filter(ofTypes(common, keyTypes...), func(c column) bool {
		return len(named(left.star, c.name)) == 1 && len(named(right.star, c.name)) == 1
	})
	if usable == nil {
		return relation{}, false
	}
	sql := left.sql + " NATURAL" + kind + right.sql
	if len(usable) < len(common) || !g.chance(35) {
		usable = shuffled(&g.dice, usable)[:min(len(usable), 1+g.weighted(3, 1))]
		sql = left.sql + kind + right.sql + " USING (" + list(namesOf(usable)) + ")"
		g.maybe("alias", g.inPostgres(25), func() {
			alias := g.name("r")
			sql, right.columns = sql+" AS "+alias, slices.Concat(right.columns, aliased("", alias, usable).columns)
		})
	}
	joined := left.beside(right, sql)
	merged := each(usable, func(c column) column { return column{sql: c.name, name: c.name, typ: c.typ, local: true} })
	joined.star = slices.Concat(merged, filter(joined.star, func(c column) bool { return named(merged, c.name) == nil }))
	return joined, true
}
