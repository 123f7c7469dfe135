package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// request says what a query must be like.
type request struct {
	outer []column
	// types are those of its columns; nil leaves them open.
	types     []typ
	outermost bool
	// branch is set for an operand of a set operation.
	branch bool
	// single asks for at most one row, and unlimited for no LIMIT.
	single, unlimited bool
	// sorted asks for a total order.
	sorted bool
	// quantified is set for the operand of IN, ANY or ALL in the mysql dialect.
	// MariaDB allows no LIMIT there, and compares a window function's result
	// before it has computed it.
	quantified bool
}

// block is a SELECT in the making.
type block struct {
	request
	source         relation
	scope          scope
	where          []string
	grouping       string
	distinct       string
	items, windows []string
	columns        []column
	// plain is set while any type can be selected: nothing compares the columns.
	plain bool
	// lone is set if it has one row, and expanded once a function in its select list returns rows.
	lone, expanded bool
	// rolledUp is set for WITH ROLLUP, and unselected then has the keys that are no item yet.
	rolledUp   bool
	unselected []column
}

func (g *generator) selection(r request) relation {
	defer g.enter("select")()
	b := &block{request: r}
	if g.chance(onlyIf(g.target != nil, 20)) {
		b.source = g.derived(g.name("r"), r.outer)
	} else {
		b.source, b.where = g.from(r.outer)
	}
	b.scope = scope{columns: b.source.columns, outer: r.outer, key: b.source.key}
	for _, c := range b.source.star {
		if len(named(b.source.star, c.name)) == 1 && (c.local || len(b.source.star) < 8) {
			b.scope.columns = append(slices.Clip(b.scope.columns), column{sql: c.name, name: c.name, typ: c.typ, local: true})
		}
	}
	g.restrict(b)
	g.maybe("group", 28+onlyIf(r.single, 35), func() { g.group(b) })
	// MariaDB gets many window functions wrong in grouped queries and in set
	// operations, where MySQL 8.4 agrees with us.
	windowed := g.postgres() || b.scope.rows == nil && !r.branch && !r.quantified
	g.maybe("windows", onlyIf(!b.lone && windowed, 15), func() { b.scope.windows = &b.windows })
	sorted := g.chance(12+onlyIf(r.outermost, 30)) && !r.unlimited && !r.quantified || r.single || r.sorted
	// MariaDB allows no ORDER BY after WITH ROLLUP.
	sorted = sorted && !b.lone && !b.rolledUp
	b.plain = !sorted && !r.branch
	if g.chance(10) && comparableTypes(r.types) && !b.rolledUp {
		b.distinct, b.plain = "DISTINCT ", false
	}
	g.selectList(b)
	var order string
	tied := g.chance(8) && sorted && b.distinct == "" && !r.single && !r.sorted && (g.postgres() || r.outermost && b.scope.windows == nil)
	switch {
	case tied:
		order = g.withTies(b)
	case sorted:
		order = g.orderBy(b)
	}
	return relation{sql: b.sql() + order, columns: b.columns, ordered: sorted && !tied, tied: tied}
}

func comparableTypes(wanted []typ) bool {
	return !slices.ContainsFunc(wanted, func(t typ) bool { return !slices.Contains(keyTypes, t) })
}

func (b *block) sql() string {
	sql := "SELECT " + b.distinct + list(b.items) + " FROM " + b.source.sql
	if b.where != nil {
		sql += " WHERE " + strings.Join(b.where, " AND ")
	}
	sql += b.grouping
	if b.windows != nil {
		sql += " WINDOW " + list(b.windows)
	}
	return sql
}

func (g *generator) restrict(b *block) {
	g.maybe("correlation", onlyIf(b.outer != nil, 65), func() {
		b.where = append(b.where, g.condition(b.outer, b.source.columns, nil))
	})
	for _, percent := range []int{50, 12} {
		g.maybe("where", percent, func() { b.where = append(b.where, g.expr(b.scope, boolean, 1+g.below(3))) })
	}
}

func (g *generator) group(b *block) {
	rows := b.scope
	if !g.postgres() {
		// MariaDB 10.11 crashed on a subquery with an outer column in an aggregate.
		rows.outer = nil
	}
	var keys []column
	for _, percent := range []int{70 - onlyIf(b.single, 55), 30, 10} {
		g.maybe("key", percent, func() { keys = append(keys, g.groupingKey(rows)) })
	}
	b.scope = (scope{columns: keys, outer: b.outer, key: keys, rows: &rows})
	if b.lone = keys == nil; !b.lone {
		b.grouping = " GROUP BY " + list(sqlOf(keys))
		g.maybe("subtotals", onlyIf(g.postgres() || b.outermost, 25), func() { g.subtotals(b) })
	}
	g.maybe("having", 30, func() {
		s := b.scope
		if !g.postgres() {
			// MariaDB finds no computed key in HAVING, and crashed on a subquery there.
			s.columns, s.flat = filter(s.columns, func(c column) bool { return !c.local }), true
		}
		b.grouping += " HAVING " + g.expr(s, boolean, 2)
	})
}

func (g *generator) groupingKey(s scope) column {
	if plain := ofTypes(s.columns, groupedTypes...); plain != nil && !g.chance(25) {
		return pick(&g.dice, plain)
	}
	// Two placeholders are never the same expression.
	defer func(literal bool) { g.literal = literal }(g.literal)
	g.literal, s.flat, s.outer = true, !g.chance(g.inPostgres(50)), nil
	t := g.typeIn(s, groupedTypes)
	return column{sql: g.own(s, t, 2), typ: t, local: true}
}

