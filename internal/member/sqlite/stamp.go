package sqlite

import (
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// Stamp returns the same stamp for every table: SQLite's count of changes to the schema.
func (dialect) Stamp(ask member.Asker, _ schema.TableName) (string, error) {
	return member.JoinCells(ask("PRAGMA schema_version"))
}
