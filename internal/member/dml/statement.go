package dml

import (
	"fmt"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// statement builds the text of one statement on one table.
type statement struct {
	renderer *render.Renderer
	t        *schema.Table
	table    string
	rules    Rules
	cuts     bool
	// storesZero is set once 0 is stored in the Auto column.
	storesZero bool
}

func newStatement(m *member.Member, t *schema.Table, env *expr.Env) *statement {
	r := m.SQL.Renderer([]render.From{{Table: t}}, env)
	r.Qualifier = r.Dialect.Quote(t.Name)
	return &statement{renderer: r, t: t, table: r.TableName(t), rules: RulesOf(m)}
}

func (w *TableWriter) newStatement() *statement {
	s := newStatement(w.Member, w.Table, w.Env)
	s.cuts = w.Cuts
	return s
}

func (s *statement) name(column int) string {
	return s.renderer.Dialect.Quote(s.t.Columns[column].Name)
}

func (s *statement) names(columns []int) (names []string) {
	for _, c := range columns {
		names = append(names, s.name(c))
	}
	return names
}

// verb returns the statement's first word. It must be called after the values have been written.
func (s *statement) verb(m *member.Member, verb string) string {
	if s.t.Writing.Lax || s.storesZero {
		return dialectOf(m).Strict(verb)
	}
	return verb
}

func (s *statement) stored(column int, cell Cell) string {
	c := s.t.Columns[column]
	switch fallback, has := s.t.Writing.Defaults[c.Name]; {
	case cell.Default && c.Name == s.t.Writing.Auto && s.rules.NumbersNull:
		return "NULL"
	case cell.Default && s.renderer.Dialect.Rules().Defaults:
		return "DEFAULT"
	case cell.Default && has && fallback == "":
		s.renderer.Fail(fmt.Errorf("DEFAULT as a value of %s is not supported", c.Name))
	case cell.Default && has:
		return fallback
	case cell.Default || cell.IsNull():
		return "NULL"
	}
	s.storesZero = s.storesZero || c.Name == s.t.Writing.Auto && cell.IsZero()
	s.checkStorable(column, cell.Value)
	sql, err := s.renderer.Dialect.Store(&s.renderer.Params, c, cell.Value)
	if err != nil {
		s.renderer.Fail(fmt.Errorf("column %s: %w", c.Name, err))
	}
	return sql
}

func (s *statement) checkStorable(column int, v value.Value) {
	if !s.rules.ZeroDates && v.IsZeroDate() {
		s.renderer.Fail(fmt.Errorf("column %s: only MySQL can store the date %s", s.t.Columns[column].Name, v.ZeroDateString()))
	}
}

// assigned is like stored, for an UPDATE, which may copy another column.
func (s *statement) assigned(column int, cell Cell) string {
	if !cell.Copied {
		return s.stored(column, cell)
	}
	_, ref, _ := s.renderer.Column(int(cell.From))
	return ref
}

// reads returns the list that selects or returns some columns.
func (s *statement) reads(columns []int) []string {
	list := make([]string, len(columns))
	for i, index := range columns {
		c, ref, _ := s.renderer.Column(index)
		list[i] = s.renderer.Dialect.Read(c, ref)
	}
	return list
}
