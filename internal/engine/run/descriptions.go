package run

import (
	"context"
	"slices"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// CheckDescriptions forgets the descriptions of the route's tables that other programs'
// DDL has outdated. With first, the route has just been made.
//
// Asking costs a round trip for each table. A query that has run before and names its
// columns fails by itself if one is gone or has another type, and is then planned again.
// So it asks only now and then. These ask every time:
//
//   - a query with a wildcard, which would miss a new column;
//   - a write, which would store a value cut to the old type;
//   - a statement in a transaction, which would not survive the failure;
//   - a query that rests on an enum's labels, which can be renamed without any error.
func (r *Runner) CheckDescriptions(ctx context.Context, c *Call, to *route.Route, first bool) error {
	since, options := c.Began, r.Options(c)
	if to.Passes(c.Outline, options) {
		return nil
	}
	isQuery := c.Outline.Kind == outline.KindQuery
	switch {
	case !isQuery || r.Conns.Tx != nil:
	case c.Plans.usesLabels.Load() && (options.Freshness == nil || *options.Freshness == 0):
	case options.Freshness != nil && *options.Freshness > 0:
		since = since.Add(-min(*options.Freshness, catalog.Recheck))
	case !first && !to.Wildcard:
		since = since.Add(-catalog.Recheck)
	}
	var indexes []*indexdef.Definition
	if isQuery && !r.Settings.Stateful() && options.Plan != config.PlanLive {
		indexes = r.Registry.Indexes.Bound()
	}
	labels := since.Equal(c.Began) && (first || c.Plans.usesLabels.Load())
	for _, p := range to.Places {
		// Capture watches the tables of an index, whose queries may need no member at all.
		if slices.ContainsFunc(indexes, func(d *indexdef.Definition) bool { return watches(d, p, labels) }) {
			continue
		}
		holds, err := r.Catalog.Current().Holds(ctx, r.Settings.HeldOrPool, p, since)
		if err != nil {
			return err
		}
		if !holds {
			r.Catalog.Forget(p.Member)
		}
	}
	return nil
}

// watches reports whether the capture of d would notice a change to the table at p. With
// labels, a change to the labels of its enums counts too, and capture does not see that.
func watches(d *indexdef.Definition, p catalog.Place, labels bool) bool {
	return slices.ContainsFunc(d.Relations, func(r indexdef.Relation) bool {
		return r.Member == p.Member && r.Table.Schema == p.Schema && r.Table.Name == p.Name && (!labels || !r.Table.HasEnum())
	})
}
