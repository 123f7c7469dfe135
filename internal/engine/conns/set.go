package conns

import (
	"context"
	"database/sql"

	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/queue"
	"github.com/mediator/mediator/internal/syntax"
)

// Set is the connections of one session. It is for one goroutine at a time, except
// that Hold and Drop are safe for concurrent use.
type Set struct {
	// Tx is the open transaction, or nil.
	Tx *txn.Transaction
	// Uncounted is set while no member knows the row count of the last statement.
	Uncounted bool

	// client is nil if no pool can be bounded.
	client *queue.Client
	pinned map[*member.Member]*sql.Conn
	links  map[*member.Member]*Link
	last   lastWrite
	// tableLocks is the member in which the session has run LOCK TABLES.
	tableLocks *member.Member
}

// NewSet returns a Set that holds nothing. The client is nil if no pool can be bounded.
func NewSet(client *queue.Client) *Set { return &Set{client: client} }

// Held returns the branch or the pinned connection that the session has in m, or nil.
func (s *Set) Held(m *member.Member) member.Querier {
	if b := s.Tx.Branch(m); b != nil {
		return b.Querier()
	}
	if conn := s.pinned[m]; conn != nil {
		return conn
	}
	return nil
}

// Take returns a connection to m that is open: the session's own, or else one from the pool.
func (s *Set) Take(ctx context.Context, m *member.Member) (*sql.Conn, error) {
	return s.takeWith(ctx, m, func(conn *sql.Conn) error { return m.Check(ctx, conn) })
}

// takeWith returns the session's connection to m, or else one from the pool, once
// first has succeeded on it.
func (s *Set) takeWith(ctx context.Context, m *member.Member, first func(*sql.Conn) error) (*sql.Conn, error) {
	if conn := s.pinned[m]; conn != nil {
		return conn, m.Wrap(first(conn))
	}
	if conn := s.last.conn; conn != nil && s.last.member == m {
		s.last.conn = nil
		if first(conn) == nil {
			return conn, nil
		}
		m.Discard(conn)
		s.last = lastWrite{}
	}
	conn, err := m.Take(ctx, first)
	if err == nil {
		s.Hold(m, conn)
	}
	return conn, err
}

// Put gives back a connection that Take gave, unless the session must keep it.
func (s *Set) Put(m *member.Member, conn *sql.Conn) {
	switch {
	case s.pinned[m] == conn:
	case s.last == lastWrite{member: m} && !m.Bounded():
		s.last.conn = conn
	default:
		s.client.Drop(conn)
		conn.Close()
	}
}

// discard is Put for a connection that nobody may use again.
func (s *Set) discard(m *member.Member, conn *sql.Conn) {
	s.client.Drop(conn)
	m.Discard(conn)
}

// Hold tells the queue that use keeps one of m's connections, until Drop.
func (s *Set) Hold(m *member.Member, use queue.Use) {
	if s.client != nil && m.Bounded() {
		s.client.Hold(m.DB, use)
	}
}

// Drop undoes Hold, if there was one.
func (s *Set) Drop(use queue.Use) { s.client.Drop(use) }

// Queues reports whether Hold and Drop can have any effect.
func (s *Set) Queues() bool { return s.client != nil }

// Reset discards the pinned connections and forgets all else. No transaction may be open.
func (s *Set) Reset() {
	s.SetLastWrite(nil)
	for m, conn := range s.pinned {
		// A database in memory keeps its connection, which must then lose its limits.
		if l := s.links[m]; m.Syntax == syntax.SQLite && l != nil && l.hasLimits() {
			_ = m.Limit(context.Background(), conn, &l.Applied.Limited, member.Limits{}) // It needs no lock, and cannot fail.
		}
		s.discard(m, conn)
	}
	*s = Set{client: s.client}
}

// RollBackAny ends the transaction that SQL text has left open on q, if there is one.
func RollBackAny(ctx context.Context, q member.Querier) {
	ctx, cancel := txn.CleanupContext(ctx)
	defer cancel()
	_, _ = q.ExecContext(ctx, "ROLLBACK") // It fails where there is none, or no connection.
}
