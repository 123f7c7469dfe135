package api

import (
	"context"
	"errors"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

const (
	petJoin  = "home.parent p JOIN near.pet t ON t.owner = p.id"
	petNames = "SELECT p.name, t.name FROM " + petJoin
)

func newPets(t *testing.T, k *harness.Kind) harness.Member {
	return harness.NewMember(t, "near", k, "CREATE TABLE pet (id integer PRIMARY KEY, owner integer, name varchar(40))", "INSERT INTO pet VALUES (1, 1, 'rex')")
}

func TestStalledMemberHoldsUpOnlyWhatNeedsIt(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		t.Parallel()
		f, near := fixture.NewFamily(t, k, ""), newPets(t, harness.SQLite)
		away, wire := f.Away.Proxied(t)
		// The other statements must go on by themselves, and not because a timeout has passed.
		u := away.ParsedURL(t)
		settings := u.Query()
		settings.Set(map[*harness.Kind]string{harness.Postgres: "connect_timeout", harness.MySQL: "timeout"}[k], map[*harness.Kind]string{harness.Postgres: "600", harness.MySQL: "10m"}[k])
		u.RawQuery = settings.Encode()
		away.URL = u.String()
		m := harness.Open(t, "near.tables=pet"+map[*harness.Kind]string{harness.Postgres: "; away.notify=on"}[k], f.Home, away, near)
		m.Exec(t, fixture.FamilyIndex)
		m.Exec(t, "CREATE JOIN INDEX pets ON "+petJoin)
		m.TakeSnapshot(t, "away"+harness.WithHistory)
		m.Expect(t, "SELECT name FROM parent", "ann", "bob")

		wire.HoldAfter(0)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		waiting := map[string]chan error{}
		for _, statement := range []string{
			fixture.ChildRows, fixture.FamilyNames, "DELETE FROM away.child", "SELECT id FROM child", "CREATE SNAPSHOT OF away" + harness.WithHistory,
			"CREATE JOIN INDEX second ON " + fixture.FamilyJoin, "CREATE TABLE away.toy (id integer)", "SELECT name FROM mediator.tables",
		} {
			result := make(chan error, 1)
			waiting[statement] = result
			go func() { result <- m.Attempt(ctx, statement) }()
		}
		wire.AwaitHold(t)

		m.Exec(t, "INSERT INTO home.parent VALUES (3, 'eve')")
		tx, inside := m.Begin(t)
		inside.Exec(t, "INSERT INTO pet VALUES (2, 3, 'tom')")
		inside.Expect(t, petNames, "ann|rex", "eve|tom")
		harness.Check(t, tx.Commit())
		m.Expect(t, "SELECT p.name FROM parent p JOIN pet t ON t.owner = p.id", "ann", "eve")
		m.Exec(t, "ALTER TABLE near.pet ADD age integer")
		m.Exec(t, "ALTER TABLE home.parent ADD age integer")
		m.Exec(t, "CREATE TABLE near.bowl (id integer PRIMARY KEY)")
		m.Exec(t, "CREATE JOIN INDEX third ON "+petJoin+" INCLUDE (*)")
		m.Exec(t, "REFRESH JOIN INDEX pets")
		m.Exec(t, "DROP JOIN INDEX third")
		m.DropSnapshot(t, m.TakeSnapshot(t, "near"+harness.WithHistory).ID)
		m.TakeSnapshot(t, "home")
		m.TakeSnapshot(t, "near")
		for _, c := range []harness.Client{m.Client, m.Live(), m.Indexed(), m.FromSnapshots()} {
			c.Expect(t, petNames, "ann|rex", "eve|tom")
		}
		m.FromSnapshots().Expect(t, fixture.ChildRows+harness.Using(harness.NoRefresh), "10", "20")
		m.Expect(t, "SELECT name FROM mediator.members", "home", "away", "near")
		m.Expect(t, "SELECT state FROM mediator.indexes WHERE name = 'pets'", "ready")
		m.Expect(t, "SELECT member FROM mediator.snapshots", "home", "away", "near")
		for statement, result := range waiting {
			if len(result) > 0 {
				t.Fatalf("%s\ndid not wait for the member: %v", statement, <-result)
			}
		}

		cancel()
		for statement, result := range waiting {
			if err := outcomeOf(t, statement, result); !errors.Is(err, context.Canceled) {
				t.Errorf("%s\nerror %v, want the context's", statement, err)
			}
		}
		closed := make(chan error, 1)
		go func() { closed <- m.DB.Close() }()
		harness.ExpectError(t, "close", outcomeOf(t, "close", closed), "member away", "does not answer")
		harness.ExpectNothingInstalled(t, f.Home, near)
	})
}

func TestIndexReportsAStalledMemberAndRecovers(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		t.Parallel()
		f, wire := fixture.NewProxiedFamily(t, k, "")
		f.Exec(t, fixture.FamilyIndex)
		wire.HoldAfter(0)
		f.Away.Exec(t, fixture.AddEd)
		f.Indexed().Within("1h").Expect(t, fixture.ChildIDs, "10", "20")
		f.Indexed().Refuses(t, fixture.ChildIDs, "member away", "does not answer")
		wire.Resume()
		f.Await(t, "SELECT count(error) FROM mediator.indexes", "0")
		f.ExpectChildren(t, "10", "20", "30")
	})
}
