package rewrite

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// simplifyOuterJoins makes inner inputs of a join's attachments where that gives the
// same rows. An inner input can be joined in any order, and so may come first.
func simplifyOuterJoins(_ *rewriter, n logical.Node) logical.Node {
	j, ok := n.(*logical.Join)
	if !ok {
		return n
	}
	// The conditions of one attachment may drop the unmatched rows of another.
	for {
		at := slices.IndexFunc(j.Attached, func(a logical.Attachment) bool { return canBeInner(a, j.Conds) })
		if at < 0 {
			return j
		}
		a := j.Attached[at]
		right := logical.JoinOf(a.Right)
		j = &logical.Join{
			Inner: slices.Concat(j.Inner, right.Inner),
			// What was attached inside the right side keeps its place, before the
			// attachments that may read it.
			Attached: slices.Concat(j.Attached[:at], right.Attached, j.Attached[at+1:]),
			Conds:    slices.Concat(j.Conds, right.Conds, a.Conds),
		}
	}
}

// canBeInner reports whether a is a left join whose unmatched rows conds would drop
// anyway, or a single row that conds equate with something.
func canBeInner(a logical.Attachment, conds []*expr.Expr) bool {
	if len(conds) == 0 || a.Expansion != nil {
		return false
	}
	added := a.Columns()
	if a.Single {
		return slices.ContainsFunc(conds, func(c *expr.Expr) bool {
			return c.Op == expr.OpEq && logical.ColumnsOf(c).Overlaps(added)
		})
	}
	return a.Kind == exec.Left && a.Outer == nil && rejectsNull(conds, added)
}
