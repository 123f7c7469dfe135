package manual

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/conformance/internal/trinotest"
)

func onEngine(c harness.Client) harness.Client { c.Plan = "engine"; return c }

// newOddities has values on which engines tend to differ, in PostgreSQL and in MySQL.
func newOddities(t *testing.T) (a, b harness.Member) {
	a = harness.NewMember(t, "a", harness.Postgres, `CREATE TABLE t (id integer PRIMARY KEY, k smallint, big bigint, d numeric(10, 2), s text, c char(4), day date,
			at timestamp, zoned timestamptz, ok boolean, raw bytea, u uuid, f float8, r real, loose numeric, j jsonb)`,
		`INSERT INTO t VALUES
			(1, 1, 9223372036854775807, 1.50, 'a', 'a', '2026-01-31', '2026-01-31 12:00:00.123456', '2026-01-31 12:00:00.5+02', true, '\x00ff',
				'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 0.1, 0.1, 1, '1'),
			(2, 1, 9223372036854775807, -0.05, 'A', 'ab', '2025-12-28', '2025-12-28 23:59:59.999999', '1999-01-01 00:00:00+00', false, '', NULL, 1e300, 'NaN', 1, '1'),
			(3, -7, -1, 10, 'é 😀', '', NULL, NULL, NULL, NULL, NULL, NULL, '-Infinity', NULL, 1, '1'),
			(4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
			(5, 2, 0, 0, E'it''s 100%_\\', 'a', '2026-01-01', '2026-01-01', NULL, true, NULL, NULL, 0, 0, 1, '1')`,
		`CREATE TABLE "T" (id integer)`)
	b = harness.NewMember(t, "b", harness.MySQL, "CREATE TABLE u (id integer PRIMARY KEY, k tinyint, flag tinyint(1), big bigint unsigned, d decimal(12, 3), s varchar(20), c char(4), at datetime, stamp timestamp NULL)",
		`INSERT INTO u VALUES (1, 1, 2, 18446744073709551615, 1.5, 'a', 'a', '2026-01-31 12:00:00', NULL), (2, 1, 0, 1, 2.25, 'A', 'ab', '2026-01-01', NULL),
			(3, NULL, 1, NULL, NULL, 'a ', NULL, NULL, NULL), (4, 9, NULL, 0, 0, 'á', '', NULL, NULL), (5, 2, 1, 5, 7, NULL, 'A', NULL, NULL)`)
	return a, b
}

