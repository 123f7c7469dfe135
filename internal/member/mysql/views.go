package mysql

import (
	"context"

	"github.com/mediator/mediator/internal/member"
)

func (*dialect) Views(ctx context.Context, q member.Querier, schema string) ([]string, error) {
	return member.Collect(ctx, q, func(name *string) []any { return []any{name} },
		"SELECT table_name FROM information_schema.tables WHERE table_type = 'VIEW' AND table_schema = "+TextLiteral(schema))
}
