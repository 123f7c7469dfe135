package sqlite

import (
	"context"
	"database/sql"
	"strings"

	"github.com/mediator/mediator/internal/member"
)

func (dialect) Behavior() member.Behavior {
	return member.Behavior{IgnoresReadOnly: true, InProcess: true, TakesForeignWrites: true}
}

func (dialect) DefaultIsolation(context.Context, member.Querier) (sql.IsolationLevel, error) {
	return sql.LevelDefault, nil
}

// Alive tries to begin. If that succeeds, tx has an empty transaction to roll back.
func (dialect) Alive(ctx context.Context, tx *sql.Tx) bool {
	_, err := tx.ExecContext(ctx, "BEGIN")
	return err != nil && strings.Contains(err.Error(), "within a transaction")
}

func (dialect) LivesIn(conn *sql.Conn) bool {
	file, err := one[string](context.Background(), conn, "SELECT file FROM pragma_database_list WHERE name = 'main'")
	return err == nil && file == ""
}
