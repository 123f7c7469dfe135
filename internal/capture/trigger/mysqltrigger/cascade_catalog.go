package mysqltrigger

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
	"github.com/mediator/mediator/internal/schema"
)

// The actions of a foreign key that change its own table.
const (
	cascade    = "CASCADE"
	setNull    = "SET NULL"
	setDefault = "SET DEFAULT"
)

// relative is a captured table, or one whose writes may cascade to it.
type relative struct {
	schema, name string
	columns      []storedColumn
	indexes      []storedIndex
	// referrers are the foreign keys that refer to this table and lead toward the captured one.
	referrers []*foreignKey
	// flaw says why the table cannot be the parent of a captured cascade.
	flaw string
}

type storedColumn struct{ name, kind, declared, collation, extra, formula string }

type storedIndex struct {
	name           string
	columns        []string
	unique, hidden bool
}

// foreignKey is a constraint with an action. Its columns are spelled as their
// tables spell them.
type foreignKey struct {
	name                string
	child, parent       *relative
	columns, referenced []string
	onDelete, onUpdate  string
	// index finds the children of a row.
	index string
	// guards are the parent's secondary indexes through which the writer of a new child may lock
	// the parent.
	guards []string
	// repads is set when a key gains or loses padding on its way to the child.
	repads bool
	// flaw says why its action cannot be captured exactly.
	flaw string
}

// lineage reads a table's ancestors from the catalog.
type lineage struct {
	q member.Querier
	// relatives starts with the captured table.
	relatives []*relative
	foldsCase bool
}

// readLineage returns t and its ancestors. It returns nil if no foreign key of t has an action.
func readLineage(ctx context.Context, q member.Querier, t *schema.Table) ([]*relative, error) {
	if keys, err := actingKeys(ctx, q, t.Schema, t.Name); err != nil || len(keys) == 0 {
		return nil, err
	}
	folds, err := member.TextColumn(ctx, q, "SELECT @@lower_case_table_names")
	if err != nil {
		return nil, err
	}
	l := lineage{q: q, foldsCase: folds[0] != "0"}
	if _, err := l.relative(ctx, t.Schema, t.Name); err != nil {
		return nil, err
	}
	for i := 0; i < len(l.relatives); i++ {
		if err := l.addParents(ctx, l.relatives[i]); err != nil {
			return nil, err
		}
	}
	return l.relatives, nil
}

func actingKeys(ctx context.Context, q member.Querier, schemaName, table string) ([][]string, error) {
	return mysql.CatalogRows(ctx, q, `SELECT constraint_name, delete_rule, update_rule FROM information_schema.referential_constraints
		WHERE constraint_schema = ? AND table_name = ?
		AND (delete_rule NOT IN ('RESTRICT', 'NO ACTION') OR update_rule NOT IN ('RESTRICT', 'NO ACTION')) ORDER BY 1`, schemaName, table)
}

func (l *lineage) same(a, b string) bool { return a == b || l.foldsCase && strings.EqualFold(a, b) }

func (l *lineage) relative(ctx context.Context, schemaName, name string) (*relative, error) {
	for _, r := range l.relatives {
		if l.same(r.schema, schemaName) && l.same(r.name, name) {
			return r, nil
		}
	}
	r := &relative{schema: schemaName, name: name}
	l.relatives = append(l.relatives, r)
	if !l.same(schemaName, l.relatives[0].schema) {
		r.flaw = "refers to a table in another database, " + schemaName
		return r, nil
	}
	return r, r.describe(ctx, l.q)
}

func (r *relative) describe(ctx context.Context, q member.Querier) error {
	const where = " WHERE table_schema = ? AND table_name = ?"
	kind, err := mysql.CatalogRows(ctx, q, "SELECT table_type FROM information_schema.tables"+where, r.schema, r.name)
	if err != nil {
		return err
	}
	if !slices.Equal(slices.Concat(kind...), []string{"BASE TABLE"}) {
		r.flaw = "refers to " + r.name + ", which is missing, hidden from this account or not a plain table"
		return nil
	}
	columns, err := mysql.CatalogRows(ctx, q, `SELECT column_name, LOWER(data_type), column_type, collation_name, extra, generation_expression
		FROM information_schema.columns`+where+" ORDER BY ordinal_position", r.schema, r.name)
	if err != nil {
		return err
	}
	for _, c := range columns {
		r.columns = append(r.columns, storedColumn{c[0], c[1], c[2], c[3], c[4], c[5]})
	}
	parts, err := mysql.CatalogRows(ctx, q, `SELECT index_name, IF(sub_part IS NULL AND index_type = 'BTREE', column_name, NULL), non_unique = 0,
		/*!80000 is_visible = 'NO' */ /*M! ignored = 'YES' */ FROM information_schema.statistics`+where+
		" ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index", r.schema, r.name)
	for i, p := range parts {
		if i == 0 || parts[i-1][0] != p[0] {
			r.indexes = append(r.indexes, storedIndex{name: p[0], unique: p[2] == "1", hidden: p[3] == "1"})
		}
		last := &r.indexes[len(r.indexes)-1]
		last.columns = append(last.columns, r.column(p[1]).name)
	}
	return err
}

