package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

const errDuplicateColumn, errMisplacedAggregate, errNoSavepoint = 1060, 1111, 1305

// Heading implements member.SubqueryTyper.
func (*dialect) Heading(ctx context.Context, q member.Querier, write func(string) (string, []any, error)) ([]*sql.ColumnType, error) {
	heading, err := member.EmptyHeading(ctx, q, write, "SELECT * FROM "+member.SubqueryName)
	if ErrorNumber(err) == errDuplicateColumn {
		return member.EmptyHeading(ctx, q, write, "")
	}
	return heading, err
}

// Seal implements member.SubqueryTyper. A limit keeps the server from merging the query into
// the one around it, which would then compare more digits than it shows.
func (*dialect) Seal() string { return " LIMIT 9223372036854775807" }

// TypesOf implements member.SubqueryTyper.
func (d *dialect) TypesOf(ctx context.Context, q member.Querier, item string, args []any, heading []*sql.ColumnType, tables []*schema.Table) ([]schema.Column, error) {
	values := make([]string, len(heading))
	for i := range heading {
		values[i] = "v." + member.SubqueryColumn(i)
	}
	columns, err := d.typesOf(ctx, q, values, " FROM (SELECT 1) one LEFT JOIN "+item+" v ON 1 = 0", args)
	var stored []schema.Column
	for _, t := range tables {
		stored = append(stored, t.Columns...)
	}
	makesJSON := strings.Contains(strings.ToLower(item), "json")
	for i := range columns {
		c := &columns[i]
		if c.Type.Kind.InStrs() {
			c.Traits |= long // The metadata gives no length.
		}
		switch {
		case c.Type.Enum != nil:
			c.Type.Enum = onlyEnum(c.Type, stored)
		case c.Type.Name == "bit":
			if c.Type, err = onlyBits(stored); err != nil {
				return nil, err
			}
		case c.Type.Kind == value.Text && d.remembered().mariaDB() && (makesJSON || mayBeStoredJSON(c.Type, stored)):
			c.Type.Quirks |= value.MaybeDocument
		}
	}
	return columns, err
}

// mayBeStoredJSON reports whether a result of type t can come from a column of JSON. Only a
// view has such a column that is no TEXT.
func mayBeStoredJSON(t value.Type, stored []schema.Column) bool {
	return slices.ContainsFunc(stored, func(c schema.Column) bool {
		isJSON := c.Type.Kind == value.JSON || c.Type.Quirks.Has(value.Document|value.MaybeDocument)
		return isJSON && (strings.HasSuffix(t.Name, "text") || t.Name == c.Type.Name)
	})
}

var errBitWidth = errors.New("it does not tell the width of a result that is a BIT: add 0 to it, or cast it to BINARY")

// onlyBits returns the type of a result that is a BIT, whose width the metadata lacks. It is known
// if all the stored columns that it can come from have the same.
func onlyBits(stored []schema.Column) (only value.Type, _ error) {
	for _, c := range stored {
		switch {
		case c.Type.Name != "bit":
		case only.Name != "" && only.Length != c.Type.Length:
			return only, errBitWidth
		default:
			only = c.Type
		}
	}
	if only.Name == "" {
		return only, errBitWidth
	}
	return only, nil
}

// onlyEnum returns the labels of a result of type t, which the metadata lacks. They are known
// if all the stored columns that it can come from have the same.
func onlyEnum(t value.Type, stored []schema.Column) *value.Enum {
	var only *value.Enum
	for _, c := range stored {
		switch {
		case c.Type.Name != t.Name:
		case only != nil && only != c.Type.Enum:
			return t.Enum
		default:
			only = c.Type.Enum
		}
	}
	return cmp.Or(only, t.Enum)
}

// MayWrite implements member.SubqueryTyper.
func (*dialect) MayWrite(ctx context.Context, q member.Querier, functions []string) ([]string, error) {
	names := make([]string, len(functions))
	for i, name := range functions {
		names[i] = TextLiteral(strings.ToLower(name))
	}
	return member.TextColumn(ctx, q, `SELECT DISTINCT LOWER(routine_name) FROM information_schema.routines WHERE routine_type = 'FUNCTION'
	AND sql_data_access NOT IN ('NO SQL', 'READS SQL DATA') AND CAST(LOWER(routine_name) AS BINARY) IN (`+strings.Join(names, ", ")+`)`)
}

// Misplaced implements member.ExpressionTyper.
func (*dialect) Misplaced(err error) error {
	if ErrorNumber(err) == errMisplacedAggregate {
		return member.ErrAggregate
	}
	return nil
}

// Undone implements member.EagerPlanner.
func (*dialect) Undone(ctx context.Context, q member.Querier, ask func() error) error {
	const savepoint = "SAVEPOINT _mediator_probe"
	// Outside a transaction the savepoint is gone at once.
	if err := member.ExecAll(ctx, q, savepoint, "ROLLBACK TO "+savepoint); ErrorNumber(err) == errNoSavepoint {
		return errors.New("on a connection with session state, only a transaction can undo what the subquery's functions may write " +
			"while it is described: begin one, or declare them READS SQL DATA")
	} else if err != nil {
		return err
	}
	return cmp.Or(ask(), member.ExecAll(ctx, q, "ROLLBACK TO "+savepoint, "RELEASE "+savepoint))
}
