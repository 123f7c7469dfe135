package registry

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/otel/metric"
	"golang.org/x/sync/semaphore"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/scrub"
	"github.com/mediator/mediator/snapshots"
)

// Config says what a Registry works with.
type Config struct {
	// Location is mediator.store, which may be empty.
	Location string
	Catalog  *catalog.Catalog
	Hub      *telemetry.Hub
	// CacheRoom is how much of Memory the cache of snapshots may take.
	Memory    *memory.Budget
	CacheRoom int64
	// Bind returns the function that finds the tables of an index.
	Bind func(*Definition) indexdef.Definer
}

// Registry is safe for concurrent use between Open and Close.
type Registry struct {
	// Indexes and Snapshots are set by Open.
	Indexes   *Indexes
	Snapshots *snapshots.Manager

	config      Config
	readOnly    bool
	definitions definitions
	// syncing is held while definitions are adopted from the store.
	syncing *semaphore.Weighted
	// store is nil if there is none.
	store *store.Store
	// stops end what Open and Start began, last first.
	stops []func() error
}

// New returns a Registry that has opened nothing.
func New(config Config) *Registry {
	return &Registry{config: config, syncing: semaphore.NewWeighted(1)}
}

// Open opens the store and reads its definitions. It builds no index. If it fails, the
// caller must Close the registry, and may then try again.
func (r *Registry) Open(ctx context.Context, settings capture.Settings) (err error) {
	c := r.config
	r.readOnly = settings.ReadOnly
	var records store.Records = &store.Memory{Charge: c.Memory.Kept().For("snapshots without a store")}
	settings.Holder, settings.Hub = rand.Text(), c.Hub
	if r.store, err = openStore(ctx, c.Location, settings); err != nil {
		return err
	}
	if r.store != nil {
		r.stops = append(r.stops, r.store.Close)
		records = r.store
		settings.Holder = r.store.ID
		settings.KeepCapture = true
		settings.Shared = r.store.Shared()
		if err := r.definitions.load(ctx, r.store); err != nil {
			return err
		}
	}
	settings.Memory = c.Memory
	settings.Followers = capture.NewFollowers(settings)
	r.stops = append(r.stops, settings.Followers.Close)
	if r.Snapshots, err = snapshots.NewManager(ctx, records, c.Catalog.All, settings, c.Memory, c.CacheRoom); err != nil {
		return err
	}
	r.Indexes = &Indexes{Manager: scrub.NewManager(settings, records, c.Memory, c.Catalog.Touch)}
	if r.readOnly {
		r.Indexes.stopped = &r.definitions
	}
	r.stops = append(r.stops, r.Snapshots.Close, r.Indexes.Close)
	return nil
}

// Start begins to build the indexes, to follow the store and to report metrics.
func (r *Registry) Start(ctx context.Context, metering metric.MeterProvider) error {
	if !r.readOnly {
		r.Indexes.ExpireIn(r.config.Catalog.All)
		for _, d := range r.List(store.Index) {
			r.Indexes.Start(d.Name, r.config.Bind(d))
		}
	}
	if r.store != nil {
		r.stops = append(r.stops, r.startFollowing())
	} else if r.config.Location != "" {
		r.config.Hub.Log.WarnContext(ctx, "the store does not exist, and mediator.readonly creates none")
	}
	stop, err := r.config.Hub.Observe(metering, r.readings)
	if err == nil {
		r.stops = append(r.stops, stop)
	}
	return err
}

// Close stops the indexes and the snapshots, and closes the store.
func (r *Registry) Close() error {
	if r.store != nil {
		r.store.Hurry()
	}
	var errs []error
	for _, stop := range slices.Backward(r.stops) {
		errs = append(errs, stop())
	}
	r.stops = nil
	return errors.Join(errs...)
}

// Records returns the store's, or nil if there is no store.
func (r *Registry) Records() store.Records {
	if r.store == nil {
		return nil
	}
	return r.store
}

func (r *Registry) readings(ctx context.Context) telemetry.Readings {
	out := telemetry.Readings{Memory: r.config.Memory.Used(), Newest: map[string]time.Time{}}
	for _, s := range r.Indexes.Status() {
		out.Indexes = append(out.Indexes, telemetry.IndexReading{
			Name: s.Name, Ready: s.State == indexdef.Ready, Lag: s.Staleness,
			Tuples: int64(s.Tuples), Bytes: int64(s.Bytes), Builds: s.Builds, Scrubbed: s.Scrubbed,
		})
	}
	// While the store is out of reach, only the ages of snapshots are missing.
	list, _ := r.Snapshots.List(ctx)
	for _, s := range list {
		if s.TakenAt.After(out.Newest[s.Member]) {
			out.Newest[s.Member] = s.TakenAt
		}
	}
	return out
}
