package query

import (
	"strings"
	"testing"

	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/internal/testdb"
)

// locales are the clauses of CREATE DATABASE under which letters change case differently.
var locales = map[string]string{
	"libc": "LC_COLLATE 'C' LC_CTYPE 'C.UTF-8'", "ascii": "LOCALE 'C'", "icu": "LOCALE 'C' LOCALE_PROVIDER icu ICU_LOCALE 'en-US'",
}

func newLocalMember(t *testing.T, locale string, setup ...string) harness.Member {
	m := harness.Member{Database: *testdb.PostgresIn(t, locale), Kind: harness.Postgres}
	m.Exec(t, setup...)
	return m
}

func forLocales(t *testing.T, test func(t *testing.T, locale string)) {
	for name, locale := range locales {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, locale) })
	}
}

func newMails(t *testing.T, options, locale string) alone {
	return newAlone(t, options, newLocalMember(t, locale, "CREATE EXTENSION citext", "CREATE DOMAIN email AS citext",
		"CREATE TABLE t (id int PRIMARY KEY, c citext, d email, word text)",
		`INSERT INTO t VALUES (1, 'Ida@Ex.org', 'IDA@EX.ORG', 'ida@ex.org'), (2, 'bo@ex.org', 'Bo@ex.org', 'bo@ex.org'),
			(3, 'IDA@ex.org', 'al@ex.org', 'x'), (4, NULL, NULL, NULL), (5, 'ÉVA', 'éva', 'Éva'), (6, 'Cy', 'cy ', 'ΟΔΟΣ')`))
}

func TestCitextIgnoresCase(t *testing.T) {
	t.Parallel()
	forLocales(t, func(t *testing.T, locale string) {
		a := newMails(t, "", locale)
		a.forPlans(t, func(t *testing.T, c harness.Client) {
			for _, condition := range []string{
				"c = 'ida@ex.org'", "d <> 'ida@ex.org'", "c = 'éva'", "c = d", "c = word", "c::text = 'cy'", "c = 'cy'::text", "word::citext = c",
				"c IN ('CY', 'BO@EX.ORG')", "c LIKE 'ida%'", "c LIKE 'é_a'", "word LIKE c", "c LIKE word", "c ~ '^ida'", "c || '' = 'cy'",
				"coalesce(c, 'X') = 'x'", "coalesce(c, word) = 'cy'", "nullif(c, 'CY') IS NULL", "c BETWEEN 'B' AND 'd'", "upper(c) = 'cy'",
				"lower(word) = lower('ÉVA')", "lower('ÉVA') = lower(word)", "word ILIKE 'éva'", "lower(word) = 'οδος'", "word ~* 'éva'",
				`c = 'éva' COLLATE "C"`,
			} {
				a.sameWhere(t, c, condition)
			}
			a.sameWhere(t, c, "c = $1", "IDA@EX.ORG")
			a.sameWhere(t, c, "d = ANY($1)", pq.Array([]string{"bO@ex.org", "Al@ex.org"}))
			for _, query := range []string{
				"SELECT id FROM t WHERE id <> 5 ORDER BY c, id", "SELECT id FROM t WHERE id <> 5 ORDER BY d DESC, id LIMIT 3",
				"SELECT lower(c), count(*) FROM t GROUP BY c", "SELECT count(DISTINCT c), min(c) FROM t",
				"SELECT id, count(*) OVER (PARTITION BY c) FROM t", "SELECT count(*) FROM (SELECT c FROM t UNION SELECT 'CY') u",
			} {
				a.same(t, c, query)
			}
			a.sameOrRefused(t, c, "citext", "SELECT id, replace(c, 'ida', 'x'), strpos(c, 'EX') FROM t")
		})
		a.same(t, a.Client, "SELECT id FROM t WHERE c IN (SELECT d FROM own.t v)")
		harness.Affects(t, 2)(a.DB.Exec("DELETE FROM own.t USING other.one WHERE zero = 1 OR c = 'ida@ex.org'"))
	})
}

func TestCitextAcrossMembersAndDialects(t *testing.T) {
	t.Parallel()
	a, b := newMails(t, "", locales["libc"]), newMails(t, "", locales["libc"])
	b.own.Alias = "twin"
	harness.Open(t, "", a.own, b.own).Expect(t, "SELECT x.id, y.id FROM own.t x JOIN twin.t y ON x.c = y.d", "1|1", "3|1", "2|2", "5|5")
	plain, twin := newMails(t, "", locales["ascii"]).own, newMails(t, "", locales["ascii"]).own
	twin.Alias = "twin"
	harness.Open(t, "", plain, twin).Expect(t, "SELECT c FROM own.t WHERE id = 5 UNION SELECT d FROM twin.t WHERE id = 5", "ÉVA", "éva")
	inMySQL := harness.Open(t, harness.MySQLDialect, a.own)
	inMySQL.Expect(t, "SELECT id FROM t WHERE c = 'ida@EX.org'", "1", "3")
	inMySQL.Expect(t, "SELECT id FROM t WHERE c LIKE 'I%' AND c = d", "1")
	if plan := strings.Join(a.Query(t, "EXPLAIN "+joined("SELECT id FROM t WHERE c = 'x'")).Rows, "\n"); !strings.Contains(plan, `t1."c" = $1`) {
		t.Errorf("the member is not sent the condition on its own type:\n%s", plan)
	}
}

