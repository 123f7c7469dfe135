package txn

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestTransactionCommitsOrRollsBack(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		outside := f.Away.Direct()
		const stored = "SELECT id FROM child"

		tx, inside := f.Begin(t)
		inside.Exec(t, "DELETE FROM away.child WHERE id = 10")
		inside.Expect(t, "SELECT id FROM away.child", "20")
		harness.Check(t, tx.Rollback())
		outside.Expect(t, stored, "10", "20")

		tx, inside = f.Begin(t)
		inside.Expect(t, fixture.ChildIDs, "10", "20")
		inside.Exec(t, "INSERT INTO away.child VALUES (30, 1, 'ed')")
		inside.Expect(t, fixture.ChildIDs, "10", "20", "30")
		outside.Expect(t, stored, "10", "20")
		f.Expect(t, fixture.ChildIDs, "10", "20")
		harness.Check(t, tx.Commit())
		outside.Expect(t, stored, "10", "20", "30")
	})
}

func TestSavepointSetBeforeAMemberJoinsHoldsThere(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		tx, inside := f.Begin(t)
		inside.Exec(t, "SAVEPOINT early")
		inside.Exec(t, "DELETE FROM away.child")
		inside.Exec(t, "ROLLBACK TO SAVEPOINT early")
		inside.Exec(t, "DELETE FROM away.child WHERE id = 10")
		harness.Check(t, tx.Commit())
		f.Away.Direct().Expect(t, "SELECT id FROM child", "20")
	})
}

func TestSecondWritingMemberIsRefused(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		tx, inside := f.Begin(t)
		inside.Exec(t, "DELETE FROM away.child")
		inside.Exec(t, "SAVEPOINT before")
		inside.Refuses(t, "DELETE FROM home.parent", "home", "away", `Omit\(clause.Associations\)`, "multiwrite")
		inside.Exec(t, "ROLLBACK TO before")
		inside.Verbatim("home").Refuses(t, "DELETE FROM parent", "home", "away")
		harness.Check(t, tx.Rollback())
		f.Expect(t, fixture.ChildIDs, "10", "20")
	})
}

func TestSavepointsNest(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		tx, inside := f.Begin(t)
		inside.ExecAll(t, "SAVEPOINT a", "SAVEPOINT gone", "RELEASE gone", "SAVEPOINT a", fixture.AddChild(1), `SAVEPOINT "A"`, fixture.AddChild(2))
		inside.ExecAll(t, `SAVEPOINT "x""; é"`, fixture.AddChild(3), `ROLLBACK TO "x""; é"`)
		inside.Expect(t, fixture.ChildIDs, "1", "2", "10", "20")
		inside.Exec(t, "ROLLBACK TO a")
		inside.Expect(t, fixture.ChildIDs, "10", "20")
		// RELEASE brings back the first savepoint of that name. After the rollback, any member may
		// be the one that writes.
		inside.ExecAll(t, fixture.AddChild(4), "RELEASE a", "ROLLBACK TO a", "DELETE FROM home.parent WHERE id = 2")
		harness.Check(t, tx.Commit())
		f.Expect(t, fixture.ChildIDs, "10")

		_, inside = f.Begin(t)
		inside.Refuses(t, "ROLLBACK TO a", `savepoint "a" does not exist`)
		f.Refuses(t, "SAVEPOINT a", "open transaction")
	})
}

// failures are statements that fail in a member, in the mediator, and among rows.
var failures = []string{
	fixture.AddChild(10),
	"SELECT nothing FROM " + fixture.FamilyJoin,
	"SELECT (SELECT c.id FROM away.child c WHERE c.id > p.id) FROM home.parent p",
	"SELECT (SELECT d.id FROM away.child d WHERE d.id < c.id) FROM away.child c ORDER BY c.id",
	"DELETE FROM home.parent",
}

func TestFailureAbortsATransactionInPostgres(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		tx, inside := f.Begin(t)
		inside.ExecAll(t, fixture.AddChild(1), "SAVEPOINT safe")
		for _, failure := range failures {
			inside.Exec(t, fixture.AddChild(2))
			inside.Refuses(t, failure)
			err := inside.Attempt(t.Context(), "SELECT id FROM home.parent")
			if own, ok := errors.AsType[*pq.Error](err); !ok || own.Code != "25P02" {
				t.Errorf("after %s\nerror %v, want 25P02", failure, err)
			}
			inside.Exec(t, "ROLLBACK TO safe")
		}
		inside.Expect(t, fixture.ChildIDs, "1", "10", "20")
		inside.Refuses(t, failures[0])
		if err := tx.Commit(); !errors.Is(err, pq.ErrInFailedTransaction) {
			t.Errorf("commit gave %v, want a failed transaction", err)
		}
		f.Away.Direct().Expect(t, fixture.StoredIDs, "10", "20")
	})
}

