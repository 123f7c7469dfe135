package member

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"time"
)

// TextRows runs a query and returns all its values as text, NULL as empty.
func TextRows(ctx context.Context, q Querier, query string, args ...any) ([][]string, error) {
	return asText(q.QueryContext(ctx, query, args...)) //nolint:rowserrcheck // asText checks it.
}

func asText(rows *sql.Rows, err error) ([][]string, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	var all [][]string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = cell.String
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// TextColumn is TextRows for a query of one column.
func TextColumn(ctx context.Context, q Querier, query string, args ...any) ([]string, error) {
	rows, err := TextRows(ctx, q, query, args...)
	column := make([]string, len(rows))
	for i, row := range rows {
		column[i] = row[0]
	}
	return column, err
}

// ExecAll runs statements in turn, up to the first that fails.
func ExecAll(ctx context.Context, q Querier, statements ...string) error {
	for _, statement := range statements {
		if _, err := q.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// ScanEach runs a query, scans each row into targets, and then calls each. It returns the number of
// rows.
func ScanEach(ctx context.Context, q Querier, query string, args, targets []any, each func() error) (n int, _ error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for ; rows.Next(); n++ {
		if err := rows.Scan(targets...); err != nil {
			return n, err
		}
		if err := each(); err != nil {
			return n, err
		}
	}
	return n, rows.Err()
}

// Collect runs a query and makes one T of each row.
func Collect[T any](ctx context.Context, q Querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// Querier is what *sql.DB, *sql.Conn and *sql.Tx have in common.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// Restore runs statements that return a connection to its usual state, even when ctx has ended. If
// one fails, it keeps the connection from being used again.
func Restore(ctx context.Context, conn *sql.Conn, statements ...string) {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	if ExecAll(ctx, conn, statements...) != nil {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	}
}

// Asker runs a query, and returns the cells of all its rows.
type Asker func(query string, args ...any) ([]string, error)

func (m *Member) asker(ctx context.Context, q Querier) Asker {
	return func(query string, args ...any) ([]string, error) {
		rows, err := asText(m.Query(ctx, q, query, args, m.pool.Prepare)) //nolint:rowserrcheck // asText checks it.
		return slices.Concat(rows...), err
	}
}