func TestCollationsThatWeLackAreTheMembers(t *testing.T) {
	t.Parallel()
	a := newAlone(t, "", harness.NewMember(t, "", harness.Postgres, "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false)",
		"CREATE SCHEMA aside", "CREATE EXTENSION citext SCHEMA aside",
		`CREATE TABLE t (id int PRIMARY KEY, n text COLLATE blind, c aside.citext, tr text COLLATE "tr-x-icu", ascii text COLLATE "C")`,
		"INSERT INTO t VALUES (1, 'José', 'A', 'I', 'É'), (2, 'jose', 'a', 'i', 'é'), (3, 'x', NULL, NULL, NULL)"))
	a.forPlans(t, func(t *testing.T, c harness.Client) {
		a.same(t, c, `SELECT id, n, length(n), n COLLATE "C" = 'jose', lower(ascii), ascii ILIKE 'é', lower(ascii || 'É') FROM t`)
		a.sameOrRefused(t, c, "blind", "SELECT id, n = 'JOSE', n || '' IN ('JOSE', 'y') FROM t")
		a.sameOrRefused(t, c, "citext", "SELECT id FROM t WHERE c = 'a'")
		a.sameOrRefused(t, c, "tr-x-icu", "SELECT id, lower(tr), upper(tr) FROM t")
		c.Refuses(t, joined("SELECT count(*) FROM t GROUP BY n"), "blind")
		c.Refuses(t, joined("SELECT count(DISTINCT n) FROM t"), "blind")
	})
	harness.Affects(t, 2)(a.DB.Exec("DELETE FROM own.t USING other.one WHERE id > zero AND n = 'JOSE'"))
}

func TestARowIsNullByItsFields(t *testing.T) {
	t.Parallel()
	a := newAlone(t, "", harness.NewMember(t, "", harness.Postgres, "CREATE TYPE pair AS (a int, b int)", "CREATE TABLE t (id int PRIMARY KEY, p pair)",
		"INSERT INTO t VALUES (1, NULL), (2, '(,)'), (3, '(1,)'), (4, '(1,2)')"))
	a.forPlans(t, func(t *testing.T, c harness.Client) {
		a.same(t, c, "SELECT count(p) FROM t")
		a.same(t, c, "SELECT id, p IS NULL, p IS NOT NULL FROM t")
	})
}

func TestCharKeepsItsPadding(t *testing.T) {
	t.Parallel()
	a := newAlone(t, "", harness.NewMember(t, "", harness.Postgres, "CREATE TABLE t (id int PRIMARY KEY, c char(4), d char(6), b bpchar, v varchar(9), x text)",
		"INSERT INTO t VALUES (1, 'ab', 'ab', 'ab ', 'ab  ', 'ab '), (2, 'abcd', 'a', 'ab', 'abcd', 'abcd'), (3, NULL, '', ' ', ' ', ''), (4, '', NULL, NULL, NULL, NULL)"))
	a.forPlans(t, func(t *testing.T, c harness.Client) {
		for _, condition := range []string{
			"c = v", "v > c", "c = x", "c = d", "c = b", "b = v", "b = x", "b = 'ab'", "c = 'ab '", "c = 'ab '::varchar", `c = 'ab ' COLLATE "C"`, "c IN (v, d)", "b IN ('ab  ', 'x')",
			"c LIKE 'ab'", "c LIKE 'ab%'", "c LIKE 'ab__'", "c ILIKE '%B'", "b LIKE 'ab '", "x LIKE c", "c ~ 'b$'", "c SIMILAR TO 'ab'", "coalesce(c, d) = 'ab'",
		} {
			a.sameWhere(t, c, condition)
		}
		a.same(t, c, "SELECT id, c, b, b || '|', b::text, b::char(4), c::bpchar, v::bpchar, length(b), octet_length(b), concat(b, c), to_json(b) FROM t")
		a.same(t, c, "SELECT id, coalesce(c, d), coalesce(c, 'x '), coalesce(c, v) || '|', coalesce(x, c) FROM t")
		a.same(t, c, "SELECT b::text, count(*) FROM t GROUP BY b")
		a.same(t, c, "SELECT id FROM t ORDER BY b, id")
	})
}

