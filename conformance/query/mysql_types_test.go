package query

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// mysqlTrial holds a MySQL table t with the key id, and a mediator that joins it to a
// table of another member. The MySQL server is the oracle.
type mysqlTrial struct {
	harness.Mediator
	home harness.Member
}

const mysqlTrialJoin = "my.t JOIN other.ids ON ids.k = t.id"

// newMySQLTrial runs setup under no sql_mode, so that it can store any value.
func newMySQLTrial(t *testing.T, options string, setup ...string) mysqlTrial {
	t.Helper()
	home := harness.NewMember(t, "my", harness.MySQL)
	harness.Check(t, home.Commit(slices.Concat([]string{"SET sql_mode = ''"}, setup, []string{"SET sql_mode = DEFAULT"})...))
	other := harness.NewMember(t, "other", harness.SQLite, "CREATE TABLE ids (k integer PRIMARY KEY)")
	other.Fill(t, "ids", 20, "n")
	return mysqlTrial{harness.Open(t, options, home, other), home}
}

// trialQuery completes an expression to a query. FROM $ stands for the tables.
func trialQuery(text string) string {
	if strings.HasPrefix(text, "SELECT") {
		return text
	}
	if strings.HasPrefix(text, "WHERE") {
		return "SELECT id FROM $ " + text
	}
	return "SELECT id, " + text + " FROM $"
}

var trialRefusal = regexp.MustCompile(`not supported|cannot be`)

// judge compares each query with the member's own answer, under every plan. The served
// ones must be answered. The delegated ones may be refused on snapshots, and the doubtful
// ones under any plan.
func (m mysqlTrial) judge(t *testing.T, served, delegated, doubtful []string) {
	t.Helper()
	m.ForPlans(t, mysqlTrialJoin, func(t *testing.T, c harness.Client) {
		for _, text := range slices.Concat(served, delegated, doubtful) {
			query := trialQuery(text)
			if c.Plan == "index" && (strings.Count(query, "$") > 1 || !slices.Contains(served, text)) {
				continue
			}
			want, failure := m.home.Direct().Try(t.Context(), strings.ReplaceAll(query, "$", "t"))
			got, err := c.Try(t.Context(), strings.ReplaceAll(query, "$", mysqlTrialJoin))
			mayRefuse := slices.Contains(doubtful, text) || slices.Contains(delegated, text) && c.Plan != "live"
			switch {
			case err != nil && (failure != nil || mayRefuse && trialRefusal.MatchString(err.Error())):
			case err != nil || failure != nil:
				t.Errorf("%s\nthe member: %v\nthe mediator: %v", text, failure, err)
			default:
				if diff := harness.DiffRows(trialNumbers(got.Rows), trialNumbers(want.Rows), harness.IsOrdered(query)); diff != "" {
					t.Errorf("%s\n%s", text, diff)
				}
			}
		}
	})
}

var trialFraction = regexp.MustCompile(`\.0+\b`)

// trialNumbers overlooks whether a whole number came as a decimal.
func trialNumbers(rows []string) []string {
	out := make([]string, len(rows))
	for i, r := range rows {
		out[i] = trialFraction.ReplaceAllString(r, "")
	}
	return out
}

// judgeWrite expects a joined write to leave what the member's own leaves.
func (m mysqlTrial) judgeWrite(t *testing.T, own, joined, read string) {
	t.Helper()
	tx, err := m.home.Begin(own)
	harness.Check(t, err)
	want := harness.Client{On: tx}.Query(t, read).Rows
	harness.Check(t, tx.Rollback())
	undo, c := m.Begin(t)
	defer undo.Rollback()
	if _, err := c.TryExec(t.Context(), joined); err != nil {
		t.Errorf("%s\n%v", joined, err)
	} else if diff := harness.DiffRows(c.Verbatim("my").Query(t, read).Rows, want, false); diff != "" {
		t.Errorf("%s\n%s", joined, diff)
	}
}

func (m mysqlTrial) judgeDeletes(t *testing.T, conds ...string) {
	t.Helper()
	for _, cond := range conds {
		m.judgeWrite(t, "DELETE FROM t WHERE "+cond, "DELETE t FROM "+mysqlTrialJoin+" WHERE "+cond, "SELECT id FROM t")
	}
}

