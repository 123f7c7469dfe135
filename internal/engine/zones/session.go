package zones

import (
	"context"
	"fmt"

	"github.com/mediator/mediator/internal/engine/conns"
	"github.com/mediator/mediator/internal/engine/settings"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/zone"
)

// Settings is what a Session needs to know of its session's settings.
type Settings interface {
	Log() settings.Log
	// Via returns the connection through which the session asks m.
	Via(m *member.Member) member.Querier
}

// Session finds the zone of one session, which may differ from that of the pools.
type Session struct {
	Pools    *Pools
	Conns    *conns.Set
	Settings Settings
}

// Current returns the zone that the session has set, or else the default one.
func (s *Session) Current(ctx context.Context) *zone.Zone {
	if z := s.chosen(ctx); z != nil {
		return z
	}
	return s.Pools.Default(ctx)
}

// chosen returns the zone that the session has set, or nil. If we cannot read the
// setting, a member that has it is asked.
func (s *Session) chosen(ctx context.Context) *zone.Zone {
	d, members := s.Pools.dialect, s.Pools.members
	text, set := s.Settings.Log().Zone(d)
	if !set {
		return nil
	}
	z := zone.OfSetting(d, text)
	if z.Err() == nil {
		return z
	}
	for _, m := range append([]*member.Member{members.Default}, members.All...) {
		if held := s.Conns.Held(m); held != nil && m.Syntax == d && m.HasZone() {
			return ask(ctx, m, held)
		}
	}
	return z
}

// Prepare readies z for one run of a statement. It asks now where it could not ask later,
// when the statement's reads have taken the connections. The function reads reports
// whether the statement is going to read a member.
func (s *Session) Prepare(ctx context.Context, z *Lazy, reads func(*member.Member) bool) {
	z.ctx, z.pools = ctx, s.Pools
	z.early = s.chosen(ctx)
	m := s.Pools.source
	if z.early != nil || m == nil {
		return
	}
	switch held := s.Conns.Held(m); {
	case held != nil && s.setsZoneOf(m):
		z.early = ask(ctx, m, held)
	case s.Pools.last(m).fresh() || !m.Bounded():
	case held != nil:
		z.early = s.zoneOn(ctx, m, held)
	default:
		z.early = s.Pools.learnBounded(ctx, m, reads)
	}
}

// ReadsTextInUTC reports whether a plan would read a time without a zone as SQLite does.
func (s *Session) ReadsTextInUTC(ctx context.Context) bool {
	if z := s.chosen(ctx); z != nil {
		return z.Same(zone.UTC)
	}
	if s.Pools.dialect == syntax.MySQL && s.Pools.configured == nil {
		return true
	}
	if m := s.Pools.source; m != nil && m.Bounded() && s.Conns.Held(m) != nil {
		return s.Pools.zoneOf(ctx, m, s.Conns.Held(m)).Same(zone.UTC)
	}
	return s.Pools.Default(ctx).Same(zone.UTC)
}

// zoneOn returns the zone of on, by which the session reaches m.
func (s *Session) zoneOn(ctx context.Context, m *member.Member, on member.Querier) *zone.Zone {
	if member.IsPool(on) || s.unchanged(m) {
		return s.Pools.zoneOf(ctx, m, on)
	}
	if last := s.Pools.last(m); last.fresh() && !s.setsZoneOf(m) {
		return last.zone
	}
	return ask(ctx, m, on).AsInherited()
}

// unchanged reports whether nothing can have changed a setting of the session's connection to m.
func (s *Session) unchanged(m *member.Member) bool {
	used := s.Conns.Tx.Usage(m)
	return len(s.Settings.Log()) == 0 && s.Conns.Pinned(m) == nil && !used.Touched && !used.Called
}

func (s *Session) setsZoneOf(m *member.Member) bool {
	return s.Settings.Log().SetsZoneOf(s.Pools.dialect, m)
}

// ask reads the zone of one of the session's own connections. The answer is not shared.
func ask(ctx context.Context, m *member.Member, on member.Querier) *zone.Zone {
	setting, err := m.SessionZone(ctx, on)
	if err != nil {
		return zone.Unknown("", fmt.Errorf("the statement depends on the time zone: %w", err))
	}
	return setting.Zone(m.Syntax)
}
