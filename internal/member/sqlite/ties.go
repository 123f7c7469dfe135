package sqlite

import "github.com/mediator/mediator/internal/schema"

// tiesSQL takes a word anywhere in a trigger's text for its time or its event, since no pragma
// tells them. A foreign key that names no column refers to the primary key.
const tiesSQL = `SELECT CASE WHEN instr(lower(sql), 'after') AND instr(lower(sql), event.column1) THEN event.column1 ELSE 'other' END, '', '', '', ''
 FROM sqlite_master, (VALUES ('insert'), ('update'), ('delete')) event
 WHERE type = 'trigger' AND tbl_name = ?2 COLLATE NOCASE AND substr(name, 1, 9) <> '_mediator'
UNION SELECT CASE WHEN iif(event.column1, k.on_delete, k.on_update) IN ('RESTRICT', 'NO ACTION') THEN 'refers' ELSE 'acts' END, ?1, m.name, k."from",
  coalesce(k."to", (SELECT name FROM pragma_table_info(?2) WHERE pk = k.seq + 1), '')
 FROM sqlite_master m, pragma_foreign_key_list(m.name) k, (VALUES (0), (1)) event
 WHERE m.type = 'table' AND k."table" = ?2 COLLATE NOCASE`

// TiesSQL implements dml.TieFinder.
func (dialect) TiesSQL(t schema.TableName) (string, []any) { return tiesSQL, []any{t.Schema, t.Name} }
