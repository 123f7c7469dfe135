package sqlite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// The traits of columns.
const (
	// mixed columns store values in a form that SQLite compares differently than we do.
	mixed schema.Traits = 1 << iota
	// numericText is text in a column that turns constants into numbers.
	numericText
	// utf16 text does not sort by code point.
	utf16
)

// untyped names the type of a column that declares none, and holds text or a mixture.
const untyped = "any"

func (dialect) IsSystem(_, name string) bool { return strings.HasPrefix(name, "sqlite_") }

func (dialect) Tables(ctx context.Context, q member.Querier) ([]schema.TableName, error) {
	return member.ListTables(ctx, q, `SELECT 'main', name, 1 FROM sqlite_master
WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name`)
}

type tableRow struct {
	view, virtual, rowless, strict, analysed bool
	// collates is set when there are collations beside the built-in ones.
	collates bool
	encoding string
}

type columnRow struct {
	schema.Column
	declared, fallback string
	keyPart            int
	generated          bool
}

func (dialect) Describe(ctx context.Context, q member.Querier, schemaName, name string) (*schema.Table, error) {
	found, err := member.Collect(ctx, q, func(t *tableRow) []any {
		return []any{&t.view, &t.virtual, &t.rowless, &t.strict, &t.analysed, &t.collates, &t.encoding}
	},
		`SELECT type = 'view', type = 'virtual', wr, strict, EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'sqlite_stat1'),
	(SELECT count(*) > 3 FROM pragma_collation_list), (SELECT encoding FROM pragma_encoding)
FROM pragma_table_list WHERE schema = 'main' AND schema = ? AND name = ?`, cmp.Or(schemaName, "main"), name)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	info := found[0]
	t := &schema.Table{TableName: schema.TableName{Schema: "main", Name: name, Visible: true}, View: info.view}
	// The hidden columns of a virtual table are mostly its arguments, and fail when they are read.
	t.Partial = info.virtual
	columns, err := member.Collect(ctx, q, func(c *columnRow) []any {
		return []any{&c.Name, &c.declared, &c.NotNull, &c.keyPart, &c.fallback, &c.generated}
	},
		`SELECT name, type, "notnull", pk, coalesce(dflt_value, ''), hidden > 1 FROM pragma_table_xinfo(?, 'main') WHERE hidden <> 1 ORDER BY cid`, name)
	if err != nil {
		return nil, err
	}
	t.Writing.Defaults = map[string]string{}
	for _, c := range columns {
		c.describeDefault(&t.Writing)
		if err := c.describe(ctx, q, name, info); err != nil {
			return nil, err
		}
		t.Columns = append(t.Columns, c.Column)
	}
	if err := describeIndexes(ctx, q, t, columns, info); err != nil {
		return nil, err
	}
	if err := describeBehavior(ctx, q, t); err != nil {
		return nil, err
	}
	return t, estimateRows(ctx, q, t, info)
}

func one[T any](ctx context.Context, q member.Querier, query string) (result T, err error) {
	all, err := member.Collect(ctx, q, func(v *T) []any { return []any{v} }, query)
	if len(all) > 0 {
		result = all[0]
	}
	return result, err
}

func (c *columnRow) describe(ctx context.Context, q member.Querier, table string, info tableRow) (err error) {
	column := "SELECT " + Quote(c.Name) + " AS c FROM main." + Quote(table)
	c.Type, c.Traits = declaredType(c.declared)
	// STRICT checks neither ANY nor, in most versions, a generated column.
	enforced := info.strict && c.Type.Name != untyped && !c.generated
	if c.Type.Name == untyped {
		classes, err := one[string](ctx, q, "SELECT coalesce(group_concat(DISTINCT typeof(c)), '') FROM ("+column+" WHERE c IS NOT NULL LIMIT 1000)")
		if err != nil {
			return err
		}
		if t, ok := sampledTypes[classes]; ok {
			c.Type, c.Traits = t, 0
		} else if strings.Contains(classes, ",") {
			// It is delivered as text, but as text 10 would sort before 9.
			c.Type.OwnEquality, c.Type.Collation = true, "mixed storage classes"
			return nil
		}
	}
	if !enforced {
		c.Traits |= schema.Unenforced
	}
	if c.Type.Kind != value.Text {
		return nil
	}
	if info.encoding != "UTF-8" {
		c.Traits |= utf16
	}
	query := builtInCollation
	if info.collates {
		query = anyCollation
	}
	collation, err := one[string](ctx, q, fmt.Sprintf(query, column))
	switch {
	case err != nil && strings.Contains(err.Error(), "no such collation"):
		return nil // The collation is another program's, so SQLite too can only compare the column as BINARY.
	case collation == "other":
		c.Type.OwnEquality, c.Type.Collation, c.Traits = true, "custom", mixed
	default:
		c.Type.Collation, c.Family = collation, collation
	}
	return err
}

