package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/store"
)

// syncEvery is how often the store is asked what other processes have changed.
const syncEvery = time.Second

// follow keeps up with the store until ctx ends.
func (e *Engine) follow(ctx context.Context) {
	failing := false
	for ticks := time.Tick(syncEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		err := capture.Guarded(func() error {
			_, err := e.syncDefinitions(ctx)
			err = errors.Join(err, e.snapshots.Sync(ctx))
			if e.settings.ReadOnly {
				return err
			}
			return errors.Join(err, e.presence.publish(ctx, e.indexes.Status()))
		})
		if err != nil && !failing && ctx.Err() == nil {
			e.hub.Log.Warn("the store cannot be followed", "error", err)
		}
		failing = err != nil
	}
}

// syncDefinitions makes the indexes and views those of the store, apart from
// any that a statement is defining here.
func (e *Engine) syncDefinitions(ctx context.Context) (changed bool, _ error) {
	if e.store == nil {
		return false, nil
	}
	select {
	case e.syncing <- struct{}{}:
		defer func() { <-e.syncing }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	stored, err := e.store.Definitions(ctx)
	if err != nil {
		return false, err
	}
	var errs []error
	for _, d := range e.definitions.differing(stored) {
		if unlock, _ := e.definitions.tryLock(d.Name); unlock != nil {
			err := e.adopt(ctx, d.Kind, d.Name, nil)
			changed, errs = changed || err == nil, append(errs, err)
			unlock()
		}
	}
	return changed, errors.Join(errs...)
}

// adopt takes over one definition as the store has it now, or its absence. The
// caller holds its name, and passes an index that it has built under that name.
func (e *Engine) adopt(ctx context.Context, kind, name string, built *definition) error {
	stored, err := e.store.Definitions(ctx)
	if err != nil {
		return err
	}
	var next *definition
	if at := slices.IndexFunc(stored, func(d store.Definition) bool { return d.Kind == kind && d.Name == name }); at >= 0 {
		if next, err = readDefinition(stored[at]); err != nil {
			return err
		}
	}
	old := e.definitions.exactly(kind, name)
	if old.sameAs(next) && built == nil {
		return nil
	}
	e.definitions.replace(old, next)
	defer e.catalog.Touch()
	switch {
	case kind != store.Index, e.settings.ReadOnly, built != nil && built.sameAs(next):
	case next == nil:
		// This process may have installed capture again since the other removed it.
		return e.indexes.Drop(context.WithoutCancel(ctx), name)
	default:
		e.indexes.Start(name, e.definer(next))
	}
	return nil
}
