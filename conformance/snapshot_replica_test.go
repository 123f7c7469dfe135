//go:build linux

package conformance

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/testdb"
)

// serverPair is a folder for a primary and its replica, which end with the test.
type serverPair struct {
	dir, password string
	owner         *syscall.Credential
}

func newServerPair(t *testing.T) *serverPair {
	if os.Getenv("MEDIATOR_TEST_POSTGRES") == "" {
		t.Skip("make test finds the servers' programs")
	}
	// TMPDIR may be closed to the servers' user, or too long for a socket's path.
	dir, err := os.MkdirTemp("/tmp", "mediator-pair.")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	p := &serverPair{dir: dir, password: rand.Text()}
	if os.Getuid() == 0 { // PostgreSQL refuses to run as root.
		nobody, err := user.Lookup("nobody")
		check(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		check(t, os.Chown(dir, uid, gid))
	}
	return p
}

func (p *serverPair) command(words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "LC_ALL=C", "TZ=America/New_York", "PATH="+filepath.Dir(words[0])+":"+os.Getenv("PATH"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.owner, Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (p *serverPair) run(t *testing.T, words ...string) string {
	t.Helper()
	output, err := p.command(words...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", words[0], err, output)
	}
	return string(output)
}

func (p *serverPair) write(t *testing.T, name, text string) string {
	check(t, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644))
	return filepath.Join(p.dir, name)
}

// serve starts a server, and waits until m reaches it.
func (p *serverPair) serve(t *testing.T, m member, end syscall.Signal, words ...string) {
	cmd := p.command(words...)
	check(t, cmd.Start())
	t.Cleanup(func() {
		m.DB.Close()
		check(t, cmd.Process.Signal(end))
		_ = cmd.Wait() // It ends by the signal.
	})
	eventually(t, words[0], func() string {
		if err := m.DB.Ping(); err != nil {
			return err.Error()
		}
		return ""
	})
}

func unusedPort(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer l.Close()
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
}

func serverProgram(t *testing.T, candidates ...string) string {
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("cannot find any of %q", candidates)
	return ""
}

func reachServer(t *testing.T, k *kind, url, dsn string) member {
	db, err := sql.Open(k.name, dsn)
	check(t, err)
	return member{Database: testdb.Database{URL: url, DB: db}, name: "copy", kind: k}
}

func startStandby(t *testing.T) (primary, standby member) {
	p := newServerPair(t)
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // The pattern is sound.
	slices.Reverse(installed)
	initdb := serverProgram(t, append([]string{os.Getenv("MEDIATOR_TEST_PGBIN") + "/initdb", "initdb"}, installed...)...)
	initdb, err := filepath.EvalSymlinks(initdb)
	check(t, err)
	bin := filepath.Dir(initdb)
	start := func(data string) member {
		port := unusedPort(t)
		url := "postgres://admin:" + p.password + "@127.0.0.1:" + port + "/postgres?sslmode=disable"
		m := reachServer(t, pg, url, url)
		p.serve(t, m, syscall.SIGQUIT, bin+"/postgres", "-D", data, "-h", "127.0.0.1", "-p", port,
			"-c", "unix_socket_directories=", "-c", "fsync=off", "-c", "shared_buffers=8MB", "-c", "autovacuum=off", "-c", "wal_receiver_timeout=2s")
		return m
	}
	p.run(t, initdb, "-D", "primary", "-U", "admin", "--pwfile", p.write(t, "password", p.password), "-A", "scram-sha-256", "-E", "UTF8", "--no-sync")
	primary = start("primary")
	p.run(t, bin+"/pg_basebackup", "-d", primary.URL, "-D", "standby", "-R", "-c", "fast", "--no-sync")
	return primary, start("standby")
}

func startReplica(t *testing.T) (source, replica member) {
	p := newServerPair(t)
	mysqld := serverProgram(t, os.Getenv("MEDIATOR_TEST_MYSQLD"), "mariadbd", "/usr/sbin/mariadbd", "mysqld")
	options := func(data string) []string {
		return []string{"--no-defaults", "--datadir=" + p.dir + "/" + data, "--tmpdir=" + p.dir, "--innodb-buffer-pool-size=16M",
			"--innodb-flush-log-at-trx-commit=0", "--innodb-use-native-aio=0", "--skip-name-resolve"}
	}
	mariaDB := strings.Contains(p.run(t, mysqld, "--version"), "MariaDB")
	if mariaDB {
		install := serverProgram(t, filepath.Dir(mysqld)+"/mariadb-install-db", "mariadb-install-db")
		p.run(t, slices.Concat([]string{install}, options("1"), []string{"--skip-test-db", "--innodb-log-file-size=8M"})...)
	} else {
		p.run(t, slices.Concat([]string{mysqld}, options("1"), []string{"--initialize-insecure"})...)
		check(t, os.Remove(p.dir+"/1/auto.cnf"))
	}
	p.run(t, "cp", "-a", "1", "2")
	setup := p.write(t, "init.sql", "SET sql_log_bin = 0;\nCREATE DATABASE d;\nCREATE USER admin@'127.0.0.1' IDENTIFIED BY '"+p.password+"';\n"+
		"GRANT ALL ON *.* TO admin@'127.0.0.1' WITH GRANT OPTION;\n")
	start := func(id string) member {
		port := unusedPort(t)
		m := reachServer(t, my, "mysql://admin:"+p.password+"@127.0.0.1:"+port+"/d", "admin:"+p.password+"@tcp(127.0.0.1:"+port+")/d?parseTime=true")
		p.serve(t, m, syscall.SIGKILL, slices.Concat([]string{mysqld}, options(id), []string{"--bind-address=127.0.0.1", "--port=" + port,
			"--socket=" + p.dir + "/socket" + id, "--init-file=" + setup, "--server-id=" + id, "--log-bin=log", "--sync-binlog=0",
			"--loose-mysqlx=OFF", "--loose-innodb-log-file-size=8M"})...)
		return m
	}
	source, replica = start("1"), start("2")
	link := fmt.Sprintf("SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %s, SOURCE_USER = 'admin', SOURCE_PASSWORD = '%s'", source.url(t).Port(), p.password)
	if mariaDB {
		replica.Exec(t, "CHANGE MASTER TO "+strings.ReplaceAll(link, "SOURCE", "MASTER"), "START REPLICA")
	} else {
		replica.Exec(t, "CHANGE REPLICATION SOURCE TO "+link+", GET_SOURCE_PUBLIC_KEY = 1", "START REPLICA")
	}
	return source, replica
}

// replication is a table of a primary, seen through its replica.
type replication struct {
	mediator
	primary, replica member
	rows             int
}

func newReplication(t *testing.T, primary, replica member) *replication {
	primary.Exec(t, "CREATE TABLE t (id integer PRIMARY KEY)")
	return &replication{mediator: open(t, "", replica), primary: primary, replica: replica}
}

// add commits a row, and returns a time before that.
func (r *replication) add(t *testing.T) time.Time {
	r.rows++
	before := time.Now()
	r.primary.Exec(t, fmt.Sprintf("INSERT INTO t VALUES (%d)", r.rows))
	return before
}

// catchesUp waits until a snapshot is dated after the last commit, with the primary idle.
func (r *replication) catchesUp(t *testing.T) {
	t.Helper()
	r.add(t)
	since := time.Now()
	eventually(t, "a snapshot of the present", func() string {
		if s := r.take(t, "copy WITH (keep = 1)"); s.at.Before(since) {
			return "it is of " + s.at.String()
		}
		// A MySQL replica does not know of a commit that is on its way.
		a, err := r.copies().try(t.Context(), "SELECT count(*) FROM copy.t")
		if err != nil {
			return err.Error()
		}
		return diffRows(a.rows, []string{strconv.Itoa(r.rows)}, false)
	})
}

// staysBehind checks that a snapshot without a new row is not dated after it.
func (r *replication) staysBehind(t *testing.T, arrived func()) {
	t.Helper()
	r.add(t)
	committed := time.Now()
	arrived()
	if s := r.take(t, "copy"); s.at.After(committed) {
		t.Errorf("the snapshot is dated %s, but lacks a commit from before %s", s.at, committed)
	}
	r.copies().expect(t, "SELECT count(*) FROM copy.t", strconv.Itoa(r.rows-1))
	r.refuses(t, "SELECT count(*) FROM copy.t USING max_age = '1us'", "member copy is a replica", "max_age")
}

func TestSnapshotOfAStandbyIsDatedByItsReplay(t *testing.T) {
	t.Parallel()
	primary, standby := startStandby(t)
	r := newReplication(t, primary, standby)
	r.catchesUp(t)
	r.refuses(t, "CREATE SNAPSHOT OF copy"+withHistory, "replica", "history")
	t.Run("capture", func(t *testing.T) { checkCaptureBesideAStandby(t, primary, standby) })

	standby.Exec(t, "SELECT pg_wal_replay_pause()")
	standby.direct().await(t, "SELECT pg_get_wal_replay_pause_state()", "paused")
	r.staysBehind(t, func() {})
	standby.Exec(t, "SELECT pg_wal_replay_resume()")
	r.catchesUp(t)

	standby.Exec(t, "ALTER SYSTEM SET primary_conninfo = ''", "SELECT pg_reload_conf()")
	standby.direct().await(t, "SELECT count(*) FROM pg_stat_wal_receiver", "0")
	r.staysBehind(t, func() {})

	// A schedule goes by when it copied, or it would never rest.
	r.exec(t, "DROP SNAPSHOTS OF copy")
	first := r.take(t, "copy WITH (every = '1h')")
	r.expect(t, "SELECT id FROM mediator.snapshots", first.String())
}

func TestMySQLReplicaAndSystemZone(t *testing.T) {
	t.Parallel()
	source, replica := startReplica(t)
	t.Run("capture", func(t *testing.T) { checkCaptureBesideAReplica(t, source, replica) })
	t.Run("a snapshot is dated by its replay", func(t *testing.T) {
		r := newReplication(t, source, replica)
		r.catchesUp(t)
		replica.Exec(t, "STOP REPLICA SQL_THREAD")
		r.staysBehind(t, func() {})
		replica.Exec(t, "START REPLICA")
		r.catchesUp(t)
		replica.Exec(t, "STOP REPLICA IO_THREAD")
		r.staysBehind(t, func() {})
		replica.Exec(t, "START REPLICA")
		r.catchesUp(t)

		replica.Exec(t, "STOP REPLICA")
		if _, err := replica.DB.Exec("CHANGE MASTER TO MASTER_DELAY = 3600"); err != nil {
			replica.Exec(t, "CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 3600")
		}
		replica.Exec(t, "START REPLICA")
		r.staysBehind(t, func() {
			eventually(t, "the delay", func() string {
				if status := replica.direct().query(t, "SHOW REPLICA STATUS").rows[0]; !strings.Contains(status, "_DELAY seconds") {
					return status
				}
				return ""
			})
		})

		replica.Exec(t, "CREATE USER reader@'127.0.0.1' IDENTIFIED BY 'reads'", "GRANT SELECT ON d.* TO reader@'127.0.0.1'", "SET GLOBAL read_only = 1")
		reader := replica
		reader.URL = "mysql://reader:reads@" + replica.url(t).Host + "/d"
		open(t, "", reader).refuses(t, "SELECT * FROM copy.t USING max_age = '1h'", "cannot tell how far", "REPLICATION CLIENT")
	})
	t.Run("long rows are dumped", func(t *testing.T) { checkLongRowsAreDumped(t, source) })
	t.Run("the zone SYSTEM", func(t *testing.T) {
		source.name = "a"
		checkMySQLZone(t, source)
		open(t, "mediator.dialect=mysql", source, newOneRow(t)).refuses(t, "SELECT UNIX_TIMESTAMP(wall) FROM "+zoneJoin, "2022-11-06 01:30:00 comes twice")
	})
}
