package exec

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mediator/mediator/internal/memory"
)

// run is the state of one execution of a plan.
type run struct {
	Inputs
	// ctx ends with the first failure as its cause.
	ctx    context.Context
	cancel context.CancelCauseFunc
	keys   keyExchange
	// loop is set in a round of a Recursion, which is a run of its own.
	loop *loop
	// memory is closed with the run, whatever its operators have not returned.
	memory *memory.Account

	mu    sync.Mutex // guards scans
	scans []*scanIterator
}

// open starts an operator's input.
func (r *run) open(ctx context.Context, n Node) (Iterator, error) {
	if r.Stats != nil {
		return r.Stats.open(ctx, r, n)
	}
	return n.open(ctx, r)
}

// guard calls f unless the run has ended. An error or a panic ends the run,
// and guard returns the first reason why it ended, which may be another's.
func (r *run) guard(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("internal error while running the query: %v", p)
		}
		if err != nil {
			r.cancel(err)
			err = context.Cause(r.ctx)
		}
	}()
	if err := r.ctx.Err(); err != nil {
		return err
	}
	return f()
}

// both calls two functions at once, and waits for both.
func (r *run) both(here, aside func() error) error {
	var fork struct {
		sync.WaitGroup
		oneDone atomic.Bool
		err     error
	}
	// Whichever finishes last carries on as the caller's thread of work.
	call := func(f func() error) error {
		err := r.guard(f)
		if !fork.oneDone.Swap(true) {
			r.keys.stopWork()
		}
		return err
	}
	turn := r.keys.startWork()
	fork.Go(func() {
		growStack(0)
		_ = await(r.ctx, turn) // The call reports it.
		fork.err = call(aside)
	})
	err := call(here)
	fork.Wait()
	if err != nil {
		return err
	}
	return fork.err
}

// growStack makes a new goroutine's stack deep enough for a member's driver while
// it is still empty. Copying it at each doubling is a tenth of a small join's own time.
//
//go:noinline
func growStack(at int) byte {
	var room [12 << 10]byte
	return room[at]
}

// track has release close s.
func (r *run) track(s *scanIterator) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scans = append(r.scans, s)
}

// release closes the Sources that are still open. It cancels only afterwards,
// because a cancelled statement costs a member's connection or transaction.
// No other goroutine is left by the time it is called.
func (r *run) release() {
	for _, s := range r.scans {
		closeQuietly(s)
	}
	r.scans = nil
	r.memory.Close()
	r.cancel(nil)
}

// closeQuietly outlives a panic in Close, which has no caller to be told.
func closeQuietly(it Iterator) {
	defer func() { _ = recover() }()
	it.Close()
}
