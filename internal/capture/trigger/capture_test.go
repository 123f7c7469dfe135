package trigger_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
)

func TestCaptureFollowsWrites(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t", "u")
		r.install("a", "t", "u")
		r.exec("UPDATE t SET v = 11 WHERE id = 1")
		_, deltas, err := pollAll(r.Context(), r.c, r.position, r.watches)
		r.must(err)
		if c := deltas[0].Changes; len(c) != 1 || c[0].Old[1].Int != 10 || c[0].New[1].Int != 11 || len(deltas[1].Changes) != 0 {
			r.Fatalf("an update gave %v", deltas)
		}
		upsert := "INSERT INTO t VALUES (1, 0, ''), (9, 0, '') "
		r.agree(
			"INSERT INTO t VALUES (3, NULL, NULL), (4, 40, '')",
			"UPDATE t SET id = id + 100 WHERE id > 2",
			"UPDATE t SET v = v",
			"UPDATE t SET s = 'A' WHERE id = 1",
			upsert+r.pick("ON CONFLICT (id) DO UPDATE SET v = 7", "ON DUPLICATE KEY UPDATE v = 7", "ON CONFLICT (id) DO UPDATE SET v = 7"),
			r.pick(upsert+"ON CONFLICT DO NOTHING", "INSERT IGNORE"+upsert[6:], "INSERT OR IGNORE"+upsert[6:]),
			"BEGIN; DELETE FROM t; ROLLBACK",
			"BEGIN; DELETE FROM u WHERE id = 1; SAVEPOINT s; DELETE FROM t; ROLLBACK TO SAVEPOINT s; INSERT INTO t VALUES (5, 5, 'e'); COMMIT",
			"DELETE FROM t",
		)
	})
}

func TestCaptureUnderWriters(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t")
		r.install("a", "t")
		other := r.process(member.Spec{})
		other.install("b", "t")
		var writers errgroup.Group
		for w := range 4 {
			writers.Go(func() error { return writeAtRandom(r, w) })
		}
		done := make(chan error, 1)
		go func() { done <- writers.Wait() }()
		changes := 0
		for i := 0; len(done) == 0; i++ {
			rows, err := r.scrubbed(r.watches[0])
			r.must(errors.Join(err, rows.differs(r.copies[0], "scrubbed")))
			changes += r.follow()
			other.follow()
			if i%10 == 0 {
				r.must(other.c.Tend(r.Context(), []capture.Lease{hourLease("b")}, time.Hour))
			}
		}
		r.must(<-done)
		if changes += r.follow(); changes < 200 {
			r.Fatalf("only %d changes were captured", changes)
		}
		r.same("the writers")
		other.same("the writers")
	})
}

// writeAtRandom keeps to keys of its own, so that writers never deadlock.
func writeAtRandom(r *captureRig, writer int) error {
	random := rand.New(rand.NewPCG(1, uint64(writer)))
	var live []int
	next := 1000 * (writer + 1)
	for range 60 {
		tx, err := r.db.DB.Begin()
		if err != nil {
			return err
		}
		keys := slices.Clone(live)
		for range 1 + random.IntN(4) {
			next++
			statement := fmt.Sprintf("INSERT INTO t VALUES (%d, 0, 'w')", next)
			switch op, i := random.IntN(5), random.IntN(max(len(keys), 1)); {
			case len(keys) == 0 || op < 2:
				keys = append(keys, next)
			case op == 2:
				statement = fmt.Sprintf("UPDATE t SET v = v + 1 WHERE id = %d", keys[i])
			case op == 3:
				statement, keys[i] = fmt.Sprintf("UPDATE t SET id = %d WHERE id = %d", next, keys[i]), next
			default:
				statement = fmt.Sprintf("DELETE FROM t WHERE id = %d", keys[i])
				keys = slices.Delete(keys, i, i+1)
			}
			if _, err := tx.Exec(statement); err != nil {
				return errors.Join(err, tx.Rollback())
			}
		}
		time.Sleep(time.Duration(random.IntN(3)) * time.Millisecond)
		if random.IntN(5) == 0 {
			err = tx.Rollback()
		} else {
			err, live = tx.Commit(), keys
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func TestCaptureInstallsAmongWriters(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t")
		var writers errgroup.Group
		for w := range 3 {
			writers.Go(func() error { return writeAtRandom(r, w) })
		}
		r.install("a", "t")
		r.must(writers.Wait())
		r.same("the writers")
	})
}

func TestCaptureLateCommit(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t")
		r.install("a", "t")
		late, err := r.db.DB.Begin()
		r.must(err)
		defer late.Rollback()
		_, err = late.Exec("INSERT INTO t VALUES (30, 0, '')")
		r.must(err)
		if r.kind != "sqlite" { // It has one writer at a time.
			r.agree("INSERT INTO t VALUES (40, 0, '')")
			r.must(r.c.Tend(r.Context(), nil, 0))
		}
		r.same("an open transaction")
		r.must(late.Commit())
		if n := r.follow(); n != 1 {
			r.Fatalf("the late commit gave %d changes", n)
		}
		r.same("the late commit")
	})
}

