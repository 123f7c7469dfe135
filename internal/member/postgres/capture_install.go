package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
)

// installer implements member.Installer, member.Waker and member.Locker.
type installer struct{ db *sql.DB }

// hasState works for the errors of lib/pq and of pgx.
func hasState(err error, states ...string) bool {
	var coded interface{ SQLState() string }
	return errors.As(err, &coded) && slices.Contains(states, coded.SQLState())
}

func (installer) Advise(err error) error {
	switch {
	case hasState(err, "42501"):
		return fmt.Errorf("%w; change capture needs GRANT CREATE ON DATABASE, and membership in the roles that own the tables and any schema _mediator", err)
	case hasState(err, "25006"):
		return fmt.Errorf("%w; change capture writes to the member, and needs a primary server that accepts writes, with default_transaction_read_only off", err)
	}
	return err
}

// refusalQuery gives the first objection to a table or any of its partitions.
const refusalQuery = `
WITH RECURSIVE root AS (
	SELECT c.oid FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	WHERE n.nspname = $1 AND c.relname = $2),
tree (oid) AS (SELECT oid FROM root UNION ALL SELECT i.inhrelid FROM tree t JOIN pg_catalog.pg_inherits i ON i.inhparent = t.oid),
layout AS (
	SELECT t.oid, array_agg(a.attname ORDER BY a.attnum) AS names, bool_or(a.attgenerated = 'v') AS virtual
	FROM tree t JOIN pg_catalog.pg_attribute a ON a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped GROUP BY t.oid)
SELECT CASE WHEN c.oid = root.oid THEN 'it' ELSE format('its partition %s', c.relname) END || CASE
	WHEN current_setting('server_version_num')::int < 130000 THEN ' is on a server older than PostgreSQL 13; upgrade the server'
	WHEN pg_is_in_recovery() THEN ' is on a standby, which takes no triggers; connect to the primary'
	WHEN c.relkind IN ('v', 'm') THEN ' is a view; name the tables beneath it'
	WHEN c.relkind = 'f' THEN ' is a foreign table, whose changes fire no trigger here; make its own database a member'
	WHEN c.relkind NOT IN ('r', 'p') THEN ' is not a table'
	WHEN c.relpersistence = 't' THEN ' is a temporary table; use a permanent one'
	WHEN c.relpersistence = 'u' THEN ' is unlogged, so a crash empties it unseen; use ALTER TABLE ... SET LOGGED'
	WHEN c.relrowsecurity AND c.oid = root.oid THEN ' has row-level security, which captured rows would bypass; query it without an index'
	WHEN c.relkind = 'r' AND EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhparent = c.oid)
		THEN ' has inheritance children, whose changes do not fire its triggers; name the children, or use partitions'
	WHEN l.names <> (SELECT names FROM layout WHERE oid = root.oid)
		THEN ' has its columns in another order; create that partition with PARTITION OF'
	WHEN l.virtual THEN ' has a virtual generated column, which triggers cannot read; make it STORED'
	WHEN NOT pg_has_role(c.relowner, 'USAGE')
		THEN format(' needs triggers, and only its owner has the privilege to manage them; GRANT %s TO %I', c.relowner::regrole, current_user)
	END
FROM root, tree t JOIN pg_catalog.pg_class c ON c.oid = t.oid LEFT JOIN layout l ON l.oid = t.oid
ORDER BY c.oid <> root.oid, c.oid`

func (installer) Refusal(ctx context.Context, q member.Querier, t *member.Table) (string, error) {
	objections, err := member.TextColumn(ctx, q, refusalQuery, t.Schema, t.Name)
	if err != nil {
		return "", err
	}
	if len(objections) == 0 {
		return "", fmt.Errorf("%w: %s", member.ErrNoTable, t.Name)
	}
	if i := slices.IndexFunc(objections, func(why string) bool { return why != "" }); i >= 0 {
		return objections[i], nil
	}
	return printingRefusal(ctx, q, t)
}

// Objects includes the functions. It refuses a schema whose owner could read
// the images, or have code run, with more than that owner's own rights.
func (installer) Objects(ctx context.Context, q member.Querier) ([]string, error) {
	rows, err := member.TextRows(ctx, q, `
		SELECT o.name, r.rolname, r.rolname = current_user OR r.rolsuper
			OR pg_has_role(r.oid, 'USAGE') AND current_setting('is_superuser') = 'off'
		FROM pg_catalog.pg_namespace n JOIN pg_catalog.pg_roles r ON r.oid = n.nspowner LEFT JOIN LATERAL (
			SELECT relname FROM pg_catalog.pg_class WHERE relnamespace = n.oid AND relname IN ('log', 'state', 'lease', 'mark')
			UNION ALL SELECT proname FROM pg_catalog.pg_proc WHERE pronamespace = n.oid AND proname = 'capture') o (name) ON true
		WHERE n.nspname = '_mediator'`)
	var objects []string
	for _, r := range rows {
		if r[2] != "true" {
			return nil, fmt.Errorf("the schema _mediator belongs to %s; connect as that role, or as a plain role with GRANT %s", r[1], quote(r[1]))
		}
		if r[0] != "" {
			objects = append(objects, r[0])
		}
	}
	return objects, err
}

func (installer) Sound(ctx context.Context, q member.Querier) (bool, error) {
	functions, err := member.TextRows(ctx, q, `
		SELECT proname, prosrc FROM pg_catalog.pg_proc, _mediator.state
		WHERE pronamespace = '_mediator'::regnamespace AND log = '_mediator.log'::regclass
			AND (pruned IS NULL OR pruned < pg_snapshot_xmax(pg_current_snapshot()))`)
	for _, f := range logFunctions {
		if !slices.ContainsFunc(functions, func(row []string) bool { return row[0] == f.name && row[1] == f.body }) {
			return false, err
		}
	}
	return true, nil
}

