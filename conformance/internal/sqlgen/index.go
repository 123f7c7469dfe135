package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// Index is a join index.
type Index struct {
	// Create is the statement that makes it.
	Create string
	tables []*Table
	// conditions has those of each table with the tables before it. They call
	// the tables @0, @1 and so on.
	conditions [][]string
}

func (g *generator) index(name string) *Index {
	g.literal = true
	x, keyed := &Index{}, filter(g.Tables, func(t *Table) bool { return t.key > 0 && len(t.rows) > 0 })
	var columns []column
	var from, where, include string
	for i := range 2 + g.weighted(3, 1) {
		t := pick(&g.dice, keyed)
		if i == 1 {
			t = pick(&g.dice, filter(keyed, func(t *Table) bool { return t.Member != x.tables[0].Member }))
		}
		r := t.relation(fmt.Sprint("@", i))
		var conditions []string
		if i == 0 {
			from = r.sql
		} else {
			conditions = []string{g.link(columns, r.columns)}
			g.maybe("residual", 15, func() { conditions = append(conditions, g.link(columns, r.columns)+" IS NOT TRUE") })
			from += " JOIN " + r.sql + " ON " + strings.Join(conditions, " AND ")
		}
		x.tables, x.conditions, columns = append(x.tables, t), append(x.conditions, conditions), append(columns, r.columns...)
	}
	if g.chance(35) {
		c, last := pick(&g.dice, ofTypes(columns, integer, text)), len(x.tables)-1
		condition := c.sql + g.word(" <> ", " >= ", " < ") + g.constant(c.typ, types[c.typ].values[1])
		where, x.conditions[last] = " WHERE "+condition, append(x.conditions[last], condition)
	}
	switch g.below(3) {
	case 1:
		include = " INCLUDE (*)"
	case 2:
		include = " INCLUDE (" + list(sqlOf(shuffled(&g.dice, columns)[:len(columns)/2])) + ")"
	}
	x.Create = "CREATE JOIN INDEX " + name + " ON " + strings.ReplaceAll(from+where+include, "@", "x")
	return x
}

// spares reports whether a query can read t beside the index.
func (x *Index) spares(t *Table) bool {
	return !slices.ContainsFunc(x.tables, func(own *Table) bool { return own.Member == t.Member })
}

// MayUseIndex reports whether the query names all the tables of some join index.
func (q Query) MayUseIndex() bool {
	return slices.ContainsFunc(q.schema.Indexes, func(x *Index) bool {
		return !slices.ContainsFunc(x.tables, func(t *Table) bool { return !q.Names(t) })
	})
}

// indexedJoin spells the join of the index that the query aims at. Some
// spellings leave conditions to the WHERE clause.
func (g *generator) indexedJoin() (r relation, where []string) {
	defer g.enter("indexed join")()
	x := g.target
	g.target, g.budget = nil, g.budget-len(x.tables)
	var renames []string
	var parts []relation
	for i, t := range x.tables {
		alias := g.name("r")
		renames, parts = append(renames, fmt.Sprint("@", i), alias), append(parts, g.withWholeRow(t.relation(alias), alias))
	}
	conditions := each(x.conditions, func(c []string) string {
		return strings.NewReplacer(renames...).Replace(strings.Join(c, " AND "))
	})
	crossed := g.chance(25)
	if crossed {
		parts, where = shuffled(&g.dice, parts), conditions[1:]
	}
	r = parts[0]
	for i, next := range parts[1:] {
		if crossed {
			r = r.beside(next, r.sql+" CROSS JOIN "+next.sql)
		} else {
			r = r.beside(next, r.sql+" JOIN "+next.sql+" ON "+conditions[i+1])
		}
	}
	return r, where
}
