package zones

import (
	"context"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/zone"
)

// Lazy finds the zone of one run of a statement, when that first matters.
// Session.Prepare must come before any other use.
type Lazy struct {
	ctx   context.Context
	pools *Pools
	// early is the zone if it was found before the run.
	early *zone.Zone
	once  sync.Once
	zone  *zone.Zone
}

// TimeZone implements expr.ZoneSource.
func (l *Lazy) TimeZone() *zone.Zone {
	l.once.Do(func() {
		l.zone = l.early
		if l.zone == nil {
			l.zone = l.pools.Default(l.ctx)
		}
	})
	return l.zone
}

// Location returns where to show instants, which are right in any zone. So it waits only
// briefly for a member, and falls back on UTC.
func (l *Lazy) Location() *time.Location {
	z := l.early
	if m := l.pools.source; z == nil && m != nil {
		if last := l.pools.last(m); last != nil && !last.answered && time.Since(last.asked) < retryAfter {
			z = last.zone
		} else if !last.fresh() {
			ctx, cancel := context.WithTimeout(l.ctx, briefWait)
			defer cancel()
			z = l.pools.Default(ctx)
		}
	}
	if z == nil {
		z = l.TimeZone()
	}
	if z.Err() != nil {
		return time.UTC
	}
	return z.Location()
}
