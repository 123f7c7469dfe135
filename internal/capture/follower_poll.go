package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/member"
)

const (
	// Polls slow down once nothing has been read or changed for idleAfter. They are then up to
	// longestIdle apart.
	idleAfter, longestIdle = time.Second, 2 * time.Second
	// After a failed poll, the pause starts at shortestRetry and doubles up to longestRest.
	shortestRetry, longestRest = 50 * time.Millisecond, 10 * time.Second
	// crowdedPauseFactor keeps polls that must skip a large open transaction to a twentieth of the
	// time.
	crowdedPauseFactor = 20
	// mostAttempts is how many times in a row a backlog may fail to be read before it is skipped.
	mostAttempts = 5
)

var errCancelled = errors.New("the subscription has ended")

// pollState is what one poll leaves for the next.
type pollState struct {
	position Position
	changed  time.Time
	blocking bool
	// failures counts the polls that have failed in a row, and attempts those of
	// them that had begun on a backlog.
	failures, attempts int
	// roomWaits counts the polls that have waited for memory.
	roomWaits int
}

func (f *Follower) pollLoop(ctx context.Context) {
	timer := time.NewTimer(f.settings.Poll)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		case <-f.woken:
		}
		began := time.Now()
		rest, pause := f.poll(ctx)
		timer.Reset(max(pause-time.Since(began), rest))
		if rest == 0 {
			continue
		}
		// Readers cannot ask for the next one sooner.
		select {
		case <-ctx.Done():
		case <-time.After(rest):
		}
	}
}

// poll reads the log once and feeds the subscribers. The next poll is due a pause after this one's
// start. Even if a reader asks for it, it may not come until a rest after this one's end.
func (f *Follower) poll(ctx context.Context) (rest, pause time.Duration) {
	began := time.Now()
	subscriptions := f.subscribed()
	if len(subscriptions) == 0 {
		f.behind.Store(false)
		return 0, longestRest
	}
	if !slices.ContainsFunc(subscriptions, func(s *Subscription) bool { return s.started }) {
		f.state.position = ""
	}
	round := newRound(subscriptions)
	h := &pollCharge{memory: f.memory.Sub()}
	h.holders.Store(1)
	defer h.release()
	polled, backlog, err := f.readLog(ctx, round.wants, h)
	took := time.Since(began)
	if overflow, ok := errors.AsType[*Overflow](err); ok {
		return f.makeRoom(round, overflow, f.memory.Held()-h.memory.Held()), 0
	}
	if err != nil {
		return f.failed(ctx, round, began, backlog, err)
	}
	if f.state.failures > 0 {
		f.settings.Hub.Log.Info("polls succeed again", "member", f.Member.Name)
	}
	f.state = pollState{position: polled.Position, changed: f.state.changed, blocking: polled.Blocking}
	touched := slices.ContainsFunc(polled.Deltas, func(d Delta) bool { return d.Touched })
	if touched {
		f.state.changed = began
	}
	f.behind.Store(polled.Crowded)
	round.deliver(Progress{Position: polled.Position, AsOf: began, Taken: polled.Taken}, h, polled.Deltas)
	// A position must not get so old that it is pruned.
	longest := min(longestRest, f.settings.Retention/8)
	if polled.Crowded {
		return min(took, longest), max(min(crowdedPauseFactor*took, longest), f.settings.Poll)
	}
	pause = f.pause(subscriptions)
	if !touched && !backlog {
		// Whatever makes an empty poll slow, it does not get to keep the member busy.
		pause = max(pause, min(4*took, longest))
	}
	return 0, pause
}

// makeRoom handles an overflow, and returns how long to rest. If earlier changes take up the
// memory, their subscribers get some time to take them.
func (f *Follower) makeRoom(r round, overflow *Overflow, earlier int64) time.Duration {
	f.fallBehind()
	if earlier <= int64(f.room/8) {
		r.interruptWidest(overflow)
		return 0
	}
	f.state.roomWaits++
	if shortestRetry<<f.state.roomWaits < longestRest {
		return shortestRetry << f.state.roomWaits
	}
	f.state.roomWaits = 0
	slowest := slices.MaxFunc(r.subscriptions, func(a, b *Subscription) int { return cmp.Compare(a.waiting(), b.waiting()) })
	slowest.interrupt(f.Member.Wrap(fmt.Errorf("%w: %w, and fill mediator.memory", ErrReset, ErrBacklog)))
	return 0
}

