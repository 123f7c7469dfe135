package query

import (
	"strings"
	"testing"

	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func newLevels(t *testing.T, options string) alone {
	return newAlone(t, options, harness.NewMember(t, "", harness.Postgres,
		"CREATE TYPE level AS ENUM ('low', 'mid', 'high')", "CREATE TYPE mood AS ENUM ('low', 'mid', 'high')",
		"CREATE DOMAIN grade AS level", "CREATE DOMAIN rank AS grade",
		"CREATE TABLE t (id int PRIMARY KEY, s level, u level, m mood, d rank, word text)", "CREATE INDEX ON t (s)",
		`INSERT INTO t VALUES (1, 'high', 'low', 'low', 'high', 'high'), (2, 'low', 'mid', 'mid', 'low', 'mid'),
			(3, 'mid', 'mid', 'high', 'mid', 'low'), (4, NULL, 'high', NULL, NULL, NULL), (5, 'high', NULL, 'low', 'high', 'mid')`))
}

func TestEnumsKeepTheirOrder(t *testing.T) {
	t.Parallel()
	a := newLevels(t, "")
	a.forPlans(t, func(t *testing.T, c harness.Client) {
		for _, condition := range []string{
			"s > 'low'", "'mid' >= s", "s BETWEEN 'mid' AND 'high'", "s = 'mid'", "s IN ('low', 'high')", "s < u", "s IS DISTINCT FROM u",
			"s::text < 'low'", "s::text = 'hihg'", "s::text LIKE 'h%'", "s > 'low'::level", "d::level > 'low'", "word::level > s",
			"coalesce(s, 'mid') < 'high'", "greatest(s, u) = 'high'", "least(s, 'mid') = 'mid'", "(s, id) > ('mid', 2)", "s > ANY ('{low,high}')",
			"CASE WHEN id > 2 THEN s ELSE 'low' END < u", "nullif(s, 'low') < 'high'", "s || '' < 'low'",
		} {
			a.sameWhere(t, c, condition)
		}
		a.sameWhere(t, c, "s > $1", "low")
		a.sameWhere(t, c, "s = ANY($1)", pq.Array([]string{"low", "high"}))
		for _, query := range []string{
			"SELECT id FROM t ORDER BY s, id", "SELECT id FROM t ORDER BY s DESC, id LIMIT 3", "SELECT id FROM t ORDER BY d, id LIMIT 3",
			"SELECT id FROM t ORDER BY s::text, id", "SELECT min(s), max(s), count(DISTINCT s) FROM t",
			"SELECT s, count(*) FROM t GROUP BY s HAVING s > 'low' ORDER BY s", "SELECT DISTINCT d FROM t ORDER BY d",
			"SELECT id, rank() OVER (ORDER BY s), max(u) OVER (PARTITION BY s) FROM t", "SELECT DISTINCT ON (s) s, id FROM t ORDER BY s, id",
			"SELECT array_agg(s ORDER BY s), array_agg(DISTINCT s), json_agg(s ORDER BY s DESC) FROM t",
			"SELECT s FROM t UNION ALL SELECT 'mid' ORDER BY 1", "SELECT x FROM (SELECT max(s) AS x FROM t GROUP BY u) g ORDER BY x",
		} {
			a.same(t, c, query)
		}
		for _, condition := range []string{"s = 'hihg'", "s > 'hihg'", "s IN ('low', 'hihg')", "coalesce(s, 'hihg') IS NULL"} {
			a.bothFail(t, c, "invalid input value for enum level", "SELECT id FROM t WHERE "+condition)
		}
		a.bothFail(t, c, "invalid input value for enum level", "SELECT id FROM t WHERE s = $1", "hihg")
		for _, condition := range []string{"s = word", "s = m", "s LIKE 'h%'", "lower(s) = 'low'", "d > 'low'", "coalesce(s, word) = 'low'"} {
			a.bothFail(t, c, "level|rank|only a member", "SELECT id FROM t WHERE "+condition)
		}
	})
	a.same(t, a.Client, "SELECT id FROM t WHERE s > ALL (SELECT u FROM own.t v WHERE id < 4)")
}

func TestEnumsDeleteTheirOwnRows(t *testing.T) {
	t.Parallel()
	a := newLevels(t, "")
	harness.Affects(t, 1)(a.DB.Exec("DELETE FROM own.t USING other.one WHERE zero = 1 OR s < 'mid'"))
	harness.Affects(t, 1)(a.DB.Exec("DELETE FROM own.t WHERE s < 'high' AND id > (SELECT zero FROM other.one)"))
	a.own.Direct().Expect(t, "SELECT id FROM t", "1", "4", "5")
	a.Exec(t, "UPDATE own.t SET s = greatest(u, 'mid'), d = s FROM other.one WHERE id > zero")
	a.own.Direct().Expect(t, "SELECT id, s, d FROM t", "1|mid|high", "4|high|NULL", "5|mid|high")
}

func TestAnEnumWithACastOfItsOwnIsLeftToItsMember(t *testing.T) {
	t.Parallel()
	a := newLevels(t, "")
	a.own.Exec(t, "CREATE FUNCTION loud(mood) RETURNS text IMMUTABLE STRICT LANGUAGE sql AS 'SELECT upper(concat($1))'",
		"CREATE CAST (mood AS text) WITH FUNCTION loud(mood)")
	a.forPlans(t, func(t *testing.T, c harness.Client) {
		a.same(t, c, "SELECT id, m FROM t")
		a.sameOrRefused(t, c, "mood", "SELECT id, m::text FROM t WHERE m > 'low'")
	})
}

func TestEnumsAreComparedInTheirMember(t *testing.T) {
	t.Parallel()
	plan := strings.Join(newLevels(t, "").Query(t, "EXPLAIN "+joined("SELECT id FROM t WHERE s > 'low' AND zero = 0")).Rows, "\n")
	if !strings.Contains(plan, `t1."s" > $1`) {
		t.Errorf("the member is not sent the condition on its own type:\n%s", plan)
	}
}

func TestEnumsFollowTheirLabels(t *testing.T) {
	t.Parallel()
	const sorted, above = "SELECT id, s FROM t ORDER BY s, id", "SELECT id FROM t WHERE zero = 1 OR d::level > $1"
	for _, s := range append([]harness.IndexShape{{Name: "live"}}, harness.IndexShapes...) {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			a := newLevels(t, "")
			c := a.Client
			if s.Name != "live" {
				a.Exec(t, "CREATE JOIN INDEX trial ON "+joinedToOne+s.Include)
				c = a.Indexed()
			}
			a.same(t, c, sorted)
			a.same(t, c, above, "low")
			a.same(t, c, "SELECT id FROM t WHERE s = $1", "low")
			a.own.Exec(t, "ALTER TYPE level ADD VALUE 'top' BEFORE 'mid'", "INSERT INTO t (id, s, d) VALUES (6, 'top', 'top')")
			a.same(t, c, "SELECT id FROM t WHERE s = $1", "top")
			a.same(t, c, sorted)
			a.own.Exec(t, "ALTER TYPE level RENAME VALUE 'low' TO 'x'; ALTER TYPE level RENAME VALUE 'high' TO 'low'; ALTER TYPE level RENAME VALUE 'x' TO 'high'")
			a.same(t, c, sorted)
			a.same(t, c, above, "top")
			a.TakeSnapshot(t, "own")
			a.TakeSnapshot(t, "other")
			a.same(t, a.FromSnapshots(), sorted)
		})
	}
}

