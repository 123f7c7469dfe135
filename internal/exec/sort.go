package exec

import (
	"context"
	"math"

	"github.com/mediator/mediator/internal/exec/keytable"
	"github.com/mediator/mediator/internal/exec/storage"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// Sort orders its input, stably. With a Limit that is not NULL it keeps only
// that many rows.
type Sort struct {
	Input Node
	Keys  []expr.SortKey
	Limit *expr.Expr // a constant Int, or nil
}

// pruneSlack is the fewest surplus rows that are worth sorting to drop them.
const pruneSlack = 256

// Inputs implements Node.
func (n *Sort) Inputs() []Node { return []Node{n.Input} }

func (n *Sort) open(ctx context.Context, r *run) (Iterator, error) {
	limit, err := rowCount(r.Env, "LIMIT", n.Limit, noLimit)
	if err != nil {
		return nil, err
	}
	if limit == 0 {
		return (&Limit{Input: n.Input, Count: n.Limit}).open(ctx, r)
	}
	s := &sortBuffer{env: r.Env, keys: n.Keys, limit: limit, charge: r.memory.For("a sort")}
	if err := r.drain(ctx, n.Input, s.add); err != nil {
		return nil, err
	}
	if s.rows == 0 {
		return Batches(), nil
	}
	all, order := s.sorted()
	all = &value.Batch{N: all.N, Cols: all.Cols[:s.width:s.width]}
	s.held, s.best = nil, nil
	s.charge.Set(s.charge.Bytes() - (sortBytes-4)*s.rows)
	return chargedIterator{&sortIterator{rows: all, order: order}, &s.charge}, nil
}

// sortBuffer holds the rows that may be among the first limit. Computed keys
// follow the input's columns, so that each is computed once.
type sortBuffer struct {
	env   *expr.Env
	keys  []expr.SortKey
	limit int
	// charge covers the rows held, and the room to sort them.
	charge memory.Charge

	width int // of the input
	held  []*value.Batch
	rows  int
	// best is the first limit rows when the buffer was last pruned, or nil before that.
	best *value.Batch
}

func (s *sortBuffer) add(b *value.Batch) error {
	b, err := s.withKeys(b)
	if err != nil {
		return err
	}
	if s.best != nil {
		sel := s.ordering(b, s.best).before(b.N, int32(s.limit-1))
		if len(sel) == 0 {
			return nil
		}
		if len(sel) < b.N {
			b = gatherCompact(b, sel)
		}
	}
	if b.N > math.MaxInt32-s.rows {
		return keytable.ErrTooManyRows
	}
	if err := s.charge.Grow(b.Bytes() + sortBytes*b.N); err != nil {
		return err
	}
	s.held, s.rows = append(s.held, b), s.rows+b.N
	if s.rows-s.limit >= max(s.limit, pruneSlack) {
		s.best = gatherCompact(s.sorted())
		s.held, s.rows = []*value.Batch{s.best}, s.limit
		s.charge.Set(s.best.Bytes() + sortBytes*s.rows)
	}
	return nil
}

func (s *sortBuffer) withKeys(b *value.Batch) (*value.Batch, error) {
	s.width = len(b.Cols)
	cols := b.Cols[:s.width:s.width]
	for _, k := range s.keys {
		if k.Expr.Op == expr.OpColumn {
			continue
		}
		v, err := k.Expr.Eval(s.env, b)
		if err != nil {
			return nil, err
		}
		cols = append(cols, v)
	}
	return &value.Batch{N: b.N, Cols: cols}, nil
}

// ordering compares rows of a with rows of b, both made by withKeys.
func (s *sortBuffer) ordering(a, b *value.Batch) ordering {
	o, computed := make(ordering, len(s.keys)), s.width
	for i, k := range s.keys {
		c := k.Expr.Index
		if k.Expr.Op != expr.OpColumn {
			c = computed
			computed++
		}
		o[i] = sortColumn{SortKey: k, a: a.Cols[c], b: b.Cols[c], values: storage.Comparer(a.Cols[c], b.Cols[c]), ints: storage.HoldsInts(a.Cols[c])}
	}
	return o
}

// sorted returns the rows held, and the first limit of them in order.
func (s *sortBuffer) sorted() (*value.Batch, []int32) {
	all := value.Concat(s.held)
	order := s.ordering(all, all).sorted(all.N)
	return all, order[:min(all.N, s.limit)]
}

// gatherCompact gathers rows without keeping the other rows' strings alive.
func gatherCompact(b *value.Batch, sel []int32) *value.Batch {
	out := b.Gather(sel)
	for i, v := range out.Cols {
		out.Cols[i] = v.Compact()
	}
	return out
}

type sortIterator struct {
	rows  *value.Batch
	order []int32
}

func (s *sortIterator) Next() (*value.Batch, error) {
	n := min(len(s.order), value.BatchRows)
	if n == 0 {
		return nil, nil
	}
	sel := s.order[:n]
	s.order = s.order[n:]
	return s.rows.Gather(sel), nil
}

func (s *sortIterator) Close() { *s = sortIterator{} }
