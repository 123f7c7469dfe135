package exec

import (
	"context"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// Window yields its input's columns, then one for each of Calls. It sorts the
// rows stably by Partition and then Order.
type Window struct {
	Input     Node
	Partition []*expr.Expr
	Order     []expr.SortKey
	Calls     []expr.WindowCall
}

// Inputs implements Node.
func (n *Window) Inputs() []Node { return []Node{n.Input} }

func (n *Window) open(ctx context.Context, r *run) (Iterator, error) {
	s := &sortBuffer{env: r.Env, limit: noLimit, charge: r.memory.For("a window")}
	for _, e := range n.Partition {
		s.keys = append(s.keys, expr.SortKey{Expr: e})
	}
	s.keys = append(s.keys, n.Order...)
	if err := r.drain(ctx, n.Input, s.add); err != nil {
		return nil, err
	}
	w := &windowRows{ctx: ctx, env: r.Env, order: n.Order, charge: &s.charge}
	// A bad offset is an error even with no rows.
	frames := make([]measuredFrame, len(n.Calls))
	for i, call := range n.Calls {
		var err error
		if frames[i], err = w.measure(call.Frame); err != nil {
			return nil, err
		}
	}
	if s.rows == 0 {
		return Batches(), nil
	}
	w.arrange(s, len(n.Partition))
	out := &value.Batch{N: w.rows.N, Cols: slices.Clip(w.rows.Cols)}
	for i, call := range n.Calls {
		// What the call charges for its own work ends with it.
		before := w.charge.Bytes()
		column, err := w.compute(call, frames[i])
		if err == nil {
			err = w.charge.Grow(before + column.Bytes() - w.charge.Bytes())
		}
		if err != nil {
			return nil, err
		}
		out.Cols = append(out.Cols, column)
	}
	return chargedIterator{Batches(out), w.charge}, nil
}

// windowRows is a Window's sorted input.
type windowRows struct {
	ctx    context.Context
	env    *expr.Env
	order  []expr.SortKey
	rows   *value.Batch
	charge *memory.Charge
	// key is the first key of the order, or nil.
	key *value.Vector
	// peers holds the first row of each run of rows that tie, and then the number of rows.
	peers []int32
	// partitions holds the index in peers of each partition's first run, and then the last index.
	partitions []int
}

// arrange sorts the rows of s, whose first keys are those of the partition.
func (w *windowRows) arrange(s *sortBuffer, partitionKeys int) {
	all, order := s.sorted()
	s.held = nil
	all = all.Gather(order)
	keys := s.ordering(all, all)
	for row := range int32(all.N) {
		starts := row == 0 || keys[:partitionKeys].compare(row-1, row) != 0
		if starts {
			w.partitions = append(w.partitions, len(w.peers))
		}
		if starts || keys[partitionKeys:].compare(row-1, row) != 0 {
			w.peers = append(w.peers, row)
		}
	}
	w.partitions, w.peers = append(w.partitions, len(w.peers)), append(w.peers, int32(all.N))
	w.rows = &value.Batch{N: all.N, Cols: all.Cols[:s.width]}
	if len(w.order) > 0 {
		w.key = keys[partitionKeys].a
	}
}

// span is the rows from one up to another.
type span struct{ from, to int32 }

func (s span) size() int { return int(s.to - s.from) }

func (s span) has(row int32) bool { return s.from <= row && row < s.to }

// clamp returns the place in s, or at its end, that is nearest to row.
func (s span) clamp(row int32) int32 { return min(max(row, s.from), s.to) }

// position is where a row stands.
type position struct {
	row       int32
	partition span
	// runs holds the first row of each of the partition's runs of peers, and then its end.
	runs []int32
	run  int
}

func (p position) peers() span { return span{p.runs[p.run], p.runs[p.run+1]} }

// each visits the rows in order.
func (w *windowRows) each(visit func(position) error) error {
	for i, first := range w.partitions[:len(w.partitions)-1] {
		p := position{runs: w.peers[first : w.partitions[i+1]+1]}
		p.partition = span{p.runs[0], p.runs[len(p.runs)-1]}
		for p.row = p.partition.from; p.row < p.partition.to; p.row++ {
			if p.row == p.runs[p.run+1] {
				p.run++
			}
			if p.row%value.BatchRows == 0 && w.ctx.Err() != nil {
				return w.ctx.Err()
			}
			if err := visit(p); err != nil {
				return err
			}
		}
	}
	return nil
}

// column computes a value for each row.
func (w *windowRows) column(t value.Type, of func(position) (value.Value, error)) (*value.Vector, error) {
	out := value.NewVector(t.Kind, w.rows.N)
	return out, w.each(func(p position) error {
		v, err := of(p)
		out.Append(v)
		return err
	})
}

func (w *windowRows) compute(call expr.WindowCall, frame measuredFrame) (*value.Vector, error) {
	if rank := rankings[call.Name]; rank != nil {
		return w.column(call.Type, func(p position) (value.Value, error) { return rank(&call, p), nil })
	}
	switch call.Name {
	case "ntile":
		return w.ntile(call)
	case "lag", "lead":
		return w.neighbor(call)
	}
	if call.IsOrderedSet() {
		return w.overPartitions(call.Aggregate)
	}
	frames, err := w.frames(frame)
	switch {
	case err != nil:
		return nil, err
	case expr.IsWindowFunction(call.Name):
		return w.valueInFrame(call, frames)
	case call.Frame.Exclude != expr.ExcludeNoOthers:
		return w.aggregateExcluding(call, frames)
	}
	return w.aggregate(call.Aggregate, frames)
}
