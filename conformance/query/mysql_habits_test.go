package query

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestJoinedGroupConcat(t *testing.T) {
	t.Parallel()
	m := newMySQLTrial(t, harness.MySQLDialect,
		"CREATE TABLE t (id int PRIMARY KEY, n int, s varchar(5), d date, f double, x decimal(4,1), c time, e enum('b','a'), b bit(12), w bit(64))",
		`INSERT INTO t VALUES (1, 2, 'b', '2020-01-01', 1, 0.5, '01:00', 'a', 5, 5), (2, -1, '', 0, -1, -0.5, '-01:00', 'none', 5, 5),
			(3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL), (4, 0, 'A', '2019-01-01', 0, 0, 0, 'b', 5, 5)`)
	served := trialCases(`SELECT group_concat(b ORDER BY id), group_concat(DISTINCT b), group_concat(w ORDER BY id) FROM $; SELECT hex(group_concat(b)) FROM $
		SELECT max(b), min(w) FROM $`)
	for _, key := range trialCases("n; n DESC; n + 1; s; d; f; x; c; e") {
		served = append(served, "SELECT group_concat(id ORDER BY "+key+", id) FROM $")
	}
	m.judge(t, served, nil, nil)
}

func TestJoinedMySQLHabits(t *testing.T) {
	t.Parallel()
	m := newMySQLTrial(t, harness.MySQLDialect,
		`CREATE TABLE t (id int PRIMARY KEY, e enum('z','10','','x'), y year, z int(4) zerofill, c time(1), b3 binary(3), b5 binary(5), v varbinary(5),
			l varchar(5) CHARSET latin1, w varchar(5) CHARSET utf16, cs varchar(20) COLLATE latin7_general_cs, s varchar(5), n int)`,
		`INSERT INTO t VALUES (1, '', 0, 7, '10:00:00', 'a', 'a', 'a', 'a', '10', '3', 'a', 0), (2, 'bad', 2002, 8, '10:00:00.5', 'b', 'c', 'b', 'B', '9', '1', ' 1.5 ', 0),
			(3, 'z', 2024, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2e1', 0)`)
	served := trialCases(`if(n, c, c); greatest(c, c); WHERE y = ''; WHERE y > 'x'; WHERE l COLLATE utf8mb4_bin = 'a'; WHERE l COLLATE latin1_bin = 'b'
		SELECT b3 FROM $ UNION SELECT b5 FROM $; SELECT b3 FROM $ UNION SELECT v FROM $; SELECT b3 FROM $ UNION SELECT NULL; SELECT json_array(y, id) FROM $ WHERE id > 1`)
	doubtful := trialCases(`SELECT b3 FROM $ UNION SELECT id FROM $; SELECT id FROM $ ORDER BY e, id`)
	if isMariaDB(t, m.home) {
		doubtful = append(doubtful, "json_array(y)")
	} else {
		served = append(served, "json_array(y, z)")
	}
	m.judge(t, served, trialCases(`e + 0; WHERE e = 0; WHERE e > 2; CAST(w AS UNSIGNED); json_array(w, id); json_unquote(y); json_type(n)`), doubtful)
	m.judgeDeletes(t, "e = 0")

	m.Refuses(t, "UPDATE "+mysqlTrialJoin+" SET n = s + k", "incorrect number", `"a"`)
	m.Refuses(t, "UPDATE "+mysqlTrialJoin+" SET n = CAST(s AS SIGNED) + k WHERE id = 1", "incorrect number")
	m.judgeUpdates(t, "n", "n = if(id > 1, s * 2, 0)")

	for _, c := range []struct {
		query string
		args  []any
	}{
		{"SELECT id FROM $ ORDER BY id LIMIT ? OFFSET ?", []any{uint64(math.MaxUint64), 1}},
		{"SELECT id FROM $ WHERE ? = '' OR y = ?", []any{"", ""}},
		{"SELECT id FROM $ WHERE cs >= ?", []any{time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)}},
	} {
		want := m.home.Direct().Query(t, strings.ReplaceAll(c.query, "$", "t"), c.args...)
		m.ExpectWith(t, strings.ReplaceAll(c.query, "$", mysqlTrialJoin), c.args, want.Rows...)
	}
}

