package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

func (*dialect) Text(s string) string { return TextLiteral(s) }

// notText is the coercibility of what is only shown as text, such as MariaDB's addresses.
const notText = 5

// TypeOf reads the type from the result's metadata.
func (d *dialect) TypeOf(ctx context.Context, q member.Querier, subquery string, _ []any) (schema.Column, error) {
	rows, err := q.QueryContext(ctx, "SELECT "+subquery+", COLLATION("+subquery+"), COERCIBILITY("+subquery+"), COALESCE(@@character_set_results, ' ')")
	if err != nil {
		return schema.Column{}, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil || !rows.Next() {
		return schema.Column{}, cmp.Or(err, rows.Err(), sql.ErrNoRows)
	}
	c, s := columnRow{declared: strings.ToLower(types[0].DatabaseTypeName()), fraction: 6}, d.remembered()
	var coercibility int
	if err := rows.Scan(new([]byte), &c.collation, &coercibility, &s.charset); err != nil {
		return schema.Column{}, err
	}
	// An integer may exceed the width that its metadata gives.
	if c.Type.Name = strings.TrimPrefix(c.declared, "unsigned "); strings.HasSuffix(c.Type.Name, "int") {
		c.Type.Name = "bigint"
	}
	if _, scale, ok := types[0].DecimalSize(); ok && c.Type.Name == "decimal" {
		c.precision, c.scale = maxPrecision, scale
	} else if ok && scale < int64(c.fraction) {
		c.fraction = int(scale)
	}
	column := c.column(s)
	if s.mariaDB() && column.Type.Kind == value.Text && coercibility == notText {
		return schema.Column{Type: value.Type{Kind: value.Opaque, Name: column.Type.Name}}, nil
	}
	if s.mariaDB() && column.Type.Kind == value.Text && strings.Contains(subquery, "json_") {
		column.Type.Quirks |= value.MaybeDocument
	}
	return column, nil
}