func (m mysqlTrial) judgeUpdates(t *testing.T, read string, sets ...string) {
	t.Helper()
	for _, set := range sets {
		m.judgeWrite(t, "UPDATE t SET "+set, "UPDATE "+mysqlTrialJoin+" SET "+set, "SELECT id, "+read+" FROM t")
	}
}

func trialCases(text string) []string {
	var out []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		for item := range strings.SplitSeq(line, ";") {
			out = append(out, strings.TrimSpace(item))
		}
	}
	return out
}

func TestJoinedMySQLLiterals(t *testing.T) {
	t.Parallel()
	m := newMySQLTrial(t, harness.MySQLDialect,
		"CREATE TABLE t (id int PRIMARY KEY, live bit(1), b bit(16), fl int, s varchar(9), l varchar(9) CHARSET latin1, v varbinary(9), d date)",
		`INSERT INTO t VALUES (1, 1, 49, 4, 'A', 'é', 'a', '2020-01-02'), (2, 0, 1, 3, 'é', 'a', 'A', '2021-01-02'),
			(3, 1, 16706, 49, '1', '1', 0xff, NULL), (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL), (5, 0, 0, 0, 'ab', '', '1', '2020-01-03')`)
	served := trialCases(`
		WHERE live = b'1'; WHERE live <> 0b1; WHERE live = 0x01; WHERE live IN (b'0', NULL); WHERE live = TRUE; WHERE live IS FALSE; WHERE NOT live
		WHERE fl & 0x04; WHERE fl = 0x31; WHERE fl BETWEEN 0x01 AND b'100'; WHERE fl IN (0x03, 0x04); WHERE b = 0x4142; WHERE b = '49'; WHERE 0x01
		fl + 0x10; fl - 0x10; fl * b'11'; fl | 0b1000; fl << 0x02; fl DIV 0x02; fl % 0x03; fl / 0x02; -0x10 + fl; fl + 0xffffffffffffff00; fl + TRUE
		CASE fl WHEN 0x31 THEN 1 ELSE 0 END; CAST(0x10 AS SIGNED) + fl; CAST(0x41 AS CHAR); repeat(s, 0x02); b + 0; b & b'1'; hex(b); SELECT sum(0x02) FROM $
		WHERE s = 0x61; WHERE s = x'61'; WHERE s = _binary'a'; WHERE s IN (0x61, 0x31); WHERE s LIKE 0x6125; WHERE s BETWEEN 0x61 AND 0x62; WHERE s = BINARY 'a'
		WHERE s = _utf8mb4 0xc3a9; WHERE s = _utf8mb4 x'61'; WHERE s = N'a'; WHERE s = 'a' "b"; WHERE l = 0x41; concat(s, 0x41) = 'aa'
		WHERE v = 0x61; WHERE v = x'ff'; WHERE v = b'1100001'; WHERE v = _binary 0x41; hex(concat(v, 0x00)); WHERE d = DATE '2020-01-02'`)
	delegated := trialCases(`
		WHERE fl = x'31'; WHERE fl & x'04'; fl + x'31'; WHERE live = x'01'; fl + _binary'1'; fl + _binary 0x31; WHERE l = 0xe9; WHERE v = 1
		WHERE fl < TIMESTAMP '2020-01-02 00:00:00.5'; greatest(fl, 0x05) + 0; hex(concat(b)); length(b); WHERE b LIKE 'AB'; bit_count(fl | 0x11); bit_count(fl | b'11'); if(fl, 0x31, 0) + 0`)
	m.judge(t, served, delegated, trialCases(`SELECT id, fl + a FROM $, (SELECT 0x31 AS a) x`))
	m.judgeDeletes(t, "live = b'1'", "fl & 0x04", "NOT fl & 0b100", "fl & x'04'", "s = 0x61", "b = 0x31")
	m.judgeUpdates(t, "live + 0, b + 0, fl, s, hex(v)", "live = b'1', b = 0x4142, fl = 0x31, s = 0x31, v = 0x31", "b = '1'", "b = x'0102'", "b = v", "fl = b")
	m.Refuses(t, "SELECT s = _latin1'a' FROM "+mysqlTrialJoin, "introducer _latin1")
}

