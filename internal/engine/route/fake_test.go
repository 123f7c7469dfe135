package route_test

import (
	"context"
	"slices"
	"testing"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dialects"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// server is a database of some kind that answers from a list of tables.
type server struct {
	member.Server
	name    string
	tables  []string
	indexes []string
}

func (s *server) Tables(context.Context, member.Querier) (names []schema.TableName, _ error) {
	for _, table := range s.tables {
		names = append(names, schema.TableName{Schema: s.name + "_schema", Name: table, Visible: true})
	}
	return names, nil
}

func (s *server) Home(member.Asker) (member.Home, error) {
	return member.Home{Database: s.name + "_db", Schema: s.name + "_schema"}, nil
}

func (s *server) Dependents(_ member.Asker, name string) ([]string, error) {
	if slices.Contains(s.indexes, name) {
		return []string{"index"}, nil
	}
	return nil, nil
}

type pools struct{}

func (pools) Via(m *member.Member) member.Querier { return m.Pooled() }

func (pools) HeldOrPool(m *member.Member) member.Querier { return m.Pooled() }

// newRouter returns a router over four members, of which crm is the default. It knows
// the mediator views purchases and recent.
func newRouter(t *testing.T) *route.Router {
	var members catalog.Members
	add := func(d syntax.Dialect, s *server) {
		m := dialects.WithoutDatabase(d)
		s.Server = m.Server
		m.Name, m.Server = s.name, s
		members.All = append(members.All, m)
	}
	add(syntax.Postgres, &server{name: "crm", tables: []string{"customers", "notes"}, indexes: []string{"by_date"}})
	add(syntax.Postgres, &server{name: "hr", tables: []string{"staff", "notes", "Badges"}, indexes: []string{"by_date", "by_name"}})
	add(syntax.MySQL, &server{name: "sales", tables: []string{"orders"}})
	add(syntax.SQLite, &server{name: "local", tables: []string{"tags"}})
	members.Default = members.All[0]
	views := map[string]*outline.Outline{
		"purchases": scan(t, "CREATE VIEW purchases AS SELECT * FROM orders JOIN customers USING (id)"),
		"recent":    scan(t, "CREATE VIEW recent AS SELECT id FROM purchases"),
	}
	return &route.Router{
		Catalog:      catalog.NewScope(catalog.New(members)),
		Queriers:     pools{},
		View:         func(name syntax.Name) *outline.Outline { return views[name.String()] },
		StateHolders: func() []*member.Member { return nil },
	}
}

func scan(t *testing.T, text string) *outline.Outline { return scanIn(t, syntax.Postgres, text) }

func scanIn(t *testing.T, d syntax.Dialect, text string) *outline.Outline {
	t.Helper()
	o, err := outline.Scan(text, d)
	check(t, err)
	return o
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// describe gives the member and the text of a route that passes through, and else its tables.
func describe(r *route.Route) string {
	if r.SQL != "" {
		return r.Member.Name + ": " + r.SQL
	}
	text := "planned:"
	for _, p := range r.Places {
		text += " " + p.Member.Name + "." + p.Name
	}
	return text
}