// No pragma gives a column's collation, but a compound query inherits it.
const builtInCollation = `SELECT CASE c WHEN 'a' THEN 'nocase' WHEN 'A ' THEN 'rtrim' ELSE '' END FROM (%s WHERE 0 UNION ALL SELECT 'A' LIMIT 1)`

// anyCollation names the built-in collation that orders some telling texts as a column does.
const anyCollation = `WITH s AS MATERIALIZED (%s WHERE 0 UNION ALL
	VALUES ('A'), ('a'), ('A '), (' a'), ('B'), ('_'), ('e'), ('f'), ('É'), ('é'), ('ß'), ('ss'), ('a-b'), ('ab'), ('a9'), ('a10'))
SELECT CASE WHEN min((x.c < y.c) = (x.c COLLATE BINARY < y.c)) THEN ''
	WHEN min((x.c < y.c) = (x.c COLLATE NOCASE < y.c)) THEN 'nocase'
	WHEN min((x.c < y.c) = (x.c COLLATE RTRIM < y.c)) THEN 'rtrim' ELSE 'other' END FROM s x, s y`

// sampledTypes gives a column without a type that of its first values.
var sampledTypes = map[string]value.Type{
	"integer":      {Kind: value.Int, Size: 8, Name: "integer"},
	"real":         {Kind: value.Float, Size: 8, Name: "real"},
	"integer,real": {Kind: value.Decimal, Name: "numeric"},
	"real,integer": {Kind: value.Decimal, Name: "numeric"},
	"blob":         {Kind: value.Bytes, Name: "blob"},
}

var namedKinds = map[string]value.Kind{
	"bool": value.Bool, "boolean": value.Bool, "decimal": value.Decimal, "numeric": value.Decimal, "number": value.Decimal,
	"date": value.Date, "time": value.Time, "datetime": value.Timestamp, "timestamp": value.Timestamp, "timestamptz": value.TimestampTZ,
	"json": value.JSON, "jsonb": value.JSON, "uuid": value.Text, "string": value.Text, "bytea": value.Bytes, "binary": value.Bytes, "varbinary": value.Bytes,
	"point": value.Opaque, "interval": value.Opaque,
}

func containsAny(s string, words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(s, w) })
}

func textAffinity(typeName string) bool {
	return !strings.Contains(typeName, "int") && containsAny(typeName, "char", "clob", "text")
}

// declaredType goes by the type's first word, and then by SQLite's rules of affinity.
func declaredType(declared string) (value.Type, schema.Traits) {
	name, size, _ := strings.Cut(strings.ToLower(declared), "(")
	t := value.Type{Name: strings.TrimSpace(name)}
	has := func(words ...string) bool { return containsAny(name, words...) }
	first, _, _ := strings.Cut(strings.ReplaceAll(t.Name, "_", " "), " ")
	var named bool
	switch t.Kind, named = namedKinds[first]; {
	case t.Name == "" || t.Name == untyped:
		return value.Type{Kind: value.Text, Name: untyped}, mixed
	case t.Kind == value.Timestamp && has("with time zone"):
		t.Kind = value.TimestampTZ
	case t.Kind == value.Decimal:
		// A missing precision or scale stays 0.
		_, _ = fmt.Sscanf(strings.ReplaceAll(size, " ", ""), "%3d,%3d", &t.Precision, &t.Scale)
		if textAffinity(name) {
			return t, mixed
		}
	case t.Kind == value.Text && !textAffinity(name):
		return t, numericText
	case named:
	case has("int"):
		t.Kind, t.Size = value.Int, 8
	case textAffinity(name):
		t.Kind = value.Text
	case has("blob"):
		t.Kind = value.Bytes
	case has("real", "floa", "double"):
		t.Kind, t.Size = value.Float, 8
	default:
		t.Kind = value.Opaque
	}
	return t, 0
}

