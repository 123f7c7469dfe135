package bind

import (
	"fmt"

	"github.com/mediator/mediator/internal/syntax"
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
)

// termBytes estimates what a term takes, bound and in its plans.
const termBytes = 512

// effort counts what a binder has done, for the limits above.
type effort struct {
	depth, relations, repeated int
	// seen holds the queries met, and rebinding is set within one that was met before.
	seen      map[*syntax.Query]bool
	rebinding bool
	tooDeep   bool
}

// exceeded reports whether the statement has gone past one of the limits.
func (e *effort) exceeded() bool {
	return e.tooDeep || e.relations > maxRelations || e.repeated > maxRepeated
}

// descend counts a level of the tree. Its caller defers ascend.
func (b *binder) descend() error {
	b.effort.depth++
	if b.effort.depth > maxDepth {
		b.effort.tooDeep = true
		return fmt.Errorf("the statement is more than %d levels deep, each operator in a row and its views included", maxDepth)
	}
	return b.countTerms(1)
}

func (b *binder) ascend() { b.effort.depth-- }

// countTerms counts terms against the limit on repeats, and against the statement's memory.
func (b *binder) countTerms(terms int) error {
	if b.effort.rebinding {
		b.effort.repeated += terms
		if b.effort.repeated > maxRepeated {
			return fmt.Errorf("the statement grows by more than %d terms when its views and subqueries are expanded", maxRepeated)
		}
	}
	return b.req.Memory.Grow("planning the statement", terms*termBytes)
}

// enterQuery notes that q is being bound, until the result is called.
func (b *binder) enterQuery(q *syntax.Query) func() {
	was := b.effort.rebinding
	b.effort.rebinding = b.effort.seen[q]
	b.effort.seen[q] = true
	return func() { b.effort.rebinding = was }
}
