package api

import (
	"bytes"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

const readOnlyOn, blamesReadOnly = "mediator.readonly=on", `mediator\.readonly`

// newMemberWithWritingRoutines creates a member with functions, views and procedures that
// write.
func newMemberWithWritingRoutines(t *testing.T, k *harness.Kind) harness.Member {
	m := harness.NewMember(t, "away", k, "CREATE TABLE item (id integer PRIMARY KEY)", "INSERT INTO item VALUES (1), (2)",
		"CREATE VIEW calm AS SELECT id FROM item")
	switch k {
	case harness.Postgres:
		m.Exec(t, "CREATE SEQUENCE numbers",
			"CREATE FUNCTION bump(n integer) RETURNS integer LANGUAGE sql AS 'INSERT INTO item SELECT max(id) + 1 FROM item RETURNING id'",
			"CREATE PROCEDURE wipe() LANGUAGE sql AS 'DELETE FROM item'",
			"CREATE VIEW restless AS SELECT id, nextval('numbers') AS n FROM item")
	case harness.MySQL:
		m.Exec(t, "CREATE TABLE trace (id integer) ENGINE = MyISAM",
			"CREATE FUNCTION bump(n integer) RETURNS integer DETERMINISTIC BEGIN INSERT INTO trace VALUES (1); RETURN 1; END",
			"CREATE PROCEDURE wipe() BEGIN COMMIT; DELETE FROM item; END",
			"CREATE VIEW restless AS SELECT id, bump(1) AS n FROM item")
	}
	return m
}

func expectNothingWritten(t *testing.T, m harness.Member) {
	t.Helper()
	m.Direct().Expect(t, "SELECT id FROM item", "1", "2")
	switch m.Kind {
	case harness.Postgres:
		m.Direct().Expect(t, "SELECT count(*) FROM numbers WHERE is_called", "0")
		m.Direct().Expect(t, "SELECT count(*) FROM pg_largeobject_metadata", "0")
	case harness.MySQL:
		m.Direct().Expect(t, "SELECT count(*) FROM trace", "0")
	}
}

var (
	plainWrites = []string{
		"INSERT INTO item VALUES (3)", "UPDATE item SET id = id + 10", "DELETE FROM item", "DROP TABLE item", "CREATE TABLE more (id integer)",
		"SELECT 1; DELETE FROM item", "BEGIN; DELETE FROM item; COMMIT", "START TRANSACTION READ WRITE", "SET TRANSACTION READ WRITE",
		"ANALYZE item", "CALL wipe()", "SELECT id FROM item FOR UPDATE",
	}
	hiddenWrites = map[*harness.Kind][]string{
		harness.Postgres: {
			"SELECT bump(1)", "SELECT nextval('numbers')", "SELECT n FROM restless", "SELECT lo_create(0)", "select 1; select bump(1)",
			"BEGIN; SELECT 1; COMMIT; SELECT bump(1)", "SELECT * INTO more FROM item", "WITH d AS (DELETE FROM item RETURNING id) SELECT * FROM d",
			"EXPLAIN (ANALYZE) CREATE TABLE more AS SELECT 1", "EXPLAIN ANALYZE SELECT n FROM restless", "DO 'BEGIN DELETE FROM item; END'",
			"SET default_transaction_read_only = off", "RESET transaction_read_only", "SET SESSION CHARACTERISTICS AS TRANSACTION READ WRITE",
			"SELECT set_config('transaction_read_only', 'off', true)", "VACUUM",
		},
		harness.MySQL: {
			"SELECT bump(1)", "SELECT n FROM restless", "SET @n = bump(1)", "SET @n = (SELECT max(n) FROM restless)", "DO bump(1)",
			"SET SESSION transaction_read_only = 0", "SET SESSION TRANSACTION READ WRITE", "SELECT id FROM item INTO OUTFILE '/missing/item'",
			"PREPARE p FROM 'DELETE FROM item'", "LOCK TABLES item WRITE", "OPTIMIZE TABLE item",
		},
		harness.SQLite: {"PRAGMA user_version = 7", "PRAGMA main.user_version(7)", "PRAGMA optimize", "VACUUM", "ATTACH ':memory:' AS more", "REINDEX"},
	}
)

func TestReadOnlyRefusesEveryWrite(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		away, dialect := newMemberWithWritingRoutines(t, k), "postgres"
		home := harness.NewMember(t, "home", harness.SQLite, "CREATE TABLE one (id integer PRIMARY KEY)", "INSERT INTO one VALUES (1)")
		if k == harness.MySQL {
			dialect = "mysql"
		}
		away.DB.SetMaxOpenConns(1)
		connector, err := driver.NewConnector(driver.Config{
			Dialect: dialect, ReadOnly: true, Members: []driver.Member{{Name: "away", DB: away.DB}, {Name: "home", DSN: home.URL}},
		})
		harness.Check(t, err)
		owned, borrowed := harness.Open(t, readOnlyOn+"; mediator.dialect="+dialect, away, home), harness.Adopt(t, sql.OpenDB(connector))
		for name, m := range map[string]harness.Mediator{"owned": owned, "borrowed": borrowed} {
			t.Run(name, func(t *testing.T) { refusesEveryWrite(t, k, m) })
		}
		expectNothingWritten(t, away)
		// The borrowed pool's one connection is as it was.
		away.Exec(t, "INSERT INTO item VALUES (3)")
	})
}

