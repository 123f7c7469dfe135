package sqlite

import (
	"context"

	"github.com/mediator/mediator/internal/member"
)

func (dialect) Views(ctx context.Context, q member.Querier, _ string) ([]string, error) {
	return member.Collect(ctx, q, func(name *string) []any { return []any{name} }, "SELECT name FROM sqlite_master WHERE type = 'view'")
}
