package query

import (
	"strings"
	"testing"

	"modernc.org/sqlite"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func init() {
	sqlite.MustRegisterCollationUtf8("folded", func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
}

// newStrayValues has a table whose second row contradicts every declared type.
func newStrayValues(t *testing.T) (harness.Mediator, harness.Member) {
	t.Helper()
	file := harness.NewMember(t, "sq", harness.SQLite,
		"CREATE TABLE t (id integer PRIMARY KEY, n integer, half integer, f real, d decimal(9,2), b boolean, s text, u uuid, x blob)",
		"CREATE INDEX by_n ON t (n)", "CREATE TABLE u (id integer PRIMARY KEY, n integer)", "INSERT INTO u VALUES (1, 100)",
		`INSERT INTO t VALUES (1, 5, 5, 5, 5, 1, 'a', 'a', x'01'), (2, '', 5.5, 'n/a', '', 'maybe', x'62', '007', 7),
			(3, 900, 900, 900, 900, 0, 'c', 'c', x'03')`)
	home := harness.NewMember(t, "pg", harness.Postgres, "CREATE TABLE one (id integer PRIMARY KEY, half numeric)", "INSERT INTO one VALUES (1, 5.5)")
	return harness.Open(t, "", file, home), file
}

func TestSQLiteComputesOnNoStrayValue(t *testing.T) {
	t.Parallel()
	m, file := newStrayValues(t)
	const from, refusal = " FROM sq.t JOIN pg.one ON one.id = 1 ", `member sq: .*cannot read .* as `
	for _, condition := range []string{
		"n > 100", "NOT n <= 100", "n <> 5", "n NOT IN (5, 6)", "n > t.id", "n::float8 > 100", "(n > 100) IS TRUE", "n IS DISTINCT FROM 5",
		"CASE WHEN n > 100 THEN 1 ELSE 0 END = 0", "n > (SELECT n FROM sq.u)", "NOT EXISTS (SELECT 1 FROM sq.u WHERE u.n < t.n)",
		"t.half < 5.7", "t.half = one.half", "f > 100", "d >= 100", "NOT b", "b",
		"s > 'b'", "s <> 'a'", "s NOT LIKE 'a%'", `u = '7'`, "u < 'b'", `x = '7'`,
	} {
		m.Refuses(t, "SELECT t.id"+from+"WHERE "+condition, refusal)
		m.Refuses(t, "DELETE FROM sq.t USING pg.one WHERE one.id = 1 AND "+condition, refusal)
		m.Refuses(t, "UPDATE sq.t SET f = 0 FROM pg.one WHERE one.id = 1 AND "+condition, refusal)
	}
	// A cast makes these planned, and SQLite computes all of them.
	m.Refuses(t, "DELETE FROM sq.t WHERE n > 100::int", refusal, "column n")
	m.Refuses(t, "UPDATE sq.t SET f = 0 WHERE n > 100::int", refusal)
	file.Direct().Expect(t, "SELECT id, f FROM t", "1|5", "2|n/a", "3|900")
	for _, query := range []string{
		"SELECT id FROM sq.t ORDER BY n DESC LIMIT 1", "SELECT id FROM sq.t ORDER BY s DESC LIMIT 1", "SELECT id FROM sq.t ORDER BY b LIMIT 1",
		"SELECT max(n) FROM sq.t", "SELECT sum(n) FROM sq.t", "SELECT sum(DISTINCT n) FROM sq.t", "SELECT sum(half) FROM sq.t",
		"SELECT count(DISTINCT n) FROM sq.t", "SELECT count(*) FROM sq.t GROUP BY n", "SELECT count(*) FROM sq.t GROUP BY b",
		"SELECT t.id FROM sq.t JOIN sq.u ON t.n > u.n", "SELECT t.id FROM sq.t LEFT JOIN sq.u ON t.n > u.n WHERE u.id IS NULL",
	} {
		m.Refuses(t, query, refusal)
	}
}

func TestSQLiteStrayValueSparesOtherRows(t *testing.T) {
	t.Parallel()
	m, _ := newStrayValues(t)
	for _, condition := range []string{"n = 5", "n < 100", "n IN (5, 6)", "n BETWEEN 1 AND 9", "s = 'a'", "s LIKE 'a%'", "t.id < 2 AND n <> 0"} {
		m.Expect(t, "SELECT t.id FROM sq.t JOIN pg.one ON one.id = 1 WHERE "+condition, "1")
	}
	m.Expect(t, "SELECT id FROM sq.t WHERE half IN (5.5, 7)", "2")
	m.Expect(t, "SELECT id FROM sq.t ORDER BY n LIMIT 1", "1")
	m.Expect(t, "SELECT min(n), count(n) FROM sq.t", "5|3")
}

func TestSQLiteCustomCollationIsOnlySelected(t *testing.T) {
	t.Parallel()
	file := harness.NewMember(t, "sq", harness.SQLite, "CREATE TABLE t (id integer PRIMARY KEY, s text COLLATE folded)", "INSERT INTO t VALUES (1, 'É')")
	m := harness.Open(t, "", file)
	m.Expect(t, "SELECT s FROM sq.t", "É")
	m.Refuses(t, "SELECT id FROM sq.t WHERE s = 'é'", "collation.*custom")
	m.Refuses(t, "SELECT id FROM sq.t ORDER BY s", "collation.*custom")
}
