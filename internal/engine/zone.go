package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/digest"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/zone"
)

const (
	// zonePatience bounds the wait for a member whose zone we can do without.
	zonePatience = 2 * time.Second
	// zoneRetry is how long it is left alone after that.
	zoneRetry = 10 * time.Second
	// zoneRecords, and a digest of a member's name, name what the store remembers.
	zoneRecords = "zone/"
)

// zones knows the time zone of statements on connections that have set none.
type zones struct {
	// configured is mediator.timezone, or nil.
	configured *zone.Zone
	// source is the member whose zone counts. Without one, fixed does.
	source *member.Member
	fixed  *zone.Zone
	// sessions has an entry for each member that HasZone.
	sessions map[*member.Member]*poolZone
}

// poolZone is what is known of the zone in which a member's pool opens sessions.
type poolZone struct {
	atomic.Pointer[sessionZone]
	// renewing is set while one statement asks again. The others use the last answer.
	renewing atomic.Bool
}

// sessionZone is the outcome of asking a member for the zone of its sessions.
type sessionZone struct {
	// zone has an error if the member did not answer and nothing is remembered.
	zone     *zone.Zone
	answered bool
	asked    time.Time
}

// stands reports whether there is no need to ask again yet.
func (s *sessionZone) stands() bool {
	return s != nil && s.answered && time.Since(s.asked) < catalog.MaxAge
}

// missing reports whether the member has given no zone, now or earlier.
func (s *sessionZone) missing() bool { return s == nil || !s.answered && s.zone.Err() != nil }

func newZones(configured *zone.Zone, d syntax.Dialect, members catalog.Members) zones {
	z := zones{configured: configured, fixed: zone.UTC.For(d), sessions: map[*member.Member]*poolZone{}}
	for _, m := range members.All {
		if m.HasZone() {
			z.sessions[m] = new(poolZone)
		}
	}
	candidates := append([]*member.Member{members.Default}, members.All...)
	at := slices.IndexFunc(candidates, func(m *member.Member) bool { return m.Syntax == d })
	if configured != nil {
		z.fixed = configured.For(d)
	} else if at >= 0 && candidates[at].HasZone() {
		z.source = candidates[at]
	}
	return z
}

// defaultZone is the zone where a connection has set none.
func (e *Engine) defaultZone(ctx context.Context) *zone.Zone {
	m := e.zones.source
	if m == nil {
		return e.zones.fixed
	}
	// The caller may hold the last connection of a bounded pool.
	if last := e.zones.sessions[m].Load(); last != nil && last.answered && !hasRoom(m) {
		return last.zone
	}
	return e.zoneOf(ctx, m, m.Pooled())
}

func hasRoom(m *member.Member) bool {
	stats := m.DB.Stats()
	return stats.MaxOpenConnections == 0 || stats.InUse < stats.MaxOpenConnections
}

// zoneOf is the zone of m's sessions, or if m does not answer, the one it had last.
// All sessions share the answer, so q must be as its pool made it.
func (e *Engine) zoneOf(ctx context.Context, m *member.Member, q member.Querier) *zone.Zone {
	pool := e.zones.sessions[m]
	last := pool.Load()
	if last.stands() {
		return last.zone
	}
	if !last.missing() {
		if !pool.renewing.CompareAndSwap(false, true) {
			return last.zone
		}
		defer pool.renewing.Store(false)
	}
	if last == nil || last.zone.Err() != nil {
		last = &sessionZone{zone: e.rememberedZone(ctx, m)}
	}
	asking := ctx
	if last.zone != nil && member.IsPool(q) {
		if time.Since(last.asked) < zoneRetry {
			return last.zone
		}
		var cancel context.CancelFunc
		asking, cancel = context.WithTimeout(ctx, zonePatience)
		defer cancel()
	}
	setting, err := m.SessionZone(asking, q)
	now := &sessionZone{zone: last.zone, answered: err == nil, asked: time.Now()}
	if err == nil {
		now.zone = setting.Zone(m.Syntax).AsInherited()
		e.rememberZone(ctx, m, setting)
	} else if last.zone == nil {
		now.zone = zone.Unknown("", fmt.Errorf("the statement depends on the time zone, and mediator.timezone names none: %w", err)).AsInherited()
	}
	pool.Store(now)
	return now.zone
}

func zoneRecord(m *member.Member) string {
	return zoneRecords + digest.Of(m.Name, m.Syntax.String())
}

// rememberedZone is nil if the store has none, or cannot be read.
func (e *Engine) rememberedZone(ctx context.Context, m *member.Member) *zone.Zone {
	if e.store == nil || m != e.zones.source {
		return nil
	}
	var setting zone.Setting
	if record, err := e.store.Get(ctx, zoneRecord(m)); err != nil || json.Unmarshal(record, &setting) != nil {
		return nil
	}
	return setting.Zone(m.Syntax).AsInherited()
}

func (e *Engine) rememberZone(ctx context.Context, m *member.Member, setting zone.Setting) {
	if e.store == nil || e.settings.Idle || m != e.zones.source {
		return
	}
	record, err := json.Marshal(setting)
	if old, _ := e.store.Get(ctx, zoneRecord(m)); err == nil && !slices.Equal(old, record) { // What cannot be read is written anew.
		err = e.store.Apply(ctx, store.Edit{Put: map[string][]byte{zoneRecord(m): record}})
	}
	if err != nil {
		e.hub.Log.WarnContext(ctx, "the store does not remember the time zone", "member", m.Name, "error", err)
	}
}

// learnZone asks for the default zone once, ahead of need, so that snapshots can
// be read in it when its member is down.
func (e *Engine) learnZone(ctx context.Context) {
	if m := e.zones.source; m != nil && e.zones.sessions[m].Load() == nil {
		ctx, cancel := context.WithTimeout(ctx, zonePatience)
		defer cancel()
		e.defaultZone(ctx)
	}
}

// runZone finds the zone of one run of a statement, when that first matters.
type runZone struct {
	ctx    context.Context
	engine *Engine
	// early is the zone if it was found before the run.
	early *zone.Zone
	once  sync.Once
	zone  *zone.Zone
}

// TimeZone implements expr.ZoneSource.
func (r *runZone) TimeZone() *zone.Zone {
	r.once.Do(func() {
		if r.zone = r.early; r.zone == nil {
			r.zone = r.engine.defaultZone(r.ctx)
		}
	})
	return r.zone
}

// location is where to show instants that are right in any zone. It waits little
// for a member, and settles for UTC.
func (r *runZone) location() *time.Location {
	z := r.early
	if m := r.engine.zones.source; z == nil && m != nil {
		if last := r.engine.zones.sessions[m].Load(); last != nil && !last.answered && time.Since(last.asked) < zoneRetry {
			z = last.zone
		} else if !last.stands() {
			ctx, cancel := context.WithTimeout(r.ctx, zonePatience)
			defer cancel()
			z = r.engine.defaultZone(ctx)
		}
	}
	if z == nil {
		z = r.TimeZone()
	}
	if z.Err() != nil {
		return time.UTC
	}
	return z.Location()
}
