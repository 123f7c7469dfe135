package logical

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// Column is what is known of a column number.
type Column struct {
	// Label names it in EXPLAIN and in errors.
	Label string
	Type  value.Type
	// Scan is set on a table's own column.
	Scan *Scan
}

// ColumnTable holds the columns of one statement, by number. The zero value is empty.
type ColumnTable struct{ list []Column }

// Count returns how many columns there are, which is the number of the next.
func (t *ColumnTable) Count() int { return len(t.list) }

// At returns the column with the number id.
func (t *ColumnTable) At(id int) Column { return t.list[id] }

// Add gives columns the next numbers.
func (t *ColumnTable) Add(columns ...Column) { t.list = append(t.list, columns...) }

// Set replaces what is known of a column.
func (t *ColumnTable) Set(id int, c Column) { t.list[id] = c }

// New numbers a column that is no table's, and returns an expression that reads it.
func (t *ColumnTable) New(label string, typ value.Type) *expr.Expr {
	t.Add(Column{Label: label, Type: typ})
	return t.Ref(len(t.list) - 1)
}

// NewLike numbers a new column with the label and type of each of ids.
func (t *ColumnTable) NewLike(ids []int) []int {
	made := make([]int, len(ids))
	for i, id := range ids {
		made[i] = t.New(t.list[id].Label, t.list[id].Type).Index
	}
	return made
}

// NewDomain numbers the columns for one row of a domain: its number, then a value
// for each of free.
func (t *ColumnTable) NewDomain(free []int) []int {
	number := t.New("subquery row", value.Int8Type)
	return append([]int{number.Index}, t.NewLike(free)...)
}

// Extension returns a table with the columns of t, to which more can be added
// without changing t. Only the added columns may be Set.
func (t *ColumnTable) Extension() *ColumnTable { return &ColumnTable{list: slices.Clip(t.list)} }

// Ref returns an expression that reads a column.
func (t *ColumnTable) Ref(id int) *expr.Expr { return expr.Column(id, t.list[id].Type) }

// Refs returns the Ref of each column.
func (t *ColumnTable) Refs(ids []int) []*expr.Expr {
	exprs := make([]*expr.Expr, len(ids))
	for i, id := range ids {
		exprs[i] = t.Ref(id)
	}
	return exprs
}

// Types returns the type of each column.
func (t *ColumnTable) Types(ids []int) []value.Type {
	types := make([]value.Type, len(ids))
	for i, id := range ids {
		types[i] = t.list[id].Type
	}
	return types
}

// Stored returns the table's column behind id, if there is one.
func (t *ColumnTable) Stored(id int) (schema.Column, bool) {
	s := t.list[id].Scan
	if s == nil {
		return schema.Column{}, false
	}
	return s.Table.Columns[id-s.First], true
}

// Label returns a column's name for a reader.
func (t *ColumnTable) Label(id int) string { return t.list[id].Label }

// Format writes e for a reader.
func (t *ColumnTable) Format(e *expr.Expr) string { return e.Format(t.Label) }