func TestEnumsMeetOtherMembers(t *testing.T) {
	t.Parallel()
	levels := func(name, labels string) harness.Member {
		return harness.NewMember(t, name, harness.Postgres, "CREATE TYPE level AS ENUM ("+labels+")", "CREATE TABLE t (s level PRIMARY KEY)", "INSERT INTO t VALUES ('low'), ('high')")
	}
	m := harness.Open(t, "", levels("a", "'low', 'high'"), levels("b", "'low', 'high'"), levels("c", "'high', 'low'"), levels("more", "'low', 'mid', 'high'"),
		harness.NewMember(t, "d", harness.MySQL, "CREATE TABLE t (s varchar(9), e enum('low', 'high'))", "INSERT INTO t VALUES ('low', 'high'), ('none', 'low')"))
	m.Expect(t, "SELECT x.s, y.s FROM a.t x JOIN b.t y ON x.s < y.s", "low|high")
	m.Expect(t, "SELECT s FROM a.t UNION SELECT s FROM b.t ORDER BY 1", "low", "high")
	m.Expect(t, "SELECT count(*) FROM a.t x JOIN c.t y ON x.s = y.s", "2")
	m.Expect(t, "SELECT x.s FROM a.t x JOIN d.t y ON x.s = y.s", "low")
	m.Expect(t, "SELECT y.e FROM a.t x JOIN d.t y ON x.s = y.e ORDER BY y.e", "low", "high")
	m.Expect(t, "SELECT s FROM a.t UNION SELECT s FROM more.t ORDER BY 1", "low", "high")
	m.Expect(t, "SELECT greatest(x.s, y.s), least(y.s, x.s) FROM a.t x, more.t y WHERE coalesce(x.s, y.s) < 'mid' AND x.s <> y.s", "high|low")
	m.Refuses(t, "SELECT greatest(x.s, y.s) FROM a.t x, c.t y", "labels differ")
	m.Expect(t, "SELECT s FROM a.t UNION SELECT s FROM c.t", "low", "high")
	m.Refuses(t, "SELECT s FROM a.t UNION SELECT s FROM c.t ORDER BY 1", "level", "labels differ")
	m.Refuses(t, "SELECT 1 FROM a.t x JOIN c.t y ON x.s < y.s", "level < level", "labels differ")
	m.Refuses(t, "SELECT 1 FROM a.t x JOIN d.t y ON x.s < y.s", "level < text")
}
