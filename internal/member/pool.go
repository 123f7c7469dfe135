package member

import (
	"context"
	"database/sql"
	"time"

	"github.com/mediator/mediator/internal/member/queue"
)

const (
	// idleConns is enough that parallel fetches of busy callers do not reconnect.
	idleConns = 32
	// idleCaptureConns is for a handle that only capture uses.
	idleCaptureConns = 2
	// idleTime is the default of max_idle_time, for a server's connections.
	idleTime = 30 * time.Second
)

// openHandle opens one that has at most so many connections, unless that is 0,
// and so many idle ones.
func (m *Member) openHandle(s Spec, most, idle int) (db *sql.DB, err error) {
	if m.pool.Wired {
		db, err = m.openWired(s, most > 0, idle)
	} else {
		db, err = m.pool.Open(m.GivenZone)
	}
	if err != nil {
		return nil, err
	}
	m.closers = append(m.closers, db)
	db.SetMaxIdleConns(idle)
	db.SetMaxOpenConns(most)
	if m.Behavior.KeepsConnections {
		return db, nil
	}
	if s.MaxIdleTime == 0 && !m.Behavior.InProcess {
		s.MaxIdleTime = idleTime
	}
	db.SetConnMaxIdleTime(s.MaxIdleTime)
	db.SetConnMaxLifetime(s.MaxLifetime)
	return db, nil
}

func (m *Member) openWired(s Spec, bounded bool, idle int) (*sql.DB, error) {
	connector, err := m.pool.Connector(m.GivenZone)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	connector.Lifetime = s.MaxLifetime
	connector.Door = m.Gate.Door(m.pool.Address, bounded, func() {
		// database/sql has no other way to close an idle connection.
		if n := db.Stats().Idle; n > 0 {
			db.SetMaxIdleConns(n - 1)
			db.SetMaxIdleConns(idle)
		}
	})
	return db, nil
}

// Bounded reports whether the pool has a hard limit. The gate's share is none,
// since it gives way to a wait that might not end.
func (m *Member) Bounded() bool {
	if m.Borrowed() {
		return m.DB.Stats().MaxOpenConnections > 0
	}
	return m.MaxConns > 0
}

// Borrowed reports whether the pool is the application's, which may bound it at any time.
func (m *Member) Borrowed() bool { return m.pool.Open == nil && !m.pool.Wired }

// Wait notes that ctx's statement needs one of the pool's connections until done.
func (m *Member) Wait(ctx context.Context) (done func()) { return queue.Wait(ctx, m.Name, m.DB) }

// Pooled is DB for statements: a wait for a connection fails if it cannot end.
func (m *Member) Pooled() Querier { return pooled{m} }

// IsPool reports whether q takes any connection for each statement.
func IsPool(q Querier) bool {
	switch q.(type) {
	case *sql.DB, pooled:
		return true
	}
	return false
}

type pooled struct{ m *Member }

func (p pooled) QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	defer p.m.Wait(ctx)()
	return p.m.DB.QueryContext(ctx, text, args...)
}

func (p pooled) ExecContext(ctx context.Context, text string, args ...any) (sql.Result, error) {
	defer p.m.Wait(ctx)()
	return p.m.DB.ExecContext(ctx, text, args...)
}