func TestJoinedMySQLEnums(t *testing.T) {
	t.Parallel()
	m := newMySQLTrial(t, harness.MySQLDialect,
		`CREATE TABLE t (id int PRIMARY KEY, e enum('low','Mid','high','1','it''s','a\\b,c'), st set('z','y','x'), n int)`,
		`INSERT INTO t VALUES (1, 'high', 'x', 3), (2, 'low', 'z,x', 2), (3, 'mid', '', 2), (4, NULL, NULL, NULL), (5, 'nothing', 'y', 0),
			(6, 4, 'z', 1), (7, 5, 'y,x', 6), (8, 6, 'x,y,z', 1), (9, 'low', 'x', 1)`)
	served := trialCases(`
		SELECT id FROM $ ORDER BY e, id; SELECT id FROM $ ORDER BY e DESC, id LIMIT 4; SELECT id FROM $ ORDER BY st, id; SELECT id FROM $ ORDER BY concat(e), id
		SELECT e, count(*) FROM $ GROUP BY e ORDER BY e; SELECT DISTINCT st FROM $ ORDER BY st; SELECT e AS x FROM $ ORDER BY 1, id
		SELECT n, max(e) AS m FROM $ GROUP BY n ORDER BY m, n
		SELECT min(e), max(e), min(st), max(st), sum(e), avg(e), sum(st), bit_or(st), count(DISTINCT e) FROM $
		SELECT group_concat(id ORDER BY e, id) FROM $; SELECT id FROM (SELECT id, e FROM $) d ORDER BY e, id
		rank() OVER (ORDER BY e); count(*) OVER (PARTITION BY e); max(e) OVER (); sum(st) OVER (ORDER BY id)
		SELECT e FROM $ UNION SELECT e FROM $ ORDER BY 1; SELECT id FROM $ ORDER BY coalesce(e, 'x'), id
		WHERE e > 'low'; WHERE e = 'MID'; WHERE e = 'mid '; WHERE e = ''; WHERE e = 0; WHERE e = 1; WHERE e = '1'; WHERE e = '2'; WHERE e > 2; WHERE e < 2.5
		WHERE e IN (1, 3); WHERE e IN ('low', 3); WHERE e BETWEEN 1 AND 2; WHERE e BETWEEN 'h' AND 'm'; WHERE e = n; WHERE e; WHERE NOT e; WHERE e = TRUE
		WHERE e LIKE 'm%'; WHERE st = 5; WHERE st = 'z,x'; WHERE st = 'x,z'; WHERE st & 4; WHERE find_in_set('X', st); WHERE st > 'x'; WHERE e = 0x6c6f77
		e + 0; e - 3; -e; e / 4; e DIV 2; e | 0; st + 0; abs(e); round(e); CAST(e AS SIGNED); CAST(st AS UNSIGNED); CAST(e AS DECIMAL(4,1)); CAST(e AS CHAR)
		concat(e) + 0; length(e); hex(e); upper(e); CASE e WHEN 2 THEN 1 ELSE 0 END; greatest(e, 'l'); substr('abcdefg', e)`)
	delegated := trialCases(`coalesce(e) + 0; if(n, e, e) + 0; ifnull(e, 0) + 0; concat(greatest(e, 2)); nullif(e, 'low') + 0`)
	m.judge(t, served, delegated, trialCases(`SELECT max(e) + 0 FROM $; field(e, 2, 3)
		SELECT id, (SELECT e FROM $ WHERE id = 1) + 0 FROM $; lag(e) OVER (ORDER BY id) + 0`))
	m.judgeDeletes(t, "e < 'mid'", "e < 3", "st & 1", "e = 0")
	m.judgeUpdates(t, "e + 0, st + 0, n", "e = 1", "e = '1'", "n = e", "st = 5", "st = st | 2", "e = 'MID'")

	m.ForPlans(t, mysqlTrialJoin, func(t *testing.T, c harness.Client) {
		if c.Plan == "snapshot" {
			t.Skip("a snapshot keeps the labels of its time")
		}
		const query = "SELECT id FROM $ ORDER BY st, id"
		for _, labels := range []string{"'x','y','z'", "'y','z','x'"} {
			m.home.Exec(t, "ALTER TABLE t MODIFY st set("+labels+")")
			want := m.home.Direct().Query(t, strings.ReplaceAll(query, "$", "t")).Rows
			harness.Eventually(t, labels, func() string {
				got, err := c.Try(t.Context(), strings.ReplaceAll(query, "$", mysqlTrialJoin))
				if err != nil {
					return err.Error()
				}
				return harness.DiffRows(got.Rows, want, true)
			})
		}
	})
}