func TestTheDefaultCollation(t *testing.T) {
	t.Parallel()
	own := newLocalMember(t, locales["icu"], "CREATE EXTENSION citext", "CREATE TYPE level AS ENUM ('low', 'high')",
		`CREATE TABLE t (id int PRIMARY KEY, name text, code text COLLATE "C", sv text COLLATE "sv-x-icu", c citext, s level)`,
		`INSERT INTO t SELECT id, name, name, name, name, (CASE WHEN id > 3 THEN 'low' ELSE 'high' END)::level
		FROM unnest('{zoe,Émile,adam,Zack,Åsa,eve,a b,ab,_x,10,9,NULL}'::text[]) WITH ORDINALITY n (name, id)`)
	a := newAlone(t, "mediator.collation=en-US-x-icu", own)
	a.forPlans(t, func(t *testing.T, c harness.Client) {
		for _, column := range []string{"name", "code", "sv", "c", "s", `name COLLATE "C"`, "name || 'x'"} {
			a.same(t, c, "SELECT id FROM t ORDER BY "+column+", id")
			a.same(t, c, "SELECT id FROM t ORDER BY "+column+" DESC, id LIMIT 4")
			a.same(t, c, "SELECT min("+column+"), max("+column+") FROM t")
			a.sameWhere(t, c, column+" < 'high'")
		}
		a.sameWhere(t, c, "name = 'Eve' OR name LIKE 'z%' OR greatest(name, 'f') = 'f'")
		a.same(t, c, "SELECT string_agg(DISTINCT name, ',') FROM t")
	})
	unset := harness.Open(t, "", a.own, harness.NewMember(t, "other", harness.SQLite, "CREATE TABLE one (zero integer)", "INSERT INTO one VALUES (0)"))
	unset.Expect(t, joined("SELECT name FROM t WHERE id < 5 ORDER BY name"), "Zack", "adam", "zoe", "Émile")
	if plan := strings.Join(unset.Query(t, "EXPLAIN "+joined("SELECT id FROM t ORDER BY name")).Rows, "\n"); !strings.Contains(plan, "by code point") {
		t.Errorf("EXPLAIN does not point out the order:\n%s", plan)
	}
}

func TestTheDefaultCollationJoinsMySQLMembers(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.MySQL, "CREATE TABLE t (email varchar(20))", "INSERT INTO t VALUES ('Ann@x.org'), ('bob@x.org')")
	b := harness.NewMember(t, "b", harness.MySQL, "CREATE TABLE t (email varchar(20))", "INSERT INTO t VALUES ('ann@x.org'), ('BOB@x.org '), ('cy@x.org')")
	const strangers = "SELECT email FROM b.t WHERE email NOT IN (SELECT email FROM a.t)"
	harness.Open(t, harness.MySQLDialect+"; mediator.collation=utf8mb4_general_ci", a, b).Expect(t, strangers, "cy@x.org")
	if plan := strings.Join(harness.Open(t, harness.MySQLDialect, a, b).Query(t, "EXPLAIN "+strangers).Rows, "\n"); !strings.Contains(plan, "by code point") {
		t.Errorf("EXPLAIN does not point out the comparison:\n%s", plan)
	}
}

func TestNotNullIsBelievedOnlyWhereItHolds(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string][]string{
		"a child allows NULL": {
			"CREATE TABLE t (id int, n int NOT NULL NO INHERIT)", "CREATE TABLE child () INHERITS (t)", "CREATE TABLE grandchild () INHERITS (child)",
			"INSERT INTO t VALUES (1, 1)", "INSERT INTO grandchild VALUES (2, NULL), (3, NULL)",
		},
		"older rows are spared": {
			"CREATE TABLE t (id int, n int UNIQUE)", "INSERT INTO t VALUES (1, 1), (2, NULL), (3, NULL)", "ALTER TABLE t ADD NOT NULL n NOT VALID",
		},
	} {
		t.Run(name, func(t *testing.T) {
			own := harness.NewMember(t, "", harness.Postgres)
			if testdb.PostgresMajor(t, &own.Database) < 18 {
				if len(setup) == 3 {
					t.Skip("NOT NULL is always valid before PostgreSQL 18")
				}
				setup[0] = "CREATE TABLE t (id int, n int NOT NULL)"
				setup[2] += "; ALTER TABLE grandchild ALTER n DROP NOT NULL"
			}
			own.Exec(t, setup...)
			a := newAlone(t, "", own)
			a.TakeSnapshot(t, "own")
			a.TakeSnapshot(t, "other")
			for _, c := range []harness.Client{a.Live(), a.FromSnapshots()} {
				a.same(t, c, "SELECT n FROM t ORDER BY n NULLS FIRST LIMIT 1")
				a.same(t, c, "SELECT n, zero FROM (SELECT n FROM own.t ORDER BY n NULLS FIRST LIMIT 1) x, other.one")
			}
			// Without a key it may be refused, but not done in part.
			left := "0"
			if _, err := a.DB.Exec("DELETE FROM own.t USING other.one WHERE id > zero"); err != nil {
				harness.ExpectError(t, "DELETE", err, "key")
				left = "3"
			}
			own.Direct().Expect(t, "SELECT count(*) FROM t", left)
		})
	}
}
