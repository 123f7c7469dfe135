package engine

import (
	"context"
	"slices"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// checkDescriptions forgets those that other programs' DDL has outdated.
//
// Asking costs a round trip for each table. A query that has run before and names
// its columns fails by itself if one is gone or has another type, and is planned
// again; so it asks only now and then. A wildcard would miss a new column, a
// write would store a value cut to the old type, and a transaction would not
// survive the failure; so they ask every time. So does a query that rests on an
// enum's labels, which can be renamed without any error.
func (x *execution) checkDescriptions(ctx context.Context, r *route, first bool) error {
	if x.passes(r) {
		return nil
	}
	since, settings := x.began, x.settings()
	switch {
	case x.statement.outline.Kind != outline.KindQuery || x.session.tx != nil:
	case x.statement.usesLabels.Load() && (settings.Freshness == nil || *settings.Freshness == 0):
	case settings.Freshness != nil && *settings.Freshness > 0:
		since = since.Add(-min(*settings.Freshness, catalog.Recheck))
	case !first && !r.wildcard:
		since = since.Add(-catalog.Recheck)
	}
	var indexes []*indexdef.Definition
	if x.statement.outline.Kind == outline.KindQuery && !x.session.stateful() && settings.Plan != config.PlanLive {
		indexes = x.session.engine.indexDefinitions()
	}
	labels := since.Equal(x.began) && (first || x.statement.usesLabels.Load())
	for _, p := range r.places {
		// Capture watches the tables of an index, whose queries may need no member at all.
		if slices.ContainsFunc(indexes, func(d *indexdef.Definition) bool { return covers(d, p, labels) }) {
			continue
		}
		holds, err := x.session.catalog().Holds(ctx, x.session.heldOrPool, p, since)
		if err != nil {
			return err
		}
		if !holds {
			x.session.forget(p.Member)
		}
	}
	return nil
}

// covers reports whether d watches the table. With labels that includes its enums'
// labels, which capture does not see.
func covers(d *indexdef.Definition, p catalog.Place, labels bool) bool {
	return slices.ContainsFunc(d.Relations, func(r indexdef.Relation) bool {
		return r.Member == p.Member && r.Table.Schema == p.Schema && r.Table.Name == p.Name && (!labels || !r.Table.HasEnum())
	})
}

// heldOrPool prefers the session's connection, whose locks could block another.
func (s *Session) heldOrPool(m *member.Member) member.Querier {
	if s.private != nil && s.binds(m) {
		return attached{s, m}
	}
	if q := s.held(m); q != nil {
		return q
	}
	return m.Pooled()
}
