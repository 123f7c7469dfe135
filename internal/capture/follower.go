package capture

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/memory"
)

// Followers has one Follower for each member of a sql.DB that needs one.
type Followers struct {
	settings Settings
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup

	mu  sync.Mutex
	all map[*member.Member]*Follower
}

// NewFollowers returns an empty set of followers. It starts nothing yet.
func NewFollowers(s Settings) *Followers {
	ctx, cancel := context.WithCancel(context.Background())
	return &Followers{settings: s, ctx: ctx, cancel: cancel, all: map[*member.Member]*Follower{}}
}

// Of returns m's follower, starting it at first use.
func (fs *Followers) Of(m *member.Member) *Follower {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f := fs.all[m]
	if f == nil {
		f = &Follower{
			Member:   m,
			Capture:  fs.settings.Of(m),
			settings: fs.settings,
			lifetime: fs.ctx,
			woken:    make(chan struct{}, 1),
			created:  time.Now(),
			leases:   map[string]Lease{},
			memory:   fs.settings.Memory.Kept(),
			// Applying changes takes about as much again.
			room: int(fs.settings.Memory.Limit() / 2),
		}
		fs.all[m] = f
		if fs.ctx.Err() == nil {
			fs.running.Go(func() { f.pollLoop(fs.ctx) })
			fs.running.Go(func() { f.tendLoop(fs.ctx) })
			fs.running.Go(func() { m.Listen(fs.ctx, f.Wake) })
		}
	}
	return f
}

// Close stops the followers. Unless capture is to be kept, it releases their leases, in all members
// at once. It does not wait long for a lock, and giving up is no error, since the next process to
// connect removes what has no lease.
func (fs *Followers) Close() error {
	fs.mu.Lock()
	fs.cancel()
	all := slices.Collect(maps.Values(fs.all))
	fs.mu.Unlock()
	fs.running.Wait()
	if fs.settings.KeepCapture {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), CloseTimeout)
	defer cancel()
	errs := make([]error, len(all))
	var releasing sync.WaitGroup
	for i, f := range all {
		releasing.Go(func() {
			err := CatchPanic(func() error { return f.Release(ctx, f.holders()...) })
			switch {
			case errors.Is(err, ErrLeftOver):
				fs.settings.Hub.Log.Warn("capture is left in place", "member", f.Member.Name, "error", err)
			case err != nil && ctx.Err() != nil:
				errs[i] = f.Member.Wrap(fmt.Errorf("%w; its capture stays until the leases run out", errSilent))
			default:
				errs[i] = err
			}
		})
	}
	releasing.Wait()
	return errors.Join(errs...)
}

// Follower reads one member's log, once for all the indexes and histories on it,
// and renews their leases.
type Follower struct {
	Member   *member.Member
	Capture  Capture
	settings Settings
	woken    chan struct{}
	// lifetime ends when the followers are closed.
	lifetime context.Context
	// memory is charged for the changes that subscribers have yet to take, up to room.
	memory *memory.Account
	room   int
	// lastRead is when the application last wanted the changes, as a duration since created.
	created  time.Time
	lastRead atomic.Int64
	// behind is set while fences would meet a backlog.
	behind atomic.Bool
	// state belongs to pollLoop.
	state pollState

	mu            sync.Mutex
	subscriptions []*Subscription
	leases        map[string]Lease
	// tendErr is why the last Tend failed.
	tendErr error
}

// Signal wakes the one goroutine that waits on c, now or when it next waits.
func Signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Wake asks for a poll that begins after the call. Callers share it.
func (f *Follower) Wake() { Signal(f.woken) }

// Touch notes that the application reads what f feeds, so that polls keep their pace.
func (f *Follower) Touch() {
	now := int64(time.Since(f.created))
	if idle := time.Duration(now - f.lastRead.Load()); idle > idleAfter/4 {
		f.lastRead.Store(now)
		if idle > idleAfter {
			f.Wake()
		}
	}
}

// Behind reports whether f is busy with a backlog, which fences would meet too.
func (f *Follower) Behind() bool { return f.behind.Load() }

// MetBacklog tells f that a fence has met a backlog, which spares other queries the attempt.
func (f *Follower) MetBacklog() {
	f.fallBehind()
	f.Wake()
}

func (f *Follower) fallBehind() {
	if !f.behind.Swap(true) {
		for _, s := range f.subscribed() {
			s.announce()
		}
	}
}

// MostChanges returns Want.Most for a reader that could instead start anew from so many rows.
// Reading and applying one change costs more than reading two rows.
func MostChanges(rows float64) int {
	const least = 100_000
	return int(max(least, rows/2))
}

// Reading returns the request by which a subscriber reads, by itself, the changes from before its
// subscription.
func (f *Follower) Reading(since Position, wants []Want, account *memory.Account) Reading {
	return Reading{Since: since, Wants: wants, Memory: account, Room: f.room}
}

// Hold renews a lease from now on, until it is released.
func (f *Follower) Hold(lease Lease) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.leases[lease.Holder] = lease
}

// Release ends some holders' leases.
func (f *Follower) Release(ctx context.Context, holders ...string) error {
	if len(holders) == 0 {
		return nil
	}
	f.mu.Lock()
	for _, holder := range holders {
		delete(f.leases, holder)
	}
	f.mu.Unlock()
	return f.Capture.Release(ctx, holders...)
}

func (f *Follower) holders() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.leases))
}

// TendError says why leases are not being renewed, or the log is not being pruned. It is usually
// nil.
func (f *Follower) TendError() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.tendErr
}

// tendLoop renews leases and prunes the log. It runs apart from the polls, so that it never delays
// one.
func (f *Follower) tendLoop(ctx context.Context) {
	tended := time.Now()
	for ticks := time.Tick(f.settings.TendEvery()); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		f.mu.Lock()
		leases := slices.Collect(maps.Values(f.leases))
		f.mu.Unlock()
		if len(leases) == 0 {
			tended = time.Now()
			continue
		}
		err := CatchPanic(func() error {
			if !f.tendIsDue(ctx, time.Since(tended), leases[0].TTL) {
				return f.TendError()
			}
			tended = time.Now()
			ctx, cancel := context.WithTimeout(ctx, PollTimeout)
			defer cancel()
			return f.Capture.Tend(ctx, leases, f.settings.Retention)
		})
		f.mu.Lock()
		was := f.tendErr
		f.tendErr = err
		f.mu.Unlock()
		if err != nil && was == nil && ctx.Err() == nil {
			f.settings.Hub.Log.Warn("capture cannot be tended", "member", f.Member.Name, "error", err)
		}
	}
}

// tendIsDue is always true for a server. SQLite has one writer at a time, and fails a writer that
// will not wait. So there we write seldom and, if the lease allows, while nobody else does.
func (f *Follower) tendIsDue(ctx context.Context, since, lease time.Duration) bool {
	if !f.Member.Behavior.InProcess || since+2*f.settings.TendEvery() >= lease {
		return true
	}
	return since >= min(lease/2, f.settings.Retention/4) && f.Capture.Undisturbed(ctx, f.settings.QuietTime())
}
