package sqlitetrigger

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/sqlite"
	"github.com/mediator/mediator/internal/schema"
)

// REPLACE evicts rows without firing delete triggers, unless recursive_triggers is on. So a BEFORE
// trigger notes in _mediator_conflict each row (the victim) that conflicts with the new one, and
// the AFTER trigger logs those that are gone. A write that is ignored, fails or turns into an
// update never gets that far, and the next one clears its notes.
//
// Notes belong to a writer, which is the empty string for an insert and the row itself for an
// update. Thus the updates that foreign keys nest inside a write leave its notes alone. When an
// eviction cascades to the very row that is being updated, the images no longer add up. That row's
// notes are then unsettled, and X is logged.
const (
	goneSQL      = `NOT EXISTS (SELECT 1 FROM {table} WHERE {is victim})`
	evictedSQL   = `FROM _mediator_conflict WHERE tag = {tag} AND writer = {writer} AND (victim = {new row} OR ` + goneSQL + `)`
	unsettledSQL = `
	INSERT INTO _mediator_log (tag, op) SELECT {tag}, 'X' FROM _mediator_conflict WHERE tag = {tag} AND writer = {writer} AND ` + goneSQL + `;`
	clearSQL = `
	DELETE FROM _mediator_conflict WHERE tag = {tag} AND writer = {writer};`
	noteSQL = `
	INSERT INTO _mediator_conflict (tag, writer, victim, {columns})
		SELECT {tag}, {writer}, {row}, {values} FROM {table} WHERE ({conflict N}) AND {row} IS NOT {writer};`
	settleSQL = `
	INSERT INTO _mediator_log (tag, op, {columns}) SELECT {tag}, 'D', {columns} ` + evictedSQL + `;
	DELETE FROM _mediator_conflict WHERE tag = {tag} AND victim IN (SELECT victim ` + evictedSQL + `);
	DELETE FROM _mediator_conflict WHERE tag = {tag} AND writer = {writer};`
	insertSQL = settleSQL + `
	INSERT INTO _mediator_log (tag, op, {columns}) VALUES ({tag}, 'I', {new values});`
	updateSQL = settleSQL + `
	UPDATE _mediator_conflict SET (victim, {columns}) = ({new row}, {new values}) WHERE tag = {tag} AND victim = {old row};
	INSERT INTO _mediator_log (tag, op, {columns}) VALUES ({tag}, 'D', {old values});
	INSERT INTO _mediator_log (tag, op, {columns}) VALUES ({tag}, 'N', {new values});`
	deleteSQL = unsettledSQL + `
	DELETE FROM _mediator_conflict WHERE tag = {tag} AND victim = {old row};
	DELETE FROM _mediator_conflict WHERE tag = {tag} AND writer = {writer};
	INSERT INTO _mediator_log (tag, op, {columns}) VALUES ({tag}, 'D', {old values});`
	// A BEFORE UPDATE trigger computes generated columns only from the columns
	// that it names.
	nameAllSQL = `
	SELECT {new values} WHERE 0;`
)

