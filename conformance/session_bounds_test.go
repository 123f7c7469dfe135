package conformance

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"testing"

	"github.com/mediator/mediator/driver"
)

func over(t *testing.T, dialect string, members ...driver.Member) mediator {
	t.Helper()
	connector, err := driver.NewConnector(driver.Config{Dialect: dialect, Members: members})
	check(t, err)
	return adopt(t, sql.OpenDB(connector))
}

func TestASessionsZoneStaysItsOwn(t *testing.T) {
	t.Parallel()
	p := newMember(t, "p", pg, "CREATE TABLE t (id int PRIMARY KEY, at timestamptz)", "INSERT INTO t VALUES (1, '2024-01-01 12:00+00')")
	o := justOne(t)
	const alone, join = "SELECT t.at::text FROM p.t t", " JOIN o.one o ON o.id = t.id"
	for _, set := range []string{"SET TIME ZONE 'Pacific/Apia'", "DO $$BEGIN EXECUTE 'SET TIME ' || 'ZONE ''Pacific/Apia'''; END$$"} {
		m := open(t, "p.max_conns=4", p, o)
		conn, own := m.conn(t)
		own.verbatim("p").exec(t, set)
		own.expect(t, alone+join, "2024-01-02 01:00:00+13")
		check(t, conn.Close())
		m.expect(t, alone+join, m.query(t, alone).rows...)

		// The pool's zone is known by now.
		_, own = m.conn(t)
		own.verbatim("p").exec(t, "SET TIME ZONE 'Pacific/Apia'")
		own.expect(t, alone+join, "2024-01-02 01:00:00+13")
	}
}

func TestZoneIsFoundThoughThePoolIsFull(t *testing.T) {
	t.Parallel()
	p := newMember(t, "p", pg, "CREATE TABLE t (id int PRIMARY KEY, at timestamptz)", "INSERT INTO t SELECT g, now() FROM generate_series(1, 20000) g")
	pool := handleOf(t, "postgres", p.URL)
	pool.SetMaxOpenConns(1)
	m := over(t, "", driver.Member{Name: "p", DB: pool}, driver.Member{Name: "o", DSN: justOne(t).URL})
	tx, inside := m.begin(t)
	inside.expect(t, "SELECT count(*) FROM p.t", "20000")
	waits, failure := pool.Stats().WaitCount, make(chan error, 1)
	go func() {
		_, err := m.try(t.Context(), "SELECT t.at::date FROM p.t t LEFT JOIN o.one o ON o.id = t.id")
		failure <- err
	}()
	eventually(t, "the query", func() string {
		if pool.Stats().WaitCount == waits {
			return "it does not wait"
		}
		return ""
	})
	check(t, tx.Commit())
	check(t, <-failure)
}

func TestCallThatWroteNothingMakesNoPartialCommit(t *testing.T) {
	t.Parallel()
	p := newMember(t, "p", pg, "CREATE TABLE t (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)", "INSERT INTO t VALUES (1)")
	b := newMember(t, "b", pg, "CREATE TABLE u (id int)", "INSERT INTO u VALUES (1)",
		"CREATE FUNCTION reads() RETURNS int LANGUAGE sql AS 'SELECT 1'",
		"CREATE FUNCTION writes() RETURNS int LANGUAGE sql AS 'UPDATE u SET id = 2 RETURNING id'")
	m := open(t, "", p, b, justOne(t))
	for _, c := range []struct {
		member, query string
		partial       bool
	}{{"", "SELECT reads() FROM b.u", false}, {"o", "SELECT typeof(id) FROM one", false}, {"", "SELECT writes() FROM b.u", true}} {
		tx, inside := m.beginWith(t, sql.TxOptions{Isolation: sql.LevelSerializable})
		inside.verbatim(c.member).query(t, c.query)
		inside.exec(t, "INSERT INTO p.t VALUES (1)")
		if err := tx.Commit(); codeOf(err, pg) != "23505" || errors.Is(err, driver.ErrPartialCommit) != c.partial {
			t.Errorf("after %s: %v", c.query, err)
		}
	}
}

func TestFunctionCannotWriteOnceATransactionIsReadOnly(t *testing.T) {
	t.Parallel()
	a := newMember(t, "a", my, "CREATE TABLE u (n int)", "INSERT INTO u VALUES (0)",
		"CREATE FUNCTION bump() RETURNS int DETERMINISTIC BEGIN UPDATE u SET n = n + 1; RETURN 1; END")
	tx, inside := open(t, "", newMember(t, "p", pg), a).begin(t)
	inside.execAll(t, "SELECT n FROM a.u", "SET TRANSACTION READ ONLY", "SELECT count(*) FROM a.u")
	inside.verbatim("a").refuses(t, "SELECT bump()", "read-only")
	expectError(t, "the commit", tx.Commit(), "rolled back")
	a.direct().expect(t, "SELECT n FROM u", "0")
}

