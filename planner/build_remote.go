package planner

import (
	"math"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// remote is one member's read, while work is still being pushed into it.
type remote struct {
	member *member.Member
	sel    render.Select
	// copied is set on a read of a snapshot, which computes nothing.
	copied bool
	// grouped is the aggregate that it absorbed. If the member cannot compute
	// that, it is computed here, over rows that pass before; keys still reach the
	// member through it.
	grouped *logical.Aggregate
	before  []*expr.Expr
	// ungrouped estimates the rows that go into grouped.
	ungrouped float64
	// residual holds the conditions to check here, on its answer.
	residual []*expr.Expr
}

func newRemote(s *logical.Scan) *remote {
	return &remote{member: s.Member, copied: s.Snapshot, sel: render.Select{From: []render.From{{Table: s.Table, First: s.First}}, Lock: s.Lock}}
}

// open reports whether r is still a plain join, to which conditions and
// tables can be added.
func (r *remote) open() bool { return !r.copied && r.grouped == nil && r.sel.Limit == nil }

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

// joinable reports whether r and other can become one statement.
func (r *remote) joinable(other *remote) bool {
	return r != nil && other != nil && r.member == other.member && r.open() && other.open() && r.sel.Lock == other.sel.Lock
}

func (r *remote) locks() bool { return r != nil && r.sel.Lock != syntax.Lock{} }

// join absorbs an inner join with other, if the member can do it by cond.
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

// leftJoin absorbs a left join with other, if the member does it exactly.
func (r *remote) leftJoin(other *remote, conds []*expr.Expr) bool {
	if r.locks() || len(other.sel.From) != 1 || len(other.residual) > 0 || len(r.sel.From) >= maxMemberTables {
		return false
	}
	// The member would compute after the join, where we need NULL for a missing row.
	if other.sel.From[0].Table.HasComputed() {
		return false
	}
	from := slices.Concat(r.sel.From, other.sel.From)
	if slices.ContainsFunc(conds, func(c *expr.Expr) bool { return r.member.SQL.Condition(from, c) != render.Exact }) {
		return false
	}
	last := &from[len(from)-1]
	last.Left, last.On = true, slices.Concat(conds, other.sel.Where)
	r.sel.From = from
	return true
}

// maxMemberTables keeps a statement well within every member's limit on joins.
const maxMemberTables = 30

// group absorbs an aggregate, in the member if that computes all of it exactly.
func (r *remote) group(a *logical.Aggregate) bool {
	if r.grouped != nil {
		return false
	}
	from := r.sel.From
	if r.open() && !r.locks() && len(r.residual) == 0 && len(a.Groups)+len(a.Calls) > 0 &&
		!slices.ContainsFunc(a.Groups, func(e *expr.Expr) bool { return e.IsConstant() || !r.member.SQL.Groups(from, e) }) &&
		!slices.ContainsFunc(a.Calls, func(c expr.Aggregate) bool { return !r.member.SQL.Aggregates(from, c) }) {
		r.sel.Grouped, r.sel.Output, r.sel.Aggregates = true, a.Groups, a.Calls
	}
	r.grouped, r.before, r.residual = a, r.residual, nil
	return true
}

func (r *remote) groupsHere() bool { return r.grouped != nil && !r.sel.Grouped }

// inTables rewrites e over the tables' own columns; it is nil if e reads an
// aggregate.
func (r *remote) inTables(e *expr.Expr) *expr.Expr {
	if r.grouped == nil {
		return e
	}
	if !logical.SetOf(r.grouped.GroupIDs...).Covers(e) {
		return nil
	}
	return logical.Substitute(e, r.grouped.GroupIDs, r.grouped.Groups)
}

// top absorbs an order and a limit, if the member sorts exactly so.
func (r *remote) top(order []expr.SortKey, limit *expr.Expr) bool {
	if r.groupsHere() || r.sel.Limit != nil || limit != nil && len(r.residual) > 0 {
		return false
	}
	if r.copied {
		// A snapshot sorts nothing, but it can leave out the chunks that come too late.
		if limit == nil || len(order) == 0 || slices.ContainsFunc(order, func(k expr.SortKey) bool { return k.Expr.Op != expr.OpColumn }) {
			return false
		}
		r.sel.Order, r.sel.Limit = order, limit
		return true
	}
	order = slices.Clone(order)
	for i, k := range order {
		if order[i].Expr = r.inTables(k.Expr); order[i].Expr == nil || !r.member.SQL.Orders(r.sel.From, order[i].Expr) {
			return false
		}
	}
	r.sel.Order, r.sel.Limit = order, limit
	return true
}

// keyColumn returns the table column through which r can be asked for given
// values of e, or nil.
func (p *builder) keyColumn(r *remote, e *expr.Expr) *expr.Expr {
	if r == nil || r.sel.Limit != nil || p.iterating {
		return nil
	}
	if e = r.inTables(e); e == nil {
		return nil
	}
	if zoned := e.ZonedColumn(p.req.Dialect); zoned != nil && p.upkeep == nil {
		e = zoned
	} else if e = e.BareColumn(); e == nil {
		return nil
	}
	if c, ok := p.columns.Stored(e.Index); !ok || c.Computed != nil || r.copied && !p.indexed(e) || !r.copied && !r.member.SQL.Binds(c) {
		return nil
	}
	return e
}

// seal ends pushdown into in, and returns its stream.
func (p *builder) seal(in *part, need logical.ColumnSet) stream {
	if in.remote != nil {
		p.cost += p.readCost(in)
	}
	return p.sealBound(in, need, nil)
}

// sealBound is seal for a read that waits for values of the columns keys. The
// read takes the plan's next slot.
func (p *builder) sealBound(in *part, need logical.ColumnSet, keys []*expr.Expr) stream {
	r := in.remote
	if r == nil {
		return in.stream
	}
	if r.groupsHere() {
		rows := &part{remote: &remote{member: r.member, sel: r.sel, copied: r.copied, residual: r.before}, provides: r.grouped.Input.Columns()}
		return p.filter(p.grouping(r.grouped, p.sealBound(rows, logical.OwnColumns(r.grouped), keys)), r.residual)
	}
	out := stream{node: &exec.Scan{Slot: len(p.plan.Reads), Bound: keys != nil}}
	r.sel.Keys = keys
	if p.upkeep != nil {
		out.ids = p.upkeepRead(r, need)
		return out
	}
	if r.copied {
		need = need.With(logical.ColumnsOf(logical.SortExprs(r.sel.Order)...))
	}
	if r.grouped != nil {
		out.ids = slices.Concat(r.grouped.GroupIDs, r.grouped.CallIDs)
	} else {
		for _, id := range need.With(logical.ColumnsOf(r.residual...)).Sorted() {
			if in.provides[id] {
				out.ids, r.sel.Output = append(out.ids, id), append(r.sel.Output, p.columns.Ref(id))
			}
		}
	}
	if r.copied {
		p.plan.Reads = append(p.plan.Reads, p.copyRead(r, out.ids))
		if limit := r.sel.Limit; limit != nil {
			sort := p.labelled(&exec.Sort{Input: out.node, Keys: logical.MapOrder(r.sel.Order, out.locate), Limit: limit}, "sort by "+logical.OrderText(r.sel.Order, p.columns.Format))
			out.node = p.labelled(&exec.Limit{Input: sort, Count: limit}, "the first rows")
		}
	} else {
		read := &plan.MemberRead{Member: r.member, Query: p.render(r), MaxKeys: p.maxKeys(keys), Locks: r.locks(), Brief: p.brief(r)}
		if read.Locks {
			read.MaxKeys = math.MaxInt
		}
		p.plan.Reads = append(p.plan.Reads, read)
	}
	return p.filter(out, r.residual)
}

func (p *builder) brief(r *remote) bool {
	if len(r.sel.From) > 1 || r.locks() {
		return false
	}
	if r.sel.Keys != nil {
		return len(r.sel.Keys) == 1 && p.unique(r.sel.Keys[0])
	}
	return slices.ContainsFunc(r.sel.Where, func(c *expr.Expr) bool {
		b, ok := logical.BoundOf(c)
		return ok && c.Op == expr.OpEq && p.unique(b.Operand)
	})
}

func (p *builder) copyRead(r *remote, ids []int) *plan.Copy {
	from := r.sel.From[0]
	read := &plan.Copy{Table: from.Table, Ranges: map[int]expr.Range{}}
	for _, id := range ids {
		read.Columns = append(read.Columns, id-from.First)
	}
	for _, key := range r.sel.Keys {
		read.Keys = append(read.Keys, key.Index-from.First)
	}
	if r.sel.Limit != nil {
		// The conditions come after the limit, so they bound nothing.
		first := r.sel.Order[0]
		if c, _ := p.columns.Stored(first.Expr.Index); c.NotNull {
			read.Top = &plan.Top{Column: first.Expr.Index - from.First, Desc: first.Desc, Count: r.sel.Limit}
		}
		return read
	}
	for _, id := range ids {
		if bounds, ok := logical.RangeOf(r.residual, id); ok && p.indexed(p.columns.Ref(id)) {
			read.Ranges[id-from.First] = bounds
		}
	}
	return read
}

func (p *builder) render(r *remote) *member.Query {
	q, err := r.member.Render(&r.sel)
	if p.err == nil {
		p.err = err
	}
	return q
}
