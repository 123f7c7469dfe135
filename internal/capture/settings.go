package capture

import (
	"cmp"
	"fmt"
	"time"

	"github.com/mediator/mediator/internal/digest"
	"github.com/mediator/mediator/internal/member"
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
	// CloseTimeout bounds the removal on Close. What is left then has no lease, or one that runs
	// out.
	CloseTimeout = 3 * time.Second
	// minLease is how long capture outlives a process that stops renewing it.
	minLease = 10 * time.Minute
)

// Settings says how one sql.DB follows its members' changes.
type Settings struct {
	// Holder identifies the sql.DB, or its store, in leases.
	Holder          string
	Poll, Retention time.Duration
	// KeepCapture leaves capture installed on Close, for the next start.
	KeepCapture bool
	// Idle is set when the store is only inspected, so that nothing is started or changed.
	Idle bool
	// ReadOnly is set when nothing may be captured, and the store may not change.
	ReadOnly bool
	// Shared is set when processes on other machines may be reading the store.
	Shared bool
	Hub    *telemetry.Hub
	Memory *memory.Budget
	Hooks  *testhook.Switch
	// Captures has the capture of each member.
	Captures map[*member.Member]Capture
	// Followers are shared by all indexes and histories.
	Followers *Followers
}

// Of returns m's capture.
func (s Settings) Of(m *member.Member) Capture { return s.Captures[m] }

// Lease returns the lease of one index or history.
func (s Settings) Lease(name string) Lease {
	l := Lease{Holder: s.Holder + "/" + name, TTL: cmp.Or(s.Hooks.Get().Lease, minLease)}
	if len(l.Holder) > MaxHolder {
		l.Holder = s.Holder + "/" + digest.Of(name)
	}
	if s.KeepCapture {
		l.TTL = max(l.TTL, s.Retention)
	}
	return l
}

// TendEvery returns the time between calls of Capture.Tend.
func (s Settings) TendEvery() time.Duration {
	return min(max(s.Retention/2, 50*time.Millisecond), 30*time.Second)
}

// QuietTime returns how long a SQLite file must have had no writer before we write to it.
func (s Settings) QuietTime() time.Duration { return min(10*s.TendEvery(), 2*time.Second) }

// CatchPanic runs background work, and turns a panic, which would end the process, into an error.
func CatchPanic(work func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error: %v", r)
		}
	}()
	return work()
}
