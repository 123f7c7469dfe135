package snapshots

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/mediator/mediator/internal/member"
)

// Sync takes up the schedules and histories that other processes have stored,
// and ends those that they have dropped. Only one goroutine may call it.
func (m *Manager) Sync(ctx context.Context) error {
	if m.settings.ReadOnly {
		return m.syncSchedules(ctx) // They are only listed.
	}
	return errors.Join(m.syncSchedules(ctx), m.syncTracks(ctx))
}

func (m *Manager) syncSchedules(ctx context.Context) error {
	m.scheduling.Lock()
	defer m.scheduling.Unlock()
	m.mu.Lock()
	gone := maps.Clone(m.schedules)
	m.mu.Unlock()
	err := resume(ctx, m, scheduleRecords, func(mem *member.Member, s schedule) error {
		s.Series.Member = mem.Name
		if old := gone[s.Series.id()]; old == nil || !bytes.Equal(encode(old.schedule), encode(s)) {
			m.startSchedule(mem, s)
		}
		delete(gone, s.Series.id())
		return nil
	})
	if err == nil {
		m.stopSchedules(func(s *scheduler) bool { return gone[s.Series.id()] == s })
	}
	return err
}

// syncTracks follows the tracks that have snapshots. A track without any may be for another
// process's first snapshot, and is neither followed nor removed.
func (m *Manager) syncTracks(ctx context.Context) error {
	v, err := m.shelf.current(ctx)
	if err != nil || v == m.synced {
		return err
	}
	used := v.tracks()
	for id, name := range used {
		if mem := m.shelf.members[strings.ToLower(name)]; mem != nil {
			if err := m.adoptTrack(ctx, mem, id); err != nil {
				return err
			}
		}
	}
	old := m.synced
	m.synced = v
	for id := range old.tracks() {
		if used[id] == "" {
			return m.removeUnusedTracks(ctx)
		}
	}
	return nil
}

// tracks gives the member of each track that a snapshot belongs to.
func (v *view) tracks() map[string]string {
	used := map[string]string{}
	for _, s := range v.all {
		if s.History != nil {
			used[s.History.Track] = s.Series.Member
		}
	}
	return used
}

func (m *Manager) adoptTrack(ctx context.Context, mem *member.Member, id string) error {
	m.tidying.Lock()
	defer m.tidying.Unlock()
	if m.track(id) != nil {
		return nil
	}
	return resume(ctx, m, trackRecords+id, func(_ *member.Member, t trackState) error {
		_, err := m.startTrack(ctx, mem, t.Series)
		return err
	})
}
