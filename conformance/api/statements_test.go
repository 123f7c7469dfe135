package api

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

func expectAffected(t *testing.T, result sql.Result, want int64) {
	t.Helper()
	if got, err := result.RowsAffected(); got != want || err != nil {
		t.Errorf("%d rows affected, error %v; want %d", got, err, want)
	}
}

func TestPassthroughCarriesTheMembersOwnSQL(t *testing.T) {
	t.Parallel()
	t.Run("postgres", func(t *testing.T) {
		f := fixture.NewFamily(t, harness.MySQL, "")
		report := f.ExpectWith(t, `SELECT DISTINCT ON (p.id) p.id, jsonb_build_object('n', n) FROM home.parent p,
			generate_series(1, $1::int) n WHERE p.name <> 'home.parent' ORDER BY p.id, n DESC`,
			[]any{3}, `1|{"n": 3}`, `2|{"n": 3}`).Report
		if report.Plan != "passthrough" || report.Members["home"].Statements != 1 || report.Members["away"].Statements != 0 {
			t.Errorf("report %+v, want one statement passed through to home", report)
		}
		f.Expect(t, "SELECT current_database()", f.Home.Name)
		f.Exec(t, "CREATE TABLE fresh (id serial PRIMARY KEY, word text)")
		f.Expect(t, "INSERT INTO fresh (word) VALUES ('a') ON CONFLICT DO NOTHING RETURNING id", "1")
		f.Home.Direct().Expect(t, "SELECT * FROM fresh", "1|a")
	})
	t.Run("mysql", func(t *testing.T) {
		f := fixture.NewFamily(t, harness.MySQL, "mediator.dialect=mysql; mediator.default=away")
		const query = "SELECT group_concat(`name` ORDER BY id DESC SEPARATOR '+') FROM away.child WHERE id > ?"
		if plan := f.ExpectWith(t, query, []any{0}, "di+cy").Report.Plan; plan != "passthrough" {
			t.Errorf("plan %s, want passthrough", plan)
		}
		f.Exec(t, "CREATE TABLE fresh (id int AUTO_INCREMENT PRIMARY KEY, word text) AUTO_INCREMENT = 7")
		if id, err := f.Exec(t, "INSERT INTO fresh SET word = ?", "a").LastInsertId(); id != 7 || err != nil {
			t.Errorf("inserted id %d, error %v; want 7", id, err)
		}
		f.Away.Direct().Expect(t, "SELECT * FROM fresh", "7|a")
	})
}

func TestWritesReachEveryKindOfMember(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		const awkward = `'); DROP TABLE child; -- \ ? $1`
		expectAffected(t, f.Exec(t, `INSERT INTO away.child (id, pid, "name") VALUES ($1, $2, $3), (40, $2, 'C:\new')`, 30, 1, awkward), 2)
		expectAffected(t, f.Exec(t, "UPDATE away.child SET pid = ? WHERE id < ?", nil, 25), 2)
		expectAffected(t, f.Exec(t, "DELETE FROM child WHERE id = $1", 10), 1)
		f.Away.Direct().Expect(t, "SELECT * FROM child", "20|NULL|di", "30|1|"+awkward, `40|1|C:\new`)
	})
}

func TestWithMemberSendsAStatementVerbatim(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	away := f.Verbatim("away")
	away.Exec(t, "CREATE TABLE `pet` (id int PRIMARY KEY, pid int) ENGINE = InnoDB")
	away.Exec(t, "INSERT IGNORE INTO pet SET id = ?, pid = ?", 7, 2)
	away.Expect(t, `SELECT id DIV 2, "text" FROM pet`, "3|text")
	f.Expect(t, "SELECT p.name FROM home.parent p JOIN away.pet ON pet.pid = p.id", "bob")
	f.Verbatim("nobody").Refuses(t, "SELECT 1", "nobody")
}

func TestBareNamesFindTheirMember(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	f.Expect(t, "SELECT child.id FROM parent JOIN child ON child.pid = parent.id", "10", "20")
	f.Expect(t, "SELECT c.id FROM home.public.parent p JOIN away.child c ON c.pid = p.id", "10", "20")

	f.Home.Exec(t, "CREATE TABLE twin (place text)", "INSERT INTO twin VALUES ('home')")
	f.Away.Exec(t, "CREATE TABLE twin (place text)", "INSERT INTO twin VALUES ('away')")
	const query = "SELECT place FROM twin"
	harness.Open(t, "", f.Home, f.Away).Refuses(t, query, "twin", "home", "away")
	harness.Open(t, "mediator.default=away", f.Home, f.Away).Expect(t, query, "away")
	harness.Open(t, "mediator.default=away; home.tables=twin", f.Home, f.Away).Expect(t, query, "home")
}

