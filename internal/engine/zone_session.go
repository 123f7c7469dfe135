package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/zone"
)

// This file finds the zone of one session, which may differ from that of the pools.

// useZone gives the query's expressions their zone. It asks now where it could
// not later, when the statement's reads have the connections.
func (q *query) useZone(ctx context.Context) {
	q.zone.ctx, q.zone.engine, q.env.Zone = ctx, q.execution.session.engine, &q.zone
	if text, set := q.execution.session.chosenZone(); set {
		q.zone.early = q.execution.session.zoneSetTo(ctx, text)
		return
	}
	m := q.execution.session.engine.zones.source
	if m == nil {
		return
	}
	pool, held := q.execution.session.engine.zones.sessions[m], q.execution.session.held(m)
	switch {
	case held != nil && q.execution.session.toldZone(m):
		q.zone.early = askZone(ctx, m, held)
	case pool.Load().stands() || !m.Bounded():
	case held != nil:
		q.zone.early = q.execution.session.zoneOn(ctx, m, held)
	default:
		q.learnBoundedZone(ctx, m)
	}
}

// learnBoundedZone asks for a zone that is missing before a read of m can take
// the last connection. A statement that would wait for one anyway waits here.
func (q *query) learnBoundedZone(ctx context.Context, m *member.Member) {
	pool := q.execution.session.engine.zones.sessions[m]
	if last := pool.Load(); hasRoom(m) && (last == nil || last.missing() && time.Since(last.asked) >= zoneRetry) {
		brief, cancel := context.WithTimeout(ctx, zonePatience)
		q.execution.session.engine.zoneOf(brief, m, m.Pooled())
		cancel()
	}
	if pool.Load().missing() && !hasRoom(m) && !q.execution.usesSnapshots() && slices.Contains(q.execution.membersOf(m.Syntax), m) {
		q.zone.early = q.execution.session.engine.zoneOf(ctx, m, m.Pooled())
	}
}

// zoneOn is the zone of on, by which the session reaches m.
func (s *Session) zoneOn(ctx context.Context, m *member.Member, on member.Querier) *zone.Zone {
	if member.IsPool(on) || s.pristine(m) {
		return s.engine.zoneOf(ctx, m, on)
	}
	if last := s.engine.zones.sessions[m].Load(); last.stands() && !s.toldZone(m) {
		return last.zone
	}
	return askZone(ctx, m, on).AsInherited()
}

// pristine reports whether nothing can have changed a setting of the session's connection to m.
func (s *Session) pristine(m *member.Member) bool {
	b := s.tx.branchOf(m)
	return len(s.log) == 0 && s.pinned[m] == nil && (b == nil || !b.touched && !b.called)
}

// toldZone reports whether the application has set a zone that reaches m.
func (s *Session) toldZone(m *member.Member) bool {
	return slices.ContainsFunc(s.log, func(c *logged) bool {
		if c.addressed {
			return c.source == m && (c.Name == zoneNames[m.Syntax] || c.Name == "")
		}
		return c.Name == zoneNames[s.engine.dialect]
	})
}

// askZone reads the zone of one of the session's own connections, for it alone.
func askZone(ctx context.Context, m *member.Member, on member.Querier) *zone.Zone {
	setting, err := m.SessionZone(ctx, on)
	if err != nil {
		return zone.Unknown("", fmt.Errorf("the statement depends on the time zone: %w", err))
	}
	return setting.Zone(m.Syntax)
}

// zoneSetTo reads what the connection has set. A member knows what we cannot read.
func (s *Session) zoneSetTo(ctx context.Context, text string) *zone.Zone {
	z := zone.OfSetting(s.engine.dialect, text)
	if z.Err() == nil {
		return z
	}
	for _, m := range append([]*member.Member{s.engine.catalog.Default}, s.engine.catalog.All...) {
		if held := s.held(m); held != nil && m.Syntax == s.engine.dialect && m.HasZone() {
			return askZone(ctx, m, held)
		}
	}
	return z
}
