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
	// spools holds the *spool of each Shared by its slot.
	spools sync.Map
	// memory is closed with the run, which frees whatever its operators have not released.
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

// guard calls f unless the run has ended. An error or a panic ends the run. guard returns
// the first reason why it ended, which may come from another goroutine.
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

// inParallel calls here on this goroutine and aside on another, and waits for both.
func (r *run) inParallel(here, aside func() error) error {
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
		_ = await(r.ctx, turn) // If the run has ended, guard reports that.
		fork.err = call(aside)
	})
	err := call(here)
	fork.Wait()
	if err != nil {
		return err
	}
	return fork.err
}

// growStack deepens a new goroutine's stack for a member's driver while the stack is still
// empty. Copying it at each doubling would take a tenth of a small join's own time.
//
//go:noinline
func growStack(at int) byte {
	var room [12 << 10]byte
	return room[at]
}

// track notes s, so that release closes it.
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

// closeQuietly closes it and ignores a panic, since there is no caller to tell.
func closeQuietly(it Iterator) {
	defer func() { _ = recover() }()
	it.Close()
}
