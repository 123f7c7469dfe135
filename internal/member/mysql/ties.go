package mysql

import (
	"fmt"

	"github.com/mediator/mediator/internal/schema"
)

const tiesSQL = `SELECT IF(action_timing = 'AFTER', LOWER(event_manipulation), 'other'), '', '', '', '' FROM information_schema.triggers
 WHERE event_object_schema = %[1]s AND event_object_table = %[2]s AND LEFT(trigger_name, 9) <> '_mediator'
UNION SELECT IF(IF(event.deletes, r.delete_rule, r.update_rule) IN ('RESTRICT', 'NO ACTION'), 'refers', 'acts'),
  k.table_schema, k.table_name, k.column_name, k.referenced_column_name
 FROM information_schema.key_column_usage k
 LEFT JOIN information_schema.referential_constraints r ON r.constraint_schema = %[1]s AND r.constraint_name = k.constraint_name AND r.table_name = k.table_name
 CROSS JOIN (SELECT TRUE AS deletes UNION SELECT FALSE) event
 WHERE k.table_schema = %[1]s AND k.referenced_table_schema = %[1]s AND k.referenced_table_name = %[2]s`

// TiesSQL implements dml.TieFinder. It finds only the foreign keys within t's database, since
// a search of all would open every table of the server.
func (*dialect) TiesSQL(t schema.TableName) (string, []any) {
	return fmt.Sprintf(tiesSQL, TextLiteral(t.Schema), TextLiteral(t.Name)), nil
}
