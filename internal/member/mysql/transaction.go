package mysql

import (
	"context"
	"database/sql"

	"github.com/mediator/mediator/internal/member"
)

func (*dialect) Behavior() member.Behavior {
	return member.Behavior{ImplicitCommits: true, SlowFences: true}
}

func (*dialect) DefaultIsolation(ctx context.Context, q member.Querier) (sql.IsolationLevel, error) {
	return member.AskIsolation(ctx, q, "SELECT "+isolationVariable)
}

func (*dialect) Alive(ctx context.Context, tx *sql.Tx) bool { return member.KeepsSavepoint(ctx, tx) }
