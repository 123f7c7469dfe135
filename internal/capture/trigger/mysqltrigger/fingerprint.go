package mysqltrigger

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/digest"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
	"github.com/mediator/mediator/internal/schema"
)

func (in *installer) Watch(ctx context.Context, q member.Querier, t *schema.Table, identity, tag string) (*capture.Watch, error) {
	ancestors, err := in.ancestors(ctx, q, tag)
	if err != nil {
		return nil, err
	}
	// SHOW CREATE TABLE follows sql_mode, so it must run as it will in polls.
	if err := member.ExecAll(ctx, q, "SET SESSION sql_mode = "+q.(exclusive).mode); err != nil {
		return nil, err
	}
	now, err := in.rewatch(ctx, q, identity, []*capture.Watch{{Table: t, Tag: tag, Ancestors: ancestors}})
	if err := errors.Join(err, member.ExecAll(ctx, q, "SET SESSION sql_mode = "+installMode)); err != nil {
		return nil, err
	}
	return now[0], nil
}

// rewatch returns the watches as they would be made now. Blind watches stay blind.
func (in *installer) rewatch(ctx context.Context, q member.Querier, identity string, watches []*capture.Watch) ([]*capture.Watch, error) {
	if len(watches) == 0 {
		return nil, nil
	}
	mariaDB, err := in.mariaDB(ctx, q)
	if err != nil {
		return nil, err
	}
	watchedTriggers := mysqlTriggers
	if mariaDB {
		watchedTriggers = mariaDBTriggers
	}
	triggers, err := watchedTriggers(ctx, q, watches)
	if err != nil {
		return nil, err
	}
	storage, err := watchedStorage(ctx, q, mariaDB, watches)
	if err != nil {
		return nil, err
	}
	lineages, err := watchedAncestors(ctx, q, watches)
	if err != nil {
		return nil, err
	}
	now := make([]*capture.Watch, len(watches))
	for i, w := range watches {
		definition, err := shownDefinition(ctx, q, w.Table.Schema, w.Table.Name)
		if err != nil {
			return nil, err
		}
		now[i] = &capture.Watch{
			Table: w.Table, Tag: w.Tag, Blind: len(storage[i]) == 0, Ancestors: w.Ancestors,
			Fingerprint: digest.Of(slices.Concat([]string{identity, definition}, triggers[i], storage[i], lineages[i])...),
		}
	}
	return now, nil
}

var nextAutoIncrement = regexp.MustCompile(`(?m)^(\).*?) AUTO_INCREMENT=\d+`)

// shownDefinition covers columns, keys, foreign keys, engine and partitions,
// in less time than any one view of information_schema takes.
func shownDefinition(ctx context.Context, q member.Querier, schemaName, table string) (string, error) {
	rows, err := member.TextRows(ctx, q, "SHOW CREATE TABLE "+mysql.Quote(schemaName)+"."+mysql.Quote(table))
	if mysql.HasNumber(err, mysql.ErrNoSuchTable) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return nextAutoIncrement.ReplaceAllString(rows[0][1], "$1"), nil
}

// mysqlTriggers gives the state of each watch's triggers.
func mysqlTriggers(ctx context.Context, q member.Querier, watches []*capture.Watch) ([][]string, error) {
	names := make([]string, len(watches))
	for i, w := range watches {
		names[i] = mysql.InlineText(w.Table.Name)
	}
	rows, err := member.TextRows(ctx, q, "SELECT event_object_table, "+triggerState+" FROM information_schema.triggers"+
		" WHERE event_object_schema = DATABASE() AND event_object_table IN ("+strings.Join(names, ", ")+") ORDER BY 2")
	states := make([][]string, len(watches))
	for i, w := range watches {
		for _, row := range rows {
			if tag, own := parseTriggerState(row[1]); own && tag == w.Tag {
				states[i] = append(states[i], row...)
			}
		}
	}
	return states, err
}

