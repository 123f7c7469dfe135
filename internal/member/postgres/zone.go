package postgres

import (
	"context"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/zone"
)

// SessionZone uses SHOW, which does not fix the snapshot of a transaction.
func (dialect) SessionZone(ctx context.Context, q member.Querier) (zone.Setting, error) {
	rows, err := member.Collect(ctx, q, func(text *string) []any { return []any{text} }, "SHOW TimeZone")
	return zone.Setting{Text: strings.Join(rows, "")}, err
}
