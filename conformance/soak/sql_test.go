//go:build linux

package soak

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"
)

const (
	// statementTimeout is what counts as blocked, even on a loaded machine.
	statementTimeout = 30 * time.Second
	// patience bounds the wait for what must happen by itself.
	patience = 90 * time.Second
)

// eventually repeats try until it succeeds, or returns its last error.
func eventually(try func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func execAll(db *sql.DB, statements ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), statementTimeout)
	defer cancel()
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

func transact(db *sql.DB, statements []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), statementTimeout)
	defer cancel()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// textRows returns each row as its values, split by spaces.
func textRows(ctx context.Context, db *sql.DB, query string) ([]string, error) {
	rows, err := db.QueryContext(ctx, query)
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
	var all []string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		for i, cell := range cells {
			columns[i] = cell.String
		}
		all = append(all, strings.Join(columns, " "))
	}
	return all, rows.Err()
}

// expectNone fails if a query has rows.
func expectNone(db *sql.DB, query string) error {
	rows, err := textRows(context.Background(), db, query)
	if err == nil && len(rows) > 0 {
		return fmt.Errorf("%d are left: %.300s", len(rows), strings.Join(rows, ", "))
	}
	return err
}