func (g *generator) selectList(b *block) {
	if g.chance(6) && b.outermost && b.plain && b.scope.rows == nil {
		b.items = []string{"*"}
		return
	}
	for _, t := range b.types {
		g.selectItem(b, []typ{t})
	}
	among := groupedTypes
	if b.plain && (g.postgres() || b.outermost) {
		among = allTypes
	}
	for _, percent := range []int{100, 80, 50, 25}[:onlyIf(b.types == nil, 4)] {
		g.maybe("column", percent, func() { g.selectItem(b, among) })
	}
}

func (g *generator) selectItem(b *block, among []typ) {
	defer g.enter("select item")()
	s, stock := b.scope, b.scope
	if s.rows != nil {
		stock = *s.rows
	}
	var c column
	switch plain := ofTypes(s.columns, among...); {
	case s.rows != nil && s.key == nil && b.items == nil:
		// Without an aggregate the query would not be grouped.
		c.typ = g.typeIn(stock, among)
		c.sql = g.aggregated(s, c.typ)
	case len(b.unselected) > 0 && !g.chance(25):
		c, b.unselected = b.unselected[0], b.unselected[1:]
	case s.windows != nil && !g.postgres() && g.chance(50):
		// MariaDB often computes an expression before the window function in it,
		// so there the call is a whole item.
		c.typ = g.typeIn(stock, among)
		c.sql = g.windowed(s, c.typ)
	case g.chance(g.inPostgres(3)) && (!b.lone || !b.single && !b.sorted) && g.hasSets(among):
		c, b.expanded = g.setItem(s, among), true
	case plain != nil && !g.chance(50+onlyIf(s.windows != nil, 25)):
		c = pick(&g.dice, plain)
	default:
		c.typ = g.typeIn(stock, among)
		c.sql = g.expr(s, c.typ, g.below(4))
	}
	if b.branch && c.typ == decimal {
		c.sql, c.name = "round("+c.sql+", 2)", ""
	}
	item := c.sql
	// The servers name a column after its text, and cut long names short.
	unnamed := b.outermost && b.plain && (g.postgres() || len(item) < 60 && !strings.ContainsAny(item, "\x00😀"))
	if keep := c.name != "" && named(b.columns, c.name) == nil; !keep && !unnamed || g.chance(40) {
		c.name = g.name("c")
		item += " AS " + c.name
	}
	b.items, b.columns = append(b.items, item), append(b.columns, c)
}

// aggregated writes an expression with an aggregate of the scope's own rows.
func (g *generator) aggregated(s scope, t typ) string {
	if sql, ok := g.apply("aggregate", *s.rows, t, 2); ok {
		return sql
	}
	return "(CASE WHEN count(*) > 1 THEN " + g.expr(s, t, 1) + " END)"
}

// orderBy writes a total order, with DISTINCT ON or a LIMIT that rests on it.
func (g *generator) orderBy(b *block) string {
	defer g.enter("order by")()
	var keys []string
	if b.distinct == "" {
		s := b.scope
		if !g.postgres() {
			s.outer = nil
		}
		g.maybe("key", 40, func() { keys = append(keys, g.own(s, g.typeIn(s, keyTypes), g.below(3))) })
		if g.chance(g.inPostgres(30)) && keys != nil {
			b.distinct = "DISTINCT ON (" + keys[0] + ") "
		}
		// In ORDER BY, a bare name may mean a selected column instead.
		if b.scope.key != nil && !b.expanded && !slices.ContainsFunc(b.scope.key, func(c column) bool { return c.sql == c.name }) && g.chance(50) {
			return " ORDER BY " + list(each(append(keys, sqlOf(b.scope.key)...), g.sortKey)) + g.limit(b.request)
		}
	}
	return g.orderByAll(keys, b.columns) + g.limit(b.request)
}

// withTies writes an order that leaves ties, and a limit that keeps all of them.
func (g *generator) withTies(b *block) string {
	defer g.enter("with ties")()
	s := b.scope
	if !g.postgres() {
		s.outer = nil
	}
	var keys []string
	for _, percent := range []int{100, 30} {
		g.maybe("key", percent, func() { keys = append(keys, g.sortKey(g.own(s, g.typeIn(s, keyTypes), g.below(2)))) })
	}
	return " ORDER BY " + list(keys) + " FETCH FIRST " + g.word("1 ROW", "2 ROWS", "3 ROWS", "ROW", "0 ROWS") + " WITH TIES"
}

// orderByAll leaves no ties but between rows that look alike.
func (g *generator) orderByAll(first []string, columns []column) string {
	var keys []string
	for i, c := range columns {
		keys = append(keys, g.word(fmt.Sprint(i+1), c.name))
	}
	return " ORDER BY " + list(each(append(first, shuffled(&g.dice, keys)...), g.sortKey))
}

func (g *generator) limit(r request) (sql string) {
	defer g.enter("limit")()
	switch {
	case r.single:
		sql = " LIMIT 1"
	case g.chance(90 - onlyIf(r.outermost, 40)):
		sql = " LIMIT " + g.constant(integer, g.word("1", "2", "3", "3", "5", "10", "10", "0"))
	}
	if g.chance(20) && (sql != "" || g.postgres()) {
		sql += " OFFSET " + g.constant(integer, g.word("1", "2", "0"))
	}
	return sql
}
