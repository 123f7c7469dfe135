package sqlite

import (
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// Stamp is one for the whole database: SQLite counts changes to its schema.
func (dialect) Stamp(ask member.Asker, _ schema.TableName) (string, error) {
	return member.JoinCells(ask("PRAGMA schema_version"))
}