func TestJoinedMySQLEnumsInPostgres(t *testing.T) {
	t.Parallel()
	m := newMySQLTrial(t, "", "CREATE TABLE t (id int PRIMARY KEY, e enum('low','mid','high'))", "INSERT INTO t VALUES (1, 'high'), (2, 'low'), (3, 'mid')")
	m.Exec(t, "CREATE TABLE other.names (name text)")
	m.Exec(t, "INSERT INTO other.names VALUES ('mid'), ('other')")
	m.Expect(t, "SELECT id FROM my.t JOIN other.names ON name = e", "3")
	m.ForPlans(t, mysqlTrialJoin, func(t *testing.T, c harness.Client) {
		c.Expect(t, "SELECT e FROM "+mysqlTrialJoin+" ORDER BY e", "low", "mid", "high")
	})
}

func TestJoinedMySQLNumbers(t *testing.T) {
	t.Parallel()
	m := newMySQLTrial(t, harness.MySQLDialect,
		`CREATE TABLE t (id int PRIMARY KEY, u int unsigned, ti tinyint unsigned, i int, z int(5) zerofill, zd decimal(6,2) zerofill, y year,
			f float(7,2), g double(10,3), virt int AS (i * 2), b bit(64))`,
		`INSERT INTO t (id, u, ti, i, z, zd, y, f, g, b) VALUES (1, 5, 0, -7, 5, 1.5, 2020, 1.1, 0.1, 1), (2, 4294967295, 255, 20, 123456, 0, 1970, 2.25, 0.2, ~0),
			(3, 0, 1, 2020, 0, 10, 0, -0.7, 1.005, 0), (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`)
	served := trialCases(`
		u - 6; ti - 1; u + i; u * i; u * u; u + 1; -u; u + 1 - 2; u DIV 2 - 3; u % 3 - 3; i % ti; u DIV -1; abs(ti) - 1; coalesce(ti, u) - 1; coalesce(ti, i) - 1
		CAST(u AS SIGNED) - 6; u - 0.5; u / 2 - 6; SELECT max(ti) - 300 FROM $; SELECT sum(ti) - 300 FROM $; SELECT sum(u * 2), sum(u + ti) FROM $; WHERE u > -1
		z; z + 0; WHERE z = '5'; zd + 0; virt + 1; b + 0; WHERE b = 0xffffffffffffffff; b >> 60; -b; field(f, 1.1, 2.25)
		y + 0; y - 3000; concat(y); WHERE y = 2020; WHERE y = '2020'; WHERE y > 0; WHERE y = 0; WHERE y BETWEEN 1960 AND 2000; SELECT id FROM $ ORDER BY y
		WHERE f = 1.1; WHERE f > 1.1; WHERE f <= -0.7; WHERE f IN (2.25, 3); WHERE f IN (1.1, 2.25); WHERE f BETWEEN 1 AND 1.1; WHERE g = 0.1; WHERE g * 3 = 0.3; WHERE f > g
		f + 0; f * 2; f / 3; g * 3; g + f; -f; abs(f); f * 1e0; concat(f); concat(g); concat(g * 2); coalesce(f, 0); round(f, 1); f + 0.0001
		SELECT sum(f), avg(f), sum(g), avg(g), sum(g * 3), max(g) FROM $; sum(g) OVER (ORDER BY id)`)
	delegated := trialCases(`concat(z); length(z); WHERE z LIKE '000%'; CAST(zd AS CHAR); WHERE y = 20; WHERE y = '70'; WHERE y IN (20, 70); WHERE y > 70; WHERE y = '0'; WHERE y = TRUE; WHERE y = 0x14; WHERE b < 1e1
		WHERE f = '1.1'; WHERE f = 1.1e0`)
	m.judge(t, served, delegated, trialCases(`WHERE y = i; concat(coalesce(z, 0)); concat(if(i, z, z)); SELECT group_concat(z ORDER BY id) FROM $`))
	m.judgeDeletes(t, "f = 1.1", "y = 20", "z LIKE '00%'")
	m.judgeUpdates(t, "y + 0", "y = '0'", "y = 0", "y = 20")
	m.ExpectWith(t, "SELECT id FROM "+mysqlTrialJoin+" WHERE i = ?", []any{time.Date(2020, 3, 1, 0, 0, 0, 0, time.UTC)}, "3")
	_, err := m.Try(t.Context(), "SELECT id FROM "+mysqlTrialJoin+" WHERE y = ?", 20)
	harness.ExpectError(t, "a year of two digits", err, "YEAR")
}

