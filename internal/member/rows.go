package member

import (
	"database/sql"
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/value"
)

func (m *Member) newRows(result *sql.Rows, span *telemetry.Span, types []value.Type, branch Branch) *Rows {
	rows := &Rows{m: m, types: types, branch: branch, rows: result, span: span, capacity: firstCapacity, batchBytes: defaultBatchBytes}
	rows.cells, rows.targets = m.newCells(types, &rows.arena)
	if branch != nil {
		rows.targets = append(rows.targets, &rows.entry)
	} else if len(types) == 0 {
		rows.targets = append(rows.targets, new(any))
	}
	return rows
}

// newCells returns a cell for each type. It also returns the cells as targets of Scan, with room
// for one more target.
func (m *Member) newCells(types []value.Type, storage *arena) (cells []cell, targets []any) {
	cells, targets = make([]cell, len(types)), make([]any, 0, len(types)+1)
	for i, t := range types {
		c := &cells[i]
		c.t, c.d, c.arena = t, m.dialect, storage
		c.asString, c.asBytes = c.d.Verbatim(t)
		targets = append(targets, c)
	}
	return cells, targets
}

// ScanInto returns targets for Scan, which append a row's values to one vector for each type.
func (m *Member) ScanInto(types []value.Type) (vectors []*value.Vector, targets []any) {
	cells, targets := m.newCells(types, new(arena))
	for i, t := range types {
		cells[i].into = value.NewVector(t.Kind, 1)
		vectors = append(vectors, cells[i].into)
	}
	return vectors, targets
}

// firstCapacity keeps small results small. Once a batch fills, the next ones
// have room for value.BatchRows.
const firstCapacity = 8

// Rows is the result of a Query, for one goroutine.
type Rows struct {
	m *Member
	// read is nil for reads that were sent together.
	read     *render.Read
	types    []value.Type
	rows     *sql.Rows
	stopper  Stopper
	cells    []cell
	targets  []any
	arena    arena
	capacity int
	entry    sql.NullString
	branch   Branch
	// batchBytes is how much text ends a batch early.
	batchBytes int
	done       bool
	span       *telemetry.Span
	count      int
}

// expect makes room for a row for each key, or for the read's limit.
func (r *Rows) expect(keys *value.Batch) {
	if keys != nil {
		r.capacity = min(keys.N+firstCapacity, value.BatchRows)
	} else if r.read.Limited() {
		r.capacity = 8 * firstCapacity
	}
}

// Next returns the next batch, which is never empty, or nil at the end.
func (r *Rows) Next() (*value.Batch, error) {
	for !r.done {
		b, err := r.fill()
		if err != nil {
			r.span.End(r.count, err)
			r.Close()
			return nil, r.m.Wrap(err)
		}
		r.count += b.N
		if r.done {
			r.span.End(r.count, nil)
		}
		if b.N > 0 {
			return b, nil
		}
	}
	return nil, nil
}

func (r *Rows) fill() (*value.Batch, error) {
	b := value.NewBatch(r.types, r.capacity)
	for i := range r.cells {
		r.cells[i].into = b.Cols[i]
	}
	var branchRows []int32
	for r.arena.seen = 0; b.N < value.BatchRows && r.arena.seen < r.batchBytes; b.N++ {
		if r.done = !r.rows.Next(); r.done {
			break
		}
		if err := r.rows.Scan(r.targets...); err != nil {
			return nil, r.scanError(err)
		}
		if r.entry.Valid {
			if err := r.branch.Take(r.entry.String); err != nil {
				return nil, err
			}
			branchRows = append(branchRows, int32(b.N))
		}
	}
	r.capacity = value.BatchRows
	return dropRows(b, branchRows), r.rows.Err()
}

// defaultBatchBytes is the default of Rows.batchBytes.
const defaultBatchBytes = 4 << 20

// LimitBatches ends each batch at about so many bytes of text, unless it would end sooner anyway.
func (r *Rows) LimitBatches(bytes int) { r.batchBytes = min(r.batchBytes, max(bytes, 1)) }

// dropRows returns b without some rows, which are given in order.
func dropRows(b *value.Batch, rows []int32) *value.Batch {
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

// scanError names the column that failed to decode, if one did.
func (r *Rows) scanError(err error) error {
	for i, c := range r.cells {
		if c.err == nil {
			continue
		}
		what := "an aggregate"
		if r.read != nil {
			what = r.read.OutputName(i)
		}
		return &reworded{fmt.Sprintf("%s: %v", what, c.err), fmt.Errorf("%w: %w", errDecode, c.err)}
	}
	return err
}

// Close releases the connection. It may be called more than once.
func (r *Rows) Close() error {
	r.done = true
	r.span.End(r.count, nil)
	return r.m.Wrap(r.stopper.Close(r.rows))
}

// Done reports whether Next has returned the last batch, and needs the connection no more.
func (r *Rows) Done() bool { return r.done }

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
		c.arena.seen += len(v)
		if c.asString {
			c.into.AppendStr(v)
			return nil
		}
	case []byte:
		c.arena.seen += len(v)
		if c.asBytes {
			c.into.AppendStr(c.arena.copy(v))
			return nil
		}
	}
	c.err = c.d.Decode(c.t, src, c.into)
	return c.err
}

// arena copies many short strings into one allocation.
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
