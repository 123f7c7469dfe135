package capture

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestCascadeIsCaptured(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, harness.RarePolls)
		f.Away.Exec(t, fixture.Sponsored...)
		f.Exec(t, fixture.FamilyIndex)
		f.Away.Exec(t, "DELETE FROM sponsor WHERE id = 10")
		f.ExpectChildren(t, "20")
		if builds := f.Counter(t, "family", "builds"); builds != 1 {
			t.Errorf("%d builds, so the cascade did not come as a change", builds)
		}
		f.Exec(t, "DROP JOIN INDEX family")
		harness.ExpectNothingInstalled(t, f.Home, f.Away)
	})
}

func TestCascadeAddedLaterIsFollowed(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	f.Exec(t, fixture.FamilyIndex)
	f.Away.Exec(t, fixture.Sponsored...)
	f.Away.Exec(t, "DELETE FROM sponsor WHERE id = 10")
	f.ExpectChildren(t, "20")
	f.Away.Exec(t, "CREATE TABLE bank (id integer PRIMARY KEY)", "INSERT INTO bank VALUES (20), (30)",
		"ALTER TABLE sponsor ADD FOREIGN KEY (id) REFERENCES bank (id) ON DELETE CASCADE",
		"INSERT INTO sponsor VALUES (30)", "INSERT INTO child VALUES (30, 1, 'ed')")
	f.ExpectChildren(t, "20", "30")
	f.Away.Exec(t, "DELETE FROM bank WHERE id = 20")
	f.ExpectChildren(t, "30")
	f.Away.Exec(t, "ALTER TABLE child DROP FOREIGN KEY sponsored", "DELETE FROM bank")
	f.ExpectChildren(t, "30")
}

func TestCascadeFromAnotherDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	far := harness.NewMember(t, "far", harness.MySQL, fixture.Sponsored[:2]...)
	f := fixture.NewFamily(t, harness.MySQL, "")
	f.Away.Exec(t, strings.Replace(fixture.Sponsored[2], "REFERENCES ", "REFERENCES "+far.Name+".", 1))
	f.Refuses(t, fixture.FamilyIndex, "away", "sponsored", "another database")
	harness.ExpectNothingInstalled(t, f.Home, f.Away, far)
}

func TestCascadesAgreeWithTheOracle(t *testing.T) {
	t.Parallel()
	const (
		cascading = " ON DELETE CASCADE ON UPDATE CASCADE"
		join      = "home.parent p JOIN away.item i ON i.pid = p.id"
		items     = "SELECT id, pid, region, shop, clerk FROM "
		joined    = "SELECT p.name, i.id, i.region, i.shop, i.clerk FROM "
	)
	schema := []string{
		"CREATE TABLE region (id integer PRIMARY KEY)",
		"CREATE TABLE shop (region integer, id integer, PRIMARY KEY (region, id), FOREIGN KEY (region) REFERENCES region (id)" + cascading + ")",
		"CREATE TABLE clerk (id integer PRIMARY KEY, region integer, FOREIGN KEY (region) REFERENCES region (id)" + cascading + ")",
		`CREATE TABLE item (id integer PRIMARY KEY, pid integer, region integer, shop integer, clerk integer,
			FOREIGN KEY (region, shop) REFERENCES shop (region, id)` + cascading + `,
			FOREIGN KEY (clerk) REFERENCES clerk (id) ON DELETE SET NULL ON UPDATE CASCADE)`,
		"INSERT INTO region VALUES (1), (2), (3), (4), (5), (6)",
		"INSERT INTO shop SELECT a.id, b.id FROM region a, region b",
		"INSERT INTO clerk SELECT id, 7 - id FROM region",
		"INSERT INTO item SELECT s.region * 100 + s.id * 10 + c.id, c.id % 3, s.region, s.id, c.id FROM shop s, clerk c",
	}
	writes := []string{
		"UPDATE region SET id = id + 10 WHERE id % 10 = #", "UPDATE shop SET id = id + 10 WHERE id % 10 = #", "UPDATE clerk SET id = id + 10 WHERE id % 10 = #",
		"DELETE FROM shop WHERE id % 10 = # AND region % 10 < 4", "DELETE FROM clerk WHERE id % 10 = #", "DELETE FROM region WHERE id % 10 = #",
	}
	for _, s := range harness.IndexShapes {
		t.Run(s.Name, func(t *testing.T) {
			f, oracle := fixture.NewFamily(t, harness.MySQL, ""), harness.NewMember(t, "oracle", harness.Postgres, schema...)
			oracle.Exec(t, "CREATE TABLE parent (id integer, name text)", "INSERT INTO parent VALUES (1, 'ann'), (2, 'bob')")
			f.Away.Exec(t, schema...)
			f.Exec(t, "CREATE JOIN INDEX items ON "+join+s.Include)
			f.TakeSnapshot(t, "away"+harness.WithHistory)
			random, past := rand.New(rand.NewPCG(27, 0)), map[time.Time][]string{}
			for i := range 2 * len(writes) {
				write := strings.Replace(writes[i%len(writes)], "#", fmt.Sprint(1+random.IntN(6)), 1)
				f.Away.Exec(t, write)
				oracle.Exec(t, write)
				f.Indexed().Expect(t, joined+join, oracle.Direct().Query(t, joined+"parent p JOIN item i ON i.pid = p.id").Rows...)
				if i%3 == 2 {
					past[f.MarkTick(t, "away")] = oracle.Direct().Query(t, items+"item").Rows
				}
			}
			for cut, want := range past {
				f.FromSnapshots().Expect(t, items+"away.item"+harness.ExactlyAt(cut), want...).ExpectRefresh(t, "away", "exact")
			}
			if builds := f.Counter(t, "items", "builds"); builds != 1 {
				t.Errorf("%d builds, so not all cascades came as changes", builds)
			}
			f.Exec(t, "DROP JOIN INDEX items")
			f.Exec(t, "DROP SNAPSHOTS OF away")
			harness.ExpectNothingInstalled(t, f.Away)
		})
	}
}
