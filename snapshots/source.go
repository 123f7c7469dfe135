package snapshots

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// Table implements snapdef.Snapshot.
func (s *snapshot) Table(name schema.TableName) *schema.Table {
	stored := s.table(name)
	if stored == nil {
		return nil
	}
	t := stored.describe(s.Series.Member)
	if m := s.shelf.members[strings.ToLower(s.Series.Member)]; m != nil && !stored.Typed {
		upgrade(t, m.Syntax)
	}
	return t
}

// Source implements snapdef.Snapshot.
func (s *snapshot) Source(read *plan.Copy, env *expr.Env) exec.Source { return source{s, read, env} }

type source struct {
	snapshot *snapshot
	read     *plan.Copy
	env      *expr.Env
}

func (src source) Open(ctx context.Context, keys *value.Batch) (exec.Iterator, error) {
	table := src.read.Table
	r := src.snapshot.shelf.reader(ctx, src.snapshot.table(table.TableName), table)
	r.columns, r.snapshot = src.read.Columns, src.snapshot.ID
	sieves, err := src.sieves(r, keys)
	if err != nil {
		return nil, err
	}
	it, err := r.sift(sieves)
	return it, r.wrap(err)
}

const (
	// maxProbes is the most values that are tried against each chunk's summary.
	maxProbes = 1 << 13
	// Picking out rows is faster than reading their chunks, up to one row in pickedShare.
	pickedShare = 32
)

// sieves returns the read's sieves on summarized columns.
func (src source) sieves(r *reader, keys *value.Batch) (sieves []sieve, _ error) {
	for i := 0; keys != nil && keys.N <= max(maxProbes, int(r.table.Rows)/pickedShare) && i < len(keys.Cols); i++ {
		column := src.read.Keys[i]
		sieves = append(sieves, sieve{column: column, probes: probesOf(r.table.Columns[column].Type, keys.N, keys.Cols[i].Get)})
	}
	for column, bounds := range src.read.Ranges {
		v, err := rangeSieve(column, r.table.Columns[column].Type, bounds, src.env)
		if err != nil {
			return nil, err
		}
		sieves = append(sieves, v)
	}
	sieves = slices.DeleteFunc(sieves, func(v sieve) bool { return !r.stored.summarized(v.column) })
	top := src.read.Top
	if top == nil || !r.stored.summarized(top.Column) {
		return sieves, nil
	}
	count, err := top.Count.Constant(src.env)
	if err != nil || count.IsNull() {
		return sieves, err
	}
	d, err := r.directory(top.Column)
	if err != nil {
		return nil, r.wrap(err)
	}
	return append(sieves, d.leading(top.Column, count.Int, top.Desc)), nil
}

// reader yields some chunks of a table.
type reader struct {
	ctx      context.Context
	shelf    *shelf
	snapshot int64
	stored   *storedTable
	table    *schema.Table
	columns  []int
	// chunks lists the chunks still to come.
	chunks []int32
}

func (s *shelf) reader(ctx context.Context, stored *storedTable, t *schema.Table) *reader {
	return &reader{ctx: ctx, shelf: s, stored: stored, table: t, columns: allColumns(t)}
}

func allColumns(t *schema.Table) []int {
	columns := make([]int, len(t.Columns))
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// sift returns the rows that may pass the sieves.
func (r *reader) sift(sieves []sieve) (exec.Iterator, error) {
	directories := make([]*directory, len(sieves))
	for i := range sieves {
		d, err := r.directory(sieves[i].column)
		directories[i] = d
		if err != nil {
			return nil, err
		}
		if sieves[i].probes == nil {
			continue
		}
		rows, found, err := r.find(d, &sieves[i])
		if err != nil {
			return nil, err
		}
		if found {
			b, err := r.gather(d, rows)
			return exec.Batches(b), err
		}
	}
	r.chunks = allOf(len(r.stored.Chunks))
	for i, d := range directories {
		r.chunks = d.narrow(r.chunks, &sieves[i])
		if len(sieves[i].probes) <= maxProbes {
			r.chunks = slices.DeleteFunc(r.chunks, func(c int32) bool { return !sieves[i].passes(d.summaries[c]) })
		}
	}
	for i, d := range directories {
		if sieves[i].probes != nil {
			// Trying a summary is like reading a few rows.
			d.sifted.Add(int64(len(r.chunks)*value.BatchRows + len(d.summaries)*min(len(sieves[i].probes), maxProbes)))
		}
	}
	return r, nil
}

func (r *reader) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("snapshot %d of %s, table %s: %w", r.snapshot, r.table.Member, r.table.Name, err)
}

func (r *reader) Next() (*value.Batch, error) {
	if len(r.chunks) == 0 {
		return nil, nil
	}
	c := r.stored.Chunks[r.chunks[0]]
	r.chunks = r.chunks[1:]
	b, err := r.chunk(c)
	return b, r.wrap(err)
}

func (r *reader) piece(c chunk, column int, what part) (decoded, error) {
	return r.shelf.read(r.ctx, piece{c.ID, column, what}, c, r.table.Columns[column].Type.Kind)
}

func (r *reader) chunk(c chunk) (*value.Batch, error) {
	b := &value.Batch{N: c.Rows, Cols: make([]*value.Vector, len(r.columns))}
	for i, column := range r.columns {
		d, err := r.piece(c, column, vectorPart)
		if err != nil {
			return nil, err
		}
		b.Cols[i] = d.vector
	}
	return b, nil
}

func (r *reader) Close() { r.chunks = nil }
