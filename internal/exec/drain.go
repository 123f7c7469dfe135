package exec

import (
	"context"
	"runtime"
	"time"

	"github.com/mediator/mediator/internal/value"
)

const (
	// shortInput is the most batches that are not worth a second goroutine.
	shortInput = 16
	// readAhead is how many batches an input may be ahead of its reader.
	readAhead = 8
	// handOverCost is what passing a batch to another goroutine costs.
	handOverCost = 3 * time.Microsecond
)

// drain opens n and calls f for each of its batches, in order. A long input is
// computed on another core meanwhile.
func (r *run) drain(ctx context.Context, n Node, f func(*value.Batch) error) error {
	it, err := r.open(ctx, n)
	if err == nil {
		err = r.consume(ctx, it, f)
	}
	// After a failure the run closes it, once it has cancelled the Sources.
	if err == nil {
		it.Close()
	}
	return err
}

// consume calls f for each batch of it. After shortInput batches it times one call of f,
// and uses a second goroutine only if f takes longer than handing a batch over.
func (r *run) consume(ctx context.Context, it Iterator, f func(*value.Batch) error) error {
	for range shortInput {
		if more, err := passBatch(ctx, it, f); !more {
			return err
		}
	}
	var took time.Duration
	more, err := passBatch(ctx, it, func(b *value.Batch) error {
		defer func(start time.Time) { took = time.Since(start) }(time.Now())
		return f(b)
	})
	switch {
	case !more:
		return err
	case took < handOverCost || runtime.GOMAXPROCS(0) == 1:
		return forEachBatch(ctx, it, f)
	}
	return r.overlap(ctx, it, f)
}

// overlap calls f for each batch of it, while another goroutine reads ahead.
func (r *run) overlap(ctx context.Context, it Iterator, f func(*value.Batch) error) (err error) {
	batches := make(chan *value.Batch, readAhead)
	var failure error
	go func() {
		defer close(batches)
		failure = r.guard(func() error { return forEachBatch(ctx, it, func(b *value.Batch) error { batches <- b; return nil }) })
	}()
	// A failure ends the run, and so the input. Its goroutine is still waited for.
	for b := range batches {
		if err == nil {
			err = r.guard(func() error { return f(b) })
		}
	}
	if err != nil {
		return err
	}
	return failure
}

func forEachBatch(ctx context.Context, it Iterator, f func(*value.Batch) error) error {
	for {
		if more, err := passBatch(ctx, it, f); !more {
			return err
		}
	}
}

// passBatch calls f for the next batch of it, and reports whether to go on.
func passBatch(ctx context.Context, it Iterator, f func(*value.Batch) error) (more bool, _ error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	b, err := it.Next()
	if b == nil || err != nil {
		return false, err
	}
	err = f(b)
	return err == nil, err
}
