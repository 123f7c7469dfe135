package mysql

import (
	"regexp"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

var nextID = regexp.MustCompile(` AUTO_INCREMENT=\d+`)

func (*dialect) Stamp(ask member.Asker, t schema.TableName) (string, error) {
	name := quoteTable(t.Schema, t.Name)
	cells, err := ask("SHOW CREATE TABLE " + name)
	switch {
	case err != nil && !isRefusal(err):
		return "", err
	case len(cells) == 2:
		return nextID.ReplaceAllString(cells[1], ""), nil
	}
	// This is slower, but shows a view's types, and needs no right to the whole table.
	return member.JoinCells(ask("SHOW FULL COLUMNS FROM " + name))
}
