package physical

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// maxMemberTables keeps a statement well within every member's limit on joins.
const maxMemberTables = 30

// remote is one member's read, while work is still being pushed into it. Its methods
// take over work where the member can, and report whether they did.
type remote struct {
	member *member.Member
	sel    render.Select
	// snapshot is set on a read of a snapshot, which computes nothing.
	snapshot bool
	// grouped is the aggregate that it has taken over. If the member cannot compute
	// that, it is computed here, over the rows that pass beforeGrouping. The read stays
	// a remote even then, so that join keys can still reach the member.
	grouped        *logical.Aggregate
	beforeGrouping []*expr.Expr
	// ungroupedRows estimates the rows that go into grouped.
	ungroupedRows float64
	// residual holds the conditions to check here, on its answer.
	residual []*expr.Expr
}

func newRemote(s *logical.Scan) *remote {
	from := []render.From{{Table: s.Table, First: s.First}}
	return &remote{member: s.Member, snapshot: s.Snapshot, sel: render.Select{From: from, Lock: s.Lock}}
}

// open reports whether r is still a plain join, to which conditions and
// tables can be added.
func (r *remote) open() bool { return !r.snapshot && r.grouped == nil && r.sel.Limit == nil }

func (r *remote) locks() bool { return r != nil && r.sel.Lock != syntax.Lock{} }

// correlated reports whether r reads a subquery that needs its outer values as keys. r may be nil.
func (r *remote) correlated() bool { return r != nil && r.sel.From[0].Table.IsCorrelated() }

// groupsHere reports whether r has an aggregate that its member does not compute.
func (r *remote) groupsHere() bool { return r.grouped != nil && !r.sel.Grouped }

// filter gives the member the conditions that it can use, and keeps as residuals those
// that it does not apply exactly.
func (r *remote) filter(conds []*expr.Expr) {
	for _, c := range conds {
		fit := render.Unfit
		if r.open() {
			fit = r.member.SQL.Condition(r.sel.From, c)
		}
		if fit != render.Unfit {
			r.sel.Where = append(r.sel.Where, c)
		}
		if fit != render.Exact {
			r.residual = append(r.residual, c)
		}
	}
}

// joinable reports whether r and other can become one statement. Either may be nil.
func (r *remote) joinable(other *remote) bool {
	return r != nil && other != nil && r.member == other.member && r.open() && other.open() && r.sel.Lock == other.sel.Lock
}

// join takes over an inner join with other, if the member can use cond for it. The
// caller then applies cond.
func (r *remote) join(other *remote, cond *expr.Expr) bool {
	from := slices.Concat(r.sel.From, other.sel.From)
	if len(from) > maxMemberTables || r.member.SQL.Condition(from, cond) == render.Unfit {
		return false
	}
	r.sel.From = from
	r.sel.Where = append(r.sel.Where, other.sel.Where...)
	r.residual = append(r.residual, other.residual...)
	return true
}

// leftJoin takes over a left join with other, if the member does it exactly.
func (r *remote) leftJoin(other *remote, conds []*expr.Expr) bool {
	if r.locks() || len(other.sel.From) != 1 || len(other.residual) > 0 || len(r.sel.From) >= maxMemberTables {
		return false
	}
	// The member would compute after the join, where we need NULL for a missing row.
	if other.sel.From[0].Table.HasComputed() {
		return false
	}
	from := slices.Concat(r.sel.From, other.sel.From)
	for _, c := range conds {
		if r.member.SQL.Condition(from, c) != render.Exact {
			return false
		}
	}
	last := &from[len(from)-1]
	last.Left = true
	last.On = slices.Concat(conds, other.sel.Where)
	r.sel.From = from
	return true
}

// group takes over an aggregate, unless r has one.
func (r *remote) group(a *logical.Aggregate) bool {
	if r.grouped != nil {
		return false
	}
	if r.memberCanGroup(a) {
		r.sel.Grouped = true
		r.sel.Output = a.Groups
		r.sel.Aggregates = a.Calls
	}
	r.grouped = a
	r.beforeGrouping, r.residual = r.residual, nil
	return true
}

