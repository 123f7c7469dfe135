package registry

import (
	"context"
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/store"
)

// ErrExists is the error for a name that is taken.
var ErrExists = errors.New("it already exists")

// Lock waits until no other statement is defining name. The methods that change a
// definition need this lock.
func (r *Registry) Lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		unlock, other := r.definitions.tryLock(name)
		if unlock != nil {
			return unlock, nil
		}
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// CreateIndex builds an index and records it.
func (r *Registry) CreateIndex(ctx context.Context, d *Definition, ifNotExists bool) error {
	if err := r.Indexes.Create(ctx, d.Name, r.config.Bind(d)); err != nil {
		return err
	}
	err := r.record(ctx, nil, d)
	if errors.Is(err, store.ErrConflict) {
		// Another process has created it meanwhile.
		err = r.adopt(ctx, d.Kind, d.Name, d)
		if err == nil && ifNotExists {
			return r.Indexes.Settle(ctx, d.Name)
		}
		if err == nil {
			return ErrExists
		}
	}
	if err != nil {
		return errors.Join(err, r.Indexes.Drop(context.WithoutCancel(ctx), d.Name))
	}
	return nil
}

// SaveView records a view in the place of old, which may be nil. If another process has
// created the name meanwhile, it adopts that view instead and reports a conflict.
func (r *Registry) SaveView(ctx context.Context, old, d *Definition) (conflict bool, _ error) {
	if err := r.record(ctx, old, d); !errors.Is(err, store.ErrConflict) {
		return false, err
	}
	return true, r.adopt(ctx, d.Kind, d.Name, nil)
}

// Drop removes a view or an index.
func (r *Registry) Drop(ctx context.Context, d *Definition) error {
	if err := r.record(ctx, d, nil); err != nil || d.Kind == store.View {
		return err
	}
	if err := r.Indexes.Drop(context.WithoutCancel(ctx), d.Name); err != nil {
		return fmt.Errorf("it is dropped, but some of its triggers remain: %w", err)
	}
	return nil
}

// record replaces a definition, in the store first. Either may be nil.
func (r *Registry) record(ctx context.Context, old, next *Definition) (err error) {
	if old != nil && next != nil {
		next.Name = old.Name
	}
	switch {
	case r.store == nil:
	case old == nil:
		err = r.store.Add(ctx, next.Definition)
	case next != nil:
		err = r.store.Save(ctx, next.Definition)
	default:
		err = r.store.Delete(ctx, old.Kind, old.Name)
	}
	if err == nil {
		r.definitions.replace(old, next)
		r.config.Catalog.Touch()
	}
	return err
}