// readLog polls, and reports whether it began to read a backlog.
func (f *Follower) readLog(ctx context.Context, wants []Want, h *pollCharge) (polled Polled, backlog bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(PollTimeout, func() { cancel(context.DeadlineExceeded) })
	defer watchdog.Stop()
	r := Reading{Since: f.state.position, Wants: wants, Memory: h.memory, Room: max(f.room-int(f.memory.Held()), 1), OnPiece: func() {
		backlog = true
		watchdog.Reset(PollTimeout)
		f.fallBehind()
	}}
	err = CatchPanic(func() (err error) {
		if hook := f.settings.Hooks.Get().BeforePoll; hook != nil {
			if err := hook(f.Member.Name); err != nil {
				return f.Member.Wrap(err)
			}
		}
		polled, err = f.Capture.Poll(ctx, r)
		return err
	})
	return polled, backlog, err
}

func (f *Follower) failed(ctx context.Context, r round, began time.Time, backlog bool, err error) (rest, pause time.Duration) {
	f.state.failures++
	if f.state.failures == 1 && ctx.Err() == nil {
		f.settings.Hub.Log.Warn("polls fail", "member", f.Member.Name, "error", err)
	}
	if backlog {
		f.state.attempts++
	}
	for _, s := range r.subscriptions {
		switch {
		case errors.Is(err, member.ErrReplica):
			s.interrupt(err)
		case f.state.attempts >= mostAttempts && s.started:
			s.interrupt(fmt.Errorf("%w: %w, and cannot be read: %s", ErrReset, ErrBacklog, err.Error()))
		default:
			s.fail(began, err)
		}
	}
	f.state.attempts %= mostAttempts
	// A poll that fails at once has cost the member nothing, so a reader may ask for another.
	took, backoff := time.Since(began), min(shortestRetry<<min(f.state.failures, 10), longestRest)
	if took < shortestRetry {
		return 0, min(backoff, longestIdle)
	}
	f.fallBehind()
	rest = min(backoff, took*time.Duration(f.state.failures))
	return rest, took + backoff
}

// pause returns the time from one poll to the next, unless a reader asks for one sooner.
func (f *Follower) pause(subscriptions []*Subscription) time.Duration {
	poll, longest := f.settings.Poll, f.settings.Retention/8
	if slices.ContainsFunc(subscriptions, func(s *Subscription) bool { return s.steady }) {
		return poll
	}
	idle := time.Since(f.created) - time.Duration(f.lastRead.Load())
	if f.state.blocking && idle > idleAfter {
		// Polls can disturb writers here, so they only keep the position from being pruned.
		return max(poll, longest)
	}
	if idle = min(idle, time.Since(f.state.changed)); idle <= idleAfter {
		return poll
	}
	return max(poll, min(idle/4, longestIdle, longest))
}

// round is what one poll reads for all subscribers: each table once, with the
// columns that any of them needs.
type round struct {
	subscriptions []*Subscription
	wants         []Want
	// places finds each subscription's wants among wants.
	places [][]int
}

func newRound(subscriptions []*Subscription) round {
	r := round{subscriptions: subscriptions, places: make([][]int, len(subscriptions))}
	for i, s := range subscriptions {
		for _, w := range s.Wants {
			at := slices.IndexFunc(r.wants, func(o Want) bool { return o.Tag == w.Tag && o.Fingerprint == w.Fingerprint })
			if at < 0 {
				at, r.wants = len(r.wants), append(r.wants, Want{Watch: w.Watch, Unread: true})
			}
			r.places[i] = append(r.places[i], at)
			switch all := &r.wants[at]; {
			case !s.started:
			case all.Unread:
				all.Columns, all.Most, all.Unread = w.Columns, w.Most, false
			default:
				all.Columns = w.Table.UnionOfColumns(all.Columns, w.Columns)
				if all.Most == 0 || w.Most == 0 {
					all.Most = 0
				} else {
					all.Most = max(all.Most, w.Most)
				}
			}
		}
	}
	return r
}

func (r round) deliver(p Progress, h *pollCharge, deltas []Delta) {
	for i, s := range r.subscriptions {
		own := make([]Delta, len(r.places[i]))
		for w, at := range r.places[i] {
			own[w] = deltas[at]
		}
		s.deliver(p, h, own)
	}
}

// interruptWidest ends the subscriptions that need the most of the table that has overflowed. The
// next poll may then fit for the rest.
func (r round) interruptWidest(overflow *Overflow) {
	widths := make([]int, len(r.subscriptions))
	for i, s := range r.subscriptions {
		if w := slices.Index(r.places[i], overflow.Want); w >= 0 && s.started {
			widths[i] = overflow.weightOf(s.Wants[w].Columns)
		}
	}
	for i, s := range r.subscriptions {
		if widths[i] == slices.Max(widths) {
			s.interrupt(overflow.Cause)
		}
	}
}
