package rewrite

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// innerConds divides j's conditions into those that its inner join can check, and
// those that must wait for an attachment.
func innerConds(j *logical.Join) (early, late []*expr.Expr) {
	if len(j.Attached) == 0 || len(j.Conds) == 0 {
		return j.Conds, nil
	}
	return j.InnerColumns().Split(j.Conds)
}

// withConds returns a copy of j whose conditions are those of the lists.
func withConds(j *logical.Join, lists ...[]*expr.Expr) *logical.Join {
	out := *j
	out.Conds = slices.Concat(lists...)
	return &out
}

// rejectsNull reports whether conds drop the rows in which columns are all NULL.
func rejectsNull(conds []*expr.Expr, columns logical.ColumnSet) bool {
	return slices.ContainsFunc(conds, func(c *expr.Expr) bool { return c.RejectsNull(columns.Has) })
}
