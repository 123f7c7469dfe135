package snapshots

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/change"
	"github.com/mediator/mediator/internal/columnar"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/value"
)

// errStale says that what a cut was picked from has changed since.
var errStale = errors.New("the snapshots changed while a cut was being made")

// lineage is the snapshots of one unbroken history.
type lineage struct {
	track     *track
	history   *history
	epoch     int64
	snapshots []*snapshot
}

// at returns the tick for t, if the lineage can be rolled to it.
func (l *lineage) at(t time.Time) (tick, bool) {
	found, ok := l.history.at(t.UnixMicro(), l.track.gap())
	return found, ok && found.epoch == l.epoch
}

// roll makes the snapshot of time t from the one that is fewest ticks away.
// The result is pinned.
func (m *Manager) roll(ctx context.Context, l *lineage, t time.Time, kind Refresh) (*snapshot, error) {
	to, _ := l.at(t)
	away := func(s *snapshot) int64 { return max(s.History.Tick-to.number, to.number-s.History.Tick) }
	base := slices.MinFunc(l.snapshots, func(a, b *snapshot) int { return int(away(a) - away(b)) })
	if !m.shelf.pin(base) {
		return nil, errStale
	}
	defer m.shelf.unpin(base)

	next := base.manifest
	next.TakenAt, next.Origin, next.Tables = t.UnixMicro(), string(kind), slices.Clone(base.Tables)
	for _, stored := range base.Tables {
		if name := member.TableName(stored.tableName); !l.track.covers(name) {
			next.leaveOut(name, historyLacksViews)
		}
	}
	next.History = &place{Track: l.track.id, Epoch: l.epoch, Tick: to.number}
	tables := make([]*member.Table, len(next.Tables))
	for i := range tables {
		tables[i] = next.Tables[i].describe(base.Series.Member)
	}
	from := base.History.Tick
	changes, err := l.track.changes(ctx, l.history.between(min(from, to.number), max(from, to.number)), tables)
	if err != nil {
		return nil, err
	}
	w := m.shelf.newWriter()
	defer w.discard(ctx)
	for i, table := range tables {
		removed, added, err := change.Net(changes[i], table, allColumns(table))
		if to.number < from {
			removed, added = added, removed
		}
		if err == nil {
			err = w.exchange(ctx, &next.Tables[i], table, removed, added)
		}
		if err != nil {
			return nil, fmt.Errorf("rolling snapshot %d of %s: %w", base.ID, base.Series.Member, err)
		}
	}
	defer m.tidy(ctx, base.Series.Member)
	return w.commit(ctx, next, base, 0)
}

// changes reads the changes of ticks, for each of the track's tables.
func (t *track) changes(ctx context.Context, ticks []tick, tables []*member.Table) ([][]member.Change, error) {
	var kinds []value.Kind
	for _, table := range tables {
		for _, c := range slices.Repeat(table.Columns, 2) {
			kinds = append(kinds, c.Type.Kind)
		}
	}
	changes := make([][]member.Change, len(tables))
	for _, at := range ticks {
		record, err := t.records.Get(ctx, at.record(t.id))
		if err != nil {
			return nil, err
		}
		if record == nil {
			return nil, errStale
		}
		vectors, err := columnar.Decode(record, kinds...)
		if err != nil {
			return nil, fmt.Errorf("%w: %s", err, at.record(t.id))
		}
		for i, table := range tables {
			n := len(table.Columns)
			went, came := &value.Batch{N: vectors[0].Len(), Cols: vectors[:n]}, &value.Batch{N: vectors[n].Len(), Cols: vectors[n : 2*n]}
			for row := range went.N {
				changes[i] = append(changes[i], member.Change{Old: went.Row(row)})
			}
			for row := range came.N {
				changes[i] = append(changes[i], member.Change{New: came.Row(row)})
			}
			vectors = vectors[2*n:]
		}
	}
	return changes, nil
}
