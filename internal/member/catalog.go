package member

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
)

// Tables lists the user's tables and views.
func (m *Member) Tables(ctx context.Context, q Querier) ([]schema.TableName, error) {
	if err := m.CheckSettings(ctx, q); err != nil {
		return nil, err
	}
	names, err := m.Server.Tables(ctx, q)
	return slices.DeleteFunc(names, func(n schema.TableName) bool {
		return n.Schema == "_mediator" || n.Schema == "_mediator_store" || strings.HasPrefix(n.Name, "_mediator_")
	}), m.Wrap(err)
}

// Describe looks up a table by its exact name. An empty schema means the one in
// which the member finds the name.
func (m *Member) Describe(ctx context.Context, q Querier, schemaName, name string) (*schema.Table, error) {
	if err := m.CheckSettings(ctx, q); err != nil {
		return nil, err
	}
	// Plans that are made without reaching the member need its settings as well as the description.
	if IsPool(q) {
		if _, err := m.PoolSettings(ctx, q); err != nil {
			return nil, err
		}
	}
	var t *schema.Table
	if render.Portable(schemaName) && render.Portable(name) {
		var err error
		if t, err = m.Server.Describe(ctx, q, schemaName, name); err != nil {
			return nil, m.Wrap(err)
		}
	}
	if t == nil {
		return nil, m.Wrap(fmt.Errorf("%w: %s", ErrNoTable, strings.TrimPrefix(schemaName+"."+name, ".")))
	}
	return m.complete(t), nil
}

// complete adds to a description what is the same for every kind of member.
func (m *Member) complete(t *schema.Table) *schema.Table {
	t.Member, t.Rows = m.Name, max(t.Rows, 1)
	for i := range t.Columns {
		c := &t.Columns[i]
		c.Type, c.Distinct = c.Type.AtHome(m.Name), min(c.Distinct, t.Rows)
	}
	for _, index := range t.Indexes {
		if !index.Unique {
			continue
		}
		if len(index.Columns) == 1 {
			t.Columns[index.Columns[0]].Distinct = t.Rows
		}
		nullable := slices.ContainsFunc(index.Columns, func(i int) bool {
			return !t.Columns[i].NotNull && !t.Columns[i].Traits.Has(schema.StoredNotNull)
		})
		if t.Key == nil && !nullable {
			t.Key = index.Columns
		}
	}
	return t
}

// ListTables runs a query for schemas, names and whether they are visible.
func ListTables(ctx context.Context, q Querier, query string) ([]schema.TableName, error) {
	return Collect(ctx, q, func(n *schema.TableName) []any { return []any{&n.Schema, &n.Name, &n.Visible} }, query)
}

// Home is where a member creates a table with a bare name, in its catalog's terms.
type Home struct{ Database, Schema string }

// Home asks m for its Home.
func (m *Member) Home(ctx context.Context, q Querier) (Home, error) {
	home, err := m.Server.Home(m.asker(ctx, q))
	return home, m.Wrap(err)
}

// AskHome runs a query for a database and a schema.
func AskHome(ask Asker, query string) (Home, error) {
	cells, err := ask(query)
	if err != nil {
		return Home{}, err
	}
	if len(cells) != 2 {
		return Home{}, fmt.Errorf("%s gave %d values", query, len(cells))
	}
	return Home{cells[0], cells[1]}, nil
}

// DependentFinder is a Server with objects, such as indexes, that DDL can name without their table.
type DependentFinder interface {
	// Dependents lists the kinds of the objects that have this name.
	Dependents(ask Asker, name string) ([]string, error)
}

// SkipDetector is a Server whose catalog may leave out a table while DDL is changing it.
type SkipDetector interface {
	// Skipped fails if q's last statement left out a table.
	Skipped(ctx context.Context, q Querier) error
}

// HasDependent reports whether a bare name means an object of m of the given kind: an index, a
// sequence or a trigger.
func (m *Member) HasDependent(ctx context.Context, q Querier, kind, name string) (bool, error) {
	finder, ok := m.Server.(DependentFinder)
	if !ok || !render.Portable(name) {
		return false, nil
	}
	kinds, err := finder.Dependents(m.asker(ctx, q), name)
	if skipper, ok := m.Server.(SkipDetector); ok && err == nil && !slices.Contains(kinds, kind) {
		err = skipper.Skipped(ctx, q)
	}
	return slices.Contains(kinds, kind), m.Wrap(err)
}

// IsSystem reports whether name is one of the member's own catalog tables.
func (m *Member) IsSystem(name syntax.Name) bool {
	if len(name) == 0 {
		return false
	}
	schemaName := ""
	if len(name) > 1 {
		schemaName = name[len(name)-2].Text
	}
	return m.Server.IsSystem(strings.ToLower(schemaName), strings.ToLower(name.Last().Text))
}

// ViewLister is a Server that fails to describe a view that is broken.
type ViewLister interface {
	// Views lists the names of a schema's views.
	Views(ctx context.Context, q Querier, schemaName string) ([]string, error)
}

// IsView reports whether a name that could not be described is surely a view.
func (m *Member) IsView(ctx context.Context, q Querier, t schema.TableName) bool {
	d, ok := m.Server.(ViewLister)
	if !ok {
		return false
	}
	names, err := d.Views(ctx, q, t.Schema)
	return err == nil && slices.Contains(names, t.Name)
}
