package pgtrigger

import (
	"context"

	"github.com/mediator/mediator/internal/member"
)

// examineSQL selects each finding's severity, its text and the statement that mends it.
const examineSQL = `
WITH tables AS (
	SELECT c.oid, n.oid AS schema, n.nspname, c.relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$|_mediator)')
SELECT 'advice', format('the account cannot use the schema %s', nspname), format('GRANT USAGE ON SCHEMA %I TO %I', nspname, current_user)
	FROM tables WHERE NOT has_schema_privilege(schema, 'USAGE') GROUP BY nspname
UNION ALL SELECT 'advice', format('the account cannot read %s', string_agg(relname, ', ' ORDER BY relname)),
	format('GRANT SELECT ON %s TO %I', string_agg(format('%I.%I', nspname, relname), ', ' ORDER BY relname), current_user)
	FROM tables WHERE NOT has_table_privilege(oid, 'SELECT') GROUP BY nspname
UNION ALL SELECT 'capture', 'the server is older than PostgreSQL 13', '' WHERE current_setting('server_version_num')::int < 130000
UNION ALL SELECT 'capture', 'the server is a standby', '' WHERE pg_is_in_recovery()
UNION ALL SELECT 'capture', 'the account''s transactions are read-only',
	format('ALTER ROLE %I IN DATABASE %I SET default_transaction_read_only = off', current_user, current_database())
	WHERE current_setting('default_transaction_read_only') = 'on' AND NOT pg_is_in_recovery()
UNION ALL SELECT 'capture', 'the account cannot create the schema _mediator', format('GRANT CREATE ON DATABASE %I TO %I', current_database(), current_user)
	WHERE NOT has_database_privilege(current_database(), 'CREATE')
UNION ALL SELECT 'advice', format('the account cannot put triggers on the tables of %s', c.relowner::regrole), format('GRANT %s TO %I', c.relowner::regrole, current_user)
	FROM tables t JOIN pg_catalog.pg_class c USING (oid) WHERE NOT pg_has_role(c.relowner, 'USAGE') GROUP BY c.relowner
UNION ALL SELECT 'problem', format('the triggers run as %s, which cannot write the log, so writes to captured tables fail', p.proowner::regrole),
	format('GRANT USAGE ON SCHEMA _mediator TO %1$s; GRANT INSERT ON _mediator.log TO %1$s', p.proowner::regrole)
	FROM pg_catalog.pg_proc p, pg_catalog.pg_namespace n JOIN pg_catalog.pg_class l ON l.relnamespace = n.oid AND l.relname = 'log'
	WHERE n.nspname = '_mediator' AND p.prosecdef AND ` + isTriggerFunction + `
		AND NOT (has_schema_privilege(p.proowner, n.oid, 'USAGE') AND has_table_privilege(p.proowner, l.oid, 'INSERT'))
UNION ALL SELECT 'advice', format('the publication %s has all tables, so its subscribers need capture''s tables too', pubname),
	string_agg(format('ALTER TABLE _mediator.%I SET UNLOGGED', relname), '; ' ORDER BY relname)
	FROM pg_catalog.pg_publication, pg_catalog.pg_class WHERE puballtables AND relnamespace = to_regnamespace('_mediator') AND relkind = 'r' AND relpersistence = 'p'
	GROUP BY pubname
UNION ALL SELECT DISTINCT 'advice', format('a dump of the schema %s alone does not restore, since the function of its triggers is in another',
		c.relnamespace::regnamespace), format('GRANT CREATE ON SCHEMA %s TO %I', c.relnamespace::regnamespace, current_user)
	FROM pg_catalog.pg_trigger g JOIN pg_catalog.pg_class c ON c.oid = g.tgrelid JOIN pg_catalog.pg_proc p ON p.oid = g.tgfoid
	WHERE p.proname = '_mediator_capture' AND p.pronamespace <> c.relnamespace AND g.tgparentid = 0 AND NOT has_schema_privilege(c.relnamespace, 'CREATE')
UNION ALL SELECT 'note', 'pg_dump --data-only needs --exclude-schema=_mediator. pg_dump --table leaves out the function of any trigger, '
	'so add --section=pre-data --section=data, or dump its whole --schema. '
	'A role that cannot read every captured table needs --exclude-schema=_mediator. Before pg_restore --clean, run mediator capture remove', '' WHERE to_regnamespace('_mediator') IS NOT NULL`

func (installer) Examine(ctx context.Context, q member.Querier) (findings []member.Finding, _ error) {
	rows, err := member.TextRows(ctx, q, examineSQL)
	for _, r := range rows {
		f := member.Finding{Text: r[1], Advice: r[0] == "advice", Note: r[0] == "note", ForCapture: r[0] == "capture"}
		if r[2] != "" {
			f.Mend = []string{r[2]}
		}
		findings = append(findings, f)
	}
	return findings, err
}
