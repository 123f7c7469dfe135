package sqlgen

import (
	"slices"
	"strings"

	"github.com/lib/pq"
)

// expr writes an expression that can stand as any operand.
func (g *generator) expr(s scope, t typ, depth int) string {
	defer g.enter(string(t))()
	stocked := len(ofTypes(s.columns, t)) > 0
	section, inner := "scalar", s
	switch g.weighted(2+onlyIf(stocked, 8), onlyIf(depth > 0, 7+onlyIf(t == boolean, 60)), onlyIf(s.rows != nil, 14), onlyIf(s.windows != nil, g.inPostgres(14))) {
	case 0:
		return g.leaf(s, t)
	case 2:
		section, inner, depth = "aggregate", *s.rows, 2
	case 3:
		return g.windowed(s, t)
	}
	sql, ok := g.apply(section, inner, t, depth)
	switch {
	case !ok:
		return g.leaf(s, t)
	case section == "scalar" && !enclosed(sql):
		return "(" + sql + ")"
	case section == "aggregate":
		s.markRead()
	}
	return sql
}

// enclosed reports whether sql is one call, or one pair of parentheses.
func enclosed(sql string) bool {
	depth, rest := 0, strings.TrimLeft(sql, "abcdefghijklmnopqrstuvwxyz_CAST")
	for i, c := range rest {
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			return i > 0 && i == len(rest)-1
		}
	}
	return false
}

func (g *generator) leaf(s scope, t typ) string {
	own, outer := ofTypes(s.columns, t), ofTypes(s.outer, t)
	testable := ofTypes(s.columns, orderedTypes...)
	switch g.weighted(onlyIf(own != nil, 16), onlyIf(outer != nil, 5), 2, onlyIf(t == boolean && testable != nil, 30)) {
	case 0:
		s.markRead()
		return pick(&g.dice, own).sql
	case 1:
		return pick(&g.dice, outer).sql
	case 3:
		s.markRead()
		c := pick(&g.dice, testable)
		return "(" + c.sql + " " + g.comparison() + " " + g.constant(c.typ, g.valueOrNull(c.typ)) + ")"
	}
	return g.typedConstant(t)
}

// own writes an expression that reads its own query's rows. Any other would
// give an aggregate to an outer query, or be taken for a column's position.
func (g *generator) own(s scope, t typ, depth int) string {
	s.read = new(bool)
	sql := g.expr(s, t, depth)
	switch {
	case *s.read:
		return sql
	case len(s.columns) == 0:
		return "coalesce(" + sql + ")"
	}
	return "(CASE WHEN " + pick(&g.dice, s.columns).sql + " IS NOT NULL THEN " + sql + " END)"
}

// typeIn picks one of some types, and mostly one that a column has.
func (g *generator) typeIn(s scope, among []typ) typ {
	if stocked := typesOf(ofTypes(s.columns, among...)); len(stocked) > 0 && !g.chance(15) {
		return pick(&g.dice, stocked)
	}
	return pick(&g.dice, filter(among, func(t typ) bool { return t.castName(g.Dialect) != "" }))
}

func (g *generator) comparison() string {
	return g.word("=", "=", "=", "<>", "<>", "<", "<=", ">", ">=")
}

// link writes a condition between two sets of columns, which is mostly an
// equality that some rows meet.
func (g *generator) link(left, right []column) string {
	defer g.enter("link")()
	kinds := [][]typ{{integer}, {text}, {integer, big, decimal, numeric, float}, {date, stamp, instant}, {text, folded}}
	kind := kinds[g.weighted(12, 4, 3, 2, 1)]
	if g.chance(15) {
		kind = []typ{g.typeIn(scope{columns: right}, orderedTypes)}
	}
	for _, kind := range [][]typ{kind, {integer}, {text}} {
		if l, r := ofTypes(left, kind...), ofTypes(right, kind...); l != nil && r != nil {
			return "(" + strings.Join(shuffled(&g.dice, []string{pick(&g.dice, l).sql, pick(&g.dice, r).sql}), " = ") + ")"
		}
	}
	return "(" + g.own(scope{columns: left, flat: true}, integer, 0) + " = " + g.own(scope{columns: right, flat: true}, integer, 0) + ")"
}

func (g *generator) valueOrNull(t typ) string {
	if g.chance(4) {
		return null
	}
	return g.value(types[t].values)
}

// constant writes a literal or a placeholder that takes its type from its context.
func (g *generator) constant(t typ, value string) string {
	if g.chance(50) && !g.literal {
		return g.placeholder(t.argument(value))
	}
	return t.literal(g.Dialect, value)
}

func (g *generator) constants(t typ) string {
	items := make([]string, 1+g.below(4))
	for i := range items {
		items[i] = g.constant(t, g.valueOrNull(t))
	}
	return list(items)
}

// typedConstant writes a constant that has its type in any context.
func (g *generator) typedConstant(t typ) string {
	if t == pair || t == wholeRow {
		return "ROW(CAST(" + g.typedConstant(integer) + " AS integer), " + g.typedConstant(text) + ")"
	}
	value := g.valueOrNull(t)
	sql := g.constant(t, value)
	plain := value != null && !placeholders.MatchString(sql)
	switch {
	case plain && slices.Contains([]typ{boolean, integer, decimal}, t):
		if value[0] == '-' {
			return "(" + sql + ")"
		}
		return sql
	case plain && t == date:
		return "DATE " + sql
	case plain && t == interval:
		return "INTERVAL " + sql
	case !plain || t != text || g.postgres():
		sql = "CAST(" + sql + " AS " + t.castName(g.Dialect) + ")"
	}
	if t == text && !g.postgres() {
		return "(" + sql + codePoints + ")"
	}
	return sql
}

// array writes the operand of ANY or ALL. It is never empty: PostgreSQL 15 plans
// as if the comparison were NULL for NULL even then, and gets outer joins wrong.
func (g *generator) array(t typ) string {
	values := make([]string, 1+g.below(4))
	for i := range values {
		values[i] = g.valueOrNull(t)
	}
	if !g.literal {
		return g.placeholder(pq.Array(each(values, t.argument)))
	}
	if (t == integer || t == decimal) && values[0] != null {
		return "ARRAY[" + list(values) + "]"
	}
	return text.literal(Postgres, must(pq.Array(each(values, t.argument)).Value()).(string))
}

// arrayOperand writes an array that ANY or ALL cannot take for a subquery.
func (g *generator) arrayOperand(s scope, t typ, depth int) string {
	sql := g.expr(s, t, depth)
	if bare := strings.TrimLeft(sql, "("); strings.HasPrefix(bare, "SELECT") || strings.HasPrefix(bare, "WITH") {
		return "coalesce(" + sql + ")"
	}
	return sql
}

// sortKey adds a direction to an expression.
func (g *generator) sortKey(sql string) string {
	sql += g.word("", "", " DESC", " ASC", " DESC")
	if g.chance(g.inPostgres(25)) {
		sql += g.word(" NULLS FIRST", " NULLS LAST")
	}
	return sql
}

func (g *generator) aggregateFilter(s scope) (sql string) {
	s.rows, s.columns = nil, filter(s.columns, func(c column) bool { return !strings.HasPrefix(c.sql, "grouping(") })
	g.maybe("filter", g.inPostgres(20), func() { sql = " FILTER (WHERE " + g.expr(s, boolean, 1) + ")" })
	return sql
}
