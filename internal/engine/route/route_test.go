package route_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
)

func TestRoutes(t *testing.T) {
	for _, c := range []struct {
		name, text, want string
		mysql            bool
	}{
		{name: "no table", text: "SELECT 1", want: "crm: SELECT 1"},
		{name: "a bare name", text: "SELECT a FROM staff", want: "hr: SELECT a FROM staff"},
		{name: "the member's name is taken off", text: "SELECT a FROM hr.notes", want: "hr: SELECT a FROM notes"},
		{name: "the member's spelling is used", text: "SELECT a FROM badges", want: `hr: SELECT a FROM "Badges"`},
		{name: "a join in one member", text: "SELECT a FROM staff, hr.notes", want: "hr: SELECT a FROM staff, notes"},
		{name: "a join across members", text: "SELECT a FROM staff, customers", want: "planned: hr.staff crm.customers"},
		{name: "a query in another dialect", text: "SELECT a FROM orders", want: "planned: sales.orders"},
		{name: "a write in another dialect", text: "DELETE FROM orders", want: "planned: sales.orders"},
		{name: "a query in the member's dialect", mysql: true, text: "SELECT a FROM orders", want: "sales: SELECT a FROM orders"},
		{name: "SQLite takes a foreign write", text: "DELETE FROM tags", want: "local: DELETE FROM tags"},
		{name: "SQLite takes no foreign query", text: "SELECT a FROM tags", want: "planned: local.tags"},
		{name: "a write that reads another member", text: "INSERT INTO staff SELECT a FROM customers", want: "planned: hr.staff crm.customers"},
		{name: "a write to an unknown table", text: "DELETE FROM nowhere", want: "crm: DELETE FROM nowhere"},
		{name: "a view on a view", text: "SELECT id FROM recent", want: "planned: sales.orders crm.customers"},
		{name: "the mediator's own table", text: "SELECT name FROM mediator.members", want: "planned:"},
		{name: "an own table beside a member's", text: "SELECT a FROM mediator.members, staff", want: "planned: hr.staff"},
		{name: "a system table", text: "SELECT 1 FROM pg_catalog.pg_class", want: "crm: SELECT 1 FROM pg_catalog.pg_class"},
		{name: "a system table that the default member lacks", mysql: true, text: "SELECT 1 FROM mysql.user", want: "sales: SELECT 1 FROM mysql.user"},
		{name: "a new table", text: "CREATE TABLE fresh (a int)", want: "crm: CREATE TABLE fresh (a int)"},
		{name: "a new table in a member", text: "CREATE TABLE hr.fresh (a int)", want: "hr: CREATE TABLE fresh (a int)"},
		{name: "a missing table goes with the others", text: "DROP TABLE IF EXISTS nowhere, staff", want: "hr: DROP TABLE IF EXISTS nowhere, staff"},
		{name: "an index without its table", text: "DROP INDEX by_name", want: "hr: DROP INDEX by_name"},
		{name: "a new view goes to its tables", text: "CREATE VIEW v AS SELECT a FROM staff", want: "hr: CREATE VIEW v AS SELECT a FROM staff"},
		{name: "a new view across members", text: "CREATE VIEW v AS SELECT a FROM staff, customers", want: "planned: hr.staff crm.customers"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := syntax.Postgres
			if c.mysql {
				d = syntax.MySQL
			}
			r, err := newRouter(t).New(t.Context(), scanIn(t, d, c.text), time.Now())
			check(t, err)
			if got := describe(r); got != c.want {
				t.Errorf("%s\n\tgoes to %s\n\twant    %s", c.text, got, c.want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT a FROM nowhere":                          "unknown table nowhere: it is in none of the members crm, hr, sales, local",
		"SELECT a FROM notes":                            "table notes is ambiguous: write crm.notes or hr.notes",
		"SELECT a FROM shop.public.t":                    `there is no member "shop"`,
		"DROP TABLE staff, customers":                    "DDL runs in one member, and this statement names objects of hr and crm",
		"DROP TABLE orders":                              "member sales speaks mysql, not postgres, and DDL is not translated",
		"DROP TABLE mediator.members":                    "mediator views and the mediator's own tables can only be queried",
		"DROP INDEX by_date":                             "index by_date is ambiguous: write crm.by_date or hr.by_date",
		"CREATE TABLE hr.t (a int REFERENCES customers)": "a foreign key cannot span members, and hr.t would refer to crm.customers",
	} {
		_, err := newRouter(t).New(t.Context(), scan(t, text), time.Now())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave the error %v, want one with %q", text, err, want)
		}
	}
}

func TestRouteListsTargetsAndWildcards(t *testing.T) {
	r, err := newRouter(t).New(t.Context(), scan(t, "INSERT INTO staff SELECT id FROM recent"), time.Now())
	check(t, err)
	if len(r.Targets) != 1 || r.Targets[0].Name != "staff" {
		t.Errorf("the targets are %v, want staff alone", r.Targets)
	}
	if !r.Wildcard {
		t.Error("the wildcard in the inner view was missed")
	}
}

func TestOptionsMayForceAPlan(t *testing.T) {
	for _, c := range []struct {
		text    string
		options config.Options
		passes  bool
	}{
		{"SELECT a FROM staff", config.Options{}, true},
		{"SELECT a FROM staff", config.Options{Plan: config.PlanLive}, false},
		{"SELECT a FROM staff", config.Options{Plan: config.PlanIndex}, false},
		{"SELECT a FROM staff", config.Options{Perspective: config.Projection}, false},
		{"SELECT 1 FROM pg_catalog.pg_class", config.Options{Plan: config.PlanLive}, true},
		{"DELETE FROM staff", config.Options{Plan: config.PlanLive}, true},
		{"SELECT a FROM orders", config.Options{}, false},
	} {
		o := scan(t, c.text)
		r, err := newRouter(t).New(t.Context(), o, time.Now())
		check(t, err)
		if r.Passes(o, c.options) != c.passes {
			t.Errorf("%s with plan %q and perspective %q: Passes is %t", c.text, c.options.Plan, c.options.Perspective, !c.passes)
		}
	}
}

func TestTemporaryTableIsSoughtWhereTheSessionHasState(t *testing.T) {
	router := newRouter(t)
	router.StateHolders = func() []*member.Member { return router.Catalog.Shared().All[1:2] }
	r, err := router.New(t.Context(), scan(t, "SELECT a FROM scratch"), time.Now())
	check(t, err)
	if got, want := describe(r), "hr: SELECT a FROM scratch"; got != want {
		t.Errorf("it goes to %s, want %s", got, want)
	}
}

func TestWhenACachedRouteIsUsed(t *testing.T) {
	for _, c := range []struct {
		name, text string
		before     func(*catalog.Scope)
		between    func(*catalog.Scope)
		later      time.Duration
		reused     bool
	}{
		{name: "nothing has changed", text: "SELECT a FROM staff", later: time.Hour, reused: true},
		{name: "the catalog has changed", text: "SELECT a FROM staff", between: func(s *catalog.Scope) { s.Shared().Touch() }},
		{name: "the session has a catalog of its own", text: "SELECT a FROM staff", between: (*catalog.Scope).MakePrivate},
		{name: "it was made from a private catalog", text: "SELECT a FROM staff", before: (*catalog.Scope).MakePrivate, between: (*catalog.Scope).DropPrivate},
		{name: "another spelling, at once", text: "SELECT a FROM badges", reused: true},
		{name: "another spelling, later", text: "SELECT a FROM badges", later: catalog.Recheck},
		{name: "the member was a guess", text: "DELETE FROM nowhere"},
		{name: "DDL", text: "DROP TABLE staff"},
	} {
		t.Run(c.name, func(t *testing.T) {
			router, o, began := newRouter(t), scan(t, c.text), time.Now()
			var cache route.Cache
			if c.before != nil {
				c.before(router.Catalog)
			}
			first, _, err := router.Find(t.Context(), o, &cache, began)
			check(t, err)
			if c.between != nil {
				c.between(router.Catalog)
			}
			second, isNew, err := router.Find(t.Context(), o, &cache, began.Add(c.later))
			check(t, err)
			if (first == second) != c.reused || isNew == c.reused {
				t.Errorf("the route is the same: %t; it is reported as new: %t", first == second, isNew)
			}
		})
	}
}

func TestSystemQueryFollowsItsSubject(t *testing.T) {
	const text = "SELECT 1 FROM information_schema.tables WHERE table_catalog = $1 AND table_schema = $2 AND table_name = $3"
	for _, c := range []struct {
		name       string
		args, want []any
		member     string
	}{
		{"a table of the default member", []any{"crm_db", "crm_schema", "customers"}, []any{"crm_db", "crm_schema", "customers"}, "crm"},
		{"a table of another member", []any{"crm_db", "crm_schema", "staff"}, []any{"hr_db", "hr_schema", "staff"}, "hr"},
		{"a member's name for a schema", []any{"crm_db", "hr", "notes"}, []any{"hr_db", "hr_schema", "notes"}, "hr"},
		{"a table in another dialect", []any{"crm_db", "crm_schema", "orders"}, []any{"crm_db", "crm_schema", "orders"}, "crm"},
		{"a table that is nowhere", []any{"crm_db", "crm_schema", "nowhere"}, []any{"crm_db", "crm_schema", "nowhere"}, "crm"},
	} {
		t.Run(c.name, func(t *testing.T) {
			router, o := newRouter(t), scan(t, text)
			r, err := router.New(t.Context(), o, time.Now())
			check(t, err)
			r, err = router.FollowSubject(t.Context(), o, c.args, r)
			check(t, err)
			if r.Member.Name != c.member || !slices.Equal(c.args, c.want) {
				t.Errorf("it goes to %s with %v, want %s with %v", r.Member.Name, c.args, c.member, c.want)
			}
		})
	}
}

func TestPreviewOfDDL(t *testing.T) {
	for text, want := range map[string]string{
		"ALTER TABLE hr.notes ADD a int": "hr: ALTER TABLE notes ADD a int",
		"DROP TABLE staff, customers":    "",
		"DROP TABLE orders":              "",
	} {
		got := ""
		if r := newRouter(t).PreviewDDL(t.Context(), scan(t, text)); r != nil {
			got = describe(r)
		}
		if got != want {
			t.Errorf("%s goes to %q, want %q", text, got, want)
		}
	}
}