func TestJoinedMySQLText(t *testing.T) {
	t.Parallel()
	var rows []string
	for i, s := range []string{"a", "a ", "A", `a\t`, "é", "€", "ÿ", "i", "Z", "_", "", "ß", "ch", "µ"} {
		rows = append(rows, fmt.Sprintf("(%d%s)", i+1, strings.Repeat(", '"+s+"'", 9)))
	}
	m := newMySQLTrial(t, harness.MySQLDialect,
		`CREATE TABLE t (id int PRIMARY KEY, b varchar(5) COLLATE utf8mb4_bin, g varchar(5) COLLATE utf8mb4_general_ci, l varchar(5) CHARSET latin1,
			lb varchar(5) COLLATE latin1_bin, cs varchar(5) COLLATE latin7_general_cs, tr varchar(5) COLLATE utf8mb4_turkish_ci, w varchar(5) CHARSET utf16,
			c char(3) COLLATE utf8mb4_bin, bin binary(4), KEY (b))`,
		"INSERT INTO t VALUES "+strings.Join(rows, ", "))
	served := trialCases(`
		WHERE b = 'a'; WHERE b = 'a  '; WHERE b < 'a'; WHERE b IN ('a', 'Z'); WHERE b <> 'a'; WHERE b LIKE 'a'; WHERE concat(b) LIKE 'a_'; SELECT id FROM $ ORDER BY b, id
		SELECT count(DISTINCT b), count(DISTINCT lb), count(DISTINCT c) FROM $; SELECT min(id) FROM $ GROUP BY b; strcmp(b, 'a'); WHERE b = upper(g); WHERE l = upper(g)
		WHERE lb = 'a'; WHERE lb > 'é'; SELECT id FROM $ ORDER BY lb, id; SELECT id FROM $ ORDER BY l, id; WHERE c = 'a '; length(c); WHERE g = 'a' COLLATE utf8mb4_bin
		length(l); hex(l); md5(l); crc32(lb); ascii(l); bit_length(l); hex(CAST(l AS BINARY)); char_length(w); hex(concat(l, 'é')); hex(concat(l, g))
		locate('e', g); locate('E', l); locate('É', g); upper(g); lower(g); upper(b); upper(l); lower(l); hex(bin); WHERE bin = 'a'; WHERE bin = 0x61000000; length(bin)`)
	delegated := trialCases(`WHERE cs = 'a'; WHERE cs < 'B'; WHERE tr = 'I'; upper(tr); length(w); hex(w); WHERE w = 'A'; WHERE bin > 'a' COLLATE utf8mb4_general_ci; WHERE cs LIKE 'a%'`)
	m.judge(t, served, delegated, trialCases(`SELECT id FROM $ ORDER BY cs, id; SELECT id FROM $ ORDER BY tr, id; SELECT count(DISTINCT cs) FROM $`))
	m.judgeDeletes(t, "b = 'a'", "cs < 'B'", "length(l) = 1")
}

func TestJoinedMariaDBTypes(t *testing.T) {
	t.Parallel()
	if !isMariaDB(t, harness.NewMember(t, "my", harness.MySQL)) {
		t.Skip("only MariaDB has these types")
	}
	m := newMySQLTrial(t, harness.MySQLDialect, "CREATE TABLE t (id int PRIMARY KEY, u uuid, a inet6, c text COMPRESSED, p point)",
		`INSERT INTO t VALUES (1, '00000001-0000-1000-8000-000000000002', '::10', 'b', point(1, 2)), (2, '00000002-0000-1000-8000-000000000001', '::9', 'A', point(3, 4))`)
	m.judge(t, trialCases(`WHERE u = '00000001000010008000000000000002'; SELECT count(DISTINCT u) FROM $; WHERE c = 'a'; SELECT id FROM $ ORDER BY c; a`),
		trialCases(`WHERE u > '00000002-0000-1000-8000-000000000001'; WHERE a > '::9'; WHERE a = '0::9'; WHERE coalesce(a, '::1') < '::a'; st_x(p); ifnull(nullif(u, u), 'x'); hex(u); length(u)`),
		trialCases(`SELECT id FROM $ ORDER BY u; SELECT id FROM $ ORDER BY coalesce(u, u); SELECT max(u) FROM $; SELECT id FROM $ ORDER BY a`))
}

