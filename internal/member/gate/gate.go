// Package gate keeps a mediator's connections to a share of what their servers allow, and lines up
// those who want more.
//
// It works beneath database/sql, whose pools stay unbounded: a statement that finds an idle
// connection never comes here. One that does not asks its pool's Door for a Seat, which is the
// right to one connection. With the seat it gets either permission to dial or the next connection
// to come free.
//
// A scope is one of a server's limits, with the pools that count against it. Our share is about
// half of the room that other clients leave in a scope. A pool is exempt from the share if the
// application has bounded it.
//
// A share is not a hard limit. Those in line may hold connections themselves, unknown to us. A time
// in which nothing moves is a stall, and stall.go ends it by letting one of them through.
package gate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxDials is how many connections a pool opens at a time. Each new connection reports how many
	// other clients the server has. Until the first has reported, a pool opens half as many.
	maxDials = 4
	// refusalPause is the time between two tries at a server that is full.
	refusalPause = 100 * time.Millisecond
	// reapTime is how long a server may still count a connection that we have closed.
	reapTime = time.Second
)

var errClosed = errors.New("the database is closed")

// Gate is for the pools of one mediator. The zero Gate is ready for use.
type Gate struct {
	// waiting counts those in line, so that a release need not take mu.
	waiting atomic.Int32

	mu     sync.Mutex // guards all below, and the fields of doors, scopes and seats
	scopes map[Address]*scope
	doors  []*Door
	// ticking is set while a timer will look at the lines again.
	ticking bool
}

// Address is what a server counts a connection against.
type Address struct{ Server, User, Database string }

// Door is the way of one pool to its server.
type Door struct {
	gate *Gate
	// scopes are the limits of the server, the user and the database.
	scopes [3]*scope
	// exempt is set if the application has bounded the pool itself.
	exempt bool
	// shed closes one of the pool's idle connections, if it has any.
	shed func()

	seats map[*Seat]bool
	dials int
	// line is in order of arrival.
	line []*waiter
	// turns counts the seats given to those in line, and served is when the last was given. freed
	// is when a connection last closed, or came free while somebody waited.
	turns         int
	served, freed time.Time
	// refusal is set from when the server says that it is full until it admits us.
	refusal error
	retry   time.Time
	closed  bool
}

// Door adds a pool. An exempt pool counts against the others' share, but waits only for a server
// that is full. shed closes one of the pool's idle connections.
func (g *Gate) Door(a Address, exempt bool, shed func()) *Door {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.scopes == nil {
		g.scopes = map[Address]*scope{}
	}
	d := &Door{gate: g, exempt: exempt, shed: shed, seats: map[*Seat]bool{}}
	// The slash keeps an empty name apart from the server itself.
	for i, key := range []Address{{Server: a.Server}, {Server: a.Server, User: "/" + a.User}, {Server: a.Server, Database: "/" + a.Database}} {
		if g.scopes[key] == nil {
			g.scopes[key] = &scope{}
		}
		d.scopes[i] = g.scopes[key]
		d.scopes[i].doors = append(d.scopes[i].doors, d)
	}
	g.doors = append(g.doors, d)
	return d
}

// Close fails everyone in line.
func (d *Door) Close() {
	d.gate.mu.Lock()
	defer d.gate.mu.Unlock()
	d.closed = true
	d.failLocked(errClosed)
}

type waiter struct {
	began  time.Time
	urgent bool
	// ticket is nil unless its statement began while there was a line.
	ticket *ticket
	// answer is buffered, so that answering never blocks.
	answer chan answer
}

type answer struct {
	seat *Seat
	err  error
}

