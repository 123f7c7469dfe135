package member

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/member/gate"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/member/wire"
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
	Notify   bool
	// TrustPolls leaves it to polls to notice DDL that fences would take long to.
	TrustPolls bool
	// Server, if set, takes the place of the dialect's own.
	Server Server
	// Zone, if set, is that of the sessions that we open.
	Zone  *zone.Zone
	Hooks *testhook.Switch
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
	// Prepare is set when our own reads save a round trip by staying prepared.
	Prepare bool
	// PrepareLookups is set when at least reads by integers gain by it.
	PrepareLookups bool
	// Statements, if not 0, bounds those that each connection keeps prepared.
	Statements int
	// OneStatement is set when a call cannot carry several.
	OneStatement bool
	// Wired is set when the handles' connections are those of package wire.
	Wired bool
	// Pinned is set when they get safe Settings as they open.
	Pinned bool
	// Clock is how the driver writes and reads times without a zone.
	Clock Clock
	// Absence, if set, says why the database may have no tables at all, or is empty.
	Absence func() string
	// Closer, if set, is closed after the handles.
	Closer io.Closer
}

// Registered is the Pool of a driver that gets its DSN as it is.
func Registered(driver, dsn string) (*Pool, error) {
	if !slices.Contains(sql.Drivers(), driver) {
		return nil, fmt.Errorf("no database/sql driver named %q is registered", driver)
	}
	return &Pool{Open: func(*zone.Zone) (*sql.DB, error) { return sql.Open(driver, dsn) }}, nil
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
	// Server asks its database, and Behavior is how that behaves.
	Server   Server
	Behavior Behavior
	// GivenZone is the zone that its connections are given, or nil.
	GivenZone *zone.Zone
	// Gate is that of all the mediator's members.
	Gate *gate.Gate
	// SQL writes and rates its statements.
	SQL render.Target
	// Hooks are its engine's.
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

// New makes a member on s.DB, or else on the pool, if there is one.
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
		// One that must keep its connections may complain of their end.
		if err := c.Close(); !m.Behavior.KeepsConnections {
			errs = append(errs, err)
		}
	}
	return m.Wrap(errors.Join(errs...))
}

// Absence says that the member's file is missing or empty, if it is.
func (m *Member) Absence() string {
	if m.pool.Absence == nil {
		return ""
	}
	return m.pool.Absence()
}

// TakesScripts reports whether one call may carry several statements.
func (m *Member) TakesScripts() bool { return !m.pool.OneStatement }

// ForCapture returns m on the connections that capture uses, which it does not own.
func (m *Member) ForCapture() *Member {
	own := *m
	own.DB, own.statements, own.closers = m.captureDB, nil, nil
	return &own
}

// Wired reports whether the connections are those of package wire, which end with their context.
func (m *Member) Wired() bool { return m.pool.Wired }

// Listen blocks until ctx ends and calls wake whenever the member announces a
// change. It returns at once unless Notify is set and the member can do so.
func (m *Member) Listen(ctx context.Context, wake func()) {
	if n, ok := m.dialect.(Announcer); ok && m.Notify && m.pool.DSN != "" && m.mayListen(ctx) {
		n.Listen(ctx, m.pool.DSN, wake)
	}
}

// IsSystem reports whether name is one of the member's own catalog tables.
func (m *Member) IsSystem(name syntax.Name) bool {
	if len(name) == 0 {
		return false
	}
	schema := ""
	if len(name) > 1 {
		schema = name[len(name)-2].Text
	}
	return m.Server.IsSystem(strings.ToLower(schema), strings.ToLower(name.Last().Text))
}

// SlowFences reports whether a small fetch for an index takes m much longer than a plain read.
func (m *Member) SlowFences() bool { return m.Behavior.SlowFences && !m.TrustPolls }
