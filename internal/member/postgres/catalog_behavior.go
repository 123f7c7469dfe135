package postgres

import (
	"context"
	"slices"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// partsSQL ends a recursive query part(oid). It extends some relations to everything that a read of
// them touches: partitions, children, and the tables that views and policies name.
const partsSQL = ` UNION SELECT below.oid FROM part, LATERAL (SELECT unnest(
  ARRAY(SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = part.oid) ||
  ARRAY(SELECT d.refobjid FROM pg_catalog.pg_rewrite r JOIN pg_catalog.pg_class v ON v.oid = r.ev_class AND v.relkind = 'v'
   JOIN pg_catalog.pg_depend d ON d.classid = r.tableoid AND d.objid = r.oid AND d.refclassid = v.tableoid WHERE r.ev_class = part.oid AND r.ev_type = '1') ||
  ARRAY(` + policyTablesSQL + `part.oid))) below(oid))`

const policyTablesSQL = `SELECT d.refobjid FROM pg_catalog.pg_policy p JOIN pg_catalog.pg_depend d ON d.classid = p.tableoid AND d.objid = p.oid
   WHERE d.refclassid = 'pg_catalog.pg_class'::regclass AND d.refobjid <> p.polrelid AND p.polrelid = `

// behaviorSQL selects the facts that describeBehavior needs. In tgtype, bit 1 means for each row, 2
// before, 4 insert, 8 delete and 16 update.
const behaviorSQL = `WITH RECURSIVE part(oid) AS (SELECT $1::int8::oid` + partsSQL + `,
 parts AS (SELECT array_agg(oid) AS oids FROM part),
 policies AS (SELECT polcmd, (polpermissive, polroles, pg_catalog.pg_get_expr(polqual, polrelid))::text AS rule FROM pg_catalog.pg_policy WHERE polrelid = $1::int8::oid)
SELECT NOT pg_catalog.has_table_privilege(c.oid, 'SELECT'),
 EXISTS (SELECT FROM pg_catalog.pg_class x WHERE x.oid = ANY (oids) AND (x.relkind IN ('p', 'm') OR x.relrowsecurity AND EXISTS (` + policyTablesSQL + `x.oid))),
 EXISTS (SELECT FROM pg_catalog.pg_class WHERE oid = ANY (oids) AND relkind = 'f'),
 c.relkind = 'r' AND EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhparent = c.oid),
 EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid = ANY (oids) AND contype IN ('p', 'u', 'x') AND condeferrable),
 EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid = ANY (oids) AND confrelid = ANY (oids)),
 EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = ANY (oids) AND tgenabled <> 'D' AND tgtype & 7 = 7),
 c.relrowsecurity OR c.relhasrules OR EXISTS (SELECT FROM pg_catalog.pg_trigger
  WHERE tgrelid = ANY (oids) AND tgenabled <> 'D' AND tgtype & 24 <> 0 AND NOT tgisinternal AND tgname !~ '^_mediator'),
 c.relrowsecurity AND ARRAY(SELECT rule FROM policies WHERE polcmd = 'w' ORDER BY 1) <> ARRAY(SELECT rule FROM policies WHERE polcmd = 'd' ORDER BY 1)
FROM pg_catalog.pg_class c, parts WHERE c.oid = $1::int8::oid`

// keysSQL lists a table's unique keys. It reads indnullsnotdistinct through to_jsonb, since that
// column came with version 15.
const keysSQL = `SELECT coalesce((to_jsonb(i)->>'indnullsnotdistinct')::bool, false), NOT i.indimmediate,
 NOT EXISTS (SELECT FROM pg_catalog.pg_attribute WHERE attrelid = i.indrelid AND attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1]) AND NOT attnotnull),
 ARRAY(SELECT a.attname::text FROM unnest(i.indkey::int2[]) WITH ORDINALITY k(attnum, n)
  JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.attnum WHERE k.n <= i.indnkeyatts ORDER BY k.n),
 part.suffixes, part.loose
FROM pg_catalog.pg_index i, LATERAL (` + comparisonSQL + `) part WHERE i.indrelid = $1::int8::oid AND i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
ORDER BY i.indisprimary DESC, i.indnkeyatts, i.indexrelid`

// comparisonSQL tells where the index i compares a column differently than the column does: citext
// as text, or in another collation. It also counts the loose columns, in which the index ignores
// some differences.
const comparisonSQL = `SELECT array_agg(
  CASE WHEN o.opcintype = 'pg_catalog.text'::regtype AND t.typname <> 'text' AND t.typname <> 'varchar' THEN '::pg_catalog.text' ELSE '' END ||
  CASE WHEN k.coll NOT IN (0, a.attcollation) THEN pg_catalog.format(' COLLATE %s.%I', c.collnamespace::regnamespace, c.collname) ELSE '' END ORDER BY k.n) AS suffixes,
  count(*) FILTER (WHERE NOT c.collisdeterministic OR pg_catalog.format_type(o.opcintype, NULL) LIKE '%citext') AS loose
 FROM unnest(i.indkey::int2[], i.indcollation::oid[], i.indclass::oid[]) WITH ORDINALITY k(attnum, coll, class, n)
 JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.attnum JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
 JOIN pg_catalog.pg_opclass o ON o.oid = k.class LEFT JOIN pg_catalog.pg_collation c ON c.oid = k.coll`

// castsSQL lists the columns' types. It looks through domains, since a cast to a domain cuts a
// value that is too long.
const castsSQL = `WITH RECURSIVE col(name, type) AS (
 SELECT attname, atttypid FROM pg_catalog.pg_attribute WHERE attrelid = $1::int8::oid AND NOT attisdropped
 UNION ALL SELECT name, t.typbasetype FROM col JOIN pg_catalog.pg_type t ON t.oid = col.type AND t.typtype = 'd')
SELECT name, n.nspname, t.typname FROM col JOIN pg_catalog.pg_type t ON t.oid = col.type AND t.typtype <> 'd'
 JOIN pg_catalog.pg_namespace n ON n.oid = t.typnamespace`

// describeBehavior adds to t, whose columns are known, the facts that matter when several
// statements read or write it.
func describeBehavior(ctx context.Context, q member.Querier, t *schema.Table, oid int64) error {
	var forbidden, refersToItself bool
	w := &t.Writing
	_, err := member.Collect(ctx, q, func(*struct{}) []any {
		return []any{&forbidden, &t.Unsealed, &t.Unversioned, &w.Parent, &w.Deferrable, &refersToItself, &w.BeforeInsert, &w.Intercepted, &w.DeletePolicy}
	}, behaviorSQL, oid)
	// LOCK needs a privilege on the whole table. Privileges on columns do not suffice.
	t.Unlockable = t.Unlockable || forbidden
	if err != nil || t.View {
		return err
	}
	if err := describeKeys(ctx, q, t, oid); err != nil || !w.Deferrable && !w.Intercepted && !refersToItself && w.Address == nil {
		return err
	}
	types, err := member.TextRows(ctx, q, castsSQL, oid)
	w.Casts = map[string]string{}
	for _, row := range types {
		w.Casts[row[0]] = Quote(row[1]) + "." + Quote(row[2])
	}
	return err
}

// address names a row for as long as it is locked.
var address = []schema.Column{
	{Name: "tableoid", Type: value.Type{Kind: value.Opaque, Name: "oid"}, NotNull: true, Hidden: true},
	{Name: "ctid", Type: value.Type{Kind: value.Opaque, Name: "tid"}, NotNull: true, Hidden: true},
}

type keyRow struct {
	schema.UniqueKey
	declaredNotNull bool
	names, suffixes []string
	loose           int
}

func describeKeys(ctx context.Context, q member.Querier, t *schema.Table, oid int64) error {
	keys, err := member.Collect(ctx, q, func(k *keyRow) []any {
		return []any{&k.NullsEqual, &k.Deferrable, &k.declaredNotNull, pq.Array(&k.names), pq.Array(&k.suffixes), &k.loose}
	}, keysSQL, oid)
	for i := range keys {
		k := &keys[i]
		for _, name := range k.names {
			k.Columns = append(k.Columns, slices.IndexFunc(t.Columns, func(c schema.Column) bool { return c.Name == name }))
		}
		if slices.Contains(k.Columns, -1) {
			continue
		}
		t.Writing.Keys = append(t.Writing.Keys, k.UniqueKey)
		if k.declaredNotNull && !t.Writing.Parent && slices.ContainsFunc(k.Columns, func(c int) bool { return !t.Columns[c].NotNull }) {
			t.Writing.Address = address
		}
	}
	t.NoteComparisons(comparisons(keys))
	return err
}

func comparisons(keys []keyRow) []schema.KeyComparison {
	slices.SortStableFunc(keys, func(a, b keyRow) int { return b.loose - a.loose })
	all := make([]schema.KeyComparison, len(keys))
	for n, k := range keys {
		all[n] = schema.KeyComparison{}
		for i, c := range k.Columns {
			all[n][c] = k.suffixes[i]
		}
	}
	return all
}