func TestJoinedMySQLDocuments(t *testing.T) {
	t.Parallel()
	setup := []string{"CREATE TABLE t (id int PRIMARY KEY, j json, s longtext)", `INSERT INTO t VALUES (1, '{"a": [1]}', '[1]'), (2, NULL, NULL), (3, '"x"', 'x')`}
	m := newMySQLTrial(t, "", setup...)
	m.ForPlans(t, mysqlTrialJoin, func(t *testing.T, c harness.Client) {
		c.Expect(t, "SELECT json_agg(j ORDER BY id), jsonb_agg(j ORDER BY id), json_agg(s ORDER BY id) FROM "+mysqlTrialJoin,
			`[{"a": [1]}, null, "x"]|[{"a": [1]}, null, "x"]|["[1]", null, "x"]`)
		c.Expect(t, "SELECT jsonb_build_object('j', j, 's', s), json_build_array(j), to_jsonb(j), j -> 'a' FROM "+mysqlTrialJoin+" WHERE id = 1",
			`{"j": {"a": [1]}, "s": "[1]"}|[{"a": [1]}]|{"a": [1]}|[1]`)
		if isMariaDB(t, m.home) {
			c.Expect(t, "SELECT upper(j), length(j) FROM "+mysqlTrialJoin+" WHERE j LIKE '%x%'", `"X"|3`)
		}
	})
	newMySQLTrial(t, harness.MySQLDialect, setup...).judge(t, trialCases(`json_object('j', j, 's', s); json_array(j, s); json_array(coalesce(j, j)); json_array(concat(j))`), nil,
		trialCases(`json_array(coalesce(j, '[]')); json_array(json_merge_patch(j, j))`))
}

