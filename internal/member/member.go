package member

import (
	"cmp"
	"database/sql"
	"errors"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/member/gate"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/testhook"
	"github.com/mediator/mediator/internal/zone"
)

// Spec says how to reach a member.
type Spec struct {
	Name string
	// DSN is a URL, or a registered driver's name, a colon and its own DSN.
	DSN string
	// DB is a borrowed handle in place of DSN. It is never closed or reconfigured.
	DB *sql.DB
	// Dialect overrides what the scheme or the driver implies.
	Dialect string
	// MaxConns bounds the connections for statements; 0 leaves it to the gate.
	MaxConns int
	// Gate is shared by the members whose connections count together. It may be nil.
	Gate *gate.Gate
	// MaxLifetime and MaxIdleTime are those of database/sql; 0 is the default.
	MaxLifetime, MaxIdleTime time.Duration
	// ReadOnly is mediator.readonly.
	ReadOnly bool
	// Notify makes capture announce changes, where the database can.
	Notify bool
	// TrustPolls leaves it to capture's polls to notice DDL, where its fences would be slow to.
	TrustPolls bool
	// Server, if set, takes the place of the dialect's own.
	Server Server
	// Zone, if set, is the time zone of the sessions that we open.
	Zone *zone.Zone
	// Hooks are the test hooks of the member's engine.
	Hooks *testhook.Switch
}

// Member is one database behind the mediator. It is safe for concurrent use.
type Member struct {
	Name               string
	DB                 *sql.DB
	Syntax             syntax.Dialect
	MaxConns           int
	Notify, TrustPolls bool
	// ReadOnly is set when the application may write nothing.
	ReadOnly bool
	// Server sends statements to the member's database, and Behavior is how that database behaves.
	Server   Server
	Behavior Behavior
	// GivenZone is the zone that its connections are given, or nil.
	GivenZone *zone.Zone
	// Gate is shared by all of the mediator's members.
	Gate *gate.Gate
	// SQL writes the member's statements, and rates what it can compute.
	SQL render.Target
	// Hooks are the test hooks of the member's engine.
	Hooks *testhook.Switch

	dialect Dialect
	// isolation is the level at which the pool's connections begin, once known.
	isolation  *atomic.Pointer[sql.IsolationLevel]
	settings   *poolSettings
	pooler     *Pooler
	pool       Pool
	closers    []io.Closer
	statements *statementCache // nil when nothing is prepared
	captureDB  *sql.DB
}

// New makes a member that uses s.DB or, if pool is not nil, opens that pool.
func New(s Spec, d Dialect, pool *Pool) (*Member, error) {
	m := &Member{
		Name: s.Name, DB: s.DB, Syntax: d.Syntax(), MaxConns: s.MaxConns, Notify: s.Notify, TrustPolls: s.TrustPolls, Server: s.Server,
		ReadOnly: s.ReadOnly, Gate: cmp.Or(s.Gate, new(gate.Gate)), Hooks: s.Hooks, SQL: render.Target{Dialect: d}, dialect: d, captureDB: s.DB,
	}
	m.isolation, m.settings = new(atomic.Pointer[sql.IsolationLevel]), new(poolSettings)
	if m.Server == nil {
		m.Server = d
	}
	m.Behavior, m.pooler = m.Server.Behavior(), new(Pooler)
	if pool == nil {
		return m, nil
	}
	m.pool, m.GivenZone, m.SQL.Prepared = *pool, s.Zone, pool.Prepare
	m.pooler = cmp.Or(pool.Pooler, m.pooler)
	if err := m.open(s); err != nil {
		return nil, m.Wrap(errors.Join(err, m.Close()))
	}
	return m, nil
}

func (m *Member) open(s Spec) (err error) {
	if m.pool.Closer != nil {
		m.closers = append(m.closers, m.pool.Closer)
	}
	if m.DB, err = m.openHandle(s, m.MaxConns, max(idleConns, m.MaxConns)); err != nil {
		return err
	}
	if !m.Behavior.Serial {
		m.statements = newStatementCache(m.DB, m.pool.Statements)
	}
	if m.MaxConns == 0 {
		m.captureDB = m.DB
		return nil
	}
	// Capture has connections of its own, so that a full pool cannot starve it.
	m.captureDB, err = m.openHandle(s, 0, idleCaptureConns)
	return err
}

// Close closes what the member opened.
func (m *Member) Close() error {
	var errs []error
	for _, c := range slices.Backward(m.closers) {
		// A mock reports the closing of its connections as an error, which we ignore.
		if err := c.Close(); !m.Behavior.KeepsConnections {
			errs = append(errs, err)
		}
	}
	return m.Wrap(errors.Join(errs...))
}

// Absence returns a sentence if the member's file is missing or empty, and "" otherwise.
func (m *Member) Absence() string {
	if m.pool.Absence == nil {
		return ""
	}
	return m.pool.Absence()
}

// TakesScripts reports whether one call may carry several statements.
func (m *Member) TakesScripts() bool { return !m.pool.OneStatement }

// ForCapture returns a copy of m that uses capture's connections. The copy does not own them.
func (m *Member) ForCapture() *Member {
	own := *m
	own.DB, own.statements, own.closers = m.captureDB, nil, nil
	return &own
}

// Wired reports whether the connections are those of package wire, which end with their context.
func (m *Member) Wired() bool { return m.pool.Wired }

// SlowFences reports whether a small fetch for an index takes m much longer than a plain read.
func (m *Member) SlowFences() bool { return m.Behavior.SlowFences && !m.TrustPolls }