// mariaDBTriggers asks for each trigger by name, as information_schema.triggers
// takes several times as long there. It adds the procedure, and the time of the
// last ALTER TABLE: nothing else shows a column that was dropped and added again.
func mariaDBTriggers(ctx context.Context, q member.Querier, watches []*capture.Watch) ([][]string, error) {
	query := "SELECT (SELECT UNIX_TIMESTAMP(created) FROM " + writeProcedure + "), @@global.gtid_slave_pos"
	for _, w := range watches {
		query += fmt.Sprintf(", (SELECT UNIX_TIMESTAMP(create_time) FROM information_schema.tables WHERE table_schema = %s AND table_name = %s)",
			mysql.InlineText(w.Table.Schema), mysql.InlineText(w.Table.Name))
	}
	times, err := member.TextRows(ctx, q, query)
	if err != nil {
		return nil, err
	}
	states := make([][]string, len(watches))
	for i, w := range watches {
		states[i] = []string{times[0][0], times[0][2+i]}
		// What the server has replicated while nobody polled has fired no trigger.
		if replicated := times[0][1]; replicated != "" {
			states[i] = append(states[i], replicated)
		}
		for _, role := range rowRoles {
			rows, err := member.TextRows(ctx, q, "SHOW CREATE TRIGGER "+mysql.Quote(trigger.TriggerName(w.Tag, role)))
			if err != nil && !mysql.HasNumber(err, mysql.ErrNoSuchTrigger) {
				return nil, err
			}
			states[i] = append(states[i], slices.Concat(rows...)...)
		}
	}
	return states, nil
}

// watchedStorage returns InnoDB's record of each table, or none without the PROCESS privilege.
// TRUNCATE changes the record's id. On MySQL, any change of columns changes its count of row
// versions.
func watchedStorage(ctx context.Context, q member.Querier, mariaDB bool, watches []*capture.Watch) ([][]string, error) {
	storage := make([][]string, len(watches))
	var conditions []string
	for _, w := range watches {
		if !w.Blind {
			conditions = append(conditions, "name LIKE "+mysql.InlineText(storedName(w.Table, "%", "%")))
		}
	}
	if len(conditions) == 0 {
		return storage, nil
	}
	view := "innodb_tables"
	if mariaDB {
		view = "innodb_sys_tables"
	}
	rows, err := member.TextRows(ctx, q, "SELECT name, t.* FROM information_schema."+view+" t WHERE "+strings.Join(conditions, " OR "))
	if err != nil && !mysql.HasNumber(err, mysql.ErrPrivilegeDenied, mysql.ErrTableDenied) {
		return nil, err
	}
	slices.SortFunc(rows, slices.Compare)
	for i, w := range watches {
		if !w.Blind {
			storage[i] = storedRows(rows, w.Table)
		}
	}
	return storage, nil
}

// storedRows picks the rows of t. It may include those of a table whose name differs only beyond
// ASCII, which at worst causes a needless reset. Some servers store names in lower case.
func storedRows(rows [][]string, t *schema.Table) []string {
	pattern := "^" + storedName(t, "@(..|....)", "(@@@)?") + "$"
	for _, flags := range []string{"", "(?i)"} {
		var found []string
		name := regexp.MustCompile(flags + pattern)
		for _, row := range rows {
			if name.MatchString(row[0]) {
				found = append(found, row...)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// storedName is a pattern for InnoDB's name of a table, which is that of its
// file. foreign stands for a character beyond ASCII, and reserved for the
// suffix that names such as CON get.
func storedName(t *schema.Table, foreign, reserved string) string {
	var parts []string
	for _, name := range []string{t.Schema, t.Name} {
		var b strings.Builder
		for _, r := range name {
			switch {
			case r >= utf8.RuneSelf:
				b.WriteString(foreign)
			case r == '_', r >= '0' && r <= '9', r >= 'a' && r <= 'z', r >= 'A' && r <= 'Z':
				b.WriteRune(r)
			default:
				fmt.Fprintf(&b, "@%04x", r)
			}
		}
		parts = append(parts, b.String()+reserved)
	}
	return strings.Join(parts, "/")
}
