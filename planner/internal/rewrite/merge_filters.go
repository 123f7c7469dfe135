package rewrite

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// mergeFilters makes the conditions of a filter over a join the join's own, so that
// the passes after it find all of them in one list.
//
// Every join leaves it in the form that logical.JoinOf gives, in which one that has
// attachments also has an inner input.
func mergeFilters(_ *rewriter, n logical.Node) logical.Node {
	input := n
	var conds []*expr.Expr
	if f, ok := n.(*logical.Filter); ok {
		input, conds = f.Input, f.Conds
	}
	if _, ok := input.(*logical.Join); !ok {
		return n
	}
	j := logical.JoinOf(input)
	j.Conds = append(j.Conds, conds...)
	return j
}
