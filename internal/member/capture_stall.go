package member

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/member/gate"
)

const (
	// suspicion is how long work takes before its member is pinged.
	suspicion = time.Second
	// silence is how long a member may take over a ping before it counts as stalled.
	silence = 4 * time.Second
)

var errSilent = fmt.Errorf("%w: the server does not answer", errDisconnected)

// answering ends the work that has no caller's deadline if the member stops
// answering. Work that is only slow goes on.
type answering struct {
	Capture
	member *Member
	// stalled is set from when work has ended so until some succeeds.
	stalled atomic.Bool
}

func (a *answering) Poll(ctx context.Context, r Reading) (p Polled, err error) {
	err = a.watch(ctx, silence, func(ctx context.Context) error {
		p, err = a.Capture.Poll(ctx, r)
		return err
	})
	return p, err
}

func (a *answering) Read(ctx context.Context, r Reading, until Position) (deltas []Delta, err error) {
	err = a.watch(ctx, silence, func(ctx context.Context) error {
		deltas, err = a.Capture.Read(ctx, r, until)
		return err
	})
	return deltas, err
}

func (a *answering) Tend(ctx context.Context, leases []Lease, retention time.Duration) error {
	return a.watch(ctx, silence, func(ctx context.Context) error { return a.Capture.Tend(ctx, leases, retention) })
}

func (a *answering) Expire(ctx context.Context) error { return a.watch(ctx, silence, a.Capture.Expire) }

func (a *answering) Release(ctx context.Context, holders ...string) error {
	limit := silence
	if a.stalled.Load() {
		limit /= 4 // Several indexes may be dropped in a row.
	}
	return a.watch(ctx, limit, func(ctx context.Context) error { return a.Capture.Release(ctx, holders...) })
}

func (a *answering) watch(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(gate.Urgent(ctx))
	defer cancel(nil)
	defer time.AfterFunc(suspicion, func() {
		for ctx.Err() == nil {
			probe, end := context.WithTimeout(ctx, limit)
			if errors.Is(a.member.DB.PingContext(probe), context.DeadlineExceeded) {
				cancel(errSilent)
			}
			<-probe.Done()
			end()
		}
	}).Stop()
	err := work(ctx)
	if err == nil {
		a.stalled.Store(false)
	} else if errors.Is(context.Cause(ctx), errSilent) {
		a.stalled.Store(true)
		return a.member.Wrap(errSilent)
	}
	return err
}
