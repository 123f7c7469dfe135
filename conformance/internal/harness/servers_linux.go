package harness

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

	"github.com/mediator/mediator/internal/testdb"
)

// ServerFolder is a folder for a primary and its replica, which end with the test.
type ServerFolder struct {
	dir, password string
	owner         *syscall.Credential
}

func (p *ServerFolder) command(words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "LC_ALL=C", "TZ=America/New_York", "PATH="+filepath.Dir(words[0])+":"+os.Getenv("PATH"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.owner, Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (p *ServerFolder) run(t *testing.T, words ...string) string {
	t.Helper()
	output, err := p.command(words...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", words[0], err, output)
	}
	return string(output)
}

func (p *ServerFolder) Write(t *testing.T, name, text string) string {
	Check(t, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644))
	return filepath.Join(p.dir, name)
}

// Serve starts a server, and waits until m reaches it.
func (p *ServerFolder) Serve(t *testing.T, m Member, end syscall.Signal, words ...string) {
	cmd := p.command(words...)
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

func NewServerFolder(t *testing.T) *ServerFolder {
	if os.Getenv("MEDIATOR_TEST_POSTGRES") == "" {
		t.Skip("make test finds the servers' programs")
	}
	// TMPDIR may be closed to the servers' user, or too long for a socket's path.
	dir, err := os.MkdirTemp("/tmp", "mediator-pair.")
	Check(t, err)
	t.Cleanup(func() { Check(t, os.RemoveAll(dir)) })
	p := &ServerFolder{dir: dir, password: rand.Text()}
	if os.Getuid() == 0 { // PostgreSQL refuses to run as root.
		nobody, err := user.Lookup("nobody")
		Check(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		Check(t, os.Chown(dir, uid, gid))
	}
	return p
}

func UnusedPort(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	defer l.Close()
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
}

func ServerProgram(t *testing.T, candidates ...string) string {
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("cannot find any of %q", candidates)
	return ""
}

func ReachServer(t *testing.T, k *Kind, url, dsn string) Member {
	db, err := sql.Open(k.Name, dsn)
	Check(t, err)
	return Member{Database: testdb.Database{URL: url, DB: db}, Alias: "copy", Kind: k}
}

func StartPostgres(t *testing.T, maxConnections int) Member {
	p := NewServerFolder(t)
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // The pattern is sound.
	initdb, err := filepath.EvalSymlinks(ServerProgram(t, append(installed, "initdb")...))
	Check(t, err)
	p.run(t, initdb, "-D", "data", "-U", "admin", "-A", "trust", "-E", "UTF8", "--no-sync")
	port := UnusedPort(t)
	address := "postgres://admin@127.0.0.1:" + port + "/postgres?sslmode=disable"
	m := ReachServer(t, Postgres, address, address)
	p.Serve(t, m, syscall.SIGQUIT, filepath.Dir(initdb)+"/postgres", "-D", "data", "-h", "127.0.0.1", "-p", port,
		"-c", "unix_socket_directories=", "-c", "fsync=off", "-c", "shared_buffers=8MB", "-c", fmt.Sprint("max_connections=", maxConnections))
	return m
}

func StartStandby(t *testing.T) (primary, standby Member) {
	p := NewServerFolder(t)
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // The pattern is sound.
	slices.Reverse(installed)
	initdb := ServerProgram(t, append([]string{os.Getenv("MEDIATOR_TEST_PGBIN") + "/initdb", "initdb"}, installed...)...)
	initdb, err := filepath.EvalSymlinks(initdb)
	Check(t, err)
	bin := filepath.Dir(initdb)
	start := func(data string) Member {
		port := UnusedPort(t)
		url := "postgres://admin:" + p.password + "@127.0.0.1:" + port + "/postgres?sslmode=disable"
		m := ReachServer(t, Postgres, url, url)
		p.Serve(t, m, syscall.SIGQUIT, bin+"/postgres", "-D", data, "-h", "127.0.0.1", "-p", port,
			"-c", "unix_socket_directories=", "-c", "fsync=off", "-c", "shared_buffers=8MB", "-c", "autovacuum=off", "-c", "wal_receiver_timeout=2s")
		return m
	}
	p.run(t, initdb, "-D", "primary", "-U", "admin", "--pwfile", p.Write(t, "password", p.password), "-A", "scram-sha-256", "-E", "UTF8", "--no-sync")
	primary = start("primary")
	p.run(t, bin+"/pg_basebackup", "-d", primary.URL, "-D", "standby", "-R", "-c", "fast", "--no-sync")
	return primary, start("standby")
}

func StartMySQL(t *testing.T, database string, settings ...string) Member {
	p := NewServerFolder(t)
	mysqld := ServerProgram(t, os.Getenv("MEDIATOR_TEST_MYSQLD"), "mariadbd", "/usr/sbin/mariadbd", "mysqld")
	options := []string{"--no-defaults", "--datadir=" + p.dir + "/data", "--tmpdir=" + p.dir, "--innodb-buffer-pool-size=16M",
		"--innodb-flush-log-at-trx-commit=0", "--innodb-use-native-aio=0", "--skip-name-resolve"}
	options = append(options, settings...)
	if strings.Contains(p.run(t, mysqld, "--version"), "MariaDB") {
		options = append(options, "--innodb-log-file-size=8M")
		install := ServerProgram(t, filepath.Dir(mysqld)+"/mariadb-install-db", "mariadb-install-db")
		p.run(t, slices.Concat([]string{install}, options, []string{"--skip-test-db"})...)
	} else {
		options = append(options, "--skip-log-bin", "--mysqlx=OFF")
		p.run(t, slices.Concat([]string{mysqld}, options, []string{"--initialize-insecure"})...)
	}
	script := p.Write(t, "init.sql", "CREATE DATABASE "+database+";\nCREATE USER admin@'127.0.0.1' IDENTIFIED BY '"+p.password+"';\n"+
		"GRANT ALL ON *.* TO admin@'127.0.0.1';\n")
	port := UnusedPort(t)
	m := ReachServer(t, MySQL, "mysql://admin:"+p.password+"@127.0.0.1:"+port+"/"+database, "admin:"+p.password+"@tcp(127.0.0.1:"+port+")/"+database)
	p.Serve(t, m, syscall.SIGKILL, slices.Concat([]string{mysqld}, options,
		[]string{"--bind-address=127.0.0.1", "--port=" + port, "--socket=" + p.dir + "/socket", "--init-file=" + script})...)
	return m
}

func StartReplica(t *testing.T) (source, replica Member) {
	p := NewServerFolder(t)
	mysqld := ServerProgram(t, os.Getenv("MEDIATOR_TEST_MYSQLD"), "mariadbd", "/usr/sbin/mariadbd", "mysqld")
	options := func(data string) []string {
		return []string{"--no-defaults", "--datadir=" + p.dir + "/" + data, "--tmpdir=" + p.dir, "--innodb-buffer-pool-size=16M",
			"--innodb-flush-log-at-trx-commit=0", "--innodb-use-native-aio=0", "--skip-name-resolve"}
	}
	mariaDB := strings.Contains(p.run(t, mysqld, "--version"), "MariaDB")
	if mariaDB {
		install := ServerProgram(t, filepath.Dir(mysqld)+"/mariadb-install-db", "mariadb-install-db")
		p.run(t, slices.Concat([]string{install}, options("1"), []string{"--skip-test-db", "--innodb-log-file-size=8M"})...)
	} else {
		p.run(t, slices.Concat([]string{mysqld}, options("1"), []string{"--initialize-insecure"})...)
		Check(t, os.Remove(p.dir+"/1/auto.cnf"))
	}
	p.run(t, "cp", "-a", "1", "2")
	setup := p.Write(t, "init.sql", "SET sql_log_bin = 0;\nCREATE DATABASE d;\nCREATE USER admin@'127.0.0.1' IDENTIFIED BY '"+p.password+"';\n"+
		"GRANT ALL ON *.* TO admin@'127.0.0.1' WITH GRANT OPTION;\n")
	start := func(id string) Member {
		port := UnusedPort(t)
		m := ReachServer(t, MySQL, "mysql://admin:"+p.password+"@127.0.0.1:"+port+"/d", "admin:"+p.password+"@tcp(127.0.0.1:"+port+")/d?parseTime=true")
		p.Serve(t, m, syscall.SIGKILL, slices.Concat([]string{mysqld}, options(id), []string{"--bind-address=127.0.0.1", "--port=" + port,
			"--socket=" + p.dir + "/socket" + id, "--init-file=" + setup, "--server-id=" + id, "--log-bin=log", "--sync-binlog=0",
			"--loose-mysqlx=OFF", "--loose-innodb-log-file-size=8M"})...)
		return m
	}
	source, replica = start("1"), start("2")
	link := fmt.Sprintf("SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %s, SOURCE_USER = 'admin', SOURCE_PASSWORD = '%s'", source.ParsedURL(t).Port(), p.password)
	if mariaDB {
		replica.Exec(t, "CHANGE MASTER TO "+strings.ReplaceAll(link, "SOURCE", "MASTER"), "START REPLICA")
	} else {
		replica.Exec(t, "CHANGE REPLICATION SOURCE TO "+link+", GET_SOURCE_PUBLIC_KEY = 1", "START REPLICA")
	}
	return source, replica
}