func refusesEveryWrite(t *testing.T, k *harness.Kind, m harness.Mediator) {
	for _, statement := range append(hiddenWrites[k], plainWrites...) {
		m.Refuses(t, statement, blamesReadOnly)
		m.Verbatim("away").Refuses(t, statement, blamesReadOnly)
	}
	for _, statement := range []string{
		"INSERT INTO away.item SELECT id + 5 FROM home.one", "CREATE VIEW both_ AS SELECT i.id FROM away.item i, home.one o",
		"CREATE JOIN INDEX ix ON away.item i JOIN home.one o ON o.id = i.id", "CREATE SNAPSHOT OF away",
	} {
		m.Refuses(t, statement, blamesReadOnly)
	}
	prepared, err := m.DB.PrepareContext(t.Context(), "DELETE FROM item")
	harness.Check(t, err)
	defer prepared.Close()
	_, err = prepared.ExecContext(t.Context())
	harness.ExpectError(t, "a prepared write", err, blamesReadOnly)

	reads := func(c harness.Client) {
		t.Helper()
		c.Expect(t, "SELECT id FROM item", "1", "2")
		c.Expect(t, "SELECT c.id FROM away.calm c JOIN home.one o ON o.id = c.id", "1")
		c.Verbatim("away").Expect(t, "SELECT count(*) FROM item;", "2")
	}
	reads(m.Client)
	m.Exec(t, "BEGIN; SELECT id FROM item; COMMIT")
	m.Query(t, "EXPLAIN DELETE FROM item")
	if k == harness.SQLite {
		m.Verbatim("away").Query(t, "PRAGMA table_info(item)")
		return
	}
	const joined = "SELECT r.n FROM away.restless r JOIN home.one o ON o.id = r.id"
	for _, statement := range []string{joined, "SELECT bump(i.id) FROM away.item i JOIN home.one o ON o.id = i.id", "SELECT bump(1)"} {
		m.Refuses(t, statement, blamesReadOnly)
		tx, in := m.Begin(t)
		in.Refuses(t, statement, blamesReadOnly)
		harness.Check(t, tx.Rollback())
	}
	tx, in := m.Begin(t)
	reads(in)
	harness.Check(t, tx.Commit())

	// A connection with state is guarded too, and keeps its state.
	conn, err := m.DB.Conn(t.Context())
	harness.Check(t, err)
	defer conn.Close()
	own, set, get := harness.Client{On: conn}, "SELECT set_config('my.n', '7', false)", "SELECT current_setting('my.n')::integer"
	if k == harness.MySQL {
		set, get = "SET @n = (SELECT max(id) + 5 FROM item)", "SELECT @n"
	}
	own.Exec(t, set)
	own.Refuses(t, joined, blamesReadOnly)
	own.Refuses(t, "SELECT n FROM restless", blamesReadOnly)
	reads(own)
	own.Expect(t, get, "7")
}

