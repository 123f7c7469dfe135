package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/registry"
	"github.com/mediator/mediator/internal/engine/run"
	"github.com/mediator/mediator/internal/engine/zones"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/zone"
	"github.com/mediator/mediator/planner"
)

// definer runs one statement about a join index, a snapshot or a mediator view.
type definer struct {
	call     *run.Call
	registry *registry.Registry
	catalog  *catalog.Catalog
	resolver *run.Resolver
	zones    *zones.Session
	// checkPools fails if the build of an index could never get a connection.
	checkPools func(context.Context, *registry.Definition) error
}

var errMissing = errors.New("it does not exist")

func (d *definer) run(ctx context.Context) (outcome, error) {
	tree, err := d.call.Parse()
	if err != nil {
		return outcome{}, err
	}
	switch tree.(type) {
	case *syntax.DropSnapshot, *syntax.DropSnapshots, *syntax.DropIndex:
		defer d.registry.Reclaim(ctx)
	}
	switch t := tree.(type) {
	case *syntax.CreateSnapshot:
		return d.createSnapshot(ctx, t)
	case *syntax.DropSnapshot:
		return outcome{result: driver.RowsAffected(1)}, d.registry.Snapshots.Drop(ctx, t.ID)
	case *syntax.DropSnapshots:
		return d.dropSnapshots(ctx, t)
	}
	return outcome{}, d.runNamed(ctx, tree)
}

// runNamed runs a statement about an index or a view, with a lock on its name.
func (d *definer) runNamed(ctx context.Context, tree syntax.Statement) error {
	kind, noun := store.Index, "join index"
	var name syntax.Name
	var change func(old *registry.Definition) error
	switch t := tree.(type) {
	case *syntax.CreateIndex:
		name = syntax.Name{t.Name}
		change = func(old *registry.Definition) error { return d.createIndex(ctx, t, old) }
	case *syntax.DropIndex:
		name = syntax.Name{t.Name}
		change = func(old *registry.Definition) error { return d.drop(ctx, old, t.IfExists) }
	case *syntax.RefreshIndex:
		name = syntax.Name{t.Name}
		change = func(old *registry.Definition) error { return d.refresh(ctx, old) }
	case *syntax.CreateView:
		kind, noun, name = store.View, "view", t.Name
		change = func(old *registry.Definition) error { return d.createView(ctx, t, old) }
	case *syntax.DropView:
		kind, noun, name = store.View, "view", t.Name
		change = func(old *registry.Definition) error { return d.drop(ctx, old, t.IfExists) }
	}
	if len(name) != 1 {
		return fmt.Errorf("view %s would be the mediator's, not a member's: give it a name without a qualifier", name)
	}
	// A failure of the store shows again below, if it bears on this statement.
	_, _ = d.registry.Sync(ctx)
	unlock, err := d.registry.Lock(ctx, name[0].Text)
	if err != nil {
		return err
	}
	defer unlock()
	if err := change(d.registry.Find(kind, name[0])); err != nil {
		return fmt.Errorf("%s %s: %w", noun, name, err)
	}
	return nil
}

func (d *definer) createIndex(ctx context.Context, tree *syntax.CreateIndex, old *registry.Definition) error {
	if old != nil && tree.IfNotExists {
		return d.registry.Indexes.Settle(ctx, old.Name)
	}
	if old != nil {
		return registry.ErrExists
	}
	index, err := registry.NewDefinition(d.call.Outline, tree)
	if err != nil {
		return err
	}
	if err := d.checkPools(ctx, index); err != nil {
		return err
	}
	return d.registry.CreateIndex(ctx, index, tree.IfNotExists)
}

func (d *definer) createView(ctx context.Context, tree *syntax.CreateView, old *registry.Definition) error {
	switch {
	case old != nil && tree.IfNotExists:
		return nil
	case old != nil && !tree.OrReplace:
		return registry.ErrExists
	case old == nil:
		if err := d.checkFree(ctx, tree.Name); err != nil {
			return err
		}
	}
	view, err := registry.NewDefinition(d.call.Outline, tree)
	if err != nil {
		return err
	}
	if err := d.bindView(ctx, view, tree, old); err != nil {
		return err
	}
	conflict, err := d.registry.SaveView(ctx, old, view)
	if err != nil || !conflict {
		return err
	}
	return d.createView(ctx, tree, d.registry.Exactly(view.Kind, view.Name))
}

// bindView checks a view's query as if the view had replaced old already.
func (d *definer) bindView(ctx context.Context, view *registry.Definition, tree *syntax.CreateView, old *registry.Definition) error {
	req := d.request(ctx)
	req.Probe, req.Memory = d.resolver.Prober(ctx, &expr.Env{}), d.call.Account()
	req.LiteralZone = func() *zone.Zone {
		return view.FixLiteralZone(func() *zone.Zone { return d.zones.Current(ctx) })
	}
	resolve := req.Resolve
	req.Resolve = func(name syntax.Name) (plan.Relation, error) {
		if old != nil && d.registry.View(name) == old {
			return plan.Relation{View: tree, Dialect: req.Dialect, LiteralZone: req.LiteralZone}, nil
		}
		return resolve(name)
	}
	return planner.View(req, tree)
}

func (d *definer) request(ctx context.Context) plan.Request {
	return d.resolver.Request(ctx, d.call.Outline.Dialect, d.call.Began)
}

// checkFree refuses a view's name if that would hide a table.
func (d *definer) checkFree(ctx context.Context, name syntax.Name) error {
	found, err := d.request(ctx).Resolve(name)
	switch {
	case err == nil:
		return fmt.Errorf("member %s has a table of that name", found.Member.Name)
	case errors.Is(err, catalog.ErrUnknown), errors.Is(err, member.ErrNoTable):
		return nil
	}
	return err
}

func (d *definer) drop(ctx context.Context, old *registry.Definition, ifExists bool) error {
	if old == nil && ifExists {
		return nil
	}
	if old == nil {
		return errMissing
	}
	return d.registry.Drop(ctx, old)
}

func (d *definer) refresh(ctx context.Context, old *registry.Definition) error {
	if old == nil {
		return errMissing
	}
	if err := d.checkPools(ctx, old); err != nil {
		return err
	}
	return d.registry.Indexes.Refresh(ctx, old.Name)
}