var (
	engineQueries = []string{
		"SELECT id, k, big, d, s, c, day, at, zoned, ok, raw, u, f, r FROM a.t", "SELECT id, k, flag, big, d, s, c, at FROM b.u",
		"SELECT t.id, u.id FROM a.t JOIN b.u ON u.s = t.s", "SELECT t.id, u.id FROM a.t JOIN b.u ON u.c = t.c", "SELECT t.id, u.id FROM a.t JOIN b.u ON u.d = t.d OR u.at = t.at",
		"SELECT t.id, u.id FROM a.t LEFT JOIN b.u ON u.k = t.k AND u.id > 1 WHERE t.id < 5", "SELECT t.id, u.id FROM a.t FULL JOIN b.u ON u.k = t.k",
		"SELECT id FROM b.u WHERE s = 'a'", "SELECT id FROM b.u WHERE s IN ('a', 'x') OR s > 'b'", "SELECT id FROM b.u WHERE s <> 'a'", "SELECT id FROM b.u WHERE s LIKE 'a%'",
		"SELECT s, count(*) FROM b.u GROUP BY s", "SELECT min(s), max(s), count(DISTINCT s) FROM b.u", "SELECT s FROM b.u ORDER BY s LIMIT 3",
		`SELECT id FROM a.t WHERE s LIKE '%\%\_\\' OR s LIKE '_ _' OR s LIKE '\a'`, `SELECT id FROM a.t WHERE s = 'it''s 100%_\'`,
		"SELECT id FROM a.t ORDER BY k DESC, id OFFSET 1 LIMIT 3", "SELECT id FROM a.t ORDER BY s NULLS FIRST", "SELECT id FROM a.t LIMIT 0", "SELECT 1 FROM a.t",
		"SELECT k, sum(big), sum(d), avg(d), avg(id), bool_and(ok), count(*) FILTER (WHERE d > 0) FROM a.t GROUP BY k HAVING count(*) > 0 ORDER BY sum(d), k",
		"SELECT count(*), sum(d), avg(d), coalesce(sum(d), 0) FROM a.t WHERE id < 0", "SELECT sum(t.d * u.d + 1), sum(t.id / 2), sum(t.k % 4), sum(-abs(t.d)) FROM a.t, b.u",
		"SELECT id, name FROM (SELECT id, s || id::text AS name FROM a.t ORDER BY id DESC LIMIT 3) x WHERE length(name) > 1", "SELECT id, s FROM a.t GROUP BY id",
		"SELECT date_trunc('week', at), extract(year FROM day), count(*) FROM a.t GROUP BY 1, 2", "SELECT to_char(at, 'YYYY'), d / 3, upper(s) FROM a.t",
		"SELECT id FROM a.t WHERE at > '2026-01-31 12:00:00.123455' OR zoned < '2000-01-01' OR day = '2026-01-01'", "SELECT id FROM b.u WHERE at < '2026-01-31 12:00:00.4'",
		"SELECT id FROM a.t WHERE k IN (SELECT k FROM b.u)", "SELECT id FROM a.t WHERE k NOT IN (SELECT k FROM b.u)", "SELECT id, k IN (SELECT k FROM b.u) FROM a.t",
		"SELECT id FROM a.t WHERE NOT EXISTS (SELECT 1 FROM b.u WHERE u.k = t.k)", "SELECT id, (SELECT max(d) FROM b.u WHERE u.k = t.k) FROM a.t",
		"SELECT id FROM a.t WHERE d < (SELECT max(d) FROM b.u)", "SELECT s FROM a.t UNION SELECT s FROM b.u", "SELECT k FROM a.t EXCEPT SELECT k FROM b.u",
		"SELECT DISTINCT CASE WHEN ok THEN 'y' WHEN k IS NULL THEN NULL ELSE 'n' END FROM a.t", "SELECT t.id, v.x FROM a.t JOIN (VALUES (1, 'p'), (2, NULL)) v (k, x) USING (k)",
		"SELECT id, rank() OVER (PARTITION BY k ORDER BY d), sum(d) OVER (ORDER BY k), count(*) OVER (ORDER BY id ROWS 1 PRECEDING) FROM a.t",
	}
	// engineRefusals holds what the error of each query names.
	engineRefusals = map[string]string{
		"SELECT id FROM a.t WHERE d / 3 > 0.5": `t.d / `, "SELECT id FROM a.t WHERE upper(s) = 'A'": "upper", "SELECT id FROM a.t ORDER BY f": "floats",
		"SELECT sum(f) FROM a.t": "floats", "SELECT loose FROM a.t": "column loose", "SELECT j FROM a.t": "jsonb", "SELECT stamp FROM b.u": "timestamp",
		`SELECT id FROM a."T"`: "capitals", "SELECT k FROM a.t GROUP BY k HAVING avg(d) > 1": `sum\(t.d\) / `, "SELECT string_agg(s, '') FROM a.t": "string_agg",
		`SELECT id FROM a.t ORDER BY s COLLATE "de"`: "COLLATE", "SELECT d FROM a.t UNION ALL SELECT d FROM b.u": "decimals",
		"SELECT lag(id) OVER (ORDER BY id) FROM a.t": "lag", "SELECT id FROM a.t FOR UPDATE": "lock", "SELECT id FROM c.parent": "column id of c",
		"SELECT id FROM a.t WHERE EXISTS (SELECT 1 FROM b.u WHERE u.k > t.k)":                                "outer query",
		"WITH RECURSIVE r (n) AS (SELECT id FROM a.t UNION SELECT n + 1 FROM r WHERE n < 9) SELECT * FROM r": "recursive",
	}
)