func (installer) Definition(ctx context.Context, q member.Querier, t *schema.Table, tag string) ([]string, error) {
	id, err := rowIdentity(ctx, q, t)
	if err != nil {
		return nil, err
	}
	conflicts, err := conflictSQL(ctx, q, t, id)
	if err != nil {
		return nil, err
	}
	notes, conflictNames := clearSQL, []string(nil)
	for i, conflict := range conflicts {
		name := fmt.Sprintf("{conflict %d}", i)
		notes, conflictNames = notes+strings.Replace(noteSQL, "{conflict N}", name, 1), append(conflictNames, name, conflict)
	}
	table := sqlite.Quote(t.Name)
	values := func(row string) string {
		refs := make([]string, len(t.Columns))
		for i, c := range t.Columns {
			refs[i] = row + "." + sqlite.Quote(c.Name)
		}
		return strings.Join(refs, ", ")
	}
	// Inside a trigger, a table named old or new would hide the row of that name.
	source := table + " AS " + rowAlias
	create := func(role, event, writer, body string) string {
		body = strings.NewReplacer(append(conflictNames,
			"{tag}", "'"+tag+"'", "{table}", source, "{writer}", writer,
			"{columns}", strings.Join(imageColumns(len(t.Columns)), ", "),
			"{values}", values(rowAlias), "{old values}", values("OLD"), "{new values}", values("NEW"),
			"{row}", id.of(rowAlias), "{old row}", id.of("OLD"), "{new row}", id.of("NEW"),
			"{is victim}", id.isVictim(t),
		)...).Replace(body)
		return fmt.Sprintf("CREATE TRIGGER main.%s %s ON %s BEGIN%s\nEND", trigger.TriggerName(tag, role), event, table, body)
	}
	return []string{
		create("before_insert", "BEFORE INSERT", "''", notes),
		create("before_update", "BEFORE UPDATE", id.of("OLD"), nameAllSQL+unsettledSQL+notes),
		create("insert", "AFTER INSERT", "''", insertSQL),
		create("update", "AFTER UPDATE", id.of("OLD"), updateSQL),
		create("delete", "AFTER DELETE", id.of("OLD"), deleteSQL),
	}, nil
}

const rowAlias = "_mediator_row"

// rowID tells rows apart: by a name of the rowid, or else by the primary key.
type rowID struct {
	rowid string
	// key holds each column's name and collation.
	key [][]string
}

func rowIdentity(ctx context.Context, q member.Querier, t *schema.Table) (rowID, error) {
	key, err := member.TextRows(ctx, q, `SELECT x.name, x.coll FROM pragma_table_list t, pragma_index_list(t.name, 'main') i,
		pragma_index_xinfo(i.name, 'main') x WHERE t.schema = 'main' AND t.name = ? AND t.wr AND i.origin = 'pk' AND x.key ORDER BY x.seqno`, t.Name)
	if err != nil || len(key) > 0 {
		return rowID{key: key}, err
	}
	for _, name := range []string{"_rowid_", "rowid", "oid"} {
		if columnNamed(t, name) < 0 {
			return rowID{rowid: name}, nil
		}
	}
	return rowID{}, fmt.Errorf("cannot capture the changes of %s: its columns hide every name of the rowid; rename one", t.Name)
}

func columnNamed(t *schema.Table, name string) int {
	return slices.IndexFunc(t.Columns, func(c schema.Column) bool { return foldName(c.Name) == foldName(name) })
}

// of writes one value that stands for a row. It needs both functions, since quote stops at a NUL,
// and hex rounds.
func (id rowID) of(row string) string {
	if id.rowid != "" {
		return row + "." + id.rowid
	}
	parts := make([]string, len(id.key))
	for i, k := range id.key {
		parts[i] = fmt.Sprintf("quote(%[1]s.%[2]s) || hex(%[1]s.%[2]s)", row, sqlite.Quote(k[0]))
	}
	return "(" + strings.Join(parts, " || ',' || ") + ")"
}

// isVictim finds the noted row in the table, through an index.
func (id rowID) isVictim(t *schema.Table) string {
	terms := []string{id.of(rowAlias) + " = _mediator_conflict.victim"}
	for _, k := range id.key {
		terms = append(terms, fmt.Sprintf("%s.%s = _mediator_conflict.c%d COLLATE %s", rowAlias, sqlite.Quote(k[0]), columnNamed(t, k[0]), sqlite.Quote(k[1])))
	}
	return strings.Join(terms, " AND ")
}

type uniqueIndex struct {
	name, definition string
	parts            []indexPart
}

type indexPart struct {
	column, collation string
	computed          bool
}

