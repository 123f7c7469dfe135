package planner

import (
	"fmt"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// The limits on a statement once its views and CTEs are expanded, which can
// double it at each level.
const (
	maxRelations = 1000
	// maxDepth keeps every walk of the tree far from the end of Go's stack. The
	// parser bounds nesting and runs of operators, but not their product.
	maxDepth = 30_000
	// maxRepeated bounds the terms of queries that are bound more than once.
	maxRepeated = 2_000_000
	// maxColumns bounds a select list, which a nested "*, *" doubles.
	maxColumns = 32_767
	// maxPushed is the size past which a condition is not rewritten for the
	// input of a UNION or a grouping, if that would make it larger.
	maxPushed = 10_000
)

// termBytes estimates what a term takes, bound and in its plans.
const termBytes = 512

// effort is how much a binder has done.
type effort struct {
	depth, relations, repeated int
	// bound holds the queries met, and again is set within one that was met before.
	bound map[*syntax.Query]bool
	again bool
}

// descend counts a level of the tree. Its caller defers ascend.
func (b *binder) descend() error {
	if b.depth++; b.depth > maxDepth {
		return fmt.Errorf("the statement is more than %d levels deep, each operator in a row and its views included", maxDepth)
	}
	return b.spend(1)
}

func (b *binder) ascend() { b.depth-- }

// spend counts terms.
func (b *binder) spend(terms int) error {
	if b.again {
		if b.repeated += terms; b.repeated > maxRepeated {
			return fmt.Errorf("the statement grows by more than %d terms when its views and subqueries are expanded", maxRepeated)
		}
	}
	return b.req.Memory.Grow("planning the statement", terms*termBytes)
}

// meet notes that q is being bound, until the result is called.
func (b *binder) meet(q *syntax.Query) func() {
	was := b.again
	b.again, b.bound[q] = b.bound[q], true
	return func() { b.again = was }
}

// pushable parts conds into those that may have the columns ids replaced by each
// list of expressions, and those that would swell.
func pushable(conds []*expr.Expr, ids []int, lists ...[]*expr.Expr) (below, above []*expr.Expr) {
	for _, c := range conds {
		if swells(c, ids, lists) {
			above = append(above, c)
		} else {
			below = append(below, c)
		}
	}
	return below, above
}

func swells(cond *expr.Expr, ids []int, lists [][]*expr.Expr) bool {
	uses := map[int]int{}
	cond.Walk(func(e *expr.Expr) bool {
		if e.Op == expr.OpColumn {
			uses[e.Index]++
		}
		return true
	})
	for _, exprs := range lists {
		grown := 0
		for i, id := range ids {
			// One use moves an expression, and only more copy it.
			if uses[id] > 1 {
				grown += (uses[id] - 1) * (logical.Size(exprs[i]) - 1)
			}
		}
		if grown > maxPushed {
			return true
		}
	}
	return false
}
