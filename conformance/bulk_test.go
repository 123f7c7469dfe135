package conformance

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/testhook"
)

const (
	docsJoin = "home.parent p JOIN away.docs d ON d.pid = p.id"
	// docsTotal needs only what an index with d.n holds, and docsTitle a fetch.
	docsTotal = "SELECT count(*), sum(d.n) FROM " + docsJoin
	docsTitle = "SELECT d.title FROM " + docsJoin + " WHERE d.id = 7"
	docsIndex = "CREATE JOIN INDEX docs ON " + docsJoin + " INCLUDE (d.n)"
)

// docs is a family whose other table takes large writes, through a link that counts.
type docs struct {
	family
	link *link
}

func newDocs(t testing.TB, k *kind, rows int, options string) docs {
	t.Helper()
	body := "text"
	if k == my {
		body = "longtext"
	}
	d := docs{link: &link{}}
	d.home = newMember(t, "home", k.other(), "CREATE TABLE parent (id integer PRIMARY KEY)", "INSERT INTO parent VALUES (1), (2)")
	d.away = newMember(t, "away", k, "CREATE TABLE docs (id integer PRIMARY KEY, pid integer, body "+body+", n integer, title varchar(20), other integer)")
	d.away.fill(t, "docs", rows, "n, 1 + n % 2, '', 1, 'old', 0")
	reached := d.away
	if k != sq {
		reached, _ = d.away.proxiedBy(t, d.link.relay)
	}
	d.mediator = open(t, options, d.home, reached)
	return d
}

// widen gives every row a body of so many bytes.
func (d docs) widen(t testing.TB, bytes int) {
	t.Helper()
	d.away.Exec(t, "UPDATE docs SET body = '"+strings.Repeat("0123456789", bytes/10)+"'")
}

func (d docs) expectBuilds(t testing.TB, index string, want int) {
	t.Helper()
	if builds := d.counter(t, index, "builds"); builds != want {
		t.Errorf("index %s has had %d builds, not %d", index, builds, want)
	}
}

// sentDuring counts the bytes on the link.
func (d docs) sentDuring(work func()) int64 {
	before := d.link.bytes.Load()
	work()
	return d.link.bytes.Load() - before
}

func TestColumnsThatNoIndexNeedsDoNotTravel(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		d := newDocs(t, k, 150, "mediator.memory=4MB; "+rarePolls)
		d.exec(t, docsIndex)
		d.widen(t, 48_000)
		d.away.Exec(t, "UPDATE docs SET title = 'new', n = 2 WHERE id = 7")
		sent := d.sentDuring(func() {
			d.indexed().within("1h").query(t, docsTitle)
			d.indexed().expect(t, docsTotal, "150|151")
			d.indexed().expect(t, docsTitle, "new")
		})
		if d.expectBuilds(t, "docs", 1); sent > 200_000 {
			t.Errorf("%d bytes travelled for 7 MB of bodies", sent)
		}
	})
}

func TestBacklogPastMemoryResetsOnlyThoseWhoNeedIt(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		d := newDocs(t, k, 150, "mediator.memory=4MB; "+rarePolls+"; "+newStore(t))
		d.exec(t, docsIndex)
		d.exec(t, "CREATE JOIN INDEX blank ON "+docsJoin+" WHERE d.body = ''")
		before := d.take(t, "away (docs)"+withHistory)
		d.widen(t, 48_000)
		d.away.Exec(t, "UPDATE docs SET body = '' WHERE id <= 3")

		d.indexed().expect(t, docsTotal, "150|150")
		d.await(t, "SELECT tuples, builds FROM mediator.indexes WHERE name = 'blank' AND state = 'ready'", "3|2")
		d.expectBuilds(t, "docs", 1)
		d.expect(t, "SELECT count(*) FROM away.docs WHERE body = ''"+only(before), "150")
		d.take(t, "away (docs)"+withHistory)
		d.expect(t, "SELECT count(*) FROM away.docs WHERE body = ''"+using("max_age = '1h'"), "3")
	})
}

func TestFenceBringsNoBacklog(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		d := newDocs(t, k, 6000, rarePolls+"; away.trust_polls=on")
		d.exec(t, docsIndex)
		const titles = "SELECT count(d.title) FROM " + docsJoin + " WHERE d.title = 'new' AND d.n = 1"
		if plan := d.within("1h").expect(t, titles, "0").report.Plan; plan != "index" {
			t.Fatalf("the plan is %s before the write", plan)
		}
		d.away.Exec(t, "UPDATE docs SET title = 'new'")
		report := d.within("1h").expect(t, titles, "6000").report
		if report.Plan != "live" || report.Scrubbed > 0 {
			t.Errorf("plan %s scrubbed %d rows", report.Plan, report.Scrubbed)
		}
		expectText(t, report.Fallback, "too many changes")

		// A read that insists on the index waits for the follower.
		d.away.Exec(t, "UPDATE docs SET title = 'newer' WHERE id > 1")
		d.indexed().expect(t, titles, "1")
		d.expectBuilds(t, "docs", 1)
	})
}

