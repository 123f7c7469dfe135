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
	sel    Select
	// types are the result's types, and stored are the types as which its columns decode.
	types, stored []value.Type
	// list is the select list. It is nil if the list may hold arguments.
	list []string
	keys []Operand
	// also lists further conditions, which are always true.
	also []string
}

// Read checks that the member can compute s.
func (t Target) Read(s *Select) (*Read, error) {
	read := &Read{target: t, sel: *s}
	read.sel.Grouped = s.Grouped || len(s.Aggregates) > 0
	if len(s.From) == 0 {
		return nil, errors.New("a read needs a table")
	}
	if s.Lock != (syntax.Lock{}) && read.HasSubquery(func(*schema.Subquery) bool { return true }) {
		return nil, errors.New("the rows of a subquery that it runs whole cannot be locked")
	}
	if read.HasSubquery(func(q *schema.Subquery) bool { return q.Correlated && (len(s.From) > 1 || len(s.Keys) != 1) }) {
		return nil, errors.New("it cannot be sent the outer values of a correlated subquery in this place, such as a recursive part")
	}
	r := t.Renderer(s.From, nil)
	for _, e := range s.Output {
		read.types = append(read.types, e.Type)
	}
	for _, a := range s.Aggregates {
		read.types = append(read.types, a.Type)
	}
	for _, o := range r.outputs(&read.sel) {
		read.stored = append(read.stored, o.t)
		if read.FixedList() {
			read.list = append(read.list, o.sql)
		}
	}
	for _, e := range s.Keys {
		o, ok := r.Operand(e)
		if !ok || e.BareColumn() == nil || o.Equal == "" {
			r.Refuse("look up", e)
		}
		read.keys = append(read.keys, o)
	}
	read.write(r, Always, nil)
	if r.Err != nil {
		return nil, r.Err
	}
	return read, nil
}

// FixedList reports whether the result is only columns of tables, so that no argument can change the select list.
func (read *Read) FixedList() bool {
	return !read.sel.Grouped && !slices.ContainsFunc(read.sel.From, func(f From) bool { return f.Table.HasComputed() })
}

// Types returns the types of the result's columns.
func (read *Read) Types() []value.Type { return read.types }

// Stored returns the types as which the result's columns decode.
func (read *Read) Stored() []value.Type { return read.stored }

// Limited reports whether the read has a LIMIT.
func (read *Read) Limited() bool { return read.sel.Limit != nil }

// Tables lists the tables that are read.
func (read *Read) Tables() []*schema.Table {
	tables := make([]*schema.Table, 0, len(read.sel.From))
	for _, f := range read.sel.From {
		tables = append(tables, f.Table.Stored()...)
	}
	return tables
}

// HasSubquery reports whether one of the read's tables is a subquery that passes a test.
func (read *Read) HasSubquery(test func(*schema.Subquery) bool) bool {
	return slices.ContainsFunc(read.sel.From, func(f From) bool { return f.Table.Subquery != nil && test(f.Table.Subquery) })
}

// OutputName names the result's i-th column in an error.
func (read *Read) OutputName(i int) string {
	if i >= len(read.sel.Output) {
		return "an aggregate"
	}
	return read.sel.Output[i].Format(read.renderer(nil).ColumnName)
}

// BareOutput reports whether the result's i-th column is a table's column that is selected
// unchanged, and returns its name.
func (read *Read) BareOutput(i int) (name string, ok bool) {
	c, ref, _ := read.renderer(nil).Column(read.sel.Output[i].Index)
	return c.Name, ref == read.list[i]
}

// Also returns the read with one more condition, which must be true of every row.
func (read *Read) Also(condition string) *Read {
	also := *read
	also.also = []string{condition}
	return &also
}

// Unlocked returns the read without its lock.
func (read *Read) Unlocked() *Read {
	unlocked := *read
	unlocked.sel.Lock = syntax.Lock{}
	return &unlocked
}

// Branch is a query that a read carries as a UNION ALL branch, so that both see one state.
type Branch interface {
	// SQL returns a SELECT of one text column, named entry, that is never NULL. It calls arg for
	// each value, in order of appearance, to get its placeholder.
	SQL(arg func(value.Value) string) string
	// MostRows returns how many of the branch's rows are of any use.
	MostRows() int
}

// Text returns the statement for one chunk from Split, or for nil keys. branch may be nil.
func (read *Read) Text(env *expr.Env, keys *value.Batch, branch Branch) (Text, error) {
	r := read.renderer(env)
	return r.Finish(read.write(r, read.matching(r, keys), branch))
}

// SQL returns the statement as EXPLAIN shows it, with a placeholder for the keys.
func (read *Read) SQL(env *expr.Env) string { return read.BranchedSQL(env, nil) }

// BranchedSQL is like SQL, for a read that carries a branch.
func (read *Read) BranchedSQL(env *expr.Env, branch Branch) string {
	r := read.renderer(env)
	keys := Always
	if read.Correlated() {
		r.outerValues = "<keys>"
	} else if len(read.keys) > 0 {
		names := make([]string, len(read.keys))
		for i, o := range read.keys {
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
	sql, _ := r.Params.resolve(r.Dialect, read.write(r, keys, branch))
	if r.Err != nil {
		return "-- " + r.Err.Error()
	}
	return sql
}

func (read *Read) renderer(env *expr.Env) *Renderer {
	if env == nil {
		env = &expr.Env{}
	}
	return read.target.Renderer(read.sel.From, env)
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
func (read *Read) write(r *Renderer, keys string, branch Branch) string {
	s := &read.sel
	list := slices.Clip(read.list)
	if !read.FixedList() {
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
	for _, cond := range read.also {
		keys = and(keys, cond)
	}
	if where := and(keys, r.Conditions(s.Where, Superset), r.sortChecks(s)); where != Always {
		sql += " WHERE " + where
	}
	tail := r.groupAndOrder(s, list) + r.limit(s.Limit) + r.lock(s.Lock)
	if branch == nil {
		return sql + tail
	}
	if tail != "" || s.Grouped {
		r.Fail(errors.New("a read with grouping, an order or a limit cannot be fenced"))
	}
	entries := branch.SQL(func(v value.Value) string { return r.Dialect.Value(&r.Params, v) })
	extra := "SELECT " + strings.Repeat("NULL, ", len(read.list)) + "entry FROM (" + entries + ") f"
	if r.Dialect.Rules().LimitsBranch {
		extra = "(" + extra + " LIMIT " + strconv.Itoa(branch.MostRows()+1) + ")"
	}
	return sql + " UNION ALL " + extra
}

func (r *Renderer) fromItem(t *schema.Table) string {
	if t.Subquery != nil {
		return "(" + r.subquery(t.Subquery.Text) + ")"
	}
	return r.TableName(t)
}

func (r *Renderer) tables() string {
	sql := ""
	for i, f := range r.from {
		table := r.fromItem(f.Table) + " " + alias(i)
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

// groupAndOrder writes GROUP BY and ORDER BY.
func (r *Renderer) groupAndOrder(s *Select, list []string) string {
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
				// The groups determine this item, but members do not see that.
				groups = append(groups, item.sql)
			}
			order = append(order, item.sql+item.direction)
		}
	}
	return Clause(" GROUP BY ", groups) + Clause(" ORDER BY ", order)
}

// Clause writes the keyword and a list of items, or nothing if there are no items.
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
