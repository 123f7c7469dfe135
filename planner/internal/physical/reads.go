package physical

import (
	"math"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/planner/internal/logical"
)

// nextSlot returns the slot that the next read will have.
func (b *builder) nextSlot() int {
	if b.upkeep != nil {
		return len(b.upkeep.fetches)
	}
	return len(b.plan.Reads)
}

func (b *builder) buildScan(s *logical.Scan, need logical.ColumnSet) *part {
	if s.Member != nil {
		return &part{remote: newRemote(s), columns: s.Columns(), rows: max(1, s.Table.Rows)}
	}
	read := &plan.OwnRead{Table: s.Table, Columns: s.AppendPositions(nil, need)}
	out := stream{&exec.Scan{Slot: b.nextSlot()}, s.IDs(read.Columns)}
	b.plan.Reads = append(b.plan.Reads, read)
	return out.part(s.Table.Rows)
}

// seal ends pushdown into in, and returns its stream.
func (b *builder) seal(in *part, need logical.ColumnSet) stream {
	b.cost += b.estimate.readCost(in)
	return b.sealBound(in, need, nil)
}

// sealBound is seal for a read that waits for values of the columns keys, if there are
// any. The read takes the next slot. The caller counts its cost.
func (b *builder) sealBound(in *part, need logical.ColumnSet, keys []*expr.Expr) stream {
	r := in.remote
	if r == nil {
		return in.stream
	}
	if r.groupsHere() {
		ungrouped := &part{
			remote:  &remote{member: r.member, sel: r.sel, snapshot: r.snapshot, residual: r.beforeGrouping},
			columns: r.grouped.Input.Columns(),
		}
		rows := b.sealBound(ungrouped, logical.OwnColumns(r.grouped), keys)
		return b.filter(b.group(r.grouped, rows), r.residual)
	}
	out := stream{node: &exec.Scan{Slot: b.nextSlot(), Bound: keys != nil}}
	r.sel.Keys = keys
	if b.upkeep != nil {
		out.ids = b.addFetch(r, need)
		return out
	}
	out.ids = b.chooseOutput(in, need)
	if !r.snapshot {
		b.plan.Reads = append(b.plan.Reads, b.memberRead(r))
		return b.filter(out, r.residual)
	}
	b.plan.Reads = append(b.plan.Reads, b.snapshotRead(r, out.ids))
	if limit := r.sel.Limit; limit != nil {
		out = b.sort(out, r.sel.Order, limit)
		out.node = b.labels.set(&exec.Limit{Input: out.node, Count: limit}, "the first rows")
	}
	return b.filter(out, r.residual)
}

// chooseOutput gives in's read its select list, and returns the columns in it.
func (b *builder) chooseOutput(in *part, need logical.ColumnSet) (ids []int) {
	r := in.remote
	if r.grouped != nil {
		return slices.Concat(r.grouped.GroupIDs, r.grouped.CallIDs)
	}
	readHere := logical.ColumnsOf(r.residual...)
	if r.snapshot {
		readHere.AddColumnsOf(logical.SortExprs(r.sel.Order)...)
	}
	for _, id := range in.columns.Sorted() {
		if need[id] || readHere[id] {
			ids = append(ids, id)
			r.sel.Output = append(r.sel.Output, b.columns.Ref(id))
		}
	}
	return ids
}

func (b *builder) memberRead(r *remote) *plan.MemberRead {
	read := &plan.MemberRead{
		Member:  r.member,
		Query:   b.render(r),
		MaxKeys: b.estimate.maxKeys(r.sel.Keys),
		Locks:   r.locks(),
		Brief:   b.estimate.brief(r),
	}
	if read.Locks || r.correlated() {
		// Without its keys it would lock rows that do not join, or have none.
		read.MaxKeys = math.MaxInt
	}
	return read
}

func (b *builder) snapshotRead(r *remote, ids []int) *plan.Copy {
	from := r.sel.From[0]
	read := &plan.Copy{Table: from.Table, Columns: make([]int, len(ids)), Ranges: map[int]expr.Range{}}
	for i, id := range ids {
		read.Columns[i] = id - from.First
	}
	for _, key := range r.sel.Keys {
		read.Keys = append(read.Keys, key.Index-from.First)
	}
	if r.sel.Limit != nil {
		first := r.sel.Order[0]
		if c, _ := b.columns.Stored(first.Expr.Index); c.NotNull {
			read.Top = &plan.Top{Column: first.Expr.Index - from.First, Desc: first.Desc, Count: r.sel.Limit}
		}
		// The conditions come after the limit, so they give no ranges.
		return read
	}
	for _, id := range ids {
		if bounds, ok := logical.RangeOf(r.residual, id); ok && b.estimate.indexed(b.columns.Ref(id)) {
			read.Ranges[id-from.First] = bounds
		}
	}
	return read
}

func (b *builder) render(r *remote) *member.Query {
	q, err := r.member.Render(&r.sel)
	if b.err == nil {
		b.err = err
	}
	return q
}