func TestJoinedMySQLZeroDates(t *testing.T) {
	t.Parallel()
	setup := []string{
		"CREATE TABLE t (id int PRIMARY KEY, d date NOT NULL, dt datetime(3), ts timestamp NULL, p date, n int, KEY (d), KEY (ts), KEY (p))",
		`INSERT INTO t VALUES (1, 0, 0, 0, '2020-03-00', 0), (2, '2020-03-01', '2020-03-01 10:00:00', '2020-03-01 10:00:00', '2020-00-15', 0),
			(3, '1000-01-01', NULL, NULL, '2020-02-29', 0), (4, 0, '0000-01-02', 0, 0, 0), (5, '2020-02-29', 0, '2001-01-01', '2020-03-01', 0),
			(6, '2020-02-29', NULL, NULL, '2020-00-00', 0), (7, 0, NULL, NULL, '2019-12-31', 0), (8, 0, NULL, NULL, '2020-01-00', 0), (9, 0, NULL, NULL, NULL, 0)`,
	}
	m := newMySQLTrial(t, harness.MySQLDialect, setup...)
	served := trialCases(`
		WHERE d = 0; WHERE dt <> 0; WHERE ts = 0; WHERE ts > 0; WHERE d < '2000-01-01'; WHERE dt < '2000-01-01'; WHERE ts < '2010-01-01'
		WHERE d IS NULL; WHERE d IS NOT NULL; WHERE dt IS NULL; WHERE ts IS NULL; WHERE p IS NULL; WHERE d <=> NULL; d IS NULL; WHERE d = dt; WHERE d = ts; WHERE d = p
		WHERE p > '2020-02-29'; WHERE p <= '2020-02-29 23:59:59.999999'; WHERE p < '2020-01-01'; WHERE p BETWEEN '2020-01-01' AND '2020-03-01'; WHERE p > d
		SELECT id FROM $ ORDER BY p, id; SELECT id FROM $ ORDER BY dt DESC, id LIMIT 4; SELECT id FROM $ ORDER BY ts, id
		SELECT concat(d), count(*) FROM $ GROUP BY d; SELECT concat(ts), count(*) FROM $ GROUP BY ts; SELECT count(d), count(dt), count(ts) FROM $
		SELECT concat(min(d)), concat(min(ts)), concat(min(dt)), concat(max(p)) FROM $; concat(d); concat(dt); concat(ts); concat(p); concat(coalesce(dt, d))
		year(p); month(p); day(p); quarter(p); dayofweek(p); year(d); hour(ts); datediff(d, '2020-01-01'); concat(d + INTERVAL 1 DAY); concat(date(dt))
		date_format(d, '%Y/%m/%d %T'); monthname(d); unix_timestamp(ts); concat(greatest(d, p)); concat(CAST(d AS DATETIME)); concat(last_day(d)); week(d)`)
	if isMariaDB(t, m.home) { // MySQL's default sql_mode forbids these literals, and trips over partly zero dates.
		served = append(served, trialCases(`
			WHERE d <> '0000-00-00'; WHERE d = '0000-00-00'; WHERE dt = '0000-00-00 00:00:00'; WHERE ts > '0000-00-00'; WHERE ts = '0000-00-00 00:00:00'
			WHERE d IN ('0000-00-00', '2020-03-01'); WHERE p = '2020-03-00'; WHERE p >= '2020-00-15'; WHERE p IN ('2020-00-00', '2020-03-01')
			concat(nullif(d, '0000-00-00')); WHERE d = DATE '0000-00-00'; WHERE id = 2 OR d IS NULL
			rank() OVER (ORDER BY p); SELECT count(DISTINCT p) FROM $; WHERE ts > '1960-01-01'`)...)
		m.judgeUpdates(t, "concat(d), concat(dt), concat(ts), concat(p)", "d = '0000-00-00', dt = '0000-00-00 00:00:00', ts = 0, p = '1999-00-00'",
			"d = coalesce(p, d)", "dt = d", "p = if(id > 2, p, d)")
	}
	m.judge(t, served, nil, trialCases(`date_format(p, '%Y'); concat(CAST(p AS DATETIME)); WHERE p < dt`))
	m.judgeDeletes(t, "d = 0", "p < '2020-01-01'", "d IS NULL", "ts IS NULL")
	m.ForPlans(t, mysqlTrialJoin, func(t *testing.T, c harness.Client) {
		if query := "SELECT id FROM " + mysqlTrialJoin + " WHERE d <> '0000-00-00'"; isMariaDB(t, m.home) {
			c.Expect(t, query, "2", "3", "5", "6")
		} else {
			m.home.Direct().Refuses(t, "SELECT id FROM t WHERE d <> '0000-00-00'", "0000-00-00")
			c.Refuses(t, query, "0000-00-00|only a member can compute")
		}
		c.ExpectWith(t, "SELECT id FROM "+mysqlTrialJoin+" WHERE dt = ?", []any{"0000-00-00 00:00:00"}, "1", "5")
	})
	const all = "SELECT id, concat(d), concat(dt), concat(ts), concat(p) FROM t"
	before := m.home.Direct().Query(t, all).Rows
	m.Exec(t, "UPDATE "+mysqlTrialJoin+" SET n = 1, d = d, dt = dt, ts = ts, p = p")
	m.home.Direct().Expect(t, all, before...)

	m.Exec(t, "CREATE TABLE other.days (day date)")
	m.Refuses(t, "INSERT INTO other.days SELECT d FROM my.t", "0000-00-00")
	newMySQLTrial(t, "", setup...).Expect(t, "SELECT d, dt, ts, p FROM "+mysqlTrialJoin+" WHERE id = 1", "NULL|NULL|NULL|NULL")
}

