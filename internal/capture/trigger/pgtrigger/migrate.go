package pgtrigger

import (
	"context"

	"github.com/mediator/mediator/internal/member"
)

// moveFunctionsSQL takes the triggers' functions to the schema that has most of their
// tables. That locks no table, and leaves the triggers as they are.
const moveFunctionsSQL = `
SELECT s FROM pg_catalog.pg_proc p, LATERAL (
		SELECT c.relnamespace::regnamespace FROM pg_catalog.pg_trigger g JOIN pg_catalog.pg_class c ON c.oid = g.tgrelid
		WHERE g.tgfoid = p.oid AND g.tgparentid = 0 AND has_schema_privilege(c.relnamespace, 'CREATE')
			AND NOT EXISTS (SELECT FROM pg_catalog.pg_proc WHERE pronamespace = c.relnamespace AND proname = '_mediator_' || p.proname)
		GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1) home (name) RIGHT JOIN (SELECT) one ON true,
	unnest(ARRAY[format('ALTER FUNCTION _mediator.%1$s() RENAME TO _mediator_%1$s', p.proname),
		format('ALTER FUNCTION _mediator._mediator_%s() SET SCHEMA %s', p.proname, coalesce(home.name::text, '_mediator'))]) WITH ORDINALITY u (s, n)
WHERE p.pronamespace = '_mediator'::regnamespace AND p.proname IN ('capture', 'wake') ORDER BY p.proname, n`

// toFormat2 keeps the log, the positions and the fingerprints.
func toFormat2(ctx context.Context, q member.Querier) error {
	// A subscriber's copy of the state would lack the new column, and stop its replication.
	err := execFound(ctx, q, `SELECT format('ALTER PUBLICATION %I DROP TABLE _mediator.state', pubname)
			FROM pg_catalog.pg_publication p JOIN pg_catalog.pg_publication_rel ON prpubid = p.oid WHERE prrelid = '_mediator.state'::regclass
		UNION ALL SELECT 'ALTER TABLE _mediator.state SET UNLOGGED'`)
	if err != nil {
		return err
	}
	err = member.ExecAll(ctx, q, `ALTER TABLE _mediator.state ADD COLUMN released text`,
		`UPDATE _mediator.state SET released = (SELECT xmin::text FROM pg_catalog.pg_proc WHERE oid = to_regprocedure('_mediator.capture()'))`,
		`DROP FUNCTION IF EXISTS _mediator.changes`)
	if err != nil {
		return err
	}
	if err := execFound(ctx, q, moveFunctionsSQL); err != nil {
		return err
	}
	for _, f := range logFunctions {
		if err := member.ExecAll(ctx, q, f.create("_mediator")); err != nil {
			return err
		}
	}
	return letBackupsIn(ctx, q)
}

// letBackupsIn grants access to the log at once to those who can already read the captured tables,
// unless the log has rows of other tables.
func letBackupsIn(ctx context.Context, q member.Querier) error {
	whole, err := member.TextRows(ctx, q, `SELECT WHERE to_regclass('_mediator.log') IS NOT NULL AND to_regclass('_mediator.lease') IS NOT NULL AND to_regclass('_mediator.mark') IS NOT NULL`)
	if len(whole) == 0 {
		return err
	}
	grants, err := fitAllButGrants(ctx, q)
	if err != nil || grants == nil {
		return err
	}
	// A log too large to look through is left to Fit.
	strays, err := member.TextRows(ctx, q, capturedSQL+` SELECT WHERE CASE WHEN pg_relation_size('_mediator.log') > 32 << 20 THEN true
		ELSE EXISTS (SELECT FROM _mediator.log WHERE tag <> ALL (ARRAY(SELECT tag FROM captured))) END`)
	if err != nil || len(strays) > 0 {
		return err
	}
	return member.ExecAll(ctx, q, grants...)
}