func TestEngineRefusesWhatTrinoWouldComputeDifferently(t *testing.T) {
	t.Parallel()
	a, b := newOddities(t)
	c := harness.NewMember(t, "c", harness.SQLite, "CREATE TABLE parent (id integer)")
	m := harness.Open(t, "mediator.engine=trino:https://app:"+harness.Password+"@"+harness.ClosedAddress(t)+"; b.catalog=the \"b\"", a, b, c)
	for query, what := range engineRefusals {
		onEngine(m.Client).Refuses(t, query, "plan = engine cannot run", what)
	}
	for _, query := range engineQueries {
		harness.ExpectText(t, strings.Join(m.Query(t, "EXPLAIN "+query+harness.Using("plan = engine")).Rows, "\n"), `^engine trino\n.*trino: SELECT .*FROM "(a|the ""b"")"\.`, "can be torn")
	}
	m.Expect(t, "SELECT count(*) FROM a.t, b.u", "25")
	_, inside := m.Begin(t)
	onEngine(inside).Refuses(t, "SELECT id FROM a.t", "transaction")
	onEngine(harness.Open(t, "", a).Client).Refuses(t, "SELECT id FROM a.t", "mediator.engine")
	harness.Open(t, "mediator.memory=1MB", a, b).Refuses(t, "SELECT DISTINCT repeat(t.s, 1000000) || u.id FROM a.t, b.u", "out of memory", "Trino.*plan = engine")
	_, err := sql.Open("mediator", "a="+a.URL+"; mediator.engine=spark://app:"+harness.Password+"@host")
	harness.ExpectError(t, "another engine", err, "trino:")
	harness.ExpectNoPassword(t, fmt.Sprint(err))
}

func TestTrino(t *testing.T) {
	if trinotest.Home == "" {
		t.Skip("make test-trino runs it")
	}
	s := fixture.LoadShop(t, 1)
	a, b := newOddities(t)
	renamed := s.Catalog
	renamed.Alias = "goods"
	dsn := trinotest.Start(t, 1, s.CRM, renamed, s.Sales, a, b)
	m := harness.Open(t, "mediator.engine=trino:"+dsn+"; catalog.catalog=goods; mediator.memory=16MB", s.CRM, s.Catalog, s.Sales, a, b)

	s.ExpectOracleAnswers(t, onEngine(m.Client))
	t.Run("as a live plan", func(t *testing.T) {
		for _, query := range engineQueries {
			want := m.Live().Query(t, query)
			if got, err := onEngine(m.Client).Try(t.Context(), query); err != nil {
				t.Errorf("%s\n%v", query, err)
			} else if diff := harness.DiffRows(got.Rows, want.Rows, harness.IsOrdered(query)); diff != "" || !got.Report.MayBeTorn {
				t.Errorf("%s\n%s\n%+v", query, diff, got.Report)
			}
		}
		onEngine(m.Client).ExpectWith(t, "SELECT id FROM a.t WHERE s IN ($1, $2) AND id < $3 LIMIT $3", []any{"a", "'); --", 3}, "1")
		onEngine(m.Client).Refuses(t, "SELECT id FROM a.t WHERE big + id > 0", "trino", "overflow")
	})
	t.Run("the manual's example", func(t *testing.T) {
		for _, e := range examplesOf(t, pagePath(t, "trino.md")) {
			if query, _, ok := strings.Cut(e.text, " USING"); ok {
				m.ExpectSame(t, s.Oracle.Direct().Query(t, query), e.text)
			}
		}
	})
	t.Run("past this process's memory", func(t *testing.T) {
		const sorted = "SELECT o.id, c.email FROM sales.orders o JOIN crm.customers c ON c.id = o.customer_id ORDER BY c.email, o.id"
		m.Refuses(t, sorted, "out of memory", "plan = engine")
		onEngine(m.Client).ExpectSame(t, s.Oracle.Direct().Query(t, strings.Replace(sorted, "BY c.email", `BY c.email COLLATE "C"`, 1)), sorted)
	})
	t.Run("closed early", func(t *testing.T) {
		rows, err := m.DB.Query("SELECT o.id, p.id FROM sales.orders o, catalog.products p" + harness.Using("plan = engine"))
		harness.Check(t, err)
		if !rows.Next() {
			t.Error(rows.Err())
		}
		harness.Check(t, rows.Close())
		harness.Client{On: trinotest.Open(t, dsn)}.Await(t, "SELECT query FROM system.runtime.queries WHERE state = 'RUNNING' AND query NOT LIKE '%runtime%'")
	})
}
