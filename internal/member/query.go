package member

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// Query is a Select that its member can compute. It is immutable. Its
// conditions are written anew for each run, since their form depends on the
// constants' values.
type Query struct {
	m *Member
	s Select
	// types are those of the result, and stored those as which it decodes.
	types, stored []value.Type
	// list is the select list, unless that may hold arguments.
	list []string
	keys []Operand
	// lookup is set when it may stay prepared in a member that otherwise inlines values.
	lookup bool
	// also lists further conditions, which are always true.
	also []string
}

// Render checks that the member can compute s.
func (m *Member) Render(s *Select) (*Query, error) {
	q := &Query{m: m, s: *s}
	q.s.Grouped = s.Grouped || len(s.Aggregates) > 0
	if len(s.From) == 0 {
		return nil, m.Wrap(errors.New("a read needs a table"))
	}
	r := m.renderer(s.From, nil)
	for _, e := range s.Output {
		q.types = append(q.types, e.Type)
	}
	for _, a := range s.Aggregates {
		q.types = append(q.types, a.Type)
	}
	for _, o := range r.outputs(&q.s) {
		q.stored = append(q.stored, o.t)
		if q.fixedList() {
			q.list = append(q.list, o.sql)
		}
	}
	for _, e := range s.Keys {
		o, ok := r.operand(e)
		if !ok || e.BareColumn() == nil || o.Equal == "" {
			r.refuse("look up", e)
		}
		q.keys = append(q.keys, o)
	}
	if q.write(r, always, nil); r.err != nil {
		return nil, m.Wrap(r.err)
	}
	q.lookup = m.pool.PrepareLookups && q.byIntegers()
	return q, nil
}

func (q *Query) fixedList() bool {
	return !q.s.Grouped && !slices.ContainsFunc(q.s.From, func(f From) bool { return f.Table.HasComputed() })
}

// Types are the types of the result's columns.
func (q *Query) Types() []value.Type { return q.types }

// SQL is the statement that Run sends, with a placeholder for the keys.
func (q *Query) SQL(env *expr.Env) string { return q.FencedSQL(env, nil) }

// FencedSQL is SQL for a run with a fence.
func (q *Query) FencedSQL(env *expr.Env, fence Fence) string {
	r := q.renderer(env)
	keys := always
	if len(q.keys) > 0 {
		names := make([]string, len(q.keys))
		for i, o := range q.keys {
			if names[i] = o.Probe; o.Probe == "" || o.Slack != 0 {
				names[i] = o.Equal
			}
		}
		if keys = strings.Join(names, ", "); len(names) > 1 {
			keys = "(" + keys + ")"
		}
		keys += " IN (<keys>)"
	}
	sql, _ := r.params.resolve(r.d, q.write(r, keys, fence))
	if r.err != nil {
		return "-- " + r.err.Error()
	}
	return sql
}

func (q *Query) renderer(env *expr.Env) *renderer {
	if env == nil {
		env = &expr.Env{}
	}
	return q.m.renderer(q.s.From, env)
}

func (r *renderer) refuse(verb string, e *expr.Expr) {
	r.fail(fmt.Errorf("cannot %s %s there exactly", verb, e.Format(r.columnName)))
}

func (r *renderer) columnName(index int) string {
	c, _, _ := r.column(index)
	return c.Name
}

func (r *renderer) outputs(s *Select) []output {
	var list []output
	for _, e := range s.Output {
		var o output
		var ok bool
		if s.Grouped {
			o, ok = r.group(e)
		} else if c, ref, found := r.column(e.Index); found && e.Op == expr.OpColumn {
			o, ok = output{r.d.Read(c, ref), c.Type}, true
		}
		if !ok {
			r.refuse("select", e)
		}
		list = append(list, o)
	}
	for _, a := range s.Aggregates {
		o, ok := r.aggregate(a)
		if !ok {
			r.fail(fmt.Errorf("cannot compute %s there exactly", a.Name))
		}
		list = append(list, o)
	}
	return list
}

