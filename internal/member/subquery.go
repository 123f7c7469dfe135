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
	"github.com/mediator/mediator/internal/member/render"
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
	// MayWrite returns those of the names that belong to a function which is declared so that it may.
	MayWrite(ctx context.Context, q Querier, functions []string) ([]string, error)
	// Seal returns what must follow a query in FROM for its columns to hold just what they show.
	Seal() string
}

// EagerPlanner is a SubqueryTyper whose server may call a subquery's functions even if no row is asked for.
type EagerPlanner interface {
	// Undone calls ask, and takes back what that has written on the session's connection q.
	Undone(ctx context.Context, q Querier, ask func() error) error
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
	// Calls names the functions in it that may be a user's. CallsUnknown is set if one is not well known.
	Calls        []string
	CallsUnknown bool
	// Random is set if it is known to be volatile. Ordered asks for a last column that numbers its rows.
	Random, Ordered bool
	// Outer lists the columns of enclosing queries that it reads. Only PostgreSQL can take them.
	Outer []OuterColumn
	// Doubtful is set if it may fail alone although the statement is right.
	Doubtful bool
	// LiteralZone, if set, is the zone in which its literals must be read, since it is part of a view.
	LiteralZone *zone.Zone

	// View and Names are the probe's answer: a table that stands for it, and its columns' own names.
	View  *schema.Table
	Names []string
	// Writers is the answer's list of those Calls that may write.
	Writers []string
}

// Before writes s as a CTE with the given columns, and then query. If that is empty, it
// writes s in parentheses.
func (s *Subquery) Before(columns []string, query string) *schema.Computed {
	text, opening, closing := &schema.Computed{}, "WITH ", ""
	if s.With != nil {
		text.Append(s.With)
		opening = ", "
	}
	if s.Outer != nil {
		opening, closing = "WITH ", writeOuterScopes(text, s.Outer)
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
	text.Write(") " + query + closing)
	return text
}

// describe fills in the probe's answer. The column that it returns has the type timestamptz
// if the subquery reads or gives any such value.
func (s *Subquery) describe(ctx context.Context, m *Member, q Querier, env *expr.Env) (_ schema.Column, err error) {
	if err := m.RequireDatabase("tell the columns of a subquery"); err != nil {
		return schema.Column{}, err
	}
	d, ok := m.dialect.(SubqueryTyper)
	if !ok {
		return schema.Column{}, errors.New("it runs no subqueries for the mediator")
	}
	if z := s.LiteralZone; z != nil && env.Zone != nil && !z.Same(env.Zone.TimeZone()) {
		return schema.Column{}, fmt.Errorf("it would not read the dates of a view in the zone %q, in which the view was made", z)
	}
	whole := &schema.Subquery{Tables: s.Tables}
	if len(s.Calls) > 0 {
		if s.Writers, err = d.MayWrite(ctx, q, s.Calls); err != nil {
			return schema.Column{}, err
		}
	}
	whole.Acts = len(s.Writers) > 0
	whole.Volatile = s.Random || whole.Acts
	view := &schema.Table{TableName: schema.TableName{Name: "subquery"}, View: true, Rows: schema.GuessedRows, Subquery: whole}
	err = m.withoutWriting(ctx, q, whole.Acts || m.ReadOnly && s.CallsUnknown, func(q Querier) (err error) {
		view.Columns, err = s.columns(ctx, m.SQL, d, q, env)
		return err
	})
	if err != nil {
		return schema.Column{}, err
	}
	s.complete(view, d)
	s.View = m.complete(view)
	return zonedColumn(append([]*schema.Table{view}, s.Tables...)), nil
}

// withoutWriting calls ask. If its questions might write, it keeps them from doing so.
func (m *Member) withoutWriting(ctx context.Context, q Querier, might bool, ask func(Querier) error) error {
	d, eager := m.dialect.(EagerPlanner)
	switch {
	case !eager || !might:
		return ask(q)
	case !IsPool(q):
		return d.Undone(ctx, q, func() error { return ask(q) })
	}
	tx, err := m.Snapshot(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It has only read.
	return ask(tx)
}

// columns describes the subquery's own columns, and sets Names.
func (s *Subquery) columns(ctx context.Context, target render.Target, d SubqueryTyper, q Querier, env *expr.Env) ([]schema.Column, error) {
	heading, err := d.Heading(ctx, q, func(query string) (string, []any, error) { return target.Spell(s.Before(nil, query), env) })
	if err != nil || len(heading) == 0 {
		return nil, err
	}
	for _, c := range heading {
		s.Names = append(s.Names, c.Name())
	}
	item, args, err := target.Spell(s.Before(s.numbered(), "SELECT * FROM "+SubqueryName+d.Seal()), env)
	if err != nil {
		return nil, err
	}
	return d.TypesOf(ctx, q, "("+item+")", args, heading, s.Tables)
}

func (s *Subquery) numbered() []string {
	names := make([]string, len(s.Names))
	for i := range names {
		names[i] = SubqueryColumn(i)
	}
	return names
}

// complete gives view, which has the types of the subquery's own columns, the rest.
func (s *Subquery) complete(view *schema.Table, d SubqueryTyper) {
	list := SubqueryName + ".*"
	for i, name := range s.numbered() {
		view.Columns[i].Name = name
	}
	if s.Ordered {
		list += ", row_number() OVER () AS place"
		view.Columns = append(view.Columns, schema.Column{Name: "place", Type: value.Int8Type, NotNull: true})
	}
	if s.Outer != nil {
		list += ", " + outerValues + " AS outer_values"
		view.Subquery.Key = len(view.Columns)
		view.Columns = append(view.Columns, schema.Column{Name: "outer_values", Type: value.TextType, NotNull: true})
	}
	view.Subquery.Text, view.Subquery.Correlated = s.Before(s.numbered(), "SELECT "+list+" FROM "+SubqueryName+d.Seal()), s.Outer != nil
	for _, t := range s.Tables {
		view.Letters = t.Letters
	}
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
	return q.HasSubquery(func(s *schema.Subquery) bool { return s.Acts })
}

// PlansEagerly reports whether m is an EagerPlanner. It may then call a function once for each
// mention of a read in RunTogether.
func (m *Member) PlansEagerly() bool {
	_, eager := m.dialect.(EagerPlanner)
	return eager
}
