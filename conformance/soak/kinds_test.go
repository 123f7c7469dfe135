//go:build linux

package soak

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/lib/pq"
	"modernc.org/sqlite"

	"github.com/mediator/mediator/conformance/internal/harness"
)

const replaceStamps = "ALTER TABLE items DROP COLUMN stamp, ADD COLUMN stamp BIGINT NOT NULL DEFAULT %[1]d"

func open(t *testing.T, driver, dsn string, idle int) *sql.DB {
	db, err := sql.Open(driver, dsn)
	harness.Check(t, err)
	db.SetMaxIdleConns(idle)
	t.Cleanup(func() { db.Close() })
	return db
}

func newPostgres(t *testing.T) *member {
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	slices.Reverse(installed)
	initdb, err := filepath.EvalSymlinks(findProgram(t, append([]string{os.Getenv("MEDIATOR_TEST_PGBIN")}, installed...), "initdb"))
	harness.Check(t, err)
	bin, s := filepath.Dir(initdb)+"/", newServer(t)
	harness.Check(t, os.WriteFile(s.path("password"), []byte(s.password), 0o644))
	_, err = s.tool("", initdb, "--pgdata=data", "--username=admin", "--pwfile=password", "--auth=password", "--encoding=UTF8", "--locale=C", "--no-sync")
	harness.Check(t, err)
	s.command = []string{bin + "postgres", "-D", "data", "-h", "127.0.0.1", "-p", s.port, "--unix_socket_directories=",
		"--fsync=off", "--synchronous_commit=off", "--wal_writer_delay=2s", "--shared_buffers=32MB", "--max_connections=200"}
	url := func(address, database string) string {
		return "postgres://admin:" + s.password + "@" + address + "/" + database + "?sslmode=disable"
	}
	const unlimited = "&statement_timeout=0"
	s.admin = open(t, "postgres", url(s.address(), "postgres")+unlimited, 0)
	harness.Check(t, s.start())
	harness.Check(t, execAll(s.admin, "CREATE DATABASE soak"))
	client := []string{"-h", "127.0.0.1", "-p", s.port, "-U", "admin", "-d", "soak"}
	return &member{
		name: "pg", server: s, db: open(t, "postgres", url(s.address(), "soak")+unlimited, lanes),
		url:    func(address string) string { return url(address, "soak") },
		prefix: "_mediator.", truncate: "TRUNCATE items", alter: replaceStamps,
		// A commit that drops a table is written at once.
		flush:       []string{"CREATE TABLE flushed (k INT)", "DROP TABLE flushed"},
		triggers:    `SELECT 'DROP TRIGGER IF EXISTS ' || tgname || ' ON items' FROM pg_trigger WHERE tgrelid = 'items'::regclass`,
		objects:     `SELECT nspname FROM pg_namespace WHERE nspname = '_mediator' UNION ALL SELECT tgname FROM pg_trigger`,
		connections: `SELECT query FROM pg_stat_activity WHERE datname = 'soak' AND backend_type = 'client backend'`,
		dump:        func() (string, error) { return s.tool("", append([]string{bin + "pg_dump"}, client...)...) },
		limitStatements: func(d time.Duration) []string {
			return []string{fmt.Sprint("ALTER SYSTEM SET statement_timeout = ", d.Milliseconds()), "SELECT pg_reload_conf()"}
		},
		load: func(dump string) error {
			if err := execAll(s.admin, "DROP DATABASE soak WITH (FORCE)", "CREATE DATABASE soak"); err != nil {
				return err
			}
			_, err := s.tool(dump, append([]string{bin + "psql", "-X", "-v", "ON_ERROR_STOP=1"}, client...)...)
			return err
		},
	}
}