func TestFailureCostsOnlyItsStatementInMySQL(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, harness.MySQLDialect)
		tx, inside := f.Begin(t)
		want := []string{"10", "20"}
		for i, failure := range append([]string{"INSERT INTO away.child VALUES (9, 1, 'x'), (10, 1, 'y')"}, failures...) {
			inside.Exec(t, fixture.AddChild(i))
			want = append(want, strconv.Itoa(i))
			inside.Refuses(t, failure)
		}
		harness.Check(t, tx.Commit())
		f.Away.Direct().Expect(t, fixture.StoredIDs, want...)
	})
}

// MySQL rolls the victim back, and would commit its later statements one by one.
func TestDeadlockEndsATransaction(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, harness.MySQLDialect)
	rename := func(id int) string { return fmt.Sprintf("UPDATE away.child SET pid = 2 WHERE id = %d", id) }
	_, one := f.Begin(t)
	_, two := f.Begin(t)
	one.Exec(t, rename(10))
	two.Exec(t, rename(20))
	waited := make(chan error)
	go func() { waited <- one.Attempt(t.Context(), rename(20)) }()
	victim, err := two, two.Attempt(t.Context(), rename(10))
	if other := <-waited; err == nil {
		victim, err = one, other
	}
	harness.ExpectError(t, "crossed updates", err, "1213")
	victim.Refuses(t, fixture.AddChild(1), "aborted", "deadlock")
	f.Away.Direct().Expect(t, fixture.StoredIDs, "10", "20")
}

// The victim may be the mediator's own look at a table's definition.
func TestDeadlockWithDDLEndsATransaction(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"mediator.dialect=postgres", harness.MySQLDialect} {
		f := fixture.NewFamily(t, harness.MySQL, options)
		f.Away.Direct().ExecAll(t, "CREATE TABLE aunt (id integer PRIMARY KEY)")
		const join = "SELECT count(*) FROM home.parent p JOIN away.aunt a ON a.id = p.id"
		for _, statement := range []string{"INSERT INTO away.aunt VALUES (1)", join} {
			tx, inside := f.Begin(t)
			inside.Exec(t, fixture.AddChild(1))
			// It locks aunt, and then waits for child.
			renamed := make(chan error, 1)
			go func() {
				renamed <- f.Away.Direct().Attempt(t.Context(), "RENAME TABLE aunt TO spare, spare TO aunt, child TO spare, spare TO child")
			}()
			f.Away.Direct().Await(t, "SELECT count(*) FROM information_schema.processlist WHERE db = database() AND state LIKE '%metadata lock'", "1")
			inside.Refuses(t, statement, "(?i)deadlock")
			inside.Refuses(t, fixture.AddChild(2), "aborted")
			harness.Check(t, tx.Rollback())
			harness.Check(t, <-renamed)
			f.Away.Direct().Expect(t, fixture.StoredIDs, "10", "20")
			f.Expect(t, "SELECT count(*) FROM away.aunt", "0")
			f.Expect(t, join, "0")
		}
	}
}

func TestDDLThatCommitsItselfIsReported(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, harness.MySQLDialect)
	tx, inside := f.Begin(t)
	inside.ExecAll(t, fixture.AddChild(1), "CREATE TABLE away.extra (id integer)", fixture.AddChild(2))
	harness.ExpectError(t, "rollback", tx.Rollback(), "partial rollback", "away")
	f.Away.Direct().Expect(t, fixture.StoredIDs, "1", "10", "20")

	_, inside = f.Begin(t)
	inside.Exec(t, "DELETE FROM home.parent")
	inside.Refuses(t, "DROP TABLE away.extra", "away")
	f.Refuses(t, "SET autocommit = 0", "begin a transaction")
}

func TestReadOnlyTransactionCannotWrite(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		_, asked := f.BeginWith(t, sql.TxOptions{ReadOnly: true})
		_, begun := f.Conn(t)
		begun.Exec(t, "BEGIN READ ONLY")
		_, set := f.Begin(t)
		set.Exec(t, "SET TRANSACTION READ ONLY")
		for _, inside := range []harness.Client{asked, begun, set} {
			inside.Expect(t, fixture.ChildIDs, "10", "20")
			err := inside.Attempt(t.Context(), fixture.AddChild(1))
			if own, ok := errors.AsType[*pq.Error](err); !ok || own.Code != "25006" {
				t.Errorf("error %v, want 25006", err)
			}
		}
	})
}

