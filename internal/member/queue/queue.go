// Package queue detects waits for a bounded pool's connections that can never end.
//
// The pools do the waiting. This package only learns who holds connections and who wants them. A
// Client is one connection of the application, which may hold connections of several members. A Jam
// is a wait that cannot end: clients wait for each other, or for one that lies idle.
package queue

import (
	"context"
	"database/sql"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Queue watches the pools of one mediator.
type Queue struct {
	mu sync.Mutex // guards all below, and the clients' fields
	// clients has the clients that hold a connection.
	clients map[*Client]bool
	// waits is in order of arrival.
	waits []*wait
	// ticking is set while a timer will look at the waits again.
	ticking bool
}

// Client is one connection of the application. A nil one does nothing.
type Client struct {
	queue *Queue
	// beats counts the starts and ends of the application's calls, so it is even
	// between them.
	beats atomic.Uint64

	held map[Use]*sql.DB
	// seen is the value of beats when a tick last found the client active, and since is that tick's
	// time.
	seen  uint64
	since time.Time
}

// Use is what occupies a connection: a *sql.Conn, a *sql.Tx, or rows.
type Use any

// NewClient returns a client that holds no connection yet.
func (q *Queue) NewClient() *Client { return &Client{queue: q, held: map[Use]*sql.DB{}} }

// Beat marks the start or the end of a call by the application.
func (c *Client) Beat() {
	if c != nil {
		c.beats.Add(1)
	}
}

// Hold notes that use has one of pool's connections, until Drop.
func (c *Client) Hold(pool *sql.DB, use Use) {
	if c == nil {
		return
	}
	q := c.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.clients == nil {
		q.clients = map[*Client]bool{}
	}
	c.held[use], q.clients[c] = pool, true
}

// Drop undoes Hold, if there was one.
func (c *Client) Drop(use Use) {
	if c == nil {
		return
	}
	c.queue.mu.Lock()
	defer c.queue.mu.Unlock()
	delete(c.held, use)
	if len(c.held) == 0 {
		delete(c.queue.clients, c)
	}
}

// statement is what a context carries.
type statement struct {
	client *Client
	cancel context.CancelCauseFunc
	// fresh is set if the client held no connection when the statement began.
	fresh bool
}

type statementKey struct{}

// Statement returns the context for one statement. It ends, with a *Jam as its cause, if one of the
// statement's waits can never end.
func (c *Client) Statement(ctx context.Context) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	c.queue.mu.Lock()
	defer c.queue.mu.Unlock()
	return context.WithValue(ctx, statementKey{}, &statement{c, cancel, len(c.held) == 0}), func() { cancel(nil) }
}

// wait is a call on a pool. It is known to be waiting only while others hold
// all of the pool's connections.
type wait struct {
	*statement
	member string
	pool   *sql.DB
	size   int
	began  time.Time
}

// Wait notes that ctx's statement, if any, needs a connection until done.
func Wait(ctx context.Context, member string, pool *sql.DB) (done func()) {
	s, ok := ctx.Value(statementKey{}).(*statement)
	if !ok {
		return func() {}
	}
	w := &wait{s, member, pool, pool.Stats().MaxOpenConnections, time.Now()}
	if w.size == 0 {
		return func() {}
	}
	q := s.client.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waits = append(q.waits, w)
	// Only the wait of a client that holds a connection can close a cycle.
	if len(s.client.held) > 0 {
		q.breakCyclesLocked()
	}
	q.tickLaterLocked()
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.waits = slices.DeleteFunc(q.waits, func(other *wait) bool { return other == w })
	}
}
