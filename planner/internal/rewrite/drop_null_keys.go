package rewrite

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// dropNullKeys adds IS NOT NULL for a table's nullable column that a join equates
// with another member's. Rows that cannot join are then not sent.
func dropNullKeys(r *rewriter, n logical.Node) logical.Node {
	j, ok := n.(*logical.Join)
	if !ok {
		return n
	}
	early, late := innerConds(j)
	var implied []*expr.Expr
	for _, c := range early {
		if c.Op != expr.OpEq {
			continue
		}
		left, right := c.Args[0].BareColumn(), c.Args[1].BareColumn()
		if left == nil || right == nil || left.Type.Home == right.Type.Home {
			continue
		}
		for _, key := range []*expr.Expr{left, right} {
			column, stored := r.columns.Stored(key.Index)
			if stored && !column.NotNull && slices.Contains(j.Inner, logical.Node(r.columns.At(key.Index).Scan)) {
				implied = append(implied, expr.Not(expr.IsNull(key)))
			}
		}
	}
	if implied == nil {
		return n
	}
	return withConds(j, early, logical.DistinctExprs(implied), late)
}
