package snapshots

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/snapdef"
	"github.com/mediator/mediator/internal/store"
)

// maxRetry is the longest wait after a scheduled snapshot has failed.
const maxRetry = 30 * time.Second

// scheduler takes one series' snapshots.
type scheduler struct {
	schedule
	stop func()
	// err is the last attempt's error. Manager.mu guards it.
	err error
}

// startSchedule replaces the series' schedule.
func (m *Manager) startSchedule(mem *member.Member, s schedule) {
	s.Series.Member = mem.Name
	next := &scheduler{schedule: s}
	m.mu.Lock()
	old := m.schedules[s.Series.id()]
	next.stop = m.spawnLocked(func(ctx context.Context) { m.runSchedule(ctx, mem, next) })
	m.schedules[s.Series.id()] = next
	m.mu.Unlock()
	if old != nil {
		old.stop()
	}
}

// stopSchedules ends the chosen schedules here, and returns their records' names.
func (m *Manager) stopSchedules(chosen func(*scheduler) bool) (records []string) {
	var stopped []*scheduler
	m.mu.Lock()
	for id, s := range m.schedules {
		if chosen(s) {
			stopped, records = append(stopped, s), append(records, scheduleRecords+id)
			delete(m.schedules, id)
		}
	}
	m.mu.Unlock()
	for _, s := range stopped {
		s.stop()
	}
	return records
}

// dropSchedules ends a member's schedules in every process.
func (m *Manager) dropSchedules(ctx context.Context, name string) error {
	if err := m.syncSchedules(ctx); err != nil {
		return err
	}
	m.scheduling.Lock()
	defer m.scheduling.Unlock()
	return deleteAll(ctx, m.shelf.records, m.stopSchedules(func(s *scheduler) bool { return strings.EqualFold(s.Series.Member, name) }))
}

func (m *Manager) runSchedule(ctx context.Context, mem *member.Member, s *scheduler) {
	c := &claim{records: m.shelf.records, name: claimRecords + s.Series.id(), hooks: m.settings.Hooks}
	for ctx.Err() == nil {
		var wait time.Duration
		err := capture.CatchPanic(func() (err error) {
			wait, err = m.takeIfDue(ctx, mem, s.schedule, c)
			return err
		})
		if err != nil && ctx.Err() == nil {
			m.settings.Hub.Log.Error("scheduled snapshot has failed", "member", mem.Name, "error", err)
			wait = min(s.Every, maxRetry)
		}
		m.mu.Lock()
		s.err = err
		m.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

// takeIfDue takes the snapshot if it is due, and returns how long to wait. It asks the store, since
// another process may be taking the snapshot, have taken it, or have ended the schedule.
func (m *Manager) takeIfDue(ctx context.Context, mem *member.Member, s schedule, c *claim) (time.Duration, error) {
	name := scheduleRecords + s.Series.id()
	record, err := m.shelf.records.Get(ctx, name)
	if record == nil || err != nil {
		return s.Every, err
	}
	wait, err := m.untilDue(ctx, s)
	if wait > 0 || err != nil {
		return wait, err
	}
	held, err := c.hold(ctx, func(claimed map[string][]byte) error {
		if wait, err := m.untilDue(ctx, s); wait > 0 || err != nil {
			return err
		}
		snap, err := m.take(ctx, mem, copyOrder{schedule: s, origin: scheduled, expect: withRecord(claimed, name, record)})
		if err == nil {
			m.shelf.unpin(snap)
		}
		return err
	})
	if !held {
		return min(s.Every, c.life()/10), err
	}
	if errors.Is(err, store.ErrConflict) {
		return 0, nil
	}
	return 0, err
}

func (m *Manager) untilDue(ctx context.Context, s schedule) (time.Duration, error) {
	v, err := m.shelf.current(ctx)
	if err != nil {
		return 0, err
	}
	for _, last := range slices.Backward(v.all) {
		if !last.refreshed() && last.Series.Member == s.Series.Member && last.Series.id() == s.Series.id() {
			return min(time.Until(last.copiedAt().Add(s.Every)), s.Every), nil
		}
	}
	return 0, nil
}

// Schedules describes the schedules.
func (m *Manager) Schedules() (list []snapdef.Schedule) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.schedules {
		list = append(list, snapdef.Schedule{Member: s.Series.Member, Tables: s.Series.names(), Every: s.Every, Keep: s.Keep, Err: s.err})
	}
	slices.SortFunc(list, func(a, b snapdef.Schedule) int {
		return cmp.Or(cmp.Compare(a.Member, b.Member), cmp.Compare(a.Every, b.Every))
	})
	return list
}
