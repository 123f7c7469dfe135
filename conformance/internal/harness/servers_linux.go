package harness

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/mediator/mediator/internal/testdb"
)

// StartPostgres starts a private PostgreSQL server, with settings such as
// "max_connections=20". The member's alias is "private".
func StartPostgres(t *testing.T, settings ...string) Member {
	return newPostgresFolder(t).servePostgres(t, "primary", settings...)
}

// StartStandby starts a private PostgreSQL server and a standby that follows it.
func StartStandby(t *testing.T) (primary, standby Member) {
	f := newPostgresFolder(t)
	settings := []string{"autovacuum=off", "wal_receiver_timeout=2s"}
	primary = f.servePostgres(t, "primary", settings...)
	f.run(t, postgresProgram(t, "pg_basebackup"), "-d", primary.URL, "-D", "standby", "-R", "-c", "fast", "--no-sync")
	return primary, f.servePostgres(t, "standby", settings...)
}

// StartMySQL starts a private MySQL or MariaDB server with one database, and with
// options such as "--lower-case-table-names=1". The member's alias is "private".
func StartMySQL(t *testing.T, database string, options ...string) Member {
	f := newServerFolder(t)
	f.initializeMySQL(t, "data", options...)
	return f.serveMySQL(t, "data", database, append(options, "--skip-log-bin")...)
}

// StartReplica starts a private MySQL or MariaDB server with the database d, and a
// replica that follows it.
func StartReplica(t *testing.T) (source, replica Member) {
	f := newServerFolder(t)
	f.initializeMySQL(t, "source")
	f.run(t, "cp", "-a", "source", "replica")
	source = f.serveMySQL(t, "source", "d", "--server-id=1", "--log-bin=log", "--sync-binlog=0")
	replica = f.serveMySQL(t, "replica", "d", "--server-id=2", "--log-bin=log", "--sync-binlog=0")
	link := fmt.Sprintf("SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %s, SOURCE_USER = 'admin', SOURCE_PASSWORD = '%s'", source.ParsedURL(t).Port(), f.password)
	if source.IsMariaDB(t) {
		replica.Exec(t, "CHANGE MASTER TO "+strings.ReplaceAll(link, "SOURCE", "MASTER"), "START REPLICA")
	} else {
		replica.Exec(t, "CHANGE REPLICATION SOURCE TO "+link+", GET_SOURCE_PUBLIC_KEY = 1", "START REPLICA")
	}
	return source, replica
}

// StartPgBouncer starts a PgBouncer on loopback and returns its address. The
// configuration must end in the section [pgbouncer], and serve m's database.
func StartPgBouncer(t *testing.T, m Member, configuration string) (address string) {
	f, port := newServerFolder(t), FreePort()
	address = "127.0.0.1:" + port
	file := f.write(t, "pgbouncer.ini", configuration+"\nlisten_addr = 127.0.0.1\nunix_socket_dir =\nlisten_port = "+port+"\n")
	url := m.at(t, address).URL
	probe := privateMember(t, Postgres, m.Name, url, url)
	f.serve(t, probe, syscall.SIGTERM, findProgram(t, "pgbouncer", "/usr/sbin/pgbouncer"), file)
	return address
}

// serverFolder holds the files of private servers. The servers and the folder end
// with the test.
type serverFolder struct {
	dir, password string
	owner         *syscall.Credential
}

