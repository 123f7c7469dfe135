package postgres

import (
	"context"
	"strings"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// The traits of columns.
const (
	// codePoint text sorts as we do, and so its indexes give our order.
	codePoint schema.Traits = 1 << iota
	// loose text has an equality of its own, which is wider than ours.
	loose
	// foreign text is of a type that must be cast before it is compared.
	foreign
	// recoded text is not stored as UTF-8, so that the server sorts it otherwise.
	recoded
	// bytewise text is stored as it comes, and LIKE sees no characters in it.
	bytewise
	// rounded floats are printed with too few digits.
	rounded
	// native marks an operand that is compared as its own type.
	native
)

func (dialect) IsSystem(schemaName, name string) bool {
	return schemaName == "information_schema" || strings.HasPrefix(schemaName, "pg_") || schemaName == "" && strings.HasPrefix(name, "pg_")
}

const relations = ` FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND `

func (dialect) Tables(ctx context.Context, q member.Querier) ([]schema.TableName, error) {
	return member.ListTables(ctx, q, `SELECT n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid)`+relations+
		`n.nspname <> 'information_schema' AND n.nspname !~ '^pg_' ORDER BY 1, 2`)
}

// relationSQL scales the last count by the table's growth since, as the planner
// does. A table that was never analysed has the collector's count, or a guess
// from its size.
const relationSQL = `SELECT c.oid::int8, n.nspname, pg_catalog.pg_table_is_visible(c.oid), c.relkind = 'v', c.relrowsecurity, c.relkind IN ('m', 'f'),
 CASE WHEN c.relkind IN ('v', 'f') AND c.reltuples <= 0 THEN -1 ELSE (
  SELECT coalesce(sum(CASE
   WHEN p.reltuples > 0 AND p.relpages > 0 THEN p.reltuples / p.relpages * greatest(pg_relation_size(p.oid) / 8192, 1)
   WHEN p.relkind = 'f' THEN greatest(p.reltuples, 0)
   ELSE greatest(pg_stat_get_live_tuples(p.oid), pg_relation_size(p.oid) / (40 + 12 * p.relnatts)) END), 0)
  FROM pg_catalog.pg_class p WHERE p.relkind <> 'p' AND p.oid = ANY (c.oid || ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid)))
 ) END::float8,
 current_setting('server_encoding'), current_setting('extra_float_digits')::int` + relations + `c.relname = $2::text::name AND c.relname::text = $2
 AND CASE WHEN $1 = '' THEN pg_catalog.pg_table_is_visible(c.oid) ELSE n.nspname::text = $1 END`

// nullableSQL lists the columns of the relation c that may hold NULL though they
// are declared NOT NULL: a read returns its children's rows too, a foreign table's
// constraints are not enforced, and one that is NOT VALID spares the older rows.
const nullableSQL = `ARRAY(WITH RECURSIVE tree (oid) AS (
  SELECT c.oid UNION SELECT inhrelid FROM tree JOIN pg_catalog.pg_inherits ON inhparent = tree.oid)
 SELECT DISTINCT a.attname FROM tree JOIN pg_catalog.pg_class r ON r.oid = tree.oid
  JOIN pg_catalog.pg_attribute a ON a.attrelid = r.oid AND a.attnum > 0
 WHERE NOT a.attnotnull OR r.relkind = 'f' OR EXISTS (SELECT FROM pg_catalog.pg_constraint
  WHERE conrelid = r.oid AND contype = 'n' AND NOT convalidated AND conkey[1] = a.attnum) ORDER BY 1)`

// columnsSQL follows domains down to their base types.
const columnsSQL = `WITH RECURSIVE col AS (
 SELECT attnum, attname, attcollation, atttypid AS type, atttypmod AS typmod, false AS domain, attidentity, attgenerated,
  coalesce((SELECT pg_catalog.pg_get_expr(adbin, adrelid) FROM pg_catalog.pg_attrdef WHERE adrelid = attrelid AND adnum = attnum),
   (SELECT typdefault FROM pg_catalog.pg_type WHERE oid = atttypid), '') AS fallback
 FROM pg_catalog.pg_attribute WHERE attrelid = $1::int8::oid AND attnum > 0 AND NOT attisdropped
 UNION ALL
 SELECT attnum, attname, attcollation, t.typbasetype, t.typtypmod, true, attidentity, attgenerated, fallback
 FROM col JOIN pg_catalog.pg_type t ON t.oid = col.type AND t.typtype = 'd'
), ` + databaseSQL + `
SELECT attname, attname <> ALL ((SELECT ` + nullableSQL + ` FROM pg_catalog.pg_class c WHERE c.oid = $1::int8::oid)::name[]),
 (attcollation || CASE WHEN t.typtype = 'e' THEN ' ' || t.oid || ' ' || domain ELSE '' END), coalesce(s.n_distinct, 0)::float8, coalesce(s.null_frac, 0)::float8,
 attidentity <> '', attgenerated <> '', fallback, ` + typeFactsSQL + `
FROM col JOIN pg_catalog.pg_type t ON t.oid = col.type AND t.typtype <> 'd' CROSS JOIN db
 LEFT JOIN pg_catalog.pg_collation k ON k.oid = attcollation
 LEFT JOIN (SELECT DISTINCT ON (attname) attname AS name, n_distinct, null_frac FROM pg_catalog.pg_stats
  WHERE schemaname = $2 AND tablename = $3 ORDER BY attname, inherited DESC) s ON s.name = attname
ORDER BY attnum`

// indexesSQL lists a table's indexes. It calls none unique if inheriting tables can repeat its
// keys.
const indexesSQL = `SELECT i.indisunique AND (c.relkind = 'p' OR NOT EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhparent = c.oid)),
 ARRAY(SELECT a.attname::text FROM unnest(i.indkey::int2[]) WITH ORDINALITY k(attnum, n)
  JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum = k.attnum WHERE k.n <= i.indnkeyatts ORDER BY k.n)
FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class c ON c.oid = i.indrelid
WHERE c.oid = $1::int8::oid AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
ORDER BY i.indisprimary DESC, i.indnkeyatts, i.indexrelid`

type relationRow struct {
	schema.Table
	oid         int64
	encoding    string
	floatDigits int
	locale      locale
}

type columnRow struct {
	schema.Column
	typeFacts
	fallback          string
	identity, derived bool
	// parts has the element of an array, or the fields of a composite type.
	parts []*columnRow
}

type indexRow struct {
	unique  bool
	columns []string
}

func (dialect) Describe(ctx context.Context, q member.Querier, schemaName, name string) (*schema.Table, error) {
	found, err := member.Collect(ctx, q, func(r *relationRow) []any {
		return []any{&r.oid, &r.Schema, &r.Visible, &r.View, &r.Restricted, &r.Unlockable, &r.Rows, &r.encoding, &r.floatDigits}
	}, relationSQL, schemaName, name)
	if err == nil && len(found) == 0 && schemaName == "" {
		err = explainHidden(ctx, q, name)
	}
	if err != nil || len(found) == 0 {
		return nil, err
	}
	rel := &found[0]
	t := &rel.Table
	t.Name = name
	if t.Rows < 0 {
		t.Rows = schema.GuessedRows
	}
	columns, err := member.Collect(ctx, q, func(c *columnRow) []any {
		return append([]any{&c.Name, &c.NotNull, &c.Family, &c.Distinct, &c.Nulls, &c.identity, &c.derived, &c.fallback}, c.typeFields(rel)...)
	}, columnsSQL, rel.oid, t.Schema, name)
	if err == nil {
		err = describeParts(ctx, q, columns)
	}
	if err != nil {
		return nil, err
	}
	t.Letters, t.Writing.Defaults = rel.locale.letters(), map[string]string{}
	for _, c := range columns {
		t.Columns = append(t.Columns, c.column(rel))
		c.describeDefault(&t.Writing)
	}
	indexes, err := member.Collect(ctx, q, func(i *indexRow) []any { return []any{&i.unique, pq.Array(&i.columns)} }, indexesSQL, rel.oid)
	if err != nil {
		return nil, err
	}
	for _, index := range indexes {
		t.AddIndex(index.columns, index.unique)
	}
	return t, describeBehavior(ctx, q, t, rel.oid)
}

func (dialect) Home(ask member.Asker) (member.Home, error) {
	return member.AskHome(ask, "SELECT current_database(), current_schema()")
}

// Dependents implements member.DependentFinder.
func (dialect) Dependents(ask member.Asker, name string) ([]string, error) {
	return ask(`SELECT CASE relkind WHEN 'S' THEN 'sequence' ELSE 'index' END FROM pg_catalog.pg_class
 WHERE relkind IN ('S', 'i', 'I') AND oid = pg_catalog.to_regclass(pg_catalog.quote_ident($1))`, name)
}
