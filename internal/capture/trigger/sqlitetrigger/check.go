package sqlitetrigger

import (
	"context"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// maxCapturedColumns leaves room for the log's own among SQLite's 2000.
const maxCapturedColumns = 1990

func (installer) Refusal(ctx context.Context, q member.Querier, t *schema.Table) (string, error) {
	if t.Schema != "main" && t.Schema != "" {
		return "it is in a temporary or attached database; make that file a member of its own", nil
	}
	if len(t.Columns) > maxCapturedColumns {
		return fmt.Sprintf("it has more than %d columns; split it", maxCapturedColumns), nil
	}
	rows, err := member.TextRows(ctx, q, `SELECT type, (SELECT encoding FROM pragma_encoding)
		FROM pragma_table_list WHERE schema = 'main' AND name = ?`, t.Name)
	switch {
	case err != nil:
		return "", err
	case len(rows) == 0:
		return "", fmt.Errorf("%w: %s", member.ErrNoTable, t.Name)
	case rows[0][0] == "view":
		return "it is a view; name the tables beneath it", nil
	case rows[0][0] != "table":
		return "it is a virtual table or part of one, which cannot have triggers; copy it to an ordinary table", nil
	case rows[0][1] != "UTF-8":
		return "its database is in " + rows[0][1] + "; convert the database to UTF-8", nil
	}
	if _, err := rowIdentity(ctx, q, t); err != nil {
		return "", err
	}
	if index, err := unforeseeableIndex(ctx, q, t); err != nil || index != "" {
		return fmt.Sprintf("its unique index %s is computed from a rowid or a default, which triggers learn too late to see what REPLACE evicts;"+
			" index the columns themselves", index), err
	}
	trigger, err := reentrantTrigger(ctx, q, t.Name)
	if trigger != "" {
		return fmt.Sprintf("its trigger %s leads to another write of the table in the middle of one, which could hide a row that REPLACE evicts;"+
			" make it an AFTER INSERT or AFTER UPDATE trigger", trigger), nil
	}
	return "", err
}

// unforeseeableIndex names a unique index whose entry for a new row cannot be
// computed in a BEFORE trigger.
func unforeseeableIndex(ctx context.Context, q member.Querier, t *schema.Table) (string, error) {
	late, generated, err := lateColumns(ctx, q, t)
	if err != nil {
		return "", err
	}
	indexes, err := uniqueIndexes(ctx, q, t)
	for _, index := range indexes {
		items, where := splitDefinition(index.definition)
		for _, part := range index.parts {
			if slices.Contains(generated, foldName(part.column)) || part.computed && namesAny(slices.Concat(append(items, where)...), late) {
				return index.name, nil
			}
		}
	}
	return "", err
}

// lateColumns returns the columns that a BEFORE trigger may see wrongly. Those are the rowid's
// alias, and the generated columns that depend on it or on a default that replaces a forbidden
// NULL. It also returns the generated ones by themselves.
func lateColumns(ctx context.Context, q member.Querier, t *schema.Table) (late, generated []string, err error) {
	columns, err := member.TextRows(ctx, q, `SELECT lower(name),
		CASE WHEN hidden THEN 'generated' WHEN pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1, 'main') WHERE origin = 'pk') THEN 'rowid'
			WHEN "notnull" AND dflt_value IS NOT NULL THEN 'default' END,
		iif(cid = 0, (SELECT sql FROM sqlite_master WHERE type = 'table' AND name = ?1), '')
		FROM pragma_table_xinfo(?1, 'main') ORDER BY cid`, t.Name)
	if err != nil || len(columns) == 0 {
		return nil, nil, err
	}
	var sources []string
	for _, c := range columns {
		if c[1] == "rowid" {
			late = append(late, c[0])
		}
		if c[1] == "rowid" || c[1] == "default" {
			sources = append(sources, c[0])
		}
	}
	definitions, _ := splitDefinition(columns[0][2])
	for found := -1; found < len(generated); {
		found = len(generated)
		for i, c := range columns {
			if c[1] == "generated" && !slices.Contains(generated, c[0]) && namesAny(definitions[i], slices.Concat(sources, generated)) {
				generated = append(generated, c[0])
			}
		}
	}
	return append(late, generated...), generated, nil
}

func namesAny(tokens, names []string) bool {
	return slices.ContainsFunc(tokens, func(token string) bool { return slices.Contains(names, foldName(unquoteToken(token))) })
}

// tableWrite is an insert, update or delete of a table, both in lower case.
type tableWrite struct{ verb, table string }

// writeRule is a trigger or a foreign key's action.
type writeRule struct {
	trigger string
	after   bool
	on      tableWrite
	causes  []tableWrite
}

func triggerRule(name, table, definition string) writeRule {
	rule := writeRule{trigger: name, on: tableWrite{table: foldName(table)}}
	words := append(ddlTokens(foldName(definition)), ";", ";", ";")
	for i, word := range words {
		switch {
		case word != "insert" && word != "update" && word != "delete" && word != "into":
		case rule.on.verb == "":
			rule.on.verb, rule.after = word, words[i-1] == "after"
		case word == "into": // It may be a REPLACE or an upsert.
			target := unquoteToken(words[i+1])
			rule.causes = append(rule.causes, tableWrite{"insert", target}, tableWrite{"update", target}, tableWrite{"delete", target})
		case word == "delete":
			rule.causes = append(rule.causes, tableWrite{word, unquoteToken(words[i+2])})
		case word == "update" && words[i+1] == "or":
			target := unquoteToken(words[i+3])
			rule.causes = append(rule.causes, tableWrite{word, target}, tableWrite{"delete", target})
		case word == "update":
			rule.causes = append(rule.causes, tableWrite{word, unquoteToken(words[i+1])})
		}
	}
	return rule
}

func writeRules(ctx context.Context, q member.Querier) ([]writeRule, error) {
	triggers, err := member.TextRows(ctx, q, `SELECT name, tbl_name, sql FROM sqlite_master
		WHERE type = 'trigger' AND name NOT GLOB '_mediator_*' ORDER BY name`)
	if err != nil || len(triggers) == 0 {
		return nil, err
	}
	var rules []writeRule
	for _, t := range triggers {
		rules = append(rules, triggerRule(t[0], t[1], t[2]))
	}
	actions, err := member.TextRows(ctx, q, `
		WITH keys AS (SELECT lower(m.name) AS child, lower(f."table") AS parent, f.on_update, f.on_delete
			FROM sqlite_master m, pragma_foreign_key_list(m.name, 'main') f WHERE m.type = 'table')
		SELECT 'update', parent, 'update', child FROM keys WHERE on_update NOT IN ('NO ACTION', 'RESTRICT')
		UNION SELECT 'delete', parent, iif(on_delete = 'CASCADE', 'delete', 'update'), child FROM keys
			WHERE on_delete NOT IN ('NO ACTION', 'RESTRICT')`)
	for _, a := range actions {
		rules = append(rules, writeRule{on: tableWrite{a[0], a[1]}, causes: []tableWrite{{a[2], a[3]}}})
	}
	return rules, err
}

// consequences returns the writes, and all that they may cause.
func consequences(rules []writeRule, writes ...tableWrite) []tableWrite {
	writes = slices.Clone(writes)
	for i := 0; i < len(writes); i++ {
		for _, rule := range rules {
			for _, w := range rule.causes {
				if rule.on == writes[i] && !slices.Contains(writes, w) {
					writes = append(writes, w)
				}
			}
		}
	}
	return writes
}

// reentrantTrigger names a trigger that could spoil the notes of conflicts after they are taken and
// before they are settled. That is a trigger that inserts or updates rows of the table before a
// write, or on a delete.
func reentrantTrigger(ctx context.Context, q member.Querier, table string) (string, error) {
	rules, err := writeRules(ctx, q)
	table = foldName(table)
	inserted, updated := tableWrite{"insert", table}, tableWrite{"update", table}
	onDelete := consequences(rules, tableWrite{"delete", table})
	for _, rule := range rules {
		// An AFTER INSERT or UPDATE trigger of the table comes after ours has settled.
		if rule.trigger == "" || rule.after && (rule.on == inserted || rule.on == updated) {
			continue
		}
		caused := consequences(rules, rule.causes...)
		before := !rule.after && rule.on.table == table
		if (before || slices.Contains(onDelete, rule.on)) && (slices.Contains(caused, inserted) || slices.Contains(caused, updated)) {
			return rule.trigger, nil
		}
	}
	return "", err
}
