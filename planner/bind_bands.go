package planner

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

// unit is inputs of a join that stay joined as written: a piece of the island,
// or joined tables of one snapshot.
type unit struct {
	inputs   []logical.Node
	provides logical.ColumnSet
	inner    bool
	rank     int
	// snapshot names the one member that it reads, if it reads just one.
	snapshot string
}

// unitOf rates an input by its best table. One without snapshots is in the island.
func (b *binder) unitOf(in logical.Node) *unit {
	u := &unit{inputs: []logical.Node{in}, provides: in.Columns(), rank: math.MaxInt}
	scans := slices.DeleteFunc(logical.ScansOf(in), func(s *logical.Scan) bool { return s.Member == nil })
	for i, s := range scans {
		band := b.req.Bands[s.Member.Name]
		if u.inner, u.rank = u.inner || band.Inner, min(u.rank, band.Rank); i == 0 {
			u.snapshot = s.Member.Name
		} else if u.snapshot != s.Member.Name {
			u.snapshot = ""
		}
	}
	u.inner = u.inner || len(scans) == 0
	return u
}

func (u *unit) reads(e *expr.Expr) bool { return slices.ContainsFunc(e.Columns(), u.provides.Has) }

// merged joins the units that a condition links and that belong together.
func merged(units []*unit, conds []*expr.Expr) []*unit {
	for _, c := range conds {
		linked := slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return !u.reads(c) })
		for i, u := range linked {
			at := slices.IndexFunc(linked[:i], func(into *unit) bool {
				return slices.Contains(units, into) && (into.inner && u.inner || into.snapshot != "" && into.snapshot == u.snapshot)
			})
			if at >= 0 {
				into := linked[at]
				into.inputs, into.provides, into.rank = append(into.inputs, u.inputs...), into.provides.With(u.provides), min(into.rank, u.rank)
				units = slices.DeleteFunc(units, func(other *unit) bool { return other == u })
			}
		}
	}
	return units
}

// banded turns one block's inner joins into band joins: what lies outside the
// island is attached to it by left joins, outward along the join graph, so that
// the island loses no row to a partner that its snapshot has not seen.
func (b *binder) banded(j *logical.Join) *logical.Join {
	if !b.mixedBands() {
		return j
	}
	o := &outward{out: &logical.Join{}, placed: logical.ColumnSet{}, waiting: j.Attached}
	semi := logical.ColumnSet{}
	for _, in := range j.Inner {
		if b.semi[in] {
			o.out.Inner, semi = append(o.out.Inner, in), semi.With(in.Columns())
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
	o.units = merged(o.units, o.conds)
	if len(o.units) < 2 || !slices.ContainsFunc(o.units, func(u *unit) bool { return !u.inner }) {
		return j
	}
	slices.SortStableFunc(o.units, func(a, b *unit) int {
		if a.inner != b.inner {
			return map[bool]int{true: -1, false: 1}[a.inner]
		}
		return a.rank - b.rank
	})
	for len(o.units) > 0 {
		o.placeNext()
	}
	o.out.Attached, o.out.Conds = append(o.out.Attached, o.waiting...), append(o.out.Conds, o.conds...)
	return o.out
}

// outward builds a band join. Its units, conds and the query's own attachments
// wait until they are placed in out.
type outward struct {
	out     *logical.Join
	placed  logical.ColumnSet
	units   []*unit
	conds   []*expr.Expr
	waiting []logical.Attachment
}

// links returns the waiting conditions that tie u to what is placed.
func (o *outward) links(u *unit) []*expr.Expr {
	both := o.placed.With(u.provides)
	return slices.DeleteFunc(slices.Clone(o.conds), func(c *expr.Expr) bool { return !u.reads(c) || u.provides.Covers(c) || !both.Covers(c) })
}

func (o *outward) placeNext() {
	at := slices.IndexFunc(o.units, func(u *unit) bool { return len(o.links(u)) > 0 })
	u := o.units[max(at, 0)]
	on := o.links(u)
	if at < 0 && (u.inner || len(o.placed) == 0) {
		o.out.Inner = append(o.out.Inner, u.inputs...)
	} else {
		// Conditions among its own inputs join them; those on one alone stay filters.
		right := &logical.Join{Inner: u.inputs}
		for _, c := range o.conds {
			if u.provides.Covers(c) && !slices.ContainsFunc(u.inputs, func(in logical.Node) bool { return in.Columns().Covers(c) }) {
				right.Conds = append(right.Conds, c)
			}
		}
		o.conds = slices.DeleteFunc(o.conds, func(c *expr.Expr) bool { return slices.Contains(on, c) || slices.Contains(right.Conds, c) })
		o.out.Attached = append(o.out.Attached, logical.Attachment{Kind: exec.Left, Right: right, Conds: on})
	}
	o.units, o.placed = slices.DeleteFunc(o.units, func(other *unit) bool { return other == u }), o.placed.With(u.provides)
	o.waiting = slices.DeleteFunc(slices.Clone(o.waiting), func(a logical.Attachment) bool {
		ready := len(a.Reads().Without(o.placed)) == 0
		if ready {
			o.out.Attached, o.placed = append(o.out.Attached, a), o.placed.With(a.Columns())
		}
		return ready
	})
}
