package gate

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"
)

// Seat is the right to one connection.
type Seat struct {
	// Conn is the connection that the seat's last holder has passed on, or nil.
	Conn any

	door *Door
	// beats counts the starts and ends of calls on the server, so it is even between them.
	beats    atomic.Uint64
	dialled  time.Time
	dialling bool
	// heir is the pool that gets the room, if the connection is being closed for another's sake.
	heir *Door
}

// Beat marks the start or the end of a call on the server.
func (s *Seat) Beat() { s.beats.Add(1) }

// Opened records that a dial has succeeded.
func (s *Seat) Opened(c Capacity) {
	d, now := s.door, time.Now()
	d.gate.mu.Lock()
	defer d.gate.mu.Unlock()
	s.dialling, d.refusal = false, nil
	d.dials--
	c.Server.Limit = cmp.Or(c.Server.Limit, usualLimit)
	for i, u := range []Usage{c.Server, c.User, c.Database} {
		d.scopes[i].measure(u, now)
		d.scopes[i].active = now
	}
	d.gate.admitLocked(now)
}

// Refused records that a dial has found the server full. It reports whether we have connections
// there that are worth waiting for.
func (s *Seat) Refused(err error) (wait bool) {
	d, now := s.door, time.Now()
	d.gate.mu.Lock()
	defer d.gate.mu.Unlock()
	d.dials--
	delete(d.seats, s)
	server := d.scopes[0]
	if now.Sub(server.freed) > reapTime && !slices.ContainsFunc(server.doors, func(d *Door) bool { return len(d.seats) > 0 }) {
		d.refusal = nil
		d.failLocked(err)
		return false
	}
	d.refusal, d.retry = err, now.Add(refusalPause)
	return true
}

// Failed records that a dial has failed for any other reason. Those in line would fare no better,
// so they get err too, unless err is nil or the pool's other connections are serving them.
func (s *Seat) Failed(err error) {
	d := s.door
	d.gate.mu.Lock()
	defer d.gate.mu.Unlock()
	d.dials--
	delete(d.seats, s)
	if err != nil && d.freed.Before(s.dialled) {
		d.refusal = nil
		d.failLocked(err)
	}
	d.gate.admitLocked(time.Now())
}

// Wanted reports whether a connection that has come free should leave its pool, by Pass.
func (s *Seat) Wanted() bool {
	d := s.door
	if d.gate.waiting.Load() == 0 {
		return false
	}
	d.gate.mu.Lock()
	defer d.gate.mu.Unlock()
	return len(d.line) > 0 || d.rivalLocked(time.Now()) != nil
}

// Pass gives the seat and its connection to a waiter. If it reports false, the caller closes the
// connection and calls Leave.
func (s *Seat) Pass(conn any) bool {
	d, now := s.door, time.Now()
	d.gate.mu.Lock()
	defer d.gate.mu.Unlock()
	d.noteFreedLocked(now)
	if d.excessLocked(now) {
		return false
	}
	if s.heir = d.rivalLocked(now); s.heir != nil {
		s.heir.served = now
		return false
	}
	if len(d.line) == 0 {
		return false
	}
	s.Conn = conn
	d.answerLocked(d.nextLocked(now), answer{seat: s})
	return true
}

// Leave records that the seat's connection has been closed.
func (s *Seat) Leave() {
	d, now := s.door, time.Now()
	d.gate.mu.Lock()
	defer d.gate.mu.Unlock()
	delete(d.seats, s)
	d.noteFreedLocked(now)
	if heir := s.heir; heir != nil && len(heir.line) > 0 {
		heir.dialLocked(heir.nextLocked(now), now)
	}
	d.gate.admitLocked(now)
}

func (d *Door) noteFreedLocked(now time.Time) {
	d.freed = now
	for _, s := range d.scopes {
		s.freed = now
	}
}

// rivalLocked returns another pool that has a claim to the room of one of d's connections.
func (d *Door) rivalLocked(now time.Time) *Door {
	if d.exempt && len(d.line) > 0 {
		return nil
	}
	for _, other := range d.scopes[0].doors {
		s := other.blockerLocked()
		// An exempt pool need not give up a connection for the share's sake, but must if the server
		// is full.
		if other != d && slices.Contains(d.scopes[:], s) && (!d.exempt || other.refusal != nil) && d.owesLocked(other, now) {
			return other
		}
	}
	return nil
}

// excessLocked reports whether the pool should shrink, back to the share.
func (d *Door) excessLocked(now time.Time) bool {
	return !d.exempt && len(d.seats) > 1 && slices.ContainsFunc(d.scopes[:], func(s *scope) bool {
		open := s.open()
		return s.limit > 0 && open > s.share() && !s.fits() && (open > s.ceiling() || now.Sub(s.stalled) > stallMemory)
	})
}
