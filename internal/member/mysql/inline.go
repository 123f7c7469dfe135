package mysql

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/member"
)

// InlineFallback is a member.Querier that writes the arguments into a statement if the server has
// no room to prepare it. Its statements must hold no ? other than placeholders.
type InlineFallback struct{ member.Querier }

// QueryContext implements member.Querier.
func (r InlineFallback) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	rows, err := r.Querier.QueryContext(ctx, query, args...)
	if HasNumber(err, errTooManyPrepared) {
		return r.Querier.QueryContext(ctx, inlined(query, args))
	}
	return rows, err
}

// ExecContext implements member.Querier.
func (r InlineFallback) ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error) {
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
