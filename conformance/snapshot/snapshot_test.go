package snapshot

import (
	"context"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

func TestSnapshotsAreTakenListedAndDropped(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		harness.ForStores(t, func(t *testing.T, store string) {
			f := fixture.NewFamily(t, k, store)
			home, first := f.TakeSnapshot(t, "home"), f.TakeSnapshot(t, "away WITH (weight = 2)")
			f.Away.Exec(t, fixture.AddEd)
			second := f.TakeSnapshot(t, "away (child)")
			f.Away.Exec(t, fixture.AddFlo)
			harness.ExpectNothingInstalled(t, f.Home, f.Away)

			listed := func(s harness.Snapshot, member, rest string) string {
				return harness.Row{s.ID, member, s.At, "create", rest}.String()
			}
			f.Expect(t, `SELECT id, member, taken_at, origin, "rows", weight, history FROM mediator.snapshots WHERE bytes > 0`,
				listed(home, "home", "2|1|false"), listed(first, "away", "2|2|false"), listed(second, "away", "3|1|false"))
			f.Expect(t, harness.SnapshotIDs+" WHERE tables LIKE '%child%'", first.String(), second.String())
			f.FromSnapshots().Expect(t, fixture.ChildRows+harness.OnlySnapshot(first), "10", "20")
			expectNoTraffic(t, f.FromSnapshots().Expect(t, fixture.ChildRows, "10", "20", "30"))
			f.Expect(t, fixture.ChildRows, "10", "20", "30", "40")

			f.DropSnapshot(t, second.ID)
			f.FromSnapshots().Expect(t, fixture.FamilyNames, "ann|cy", "bob|di")
			f.Refuses(t, "DROP SNAPSHOT "+second.String(), "snapshot", second.String())
			if third := f.TakeSnapshot(t, "away"); third.ID <= second.ID {
				t.Errorf("the id %d comes after %d", third.ID, second.ID)
			}
			f.Exec(t, "DROP SNAPSHOTS OF away")
			f.Expect(t, harness.SnapshotIDs, home.String())
			f.FromSnapshots().Refuses(t, fixture.FamilyNames, "CREATE SNAPSHOT OF away")
		})
	})
}

func TestOnlySnapshotsThatHoldTheTablesCount(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, "")
	f.Away.Exec(t, "CREATE TABLE toy (cid integer)", "INSERT INTO toy VALUES (10), (10)",
		"CREATE VIEW broken AS SELECT 1 / (id - id) AS n FROM child")
	both := f.TakeSnapshot(t, "away")
	f.Away.Exec(t, "INSERT INTO toy VALUES (20)")
	toys := f.TakeSnapshot(t, "away (toy)")
	expectUse(t, f.FromSnapshots().Expect(t, "SELECT cid FROM away.toy", "10", "10", "20"), "away", toys, "inner")
	expectUse(t, f.FromSnapshots().Expect(t, "SELECT c.name FROM away.child c JOIN away.toy ON toy.cid = c.id", "cy", "cy"), "away", both, "inner")
	f.DropSnapshot(t, both.ID)
	f.FromSnapshots().Refuses(t, fixture.ChildRows, "CREATE SNAPSHOT OF away")
}

func TestKeepCountsSnapshotsOfTheSameTables(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, "")
	f.Away.Exec(t, "CREATE TABLE toy (id integer PRIMARY KEY)")
	want := []string{f.TakeSnapshot(t, "home").String(), f.TakeSnapshot(t, "away (toy)").String()}
	for n := range 4 {
		if s := f.TakeSnapshot(t, "away (child) WITH (keep = 2)"); n >= 2 {
			want = append(want, s.String())
		}
	}
	f.Expect(t, harness.SnapshotIDs, want...)
}

func TestScheduleTakesSnapshotsAndSurvivesARestart(t *testing.T) {
	t.Parallel()
	const schedules = `SELECT member, keep FROM mediator.schedules WHERE coalesce(error, '') = ''`
	store := harness.NewStore(t)
	f := fixture.NewFamily(t, harness.MySQL, store)
	f.TakeSnapshot(t, "away WITH (every = '50ms', keep = 2)")
	f.Expect(t, schedules, "away|2")
	f.Away.Exec(t, fixture.AddEd)
	f.FromSnapshots().Await(t, fixture.ChildRows, "10", "20", "30")
	f.Await(t, "SELECT origin FROM mediator.snapshots", "schedule", "schedule")

	f = f.Restart(t, store, fixture.AddFlo)
	f.Expect(t, schedules, "away|2")
	f.FromSnapshots().Await(t, fixture.ChildRows, "10", "20", "30", "40")

	f.Exec(t, "DROP SNAPSHOTS OF away")
	f.Expect(t, schedules)
	f = f.Restart(t, store)
	f.Expect(t, schedules)
	f.Expect(t, harness.SnapshotIDs)
}

