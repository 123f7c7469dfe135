package member

import (
	"context"
	"slices"

	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/syntax"
)

// dependentsSQL lists the kinds of what has a given name, among the
// objects that DDL can name without their table.
var dependentsSQL = map[syntax.Dialect]string{
	syntax.Postgres: `SELECT CASE relkind WHEN 'S' THEN 'sequence' ELSE 'index' END FROM pg_catalog.pg_class
 WHERE relkind IN ('S', 'i', 'I') AND oid = pg_catalog.to_regclass(pg_catalog.quote_ident($1))`,
	syntax.MySQL: `SELECT kind FROM (SELECT 'index' AS kind, index_name AS name FROM information_schema.statistics WHERE table_schema = DATABASE()
 UNION SELECT 'trigger', trigger_name FROM information_schema.triggers WHERE event_object_schema = DATABASE()
 UNION SELECT 'sequence', table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type = 'SEQUENCE') o WHERE name = ?`,
	syntax.SQLite: "SELECT type FROM sqlite_schema WHERE name = ? COLLATE NOCASE",
}

// Skipper is a Dialect whose catalog may leave out a table that is under DDL.
type Skipper interface {
	// Skipped fails if that happened in q's last statement.
	Skipped(ctx context.Context, q Querier) error
}

// HasDependent reports whether a bare name means an index, a sequence or a
// trigger of m, as kind says.
func (m *Member) HasDependent(ctx context.Context, q Querier, kind, name string) (bool, error) {
	if m.Mock || !render.Portable(name) {
		return false, nil
	}
	kinds, err := m.cells(ctx, q, dependentsSQL[m.Syntax], name)
	if skipper, ok := m.dialect.(Skipper); ok && err == nil && !slices.Contains(kinds, kind) {
		err = skipper.Skipped(ctx, q)
	}
	return slices.Contains(kinds, kind), m.Wrap(err)
}
