package bind

import (
	"math"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// mixedBands reports whether some snapshot lies outside the inner band.
func (b *binder) mixedBands() bool {
	for _, band := range b.req.Bands {
		if !band.Inner {
			return true
		}
	}
	return false
}

// unit holds inputs of a join that stay joined as written. They are a piece of the
// island, or joined tables of one snapshot.
type unit struct {
	inputs  []logical.Node
	columns logical.ColumnSet
	// inner is set if it belongs to the island. Units of a lower rank are placed first.
	inner bool
	rank  int
	// snapshot names the one member that it reads, if it reads just one.
	snapshot string
}

// unitOf gives an input the band and rank of its best table. An input that reads no
// snapshot is in the island.
func (b *binder) unitOf(in logical.Node) *unit {
	u := &unit{inputs: []logical.Node{in}, columns: in.Columns(), rank: math.MaxInt}
	scans := slices.DeleteFunc(logical.ScansOf(in), func(s *logical.Scan) bool { return s.Member == nil })
	for i, s := range scans {
		band := b.req.Bands[s.Member.Name]
		u.inner = u.inner || band.Inner
		u.rank = min(u.rank, band.Rank)
		if i == 0 {
			u.snapshot = s.Member.Name
		} else if u.snapshot != s.Member.Name {
			u.snapshot = ""
		}
	}
	u.inner = u.inner || len(scans) == 0
	return u
}

func (u *unit) reads(e *expr.Expr) bool { return slices.ContainsFunc(e.Columns(), u.columns.Has) }

// mergeUnits joins the units that a condition links and that belong together.
func mergeUnits(units []*unit, conds []*expr.Expr) []*unit {
	for _, c := range conds {
		linked := slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return !u.reads(c) })
		for i, u := range linked {
			at := slices.IndexFunc(linked[:i], func(into *unit) bool {
				sameSnapshot := into.snapshot != "" && into.snapshot == u.snapshot
				return slices.Contains(units, into) && (into.inner && u.inner || sameSnapshot)
			})
			if at >= 0 {
				into := linked[at]
				into.inputs = append(into.inputs, u.inputs...)
				into.columns = into.columns.With(u.columns)
				into.rank = min(into.rank, u.rank)
				units = slices.DeleteFunc(units, func(other *unit) bool { return other == u })
			}
		}
	}
	return units
}

// bandJoin turns one block's inner joins into band joins: what lies outside the
// island is attached to it by left joins, outward along the join graph, so that
// the island loses no row to a partner that its snapshot has not seen.
func (b *binder) bandJoin(j *logical.Join) *logical.Join {
	if !b.mixedBands() {
		return j
	}
	o := &bandJoiner{out: &logical.Join{}, placed: logical.ColumnSet{}, waiting: j.Attached}
	semi := logical.ColumnSet{}
	for _, in := range j.Inner {
		if b.semiJoins[in] {
			o.out.Inner = append(o.out.Inner, in)
			semi = semi.With(in.Columns())
		} else {
			o.units = append(o.units, b.unitOf(in))
		}
	}
	for _, c := range j.Conds {
		if slices.ContainsFunc(c.Columns(), semi.Has) {
			o.out.Conds = append(o.out.Conds, c)
		} else {
			o.conds = append(o.conds, c)
		}
	}
	o.units = mergeUnits(o.units, o.conds)
	if len(o.units) < 2 || !slices.ContainsFunc(o.units, func(u *unit) bool { return !u.inner }) {
		return j
	}
	slices.SortStableFunc(o.units, func(a, b *unit) int {
		switch {
		case a.inner && !b.inner:
			return -1
		case b.inner && !a.inner:
			return 1
		}
		return a.rank - b.rank
	})
	for len(o.units) > 0 {
		o.placeNext()
	}
	o.out.Attached = append(o.out.Attached, o.waiting...)
	o.out.Conds = append(o.out.Conds, o.conds...)
	return o.out
}

// bandJoiner builds a band join. Its units, conds and the query's own attachments
// wait until they are placed in out.
type bandJoiner struct {
	out     *logical.Join
	placed  logical.ColumnSet
	units   []*unit
	conds   []*expr.Expr
	waiting []logical.Attachment
}

// links returns the waiting conditions that tie u to what is placed.
func (o *bandJoiner) links(u *unit) []*expr.Expr {
	both := o.placed.With(u.columns)
	return slices.DeleteFunc(slices.Clone(o.conds), func(c *expr.Expr) bool { return !u.reads(c) || u.columns.Covers(c) || !both.Covers(c) })
}

// placeNext places the first unit that is linked to what is placed, or else the first
// of all. The attachments that were waiting for it follow.
func (o *bandJoiner) placeNext() {
	at := slices.IndexFunc(o.units, func(u *unit) bool { return len(o.links(u)) > 0 })
	u := o.units[max(at, 0)]
	on := o.links(u)
	if at < 0 && (u.inner || len(o.placed) == 0) {
		o.out.Inner = append(o.out.Inner, u.inputs...)
	} else {
		// Conditions among its own inputs join them; those on one alone stay filters.
		right := &logical.Join{Inner: u.inputs}
		for _, c := range o.conds {
			if u.columns.Covers(c) && !slices.ContainsFunc(u.inputs, func(in logical.Node) bool { return in.Columns().Covers(c) }) {
				right.Conds = append(right.Conds, c)
			}
		}
		o.conds = slices.DeleteFunc(o.conds, func(c *expr.Expr) bool { return slices.Contains(on, c) || slices.Contains(right.Conds, c) })
		o.out.Attached = append(o.out.Attached, logical.Attachment{Kind: exec.Left, Right: right, Conds: on})
	}
	o.units = slices.DeleteFunc(o.units, func(other *unit) bool { return other == u })
	o.placed = o.placed.With(u.columns)
	o.waiting = slices.DeleteFunc(slices.Clone(o.waiting), func(a logical.Attachment) bool {
		ready := len(a.Reads().Without(o.placed)) == 0 && !a.Volatile()
		if ready {
			o.out.Attached = append(o.out.Attached, a)
			o.placed = o.placed.With(a.Columns())
		}
		return ready
	})
}
