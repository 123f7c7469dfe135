package pgtrigger

import (
	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member/postgres"
)

// logTables makes the log and the ledger. They use no sequence, which would change a writer's
// lastval(). They are unlogged, so that no publication sends them to a subscriber that lacks them.
// Positions outlive no crash and no promotion anyway.
var logTables = []string{
	`DROP TABLE IF EXISTS _mediator.log, _mediator.state, _mediator.mark`,
	`CREATE UNLOGGED TABLE _mediator.log (
		xid xid8 NOT NULL DEFAULT pg_current_xact_id(), tag text NOT NULL, op "char" NOT NULL, o text, n text)`,
	`CREATE INDEX ON _mediator.log (xid)`,
	// The log's oid reveals a dump that was loaded into a server with other transaction ids. pruned
	// is the greatest id that was pruned, and horizon is a snapshot that sees all that were.
	// released keeps the fingerprints of format 1 as they were.
	`CREATE UNLOGGED TABLE _mediator.state (
		k int PRIMARY KEY CHECK (k = 1), version int NOT NULL, installation text NOT NULL,
		log oid NOT NULL, pruned xid8, horizon pg_snapshot, released text)`,
	`CREATE UNLOGGED TABLE _mediator.mark (taken bigint PRIMARY KEY, head text NOT NULL)`,
	`CREATE UNLOGGED TABLE IF NOT EXISTS _mediator.lease (
		holder text, schema_name text, table_name text, tag text NOT NULL, trigger_state text NOT NULL,
		notifies int NOT NULL, expires bigint NOT NULL, PRIMARY KEY (holder, schema_name, table_name))`,
}

// revokeDefaults undoes default privileges, since images would bypass grants on columns. Fit gives
// back what backups need.
const revokeDefaults = `DO $$
DECLARE statement text;
BEGIN
	FOR statement IN
		SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', object, CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END)
		FROM (SELECT 'SCHEMA _mediator', nspacl, nspowner FROM pg_namespace WHERE nspname = '_mediator'
			UNION ALL SELECT format('TABLE _mediator.%I', relname), relacl, relowner FROM pg_class
			WHERE relnamespace = '_mediator'::regnamespace AND relname IN ('log', 'state', 'lease', 'mark')) o (object, acl, owner), aclexplode(acl) a
		WHERE a.grantee <> owner
	LOOP
		EXECUTE statement;
	END LOOP;
END $$`

// A logFunction's body is part of the stored format.
type logFunction struct{ name, header, body string }

func (f logFunction) create(schema string) string {
	return "CREATE OR REPLACE FUNCTION " + schema + "." + f.name + f.header +
		" LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS " + pq.QuoteLiteral(f.body)
}

// The triggers' functions stand in the schema of their tables, so that a dump of
// that schema alone restores. Without the log, the triggers do nothing.
const triggerFunctions = `('_mediator_capture', '_mediator_wake')`

// captureFunction logs a change. It prints rows with concat, which, unlike a cast, never runs code
// that a table's owner chose. The guarded block writes nothing, so it uses up no transaction id.
var captureFunction = logFunction{"_mediator_capture", `() RETURNS trigger SECURITY DEFINER
		SET extra_float_digits = 3 SET DateStyle = 'ISO, MDY' SET IntervalStyle = postgres SET bytea_output = hex
		SET TimeZone FROM CURRENT SET lc_monetary FROM CURRENT`, `
DECLARE
	op "char" := left(TG_OP, 1);
	o text;
	n text;
BEGIN
	IF to_regclass('_mediator.log') IS NULL THEN
		RETURN NULL;
	END IF;
	BEGIN
		o := concat(OLD);
		n := concat(NEW);
		IF octet_length(o) > 67108864 OR octet_length(n) > 67108864 THEN
			RAISE program_limit_exceeded;
		END IF;
	EXCEPTION WHEN OTHERS THEN
		op := 'X';
		o := NULL;
		n := NULL;
	END;
	IF op <> 'U' OR o <> n THEN
		INSERT INTO _mediator.log (tag, op, o, n) VALUES (TG_ARGV[0], op, o, n);
	END IF;
	RETURN NULL;
END`}

var wakeFunction = logFunction{"_mediator_wake", `() RETURNS trigger`, `
BEGIN
	PERFORM pg_notify('` + postgres.NotifyChannel + `', '');
	RETURN NULL;
END`}
