package session

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

func over(t *testing.T, dialect string, members ...driver.Member) harness.Mediator {
	t.Helper()
	connector, err := driver.NewConnector(driver.Config{Dialect: dialect, Members: members})
	harness.Check(t, err)
	return harness.Adopt(t, sql.OpenDB(connector))
}

func TestASessionsZoneStaysItsOwn(t *testing.T) {
	t.Parallel()
	p := harness.NewMember(t, "p", harness.Postgres, "CREATE TABLE t (id int PRIMARY KEY, at timestamptz)", "INSERT INTO t VALUES (1, '2024-01-01 12:00+00')")
	o := fixture.NewOneRow(t)
	const alone, join = "SELECT t.at::text FROM p.t t", " JOIN o.one o ON o.id = t.id"
	for _, set := range []string{"SET TIME ZONE 'Pacific/Apia'", "DO $$BEGIN EXECUTE 'SET TIME ' || 'ZONE ''Pacific/Apia'''; END$$"} {
		m := harness.Open(t, "p.max_conns=4", p, o)
		conn, own := m.Conn(t)
		own.Verbatim("p").Exec(t, set)
		own.Expect(t, alone+join, "2024-01-02 01:00:00+13")
		harness.Check(t, conn.Close())
		m.Expect(t, alone+join, m.Query(t, alone).Rows...)

		// The pool's zone is known by now.
		_, own = m.Conn(t)
		own.Verbatim("p").Exec(t, "SET TIME ZONE 'Pacific/Apia'")
		own.Expect(t, alone+join, "2024-01-02 01:00:00+13")
	}
}

func TestZoneIsFoundThoughThePoolIsFull(t *testing.T) {
	t.Parallel()
	p := harness.NewMember(t, "p", harness.Postgres, "CREATE TABLE t (id int PRIMARY KEY, at timestamptz)", "INSERT INTO t SELECT g, now() FROM generate_series(1, 20000) g")
	pool := harness.OpenDB(t, "postgres", p.URL)
	pool.SetMaxOpenConns(1)
	m := over(t, "", driver.Member{Name: "p", DB: pool}, driver.Member{Name: "o", DSN: fixture.NewOneRow(t).URL})
	tx, inside := m.Begin(t)
	inside.Expect(t, "SELECT count(*) FROM p.t", "20000")
	waits, failure := pool.Stats().WaitCount, make(chan error, 1)
	go func() {
		_, err := m.Try(t.Context(), "SELECT t.at::date FROM p.t t LEFT JOIN o.one o ON o.id = t.id")
		failure <- err
	}()
	harness.Eventually(t, "the query", func() string {
		if pool.Stats().WaitCount == waits {
			return "it does not wait"
		}
		return ""
	})
	harness.Check(t, tx.Commit())
	harness.Check(t, <-failure)
}

func TestCallThatWroteNothingMakesNoPartialCommit(t *testing.T) {
	t.Parallel()
	p := harness.NewMember(t, "p", harness.Postgres, "CREATE TABLE t (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)", "INSERT INTO t VALUES (1)")
	b := harness.NewMember(t, "b", harness.Postgres, "CREATE TABLE u (id int)", "INSERT INTO u VALUES (1)",
		"CREATE FUNCTION reads() RETURNS int LANGUAGE sql AS 'SELECT 1'",
		"CREATE FUNCTION writes() RETURNS int LANGUAGE sql AS 'UPDATE u SET id = 2 RETURNING id'")
	m := harness.Open(t, "", p, b, fixture.NewOneRow(t))
	for _, c := range []struct {
		member, query string
		partial       bool
	}{{"", "SELECT reads() FROM b.u", false}, {"o", "SELECT typeof(id) FROM one", false}, {"", "SELECT writes() FROM b.u", true}} {
		tx, inside := m.BeginWith(t, sql.TxOptions{Isolation: sql.LevelSerializable})
		inside.Verbatim(c.member).Query(t, c.query)
		inside.Exec(t, "INSERT INTO p.t VALUES (1)")
		if err := tx.Commit(); harness.CodeOf(err, harness.Postgres) != "23505" || errors.Is(err, driver.ErrPartialCommit) != c.partial {
			t.Errorf("after %s: %v", c.query, err)
		}
	}
}

func TestFunctionCannotWriteOnceATransactionIsReadOnly(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.MySQL, "CREATE TABLE u (n int)", "INSERT INTO u VALUES (0)",
		"CREATE FUNCTION bump() RETURNS int DETERMINISTIC BEGIN UPDATE u SET n = n + 1; RETURN 1; END")
	tx, inside := harness.Open(t, "", harness.NewMember(t, "p", harness.Postgres), a).Begin(t)
	inside.ExecAll(t, "SELECT n FROM a.u", "SET TRANSACTION READ ONLY", "SELECT count(*) FROM a.u")
	inside.Verbatim("a").Refuses(t, "SELECT bump()", "read-only")
	harness.ExpectError(t, "the commit", tx.Commit(), "rolled back")
	a.Direct().Expect(t, "SELECT n FROM u", "0")
}

