package reporting

import (
	"database/sql"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/DATA-DOG/go-sqlmock"
	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

const productOfPrices = "CREATE AGGREGATE product (numeric) (sfunc = numeric_mul, stype = numeric)"

// escapeSite is a site with more objects in the member of the dialect, which the judge lacks.
func escapeSite(t *testing.T, dialect *harness.Kind, options string, setup ...string) *site {
	s := newSite(t, dialect, harness.SQLite, options, nil)
	s.own.Direct().ExecAll(t, setup...)
	return s
}

func TestSubqueryGoesToItsMember(t *testing.T) {
	t.Parallel()
	s := escapeSite(t, harness.Postgres, "", productOfPrices, "CREATE TABLE total (kind text, amount numeric)")
	const kinds = "(SELECT kind, min(id) AS id, product(price * $1) AS cost FROM own.item WHERE name <> $2 AND own.item.id = ANY($3) GROUP BY kind, $1) k"
	const query = "SELECT s.id, k.cost FROM sale s JOIN " + kinds + " ON k.id = s.item_id WHERE k.kind = 'toy' ORDER BY 1"
	args := []any{2, "'); --", pq.Array([]int{1, 2, 4})}

	t.Run("arguments", func(t *testing.T) {
		s.ExpectWith(t, query, args, "3|36.0000", "4|36.0000")
		s.ExpectWith(t, query, []any{1, "drum", args[2]}, "3|3.00", "4|3.00")
	})
	t.Run("explain", func(t *testing.T) {
		plan := strings.Join(s.Query(t, "EXPLAIN "+query, args...).Rows, "\n")
		harness.ExpectText(t, plan, `^live`, `own: SELECT .*product\(price.*"public"\."item".*\) t1 WHERE .*t1\."?c1`)
	})
	t.Run("prepare", func(t *testing.T) {
		for _, text := range []string{
			query, "SELECT * FROM sale, (SELECT id FROM ONLY item) i",
			"SELECT * FROM sale, (SELECT (SELECT f.id FROM ONLY item f WHERE f.id = i.id) FROM item i) x",
		} {
			statement, err := s.DB.PrepareContext(t.Context(), text)
			harness.Check(t, err)
			harness.Check(t, statement.Close())
		}
		_, err := s.DB.PrepareContext(t.Context(), "SELECT * FROM sale, (SELECT missing FROM ONLY item) i") //nolint:sqlclosecheck // It fails.
		harness.ExpectError(t, "preparing", err, `"missing" does not exist`)
	})
	t.Run("a transaction survives the probes that fail", func(t *testing.T) {
		tx, c := s.Begin(t)
		c.Exec(t, "INSERT INTO item (id, name, kind, price) VALUES (9, 'ink', 'ink', 7)")
		c.Expect(t, "SELECT s.id, k.cost FROM sale s JOIN (SELECT id, product(price) AS cost FROM item WHERE id > 5 GROUP BY id) k ON k.id = s.item_id", "6|7.00")
		c.Expect(t, "SELECT count(*) FROM item", "6")
		harness.Check(t, tx.Rollback())
	})
	t.Run("views", func(t *testing.T) {
		s.Exec(t, "CREATE VIEW sold AS SELECT s.id, i.name FROM sale s JOIN (SELECT * FROM ONLY item) i ON i.id = s.item_id")
		s.Expect(t, "SELECT name FROM sold WHERE id = 3", "bell")
		s.Refuses(t, "SELECT * FROM (SELECT product(id) FROM sold) p", "it reads the mediator view sold")
		s.Exec(t, "CREATE VIEW early AS SELECT s.id FROM sale s JOIN (SELECT id FROM ONLY item WHERE seen[1] < '2024-03-31 01:00') i ON i.id = s.id")
		s.Expect(t, "SELECT * FROM early", "1")
		_, elsewhere := s.Conn(t)
		elsewhere.Exec(t, "SET TIME ZONE 'Asia/Tokyo'")
		elsewhere.Refuses(t, "SELECT * FROM early", "the zone .*, in which the view was made")
		s.Refuses(t, "CREATE VIEW broken AS SELECT 1 FROM sale, (SELECT missing FROM ONLY item) i", `"missing" does not exist`)
	})
	t.Run("writes", func(t *testing.T) {
		s.Exec(t, "INSERT INTO remark SELECT product(id)::int, kind FROM item WHERE kind = 'toy' GROUP BY kind")
		s.Expect(t, "SELECT * FROM remark WHERE sale_id > 3", "8|toy")
		s.Exec(t, "UPDATE sale SET quantity = 0 WHERE item_id IN (SELECT id FROM ONLY item WHERE kind = 'food')")
		s.Expect(t, "SELECT id FROM sale WHERE quantity = 0", "8")
		s.Exec(t, "INSERT INTO total SELECT s.region, k.cost FROM sale s, (SELECT product(price) AS cost FROM item) k WHERE s.id = 1")
		s.Expect(t, "SELECT * FROM total", "north|28.12500000")
	})
	t.Run("other plans", func(t *testing.T) {
		const join = "SELECT count(*) FROM item i JOIN sale s ON s.item_id = i.id WHERE i.id IN (SELECT id FROM ONLY item)"
		s.Exec(t, "CREATE JOIN INDEX sales ON item i JOIN sale s ON s.item_id = i.id")
		s.TakeSnapshot(t, "own")
		s.TakeSnapshot(t, "other")
		s.Expect(t, join, "7")
		s.Indexed().Refuses(t, join, "it has a subquery that only a member can run")
		s.FromSnapshots().Refuses(t, join, "ONLY is not supported.*a query on snapshots reads no member")
		s.Refuses(t, "CREATE JOIN INDEX unread ON sale s JOIN (SELECT * FROM ONLY item) i ON s.item_id = i.id", "ONLY is not supported")
	})
}

func TestSubqueryWithMariaDBSyntax(t *testing.T) {
	t.Parallel()
	s := escapeSite(t, harness.MySQL, "")
	s.own.Direct().SkipUnlessMariaDB(t)
	s.own.Direct().ExecAll(t,
		"CREATE TABLE rate (id integer PRIMARY KEY, percent integer) WITH SYSTEM VERSIONING",
		"INSERT INTO rate VALUES (1, 10), (2, 20)", "UPDATE rate SET percent = 15 WHERE id = 1",
		`CREATE AGGREGATE FUNCTION product(x integer) RETURNS integer BEGIN
			DECLARE total integer DEFAULT 1;
			DECLARE CONTINUE HANDLER FOR NOT FOUND RETURN total;
			LOOP FETCH GROUP NEXT ROW; SET total = total * x; END LOOP;
		END`)
	s.ExpectWith(t, "SELECT r.percent FROM sale s JOIN (SELECT * FROM rate FOR SYSTEM_TIME ALL WHERE percent<? LIMIT ?) r ON r.id = s.id WHERE s.id = ? ORDER BY 1",
		[]any{18, 5, 1}, "10", "15")
	s.Expect(t, "SELECT s.id, p.total FROM sale s JOIN (SELECT kind, min(id) AS id, product(id) AS total FROM item GROUP BY kind) p ON p.id = s.item_id WHERE s.id = 3", "3|8")
	s.Expect(t, `WITH RECURSIVE ring (n) AS (SELECT 1 UNION ALL SELECT n % 2 + 1 FROM ring) CYCLE n RESTRICT
		SELECT n, s.quantity FROM ring JOIN sale s ON s.id = n ORDER BY n`, "1|2", "2|1")
	s.Refuses(t, "SELECT s.region, product(i.id) FROM item i JOIN sale s ON s.item_id = i.id GROUP BY s.region", "it is an aggregate")
}

func TestSubqueryWritesOnlyInATransactionAndOnce(t *testing.T) {
	t.Parallel()
	functions := map[*harness.Kind]string{
		harness.Postgres: "CREATE FUNCTION noted(n integer) RETURNS integer LANGUAGE sql AS 'INSERT INTO calls VALUES (n) RETURNING n'",
		harness.MySQL:    "CREATE FUNCTION noted(n integer) RETURNS integer DETERMINISTIC MODIFIES SQL DATA BEGIN INSERT INTO calls VALUES (n); RETURN n; END",
	}
	harness.ForKinds(t, []*harness.Kind{harness.Postgres, harness.MySQL}, func(t *testing.T, kind *harness.Kind) {
		const query = `SELECT n.k, i.name FROM sale s JOIN (SELECT noted(max(id)) AS k FROM item) n ON n.k = s.item_id
			JOIN item i ON i.id = s.quantity ORDER BY s.id LIMIT 3`
		s := escapeSite(t, kind, "", "CREATE TABLE calls (n integer)", functions[kind])
		s.Refuses(t, query, "(?i)read.only")
		_, _ = s.Try(t.Context(), "EXPLAIN "+query) // MariaDB calls the function to describe it, and so fails.
		s.Expect(t, "SELECT count(*) FROM calls", "0")
		calls := 0
		for _, level := range []sql.IsolationLevel{sql.LevelReadCommitted, sql.LevelRepeatableRead} {
			tx, c := s.BeginWith(t, sql.TxOptions{Isolation: level})
			c.Exec(t, "UPDATE item SET price = 1 WHERE id = 1")
			c.Expect(t, "SELECT s.id FROM sale s JOIN (SELECT noted(max(id)) AS k FROM item) n ON n.k = s.item_id", "8")
			calls++
			if kind == harness.MySQL && level == sql.LevelReadCommitted {
				c.Refuses(t, query, "only in a transaction begun with sql.LevelRepeatableRead")
			} else {
				c.Expect(t, query, "5|egg")
				calls++
			}
			harness.Check(t, tx.Commit())
			s.Expect(t, "SELECT count(*) FROM calls", strconv.Itoa(calls))
		}
		guarded := harness.Open(t, "mediator.readonly=on; mediator.dialect="+kind.Name, s.own, s.other)
		_, c := guarded.Begin(t)
		c.Refuses(t, query, "(?i)read.?only")
		s.Expect(t, "SELECT count(*) FROM calls", strconv.Itoa(calls))
	})
}

func TestSubquerySeesTheStateOfItsMembersOtherReads(t *testing.T) {
	t.Parallel()
	unread := map[*harness.Kind]string{harness.Postgres: "ONLY credit", harness.MySQL: "credit WHERE _latin1'a' = 'a'"}
	harness.ForKinds(t, []*harness.Kind{harness.Postgres, harness.MySQL}, func(t *testing.T, kind *harness.Kind) {
		s := escapeSite(t, kind, "", "CREATE TABLE debit (id integer PRIMARY KEY, n integer)", "CREATE TABLE credit (id integer PRIMARY KEY, n integer)",
			"INSERT INTO debit VALUES (1, 0)", "INSERT INTO credit VALUES (2, 0)")
		query := "SELECT d.n - c.n FROM debit d JOIN sale s ON s.item_id = d.id JOIN (SELECT * FROM " + unread[kind] + ") c ON c.id = s.id"
		const rounds = 40
		var writer sync.WaitGroup
		var done atomic.Bool
		defer writer.Wait()
		defer done.Store(true)
		writer.Go(func() {
			for i := 0; i < 100*rounds && !done.Load(); i++ {
				if err := s.own.Commit("UPDATE debit SET n = n + 1", "UPDATE credit SET n = n + 1"); err != nil {
					t.Error(err)
					return
				}
			}
		})
		if kind == harness.Postgres {
			query += " UNION SELECT d.n - (SELECT n FROM ONLY credit WHERE id = s.id) FROM debit d JOIN sale s ON s.item_id = d.id WHERE s.id = 2"
		}
		for range rounds {
			s.Expect(t, query, "0")
			tx, c := s.BeginWith(t, sql.TxOptions{Isolation: sql.LevelReadCommitted})
			c.Exec(t, "UPDATE item SET price = 1 WHERE id = 1")
			c.Expect(t, query, "0")
			harness.Check(t, tx.Rollback())
		}
	})
}

func TestMockIsNotAskedAboutASubquery(t *testing.T) {
	t.Parallel()
	db, mock, err := sqlmock.New()
	harness.Check(t, err)
	defer db.Close()
	other := harness.NewMember(t, "other", harness.SQLite, "CREATE TABLE sale (id integer PRIMARY KEY)")
	connector, err := driver.NewConnector(driver.Config{Members: []driver.Member{
		{Name: "own", DB: db, Tables: []string{"item (id integer PRIMARY KEY)"}}, {Name: "other", DSN: other.URL},
	}})
	harness.Check(t, err)
	harness.Adopt(t, sql.OpenDB(connector)).Refuses(t, "SELECT * FROM other.sale, (SELECT id FROM ONLY own.item) i",
		"ONLY is not supported.*a mock cannot tell the columns of a subquery")
	harness.Check(t, mock.ExpectationsWereMet())
}

func TestMembersTakeTheArgumentsThatWeLack(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.SQLite, "", nil)
	const query = "SELECT doc @? $1, regexp_match(name, $2), to_char(price, $3) FROM item i JOIN sale s ON s.item_id = i.id WHERE s.id = 1"
	args := []any{"$.keyvalue()", "(?<=a)x", "9.9EEEE"}
	s.Live().ExpectSame(t, s.judge.Query(t, query, args...), query, args...)
}

