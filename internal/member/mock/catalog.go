package mock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/parse"
)

// DeclareTable implements member.StandIn.
func (s *Server) DeclareTable(text string) error {
	d, err := parse.Declaration(text, s.kind.Syntax())
	if err != nil {
		return err
	}
	t := &schema.Table{TableName: schema.TableName{Name: d.Name.Last().Text, Visible: len(d.Name) == 1}, Rows: schema.GuessedRows}
	if len(d.Name) > 1 {
		t.Schema = d.Name[:len(d.Name)-1].String()
	}
	if slices.Contains(s.names(), t.TableName) {
		return errors.New("it is given twice")
	}
	has := func(name string) bool {
		return slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return c.Name == name })
	}
	for _, declared := range d.Columns {
		if has(declared.Name) {
			return fmt.Errorf("column %s is given twice", declared.Name)
		}
		c := s.kind.Declare(declared.Type, declared.Unsigned)
		c.Name, c.NotNull = declared.Name, declared.NotNull || slices.Contains(d.Key, declared.Name)
		t.Columns = append(t.Columns, c)
	}
	for _, key := range append([][]string{d.Key}, d.Unique...) {
		if at := slices.IndexFunc(key, func(name string) bool { return !has(name) }); at >= 0 {
			return fmt.Errorf("a key names column %s, which it lacks", key[at])
		}
		if key != nil {
			t.AddIndex(key, true)
		}
	}
	s.tables = append(s.tables, t)
	return nil
}

func (s *Server) names() []schema.TableName {
	names := make([]schema.TableName, len(s.tables))
	for i, t := range s.tables {
		names[i] = t.TableName
	}
	return names
}

// Tables lists the declared tables.
func (s *Server) Tables(context.Context, member.Querier) ([]schema.TableName, error) {
	return s.names(), nil
}

// Describe returns a copy of a declared table, since its caller completes it.
func (s *Server) Describe(_ context.Context, _ member.Querier, schemaName, name string) (*schema.Table, error) {
	for _, t := range s.tables {
		if t.Schema == schemaName && t.Name == name {
			described := *t
			described.Columns = slices.Clone(t.Columns)
			return &described, nil
		}
	}
	name = strings.TrimPrefix(schemaName+"."+name, ".")
	return nil, fmt.Errorf("%w: %s; a mock has no catalog, so declare it, as in %s.tables=%[2]s (id bigint primary key, name text)",
		member.ErrNoTable, name, s.name)
}

// Declare implements member.Catalog.
func (s *Server) Declare(t syntax.TypeName, unsigned bool) schema.Column {
	return s.kind.Declare(t, unsigned)
}

// Home is the member's name.
func (s *Server) Home(member.Asker) (member.Home, error) {
	return member.Home{Database: s.name, Schema: s.name}, nil
}

// IsSystem implements member.Catalog.
func (s *Server) IsSystem(schemaName, name string) bool { return s.kind.IsSystem(schemaName, name) }