// write gives the statement, with marks for its arguments.
func (q *Query) write(r *renderer, keys string, fence Fence) string {
	s := &q.s
	list := slices.Clip(q.list)
	if !q.fixedList() {
		for _, o := range r.outputs(s) {
			list = append(list, o.sql)
		}
	}
	switch {
	case fence != nil:
		list = append(list, "NULL")
	case len(list) == 0 && s.Grouped:
		list = append(list, "count(*)")
	case len(list) == 0:
		list = append(list, "1")
	}
	sql := "SELECT " + strings.Join(list, ", ") + " FROM " + r.tables()
	for _, cond := range q.also {
		keys = and(keys, cond)
	}
	if where := and(keys, r.conditions(s.Where, Superset), r.sortChecks(s)); where != always {
		sql += " WHERE " + where
	}
	tail := r.arrangement(s, list) + r.limit(s.Limit) + lockClause(q.m.Syntax, s.Lock)
	if fence == nil {
		return sql + tail
	}
	if tail != "" || s.Grouped {
		r.fail(errors.New("a read with grouping, an order or a limit cannot be fenced"))
	}
	entries := fence.SQL(func(v value.Value) string { return r.d.Value(&r.params, v) })
	branch := "SELECT " + strings.Repeat("NULL, ", len(q.list)) + "entry FROM (" + entries + ") f"
	if q.m.Syntax == syntax.MySQL {
		// A limit within the fence would have it copied to a temporary table.
		branch = "(" + branch + " LIMIT " + strconv.Itoa(fence.Allowance().Entries+1) + ")"
	}
	return sql + " UNION ALL " + branch
}

func (r *renderer) tables() string {
	sql := ""
	for i, f := range r.from {
		table := r.tableName(f.Table) + " " + alias(i)
		switch {
		case i == 0 && (f.Left || len(f.On) > 0):
			r.fail(errors.New("the first table of a read has nothing to join"))
		case i == 0:
			sql = table
		case f.Left:
			sql += " LEFT JOIN " + table + " ON " + r.conditions(f.On, Exact)
		default:
			// Not CROSS JOIN, which fixes the order of tables in SQLite.
			sql += " JOIN " + table + " ON " + r.conditions(f.On, Superset)
		}
	}
	return sql
}

func (r *renderer) conditions(all []*expr.Expr, least Fit) string {
	parts := make([]string, len(all))
	for i, e := range all {
		var fit Fit
		if parts[i], fit = r.condition(e, true); fit < least {
			r.refuse("test", e)
		}
	}
	return and(parts...)
}

// arrangement writes GROUP BY and ORDER BY.
func (r *renderer) arrangement(s *Select, list []string) string {
	var groups, order []string
	if s.Grouped {
		for i := range s.Output {
			groups = append(groups, strconv.Itoa(i+1))
		}
	}
	for _, key := range s.Order {
		for _, item := range r.sortItems(key) {
			if i := slices.Index(list, item.sql); s.Grouped && i >= 0 {
				item.sql = strconv.Itoa(i + 1)
			} else if s.Grouped {
				// It follows from the groups, but members do not see that.
				groups = append(groups, item.sql)
			}
			order = append(order, item.sql+item.direction)
		}
	}
	return clause(" GROUP BY ", groups) + clause(" ORDER BY ", order)
}

func clause(keyword string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return keyword + strings.Join(items, ", ")
}

type sortItem struct{ sql, direction string }

// sortItems says where NULLs go only where that matters, so that an index can
// give the order.
func (r *renderer) sortItems(key expr.SortKey) []sortItem {
	o, ok := r.sortKey(key.Expr)
	if !ok {
		r.refuse("sort by", key.Expr)
	}
	o = r.unchecked(o)
	descending := map[bool]string{true: " DESC"}
	item, rules := sortItem{o.Sort, descending[key.Desc]}, r.d.Rules()
	switch {
	case o.NotNull || key.NullsFirst == (rules.NullsLow != key.Desc):
	case !rules.NullsClause:
		return []sortItem{{"(" + o.Present + " IS NULL)", descending[key.NullsFirst]}, item}
	case key.NullsFirst:
		item.direction += " NULLS FIRST"
	default:
		item.direction += " NULLS LAST"
	}
	return []sortItem{item}
}

// limit is written as a number, since the best plan depends on it.
func (r *renderer) limit(e *expr.Expr) string {
	if e == nil {
		return ""
	}
	v := r.constant(e)
	if v.IsNull() {
		return ""
	}
	if v.Int < 0 {
		r.fail(errors.New("LIMIT must not be negative"))
	}
	return " LIMIT " + strconv.FormatInt(v.Int, 10)
}

// lockClause is empty for SQLite, where a transaction that read a row cannot
// write once another has.
func lockClause(d syntax.Dialect, l syntax.Lock) string {
	sql := " FOR UPDATE "
	switch {
	case l == syntax.Lock{} || d == syntax.SQLite:
		return ""
	case l.Shared && d == syntax.MySQL:
		sql = " LOCK IN SHARE MODE "
	case l.Shared:
		sql = " FOR SHARE "
	}
	return strings.TrimRight(sql+l.Wait, " ")
}
