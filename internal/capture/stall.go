package capture

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/gate"
)

const (
	// pingAfter is how long work may take before its member is pinged.
	pingAfter = time.Second
	// pingTimeout is how long a member may take over a ping before it counts as stalled.
	pingTimeout = 4 * time.Second
)

var errSilent = fmt.Errorf("%w: the server does not answer", member.ErrDisconnected)

// StallGuard is a Capture that ends background work if the member stops answering, since no
// caller's deadline would. Work that is only slow goes on.
type StallGuard struct {
	Capture
	member *member.Member
	// stalled is set from when a stall has ended some work until other work succeeds.
	stalled atomic.Bool
}

// GuardStalls wraps the capture of a member whose work ends with its context.
func GuardStalls(m *member.Member, c Capture) *StallGuard { return &StallGuard{Capture: c, member: m} }

// Poll implements Capture.
func (g *StallGuard) Poll(ctx context.Context, r Reading) (p Polled, err error) {
	err = g.watch(ctx, pingTimeout, func(ctx context.Context) error {
		p, err = g.Capture.Poll(ctx, r)
		return err
	})
	return p, err
}

// Read implements Capture.
func (g *StallGuard) Read(ctx context.Context, r Reading, until Position) (deltas []Delta, err error) {
	err = g.watch(ctx, pingTimeout, func(ctx context.Context) error {
		deltas, err = g.Capture.Read(ctx, r, until)
		return err
	})
	return deltas, err
}

// Tend implements Capture.
func (g *StallGuard) Tend(ctx context.Context, leases []Lease, retention time.Duration) error {
	return g.watch(ctx, pingTimeout, func(ctx context.Context) error { return g.Capture.Tend(ctx, leases, retention) })
}

// Expire implements Capture.
func (g *StallGuard) Expire(ctx context.Context) error {
	return g.watch(ctx, pingTimeout, g.Capture.Expire)
}

// Release implements Capture.
func (g *StallGuard) Release(ctx context.Context, holders ...string) error {
	limit := pingTimeout
	if g.stalled.Load() {
		limit /= 4 // Several indexes may be dropped in a row.
	}
	return g.watch(ctx, limit, func(ctx context.Context) error { return g.Capture.Release(ctx, holders...) })
}

func (g *StallGuard) watch(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(gate.Urgent(ctx))
	defer cancel(nil)
	defer time.AfterFunc(pingAfter, func() {
		for ctx.Err() == nil {
			probe, end := context.WithTimeout(ctx, limit)
			if errors.Is(g.member.DB.PingContext(probe), context.DeadlineExceeded) {
				cancel(errSilent)
			}
			<-probe.Done()
			end()
		}
	}).Stop()
	err := work(ctx)
	if err == nil {
		g.stalled.Store(false)
	} else if errors.Is(context.Cause(ctx), errSilent) {
		g.stalled.Store(true)
		return g.member.Wrap(errSilent)
	}
	return err
}
