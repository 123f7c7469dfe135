package pgtrigger

import (
	"context"
	"slices"

	"github.com/mediator/mediator/internal/member"
)

// capturedSQL starts a query with the tables that have our triggers.
const capturedSQL = `
WITH captured AS (
	SELECT DISTINCT c.oid, c.relnamespace, c.relowner, c.relkind, c.relrowsecurity, g.tgfoid, substr(g.tgname, 11, 16) AS tag
	FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_trigger g ON g.tgfoid = p.oid JOIN pg_catalog.pg_class c ON c.oid = g.tgrelid
	WHERE p.proname = '_mediator_capture' AND g.tgparentid = 0)`

// fitObjectsSQL selects the statements that make the types as which images are read, and that drop
// functions which no trigger calls. Whoever could call our functions could forge changes. So only
// the owner of a partitioned table is allowed to, because a new partition needs that.
const fitObjectsSQL = capturedSQL + `,
widths AS (SELECT DISTINCT count(*) AS n FROM pg_catalog.pg_attribute
	WHERE attrelid IN (SELECT oid FROM captured) AND attnum > 0 AND NOT attisdropped GROUP BY attrelid),
ours AS (SELECT p.oid, p.proowner, p.prosecdef, p.proacl FROM pg_catalog.pg_proc p WHERE ` + isTriggerFunction + ` AND pg_has_role(p.proowner, 'USAGE')),
callers AS (SELECT p.oid, a.grantee FROM ours p, aclexplode(coalesce(p.proacl, acldefault('f', p.proowner))) a WHERE p.prosecdef AND a.grantee <> p.proowner),
needy AS (SELECT p.oid, c.relowner AS grantee FROM ours p JOIN captured c ON c.tgfoid = p.oid WHERE c.relkind = 'p' AND c.relowner <> p.proowner),
changes (step, statement) AS (
	SELECT 1, format('CREATE TYPE ` + imageType + `%s AS (%s)', n, (SELECT string_agg(format('c%s text', i), ', ') FROM generate_series(1, n) i))
		FROM widths WHERE to_regtype('` + imageType + `' || n) IS NULL
	UNION ALL SELECT 2, format('REVOKE ALL ON FUNCTION %s FROM %s', oid::regprocedure, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
		FROM (TABLE callers EXCEPT TABLE needy) x
	UNION ALL SELECT 3, format('GRANT EXECUTE ON FUNCTION %s TO %s', oid::regprocedure, grantee::regrole) FROM (TABLE needy EXCEPT TABLE callers) x
	UNION ALL SELECT 4, format('DROP FUNCTION %s', oid::regprocedure) FROM ours p WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgfoid = p.oid))
SELECT statement FROM changes ORDER BY step`

// fitReadersSQL lets a role read our tables if it can read all of every captured table, as pg_dump
// needs, and lets no other. It grants to a group rather than to its members, so that a role that
// leaves the group keeps nothing.
const fitReadersSQL = capturedSQL + `,
log AS (SELECT oid, relacl, relowner FROM pg_catalog.pg_class WHERE oid = '_mediator.log'::regclass),
roles (oid, name, spelled) AS (SELECT oid, rolname, quote_ident(rolname) FROM pg_catalog.pg_roles WHERE NOT rolsuper UNION ALL SELECT 0, 'public', 'PUBLIC'),
readers AS MATERIALIZED (
	SELECT * FROM roles r WHERE NOT EXISTS (SELECT FROM captured c
		WHERE c.relrowsecurity OR NOT has_table_privilege(r.name, c.oid, 'SELECT') OR NOT has_schema_privilege(r.name, c.relnamespace, 'USAGE'))
	AND EXISTS (SELECT FROM captured)),
wanted AS (
	SELECT r.oid FROM readers r, log WHERE r.name !~ '^pg_' AND (r.oid = 0 OR NOT pg_has_role(r.oid, log.relowner, 'USAGE') AND NOT EXISTS (
		SELECT FROM readers g WHERE g.oid <> r.oid AND g.name <> 'pg_database_owner' AND (g.oid = 0 OR pg_has_role(r.oid, g.oid, 'USAGE'))))),
granted AS (SELECT a.grantee AS oid FROM log, aclexplode(relacl) a WHERE a.privilege_type = 'SELECT' AND a.grantee <> relowner)
SELECT false, format('REVOKE SELECT ON _mediator.log, _mediator.state, _mediator.lease, _mediator.mark FROM %1$s CASCADE' ||
		CASE WHEN has_table_privilege(name, '_mediator.log', 'INSERT') THEN '' ELSE '; REVOKE USAGE ON SCHEMA _mediator FROM %1$s CASCADE' END, spelled)
	FROM (TABLE granted EXCEPT TABLE wanted) x JOIN roles USING (oid)
UNION ALL SELECT true, format('GRANT USAGE ON SCHEMA _mediator TO %1$s; GRANT SELECT ON _mediator.log, _mediator.state, _mediator.lease, _mediator.mark TO %1$s', spelled)
	FROM (TABLE wanted EXCEPT TABLE granted) x JOIN roles USING (oid)`

// heldGrants are grants that wait until the log has no row from before they fell due. Such rows may
// have been deleted from their table, or be of a table that the new reader has no right to.
type heldGrants struct {
	statements []string
	// head is the end of the log at that time. Followers have passed it by the next Tend.
	head string
}

// Fit implements trigger.Fitter.
func (in installer) Fit(ctx context.Context, q member.Querier, rows int) (more bool, _ error) {
	logs, err := member.TextRows(ctx, q, "SELECT set_config('jit', 'off', true) WHERE to_regclass('_mediator.log') IS NOT NULL")
	if len(logs) == 0 {
		return false, err
	}
	grants, err := fitAllButGrants(ctx, q)
	if err != nil || grants == nil {
		in.held.Store(nil)
		return false, err
	}
	if filled, err := member.TextRows(ctx, q, "SELECT FROM _mediator.log LIMIT 1"); err != nil {
		return false, err
	} else if len(filled) == 0 {
		return false, member.ExecAll(ctx, q, grants...)
	}
	held := in.held.Load()
	if held == nil || !slices.Equal(held.statements, grants) {
		head, err := in.Head(ctx, q)
		in.held.Store(&heldGrants{grants, head})
		return false, err
	}
	if rows == 0 {
		return false, nil
	}
	if more, err := in.Prune(ctx, q, held.head, rows); more || err != nil {
		return more, err
	}
	return false, member.ExecAll(ctx, q, grants...)
}

// fitAllButGrants returns the statements that would let new readers in.
func fitAllButGrants(ctx context.Context, q member.Querier) (grants []string, _ error) {
	if err := execFound(ctx, q, fitObjectsSQL); err != nil {
		return nil, err
	}
	changes, err := member.TextRows(ctx, q, fitReadersSQL)
	for _, change := range changes {
		if change[0] == "true" {
			grants = append(grants, change[1])
		} else if err := member.ExecAll(ctx, q, change[1]); err != nil {
			return nil, err
		}
	}
	slices.Sort(grants)
	return grants, err
}
