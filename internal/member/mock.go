package member

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax/parse"
)

// Declare gives a mock a table. It must come before any other use of the member.
func (m *Member) Declare(text string) error {
	name, _, _ := strings.Cut(text, "(")
	t, err := m.declare(text)
	if err != nil {
		return m.Wrap(fmt.Errorf("the declaration of table %s: %w", strings.TrimSpace(name), err))
	}
	m.declared = append(m.declared, m.complete(t))
	return nil
}

func (m *Member) declare(text string) (*schema.Table, error) {
	if !m.Mock {
		return nil, errors.New("only a sqlmock member takes columns; any other is asked for its own")
	}
	d, err := parse.Declaration(text, m.Syntax)
	if err != nil {
		return nil, err
	}
	t := &schema.Table{TableName: schema.TableName{Name: d.Name.Last().Text, Visible: len(d.Name) == 1}, Rows: schema.GuessedRows}
	if len(d.Name) > 1 {
		t.Schema = d.Name[:len(d.Name)-1].String()
	}
	if slices.Contains(m.declaredNames(), t.TableName) {
		return nil, errors.New("it is given twice")
	}
	has := func(name string) bool {
		return slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return c.Name == name })
	}
	for _, declared := range d.Columns {
		if has(declared.Name) {
			return nil, fmt.Errorf("column %s is given twice", declared.Name)
		}
		c := m.dialect.Declare(declared.Type, declared.Unsigned)
		c.Name, c.NotNull = declared.Name, declared.NotNull || slices.Contains(d.Key, declared.Name)
		t.Columns = append(t.Columns, c)
	}
	for _, key := range append([][]string{d.Key}, d.Unique...) {
		if at := slices.IndexFunc(key, func(name string) bool { return !has(name) }); at >= 0 {
			return nil, fmt.Errorf("a key names column %s, which it lacks", key[at])
		}
		if key != nil {
			t.AddIndex(key, true)
		}
	}
	return t, nil
}

func (m *Member) declaredNames() []schema.TableName {
	names := make([]schema.TableName, len(m.declared))
	for i, t := range m.declared {
		names[i] = t.TableName
	}
	return names
}

func (m *Member) declaredTable(schema, name string) (*schema.Table, error) {
	for _, t := range m.declared {
		if t.Schema == schema && t.Name == name {
			return t, nil
		}
	}
	name = strings.TrimPrefix(schema+"."+name, ".")
	return nil, m.Wrap(fmt.Errorf("%w: %s; a mock has no catalog, so declare it, as in %s.tables=%[2]s (id bigint primary key, name text)",
		ErrNoTable, name, m.Name))
}

// Real fails on a mock, for work whose statements no test could foresee.
func (m *Member) Real(work string) error {
	if m.Mock {
		return m.Wrap(fmt.Errorf("a mock cannot %s", work))
	}
	return nil
}
