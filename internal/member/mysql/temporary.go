package mysql

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strconv"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
)

var shownType = regexp.MustCompile(`^(\w+)(?:\((\d+)(?:,(\d+))?\))?`)

// describeTemporary describes a table of the connection's own, which
// information_schema does not list, even where it hides one that is listed.
func describeTemporary(ctx context.Context, q member.Querier, name schema.TableName, definition string, s settings) (*schema.Table, error) {
	table := quoteTable(name.Schema, name.Name)
	type shown struct {
		name, declared, null     string
		collation, extra, unused sql.NullString
	}
	columns, err := member.Collect(ctx, q, func(c *shown) []any {
		return []any{&c.name, &c.declared, &c.collation, &c.null, &c.unused, &c.unused, &c.extra, &c.unused, &c.unused}
	}, "SHOW FULL COLUMNS FROM "+table)
	if err != nil {
		return nil, err
	}
	t := &schema.Table{TableName: name}
	t.Writing.Lax = s.lax
	for _, c := range columns {
		parts := shownType.FindStringSubmatch(c.declared)
		if parts == nil {
			return nil, fmt.Errorf("column %s has the unknown type %q", c.name, c.declared)
		}
		typ := syntax.TypeName{Name: parts[1]}
		for _, arg := range parts[2:] {
			if n, err := strconv.Atoi(arg); err == nil {
				typ.Args = append(typ.Args, n)
			}
		}
		row := typedColumn(typ, false)
		row.Name, row.NotNull, row.declared, row.collation = c.name, c.null == "NO", c.declared, c.collation.String
		row.extra = c.extra.String
		t.Columns = append(t.Columns, row.column(s))
	}
	describeDefinition(t, definition, s)
	return t, estimateRows(ctx, q, t)
}
