package session

import (
	"database/sql"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

func TestSessionStateStaysWithItsConnection(t *testing.T) {
	t.Parallel()
	statements := map[*harness.Kind]struct{ set, get, lock, tryLock string }{
		harness.Postgres: {"SET app.n = 7", "SELECT count(*) WHERE current_setting('app.n', true) = '7'",
			"SELECT pg_advisory_lock(1)", "SELECT pg_try_advisory_lock(1)::int"},
		harness.MySQL: {"SET @n = 7", "SELECT @n <=> 7", "SELECT get_lock(database(), 0)", "SELECT get_lock(database(), 0)"},
	}
	const favourites = "SELECT p.name, f.price, f.tag FROM favourite f JOIN home.parent p ON p.id = f.id"
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f, s := fixture.NewHomeFamily(t, k, ""), statements[k]
		conn, own := f.Conn(t)
		own.ExecAll(t, s.set, s.lock, "CREATE TEMPORARY TABLE favourite (id integer, price decimal(5,2), tag varchar(3))",
			"INSERT INTO favourite VALUES (2, 1.5, 'x')")
		expectNone := func() {
			t.Helper()
			f.Expect(t, s.get, "0")
			f.Refuses(t, "SELECT id FROM favourite", "favourite")
		}
		expectNone()
		f.Expect(t, s.tryLock, "0")
		own.Expect(t, s.get, "1")
		own.Expect(t, "SELECT id FROM favourite", "2")
		own.Expect(t, favourites, "bob|1.50|x")
		// It hides a table whose id is unique.
		own.ExecAll(t, "CREATE TEMPORARY TABLE child (pid integer, id varchar(3))", "INSERT INTO child VALUES (1, 'a'), (1, 'a')")
		own.Expect(t, fixture.ChildIDs, "a", "a")
		f.Expect(t, fixture.ChildIDs, "10", "20")

		tx, err := conn.BeginTx(t.Context(), nil)
		harness.Check(t, err)
		harness.Client{On: tx}.Expect(t, s.get, "1")
		harness.Check(t, tx.Commit())
		own.Expect(t, s.get, "1")

		harness.Check(t, conn.Close())
		f.DB.SetMaxOpenConns(1)
		expectNone()
		f.Await(t, s.tryLock, "1")

		tx, inside := f.Begin(t)
		inside.Exec(t, s.set)
		harness.Check(t, tx.Commit())
		expectNone()
		f.Exec(t, s.set)
		expectNone()
	})
}

func TestSettingsHoldForPlannedQueries(t *testing.T) {
	t.Parallel()
	const query = "SELECT c.id FROM home.parent p JOIN child c ON c.pid = p.id"
	f := fixture.NewHomeFamily(t, harness.Postgres, "")
	f.Away.Exec(t, "CREATE SCHEMA other", "CREATE TABLE other.child AS SELECT 77 AS id, 1 AS pid")
	f.Expect(t, query, "10", "20")
	_, own := f.Conn(t)
	own.Exec(t, "SET search_path = other")
	tx, inside := f.Begin(t)
	inside.Exec(t, "SET LOCAL search_path = other")
	own.Expect(t, query, "77")
	inside.Expect(t, query, "77")
	harness.Check(t, tx.Commit())
	f.Expect(t, query, "10", "20")
}

func TestLastInsertIsRecalledOnItsConnection(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		auto, recall := "serial", "SELECT lastval()"
		if k == harness.MySQL {
			auto, recall = "integer AUTO_INCREMENT", "SELECT LAST_INSERT_ID()"
		}
		// The insert does not go to the default member.
		f := fixture.NewFamily(t, k, "mediator.dialect="+k.Name)
		f.Away.Exec(t, "CREATE TABLE ticket (id "+auto+" PRIMARY KEY, n integer)")
		const insert = "INSERT INTO away.ticket (n) VALUES (0)"
		_, own := f.Conn(t)
		own.Exec(t, insert)
		f.Exec(t, insert)
		own.Expect(t, fixture.ChildIDs, "10", "20")
		own.Expect(t, recall, "1")
		_, inside := f.Begin(t)
		inside.Exec(t, insert)
		inside.Expect(t, recall, "3")
		f.Verbatim("away").Refuses(t, recall, "one transaction")
	})
}

