package postgres

import "github.com/mediator/mediator/internal/schema"

// tiesSQL counts the triggers and foreign keys of a table's children as its own. In tgtype,
// bit 2 means before, 4 insert, 8 delete and 16 update.
const tiesSQL = `WITH RECURSIVE own AS (SELECT c.oid FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  WHERE n.nspname = $1 AND c.relname = $2),
 below(oid) AS (SELECT oid FROM own UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN below ON inhparent = below.oid),
 above(oid) AS (SELECT oid FROM own UNION SELECT inhparent FROM pg_catalog.pg_inherits JOIN above ON inhrelid = above.oid),
 event(name, bit, code) AS (VALUES ('insert', 4, '3'), ('delete', 8, '4'), ('update', 16, '2')),
 tie(kind, oid, col, target) AS (
  SELECT CASE WHEN tgtype & 2 = 0 THEN event.name ELSE 'other' END, tgrelid, '', '' FROM pg_catalog.pg_trigger JOIN event ON tgtype & event.bit <> 0
   WHERE tgrelid IN (SELECT oid FROM below) AND tgenabled <> 'D' AND NOT tgisinternal AND tgname !~ '^_mediator'
  UNION SELECT event.name, ev_class, '', '' FROM pg_catalog.pg_rewrite JOIN event ON ev_type::text = event.code WHERE ev_class IN (SELECT oid FROM own)
  UNION SELECT 'other', oid, '', '' FROM below WHERE oid NOT IN (SELECT oid FROM own)
  UNION SELECT 'ancestor', oid, '', '' FROM above WHERE oid NOT IN (SELECT oid FROM own)
  UNION SELECT CASE WHEN how IN ('a', 'r') THEN 'refers' ELSE 'acts' END, k.conrelid, a.attname::text, b.attname::text
   FROM pg_catalog.pg_constraint k, unnest(ARRAY[k.confdeltype::text, k.confupdtype::text]) how, unnest(k.conkey, k.confkey) pair(col, target),
    pg_catalog.pg_attribute a, pg_catalog.pg_attribute b
   WHERE k.contype = 'f' AND k.confrelid IN (SELECT oid FROM below)
    AND a.attrelid = k.conrelid AND a.attnum = pair.col AND b.attrelid = k.confrelid AND b.attnum = pair.target)
SELECT kind, n.nspname::text, c.relname::text, col, target
FROM tie JOIN pg_catalog.pg_class c ON c.oid = tie.oid JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace`

// TiesSQL implements dml.TieFinder.
func (dialect) TiesSQL(t schema.TableName) (string, []any) { return tiesSQL, []any{t.Schema, t.Name} }
