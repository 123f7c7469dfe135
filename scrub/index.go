package scrub

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/memory"
)

const (
	minRetry = 50 * time.Millisecond
	maxRetry = 10 * time.Second
	// maxResets is how many times in a row a build may be interrupted before that counts as a
	// failure.
	maxResets = 5
)

// index is one join index, and the goroutine that builds and maintains it.
type index struct {
	manager *Manager
	name    string
	define  indexdef.Definer
	lease   capture.Lease
	// retry cuts short the pause after a failed build.
	retry chan struct{}
	// starts counts the builds, and the starts from a checkpoint.
	starts, builds, subqueries, scrubbed atomic.Int64
	// mayResume is set until the checkpoint has been tried.
	mayResume atomic.Bool
	// outrun counts the builds in a row that a backlog has ended soon after, and buildTime is how
	// long the last build took. Only the index's goroutine uses them.
	outrun    int
	buildTime time.Duration

	// publishing orders the writers of state.
	publishing sync.Mutex
	state      atomic.Pointer[state]

	// control guards halt. It also guards leased and inherited while the goroutine is stopped.
	control sync.Mutex
	halt    func()
	leased  map[*member.Member]bool
	// inherited is set while an earlier process may hold its lease in members that leased lacks.
	inherited bool
}

func newIndex(m *Manager, name string, define indexdef.Definer) *index {
	ix := &index{
		manager: m, name: name, define: define, retry: make(chan struct{}, 1), leased: map[*member.Member]bool{},
		lease: m.settings.Lease(name),
	}
	ix.state.Store(&state{phase: indexdef.Building, superseded: make(chan struct{})})
	return ix
}

func (ix *index) log() *slog.Logger { return ix.manager.settings.Hub.Log.With("index", ix.name) }

// update publishes the state that next returns, unless that is nil.
func (ix *index) update(next func(*state) *state) {
	ix.publishing.Lock()
	old := ix.state.Load()
	s := next(old)
	if s != nil {
		s.superseded = make(chan struct{})
		ix.state.Store(s)
		if s.def != old.def {
			ix.manager.changed()
		}
		close(old.superseded)
	}
	ix.publishing.Unlock()
}

func (ix *index) enter(phase string, err error) {
	ix.update(func(s *state) *state { return &state{phase: phase, def: s.def, err: err} })
}

func (ix *index) start() {
	ix.control.Lock()
	defer ix.control.Unlock()
	if ix.halt != nil || ix.manager.ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(ix.manager.ctx)
	done := make(chan struct{})
	ix.halt = func() {
		cancel()
		<-done
	}
	ix.enter(indexdef.Building, nil)
	go func() {
		defer close(done)
		ix.run(ctx)
	}()
}

// stop ends the goroutine. Callers that wait for the index go on waiting if it is to start again.
func (ix *index) stop() {
	ix.control.Lock()
	defer ix.control.Unlock()
	if ix.halt != nil {
		ix.halt()
		ix.halt = nil
	}
	if ix.manager.lookup(ix.name) == ix && ix.manager.ctx.Err() == nil {
		ix.enter(indexdef.Building, nil)
	} else {
		ix.enter(indexdef.Failed, errDropped)
	}
}

// run builds and maintains the index, again and again, until ctx ends.
func (ix *index) run(ctx context.Context) {
	pause, resets := minRetry, 0
	for {
		before, began := ix.starts.Load(), time.Now()
		err := capture.CatchPanic(func() error { return ix.buildAndMaintain(ctx) })
		if ctx.Err() != nil {
			return
		}
		if ix.starts.Load() > before {
			pause, resets = minRetry, 0
		}
		resets++
		if errors.Is(err, capture.ErrReset) && resets <= maxResets {
			ix.log().Warn("join index is built again", "reason", err)
			ix.enter(indexdef.Building, err)
			sleep(ctx, ix.pauseAfter(err, time.Since(began)))
			continue
		}
		if errors.Is(err, member.ErrReplica) {
			// The log of a server that has been a replica looks whole, and is not.
			ix.mayResume.Store(false)
			err = errors.Join(err, deleteRecords(ctx, ix.manager.records, checkpointRecord(ix.name)))
		}
		ix.log().Error("join index has failed", "error", err)
		ix.enter(indexdef.Failed, err)
		if memory.Lasting(err) {
			pause = memoryRetry
		}
		select {
		case <-ctx.Done():
			return
		case <-ix.retry:
		case <-time.After(pause):
		}
		pause = min(2*pause, maxRetry)
		ix.enter(indexdef.Building, err)
	}
}