func TestClosedMemberConnectionsAreReplaced(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		away, wire := f.Away.Proxied(t)
		m := harness.Open(t, "mediator.default=away; mediator.dialect="+k.Name, f.Home, away)
		hangUp := func() {
			m.Expect(t, fixture.ChildIDs+" WHERE c.id = 10", "10")
			wire.Cut()
			wire.Resume()
		}
		hangUp()
		m.Exec(t, fixture.AddChild(1))
		hangUp()
		m.Expect(t, fixture.ChildIDs, "1", "10", "20")
		hangUp()
		tx, inside := m.Begin(t)
		inside.Exec(t, fixture.AddChild(2))

		// A transaction or a setting is never carried on without its connection.
		hangUp()
		inside.Refuses(t, fixture.AddChild(3), "away")
		inside.Refuses(t, fixture.AddChild(3), "aborted")
		harness.ExpectError(t, "commit", tx.Commit(), "rolled back")
		conn, own := m.Conn(t)
		own.Exec(t, "CREATE TEMPORARY TABLE scratch (id integer)")
		hangUp()
		own.Refuses(t, fixture.AddChild(4), "away")
		own.Refuses(t, fixture.AddChild(4), "away")
		harness.Check(t, conn.Close())
		m.Exec(t, fixture.AddChild(5))
		f.Away.Direct().Expect(t, fixture.StoredIDs, "1", "5", "10", "20")
	})
}

func TestStateDoesNotCostABorrowedDatabaseInMemory(t *testing.T) {
	t.Parallel()
	handle, err := sql.Open("sqlite", ":memory:")
	harness.Check(t, err)
	defer handle.Close()
	handle.SetMaxOpenConns(1)
	connector, err := driver.NewConnector(driver.Config{Members: []driver.Member{{Name: "mem", DB: handle}}})
	harness.Check(t, err)
	m := harness.Adopt(t, sql.OpenDB(connector))
	m.ExecAll(t, "CREATE TABLE t (id integer)", "INSERT INTO t VALUES (1)", "PRAGMA foreign_keys = ON")
	m.Expect(t, "SELECT id FROM t", "1")
}

func TestVerbatimStatementsToSQLiteAreToldApart(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, "")
	tx, inside := f.Begin(t)
	inside.Verbatim("away").Expect(t, fixture.StoredIDs, "10", "20")
	inside.Exec(t, "DELETE FROM home.parent WHERE id = 2")
	harness.Check(t, tx.Commit())

	conn, own := f.Conn(t)
	own.Verbatim("away").ExecAll(t, "PRAGMA query_only = 1", "BEGIN")
	own.Refuses(t, fixture.AddChild(1), "readonly")
	harness.Check(t, conn.Close())
	f.Exec(t, fixture.AddChild(2))
	f.Away.Direct().Expect(t, fixture.StoredIDs, "2", "10", "20")
}

func TestSessionSetsTheModesOfItsTransactions(t *testing.T) {
	t.Parallel()
	lasting := map[*harness.Kind]string{harness.Postgres: "SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY", harness.MySQL: "SET SESSION TRANSACTION READ ONLY"}
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		const write = "DELETE FROM home.parent WHERE id = 9"
		f := fixture.NewHomeFamily(t, k, "")
		conn, own := f.Conn(t)
		if k == harness.MySQL {
			own.ExecAll(t, "SET TRANSACTION READ ONLY", "BEGIN")
			own.Refuses(t, write, "read.only")
			own.ExecAll(t, "ROLLBACK", "BEGIN", write, "ROLLBACK")
		}
		own.ExecAll(t, lasting[k], "BEGIN", "COMMIT", "BEGIN")
		own.Refuses(t, write, "read.only")
		harness.Check(t, conn.Close())
		_, inside := f.Begin(t)
		inside.Exec(t, write)
	})
}

func TestFoundRowsFollowsItsQuery(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, harness.MySQLDialect)
	_, own := f.Conn(t)
	own.Expect(t, "SELECT SQL_CALC_FOUND_ROWS id FROM away.child ORDER BY id LIMIT 1", "10")
	f.Expect(t, "SELECT id FROM away.child WHERE id = 0")
	own.Expect(t, "SELECT FOUND_ROWS()", "2")
}

func TestWriteOfSeveralStepsKeepsTableLocks(t *testing.T) {
	t.Parallel()
	const rename = "UPDATE away.child SET name = (SELECT name FROM home.parent WHERE id = pid)"
	f := fixture.NewHomeFamily(t, harness.MySQL, "")
	_, own := f.Conn(t)
	own.Exec(t, "LOCK TABLES away.child WRITE")
	own.Refuses(t, rename, "LOCK TABLES")
	own.ExecAll(t, "UNLOCK TABLES", rename)
	f.Expect(t, "SELECT name FROM away.child", "ann", "bob")
}
