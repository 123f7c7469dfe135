package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/trino"
)

// OnEngine plans a query as one statement for Trino, which holds env's arguments.
// Trino returns the columns that the select list reads, and that is computed here.
func OnEngine(req plan.Request, q *syntax.Query, catalogs map[string]string, env *expr.Env) (*plan.Plan, error) {
	b, rel, err := bindQuery(req, q)
	if err != nil {
		return nil, err
	}
	r := &remoteQuery{binder: b, Writer: &trino.Writer{Catalogs: catalogs, Env: env, Label: func(id int) string { return b.columns[id].label }}}
	root, exprs := rel.node, rel.exprs()
	r.used = columnsOf(exprs...)
	walk(root, func(n node) { maps.Copy(r.used, ownColumns(n)) })
	// Only the outermost query keeps its order.
	outer, ok := root.(*top)
	if !ok {
		outer = &top{input: root}
	}
	from, ids := r.from(outer.input), slices.Sorted(maps.Keys(columnsOf(exprs...)))
	var items []string
	for i, id := range ids {
		items = append(items, fmt.Sprint(r.Delivered(b.ref(id)), " AS r", i))
	}
	query := &trino.Query{SQL: selectFrom(items, from) + r.cut(outer), Types: b.types(ids)}
	rows := stream{&exec.Scan{}, ids}
	p := &plan.Plan{Root: &exec.Project{Input: rows.node, Exprs: rows.locateAll(exprs)}, Reads: []plan.Read{&plan.TrinoRead{Query: query}}, Notes: b.notes}
	for _, f := range rel.fields {
		p.Columns = append(p.Columns, plan.Column{Name: f.name, Type: b.delivered(f.expr.Type)})
	}
	return p, r.Err
}

// remoteQuery writes a tree of nodes as nested subqueries.
type remoteQuery struct {
	*binder
	*trino.Writer
	// used holds the columns that anything reads.
	used columnSet
}

func selectFrom(items []string, from string) string {
	if len(items) == 0 {
		items = []string{"1 AS nothing"}
	}
	return "SELECT " + strings.Join(items, ", ") + from
}

// columnsIn lists the used columns among ids.
func (r *remoteQuery) columnsIn(ids columnSet) (items []string) {
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		if r.used[id] {
			items = append(items, trino.Column(id))
		}
	}
	return items
}

func (r *remoteQuery) from(n node) string { return " FROM (" + r.query(n) + ")" }

// query is a SELECT of the used columns that n provides.
func (r *remoteQuery) query(n node) string {
	switch n := n.(type) {
	case *scan:
		return r.table(n)
	case *join:
		return r.joined(n)
	case *fullJoin:
		from := r.from(n.left) + " FULL JOIN (" + r.query(n.right) + ")"
		return selectFrom(r.columnsIn(n.provides()), from+" ON "+r.all(n.conds))
	case *compute:
		from := r.from(n.input)
		return selectFrom(append(r.columnsIn(n.input.provides()), r.define(n.ids, func(i int) trino.Term { return r.Value(n.exprs[i]) })...), from)
	case *window:
		from := r.from(n.input)
		calls := r.define(n.ids, func(i int) trino.Term { return r.Window(n.calls[i], n.partition, n.order) })
		return selectFrom(append(r.columnsIn(n.input.provides()), calls...), from)
	case *aggregate:
		return r.grouped(n)
	case *union:
		return r.united(n.ids, n.exprs, func(i int) string { return r.from(n.branches[i]) })
	case *constants:
		return r.united(n.ids, n.rows, func(int) string { return "" })
	case *top:
		return selectFrom(r.columnsIn(n.provides()), r.from(n.input)) + r.cut(n)
	case *repeat:
		return r.Refuse("INTERSECT ALL or EXCEPT ALL").SQL
	}
	return r.Refuse("a recursive query").SQL
}

// define lists the used columns among ids as items.
func (r *remoteQuery) define(ids []int, term func(i int) trino.Term) (items []string) {
	for i, id := range ids {
		if r.used[id] {
			items = append(items, r.Define(id, term(i)))
		}
	}
	return items
}

