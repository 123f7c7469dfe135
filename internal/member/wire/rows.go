package wire

import (
	"context"
	"database/sql/driver"
)

type driverStmt interface {
	driver.Stmt
	driver.StmtQueryContext
	driver.StmtExecContext
}

type stmt struct {
	driverStmt
	conn *conn
	text string
	// failed is set once a run has failed, perhaps because the statement is outdated.
	failed bool
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := s.conn.query(ctx, func() (driver.Rows, error) { return s.driverStmt.QueryContext(unwatched, args) })
	s.failed = s.failed || err != nil
	return rows, err
}

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	result, err := within(ctx, s.conn, func() (driver.Result, error) { return s.driverStmt.ExecContext(unwatched, args) })
	s.failed = s.failed || err != nil
	return result, err
}

// Close must not wait: database/sql calls it with the whole pool locked.
func (s *stmt) Close() error {
	switch c := s.conn; {
	case c.aborted.Load():
	case c.leaving && !s.failed:
		c.keep(s.text, s.driverStmt)
	case c.SlowClose:
		c.unwanted = append(c.unwanted, s.driverStmt)
	default:
		return s.driverStmt.Close()
	}
	return nil
}

type driverRows interface {
	driver.RowsNextResultSet
	ColumnTypeDatabaseTypeName(i int) string
	driver.RowsColumnTypeScanType
	driver.RowsColumnTypePrecisionScale
}

type rows struct {
	driverRows
	call call
}

func (r *rows) Next(dest []driver.Value) error {
	seat := r.call.conn.seat
	seat.Beat()
	err := r.driverRows.Next(dest)
	seat.Beat()
	return r.explain(err)
}

func (r *rows) NextResultSet() error { return r.explain(r.driverRows.NextResultSet()) }

// explain replaces an error that an abort has caused with the context's. That includes io.EOF,
// since the abort may have cut the rows short.
func (r *rows) explain(err error) error {
	if err != nil && r.call.conn.aborted.Load() && r.call.ctx.Err() != nil {
		return r.call.ctx.Err()
	}
	return err
}

func (r *rows) Close() error { return r.call.end(r.driverRows.Close()) }

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	if typed, has := r.driverRows.(driver.RowsColumnTypeLength); has {
		return typed.ColumnTypeLength(i)
	}
	return 0, false
}

func (r *rows) ColumnTypeNullable(i int) (nullable, ok bool) {
	if typed, has := r.driverRows.(driver.RowsColumnTypeNullable); has {
		return typed.ColumnTypeNullable(i)
	}
	return false, false
}
