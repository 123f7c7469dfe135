// Package engine holds what the connections of one sql.DB share, and runs
// their statements and transactions.
package engine

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/queue"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/testhook"
	"github.com/mediator/mediator/internal/trino"
	"github.com/mediator/mediator/scrub"
	"github.com/mediator/mediator/snapshots"
)

// Engine is safe for concurrent use.
type Engine struct {
	dialect   syntax.Dialect
	defaults  config.Options
	settings  capture.Settings
	storePath string
	// cacheRoom is how much of memory the snapshot cache may take.
	memory    *memory.Budget
	cacheRoom int64
	// collation is mediator.collation.
	collation string
	zones     zones
	// multiwrite lets a transaction write to several members.
	multiwrite bool
	catalog    *catalog.Catalog
	// trino is nil unless an engine is configured.
	trino *trino.Client

	hub      *telemetry.Hub
	tracing  trace.TracerProvider
	metering metric.MeterProvider

	queue       queue.Queue
	statements  statementCache
	effects     *effectsCache
	definitions definitions
	// syncing is held while definitions are taken over from the store.
	syncing chan struct{}
	// wrote holds, for each member, when a write through us last ended there,
	// counted from born.
	born  time.Time
	wrote map[*member.Member]*atomic.Int64

	// starting guards the rest, which is fixed once there is a Session.
	starting  sync.Mutex
	closed    bool
	store     *store.Store
	indexes   *indexSet
	snapshots *snapshots.Manager
	presence  *presence
	// stops end what start began, last first.
	stops []func() error
}

// Owner is the driver of a sql.DB or a driver.Connector. Through it the command and the
// tests reach an engine, for which package driver exports no name.
type Owner interface{ Engine() *Engine }

// Of returns the engine behind the Driver of a sql.DB or a driver.Connector.
func Of(d driver.Driver) *Engine { return d.(Owner).Engine() }

// Hooks are e's test hooks.
func (e *Engine) Hooks() *testhook.Switch { return e.settings.Hooks }

var errClosed = errors.New("the mediator is closed")

// Connect returns a new Session. The first one opens the store and starts to
// build its indexes; members are reached only when a statement needs them.
func (e *Engine) Connect(ctx context.Context) (*Session, error) {
	e.starting.Lock()
	defer e.starting.Unlock()
	if e.closed {
		return nil, errClosed
	}
	if e.indexes == nil {
		if err := e.start(ctx); err != nil {
			err, e.indexes = errors.Join(err, e.stop()), nil
			return nil, err
		}
	}
	return &Session{engine: e, client: e.newClient()}, nil
}

func (e *Engine) start(ctx context.Context) (err error) {
	// A read-only process starts as little as a look at the store, but goes on looking.
	e.settings.Idle = e.settings.Idle || e.settings.ReadOnly
	settings, records := e.settings, store.Records(&store.Memory{Charge: e.memory.Kept().For("snapshots without a store")})
	settings.Holder, settings.Hub = rand.Text(), e.hub
	if e.store, err = openStore(ctx, e.storePath, settings); err != nil {
		return err
	}
	if e.store != nil {
		e.stops = append(e.stops, e.store.Close)
		records, settings.Holder, settings.KeepCapture, settings.Shared = e.store, e.store.ID, true, e.store.Shared()
		if err := e.definitions.load(ctx, e.store); err != nil {
			return err
		}
	}
	settings.Memory = e.memory
	settings.Followers = capture.NewFollowers(settings)
	e.stops = append(e.stops, settings.Followers.Close)
	if e.snapshots, err = snapshots.NewManager(ctx, records, e.catalog.All, settings, e.memory, e.cacheRoom); err != nil {
		return err
	}
	e.indexes = &indexSet{Manager: scrub.NewManager(settings, records, e.memory, e.catalog.Touch)}
	e.stops = append(e.stops, e.snapshots.Close, e.indexes.Close)
	switch {
	case settings.ReadOnly:
		e.indexes.unrun = &e.definitions
	case settings.Idle:
		return nil
	default:
		e.indexes.ExpireIn(e.catalog.All)
		for _, d := range e.definitions.list(store.Index) {
			e.indexes.Start(d.Name, e.definer(d))
		}
	}
	if e.store != nil {
		e.stops = append(e.stops, e.startFollowing())
	} else if e.storePath != "" {
		e.hub.Log.WarnContext(ctx, "the store does not exist, and mediator.readonly creates none")
	}
	stop, err := e.hub.Observe(e.metering, e.readings)
	if err == nil {
		e.stops = append(e.stops, stop)
	}
	return err
}

func (e *Engine) startFollowing() (stop func() error) {
	e.presence = newPresence(e.store)
	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() { e.follow(ctx) })
	following.Go(func() { e.store.KeepSmall(ctx, e.warnOfSpace) })
	return func() error {
		cancel()
		following.Wait()
		_ = e.presence.publish(context.Background(), nil) // Its record also ages out.
		return nil
	}
}

func (e *Engine) stop() error {
	if e.store != nil {
		e.store.Hurry()
	}
	var errs []error
	for _, stop := range slices.Backward(e.stops) {
		errs = append(errs, stop())
	}
	e.stops = nil
	return errors.Join(errs...)
}

// Close stops the indexes and closes the store, the engine and the members.
func (e *Engine) Close() error {
	e.starting.Lock()
	defer e.starting.Unlock()
	if e.closed {
		return nil
	}
	e.closed = true
	return errors.Join(e.stop(), e.trino.Close(), closeMembers(e.catalog.All))
}

func closeMembers(members []*member.Member) error {
	var errs []error
	for _, m := range members {
		errs = append(errs, m.Close())
	}
	return errors.Join(errs...)
}

// noteWrite makes the next index read catch up with m.
func (e *Engine) noteWrite(m *member.Member) {
	now, last := int64(time.Since(e.born))+1, e.wrote[m]
	for old := last.Load(); old < now && !last.CompareAndSwap(old, now); {
		old = last.Load()
	}
}

func (e *Engine) lastWrite(m *member.Member) time.Time {
	return e.born.Add(time.Duration(e.wrote[m].Load()))
}
