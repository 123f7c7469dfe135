package documents

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

// Table describes a JSON_TABLE, or one NESTED PATH of it. The kernel is given it as JSON,
// after the document.
type Table struct {
	Path    string
	Columns []TableColumn `json:",omitempty"`
	Nested  []Table       `json:",omitempty"`
}

// TableColumn is one column of a Table.
type TableColumn struct {
	Name string
	// Position is its place among all columns, the nested ones included.
	Position int
	// Path is empty for FOR ORDINALITY.
	Path             string   `json:",omitempty"`
	Exists           bool     `json:",omitempty"`
	OnEmpty, OnError Fallback `json:",omitzero"`
	Type             ColumnType
}

// Fallback is what a column gives in place of a value: an error, a default, or else NULL.
type Fallback struct {
	Error   bool    `json:",omitempty"`
	Default *string `json:",omitempty"`
}

var tables = kernel.Memo[string, *Table]{Make: func(text string) (*Table, error) {
	var t Table
	return &t, json.Unmarshal([]byte(text), &t)
}}

var tableSets = map[string]kernel.SetFunction{
	"json_table": {Open: func(c *kernel.Call) (kernel.NextRow, error) {
		t, err := tables.Get(c.Str(1))
		if err != nil {
			return nil, err
		}
		d, err := mysqlDocument(c.Str(0))
		if err != nil {
			return nil, err
		}
		rows, err := t.open(d)
		return func(row []value.Value) (bool, error) {
			clear(row)
			return rows.next(row)
		}, err
	}},
}

// tableRows is a Table at work. Each value that its path finds gives the rows of the nested
// tables one after the other, or a single row if they have none.
type tableRows struct {
	*Table
	found []jsondoc.Doc
	// ordinal counts the values so far, and own has the columns of the latest.
	ordinal int
	own     []value.Value
	// inner has the nested tables of that value whose rows have not ended.
	inner []*tableRows
	// owed is set until that value has given a row.
	owed bool
}

func (t *Table) open(d jsondoc.Doc) (*tableRows, error) {
	p, err := mysqlPaths.Get(t.Path)
	return &tableRows{Table: t, found: p.Find(d, true), own: make([]value.Value, len(t.Columns))}, err
}

func (r *tableRows) next(row []value.Value) (more bool, err error) {
	for !more && err == nil {
		switch {
		case len(r.inner) > 0:
			if more, err = r.inner[0].next(row); !more {
				r.inner = r.inner[1:]
			}
		case r.owed:
			more = true
		case r.ordinal == len(r.found):
			return false, nil
		default:
			err = r.advance()
		}
	}
	r.owed = false
	for i, column := range r.Columns {
		row[column.Position] = r.own[i]
	}
	return more, err
}

func (r *tableRows) advance() (err error) {
	d := r.found[r.ordinal]
	r.ordinal, r.owed = r.ordinal+1, true
	for i, column := range r.Columns {
		if r.own[i], err = column.value(d, r.ordinal); err != nil {
			return fmt.Errorf("column %s of JSON_TABLE: %w", column.Name, err)
		}
	}
	r.inner = make([]*tableRows, len(r.Nested))
	for i := 0; i < len(r.Nested) && err == nil; i++ {
		r.inner[i], err = r.Nested[i].open(d)
	}
	return err
}

func (c TableColumn) value(d jsondoc.Doc, ordinal int) (value.Value, error) {
	if c.Path == "" {
		return value.OfInt(int64(ordinal)), nil
	}
	p, err := mysqlPaths.Get(c.Path)
	switch found := p.Find(d, false); {
	case err != nil:
		return value.Value{}, err
	case c.Exists && found == nil:
		return c.Type.read("0")
	case c.Exists:
		return c.Type.read("1")
	case found == nil:
		return c.fallBack(c.OnEmpty, "its path finds no value")
	case len(found) > 1 && p.IsWild():
		return c.fallBack(c.OnError, "its path finds several values")
	case c.Type.Kind == value.JSON:
		return value.OfText(string(found[0])), nil
	case !found[0].IsScalar():
		return c.fallBack(c.OnError, "its path finds an array or an object")
	default:
		return c.Type.readScalar(found[0])
	}
}

func (c TableColumn) fallBack(f Fallback, reason string) (value.Value, error) {
	switch {
	case f.Error:
		return value.Value{}, errors.New(reason)
	case f.Default != nil:
		return c.Type.read(*f.Default)
	}
	return value.Value{}, nil
}
