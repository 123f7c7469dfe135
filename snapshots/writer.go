package snapshots

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/mediator/mediator/internal/change"
	"github.com/mediator/mediator/internal/columnar"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/value"
)

const (
	// flushBytes bounds what a writer holds in memory.
	flushBytes = 1 << 20
	// keepRefreshed is how many of a series' refreshed snapshots are kept.
	keepRefreshed = 16
)

// writer stores the chunks of one new snapshot. Its record keeps them from
// being swept until the manifest takes over.
type writer struct {
	shelf  *shelf
	id     string
	chunks int
	// record is the writer's own record, as it was last stored.
	record  []byte
	pending map[string][]byte
	bytes   int
	flushed time.Time
	// expect holds further records that its commit depends on.
	expect map[string][]byte
}

func (s *shelf) newWriter() *writer {
	return &writer{shelf: s, id: rand.Text()[:16], pending: map[string][]byte{}, flushed: time.Now()}
}

// add appends rows to a table as one chunk.
func (w *writer) add(ctx context.Context, t *storedTable, rows *value.Batch) error {
	if rows.N == 0 {
		return nil
	}
	w.chunks++
	c := chunk{ID: w.id + "/" + strconv.Itoa(w.chunks), Rows: rows.N}
	put := func(p piece, record []byte) { w.pending[p.record()], c.Bytes = record, c.Bytes+len(record) }
	for i, col := range rows.Cols {
		put(piece{c.ID, i, vectorPart}, columnar.Encode(col))
		if t.summarized(i) {
			put(piece{c.ID, i, summaryPart}, columnar.Summarize(col))
		}
	}
	t.Chunks = append(t.Chunks, c)
	if w.bytes += c.Bytes; w.bytes < flushBytes && time.Since(w.flushed) < abandonedAfter/10 {
		return nil
	}
	return w.flush(ctx)
}

func (w *writer) flush(ctx context.Context) error {
	if len(w.pending) == 0 {
		return nil
	}
	name, now := writerRecords+w.id, encode(time.Now().UnixMicro())
	w.pending[name] = now
	if err := w.shelf.records.Apply(ctx, store.Edit{Expect: map[string][]byte{name: w.record}, Put: w.pending}); err != nil {
		return err
	}
	w.record, w.pending, w.bytes, w.flushed = now, map[string][]byte{}, 0, time.Now()
	return nil
}

// exchange takes rows out of a table and puts others in. Only the chunks that
// may hold one of their keys are read, and only those that change are written.
func (w *writer) exchange(ctx context.Context, stored *storedTable, t *schema.Table, removed, added *value.Batch) error {
	if removed.N+added.N == 0 {
		return nil
	}
	if err := w.flush(ctx); err != nil {
		return err
	}
	r, keys := w.shelf.reader(ctx, stored, t), value.Concat([]*value.Batch{removed.Pick(t.Key[:1]), added.Pick(t.Key[:1])})
	byKey := sieve{column: t.Key[0], probes: probesOf(t.Columns[t.Key[0]].Type, keys.N, keys.Cols[0].Get)}
	nulls := slices.Contains(keys.Cols[0].Nulls, true)
	undo, old := change.NewUndo(t, t.Key, removed, added), stored.Chunks
	stored.Chunks = nil
	for i, c := range old {
		// A short last chunk takes in the new rows, so that rolls do not leave many tiny chunks.
		filling := i == len(old)-1 && added.N > 0 && c.Rows < value.BatchRows/2
		var rows *value.Batch
		d, err := r.piece(c, byKey.column, summaryPart)
		if err == nil && (filling || nulls || byKey.passes(d.summary)) {
			rows, err = r.chunk(c)
		}
		if err == nil && rows != nil {
			rows, err = undo.Keep(rows)
		}
		switch {
		case err != nil:
			return err
		case filling:
			added = value.Concat([]*value.Batch{rows, added})
		case rows == nil || rows.N == c.Rows:
			stored.Chunks = append(stored.Chunks, c)
		default:
			if err := w.add(ctx, stored, rows); err != nil {
				return err
			}
		}
	}
	for from := 0; from < added.N; from += value.BatchRows {
		if err := w.add(ctx, stored, added.Slice(from, min(from+value.BatchRows, added.N))); err != nil {
			return err
		}
	}
	return undo.Finish()
}

// commit publishes m. If m shares chunks with a base, that base must still be there. commit drops
// all but the newest keep snapshots of m's series and kind, which is refreshed or not. The result
// is pinned.
func (w *writer) commit(ctx context.Context, m manifest, base *snapshot, keep int) (*snapshot, error) {
	name, series := writerRecords+w.id, m.Series.id()
	if m.refreshed() {
		keep = keepRefreshed
	}
	v, err := w.shelf.change(ctx, func(v *view, h *head) store.Edit {
		h.LastID++
		m.ID = h.LastID
		e := store.Edit{Expect: withRecord(w.expect, name, w.record), Put: withRecord(w.pending, m.record(), encode(m)), Delete: []string{name}}
		if base != nil {
			e.Expect[base.record()] = base.stored
		}
		kept := 1
		for _, old := range slices.Backward(v.all) {
			if keep > 0 && old.Series.Member == m.Series.Member && old.refreshed() == m.refreshed() && old.Series.id() == series {
				if kept++; kept > keep {
					e.Delete = append(e.Delete, old.record())
				}
			}
		}
		return e
	})
	if err != nil {
		return nil, err
	}
	w.record = nil
	if snap := v.find(m.ID); snap != nil && w.shelf.pin(snap) {
		return snap, nil
	}
	return nil, errDropped
}

var errDropped = errors.New("the snapshot was dropped while it was being made")

func (m *manifest) refreshed() bool { return m.Origin != created && m.Origin != scheduled }

// discard removes what an unfinished writer has stored. If the disk is too full
// even for that, a later sweep does it.
func (w *writer) discard(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	if w.record != nil && w.shelf.records.Apply(ctx, store.Edit{Delete: []string{writerRecords + w.id}}) == nil {
		_ = w.shelf.sweep(ctx)
	}
}
