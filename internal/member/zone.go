package member

import (
	"context"

	"github.com/mediator/mediator/internal/zone"
)

// ZoneReporter is a Server whose sessions have a time zone.
type ZoneReporter interface {
	SessionZone(ctx context.Context, q Querier) (zone.Setting, error)
}

// HasZone reports whether the member can be asked for its session's time zone.
func (m *Member) HasZone() bool {
	_, ok := m.Server.(ZoneReporter)
	return ok
}

// SessionZone asks a member that HasZone for the zone of q's session.
func (m *Member) SessionZone(ctx context.Context, q Querier) (zone.Setting, error) {
	setting, err := m.Server.(ZoneReporter).SessionZone(ctx, q)
	return setting, m.Wrap(err)
}