func TestMultiwriteCommitsEachMemberAndNamesAPartialCommit(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, harness.Multiwrite)
	f.Home.Exec(t, "ALTER TABLE parent ADD UNIQUE (name) DEFERRABLE INITIALLY DEFERRED")
	const twin = "INSERT INTO home.parent VALUES (4, 'ann')"

	tx, inside := f.Begin(t)
	inside.ExecAll(t, "INSERT INTO home.parent VALUES (3, 'cal')", "INSERT INTO away.child VALUES (30, 3, 'ed')")
	inside.ExecAll(t, "SAVEPOINT both", "DELETE FROM away.child", "DELETE FROM home.parent", "ROLLBACK TO both")
	inside.Expect(t, fixture.ChildIDs, "10", "20", "30")
	harness.Check(t, tx.Commit())
	f.Expect(t, fixture.ChildIDs, "10", "20", "30")

	tx, inside = f.Begin(t)
	inside.ExecAll(t, twin, fixture.AddChild(1))
	if err := tx.Commit(); err == nil || strings.Contains(err.Error(), "partial") {
		t.Errorf("error %v, want the first writer's alone", err)
	}

	tx, inside = f.Begin(t)
	inside.ExecAll(t, fixture.AddChild(2), twin)
	err := tx.Commit()
	harness.ExpectError(t, "commit", err, "partial commit", "committed in away, and not in home", "duplicate")
	// GORM would turn an error with this code into a bare "duplicated key".
	if _, coded := errors.AsType[*pgconn.PgError](err); coded || !harness.WrapsDriverError(err, harness.Postgres) {
		t.Errorf("%#v must lead to the member's error, and have no code of its own", err)
	}
	f.Expect(t, fixture.ChildIDs, "2", "10", "20", "30")

	_, err = sql.Open("mediator", "a=sqlite::memory:; mediator.multiwrite=yes")
	harness.ExpectError(t, "multiwrite=yes", err, "besteffort")
}

func TestTransactionSentAsText(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		f.DB.SetMaxOpenConns(1)
		conn, c := f.Conn(t)
		c.ExecAll(t, "BEGIN", fixture.AddChild(1), "ROLLBACK", "START TRANSACTION", fixture.AddChild(2))
		f.Away.Direct().Expect(t, fixture.StoredIDs, "10", "20")
		c.ExecAll(t, "COMMIT", "ROLLBACK", "BEGIN", fixture.AddChild(3))
		// What a connection leaves open is not for its next user.
		harness.Check(t, conn.Close())
		f.Exec(t, fixture.AddChild(4))
		f.ExecAll(t, "BEGIN", fixture.AddChild(5), "ROLLBACK", "BEGIN", fixture.AddChild(6), "COMMIT")
		f.Away.Direct().Expect(t, fixture.StoredIDs, "2", "4", "6", "10", "20")
	})
}

func TestCanceledTransactionIsRolledBack(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "away.max_conns=1")
		ctx, cancel := context.WithCancel(t.Context())
		tx, err := f.DB.BeginTx(ctx, nil)
		harness.Check(t, err)
		harness.Client{On: tx}.Exec(t, fixture.AddChild(1))
		cancel()
		// It waits for the member's only connection.
		f.Exec(t, fixture.AddChild(2))
		f.Away.Direct().Expect(t, fixture.StoredIDs, "2", "10", "20")
	})
}

func TestSerializationFailureReadsAsADeadlockInMySQL(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, harness.MySQLDialect)
	_, inside := f.BeginWith(t, sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	inside.Exec(t, fixture.AddChild(1))
	f.Away.Exec(t, "UPDATE child SET pid = 2 WHERE id = 10")
	err := inside.Attempt(t.Context(), "DELETE FROM away.child WHERE id = 10")
	if own, ok := errors.AsType[*mysql.MySQLError](err); !ok || own.Number != 1213 || !harness.WrapsDriverError(err, harness.Postgres) {
		t.Errorf("error %v, want 1213 and the member's own", err)
	}
	inside.Refuses(t, fixture.AddChild(2), "aborted")
}

func TestCommitWhoseReplyIsLostSaysSo(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		away, wire := f.Away.Proxied(t)
		tx, inside := harness.Open(t, "", f.Home, away).Begin(t)
		inside.Exec(t, fixture.AddChild(1))
		wire.HoldAfter(0)
		committed := make(chan error)
		go func() { committed <- tx.Commit() }()
		wire.AwaitHold(t)
		wire.Cut()
		harness.ExpectError(t, "commit", <-committed, "away", "may have committed")
		f.Away.Direct().Expect(t, fixture.StoredIDs, "1", "10", "20")
	})
}
