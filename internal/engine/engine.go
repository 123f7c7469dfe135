package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/owntables"
	"github.com/mediator/mediator/internal/engine/registry"
	"github.com/mediator/mediator/internal/engine/session"
	"github.com/mediator/mediator/internal/engine/zones"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/queue"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/testhook"
	"github.com/mediator/mediator/internal/trino"
	"github.com/mediator/mediator/planner"
)

// Engine is what the connections of one sql.DB share. It is safe for concurrent use.
type Engine struct {
	// dialect is the application's, and defaults holds the keys from the DSN.
	dialect  syntax.Dialect
	defaults config.Options
	// collation is mediator.collation.
	collation string
	capture   capture.Settings
	sessions  session.Config

	memory     *memory.Budget
	catalog    *catalog.Catalog
	statements statementCache
	registry   *registry.Registry
	writes     *registry.WriteTimes
	zones      *zones.Pools
	queue      queue.Queue
	// trino is nil unless mediator.engine is set.
	trino *trino.Client

	hub      *telemetry.Hub
	tracing  trace.TracerProvider
	metering metric.MeterProvider

	// mu guards the rest.
	mu              sync.Mutex
	started, closed bool
}

// Owner is the driver of a sql.DB or a driver.Connector. Through it the command and the
// tests reach an engine, for which package driver exports no name.
type Owner interface{ Engine() *Engine }

// Of returns the engine behind the Driver of a sql.DB or a driver.Connector.
func Of(d driver.Driver) *Engine { return d.(Owner).Engine() }

// Hooks returns e's test hooks.
func (e *Engine) Hooks() *testhook.Switch { return e.capture.Hooks }

// OwnTables names the tables of the schema mediator.
func OwnTables() []string { return owntables.Names() }

var errClosed = errors.New("the mediator is closed")

// Connect returns a new Session. The first one opens the store and starts to
// build its indexes; members are reached only when a statement needs them.
func (e *Engine) Connect(ctx context.Context) (*Session, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, errClosed
	}
	if !e.started {
		if err := e.start(ctx); err != nil {
			return nil, errors.Join(err, e.registry.Close())
		}
		e.started = true
	}
	return e.newSession(e.newClient()), nil
}

func (e *Engine) start(ctx context.Context) error {
	// Like an Inspector, a read-only process changes nothing. Unlike one, it follows the store.
	inspecting := e.capture.Idle && !e.capture.ReadOnly
	e.capture.Idle = e.capture.Idle || e.capture.ReadOnly
	if err := e.registry.Open(ctx, e.capture); err != nil {
		return err
	}
	e.zones.UseStore(e.registry.Records(), !e.capture.Idle, e.hub.Log)
	if inspecting {
		return nil
	}
	return e.registry.Start(ctx, e.metering)
}

// bindIndex returns the function that binds an index as a new connection would see its tables.
func (e *Engine) bindIndex(d *registry.Definition) indexdef.Definer {
	return func(ctx context.Context) (*indexdef.Definition, error) {
		req := e.newSession(nil).runner.Resolver.Request(ctx, d.Outline.Dialect, time.Now())
		def, err := planner.Index(req, d.Tree.(*syntax.CreateIndex))
		if err != nil || !slices.ContainsFunc(def.Conds, (*expr.Expr).ReadsZone) {
			return def, err
		}
		def.Zone = e.zones.Default(ctx)
		return def, def.Zone.Err()
	}
}

// Close stops the indexes, and closes the store, the client of Trino and the members.
func (e *Engine) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil
	}
	e.closed = true
	return errors.Join(e.registry.Close(), e.trino.Close(), closeMembers(e.catalog.All))
}

func closeMembers(members []*member.Member) error {
	var errs []error
	for _, m := range members {
		errs = append(errs, m.Close())
	}
	return errors.Join(errs...)
}
