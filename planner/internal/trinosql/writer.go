package trinosql

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/trino"
	"github.com/mediator/mediator/planner/internal/logical"
)

// writer writes nodes as subqueries. It must write a node's inputs before the node's
// own expressions, since those can read only columns that have been defined.
type writer struct {
	// terms writes expressions, and holds the first refusal.
	terms *trino.Writer
	// used holds the columns that anything reads.
	used logical.ColumnSet
}

func selectFrom(items []string, from string) string {
	if len(items) == 0 {
		items = []string{"1 AS nothing"}
	}
	return "SELECT " + strings.Join(items, ", ") + from
}

// names lists the used columns among ids.
func (w *writer) names(ids logical.ColumnSet) (items []string) {
	for _, id := range ids.Sorted() {
		if w.used[id] {
			items = append(items, trino.Column(id))
		}
	}
	return items
}

// define lists the used columns among ids as items of a select list. term writes
// the i-th of them.
func (w *writer) define(ids []int, term func(i int) trino.Term) (items []string) {
	for i, id := range ids {
		if w.used[id] {
			items = append(items, w.terms.Define(id, term(i)))
		}
	}
	return items
}

func (w *writer) from(n logical.Node) string { return " FROM (" + w.query(n) + ")" }

// query returns a SELECT of n's used columns.
func (w *writer) query(n logical.Node) string {
	switch n := n.(type) {
	case *logical.Scan:
		return w.table(n)
	case *logical.Join:
		return w.join(n)
	case *logical.FullJoin:
		from := w.from(n.Left) + " FULL JOIN (" + w.query(n.Right) + ")"
		return selectFrom(w.names(n.Columns()), from+" ON "+w.allOf(n.Conds))
	case *logical.Compute:
		return w.extended(n.Input, n.IDs, func(i int) trino.Term { return w.terms.Value(n.Values[i]) })
	case *logical.Window:
		return w.extended(n.Input, n.IDs, func(i int) trino.Term { return w.terms.Window(n.Calls[i], n.Partition, n.Order) })
	case *logical.Aggregate:
		return w.aggregate(n)
	case *logical.Union:
		return w.unionAll(n.IDs, n.Outputs, func(i int) string { return w.from(n.Branches[i]) })
	case *logical.Values:
		return w.unionAll(n.IDs, n.Rows, func(int) string { return "" })
	case *logical.Top:
		return selectFrom(w.names(n.Columns()), w.from(n.Input)) + w.orderAndLimit(n)
	case *logical.SharedScan:
		return w.terms.Refuse("a CTE that must be computed once").SQL
	case *logical.Repeat:
		return w.terms.Refuse("INTERSECT ALL or EXCEPT ALL").SQL
	case *logical.Recursion, *logical.WorkScan:
		return w.terms.Refuse("a recursive query").SQL
	case *logical.Dependent, *logical.DomainScan, *logical.Filter, *logical.IndexScan:
		// The attachment above a Dependent is refused, and only rewriting makes the others.
		panic(logical.Unexpected(n))
	default:
		panic(logical.Unexpected(n))
	}
}

// extended selects the columns of input, and adds the columns ids.
func (w *writer) extended(input logical.Node, ids []int, term func(i int) trino.Term) string {
	from := w.from(input)
	return selectFrom(append(w.names(input.Columns()), w.define(ids, term)...), from)
}

func (w *writer) table(s *logical.Scan) string {
	if s.Member == nil || s.Locked() {
		return w.terms.Refuse("a lock, or one of the mediator's own tables").SQL
	}
	items := w.define(s.Columns().Sorted(), func(i int) trino.Term { return w.terms.Read(s.Member, s.Table.Columns[i]) })
	return selectFrom(items, " FROM "+w.terms.Table(s.Table))
}

func (w *writer) allOf(conds []*expr.Expr) string {
	if len(conds) == 0 {
		return "true"
	}
	return w.terms.Value(expr.And(conds...)).SQL
}

