package settings

import (
	"context"
	"slices"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/member"
)

// departuresCache is what a session's own connections said of their settings. It holds
// for one version of the private catalog, which each SET changes.
type departuresCache struct {
	catalog *catalog.Catalog
	version int64
	members map[*member.Member]member.Departures
}

// Departures returns the settings of the session's connection to m under which a plan
// could give a wrong answer. With offline it asks only a connection that the session holds.
func (s *Manager) Departures(ctx context.Context, m *member.Member, offline bool) (member.Departures, error) {
	last, known := m.LastSettings()
	if offline && (!s.catalog.IsPrivate() || s.conns.Held(m) == nil) {
		return last, nil
	}
	if !s.catalog.IsPrivate() {
		// An index may answer while m is stalled. Describing a table renews last.
		if known && s.conns.Tx == nil && last.Fatal() == nil {
			return last, nil
		}
		return m.PoolSettings(ctx, s.Via(m))
	}
	private := s.catalog.Current()
	if version := private.Version(); s.departures.catalog != private || s.departures.version != version {
		s.departures = departuresCache{private, version, map[*member.Member]member.Departures{}}
	}
	if known, ok := s.departures.members[m]; ok {
		return known, nil
	}
	found, err := m.AskSettings(ctx, s.Via(m))
	if err == nil {
		if m.Pinned() {
			found = slices.DeleteFunc(found, func(d member.Departure) bool { return d.Optional })
		}
		s.departures.members[m] = found
	}
	return found, err
}
