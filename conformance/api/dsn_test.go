package api

import (
	"database/sql"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestEachHostOfAPostgresURLIsTried(t *testing.T) {
	t.Parallel()
	m := harness.NewMember(t, "m", harness.Postgres, "CREATE TABLE t (id int)", "INSERT INTO t VALUES (1)")
	// This one hangs up on every client.
	broken, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	defer broken.Close()
	go func() {
		for conn, err := broken.Accept(); err == nil; conn, err = broken.Accept() {
			conn.Close()
		}
	}()
	good, bad := m.ParsedURL(t).Host, broken.Addr().String()
	for _, hosts := range []string{bad + "," + good, good + "," + bad, bad + "," + bad + "," + good} {
		for _, scheme := range []string{"", "pgx:"} {
			listed := m
			listed.URL = scheme + strings.Replace(m.WithParams(t, "target_session_attrs=read-write").URL, good, hosts, 1)
			harness.Open(t, "", listed).Expect(t, "SELECT id FROM m.t", "1")
		}
	}
}

func TestDSNMistakesAreNamedWithoutThePassword(t *testing.T) {
	t.Parallel()
	const first = "a=sqlite::memory:; "
	for dsn, want := range map[string]string{
		"my=root@tcp(h)/db":                           "scheme.*mysql:app@tcp",
		"my=root:s3cret@tcp(h:3306)/db":               "scheme.*mysql:app@tcp",
		first + "my=root@tcp(h)/db":                   "scheme.*mysql:app@tcp",
		first + "my=root:s3cret@tcp(h)/db":            "scheme.*mysql:app@tcp",
		"a=sqlite::memory:\nmy=root@tcp(h)/db":        "scheme.*mysql:app@tcp",
		first + "pg=host=h password=s3cret":           "scheme.*postgres",
		first + "geo=geo.db":                          "scheme.*sqlite:",
		"pg=postgres://app:s3cret^@h/db":              `password.*\^ as %5E`,
		"my=mysql://app:s3cret{é}@h/db":               "password.*percent escape",
		"pg=postgres://app:s3cret|@h1:1,h2:2/db":      "password.*percent escape",
		"pg=postgres://app:1,b/s3cret@h/db":           "%2F",
		"my=mysql://app:s3cret@h1:3306,h2:3306/db":    "one host",
		"my=mysql://app:s3cret@h1,h2/db":              "one host",
		"pg=postgres://app:s3cret@h1:5432,h2:port/db": "port",
	} {
		db, err := sql.Open("mediator", dsn)
		harness.ExpectError(t, dsn, err, want)
		if err == nil {
			db.Close()
		} else if strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s shows the password: %v", dsn, err)
		}
	}
}

func TestQueryOfAMissingSQLiteFileNamesItAndCreatesNothing(t *testing.T) {
	t.Parallel()
	other := harness.NewMember(t, "other", harness.SQLite, "CREATE TABLE one (id integer)", "INSERT INTO one VALUES (1)")
	for _, prefix := range []string{"sqlite:", "sqlite:file:"} {
		dir := t.TempDir()
		file := filepath.Join(dir, "typo.db")
		db := harness.Open(t, "geo="+prefix+file+"?_pragma=journal_mode(WAL)", other)
		harness.Check(t, db.DB.Ping())
		for _, query := range []string{"SELECT * FROM geo.city", "SELECT * FROM geo.city JOIN other.one USING (id)", "SELECT * FROM city"} {
			db.Refuses(t, query, `typo\.db does not exist`)
		}
		db.Verbatim("geo").Refuses(t, "SELECT * FROM city", `typo\.db does not exist`)
		db.Refuses(t, "DELETE FROM geo.city", `typo\.db`)
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("%s left %v, error %v", prefix, left, err)
		}
		db.Exec(t, "CREATE TABLE geo.city (id integer); INSERT INTO geo.city VALUES (1)")
		db.Expect(t, "SELECT * FROM geo.city JOIN other.one USING (id)", "1")
		db.Verbatim("geo").Expect(t, "PRAGMA journal_mode", "wal")
		harness.Client{On: harness.OpenDB(t, "sqlite", file)}.Expect(t, "SELECT id FROM city", "1")
	}
	harness.Open(t, "geo=sqlite:"+filepath.Join(t.TempDir(), "no", "geo.db")).Refuses(t, "SELECT * FROM city", `geo\.db does not exist`)
}
