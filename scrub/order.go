package scrub

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// order is a side's rows by the values of one column, without its NULLs.
type order struct {
	column *value.Vector
	// rows is nil for the first key column, by which the side is sorted.
	rows []int32
	size int
}

type lazyOrder struct {
	once sync.Once
	made atomic.Bool
	rows []int32
}

// orderBy returns the order of a column, which it sorts at first use.
func (s *side) orderBy(position int) order {
	col, lazy := s.rows.Cols[position], &s.sorted[position]
	if position == 0 {
		return order{column: col, size: s.rows.N}
	}
	lazy.once.Do(func() {
		lazy.made.Store(true)
		rows := slices.DeleteFunc(sequence(0, int32(s.rows.N)), func(row int32) bool { return col.IsNull(int(row)) })
		s.orderBytes.Add(4 * int64(len(rows)))
		if col.SortsAsInts() && len(rows) > 0 {
			lazy.rows = sortByInts(rows, col.Ints)
			return
		}
		slices.SortFunc(rows, func(a, b int32) int { return cmp.Or(value.CompareAt(col, int(a), col, int(b)), cmp.Compare(a, b)) })
		lazy.rows = rows
	})
	return order{col, lazy.rows, len(lazy.rows)}
}

func (o order) row(at int32) int32 {
	if o.rows == nil {
		return at
	}
	return o.rows[at]
}

// firstFrom returns the first place whose value is at least v, or with beyond,
// more than v.
func (o order) firstFrom(v value.Value, beyond bool) int32 {
	compare := func(row int) int { return value.Compare(o.column.Get(row), v) }
	switch {
	case o.column.Kind.InInts() && o.column.Kind != value.Timestamp && !v.IsDisplaced():
		compare = func(row int) int { return cmp.Compare(o.column.Ints[row], v.Int) }
	case o.column.Kind == value.Text:
		compare = func(row int) int { return cmp.Compare(o.column.Str(row), v.Str) }
	}
	return int32(sort.Search(o.size, func(at int) bool {
		c := compare(int(o.row(int32(at))))
		return c > 0 || c == 0 && !beyond
	}))
}

// span is a run of places in an order.
type span struct{ from, to int32 }

// within finds the values of a column of type t that lie in r.
func (o order) within(r expr.Range, t value.Type, env *expr.Env) (spans []span, _ error) {
	for _, e := range r.Equal {
		v, err := e.Constant(env)
		if err != nil {
			return nil, err
		}
		if v, ok := value.Narrow(v, t); ok && !v.IsNull() {
			spans = append(spans, span{o.firstFrom(v, false), o.firstFrom(v, true)})
		}
	}
	if r.Equal != nil {
		return spans, nil
	}
	ends := [2]int32{0, int32(o.size)}
	for i, bound := range []*expr.Expr{r.Low, r.High} {
		if bound == nil {
			continue
		}
		v, err := bound.Constant(env)
		if err != nil || v.IsNull() {
			return nil, err
		}
		ends[i] = o.firstFrom(v, i == 1)
	}
	return []span{{ends[0], max(ends[0], ends[1])}}, nil
}

func spansLength(spans []span) (n int) {
	for _, s := range spans {
		n += int(s.to - s.from)
	}
	return n
}

// rowsIn lists the rows of spans, in the side's own order.
func (o order) rowsIn(spans []span) []int32 {
	rows := make([]int32, 0, spansLength(spans))
	for _, s := range spans {
		for at := s.from; at < s.to; at++ {
			rows = append(rows, o.row(at))
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}