func TestCaptureResetsOneTable(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t", "u")
		other := r.process(member.Spec{})
		dropTrigger := r.pick("DROP TRIGGER _mediator_TAG_row ON t", "DROP TRIGGER _mediator_TAG_delete", "DROP TRIGGER _mediator_TAG_delete")
		events := [][]string{
			{"ALTER TABLE t ADD COLUMN extra INTEGER"},
			{"ALTER TABLE t RENAME COLUMN s TO z"},
			{dropTrigger},
			{"CREATE UNIQUE INDEX t_v ON t (v)"},
			{"CREATE TABLE n (id INTEGER PRIMARY KEY, v INTEGER, s INTEGER)", "ALTER TABLE t RENAME TO old", "ALTER TABLE n RENAME TO t", "UPDATE old SET v = v + 100"},
			{"DROP TABLE t", "CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER, s INTEGER)"},
		}
		if r.kind != "sqlite" {
			events = append(events, []string{"TRUNCATE TABLE t"},
				// MariaDB tells the time of an ALTER TABLE in whole seconds.
				[]string{r.pick("SELECT 1", "DO SLEEP(1)", ""), "ALTER TABLE t DROP COLUMN s", "ALTER TABLE t ADD COLUMN s INTEGER"},
				[]string{"ALTER TABLE t DROP COLUMN s", "UPDATE t SET v = v + 100", "DELETE FROM t"})
		}
		for i, event := range events {
			r.Log(event)
			r.install("a", "t", "u")
			other.install("b", "t", "u")
			for _, statement := range event {
				r.exec(strings.ReplaceAll(statement, "TAG", r.watches[0].Tag))
			}
			r.exec(fmt.Sprintf("INSERT INTO t (id, v) VALUES (%d, %[1]d)", 50+i))
			r.resets(true, false)
			r.install("a", "t", "u")
			other.resets(true, false)
			r.agree(fmt.Sprintf("UPDATE t SET v = -v WHERE id = %d", 50+i))
		}
		r.exec("DROP TABLE t")
		r.resets(true, false)
		r.must(errors.Join(r.c.Release(r.Context(), "a"), r.c.Release(r.Context(), "b")))
		r.clean()
	})
}

func TestCaptureSurvivesUpkeep(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.exec("CREATE TABLE t (id " + r.pick("SERIAL", "INTEGER AUTO_INCREMENT", "INTEGER") + " PRIMARY KEY, v INTEGER)")
		r.install("a", "t")
		r.agree("INSERT INTO t (v) VALUES (1), (2), (3)", r.pick("ANALYZE", "ANALYZE TABLE t", "ANALYZE"),
			r.pick("VACUUM FREEZE", "FLUSH TABLES t", "VACUUM"), "CREATE TABLE unrelated (id INTEGER)")
		other := r.process(member.Spec{Notify: true})
		other.install("b", "t", "t")
		if other.watches[0].Fingerprint != r.watches[0].Fingerprint {
			r.Fatal("a second holder got another fingerprint")
		}
		r.must(other.c.Release(r.Context(), "b"))
		r.agree("DELETE FROM t WHERE v = 1")
	})
}

