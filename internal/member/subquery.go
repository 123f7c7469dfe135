package member

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

// SubqueryTyper is a Dialect that can describe a subquery, and so can serve it as a view.
type SubqueryTyper interface {
	// Heading gives the names and the metadata of a subquery's columns. write returns it as
	// the CTE SubqueryName before the given query, or with "" as a query in parentheses.
	Heading(ctx context.Context, q Querier, write func(query string) (string, []any, error)) ([]*sql.ColumnType, error)
	// TypesOf describes the columns of a FROM item that reads tables. They have the names that
	// SubqueryColumn gives.
	TypesOf(ctx context.Context, q Querier, item string, args []any, heading []*sql.ColumnType, tables []*schema.Table) ([]schema.Column, error)
	// MayWrite reports whether any function with one of the names is declared so that it may.
	MayWrite(ctx context.Context, q Querier, functions []string) (bool, error)
	// Seal returns what must follow a query in FROM for its columns to hold just what they show.
	Seal() string
}

// SubqueryName names a subquery within the statements that hold it.
const SubqueryName = "_mediator_subquery"

// SubqueryColumn names the i-th column of a subquery, since its own names may repeat.
func SubqueryColumn(i int) string { return "c" + strconv.Itoa(i+1) }

// Subquery is a query in the member's own SQL that a Probe describes.
type Subquery struct {
	// With is a WITH clause of the CTEs that Body names, or nil.
	With, Body *schema.Computed
	Tables     []*schema.Table
	// Calls names the functions in it that are not well known.
	Calls []string
	// Random is set if it is known to be volatile. Ordered asks for a last column that numbers its rows.
	Random, Ordered bool
	// Doubtful is set if it may fail alone although the statement is right.
	Doubtful bool
	// LiteralZones are the zones in which its views' literals must be read.
	LiteralZones []*zone.Zone

	// View and Names are the probe's answer: a table that stands for it, and its columns' own names.
	View  *schema.Table
	Names []string
}

// Before writes s as a CTE with the given columns, and then query. If that is empty, it
// writes s in parentheses.
func (s *Subquery) Before(columns []string, query string) *schema.Computed {
	text, opening := &schema.Computed{}, "WITH "
	if s.With != nil {
		text.Append(s.With)
		opening = ", "
	}
	switch {
	case query == "":
	case len(columns) == 0:
		text.Write(opening + SubqueryName + " AS")
	default:
		text.Write(opening + SubqueryName + " (" + strings.Join(columns, ", ") + ") AS")
	}
	text.Write(" (")
	text.Append(s.Body)
	text.Write(") " + query)
	return text
}

// describe fills in the probe's answer. The column that it returns has the type timestamptz
// if the subquery reads or gives any such value.
func (s *Subquery) describe(ctx context.Context, m *Member, q Querier, env *expr.Env) (schema.Column, error) {
	if err := m.RequireDatabase("tell the columns of a subquery"); err != nil {
		return schema.Column{}, err
	}
	d, ok := m.dialect.(SubqueryTyper)
	if !ok {
		return schema.Column{}, errors.New("it runs no subqueries for the mediator")
	}
	for _, z := range s.LiteralZones {
		if env.Zone != nil && !z.Same(env.Zone.TimeZone()) {
			return schema.Column{}, fmt.Errorf("it would not read the dates of a view in the zone %q, in which the view was made", z)
		}
	}
	heading, err := d.Heading(ctx, q, func(query string) (string, []any, error) { return m.SQL.Spell(s.Before(nil, query), env) })
	if err != nil {
		return schema.Column{}, err
	}
	names := make([]string, len(heading))
	for i := range heading {
		names[i] = SubqueryColumn(i)
	}
	whole := &schema.Subquery{Text: s.Before(names, "SELECT * FROM "+SubqueryName+d.Seal()), Tables: s.Tables}
	view := &schema.Table{TableName: schema.TableName{Name: "subquery"}, View: true, Rows: schema.GuessedRows, Subquery: whole}
	item, args, err := m.SQL.Spell(whole.Text, env)
	if err == nil && len(heading) > 0 {
		view.Columns, err = d.TypesOf(ctx, q, "("+item+")", args, heading, s.Tables)
	}
	if err == nil && len(s.Calls) > 0 {
		whole.Acts, err = d.MayWrite(ctx, q, s.Calls)
	}
	if err != nil {
		return schema.Column{}, err
	}
	whole.Volatile = s.Random || whole.Acts
	for i, c := range heading {
		view.Columns[i].Name = names[i]
		s.Names = append(s.Names, c.Name())
	}
	if s.Ordered {
		whole.Text = s.Before(names, "SELECT "+SubqueryName+".*, row_number() OVER () AS place FROM "+SubqueryName+d.Seal())
		view.Columns = append(view.Columns, schema.Column{Name: "place", Type: value.Int8Type, NotNull: true})
	}
	for _, t := range s.Tables {
		view.Letters = t.Letters
	}
	s.View = m.complete(view)
	return zonedColumn(append([]*schema.Table{view}, s.Tables...)), nil
}

// zonedColumn returns a column of the type timestamptz if one of the tables has such values.
func zonedColumn(tables []*schema.Table) schema.Column {
	isZoned := func(t value.Type) bool { return t.Kind == value.TimestampTZ }
	for _, t := range tables {
		if slices.ContainsFunc(t.Columns, func(c schema.Column) bool { return c.Type.Holds(isZoned) }) {
			return schema.Column{Type: value.Type{Kind: value.TimestampTZ}}
		}
	}
	return schema.Column{}
}

// EmptyHeading runs what write gives for query with LIMIT 0, and returns its columns.
func EmptyHeading(ctx context.Context, q Querier, write func(string) (string, []any, error), query string) ([]*sql.ColumnType, error) {
	text, args, err := write(query)
	if err != nil {
		return nil, err
	}
	rows, err := q.QueryContext(ctx, text+" LIMIT 0", args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	heading, err := rows.ColumnTypes()
	return heading, cmp.Or(err, rows.Err())
}

// Acts reports whether q has a subquery that calls a function which may write.
func (q *Query) Acts() bool {
	return q.Read.HasSubquery(func(s *schema.Subquery) bool { return s.Acts })
}
