package mysql

import (
	"context"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/internal/member"
)

// errSkipped is a warning. If a session holds any lock, even one of GET_LOCK,
// information_schema leaves out a table under DDL, lest the two deadlock.
const errSkipped = 1684

// Skipped implements member.Skipper.
func (*dialect) Skipped(ctx context.Context, q member.Querier) error { return skipped(ctx, q) }

func skipped(ctx context.Context, q member.Querier) error {
	if member.IsPool(q) {
		return nil
	}
	warnings, err := member.TextRows(ctx, q, "SHOW WARNINGS")
	for _, w := range warnings {
		if w[1] == strconv.Itoa(errSkipped) {
			return &mysql.MySQLError{Number: errSkipped, Message: w[2]}
		}
	}
	return err
}

// catalogRows is member.TextRows that fails if a table was left out.
func catalogRows(ctx context.Context, q member.Querier, query string, args ...any) ([][]string, error) {
	rows, err := member.TextRows(ctx, roomless{q}, query, args...)
	if err != nil {
		return nil, err
	}
	return rows, skipped(ctx, q)
}

// collectCatalog is the same for member.Collect.
func collectCatalog[T any](ctx context.Context, q member.Querier, fields func(*T) []any, query string) ([]T, error) {
	rows, err := member.Collect(ctx, q, fields, query)
	if err != nil {
		return nil, err
	}
	return rows, skipped(ctx, q)
}

// isRefusal reports whether err is the server's answer about a table, such as
// that it is missing or forbidden. A lost wait for its lock is none, and may
// have ended the transaction.
func isRefusal(err error) bool {
	return errorNumber(err) != 0 && !hasNumber(err, errDeadlock, errLockWait)
}
