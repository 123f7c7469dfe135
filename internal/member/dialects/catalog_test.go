package dialects_test

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/testdb"
)

func TestCatalog(t *testing.T) {
	eachKind(t, func(t *testing.T, s site) {
		odd := "it's \"o`dd?"
		s.raw.Exec(t, "CREATE TABLE pair (a int, b int, u int NOT NULL UNIQUE, n int UNIQUE, PRIMARY KEY (b, a))",
			"CREATE TABLE keyed (n int UNIQUE, u int NOT NULL UNIQUE)", "CREATE TABLE loose (n int UNIQUE)", "CREATE TABLE _mediator_x (n int)",
			"CREATE VIEW seen AS SELECT a, a + 1 AS next FROM pair", "INSERT INTO pair VALUES (1, 2, 3, 4)",
			fmt.Sprintf("CREATE TABLE %s (%[1]s int)", syntax.Quote(s.Syntax, odd)))
		var names []string
		for _, n := range must(s.Tables(t.Context(), s.DB))(t) {
			names = append(names, n.Name)
			table := must(s.Describe(t.Context(), s.DB, n.Schema, n.Name))(t)
			if table.TableName != n || !n.Visible || table.View != (n.Name == "seen") || table.Member != "m" || table.Columns[0].Type.Home != "m" || table.Rows < 1 {
				t.Errorf("%+v is described as %+v", n, table)
			}
			if want := map[string][]int{"pair": {1, 0}, "keyed": {1}}[n.Name]; !slices.Equal(table.Key, want) {
				t.Errorf("%s has the key %v, want %v", n.Name, table.Key, want)
			}
			if got := lines(s.readAll(t, table)); n.Name == "seen" && !slices.Equal(got, []string{`"1" "2"`}) {
				t.Errorf("the view holds %v", got)
			}
		}
		if want := []string{odd, "keyed", "loose", "pair", "seen"}; !slices.Equal(names, want) {
			t.Errorf("tables: got %q, want %q", names, want)
		}
		for _, name := range [][2]string{{"", "PAIR"}, {"", "pair "}, {"nowhere", "pair"}, {"", "a\x00"}, {"", "😀"}, {"", strings.Repeat("x", 300)}} {
			if _, err := s.Describe(t.Context(), s.DB, name[0], name[1]); !errors.Is(err, member.ErrNoTable) || !strings.HasPrefix(err.Error(), "member m: ") {
				t.Errorf("%q: %v", name, err)
			}
		}
		if !s.Repeatable(sql.LevelSnapshot) || s.Repeatable(sql.LevelDefault) != (s.Syntax != syntax.Postgres) {
			t.Error("the isolation levels are misjudged")
		}
		system := map[syntax.Dialect]syntax.Name{
			syntax.Postgres: {{Text: "pg_class"}}, syntax.MySQL: {{Text: "INFORMATION_SCHEMA"}, {Text: "tables"}}, syntax.SQLite: {{Text: "sqlite_master"}},
		}
		if !s.IsSystem(system[s.Syntax]) || s.IsSystem(syntax.Name{{Text: "pair"}}) {
			t.Error("the system tables are misjudged")
		}
	})
}

func TestCollationsAreDescribed(t *testing.T) {
	s := open(t, testdb.SQLite, "")
	s.raw.Exec(t, "CREATE TABLE t (a text, b text COLLATE NOCASE, c text COLLATE RTRIM)")
	for i, want := range []string{"", "nocase", "rtrim"} {
		if got := s.describe(t, "t").Columns[i].Type.Collation; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPostgresSchemasAndPartitions(t *testing.T) {
	s := open(t, testdb.Postgres, "")
	s.raw.Exec(t, `CREATE TABLE "Stock" (a int)`, "CREATE TABLE stock (b int PRIMARY KEY)", "CREATE TABLE heir () INHERITS (stock)",
		"CREATE SCHEMA far", "CREATE TABLE far.stock (c int PRIMARY KEY) PARTITION BY RANGE (c)",
		"CREATE TABLE far.part PARTITION OF far.stock DEFAULT", "INSERT INTO far.stock SELECT generate_series(1, 10000)")
	if s.describe(t, "Stock").Columns[0].Name != "a" || s.describe(t, "stock").Key != nil {
		t.Error("a name's case was ignored, or a key that heirs can repeat was trusted")
	}
	if far := must(s.Describe(t.Context(), s.DB, "far", "stock"))(t); far.Visible || far.Key == nil || far.Rows < 3000 || far.Rows > 30000 {
		t.Errorf("%+v", far)
	}
}

func TestSelectRightsSufficeAndTheirLackIsNamed(t *testing.T) {
	eachKind(t, func(t *testing.T, s site) {
		if s.Syntax == syntax.SQLite {
			t.Skip("SQLite has no users")
		}
		user, create := s.raw.Name+"_reader", "CREATE USER %s PASSWORD 'secret'"
		if s.Syntax == syntax.MySQL {
			create = "CREATE USER %s IDENTIFIED BY 'secret'"
		}
		s.raw.Exec(t, "CREATE TABLE shown (n int)", "CREATE TABLE hidden (n int)", fmt.Sprintf(create, user), "GRANT SELECT ON shown TO "+user)
		t.Cleanup(func() { s.raw.Exec(t, "DROP TABLE shown", "DROP USER "+user) })
		u := must(url.Parse(s.raw.URL))(t)
		u.User = url.UserPassword(user, "secret")
		s.Member = connect(t, member.Spec{Name: "m", DSN: u.String()})
		s.readAll(t, s.describe(t, "shown"))
		table, err := s.Describe(t.Context(), s.DB, "", "hidden")
		if err == nil {
			_, err = s.try(t, &render.Select{From: []render.From{{Table: table}}}, nil)
		}
		if err == nil || !strings.Contains(err.Error(), "denied") {
			t.Errorf("reading without the right: %v", err)
		}
	})
}
