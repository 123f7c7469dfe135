package scrub

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/store"
)

// Manager runs the join indexes of one sql.DB.
type Manager struct {
	settings capture.Settings
	// records hold the checkpoints, if capture is kept.
	records store.Records
	memory  *memory.Budget
	// changed is called when an index's Definition comes, changes or goes.
	changed func()
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	// backlogs admits one index at a time to apply a backlog, so that memory is needed for only
	// one.
	backlogs *semaphore.Weighted

	mu      sync.Mutex
	indexes map[string]*index
}

// NewManager returns a Manager with no indexes, which does nothing yet.
func NewManager(s capture.Settings, records store.Records, budget *memory.Budget, changed func()) *Manager {
	ctx, cancel := context.WithCancel(context.Background())
	return &Manager{
		settings: s, records: records, memory: budget, changed: changed, ctx: ctx, cancel: cancel,
		indexes: map[string]*index{}, backlogs: semaphore.NewWeighted(1),
	}
}

// Start adds an index, in place of any of that name, and returns at once. The index is loaded from
// its checkpoint, or else built from its members, in the background and for as long as that takes.
func (m *Manager) Start(name string, define indexdef.Definer) {
	m.add(name, define, m.settings.KeepCapture)
}

func (m *Manager) add(name string, define indexdef.Definer, resume bool) *index {
	ix := newIndex(m, name, define)
	ix.inherited = resume
	m.mu.Lock()
	old := m.indexes[name]
	m.indexes[name] = ix
	m.mu.Unlock()
	ix.mayResume.Store(resume)
	if old != nil {
		old.stop()
		ix.leased = old.leased
	}
	ix.start()
	return ix
}

// Create adds an index and returns once it is usable. If that fails, nothing
// of it remains.
func (m *Manager) Create(ctx context.Context, name string, define indexdef.Definer) error {
	if err := m.add(name, define, false).settled(ctx); err != nil {
		return errors.Join(err, m.Drop(context.WithoutCancel(ctx), name))
	}
	return nil
}

// Drop removes an index and releases its capture. The index is gone even when
// a member cannot be reached; its lease there then runs out.
func (m *Manager) Drop(ctx context.Context, name string) error {
	m.mu.Lock()
	ix := m.indexes[name]
	delete(m.indexes, name)
	m.mu.Unlock()
	if ix == nil {
		return nil
	}
	ix.stop()
	m.changed()
	ix.findInheritedLeases(ctx)
	return errors.Join(ix.release(ctx, nil), deleteRecords(ctx, m.records, checkpointRecord(name)))
}

// Refresh builds an index again, and returns once it is usable.
func (m *Manager) Refresh(ctx context.Context, name string) error {
	ix := m.lookup(name)
	if ix == nil {
		return errDropped
	}
	ix.stop()
	ix.mayResume.Store(false)
	ix.start()
	return ix.settled(ctx)
}

// Settle waits until the named index is usable, or has tried once more and failed.
func (m *Manager) Settle(ctx context.Context, name string) error {
	ix := m.lookup(name)
	if ix == nil {
		return errDropped
	}
	return ix.settled(ctx)
}

// Lifted calls run, which changes the schema of mem. If triggers would stand in its way, it first
// takes them off the tables for which changes is true.
func (m *Manager) Lifted(ctx context.Context, mem *member.Member, changes func(schema.TableName) bool, run func() error) error {
	for _, ix := range m.all() {
		def := ix.state.Load().def
		if def == nil || !m.settings.Of(mem).BlocksDDL() ||
			!slices.ContainsFunc(def.Relations, func(r indexdef.Relation) bool { return r.Member == mem && changes(r.Table.TableName) }) {
			continue
		}
		ix.stop()
		defer ix.start()
		if err := ix.release(ctx, func(other *member.Member) bool { return other != mem }); err != nil {
			return err
		}
	}
	return run()
}

// Status describes the indexes, by name.
func (m *Manager) Status() []indexdef.Status {
	var list []indexdef.Status
	for _, ix := range m.all() {
		list = append(list, ix.status())
	}
	return list
}

// Touch notes that someone looks at the indexes, so that polls keep their pace.
func (m *Manager) Touch() {
	for _, ix := range m.all() {
		if b := ix.state.Load().build; b != nil {
			b.touch()
		}
	}
}

// Close stops all work. If the settings say to keep capture, each index gets a
// last checkpoint. Otherwise the followers release it as they close.
func (m *Manager) Close() error {
	m.mu.Lock()
	m.cancel()
	m.mu.Unlock()
	m.running.Wait()
	for _, ix := range m.all() {
		last := ix.state.Load()
		ix.stop()
		if m.settings.KeepCapture && last.build != nil {
			// Without a checkpoint the next start only takes longer.
			if err := last.build.checkpoint(context.Background(), last, 0); err != nil {
				ix.log().Warn("join index has no new checkpoint", "error", err)
			}
		}
	}
	return nil
}

func (m *Manager) lookup(name string) *index {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.indexes[name]
}

func (m *Manager) all() []*index {
	m.mu.Lock()
	defer m.mu.Unlock()
	var list []*index
	for _, name := range slices.Sorted(maps.Keys(m.indexes)) {
		list = append(list, m.indexes[name])
	}
	return list
}

var errDropped = errors.New("the join index was dropped")
