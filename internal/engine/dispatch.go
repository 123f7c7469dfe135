package engine

import (
	"context"
	"errors"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/engine/write"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// perform runs the call, which may be a script.
func (x *execution) perform(ctx context.Context) (outcome, error) {
	if parts := x.call.Outline.Parts(); parts != nil {
		return x.script(ctx, parts)
	}
	out, err := x.dispatch(ctx)
	if errors.Is(err, catalog.ErrUnknown) || errors.Is(err, plan.ErrNoIndex) {
		// Another process may just have defined what is missing.
		if changed, _ := x.engine.registry.Sync(ctx); changed {
			return x.dispatch(ctx)
		}
	}
	return out, err
}

// dispatch hands the statement to the code that runs its kind.
func (x *execution) dispatch(ctx context.Context) (outcome, error) {
	c, o, state := &x.call, x.call.Outline, x.state
	if o.Kind == outline.KindCommit {
		x.clock.stop() // No server times a commit.
	}
	if handled, err := state.Control(ctx, o); handled {
		return outcome{}, err
	}
	usesSnapshots := x.runner.UsesSnapshots(c)
	if usesSnapshots {
		if err := state.Settings.Log().CheckSnapshots(); err != nil {
			return outcome{}, err
		}
	}
	switch {
	case o.Explain:
		state.Settings.ReadVariables(ctx)
		return x.explain(ctx)
	case o.Kind == outline.KindMediator:
		return x.define(ctx)
	case usesSnapshots:
		state.Conns.Uncounted = true
		rows, err := x.runner.FromSnapshots(ctx, c)
		return outcome{rows: rows}, err
	case x.statement.options.Plan == config.PlanSnapshot && o.Kind != outline.KindQuery:
		return outcome{}, errors.New("snapshots only answer queries: leave out the USING clause")
	}
	out, err := x.inMembers(ctx)
	switch {
	case err != nil && state.Settings.Log().CheckSnapshots() == nil:
		rows, err := x.runner.FallBack(ctx, c, err)
		return outcome{rows: rows}, err
	case err == nil && state.Conns.Tx == nil && len(o.Tables) > 0:
		state.Settings.ClearNextModes() // The statement was the next transaction.
	}
	return out, err
}

// inMembers runs a statement that needs the members as they are now.
func (x *execution) inMembers(ctx context.Context) (outcome, error) {
	c, o, state := &x.call, x.call.Outline, x.state
	if o.OnlySets && len(o.Tables) == 0 && !o.AsksAboutEarlier() {
		if out, handled, err := x.set(ctx); handled {
			return out, err
		}
	}
	r, err := x.findRoute(ctx)
	if err != nil {
		return outcome{}, err
	}
	if m := state.Conns.FollowUp(o); m != nil && m != r.Member {
		if r, err = x.router.To(m, o); err != nil {
			return outcome{}, err
		}
	}
	if err := state.Settings.CheckTables(ctx, o, r.Places, c.Began); err != nil {
		return outcome{}, err
	}
	if !x.passes(r) {
		state.Settings.ReadVariables(ctx) // Later, the plan's reads have the connections.
	}
	switch {
	case state.Conns.Uncounted && o.AsksRowCount():
		return outcome{}, errUncounted
	case x.passes(r):
		state.Conns.Uncounted = false
		return x.passAndRecord(ctx, r)
	case o.Kind == outline.KindQuery:
		state.Conns.Uncounted = true
		rows, err := x.runner.Query(ctx, c, r.UserTables)
		return outcome{rows: rows}, err
	case o.Kind == outline.KindCreateView || o.Kind == outline.KindDropView && r.Member == nil:
		return x.define(ctx)
	case o.Kind == outline.KindWrite && state.Conns.Tx == nil && state.Settings.ReadOnly():
		// The member would not refuse it, since the write's own transaction could begin as READ WRITE.
		return outcome{}, member.ReadOnly.New("cannot write in a read-only transaction")
	}
	return x.write(ctx, r)
}

// findRoute also makes sure that the descriptions of the tables hold, if a plan will use them.
func (x *execution) findRoute(ctx context.Context) (*route.Route, error) {
	c, o := &x.call, x.call.Outline
	r, isNew, err := x.router.Find(ctx, o, &x.statement.route, c.Began)
	switch {
	case err != nil || o.IsDDL():
		return r, err
	case o.Kind == outline.KindQuery && !r.UserTables && r.Member != nil:
		return x.router.FollowSubject(ctx, o, c.Args, r)
	}
	r = x.plannedIfMisread(ctx, r)
	return r, x.runner.CheckDescriptions(ctx, c, r, isNew)
}

// passes reports whether the statement goes to its member as it is.
func (x *execution) passes(r *route.Route) bool {
	return r.Passes(x.call.Outline, x.runner.Options(&x.call))
}

// write plans and runs a statement that is no query and does not pass through.
func (x *execution) write(ctx context.Context, r *route.Route) (out outcome, err error) {
	w, err := write.Plan(ctx, x.runner, &x.call, r)
	if err != nil {
		return outcome{}, err
	}
	in := write.Session{Members: x.engine.catalog.All, Conns: x.state.Conns, Settings: x.state.Settings}
	out.rows, out.result, err = w.Run(ctx, in, x, x.wantRows)
	return out, err
}

// define runs a statement about a join index, a snapshot or a mediator view.
func (x *execution) define(ctx context.Context) (outcome, error) {
	if x.state.Settings.ReadOnly() {
		return outcome{}, member.ReadOnly.New("cannot change join indexes, snapshots or views in a read-only transaction")
	}
	if x.state.Conns.Tx != nil {
		return outcome{}, errors.New("join indexes, snapshots and mediator views cannot be created, dropped or refreshed in a transaction")
	}
	d := &definer{
		call: &x.call, registry: x.engine.registry, catalog: x.engine.catalog,
		resolver: x.runner.Resolver, zones: x.runner.Zones, checkPools: x.checkPools,
	}
	return d.run(ctx)
}
