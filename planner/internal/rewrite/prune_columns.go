package rewrite

import (
	"maps"

	"github.com/mediator/mediator/planner/internal/logical"
)

// pruneColumns drops the columns of a Compute or a Union that nothing reads. Only
// nodes above can read them, and the sweep has met all of those by then.
func pruneColumns(r *rewriter, n logical.Node) logical.Node {
	if c, ok := n.(*logical.Compute); ok {
		ids, values := pick(r.read, c.IDs, c.IDs), pick(r.read, c.IDs, c.Values)
		if len(ids) == 0 {
			return pruneColumns(r, c.Input)
		}
		n = &logical.Compute{Input: c.Input, IDs: ids, Values: values}
	}
	if u, ok := n.(*logical.Union); ok {
		pruned := &logical.Union{Branches: u.Branches, IDs: pick(r.read, u.IDs, u.IDs)}
		for _, outputs := range u.Outputs {
			pruned.Outputs = append(pruned.Outputs, pick(r.read, u.IDs, outputs))
		}
		n = pruned
	}
	if recursion, ok := n.(*logical.Recursion); ok {
		// The next round reads whole rows, by position.
		maps.Copy(r.read, recursion.Anchor.Columns())
	}
	r.read.AddColumnsOf(n.Exprs()...)
	return n
}

// pick returns the items whose columns, given by ids, are read.
func pick[T any](read logical.ColumnSet, ids []int, items []T) (picked []T) {
	for i, id := range ids {
		if read[id] {
			picked = append(picked, items[i])
		}
	}
	return picked
}
