package query

import (
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// forBothWays puts a(id, k) and b(k, v) on PostgreSQL and MySQL, each way round.
// It tests them live, on fresh snapshots, and beside an index over their inner
// join, which must not leak into the answer.
func forBothWays(t *testing.T, test func(t *testing.T, c harness.Client, right harness.Member)) {
	harness.ForPlacements(t, [][]*harness.Kind{{harness.Postgres, harness.MySQL}, {harness.MySQL, harness.Postgres}}, func(t *testing.T, kinds []*harness.Kind) {
		for _, plan := range []string{"live", "beside an index", "snapshot"} {
			x := harness.NewMember(t, "x", kinds[0], "CREATE TABLE a (id integer PRIMARY KEY, k integer)",
				"INSERT INTO a VALUES (1, 10), (2, 20), (3, NULL)")
			y := harness.NewMember(t, "y", kinds[1], "CREATE TABLE b (k integer, v varchar(5) PRIMARY KEY)",
				"INSERT INTO b VALUES (10, 'x')")
			c := harness.Open(t, "", x, y).Client
			switch plan {
			case "live":
				c = c.Live()
			case "snapshot":
				c = harness.Open(t, "mediator.max_age=0s", x, y).FromSnapshots()
			default:
				c.Exec(t, "CREATE JOIN INDEX pairs ON x.a JOIN y.b ON a.k = b.k INCLUDE (*)")
			}
			t.Run(plan, func(t *testing.T) { test(t, c, y) })
		}
	})
}

func TestLeftJoinKeepsRowsWithoutAPartner(t *testing.T) {
	t.Parallel()
	forBothWays(t, func(t *testing.T, c harness.Client, _ harness.Member) {
		const from = " FROM x.a LEFT JOIN y.b ON a.k = b.k"
		c.Expect(t, "SELECT a.id"+from+" WHERE b.k IS NULL", "2", "3")
		c.Expect(t, "SELECT count(*), count(b.k)"+from, "3|1")
	})
}

func TestNotInFollowsNullsAndEmptiness(t *testing.T) {
	t.Parallel()
	forBothWays(t, func(t *testing.T, c harness.Client, right harness.Member) {
		const query = "SELECT id FROM x.a WHERE k NOT IN (SELECT k FROM y.b)"
		c.Expect(t, query, "2")
		right.Exec(t, "INSERT INTO b VALUES (NULL, 'y')")
		c.Expect(t, query)
		right.Exec(t, "DELETE FROM b")
		c.Expect(t, query, "1", "2", "3")
	})
}

func TestLimitAppliesAfterTheJoin(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		all := harness.NewMember(t, "x", k, "CREATE TABLE o (id integer PRIMARY KEY)")
		all.Fill(t, "o", 50, "n")
		picks := harness.NewMember(t, "y", k.Other(), "CREATE TABLE pick (id integer PRIMARY KEY)", "INSERT INTO pick VALUES (50)")
		const join = "x.o JOIN y.pick ON pick.id = o.id"
		harness.Open(t, "", all, picks).ForPlans(t, join, func(t *testing.T, c harness.Client) {
			c.Expect(t, "SELECT o.id FROM "+join+" ORDER BY o.id LIMIT 1", "50")
			c.ExpectWith(t, "SELECT o.id FROM "+join+" WHERE $1::timestamp < '2030-01-01' ORDER BY o.id LIMIT 1", []any{time.Unix(0, 0)}, "50")
		})
	})
}

// No member takes 70,000 parameters in one statement.
func TestJoinWithMoreKeysThanAStatementTakes(t *testing.T) {
	t.Parallel()
	const keys, want = 70_000, "70000|2450035000"
	source := harness.NewMember(t, "source", harness.Postgres, "CREATE TABLE s (id integer PRIMARY KEY, a integer, b integer, flag integer)")
	source.Fill(t, "s", keys, "n, n / 300, n % 300, 1")
	// These filters keep every row but look selective, which invites the
	// planner to send the keys.
	const (
		selected = "SELECT count(*), sum(t.v) FROM "
		filters  = " WHERE s.flag = 1 AND s.flag + 1 = 2 AND s.flag * 3 = 3"
		byOne    = "source.s JOIN target.t ON t.v = s.id"
		byTwo    = "source.s JOIN target.t ON t.a = s.a AND t.b = s.b"
	)
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		target := harness.NewMember(t, "target", k, "CREATE TABLE t (a integer, b integer, v integer UNIQUE, PRIMARY KEY (a, b))")
		target.Fill(t, "t", 80_000, "(n - n % 300) / 300, n % 300, n")
		m := harness.Open(t, "", source, target)
		m.Live().Expect(t, selected+byOne+filters, want)
		m.Live().Expect(t, selected+byTwo+filters, want)
		m.TakeSnapshot(t, "source")
		m.TakeSnapshot(t, "target")
		m.FromSnapshots().Expect(t, selected+byOne+filters, want)
		m.FromSnapshots().Expect(t, selected+byTwo+filters, want)
		m.Exec(t, "CREATE JOIN INDEX pairs ON "+byTwo)
		m.Indexed().Expect(t, selected+byTwo+filters, want)
	})
}

func TestTablesThatDifferOnlyInCaseAreEachReachable(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	f.Home.Exec(t,
		`CREATE TABLE "Stock" (id integer PRIMARY KEY, "N" text, n text)`, `INSERT INTO "Stock" VALUES (1, 'upper', 'both')`,
		`CREATE TABLE stock (id integer PRIMARY KEY, n text)`, `INSERT INTO stock VALUES (1, 'lower')`)
	const quoted, plain = `home."Stock" s JOIN away.child c ON c.pid = s.id`, "home.Stock s JOIN away.child c ON c.pid = s.id"
	f.ForPlans(t, quoted, func(t *testing.T, c harness.Client) {
		c.Expect(t, `SELECT s."N", s.N FROM `+quoted, "upper|both")
		f.Expect(t, "SELECT s.n FROM "+plain, "lower")
	})
	f.ForPlans(t, plain, func(t *testing.T, c harness.Client) {
		c.Expect(t, "SELECT s.n FROM "+plain, "lower")
		f.Expect(t, "SELECT s.n FROM "+quoted, "both")
	})
}

func TestNamesStayData(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		const table, column = `"it's ""odd""; --"`, "\"a`b ?$1\""
		f, mode := fixture.NewFamily(t, k, ""), ""
		if k == harness.MySQL {
			mode = "SET sql_mode = 'ANSI_QUOTES'; "
		}
		f.Away.Exec(t, mode+"CREATE TABLE "+table+" (id integer PRIMARY KEY, "+column+" integer)")
		const join = "home.parent p JOIN away." + table + " o ON o." + column + " = p.id"
		f.ForPlans(t, join, func(t *testing.T, c harness.Client) {
			f.Away.Exec(t, mode+"DELETE FROM "+table, mode+"INSERT INTO "+table+" VALUES (7, 2)")
			c.ExpectWith(t, "SELECT o.id, p.name FROM "+join+" WHERE o.id > $1", []any{0}, "7|bob")
		})
	})
}