func TestScheduleShowsItsErrorAndRecovers(t *testing.T) {
	t.Parallel()
	const failing = "SELECT member FROM mediator.schedules WHERE error <> ''"
	f, p := fixture.NewProxiedFamily(t, harness.Postgres, "")
	f.TakeSnapshot(t, "away WITH (every = '50ms', keep = 1)")
	p.Cut()
	f.Await(t, failing, "away")
	harness.ExpectNoPassword(t, strings.Join(f.Query(t, "SELECT * FROM mediator.schedules").Rows, "\n"), f.Away)
	f.Away.Exec(t, fixture.AddEd)
	f.FromSnapshots().Expect(t, fixture.ChildRows, "10", "20")
	p.Resume()
	f.FromSnapshots().Await(t, fixture.ChildRows, "10", "20", "30")
	f.Await(t, failing)
}

func TestWithoutAStoreSnapshotsEndWithTheDB(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, "")
	f.TakeSnapshot(t, "away")
	harness.Open(t, "", f.Home, f.Away).Expect(t, harness.SnapshotIDs)
	f.FromSnapshots().Expect(t, fixture.ChildRows, "10", "20")
	f.Restart(t, "").Expect(t, harness.SnapshotIDs)
}

func TestSnapshotsOfAnOlderSchemaStayReadable(t *testing.T) {
	t.Parallel()
	const everything = "SELECT * FROM away.toy"
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		store := harness.NewStore(t)
		f := fixture.NewFamily(t, k, store)
		f.Away.Exec(t, "CREATE TABLE toy (id integer PRIMARY KEY, price integer)", "INSERT INTO toy VALUES (1, 5)")
		old := f.TakeSnapshot(t, "away")
		f.Away.Exec(t, "ALTER TABLE toy DROP COLUMN price", "ALTER TABLE toy ADD COLUMN colour varchar(9) DEFAULT 'red'")
		recent := f.TakeSnapshot(t, "away")
		f.Away.Exec(t, "DROP TABLE toy")
		for range 2 {
			f.ExpectSame(t, harness.Answer{Columns: []string{"id", "price"}, Rows: []string{"1|5"}}, everything+harness.OnlySnapshot(old))
			f.ExpectSame(t, harness.Answer{Columns: []string{"id", "colour"}, Rows: []string{"1|red"}}, everything+harness.OnlySnapshot(recent))
			f.Expect(t, "SELECT price + 1 FROM toy"+harness.OnlySnapshot(old), "6")
			f.Refuses(t, "SELECT colour FROM away.toy"+harness.OnlySnapshot(old), "colour")
			f = f.Restart(t, store)
		}
	})
}

func TestSnapshotSeesOneStateOfAMember(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		b := fixture.NewBooks(t, k)
		b.TakeSnapshot(t, "links")
		// Capture is installed under writers that lock credit after debit.
		for _, with := range []string{"", harness.WithHistory} {
			copier := harness.Reader{Answers: 10, Read: func(ctx context.Context) (string, error) {
				if _, err := b.TryExec(ctx, "CREATE SNAPSHOT OF books"+with); err != nil {
					return "", err
				}
				return fixture.ReadBooks(driver.WithOptions(ctx, "strategy = primary AND primary = books"), b.FromSnapshots())
			}}
			harness.ExpectNoViolations(t, harness.UnderLoad(t, []func() error{b.Write, b.Write, b.Write}, []harness.Reader{copier}))
		}
	})
}

func TestBadSnapshotStatementsAreRefused(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, "")
	f.Away.Exec(t, "CREATE TABLE heap (n integer)",
		"CREATE TABLE diary (id integer PRIMARY KEY)", "ALTER TABLE diary ENABLE ROW LEVEL SECURITY")
	for what, patterns := range map[string][]string{
		"nowhere":             {"nowhere"},
		"away (ghost)":        {"away", "ghost"},
		"away (child, diary)": {"diary", "row.level security"},
		"away (child, heap)" + harness.WithHistory: {"heap", "key"},
		"away (child) WITH (colour = red)":         {"colour", "every"},
		"away (child) WITH (history = 'some')":     {"history"},
		"away (child) WITH (every = 'often')":      {"every", "often"},
		"away (child) WITH (every = '0s')":         {"every"},
		"away (child) WITH (keep = 0)":             {"keep"},
		"away (child) WITH (weight = 0)":           {"weight"},
	} {
		f.RefusesSafely(t, "CREATE SNAPSHOT OF "+what, patterns...)
	}
	f.Refuses(t, "DROP SNAPSHOTS OF nowhere", "nowhere")
	f.Expect(t, harness.SnapshotIDs)
	f.Expect(t, "SELECT member FROM mediator.schedules")
	harness.ExpectNothingInstalled(t, f.Away)
}

func TestSelectRightsSufficeForSnapshotsWithoutHistory(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "").AsReader(t)
		s := f.TakeSnapshot(t, "away")
		f.FromSnapshots().Expect(t, fixture.ChildRows, "10", "20")
		f.RefusesSafely(t, "CREATE SNAPSHOT OF away"+harness.WithHistory, "member away", "denied|privilege")
		f.Expect(t, harness.SnapshotIDs, s.String())
	})
}
