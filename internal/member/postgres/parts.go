package postgres

import (
	"context"
	"fmt"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/value"
)

// isArraySQL tests whether the type t is an array with commas between its elements. It
// leaves out types such as point and name, which merely take subscripts.
const isArraySQL = `t.typdelim = ',' AND t.typoutput = 'pg_catalog.array_out'::pg_catalog.regproc`

// nestedSQL lists what the types of some columns are made of, each after the type that it is part
// of. A path starts with the column's number, and goes on with those of the fields.
const nestedSQL = `WITH RECURSIVE part (path, name, type, typmod, coll, domain) AS (
 SELECT ARRAY[n], ''::name, type, typmod, coll, false FROM unnest($1::int[], $2::oid[], $3::int[], $4::oid[]) u (n, type, typmod, coll)
 UNION ALL
 SELECT inside.* FROM part JOIN pg_catalog.pg_type t ON t.oid = part.type, LATERAL (
  SELECT path, name, t.typbasetype, t.typtypmod, coll, true WHERE t.typtype = 'd'
  UNION ALL SELECT path || 0, ''::name, t.typelem, typmod, coll, false WHERE t.typtype <> 'd' AND ` + isArraySQL + `
  UNION ALL SELECT path || attnum::int, attname, atttypid, atttypmod, attcollation, false
   FROM pg_catalog.pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped) inside
), ` + databaseSQL + `
SELECT path::int8[], name, ` + typeFactsSQL + `
FROM part JOIN pg_catalog.pg_type t ON t.oid = part.type AND t.typtype <> 'd' CROSS JOIN db
 LEFT JOIN pg_catalog.pg_collation k ON k.oid = coll
WHERE cardinality(path) > 1 ORDER BY path`

// describeParts fills in the parts of the columns that are arrays or of composite types.
func describeParts(ctx context.Context, q member.Querier, columns []columnRow) error {
	var numbers, types, typmods, collations pq.Int64Array
	byPath := map[string]*columnRow{}
	for i, c := range columns {
		if c.array || c.row {
			numbers, types = append(numbers, int64(i)), append(types, c.oid)
			typmods, collations = append(typmods, int64(c.typmod)), append(collations, c.collationOID)
			byPath[fmt.Sprint([]int{i})] = &columns[i]
		}
	}
	if numbers == nil {
		return nil
	}
	type partRow struct {
		path pq.Int64Array
		part columnRow
	}
	found, err := member.Collect(ctx, q, func(r *partRow) []any {
		return append([]any{&r.path, &r.part.Name}, r.part.typeFields(&relationRow{})...)
	}, nestedSQL, numbers, types, typmods, collations)
	for i, r := range found {
		whole := byPath[fmt.Sprint(r.path[:len(r.path)-1])]
		whole.parts = append(whole.parts, &found[i].part)
		byPath[fmt.Sprint(r.path)] = &found[i].part
	}
	return err
}

// nested returns the type of a column that has parts. It has none where we could not
// compute with them as the server does.
func (c columnRow) nested(rel *relationRow) value.Type {
	parts := value.Parts{Form: value.RowForm}
	for _, part := range c.parts {
		described := part.column(rel)
		t := described.Type
		t.Precision, t.Scale = 0, 0
		// An array of arrays, which takes a domain between them, is not an array of more dimensions.
		if described.Traits.Has(rounded) || c.array && part.array {
			return value.Type{Kind: value.Opaque, Row: c.row}
		}
		if c.array {
			parts = value.Parts{Form: value.ArrayForm, Element: t}
		} else {
			parts.Fields = append(parts.Fields, value.Field{Name: part.Name, Type: t})
		}
	}
	return value.Nested(c.Type.Name, parts)
}
