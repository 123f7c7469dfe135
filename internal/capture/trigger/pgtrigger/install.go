package pgtrigger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/schema"
)

// installer implements trigger.Installer.
type installer struct {
	db   *sql.DB
	held *atomic.Pointer[heldGrants]
}

// These are the optional interfaces that the installer implements.
var _ interface {
	trigger.Fitter
	trigger.Locker
	trigger.Mover
	trigger.Waker
} = installer{}

func (installer) Advise(err error) error {
	switch {
	case postgres.HasState(err, "42501"):
		return fmt.Errorf("%w; change capture needs GRANT CREATE ON DATABASE, and membership in the roles that own the tables and any schema _mediator", err)
	case postgres.HasState(err, "25006"):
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

func (installer) Refusal(ctx context.Context, q member.Querier, t *schema.Table) (string, error) {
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

// Objects includes the triggers' functions. It refuses a schema whose owner could read
// the images, or have code run, with more than that owner's own rights.
func (installer) Objects(ctx context.Context, q member.Querier) ([]string, error) {
	rows, err := member.TextRows(ctx, q, `
		SELECT relname, r.rolname, r.rolname = current_user OR r.rolsuper
			OR pg_has_role(r.oid, 'USAGE') AND current_setting('is_superuser') = 'off'
		FROM pg_catalog.pg_namespace n JOIN pg_catalog.pg_roles r ON r.oid = n.nspowner
			LEFT JOIN pg_catalog.pg_class ON relnamespace = n.oid AND relname IN ('log', 'state', 'lease', 'mark')
		WHERE n.nspname = '_mediator'
		UNION ALL SELECT 'capture', '', true FROM pg_catalog.pg_proc p WHERE `+isTriggerFunction+` AND pg_has_role(proowner, 'USAGE')
		UNION ALL SELECT 'standby', '', true WHERE pg_is_in_recovery() ORDER BY 2`)
	var objects []string
	for _, r := range rows {
		switch {
		case r[0] == "standby":
			return nil, fmt.Errorf("%w: the server is a standby; connect to the primary", member.ErrReplica)
		case r[2] != "true":
			return nil, fmt.Errorf("the schema _mediator belongs to %s; connect as that role, or as a plain role with GRANT %s", r[1], postgres.Quote(r[1]))
		case r[0] != "":
			objects = append(objects, r[0])
		}
	}
	return objects, err
}

// isTriggerFunction tests the function p. Format 1 had them under other names.
const isTriggerFunction = `(p.proname IN ` + triggerFunctions + ` OR p.proname IN ('capture', 'wake') AND p.pronamespace = to_regnamespace('_mediator')) AND p.pronargs = 0`

// isTrusted tests that p's owner has the rights of the log's owner, and so learns nothing from the
// rows that it sees.
const isTrusted = `coalesce(pg_has_role(p.proowner, (SELECT nspowner FROM pg_catalog.pg_namespace WHERE nspname = '_mediator'), 'USAGE'), false)`

func (installer) Usable(ctx context.Context, q member.Querier) (bool, error) {
	functions, err := member.TextRows(ctx, q, `
		SELECT proname, prosrc FROM pg_catalog.pg_proc p, _mediator.state
		WHERE (pronamespace = '_mediator'::regnamespace OR `+isTriggerFunction+` AND `+isTrusted+`) AND log = '_mediator.log'::regclass
			AND (pruned IS NULL OR pruned < pg_snapshot_xmax(pg_current_snapshot()))`)
	for _, f := range logFunctions {
		if !slices.ContainsFunc(functions, func(row []string) bool { return row[0] == f.name && row[1] == f.body }) {
			return false, err
		}
	}
	return !slices.ContainsFunc(functions, func(row []string) bool { return row[0] == captureFunction.name && row[1] != captureFunction.body }), nil
}

// Create drops the functions that a restored dump has left under another owner, since
// their triggers would fail on the new log.
func (installer) Create(ctx context.Context, q member.Querier, identity string) error {
	statements := append([]string{`CREATE SCHEMA IF NOT EXISTS _mediator`}, logTables...)
	for _, f := range logFunctions {
		statements = append(statements, f.create("_mediator"))
	}
	if err := member.ExecAll(ctx, q, append(statements, revokeDefaults)...); err != nil {
		return err
	}
	err := execFound(ctx, q, `SELECT format('DROP FUNCTION %s CASCADE', p.oid::regprocedure) FROM pg_catalog.pg_proc p
		WHERE `+isTriggerFunction+` AND (NOT `+isTrusted+` OR p.prosrc NOT IN ($1, $2))`, captureFunction.body, wakeFunction.body)
	if err != nil {
		return err
	}
	_, err = q.ExecContext(ctx, `INSERT INTO _mediator.state (k, version, installation, log)
		VALUES (1, $1, $2, '_mediator.log'::regclass)`, trigger.LogVersion, identity)
	return err
}

// execFound runs the statements that a query selects.
func execFound(ctx context.Context, q member.Querier, query string, args ...any) error {
	statements, err := member.TextColumn(ctx, q, query, args...)
	if err != nil {
		return err
	}
	return member.ExecAll(ctx, q, statements...)
}

// Remove spares the schema if someone has put anything else in it.
func (installer) Remove(ctx context.Context, q member.Querier) error {
	statements := []string{`DROP TABLE IF EXISTS _mediator.log, _mediator.state, _mediator.mark, _mediator.lease`, `DROP FUNCTION IF EXISTS _mediator.changes`}
	for _, f := range logFunctions {
		statements = append(statements, "DROP FUNCTION IF EXISTS _mediator."+f.name)
	}
	rest, err := member.TextColumn(ctx, q, `
		SELECT format('DROP FUNCTION %s', p.oid::regprocedure) FROM pg_catalog.pg_proc p WHERE `+isTriggerFunction+` AND pg_has_role(proowner, 'USAGE')
		UNION ALL SELECT format('DROP TYPE _mediator.%I', typname) FROM pg_catalog.pg_type WHERE typnamespace = to_regnamespace('_mediator') AND typname ~ '^image_[0-9]+$'`)
	if err != nil {
		return err
	}
	return member.ExecAll(ctx, q, slices.Concat(statements, rest, []string{
		`DO $$ BEGIN DROP SCHEMA IF EXISTS _mediator; EXCEPTION WHEN dependent_objects_still_exist THEN NULL; END $$`})...)
}

// Triggers folds the copies that partitions inherit into their original.
func (installer) Triggers(ctx context.Context, q member.Querier) ([]trigger.Trigger, error) {
	rows, err := member.TextRows(ctx, q, `
		WITH ours AS MATERIALIZED (
			SELECT oid, xmin, tgname, tgrelid, tgparentid, tgenabled FROM pg_catalog.pg_trigger
			WHERE tgfoid IN (SELECT oid FROM pg_catalog.pg_proc p WHERE `+isTriggerFunction+`))
		SELECT g.tgname, n.nspname, c.relname,
			(SELECT string_agg(concat(o.oid, o.tgenabled, o.xmin), ',' ORDER BY o.oid) FROM ours o WHERE o.tgname = g.tgname)
		FROM ours g JOIN pg_catalog.pg_class c ON c.oid = g.tgrelid JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE g.tgparentid = 0 ORDER BY g.oid`)
	var triggers []trigger.Trigger
	for _, r := range rows {
		if tag, role, ok := trigger.ParseTriggerName(r[0]); ok {
			triggers = append(triggers, trigger.Trigger{
				Tag: tag, Schema: r[1], Table: r[2], State: r[3], Notifies: role == "wake",
				Drop: fmt.Sprintf("DROP TRIGGER IF EXISTS %s ON %s.%s", postgres.Quote(r[0]), postgres.Quote(r[1]), postgres.Quote(r[2])),
			})
		}
	}
	return triggers, err
}

func (installer) Watch(ctx context.Context, q member.Querier, t *schema.Table, identity, tag string) (*capture.Watch, error) {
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
	return &capture.Watch{Tag: tag, Fingerprint: identity + ":" + prints[0]}, nil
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
func (installer) Prune(ctx context.Context, q member.Querier, head string, rows int) (bool, error) {
	// The log's statistics are stale after a large write, and a scan of the whole log would take
	// too long for one piece.
	if err := member.ExecAll(ctx, q, "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off"); err != nil {
		return false, err
	}
	deleted, err := member.TextColumn(ctx, q, `
		WITH gone AS (
			DELETE FROM _mediator.log WHERE ctid = ANY (ARRAY(SELECT ctid FROM _mediator.log WHERE xid < pg_snapshot_xmax($1::text::pg_snapshot)
				AND pg_visible_in_snapshot(xid, $1::text::pg_snapshot) ORDER BY xid LIMIT $2)) RETURNING xid),
		moved AS (
			UPDATE _mediator.state SET pruned = greatest(pruned, last.xid), horizon = $1::text::pg_snapshot
			FROM (SELECT xid FROM gone ORDER BY xid DESC LIMIT 1) last)
		SELECT count(*) FROM gone`, head, rows)
	return slices.Contains(deleted, strconv.Itoa(rows)), err
}
