package mysqltrigger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
	"github.com/mediator/mediator/internal/schema"
)

// triggerSQL logs NULL for images that cannot be made, because a column is
// gone or a value is too long (1301), and nothing when the log or its
// procedure is gone (1146, 1305). Its catch-all handler guards no access to a
// table, so it hides no deadlock.
const triggerSQL = `CREATE TRIGGER %s AFTER %s ON %s FOR EACH ROW BEGIN
	DECLARE _mediator_old, _mediator_new, _mediator_images LONGBLOB;
	DECLARE _mediator_unchanged INT DEFAULT 0;
	DECLARE EXIT HANDLER FOR 1146, 1305 BEGIN END;
	BEGIN
		DECLARE EXIT HANDLER FOR SQLEXCEPTION, 1301 SET _mediator_images = NULL;
		%s;
	END;%s
	IF _mediator_unchanged = 0 THEN
		%s ('%s', '%s', _mediator_images);
	END IF;
END`

// rejectedSQL finds the old row still in place: MariaDB also fires for rows
// that UPDATE IGNORE rejected. Only a locking read sees the current row.
const rejectedSQL = `
	IF _mediator_unchanged = 0 AND _mediator_images IS NOT NULL THEN BEGIN
		DECLARE EXIT HANDLER FOR 1054, 1146, 1267, 1301 SET _mediator_images = NULL;
		SELECT COUNT(*) INTO _mediator_unchanged FROM %s AS r WHERE %s AND %s = _mediator_old LOCK IN SHARE MODE;
	END; END IF;`

func (in *installer) Definition(ctx context.Context, q member.Querier, t *schema.Table, tag string) ([]string, error) {
	mariaDB, err := in.mariaDB(ctx, q)
	if err != nil {
		return nil, err
	}
	c, err := readCascades(ctx, q, t)
	if err != nil {
		return nil, err
	}
	if c.refusal != "" {
		return nil, errors.New(c.refusal)
	}
	limit, err := limitImages(ctx, q, tag, mariaDB)
	if err != nil {
		return nil, err
	}
	ancestors, err := c.definition(ctx, q, t, tag, mariaDB, limit)
	return append(ancestors, rowTriggers(t, tag, mariaDB, limit)...), err
}

// logWrite starts a statement that logs a tag, a letter and images.
func logWrite(mariaDB bool) string {
	if mariaDB {
		return "CALL _mediator_write"
	}
	return "INSERT INTO _mediator_log (tag, op, images) VALUES"
}

// rowRoles are those of the triggers that log a table's own writes.
var rowRoles = []string{"insert", "update", "delete"}

func rowTriggers(t *schema.Table, tag string, mariaDB bool, limit imageLimit) []string {
	var rejected string
	if mariaDB {
		sameKey := make([]string, len(t.Key))
		for i, c := range t.Key {
			sameKey[i] = fmt.Sprintf("r.%[1]s = OLD.%[1]s", mysql.Quote(t.Columns[c].Name))
		}
		rejected = fmt.Sprintf(rejectedSQL, mysql.Quote(t.Name), strings.Join(sameKey, " AND "), imageSQL(t, "r"))
	}
	create := func(event, images, check string) string {
		check += limit.beyond("SET _mediator_images = NULL")
		return fmt.Sprintf(triggerSQL, trigger.TriggerName(tag, strings.ToLower(event)), event, mysql.Quote(t.Name), images, check, logWrite(mariaDB), tag, event[:1])
	}
	before, after := imageSQL(t, "OLD"), imageSQL(t, "NEW")
	return []string{
		create("INSERT", "SET _mediator_images = "+after, ""),
		create("DELETE", "SET _mediator_images = "+before, ""),
		create("UPDATE", "SET _mediator_old = "+before+", _mediator_new = "+after+
			", _mediator_images = CONCAT(_mediator_old, ';', _mediator_new), _mediator_unchanged = (_mediator_old = _mediator_new) IS TRUE", rejected),
	}
}

func readProof(table string) string { return "SELECT * FROM " + mysql.Quote(table) + " LIMIT 0" }

// Attach first proves the privileges that the server would otherwise check
// only as the triggers fire.
func (in *installer) Attach(ctx context.Context, q member.Querier, t *schema.Table, definition []string) error {
	mariaDB, err := in.mariaDB(ctx, q)
	if err != nil {
		return err
	}
	proofs := []string{readProof(t.Name)}
	if mariaDB {
		proofs = append(proofs, "CALL _mediator_write(NULL, NULL, NULL)")
	}
	return member.ExecAll(ctx, q, append(proofs, definition...)...)
}

// triggerState is a row of information_schema.triggers.
const triggerState = "CONCAT_WS(' ', trigger_name, UNIX_TIMESTAMP(created), CRC32(action_statement))"

// mendableState is triggerState with a mark on the triggers that an earlier release began with a
// comment, which no dump restores. With the mark they no longer match their lease, and are made
// anew. That release takes the new triggers for its own, so the two releases do not replace each
// other's.
const mendableState = "CONCAT(" + triggerState + ", IF(action_statement LIKE 'BEGIN /*%', ' commented', ''))"

func (*installer) Triggers(ctx context.Context, q member.Querier) ([]trigger.Trigger, error) {
	rows, err := mysql.CatalogRows(ctx, q, `SELECT trigger_name, event_object_schema, event_object_table, `+mendableState+`
		FROM information_schema.triggers WHERE event_object_schema = DATABASE() ORDER BY 1`)
	var triggers []trigger.Trigger
	for _, r := range rows {
		if tag, role, ok := trigger.ParseTriggerName(r[0]); ok {
			triggers = append(triggers, trigger.Trigger{
				Tag: tag, Schema: r[1], Table: r[2], State: r[3], Drop: "DROP TRIGGER IF EXISTS " + mysql.Quote(r[0]),
				Ancestral: !slices.Contains(rowRoles, role),
			})
		}
	}
	return triggers, err
}

// Former implements trigger.Reviser. Earlier triggers log a zero TIMESTAMP as NULL.
func (*installer) Former(t *schema.Table) *schema.Table {
	if !slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return c.Traits.Has(mysql.HidesZero) }) {
		return nil
	}
	former := *t
	former.Columns = slices.Clone(t.Columns)
	for i := range former.Columns {
		former.Columns[i].Traits &^= mysql.HidesZero
	}
	return &former
}
