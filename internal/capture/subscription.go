package capture

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/memory"
)

// Progress is how far a member has been followed.
type Progress struct {
	Position Position
	// Position holds every commit before AsOf, and none after Taken.
	AsOf, Taken time.Time
	// Err is why the attempt begun at FailedAt got no further.
	Err      error
	FailedAt time.Time
}

// Interest says what a subscriber needs.
type Interest struct {
	Wants []Want
	// Steady is set if polls must keep their pace even while nobody reads.
	Steady bool
	// Arrived is signalled when there is news. Broken, if set, is called on the follower's
	// goroutine when a gap in the changes ends the subscription.
	Arrived chan struct{}
	Broken  func(error)
}

// Subscription carries a member's changes from its follower to one index or history.
type Subscription struct {
	Follower *Follower
	Wants    []Want
	steady   bool
	arrived  chan struct{}
	broken   func(error)
	// started is set by the first poll; only pollLoop uses it.
	started bool

	mu       sync.Mutex // guards the rest
	progress Progress
	// pending has the changes from base to progress.
	base    Position
	pending []delivery
	ended   error
	// news, if anyone waits for it, is closed at the next announcement.
	news chan struct{}
}

// pollCharge is the memory of one poll's changes. It stays charged until every subscriber has taken
// them.
type pollCharge struct {
	memory  *memory.Account
	holders atomic.Int32
}

func (h *pollCharge) release() {
	if h.holders.Add(-1) == 0 {
		h.memory.Close()
	}
}

// delivery is one subscriber's part of a poll's changes.
type delivery struct {
	charge *pollCharge
	deltas []Delta
}

// Pending is the changes that lead from Base to Progress.
type Pending struct {
	Progress
	Base Position
	// Deltas has a list for each Want. Their rows may have more columns than it asked for.
	Deltas [][]Delta
	// Changes counts the changes of all the deltas.
	Changes    int
	deliveries int
}

// Subscribe returns a subscription that starts at the position of the next poll.
func (f *Follower) Subscribe(i Interest) *Subscription {
	s := &Subscription{Follower: f, Wants: i.Wants, steady: i.Steady, arrived: i.Arrived, broken: i.Broken}
	f.mu.Lock()
	f.subscriptions = append(slices.Clip(f.subscriptions), s)
	f.mu.Unlock()
	f.Touch()
	f.Wake()
	return s
}

func (f *Follower) subscribed() []*Subscription {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.subscriptions
}

// Cancel ends the subscription. It may be called more than once.
func (s *Subscription) Cancel() { s.end(errCancelled) }

func (s *Subscription) end(cause error) {
	s.Follower.mu.Lock()
	s.Follower.subscriptions = slices.DeleteFunc(slices.Clone(s.Follower.subscriptions), func(other *Subscription) bool { return other == s })
	s.Follower.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.pending {
		d.charge.release()
	}
	s.pending = nil
	if s.ended == nil {
		s.ended = cause
	}
}

// interrupt ends the subscription because its changes have a gap.
func (s *Subscription) interrupt(cause error) {
	if s.broken != nil {
		s.broken(cause)
	}
	s.end(cause)
	s.announce()
}

func (s *Subscription) deliver(p Progress, h *pollCharge, deltas []Delta) {
	if reset := ResetOf(deltas); reset != nil {
		s.interrupt(s.Follower.Member.Wrap(reset))
		return
	}
	s.mu.Lock()
	if !s.started {
		s.base = p.Position
	} else if s.ended == nil && slices.ContainsFunc(deltas, func(d Delta) bool { return d.Touched }) {
		h.holders.Add(1)
		s.pending = append(s.pending, delivery{h, deltas})
	}
	s.progress, s.started = p, true
	s.mu.Unlock()
	s.announce()
}

func (s *Subscription) fail(began time.Time, err error) {
	s.mu.Lock()
	s.progress.Err, s.progress.FailedAt = err, began
	s.mu.Unlock()
	s.announce()
}

func (s *Subscription) announce() {
	Signal(s.arrived)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.news != nil {
		close(s.news)
		s.news = nil
	}
}

// Await waits for the end of a poll that began after the call, and then returns what Peek does.
func (s *Subscription) Await(ctx context.Context) (Pending, error) {
	began := time.Now()
	s.Follower.Wake()
	for {
		s.mu.Lock()
		if s.news == nil {
			s.news = make(chan struct{})
		}
		news := s.news
		s.mu.Unlock()
		switch p, err := s.Peek(); {
		case err != nil || !p.AsOf.Before(began):
			return p, err
		case p.Err != nil && !p.FailedAt.Before(began):
			return p, p.Err
		}
		select {
		case <-news:
		case <-s.Follower.lifetime.Done():
			return Pending{}, errCancelled
		case <-ctx.Done():
			return Pending{}, ctx.Err()
		}
	}
}

// waiting returns the bytes that s keeps charged.
func (s *Subscription) waiting() (bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.pending {
		bytes += d.charge.memory.Held()
	}
	return bytes
}

// Peek returns what has arrived, which stays pending until Done. It fails once the
// subscription has ended.
func (s *Subscription) Peek() (Pending, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := Pending{Progress: s.progress, Base: s.base, Deltas: make([][]Delta, len(s.Wants)), deliveries: len(s.pending)}
	for _, d := range s.pending {
		for w, delta := range d.deltas {
			if delta.Touched {
				p.Deltas[w], p.Changes = append(p.Deltas[w], delta), p.Changes+len(delta.Changes)
			}
		}
	}
	return p, s.ended
}

// Done says that the subscriber has taken in what Peek last returned.
func (s *Subscription) Done(p Pending) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended != nil || p.Position == "" {
		return
	}
	for _, d := range s.pending[:p.deliveries] {
		d.charge.release()
	}
	s.base, s.pending = p.Position, slices.Delete(s.pending, 0, p.deliveries)
}
