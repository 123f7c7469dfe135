//go:build linux

package soak

import (
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// These tests change settings of a whole server, and so need their own.

const (
	settingsJoin  = "m.t JOIN side.one ON one.k = t.n"
	settingsIndex = "CREATE JOIN INDEX i ON " + settingsJoin + " INCLUDE (*)"
)

func skipWithoutServers(t *testing.T) {
	if *duration < 0 {
		t.Skip("it starts a server of its own; make test and make soak run it")
	}
}

// mediate opens a mediator over a member m with 3 rows in t, which all join side.one.
func mediate(t *testing.T, dsn, options string) *sql.DB {
	db := open(t, "mediator", "m="+dsn+"; side=sqlite:"+filepath.Join(t.TempDir(), "side.db")+"; "+options, 1)
	harness.Check(t, execAll(db, "CREATE TABLE side.one (k integer PRIMARY KEY)", "INSERT INTO side.one VALUES (1)"))
	return db
}

func fillForSettings(t *testing.T, m *member) {
	harness.Check(t, execAll(m.db, "CREATE TABLE t (id int PRIMARY KEY, n int, s varchar(9), d date)",
		"INSERT INTO t VALUES (1, 1, 'José', '2023-01-01'), (2, 1, 'José', '2023-01-01'), (3, 1, 'José', '2023-01-01')"))
}

func expectRows(t *testing.T, db *sql.DB, query string, want ...string) {
	t.Helper()
	if got, err := textRows(t.Context(), db, query); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s\ngot %q, error %v; want %q", query, got, err, want)
	}
}

func expectRefusal(t *testing.T, db *sql.DB, statement, pattern string) {
	t.Helper()
	if err := execAll(db, statement); err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Errorf("%s\ngot %v, want an error matching %q", statement, err, pattern)
	}
}

func TestMySQLServerWithHostileSettings(t *testing.T) {
	skipWithoutServers(t)
	m := newMySQL(t)
	s := m.server
	harness.Check(t, execAll(s.admin, m.flush...))
	s.kill()
	// init_connect and read_only spare an administrator.
	harness.Check(t, os.WriteFile(s.path("init.sql"), []byte("CREATE USER IF NOT EXISTS plain@'127.0.0.1' IDENTIFIED BY '"+s.password+"';\n"+
		"GRANT ALL ON soak.* TO plain@'127.0.0.1';\n"), 0o644))
	s.command = append(s.command, "--log-bin=binlog", "--server-id=1", "--log-bin-trust-function-creators=1")
	harness.Check(t, s.start())
	m.forgetConnections()
	harness.Check(t, execAll(s.admin, "CREATE DATABASE IF NOT EXISTS soak"))
	fillForSettings(t, m)
	plain := (&url.URL{Scheme: "mysql", User: url.UserPassword("plain", s.password), Host: s.address(), Path: "/soak"}).String()

	for global, want := range map[[2]string]string{
		{"read_only = 1", "read_only = 0"}:                         "primary, with read_only",
		{"binlog_format = 'STATEMENT'", "binlog_format = 'MIXED'"}: "binlog_format = ROW or MIXED",
	} {
		harness.Check(t, execAll(s.admin, "SET GLOBAL "+global[0]))
		db := mediate(t, plain, "")
		expectRefusal(t, db, settingsIndex, want)
		expectRows(t, db, "SELECT count(*) FROM "+settingsJoin, "3")
		harness.Check(t, expectNone(m.db, "SHOW TRIGGERS"))
		harness.Check(t, execAll(s.admin, "SET GLOBAL "+global[1]))
	}

	harness.Check(t, execAll(s.admin, "SET GLOBAL TRANSACTION ISOLATION LEVEL READ UNCOMMITTED"))
	for _, global := range []string{
		"sql_safe_updates = 1", "max_prepared_stmt_count = 0", "completion_type = 'CHAIN'", "sql_auto_is_null = 1", "max_error_count = 0",
		"div_precision_increment = 9", "lc_time_names = 'de_DE'", "default_week_format = 3", "group_concat_max_len = 4",
		"init_connect = 'SET autocommit = 0; SET NAMES latin1; SET timestamp = 1000000000; SET sql_select_limit = 2'",
	} {
		harness.Check(t, execAll(s.admin, "SET GLOBAL "+global))
	}
	db := mediate(t, plain, "mediator.dialect=mysql; mediator.retention=100ms")
	harness.Check(t, execAll(db, settingsIndex, "UPDATE m.t SET s = 'Josè' WHERE id > 0 AND n IN (SELECT k FROM side.one)", "INSERT INTO m.t SELECT 4, n, s, d FROM m.t WHERE id = 1"))
	expectRows(t, m.db, "SELECT count(*) FROM t WHERE HEX(s) = '4A6F73C3A8'", "4")
	uncommitted, err := m.db.Begin()
	harness.Check(t, err)
	defer uncommitted.Rollback()
	_, err = uncommitted.Exec("INSERT INTO t (id, n) VALUES (5, 1)")
	harness.Check(t, err)
	const all = "SELECT CONCAT_WS(' ', t.s, t.n / 3, DAYNAME(t.d), WEEK(t.d), t.d < CURDATE()) FROM "
	want := slices.Repeat([]string{"Josè 0.3333 Sunday 1 1"}, 4)
	expectRows(t, db, all+"m.t", want...)
	harness.Check(t, execAll(db, "CREATE SNAPSHOT OF m", "CREATE SNAPSHOT OF side"))
	for _, plan := range []string{"live", "index", "snapshot"} {
		expectRows(t, db, all+settingsJoin+" USING plan = "+plan, want...)
	}
	expectRows(t, db, "SELECT GROUP_CONCAT(s) FROM m.t", strings.Repeat("Josè,", 3)+"Josè")
	harness.Check(t, uncommitted.Rollback())
	harness.Check(t, eventually(func() error { return expectNone(m.db, "SELECT id FROM _mediator_log") }))
	harness.Check(t, execAll(db, "DROP JOIN INDEX i"))
	harness.Check(t, expectNone(m.db, "SHOW TRIGGERS"))
}

func TestIndexOnAStandbyIsRefused(t *testing.T) {
	skipWithoutServers(t)
	m := newPostgres(t)
	s := m.server
	fillForSettings(t, m)
	harness.Check(t, execAll(m.db, "CHECKPOINT"))
	s.kill()
	harness.Check(t, os.WriteFile(s.path("data/standby.signal"), nil, 0o644))
	harness.Check(t, s.start())
	db := mediate(t, m.url(s.address()), "")
	expectRefusal(t, db, settingsIndex, "standby.*connect to the primary")
	expectRows(t, db, "SELECT count(*) FROM "+settingsJoin, "3")
}
