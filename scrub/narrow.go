package scrub

import (
	"cmp"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/value"
)

// narrow selects the tuples that pass what the index can check: conditions on
// stored columns, the rows fetched first, and a limit in key order.
func narrow(segments []*segment, scan *indexdef.Scan, fetched []*value.Batch, env *expr.Env) ([]*selection, error) {
	limit := -1
	if scan.Top != nil {
		n, err := scan.Top.Count.Constant(env)
		if err != nil {
			return nil, err
		}
		if !n.IsNull() {
			limit = int(n.Int)
		}
	}
	var selections []*selection
	for _, seg := range segments {
		n := &narrowing{segment: seg, scan: scan, env: env, places: make([]*rowMap, len(seg.sides))}
		sel, err := n.run(fetched, limit)
		if err != nil {
			return nil, err
		}
		selections = append(selections, sel)
	}
	if limit >= 0 {
		keepTop(selections, scan.Top, limit)
	}
	return slices.DeleteFunc(selections, func(sel *selection) bool { return sel.count() == 0 }), nil
}

const (
	// Up to fewRows rows are faster to test than to look up.
	fewRows = 256
	// Rows are worth listing if that makes them listedShare times fewer.
	listedShare = 8
)

// narrowing is narrow's work on one segment.
type narrowing struct {
	segment *segment
	scan    *indexdef.Scan
	env     *expr.Env
	places  []*rowMap
	limits  []limits
}

// limits is what is known of one relation's wanted rows.
type limits struct {
	// The wanted rows are among rows if listed is set, and otherwise between from and to.
	rows     []int32
	listed   bool
	from, to int32
	// tuples counts the tuples of those rows.
	tuples int
	// allowed, if not nil, holds all wanted rows. They must also pass cond.
	allowed *rowMap
	cond    *expr.Expr
}

func (l *limits) count() int {
	if l.listed {
		return len(l.rows)
	}
	return int(l.to - l.from)
}

func (l *limits) row(i int) int32 {
	if l.listed {
		return l.rows[i]
	}
	return l.from + int32(i)
}

func (l *limits) list(s *side, rows []int32) {
	l.rows, l.listed, l.tuples = rows, true, 0
	for _, row := range rows {
		l.tuples += len(s.tuplesOf(row))
	}
}

func (n *narrowing) run(fetched []*value.Batch, limit int) (*selection, error) {
	n.limits = make([]limits, len(n.segment.sides))
	for relation := range n.limits {
		if err := n.limitRows(relation, fetched[relation]); err != nil {
			return nil, err
		}
	}
	// Walking in key order finds a wanted tuple at some rate. It pays if it reaches the limit
	// sooner than a scan of the narrowest relation would end.
	narrowest := float64(n.limits[n.narrowest()].tuples)
	if limit >= 0 && float64(limit)*float64(n.limits[n.scan.Top.Relation].tuples) < narrowest*narrowest {
		return n.walk(limit)
	}
	for relation := range n.limits {
		if err := n.filterRows(relation); err != nil {
			return nil, err
		}
	}
	seed := n.narrowest()
	sel := &selection{segment: n.segment, places: n.places, whole: n.limits[seed].tuples == n.segment.size}
	if !sel.whole {
		sel.tuples = n.tuplesOf(seed, 0, n.limits[seed].count(), false)
	}
	return sel, n.check(sel)
}

func (n *narrowing) narrowest() (best int) {
	for relation, l := range n.limits {
		if l.tuples < n.limits[best].tuples {
			best = relation
		}
	}
	return best
}

// limitRows finds a relation's rows by its bounds, or by those fetched.
func (n *narrowing) limitRows(relation int, fetched *value.Batch) error {
	s, a, l := n.segment.sides[relation], n.scan.Access[relation], &n.limits[relation]
	l.cond, l.to = a.Stored, int32(s.rows.N)
	if a.First {
		l.allowed = placesOf(s, fetched)
		n.places[relation] = l.allowed
		l.list(s, slices.Sorted(slices.Values(l.allowed.rows)))
		return nil
	}
	l.tuples = n.segment.size
	for _, bounds := range a.Bounds {
		// Another column's order costs memory, and may have to be made first.
		if bounds.Position > 0 && (l.count() <= fewRows || !n.mayOrder(s, bounds.Position)) {
			break
		}
		rel := &n.scan.Index.Relations[relation]
		o := s.orderBy(bounds.Position)
		spans, err := o.within(bounds.Range, rel.Table.Columns[rel.Stored[bounds.Position]].Type, n.env)
		if err != nil {
			return err
		}
		if bounds.Position == 0 && len(spans) == 1 {
			l.from, l.to = spans[0].from, spans[0].to
			l.tuples = int(s.start[l.to] - s.start[l.from])
		} else if rows := spansLength(spans); bounds.Position == 0 || rows*listedShare < l.count() {
			l.list(s, o.rowsIn(spans))
		}
	}
	return nil
}

