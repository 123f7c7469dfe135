package harness

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/engine"
	"github.com/mediator/mediator/internal/testhook"
)

// Mediator is an open sql.DB of the driver under test.
type Mediator struct {
	Client
	DB *sql.DB
}

// DSNOf returns a DSN that names the members, followed by options.
func DSNOf(options string, members ...Member) string {
	var entries []string
	for _, m := range members {
		entries = append(entries, m.Alias+"="+m.URL)
	}
	if options != "" {
		entries = append(entries, options)
	}
	return strings.Join(entries, "; ")
}

// Open opens a mediator over members. Options are further entries of its DSN.
func Open(t testing.TB, options string, members ...Member) Mediator {
	t.Helper()
	db, err := sql.Open("mediator", DSNOf(options, members...))
	Check(t, err)
	return Adopt(t, db)
}

// Adopt wraps a DB that the test has opened itself, and closes it when the test ends.
func Adopt(t testing.TB, db *sql.DB) Mediator {
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Errorf("close: %v", err)
		}
	})
	return Mediator{Client{On: db}, db}
}

// Begin starts a transaction that is rolled back unless the test ends it.
func (m Mediator) Begin(t testing.TB) (*sql.Tx, Client) {
	t.Helper()
	tx, err := m.DB.Begin()
	Check(t, err)
	t.Cleanup(func() { tx.Rollback() })
	return tx, Client{On: tx}
}

// BeginWith is Begin with options.
func (m Mediator) BeginWith(t testing.TB, options sql.TxOptions) (*sql.Tx, Client) {
	t.Helper()
	tx, err := m.DB.BeginTx(context.Background(), &options)
	Check(t, err)
	t.Cleanup(func() { tx.Rollback() })
	return tx, Client{On: tx}
}

// Conn takes one connection, which goes back when the test ends at the latest.
func (m Mediator) Conn(t testing.TB) (*sql.Conn, Client) {
	t.Helper()
	conn, err := m.DB.Conn(t.Context())
	Check(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn, Client{On: conn}
}

// Counter reads a number of an index from mediator.indexes.
func (m Mediator) Counter(t testing.TB, index, column string) int {
	t.Helper()
	rows := m.Query(t, "SELECT "+column+" FROM mediator.indexes WHERE name = $1", index).Rows
	n, err := strconv.Atoi(strings.Join(rows, ","))
	if err != nil {
		t.Fatalf("%s of index %s is %q", column, index, rows)
	}
	return n
}

// IndexShape is what an index holds beside its keys.
type IndexShape struct{ Name, Include string }

// The shapes that tests of indexes run on.
var (
	KeysOnly    = IndexShape{"keys", ""}
	AllColumns  = IndexShape{"all columns", " INCLUDE (*)"}
	IndexShapes = []IndexShape{KeysOnly, AllColumns}
)

// ForPlans runs test live, on each shape of an index over join, and on snapshots.
func (m Mediator) ForPlans(t *testing.T, join string, test func(*testing.T, Client)) {
	t.Run("live", func(t *testing.T) { test(t, m.Live()) })
	for _, s := range IndexShapes {
		t.Run("index of "+s.Name, func(t *testing.T) {
			m.Exec(t, "CREATE JOIN INDEX trial ON "+join+s.Include)
			defer m.Exec(t, "DROP JOIN INDEX trial")
			test(t, m.Indexed())
		})
	}
	t.Run("snapshot", func(t *testing.T) {
		for _, name := range m.Query(t, "SELECT name FROM mediator.members").Rows {
			defer m.DropSnapshot(t, m.TakeSnapshot(t, name).ID)
		}
		test(t, m.FromSnapshots())
	})
}

// SetHooks installs test hooks in m's engine, until restore is called.
func (m Mediator) SetHooks(h testhook.Hooks) (restore func()) {
	return engine.Of(m.DB.Driver()).Hooks().Set(h)
}

// These queries list what a mediator has defined.
const (
	IndexNames = "SELECT name FROM mediator.indexes"
	ViewNames  = "SELECT name FROM mediator.views"
)
