package sqlgen

// This file writes subqueries with syntax that only the member of their table knows. They
// read integers alone, which mean the same there as in a planned query.

// ownTables lists the tables in members that speak the dialect.
func (g *generator) ownTables() []*Table {
	return filter(g.tables, func(t *Table) bool { return t.Member.Engine == g.Dialect })
}

// memberRows writes FROM and WHERE, and returns the scope of their rows.
func (g *generator) memberRows(outer []column) (string, scope) {
	g.budget--
	g.needsMember = true
	r := pick(&g.dice, g.ownTables()).relation(g.name("r"))
	s := scope{columns: ofTypes(r.columns, integer), flat: true}
	other := g.constant(integer, g.value(types[integer].values))
	correlated := outer != nil && g.chance(60)
	if correlated {
		other = pick(&g.dice, outer).sql
	}
	where := " WHERE " + pick(&g.dice, s.columns).sql + " " + g.comparison() + " " + other
	switch {
	case correlated:
		// A sample is volatile, so it cannot be sent the outer values.
		return " FROM ONLY " + r.sql + where, s
	case g.postgres():
		return " FROM " + r.sql + " TABLESAMPLE BERNOULLI (100)" + where, s
	}
	return " FROM " + r.sql + where + " AND _latin1'a' = 'a'", s
}

// memberSubquery writes one that gives an integer.
func (g *generator) memberSubquery(s scope) string {
	if g.ownTables() == nil {
		return g.typedConstant(integer)
	}
	// A correlated one would take the subquery around it to the member too, whose collations differ.
	var outer []column
	if g.postgres() && g.nesting == 1 {
		outer = ofTypes(s.visible(), integer)
	}
	from, rows := g.memberRows(outer)
	result, _ := g.apply("member", rows, integer, 1)
	return "(SELECT " + result + from + ")"
}

// memberTable writes one as an item of FROM.
func (g *generator) memberTable(alias string) relation {
	from, rows := g.memberRows(nil)
	return aliased("(SELECT "+list(sqlOf(rows.columns))+from+") "+alias, alias, rows.columns)
}
