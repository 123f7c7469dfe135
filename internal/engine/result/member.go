package result

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"io"
	"reflect"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/telemetry"
)

// MemberRows delivers a member's rows as its driver gives them.
type MemberRows struct {
	Member  *member.Member
	Source  *sql.Rows
	Stopper member.Stopper
	Tracker *Tracker
	Span    *telemetry.Span
	// Done is called once, on Close.
	Done func()

	cells   []cell
	targets []any
	count   int
	// peeked is set when the next result set has been asked for, and more if there is
	// one. The member's rows cannot tell without moving on to it.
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

// Columns implements Rows.
func (r *MemberRows) Columns() []string {
	// The only error is that the rows are closed, and Next reports why.
	names, _ := r.Source.Columns()
	return names
}

// Next implements Rows.
func (r *MemberRows) Next(dest []driver.Value) error {
	if r.peeked || !r.Source.Next() {
		if err := r.Source.Err(); err != nil {
			r.Span.End(r.count, err)
			return r.Member.Wrap(err)
		}
		return io.EOF
	}
	if len(r.cells) != len(dest) {
		r.cells, r.targets = make([]cell, len(dest)), make([]any, len(dest))
		for i := range r.cells {
			r.targets[i] = &r.cells[i]
		}
	}
	if err := r.Source.Scan(r.targets...); err != nil {
		return r.Member.Wrap(err)
	}
	for i := range dest {
		dest[i] = r.cells[i].value
	}
	r.count++
	return nil
}

// HasNextResultSet implements Rows.
func (r *MemberRows) HasNextResultSet() bool {
	if !r.peeked {
		r.peeked, r.more = true, r.Source.NextResultSet()
	}
	return r.more || r.Source.Err() != nil
}

// NextResultSet implements Rows.
func (r *MemberRows) NextResultSet() error {
	r.HasNextResultSet() // It sets r.more.
	if r.more {
		r.peeked, r.more = false, false
		return nil
	}
	if err := r.Source.Err(); err != nil {
		return r.Member.Wrap(err)
	}
	return io.EOF
}

// Close implements Rows.
func (r *MemberRows) Close() error {
	err := r.Stopper.Close(r.Source)
	if r.Done != nil {
		r.Tracker.Received(r.Member, r.count)
		r.Span.End(r.count, nil)
		r.Done()
		r.Done = nil
	}
	return r.Member.Wrap(err)
}

// ColumnType implements Rows.
func (r *MemberRows) ColumnType(i int) ColumnType {
	types, err := r.Source.ColumnTypes()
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