// join leaves it to Trino to find the join keys among the conditions.
func (w *writer) join(j *logical.Join) string {
	var inputs []string
	for _, in := range j.Inner {
		inputs = append(inputs, "("+w.query(in)+")")
	}
	if inputs == nil {
		inputs = []string{"(" + selectFrom(nil, "") + ")"}
	}
	from := " FROM " + strings.Join(inputs, " CROSS JOIN ")
	columns := j.InnerColumns()
	for _, a := range j.Attached {
		switch {
		case a.Expansion != nil:
			w.terms.Refuse("the function " + a.Expansion.Calls[0].Name)
		case a.Outer != nil:
			w.terms.Refuse("a subquery that depends on the outer query by more than equalities")
		case a.Kind == exec.Mark:
			right := w.from(a.Right)
			key := w.terms.Key(a.Key)
			values := selectFrom([]string{w.terms.Key(a.Value)}, right)
			mark := w.terms.Define(a.Mark, trino.Term{SQL: key + " IN (" + values + ")"})
			from = " FROM (" + selectFrom(append(w.names(columns), mark), from) + ")"
		default:
			from += " LEFT JOIN (" + w.query(a.Right) + ")"
			from += " ON " + w.allOf(a.Conds)
		}
		columns = columns.With(a.Columns())
	}
	if len(j.Conds) > 0 {
		from += " WHERE " + w.allOf(j.Conds)
	}
	return selectFrom(w.names(columns), from)
}

// aggregate computes the groups' keys first, so that it can group by their names.
func (w *writer) aggregate(a *logical.Aggregate) string {
	from := w.from(a.Input)
	input := a.Input.Columns()
	items := w.names(input)
	keys := make([]string, len(a.Groups))
	for i, id := range a.GroupIDs {
		w.terms.Key(a.Groups[i]) // It refuses a key that Trino would compare differently.
		keys[i] = trino.Column(id)
		if !input[id] {
			items = append(items, w.terms.Define(id, w.terms.Value(a.Groups[i])))
		}
	}
	calls := w.define(a.CallIDs, func(i int) trino.Term { return w.terms.Aggregate(a.Calls[i]) })
	if len(keys) == 0 {
		return selectFrom(calls, from+" GROUP BY ()")
	}
	results := append(w.names(logical.SetOf(a.GroupIDs...)), calls...)
	return selectFrom(results, " FROM ("+selectFrom(items, from)+") GROUP BY "+strings.Join(keys, ", "))
}

// unionAll selects each of rows as the columns ids. from writes a row's FROM clause.
func (w *writer) unionAll(ids []int, rows [][]*expr.Expr, from func(row int) string) string {
	branches := make([]string, len(rows))
	// These hold, for each column, what every branch has in it.
	terms := make([][]trino.Term, len(ids))
	exprs := make([][]*expr.Expr, len(ids))
	for i, row := range rows {
		input := from(i)
		items := w.define(ids, func(column int) trino.Term {
			term := w.terms.Value(row[column])
			terms[column] = append(terms[column], term)
			exprs[column] = append(exprs[column], row[column])
			return term
		})
		branches[i] = selectFrom(items, input)
	}
	// A column needs the digits of its widest branch.
	w.define(ids, func(column int) trino.Term { return trino.Merged(terms[column], exprs[column]) })
	return strings.Join(branches, " UNION ALL ")
}

func (w *writer) orderAndLimit(t *logical.Top) string {
	return w.terms.Order(t.Order) + w.count("OFFSET", t.Offset) + w.count("LIMIT", t.Limit)
}

// count writes OFFSET or LIMIT. It writes nothing if e is nil or NULL.
func (w *writer) count(clause string, e *expr.Expr) string {
	if e == nil {
		return ""
	}
	n, err := e.Constant(w.terms.Env)
	if err == nil && n.Int < 0 {
		err = fmt.Errorf("%s must not be negative", clause)
	}
	w.terms.Err = cmp.Or(w.terms.Err, err)
	if n.IsNull() {
		return ""
	}
	return fmt.Sprint(" ", clause, " ", n.Int)
}
