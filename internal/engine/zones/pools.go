package zones

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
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
	// briefWait bounds the wait for a member whose zone we can do without.
	briefWait = 2 * time.Second
	// retryAfter is how long such a member is left alone if it has not answered.
	retryAfter = 10 * time.Second
	// recordPrefix and a digest of a member's name make the name of its record in the store.
	recordPrefix = "zone/"
)

// Pools knows the zones in which the members' pools open their sessions, and so the
// default zone. It is safe for concurrent use.
type Pools struct {
	dialect syntax.Dialect
	members *catalog.Members
	// configured is mediator.timezone, or nil.
	configured *zone.Zone
	// source is the member whose zone is the default. Without one, fixed is.
	source *member.Member
	fixed  *zone.Zone
	// pools has an entry for each member that HasZone.
	pools map[*member.Member]*pool
	// records is nil without a store, and writable is set if answers are to be saved there.
	records  store.Records
	writable bool
	log      *slog.Logger
}

// pool is what is known of the zone of one member's pool.
type pool struct {
	last atomic.Pointer[answer]
	// renewing is set while one statement asks again. The others use the last answer.
	renewing atomic.Bool
}

// answer is the outcome of asking a member for the zone of its sessions.
type answer struct {
	// zone has an error if the member did not answer and nothing is remembered.
	zone     *zone.Zone
	answered bool
	asked    time.Time
}

// fresh reports whether there is no need to ask again yet.
func (a *answer) fresh() bool { return a != nil && a.answered && time.Since(a.asked) < catalog.MaxAge }

// missing reports whether the member has given no zone, now or earlier.
func (a *answer) missing() bool { return a == nil || !a.answered && a.zone.Err() != nil }

// NewPools asks no member. The zone configured is mediator.timezone, or nil.
func NewPools(configured *zone.Zone, d syntax.Dialect, members *catalog.Members) *Pools {
	p := &Pools{dialect: d, members: members, configured: configured, fixed: zone.UTC.For(d), pools: map[*member.Member]*pool{}}
	for _, m := range members.All {
		if m.HasZone() {
			p.pools[m] = new(pool)
		}
	}
	candidates := append([]*member.Member{members.Default}, members.All...)
	at := slices.IndexFunc(candidates, func(m *member.Member) bool { return m.Syntax == d })
	if configured != nil {
		p.fixed = configured.For(d)
	} else if at >= 0 && candidates[at].HasZone() {
		p.source = candidates[at]
	}
	return p
}

// UseStore says where the default zone is remembered, which may be nil. It must come
// before any other use. A failure to write there goes to log.
func (p *Pools) UseStore(records store.Records, writable bool, log *slog.Logger) {
	p.records, p.writable, p.log = records, writable, log
}

// Default returns the zone of a connection that has set none.
func (p *Pools) Default(ctx context.Context) *zone.Zone {
	m := p.source
	if m == nil {
		return p.fixed
	}
	// The caller may hold the last connection of a bounded pool.
	if last := p.last(m); last != nil && last.answered && !hasRoom(m) {
		return last.zone
	}
	return p.zoneOf(ctx, m, m.Pooled())
}

// Learn asks for the default zone once, ahead of need, so that snapshots can be read in
// it while its member is down.
func (p *Pools) Learn(ctx context.Context) {
	if m := p.source; m != nil && p.last(m) == nil {
		ctx, cancel := context.WithTimeout(ctx, briefWait)
		defer cancel()
		p.Default(ctx)
	}
}

// learnBounded asks for a missing zone before a read of m can take the last connection of
// its pool. A statement that would wait for a connection anyway waits here, and gets the
// zone. For any other the result is nil.
func (p *Pools) learnBounded(ctx context.Context, m *member.Member, reads func(*member.Member) bool) *zone.Zone {
	if last := p.last(m); hasRoom(m) && (last == nil || last.missing() && time.Since(last.asked) >= retryAfter) {
		brief, cancel := context.WithTimeout(ctx, briefWait)
		p.zoneOf(brief, m, m.Pooled())
		cancel()
	}
	if p.last(m).missing() && !hasRoom(m) && reads(m) {
		return p.zoneOf(ctx, m, m.Pooled())
	}
	return nil
}

func (p *Pools) last(m *member.Member) *answer { return p.pools[m].last.Load() }

func hasRoom(m *member.Member) bool {
	stats := m.DB.Stats()
	return stats.MaxOpenConnections == 0 || stats.InUse < stats.MaxOpenConnections
}

// zoneOf returns the zone of m's sessions or, if m does not answer, the one that it had
// last. All sessions share the answer, so q must be as its pool made it.
func (p *Pools) zoneOf(ctx context.Context, m *member.Member, q member.Querier) *zone.Zone {
	known := p.pools[m]
	last := known.last.Load()
	if last.fresh() {
		return last.zone
	}
	if !last.missing() {
		if !known.renewing.CompareAndSwap(false, true) {
			return last.zone
		}
		defer known.renewing.Store(false)
	}
	if last == nil || last.zone.Err() != nil {
		last = &answer{zone: p.remembered(ctx, m)}
	}
	asking := ctx
	if last.zone != nil && member.IsPool(q) {
		if time.Since(last.asked) < retryAfter {
			return last.zone
		}
		var cancel context.CancelFunc
		asking, cancel = context.WithTimeout(ctx, briefWait)
		defer cancel()
	}
	setting, err := m.SessionZone(asking, q)
	now := &answer{zone: last.zone, answered: err == nil, asked: time.Now()}
	if err == nil {
		now.zone = setting.Zone(m.Syntax).AsInherited()
		p.remember(ctx, m, setting)
	} else if last.zone == nil {
		now.zone = zone.Unknown("", fmt.Errorf("the statement depends on the time zone, and mediator.timezone names none: %w", err)).AsInherited()
	}
	known.last.Store(now)
	return now.zone
}

func recordName(m *member.Member) string { return recordPrefix + digest.Of(m.Name, m.Syntax.String()) }

// remembered returns the zone that the store has for m. It is nil if there is none, or
// if the store cannot be read.
func (p *Pools) remembered(ctx context.Context, m *member.Member) *zone.Zone {
	if p.records == nil || m != p.source {
		return nil
	}
	var setting zone.Setting
	if record, err := p.records.Get(ctx, recordName(m)); err != nil || json.Unmarshal(record, &setting) != nil {
		return nil
	}
	return setting.Zone(m.Syntax).AsInherited()
}

func (p *Pools) remember(ctx context.Context, m *member.Member, setting zone.Setting) {
	if p.records == nil || !p.writable || m != p.source {
		return
	}
	record, err := json.Marshal(setting)
	old, _ := p.records.Get(ctx, recordName(m)) // What cannot be read is written anew.
	if err == nil && !slices.Equal(old, record) {
		err = p.records.Apply(ctx, store.Edit{Put: map[string][]byte{recordName(m): record}})
	}
	if err != nil {
		p.log.WarnContext(ctx, "the store does not remember the time zone", "member", m.Name, "error", err)
	}
}