func newServerFolder(t *testing.T) *serverFolder {
	if os.Getenv("MEDIATOR_TEST_POSTGRES") == "" {
		t.Skip("make test finds the servers' programs")
	}
	// TMPDIR may be closed to the servers' user, or too long for a socket's path.
	dir, err := os.MkdirTemp("/tmp", "mediator-private.")
	Check(t, err)
	t.Cleanup(func() { Check(t, os.RemoveAll(dir)) })
	f := &serverFolder{dir: dir, password: rand.Text()}
	if os.Getuid() == 0 { // PostgreSQL refuses to run as root.
		nobody, err := user.Lookup("nobody")
		Check(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		f.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		Check(t, os.Chown(dir, uid, gid))
	}
	return f
}

// command runs a program in a zone with summer time, which is neither the test's nor UTC.
func (f *serverFolder) command(words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = f.dir
	cmd.Env = append(os.Environ(), "LC_ALL=C", "TZ=America/New_York", "PATH="+filepath.Dir(words[0])+":"+os.Getenv("PATH"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: f.owner, Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (f *serverFolder) run(t *testing.T, words ...string) string {
	t.Helper()
	output, err := f.command(words...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", words[0], err, output)
	}
	return string(output)
}

func (f *serverFolder) write(t *testing.T, name, text string) (path string) {
	path = filepath.Join(f.dir, name)
	Check(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// serve starts a server, and waits until m reaches it.
func (f *serverFolder) serve(t *testing.T, m Member, end syscall.Signal, words ...string) {
	cmd := f.command(words...)
	Check(t, cmd.Start())
	t.Cleanup(func() {
		m.DB.Close()
		Check(t, cmd.Process.Signal(end))
		_ = cmd.Wait() // It ends by the signal.
	})
	Eventually(t, words[0], func() string {
		if err := m.DB.Ping(); err != nil {
			return err.Error()
		}
		return ""
	})
}

func privateMember(t *testing.T, k *Kind, database, url, dsn string) Member {
	return Member{Database: testdb.Database{URL: url, Name: database, DB: OpenDB(t, k.Name, dsn)}, Alias: "private", Kind: k}
}

func findProgram(t *testing.T, candidates ...string) string {
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("cannot find any of %q", candidates)
	return ""
}

// postgresProgram finds a program beside the initdb that scripts/with-servers uses.
func postgresProgram(t *testing.T, name string) string {
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // The pattern is sound.
	slices.Reverse(installed)
	candidates := append([]string{os.Getenv("MEDIATOR_TEST_PGBIN") + "/initdb", "initdb"}, installed...)
	initdb, err := filepath.EvalSymlinks(findProgram(t, candidates...))
	Check(t, err)
	return filepath.Join(filepath.Dir(initdb), name)
}

// newPostgresFolder returns a folder with the data directory "primary".
func newPostgresFolder(t *testing.T) *serverFolder {
	f := newServerFolder(t)
	f.run(t, postgresProgram(t, "initdb"), "-D", "primary", "-U", "admin", "--pwfile", f.write(t, "password", f.password),
		"-A", "scram-sha-256", "-E", "UTF8", "--no-sync")
	return f
}

func (f *serverFolder) servePostgres(t *testing.T, data string, settings ...string) Member {
	port := FreePort()
	words := []string{postgresProgram(t, "postgres"), "-D", data, "-h", "127.0.0.1", "-p", port}
	for _, setting := range append([]string{"unix_socket_directories=", "fsync=off", "shared_buffers=8MB"}, settings...) {
		words = append(words, "-c", setting)
	}
	url := "postgres://admin:" + f.password + "@127.0.0.1:" + port + "/postgres?sslmode=disable"
	m := privateMember(t, Postgres, "postgres", url, url)
	f.serve(t, m, syscall.SIGQUIT, words...)
	return m
}

func mysqlProgram(t *testing.T) string {
	return findProgram(t, os.Getenv("MEDIATOR_TEST_MYSQLD"), "mariadbd", "/usr/sbin/mariadbd", "mysqld")
}

// mysqlOptions keep a server small. Each server has its own folder for temporary
// files, since one that starts removes those that it finds.
func (f *serverFolder) mysqlOptions(t *testing.T, data string) []string {
	f.run(t, "mkdir", "-p", data+".tmp")
	path := filepath.Join(f.dir, data)
	return []string{"--no-defaults", "--datadir=" + path, "--tmpdir=" + path + ".tmp", "--innodb-buffer-pool-size=16M",
		"--innodb-flush-log-at-trx-commit=0", "--innodb-use-native-aio=0", "--skip-name-resolve"}
}

func (f *serverFolder) initializeMySQL(t *testing.T, data string, options ...string) {
	mysqld := mysqlProgram(t)
	options = append(f.mysqlOptions(t, data), options...)
	if strings.Contains(f.run(t, mysqld, "--version"), "MariaDB") {
		install := findProgram(t, filepath.Dir(mysqld)+"/mariadb-install-db", "mariadb-install-db")
		f.run(t, slices.Concat([]string{install}, options, []string{"--skip-test-db", "--innodb-log-file-size=8M"})...)
		return
	}
	f.run(t, slices.Concat([]string{mysqld}, options, []string{"--initialize-insecure"})...)
	// This file holds the server's UUID, which a copy of the data must not share.
	Check(t, os.Remove(filepath.Join(f.dir, data, "auto.cnf")))
}

func (f *serverFolder) serveMySQL(t *testing.T, data, database string, options ...string) Member {
	setup := f.write(t, data+".sql", fmt.Sprintf(`SET sql_log_bin = 0;
CREATE DATABASE %s;
CREATE USER admin@'127.0.0.1' IDENTIFIED BY '%s';
GRANT ALL ON *.* TO admin@'127.0.0.1' WITH GRANT OPTION;
`, database, f.password))
	port := FreePort()
	url := fmt.Sprintf("mysql://admin:%s@127.0.0.1:%s/%s", f.password, port, database)
	dsn := fmt.Sprintf("admin:%s@tcp(127.0.0.1:%s)/%s?parseTime=true", f.password, port, database)
	m := privateMember(t, MySQL, database, url, dsn)
	serving := []string{"--bind-address=127.0.0.1", "--port=" + port, "--socket=" + filepath.Join(f.dir, data+".sock"),
		"--init-file=" + setup, "--loose-mysqlx=OFF", "--loose-innodb-log-file-size=8M"}
	f.serve(t, m, syscall.SIGKILL, slices.Concat([]string{mysqlProgram(t)}, f.mysqlOptions(t, data), serving, options)...)
	return m
}
