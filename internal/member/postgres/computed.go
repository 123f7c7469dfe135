package postgres

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

func (dialect) Text(s string) string { return pq.QuoteLiteral(s) }

// typeOfSQL asks for a collation only of a type that has one. Where two meet
// and neither prevails, there is none.
const typeOfSQL = `WITH RECURSIVE v AS (SELECT %s AS v), col AS (
 SELECT pg_typeof(v)::oid AS type, -1 AS typmod, false AS domain,
  CASE WHEN (SELECT typcollation <> 0 FROM pg_catalog.pg_type WHERE oid = pg_typeof(v)) THEN pg_collation_for(v)::regcollation::oid END AS collation FROM v
 UNION ALL
 SELECT t.typbasetype, t.typtypmod, true, col.collation FROM col JOIN pg_catalog.pg_type t ON t.oid = col.type AND t.typtype = 'd'
), ` + databaseSQL + `
SELECT current_setting('server_encoding'), current_setting('extra_float_digits')::int, ` + typeFactsSQL + `
FROM col JOIN pg_catalog.pg_type t ON t.oid = col.type AND t.typtype <> 'd' CROSS JOIN db LEFT JOIN pg_catalog.pg_collation k ON k.oid = col.collation`

func (dialect) TypeOf(ctx context.Context, q member.Querier, subquery string, args []any) (schema.Column, error) {
	var rel relationRow
	found, err := member.Collect(ctx, q, func(c *columnRow) []any {
		return append([]any{&rel.encoding, &rel.floatDigits}, c.typeFields(&rel)...)
	}, fmt.Sprintf(typeOfSQL, subquery), args...)
	if err == nil {
		err = describeParts(ctx, q, found)
	}
	if err != nil {
		return schema.Column{}, err
	}
	if len(found) == 0 {
		return schema.Column{}, sql.ErrNoRows
	}
	found[0].Family = subquery
	return found[0].column(&rel), nil
}
