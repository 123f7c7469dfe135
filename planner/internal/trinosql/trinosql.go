// Package trinosql plans a query as one statement for Trino. It writes the logical tree
// as nested subqueries, and leaves all rewriting to Trino. Package trino writes the
// expressions, and refuses those that Trino would compute differently.
package trinosql

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/trino"
	"github.com/mediator/mediator/planner/internal/logical"
)

// Plan returns a plan with one read, whose text holds env's arguments. Trino returns
// the columns that q's outputs read, and the outputs are computed here. catalogs
// gives Trino's name for each member.
func Plan(q *logical.Query, catalogs map[string]string, env *expr.Env) (*plan.Plan, error) {
	w := &writer{
		terms: &trino.Writer{Catalogs: catalogs, Env: env, Label: q.Columns.Label},
		used:  logical.ColumnsOf(q.Outputs...),
	}
	ids := w.used.Sorted()
	logical.Walk(q.Root, func(n logical.Node) { w.used.AddColumnsOf(n.Exprs()...) })

	// Only the outermost query keeps its order, so that is where a Top must go.
	top, ok := q.Root.(*logical.Top)
	if !ok {
		top = &logical.Top{Input: q.Root}
	}
	from := w.from(top.Input)
	var items []string
	for i, id := range ids {
		items = append(items, fmt.Sprint(w.terms.Delivered(q.Columns.Ref(id)), " AS r", i))
	}
	query := &trino.Query{SQL: selectFrom(items, from) + w.orderAndLimit(top), Types: q.Columns.Types(ids)}

	position := func(id int) int { return slices.Index(ids, id) }
	outputs := logical.MapExprs(q.Outputs, func(e *expr.Expr) *expr.Expr { return e.MapColumns(position) })
	return &plan.Plan{
		Root:  &exec.Project{Input: &exec.Scan{}, Exprs: outputs},
		Reads: []plan.Read{&plan.TrinoRead{Query: query}},
	}, w.terms.Err
}
