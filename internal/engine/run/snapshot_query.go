package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// UsesSnapshots reports whether c asks for snapshots, and they can answer it.
func (r *Runner) UsesSnapshots(c *Call) bool {
	return r.Options(c).Plan == config.PlanSnapshot && r.SuitsSnapshots(c)
}

// SuitsSnapshots reports whether c is a query of members' own tables, which snapshots can hold.
func (r *Runner) SuitsSnapshots(c *Call) bool {
	members := r.Catalog.Shared().All
	return c.Outline.Kind == outline.KindQuery && slices.ContainsFunc(c.Outline.Tables, func(ref outline.TableRef) bool {
		return !catalog.IsOwn(ref.Name) && !slices.ContainsFunc(members, func(m *member.Member) bool { return m.IsSystem(ref.Name) })
	})
}

// FromSnapshots answers c from snapshots. The members named in down cannot be reached.
func (r *Runner) FromSnapshots(ctx context.Context, c *Call, down ...string) (result.Rows, error) {
	q, err := r.newQuery(c, true)
	if err != nil {
		return nil, err
	}
	q.useZone(ctx)
	if len(down) == 0 {
		r.Zones.Pools.Learn(ctx)
	}
	cut, err := q.cut(ctx, false, down...)
	if err != nil {
		return nil, err
	}
	columns, it, err := q.openOnSnapshots(ctx)
	if err != nil {
		cut.Release()
		return nil, err
	}
	return q.Deliver(columns, &releasing{it, cut.Release})
}

// FallBack answers c from snapshots if err says that a member is unreachable and the
// call's options allow that. Otherwise it returns err.
func (r *Runner) FallBack(ctx context.Context, c *Call, err error) (result.Rows, error) {
	named, ok := errors.AsType[*member.Error](err)
	if !ok || r.Options(c).Fallback != config.PlanSnapshot || !r.SuitsSnapshots(c) || ctx.Err() != nil {
		return nil, err
	}
	if m := r.Catalog.Shared().SourceOf(err); m == nil || !m.Unreachable(err) {
		return nil, err
	}
	rows, failure := r.FromSnapshots(ctx, c, named.Member)
	if failure != nil {
		return nil, fmt.Errorf("%w; and snapshots cannot answer instead: %w", err, failure)
	}
	r.Hub.ToSnapshot.Add(1)
	r.Hub.Log.DebugContext(ctx, "query runs on snapshots", "reason", err)
	c.Tracker.FellBack(err.Error())
	return rows, nil
}

// PreviewCut reports to c's tracker which snapshots would answer it now. It refreshes none.
func (r *Runner) PreviewCut(ctx context.Context, c *Call) error {
	q, err := r.newQuery(c, true)
	if err != nil {
		return err
	}
	q.useZone(ctx)
	cut, err := q.cut(ctx, true)
	if err == nil {
		cut.Release()
	}
	return err
}

// PlanOnSnapshots tries to plan c on the snapshots at hand. It reports whether there is a
// cut, and if so, returns the error of planning.
func (r *Runner) PlanOnSnapshots(ctx context.Context, c *Call) (hasCut bool, _ error) {
	q, err := r.newQuery(c, true)
	if err != nil {
		return false, err
	}
	cut, err := q.cut(ctx, true)
	if err != nil {
		return false, err
	}
	defer cut.Release()
	_, err = q.plan(ctx)
	return true, err
}
