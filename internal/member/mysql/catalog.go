package mysql

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// The traits of columns.
const (
	// codePoint text compares as we do, without padding.
	codePoint schema.Traits = 1 << iota
	// long values exceed max_sort_length.
	long
	// inexact floats are compared with a tolerance, or as 4 bytes.
	inexact
	// recoded text would be converted to a connection's poorer character set.
	recoded
	// padded text is compared with the padding that sql_mode shows.
	padded
	// collated text is an operand that is compared in its own collation.
	collated
)

func (*dialect) IsSystem(schemaName, _ string) bool {
	return slices.Contains([]string{"information_schema", "mysql", "performance_schema", "sys"}, schemaName)
}

// Tables asks for table types only in a subquery. To tell a type, the server opens the table, and
// may then leave it out of the result.
func (d *dialect) Tables(ctx context.Context, q member.Querier) ([]schema.TableName, error) {
	var folds bool
	names, err := member.Collect(ctx, q, func(n *schema.TableName) []any { return []any{&n.Schema, &n.Name, &n.Visible, &folds} },
		`SELECT table_schema, table_name, TRUE, @@lower_case_table_names > 0 FROM information_schema.tables
WHERE table_schema = DATABASE() AND CAST(table_name AS BINARY) NOT IN (SELECT CAST(table_name AS BINARY) FROM information_schema.tables
 WHERE table_schema = DATABASE() AND table_type = 'SEQUENCE') ORDER BY CAST(table_name AS BINARY)`)
	if folds {
		d.foldsNames.Store(true)
	}
	return names, err
}

// settingsSQL selects a space in place of NULL, since under one sql_mode empty text is NULL too.
const settingsSQL = `SELECT COALESCE(DATABASE(), ' '), @@max_sort_length, @@sql_mode LIKE '%PAD_CHAR%', COALESCE(@@character_set_results, ' '),
 @@sql_mode NOT LIKE '%STRICT%', @@sql_mode LIKE '%NO_ZERO%', @@version, @@lower_case_table_names = 1, @@collation_database, ` + isolationVariable

type settings struct {
	database, charset, collation, isolation, version string
	sortLength                                       int64
	pads, lax, lowersNames, zeroDates, noZeros       bool
}

func (s settings) mariaDB() bool { return strings.Contains(s.version, "MariaDB") }

// flavor returns the quirk that marks a column of MariaDB, for types on which it differs from
// MySQL.
func (s settings) flavor() value.Quirks {
	if s.mariaDB() {
		return value.MariaDB
	}
	return 0
}

type indexRow struct {
	index, column string
	unique, whole bool
	cardinality   float64
}

// describeTries bounds the waits for DDL, since one DDL statement may follow another.
const describeTries = 10

func (d *dialect) Describe(ctx context.Context, q member.Querier, schemaName, name string) (*schema.Table, error) {
	for try := 1; ; try++ {
		t, err := d.describe(ctx, q, schemaName, name)
		if try == describeTries || !HasNumber(err, ErrSkipped) {
			return t, err
		}
		// The server does the waiting, and so sees a deadlock. A transaction keeps the lock.
		if _, err := q.ExecContext(ctx, "SELECT 1 FROM "+quoteTable(schemaName, name)+" LIMIT 0"); err != nil && !isRefusal(err) {
			return nil, err
		}
	}
}

func (d *dialect) describe(ctx context.Context, q member.Querier, schemaName, name string) (*schema.Table, error) {
	all, err := member.Collect(ctx, q, func(s *settings) []any {
		return []any{&s.database, &s.sortLength, &s.pads, &s.charset, &s.lax, &s.noZeros, &s.version, &s.lowersNames, &s.collation, &s.isolation}
	}, settingsSQL)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	s := all[0]
	s.zeroDates = d.zeroDates
	d.version.Store(&s.version)
	if s.lowersNames {
		schemaName, name = strings.ToLower(schemaName), strings.ToLower(name)
	}
	d.repeatable.Store(s.isolation == "REPEATABLE-READ" || s.isolation == "SERIALIZABLE")
	// Names hold no characters beyond U+FFFF, and comparing them with one fails.
	if schemaName = cmp.Or(schemaName, s.database); schemaName == " " || !holds("utf8mb3", schemaName+name) {
		return nil, nil
	}
	if err := s.checkName(schemaName+"."+name, true); err != nil {
		return nil, err
	}
	// The plain comparisons let the server open one table only, but may ignore case.
	where := " WHERE table_schema = " + TextLiteral(schemaName) + " AND table_name = " + TextLiteral(name) +
		" AND CAST(table_schema AS BINARY) = " + bytesLiteral(schemaName) + " AND CAST(table_name AS BINARY) = " + bytesLiteral(name)
	var versioned bool
	found, err := collectCatalog(ctx, q, func(t *schema.Table) []any { return []any{&t.View, &versioned, &t.Rows, &t.Writing.Irrevocable} },
		`SELECT table_type LIKE '%VIEW', table_type = 'SYSTEM VERSIONED', COALESCE(table_rows, 0),
 EXISTS (SELECT 1 FROM information_schema.engines e WHERE e.engine = t.engine AND e.transactions = 'NO') FROM information_schema.tables t`+where)
	if err != nil {
		return nil, err
	}
	definition, err := showCreate(ctx, q, quoteTable(schemaName, name))
	if err != nil {
		return nil, err
	}
	named := schema.TableName{Schema: schemaName, Name: name, Visible: schemaName == s.database}
	if strings.HasPrefix(definition, "CREATE TEMPORARY") {
		return describeTemporary(ctx, q, named, definition, s)
	}
	if len(found) == 0 {
		return nil, denied(ctx, q, schemaName, name)
	}
	t := &found[0]
	t.TableName = named
	if s.mariaDB() {
		t.Collation = s.collation
	}
	// STRICT_TRANS_TABLES spares the later rows of a table without transactions.
	t.Writing.Lax, t.Writing.Returns, t.Writing.Defaults = s.lax || t.Writing.Irrevocable, hasReturning(s.version), map[string]string{}
	if err := describeColumns(ctx, q, t, where, s); err != nil {
		return nil, err
	}
	if len(t.Columns) == 0 {
		return nil, denied(ctx, q, schemaName, name)
	}
	describeDefinition(t, definition, s)
	if versioned {
		addPeriod(t, definition, s)
	}
	if err := describeIndexes(ctx, q, t, where); err != nil {
		return nil, err
	}
	if err := describeBehavior(ctx, q, t); err != nil {
		return nil, err
	}
	return t, estimateRows(ctx, q, t)
}

