package gate

import (
	"fmt"
	"slices"
	"time"
)

const (
	tick = 10 * time.Millisecond
	// stallTime is how long all connections lie unused before we suppose that their
	// holders are in line for another.
	stallTime = 50 * time.Millisecond
	// stallMemory is how long a stall is expected to recur.
	stallMemory = time.Second
	// Busy connections may be waiting for the locks of someone in line. Slow statements look the
	// same, so they are given this much time.
	shortPatience, longPatience = time.Second, 5 * time.Second
	// fullPatience bounds the wait for a full server while some connections lie unused.
	fullPatience = 30 * time.Second
	// measureAge is how long the count of a server's other clients is trusted.
	measureAge = 5 * time.Second
)

func (g *Gate) tickLaterLocked() {
	if !g.ticking && g.waiting.Load() > 0 {
		g.ticking = true
		time.AfterFunc(tick, g.tick)
	}
}

// tick frees what the lines wait for, and ends their stalls.
func (g *Gate) tick() {
	g.mu.Lock()
	var idlers []*Door
	for _, d := range g.doors {
		// The pool's own connection may have gone idle just as a waiter joined the line.
		if s := d.blockerLocked(); s != nil {
			idlers = append(idlers, slices.DeleteFunc(slices.Clone(s.doors), func(other *Door) bool {
				return other != d && (!other.owesLocked(d, time.Now()) || other.exempt && d.refusal == nil)
			})...)
		}
	}
	g.mu.Unlock()
	for _, d := range idlers {
		d.shed()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	for _, s := range g.scopes {
		s.relieve(now)
	}
	g.admitLocked(now)
	g.ticking = false
	g.tickLaterLocked()
}

// survey counts the open connections that are in a call, and those that are not.
func (s *scope) survey(now time.Time) (working, unused, dials int) {
	var sum uint64
	for _, d := range s.doors {
		for seat := range d.seats {
			beats := seat.beats.Load()
			sum += beats
			switch {
			case seat.dialling:
				dials++
			case beats%2 == 1:
				working++
			default:
				unused++
			}
		}
	}
	if sum != s.beats || working > 0 {
		s.beats, s.active = sum, now
	}
	return working, unused, dials
}

// newest returns the last waiter to have joined a line for room in s, and the time when the first
// one did.
func (s *scope) newest() (door *Door, w *waiter, first time.Time) {
	for _, d := range s.doors {
		if d.blockerLocked() != s {
			continue
		}
		if w == nil || d.line[0].began.Before(first) {
			first = d.line[0].began
		}
		if last := d.line[len(d.line)-1]; w == nil || last.began.After(w.began) {
			door, w = d, last
		}
	}
	return door, w, first
}

// relieve lets a waiter past the share if its wait may never end. If the server has no room for
// that, it fails a waiter.
func (s *scope) relieve(now time.Time) {
	d, w, first := s.newest()
	if w == nil {
		return
	}
	working, unused, dials := s.survey(now)
	// still is how long no connection has come free, and quiet is how long none has been used
	// either.
	still := min(now.Sub(first), now.Sub(s.freed))
	quiet := min(still, now.Sub(s.active))
	switch {
	case d.refusal != nil && (quiet > longPatience || unused > 0 && still > fullPatience):
		d.answerLocked(w, answer{err: fmt.Errorf("%w; open rows, transactions or session state hold the connections that the mediator has: "+
			"close those first, or raise the server's limit", d.refusal)})
	case dials > 0 || !d.mayDialLocked(now) || s.admitUrgent(now):
	case quiet > stallTime && s.fits():
		s.stalled = now
		for len(d.line) > 0 && d.mayDialLocked(now) {
			d.dialLocked(d.nextLocked(now), now)
		}
	case s.stuck(min(still, now.Sub(s.stalled)), quiet, working, unused):
		s.stalled = now
		d, w = s.likeliestHolder(d, w)
		d.dialLocked(w, now)
	case s.others > 0 && now.Sub(s.measured) > measureAge && s.open() <= s.share():
		// The other clients may have left, which only a new connection would tell.
		s.measured = now
		d.dialLocked(d.nextLocked(now), now)
	}
}

// likeliestHolder returns a waiter whose statement already has a seat, or else the newest waiter.
func (s *scope) likeliestHolder(door *Door, newest *waiter) (*Door, *waiter) {
	for _, d := range s.doors {
		at := slices.IndexFunc(d.line, func(w *waiter) bool { return w.ticket != nil && w.ticket.served })
		if at >= 0 && d.blockerLocked() == s {
			return d, d.line[at]
		}
	}
	return door, newest
}

// stuck reports whether to let a waiter past the share. It waits longer when little room is left,
// and when the wait is likely to end by itself.
func (s *scope) stuck(still, quiet time.Duration, working, unused int) bool {
	roomy := s.open() < s.ceiling() || s.fits()
	switch {
	case unused == 0:
		return roomy && still > longPatience
	case quiet > stallTime && (roomy || s.freed.After(s.stalled)):
		return true
	case roomy || working == 0:
		return still > shortPatience
	}
	return still > longPatience
}

// admitUrgent lets in an urgent waiter for which no connection has come free.
func (s *scope) admitUrgent(now time.Time) bool {
	for _, d := range s.doors {
		at := slices.IndexFunc(d.line, func(w *waiter) bool { return w.urgent && now.Sub(w.began) > stallTime })
		if at >= 0 && d.mayDialLocked(now) && s.open() <= s.ceiling() {
			d.dialLocked(d.line[at], now)
			return true
		}
	}
	return false
}
