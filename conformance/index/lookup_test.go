package index

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// Lookups use the order of rows only in tables larger than those of other tests.
func TestLookupsInLargeTablesEqualLiveAnswers(t *testing.T) {
	t.Parallel()
	const join = "home.part p JOIN away.item i ON i.pid = p.id"
	home := harness.NewMember(t, "home", harness.Postgres, "CREATE TABLE part (id integer PRIMARY KEY, code varchar(9), price numeric(6,2), made date)")
	away := harness.NewMember(t, "away", harness.Postgres, "CREATE TABLE item (id integer PRIMARY KEY, pid integer NOT NULL, rank integer NOT NULL, size bigint)",
		"CREATE INDEX ON item (rank)")
	home.Fill(t, "part", 1000, "n * 3, nullif(concat('c', n % 400), 'c7'), n % 300 * 0.25, DATE '2024-01-01' + nullif(n % 500, 9)")
	away.Fill(t, "item", 40_000, "n, n * 7 % 3300, n / 100 + n % 7, nullif(n % 900, 5) * 1000000000::bigint")
	m := harness.Open(t, "", home, away)
	m.Exec(t, "CREATE JOIN INDEX stock ON "+join+" INCLUDE (*)")
	for range 2 {
		m.TakeSnapshot(t, "home")
		m.TakeSnapshot(t, "away")
		for _, tail := range []string{
			"WHERE p.code = 'c12'", "WHERE p.code IN ('c7', 'c8', NULL, 'c8', 'none')", "WHERE p.code > 'c97' AND p.id > 900", "WHERE p.code = NULL",
			"WHERE p.price = 2.5", "WHERE p.price BETWEEN 3.001 AND 4", "WHERE p.price IN (1, 1.255)",
			"WHERE p.made < '2024-01-11'", "WHERE p.made = TIMESTAMP '2024-01-05 00:00'", "WHERE p.made <= TIMESTAMP '2024-01-05 10:00'",
			"WHERE i.size >= 897000000000 AND p.code <> 'c3'", "WHERE i.rank = 20 AND i.id < 1800", "WHERE i.rank = 5000000000",
			"WHERE i.rank = 20 ORDER BY i.id DESC LIMIT 3", "ORDER BY i.id DESC LIMIT 7", "ORDER BY i.id LIMIT 5 OFFSET 6000",
			"ORDER BY i.rank DESC, i.id LIMIT 9", "ORDER BY i.rank, i.id DESC LIMIT 3000", "ORDER BY i.size DESC, i.id LIMIT 4",
			"WHERE p.id = 33 ORDER BY i.id DESC LIMIT 50",
		} {
			query := fmt.Sprint("SELECT i.id, p.id AS part FROM ", join, " ", tail)
			want := m.Live().Query(t, query)
			m.Indexed().ExpectSame(t, want, query)
			// A snapshot hashes a column once it has been looked into often enough.
			for range 8 {
				m.FromSnapshots().ExpectSame(t, want, query)
			}
		}
		const filteredLate = "SELECT id FROM (SELECT id, rank FROM away.item ORDER BY id DESC LIMIT 9) newest WHERE rank < 400"
		m.FromSnapshots().ExpectSame(t, m.Query(t, filteredLate), filteredLate)
		m.Exec(t, "UPDATE home.part SET code = 'c12', price = 2.5 WHERE id % 100 = 0")
		m.Exec(t, "DELETE FROM away.item WHERE id % 10 = 0")
	}
}

func TestMoreStatementsThanStayPrepared(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewHomeFamily(t, k, "")
		f.Exec(t, fixture.FamilyIndex)
		placeholder := map[*harness.Kind]string{harness.Postgres: "$1", harness.MySQL: "?"}[k]
		for round := range 3 {
			for n := range 150 {
				stmt, err := f.DB.Prepare(fmt.Sprintf("SELECT c.*, %d AS n FROM away.child c WHERE id = %s", n, placeholder))
				harness.Check(t, err)
				got, err := harness.ReadAnswer(stmt.Query(10))
				harness.Check(t, errors.Join(err, stmt.Close()))
				if want := fmt.Sprintf("10|1|cy|%s%d", strings.Repeat("NULL|", round), n); !slices.Equal(got.Rows, []string{want}) {
					t.Fatalf("got %q, want %s", got.Rows, want)
				}
			}
			f.Indexed().Expect(t, "SELECT c.name FROM "+fixture.FamilyJoin, "cy", "di")
			f.Exec(t, fmt.Sprintf("ALTER TABLE away.child ADD COLUMN extra%d integer", round))
		}
	})
}

func TestSmallQueriesDoNotWaitForAPoll(t *testing.T) {
	t.Parallel()
	const names = "SELECT p.name, c.name FROM " + fixture.FamilyJoin + " WHERE p.id = 1"
	// With polls so rare, a change counts as recent for the whole test.
	f := fixture.NewFamily(t, harness.MySQL, "away.trust_polls=on; "+harness.RarePolls)
	f.Exec(t, fixture.FamilyIndex)
	expectPlan := func(c harness.Client, query, want string) {
		t.Helper()
		if report := c.Query(t, query).Report; report.Plan != want {
			t.Errorf("%s ran as %s (%s), want %s", query, report.Plan, report.Fallback, want)
		}
	}
	expectPlan(f.Client, names, "index")
	expectPlan(f.Client, "SELECT count(*) FROM "+fixture.FamilyJoin, "live")
	f.Away.Exec(t, "DELETE FROM child WHERE id = 20")
	f.Indexed().Expect(t, "SELECT count(*) FROM "+fixture.FamilyJoin, "1")
	expectPlan(f.Client, names, "live")
	expectPlan(f.Within("1h"), names, "index")
}

func TestOnlyLargerQueriesPayForASlowFence(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	f.Away.Exec(t, "CREATE TABLE many (id integer PRIMARY KEY, pid integer, name text)")
	f.Away.Fill(t, "many", 5000, "n, 1 + n % 2, 'x'")
	f.Away.Exec(t, "ANALYZE TABLE many")
	const join = "home.parent p JOIN away.many m ON m.pid = p.id"
	f.Exec(t, "CREATE JOIN INDEX wide ON "+join)
	for query, want := range map[string]string{
		"SELECT p.name, m.name FROM " + join + " WHERE m.id = 1": "live",
		"SELECT p.name, m.id FROM " + join + " WHERE m.id = 1":   "index",
		"SELECT p.name, m.name FROM " + join:                     "index",
	} {
		if report := f.Within("1h").Query(t, query).Report; report.Plan != want {
			t.Errorf("%s ran as %s (%s), want %s", query, report.Plan, report.Fallback, want)
		}
	}
}