func newMySQL(t *testing.T) *member {
	mysqld, s := os.Getenv("MEDIATOR_TEST_MYSQLD"), newServer(t)
	if mysqld == "" {
		mysqld = findProgram(t, []string{"/usr/sbin", "/usr/libexec"}, "mariadbd", "mysqld")
	}
	near := []string{filepath.Dir(mysqld), filepath.Join(filepath.Dir(mysqld), "../bin")}
	version, err := s.tool("", mysqld, "--version")
	harness.Check(t, err)
	options := []string{"--no-defaults", "--datadir=" + s.path("data"), "--tmpdir=" + s.dir, "--innodb-buffer-pool-size=64M",
		"--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0", "--innodb-use-native-aio=0", "--skip-name-resolve"}
	timeout, unit := "max_execution_time", time.Millisecond
	if strings.Contains(version, "MariaDB") {
		timeout, unit = "max_statement_time", time.Second
		_, err = s.tool("", slices.Concat([]string{findProgram(t, near, "mariadb-install-db")}, options, []string{"--skip-test-db"})...)
	} else {
		options = append(options, "--mysqlx=OFF", "--performance-schema=OFF")
		_, err = s.tool("", slices.Concat([]string{mysqld}, options, []string{"--initialize-insecure"})...)
	}
	harness.Check(t, err)
	harness.Check(t, os.WriteFile(s.path("init.sql"), []byte("CREATE USER IF NOT EXISTS 'admin'@'127.0.0.1' IDENTIFIED BY '"+s.password+"';\n"+
		"GRANT ALL ON *.* TO 'admin'@'127.0.0.1';\n"), 0o644))
	s.command = slices.Concat([]string{mysqld}, options, []string{"--bind-address=127.0.0.1", "--port=" + s.port, "--socket=" + s.path("socket"),
		"--pid-file=" + s.path("pid"), "--init-file=" + s.path("init.sql"), "--skip-log-bin", "--character-set-server=utf8mb4"})
	dsn := "admin:" + s.password + "@tcp(" + s.address() + ")/"
	unlimited := "?" + timeout + "=0"
	s.admin = open(t, "mysql", dsn+unlimited, 0)
	harness.Check(t, s.start())
	harness.Check(t, execAll(s.admin, "CREATE DATABASE soak"))
	client := []string{"--no-defaults", "-h", "127.0.0.1", "-P", s.port, "-u", "admin", "soak"}
	dumper, loader := findProgram(t, near, "mariadb-dump", "mysqldump"), findProgram(t, near, "mariadb", "mysql")
	return &member{
		name: "my", server: s, db: open(t, "mysql", dsn+"soak"+unlimited, lanes),
		url:    func(address string) string { return "mysql://admin:" + s.password + "@" + address + "/soak" },
		prefix: "_mediator_", truncate: "TRUNCATE items", alter: replaceStamps, flush: []string{"FLUSH ENGINE LOGS"},
		triggers: `SELECT CONCAT('DROP TRIGGER IF EXISTS ', trigger_name) FROM information_schema.triggers
			WHERE trigger_schema = 'soak' AND event_object_table = 'items'`,
		objects: `SELECT table_name FROM information_schema.tables WHERE table_schema = 'soak' AND table_name NOT IN ('heads', 'items')
			UNION ALL SELECT trigger_name FROM information_schema.triggers WHERE trigger_schema = 'soak'
			UNION ALL SELECT routine_name FROM information_schema.routines WHERE routine_schema = 'soak'`,
		connections: `SELECT command FROM information_schema.processlist WHERE db = 'soak'`,
		dump: func() (string, error) {
			return s.tool("", slices.Concat([]string{dumper}, client, []string{"--single-transaction", "--routines"})...)
		},
		plainDump: func() (string, error) { return s.tool("", append([]string{dumper}, client...)...) },
		limitStatements: func(d time.Duration) []string {
			return []string{fmt.Sprintf("SET GLOBAL %s = %g", timeout, float64(d)/float64(unit))}
		},
		load: func(dump string) error {
			_, err := s.tool("DROP DATABASE soak; CREATE DATABASE soak; USE soak;\n"+dump, append([]string{loader}, client...)...)
			return err
		},
	}
}

// newSQLite's dump is the path of a copy.
func newSQLite(t *testing.T) *member {
	path := filepath.Join(t.TempDir(), "member.db")
	const pragmas = "?_pragma=busy_timeout(30000)&_pragma=synchronous(off)"
	db := open(t, "sqlite", path+pragmas+"&_txlock=immediate", lanes)
	harness.Check(t, execAll(db, "PRAGMA journal_mode = WAL"))
	return &member{
		name: "lite", db: db, url: func(string) string { return "sqlite:" + path + pragmas },
		prefix: "_mediator_", truncate: "DELETE FROM items",
		alter:    "ALTER TABLE items RENAME COLUMN stamp TO stamp%[1]d; ALTER TABLE items ADD COLUMN stamp BIGINT NOT NULL DEFAULT %[1]d",
		triggers: `SELECT 'DROP TRIGGER IF EXISTS ' || name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'items'`,
		objects:  `SELECT name FROM sqlite_master WHERE name GLOB '_mediator*'`,
		dump:     func() (string, error) { return path + ".dump", copySQLite(db, copier.NewBackup, path+".dump") },
		load:     func(dump string) error { return copySQLite(db, copier.NewRestore, dump) },
	}
}

type copier interface {
	NewBackup(path string) (*sqlite.Backup, error)
	NewRestore(path string) (*sqlite.Backup, error)
}

func copySQLite(db *sql.DB, begin func(copier, string) (*sqlite.Backup, error), path string) error {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error {
		backup, err := begin(raw.(copier), path)
		if err != nil {
			return err
		}
		_, err = backup.Step(-1)
		return errors.Join(err, backup.Finish())
	})
}