func TestSubqueryCannotWriteUnderAWellKnownName(t *testing.T) {
	t.Parallel()
	functions := map[*harness.Kind]string{
		harness.Postgres: "CREATE FUNCTION family(n integer) RETURNS integer LANGUAGE sql AS 'INSERT INTO calls VALUES (n) RETURNING n'",
		harness.MySQL:    "CREATE FUNCTION family(n integer) RETURNS integer DETERMINISTIC MODIFIES SQL DATA BEGIN INSERT INTO calls VALUES (n); RETURN n; END",
	}
	unread := map[*harness.Kind]string{harness.Postgres: "ONLY item", harness.MySQL: "item WHERE _latin1'a' = 'a'"}
	harness.ForKinds(t, []*harness.Kind{harness.Postgres, harness.MySQL}, func(t *testing.T, kind *harness.Kind) {
		s := escapeSite(t, kind, "", "CREATE TABLE calls (n integer)", functions[kind])
		s.Refuses(t, "SELECT x.n FROM sale s, (SELECT family(id) AS n FROM "+unread[kind]+") x", "(?i)read.only")
		s.Expect(t, "SELECT count(*) FROM calls", "0")
	})
}

func TestSubqueryKeepsMySQLsTypesAndSigns(t *testing.T) {
	t.Parallel()
	s := escapeSite(t, harness.MySQL, "")
	for _, c := range []harness.Client{s.own.Direct(), s.judge} {
		c.ExecAll(t, "CREATE TABLE flag (id integer, b bit(8))", "INSERT INTO flag VALUES (1, 65)", "CREATE TABLE wide (b bit(16))")
	}
	const from = " FROM sale s JOIN (SELECT id, _latin1'a' z, "
	same := func(query string, args ...any) { s.ExpectSame(t, s.judge.Query(t, query, args...), query, args...) }
	same("SELECT o.b, o.b + 0" + from + "b FROM flag) o ON o.id = s.id")
	same("SELECT o.n"+from+"5--? AS n FROM flag) o ON o.id = s.id", 1)
	s.Refuses(t, "SELECT o.b"+from+"flag.b FROM flag, wide) o ON o.id = s.id", "width of a result that is a BIT")

	s.own.Direct().SkipUnlessMariaDB(t)
	for _, document := range []string{"doc", "json_object('a', id)"} {
		rest := from + document + " AS j FROM item) o ON o.id = s.id WHERE s.id = 1"
		same("SELECT json_array(o.j)" + rest)
		s.Refuses(t, "SELECT json_array(o.j, s.id)"+rest, "may be MariaDB's JSON")
	}
}

func TestQuestionMarkBetweenColumnsPointsToItsFunction(t *testing.T) {
	t.Parallel()
	s := escapeSite(t, harness.Postgres, "")
	const from = " FROM item i JOIN sale s ON s.item_id = i.id"
	s.Refuses(t, "SELECT doc ? region"+from, "takes 1 arguments.*jsonb_exists")
	s.Refuses(t, "SELECT doc -> 'c' ? s.region"+from, "takes 1 arguments.*jsonb_exists")
	s.Refuses(t, "SELECT doc"+from+" LIMIT ?", "but got 0$")
}
