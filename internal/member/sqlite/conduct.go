package sqlite

import (
	"context"
	"strings"

	"github.com/mediator/mediator/internal/member"
)

// describeConduct notes the triggers on t, other than capture's. No pragma tells
// their events, so a word anywhere in their text counts.
func describeConduct(ctx context.Context, q member.Querier, t *member.Table) error {
	triggers, err := member.TextRows(ctx, q, `SELECT lower(sql) FROM sqlite_master
WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE AND substr(name, 1, 9) <> '_mediator'`, t.Name)
	for _, row := range triggers {
		t.Writing.BeforeInsert = t.Writing.BeforeInsert || strings.Contains(row[0], "insert")
		t.Writing.Intercepted = t.Writing.Intercepted || containsAny(row[0], "update", "delete")
	}
	return err
}