func (r *remoteQuery) table(s *scan) string {
	if s.member == nil || s.locked() {
		return r.Refuse("a lock, or one of the mediator's own tables").SQL
	}
	ids := slices.Sorted(maps.Keys(s.provides()))
	return selectFrom(r.define(ids, func(i int) trino.Term { return r.Read(s.member, s.table.Columns[i]) }), " FROM "+r.Table(s.table))
}

func (r *remoteQuery) all(conds []*expr.Expr) string {
	if len(conds) == 0 {
		return "true"
	}
	return r.Value(expr.And(conds...)).SQL
}

// joined leaves it to Trino to find the joins among the conditions.
func (r *remoteQuery) joined(j *join) string {
	var inputs []string
	has := columnSet{}
	for _, in := range j.inputs {
		inputs, has = append(inputs, "("+r.query(in)+")"), has.with(in.provides())
	}
	if inputs == nil {
		inputs = []string{"(" + selectFrom(nil, "") + ")"}
	}
	from := " FROM " + strings.Join(inputs, " CROSS JOIN ")
	for _, a := range j.attached {
		switch {
		case a.outer != nil:
			r.Refuse("a subquery that depends on the outer query by more than equalities")
		case a.kind == exec.Mark:
			right := r.from(a.right)
			mark := trino.Term{SQL: r.Key(a.key) + " IN (" + selectFrom([]string{r.Key(a.value)}, right) + ")"}
			from = " FROM (" + selectFrom(append(r.columnsIn(has), r.Define(a.mark, mark)), from) + ")"
		default:
			from += " LEFT JOIN (" + r.query(a.right) + ")"
			from += " ON " + r.all(a.conds)
		}
		has = has.with(a.provides())
	}
	if len(j.conds) > 0 {
		from += " WHERE " + r.all(j.conds)
	}
	return selectFrom(r.columnsIn(has), from)
}

// grouped computes the groups' keys first, so that it can group by their names.
func (r *remoteQuery) grouped(a *aggregate) string {
	from := r.from(a.input)
	items, keys := r.columnsIn(a.input.provides()), make([]string, len(a.groups))
	for i, id := range a.groupIDs {
		r.Key(a.groups[i])
		if keys[i] = trino.Column(id); !a.input.provides()[id] {
			items = append(items, r.Define(id, r.Value(a.groups[i])))
		}
	}
	calls := r.define(a.callIDs, func(i int) trino.Term { return r.Aggregate(a.calls[i]) })
	if len(keys) == 0 {
		return selectFrom(calls, from+" GROUP BY ()")
	}
	return selectFrom(append(r.columnsIn(setOf(a.groupIDs...)), calls...), " FROM ("+selectFrom(items, from)+") GROUP BY "+strings.Join(keys, ", "))
}

// united is the UNION ALL of rows of expressions, each over its own input.
func (r *remoteQuery) united(ids []int, rows [][]*expr.Expr, input func(row int) string) string {
	branches := make([]string, len(rows))
	terms, of := make([][]trino.Term, len(ids)), make([][]*expr.Expr, len(ids))
	for i, row := range rows {
		from := input(i)
		branches[i] = selectFrom(r.define(ids, func(c int) trino.Term {
			terms[c], of[c] = append(terms[c], r.Value(row[c])), append(of[c], row[c])
			return terms[c][i]
		}), from)
	}
	r.define(ids, func(c int) trino.Term { return trino.Merged(terms[c], of[c]) })
	return strings.Join(branches, " UNION ALL ")
}

// cut is ORDER BY, OFFSET and LIMIT.
func (r *remoteQuery) cut(t *top) string {
	sql := r.Order(t.order)
	for i, count := range []*expr.Expr{t.offset, t.limit} {
		if count == nil {
			continue
		}
		clause := []string{"OFFSET", "LIMIT"}[i]
		n, err := count.Constant(r.Env)
		if err == nil && n.Int < 0 {
			err = fmt.Errorf("%s must not be negative", clause)
		}
		if r.Err = cmp.Or(r.Err, err); !n.IsNull() {
			sql += fmt.Sprint(" ", clause, " ", n.Int)
		}
	}
	return sql
}
