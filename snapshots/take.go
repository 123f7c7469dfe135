package snapshots

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/change"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/telemetry"
)

// widestLevel is the highest level of allowance, so that only memory bounds the fence of a copy.
const widestLevel = 3

// copyOrder says what to copy.
type copyOrder struct {
	schedule
	origin string
	// needed, if not nil, lists the only tables whose absence is an error.
	needed []schema.TableName
	asked  func(m *member.Member, rows int)
	// oldest, if not 0, is the earliest time of a copy that would be of use.
	oldest int64
	// expect holds records that must be unchanged for the snapshot to appear.
	expect map[string][]byte
}

// take copies a member's tables in one transaction. The result is pinned.
func (m *Manager) take(ctx context.Context, from *member.Member, o copyOrder) (snap *snapshot, err error) {
	began := time.Now()
	var spoiled []leftOut
	// A schema change during the copy is unlikely to come twice.
	for resets := 0; resets < 3; {
		snap, err = m.takeOnce(ctx, from, o, spoiled)
		if failed, ok := errors.AsType[*spoiledError](err); ok {
			spoiled = append(spoiled, failed.view)
		} else if errors.Is(err, capture.ErrReset) || errors.Is(err, capture.ErrBacklog) || errors.Is(err, member.ErrReplaced) {
			resets++
		} else {
			break
		}
	}
	m.tidy(ctx, from.Name)
	if err == nil {
		m.settings.Hub.Log.Info("snapshot is taken", "member", from.Name, "id", snap.ID, "origin", o.origin, "rows", snap.info().Rows, "took", time.Since(began))
		for _, out := range snap.LeftOut {
			m.settings.Hub.Log.Warn("snapshot lacks a view", "member", from.Name, "id", snap.ID, "view", out.Name, "reason", out.Why)
		}
	}
	return snap, err
}

func (m *Manager) takeOnce(ctx context.Context, from *member.Member, o copyOrder, spoiled []leftOut) (*snapshot, error) {
	if err := from.RequireDatabase("be copied to a snapshot"); err != nil {
		return nil, err
	}
	found, err := survey(ctx, from, o, spoiled)
	if err != nil {
		return nil, err
	}
	tables := found.tables
	var expected float64
	for _, t := range tables {
		expected += t.Rows
	}
	task, end := m.settings.Hub.Begin("snapshot", from.Name, expected)
	defer end()
	c := &copier{from: from, log: m.settings.Of(from), writer: m.shelf.newWriter(), asked: o.asked, task: task, oldest: o.oldest, memory: m.settings.Memory}
	c.writer.expect = o.expect
	defer c.writer.discard(ctx)
	c.manifest = manifest{Series: o.Series, Origin: o.origin, Weight: o.Weight}
	c.manifest.LeftOut = found.leftOut
	// A refresh for a query on a view does without history.
	if !o.History || len(tables) == 0 || o.needed != nil && slices.ContainsFunc(tables, isDerived) {
		if err := c.run(ctx, tables, found.views); err != nil {
			return nil, err
		}
		return c.writer.commit(ctx, c.manifest, nil, o.Keep)
	}

	if r, err := from.Replay(ctx, from.Pooled()); err != nil {
		return nil, err
	} else if r.Replica && !r.Guessed {
		return nil, from.Wrap(errors.New("it is a replica, whose history would date changes by when they were replayed: leave out history"))
	}
	t, err := m.useTrack(ctx, from, tables)
	if err != nil {
		return nil, err
	}
	defer m.leaveTrack(t)
	if c.tick, err = t.advance(ctx); err != nil {
		return nil, err
	}
	for i, w := range c.tick.watches {
		tables[i] = w.Table
	}
	if err := c.run(ctx, tables, found.views); err != nil {
		return nil, err
	}
	// Only a poll sees the changes that fire no trigger.
	if after, err := t.advance(ctx); err != nil {
		return nil, err
	} else if after.Epoch != c.tick.Epoch {
		return nil, from.Wrap(fmt.Errorf("%w: a table changed while it was copied", capture.ErrReset))
	}
	c.manifest.TakenAt, c.manifest.History = c.tick.Seen, &place{Track: t.id, Epoch: c.tick.Epoch, Tick: c.tick.Tick}
	return c.writer.commit(ctx, c.manifest, nil, o.Keep)
}

// describe looks up the named tables, in a fixed order.
func describe(ctx context.Context, m *member.Member, names, needed []schema.TableName) (tables []*schema.Table, err error) {
	for _, name := range newSeries(m.Name, slices.Concat(names, needed)).Tables {
		required := needed == nil || slices.ContainsFunc(needed, name.is)
		t, err := m.Describe(ctx, m.Pooled(), name.Schema, name.Name)
		switch {
		case errors.Is(err, member.ErrNoTable) && !required:
		case err != nil:
			return nil, err
		case t.Restricted:
			return nil, errRestricted(m, t)
		default:
			tables = append(tables, t)
		}
	}
	return tables, nil
}

