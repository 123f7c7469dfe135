package sqlitetrigger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/digest"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/sqlite"
	"github.com/mediator/mediator/internal/schema"
)

// installer implements trigger.Installer.
type installer struct{ db *sql.DB }

var _ trigger.Preparer = installer{}

// Exclusive may wait long to begin, since that holds nobody up. It waits only briefly to commit:
// without a write-ahead log, a commit that waits for readers keeps everyone else out.
func (in installer) Exclusive(ctx context.Context, c *trigger.Contention, step func(member.Querier) error) error {
	conn, err := in.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	const timeout = "PRAGMA busy_timeout"
	was, err := member.TextColumn(ctx, conn, timeout)
	if err != nil {
		return err
	}
	// A cancelled BEGIN may have taken effect all the same.
	if err := member.ExecAll(context.WithoutCancel(ctx), conn, "BEGIN IMMEDIATE"); err != nil {
		return err
	}
	restore := timeout + " = " + was[0]
	if err = member.ExecAll(ctx, conn, fmt.Sprint(timeout, " = ", c.Wait().Milliseconds())); err == nil {
		err = step(conn)
	}
	if err == nil {
		err = member.ExecAll(ctx, conn, "COMMIT")
	}
	if err == nil {
		member.Restore(ctx, conn, restore)
		return nil
	}
	if in.Busy(err) {
		c.Lose()
	}
	member.Restore(ctx, conn, "ROLLBACK", restore)
	return err
}

// mentions reports whether err's text has one of the phrases. Each driver has its own error type,
// but all pass on SQLite's messages.
func mentions(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(err.Error(), p) })
}

func (installer) Busy(err error) bool {
	return mentions(err, "database is locked", "database table is locked", "database schema is locked")
}

func (installer) Advise(err error) error {
	if mentions(err, "readonly database") {
		return fmt.Errorf("%w; change capture needs the privilege to write the database file and its folder", err)
	}
	return err
}

func (installer) Objects(ctx context.Context, q member.Querier) ([]string, error) {
	return member.TextColumn(ctx, q, `SELECT substr(name, 11) FROM sqlite_master WHERE type = 'table'
		AND name IN ('_mediator_log', '_mediator_state', '_mediator_lease', '_mediator_mark', '_mediator_conflict')`)
}

func (installer) Usable(ctx context.Context, q member.Querier) (bool, error) {
	rows, err := member.TextRows(ctx, q, `SELECT 1 FROM sqlite_master WHERE name = '_mediator_conflict'
		AND (SELECT tag FROM _mediator_log ORDER BY id LIMIT 1) = ''`)
	return len(rows) > 0, err
}

// Create drops the triggers of an earlier log, which name columns that the new
// one lacks.
func (in installer) Create(ctx context.Context, q member.Querier, identity string) error {
	triggers, err := in.Triggers(ctx, q)
	if err != nil {
		return err
	}
	var statements []string
	for _, t := range triggers {
		statements = append(statements, t.Drop)
	}
	statements = slices.Concat(statements, dropLogTables("mark", "state"), imageTables(1))
	err = member.ExecAll(ctx, q, append(statements,
		`CREATE TABLE _mediator_state (k INTEGER PRIMARY KEY, version INTEGER NOT NULL, installation TEXT NOT NULL)`,
		`CREATE TABLE _mediator_mark (taken INTEGER PRIMARY KEY, head TEXT NOT NULL)`,
		`CREATE TABLE IF NOT EXISTS _mediator_lease (holder TEXT, schema_name TEXT, table_name TEXT, tag TEXT NOT NULL,
			trigger_state TEXT NOT NULL, notifies INTEGER NOT NULL, expires INTEGER NOT NULL,
			PRIMARY KEY (holder, schema_name, table_name)) WITHOUT ROWID`,
		`INSERT INTO _mediator_log (id, tag, op) VALUES (0, '', '')`)...)
	if err != nil {
		return err
	}
	_, err = q.ExecContext(ctx, `INSERT INTO _mediator_state VALUES (1, ?, ?)`, trigger.LogVersion, identity)
	return err
}

func dropLogTables(names ...string) []string {
	statements := make([]string, len(names))
	for i, name := range names {
		statements[i] = "DROP TABLE IF EXISTS _mediator_" + name
	}
	return statements
}

func (installer) Remove(ctx context.Context, q member.Querier) error {
	return member.ExecAll(ctx, q, dropLogTables("log", "conflict", "mark", "lease", "state")...)
}

// imageTables creates the tables that triggers write, for rows of some width.
// They have no constraint that could fail, since the writer's conflict clause
// would decide what happens then.
func imageTables(width int) []string {
	columns := strings.Join(imageColumns(width), ", ")
	return append(dropLogTables("log", "conflict"),
		`CREATE TABLE _mediator_log (id INTEGER PRIMARY KEY, tag TEXT, op TEXT, `+columns+`)`,
		`CREATE TABLE _mediator_conflict (tag TEXT, writer, victim, `+columns+`)`,
		`CREATE INDEX _mediator_conflict_writer ON _mediator_conflict (tag, writer)`,
		`CREATE INDEX _mediator_conflict_victim ON _mediator_conflict (tag, victim)`)
}

