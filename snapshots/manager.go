package snapshots

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/snapdef"
	"github.com/mediator/mediator/internal/store"
)

// Manager keeps the snapshots of one sql.DB, with their schedules and histories.
type Manager struct {
	shelf    *shelf
	settings capture.Settings
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup
	// refreshing admits one refresh at a time for each member, so that queries share a refresh.
	refreshing map[string]*semaphore.Weighted
	// tidying is held while tracks are started or chosen for removal, and never while we wait for a
	// member. It guards removing, whose channels close once their track is removed.
	tidying  sync.Mutex
	removing map[*track]chan struct{}
	// scheduling is held while schedules are changed, here and in the store.
	scheduling sync.Mutex
	// synced is the view that Sync last acted on.
	synced *view

	mu        sync.Mutex
	tracks    map[string]*track
	schedules map[string]*scheduler
}

// NewManager resumes the schedules and histories in records.
func NewManager(ctx context.Context, records store.Records, members []*member.Member, s capture.Settings, budget *memory.Budget, cacheRoom int64) (*Manager, error) {
	m := &Manager{
		shelf:    &shelf{records: records, members: map[string]*member.Member{}, pins: map[*snapshot]int{}, sweepDue: make(chan struct{}, 1)},
		settings: s, refreshing: map[string]*semaphore.Weighted{}, tracks: map[string]*track{}, schedules: map[string]*scheduler{},
		removing: map[*track]chan struct{}{},
	}
	m.shelf.cache = newCache(budget, cacheRoom)
	for _, mem := range members {
		m.shelf.members[strings.ToLower(mem.Name)] = mem
		m.refreshing[mem.Name] = semaphore.NewWeighted(1)
	}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	if s.Idle {
		m.cancel()
	}
	m.synced = &view{}
	if s.Shared {
		m.shelf.grace = sharedGrace
	}
	err := resume(ctx, m, trackRecords, func(mem *member.Member, t trackState) error {
		_, err := m.startTrack(ctx, mem, t.Series)
		return err
	})
	if err == nil {
		err = m.syncSchedules(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	if !s.Idle {
		m.running.Go(m.sweepLoop)
	}
	return m, nil
}

// resume calls start for each stored record of a kind whose member is in the DSN.
func resume[T any](ctx context.Context, m *Manager, prefix string, start func(*member.Member, T) error) error {
	names, err := m.shelf.records.Names(ctx, prefix, "")
	if err != nil {
		return err
	}
	for _, name := range names {
		record, err := m.shelf.records.Get(ctx, name)
		if err != nil {
			return err
		} else if record == nil {
			continue // Another process has just deleted it.
		}
		owner, errOwner := decode[struct{ Series series }](name, record)
		decoded, err := decode[T](name, record)
		if mem := m.shelf.members[strings.ToLower(owner.Series.Member)]; mem != nil && err == nil {
			err = start(mem, decoded)
		}
		if err := errors.Join(errOwner, err); err != nil {
			return err
		}
	}
	return nil
}

// sweepLoop sweeps after a crash, and when a dropped snapshot's last query ends.
func (m *Manager) sweepLoop() {
	for {
		// What cannot be swept now only takes space until the next time.
		_ = capture.CatchPanic(func() error { return m.shelf.sweep(m.ctx) })
		select {
		case <-m.ctx.Done():
			return
		case <-m.shelf.sweepDue:
		case <-time.After(m.shelf.untilSweep()):
		}
	}
}

// Close stops all work. Unless the settings say to keep capture, it is released.
func (m *Manager) Close() error {
	m.mu.Lock()
	m.cancel()
	m.mu.Unlock()
	m.running.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), capture.ReleaseTimeout)
	defer cancel()
	var errs []error
	for _, t := range m.allTracks() {
		switch {
		case m.settings.Idle:
		case m.settings.KeepCapture:
			errs = append(errs, t.stopAndSave(ctx))
		default:
			errs = append(errs, t.remove(ctx))
		}
	}
	return errors.Join(errs...)
}

