package engine

import (
	"context"
	"database/sql"
	"errors"

	"github.com/mediator/mediator/internal/member"
)

// connection returns where to run o, and what to call once it has ended.
func (x *execution) connection(ctx context.Context, o outgoing) (q member.Querier, done func(), err error) {
	s, m, kind := x.session, o.member, o.outline
	if s.tx == nil && s.readOnly() && kind.Writes() && !s.guardsReadOnly(m) {
		return nil, nil, errReadOnly(m)
	}
	s.replaceIfLost(ctx, m)
	remembered, err := s.recalls(m, kind)
	if err != nil {
		return nil, nil, err
	}
	if err := x.expectState(ctx, m, kind); err != nil {
		return nil, nil, err
	}
	if s.tx == nil {
		if err := s.attach(ctx, m); err != nil {
			return nil, nil, err
		}
	}
	var own *sql.Conn
	switch {
	case s.tx != nil:
		q, err = s.inTransaction(ctx, m, kind)
	case s.pinned[m] != nil:
		q = s.pinned[m]
	case remembered && s.last.conn != nil:
		q = s.last.conn
	case kind.ReadOnly && !kind.CountsRows():
		q = m.DB
	default:
		// A pool would run the statement again if its reply were lost.
		own, err = s.takeChecked(ctx, m)
		q = own
	}
	if err != nil {
		return nil, nil, err
	}
	x.sent = kind
	if s.tx == nil && (kind.MayWrite || kind.Writes()) && !kind.OnlySets {
		x.autocommits = m
	}
	if !remembered && (kind.CountsRows() || !kind.ReadOnly && (kind.Writes() || s.last.member == nil || kind.Advances())) {
		s.remember(m)
	}
	return q, func() {
		if kind.Control.Any && s.tx == nil && !m.Behavior.NoOwnTransactions {
			endScript(ctx, q)
		}
		if own != nil {
			s.put(m, own)
		}
		if !kind.ReadOnly {
			s.engine.noteWrite(m)
		}
		if isDDL(kind) {
			s.forget(m)
		} else if s.private != nil && kind.Session && !kind.OnlySets {
			s.private.Forget(m)
		}
	}, nil
}

// endScript ends the transaction that a failed script has left open, if it has.
func endScript(ctx context.Context, q member.Querier) {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	_, _ = q.ExecContext(ctx, "ROLLBACK") // It fails where there is none, or no connection.
}

// guardsReadOnly reports whether m refuses writes outside a transaction by itself.
// It then knows best, and lets temporary tables be written.
func (s *Session) guardsReadOnly(m *member.Member) bool {
	return m.Syntax == s.engine.dialect && s.nextModes == nil && (m.HasSessions() || m == s.catalog().Default)
}

func errReadOnly(m *member.Member) error {
	return member.ReadOnly.New("cannot write to member " + m.Name + " in a read-only transaction")
}

// take returns the session's connection to m, or else one of the pool's, once
// first has succeeded on it. It goes back through put.
func (s *Session) take(ctx context.Context, m *member.Member, first func(*sql.Conn) error) (*sql.Conn, error) {
	if conn := s.pinned[m]; conn != nil {
		return conn, m.Wrap(first(conn))
	}
	if conn := s.last.conn; conn != nil && s.last.member == m {
		if s.last.conn = nil; first(conn) == nil {
			return conn, nil
		}
		m.Discard(conn)
		s.last = lastWrite{}
	}
	conn, err := m.Take(ctx, first)
	if err == nil {
		s.hold(m, conn)
	}
	return conn, err
}

func (s *Session) takeChecked(ctx context.Context, m *member.Member) (*sql.Conn, error) {
	return s.take(ctx, m, func(conn *sql.Conn) error { return m.Check(ctx, conn) })
}

func (s *Session) put(m *member.Member, conn *sql.Conn) {
	switch {
	case s.pinned[m] == conn:
	case s.last == lastWrite{member: m} && !m.Bounded():
		s.last.conn = conn
	default:
		s.client.Drop(conn)
		conn.Close()
	}
}

// discard ends a connection that take gave.
func (s *Session) discard(m *member.Member, conn *sql.Conn) {
	s.client.Drop(conn)
	m.Discard(conn)
}

// forget drops what is known of m's tables, or of all members' if m is nil.
func (s *Session) forget(m *member.Member) {
	s.engine.catalog.Forget(m)
	if s.private != nil {
		s.private.Forget(m)
	}
}

// Ping checks that every member answers.
func (s *Session) Ping(ctx context.Context) error {
	if s.client != nil {
		var end func()
		ctx, end = s.client.Statement(ctx)
		defer end()
	}
	var errs []error
	pinged := map[*sql.DB]bool{}
	for _, m := range s.engine.catalog.All {
		if s.held(m) == nil && !pinged[m.DB] {
			pinged[m.DB] = true
			done := m.Wait(ctx)
			errs = append(errs, m.Wrap(m.DB.PingContext(ctx)))
			done()
		}
	}
	return s.explainJam(ctx, errors.Join(errs...))
}
