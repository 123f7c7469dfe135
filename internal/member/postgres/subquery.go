package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// Heading implements member.SubqueryTyper.
func (dialect) Heading(ctx context.Context, q member.Querier, write func(string) (string, []any, error)) ([]*sql.ColumnType, error) {
	return member.EmptyHeading(ctx, q, write, "SELECT * FROM "+member.SubqueryName)
}

// Seal implements member.SubqueryTyper.
func (dialect) Seal() string { return "" }

// columnTypeSQL gives the number, the type, the modifier and the collation of one column of v.
const columnTypeSQL = `(%[1]d, pg_typeof(%[2]s)::oid, %[3]d, CASE WHEN (SELECT typcollation <> 0 FROM pg_catalog.pg_type WHERE oid = pg_typeof(%[2]s))
	THEN pg_collation_for(%[2]s)::regcollation::oid END)`

// typesOfSQL is typeOfSQL for all columns of a FROM item. The item stands outside WITH
// RECURSIVE, so that our names hide none of its own.
const typesOfSQL = `SELECT facts.* FROM (SELECT) one LEFT JOIN (SELECT * FROM %s item LIMIT 0) v ON true, LATERAL (
WITH RECURSIVE col (n, type, typmod, coll, domain) AS (
	SELECT *, false FROM (VALUES %s) own
	UNION ALL
	SELECT n, t.typbasetype, t.typtypmod, coll, true FROM col JOIN pg_catalog.pg_type t ON t.oid = col.type AND t.typtype = 'd'
), ` + databaseSQL + `
SELECT n, current_setting('server_encoding'), current_setting('extra_float_digits')::int, ` + typeFactsSQL + `
FROM col JOIN pg_catalog.pg_type t ON t.oid = col.type AND t.typtype <> 'd' CROSS JOIN db LEFT JOIN pg_catalog.pg_collation k ON k.oid = col.coll
) facts ORDER BY 1`

// TypesOf implements member.SubqueryTyper.
func (dialect) TypesOf(ctx context.Context, q member.Querier, item string, args []any, heading []*sql.ColumnType, _ []*schema.Table) ([]schema.Column, error) {
	asked := make([]string, len(heading))
	for i, c := range heading {
		asked[i] = fmt.Sprintf(columnTypeSQL, i, "v."+member.SubqueryColumn(i), typmodOf(c))
	}
	var rel relationRow
	found, err := member.Collect(ctx, q, func(c *columnRow) []any {
		return append([]any{new(int), &rel.encoding, &rel.floatDigits}, c.typeFields(&rel)...)
	}, fmt.Sprintf(typesOfSQL, item, strings.Join(asked, ", ")), args...)
	if err == nil {
		err = describeParts(ctx, q, found)
	}
	if err != nil {
		return nil, err
	}
	if len(found) != len(heading) {
		return nil, sql.ErrNoRows
	}
	columns := make([]schema.Column, len(found))
	for i, c := range found {
		c.Family = strconv.FormatInt(c.collationOID, 10)
		if c.enum {
			c.Family += fmt.Sprintf(" %d %t", c.oid, c.domain)
		}
		columns[i] = c.column(&rel)
	}
	return columns, nil
}

// typmodOf puts together the modifier of a result column again. Drivers report sizes out of
// range for a column that has none.
func typmodOf(c *sql.ColumnType) int64 {
	const header, mostLength, mostDigits = 4, 10 << 20, 1000
	switch c.DatabaseTypeName() {
	case "BPCHAR", "VARCHAR":
		if n, ok := c.Length(); ok && n > 0 && n <= mostLength {
			return n + header
		}
	case "NUMERIC":
		if precision, scale, ok := c.DecimalSize(); ok && precision > 0 && precision <= mostDigits && scale >= 0 && scale <= mostDigits {
			return (precision<<16 | scale) + header
		}
	}
	return -1
}

// MayWrite implements member.SubqueryTyper. Only a volatile function may.
func (dialect) MayWrite(ctx context.Context, q member.Querier, functions []string) ([]string, error) {
	return member.TextColumn(ctx, q, `SELECT DISTINCT proname FROM pg_catalog.pg_proc WHERE proname = ANY ($1::text[]::name[])
	AND provolatile = 'v' AND prorettype <> 'pg_catalog.tsm_handler'::pg_catalog.regtype`, pq.StringArray(functions))
}

// Misplaced implements member.ExpressionTyper.
func (dialect) Misplaced(err error) error {
	switch {
	case HasState(err, "42803"):
		return member.ErrAggregate
	case HasState(err, "0A000") && strings.Contains(err.Error(), "WHERE"):
		return member.ErrReturnsRows
	}
	return nil
}

// Attempt implements member.Attempter. Outside a transaction there is no savepoint, and no need for one.
func (dialect) Attempt(ctx context.Context, q member.Querier, ask func() error) error {
	const savepoint = "SAVEPOINT _mediator_probe"
	if _, err := q.ExecContext(ctx, savepoint); err != nil {
		return ask()
	}
	err := ask()
	_, failure := q.ExecContext(ctx, "ROLLBACK TO "+savepoint+"; RELEASE "+savepoint)
	return cmp.Or(err, failure)
}