// spawnLocked runs work until stop is called or the Manager closes. The caller holds m.mu.
func (m *Manager) spawnLocked(work func(context.Context)) (stop func()) {
	if m.ctx.Err() != nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(m.ctx)
	done := make(chan struct{})
	m.running.Go(func() {
		defer close(done)
		work(ctx)
	})
	return func() {
		cancel()
		<-done
	}
}

// Create takes a snapshot, and sets its schedule if it has one.
func (m *Manager) Create(ctx context.Context, r snapdef.Request, asked func(*member.Member, int)) (snapdef.Info, error) {
	s := schedule{Series: newSeries(r.Member.Name, r.Tables), Every: r.Every, Keep: r.Keep, Weight: r.Weight, History: r.History}
	snap, err := m.take(ctx, r.Member, copyOrder{schedule: s, origin: created, asked: asked})
	if err != nil {
		return snapdef.Info{}, err
	}
	m.shelf.unpin(snap)
	if s.Every > 0 {
		m.scheduling.Lock()
		defer m.scheduling.Unlock()
		if err := m.shelf.records.Apply(ctx, store.Edit{Put: map[string][]byte{scheduleRecords + s.Series.id(): encode(s)}}); err != nil {
			return snapdef.Info{}, fmt.Errorf("snapshot %d is taken, but not scheduled: %w", snap.ID, err)
		}
		m.startSchedule(r.Member, s)
	}
	return snap.info(), nil
}

// Drop drops one snapshot. Queries that are reading it go on.
func (m *Manager) Drop(ctx context.Context, id int64) error {
	n, err := m.drop(ctx, func(s *snapshot) bool { return s.ID == id })
	if err == nil && n == 0 {
		return fmt.Errorf("there is no snapshot %d: mediator.snapshots lists them", id)
	}
	return err
}

// DropAll drops a member's snapshots and schedules, and returns how many snapshots.
func (m *Manager) DropAll(ctx context.Context, name string) (int, error) {
	if err := m.dropSchedules(ctx, name); err != nil {
		return 0, err
	}
	return m.drop(ctx, func(s *snapshot) bool { return strings.EqualFold(s.Series.Member, name) })
}

func (m *Manager) drop(ctx context.Context, chosen func(*snapshot) bool) (n int, err error) {
	var members []string
	_, err = m.shelf.change(ctx, func(v *view, _ *head) store.Edit {
		e := store.Edit{}
		for _, s := range v.all {
			if chosen(s) {
				e.Delete, members = append(e.Delete, s.record()), append(members, s.Series.Member)
			}
		}
		n = len(e.Delete)
		return e
	})
	if err != nil {
		return 0, err
	}
	defer m.shelf.askForSweep() // The sweep loop then comes back when the grace has passed.
	return n, errors.Join(m.removeUnusedTracks(ctx, members...), m.shelf.sweep(ctx))
}

// tidy cleans up after an attempt to make a snapshot of a member. A failure costs only space.
func (m *Manager) tidy(ctx context.Context, of string) {
	_ = m.removeUnusedTracks(ctx, of)
	m.shelf.askForSweep()
}

// List describes the snapshots, in order of ID.
func (m *Manager) List(ctx context.Context) ([]snapdef.Info, error) {
	v, err := m.shelf.current(ctx)
	if err != nil {
		return nil, err
	}
	list := make([]snapdef.Info, len(v.all))
	for i, s := range v.all {
		list[i] = s.info()
	}
	return list, nil
}

// Holdings returns a function that lists the tables in a member's snapshots. The function also
// reports whether one of those snapshots took all of the member's tables.
func (m *Manager) Holdings(ctx context.Context) (func(*member.Member) ([]schema.TableName, bool), error) {
	v, err := m.shelf.current(ctx)
	if err != nil {
		return nil, err
	}
	return func(mem *member.Member) ([]schema.TableName, bool) {
		h := v.holdings()[mem.Name]
		return h.tables, h.whole
	}, nil
}

func (m *Manager) allTracks() []*track {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Values(m.tracks), func(a, b *track) int { return strings.Compare(a.id, b.id) })
}
