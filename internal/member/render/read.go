package render

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// Read is a Select that its member can compute. It is immutable. Its
// conditions are written anew for each run, since their form depends on the
// constants' values.
type Read struct {
	target Target
	s      Select
	// types are those of the result, and stored those as which it decodes.
	types, stored []value.Type
	// list is the select list, unless that may hold arguments.
	list []string
	keys []Operand
	// also lists further conditions, which are always true.
	also []string
}

// Read checks that the member can compute s.
func (t Target) Read(s *Select) (*Read, error) {
	q := &Read{target: t, s: *s}
	q.s.Grouped = s.Grouped || len(s.Aggregates) > 0
	if len(s.From) == 0 {
		return nil, errors.New("a read needs a table")
	}
	r := t.Renderer(s.From, nil)
	for _, e := range s.Output {
		q.types = append(q.types, e.Type)
	}
	for _, a := range s.Aggregates {
		q.types = append(q.types, a.Type)
	}
	for _, o := range r.outputs(&q.s) {
		q.stored = append(q.stored, o.t)
		if q.FixedList() {
			q.list = append(q.list, o.sql)
		}
	}
	for _, e := range s.Keys {
		o, ok := r.Operand(e)
		if !ok || e.BareColumn() == nil || o.Equal == "" {
			r.Refuse("look up", e)
		}
		q.keys = append(q.keys, o)
	}
	q.write(r, Always, nil)
	if r.Err != nil {
		return nil, r.Err
	}
	return q, nil
}

// FixedList reports whether the result is only columns of tables, so that no argument can change the select list.
func (q *Read) FixedList() bool {
	return !q.s.Grouped && !slices.ContainsFunc(q.s.From, func(f From) bool { return f.Table.HasComputed() })
}

// Types are the types of the result's columns.
func (q *Read) Types() []value.Type { return q.types }

// Stored are the types as which the result's columns decode.
func (q *Read) Stored() []value.Type { return q.stored }

// Limited reports whether the read has a LIMIT.
func (q *Read) Limited() bool { return q.s.Limit != nil }

// Tables lists those that q reads.
func (q *Read) Tables() []*schema.Table {
	tables := make([]*schema.Table, len(q.s.From))
	for i, f := range q.s.From {
		tables[i] = f.Table
	}
	return tables
}

// OutputName names the result's i-th column in an error.
func (q *Read) OutputName(i int) string {
	if i >= len(q.s.Output) {
		return "an aggregate"
	}
	return q.s.Output[i].Format(q.renderer(nil).ColumnName)
}

// BareOutput returns the name of the table's column, if the result's i-th is one that is selected as it is.
func (q *Read) BareOutput(i int) (name string, ok bool) {
	c, ref, _ := q.renderer(nil).Column(q.s.Output[i].Index)
	return c.Name, ref == q.list[i]
}

// Also returns q with one more condition, which must be true of every row.
func (q *Read) Also(condition string) *Read {
	also := *q
	also.also = []string{condition}
	return &also
}

// Unlocked returns q without its lock.
func (q *Read) Unlocked() *Read {
	unlocked := *q
	unlocked.s.Lock = syntax.Lock{}
	return &unlocked
}

// Branch is a query that a read carries as a UNION ALL branch, so that both see one state.
type Branch interface {
	// SQL is a SELECT of one text column, named entry, that is never NULL. It calls arg
	// for each value, in order of appearance, to get its placeholder.
	SQL(arg func(value.Value) string) string
	// MostRows is how many of its rows are of any use.
	MostRows() int
}

// Text is the statement for one chunk from Split, or for nil keys. branch may be nil.
func (q *Read) Text(env *expr.Env, keys *value.Batch, branch Branch) (Text, error) {
	r := q.renderer(env)
	return r.Finish(q.write(r, q.matching(r, keys), branch))
}

// SQL is Text for EXPLAIN, with a placeholder for the keys.
func (q *Read) SQL(env *expr.Env) string { return q.BranchedSQL(env, nil) }

// BranchedSQL is SQL for a read that carries a branch.
func (q *Read) BranchedSQL(env *expr.Env, branch Branch) string {
	r := q.renderer(env)
	keys := Always
	if len(q.keys) > 0 {
		names := make([]string, len(q.keys))
		for i, o := range q.keys {
			names[i] = o.Probe
			if o.Probe == "" || o.Slack != 0 {
				names[i] = o.Equal
			}
		}
		keys = strings.Join(names, ", ")
		if len(names) > 1 {
			keys = "(" + keys + ")"
		}
		keys += " IN (<keys>)"
	}
	sql, _ := r.Params.resolve(r.Dialect, q.write(r, keys, branch))
	if r.Err != nil {
		return "-- " + r.Err.Error()
	}
	return sql
}

func (q *Read) renderer(env *expr.Env) *Renderer {
	if env == nil {
		env = &expr.Env{}
	}
	return q.target.Renderer(q.s.From, env)
}

func (r *Renderer) Refuse(verb string, e *expr.Expr) {
	r.Fail(fmt.Errorf("cannot %s %s there exactly", verb, e.Format(r.ColumnName)))
}