// pauseAfter returns how long to wait after a reset. It keeps an index that cannot keep up with its
// writers from reading its tables without end.
func (ix *index) pauseAfter(reset error, lasted time.Duration) time.Duration {
	if !errors.Is(reset, capture.ErrBacklog) || lasted > 4*ix.buildTime {
		ix.outrun = 0
		return 0
	}
	ix.outrun++
	return min(time.Duration(ix.outrun-1)*ix.buildTime, 6*maxRetry)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// settled waits for the index to be ready, or for an attempt to fail. An old
// failure does not count, since its cause may have been mended.
func (ix *index) settled(ctx context.Context) error {
	s := ix.state.Load()
	if s.phase == indexdef.Failed && !errors.Is(s.err, errDropped) && !memory.Lasting(s.err) {
		capture.Signal(ix.retry)
	} else if s.phase != indexdef.Building {
		return s.err
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.superseded:
		}
		if s = ix.state.Load(); s.phase != indexdef.Building {
			return s.err
		}
	}
}

// findInheritedLeases adds to leased the members in which an earlier process may hold the
// stopped index's lease.
func (ix *index) findInheritedLeases(ctx context.Context) {
	ix.control.Lock()
	defer ix.control.Unlock()
	if !ix.inherited {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, capture.ReleaseTimeout)
	defer cancel()
	if def, err := ix.define(ctx); err == nil {
		for _, r := range def.Relations {
			if !r.Member.Behavior.NoQuestions {
				ix.leased[r.Member] = true
			}
		}
		return
	}
	// Its tables cannot be found, so it may be on any member that has capture.
	for m, c := range ix.manager.settings.Captures {
		if m.Behavior.NoQuestions {
			continue
		}
		if h, err := c.Holdings(ctx); err == nil && h.Installed {
			ix.leased[m] = true
		}
	}
}

// release ends the stopped index's leases, except in the members to keep.
func (ix *index) release(ctx context.Context, keep func(*member.Member) bool) error {
	ix.control.Lock()
	defer ix.control.Unlock()
	return ix.releaseLeases(ctx, keep)
}

func (ix *index) releaseLeases(ctx context.Context, keep func(*member.Member) bool) error {
	ctx, cancel := context.WithTimeout(ctx, capture.ReleaseTimeout)
	defer cancel()
	var errs []error
	for m := range ix.leased {
		if keep == nil || !keep(m) {
			delete(ix.leased, m)
			errs = append(errs, ix.manager.settings.Followers.Of(m).Release(ctx, ix.lease.Holder))
		}
	}
	return errors.Join(errs...)
}

func (ix *index) status() indexdef.Status {
	s := ix.state.Load()
	out := indexdef.Status{
		Name: ix.name, State: s.phase, Definition: s.def, Err: s.err, Tuples: s.tuples(), Bytes: s.memory(),
		Builds: ix.builds.Load(), Subqueries: ix.subqueries.Load(), Scrubbed: ix.scrubbed.Load(),
	}
	for i, p := range s.progress {
		out.Staleness, out.Err = max(out.Staleness, time.Since(p.AsOf)), errors.Join(out.Err, p.Err, s.build.feeds[i].Follower.TendError())
	}
	if s.stalled {
		out.State = indexdef.Stalled
	}
	return out
}
