package result

import (
	"database/sql/driver"
	"io"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/value"
)

// plannedRows delivers a plan's batches.
type plannedRows struct {
	columns []plan.Column
	batches exec.Iterator
	batch   *value.Batch
	next    int
	// formats is nil if every column has the usual one.
	usual   Format
	formats []Format
}

// None returns rows that have no columns and are at their end.
func None() Rows { return &plannedRows{batches: exec.Batches()} }

// Planned returns the batches of a plan as rows. Each column has the usual format, unless
// formats is set. It reads one batch ahead, so that Query reports the errors of a short
// result, as callers of other drivers expect.
func Planned(columns []plan.Column, it exec.Iterator, usual Format, formats []Format) (Rows, error) {
	batch, err := it.Next()
	if err != nil {
		it.Close()
		return nil, err
	}
	return &plannedRows{columns: columns, batches: it, batch: batch, usual: usual, formats: formats}, nil
}

// OfBatch returns one batch as rows, in the zero Format.
func OfBatch(columns []plan.Column, b *value.Batch) (Rows, error) {
	return Planned(columns, exec.Batches(b), Format{}, nil)
}

func (r *plannedRows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.Name
	}
	return names
}

func (r *plannedRows) Next(dest []driver.Value) (err error) {
	if r.batch != nil && r.next == r.batch.N {
		r.next = 0
		if r.batch, err = r.batches.Next(); err != nil {
			return err
		}
	}
	if r.batch == nil {
		return io.EOF
	}
	for i := range r.columns {
		dest[i] = r.format(i).value(&r.columns[i].Type, r.batch.Cols[i], r.next)
	}
	r.next++
	return nil
}

func (r *plannedRows) Close() error {
	r.batches.Close()
	return nil
}

func (r *plannedRows) HasNextResultSet() bool { return false }

func (r *plannedRows) NextResultSet() error { return io.EOF }

func (r *plannedRows) ColumnType(i int) ColumnType { return r.format(i).describe(r.columns[i]) }

func (r *plannedRows) format(i int) Format {
	if r.formats == nil {
		return r.usual
	}
	return r.formats[i]
}
