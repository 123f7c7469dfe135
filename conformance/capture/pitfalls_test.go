package capture

import (
	"fmt"
	"net/url"
	"reflect"
	"testing"

	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestWriteAfterAColumnIsExchanged(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, harness.RarePolls)
		f.Away.Exec(t, "ALTER TABLE child ADD COLUMN old_note varchar(9)")
		f.Exec(t, fixture.FamilyIndex+" INCLUDE (*)")
		f.Away.Exec(t, "ALTER TABLE child DROP COLUMN old_note", "ALTER TABLE child ADD COLUMN age integer",
			"INSERT INTO child VALUES (30, 1, 'ed', 7)", "UPDATE child SET age = 8 WHERE id = 10", "DELETE FROM child WHERE id = 20")
		f.ExpectChildren(t, "10", "30")
		f.Indexed().Expect(t, "SELECT c.age FROM "+fixture.FamilyJoin, "7", "8")
	})
}

func TestLoadedAndCapturedValuesAreAlike(t *testing.T) {
	t.Parallel()
	for k, columns := range map[*harness.Kind]string{
		harness.Postgres: "doc jsonb, big numeric(20), at timestamp(6)",
		harness.MySQL:    "doc json, big bigint unsigned, at datetime(6)",
	} {
		t.Run(k.Name, func(t *testing.T) {
			const (
				join   = "home.parent p JOIN away.event e ON e.pid = p.id"
				insert = `INSERT INTO event VALUES (%d, 1, '{"b": [1.0, "é"], "a": null}', 18446744073709551615, '2024-02-29 23:59:59.000001')`
			)
			f := fixture.NewFamily(t, k, "")
			f.Away.Exec(t, "CREATE TABLE event (id integer PRIMARY KEY, pid integer, "+columns+")", fmt.Sprintf(insert, 1))
			f.Exec(t, "CREATE JOIN INDEX events ON "+join+" INCLUDE (*)")
			f.TakeSnapshot(t, "home")
			f.TakeSnapshot(t, "away WITH (history = on)")
			f.Away.Exec(t, fmt.Sprintf(insert, 2))
			var all []harness.Row
			for _, using := range []string{"plan = live", "plan = index", "max_age = '0s' AND refresh = exact"} {
				_, rows, err := harness.ReadRows(f.DB.Query("SELECT e.doc, e.big, e.at FROM " + join + " USING " + using))
				harness.Check(t, err)
				all = append(all, rows...)
			}
			for _, r := range all {
				if len(all) != 6 || !reflect.DeepEqual(r, all[0]) {
					t.Fatalf("of %d rows one is %#v, and the first %#v", len(all), r, all[0])
				}
			}
			if builds := f.Counter(t, "events", "builds"); builds != 1 {
				t.Errorf("%d builds, so the second row did not come as a change", builds)
			}
		})
	}
}

func TestOpenTransactionsHoldUpNeitherIndexNorPruning(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		elsewhere := harness.NewMember(t, "elsewhere", k, "CREATE TABLE t (id integer PRIMARY KEY)")
		f := fixture.NewFamily(t, k, harness.ShortRetention)
		f.Away.Exec(t, "CREATE TABLE numbers (n integer PRIMARY KEY)")
		f.Away.Fill(t, "numbers", 5000, "n")
		other, err := elsewhere.Begin("INSERT INTO t VALUES (1)")
		harness.Check(t, err)
		defer other.Rollback()
		f.Exec(t, fixture.FamilyIndex)
		bulk, err := f.Away.Begin("INSERT INTO child SELECT n + 100, 1, NULL FROM numbers")
		harness.Check(t, err)
		defer bulk.Rollback()

		for i, id := range []string{"30", "40"} {
			f.Away.Exec(t, "INSERT INTO child VALUES ("+id+", 1, NULL)")
			f.Await(t, fixture.FamilyTuples, fmt.Sprint(3+i))
			harness.AwaitEmptyLog(t, f.Away)
		}
		f.ExpectChildren(t, "10", "20", "30", "40")
		if builds := f.Counter(t, "family", "builds"); builds != 1 {
			t.Errorf("%d builds; pruning lost the index's position", builds)
		}
		harness.Check(t, bulk.Commit())
		f.Indexed().Expect(t, "SELECT count(*) FROM "+fixture.FamilyJoin, "5004")
	})
}

func TestPostgresWritesOfEveryFormAreCaptured(t *testing.T) {
	t.Parallel()
	fixture.ForIndexedFamilies(t, []*harness.Kind{harness.Postgres}, "", func(t *testing.T, f fixture.Family) {
		f.Away.Exec(t, "INSERT INTO child VALUES (10, 9, 'cy'), (30, 1, 'ed') ON CONFLICT (id) DO UPDATE SET pid = excluded.pid")
		f.ExpectChildren(t, "20", "30")
		f.Away.Exec(t, `MERGE INTO child c USING (VALUES (10), (20), (40)) v (id) ON c.id = v.id
			WHEN MATCHED AND c.id = 10 THEN UPDATE SET pid = 1 WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (v.id, 2, 'flo')`)
		f.ExpectChildren(t, "10", "30", "40")

		tx, err := f.Away.Begin()
		harness.Check(t, err)
		defer tx.Rollback()
		copying, err := tx.Prepare("COPY child (id, pid) FROM STDIN")
		harness.Check(t, err)
		for _, args := range [][]any{{50, 1}, nil} {
			_, err = copying.Exec(args...)
			harness.Check(t, err)
		}
		harness.Check(t, tx.Commit())
		f.ExpectChildren(t, "10", "30", "40", "50")

		name := pq.QuoteLiteral(f.Away.Name)
		f.Away.Exec(t, "BEGIN; DELETE FROM child WHERE id = 10; PREPARE TRANSACTION "+name)
		f.Away.Exec(t, "DELETE FROM child WHERE id = 30")
		f.ExpectChildren(t, "10", "40", "50")
		f.Away.Exec(t, "COMMIT PREPARED "+name)
		f.ExpectChildren(t, "40", "50")
		if builds := f.Counter(t, "family", "builds"); builds != 1 {
			t.Errorf("%d builds, so not all came as changes", builds)
		}
	})
}

