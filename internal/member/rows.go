package member

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/value"
)

// Run sends one statement. keys is one chunk from Split, or nil for no key
// condition, and fence may be nil.
func (q *Query) Run(ctx context.Context, on Querier, env *expr.Env, keys *value.Batch, fence Fence) (*Rows, error) {
	if err := q.m.CheckSettings(ctx, on); err != nil {
		return nil, err
	}
	var rows *Rows
	err := errUnprepared
	if q.preparesLookup(keys) {
		rows, err = q.lookUp(ctx, on, env, keys, fence)
	}
	if errors.Is(err, errUnprepared) {
		r := q.renderer(env)
		rows, err = q.send(ctx, on, r, q.write(r, q.matching(r, keys), fence), fence != nil)
	}
	if err != nil {
		return nil, err
	}
	if rows.expect(keys); fence != nil {
		rows.entries = fenceEntries{left: fence.Allowance(), charge: env.Account().For("the changes that a fence brings")}
		return rows, nil
	}
	if err := q.checkNumbers(rows.rows); err != nil {
		rows.Close()
		return nil, q.m.Wrap(err)
	}
	return rows, nil
}

// Stream is Run for a long read that may be closed early, on a connection that
// may be lost for it.
func (q *Query) Stream(ctx context.Context, on Querier, env *expr.Env, keys *value.Batch, fence Fence) (*Rows, error) {
	ctx, stopper := q.m.Stoppable(ctx)
	rows, err := q.Run(ctx, on, env, keys, fence)
	if err != nil {
		stopper.Release()
		return nil, err
	}
	rows.stopper = stopper
	return rows, nil
}

// send runs what r has written, which gives q's columns.
func (q *Query) send(ctx context.Context, on Querier, r *renderer, written string, fenced bool) (*Rows, error) {
	text, args := r.params.resolve(r.d, written)
	if r.err != nil {
		return nil, q.m.Wrap(r.err)
	}
	span := q.m.Trace(ctx, text)
	result, err := q.m.Query(ctx, on, text, args, r.params.Prepared && !r.params.OneOff) //nolint:rowserrcheck // Next checks it.
	if err != nil {
		span.End(0, err)
		return nil, q.m.Wrap(err)
	}
	return q.decoding(result, fenced, span), nil
}

func (q *Query) decoding(result *sql.Rows, fenced bool, span *telemetry.Span) *Rows {
	rows := &Rows{q: q, rows: result, span: span, capacity: firstCapacity, batchBytes: heavyBatch, cells: make([]cell, len(q.stored))}
	rows.targets = make([]any, 0, len(q.stored)+1)
	for i, t := range q.stored {
		c := &rows.cells[i]
		c.t, c.d, c.arena = t, q.m.dialect, &rows.arena
		c.asString, c.asBytes = c.d.Verbatim(t)
		rows.targets = append(rows.targets, c)
	}
	if fenced {
		rows.targets = append(rows.targets, &rows.entry)
	} else if len(q.stored) == 0 {
		rows.targets = append(rows.targets, new(any))
	}
	return rows
}

// firstCapacity keeps small results small. Once a batch fills, the next ones
// have room for value.BatchRows.
const firstCapacity = 8

// Rows is the result of a Query, for one goroutine.
type Rows struct {
	q        *Query
	rows     *sql.Rows
	stopper  Stopper
	cells    []cell
	targets  []any
	arena    arena
	capacity int
	entry    sql.NullString
	entries  fenceEntries
	// batchBytes is how much text ends a batch early.
	batchBytes int
	done       bool
	span       *telemetry.Span
	count      int
}

// expect makes room for a row for each key, or for the read's limit.
func (r *Rows) expect(keys *value.Batch) *Rows {
	if keys != nil {
		r.capacity = min(keys.N+firstCapacity, value.BatchRows)
	} else if r.q.s.Limit != nil {
		r.capacity = 8 * firstCapacity
	}
	return r
}

// Next returns the next batch, which is never empty, or nil at the end.
func (r *Rows) Next() (*value.Batch, error) {
	for !r.done {
		b, err := r.fill()
		if err != nil {
			r.span.End(r.count, err)
			r.Close()
			return nil, r.q.m.Wrap(err)
		}
		if r.count += b.N; r.done {
			r.span.End(r.count, nil)
		}
		if b.N > 0 {
			return b, nil
		}
	}
	return nil, nil
}