func TestPlaceholders(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	expectEach := func(t *testing.T, c harness.Client, query string) {
		c.ExpectWith(t, query+" WHERE p.id > ? AND p.name <> '?' AND p.name = ?", []any{0, "bob"}, "bob")
		c.ExpectWith(t, query+" WHERE p.name = $2 AND p.id > $1 AND p.id <> $1", []any{0, "bob"}, "bob")
		c.ExpectWith(t, query+" WHERE p.name = @who AND p.id > @low AND p.id <> @low",
			[]any{sql.Named("low", 0), sql.Named("who", "bob")}, "bob")
		for _, args := range [][]any{{}, {1, 2}} {
			if _, err := c.Try(t.Context(), query+" WHERE p.id = $1", args...); err == nil {
				t.Errorf("%d arguments for one placeholder are accepted", len(args))
			}
		}
	}
	t.Run("passthrough", func(t *testing.T) { expectEach(t, f.Client, "SELECT p.name FROM home.parent p") })
	f.ForPlans(t, fixture.FamilyJoin, func(t *testing.T, c harness.Client) { expectEach(t, c, "SELECT p.name FROM "+fixture.FamilyJoin) })
}

func TestPreparedStatementFollowsArgumentsAndIndexes(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	query, err := f.DB.Prepare(fixture.ChildIDs + " WHERE p.id = $1 ORDER BY c.id")
	harness.Check(t, err)
	defer query.Close()
	insert, err := f.DB.Prepare("INSERT INTO away.child (id, pid) VALUES ($1, $2)")
	harness.Check(t, err)
	defer insert.Close()
	expect := func(c harness.Client, parent int, want ...string) {
		t.Helper()
		a, err := harness.ReadAnswer(query.QueryContext(c.Context(t.Context()), parent))
		harness.Check(t, err)
		if diff := harness.DiffRows(a.Rows, want, true); diff != "" {
			t.Errorf("children of %d: %s", parent, diff)
		}
	}

	expect(f.Client, 1, "10")
	expect(f.Client, 2, "20")
	f.Exec(t, fixture.FamilyIndex)
	for _, id := range []int{30, 40} {
		_, err = insert.Exec(id, 1)
		harness.Check(t, err)
	}
	expect(f.Indexed(), 1, "10", "30", "40")
	expect(f.Client, 2, "20")
	f.Exec(t, "DROP JOIN INDEX family")
	f.Away.Exec(t, "DELETE FROM child WHERE id = 20")
	expect(f.Client, 2)
}

func TestColumnsHaveTheTypesThatPostgresGives(t *testing.T) {
	t.Parallel()
	const table = `CREATE TABLE t (id integer PRIMARY KEY, big bigint, price numeric(8,2), ratio double precision,
		word varchar(9), day date, at %s)`
	const insert = "INSERT INTO t VALUES (1, 2, 3.50, 0.25, 'w', '2024-02-29', '2024-02-29 12:00:00.25')"
	describe := func(t *testing.T, c harness.Client, query string) []string {
		rows, err := c.On.QueryContext(c.Context(t.Context()), query) //nolint:rowserrcheck // ReadRows checks it.
		harness.Check(t, err)
		defer rows.Close()
		types, err := rows.ColumnTypes()
		harness.Check(t, err)
		_, all, err := harness.ReadRows(rows, nil)
		if err != nil || len(all) != 1 {
			t.Fatalf("read %v, error %v", all, err)
		}
		var lines []string
		for i, typ := range types {
			precision, scale, _ := typ.DecimalSize()
			line := fmt.Sprintf("%s %T %s", typ.Name(), all[0][i], all[0][i:i+1])
			if typ.Name() == "price" {
				line += fmt.Sprint(" ", typ.DatabaseTypeName(), precision, scale)
			}
			if typ.DatabaseTypeName() == "" {
				line += " without a type name"
			}
			lines = append(lines, line)
		}
		return lines
	}
	const columns = "SELECT t.*, t.id > 0 AS positive FROM "
	want := describe(t, harness.NewMember(t, "oracle", harness.Postgres, fmt.Sprintf(table, harness.Postgres.Timestamp), insert).Direct(), columns+"t")
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		const join = "home.parent p JOIN away.t ON t.id = p.id"
		f := fixture.NewFamily(t, k, "")
		f.Away.Exec(t, fmt.Sprintf(table, k.Timestamp), insert)
		f.ForPlans(t, join, func(t *testing.T, c harness.Client) {
			if diff := harness.DiffRows(describe(t, c, columns+join), want, true); diff != "" {
				t.Error(diff)
			}
		})
	})
}

func TestConnectorTakesAConfigAndBorrowsPools(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		connector, err := driver.NewConnector(driver.Config{
			Members: []driver.Member{
				{Name: "home", DSN: f.Home.URL, MaxConns: 4},
				{Name: "away", DB: f.Away.DB, Dialect: k.Name},
			},
			Poll:    20 * time.Millisecond,
			Options: "freshness = '1h'",
		})
		harness.Check(t, err)
		m := harness.Adopt(t, sql.OpenDB(connector))
		harness.Check(t, m.DB.Ping())
		m.Live().Expect(t, fixture.FamilyNames, "ann|cy", "bob|di")
		m.Exec(t, fixture.FamilyIndex)
		f.Away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
		m.Indexed().Await(t, fixture.ChildIDs, "10", "20", "30")

		harness.Check(t, m.DB.Close())
		if err := f.Away.DB.Ping(); err != nil {
			t.Errorf("the borrowed pool is unusable after Close: %v", err)
		}
		harness.ExpectNothingInstalled(t, f.Home, f.Away)
	})
}