func TestCapturedZeroTimestamp(t *testing.T) {
	t.Parallel()
	m := newMySQLTrial(t, harness.MySQLDialect, "CREATE TABLE t (id int PRIMARY KEY, ts timestamp(3) NOT NULL, opt timestamp(3) NULL, dt datetime)")
	m.Exec(t, "CREATE JOIN INDEX whole ON "+mysqlTrialJoin+" INCLUDE (*)")
	const zero = "0000-00-00 00:00:00.000"
	const query = "SELECT id, concat(ts), concat(opt), concat(dt) FROM " + mysqlTrialJoin
	m.Indexed().Await(t, query)
	harness.Check(t, m.home.Commit("SET sql_mode = ''", "INSERT INTO t VALUES (1, 0, 0, '2020-00-00 10:00:00'), (2, 0, NULL, NULL)", "SET sql_mode = DEFAULT"))
	m.Indexed().Await(t, query, "1|"+zero+"|"+zero+"|2020-00-00 10:00:00", "2|"+zero+"|NULL|NULL")
}

func TestStoredDateFollowsRounding(t *testing.T) {
	t.Parallel()
	m := newMySQLTrial(t, harness.MySQLDialect, "CREATE TABLE t (id int PRIMARY KEY, d date, at datetime(3), s varchar(30))",
		"INSERT INTO t VALUES (1, NULL, '2024-01-01 23:59:59.7', '2024-01-01 23:59:59.5'), (2, NULL, '2024-01-01 23:59:59.4', '2024-01-01'), (3, NULL, NULL, NULL)")
	m.judgeUpdates(t, "concat(d)", "d = at + INTERVAL 0 * id SECOND", "d = at", "d = concat(s)", "d = '2024-12-31 23:59:59.999'")
}

// In cp932, two codes stand for the character ≒.
func TestKeysThatUnicodeConfuses(t *testing.T) {
	t.Parallel()
	m := newMySQLTrial(t, harness.MySQLDialect, "CREATE TABLE t (v varchar(5) CHARSET cp932 PRIMARY KEY, id int, n int)",
		"INSERT INTO t VALUES (0x81E0, 1, 0), ('a', 2, 0)")
	const update = "UPDATE " + mysqlTrialJoin + " SET n = n + k"
	m.Exec(t, update)
	m.home.Exec(t, "INSERT INTO t VALUES (0x8790, 3, 0)")
	m.Refuses(t, update, "column v", "Unicode")
	m.Refuses(t, "DELETE t FROM "+mysqlTrialJoin+" WHERE k = 3", "column v", "Unicode")
	m.Exec(t, update+" WHERE id = 2")
	m.home.Direct().Expect(t, "SELECT id, n FROM t", "1|1", "2|4", "3|0")
}

func TestConnectionCollationOfChoices(t *testing.T) {
	t.Parallel()
	m := newMySQLTrial(t, harness.MySQLDialect, "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
	conn, err := m.DB.Conn(t.Context())
	harness.Check(t, err)
	defer conn.Close()
	c := harness.Client{On: conn}
	c.Exec(t, "SET collation_connection = utf8mb4_bin")
	c.Refuses(t, "SELECT if(k = 0, 'x', 'a') = 'A' FROM "+mysqlTrialJoin, "collation_connection")
	c.Expect(t, "SELECT if(k = 0, 'x', 'a') FROM "+mysqlTrialJoin, "a")
}

func TestJoinedHabitsOfEitherServer(t *testing.T) {
	t.Parallel()
	m := newMySQLTrial(t, harness.MySQLDialect, "CREATE TABLE t (id int PRIMARY KEY, ts timestamp NULL, dt datetime(3), g double, f float, s text)",
		"INSERT INTO t VALUES (1, '2024-03-01', '2024-03-01', 1, 1, '[1]'), (2, 0, NULL, 2.5, NULL, ''), (3, '2001-01-01', NULL, NULL, NULL, NULL)")
	m.judge(t, trialCases(`json_array(g, dt); json_type(s)
		WHERE CASE WHEN id > 0 THEN ts END = '2024-03-01 00:00:00'; WHERE CASE WHEN id > 0 THEN ts END < '2024-03-01 00:00:00'`),
		trialCases(`WHERE lower(f) = 'é'`), nil)
}