func TestReadOnlyStopsALongResultEarly(t *testing.T) {
	t.Parallel()
	m := harness.Open(t, readOnlyOn+"; away.max_conns=1", harness.NewMember(t, "away", harness.Postgres))
	rows, err := m.DB.QueryContext(t.Context(), "SELECT generate_series(1, 1000000000)")
	harness.Check(t, err)
	if !rows.Next() {
		t.Fatal(rows.Err())
	}
	harness.Check(t, rows.Close())
	m.Expect(t, "SELECT 1", "1")
}

func TestReadOnlyCreatesNothing(t *testing.T) {
	t.Parallel()
	folder, server := t.TempDir(), harness.NewMember(t, "store", harness.Postgres)
	for _, store := range []string{filepath.Join(folder, "store.db"), server.URL} {
		db, err := sql.Open("mediator", "gone=sqlite:"+filepath.Join(folder, "gone.db")+"; mediator.store="+store+"; "+readOnlyOn)
		harness.Check(t, err)
		m := harness.Adopt(t, db)
		m.Expect(t, "SELECT count(*) FROM mediator.views", "0")
		m.Refuses(t, "CREATE TABLE gone.t (id integer)", blamesReadOnly)
		m.Refuses(t, "SELECT * FROM gone.t", "does not exist|unable to open")
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("it has created %v", left)
	}
	server.Direct().Expect(t, "SELECT count(*) FROM pg_namespace WHERE nspname = '_mediator_store'", "0")
}

const analystsJoin = "away.item i JOIN home.one o ON o.id = i.id"

// newAppWithFullStore opens a mediator that has put one of everything into its store.
func newAppWithFullStore(t *testing.T, store string) (app harness.Mediator, members []harness.Member) {
	members = []harness.Member{
		harness.NewMember(t, "away", harness.Postgres, "CREATE TABLE item (id integer PRIMARY KEY)", "INSERT INTO item VALUES (1), (2)"),
		harness.NewMember(t, "home", harness.SQLite, "CREATE TABLE one (id integer PRIMARY KEY)", "INSERT INTO one VALUES (1), (3)"),
	}
	app = harness.Open(t, "mediator.store="+store, members...)
	app.Exec(t, "CREATE JOIN INDEX ix ON "+analystsJoin)
	app.Exec(t, "CREATE VIEW pairs AS SELECT i.id FROM "+analystsJoin)
	app.Exec(t, "CREATE SNAPSHOT OF away WITH (history = on, every = '1h')")
	app.Exec(t, "CREATE SNAPSHOT OF home")
	return app, members
}

func analyse(t *testing.T, analyst harness.Mediator, away harness.Member) {
	away.Exec(t, "INSERT INTO item VALUES (3)")
	analyst.Live().Expect(t, "SELECT id FROM pairs", "1", "3")
	analyst.Expect(t, "SELECT id FROM pairs", "1", "3")
	analyst.Expect(t, "SELECT id FROM pairs USING plan = snapshot", "1")
	analyst.Expect(t, "SELECT count(*) FROM mediator.indexes WHERE name = 'ix' AND state = 'stopped' AND error LIKE '%mediator.readonly%'", "1")
	analyst.Expect(t, "SELECT count(*) FROM mediator.schedules", "1")
	for _, statement := range []string{
		"SELECT id FROM pairs USING plan = index", "SELECT id FROM pairs USING plan = snapshot AND max_age = '1ms'",
		"DROP JOIN INDEX ix", "REFRESH JOIN INDEX ix", "DROP VIEW pairs", "DROP SNAPSHOTS OF away", "DROP SNAPSHOT 1",
	} {
		analyst.Refuses(t, statement, blamesReadOnly)
	}
}