// denied returns the server's refusal of a table that the catalog hides from us, or nil if the
// table does not exist.
func denied(ctx context.Context, q member.Querier, schemaName, name string) error {
	_, err := q.ExecContext(ctx, "SELECT * FROM "+quoteTable(schemaName, name)+" LIMIT 0")
	if slices.Contains([]uint16{1049, 1059, 1102, 1103, 1109, 1146}, ErrorNumber(err)) { // Unknown or invalid names.
		return nil
	}
	return err
}

// countedRows is how far a table that seems small is counted.
const countedRows = 2000

// estimateRows checks a small estimate, which may date from before the table
// was filled: MySQL keeps one for a day.
func estimateRows(ctx context.Context, q member.Querier, t *schema.Table) error {
	if t.View {
		t.Rows = schema.GuessedRows
	}
	if t.View || t.Rows >= countedRows {
		return nil
	}
	counts, err := member.Collect(ctx, q, func(n *float64) []any { return []any{n} },
		fmt.Sprintf("SELECT count(*) FROM (SELECT 1 FROM %s.%s LIMIT %d) t", Quote(t.Schema), Quote(t.Name), countedRows))
	if len(counts) == 1 {
		t.Rows = counts[0]
	}
	if isRefusal(err) {
		return nil // A read of the table reports it.
	}
	return err
}

func describeColumns(ctx context.Context, q member.Querier, t *schema.Table, where string, s settings) error {
	columns, err := collectCatalog(ctx, q, func(c *columnRow) []any {
		return []any{&c.Name, &c.NotNull, &c.Type.Name, &c.declared, &c.collation, &c.extra, &c.length, &c.precision, &c.scale, &c.fraction, &c.fallback}
	}, `SELECT column_name, is_nullable = 'NO', data_type, CAST(CONVERT(column_type USING utf8mb4) AS BINARY),
 CONCAT(' ', COALESCE(collation_name, ' ')), CONCAT(' ', COALESCE(extra, ' ')),
 COALESCE(character_maximum_length, 0), COALESCE(numeric_precision, 0), COALESCE(numeric_scale, 0), COALESCE(datetime_precision, 0),
 CONCAT(' ', COALESCE(column_default, 'NULL'))
FROM information_schema.columns`+where+" ORDER BY ordinal_position")
	for _, c := range columns {
		if err := s.checkName(c.Name, false); err != nil {
			return err
		}
		t.Columns = append(t.Columns, c.column(s))
		c.describeDefault(&t.Writing)
	}
	return err
}

func describeIndexes(ctx context.Context, q member.Querier, t *schema.Table, where string) error {
	parts, err := collectCatalog(ctx, q, func(i *indexRow) []any { return []any{&i.index, &i.column, &i.unique, &i.whole, &i.cardinality} },
		`SELECT index_name, COALESCE(column_name, ' '), non_unique = 0, index_type NOT IN ('FULLTEXT', 'SPATIAL') AND (sub_part IS NULL OR non_unique = 0),
 COALESCE(cardinality, 0) FROM information_schema.statistics`+where+" ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index")
	for len(parts) > 0 {
		first, whole := parts[0], true
		var names []string
		for ; len(parts) > 0 && parts[0].index == first.index; parts = parts[1:] {
			names, whole = append(names, parts[0].column), whole && parts[0].whole
		}
		if whole {
			t.AddIndex(names, first.unique)
		}
		// A cardinality taken from an empty table says nothing.
		if i := slices.IndexFunc(t.Columns, func(c schema.Column) bool { return c.Name == first.column }); i >= 0 && first.cardinality > 1 {
			t.Columns[i].Distinct = max(t.Columns[i].Distinct, first.cardinality)
		}
	}
	return err
}

func (*dialect) Home(ask member.Asker) (member.Home, error) {
	return member.AskHome(ask, "SELECT 'def', DATABASE()")
}

// Dependents implements member.DependentFinder.
func (*dialect) Dependents(ask member.Asker, name string) ([]string, error) {
	return ask(`SELECT kind FROM (SELECT 'index' AS kind, index_name AS name FROM information_schema.statistics WHERE table_schema = DATABASE()
 UNION SELECT 'trigger', trigger_name FROM information_schema.triggers WHERE event_object_schema = DATABASE()
 UNION SELECT 'sequence', table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type = 'SEQUENCE') o WHERE name = ?`, name)
}

func (*dialect) Views(ctx context.Context, q member.Querier, schemaName string) ([]string, error) {
	return member.Collect(ctx, q, func(name *string) []any { return []any{name} },
		"SELECT table_name FROM information_schema.tables WHERE table_type = 'VIEW' AND table_schema = "+TextLiteral(schemaName))
}
