package conformance

import (
	"fmt"
	"testing"
	"time"
)

const (
	createChildView = "CREATE VIEW tens AS SELECT id FROM child WHERE id >= 10"
	viewRows        = "SELECT id FROM away.tens"
)

func TestSnapshotOfAMemberHoldsItsViews(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "")
		f.away.Exec(t, createChildView)
		if k == pg {
			f.away.Exec(t, "CREATE VIEW broken AS SELECT 1 / (id - id) AS n FROM child")
		} else {
			f.away.Exec(t, "CREATE TABLE gone (n integer)", "CREATE VIEW broken AS SELECT n FROM gone", "DROP TABLE gone")
		}
		f.take(t, "away")
		f.away.Exec(t, addEd)
		f.copies().expect(t, viewRows, "10", "20")
		f.copies().expect(t, "SELECT count(*) FROM away.tens JOIN away.child USING (id)", "2")
		f.copies().refuses(t, "SELECT n FROM away.broken", "lacks broken: .*(division by zero|invalid|no such table)")
		f.expect(t, viewRows+" USING max_age = '1ms' AND mode = weak", "10", "20", "30")
	})
}

func TestSnapshotOfAMemberHoldsItsOtherRelations(t *testing.T) {
	t.Parallel()
	f := newFamily(t, pg, "")
	f.away.Exec(t, "CREATE MATERIALIZED VIEW kept AS SELECT id FROM child", "CREATE MATERIALIZED VIEW unfilled AS SELECT id FROM child WITH NO DATA",
		"CREATE TABLE parts (id integer PRIMARY KEY) PARTITION BY RANGE (id)", "CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (9)",
		"INSERT INTO parts VALUES (1)", "CREATE EXTENSION file_fdw", "CREATE SERVER files FOREIGN DATA WRAPPER file_fdw",
		"CREATE FOREIGN TABLE version (major integer) SERVER files OPTIONS (filename 'PG_VERSION')",
		"CREATE FOREIGN TABLE absent (n integer) SERVER files OPTIONS (filename 'no such file')")
	for _, with := range []string{"", withHistory} {
		s := f.take(t, "away"+with)
		f.copies().expect(t, "SELECT id FROM away.kept UNION ALL SELECT id FROM away.parts", "1", "10", "20")
		f.copies().expect(t, "SELECT count(*) FROM away.version", "1")
		f.copies().refuses(t, "SELECT * FROM away.unfilled", "lacks unfilled: .*not been populated")
		f.copies().refuses(t, "SELECT * FROM away.absent", "lacks absent: .*no such file")
		f.drop(t, s.id)
	}
	f.refuses(t, "CREATE SNAPSHOT OF away (unfilled)", "not been populated")
}

func TestEndlessViewIsLeftOut(t *testing.T) {
	t.Parallel()
	f := newFamily(t, pg, "")
	f.away.Exec(t, "CREATE VIEW endless AS WITH RECURSIVE r(n) AS (SELECT NULL::int UNION ALL SELECT n FROM r) SELECT n FROM r", createChildView)
	f.take(t, "away")
	f.copies().expect(t, viewRows, "10", "20")
	f.copies().refuses(t, "SELECT * FROM away.endless", "lacks endless: .*more than 1000000 rows")
}

func TestRolledSnapshotHasNoStaleView(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "")
		f.away.Exec(t, createChildView)
		first := f.take(t, "away"+withHistory)
		f.copies().expect(t, viewRows, "10", "20")
		f.away.Exec(t, addEd)
		at := fmt.Sprintf(" USING cut = '%s' AND ocb = '0s' AND refresh = exact", f.mark(t, "away").Format(time.RFC3339Nano))
		if a := f.expect(t, childRows+at, "10", "20", "30"); a.report.Snapshots[0].Refresh != "exact" {
			t.Errorf("the table was read from %+v", a.report.Snapshots)
		}
		f.refuses(t, viewRows+at, "no valid cut")
		f.copies().expect(t, viewRows, "10", "20").expectUse(t, "away", first, "inner")
		f.drop(t, first.id)
		f.copies().refuses(t, viewRows, "lacks tens: history does not cover views")
		f.expect(t, viewRows+" USING max_age = '1h' AND refresh = exact", "10", "20", "30")
	})
}