func TestChangesAreReadAndChargedOnce(t *testing.T) {
	t.Parallel()
	const rows, indexes = 3000, 8
	d := newDocs(t, pg, rows, "mediator.memory=5MB; "+rarePolls)
	for i := range indexes {
		d.exec(t, fmt.Sprintf("CREATE JOIN INDEX docs%d ON %s WHERE d.n > %[1]d", i, docsJoin))
	}
	d.away.Exec(t, "UPDATE docs SET n = 100")
	sent := d.sentDuring(func() {
		d.indexed().expect(t, "SELECT count(*) FROM "+docsJoin+" WHERE d.n > 0", fmt.Sprint(rows))
		d.await(t, "SELECT DISTINCT tuples, builds FROM mediator.indexes", fmt.Sprint(rows, "|1"))
	})
	if sent > 100*rows {
		t.Errorf("%d bytes travelled for %d changes", sent, rows)
	}
}

func TestHistoryAndIndexShareAPoll(t *testing.T) {
	t.Parallel()
	const rows = 500
	d := newDocs(t, pg, rows, "mediator.poll=10ms")
	d.exec(t, docsIndex+"; CREATE SNAPSHOT OF away (docs)"+withHistory)
	d.exec(t, "CREATE JOIN INDEX whole ON "+docsJoin+" INCLUDE (*)")
	sent := d.sentDuring(func() {
		d.widen(t, 10_000)
		d.indexed().expect(t, "SELECT sum(length(d.body)) FROM "+docsJoin, "5000000")
		d.take(t, "home (parent)")
		time.Sleep(50 * time.Millisecond) // A history that polled by itself would have by now.
	})
	if sent > 8_000_000 {
		t.Errorf("%d bytes travelled for 5 MB of changes", sent)
	}
	at := d.mark(t, "away (docs)")
	d.expect(t, "SELECT sum(length(body)) FROM away.docs"+exactlyAt(at), "5000000")
}

// Other tests' DDL would have MySQL's polls check each table, so this one runs alone.
func TestIdlePollIsOneOrTwoStatements(t *testing.T) {
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		d, join := newDocs(t, k, 10, rarePolls), docsJoin
		for i := range 6 {
			d.away.Exec(t, fmt.Sprintf("CREATE TABLE t%d (id integer PRIMARY KEY)", i))
			join += fmt.Sprintf(" JOIN away.t%d ON t%[1]d.id = d.id", i)
		}
		d.exec(t, "CREATE JOIN INDEX wide ON "+join)
		eventually(t, "an idle poll", func() string {
			before := d.link.trips.Load()
			d.indexed().expect(t, "SELECT count(*) FROM "+join, "0")
			// lib/pq describes a statement before it runs it.
			if trips := d.link.trips.Load() - before; trips < 1 || trips > 2 {
				return fmt.Sprint(trips, " round trips")
			}
			return ""
		})
		d.away.Exec(t, "ALTER TABLE t3 ADD extra integer", "INSERT INTO t3 VALUES (1, 1)")
		d.indexed().expect(t, "SELECT count(*) FROM "+join, "0")
		d.expectBuilds(t, "wide", 2)
	})
}

func TestPollsBackOffWhileNobodyReads(t *testing.T) {
	polls := make(chan time.Time, 1<<12)
	d := newDocs(t, sq, 10, "mediator.poll=10ms")
	defer d.setHooks(testhook.Hooks{BeforePoll: func(member string) error {
		if member == "away" && len(polls) < cap(polls) {
			polls <- time.Now()
		}
		return nil
	}})()
	d.exec(t, docsIndex)
	// With its pace kept, no gap would come near this, even on a busy machine.
	for last, gaps := <-polls, 0; gaps < 2; {
		next := <-polls
		if gaps++; next.Sub(last) < 250*time.Millisecond {
			gaps = 0
		}
		if last = next; len(polls) > 1000 {
			t.Fatal("the polls keep their pace")
		}
	}
	d.away.Exec(t, "UPDATE docs SET n = 2")
	d.indexed().within("100ms").await(t, docsTotal, "10|20")
}

func TestQueriesAvoidTheLogOfALargeOpenTransaction(t *testing.T) {
	t.Parallel()
	d := newDocs(t, my, 15_000, "away.trust_polls=on; mediator.poll=10ms")
	d.exec(t, docsIndex)
	tx, err := d.away.begin("UPDATE docs SET n = 2")
	check(t, err)
	defer tx.Rollback()
	eventually(t, "a query under plan = auto", func() string {
		if report := d.expect(t, docsTotal, "15000|15000").report; !strings.Contains(report.Fallback, "behind a large write") {
			return "it ran as " + report.Plan
		}
		return ""
	})
	d.indexed().expect(t, docsTotal, "15000|15000")
	check(t, tx.Commit())
	d.indexed().expect(t, docsTotal, "15000|30000")
	d.expectBuilds(t, "docs", 1)
}