func TestCaptureLeavesWritesAlone(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.exec("CREATE TABLE t (id " + r.pick("SERIAL", "INTEGER AUTO_INCREMENT", "INTEGER") + " PRIMARY KEY, v INTEGER)")
		r.install("a", "t")
		r.db.DB.SetMaxOpenConns(1)
		r.exec("INSERT INTO t (v) VALUES (1), (2)")
		result, err := r.db.DB.Exec("UPDATE t SET v = 5")
		r.must(err)
		if n, _ := result.RowsAffected(); n != 2 {
			r.Errorf("%d rows affected", n)
		}
		r.exec("INSERT INTO t (v) VALUES (3)")
		if id := r.column("SELECT " + r.pick("lastval()", "LAST_INSERT_ID()", "last_insert_rowid()"))[0]; id != "3" {
			r.Errorf("the last id is %s", id)
		}
	})
}

func TestCaptureMendsDroppedLog(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t", "u")
		r.db.DB.SetMaxOpenConns(1)
		other := r.process(member.Spec{})
		r.install("a", "t")
		other.install("b", "t", "u")
		before := r.position
		r.exec("DROP TABLE " + r.logTable("log"))
		if r.kind != "sqlite" {
			r.exec("INSERT INTO t VALUES (3, 3, '')", "UPDATE t SET v = 0", "DELETE FROM t WHERE id = 1")
		}
		r.resets(true)
		r.must(r.c.Tend(r.Context(), []capture.Lease{hourLease("a")}, 0))
		r.install("a", "t")
		r.column("SELECT id FROM t") // SQLite reloads a connection's schema only once a statement runs.
		r.agree("UPDATE t SET v = 1", "UPDATE u SET v = 1")
		other.resets(true, true)
		other.resets(true, true)
		r.position = before
		r.resets(true)
		r.must(r.c.Release(r.Context(), "a"))
		if !r.traced(r.watches[0]) {
			r.Fatal("the other holder's lease was lost with the log")
		}
	})
}

func TestCapturePrunes(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t", "u")
		r.install("a", "t", "u")
		tend := func(retention time.Duration) {
			r.must(r.c.Tend(r.Context(), []capture.Lease{hourLease("a")}, retention))
		}
		start := r.position
		tend(0)
		tend(0)
		r.exec("UPDATE t SET v = 0")
		tend(time.Hour)
		r.same("pruning an idle log, and then none of a busy one")
		r.agree("DELETE FROM t WHERE id = 1")
		tend(0)
		if left := r.column("SELECT tag FROM " + r.logTable("log") + " WHERE tag <> ''"); len(left) > 0 {
			r.Fatalf("%d entries are left", len(left))
		}
		r.position = ""
		r.poll()
		r.agree("INSERT INTO t VALUES (7, 7, '')")
		epoch, _, _ := strings.Cut(string(start), r.pick("/", ":", ":"))
		ahead := epoch + r.pick("/4000000000:4000000000:", ":4000000000", ":4000000000")
		for _, lost := range []capture.Position{start, capture.Position(ahead), "nonsense", "x" + r.position} {
			r.position = lost
			if _, err := r.scrubbed(r.watches[1]); !errors.Is(err, capture.ErrReset) {
				r.Fatalf("a fence from %s gave %v", lost, err)
			}
			r.resets(true, true)
			r.resets(false, false)
		}
	})
}

func TestCaptureLeases(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t", "u", "v")
		r.must(errors.Join(r.c.Release(r.Context(), "nobody"), r.c.Tend(r.Context(), nil, 0)))
		r.clean()
		r.install("a", "t", "u")
		dropped := r.watches[1]
		r.install("a", "t")
		if r.traced(dropped) {
			r.Fatal("a table that is no longer leased has triggers")
		}
		brief := capture.Lease{Holder: "b", TTL: time.Microsecond}
		watches, err := r.c.Install(r.Context(), brief, r.tables("t", "v"))
		r.must(err)
		time.Sleep(5 * time.Millisecond)
		r.must(r.c.Tend(r.Context(), []capture.Lease{brief}, time.Hour))
		if !r.traced(watches[1]) {
			r.Fatal("a renewed lease ended")
		}
		time.Sleep(5 * time.Millisecond)
		r.must(r.c.Tend(r.Context(), []capture.Lease{hourLease("a")}, time.Hour))
		if r.traced(watches[1]) {
			r.Fatal("an expired lease kept its triggers")
		}
		r.agree("DELETE FROM t WHERE id = 1")
		r.must(r.c.Release(r.Context(), "a"))
		r.clean()
		r.resets(true)
		r.exec("DELETE FROM t")
	})
}

