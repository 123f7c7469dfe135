package postgres

import (
	"context"
	"database/sql"

	"github.com/mediator/mediator/internal/member"
)

func (dialect) Behavior() member.Behavior {
	return member.Behavior{FailureAborts: true, NeedsPing: true}
}

func (dialect) DefaultIsolation(ctx context.Context, q member.Querier) (sql.IsolationLevel, error) {
	return member.AskIsolation(ctx, q, "SHOW default_transaction_isolation")
}

func (dialect) Alive(ctx context.Context, tx *sql.Tx) bool { return member.KeepsSavepoint(ctx, tx) }

// CallsWrote also looks for writes to foreign tables, which give the transaction no id.
func (dialect) CallsWrote(ctx context.Context, tx *sql.Tx) (wrote bool, _ error) {
	err := tx.QueryRowContext(ctx, `SELECT pg_catalog.txid_current_if_assigned() IS NOT NULL
		OR EXISTS (SELECT FROM pg_catalog.pg_foreign_table) AND EXISTS (
			SELECT FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_foreign_table f ON f.ftrelid = l.relation
			WHERE l.pid = pg_catalog.pg_backend_pid() AND l.mode = 'RowExclusiveLock')`).Scan(&wrote)
	return wrote, err
}