func (installer) Create(ctx context.Context, q member.Querier, identity string) error {
	statements := append([]string{`CREATE SCHEMA IF NOT EXISTS _mediator`}, logTables...)
	for _, f := range logFunctions {
		statements = append(statements, f.create())
	}
	if err := member.ExecAll(ctx, q, append(statements, revokeDefaults)...); err != nil {
		return err
	}
	_, err := q.ExecContext(ctx, `INSERT INTO _mediator.state (k, version, installation, log)
		VALUES (1, $1, $2, '_mediator.log'::regclass)`, member.LogVersion, identity)
	return err
}

// Remove spares the schema if someone has put anything else in it.
func (installer) Remove(ctx context.Context, q member.Querier) error {
	statements := []string{`DROP TABLE IF EXISTS _mediator.log, _mediator.state, _mediator.mark, _mediator.lease`}
	for _, f := range logFunctions {
		statements = append(statements, "DROP FUNCTION IF EXISTS _mediator."+f.name)
	}
	return member.ExecAll(ctx, q, append(statements,
		`DO $$ BEGIN DROP SCHEMA _mediator; EXCEPTION WHEN dependent_objects_still_exist THEN NULL; END $$`)...)
}

// createTrigger makes a trigger that also fires for logical replication.
func createTrigger(t *member.Table, name, events, each, call string) []string {
	table := quote(t.Schema) + "." + quote(t.Name)
	return []string{
		fmt.Sprintf("CREATE TRIGGER %s AFTER %s ON %s FOR EACH %s EXECUTE FUNCTION %s", name, events, table, each, call),
		fmt.Sprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER %s", table, name),
	}
}

func (installer) Definition(_ context.Context, _ member.Querier, t *member.Table, tag string) ([]string, error) {
	call := "_mediator.capture(" + pq.QuoteLiteral(tag) + ")"
	return append(createTrigger(t, member.TriggerName(tag, "row"), "INSERT OR UPDATE OR DELETE", "ROW", call),
		createTrigger(t, member.TriggerName(tag, "truncate"), "TRUNCATE", "STATEMENT", call)...), nil
}

func (installer) Notifying(t *member.Table, tag string) []string {
	return createTrigger(t, member.TriggerName(tag, "wake"), "INSERT OR UPDATE OR DELETE OR TRUNCATE", "STATEMENT", "_mediator.wake()")
}

func (in installer) Attach(ctx context.Context, q member.Querier, t *member.Table, definition []string) error {
	if err := in.Lock(ctx, q, t.TableName, false); err != nil {
		return err
	}
	return member.ExecAll(ctx, q, definition...)
}

// Triggers folds the copies that partitions inherit into their original.
func (installer) Triggers(ctx context.Context, q member.Querier) ([]member.Trigger, error) {
	rows, err := member.TextRows(ctx, q, `
		WITH ours AS MATERIALIZED (
			SELECT oid, xmin, tgname, tgrelid, tgparentid, tgenabled FROM pg_catalog.pg_trigger
			WHERE tgfoid IN (SELECT oid FROM pg_catalog.pg_proc WHERE pronamespace = to_regnamespace('_mediator')))
		SELECT g.tgname, n.nspname, c.relname,
			(SELECT string_agg(concat(o.oid, o.tgenabled, o.xmin), ',' ORDER BY o.oid) FROM ours o WHERE o.tgname = g.tgname)
		FROM ours g JOIN pg_catalog.pg_class c ON c.oid = g.tgrelid JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE g.tgparentid = 0 ORDER BY g.oid`)
	var triggers []member.Trigger
	for _, r := range rows {
		if tag, role, ok := member.ParseTriggerName(r[0]); ok {
			triggers = append(triggers, member.Trigger{
				Tag: tag, Schema: r[1], Table: r[2], State: r[3], Notifies: role == "wake",
				Drop: fmt.Sprintf("DROP TRIGGER IF EXISTS %s ON %s.%s", quote(r[0]), quote(r[1]), quote(r[2])),
			})
		}
	}
	return triggers, err
}

func (installer) Watch(ctx context.Context, q member.Querier, t *member.Table, identity, tag string) (*member.Watch, error) {
	prints, err := member.TextColumn(ctx, q, `
		SELECT concat_ws(':', c.oid, _mediator.digest(_mediator.storage(c.oid, $3)), _mediator.digest(_mediator.shape(c.oid)))
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE n.nspname = $1 AND c.relname = $2`, t.Schema, t.Name, tag)
	if err != nil {
		return nil, err
	}
	if len(prints) == 0 {
		return nil, member.ErrNoTable
	}
	return &member.Watch{Tag: tag, Fingerprint: identity + ":" + prints[0]}, nil
}

func (installer) Head(ctx context.Context, q member.Querier) (string, error) {
	head, err := member.TextColumn(ctx, q, `SELECT pg_current_snapshot()::text`)
	if err != nil {
		return "", err
	}
	return head[0], nil
}

// Prune moves the watermark only as far as the rows that it deletes, so that
// the position of an idle member stays good.
func (installer) Prune(ctx context.Context, q member.Querier, head string) error {
	_, err := q.ExecContext(ctx, `
		WITH gone AS (
			DELETE FROM _mediator.log WHERE xid < pg_snapshot_xmax($1::text::pg_snapshot)
				AND pg_visible_in_snapshot(xid, $1::text::pg_snapshot) RETURNING xid)
		UPDATE _mediator.state SET pruned = greatest(pruned, last.xid), horizon = $1::text::pg_snapshot
		FROM (SELECT xid FROM gone ORDER BY xid DESC LIMIT 1) last`, head)
	return err
}
