package engine

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"io"
	"reflect"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/value"
)

// ColumnType describes a result column. Each Has field says whether what it
// names is known.
type ColumnType struct {
	DatabaseName                       string
	ScanType                           reflect.Type
	Length, Precision, Scale           int64
	Nullable                           bool
	HasLength, HasDecimal, HasNullable bool
}

// plannedRows delivers a plan's batches.
type plannedRows struct {
	columns []plan.Column
	batches exec.Iterator
	batch   *value.Batch
	next    int
	// manners is nil if every column has the usual one.
	usual   manner
	manners []manner
}

func noRows() Rows { return &plannedRows{batches: exec.Batches()} }

// firstBatch reads one batch ahead, so that Query reports the errors of a
// short result, as callers of other drivers expect.
func firstBatch(columns []plan.Column, it exec.Iterator) (Rows, error) {
	return (&plannedRows{columns: columns}).start(it)
}

func (r *plannedRows) start(it exec.Iterator) (Rows, error) {
	batch, err := it.Next()
	if err != nil {
		it.Close()
		return nil, err
	}
	r.batches, r.batch = it, batch
	return r, nil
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
		dest[i] = r.manner(i).deliver(&r.columns[i].Type, r.batch.Cols[i], r.next)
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

func (r *plannedRows) ColumnType(i int) ColumnType { return r.manner(i).describe(r.columns[i]) }

func (r *plannedRows) manner(i int) manner {
	if r.manners == nil {
		return r.usual
	}
	return r.manners[i]
}

// memberRows delivers a member's rows as its driver gives them.
type memberRows struct {
	member  *member.Member
	rows    *sql.Rows
	stopper member.Stopper
	tracker *tracker
	span    *telemetry.Span
	// done is called once, on Close.
	done    func()
	cells   []cell
	targets []any
	count   int
	// peeked is set when the next result set has been asked for, and more if
	// there is one. The member's rows cannot tell without moving on to it.
	peeked, more bool
}

// cell takes a driver's value. Bytes are copied: when the context ends, the
// member's rows close by themselves, and its driver reuses their buffer.
type cell struct{ value driver.Value }

func (c *cell) Scan(src any) error {
	if b, ok := src.([]byte); ok {
		src = bytes.Clone(b)
	}
	c.value = src
	return nil
}

func (r *memberRows) Columns() []string {
	// The only error is that the rows are closed, and Next reports why.
	names, _ := r.rows.Columns()
	return names
}

func (r *memberRows) Next(dest []driver.Value) error {
	if r.peeked || !r.rows.Next() {
		if err := r.rows.Err(); err != nil {
			r.span.End(r.count, err)
			return r.member.Wrap(err)
		}
		return io.EOF
	}
	if len(r.cells) != len(dest) {
		r.cells, r.targets = make([]cell, len(dest)), make([]any, len(dest))
		for i := range r.cells {
			r.targets[i] = &r.cells[i]
		}
	}
	if err := r.rows.Scan(r.targets...); err != nil {
		return r.member.Wrap(err)
	}
	for i := range dest {
		dest[i] = r.cells[i].value
	}
	r.count++
	return nil
}

func (r *memberRows) HasNextResultSet() bool {
	if !r.peeked {
		r.peeked, r.more = true, r.rows.NextResultSet()
	}
	return r.more || r.rows.Err() != nil
}

func (r *memberRows) NextResultSet() error {
	if r.HasNextResultSet(); r.more {
		r.peeked, r.more = false, false
		return nil
	}
	if err := r.rows.Err(); err != nil {
		return r.member.Wrap(err)
	}
	return io.EOF
}

func (r *memberRows) Close() error {
	err := r.stopper.Close(r.rows)
	if r.done != nil {
		r.tracker.received(r.member, r.count)
		r.span.End(r.count, nil)
		r.done()
		r.done = nil
	}
	return r.member.Wrap(err)
}

func (r *memberRows) ColumnType(i int) ColumnType {
	types, err := r.rows.ColumnTypes()
	if err != nil {
		return ColumnType{ScanType: reflect.TypeFor[any]()}
	}
	t := types[i]
	c := ColumnType{DatabaseName: t.DatabaseTypeName(), ScanType: t.ScanType()}
	c.Length, c.HasLength = t.Length()
	c.Precision, c.Scale, c.HasDecimal = t.DecimalSize()
	c.Nullable, c.HasNullable = t.Nullable()
	return c
}

// drain counts rows and closes them.
func drain(rows Rows) (n int64, err error) {
	dest := make([]driver.Value, len(rows.Columns()))
	for err = rows.Next(dest); err == nil; err = rows.Next(dest) {
		n++
	}
	if err == io.EOF { //nolint:errorlint // A wrapped one is a lost connection.
		return n, rows.Close()
	}
	rows.Close()
	return n, err
}
