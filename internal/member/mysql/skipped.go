package mysql

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/internal/member"
)

// ErrSkipped is a warning. If a session holds any lock, even one of GET_LOCK,
// information_schema leaves out a table under DDL, lest the two deadlock.
const ErrSkipped = 1684

// Skipped implements member.Skipper.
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

// CatalogRows is member.TextRows that fails if a table was left out.
func CatalogRows(ctx context.Context, q member.Querier, query string, args ...any) ([][]string, error) {
	rows, err := member.TextRows(ctx, Roomless{q}, query, args...)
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
	return ErrorNumber(err) != 0 && !HasNumber(err, ErrDeadlock, ErrLockWait)
}

// Roomless writes the arguments into a statement that the server has no room
// to prepare. Such a statement holds no ? but its placeholders.
type Roomless struct{ member.Querier }

func (r Roomless) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	rows, err := r.Querier.QueryContext(ctx, query, args...)
	if HasNumber(err, errTooManyPrepared) {
		return r.Querier.QueryContext(ctx, inlined(query, args))
	}
	return rows, err
}

func (r Roomless) ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	result, err := r.Querier.ExecContext(ctx, statement, args...)
	if HasNumber(err, errTooManyPrepared) {
		return r.Querier.ExecContext(ctx, inlined(statement, args))
	}
	return result, err
}

func inlined(statement string, args []any) string {
	for _, arg := range args {
		literal := InlineText(fmt.Sprint(arg))
		switch arg.(type) {
		case int, int64:
			literal = fmt.Sprint(arg)
		}
		statement = strings.Replace(statement, "?", literal, 1)
	}
	return statement
}
