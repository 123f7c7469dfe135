package snapshots

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/change"
	"github.com/mediator/mediator/internal/columnar"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// errStale says that the snapshots from which a cut was picked have changed since.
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
		if name := schema.TableName(stored.tableName); !l.track.covers(name) {
			next.leaveOut(name, historyLacksViews)
		}
	}
	next.History = &place{Track: l.track.id, Epoch: l.epoch, Tick: to.number}
	tables := make([]*schema.Table, len(next.Tables))
	for i := range tables {
		tables[i] = next.Tables[i].describe(base.Series.Member)
	}
	from := base.History.Tick
	ticks := slices.Clone(l.history.between(min(from, to.number), max(from, to.number)))
	if to.number < from {
		slices.Reverse(ticks)
	}
	w := m.shelf.newWriter()
	defer w.discard(ctx)
	for len(ticks) > 0 {
		work := m.settings.Memory.Statement()
		changes, n, err := l.track.changes(ctx, ticks, tables, work)
		for i := 0; i < len(tables) && err == nil; i++ {
			var removed, added *value.Batch
			removed, added, err = change.Net(tables[i], allColumns(tables[i]), changes[i])
			if to.number < from {
				removed, added = added, removed
			}
			if err == nil {
				err = w.exchange(ctx, &next.Tables[i], tables[i], removed, added)
			}
		}
		work.Close()
		if errors.Is(err, errStale) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("rolling snapshot %d of %s: %w", base.ID, base.Series.Member, err)
		}
		ticks = ticks[n:]
	}
	defer m.tidy(ctx, base.Series.Member)
	return w.commit(ctx, next, base, 0)
}

// changes reads, for each of the track's tables, the changes of the first n ticks. It takes as many
// ticks as fit its share of memory.
func (t *track) changes(ctx context.Context, ticks []tick, tables []*schema.Table, work *memory.Account) (_ []capture.Delta, n int, _ error) {
	const share, most = 8, 64 << 20
	var kinds []value.Kind
	for _, table := range tables {
		for _, c := range slices.Repeat(table.Columns, 2) {
			kinds = append(kinds, c.Type.Kind)
		}
	}
	changes := make([]capture.Delta, len(tables))
	for ; n < len(ticks) && work.Held() < min(t.settings.Memory.Limit()/share, most); n++ {
		name := ticks[n].record(t.id)
		record, err := t.records.Get(ctx, name)
		if err != nil {
			return nil, 0, err
		}
		if record == nil {
			return nil, 0, errStale
		}
		vectors, err := columnar.Decode(record, kinds...)
		if err != nil {
			return nil, 0, fmt.Errorf("%w: %s", err, name)
		}
		for i, table := range tables {
			width, before := len(table.Columns), len(changes[i].Changes)
			went, came := &value.Batch{N: vectors[0].Len(), Cols: vectors[:width]}, &value.Batch{N: vectors[width].Len(), Cols: vectors[width : 2*width]}
			for row := range went.N {
				changes[i].Changes = append(changes[i].Changes, capture.Change{Old: went.Row(row)})
			}
			for row := range came.N {
				changes[i].Changes = append(changes[i].Changes, capture.Change{New: came.Row(row)})
			}
			bytes := 0
			for _, c := range changes[i].Changes[before:] {
				bytes += value.RowBytes(c.Old) + value.RowBytes(c.New)
			}
			if err := work.Grow("the changes that a snapshot is rolled by", bytes); err != nil {
				return nil, 0, err
			}
			vectors = vectors[2*width:]
		}
	}
	return changes, n, nil
}
