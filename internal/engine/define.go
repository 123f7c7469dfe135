package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/zone"
	"github.com/mediator/mediator/planner"
)

// define runs a statement about a join index, a snapshot or a mediator view.
func (x *execution) define(ctx context.Context) (outcome, error) {
	if x.session.tx != nil {
		return outcome{}, errors.New("join indexes, snapshots and mediator views cannot be created, dropped or refreshed in a transaction")
	}
	tree, err := x.parse()
	if err != nil {
		return outcome{}, err
	}
	switch tree.(type) {
	case *syntax.DropSnapshot, *syntax.DropSnapshots, *syntax.DropIndex:
		defer x.session.engine.reclaim(ctx)
	}
	switch t := tree.(type) {
	case *syntax.CreateSnapshot:
		return x.createSnapshot(ctx, t)
	case *syntax.DropSnapshot:
		return outcome{result: driver.RowsAffected(1)}, x.session.engine.snapshots.Drop(ctx, t.ID)
	case *syntax.DropSnapshots:
		return x.dropSnapshots(ctx, t)
	}
	return outcome{}, x.defineByName(ctx, tree)
}

func (x *execution) defineByName(ctx context.Context, tree syntax.Statement) error {
	var run func(old *definition) error
	kind, name := store.Index, syntax.Name{}
	switch t := tree.(type) {
	case *syntax.CreateIndex:
		name, run = syntax.Name{t.Name}, func(old *definition) error { return x.createIndex(ctx, t, old) }
	case *syntax.DropIndex:
		name, run = syntax.Name{t.Name}, func(old *definition) error { return x.drop(ctx, old, t.IfExists) }
	case *syntax.RefreshIndex:
		name, run = syntax.Name{t.Name}, func(old *definition) error { return x.refresh(ctx, old) }
	case *syntax.CreateView:
		kind, name, run = store.View, t.Name, func(old *definition) error { return x.createView(ctx, t, old) }
	case *syntax.DropView:
		kind, name, run = store.View, t.Name, func(old *definition) error { return x.drop(ctx, old, t.IfExists) }
	}
	if len(name) != 1 {
		return fmt.Errorf("view %s would be the mediator's, not a member's: give it a name without a qualifier", name)
	}
	// A failure of the store shows again below, if it bears on this statement.
	_, _ = x.session.engine.syncDefinitions(ctx)
	unlock, err := x.session.engine.definitions.lock(ctx, name[0].Text)
	if err != nil {
		return err
	}
	defer unlock()
	if err := run(x.session.engine.definitions.find(kind, name[0])); err != nil {
		return fmt.Errorf("%s %s: %w", map[string]string{store.Index: "join index", store.View: "view"}[kind], name, err)
	}
	return nil
}

var (
	errExists  = errors.New("it already exists")
	errMissing = errors.New("it does not exist")
)

// definer binds an index as any new connection would see its tables.
func (e *Engine) definer(d *definition) indexdef.Definer {
	return func(ctx context.Context) (*indexdef.Definition, error) {
		s := &Session{engine: e}
		def, err := planner.Index(s.request(ctx, d.dialect, time.Now()), d.tree.(*syntax.CreateIndex))
		if err != nil || !slices.ContainsFunc(def.Conds, (*expr.Expr).ReadsZone) {
			return def, err
		}
		def.Zone = e.defaultZone(ctx)
		return def, def.Zone.Err()
	}
}