func TestPartlyZeroDatetimes(t *testing.T) {
	t.Parallel()
	m := newMySQLTrial(t, harness.MySQLDialect, "CREATE TABLE t (id int PRIMARY KEY, dt datetime(6), d date, n int, KEY (dt))",
		`INSERT INTO t VALUES (1, '2020-00-00 10:00:00', '2020-00-00', 0), (2, '2020-03-00', '2020-03-00', 0), (3, '2020-02-29 23:59:59.999999', '2020-03-00', 0),
			(4, '2020-03-01', '2020-03-01', 0), (5, 0, 0, 0), (6, NULL, NULL, 0), (7, '2019-12-31 23:59:59.999999', '2020-01-01', 0), (8, '2020-01-01', '2020-00-15', 0),
			(9, '2020-00-15 01:02:03.5', '2019-12-31', 0), (10, '2020-00-00 10:00:00', NULL, 0), (11, '2020-01-00 09:00:00', '2020-01-01', 0), (12, '0000-00-15', 0, 0)`)
	served := trialCases(`
		n; concat(dt); WHERE dt IS NULL; WHERE dt > '2019-06-01'; WHERE dt < '2020-01-01'; WHERE dt >= '2020-02-01'; WHERE dt <= '2020-02-29 23:59:59.999999'
		WHERE dt BETWEEN '2019-12-31' AND '2020-02-01'; WHERE dt > '2020-02-29 23:59:59.999999' OR n = 6; WHERE dt <> 0; dt > '2019-06-01'; dt = d; dt > d
		SELECT id FROM $ ORDER BY dt, id; SELECT id FROM $ ORDER BY dt DESC, id LIMIT 3; SELECT id FROM $ ORDER BY dt, id LIMIT 5; SELECT count(*) FROM $ GROUP BY dt
		SELECT concat(min(dt)), concat(max(dt)) FROM $ WHERE id IN (1, 2, 3, 7, 9); SELECT concat(max(dt)) FROM $ WHERE id <> 4; SELECT count(DISTINCT dt) FROM $
		year(dt); month(dt); day(dt); hour(dt); concat(dt + INTERVAL 1 DAY); concat(coalesce(dt, dt))`)
	doubtful := trialCases(`concat(CAST(d AS DATETIME)); concat(coalesce(dt, d)); to_days(dt)`)
	if isMariaDB(t, m.home) { // MySQL's default sql_mode forbids these literals, and trips over such dates.
		served = append(served, trialCases(`
			WHERE dt = '2020-00-00 10:00:00'; WHERE dt >= '2020-03-00'; WHERE dt < '2020-00-15 02:00'; WHERE dt IN ('2020-03-00', '2020-03-01'); rank() OVER (ORDER BY dt)
			concat(date(dt)); concat(time(dt)); date_format(dt, '%Y %m %d %T'); concat(greatest(dt, TIMESTAMP '2020-01-01 00:00:00'))
			SELECT a.id, b.id FROM (SELECT id, dt FROM $) a JOIN (SELECT id, d FROM $) b ON a.dt = b.d`)...)
		m.judgeUpdates(t, "concat(dt), n", "n = id", "dt = if(id > 3, dt, NULL)")
	}
	m.judge(t, served, nil, doubtful)
	m.judgeDeletes(t, "dt < '2020-01-01' OR n = 6", "dt > '2020-02-29'")
	m.ForPlans(t, mysqlTrialJoin, func(t *testing.T, c harness.Client) {
		const query = "SELECT dt FROM $ WHERE id < 3"
		c.Expect(t, strings.ReplaceAll(query, "$", mysqlTrialJoin), "2019-11-30 10:00:00", "2020-02-29 00:00:00") // As the driver has them.
	})
	days := harness.NewMember(t, "pg", harness.Postgres, "CREATE TABLE days (at timestamp PRIMARY KEY)", "INSERT INTO days VALUES ('2019-12-31 23:59:59.999999'), ('2020-01-01')")
	both := harness.Open(t, harness.MySQLDialect, m.home, days)
	both.Expect(t, "SELECT id FROM my.t JOIN pg.days ON at = dt", "7", "8")
	both.Expect(t, "SELECT id FROM my.t JOIN pg.days ON at = dt WHERE at > '2020-00-00'", "8")
	both.Refuses(t, "INSERT INTO pg.days SELECT dt FROM my.t WHERE id = 1", "2020-00-00")
}

func TestZeroDateInKey(t *testing.T) {
	t.Parallel()
	m := newMySQLTrial(t, harness.MySQLDialect, "CREATE TABLE t (id int, d date, n int, PRIMARY KEY (id, d))", "INSERT INTO t VALUES (1, 0, 1), (1, '2020-01-01', 2)")
	days := harness.NewMember(t, "pg", harness.Postgres, "CREATE TABLE days (day date PRIMARY KEY)", "INSERT INTO days VALUES ('2020-01-01')")
	harness.Open(t, harness.MySQLDialect, m.home, days).Expect(t, "SELECT n, day IS NULL FROM my.t LEFT JOIN pg.days ON day = d", "1|1", "2|0")
	m.ForPlans(t, mysqlTrialJoin, func(t *testing.T, c harness.Client) {
		c.Expect(t, "SELECT concat(d), n FROM "+mysqlTrialJoin, "0000-00-00|1", "2020-01-01|2")
		if c.Plan == "index" {
			m.Exec(t, "UPDATE "+mysqlTrialJoin+" SET n = n + k")
			c.Await(t, "SELECT concat(d), n FROM "+mysqlTrialJoin, "0000-00-00|2", "2020-01-01|3")
			m.Exec(t, "UPDATE "+mysqlTrialJoin+" SET n = n - k")
		}
	})
	m.judgeDeletes(t, "n = 1")
}
