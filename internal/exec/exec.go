package exec

import (
	"context"
	"sync"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// Iterator yields batches, none empty, and then nil. Close may come at any
// time and stops all work beneath it.
type Iterator interface {
	Next() (*value.Batch, error)
	Close()
}

// Source is where a Scan gets its rows: a member, an index or a snapshot.
type Source interface {
	// Open starts reading. For a bound Scan, keys holds distinct rows with no
	// NULL, at least one, in order of first appearance; the Source may return
	// more rows than those that match them. Otherwise keys is nil.
	Open(ctx context.Context, keys *value.Batch) (Iterator, error)
}

// Node is one operator.
type Node interface {
	// open starts the operator. When the root's open returns, every Source
	// that the plan needs has been opened. An operator that fails need not
	// close its inputs: the run does.
	open(ctx context.Context, r *run) (Iterator, error)
	// Inputs lists the operator's inputs.
	Inputs() []Node
}

// Inputs is what one execution of a plan reads and writes.
type Inputs struct {
	Sources []Source
	Env     *expr.Env
	Stats   *Stats // or nil
	// Serial opens the Sources one at a time, in an order that the plan fixes.
	Serial bool
}

// Open starts a plan. The first failure cancels the context that the Sources
// were given, and is the error reported. The Iterator may be closed more than
// once, and while another goroutine is in Next.
func Open(ctx context.Context, root Node, in Inputs) (Iterator, error) {
	res := &result{run: run{Inputs: in, keys: keyExchange{working: 1, serial: in.Serial}, memory: in.Env.Account().Sub()}}
	res.run.ctx, res.run.cancel = context.WithCancelCause(ctx)
	res.run.Env = in.Env.Until(res.run.ctx)
	err := res.run.guard(func() (err error) {
		res.root, err = res.run.open(res.run.ctx, root)
		return err
	})
	if err != nil {
		res.run.release()
		return nil, err
	}
	return res, nil
}

// result is the Iterator of a whole plan.
type result struct {
	run  run
	busy sync.Mutex // held in Next and Close; guards the rest
	root Iterator   // nil once the run is released
	err  error
}

func (r *result) Next() (*value.Batch, error) {
	r.busy.Lock()
	defer r.busy.Unlock()
	if r.root == nil {
		return nil, r.err
	}
	var b *value.Batch
	r.err = r.run.guard(func() (err error) {
		b, err = r.root.Next()
		return err
	})
	if b != nil && r.err == nil {
		return b, nil
	}
	r.root = nil
	r.run.release()
	return nil, r.err
}

func (r *result) Close() {
	if !r.busy.TryLock() {
		r.run.cancel(nil)
		r.busy.Lock()
	}
	defer r.busy.Unlock()
	r.root = nil
	r.run.release()
}
