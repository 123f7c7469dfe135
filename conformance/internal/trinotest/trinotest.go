// Package trinotest starts a Trino cluster on loopback, for tests and benchmarks.
package trinotest

import (
	"database/sql"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/trinodb/trino-go-client/trino"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// Home is the folder of a Trino server, with its lib and plugin.
var Home = os.Getenv("MEDIATOR_TEST_TRINO")

// Start runs a cluster with a catalog for each member until the test ends, and
// returns its DSN. With no workers, the coordinator does the work.
func Start(t testing.TB, workers int, members ...harness.Member) (dsn string) {
	coordinator := "127.0.0.1:" + harness.FreePort()
	startNode(t, coordinator, coordinator, members, "coordinator=true", fmt.Sprint("node-scheduler.include-coordinator=", workers == 0))
	for range workers {
		startNode(t, "127.0.0.1:"+harness.FreePort(), coordinator, members, "coordinator=false")
	}
	dsn = "http://test@" + coordinator
	db := Open(t, dsn)
	// JVMs that share two cores take long to start.
	for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(time.Second) {
		var nodes int
		err := db.QueryRow("SELECT count(*) FROM system.runtime.nodes WHERE state = 'active'").Scan(&nodes)
		if err == nil && nodes > workers {
			return dsn
		}
		if time.Now().After(deadline) {
			t.Fatalf("Trino has %d nodes: %v", nodes, err)
		}
	}
}

// Open connects to a cluster directly, until the test ends.
func Open(t testing.TB, dsn string) *sql.DB {
	db, err := sql.Open("trino", dsn)
	harness.Check(t, err)
	t.Cleanup(func() {
		db.Close()
		http.DefaultClient.CloseIdleConnections()
	})
	return db
}

func startNode(t testing.TB, address, coordinator string, members []harness.Member, settings ...string) {
	dir := t.TempDir()
	write := func(path string, lines ...string) {
		harness.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		harness.Check(t, os.WriteFile(filepath.Join(dir, path), []byte(strings.Join(lines, "\n")), 0o600))
	}
	host, port, _ := net.SplitHostPort(address)
	write("etc/config.properties", append(settings, "node.environment=test", "node.bind-ip="+host, "node.internal-address="+host,
		"http-server.log.enabled=false", "http-server.http.port="+port, "discovery.uri=http://"+coordinator)...)
	harness.Check(t, os.Mkdir(filepath.Join(dir, "plugin"), 0o700))
	for _, plugin := range []string{"postgresql", "mysql"} {
		harness.Check(t, os.Symlink(filepath.Join(Home, "plugin", plugin), filepath.Join(dir, "plugin", plugin)))
	}
	for _, m := range members {
		u, connector, database := m.ParsedURL(t), "postgresql", "/"+m.Name
		if m.Kind == harness.MySQL {
			connector, database = "mysql", "?sslMode=DISABLED&allowPublicKeyRetrieval=true"
		}
		password, _ := u.User.Password()
		write("etc/catalog/"+m.Alias+".properties", "connector.name="+connector, "connection-url=jdbc:"+connector+"://"+u.Host+database,
			"connection-user="+u.User.Username(), "connection-password="+password)
	}
	cmd := exec.Command("java", "-Xmx4G", "-XX:+UseG1GC", "-Djdk.attach.allowAttachSelf=true", "-Duser.timezone=UTC",
		"-Dconfig=etc/config.properties", "-cp", filepath.Join(Home, "lib", "*"), "io.trino.server.TrinoServer")
	cmd.Dir = dir
	harness.Check(t, cmd.Start())
	t.Cleanup(func() {
		harness.Check(t, cmd.Process.Kill())
		_ = cmd.Wait() // It reports the kill.
	})
}
