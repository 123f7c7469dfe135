package scrub

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// selection is the tuples of one segment that a query wants.
type selection struct {
	segment *segment
	// whole stands for every live tuple, without listing them.
	whole  bool
	tuples []int32
	// places says where each relation's rows are among those fetched.
	places []*rowMap
}

func (sel *selection) count() int {
	if sel.whole {
		return sel.segment.alive
	}
	return len(sel.tuples)
}

func total(selections []*selection) (tuples int) {
	for _, sel := range selections {
		tuples += sel.count()
	}
	return tuples
}

// list returns the selected tuples. It changes nothing, so that parallel fetches may call it.
func (sel *selection) list() []int32 {
	if sel.whole {
		return sel.segment.dead.others(make([]int32, 0, sel.segment.alive), 0, sel.segment.size)
	}
	return sel.tuples
}

func (sel *selection) keep(wanted func(tuple int32) bool) {
	tuples := sel.list()
	sel.whole, sel.tuples = false, tuples[:0]
	for _, t := range tuples {
		if wanted(t) {
			sel.tuples = append(sel.tuples, t)
		}
	}
}

// filter keeps the tuples whose row of rows passes cond.
func (sel *selection) filter(cond *expr.Expr, env *expr.Env, rows *value.Batch, rowOf func(tuple int32) int32) error {
	tuples := sel.list()
	if len(tuples) == 0 {
		return nil
	}
	at := make([]int32, len(tuples))
	for i, t := range tuples {
		at[i] = rowOf(t)
	}
	read := cond.Columns()
	passed, err := cond.MapColumns(func(c int) int { return slices.Index(read, c) }).Select(env, rows.Pick(read).Gather(at))
	sel.whole, sel.tuples = false, pick(tuples, passed)
	return err
}

// end returns where the selection's blocks end. The blocks of a whole selection count dead tuples
// too.
func (sel *selection) end() int {
	if sel.whole {
		return sel.segment.size
	}
	return len(sel.tuples)
}

// block returns how many selected tuples lie between from and to, and a function
// that gives a side's row for each.
func (sel *selection) block(from, to int) (int, func(*side) []int32) {
	var tuples []int32
	switch {
	case !sel.whole:
		tuples = sel.tuples[from:to]
	case sel.segment.dead == nil:
		return to - from, func(s *side) []int32 { return s.rowOf[from:to] }
	default:
		tuples = sel.segment.dead.others(make([]int32, 0, to-from), from, to)
	}
	return len(tuples), func(s *side) []int32 { return pick(s.rowOf, tuples) }
}

// rowsOf returns the distinct rows of s in the selected tuples, in order.
func (sel *selection) rowsOf(s *side) []int32 {
	if sel.whole && sel.segment.dead == nil {
		return sequence(0, int32(s.rows.N))
	}
	rows := pick(s.rowOf, sel.list())
	if sparse(len(rows), s.rows.N) {
		slices.Sort(rows)
		return slices.Compact(rows)
	}
	used := make([]bool, s.rows.N)
	for _, row := range rows {
		used[row] = true
	}
	rows = rows[:0]
	for row, u := range used {
		if u {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// sparse reports whether n rows are too few to justify an array of all of them.
func sparse(n, all int) bool { return n*128 < all }

// rowMap maps some of a side's rows to numbers.
type rowMap struct {
	// rows lists the mapped rows, in order of entry.
	rows []int32
	// One of these holds each number plus one.
	dense  []int32
	sparse map[int32]int32
}

func newRowMap(entries int, s *side) *rowMap {
	if sparse(entries, s.rows.N) {
		return &rowMap{sparse: make(map[int32]int32, entries)}
	}
	return &rowMap{dense: make([]int32, s.rows.N)}
}

func (m *rowMap) set(row, n int32) {
	m.rows = append(m.rows, row)
	if m.dense != nil {
		m.dense[row] = n + 1
	} else {
		m.sparse[row] = n + 1
	}
}

// get returns -1 for a row that is not in m.
func (m *rowMap) get(row int32) int32 {
	if m.dense != nil {
		return m.dense[row] - 1
	}
	return m.sparse[row] - 1
}

// placesOf maps s's rows to their places in fetched, which may be nil.
func placesOf(s *side, fetched *value.Batch) *rowMap {
	if fetched == nil {
		return newRowMap(0, s)
	}
	places := newRowMap(fetched.N, s)
	for i := range fetched.N {
		if row := s.find(fetched, i); row >= 0 {
			places.set(row, int32(i))
		}
	}
	return places
}