func (x *execution) createIndex(ctx context.Context, tree *syntax.CreateIndex, old *definition) error {
	if old != nil && tree.IfNotExists {
		return x.session.engine.indexes.Settle(ctx, old.Name)
	}
	if old != nil {
		return errExists
	}
	d, err := newDefinition(x.statement.outline, tree)
	if err != nil {
		return err
	}
	if err := x.checkPools(ctx, d); err != nil {
		return err
	}
	if err := x.session.engine.indexes.Create(ctx, d.Name, x.session.engine.definer(d)); err != nil {
		return err
	}
	err = x.session.engine.record(ctx, nil, d)
	if errors.Is(err, store.ErrConflict) {
		// Another process has created it meanwhile.
		if err = x.session.engine.adopt(ctx, d.Kind, d.Name, d); err == nil && tree.IfNotExists {
			return x.session.engine.indexes.Settle(ctx, d.Name)
		} else if err == nil {
			return errExists
		}
	}
	if err != nil {
		return errors.Join(err, x.session.engine.indexes.Drop(context.WithoutCancel(ctx), d.Name))
	}
	return nil
}

func (x *execution) createView(ctx context.Context, tree *syntax.CreateView, old *definition) error {
	switch {
	case old != nil && tree.IfNotExists:
		return nil
	case old != nil && !tree.OrReplace:
		return errExists
	case old == nil:
		if err := x.checkFree(ctx, tree.Name); err != nil {
			return err
		}
	}
	d, err := newDefinition(x.statement.outline, tree)
	if err != nil {
		return err
	}
	req := x.session.request(ctx, x.statement.outline.Dialect, x.began)
	req.Probe, req.Memory = x.session.prober(ctx, &expr.Env{}), x.account()
	resolve := req.Resolve
	req.LiteralZone = func() *zone.Zone { return x.noteLiteralZone(ctx, d) }
	req.Resolve = func(name syntax.Name) (plan.Relation, error) {
		if old != nil && x.session.engine.definitions.view(name) == old {
			return plan.Relation{View: tree, Dialect: x.statement.outline.Dialect, LiteralZone: req.LiteralZone}, nil
		}
		return resolve(name)
	}
	if err := planner.View(req, tree); err != nil {
		return err
	}
	if err = x.session.engine.record(ctx, old, d); !errors.Is(err, store.ErrConflict) {
		return err
	}
	// Another process has created it meanwhile.
	if err := x.session.engine.adopt(ctx, d.Kind, d.Name, nil); err != nil {
		return err
	}
	return x.createView(ctx, tree, x.session.engine.definitions.exactly(d.Kind, d.Name))
}

// checkFree refuses a view's name if that would hide a table.
func (x *execution) checkFree(ctx context.Context, name syntax.Name) error {
	found, err := x.session.request(ctx, x.statement.outline.Dialect, x.began).Resolve(name)
	switch {
	case err == nil:
		return fmt.Errorf("member %s has a table of that name", found.Member.Name)
	case errors.Is(err, catalog.ErrUnknown), errors.Is(err, member.ErrNoTable):
		return nil
	}
	return err
}

func (x *execution) drop(ctx context.Context, old *definition, ifExists bool) error {
	if old == nil && ifExists {
		return nil
	}
	if old == nil {
		return errMissing
	}
	if err := x.session.engine.record(ctx, old, nil); err != nil || old.Kind == store.View {
		return err
	}
	if err := x.session.engine.indexes.Drop(context.WithoutCancel(ctx), old.Name); err != nil {
		return fmt.Errorf("it is dropped, but some of its triggers remain: %w", err)
	}
	return nil
}

func (x *execution) refresh(ctx context.Context, old *definition) error {
	if old == nil {
		return errMissing
	}
	if err := x.checkPools(ctx, old); err != nil {
		return err
	}
	return x.session.engine.indexes.Refresh(ctx, old.Name)
}

// record replaces a definition, in the store first. Either may be nil.
func (e *Engine) record(ctx context.Context, old, next *definition) (err error) {
	if old != nil && next != nil {
		next.Name = old.Name
	}
	switch {
	case e.store == nil:
	case old == nil:
		err = e.store.Add(ctx, next.Definition)
	case next != nil:
		err = e.store.Save(ctx, next.Definition)
	default:
		err = e.store.Delete(ctx, old.Kind, old.Name)
	}
	if err == nil {
		e.definitions.replace(old, next)
		e.catalog.Touch()
	}
	return err
}
