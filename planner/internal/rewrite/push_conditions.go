package rewrite

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// maxGrowth is how many terms a condition may gain by being rewritten for the input of
// a union or a grouping. Nested queries could otherwise double it at each level.
const maxGrowth = 10_000

// pushConditions moves conditions one level down, into filters on a node's inputs.
// The sweep then meets those filters in turn, so each condition sinks as far as it can.
func pushConditions(_ *rewriter, n logical.Node) logical.Node {
	if j, ok := n.(*logical.Join); ok {
		return pushFromJoin(j)
	}
	if f, ok := n.(*logical.Filter); ok {
		return filtered(pushThrough(f.Input, f.Conds))
	}
	return n
}

// filtered returns n under a filter, if there are conds.
func filtered(n logical.Node, conds []*expr.Expr) logical.Node {
	if len(conds) == 0 {
		return n
	}
	return &logical.Filter{Input: n, Conds: conds}
}

// pushFromJoin gives each input of j the conditions that read it alone. A constant
// condition goes to every inner input.
func pushFromJoin(j *logical.Join) logical.Node {
	if len(j.Inner) == 0 {
		return j
	}
	early, late := innerConds(j)
	constant, across := logical.ColumnSet{}.Split(early)
	inner := make([]logical.Node, len(j.Inner))
	for i, in := range j.Inner {
		var own []*expr.Expr
		if len(across) > 0 {
			own, across = in.Columns().Split(across)
		}
		inner[i] = filtered(in, slices.Concat(constant, own))
	}
	out := withConds(j, across, late)
	out.Inner = inner
	out.Attached = slices.Clone(j.Attached)
	for i := range out.Attached {
		a := &out.Attached[i]
		a.Pushed, a.Conds = a.Right.Columns().Split(a.Conds)
		a.Right = filtered(a.Right, a.Pushed)
	}
	return out
}

// pushThrough returns n with some of conds applied to its inputs, and the conditions
// that must stay above it.
func pushThrough(n logical.Node, conds []*expr.Expr) (_ logical.Node, above []*expr.Expr) {
	var below []*expr.Expr
	switch n := n.(type) {
	case *logical.Compute:
		below, above = n.Input.Columns().Split(conds)
	case *logical.Aggregate:
		below, above = splitAtGrouping(n, conds)
	case *logical.Window:
		below, above = partitionKeys(n).Split(conds)
	case *logical.Repeat:
		below = conds
	case *logical.Top:
		if n.Limit != nil || n.Offset != nil {
			return n, conds
		}
		below = conds
	case *logical.Union:
		return pushThroughUnion(n, conds)
	case *logical.FullJoin, *logical.Recursion:
		// Filtering an input would change which other rows these make.
		return n, conds
	case *logical.Scan, *logical.IndexScan, *logical.Values, *logical.DomainScan, *logical.WorkScan, *logical.SharedScan:
		return n, conds
	case *logical.Join, *logical.Filter, *logical.Dependent:
		// Earlier passes leave none of these under a filter.
		return n, conds
	default:
		panic(logical.Unexpected(n))
	}
	return logical.MapInputs(n, func(in logical.Node) logical.Node { return filtered(in, below) }), above
}

// splitAtGrouping returns the conditions on a's keys, rewritten for its input, and
// the others.
func splitAtGrouping(a *logical.Aggregate, conds []*expr.Expr) (below, above []*expr.Expr) {
	if len(a.Groups) == 0 {
		// It yields a row even for no input, so not even a constant may go below.
		return nil, conds
	}
	onKeys, others := logical.SetOf(a.GroupIDs...).Split(conds)
	small, large := splitBySize(onKeys, a.GroupIDs, a.Groups)
	return logical.SubstituteAll(small, a.GroupIDs, a.Groups), slices.Concat(others, large)
}

// partitionKeys returns the columns on which a condition keeps or drops each of w's
// partitions whole.
func partitionKeys(w *logical.Window) logical.ColumnSet {
	keys := logical.ColumnSet{}
	for _, e := range w.Partition {
		if e.Op == expr.OpColumn && logical.ExactlyEqual(e.Type.Kind) {
			keys[e.Index] = true
		}
	}
	return keys
}

func pushThroughUnion(u *logical.Union, conds []*expr.Expr) (_ logical.Node, above []*expr.Expr) {
	below, above := splitBySize(conds, u.IDs, u.Outputs...)
	branches := make([]logical.Node, len(u.Branches))
	for i, branch := range u.Branches {
		branches[i] = filtered(branch, logical.SubstituteAll(below, u.IDs, u.Outputs[i]))
	}
	return u.WithInputs(branches), above
}

// splitBySize divides conds into those that stay small when the columns ids are
// replaced by any of the lists of expressions, and the rest.
func splitBySize(conds []*expr.Expr, ids []int, lists ...[]*expr.Expr) (small, large []*expr.Expr) {
	for _, c := range conds {
		if growsTooMuch(c, ids, lists) {
			large = append(large, c)
		} else {
			small = append(small, c)
		}
	}
	return small, large
}

func growsTooMuch(cond *expr.Expr, ids []int, lists [][]*expr.Expr) bool {
	uses := map[int]int{}
	cond.Walk(func(e *expr.Expr) bool {
		if e.Op == expr.OpColumn {
			uses[e.Index]++
		}
		return true
	})
	for _, exprs := range lists {
		growth := 0
		for i, id := range ids {
			// One use only moves an expression. Each further use copies it.
			if uses[id] > 1 {
				growth += (uses[id] - 1) * (logical.Size(exprs[i]) - 1)
			}
		}
		if growth > maxGrowth {
			return true
		}
	}
	return false
}
