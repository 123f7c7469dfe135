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
	"github.com/mediator/mediator/planner/internal/logical"
)

// OnEngine plans a query as one statement for Trino, which holds env's arguments.
// Trino returns the columns that the select list reads, and that is computed here.
func OnEngine(req plan.Request, q *syntax.Query, catalogs map[string]string, env *expr.Env) (*plan.Plan, error) {
	b, rel, err := bindQuery(req, q)
	if err != nil {
		return nil, err
	}
	r := &remoteQuery{binder: b, Writer: &trino.Writer{Catalogs: catalogs, Env: env, Label: func(id int) string { return b.columns.At(id).Label }}}
	root, exprs := rel.node, rel.exprs()
	r.used = logical.ColumnsOf(exprs...)
	logical.Walk(root, func(n logical.Node) { maps.Copy(r.used, logical.OwnColumns(n)) })
	// Only the outermost query keeps its order.
	outer, ok := root.(*logical.Top)
	if !ok {
		outer = &logical.Top{Input: root}
	}
	from, ids := r.from(outer.Input), slices.Sorted(maps.Keys(logical.ColumnsOf(exprs...)))
	var items []string
	for i, id := range ids {
		items = append(items, fmt.Sprint(r.Delivered(b.columns.Ref(id)), " AS r", i))
	}
	query := &trino.Query{SQL: selectFrom(items, from) + r.cut(outer), Types: b.columns.Types(ids)}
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
	used logical.ColumnSet
}

func selectFrom(items []string, from string) string {
	if len(items) == 0 {
		items = []string{"1 AS nothing"}
	}
	return "SELECT " + strings.Join(items, ", ") + from
}

// columnsIn lists the used columns among ids.
func (r *remoteQuery) columnsIn(ids logical.ColumnSet) (items []string) {
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		if r.used[id] {
			items = append(items, trino.Column(id))
		}
	}
	return items
}

func (r *remoteQuery) from(n logical.Node) string { return " FROM (" + r.query(n) + ")" }

// query is a SELECT of the used columns that n provides.
func (r *remoteQuery) query(n logical.Node) string {
	switch n := n.(type) {
	case *logical.Scan:
		return r.table(n)
	case *logical.Join:
		return r.joined(n)
	case *logical.FullJoin:
		from := r.from(n.Left) + " FULL JOIN (" + r.query(n.Right) + ")"
		return selectFrom(r.columnsIn(n.Columns()), from+" ON "+r.all(n.Conds))
	case *logical.Compute:
		from := r.from(n.Input)
		return selectFrom(append(r.columnsIn(n.Input.Columns()), r.define(n.IDs, func(i int) trino.Term { return r.Value(n.Values[i]) })...), from)
	case *logical.Window:
		from := r.from(n.Input)
		calls := r.define(n.IDs, func(i int) trino.Term { return r.Window(n.Calls[i], n.Partition, n.Order) })
		return selectFrom(append(r.columnsIn(n.Input.Columns()), calls...), from)
	case *logical.Aggregate:
		return r.grouped(n)
	case *logical.Union:
		return r.united(n.IDs, n.Outputs, func(i int) string { return r.from(n.Branches[i]) })
	case *logical.Values:
		return r.united(n.IDs, n.Rows, func(int) string { return "" })
	case *logical.Top:
		return selectFrom(r.columnsIn(n.Columns()), r.from(n.Input)) + r.cut(n)
	case *logical.Repeat:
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

func (r *remoteQuery) table(s *logical.Scan) string {
	if s.Member == nil || s.Locked() {
		return r.Refuse("a lock, or one of the mediator's own tables").SQL
	}
	ids := slices.Sorted(maps.Keys(s.Columns()))
	return selectFrom(r.define(ids, func(i int) trino.Term { return r.Read(s.Member, s.Table.Columns[i]) }), " FROM "+r.Table(s.Table))
}

func (r *remoteQuery) all(conds []*expr.Expr) string {
	if len(conds) == 0 {
		return "true"
	}
	return r.Value(expr.And(conds...)).SQL
}

// joined leaves it to Trino to find the joins among the conditions.
func (r *remoteQuery) joined(j *logical.Join) string {
	var inputs []string
	has := logical.ColumnSet{}
	for _, in := range j.Inner {
		inputs, has = append(inputs, "("+r.query(in)+")"), has.With(in.Columns())
	}
	if inputs == nil {
		inputs = []string{"(" + selectFrom(nil, "") + ")"}
	}
	from := " FROM " + strings.Join(inputs, " CROSS JOIN ")
	for _, a := range j.Attached {
		switch {
		case a.Outer != nil:
			r.Refuse("a subquery that depends on the outer query by more than equalities")
		case a.Kind == exec.Mark:
			right := r.from(a.Right)
			mark := trino.Term{SQL: r.Key(a.Key) + " IN (" + selectFrom([]string{r.Key(a.Value)}, right) + ")"}
			from = " FROM (" + selectFrom(append(r.columnsIn(has), r.Define(a.Mark, mark)), from) + ")"
		default:
			from += " LEFT JOIN (" + r.query(a.Right) + ")"
			from += " ON " + r.all(a.Conds)
		}
		has = has.With(a.Columns())
	}
	if len(j.Conds) > 0 {
		from += " WHERE " + r.all(j.Conds)
	}
	return selectFrom(r.columnsIn(has), from)
}

// grouped computes the groups' keys first, so that it can group by their names.
func (r *remoteQuery) grouped(a *logical.Aggregate) string {
	from := r.from(a.Input)
	items, keys := r.columnsIn(a.Input.Columns()), make([]string, len(a.Groups))
	for i, id := range a.GroupIDs {
		r.Key(a.Groups[i])
		if keys[i] = trino.Column(id); !a.Input.Columns()[id] {
			items = append(items, r.Define(id, r.Value(a.Groups[i])))
		}
	}
	calls := r.define(a.CallIDs, func(i int) trino.Term { return r.Aggregate(a.Calls[i]) })
	if len(keys) == 0 {
		return selectFrom(calls, from+" GROUP BY ()")
	}
	return selectFrom(append(r.columnsIn(logical.SetOf(a.GroupIDs...)), calls...), " FROM ("+selectFrom(items, from)+") GROUP BY "+strings.Join(keys, ", "))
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
func (r *remoteQuery) cut(t *logical.Top) string {
	sql := r.Order(t.Order)
	for i, count := range []*expr.Expr{t.Offset, t.Limit} {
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
