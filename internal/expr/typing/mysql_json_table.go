package typing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/expr/kernel/documents"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// JSONTable checks MySQL's JSON_TABLE of a document. Its text has the default collation of
// the database, if that is known.
func (b Builder) JSONTable(doc *expr.Expr, table *syntax.JSONTable, collation string) (Set, error) {
	doc, err := mariaDBDocument("JSON_TABLE", doc)
	if err != nil {
		return Set{}, err
	}
	set := Set{Call: expr.SetCall{Name: "json_table"}}
	described, err := set.addTable(table, cmp.Or(collation, mysqlTextType.Collation))
	if err != nil {
		return Set{}, err
	}
	text, err := json.Marshal(described)
	set.Call.Args = []*expr.Expr{doc, expr.TextConst(string(text))}
	return set, err
}

// addTable adds the columns of table to s, and describes it for the kernel.
func (s *Set) addTable(table *syntax.JSONTable, collation string) (documents.Table, error) {
	described, err := documents.Table{Path: table.Path}, documents.CheckPath(table.Path, false)
	for i := 0; i < len(table.Columns) && err == nil; i++ {
		if c := table.Columns[i]; c.Nested != nil {
			var nested documents.Table
			nested, err = s.addTable(c.Nested, collation)
			described.Nested = append(described.Nested, nested)
		} else {
			var column documents.TableColumn
			column, err = s.addColumn(c, collation)
			described.Columns = append(described.Columns, column)
		}
	}
	return described, err
}

func (s *Set) addColumn(c syntax.JSONColumn, collation string) (column documents.TableColumn, err error) {
	column = documents.TableColumn{
		Name: c.Name.Text, Position: len(s.Names), Path: c.Path, Exists: c.Exists,
		OnEmpty: documents.Fallback(c.OnEmpty), OnError: documents.Fallback(c.OnError),
	}
	if slices.ContainsFunc(s.Names, func(name string) bool { return strings.EqualFold(name, column.Name) }) {
		return column, fmt.Errorf("duplicate column name %q", column.Name)
	}
	t := value.Int4Type
	if !c.Ordinality {
		if err := documents.CheckPath(c.Path, false); err != nil {
			return column, err
		}
		column.Type, t, err = tableColumnType(c, collation)
	}
	s.Names, s.Call.Types = append(s.Names, column.Name), append(s.Call.Types, t)
	return column, err
}

var tableTypes = map[string]documents.ColumnType{
	"bool": {Kind: value.Int, Bits: 8}, "boolean": {Kind: value.Int, Bits: 8}, "tinyint": {Kind: value.Int, Bits: 8},
	"smallint": {Kind: value.Int, Bits: 16}, "mediumint": {Kind: value.Int, Bits: 24},
	"int": {Kind: value.Int, Bits: 32}, "integer": {Kind: value.Int, Bits: 32}, "bigint": {Kind: value.Int, Bits: 64},
	"decimal": {Kind: value.Decimal, Precision: 10}, "dec": {Kind: value.Decimal, Precision: 10}, "numeric": {Kind: value.Decimal, Precision: 10},
	"double": {Kind: value.Float}, "double precision": {Kind: value.Float},
	"char": {Kind: value.Text, Length: 1, Padded: true}, "varchar": {Kind: value.Text},
	"text": {Kind: value.Text, Bytes: 1<<16 - 1}, "mediumtext": {Kind: value.Text, Bytes: 1<<24 - 1}, "longtext": {Kind: value.Text},
	"json": {Kind: value.JSON}, "date": {Kind: value.Date}, "datetime": {Kind: value.Timestamp}, "time": {Kind: value.Time},
}

// tableColumnType gives the type of c as the kernel needs it, and as its values have it.
func tableColumnType(c syntax.JSONColumn, collation string) (documents.ColumnType, value.Type, error) {
	d, ok := declaredInTable(c)
	t := value.Type{Kind: d.Kind, Precision: d.Precision, Scale: d.Scale, Length: d.Length, Elapsed: d.Kind == value.Time}
	switch {
	case !ok:
		return d, t, kernel.Unsupportedf("the column %s of JSON_TABLE is not supported with this type: %s", c.Name.Text, c.Type.Name)
	case d.Kind == value.JSON:
		return d, inTableCollation(textType, jsonTextType.Collation), nil
	case d.Kind == value.Text && c.Collation != "":
		return d, inTableCollation(t, c.Collation), cmp.Or(kernel.CheckCollation(c.Collation), checkCharset(mysqlTextType, c.Collation))
	case d.Kind == value.Text && (kernel.CharsetOf(collation) != "utf8mb4" || kernel.CheckCollation(collation) != nil):
		return d, t, kernel.Unsupportedf("the column %s of JSON_TABLE is not supported in its database's collation, %s: give it a COLLATE", c.Name.Text, collation)
	case d.Kind == value.Text:
		t = inTableCollation(t, collation)
	case d.Unsigned && d.Bits == 64:
		d.Kind, t = value.Decimal, kernel.UnsignedType
	case d.Unsigned:
		t.Size, t.Quirks = 8, value.NonNegative
	case d.Kind == value.Int || d.Kind == value.Float:
		t.Size = 8
	}
	return d, t, nil
}

// inTableCollation gives a column of JSON_TABLE a collation. As between two columns, a binary
// one prevails.
func inTableCollation(t value.Type, collation string) value.Type {
	t.Collation, t.Collated = collation, strings.HasSuffix(collation, "_bin")
	return t
}

// declaredInTable applies the modifiers of c's type. It reports false for a type that we lack.
func declaredInTable(c syntax.JSONColumn) (documents.ColumnType, bool) {
	d, known := tableTypes[c.Type.Name]
	n, first, second := len(c.Type.Args), modifier(c.Type, 0), modifier(c.Type, 1)
	d.Unsigned = c.Unsigned
	switch {
	case !known || c.Unsigned && d.Kind != value.Int || c.Collation != "" && d.Kind != value.Text:
		return d, false
	case c.Exists && !kernel.IsNumber(d.Kind) && d.Kind != value.Text:
		return d, false
	case n == 0:
		return d, c.Type.Name != "varchar"
	case d.Kind == value.Decimal:
		d.Precision, d.Scale = int32(first), int32(second)
		return d, n <= 2 && first >= 1 && first <= 65 && second <= min(first, kernel.MySQLMaxScale)
	case strings.HasSuffix(c.Type.Name, "char"):
		d.Length = int32(first)
		return d, n == 1 && first >= 1 && first < 1<<16
	case hasClock(d.Kind):
		d.Scale = int32(first)
		return d, n == 1 && first <= 6
	}
	// The width of an integer is only for display.
	return d, n == 1 && d.Kind == value.Int
}