func uniqueIndexes(ctx context.Context, q member.Querier, t *schema.Table) ([]uniqueIndex, error) {
	rows, err := member.TextRows(ctx, q, `SELECT i.name, (SELECT sql FROM sqlite_master WHERE type = 'index' AND name = i.name),
		x.name, x.coll, x.cid = -2 FROM pragma_index_list(?, 'main') i, pragma_index_xinfo(i.name, 'main') x
		WHERE i."unique" AND x.key ORDER BY i.name, x.seqno`, t.Name)
	var indexes []uniqueIndex
	for i, r := range rows {
		if i == 0 || r[0] != rows[i-1][0] {
			indexes = append(indexes, uniqueIndex{name: r[0], definition: r[1]})
		}
		last := &indexes[len(indexes)-1]
		last.parts = append(last.parts, indexPart{r[2], r[3], r[4] == "1"})
	}
	return indexes, err
}

// conflictSQL returns conditions that together find at least the rows that conflict with NEW. No
// row meets two of them. They cannot be one condition, since SQLite would scan the whole table for
// an OR that has a COLLATE.
func conflictSQL(ctx context.Context, q member.Querier, t *schema.Table, id rowID) ([]string, error) {
	incoming, err := incomingRow(ctx, q, t)
	if err != nil {
		return nil, err
	}
	indexes, err := uniqueIndexes(ctx, q, t)
	if err != nil {
		return nil, err
	}
	var ways []string
	if id.rowid != "" {
		ways = append(ways, id.of(rowAlias)+" = "+id.of("NEW"))
	}
	for _, index := range indexes {
		way, err := index.conflict(t, incoming)
		if err != nil {
			return nil, fmt.Errorf("index %s: %w", index.name, err)
		}
		ways = append(ways, way)
	}
	for i := len(ways) - 1; i > 0; i-- {
		ways[i] += " AND (" + strings.Join(ways[:i], " OR ") + ") IS NOT 1"
	}
	return ways, nil
}

// incomingRow gives each value of NEW as it will be stored: REPLACE puts the
// default in place of a forbidden NULL only after the BEFORE triggers.
func incomingRow(ctx context.Context, q member.Querier, t *schema.Table) ([]string, error) {
	row := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		row[i] = "NEW." + sqlite.Quote(c.Name)
	}
	defaults, err := member.TextRows(ctx, q, `SELECT name, dflt_value FROM pragma_table_xinfo(?, 'main')
		WHERE "notnull" AND dflt_value IS NOT NULL`, t.Name)
	for _, d := range defaults {
		if i := columnNamed(t, d[0]); i >= 0 {
			row[i] = fmt.Sprintf("coalesce(%s, %s)", row[i], defaultSQL(d[1]))
		}
	}
	return row, err
}

// conflict repeats an index's own expressions and condition, so that
// the search uses that index.
func (index uniqueIndex) conflict(t *schema.Table, incoming []string) (string, error) {
	expressions, condition := splitDefinition(index.definition)
	where := strings.Join(condition, " ")
	var terms []string
	for i, part := range index.parts {
		var left, right string
		if c := columnNamed(t, part.column); c >= 0 && !part.computed {
			left, right = rowAlias+"."+sqlite.Quote(part.column), incoming[c]
		} else {
			if len(expressions) != len(index.parts) {
				return "", fmt.Errorf("cannot read its definition %q", index.definition)
			}
			expression := strings.Join(expressions[i], " ")
			left, right = "("+expression+")", onIncoming(t, incoming, expression, where)
		}
		terms = append(terms, fmt.Sprintf("%s = %s COLLATE %s", left, right, sqlite.Quote(part.collation)))
	}
	if where != "" {
		terms = append(terms, "("+where+")")
	}
	return "(" + strings.Join(terms, " AND ") + ")", nil
}

// onIncoming computes an index's expression for the new row, unless the index leaves that row out.
// It may do so precisely because the expression would fail.
func onIncoming(t *schema.Table, incoming []string, expression, where string) string {
	columns := make([]string, len(incoming))
	for i, c := range t.Columns {
		columns[i] = incoming[i] + " AS " + sqlite.Quote(c.Name)
	}
	if where != "" {
		where = " WHERE " + where
	}
	return fmt.Sprintf("(SELECT %s FROM (SELECT %s)%s)", expression, strings.Join(columns, ", "), where)
}