func TestMySQLTwoPhaseCommitIsCaptured(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	f.Exec(t, fixture.FamilyIndex)
	conn, err := f.Away.DB.Conn(t.Context())
	harness.Check(t, err)
	defer conn.Close()
	name := " '" + f.Away.Name + "'"
	harness.Client{On: conn}.ExecAll(t, "XA START"+name, "DELETE FROM child WHERE id = 10", "XA END"+name, "XA PREPARE"+name)
	f.Away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
	f.ExpectChildren(t, "10", "20", "30")
	harness.Client{On: conn}.Exec(t, "XA COMMIT"+name)
	f.ExpectChildren(t, "20", "30")
}

func TestTableThatCanNoLongerBeCapturedRunsLive(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		kind    *harness.Kind
		changes []string
		cause   string
	}{
		"inheritance": {harness.Postgres, []string{"CREATE TABLE heir () INHERITS (child)", "INSERT INTO heir VALUES (30, 1, 'ed')", "DELETE FROM child WHERE id = 10"}, "inheritance"},
		"engine":      {harness.MySQL, []string{"ALTER TABLE child ENGINE = MyISAM", "INSERT INTO child VALUES (30, 1, 'ed')", "DELETE FROM child WHERE id = 10"}, "InnoDB"},
		"partitions": {harness.MySQL, []string{
			"ALTER TABLE child DROP INDEX name", "INSERT INTO child VALUES (30, 1, 'ed')",
			"ALTER TABLE child PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (15), PARTITION high VALUES LESS THAN MAXVALUE)",
			"ALTER TABLE child TRUNCATE PARTITION low",
		}, "partitioned"},
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture.NewFamily(t, c.kind, "")
			f.Exec(t, fixture.FamilyIndex)
			f.Away.Exec(t, c.changes...)
			f.Expect(t, fixture.ChildIDs, "20", "30")
			f.Indexed().Refuses(t, fixture.ChildIDs, "away", c.cause)
		})
	}
}

func TestSwappedTableIsFollowed(t *testing.T) {
	t.Parallel()
	fixture.ForIndexedFamilies(t, harness.AllKinds, "", func(t *testing.T, f fixture.Family) {
		swap := []string{"ALTER TABLE child RENAME TO retired", "ALTER TABLE fresh RENAME TO child"}
		if f.Away.Kind == harness.MySQL {
			swap = []string{"RENAME TABLE child TO retired, fresh TO child"}
		}
		f.Away.Exec(t, "CREATE TABLE fresh (id integer PRIMARY KEY, pid integer, name varchar(40) UNIQUE)", "INSERT INTO fresh VALUES (10, 2, 'ed')")
		f.Away.Exec(t, swap...)
		f.Away.Exec(t, "INSERT INTO retired VALUES (30, 1, 'flo')", "INSERT INTO child VALUES (40, 1, 'gus')")
		f.Expect(t, fixture.FamilyNames, "bob|ed", "ann|gus")
		f.ExpectChildren(t, "10", "40")
	})
}

func TestTruncateIsNoticedWithoutTheProcessPrivilege(t *testing.T) {
	t.Parallel()
	for _, s := range harness.IndexShapes {
		t.Run(s.Name, func(t *testing.T) {
			f := fixture.NewFamily(t, harness.MySQL, "")
			away, _ := f.Away.AsInstaller(t)
			f.Mediator = harness.Open(t, "", f.Home, away)
			f.Exec(t, fixture.FamilyIndex+s.Include)
			f.Away.Exec(t, "TRUNCATE child", "INSERT INTO child VALUES (10, 2, 'cy'), (50, 1, 'ed')")
			f.Indexed().Expect(t, "SELECT p.id, c.id FROM "+fixture.FamilyJoin, "2|10", "1|50")
			f.Away.Exec(t, "TRUNCATE child")
			f.Indexed().Expect(t, "SELECT count(*) FROM "+fixture.FamilyJoin, "0")
		})
	}
}

func TestStatementLoggingIsRefusedWithTheWayOut(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	if !f.Away.LogsBinary(t) {
		t.Skip("the server has no binary log")
	}
	f = f.Reopen(t, func(u *url.URL) { u.RawQuery += "&binlog_format=STATEMENT" })
	err := f.Attempt(t.Context(), fixture.FamilyIndex)
	f.Away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
	if err == nil {
		f.Expect(t, fixture.ChildIDs, "10", "20", "30")
		err = f.Indexed().Attempt(t.Context(), fixture.ChildIDs)
	}
	harness.ExpectError(t, fixture.FamilyIndex, err, "away", "binlog_format = ROW or MIXED")
}
