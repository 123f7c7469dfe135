package exec

import (
	"context"
	"fmt"

	"github.com/mediator/mediator/internal/value"
)

// Scan reads Sources[Slot]. A Bound one waits for its keys from a Bind, and
// yields nothing, without opening its Source, when there are none.
type Scan struct {
	Slot  int
	Bound bool
}

// Inputs implements Node.
func (*Scan) Inputs() []Node { return nil }

func (s *Scan) open(ctx context.Context, r *run) (Iterator, error) {
	if r.loop != nil {
		return Batches(r.loop.reads[s]), nil
	}
	if s.Slot < 0 || s.Slot >= len(r.Sources) || r.Sources[s.Slot] == nil {
		return nil, fmt.Errorf("invalid plan: scan %d has no source", s.Slot)
	}
	var keys *value.Batch
	if s.Bound {
		var err error
		if keys, err = r.keys.receive(ctx, s.Slot); err != nil {
			return nil, err
		}
		if keys == nil {
			return Batches(), nil
		}
	}
	source, err := r.Sources[s.Slot].Open(ctx, keys)
	if err != nil {
		return nil, err
	}
	it := &scanIterator{ctx: ctx, source: source}
	r.track(it)
	return it, nil
}

// scanIterator cuts a Source's batches to size, and closes it as soon as it
// ends.
type scanIterator struct {
	ctx     context.Context
	source  Iterator // nil once closed
	current slicer
}

func (s *scanIterator) Next() (*value.Batch, error) {
	// The context is checked after the last read too: a Source that ends
	// quietly when it is cancelled must not pass for complete.
	for s.ctx.Err() == nil {
		if b := s.current.next(); b != nil || s.source == nil {
			return b, nil
		}
		b, err := s.source.Next()
		if err != nil {
			return nil, err
		}
		s.current = slicer{batch: b}
		if b == nil {
			s.Close()
		}
	}
	return nil, s.ctx.Err()
}

func (s *scanIterator) Close() {
	if source := s.source; source != nil {
		s.source, s.current = nil, slicer{}
		source.Close()
	}
}