type indexRow struct {
	index, column, stat string
	unique, primary     bool
}

func describeIndexes(ctx context.Context, q member.Querier, t *schema.Table, columns []columnRow, info tableRow) error {
	stat := "''"
	if info.analysed {
		stat = "coalesce((SELECT stat FROM sqlite_stat1 WHERE idx = l.name), '')"
	}
	parts, err := member.Collect(ctx, q, func(i *indexRow) []any { return []any{&i.index, &i.column, &i.unique, &i.primary, &i.stat} },
		`SELECT l.name, coalesce(i.name, char(0)), l."unique", l.origin = 'pk', `+stat+`
FROM pragma_index_list(?, 'main') l, pragma_index_info(l.name, 'main') i WHERE NOT l.partial ORDER BY l.origin <> 'pk', l.name, i.seqno`, t.Name)
	for i, c := range columns {
		switch {
		case c.keyPart == 0:
		case len(parts) == 0 || !parts[0].primary: // It is the rowid.
			t.Columns[i].NotNull, t.Writing.Auto = true, c.Name
			t.Columns[i].Traits &^= schema.Unenforced
			delete(t.Writing.Defaults, c.Name)
			t.AddIndex([]string{c.Name}, true)
		default: // SQLite lets a primary key be NULL, but it is the key nonetheless.
			t.Columns[i].Traits |= schema.StoredNotNull
		}
	}
	for len(parts) > 0 {
		first := parts[0]
		var names []string
		for ; len(parts) > 0 && parts[0].index == first.index; parts = parts[1:] {
			names = append(names, parts[0].column)
		}
		t.AddIndex(names, first.unique)
		var rows, perValue float64
		i := slices.IndexFunc(columns, func(c columnRow) bool { return c.Name == first.column })
		if _, err := fmt.Sscan(first.stat, &rows, &perValue); err == nil && i >= 0 {
			t.Rows, t.Columns[i].Distinct = rows, rows/max(perValue, 1)
		}
	}
	return err
}

// countedRows is how far a table is counted.
const countedRows = 10000

// estimateRows counts a small table. A large one has its statistics, or else
// about as many rows as lie between its first rowid and its last.
func estimateRows(ctx context.Context, q member.Querier, t *schema.Table, info tableRow) error {
	if info.view || info.virtual {
		t.Rows = schema.GuessedRows
		return nil
	}
	from := " FROM main." + Quote(t.Name)
	count, err := one[float64](ctx, q, "SELECT count(*) FROM (SELECT 1"+from+" LIMIT "+strconv.Itoa(countedRows)+")")
	switch {
	case err != nil || count < countedRows:
		t.Rows = count
	case t.Rows < countedRows && info.rowless:
		t.Rows, err = one[float64](ctx, q, "SELECT count(*)"+from)
	case t.Rows < countedRows:
		t.Rows, err = one[float64](ctx, q, "SELECT min(1.0 + (SELECT max(_rowid_)"+from+") - (SELECT min(_rowid_)"+from+"), page_count * page_size / 10) FROM pragma_page_count, pragma_page_size")
	}
	return err
}

func (dialect) Home(ask member.Asker) (member.Home, error) {
	return member.AskHome(ask, "SELECT 'main', 'main'")
}

// Dependents implements member.DependentFinder.
func (dialect) Dependents(ask member.Asker, name string) ([]string, error) {
	return ask("SELECT type FROM sqlite_schema WHERE name = ? COLLATE NOCASE", name)
}

func (dialect) Views(ctx context.Context, q member.Querier, _ string) ([]string, error) {
	return member.Collect(ctx, q, func(name *string) []any { return []any{name} }, "SELECT name FROM sqlite_master WHERE type = 'view'")
}
