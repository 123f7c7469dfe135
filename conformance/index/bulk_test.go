package index

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/internal/testhook"
)

func TestColumnsThatNoIndexNeedsDoNotTravel(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		d := fixture.NewDocs(t, k, 150, "mediator.memory=4MB; "+harness.RarePolls)
		d.Exec(t, fixture.DocsIndex)
		widenDocs(t, d, 48_000)
		d.Away.Exec(t, "UPDATE docs SET title = 'new', n = 2 WHERE id = 7")
		sent := sentDuring(d, func() {
			d.Indexed().Within("1h").Query(t, fixture.DocsTitle)
			d.Indexed().Expect(t, fixture.DocsTotal, "150|151")
			d.Indexed().Expect(t, fixture.DocsTitle, "new")
		})
		expectBuilds(t, d, "docs", 1)
		if sent > 200_000 {
			t.Errorf("%d bytes travelled for 7 MB of bodies", sent)
		}
	})
}

func TestBacklogPastMemoryResetsOnlyThoseWhoNeedIt(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		d := fixture.NewDocs(t, k, 150, "mediator.memory=4MB; "+harness.RarePolls+"; "+harness.NewStore(t))
		d.Exec(t, fixture.DocsIndex)
		d.Exec(t, "CREATE JOIN INDEX blank ON "+fixture.DocsJoin+" WHERE d.body = ''")
		before := d.TakeSnapshot(t, "away (docs)"+harness.WithHistory)
		widenDocs(t, d, 48_000)
		d.Away.Exec(t, "UPDATE docs SET body = '' WHERE id <= 3")

		d.Indexed().Expect(t, fixture.DocsTotal, "150|150")
		d.Await(t, "SELECT tuples, builds FROM mediator.indexes WHERE name = 'blank' AND state = 'ready'", "3|2")
		expectBuilds(t, d, "docs", 1)
		d.Expect(t, "SELECT count(*) FROM away.docs WHERE body = ''"+harness.OnlySnapshot(before), "150")
		d.TakeSnapshot(t, "away (docs)"+harness.WithHistory)
		d.Expect(t, "SELECT count(*) FROM away.docs WHERE body = ''"+harness.Using("max_age = '1h'"), "3")
	})
}

func TestFenceBringsNoBacklog(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		d := fixture.NewDocs(t, k, 6000, harness.RarePolls+"; away.trust_polls=on")
		d.Exec(t, fixture.DocsIndex)
		const titles = "SELECT count(d.title) FROM " + fixture.DocsJoin + " WHERE d.title = 'new' AND d.n = 1"
		if plan := d.Within("1h").Expect(t, titles, "0").Report.Plan; plan != "index" {
			t.Fatalf("the plan is %s before the write", plan)
		}
		d.Away.Exec(t, "UPDATE docs SET title = 'new'")
		report := d.Within("1h").Expect(t, titles, "6000").Report
		if report.Plan != "live" || report.Scrubbed > 0 {
			t.Errorf("plan %s scrubbed %d rows", report.Plan, report.Scrubbed)
		}
		harness.ExpectText(t, report.Fallback, "too many changes")

		// A read that insists on the index waits for the follower.
		d.Away.Exec(t, "UPDATE docs SET title = 'newer' WHERE id > 1")
		d.Indexed().Expect(t, titles, "1")
		expectBuilds(t, d, "docs", 1)
	})
}

func TestChangesAreReadAndChargedOnce(t *testing.T) {
	t.Parallel()
	const rows, indexes = 3000, 8
	d := fixture.NewDocs(t, harness.Postgres, rows, "mediator.memory=5MB; "+harness.RarePolls)
	for i := range indexes {
		d.Exec(t, fmt.Sprintf("CREATE JOIN INDEX docs%d ON %s WHERE d.n > %[1]d", i, fixture.DocsJoin))
	}
	d.Away.Exec(t, "UPDATE docs SET n = 100")
	sent := sentDuring(d, func() {
		d.Indexed().Expect(t, "SELECT count(*) FROM "+fixture.DocsJoin+" WHERE d.n > 0", fmt.Sprint(rows))
		d.Await(t, "SELECT DISTINCT tuples, builds FROM mediator.indexes", fmt.Sprint(rows, "|1"))
	})
	if sent > 100*rows {
		t.Errorf("%d bytes travelled for %d changes", sent, rows)
	}
}

