package postgres

import (
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// stampSQL covers the columns with the labels and fields of their types, the indexes,
// what decides
// whether NOT NULL and a unique index hold for all that a read returns, and the
// triggers, rules and policies that a planned write must reckon with. It looks
// into domains and children only where there are some.
const stampSQL = `SELECT concat(c.oid, c.relrowsecurity, c.relhassubclass, c.relhasrules,
 ARRAY(SELECT (oid, tgenabled) FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND tgname !~ '^_mediator' ORDER BY oid),
 ARRAY(SELECT xmin FROM pg_catalog.pg_policy WHERE polrelid = c.oid ORDER BY oid),
 ARRAY(SELECT (attname, atttypid, atttypmod, attcollation, attnotnull, atthasdef, CASE WHEN atttypid >= 16384 THEN ARRAY(
   WITH RECURSIVE base (oid) AS (SELECT atttypid UNION SELECT part FROM base JOIN pg_catalog.pg_type t USING (oid), LATERAL (
     VALUES (t.typbasetype), (t.typelem) UNION ALL SELECT f.atttypid FROM pg_catalog.pg_attribute f WHERE f.attrelid = t.typrelid AND f.attnum > 0
    ) p (part) WHERE part >= 16384)
   SELECT concat(ARRAY(SELECT enumlabel FROM pg_catalog.pg_enum WHERE enumtypid = base.oid ORDER BY enumsortorder),
    ARRAY(SELECT (f.attname, f.atttypid, f.atttypmod) FROM pg_catalog.pg_type t JOIN pg_catalog.pg_attribute f ON f.attrelid = t.typrelid
     WHERE t.oid = base.oid AND f.attnum > 0 ORDER BY f.attnum)) FROM base ORDER BY base.oid) END)
  FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
 ARRAY(SELECT indexrelid FROM pg_catalog.pg_index WHERE indrelid = c.oid AND indisvalid ORDER BY 1),
 ARRAY(SELECT conkey[1] FROM pg_catalog.pg_constraint WHERE conrelid = c.oid AND contype = 'n' AND NOT convalidated ORDER BY 1),
 CASE WHEN c.relhassubclass AND c.relkind <> 'p' THEN ` + nullableSQL + ` END)
FROM pg_catalog.pg_class c WHERE c.oid = pg_catalog.to_regclass($1::text)`

func (dialect) Stamp(ask member.Asker, t schema.TableName) (string, error) {
	name := Quote(t.Name)
	if t.Schema != "" {
		name = Quote(t.Schema) + "." + name
	}
	return member.JoinCells(ask(stampSQL, name))
}
