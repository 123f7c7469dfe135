package sqlgen

import (
	"regexp"
	"slices"
	"strings"
)

// subtotals turns a block's GROUP BY into grouping sets.
func (g *generator) subtotals(b *block) {
	keys := b.scope.columns
	// A subtotal's keys may be those of a group, so nothing tells the rows apart.
	b.scope.key = nil
	if !g.postgres() {
		b.rollUp(keys)
		return
	}
	for i, key := range keys {
		keys[i] = g.subtotalKey(b, key, i)
	}
	b.grouping = " GROUP BY " + g.word("", "", "", "DISTINCT ") + g.groupingSets(sqlOf(keys))
	bits := "grouping(" + list(sqlOf(shuffled(&g.dice, keys)[:1+g.below(len(keys))])) + ")"
	b.scope.columns = slices.Concat(keys, []column{{sql: bits, typ: integer, local: true}})
}

// rollUp writes WITH ROLLUP. In a subtotal MariaDB makes a key NULL only where it first stands as
// a whole item, so it may stand nowhere else.
func (b *block) rollUp(keys []column) {
	for _, key := range keys {
		if !slices.ContainsFunc(b.unselected, func(c column) bool { return c.sql == key.sql || c.name != "" && c.name == key.name }) {
			b.unselected = append(b.unselected, key)
		}
	}
	b.grouping, b.rolledUp, b.scope.columns = " GROUP BY "+list(sqlOf(b.unselected))+" WITH ROLLUP", true, nil
}

// subtotalKey returns the nth key in a form that PostgreSQL 15 gets right. It forgets that a
// subtotal makes a key NULL, and so goes on taking the key for equal to a constant or to
// another key, wherever a condition, a derived table or folding has said that it is.
func (g *generator) subtotalKey(b *block, key column, n int) column {
	rows := *b.scope.rows
	if key.stored && !b.mayEquate(key) {
		return key
	}
	if key.name != "" {
		return column{sql: "coalesce(" + list(slices.Repeat([]string{key.sql}, n+1)) + ")", typ: key.typ, local: true}
	}
	// It also takes two copies of a key's subquery for different expressions.
	defer func(literal bool) { g.literal = literal }(g.literal)
	g.literal, rows.flat, rows.outer = true, true, nil
	value := g.expr(rows, key.typ, 2)
	tests := slices.Repeat([]string{pick(&g.dice, filter(rows.columns, func(c column) bool { return c.typ != wholeRow })).sql + " IS NOT NULL"}, n+1)
	return column{sql: "(CASE WHEN " + strings.Join(tests, " AND ") + " THEN " + value + " END)", typ: key.typ, local: true}
}

// mayEquate reports whether the block's conditions might mention a table's column.
func (b *block) mayEquate(c column) bool {
	conditions := b.source.sql + " " + strings.Join(b.where, " ")
	return strings.Contains(conditions, c.sql) || regexp.MustCompile(`NATURAL|[ (]`+c.name+`\b`).MatchString(conditions)
}

// groupingSets writes a GROUP BY list in which each key stands at least once.
func (g *generator) groupingSets(keys []string) string {
	split := g.below(len(keys))
	switch g.weighted(5, 3, 4, onlyIf(split > 0, 3), onlyIf(split > 0, 2), onlyIf(split > 0, 2)) {
	case 0:
		return "ROLLUP (" + list(keys) + ")"
	case 1:
		return "CUBE (" + list(keys) + ")"
	case 3:
		return list(keys[:split]) + ", " + g.groupingSets(keys[split:])
	case 4:
		return "ROLLUP ((" + list(keys[:split]) + "), (" + list(keys[split:]) + "))"
	case 5:
		return "GROUPING SETS (ROLLUP (" + list(keys[:split]) + "), CUBE (" + list(keys[split:]) + "))"
	}
	sets := []string{"(" + list(keys[split:]) + ")", "(" + list(keys[:split]) + ")"}
	if g.chance(50) {
		sets = append(sets, "("+list(shuffled(&g.dice, keys)[:g.below(len(keys)+1)])+")")
	}
	return "GROUPING SETS (" + list(sets) + ")"
}
