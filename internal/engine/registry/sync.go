package registry

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/store"
)

// syncEvery is how often the store is asked what other processes have changed.
const syncEvery = time.Second

func (r *Registry) startFollowing() (stop func() error) {
	presence := newPresence(r.store)
	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() { r.follow(ctx, presence) })
	following.Go(func() { r.store.KeepSmall(ctx, r.warnOfSpace) })
	return func() error {
		cancel()
		following.Wait()
		_ = presence.publish(context.Background(), nil) // A record that stays behind grows old and is ignored.
		return nil
	}
}

// follow keeps up with the store until ctx ends.
func (r *Registry) follow(ctx context.Context, presence *presence) {
	failing := false
	for ticks := time.Tick(syncEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		err := capture.CatchPanic(func() error {
			_, err := r.Sync(ctx)
			err = errors.Join(err, r.Snapshots.Sync(ctx))
			if r.readOnly {
				return err
			}
			return errors.Join(err, presence.publish(ctx, r.Indexes.Status()))
		})
		if err != nil && !failing && ctx.Err() == nil {
			r.config.Hub.Log.Warn("the store cannot be followed", "error", err)
		}
		failing = err != nil
	}
}

// Sync makes the indexes and views those of the store, apart from any that a statement
// is defining in this process.
func (r *Registry) Sync(ctx context.Context) (changed bool, _ error) {
	if r.store == nil {
		return false, nil
	}
	if err := r.syncing.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer r.syncing.Release(1)
	stored, err := r.store.Definitions(ctx)
	if err != nil {
		return false, err
	}
	var errs []error
	for _, d := range r.definitions.differing(stored) {
		if unlock, _ := r.definitions.tryLock(d.Name); unlock != nil {
			err := r.adopt(ctx, d.Kind, d.Name, nil)
			changed = changed || err == nil
			errs = append(errs, err)
			unlock()
		}
	}
	return changed, errors.Join(errs...)
}

// adopt makes one definition what the store has now, which may be nothing. The caller
// has locked the name. If it has just built an index under that name, it passes that.
func (r *Registry) adopt(ctx context.Context, kind, name string, built *Definition) error {
	stored, err := r.store.Definitions(ctx)
	if err != nil {
		return err
	}
	var next *Definition
	if at := slices.IndexFunc(stored, func(d store.Definition) bool { return d.Kind == kind && d.Name == name }); at >= 0 {
		if next, err = readDefinition(stored[at]); err != nil {
			return err
		}
	}
	old := r.Exactly(kind, name)
	if old.sameAs(next) && built == nil {
		return nil
	}
	r.definitions.replace(old, next)
	defer r.config.Catalog.Touch()
	switch {
	case kind != store.Index, r.readOnly, built != nil && built.sameAs(next):
	case next == nil:
		// This process may have installed capture again since the other removed it.
		return r.Indexes.Drop(context.WithoutCancel(ctx), name)
	default:
		r.Indexes.Start(name, r.config.Bind(next))
	}
	return nil
}
