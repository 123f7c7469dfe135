package mysql

import (
	"context"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/internal/member"
)

// ErrSkipped is the number of a warning. If a session holds any lock, even one from GET_LOCK,
// information_schema leaves out a table that DDL is changing, to avoid a deadlock.
const ErrSkipped = 1684

// Skipped implements member.SkipDetector.
func (*dialect) Skipped(ctx context.Context, q member.Querier) error { return skipped(ctx, q) }

func skipped(ctx context.Context, q member.Querier) error {
	if member.IsPool(q) {
		return nil
	}
	warnings, err := member.TextRows(ctx, q, "SHOW WARNINGS")
	for _, w := range warnings {
		if w[1] == strconv.Itoa(ErrSkipped) {
			return &mysql.MySQLError{Number: ErrSkipped, Message: w[2]}
		}
	}
	return err
}

// CatalogRows is like member.TextRows, but fails if the catalog left out a table.
func CatalogRows(ctx context.Context, q member.Querier, query string, args ...any) ([][]string, error) {
	rows, err := member.TextRows(ctx, InlineFallback{q}, query, args...)
	if err != nil {
		return nil, err
	}
	return rows, skipped(ctx, q)
}

// collectCatalog is like member.Collect, but fails if the catalog left out a table.
func collectCatalog[T any](ctx context.Context, q member.Querier, fields func(*T) []any, query string) ([]T, error) {
	rows, err := member.Collect(ctx, q, fields, query)
	if err != nil {
		return nil, err
	}
	return rows, skipped(ctx, q)
}