func (r *Rows) fill() (*value.Batch, error) {
	b := value.NewBatch(r.q.stored, r.capacity)
	for i := range r.cells {
		r.cells[i].into = b.Cols[i]
	}
	var fenceRows []int32
	for r.arena.seen = 0; b.N < value.BatchRows && r.arena.seen < r.batchBytes; b.N++ {
		if r.done = !r.rows.Next(); r.done {
			break
		}
		if err := r.rows.Scan(r.targets...); err != nil {
			return nil, r.blame(err)
		}
		if r.entry.Valid {
			if err := r.entries.add(r.entry.String); err != nil {
				return nil, err
			}
			fenceRows = append(fenceRows, int32(b.N))
		}
	}
	r.capacity = value.BatchRows
	return without(b, fenceRows), r.rows.Err()
}

// heavyBatch is the default of batchBytes.
const heavyBatch = 4 << 20

// Lighten ends each batch at about so many bytes of text, if that is sooner.
func (r *Rows) Lighten(bytes int) { r.batchBytes = min(r.batchBytes, max(bytes, 1)) }

// fenceEntries are those of one read, within its fence's allowance.
type fenceEntries struct {
	kept   []string
	left   Allowance
	charge memory.Charge
}

func (e *fenceEntries) add(entry string) error {
	// An entry's values take several times the room of its text.
	const entryBytes, expansion = 256, 3
	e.left.Entries, e.left.Bytes = e.left.Entries-1, e.left.Bytes-len(entry)
	switch {
	case entry == BacklogEntry || e.left.Entries < 0 || e.left.Bytes < 0:
		return ErrBacklog
	case IsVoid(entry):
		return nil
	}
	if err := e.charge.Grow(entryBytes + expansion*len(entry)); err != nil {
		return fmt.Errorf("%w: %s", ErrBacklog, err.Error())
	}
	e.kept = append(e.kept, entry)
	return nil
}

// without drops some rows, which are given in order.
func without(b *value.Batch, rows []int32) *value.Batch {
	if len(rows) == 0 {
		return b
	}
	kept := make([]int32, 0, b.N-len(rows))
	for i := range int32(b.N) {
		if len(rows) > 0 && rows[0] == i {
			rows = rows[1:]
		} else {
			kept = append(kept, i)
		}
	}
	return b.Gather(kept)
}

// blame names the column that failed to decode.
func (r *Rows) blame(err error) error {
	for i, c := range r.cells {
		if c.err == nil {
			continue
		}
		what := "an aggregate"
		if s := &r.q.s; i < len(s.Output) {
			what = s.Output[i].Format(r.q.m.renderer(s.From, nil).columnName)
		}
		return &reworded{fmt.Sprintf("%s: %v", what, c.err), fmt.Errorf("%w: %w", errDecode, c.err)}
	}
	return err
}

// Close releases the connection. It may be called more than once.
func (r *Rows) Close() error {
	r.done = true
	r.span.End(r.count, nil)
	return r.q.m.Wrap(r.stopper.Close(r.rows))
}

// Done reports whether Next has returned the last batch, and needs the connection no more.
func (r *Rows) Done() bool { return r.done }

// Entries are the fence's entries, complete once Next has returned nil.
func (r *Rows) Entries() []string { return r.entries.kept }

// cell scans one column straight into its vector.
type cell struct {
	t                 value.Type
	d                 Decoder
	asString, asBytes bool
	arena             *arena
	into              *value.Vector
	err               error
}

func (c *cell) Scan(src any) error {
	switch v := src.(type) {
	case nil:
		c.into.AppendNull()
		return nil
	case int64:
		if c.t.Kind == value.Int {
			c.into.AppendInt(v)
			return nil
		}
	case string:
		if c.arena.seen += len(v); c.asString {
			c.into.AppendStr(v)
			return nil
		}
	case []byte:
		if c.arena.seen += len(v); c.asBytes {
			c.into.AppendStr(c.arena.copy(v))
			return nil
		}
	}
	c.err = c.d.Decode(c.t, src, c.into)
	return c.err
}

// arena makes many strings of one allocation.
type arena struct {
	block strings.Builder
	// seen counts the bytes of text that the batch has scanned.
	seen int
}

const smallestBlock, largestBlock = 128, 32 << 10

func (a *arena) copy(b []byte) string {
	if len(b) > largestBlock/8 {
		return string(b)
	}
	if size := a.block.Cap(); size-a.block.Len() < len(b) {
		a.block.Reset()
		a.block.Grow(max(min(2*size, largestBlock), smallestBlock, len(b)))
	}
	start := a.block.Len()
	a.block.Write(b)
	return a.block.String()[start:]
}
