package conformance

import (
	"os"
	"path/filepath"
	"testing"
)

// bulky has 4 MB that hardly compress.
func bulky(t *testing.T) []member {
	return []member{
		newMember(t, "away", sq, "CREATE TABLE item (id integer PRIMARY KEY, body text)",
			"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) INSERT INTO item SELECT i, hex(randomblob(1000)) FROM n"),
		newMember(t, "home", sq, "CREATE TABLE one (id integer PRIMARY KEY)", "INSERT INTO one SELECT value FROM json_each('[1, 2, 3]')"),
	}
}

const bulkyIndex = "CREATE JOIN INDEX ix ON away.item i JOIN home.one o ON o.id = i.id % 3 + 1 INCLUDE (i.body)"

func TestDropsShrinkAFileStore(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "store.db")
	m := open(t, "mediator.store="+path, bulky(t)...)
	large := func() bool {
		var size int64
		for _, name := range []string{path, path + "-wal"} {
			info, err := os.Stat(name)
			check(t, err)
			size += info.Size()
		}
		return size > 1<<20
	}
	m.exec(t, "CREATE SNAPSHOT OF home")
	m.exec(t, "CREATE SNAPSHOT OF away")
	if !large() {
		t.Fatal("the snapshot takes no space")
	}
	m.exec(t, "DROP SNAPSHOTS OF away")
	if large() {
		t.Error("the store keeps the snapshot's space")
	}
	m.expect(t, "SELECT count(*) FROM home.one USING plan = snapshot", "3")
}

func TestDropsShrinkASharedStore(t *testing.T) {
	t.Parallel()
	server := newMember(t, "store", pg)
	m := open(t, "mediator.store="+server.URL, bulky(t)...)
	const large = "SELECT count(*) WHERE pg_total_relation_size('_mediator_store.mediator_records') > 2000000"
	m.exec(t, bulkyIndex)
	server.direct().await(t, "SELECT count(*) FROM _mediator_store.mediator_records WHERE name ~ '^checkpoint/[^/]+$'", "1")
	server.direct().expect(t, large, "1")
	// These lie behind the checkpoint in the table's file.
	m.exec(t, "CREATE SNAPSHOT OF home")
	// An older transaction of any database can keep the deleted rows for a moment.
	eventually(t, "the store's size", func() string {
		m.exec(t, "DROP JOIN INDEX IF EXISTS ix")
		return diffRows(server.direct().query(t, large).rows, []string{"0"}, false)
	})
	m.expect(t, "SELECT count(*) FROM home.one USING plan = snapshot", "3")
}
