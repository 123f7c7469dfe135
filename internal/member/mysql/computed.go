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
	columns, err := d.typesOf(ctx, q, []string{subquery}, "", nil)
	if err != nil {
		return schema.Column{}, err
	}
	column := columns[0]
	if d.remembered().mariaDB() && column.Type.Kind == value.Text && strings.Contains(subquery, "json_") {
		column.Type.Quirks |= value.MaybeDocument
	}
	return column, nil
}

// typesOf describes values over a FROM clause that gives one row.
func (d *dialect) typesOf(ctx context.Context, q member.Querier, values []string, from string, args []any) ([]schema.Column, error) {
	found, coercibilities, s := make([]columnRow, len(values)), make([]int, len(values)), d.remembered()
	var list string
	var targets []any
	for i, v := range values {
		list += v + ", COLLATION(" + v + "), COERCIBILITY(" + v + "), "
		targets = append(targets, new([]byte), &found[i].collation, &coercibilities[i])
	}
	rows, err := q.QueryContext(ctx, "SELECT "+list+"COALESCE(@@character_set_results, ' ')"+from, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil || !rows.Next() {
		return nil, cmp.Or(err, rows.Err(), sql.ErrNoRows)
	}
	if err := rows.Scan(append(targets, &s.charset)...); err != nil {
		return nil, err
	}
	columns := make([]schema.Column, len(values))
	for i, c := range found {
		c.takeMetadata(types[3*i])
		columns[i] = c.column(s)
		if t := columns[i].Type; s.mariaDB() && t.Kind == value.Text && coercibilities[i] == notText {
			columns[i] = schema.Column{Type: value.Type{Kind: value.Opaque, Name: t.Name}}
		}
	}
	return columns, nil
}

func (c *columnRow) takeMetadata(t *sql.ColumnType) {
	c.declared, c.fraction = strings.ToLower(t.DatabaseTypeName()), 6

	// An integer may exceed the width that its metadata gives.
	if c.Type.Name = strings.TrimPrefix(c.declared, "unsigned "); strings.HasSuffix(c.Type.Name, "int") {
		c.Type.Name = "bigint"
	}
	if _, scale, ok := t.DecimalSize(); ok && c.Type.Name == "decimal" {
		c.precision, c.scale = maxPrecision, scale
	} else if ok && scale < int64(c.fraction) {
		c.fraction = int(scale)
	}
}