// Enter waits for a seat. If the seat has no Conn, the caller dials and then calls Opened, Refused
// or Failed. began is when the caller first asked.
func (d *Door) Enter(ctx context.Context, began time.Time) (*Seat, error) {
	g := d.gate
	w := &waiter{began: began, urgent: ctx.Value(urgentKey{}) != nil, answer: make(chan answer, 1)}
	w.ticket, _ = ctx.Value(ticketKey{}).(*ticket)
	g.mu.Lock()
	if d.closed {
		g.mu.Unlock()
		return nil, errClosed
	}
	at, _ := slices.BinarySearchFunc(d.line, began, func(w *waiter, t time.Time) int { return w.began.Compare(t) })
	d.line = slices.Insert(d.line, at, w)
	g.waiting.Add(1)
	now := time.Now()
	g.admitLocked(now)
	richer := d.richerLocked(now)
	g.tickLaterLocked()
	g.mu.Unlock()
	if richer != nil {
		richer.shed()
	}
	select {
	case a := <-w.answer:
		return a.seat, a.err
	case <-ctx.Done():
	}
	g.mu.Lock()
	if slices.Contains(d.line, w) {
		d.answerLocked(w, answer{err: ctx.Err()})
	}
	g.mu.Unlock()
	a := <-w.answer
	return a.seat, a.err
}

func (d *Door) answerLocked(w *waiter, a answer) {
	d.line = slices.DeleteFunc(d.line, func(other *waiter) bool { return other == w })
	d.gate.waiting.Add(-1)
	if w.ticket != nil && a.seat != nil {
		w.ticket.served = true
	}
	w.answer <- a
}

func (d *Door) failLocked(err error) {
	for len(d.line) > 0 {
		d.answerLocked(d.line[0], answer{err: err})
	}
}

// admitLocked lets everyone dial who may, starting with the smallest pools.
func (g *Gate) admitLocked(now time.Time) {
	for {
		var next *Door
		for _, d := range g.doors {
			if len(d.line) > 0 && d.mayDialLocked(now) && d.fullLocked() == nil && (next == nil || len(d.seats) < len(next.seats)) {
				next = d
			}
		}
		if next == nil {
			return
		}
		next.dialLocked(next.nextLocked(now), now)
	}
}

// mayDialLocked reports whether the pace of dialling allows another.
func (d *Door) mayDialLocked(now time.Time) bool {
	switch {
	case d.refusal != nil:
		return d.dials == 0 && now.After(d.retry)
	case d.exempt:
		return true
	case d.scopes[0].limit == 0:
		return d.dials < maxDials/2
	}
	return d.dials < maxDials
}

// fullLocked returns the scope whose share keeps the pool from growing, if one does.
func (d *Door) fullLocked() *scope {
	if d.exempt || len(d.seats) == 0 {
		return nil
	}
	for _, s := range d.scopes {
		if s.limit > 0 && s.open() >= s.share() {
			return s
		}
	}
	return nil
}

func (d *Door) dialLocked(w *waiter, now time.Time) {
	s := &Seat{door: d, dialled: now, dialling: true}
	d.seats[s], d.retry = true, now.Add(refusalPause)
	d.dials++
	d.answerLocked(w, answer{seat: s})
}

// blockerLocked returns the scope in which those in line wait for room, or nil.
func (d *Door) blockerLocked() *scope {
	if len(d.line) == 0 {
		return nil
	}
	if s := d.fullLocked(); s != nil || d.refusal == nil {
		return s
	}
	return d.scopes[0]
}

// richerLocked returns another pool that has more than its part of the scope in which d waits, or
// nil.
func (d *Door) richerLocked(now time.Time) *Door {
	if s := d.blockerLocked(); s != nil {
		for _, other := range s.doors {
			if other != d && len(other.line) == 0 && other.owesLocked(d, now) {
				return other
			}
		}
	}
	return nil
}

// owesLocked reports whether d should close a connection so that other may open
// one. That costs time, so pools of about one size leave each other alone.
func (d *Door) owesLocked(other *Door, now time.Time) bool {
	starved := now.Sub(other.line[0].began) > stallTime && now.Sub(other.served) > stallTime
	return starved || len(d.seats) > len(other.seats)+1
}
