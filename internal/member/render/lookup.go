package render

import (
	"math/bits"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// lookupKeys is the most keys for which parsing is much of the work.
const lookupKeys = 64

// ByIntegers reports whether a read only looks up integers in one table, so that
// nothing else varies from one run to the next.
func (q *Read) ByIntegers() bool {
	s := &q.s
	if len(s.From) > 1 || s.Limit != nil || !q.FixedList() || len(q.keys) > 1 || len(q.keys) == 1 && q.keys[0].Type.Kind != value.Int {
		return false
	}
	return !slices.ContainsFunc(s.Where, func(e *expr.Expr) bool {
		return e.Op != expr.OpEq || e.Args[0].BareColumn() == nil || e.Args[0].BareColumn().Type.Kind != value.Int ||
			e.Args[1].Type.Kind != value.Int || !e.Args[1].IsConstant()
	})
}

// IsSmallLookup reports whether a read that is ByIntegers asks for few rows.
func (q *Read) IsSmallLookup(keys *value.Batch) bool {
	if keys == nil {
		return len(q.s.Where) > 0
	}
	return keys.N <= lookupKeys
}

// LookupText is Text for a small lookup that stays prepared in a member which otherwise
// gets values in the text.
func (q *Read) LookupText(env *expr.Env, keys *value.Batch, branch Branch) (Text, error) {
	r := q.renderer(env)
	r.Params.Prepared = true
	return r.Finish(q.write(r, q.matching(r, padded(keys)), branch))
}

// padded repeats the last key up to a power of two, so that few statements serve.
func padded(keys *value.Batch) *value.Batch {
	if keys == nil || keys.N == 1 {
		return keys
	}
	rows := make([]int32, max(8, 1<<bits.Len(uint(keys.N-1))))
	for i := range rows {
		rows[i] = int32(min(i, keys.N-1))
	}
	return keys.Gather(rows)
}