func TestCaptureFromManyProcesses(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t", "u")
		tables := r.tables("t", "u")
		var group errgroup.Group
		group.Go(func() error { return writeAtRandom(r, 0) })
		for i := range 3 {
			c, lease := r.process(member.Spec{}).c, hourLease(fmt.Sprint("holder ", i))
			group.Go(func() error {
				for range 3 {
					watches, err := c.Install(r.Context(), lease, tables[:1+i%2])
					if err != nil {
						return err
					}
					tended := c.Tend(r.Context(), []capture.Lease{lease}, time.Hour)
					_, deltas, err := pollAll(r.Context(), c, "", watches)
					if err != nil {
						return err
					}
					if err := errors.Join(tended, deltas[0].Reset, c.Release(r.Context(), lease.Holder)); err != nil {
						return err
					}
				}
				return nil
			})
		}
		r.must(group.Wait())
		r.clean()
	})
}

func TestCaptureFailedInstall(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t", "u")
		r.exec("CREATE VIEW w AS SELECT * FROM t")
		_, err := r.c.Install(r.Context(), hourLease("a"), r.tables("t", "w"))
		r.fails(err, "w", "view")
		_, err = r.c.Install(r.Context(), capture.Lease{}, r.tables("t"))
		r.fails(err, "holder")
		r.clean()

		tables := r.tables("t", "u")
		open, err := r.db.DB.Begin()
		r.must(err)
		defer open.Rollback()
		_, err = open.Exec("UPDATE u SET v = 0")
		r.must(err)
		ctx, cancel := context.WithTimeout(r.Context(), 1500*time.Millisecond)
		defer cancel()
		if r.kind == "sqlite" {
			r.must(member.ExecAll(ctx, r.m.DB, "PRAGMA busy_timeout = 10"))
		}
		_, err = r.c.Install(ctx, hourLease("a"), tables)
		r.fails(err, "install")
		r.must(open.Commit())
		r.clean()

		r.exec("DROP TABLE u")
		if _, err = r.c.Install(r.Context(), hourLease("a"), tables); !errors.Is(err, member.ErrNoTable) {
			r.Fatalf("a dropped table gave %v", err)
		}
		r.clean()
	})
}

func TestCaptureRefusesNewerFormat(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t")
		r.install("a", "t")
		r.exec("UPDATE " + r.logTable("state") + " SET version = 3")
		before := r.traces()
		_, installed := r.c.Install(r.Context(), hourLease("b"), r.tables("t"))
		_, _, polled := pollAll(r.Context(), r.c, r.position, r.watches)
		for _, err := range []error{installed, polled, r.c.Tend(r.Context(), nil, 0), r.c.Release(r.Context(), "a")} {
			r.fails(err, "version 3")
		}
		if holders := r.column("SELECT holder FROM " + r.logTable("lease")); !slices.Equal(holders, []string{"a"}) || !slices.Equal(before, r.traces()) {
			r.Fatalf("the newer format was changed: %q, %q", holders, r.traces())
		}
	})
}

func TestCaptureHostileNames(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		mark := r.pick(`"`, "`", `"`)
		quote := func(name string) string { return mark + strings.ReplaceAll(name, mark, mark+mark) + mark }
		for _, name := range []string{"a\"'`; -- ?$1 $$ %s {tag} \\é.x", "new", "old", "con", "r"} {
			table := quote(name)
			r.exec(fmt.Sprintf("CREATE TABLE %s (%s INTEGER PRIMARY KEY, _mediator_old INTEGER, tag INTEGER, c0 INTEGER, writer INTEGER)", table, table))
			r.install(name, name)
			if r.watches[0].Blind {
				r.Fatalf("%s is blind", name)
			}
			r.agree("INSERT INTO "+table+" VALUES (1, 2, 3, 4, 5)", "UPDATE "+table+" SET tag = 9",
				r.pick("SELECT 1", "REPLACE INTO "+table+" VALUES (1, 0, 0, 0, 0)", "REPLACE INTO "+table+" VALUES (1, 0, 0, 0, 0)"), "DELETE FROM "+table)
			r.must(r.c.Release(r.Context(), name))
			r.clean()
		}
	})
}

func TestCaptureUnreachableIsNoReset(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t")
		r.install("a", "t")
		r.must(r.m.DB.Close())
		if _, _, err := pollAll(r.Context(), r.c, r.position, r.watches); err == nil || errors.Is(err, capture.ErrReset) {
			r.Fatalf("got %v", err)
		}
	})
}
