package expr

import (
	"math"
	"slices"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// A join puts one large array or document beside many rows in a run. What depends on it
// alone is computed once for the run.

// isLarge reports whether any row of o has a long string.
func (o operand) isLarge() bool {
	if o.vec == nil || !o.vec.Kind.InStrs() {
		return len(o.val.Str) >= kernel.LargeBytes
	}
	for row := range o.vec.Len() {
		if len(o.vec.Str(row)) >= kernel.LargeBytes {
			return true
		}
	}
	return false
}

// runs divides f's rows into runs in which none of args changes. It returns the first row
// of each run, and the run of each row.
func (f frame) runs(args ...operand) (firsts, runOf []int32) {
	runOf = make([]int32, f.n)
	for row := range f.n {
		if row == 0 || slices.ContainsFunc(args, func(o operand) bool { return o.changesAt(row) }) {
			firsts = append(firsts, int32(row))
		}
		runOf[row] = int32(len(firsts) - 1)
	}
	return firsts, runOf
}

// changesAt reports whether a row differs in any way from the one before it. Strings that
// share their bytes are compared in constant time.
func (o operand) changesAt(row int) bool {
	if o.vec == nil {
		return false
	}
	a, b := o.vec.Get(row-1), o.vec.Get(row)
	return a != b || a.Kind == value.Float && math.Signbit(a.Float) != math.Signbit(b.Float)
}

func (o operand) gather(rows []int32) operand {
	if o.vec != nil {
		o.vec = o.vec.Gather(rows)
	}
	return o
}
