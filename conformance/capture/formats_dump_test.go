package capture

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

const leaseColumns = "holder, schema_name, table_name, tag, trigger_state, notifies, expires"

// captureDumps are queries for the statements that make capture's objects again.
// What a server assigns cannot be restored: ids of tables, triggers and
// transactions, and times of creation. The statements work that out anew, as
// the format does.
var captureDumps = map[*harness.Kind][]string{
	harness.Postgres: {
		`SELECT 'CREATE SCHEMA _mediator'`,
		`SELECT format('CREATE %sTABLE %s (%s)', CASE relpersistence WHEN 'u' THEN 'UNLOGGED ' END, c.oid::regclass, array_to_string(
			ARRAY(SELECT concat_ws(' ', attname, format_type(atttypid, atttypmod), CASE WHEN attnotnull THEN 'NOT NULL' END,
					'DEFAULT ' || pg_get_expr(adbin, adrelid))
				FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum) WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum)
			|| ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = c.oid AND contype <> 'n' ORDER BY 1), ', '))
		FROM pg_class c WHERE relnamespace = '_mediator'::regnamespace AND relkind = 'r' ORDER BY relname`,
		`SELECT indexdef FROM pg_indexes WHERE schemaname = '_mediator' AND indexname NOT LIKE '%pkey' ORDER BY 1`,
		`SELECT format('CREATE TYPE %s AS (%s)', c.oid::regclass, string_agg(attname || ' ' || format_type(atttypid, NULL), ', ' ORDER BY attnum))
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid WHERE relnamespace = '_mediator'::regnamespace AND relkind = 'c' GROUP BY c.oid`,
		`SELECT rtrim(pg_get_functiondef(oid), E'\n') FROM pg_proc WHERE pronamespace = '_mediator'::regnamespace OR proname ~ '^_mediator' ORDER BY oid`,
		`SELECT pg_get_triggerdef(oid) || CASE tgenabled WHEN 'A' THEN format(E';\nALTER TABLE sample ENABLE ALWAYS TRIGGER %I', tgname) ELSE '' END
		FROM pg_trigger WHERE NOT tgisinternal ORDER BY oid`,
		`SELECT format($$INSERT INTO _mediator.state VALUES (%s, %s, %L, '_mediator.log'::regclass, %L, %L)$$, k, version, installation, pruned, horizon)
		FROM _mediator.state`,
		`SELECT format('INSERT INTO _mediator.log (tag, op, o, n) VALUES (%L, %L, %L, %L)', tag, op, o, n) FROM _mediator.log ORDER BY ctid`,
		`SELECT format($$INSERT INTO _mediator.lease (` + leaseColumns + `) VALUES (%L, %L, %L, %L, (
  SELECT left(encode(sha256(string_agg(concat('6:public6:sample', length(s), ':', s), '' ORDER BY oid)::bytea), 'hex'), 32)
  FROM pg_trigger, concat(oid, tgenabled, xmin) s WHERE tgrelid = 'sample'::regclass), %s, %s)$$,
			holder, schema_name, table_name, tag, notifies, expires) FROM _mediator.lease ORDER BY holder`,
	},
	harness.MySQL: {
		`SELECT CONCAT('INSERT INTO _mediator_state VALUES (', CONCAT_WS(', ', k, version, QUOTE(installation), head, pruned), ')') FROM _mediator_state`,
		`SELECT CONCAT('INSERT INTO _mediator_log (batch, tag, op, images) VALUES (', CONCAT_WS(', ', batch, QUOTE(tag), QUOTE(op), QUOTE(images)), ')')
		FROM _mediator_log ORDER BY id`,
		`SELECT CONCAT('INSERT INTO _mediator_lease (` + leaseColumns + `) VALUES (', CONCAT_WS(', ', QUOTE(holder), 'DATABASE()', QUOTE(table_name), QUOTE(tag), '(
  SELECT LEFT(SHA2(GROUP_CONCAT(LENGTH(DATABASE()), '':'', DATABASE(), ''6:sample'', LENGTH(s), '':'', s ORDER BY s SEPARATOR ''''), 256), 32)
  FROM (SELECT CONCAT_WS('' '', trigger_name, UNIX_TIMESTAMP(created), CRC32(action_statement)) AS s
    FROM information_schema.triggers WHERE trigger_schema = DATABASE()) t)', notifies, expires), ')') FROM _mediator_lease ORDER BY holder`,
	},
	harness.SQLite: {
		`SELECT sql FROM sqlite_master WHERE name GLOB '_mediator_*' ORDER BY rowid`,
	},
}

// dumpCapture returns the statements that put m's capture into another database
// with the same table.
func dumpCapture(t *testing.T, m harness.Member) (statements []string) {
	t.Helper()
	queries := slices.Clone(captureDumps[m.Kind])
	switch m.Kind {
	case harness.MySQL:
		statements = shownCapture(t, m)
	case harness.SQLite:
		for _, table := range m.Direct().Query(t, `SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB '_mediator_*' ORDER BY 1`).Rows {
			values := m.Direct().Query(t, `SELECT name FROM pragma_table_info(?)`, table).Rows
			for i, name := range values {
				// SQLite's function quote ends a text at its first NUL.
				values[i] = strings.ReplaceAll(`iif(typeof(@) = 'text' AND instr(@, char(0)), 'CAST(' || quote(CAST(@ AS BLOB)) || ' AS TEXT)', quote(@))`, "@", name)
			}
			queries = append(queries, "SELECT 'INSERT INTO "+table+" VALUES (' || "+strings.Join(values, " || ', ' || ")+" || ')' FROM "+table)
		}
	}
	for _, query := range queries {
		statements = append(statements, m.Direct().Query(t, query).Rows...)
	}
	return statements
}

var incidental = regexp.MustCompile(` DEFINER=\S+| AUTO_INCREMENT=\d+`)

// shownCapture is the DDL of a MySQL or MariaDB member's capture.
func shownCapture(t *testing.T, m harness.Member) (statements []string) {
	for _, object := range m.Direct().Query(t, `
		SELECT CONCAT('TABLE ', table_name) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name <> 'sample'
		UNION ALL SELECT CONCAT('PROCEDURE ', routine_name) FROM information_schema.routines WHERE routine_schema = DATABASE()
		UNION ALL SELECT CONCAT('TRIGGER ', trigger_name) FROM information_schema.triggers WHERE event_object_schema = DATABASE() ORDER BY 1`).Rows {
		_, shown, err := harness.ReadRows(m.DB.Query("SHOW CREATE " + object))
		harness.Check(t, err)
		text := shown[0][1:2].String()
		if !strings.HasPrefix(object, "TABLE") {
			text = "SET sql_mode = '" + text + "';\n" + shown[0][2:3].String()
		}
		statements = append(statements, incidental.ReplaceAllString(text, ""))
	}
	return statements
}
