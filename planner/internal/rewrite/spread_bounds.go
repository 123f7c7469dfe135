package rewrite

import "github.com/mediator/mediator/planner/internal/logical"

// spreadBounds carries a bound on a column over to the columns that a join equates
// with it: from a.id = b.id and a.id < 10 follows b.id < 10. It also drops repeated
// conditions, and fills in the join's Fixed.
func spreadBounds(r *rewriter, n logical.Node) logical.Node {
	j, ok := n.(*logical.Join)
	if !ok || len(j.Inner) == 0 || len(j.Conds) == 0 {
		return n
	}
	early, late := innerConds(j)
	early, fixed := logical.SpreadBounds(r.columns, early)
	out := withConds(j, early, late)
	out.Fixed = fixed
	return out
}
