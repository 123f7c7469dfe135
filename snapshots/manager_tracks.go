package snapshots

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

func (m *Manager) startTrack(ctx context.Context, mem *member.Member, tables series) (*track, error) {
	t := &track{
		id: tables.id(), member: mem, records: m.shelf.records, settings: m.settings,
		recording: semaphore.NewWeighted(1), lifetime: m.ctx, arrived: make(chan struct{}, 1),
	}
	if err := t.load(ctx, tables); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tracks[t.id], t.stop = t, m.spawnLocked(t.run)
	return t, nil
}

func (m *Manager) track(id string) *track {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.tracks[id]
}

// useTrack returns the track of the given tables, which stays until leaveTrack.
func (m *Manager) useTrack(ctx context.Context, mem *member.Member, tables []*schema.Table) (t *track, err error) {
	names := make([]schema.TableName, len(tables))
	for i, table := range tables {
		names[i] = table.TableName
	}
	s := newSeries(mem.Name, names)
	m.tidying.Lock()
	for t = m.track(s.id()); t != nil && m.removing[t] != nil; t = m.track(s.id()) {
		removed := m.removing[t]
		m.tidying.Unlock()
		select {
		case <-removed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		m.tidying.Lock()
	}
	defer m.tidying.Unlock()
	if t == nil {
		if t, err = m.startTrack(ctx, mem, s); err != nil {
			return nil, err
		}
	}
	t.users++
	return t, nil
}

func (m *Manager) leaveTrack(t *track) {
	m.tidying.Lock()
	defer m.tidying.Unlock()
	t.users--
}

// removeUnusedTracks ends the histories that no snapshot belongs to. It waits only for those of the
// named members, since another member may be stalled.
func (m *Manager) removeUnusedTracks(ctx context.Context, members ...string) error {
	ctx = context.WithoutCancel(ctx)
	unused, err := m.claimUnusedTracks(ctx)
	errs := []error{err}
	var own []*track
	for _, t := range unused {
		m.mu.Lock()
		if m.ctx.Err() != nil || slices.ContainsFunc(members, func(name string) bool { return strings.EqualFold(name, t.member.Name) }) {
			own = append(own, t)
		} else {
			// If it fails, the lease runs out.
			m.running.Go(func() { _ = m.removeTrack(ctx, t) })
		}
		m.mu.Unlock()
	}
	for _, t := range own {
		errs = append(errs, m.removeTrack(ctx, t))
	}
	return errors.Join(errs...)
}

// claimUnusedTracks returns tracks that the caller must remove.
func (m *Manager) claimUnusedTracks(ctx context.Context) (unused []*track, _ error) {
	ctx, cancel := context.WithTimeout(ctx, capture.ReleaseTimeout)
	defer cancel()
	m.tidying.Lock()
	defer m.tidying.Unlock()
	v, err := m.shelf.current(ctx)
	if err != nil {
		return nil, err
	}
	for _, t := range m.allTracks() {
		if t.users == 0 && m.removing[t] == nil && !slices.ContainsFunc(v.all, func(s *snapshot) bool { return s.History != nil && s.History.Track == t.id }) {
			unused, m.removing[t] = append(unused, t), make(chan struct{})
		}
	}
	return unused, nil
}

func (m *Manager) removeTrack(ctx context.Context, t *track) error {
	ctx, cancel := context.WithTimeout(ctx, capture.ReleaseTimeout)
	defer cancel()
	err := capture.CatchPanic(func() error { return t.remove(ctx) })
	m.tidying.Lock()
	defer m.tidying.Unlock()
	close(m.removing[t])
	delete(m.removing, t)
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.tracks, t.id)
	return err
}

// Lifted calls run, which changes the schema of mem. If the triggers of its histories would stand
// in the way, it first takes them off the tables for which changes is true.
func (m *Manager) Lifted(ctx context.Context, mem *member.Member, changes func(schema.TableName) bool, run func() error) error {
	for _, t := range m.allTracks() {
		if t.member != mem || !m.settings.Of(mem).BlocksDDL() || !slices.ContainsFunc(t.history.Load().Series.names(), changes) {
			continue
		}
		if err := t.recording.Acquire(ctx, 1); err != nil {
			return err
		}
		defer t.recording.Release(1)
		t.endEpoch()
		defer capture.Signal(t.arrived)
		if err := t.follower().Release(ctx, t.lease().Holder); err != nil {
			return err
		}
	}
	return run()
}