func TestLocalLimitsCostNoConnection(t *testing.T) {
	t.Parallel()
	m := open(t, "a.max_conns=1", newMember(t, "p", pg), newMember(t, "a", my))
	const ask = "SELECT CONNECTION_ID(), @@time_zone, @@innodb_lock_wait_timeout, /*!50708 @@max_execution_time */ /*M! @@max_statement_time */"
	before := m.verbatim("a").query(t, ask).rows
	_, own := m.conn(t)
	for _, end := range []string{"COMMIT", "ROLLBACK"} {
		own.execAll(t, "BEGIN", "SET LOCAL statement_timeout = '50s'", "SET LOCAL lock_timeout = '7s'", "SET LOCAL TIME ZONE 3")
		own.verbatim("a").expect(t, "SELECT @@innodb_lock_wait_timeout", "7")
		own.exec(t, end)
		m.verbatim("a").expect(t, ask, before...)
	}
}

func TestSessionMayAskForDirtyReads(t *testing.T) {
	t.Parallel()
	a := newMember(t, "a", my, "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
	_, own := open(t, inMySQL, a, justOne(t)).conn(t)
	own.exec(t, "SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED")
	own.expect(t, "SELECT count(*) FROM a.t JOIN o.one o ON o.id = t.id", "1")
}

func TestSessionDoesNotVouchForItsPool(t *testing.T) {
	t.Parallel()
	a := newMember(t, "a", my, "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2), (3)")
	cfg := a.mysqlConfig(t)
	cfg.Params = map[string]string{"sql_select_limit": "2"}
	m := over(t, "mysql", driver.Member{Name: "a", DB: handleOf(t, "mysql", cfg.FormatDSN())}, driver.Member{Name: "o", DSN: justOne(t).URL})
	_, own := m.conn(t)
	own.exec(t, "SET sql_select_limit = 18446744073709551615")
	own.expect(t, "SELECT t.id FROM a.t LEFT JOIN o.one o ON o.id = t.id", "1", "2", "3")
	m.refuses(t, "CREATE SNAPSHOT OF a", "sql_select_limit")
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
	p := newMember(t, "p", pg, "CREATE TABLE t (code text)", "INSERT INTO t VALUES ('a'), ('b'), ('c')")
	for _, name := range []string{"postgres", "pgx"} {
		pool := sql.OpenDB(wrapper{handleOf(t, name, p.URL).Driver(), p.URL})
		t.Cleanup(func() { pool.Close() })
		m, codes := over(t, "", driver.Member{Name: "p", DB: pool, Dialect: "postgres"}), []string{"a", "b"}
		_, inside := m.begin(t)
		inside.expectWith(t, "SELECT count(*) FROM p.t WHERE code = ANY($1)", []any{codes}, "2")
		m.expectWith(t, "SELECT $1::jsonb ->> 'k'", []any{map[string]int{"k": 1}}, "1")
		if name == "pgx" {
			_, err := m.tryExec(t.Context(), "DELETE FROM p.t WHERE code NOT IN ($1)", codes)
			expectError(t, "a list for one value", err, "encode")
		}
	}
	p.direct().expect(t, "SELECT count(*) FROM t", "3")
}

func TestUnlockReachesTheLockedMember(t *testing.T) {
	t.Parallel()
	_, own := open(t, inMySQL, newMember(t, "a", my), newMember(t, "b", my, "CREATE TABLE t (n int)", "CREATE TABLE u (n int)")).conn(t)
	own.execAll(t, "LOCK TABLES b.t WRITE", "UNLOCK TABLES")
	own.expect(t, "SELECT count(*) FROM b.u", "0")
}

func TestUpkeepThatCommitsIsReported(t *testing.T) {
	t.Parallel()
	a := newMember(t, "a", my, "CREATE TABLE t (n int)")
	m := open(t, inMySQL, a, justOne(t))
	for _, verb := range []string{"ANALYZE", "CHECK", "OPTIMIZE"} {
		tx, inside := m.begin(t)
		inside.execAll(t, "INSERT INTO a.t VALUES (1)", verb+" TABLE a.t", "INSERT INTO a.t VALUES (2)")
		expectFinal(t, tx.Rollback(), driver.ErrPartialCommit, "partial rollback")
	}
	a.direct().expect(t, "SELECT n FROM t", "1", "1", "1")
}

func TestNoMemberCountsAPlannedStatement(t *testing.T) {
	t.Parallel()
	_, own := open(t, inMySQL, newMember(t, "a", my, "CREATE TABLE t (n int)"), justOne(t)).conn(t)
	own.exec(t, "INSERT INTO a.t SELECT id FROM o.one")
	own.refuses(t, "SELECT ROW_COUNT()", "ROW_COUNT.*planned")
	own.exec(t, "INSERT INTO a.t VALUES (1), (1)")
	own.expect(t, "SELECT ROW_COUNT()", "2")
	own.query(t, "SELECT n FROM a.t JOIN o.one ON id = n")
	own.refuses(t, "SELECT FOUND_ROWS()", "FOUND_ROWS.*planned")
}