func TestHistoryAndIndexShareAPoll(t *testing.T) {
	t.Parallel()
	const rows = 500
	d := fixture.NewDocs(t, harness.Postgres, rows, "mediator.poll=10ms")
	d.Exec(t, fixture.DocsIndex+"; CREATE SNAPSHOT OF away (docs)"+harness.WithHistory)
	d.Exec(t, "CREATE JOIN INDEX whole ON "+fixture.DocsJoin+" INCLUDE (*)")
	sent := sentDuring(d, func() {
		widenDocs(t, d, 10_000)
		d.Indexed().Expect(t, "SELECT sum(length(d.body)) FROM "+fixture.DocsJoin, "5000000")
		d.TakeSnapshot(t, "home (parent)")
		time.Sleep(50 * time.Millisecond) // A history that polled by itself would have by now.
	})
	if sent > 8_000_000 {
		t.Errorf("%d bytes travelled for 5 MB of changes", sent)
	}
	at := d.MarkTick(t, "away (docs)")
	d.Expect(t, "SELECT sum(length(body)) FROM away.docs"+harness.ExactlyAt(at), "5000000")
}

func TestIdlePollIsOneOrTwoStatements(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		var away harness.Member
		if k == harness.MySQL {
			// DDL anywhere on a MySQL server makes its polls check each table.
			away = harness.StartMySQL(t, "d")
		} else {
			away = harness.NewMember(t, "away", k)
		}
		d, join := fixture.NewDocsIn(t, away, 10, harness.RarePolls), fixture.DocsJoin
		for i := range 6 {
			d.Away.Exec(t, fmt.Sprintf("CREATE TABLE t%d (id integer PRIMARY KEY)", i))
			join += fmt.Sprintf(" JOIN away.t%d ON t%[1]d.id = d.id", i)
		}
		d.Exec(t, "CREATE JOIN INDEX wide ON "+join)
		harness.Eventually(t, "an idle poll", func() string {
			before := d.Link.Trips.Load()
			d.Indexed().Expect(t, "SELECT count(*) FROM "+join, "0")
			// lib/pq describes a statement before it runs it.
			if trips := d.Link.Trips.Load() - before; trips < 1 || trips > 2 {
				return fmt.Sprint(trips, " round trips")
			}
			return ""
		})
		d.Away.Exec(t, "ALTER TABLE t3 ADD extra integer", "INSERT INTO t3 VALUES (1, 1)")
		d.Indexed().Expect(t, "SELECT count(*) FROM "+join, "0")
		expectBuilds(t, d, "wide", 2)
	})
}

func TestPollsBackOffWhileNobodyReads(t *testing.T) {
	t.Parallel()
	polls := make(chan time.Time, 1<<12)
	d := fixture.NewDocs(t, harness.SQLite, 10, "mediator.poll=10ms")
	defer d.SetHooks(testhook.Hooks{BeforePoll: func(member string) error {
		if member == "away" && len(polls) < cap(polls) {
			polls <- time.Now()
		}
		return nil
	}})()
	d.Exec(t, fixture.DocsIndex)
	// If the polls did not slow down, no gap would come near this, even on a busy machine.
	for last, gaps := <-polls, 0; gaps < 2; {
		next := <-polls
		gaps++
		if next.Sub(last) < 250*time.Millisecond {
			gaps = 0
		}
		last = next
		if len(polls) > 1000 {
			t.Fatal("the polls keep their pace")
		}
	}
	d.Away.Exec(t, "UPDATE docs SET n = 2")
	d.Indexed().Within("100ms").Await(t, fixture.DocsTotal, "10|20")
}

func TestQueriesAvoidTheLogOfALargeOpenTransaction(t *testing.T) {
	t.Parallel()
	d := fixture.NewDocs(t, harness.MySQL, 15_000, "away.trust_polls=on; mediator.poll=10ms")
	d.Exec(t, fixture.DocsIndex)
	tx, err := d.Away.Begin("UPDATE docs SET n = 2")
	harness.Check(t, err)
	defer tx.Rollback()
	harness.Eventually(t, "a query under plan = auto", func() string {
		if report := d.Expect(t, fixture.DocsTotal, "15000|15000").Report; !strings.Contains(report.Fallback, "behind a large write") {
			return "it ran as " + report.Plan
		}
		return ""
	})
	d.Indexed().Expect(t, fixture.DocsTotal, "15000|15000")
	harness.Check(t, tx.Commit())
	d.Indexed().Expect(t, fixture.DocsTotal, "15000|30000")
	expectBuilds(t, d, "docs", 1)
}

func TestStalledIndexSaysSo(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, "")
	away, line := f.Away.Proxied(t)
	store := harness.NewStore(t)
	o := harness.OpenLogged(t, store+"; mediator.poll=10ms", f.Home, away)
	o.Exec(t, fixture.FamilyIndex)
	line.Cut()
	o.Await(t, "SELECT state, error IS NOT NULL FROM mediator.indexes", "stalled|true")
	harness.ExpectText(t, o.Log.String(), "join index is stalled")
	harness.Eventually(t, "doctor", func() string {
		if output, err := harness.NewCommand(store, f.Home, f.Away).Run(t, "doctor"); err == nil || !strings.Contains(output, "PROBLEM: join index family is stalled") {
			return output
		}
		return ""
	})
	line.Resume()
	o.Await(t, "SELECT state, error, builds FROM mediator.indexes", "ready|NULL|1")
}