// filterRows applies a relation's condition once for each row, where that is less work than once
// for each tuple. A condition that can fail is not tried here, since the rows may be dead.
func (n *narrowing) filterRows(relation int) error {
	s, l := n.segment.sides[relation], &n.limits[relation]
	if l.cond == nil || l.listed || l.count() == 0 || l.count() > n.limits[n.narrowest()].tuples || l.cond.CanFail() {
		return nil
	}
	passed, err := l.cond.Select(n.env, s.rows.Slice(int(l.from), int(l.to)))
	if err != nil {
		return err
	}
	l.allowed, l.cond = newRowMap(len(passed), s), nil
	for _, at := range passed {
		l.allowed.set(l.from+at, 0)
	}
	l.list(s, l.allowed.rows)
	return nil
}

// tuplesOf lists the tuples of a relation's wanted rows from..to, counted from
// the last one if backward.
func (n *narrowing) tuplesOf(relation, from, to int, backward bool) []int32 {
	s, l := n.segment.sides[relation], &n.limits[relation]
	tuples := make([]int32, 0, to-from)
	for i := from; i < to; i++ {
		at := i
		if backward {
			at = l.count() - 1 - i
		}
		tuples = append(tuples, s.tuplesOf(l.row(at))...)
	}
	return tuples
}

// check drops from sel the tuples that are dead or fail a relation's limits.
func (n *narrowing) check(sel *selection) error {
	if dead := n.segment.dead; dead != nil && !sel.whole {
		sel.keep(func(t int32) bool { return !dead.has(t) })
	}
	for relation, l := range n.limits {
		if rowOf := n.segment.sides[relation].rowOf; l.allowed != nil {
			sel.keep(func(t int32) bool { return l.allowed.get(rowOf[t]) >= 0 })
		}
	}
	for relation, l := range n.limits {
		if s := n.segment.sides[relation]; l.cond != nil {
			if err := sel.filter(l.cond, n.env, s.rows, func(t int32) int32 { return s.rowOf[t] }); err != nil {
				return err
			}
		}
	}
	return nil
}

// walk selects tuples in the order of the scan's Top, until it has the first limit of them and all
// their ties.
func (n *narrowing) walk(limit int) (*selection, error) {
	top := n.scan.Top
	s, rows := n.segment.sides[top.Relation], n.limits[top.Relation].count()
	sel := &selection{segment: n.segment, places: n.places}
	enough := func() bool {
		key, t := s.rows.Cols[0], sel.tuples
		return limit == 0 || len(t) > limit && value.CompareAt(key, int(s.rowOf[t[limit-1]]), key, int(s.rowOf[t[len(t)-1]])) != 0
	}
	// The first step expects rows to have the average number of tuples.
	for from, step := 0, limit*s.rows.N/n.segment.size+2; from < rows && !enough(); from, step = from+step, 2*step {
		more := &selection{segment: n.segment, tuples: n.tuplesOf(top.Relation, from, min(from+step, rows), top.Desc)}
		if err := n.check(more); err != nil {
			return nil, err
		}
		sel.tuples = append(sel.tuples, more.tuples...)
	}
	return sel, nil
}

// keepTop drops the tuples that come after the first limit of all selections
// and their ties.
func keepTop(selections []*selection, top *indexdef.Top, limit int) {
	if total(selections) <= limit {
		return
	}
	direction := 1
	if top.Desc {
		direction = -1
	}
	var leading []value.Value
	for _, sel := range selections {
		s := sel.segment.sides[top.Relation]
		rows := pick(s.rowOf, sel.list())
		slices.SortFunc(rows, func(a, b int32) int { return direction * cmp.Compare(a, b) })
		for _, row := range rows[:min(limit, len(rows))] {
			leading = append(leading, s.rows.Cols[0].Get(int(row)))
		}
	}
	if len(selections) > 1 {
		slices.SortFunc(leading, func(a, b value.Value) int { return direction * value.Compare(a, b) })
	}
	for _, sel := range selections {
		s := sel.segment.sides[top.Relation]
		if limit == 0 {
			sel.whole, sel.tuples = false, nil
			continue
		}
		edge := s.orderBy(0).firstFrom(leading[limit-1], !top.Desc)
		sel.keep(func(t int32) bool { return s.rowOf[t] >= edge == top.Desc })
	}
}
