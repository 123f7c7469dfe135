package pgtrigger

import (
	"context"
	"fmt"
	"strings"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/schema"
)

// createTrigger makes a trigger that also fires for logical replication.
func createTrigger(t *schema.Table, name, events, each, call string) []string {
	table := postgres.Quote(t.Schema) + "." + postgres.Quote(t.Name)
	return []string{
		fmt.Sprintf("CREATE TRIGGER %s AFTER %s ON %s FOR EACH %s EXECUTE FUNCTION %s", name, events, table, each, call),
		fmt.Sprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER %s", table, name),
	}
}

func loggingTriggers(t *schema.Table, tag, function string) []string {
	call := function + "(" + pq.QuoteLiteral(tag) + ")"
	return append(createTrigger(t, trigger.TriggerName(tag, "row"), "INSERT OR UPDATE OR DELETE", "ROW", call),
		createTrigger(t, trigger.TriggerName(tag, "truncate"), "TRUNCATE", "STATEMENT", call)...)
}

// functionSchema returns the schema for the functions of t's triggers. That is t's own, if we may
// use it.
func functionSchema(ctx context.Context, q member.Querier, t *schema.Table) (string, error) {
	usable, err := member.TextColumn(ctx, q, `SELECT 1 FROM pg_catalog.pg_namespace n WHERE nspname = $1 AND (has_schema_privilege(n.oid, 'CREATE')
		OR EXISTS (SELECT FROM pg_catalog.pg_proc WHERE pronamespace = n.oid AND proname = '_mediator_capture'))`, t.Schema)
	if len(usable) == 0 {
		return "_mediator", err
	}
	return postgres.Quote(t.Schema), err
}

func (installer) Definition(ctx context.Context, q member.Querier, t *schema.Table, tag string) ([]string, error) {
	schemaName, err := functionSchema(ctx, q, t)
	return append([]string{captureFunction.create(schemaName)}, loggingTriggers(t, tag, schemaName+"."+captureFunction.name)...), err
}

func (installer) Notifying(ctx context.Context, q member.Querier, t *schema.Table, tag string) ([]string, error) {
	schemaName, err := functionSchema(ctx, q, t)
	if err != nil {
		return nil, err
	}
	// functionSchema may have found only the other function there.
	if rows, err := member.TextRows(ctx, q, "SELECT WHERE has_schema_privilege($1, 'CREATE')", t.Schema); err != nil {
		return nil, err
	} else if len(rows) == 0 {
		schemaName = "_mediator"
	}
	return append([]string{wakeFunction.create(schemaName)},
		createTrigger(t, trigger.TriggerName(tag, "wake"), "INSERT OR UPDATE OR DELETE OR TRUNCATE", "STATEMENT", schemaName+"."+wakeFunction.name+"()")...), nil
}

// Attach leaves an existing function as it is, with the settings that it took over from the session
// that made it.
func (in installer) Attach(ctx context.Context, q member.Querier, t *schema.Table, definition []string) error {
	name, _, _ := strings.Cut(strings.TrimPrefix(definition[0], "CREATE OR REPLACE FUNCTION "), "() RETURNS trigger")
	found, err := member.TextRows(ctx, q, `SELECT p.proowner::regrole, `+isTrusted+` FROM pg_catalog.pg_proc p WHERE p.oid = to_regprocedure($1)`, name+"()")
	switch {
	case err != nil:
		return err
	case len(found) > 0 && found[0][1] != "true":
		return fmt.Errorf("the function %s belongs to %s, which would see the changed rows; drop it", name, found[0][0])
	case len(found) > 0:
		definition = definition[1:]
	}
	if err := in.Lock(ctx, q, t.TableName, false); err != nil {
		return err
	}
	return member.ExecAll(ctx, q, definition...)
}

// Moved accepts the triggers of format 1 whose function the migration has moved to the right
// schema.
func (installer) Moved(ctx context.Context, q member.Querier, t *schema.Table, tag string) ([]string, error) {
	schemaName, err := functionSchema(ctx, q, t)
	if err != nil {
		return nil, err
	}
	rows, err := member.TextRows(ctx, q, `SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = to_regclass($1) AND tgname = $2 AND tgfoid = to_regprocedure($3)`,
		postgres.Quote(t.Schema)+"."+postgres.Quote(t.Name), trigger.TriggerName(tag, "row"), schemaName+"."+captureFunction.name+"()")
	if len(rows) == 0 {
		return nil, err
	}
	return loggingTriggers(t, "", "_mediator.capture"), nil
}
