package rewrite

import (
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/planner/internal/logical"
)

// simplifyFullJoins makes a left join of a full join, if the filter above it drops
// the rows in which one side is missing.
func simplifyFullJoins(_ *rewriter, n logical.Node) logical.Node {
	f, ok := n.(*logical.Filter)
	if !ok {
		return n
	}
	full, ok := f.Input.(*logical.FullJoin)
	if !ok {
		return n
	}
	var kept, optional logical.Node
	switch {
	case rejectsNull(f.Conds, full.Left.Columns()):
		kept, optional = full.Left, full.Right
	case rejectsNull(f.Conds, full.Right.Columns()):
		kept, optional = full.Right, full.Left
	default:
		return n
	}
	j := logical.JoinOf(kept)
	j.Attached = append(j.Attached, logical.Attachment{Kind: exec.Left, Right: optional, Conds: full.Conds})
	return &logical.Filter{Input: j, Conds: f.Conds}
}