func TestLeaseIsRenewedThoughPrunesFail(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		o := harness.OpenLogged(t, "mediator.poll=10ms; mediator.retention=400ms", f.Home, f.Away)
		o.Exec(t, fixture.FamilyIndex)
		hinder, allow, lease := "CREATE TRIGGER slow BEFORE DELETE ON _mediator_log FOR EACH ROW SIGNAL SQLSTATE '45000'", "DROP TRIGGER slow", "_mediator_lease"
		if k == harness.Postgres {
			hinder = `CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE query_canceled; END';
				CREATE TRIGGER slow BEFORE DELETE ON _mediator.log FOR EACH ROW EXECUTE FUNCTION slow()`
			allow, lease = "DROP FUNCTION slow CASCADE", "_mediator.lease"
		}
		f.Away.Exec(t, hinder, fixture.AddEd)
		o.Await(t, "SELECT error LIKE '%prune the change log%' FROM mediator.indexes", "true")
		harness.ExpectText(t, o.Log.String(), "capture cannot be tended")
		expires := f.Away.Direct().Query(t, "SELECT max(expires) FROM "+lease).Rows[0]
		f.Away.Direct().Await(t, "SELECT count(*) FROM "+lease+" WHERE expires > "+expires, "1")
		f.Away.Exec(t, allow)
		harness.AwaitEmptyLog(t, f.Away)
	})
}

func TestCloseLeavesToOthersWhatALongReaderHolds(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		for i := range 3 {
			f.Exec(t, fmt.Sprintf("CREATE JOIN INDEX family%d ON %s", i, fixture.FamilyJoin))
		}
		reader, err := f.Away.Begin("SELECT * FROM child")
		harness.Check(t, err)
		defer reader.Rollback()
		// Close returns, though the reader ends only afterwards.
		harness.Check(t, f.DB.Close())
		harness.ExpectNothingInstalled(t, f.Home)
		f.Away.Direct().Expect(t, "SELECT count(*) FROM "+strings.Replace(k.LogTable, "log", "lease", 1), "0")
		harness.Check(t, reader.Rollback())
		f.AwaitExpiry(t)
	})
}

func TestSQLiteWriterNeedsNoBusyTimeout(t *testing.T) {
	t.Parallel()
	d := fixture.NewDocs(t, harness.SQLite, 10, "mediator.poll=10ms; mediator.retention=2s")
	d.Exec(t, fixture.DocsIndex)
	impatient, err := sql.Open("sqlite", d.Away.Name+"?_pragma=synchronous(off)")
	harness.Check(t, err)
	defer impatient.Close()
	writes := 0
	for began := time.Now(); time.Since(began) < 2500*time.Millisecond; time.Sleep(time.Millisecond) {
		if _, err := impatient.Exec("UPDATE docs SET n = n + 1 WHERE id = 1"); err != nil {
			t.Fatalf("write %d: %v", writes, err)
		}
		if writes++; writes%100 == 0 {
			d.Indexed().Expect(t, fixture.DocsTotal, fmt.Sprint("10|", 10+writes))
		}
	}
	harness.AwaitEmptyLog(t, d.Away)
}

func TestSnapshotOfLargeValuesKeepsToMemory(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		d := fixture.NewDocs(t, k, 12, "mediator.memory=4MB; "+harness.NewStore(t))
		widenDocs(t, d, 500_000)
		d.TakeSnapshot(t, "away (docs)")
		d.FromSnapshots().Expect(t, "SELECT sum(length(body)) FROM away.docs", "6000000")
		d.Away.Exec(t, "UPDATE docs SET body = '"+strings.Repeat("x", 2_000_000)+"' WHERE id = 1")
		d.Refuses(t, "CREATE SNAPSHOT OF away (docs)", "out of memory for a snapshot")
	})
}

func expectBuilds(t testing.TB, d fixture.Docs, index string, want int) {
	t.Helper()
	if builds := d.Counter(t, index, "builds"); builds != want {
		t.Errorf("index %s has had %d builds, not %d", index, builds, want)
	}
}

// sentDuring counts the bytes on the link.
func sentDuring(d fixture.Docs, work func()) int64 {
	before := d.Link.Bytes.Load()
	work()
	return d.Link.Bytes.Load() - before
}

// widenDocs gives every row a body of so many bytes.
func widenDocs(t testing.TB, d fixture.Docs, bytes int) {
	t.Helper()
	d.Away.Exec(t, "UPDATE docs SET body = '"+strings.Repeat("0123456789", bytes/10)+"'")
}
