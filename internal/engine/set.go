package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/engine/settings"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// set runs a statement that does nothing but change settings, in the first member that
// speaks its dialect and can be reached. Package settings then tells the others.
func (x *execution) set(ctx context.Context) (out outcome, handled bool, err error) {
	x.clock.stop()
	o, state := x.call.Outline, x.state
	sets := o.Settings(x.argumentText)
	if state.Conns.Tx != nil && o.Parts() == nil && slices.ContainsFunc(sets, settings.IsConstraints) && x.engine.catalog.Default.HasSessions() {
		return out, true, state.Settings.SetConstraints(ctx, sets)
	}
	for _, m := range state.Settings.Hosts() {
		wasHeld := state.Conns.Held(m) != nil
		var r *route.Route
		if r, err = x.router.To(m, o); err != nil {
			return out, true, err
		}
		out, err = x.passAndRecord(ctx, r)
		if wasHeld || ctx.Err() != nil || !m.Lost(err) || state.Conns.Held(m) != nil {
			return out, true, err
		}
	}
	// No member has run it. If one is only down, it can check the setting when it is back.
	// If there is none, only what the mediator understands itself is accepted.
	down := err != nil
	needsMember := func(s outline.Setting) bool {
		return s.Computed || !down && !s.Reset && !settings.IsPortable(o.Dialect, s.Name)
	}
	if x.wantRows && o.Kind == outline.KindQuery || slices.ContainsFunc(sets, needsMember) {
		return out, down, err
	}
	for _, s := range sets {
		if err := settings.CheckValue(o.Dialect, s); err != nil {
			return out, true, err
		}
	}
	return outcome{}, true, state.Settings.Record(ctx, nil, sets)
}

// passAndRecord sends the statement to its member, and logs what it sets there.
func (x *execution) passAndRecord(ctx context.Context, r *route.Route) (outcome, error) {
	o := x.call.Outline
	if r.Member.Syntax != o.Dialect {
		return x.passthrough(ctx, r)
	}
	x.clock.stop() // The member has the timeout itself.
	if !o.Sets {
		return x.passthrough(ctx, r)
	}
	sets, isScript := o.Settings(x.argumentText), o.Parts() != nil
	out, err := x.passthrough(ctx, r)
	// PostgreSQL undoes a failed script, unless that has transactions of its own.
	mayRunInPart := isScript && (o.Dialect == syntax.MySQL || o.Control.Any)
	if err != nil && (!mayRunInPart || x.state.Conns.Pinned(r.Member) == nil) {
		return out, err
	}
	// Only the member knows which of the script's settings have taken effect.
	if isScript && (err != nil || x.wantRows || o.Control.Any) {
		for i := range sets {
			sets[i].Conditional = err != nil
			sets[i].Computed = sets[i].Computed || err != nil || settings.CanReadBack(o.Dialect, sets[i])
		}
	}
	if failure := x.state.Settings.Record(ctx, r.Member, sets); failure != nil {
		if out.rows != nil {
			out.rows.Close()
		}
		return outcome{}, errors.Join(err, failure)
	}
	return out, err
}
