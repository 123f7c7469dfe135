package snapshots

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/store"
)

// shelf is the snapshots in a store. A snapshot appears when its manifest is written, after all its
// chunks, and goes when the manifest is deleted. Chunks that no manifest, writer or running query
// needs are swept up later.
type shelf struct {
	records store.Records
	// members maps names in lower case to the members of this sql.DB.
	members map[string]*member.Member
	cache   cache
	// loading is held while the store is read into a new view.
	loading sync.Mutex
	// sweepDue is signalled when there may be chunks to sweep.
	sweepDue chan struct{}
	// grace is how long chunks outlast their snapshots, for the queries of other processes.
	grace time.Duration

	mu   sync.Mutex
	view *view
	pins map[*snapshot]int
	// unneeded says since when sweeps have found each chunk unneeded.
	unneeded map[string]time.Time
}

// view is the snapshots at one version of the store.
type view struct {
	head []byte
	// all is in order of ID, and fixed.
	all []*snapshot
	// graphs caches the candidates of each set of needs.
	graphs sync.Map
	// holdings lists the tables in each member's snapshots.
	holdings func() map[string]holding
}

type holding struct {
	tables []schema.TableName
	// whole is set if a snapshot took all of the member's tables.
	whole bool
}

// snapshot is a manifest with what is derived from it.
type snapshot struct {
	manifest
	shelf  *shelf
	stored []byte
}

// current returns the view, after taking in what any process has changed.
func (s *shelf) current(ctx context.Context) (*view, error) {
	if v, _, err := s.unchanged(ctx); v != nil || err != nil {
		return v, err
	}
	s.loading.Lock()
	defer s.loading.Unlock()
	v, head, err := s.unchanged(ctx)
	if v != nil || err != nil {
		return v, err
	}
	if v, err = s.load(ctx, head); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.view = v
	return v, nil
}

func (s *shelf) last() *view {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.view
}

func (s *shelf) unchanged(ctx context.Context) (*view, []byte, error) {
	head, err := s.records.Get(ctx, headRecord)
	if v := s.last(); err == nil && v != nil && bytes.Equal(v.head, head) {
		return v, head, nil
	}
	return nil, head, err
}

func (s *shelf) load(ctx context.Context, head []byte) (*view, error) {
	names, err := s.records.Names(ctx, snapshotRecords, "")
	if err != nil {
		return nil, err
	}
	known := map[string]*snapshot{}
	if old := s.last(); old != nil {
		for _, snap := range old.all {
			known[snap.record()] = snap
		}
	}
	v := &view{head: head}
	v.holdings = sync.OnceValue(v.listHoldings)
	for _, name := range names {
		snap := known[name]
		if snap == nil {
			snap = &snapshot{shelf: s}
			if snap.stored, err = s.records.Get(ctx, name); err == nil {
				snap.manifest, err = decode[manifest](name, snap.stored)
			}
			if err != nil {
				return nil, err
			}
			if m := s.members[strings.ToLower(snap.Series.Member)]; m != nil {
				snap.Series.Member = m.Name
			}
		}
		if snap.stored != nil {
			v.all = append(v.all, snap)
		}
	}
	return v, nil
}

func (v *view) listHoldings() map[string]holding {
	all := map[string]holding{}
	for _, snap := range slices.Backward(v.all) {
		h := all[snap.Series.Member]
		for _, t := range snap.Tables {
			if !slices.ContainsFunc(h.tables, t.is) {
				h.tables = append(h.tables, schema.TableName(t.tableName))
			}
		}
		h.whole = h.whole || snap.Series.Tables == nil
		all[snap.Series.Member] = h
	}
	return all
}

func (v *view) find(id int64) *snapshot {
	at, found := slices.BinarySearchFunc(v.all, id, func(s *snapshot, id int64) int { return int(s.ID - id) })
	if !found {
		return nil
	}
	return v.all[at]
}

// change applies an edit of the manifests, and returns the view afterwards. It calls edit again if
// another writer comes first.
func (s *shelf) change(ctx context.Context, edit func(*view, *head) store.Edit) (*view, error) {
	for {
		v, err := s.current(ctx)
		if err != nil {
			return nil, err
		}
		h, err := decode[head](headRecord, v.head)
		if err != nil {
			return nil, err
		}
		e := edit(v, &h)
		h.Version++
		e.Expect, e.Put = withRecord(e.Expect, headRecord, v.head), withRecord(e.Put, headRecord, encode(h))
		if err = s.records.Apply(ctx, e); err == nil {
			return s.current(context.WithoutCancel(ctx))
		}
		if same, _, _ := s.unchanged(ctx); !errors.Is(err, store.ErrConflict) || same == v {
			return nil, err
		}
	}
}

func withRecord(records map[string][]byte, name string, value []byte) map[string][]byte {
	out := map[string][]byte{name: value}
	maps.Copy(out, records)
	return out
}

// pin keeps snap's chunks until unpin. It fails if snap has been dropped.
func (s *shelf) pin(snap *snapshot) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.view.find(snap.ID) == nil {
		return false
	}
	s.pins[snap]++
	return true
}

func (s *shelf) unpin(snap *snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pins[snap]--; s.pins[snap] > 0 {
		return
	}
	delete(s.pins, snap)
	if s.view.find(snap.ID) == nil {
		s.askForSweep()
	}
}

func (s *shelf) askForSweep() {
	select {
	case s.sweepDue <- struct{}{}:
	default:
	}
}