func (r *Renderer) ColumnName(index int) string {
	c, _, _ := r.Column(index)
	return c.Name
}

func (r *Renderer) outputs(s *Select) []output {
	var list []output
	for _, e := range s.Output {
		var o output
		var ok bool
		if s.Grouped {
			o, ok = r.group(e)
		} else if c, ref, found := r.Column(e.Index); found && e.Op == expr.OpColumn {
			o, ok = output{r.Dialect.Read(c, ref), c.Type}, true
		}
		if !ok {
			r.Refuse("select", e)
		}
		list = append(list, o)
	}
	for _, a := range s.Aggregates {
		o, ok := r.aggregate(a)
		if !ok {
			r.Fail(fmt.Errorf("cannot compute %s there exactly", a.Name))
		}
		list = append(list, o)
	}
	return list
}

// write gives the statement, with marks for its arguments.
func (q *Read) write(r *Renderer, keys string, branch Branch) string {
	s := &q.s
	list := slices.Clip(q.list)
	if !q.FixedList() {
		for _, o := range r.outputs(s) {
			list = append(list, o.sql)
		}
	}
	switch {
	case branch != nil:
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
	if where := and(keys, r.Conditions(s.Where, Superset), r.sortChecks(s)); where != Always {
		sql += " WHERE " + where
	}
	tail := r.arrangement(s, list) + r.limit(s.Limit) + r.lock(s.Lock)
	if branch == nil {
		return sql + tail
	}
	if tail != "" || s.Grouped {
		r.Fail(errors.New("a read with grouping, an order or a limit cannot be fenced"))
	}
	entries := branch.SQL(func(v value.Value) string { return r.Dialect.Value(&r.Params, v) })
	extra := "SELECT " + strings.Repeat("NULL, ", len(q.list)) + "entry FROM (" + entries + ") f"
	if r.Dialect.Rules().LimitsBranch {
		extra = "(" + extra + " LIMIT " + strconv.Itoa(branch.MostRows()+1) + ")"
	}
	return sql + " UNION ALL " + extra
}

func (r *Renderer) tables() string {
	sql := ""
	for i, f := range r.from {
		table := r.TableName(f.Table) + " " + alias(i)
		switch {
		case i == 0 && (f.Left || len(f.On) > 0):
			r.Fail(errors.New("the first table of a read has nothing to join"))
		case i == 0:
			sql = table
		case f.Left:
			sql += " LEFT JOIN " + table + " ON " + r.Conditions(f.On, Exact)
		default:
			// Not CROSS JOIN, which fixes the order of tables in SQLite.
			sql += " JOIN " + table + " ON " + r.Conditions(f.On, Superset)
		}
	}
	return sql
}

func (r *Renderer) Conditions(all []*expr.Expr, least Fit) string {
	parts := make([]string, len(all))
	for i, e := range all {
		var fit Fit
		if parts[i], fit = r.condition(e, true); fit < least {
			r.Refuse("test", e)
		}
	}
	return and(parts...)
}

// arrangement writes GROUP BY and ORDER BY.
func (r *Renderer) arrangement(s *Select, list []string) string {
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
	return Clause(" GROUP BY ", groups) + Clause(" ORDER BY ", order)
}

func Clause(keyword string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return keyword + strings.Join(items, ", ")
}

type sortItem struct{ sql, direction string }

func direction(descending bool) string {
	if descending {
		return " DESC"
	}
	return ""
}

// sortItems says where NULLs go only where that matters, so that an index can
// give the order.
func (r *Renderer) sortItems(key expr.SortKey) []sortItem {
	o, ok := r.sortKey(key.Expr)
	if !ok {
		r.Refuse("sort by", key.Expr)
	}
	o = r.unchecked(o)
	item, rules := sortItem{o.Sort, direction(key.Desc)}, r.Dialect.Rules()
	switch {
	case o.NotNull || key.NullsFirst == (rules.NullsLow != key.Desc):
	case !rules.NullsClause:
		return []sortItem{{"(" + o.Present + " IS NULL)", direction(key.NullsFirst)}, item}
	case key.NullsFirst:
		item.direction += " NULLS FIRST"
	default:
		item.direction += " NULLS LAST"
	}
	return []sortItem{item}
}

// limit is written as a number, since the best plan depends on it.
func (r *Renderer) limit(e *expr.Expr) string {
	if e == nil {
		return ""
	}
	v := r.Constant(e)
	if v.IsNull() {
		return ""
	}
	if v.Int < 0 {
		r.Fail(errors.New("LIMIT must not be negative"))
	}
	return " LIMIT " + strconv.FormatInt(v.Int, 10)
}

func (r *Renderer) lock(l syntax.Lock) string {
	if l == (syntax.Lock{}) {
		return ""
	}
	sql := r.Dialect.Rules().UpdateLock
	if l.Shared {
		sql = r.Dialect.Rules().ShareLock
	}
	if sql == "" || l.Wait == "" {
		return sql
	}
	return sql + " " + l.Wait
}