// memberCanGroup reports whether the member computes all of a exactly.
func (r *remote) memberCanGroup(a *logical.Aggregate) bool {
	if !r.open() || r.locks() || len(r.residual) > 0 || len(a.Groups)+len(a.Calls) == 0 {
		return false
	}
	for _, key := range a.Groups {
		if key.IsConstant() || !r.member.SQL.Groups(r.sel.From, key) {
			return false
		}
	}
	for _, call := range a.Calls {
		if !r.member.SQL.Aggregates(r.sel.From, call) {
			return false
		}
	}
	return true
}

// inTables rewrites e over the tables' own columns. It returns nil if e reads the
// result of an aggregate.
func (r *remote) inTables(e *expr.Expr) *expr.Expr {
	if r.grouped == nil {
		return e
	}
	if !logical.SetOf(r.grouped.GroupIDs...).Covers(e) {
		return nil
	}
	return logical.Substitute(e, r.grouped.GroupIDs, r.grouped.Groups)
}

// top takes over an order and a limit, if the member sorts exactly so. limit may be nil.
func (r *remote) top(order []expr.SortKey, limit *expr.Expr) bool {
	if r.groupsHere() || r.sel.Limit != nil || limit != nil && len(r.residual) > 0 {
		return false
	}
	if r.snapshot {
		// A snapshot sorts nothing, but it can leave out the chunks that come too late.
		computed := func(k expr.SortKey) bool { return k.Expr.Op != expr.OpColumn }
		if limit == nil || len(order) == 0 || slices.ContainsFunc(order, computed) {
			return false
		}
	} else {
		order = logical.MapOrder(order, r.inTables)
		for _, k := range order {
			if k.Expr == nil || !r.member.SQL.Orders(r.sel.From, k.Expr) {
				return false
			}
		}
	}
	r.sel.Order, r.sel.Limit = order, limit
	return true
}

// limitRead makes in's member send only the first limit rows by order, if it can. The
// order may also read columns that in lacks.
func (in *part) limitRead(order []expr.SortKey, limit *expr.Expr) bool {
	if in.remote == nil {
		return false
	}
	own := slices.IndexFunc(order, func(k expr.SortKey) bool { return !in.columns.Covers(k.Expr) })
	if own < 0 {
		return in.remote.top(order, limit)
	}
	// The later keys only break ties, so they do not matter if there are none.
	return in.remote.hasNoTies(order[:own]) && in.remote.top(order[:own], limit)
}

// hasNoTies reports whether r reads one table, and order includes that table's key.
func (r *remote) hasNoTies(order []expr.SortKey) bool {
	if len(r.sel.From) > 1 || r.grouped != nil {
		return false
	}
	from, sorted := r.sel.From[0], logical.ColumnSet{}
	for _, k := range order {
		if k.Expr.Op == expr.OpColumn {
			sorted[k.Expr.Index] = true
		}
	}
	unsorted := func(at int) bool { return !sorted[from.First+at] }
	return from.Table.Key != nil && !slices.ContainsFunc(from.Table.Key, unsorted)
}

// keyColumn returns the table's column through which r can be asked for given values
// of e, or nil. r may be nil.
func (b *builder) keyColumn(r *remote, e *expr.Expr) *expr.Expr {
	// Keys may take several statements, and each would compute a volatile subquery anew.
	if r == nil || r.sel.Limit != nil || b.inStep || slices.ContainsFunc(r.sel.From, func(f render.From) bool { return f.Table.IsVolatile() }) {
		return nil
	}
	e = r.inTables(e)
	if e == nil {
		return nil
	}
	column := e.BareColumn()
	if zoned := e.ZonedColumn(b.dialect); zoned != nil && b.upkeep == nil {
		column = zoned
	}
	if column == nil {
		return nil
	}
	stored, ok := b.columns.Stored(column.Index)
	switch first := r.sel.From[0]; {
	case r.correlated() && column.Index != first.First+first.Table.Subquery.Key:
		return nil
	case !ok || stored.Computed != nil:
		return nil
	case r.snapshot && !b.estimate.indexed(column), !r.snapshot && !r.member.SQL.Binds(stored):
		return nil
	}
	return column
}
