package member

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strings"
)

// ConnBound is a Server whose database may end when a connection does.
type ConnBound interface {
	// LivesIn reports whether the database would end with conn.
	LivesIn(conn *sql.Conn) bool
}

// Take returns one of the pool's connections on which first has succeeded.
// Since idle connections may be dead, first must be harmless to repeat.
func (m *Member) Take(ctx context.Context, first func(*sql.Conn) error) (*sql.Conn, error) {
	for spare := m.DB.Stats().Idle; ; spare-- {
		done := m.Wait(ctx)
		conn, err := m.DB.Conn(ctx)
		done()
		if err != nil {
			return nil, m.Wrap(err)
		}
		if err = first(conn); err == nil {
			return conn, nil
		}
		if !m.Lost(err) {
			conn.Close()
			return nil, m.Wrap(err)
		}
		m.Discard(conn)
		if spare < 0 {
			return nil, m.Wrap(err)
		}
	}
}

// Check makes sure that the server has not closed an idle connection. A write cannot be used to
// find out, since its failure would look like a lost reply.
func (m *Member) Check(ctx context.Context, conn *sql.Conn) error {
	if m.Behavior.NeedsPing {
		return conn.PingContext(ctx)
	}
	if !m.pool.Wired {
		return nil
	}
	// A connection that a session has kept may have ended with a cancelled statement.
	return conn.Raw(func(own any) error { return own.(driver.SessionResetter).ResetSession(ctx) })
}

// Discard closes a connection for good, with the state on it, instead of giving it back to the
// pool.
func (m *Member) Discard(conn *sql.Conn) {
	// A database in memory may end with its connection.
	r, mayVanish := m.Server.(ConnBound)
	if !m.Behavior.KeepsConnections && (!m.Borrowed() || !mayVanish || !r.LivesIn(conn)) {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	conn.Close()
}

// Alive reports whether the server still has tx open and usable.
func (m *Member) Alive(ctx context.Context, tx *sql.Tx) bool {
	return m.Server.Alive(ctx, tx)
}

// WriteDetector is a Server that can tell whether a transaction's functions have written.
type WriteDetector interface {
	// CallsWrote reports whether the functions that tx has called may have written.
	CallsWrote(ctx context.Context, tx *sql.Tx) (bool, error)
}

// CallsWrote reports whether the functions that tx has called may have written.
func (m *Member) CallsWrote(ctx context.Context, tx *sql.Tx) (bool, error) {
	witness, ok := m.Server.(WriteDetector)
	if !ok {
		return !m.Behavior.InProcess, nil
	}
	wrote, err := witness.CallsWrote(ctx, tx)
	return wrote, m.Wrap(err)
}

// KeepsSavepoint implements Transactor.Alive for databases that forget a savepoint, or refuse it,
// outside a transaction.
func KeepsSavepoint(ctx context.Context, tx *sql.Tx) bool {
	_, err := tx.ExecContext(ctx, "SAVEPOINT _mediator_probe")
	if err == nil {
		_, err = tx.ExecContext(ctx, "RELEASE SAVEPOINT _mediator_probe")
	}
	return err == nil
}

// DefaultIsolation returns the level at which the pool's connections begin transactions. With
// private, it asks about q alone and does not remember the answer. The level is sql.LevelDefault if
// the member offers no choice.
func (m *Member) DefaultIsolation(ctx context.Context, q Querier, private bool) (sql.IsolationLevel, error) {
	if known := m.isolation.Load(); known != nil && !private {
		return *known, nil
	}
	level, err := m.Server.DefaultIsolation(ctx, q)
	if err == nil && !private {
		m.isolation.Store(&level)
	}
	return level, m.Wrap(err)
}

// AskIsolation runs a query for the name of a level.
func AskIsolation(ctx context.Context, q Querier, query string) (sql.IsolationLevel, error) {
	names, err := Collect(ctx, q, func(name *string) []any { return []any{name} }, query)
	level, _ := IsolationNamed(strings.ReplaceAll(strings.Join(names, ""), "-", " "))
	return level, err
}

// IsolationNamed finds a level by its name in SQL.
func IsolationNamed(name string) (sql.IsolationLevel, bool) {
	for _, level := range []sql.IsolationLevel{sql.LevelReadUncommitted, sql.LevelReadCommitted, sql.LevelRepeatableRead, sql.LevelSerializable} {
		if strings.EqualFold(level.String(), name) {
			return level, true
		}
	}
	return sql.LevelDefault, false
}

// Snapshot begins a read-only transaction that sees one state, on conn or, if
// that is nil, on the pool.
func (m *Member) Snapshot(ctx context.Context, conn *sql.Conn) (*sql.Tx, error) {
	if err := m.RequireDatabase("be copied to a snapshot"); err != nil {
		return nil, err
	}
	begin := m.DB.BeginTx
	if conn != nil {
		begin = conn.BeginTx
	} else {
		defer m.Wait(ctx)()
	}
	tx, err := begin(ctx, m.TxOptions(sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}))
	return tx, m.Wrap(err)
}

// Repeatable reports whether all reads of a transaction at this level see one state.
func (m *Member) Repeatable(level sql.IsolationLevel) bool {
	return m.Server.Repeatable(m.Server.Isolation(level))
}

// TxOptions gives the nearest options at least as strict that the driver accepts.
func (m *Member) TxOptions(o sql.TxOptions) *sql.TxOptions {
	o.Isolation = m.Server.Isolation(o.Isolation)
	return &o
}

// StandardIsolation rounds a level up to one of the SQL standard's four.
func StandardIsolation(level sql.IsolationLevel) sql.IsolationLevel {
	switch level {
	case sql.LevelWriteCommitted, sql.LevelSnapshot:
		return sql.LevelRepeatableRead
	case sql.LevelLinearizable:
		return sql.LevelSerializable
	}
	return level
}
