package harness

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/testdb"
)

// Kind is a kind of member, with the SQL that differs from kind to kind.
type Kind struct {
	Name   string
	Create func(testing.TB) *testdb.Database
	// Timestamp is the type of a date and time without a zone.
	Timestamp string
	// Analyze and Truncate take a table's name after them.
	Analyze, Truncate string
	// LogTable selects the changes that capture has written; SQLite's also holds its watermark.
	LogTable string
	// InstalledQuery lists what capture has installed.
	InstalledQuery string
}

// Other returns another kind than k.
func (k *Kind) Other() *Kind {
	if k == Postgres {
		return SQLite
	}
	return Postgres
}

// Quote quotes a name for this kind of server.
func (k *Kind) Quote(name string) string {
	if k == MySQL {
		return "`" + strings.ReplaceAll(name, "`", "``") + "`"
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// The kinds of member, and the sets of them that tests run on.
var (
	Postgres = &Kind{
		Name: "postgres", Create: testdb.Postgres, Timestamp: "timestamp",
		Analyze: "ANALYZE ", Truncate: "TRUNCATE ", LogTable: "_mediator.log",
		InstalledQuery: `SELECT nspname FROM pg_namespace WHERE nspname = '_mediator'
			UNION ALL SELECT tgname FROM pg_trigger WHERE NOT tgisinternal`,
	}
	MySQL = &Kind{
		Name: "mysql", Create: testdb.MySQL, Timestamp: "datetime(6)",
		Analyze: "ANALYZE TABLE ", Truncate: "TRUNCATE ", LogTable: "_mediator_log",
		InstalledQuery: `SELECT table_name FROM information_schema.tables
			WHERE table_schema = database() AND left(table_name, 9) = '_mediator'
			UNION ALL SELECT trigger_name FROM information_schema.triggers WHERE event_object_schema = database()`,
	}
	SQLite = &Kind{
		Name: "sqlite", Create: testdb.SQLite, Timestamp: "timestamp",
		Analyze: "ANALYZE ", Truncate: "DELETE FROM ", LogTable: "_mediator_log WHERE op <> ''",
		InstalledQuery: `SELECT name FROM sqlite_schema WHERE type = 'trigger' OR substr(name, 1, 9) = '_mediator'`,
	}

	AllKinds    = []*Kind{Postgres, MySQL, SQLite}
	ServerKinds = []*Kind{Postgres, MySQL}
	// Rotations put every kind in each of three places.
	Rotations = [][]*Kind{{Postgres, MySQL, SQLite}, {MySQL, SQLite, Postgres}, {SQLite, Postgres, MySQL}}
)

// ForKinds runs test as a subtest for each kind.
func ForKinds(t *testing.T, kinds []*Kind, test func(*testing.T, *Kind)) {
	for _, k := range kinds {
		t.Run(k.Name, func(t *testing.T) { test(t, k) })
	}
}

// ForPlacements runs test as a subtest for each placement, which gives the kind of
// each of several members.
func ForPlacements(t *testing.T, placements [][]*Kind, test func(*testing.T, []*Kind)) {
	for _, kinds := range placements {
		var names []string
		for _, k := range kinds {
			names = append(names, k.Name)
		}
		t.Run(strings.Join(names, "-"), func(t *testing.T) { test(t, kinds) })
	}
}

// OtherServer returns MySQL for Postgres, and Postgres for the rest.
func (k *Kind) OtherServer() *Kind {
	if k == Postgres {
		return MySQL
	}
	return Postgres
}