func TestStalledIndexSaysSo(t *testing.T) {
	t.Parallel()
	f := newFamily(t, pg, "")
	away, line := f.away.proxied(t)
	store := newStore(t)
	o := openObserved(t, store+"; mediator.poll=10ms", f.home, away)
	o.exec(t, familyIndex)
	line.stop()
	o.await(t, "SELECT state, error IS NOT NULL FROM mediator.indexes", "stalled|true")
	expectText(t, o.log.String(), "join index is stalled")
	eventually(t, "doctor", func() string {
		if output, err := (operator{dsnOf(store, f.home, f.away)}).run(t, "doctor"); err == nil || !strings.Contains(output, "PROBLEM: join index family is stalled") {
			return output
		}
		return ""
	})
	line.resume()
	o.await(t, "SELECT state, error, builds FROM mediator.indexes", "ready|NULL|1")
}

func TestLeaseIsRenewedThoughPrunesFail(t *testing.T) {
	t.Parallel()
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "")
		o := openObserved(t, "mediator.poll=10ms; mediator.retention=400ms", f.home, f.away)
		o.exec(t, familyIndex)
		hinder, allow, lease := "CREATE TRIGGER slow BEFORE DELETE ON _mediator_log FOR EACH ROW SIGNAL SQLSTATE '45000'", "DROP TRIGGER slow", "_mediator_lease"
		if k == pg {
			hinder = `CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE query_canceled; END';
				CREATE TRIGGER slow BEFORE DELETE ON _mediator.log FOR EACH ROW EXECUTE FUNCTION slow()`
			allow, lease = "DROP FUNCTION slow CASCADE", "_mediator.lease"
		}
		f.away.Exec(t, hinder, addEd)
		o.await(t, "SELECT error LIKE '%prune the change log%' FROM mediator.indexes", "true")
		expectText(t, o.log.String(), "capture cannot be tended")
		expires := f.away.direct().query(t, "SELECT max(expires) FROM "+lease).rows[0]
		f.away.direct().await(t, "SELECT count(*) FROM "+lease+" WHERE expires > "+expires, "1")
		f.away.Exec(t, allow)
		awaitEmptyLog(t, f.away)
	})
}

func TestCloseLeavesToOthersWhatALongReaderHolds(t *testing.T) {
	t.Parallel()
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "")
		for i := range 3 {
			f.exec(t, fmt.Sprintf("CREATE JOIN INDEX family%d ON %s", i, familyJoin))
		}
		reader, err := f.away.begin("SELECT * FROM child")
		check(t, err)
		defer reader.Rollback()
		// It returns though the reader ends only afterwards.
		check(t, f.db.Close())
		expectNothingInstalled(t, f.home)
		f.away.direct().expect(t, "SELECT count(*) FROM "+strings.Replace(k.log, "log", "lease", 1), "0")
		check(t, reader.Rollback())
		f.awaitExpiry(t)
	})
}

func TestSQLiteWriterNeedsNoBusyTimeout(t *testing.T) {
	t.Parallel()
	d := newDocs(t, sq, 10, "mediator.poll=10ms; mediator.retention=2s")
	d.exec(t, docsIndex)
	impatient, err := sql.Open("sqlite", d.away.Name+"?_pragma=synchronous(off)")
	check(t, err)
	defer impatient.Close()
	writes := 0
	for began := time.Now(); time.Since(began) < 2500*time.Millisecond; time.Sleep(time.Millisecond) {
		if _, err := impatient.Exec("UPDATE docs SET n = n + 1 WHERE id = 1"); err != nil {
			t.Fatalf("write %d: %v", writes, err)
		}
		if writes++; writes%100 == 0 {
			d.indexed().expect(t, docsTotal, fmt.Sprint("10|", 10+writes))
		}
	}
	awaitEmptyLog(t, d.away)
}

func TestSnapshotOfLargeValuesKeepsToMemory(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		d := newDocs(t, k, 12, "mediator.memory=4MB; "+newStore(t))
		d.widen(t, 500_000)
		d.take(t, "away (docs)")
		d.copies().expect(t, "SELECT sum(length(body)) FROM away.docs", "6000000")
		d.away.Exec(t, "UPDATE docs SET body = '"+strings.Repeat("x", 2_000_000)+"' WHERE id = 1")
		d.refuses(t, "CREATE SNAPSHOT OF away (docs)", "out of memory for a snapshot")
	})
}