func (in installer) Attach(ctx context.Context, q member.Querier, t *schema.Table, definition []string) error {
	widening, err := in.Prepare(ctx, q, t)
	if err != nil {
		return err
	}
	return member.ExecAll(ctx, q, append(widening, definition...)...)
}

// Prepare widens the log to the table. It copies the log, as each ADD COLUMN
// would parse the whole schema again while writers wait.
func (installer) Prepare(ctx context.Context, q member.Querier, t *schema.Table) ([]string, error) {
	have, err := member.TextColumn(ctx, q, `SELECT name FROM pragma_table_info('_mediator_log')`)
	width := len(t.Columns)
	if err != nil || slices.Contains(have, imageColumns(width)[width-1]) {
		return nil, err
	}
	if len(have) == 0 { // In a preview, the log has not really been created.
		have = append([]string{"id", "tag", "op"}, imageColumns(1)...)
	}
	return slices.Concat(
		[]string{`CREATE TABLE _mediator_copy AS SELECT * FROM _mediator_log`},
		imageTables(width),
		[]string{`INSERT INTO _mediator_log (` + strings.Join(have, ", ") + `) SELECT * FROM _mediator_copy`},
		dropLogTables("copy")), nil
}

// Triggers includes the number of the table's newer triggers in each one's state. The newest
// trigger fires first, and ours must, or a RAISE or a nested write could come between a change and
// its record.
func (installer) Triggers(ctx context.Context, q member.Querier) ([]trigger.Trigger, error) {
	rows, err := member.TextRows(ctx, q, `SELECT name, tbl_name, sql || (
			SELECT count(*) FROM sqlite_master n WHERE n.rowid > m.rowid AND n.type = 'trigger'
			AND n.tbl_name = m.tbl_name COLLATE NOCASE AND n.name NOT GLOB '_mediator_*')
		FROM sqlite_master m WHERE type = 'trigger' AND name GLOB '_mediator_*' ORDER BY name`)
	var triggers []trigger.Trigger
	for _, r := range rows {
		if tag, _, ok := trigger.ParseTriggerName(r[0]); ok {
			triggers = append(triggers, trigger.Trigger{Tag: tag, Table: r[1], State: r[2], Drop: "DROP TRIGGER IF EXISTS main." + sqlite.Quote(r[0])})
		}
	}
	return triggers, err
}

func (in installer) Watch(ctx context.Context, q member.Querier, t *schema.Table, identity, tag string) (*capture.Watch, error) {
	state, err := member.TextColumn(ctx, q, `SELECT sql FROM sqlite_master WHERE tbl_name = ?1
		AND (type = 'table' OR name IN (SELECT name FROM pragma_index_list(?1, 'main') WHERE "unique")) ORDER BY name`, t.Name)
	if err != nil {
		return nil, err
	}
	triggers, err := in.Triggers(ctx, q)
	if err != nil {
		return nil, err
	}
	for _, found := range triggers {
		if found.Tag == tag {
			state = append(state, found.State)
		}
	}
	reentrant, err := reentrantTrigger(ctx, q, t.Name)
	if err != nil {
		return nil, err
	}
	var args []any
	query := outlineSQL(t.Name, tag, func(s string) string {
		args = append(args, s)
		return "?"
	})
	outline, err := member.TextColumn(ctx, q, query, args...)
	if err != nil {
		return nil, err
	}
	return &capture.Watch{Tag: tag, Fingerprint: digest.Of(append(state, identity, reentrant)...), Outline: outline[0]}, nil
}

// Head also clears the conflicts that ignored writes left. No statement is
// under way, as this one holds the write lock.
func (installer) Head(ctx context.Context, q member.Querier) (string, error) {
	head, err := member.TextColumn(ctx, q, `SELECT max(id) FROM _mediator_log`)
	if err != nil {
		return "", err
	}
	return head[0], member.ExecAll(ctx, q, `DELETE FROM _mediator_conflict`)
}

// Prune leaves an empty row where it ends, as the watermark.
func (installer) Prune(ctx context.Context, q member.Querier, head string, rows int) (bool, error) {
	last, err := member.TextColumn(ctx, q, `SELECT min(id + ?1, CAST(?2 AS INTEGER)) FROM (SELECT min(id) AS id FROM _mediator_log) WHERE id < CAST(?2 AS INTEGER)`, rows, head)
	if err != nil || len(last) == 0 {
		return false, err
	}
	if _, err := q.ExecContext(ctx, `DELETE FROM _mediator_log WHERE id <= ?`, last[0]); err != nil {
		return false, err
	}
	_, err = q.ExecContext(ctx, `INSERT INTO _mediator_log (id, tag, op) VALUES (?, '', '')`, last[0])
	return last[0] != head, err
}