func TestLocalLimitsCostNoConnection(t *testing.T) {
	t.Parallel()
	m := harness.Open(t, "a.max_conns=1", harness.NewMember(t, "p", harness.Postgres), harness.NewMember(t, "a", harness.MySQL))
	const ask = "SELECT CONNECTION_ID(), @@time_zone, @@innodb_lock_wait_timeout, /*!50708 @@max_execution_time */ /*M! @@max_statement_time */"
	before := m.Verbatim("a").Query(t, ask).Rows
	_, own := m.Conn(t)
	for _, end := range []string{"COMMIT", "ROLLBACK"} {
		own.ExecAll(t, "BEGIN", "SET LOCAL statement_timeout = '50s'", "SET LOCAL lock_timeout = '7s'", "SET LOCAL TIME ZONE 3")
		own.Verbatim("a").Expect(t, "SELECT @@innodb_lock_wait_timeout", "7")
		own.Exec(t, end)
		m.Verbatim("a").Expect(t, ask, before...)
	}
}

func TestSessionMayAskForDirtyReads(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.MySQL, "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
	_, own := harness.Open(t, harness.MySQLDialect, a, fixture.NewOneRow(t)).Conn(t)
	own.Exec(t, "SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED")
	own.Expect(t, "SELECT count(*) FROM a.t JOIN o.one o ON o.id = t.id", "1")
}

func TestSessionDoesNotVouchForItsPool(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.MySQL, "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2), (3)")
	cfg := a.MySQLConfig(t)
	cfg.Params = map[string]string{"sql_select_limit": "2"}
	m := over(t, "mysql", driver.Member{Name: "a", DB: harness.OpenDB(t, "mysql", cfg.FormatDSN())}, driver.Member{Name: "o", DSN: fixture.NewOneRow(t).URL})
	_, own := m.Conn(t)
	own.Exec(t, "SET sql_select_limit = 18446744073709551615")
	own.Expect(t, "SELECT t.id FROM a.t LEFT JOIN o.one o ON o.id = t.id", "1", "2", "3")
	m.Refuses(t, "CREATE SNAPSHOT OF a", "sql_select_limit")
}

// wrapper hides a driver, as tracing libraries do.
type wrapper struct {
	inner sqldriver.Driver
	dsn   string
}

func (w wrapper) Open(dsn string) (sqldriver.Conn, error)         { return w.inner.Open(dsn) }
func (w wrapper) Connect(context.Context) (sqldriver.Conn, error) { return w.Open(w.dsn) }
func (w wrapper) Driver() sqldriver.Driver                        { return w }

func TestWrappedDriversKeepTheirArguments(t *testing.T) {
	t.Parallel()
	p := harness.NewMember(t, "p", harness.Postgres, "CREATE TABLE t (code text)", "INSERT INTO t VALUES ('a'), ('b'), ('c')")
	for _, name := range []string{"postgres", "pgx"} {
		pool := sql.OpenDB(wrapper{harness.OpenDB(t, name, p.URL).Driver(), p.URL})
		t.Cleanup(func() { pool.Close() })
		m, codes := over(t, "", driver.Member{Name: "p", DB: pool, Dialect: "postgres"}), []string{"a", "b"}
		_, inside := m.Begin(t)
		inside.ExpectWith(t, "SELECT count(*) FROM p.t WHERE code = ANY($1)", []any{codes}, "2")
		m.ExpectWith(t, "SELECT $1::jsonb ->> 'k'", []any{map[string]int{"k": 1}}, "1")
		if name == "pgx" {
			_, err := m.TryExec(t.Context(), "DELETE FROM p.t WHERE code NOT IN ($1)", codes)
			harness.ExpectError(t, "a list for one value", err, "encode")
		}
	}
	p.Direct().Expect(t, "SELECT count(*) FROM t", "3")
}

func TestUnlockReachesTheLockedMember(t *testing.T) {
	t.Parallel()
	_, own := harness.Open(t, harness.MySQLDialect, harness.NewMember(t, "a", harness.MySQL), harness.NewMember(t, "b", harness.MySQL, "CREATE TABLE t (n int)", "CREATE TABLE u (n int)")).Conn(t)
	own.ExecAll(t, "LOCK TABLES b.t WRITE", "UNLOCK TABLES")
	own.Expect(t, "SELECT count(*) FROM b.u", "0")
}

func TestUpkeepThatCommitsIsReported(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.MySQL, "CREATE TABLE t (n int)")
	m := harness.Open(t, harness.MySQLDialect, a, fixture.NewOneRow(t))
	for _, verb := range []string{"ANALYZE", "CHECK", "OPTIMIZE"} {
		tx, inside := m.Begin(t)
		inside.ExecAll(t, "INSERT INTO a.t VALUES (1)", verb+" TABLE a.t", "INSERT INTO a.t VALUES (2)")
		harness.ExpectFinal(t, tx.Rollback(), driver.ErrPartialCommit, "partial rollback")
	}
	a.Direct().Expect(t, "SELECT n FROM t", "1", "1", "1")
}

func TestNoMemberCountsAPlannedStatement(t *testing.T) {
	t.Parallel()
	_, own := harness.Open(t, harness.MySQLDialect, harness.NewMember(t, "a", harness.MySQL, "CREATE TABLE t (n int)"), fixture.NewOneRow(t)).Conn(t)
	own.Exec(t, "INSERT INTO a.t SELECT id FROM o.one")
	own.Refuses(t, "SELECT ROW_COUNT()", "ROW_COUNT.*planned")
	own.Exec(t, "INSERT INTO a.t VALUES (1), (1)")
	own.Expect(t, "SELECT ROW_COUNT()", "2")
	own.Query(t, "SELECT n FROM a.t JOIN o.one ON id = n")
	own.Refuses(t, "SELECT FOUND_ROWS()", "FOUND_ROWS.*planned")
}
