package sqlgen

import (
	"maps"
	"slices"
	"strings"
)

// This file writes the functions that return rows. The grammar's section "set" has those with
// one column, and "table" those with several, whose types it joins with "+". The section
// "record" has those that need a list of column definitions.

// hasSets reports whether a function returns rows of one of some types.
func (g *generator) hasSets(among []typ) bool {
	return slices.ContainsFunc(among, func(t typ) bool { return g.grammar["set"][t] != nil })
}

// setItem writes an item of a select list that gives several rows for one.
func (g *generator) setItem(s scope, among []typ) column {
	defer g.enter("set item")()
	t := g.resultIn("set", func(t typ) bool { return slices.Contains(among, t) })
	sql, _ := g.apply("set", s, t, 2)
	if t == integer && g.chance(25) {
		sql = g.word("("+sql+" + "+g.expr(s, integer, 0)+")", "generate_series(1, "+sql+" % 3)")
	}
	return column{sql: sql, typ: t}
}

// resultIn picks the type of a result in a section, by the weights of its rules.
func (g *generator) resultIn(section string, wanted func(typ) bool) typ {
	rules := g.grammar[section]
	results := filter(slices.Sorted(maps.Keys(rules)), wanted)
	return results[g.weighted(each(results, func(t typ) (weight int) {
		for _, r := range rules[t] {
			weight += r.weight
		}
		return weight
	})...)]
}

// call writes any call of a section, and returns the types of its columns.
func (g *generator) call(section string, s scope) (string, []typ) {
	result := g.resultIn(section, func(typ) bool { return true })
	sql, _ := g.apply(section, s, result, 2)
	return sql, each(strings.Split(string(result), "+"), func(name string) typ { return typ(name) })
}

// function writes a function as an item of FROM.
func (g *generator) function(alias string, s scope) relation {
	defer g.enter("function")()
	g.budget--
	if !g.postgres() {
		return g.jsonTable(alias, s)
	}
	var sql string
	var results []typ
	switch g.weighted(12, 4, 1, 1) {
	case 0:
		sql, results = g.call("set", s)
	case 1:
		sql, results = g.call("table", s)
	case 2:
		first, firstResults := g.call("set", s)
		second, secondResults := g.call("table", s)
		sql, results = "ROWS FROM ("+first+", "+second+")", slices.Concat(firstResults, secondResults)
	default:
		sql, _ = g.call("record", s)
		return aliased(sql+" AS "+alias+" (k text, v jsonb)", alias, []column{{name: "k", typ: text}, {name: "v", typ: jsonb}})
	}
	if g.chance(35) {
		sql, results = sql+" WITH ORDINALITY", append(results, integer)
	}
	columns := each(results, func(t typ) column { return column{name: g.name("c"), typ: t} })
	return aliased(sql+" "+alias+" ("+list(namesOf(columns))+")", alias, columns)
}

// jsonTable writes JSON_TABLE, whose rules name each column after its type.
func (g *generator) jsonTable(alias string, s scope) relation {
	s.flat, s.outer = true, nil
	sql, results := g.call("table", s)
	return aliased(sql+" "+alias, alias, each(results, func(t typ) column { return column{name: "of_" + string(t), typ: t} }))
}

// lateralFunction adds a function of left's columns. After a comma in left, an ON would not
// see all of them.
func (g *generator) lateralFunction(left relation, outer []column, afterComma bool) relation {
	alias := g.name("r")
	right := g.withWholeRow(g.function(alias, scope{columns: left.columns, outer: outer}), alias)
	if g.chance(g.inPostgres(50)) {
		right.sql = "LATERAL " + right.sql
	}
	if afterComma || !g.chance(60) {
		return left.beside(right, left.sql+", "+right.sql)
	}
	on := "true"
	g.maybe("on", 40, func() { on = g.condition(left.columns, right.columns, outer) })
	return left.beside(right, left.sql+g.word(" LEFT JOIN ", " LEFT JOIN ", " JOIN ")+right.sql+" ON "+on)
}
