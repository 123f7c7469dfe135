package render

import (
	"math/bits"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// lookupKeys is the most keys of a small lookup. With so few, parsing is much of the server's work.
const lookupKeys = 64

// ByIntegers reports whether a read only looks up integers in one table, so that
// nothing else varies from one run to the next.
func (read *Read) ByIntegers() bool {
	s := &read.sel
	if len(s.From) > 1 || s.From[0].Table.Subquery != nil || s.Limit != nil || !read.FixedList() || len(read.keys) > 1 || len(read.keys) == 1 && read.keys[0].Type.Kind != value.Int {
		return false
	}
	return !slices.ContainsFunc(s.Where, func(e *expr.Expr) bool {
		return e.Op != expr.OpEq || e.Args[0].BareColumn() == nil || e.Args[0].BareColumn().Type.Kind != value.Int ||
			e.Args[1].Type.Kind != value.Int || !e.Args[1].IsConstant()
	})
}

// IsSmallLookup reports whether a read that is ByIntegers asks for few rows.
func (read *Read) IsSmallLookup(keys *value.Batch) bool {
	if keys == nil {
		return len(read.sel.Where) > 0
	}
	return keys.N <= lookupKeys
}

// LookupText is like Text, for a small lookup that stays prepared in a member which otherwise gets
// values in the text.
func (read *Read) LookupText(env *expr.Env, keys *value.Batch, branch Branch) (Text, error) {
	r := read.renderer(env)
	r.Params.Prepared = true
	return r.Finish(read.write(r, read.matching(r, padded(keys)), branch))
}

// padded repeats the last key until the count is a power of two, so that few distinct statements
// are prepared.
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
