package sqlgen

import "strings"

// over writes a window. "peers" may order with ties, and "total" may not.
// "frame" and "rows" are the same with a frame, which only "rows" may count in
// rows.
func (g *generator) over(s scope, kind string) string {
	defer g.enter("over")()
	s.flat = s.flat || !g.chance(g.inPostgres(30))
	var clauses, order []string
	for range 2 {
		g.maybe("partition", 35, func() { order = append(order, g.own(s, g.typeIn(s, keyTypes), g.below(2))) })
	}
	if order != nil {
		clauses, order = []string{"PARTITION BY " + list(order)}, nil
	}
	// An offset in a RANGE needs one key, and a number.
	measured := kind == "frame" && g.chance(25)
	if measured {
		order = []string{g.sortKey(g.own(s, g.typeIn(s, []typ{integer, decimal}), 0))}
	}
	for range onlyIf(!measured, 2) {
		g.maybe("order", 50, func() { order = append(order, g.sortKey(g.own(s, g.typeIn(s, keyTypes), g.below(2)))) })
	}
	total := kind == "total" || kind == "rows"
	if total {
		order = append(order, each(sqlOf(s.key), g.sortKey)...)
	}
	if order == nil && kind == "peers" && !g.postgres() {
		order = []string{g.own(s, integer, 0)}
	}
	if order != nil {
		clauses = append(clauses, "ORDER BY "+list(order))
		if measured || (kind == "frame" || kind == "rows") && g.chance(60) {
			clauses = append(clauses, g.frame(total, measured))
		}
	}
	sql := "(" + strings.Join(clauses, " ") + ")"
	if g.chance(15) {
		name := g.name("w")
		*g.namedWindows, sql = append(*g.namedWindows, name+" AS "+sql), name
	}
	return " OVER " + sql
}

func (g *generator) frame(total, measured bool) string {
	unit := []string{"RANGE", "ROWS", "GROUPS"}[g.weighted(2, onlyIf(total, 8), onlyIf(g.postgres() && !measured, 2))]
	bounds := []string{"UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"}
	if measured || unit != "RANGE" {
		bounds = []string{bounds[0], "2 PRECEDING", "1 PRECEDING", bounds[1], "1 FOLLOWING", "3 FOLLOWING", bounds[2]}
	}
	start := g.below(len(bounds) - 1)
	sql := unit + " BETWEEN " + bounds[start] + " AND " + pick(&g.dice, bounds[max(start, 1):])
	if g.chance(g.inPostgres(25)) {
		sql += " EXCLUDE " + g.word("CURRENT ROW", "GROUP", "TIES", "NO OTHERS")
	}
	return sql
}

// windowed writes a call of a window function, if one has the type.
func (g *generator) windowed(s scope, t typ) string {
	section := "window"
	if s.key != nil && g.chance(50) {
		section = "positional"
	}
	g.namedWindows, s.windows = s.windows, nil
	// MariaDB 10.11 can crash on a correlated subquery among a window function's arguments.
	s.flat = s.flat || !g.postgres()
	if sql, ok := g.apply(section, s, t, 2); ok {
		return sql
	}
	return g.leaf(s, t)
}
