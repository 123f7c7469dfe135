package write

import (
	"math"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestSQLiteStoresExactlyOrNotAtAll(t *testing.T) {
	t.Parallel()
	const long = "1234567890123456.78"
	store := harness.NewMember(t, "store", harness.SQLite, `CREATE TABLE t (id integer PRIMARY KEY, d decimal(20,2), wide numeric, whole DECIMAL TEXT, i bigint, f real,
		s text, word string, j json, at timestamp, tz timestamptz)`, "INSERT INTO t (id, s) VALUES (1, '007')")
	depot := harness.NewMember(t, "depot", harness.Postgres, "CREATE TABLE src (id integer, d numeric)", "INSERT INTO src VALUES (1, "+long+")")
	m := harness.Open(t, "", store, depot)
	for _, statement := range []string{
		"INSERT INTO t (d) SELECT d FROM src", "UPDATE t SET d = src.d FROM src", "UPDATE t SET d = " + long + "::numeric",
		"INSERT INTO t (d) VALUES (1), (-" + long + ")", "INSERT OR REPLACE INTO t (id, D) VALUES (1, '" + long + "')", "UPDATE t SET d = coalesce(d, " + long + ")",
		"INSERT INTO t (d) SELECT " + long, "INSERT INTO t VALUES (2, " + long + ", 0, 0, 0, 0, 0, '', 0, NULL, NULL)",
		"INSERT INTO t (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET d = " + long,
		"UPDATE t SET i = 18446744073709551615", "UPDATE t SET s = " + long, "UPDATE t SET j = '" + long + "'", "UPDATE t SET j = '" + long + "'::json",
		"DELETE FROM t WHERE id = 0; UPDATE t SET d = " + long, "UPDATE t SET word = s WHERE id = 1::integer",
		"UPDATE t SET word = '007'", "UPDATE t SET word = '007'::text", "UPDATE t SET wide = 1e400", "UPDATE t SET wide = 0.1000000000000000000001::numeric",
		"UPDATE t SET f = 'NaN'::float8", "UPDATE t SET wide = 'NaN'::numeric", "UPDATE t SET wide = 'Infinity'::numeric",
	} {
		m.Refuses(t, statement, "SQLite would|out of range")
	}
	for column, arg := range map[string]any{"d": long, "i": "9223372036854775809", "f": math.NaN(), "wide": uint64(math.MaxUint64), "word": "1e3"} {
		for _, tail := range []string{"", " FROM src"} {
			if _, err := m.TryExec(t.Context(), "UPDATE t SET "+column+" = $1"+tail, arg); err == nil {
				t.Errorf("%v is stored in %s%s", arg, column, tail)
			}
		}
	}
	store.Direct().Expect(t, "SELECT count(*), count(coalesce(d, wide, whole, i, f, word, j)), max(s) FROM t", "1|0|007")

	for _, c := range []struct {
		column string
		arg    any
		want   string
	}{
		{"d", "1234567890123.45", "1234567890123.45"}, {"d", "123456789012345678", "123456789012345678.00"}, {"whole", long, long},
		{"wide", "100000000000000000000", "100000000000000000000"}, {"wide", "0.1", "0.1"}, {"i", int64(math.MinInt64), "-9223372036854775808"},
		{"f", math.Inf(-1), "-Inf"}, {"f", "3.14159265358979323846", "3.141592653589793"}, {"s", "89014103211118510720", "89014103211118510720"},
		{"s", "a\x00b", "a\x00b"}, {"word", "7 up", "7 up"}, {"j", "1.5", "1.5"}, {"at", "2020-01-02 03:04:05.678901", "2020-01-02 03:04:05.678901"},
		{"tz", "2020-01-02 03:04:05.678901+02", "2020-01-02 01:04:05.678901"},
	} {
		for _, tail := range []string{"", " FROM src"} {
			store.Exec(t, "UPDATE t SET "+c.column+" = NULL")
			m.Exec(t, "UPDATE t SET "+c.column+" = $1"+tail, c.arg)
			m.Expect(t, "SELECT "+c.column+" FROM t", c.want)
		}
	}
}

func TestUpdateKeepsWhatItOnlyCopies(t *testing.T) {
	t.Parallel()
	const zeroDates = `SET sql_mode = ''; CREATE TABLE t (id integer PRIMARY KEY, n integer, d date, e date, part date, at datetime, ts timestamp NULL,
		f float, m enum('a', 'b'), j json); INSERT INTO t VALUES (1, 0, '0000-00-00', '2020-01-01', '2020-03-00', 0, 0, 0.1, 'a', JSON_OBJECT('n', 1.10))`
	const contents = "SELECT id, n, CONCAT(d), CONCAT(e), CONCAT(part), CONCAT(at), CONCAT(ts), f * 1e0, m + 0, j FROM t"
	lenient := func(t *testing.T, dialect string) (harness.Member, harness.Mediator) {
		store := harness.NewMember(t, "store", harness.MySQL, zeroDates)
		reach := store
		reach.URL += "?sql_mode=%27STRICT_ALL_TABLES%27"
		return store, harness.Open(t, "mediator.dialect="+dialect, reach, harness.NewMember(t, "depot", harness.Postgres, srcTable, "CREATE TABLE days (d date)"))
	}
	const same = "d = d, part = part, at = at, ts = ts, f = f, m = m, j = j"
	for dialect, statements := range map[string][]string{
		"mysql":    {"UPDATE t JOIN src USING (id) SET t.n = 1, " + same, "INSERT INTO t (id) SELECT id FROM src WHERE id = 1 ON DUPLICATE KEY UPDATE e = d, " + same[7:]},
		"postgres": {"UPDATE t SET n = 1, " + same + " FROM src WHERE src.id = t.id", "INSERT INTO t (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET e = t.d, ts = t.ts"},
	} {
		t.Run(dialect, func(t *testing.T) {
			store, m := lenient(t, dialect)
			oracle := harness.NewMember(t, "oracle", harness.MySQL, zeroDates+"; UPDATE t SET n = 1, e = d")
			for _, statement := range statements {
				m.Exec(t, statement)
			}
			store.Direct().Expect(t, contents, oracle.Direct().Query(t, contents).Rows...)
		})
	}
	t.Run("computed", func(t *testing.T) {
		store, m := lenient(t, "mysql")
		m.Exec(t, "UPDATE t JOIN src USING (id) SET e = IF(src.n > 0, d, NULL), d = NULL")
		store.Direct().Expect(t, "SELECT CONCAT(e), d FROM t", "0000-00-00|NULL")
		m.Refuses(t, "INSERT INTO days SELECT e FROM t", "0000-00-00")
	})
	const join = " FROM src WHERE src.id = t.id"
	t.Run("postgres's own", func(t *testing.T) {
		newTwins(t, harness.Postgres, `CREATE TABLE t (id integer PRIMARY KEY, c bpchar, c2 char(4), f real, g float8, x numeric, j json, r int4range, a text[], b bit(3), i interval, y money);
			INSERT INTO t VALUES (1, 'a  ', 'b', 0.1, '-0', 1.500, '{"a":  1.0, "a": 2}', '[1,3)', '[0:1]={a,NULL}', '101', '1 mon -30 days', 1.5)`, "SELECT t::text FROM t").same(t,
			"UPDATE t SET c = c, c2 = c2, f = f, g = g, x = x, j = j, r = r, a = a, b = b, i = i, y = y"+join,
			"UPDATE t SET c2 = coalesce(c2, src.k), f = coalesce(f, src.n), g = coalesce(g, src.n), x = coalesce(x, src.n), j = coalesce(j, NULL), i = coalesce(i, NULL)"+join,
			"INSERT INTO t SELECT t.id + src.n, NULL, c2, f, g, x, j, r, a, b, i, y FROM t, src WHERE src.id = t.id")
	})
	t.Run("sqlite's own", func(t *testing.T) {
		newTwins(t, harness.SQLite, `CREATE TABLE t (id integer PRIMARY KEY, at datetime, iso datetime, yes boolean, mixed);
			INSERT INTO t VALUES (1, 1700000000, '2020-01-02T03:04:05.123456789Z', 'true', 1.5), (2, 2459000.5, NULL, 2, 'x')`,
			"SELECT quote(at), quote(iso), quote(yes), quote(mixed) FROM t").same(t, "UPDATE t SET at = at, iso = iso, yes = yes, mixed = mixed"+join)
	})
}