func TestReadOnlyNeedsOnlyToReadASharedStore(t *testing.T) {
	t.Parallel()
	server := harness.NewMember(t, "store", harness.Postgres)
	app, members := newAppWithFullStore(t, server.URL)
	account := server.Name + "_analyst"
	server.Exec(t, "CREATE USER "+account+" PASSWORD '"+harness.Password+"'")
	t.Cleanup(func() { server.Exec(t, "DROP OWNED BY "+account, "DROP ROLE "+account) })
	server.Exec(t, "GRANT USAGE ON SCHEMA _mediator_store TO "+account, "GRANT SELECT ON ALL TABLES IN SCHEMA _mediator_store TO "+account,
		"ALTER ROLE "+account+" SET default_transaction_read_only = on", "UPDATE _mediator_store.mediator_meta SET value = '1' WHERE name = 'format'")
	store := server.ParsedURL(t)
	store.User = url.UserPassword(account, harness.Password)
	analyst := harness.Open(t, readOnlyOn+"; mediator.store="+store.String(), members...)
	analyse(t, analyst, members[0])

	app.Exec(t, "CREATE JOIN INDEX later ON away.item i JOIN home.one o ON o.id = i.id WHERE i.id > 1")
	app.Exec(t, "CREATE VIEW newer AS SELECT o.id FROM "+analystsJoin)
	analyst.Expect(t, "SELECT id FROM newer", "1", "3")
	analyst.Expect(t, "SELECT count(*) FROM mediator.indexes WHERE state = 'stopped'", "2")
}

func TestReadOnlyLeavesAFileStoreAndCaptureAsTheyAre(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	path := filepath.Join(folder, "store.db")
	app, members := newAppWithFullStore(t, path)
	harness.Check(t, app.DB.Close())
	before, err := os.ReadFile(path)
	harness.Check(t, errors.Join(err, os.Chmod(path, 0o444), os.Chmod(folder, 0o555)))
	t.Cleanup(func() { harness.Check(t, os.Chmod(folder, 0o700)) })
	const leases = "SELECT l::text FROM _mediator.lease l"
	held := members[0].Direct().Query(t, leases)

	analyst := harness.Open(t, readOnlyOn+"; mediator.retention=100ms; mediator.store="+path, members...)
	analyse(t, analyst, members[0])
	harness.Check(t, analyst.DB.Close())
	command := harness.NewCommand("mediator.store="+path, members...)
	command.Expect(t, []string{"--readonly", "status"}, "ix")
	for _, args := range [][]string{{"capture", "remove", "--force", "--readonly"}, {"--readonly", "-c", "DROP JOIN INDEX ix"}} {
		_, err := command.Run(t, args...)
		harness.ExpectError(t, args[0], err, blamesReadOnly)
	}

	members[0].Direct().ExpectSame(t, held, leases)
	after, _ := os.ReadFile(path)
	if left, _ := os.ReadDir(folder); len(left) != 1 || !bytes.Equal(before, after) {
		t.Errorf("the store has changed, or has company: %v", left)
	}
}

func TestReadOnlySQLiteServesReadsAndSnapshots(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, "")
	away := f.Away
	away.URL = "sqlite:file:" + away.Name + "?mode=ro"
	db := harness.Open(t, "", f.Home, away)
	db.Live().Expect(t, fixture.ChildIDs, "10", "20")
	db.TakeSnapshot(t, "home")
	db.TakeSnapshot(t, "away")
	db.FromSnapshots().Expect(t, fixture.ChildIDs, "10", "20")
	for _, statement := range []string{"DELETE FROM away.child", fixture.FamilyIndex, "CREATE SNAPSHOT OF away WITH (history = on)"} {
		db.Refuses(t, statement, "member away", "read-?only")
	}
}
