package member

import (
	"cmp"
	"fmt"
	"time"

	"github.com/mediator/mediator/internal/digest"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/testhook"
)

const (
	// PollTimeout bounds each piece of a poll, so that a stalled connection cannot
	// stop a follower for good.
	PollTimeout = 2 * time.Minute
	// ReleaseTimeout bounds the removal of capture.
	ReleaseTimeout = time.Minute
	// CloseTimeout bounds it on Close. What is left has no lease, or one that runs out.
	CloseTimeout = 3 * time.Second
	// minLease is how long capture outlives a process that stops renewing it.
	minLease = 10 * time.Minute
)

// Following says how one sql.DB follows its members' changes.
type Following struct {
	// Holder identifies the sql.DB, or its store, in leases.
	Holder          string
	Poll, Retention time.Duration
	// KeepCapture leaves capture installed on Close, for the next start.
	KeepCapture bool
	// Idle is set for a look at the store, which starts and changes nothing.
	Idle bool
	// ReadOnly is set when nothing may be captured, and the store may not change.
	ReadOnly bool
	// Shared is set when processes on other machines may be reading the store.
	Shared bool
	Hub    *telemetry.Hub
	Memory *memory.Budget
	Hooks  *testhook.Switch
	// Followers are shared by its indexes and histories.
	Followers *Followers
}

// Lease returns the lease of one index or history.
func (f Following) Lease(name string) Lease {
	l := Lease{Holder: f.Holder + "/" + name, TTL: cmp.Or(f.Hooks.Get().Lease, minLease)}
	if len(l.Holder) > maxHolder {
		l.Holder = f.Holder + "/" + digest.Of(name)
	}
	if f.KeepCapture {
		l.TTL = max(l.TTL, f.Retention)
	}
	return l
}

// TendEvery is the time between calls of Capture.Tend.
func (f Following) TendEvery() time.Duration {
	return min(max(f.Retention/2, 50*time.Millisecond), 30*time.Second)
}

// Lull is how long a SQLite file must have had no writer before we write to it.
func (f Following) Lull() time.Duration { return min(10*f.TendEvery(), 2*time.Second) }

// Guarded runs background work, whose panic would otherwise end the process.
func Guarded(work func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error: %v", r)
		}
	}()
	return work()
}
