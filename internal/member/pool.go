package member

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/member/gate"
	"github.com/mediator/mediator/internal/member/queue"
	"github.com/mediator/mediator/internal/member/wire"
	"github.com/mediator/mediator/internal/zone"
)

const (
	// idleConns is enough that parallel fetches of busy callers do not reconnect.
	idleConns = 32
	// idleCaptureConns is for a handle that only capture uses.
	idleCaptureConns = 2
	// idleTime is the default of max_idle_time, for a server's connections.
	idleTime = 30 * time.Second
)

// openHandle opens a handle with at most maxOpen connections, unless that is 0, and at most maxIdle
// idle ones.
func (m *Member) openHandle(s Spec, maxOpen, maxIdle int) (db *sql.DB, err error) {
	if m.pool.Wired {
		db, err = m.openWired(s, maxOpen > 0, maxIdle)
	} else {
		db, err = m.pool.Open(m.GivenZone)
	}
	if err != nil {
		return nil, err
	}
	m.closers = append(m.closers, db)
	db.SetMaxIdleConns(maxIdle)
	db.SetMaxOpenConns(maxOpen)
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

func (m *Member) openWired(s Spec, bounded bool, maxIdle int) (*sql.DB, error) {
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
			db.SetMaxIdleConns(maxIdle)
		}
	})
	return db, nil
}

// Bounded reports whether the pool has a hard limit. The gate's share does not count as one, since
// the gate exceeds it when a wait might never end.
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

// Pooled returns the pool as statements should use it: a wait for a connection fails if it could
// never end.
func (m *Member) Pooled() Querier { return pooled{m} }

// IsPool reports whether q is a pool, so that each statement may get another connection.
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

// Pool is what a Dialect makes of a DSN.
type Pool struct {
	// Open makes a handle, whose sessions are in the zone unless that is nil. It
	// may be called more than once.
	Open func(*zone.Zone) (*sql.DB, error)
	// Connector stands in place of Open for a Wired pool, whose server is at Address.
	Connector func(*zone.Zone) (*wire.Connector, error)
	Address   gate.Address
	// Pooler is where the Connector notes what its connections have found, or nil.
	Pooler *Pooler
	// DSN is the driver's own, for an Announcer.
	DSN      string
	Password string
	// Prepare is set when keeping our own reads prepared saves a round trip.
	Prepare bool
	// PrepareLookups is set when only lookups by integers are worth keeping prepared.
	PrepareLookups bool
	// Statements, if not 0, bounds the statements that each connection keeps prepared.
	Statements int
	// OneStatement is set when a call cannot carry several statements.
	OneStatement bool
	// Wired is set when the handles' connections are those of package wire.
	Wired bool
	// Pinned is set when the connections get safe Settings as they open.
	Pinned bool
	// Clock is how the driver writes and reads times without a zone.
	Clock Clock
	// Absence, if set, returns why the database has no tables at all, such as a missing file. It
	// returns "" if there is no such reason.
	Absence func() string
	// Closer, if set, is closed after the handles.
	Closer io.Closer
}

// Registered returns the Pool of a driver that is registered with database/sql, and that gets the
// DSN unchanged.
func Registered(driver, dsn string) (*Pool, error) {
	if !slices.Contains(sql.Drivers(), driver) {
		return nil, fmt.Errorf("no database/sql driver named %q is registered", driver)
	}
	return &Pool{Open: func(*zone.Zone) (*sql.DB, error) { return sql.Open(driver, dsn) }}, nil
}