func errRestricted(m *member.Member, t *schema.Table) error {
	return m.Wrap(fmt.Errorf("table %s is under row-level security, and is not copied: list the other tables", t.Name))
}

// copier is one attempt to copy a member.
type copier struct {
	from     *member.Member
	log      capture.Reader
	writer   *writer
	manifest manifest
	asked    func(m *member.Member, rows int)
	task     *telemetry.Task
	// tick, if not nil, is the state that the copy is scrubbed back to.
	tick *polledState
	// scrubbed is set once scrubbing has changed a table.
	scrubbed bool
	oldest   int64
	memory   *memory.Budget
}

// connect takes the connection to copy on. If that leads to a replica, connect dates the copy.
// Dating comes before copying, so the copy can only hold more than its date says.
func (c *copier) connect(ctx context.Context) (*sql.Conn, error) {
	v, err := c.writer.shelf.current(ctx)
	if err != nil {
		return nil, err
	}
	var r member.Replay
	conn, err := c.from.Take(ctx, func(conn *sql.Conn) (err error) {
		r, err = c.from.Replay(ctx, conn)
		return err
	})
	if err != nil || !r.Replica || c.tick != nil {
		return conn, err
	}
	c.manifest.TakenAt, c.manifest.Replica = v.replayedBy(c.from.Name, r)
	if c.manifest.TakenAt < c.oldest {
		conn.Close()
		return nil, fmt.Errorf("%w: %s, which is beyond max_age: raise max_age, or set mode = weak", ErrNoCut, c.manifest.Replica.Why)
	}
	return conn, nil
}

func (c *copier) run(ctx context.Context, tables, views []*schema.Table) error {
	conn, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	tx, err := c.from.Snapshot(ctx, conn)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := c.from.Hold(ctx, tx, tables); err != nil {
		return err
	}
	if c.manifest.Replica == nil {
		c.manifest.TakenAt = time.Now().UnixMicro()
	}
	for i, t := range tables {
		var fence capture.Fence
		if c.tick != nil {
			fence = c.log.Fence(c.tick.Position, []capture.Want{{Watch: c.tick.watches[i]}}, capture.AllowanceAt(widestLevel))
		}
		stored := storedTableOf(t)
		if _, err := c.copyTable(ctx, tx, &stored, t, fence, nil); err != nil {
			return fmt.Errorf("copying table %s: %w", t.Name, err)
		}
		c.manifest.Tables = append(c.manifest.Tables, stored)
	}
	if err := c.from.Verify(ctx, tx, tables); err != nil {
		return err
	}
	return c.copyViews(ctx, tx, views)
}

// copyTable copies one table, and returns how many rows it read. fence and limit may be nil.
func (c *copier) copyTable(ctx context.Context, tx *sql.Tx, stored *storedTable, t *schema.Table, fence capture.Fence, limit *expr.Expr) (n int, _ error) {
	all := &render.Select{From: []render.From{{Table: t}}, Limit: limit}
	for i, column := range t.Columns {
		all.Output = append(all.Output, expr.Column(i, column.Type))
	}
	q, err := c.from.Render(all)
	if err != nil {
		return n, err
	}
	work := c.memory.Statement()
	defer work.Close()
	// A batch is held by the driver, as vectors, encoded, and by the store.
	const copies, share, least, most = 4, 64, 32 << 10, 4 << 20
	batchBytes, charge := int(min(max(c.memory.Limit()/share, least), most)), work.For("a snapshot")
	if err := charge.Grow(copies * batchBytes); err != nil {
		return n, err
	}
	var logged *capture.FenceRows
	var branch member.Branch
	if fence != nil {
		logged = capture.NewFenceRows(fence, work)
		branch = logged
	}
	rows, err := q.Stream(ctx, tx, &expr.Env{Memory: work}, nil, branch)
	if err != nil {
		return n, err
	}
	defer rows.Close()
	rows.LimitBatches(batchBytes)
	for {
		b, err := rows.Next()
		if err != nil {
			return n, err
		}
		if b == nil {
			break
		}
		// One row may be larger than a batch should be.
		if err := charge.Grow(max(0, copies*b.TextBytes()-charge.Bytes())); err != nil {
			return n, err
		}
		if err := c.writer.add(ctx, stored, b); err != nil {
			return n, err
		}
		n += b.N
		c.task.Rows.Add(int64(b.N))
	}
	if c.asked != nil {
		c.asked(c.from, n)
	}
	if fence == nil {
		return n, nil
	}
	deltas, err := fence.Deltas(logged.Entries(), nil)
	if err != nil || deltas[0].Reset != nil {
		return n, c.from.Wrap(errors.Join(err, capture.ResetOf(deltas)))
	}
	before, after, err := change.Net(t, allColumns(t), deltas[0])
	if err != nil {
		return n, c.from.Wrap(err)
	}
	c.scrubbed = c.scrubbed || before.N+after.N > 0
	return n, c.writer.exchange(ctx, stored, t, after, before)
}
