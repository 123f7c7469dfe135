package exec

import (
	"context"
	"sync"

	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// Shared yields the rows of Input, which runs once for all the Shareds of its Slot. They
// all have the same Input. Its rows are computed as the foremost reader asks for them, and
// are kept to the end of the run.
type Shared struct {
	Input Node
	Slot  int
}

// Inputs implements Node.
func (n *Shared) Inputs() []Node { return []Node{n.Input} }

func (n *Shared) open(ctx context.Context, r *run) (_ Iterator, err error) {
	if r.loop != nil {
		return Batches(r.loop.reads[n]), nil
	}
	known, loaded := r.spools.LoadOrStore(n.Slot, &spool{charge: r.memory.For("a CTE that is read more than once")})
	s := known.(*spool)
	if loaded {
		// The exchange must know of every wait while a plan opens.
		_, err = r.keys.receive(ctx, n.Slot)
	} else if s.input, err = r.open(ctx, n.Input); err == nil {
		err = r.keys.send(n.Slot, nil)
	}
	return &spoolReader{spool: s, ctx: ctx}, err
}

// spool keeps the batches of an iterator for several readers.
type spool struct {
	mu      sync.Mutex
	input   Iterator // nil once it has ended
	batches []*value.Batch
	charge  memory.Charge
	err     error
}

// batch returns the i-th batch, or nil if there are fewer.
func (s *spool) batch(i int) (*value.Batch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i == len(s.batches) && s.input != nil && s.err == nil {
		var b *value.Batch
		switch b, s.err = s.input.Next(); {
		case s.err != nil:
		case b == nil:
			s.input.Close()
			s.input = nil
		default:
			s.batches, s.err = append(s.batches, b), s.charge.Grow(b.Bytes())
		}
	}
	if s.err != nil || i >= len(s.batches) {
		return nil, s.err
	}
	return s.batches[i], nil
}

type spoolReader struct {
	spool *spool // nil once closed
	ctx   context.Context
	read  int
}

func (r *spoolReader) Next() (*value.Batch, error) {
	if r.spool == nil || r.ctx.Err() != nil {
		return nil, r.ctx.Err()
	}
	b, err := r.spool.batch(r.read)
	if b != nil {
		r.read++
	}
	return b, err
}

func (r *spoolReader) Close() { r.spool = nil }
