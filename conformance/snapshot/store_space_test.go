package snapshot

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// newBulkyMembers creates members with 4 MB that hardly compress.
func newBulkyMembers(t *testing.T) []harness.Member {
	return []harness.Member{
		harness.NewMember(t, "away", harness.SQLite, "CREATE TABLE item (id integer PRIMARY KEY, body text)",
			"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) INSERT INTO item SELECT i, hex(randomblob(1000)) FROM n"),
		harness.NewMember(t, "home", harness.SQLite, "CREATE TABLE one (id integer PRIMARY KEY)", "INSERT INTO one SELECT value FROM json_each('[1, 2, 3]')"),
	}
}

const bulkyIndex = "CREATE JOIN INDEX ix ON away.item i JOIN home.one o ON o.id = i.id % 3 + 1 INCLUDE (i.body)"

func TestDropsShrinkAFileStore(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "store.db")
	m := harness.Open(t, "mediator.store="+path, newBulkyMembers(t)...)
	large := func() bool {
		var size int64
		for _, name := range []string{path, path + "-wal"} {
			info, err := os.Stat(name)
			harness.Check(t, err)
			size += info.Size()
		}
		return size > 1<<20
	}
	m.Exec(t, "CREATE SNAPSHOT OF home")
	m.Exec(t, "CREATE SNAPSHOT OF away")
	if !large() {
		t.Fatal("the snapshot takes no space")
	}
	m.Exec(t, "DROP SNAPSHOTS OF away")
	if large() {
		t.Error("the store keeps the snapshot's space")
	}
	m.Expect(t, "SELECT count(*) FROM home.one USING plan = snapshot", "3")
}

func TestDropsShrinkASharedStore(t *testing.T) {
	t.Parallel()
	server := harness.NewMember(t, "store", harness.Postgres)
	m := harness.Open(t, "mediator.store="+server.URL, newBulkyMembers(t)...)
	const large = "SELECT count(*) WHERE pg_total_relation_size('_mediator_store.mediator_records') > 2000000"
	m.Exec(t, bulkyIndex)
	server.Direct().Await(t, "SELECT count(*) FROM _mediator_store.mediator_records WHERE name ~ '^checkpoint/[^/]+$'", "1")
	server.Direct().Expect(t, large, "1")
	// These lie behind the checkpoint in the table's file.
	m.Exec(t, "CREATE SNAPSHOT OF home")
	// An older transaction of any database can keep the deleted rows for a moment.
	harness.Eventually(t, "the store's size", func() string {
		m.Exec(t, "DROP JOIN INDEX IF EXISTS ix")
		return harness.DiffRows(server.Direct().Query(t, large).Rows, []string{"0"}, false)
	})
	m.Expect(t, "SELECT count(*) FROM home.one USING plan = snapshot", "3")
}
