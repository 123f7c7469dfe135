package index

import (
	"database/sql"
	"slices"
	"strings"
	"testing"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

func expectStart(t *testing.T, f fixture.Family, builds int, ids ...string) {
	t.Helper()
	f.ExpectChildren(t, ids...)
	if got := f.Counter(t, "family", "builds"); got != builds {
		t.Errorf("the members were read %d times, want %d", got, builds)
	}
}

func TestRestartCatchesUpFromTheCheckpoint(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		for name, store := range map[string]string{"file": harness.NewStore(t), "shared": harness.NewSharedStore(t)} {
			t.Run(name, func(t *testing.T) {
				f := fixture.NewFamily(t, k, store)
				f.Exec(t, fixture.FamilyIndex+" INCLUDE (c.name)")
				f = f.Restart(t, store)
				expectStart(t, f, 0, "10", "20")
				if asked := f.Counter(t, "family", "subqueries"); asked != 0 {
					t.Errorf("%d statements went to the members", asked)
				}
				harness.Check(t, f.DB.Close())
				f.Home.Exec(t, "INSERT INTO parent VALUES (3, 'eve')", "DELETE FROM parent WHERE id = 2")
				f = f.Restart(t, store, fixture.AddEd, "UPDATE child SET pid = 3, name = 'moved' WHERE id = 20", "DELETE FROM child WHERE id = 10")
				expectStart(t, f, 0, "20", "30")
				f.Away.Exec(t, "INSERT INTO child VALUES (40, 3, 'flo')")
				expectStart(t, f, 0, "20", "30", "40")
				f = f.Restart(t, store)
				expectStart(t, f, 0, "20", "30", "40")
				f.Exec(t, "REFRESH JOIN INDEX family")
				expectStart(t, f, 1, "20", "30", "40")
			})
		}
	})
}

func TestCheckpointThatCannotBeTrustedIsBuiltAgain(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		store := harness.NewStore(t)
		file, err := sql.Open("sqlite", strings.TrimPrefix(store, harness.StoreOption))
		harness.Check(t, err)
		stored := harness.Adopt(t, file)
		f := fixture.NewFamily(t, k, store)
		f.Exec(t, fixture.FamilyIndex)
		f = f.Restart(t, store, "ALTER TABLE child ADD age integer", "DELETE FROM child WHERE id = 10")
		expectStart(t, f, 1, "20")

		harness.Check(t, f.DB.Close())
		f.Away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed', 5)")
		pruner := harness.Open(t, harness.ShortRetention, f.Home, f.Away)
		pruner.Exec(t, fixture.FamilyIndex)
		harness.AwaitEmptyLog(t, f.Away)
		harness.Check(t, pruner.DB.Close())
		f = f.Restart(t, store)
		expectStart(t, f, 1, "20", "30")

		for _, damage := range []string{
			"UPDATE mediator_records SET value = zeroblob(length(value)) WHERE name GLOB 'checkpoint/*/*'",
			"DELETE FROM mediator_records WHERE name GLOB 'checkpoint/*/*'", "UPDATE mediator_records SET value = 'x' WHERE name GLOB 'checkpoint/*'",
		} {
			harness.Check(t, f.DB.Close())
			stored.Exec(t, damage)
			f = f.Restart(t, store)
			expectStart(t, f, 1, "20", "30")
		}
		harness.Check(t, f.DB.Close())
		const count = "SELECT count(*) FROM mediator_records"
		stored.Expect(t, count, "2")
		f = f.Restart(t, store)
		f.Exec(t, "DROP JOIN INDEX family")
		harness.Check(t, f.DB.Close())
		stored.Expect(t, count, "0")
	})
}

func TestCheckpointIsNotBelievedAfterSQLitesTriggersWereAway(t *testing.T) {
	t.Parallel()
	store := harness.NewStore(t)
	f := fixture.NewFamily(t, harness.SQLite, store)
	f.Exec(t, fixture.FamilyIndex)
	triggers := func(what string) []string {
		return f.Away.Direct().Query(t, "SELECT "+what+" FROM sqlite_master WHERE type = 'trigger'").Rows
	}
	f = f.Restart(t, store, slices.Concat(triggers("'DROP TRIGGER ' || name"), []string{fixture.AddEd}, triggers("sql"))...)
	expectStart(t, f, 1, "10", "20", "30")
}

func TestCheckpointKeepsManyTuplesAndAllTheirValues(t *testing.T) {
	t.Parallel()
	const all = "SELECT count(*), sum(c.id), max(c.name), sum(c.price), min(c.at) FROM " + fixture.FamilyJoin
	store := harness.NewStore(t)
	f := fixture.NewFamily(t, harness.Postgres, store)
	f.Away.Exec(t, "ALTER TABLE child ADD price numeric, ADD at timestamptz")
	f.Away.Fill(t, "child", 70_000, "n + 100, 1 + n % 3, CASE WHEN n % 7 > 0 THEN 'é' || n END, n / 8.0, to_timestamp(n)")
	f.Exec(t, fixture.FamilyIndex+" INCLUDE (*)")
	f.Exec(t, "DELETE FROM away.child WHERE id % 100 = 1")
	f.Indexed().Expect(t, all, f.Live().Query(t, all).Rows...)
	f = f.Restart(t, store, "UPDATE child SET pid = 1, price = 1e30 WHERE id % 100 = 2")
	f.Indexed().Expect(t, all, f.Live().Query(t, all).Rows...)
	f.Expect(t, "SELECT builds FROM mediator.indexes", "0")
}

func TestDropSendsNothingToAMockThatHasReplacedAMember(t *testing.T) {
	t.Parallel()
	store := harness.NewStore(t)
	f := fixture.NewFamily(t, harness.SQLite, store)
	f.Exec(t, fixture.FamilyIndex)
	harness.Check(t, f.DB.Close())

	db, mock, err := sqlmock.New()
	harness.Check(t, err)
	defer db.Close()
	_, path, _ := strings.Cut(store, "=")
	connector, err := driver.NewConnector(driver.Config{Store: path, Members: []driver.Member{
		{Name: "home", DSN: f.Home.URL},
		{Name: "away", DB: db, Tables: []string{"child (id integer PRIMARY KEY, pid integer, name text)"}},
	}})
	harness.Check(t, err)
	harness.Adopt(t, sql.OpenDB(connector)).Exec(t, "DROP JOIN INDEX family")
	harness.Check(t, mock.ExpectationsWereMet())
	harness.ExpectNothingInstalled(t, f.Home)
}

func TestDropRemovesTheCaptureThatAnEarlierProcessInstalled(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		// Without its table, the index cannot even tell which members it is on.
		for _, meanwhile := range [][]string{nil, {"DROP TABLE child"}} {
			store := harness.NewStore(t)
			f := fixture.NewFamily(t, k, store)
			f.Exec(t, fixture.FamilyIndex)
			f = f.Restart(t, store, meanwhile...)
			f.Exec(t, "DROP JOIN INDEX family")
			harness.ExpectNothingInstalled(t, f.Home, f.Away)
		}
	})
}
