package snapshots

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/store"
)

const (
	// abandonedAfter is how long a writer may be silent before it counts as dead.
	abandonedAfter = 15 * time.Minute
	// sharedGrace is the shelf's grace if the store is on a server.
	sharedGrace = 10 * time.Minute
	// These keep each transaction of a sweep short.
	fewestDeletes, mostDeletes = 2, 1000
	editTime                   = 250 * time.Millisecond
)

// sweep deletes the chunks that nothing needs. A chunk passes from its writer to a manifest in one
// step. So sweep lists the chunks first, then the writers, and then the manifests.
func (s *shelf) sweep(ctx context.Context) error {
	names, err := s.records.Names(ctx, chunkRecords, "")
	if err != nil {
		return err
	}
	needed, err := s.liveWriters(ctx)
	if err != nil {
		return err
	}
	if _, err := s.current(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	snapshots := slices.AppendSeq(slices.Clone(s.view.all), maps.Keys(s.pins))
	s.mu.Unlock()
	for _, snap := range snapshots {
		for _, t := range snap.Tables {
			for _, c := range t.Chunks {
				needed[c.ID] = true
			}
		}
	}
	return deleteAll(ctx, s.records, s.pastGrace(slices.DeleteFunc(names, func(name string) bool {
		return needed[chunkOf(name)] || needed[path.Dir(chunkOf(name))]
	})))
}

func chunkOf(record string) string { return path.Dir(strings.TrimPrefix(record, chunkRecords)) }

// pastGrace returns those of the unneeded records that have been unneeded for long enough.
func (s *shelf) pastGrace(records []string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier, now := s.unneeded, time.Now()
	s.unneeded = map[string]time.Time{}
	return slices.DeleteFunc(records, func(name string) bool {
		since := cmp.Or(earlier[chunkOf(name)], now)
		s.unneeded[chunkOf(name)] = since
		return now.Sub(since) < s.grace
	})
}

// untilSweep is how long the next sweep can wait, if nothing is dropped meanwhile.
func (s *shelf) untilSweep() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.grace > 0 && len(s.unneeded) > 0 {
		return s.grace
	}
	return abandonedAfter
}

// deleteAll deletes records in several edits. It starts with few in each, since large records take
// long to free. After each editTime it pauses, to let other processes write.
func deleteAll(ctx context.Context, records store.Records, names []string) error {
	for count, paused := fewestDeletes, time.Now(); len(names) > 0; {
		if time.Since(paused) > editTime {
			time.Sleep(store.Pause)
			paused = time.Now()
		}
		began, some := time.Now(), names[:min(count, len(names))]
		if err := records.Apply(ctx, store.Edit{Delete: some}); err != nil {
			return err
		}
		names = names[len(some):]
		if time.Since(began) < editTime/2 {
			count = min(2*count, mostDeletes)
		} else {
			count = max(count/2, fewestDeletes)
		}
	}
	return nil
}

// liveWriters returns the ids of writers at work. It deletes the records of the
// others, which then cannot finish.
func (s *shelf) liveWriters(ctx context.Context) (map[string]bool, error) {
	names, err := s.records.Names(ctx, writerRecords, "")
	if err != nil {
		return nil, err
	}
	live := map[string]bool{}
	for _, name := range names {
		record, err := s.records.Get(ctx, name)
		if err != nil {
			return nil, err
		}
		wrote, err := decode[int64](name, record)
		if record != nil && (err != nil || time.Since(time.UnixMicro(wrote)) > abandonedAfter) {
			err := s.records.Apply(ctx, store.Edit{Expect: map[string][]byte{name: record}, Delete: []string{name}})
			if err == nil {
				continue
			}
			if !errors.Is(err, store.ErrConflict) {
				return nil, err
			}
		}
		live[strings.TrimPrefix(name, writerRecords)] = true
	}
	return live, nil
}