// column finds a column by name. It returns the zero column if the table has none.
func (r *relative) column(name string) storedColumn {
	i := slices.IndexFunc(r.columns, func(c storedColumn) bool { return strings.EqualFold(c.name, name) })
	if i < 0 {
		return storedColumn{}
	}
	return r.columns[i]
}

func (l *lineage) addParents(ctx context.Context, child *relative) error {
	if child.flaw != "" {
		return nil
	}
	keys, err := actingKeys(ctx, l.q, child.schema, child.name)
	if err != nil {
		return err
	}
	for _, key := range keys {
		parts, err := mysql.CatalogRows(ctx, l.q, `SELECT referenced_table_schema, referenced_table_name, column_name, referenced_column_name
			FROM information_schema.key_column_usage WHERE table_schema = ? AND table_name = ? AND constraint_name = ?
			AND referenced_table_name IS NOT NULL ORDER BY ordinal_position`, child.schema, child.name, key[0])
		if err != nil {
			return err
		}
		if len(parts) == 0 {
			return fmt.Errorf("the catalog does not show the columns of the foreign key %s", key[0])
		}
		k := &foreignKey{name: key[0], onDelete: key[1], onUpdate: key[2], child: child}
		if k.parent, err = l.relative(ctx, parts[0][0], parts[0][1]); err != nil {
			return err
		}
		for _, p := range parts {
			k.columns, k.referenced = append(k.columns, child.column(p[2]).name), append(k.referenced, k.parent.column(p[3]).name)
		}
		if k.flaw = k.parent.flaw; k.flaw == "" {
			k.flaw = k.matchColumns()
		}
		if k.flaw == "" {
			k.flaw = k.findIndexes()
		}
		k.parent.referrers = append(k.parent.referrers, k)
	}
	return nil
}

// freeLength matches the types whose declared length has no bearing on a value.
var freeLength = regexp.MustCompile(`^(\w*int|varbinary|varchar|char)$`)

// matchColumns returns a flaw unless SQL's = finds the same children as InnoDB, which compares
// stored bytes.
func (k *foreignKey) matchColumns() string {
	for i := range k.columns {
		c, p := k.child.column(k.columns[i]), k.parent.column(k.referenced[i])
		mixed := c.kind != p.kind && strings.HasSuffix(c.kind, "char") && strings.HasSuffix(p.kind, "char")
		k.repads = k.repads || mixed
		switch {
		case c.name == "" || p.name == "":
			return "has a column that is missing or hidden from this account"
		case strings.Contains(c.extra+p.extra, "VIRTUAL"):
			return "is on a virtual column"
		case c.kind == "timestamp":
			return "is on a TIMESTAMP, whose comparison depends on the writer's time zone"
		case mixed && !strings.Contains(c.collation, "0900") && !strings.Contains(c.collation, "nopad"):
		case c.kind != p.kind, c.declared != p.declared && !freeLength.MatchString(c.kind):
			return fmt.Sprintf("joins columns of different types, %s and %s", c.declared, p.declared)
		}
	}
	return ""
}

// findIndexes returns a flaw if the triggers could not lock what InnoDB does.
func (k *foreignKey) findIndexes() string {
	if !slices.ContainsFunc(k.parent.indexes, func(x storedIndex) bool {
		return x.unique && !slices.ContainsFunc(x.columns, func(c string) bool { return !slices.Contains(k.referenced, c) })
	}) {
		return "refers to columns of " + k.parent.name + " that are not unique"
	}
	i := slices.IndexFunc(k.child.indexes, func(x storedIndex) bool { return !x.hidden && x.startsWith(k.columns) })
	if i < 0 {
		return "has no visible index"
	}
	k.index = k.child.indexes[i].name
	for _, x := range k.parent.indexes {
		switch {
		case !x.startsWith(k.referenced):
		case x.name == "PRIMARY":
			return ""
		case x.hidden:
			return "relies on the hidden index " + x.name
		default:
			k.guards = append(k.guards, x.name)
		}
	}
	if len(k.guards) == 0 {
		return "refers to columns of " + k.parent.name + " that no index starts with"
	}
	return ""
}

func (x storedIndex) startsWith(columns []string) bool {
	return len(x.columns) >= len(columns) && slices.Equal(x.columns[:len(columns)], columns)
}

var plainName = regexp.MustCompile(`^\w+$`)

// computedFrom names a generated column that may depend on one of columns.
func (r *relative) computedFrom(columns []string) string {
	for _, name := range columns {
		for _, c := range r.columns {
			// The catalog escapes other names in ways of its own.
			if c.formula != "" && (!plainName.MatchString(name) || regexp.MustCompile(`(?i)\b`+name+`\b`).MatchString(c.formula)) {
				return c.name
			}
		}
	}
	return ""
}

// cascadesInInnoDB is false where MySQL runs cascades in its SQL layer, which
// takes other locks, and fires the children's triggers if the writer asks.
func cascadesInInnoDB(ctx context.Context, q member.Querier) (bool, error) {
	const errUnknownVariable = 1193
	native, err := member.TextColumn(ctx, q, "SELECT 1 /*!90600 AND @@innodb_native_foreign_keys */")
	if mysql.HasNumber(err, errUnknownVariable) {
		return false, nil
	}
	return slices.Equal(native, []string{"1"}), err
}
