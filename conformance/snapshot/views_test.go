package snapshot

import (
	"fmt"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

const (
	createChildView = "CREATE VIEW tens AS SELECT id FROM child WHERE id >= 10"
	viewRows        = "SELECT id FROM away.tens"
)

func TestSnapshotOfAMemberHoldsItsViews(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		f.Away.Exec(t, createChildView)
		if k == harness.Postgres {
			f.Away.Exec(t, "CREATE VIEW broken AS SELECT 1 / (id - id) AS n FROM child")
		} else {
			f.Away.Exec(t, "CREATE TABLE gone (n integer)", "CREATE VIEW broken AS SELECT n FROM gone", "DROP TABLE gone")
		}
		f.TakeSnapshot(t, "away")
		f.Away.Exec(t, fixture.AddEd)
		f.FromSnapshots().Expect(t, viewRows, "10", "20")
		f.FromSnapshots().Expect(t, "SELECT count(*) FROM away.tens JOIN away.child USING (id)", "2")
		f.FromSnapshots().Refuses(t, "SELECT n FROM away.broken", "lacks broken: .*(division by zero|invalid|no such table)")
		f.Expect(t, viewRows+" USING max_age = '1ms' AND mode = weak", "10", "20", "30")
	})
}

func TestSnapshotOfAMemberHoldsItsOtherRelations(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, "")
	f.Away.Exec(t, "CREATE MATERIALIZED VIEW kept AS SELECT id FROM child", "CREATE MATERIALIZED VIEW unfilled AS SELECT id FROM child WITH NO DATA",
		"CREATE TABLE parts (id integer PRIMARY KEY) PARTITION BY RANGE (id)", "CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (9)",
		"INSERT INTO parts VALUES (1)", "CREATE EXTENSION file_fdw", "CREATE SERVER files FOREIGN DATA WRAPPER file_fdw",
		"CREATE FOREIGN TABLE version (major integer) SERVER files OPTIONS (filename 'PG_VERSION')",
		"CREATE FOREIGN TABLE absent (n integer) SERVER files OPTIONS (filename 'no such file')")
	for _, with := range []string{"", harness.WithHistory} {
		s := f.TakeSnapshot(t, "away"+with)
		f.FromSnapshots().Expect(t, "SELECT id FROM away.kept UNION ALL SELECT id FROM away.parts", "1", "10", "20")
		f.FromSnapshots().Expect(t, "SELECT count(*) FROM away.version", "1")
		f.FromSnapshots().Refuses(t, "SELECT * FROM away.unfilled", "lacks unfilled: .*not been populated")
		f.FromSnapshots().Refuses(t, "SELECT * FROM away.absent", "lacks absent: .*no such file")
		f.DropSnapshot(t, s.ID)
	}
	f.Refuses(t, "CREATE SNAPSHOT OF away (unfilled)", "not been populated")
}

func TestEndlessViewIsLeftOut(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, "")
	f.Away.Exec(t, "CREATE VIEW endless AS WITH RECURSIVE r(n) AS (SELECT NULL::int UNION ALL SELECT n FROM r) SELECT n FROM r", createChildView)
	f.TakeSnapshot(t, "away")
	f.FromSnapshots().Expect(t, viewRows, "10", "20")
	f.FromSnapshots().Refuses(t, "SELECT * FROM away.endless", "lacks endless: .*more than 1000000 rows")
}

func TestRolledSnapshotHasNoStaleView(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		f.Away.Exec(t, createChildView)
		first := f.TakeSnapshot(t, "away"+harness.WithHistory)
		f.FromSnapshots().Expect(t, viewRows, "10", "20")
		f.Away.Exec(t, fixture.AddEd)
		at := fmt.Sprintf(" USING cut = '%s' AND ocb = '0s' AND refresh = exact", f.MarkTick(t, "away").Format(time.RFC3339Nano))
		if a := f.Expect(t, fixture.ChildRows+at, "10", "20", "30"); a.Report.Snapshots[0].Refresh != "exact" {
			t.Errorf("the table was read from %+v", a.Report.Snapshots)
		}
		f.Refuses(t, viewRows+at, "no valid cut")
		expectUse(t, f.FromSnapshots().Expect(t, viewRows, "10", "20"), "away", first, "inner")
		f.DropSnapshot(t, first.ID)
		f.FromSnapshots().Refuses(t, viewRows, "lacks tens: history does not cover views")
		f.Expect(t, viewRows+" USING max_age = '1h' AND refresh = exact", "10", "20", "30")
	})
}
