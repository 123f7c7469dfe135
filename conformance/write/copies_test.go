package write

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestAssignmentReadsWhatAnEarlierOneComputed(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.MySQL, "CREATE TABLE t (id int PRIMARY KEY, a int, b int, c int, x varchar(9), y varchar(9), z varchar(9))",
		"INSERT INTO t VALUES (1, 0, 0, 10, '', '', 'ab'), (2, 0, 0, 10, '', '', 'ab'), (3, 0, 0, 10, '', '', 'ab')")
	m := harness.Open(t, harness.MySQLDialect, a, fixture.NewOneRow(t))
	for _, set := range []string{"a = c + 1, b = a", "a = c, b = a", "x = upper(z), y = x", "c = c * 2, b = c", "a = -c, b = a, c = b", "x = z, y = x"} {
		a.Direct().Exec(t, "UPDATE t SET "+set+" WHERE id = 3")
		m.Exec(t, "UPDATE a.t SET "+set+" WHERE id IN (SELECT id FROM o.one)")
		m.Exec(t, "INSERT INTO a.t (id) SELECT id + 1 FROM o.one ON DUPLICATE KEY UPDATE "+set)
		if rows := a.Direct().Query(t, "SELECT a, b, c, x, y, z FROM t ORDER BY id").Rows; rows[0] != rows[2] || rows[1] != rows[2] {
			t.Fatalf("SET %s: the update, the upsert and the member alone store %q", set, rows)
		}
	}
}

func TestAssignmentDoesNotReadDigitsThatAnEarlierOneDropped(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.MySQL, "CREATE TABLE t (id int PRIMARY KEY, a datetime, b datetime(6), c datetime(6))",
		"INSERT INTO t VALUES (1, NULL, NULL, '2024-01-01 10:00:00.25')")
	m := harness.Open(t, harness.MySQLDialect, a, fixture.NewOneRow(t))
	m.Refuses(t, "UPDATE a.t SET a = c, b = a WHERE id IN (SELECT id FROM o.one)", "reading a after this assignment")
	m.Exec(t, "UPDATE a.t SET b = c, a = b WHERE id IN (SELECT id FROM o.one)")
	a.Direct().Expect(t, "SELECT concat(a), concat(b) FROM t", "2024-01-01 10:00:00|2024-01-01 10:00:00.250000")
}

func TestUpsertLeavesNoRowOnItsConnection(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.MySQL, "CREATE TABLE t (id int PRIMARY KEY, n int, s varchar(20))", "INSERT INTO t VALUES (1, 1, 'old')",
		"CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 0")
	m := harness.Open(t, harness.MySQLDialect+"; a.max_conns=1", a, fixture.NewOneRow(t))
	const upsert = "INSERT INTO a.t (id, s) SELECT id, 'secret' FROM o.one ON DUPLICATE KEY UPDATE "
	m.Exec(t, upsert+"s = VALUES(s)")
	m.Expect(t, "SELECT count(*) FROM a.t WHERE s = 'secret' AND @_mediator_0 IS NULL AND @_mediator_1 IS NULL", "1")
	m.Refuses(t, upsert+"s = repeat(VALUES(s), 9)", "(?i)too long")
	m.Expect(t, "SELECT count(*) FROM a.t WHERE @_mediator_0 IS NULL AND @_mediator_1 IS NULL", "1")
}

func TestSQLiteTakesLongNumbersThatItStoresRight(t *testing.T) {
	t.Parallel()
	s := harness.NewMember(t, "s", harness.SQLite, "CREATE TABLE t (price decimal(20,2), free numeric)", "INSERT INTO t VALUES (1, 1)")
	m := harness.Open(t, "", s)
	m.Exec(t, "UPDATE s.t SET price = round(price * 3.14159265358979323846, 2)")
	s.Direct().Expect(t, "SELECT price FROM t", "3.14")
	m.Exec(t, "UPDATE s.t SET price = 0.10000000000000001")
	s.Direct().Expect(t, "SELECT price FROM t", "0.1")
	for _, set := range []string{"price = 999999999999999.88", "price = price + 1234567890123456.78", "price = 1234567890123456.781", "free = 0.10000000000000001"} {
		m.Refuses(t, "UPDATE s.t SET "+set, "SQLite would round")
	}
}
