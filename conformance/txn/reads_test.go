package txn

import (
	"context"
	"database/sql"
	"fmt"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

var readCommitted = sql.TxOptions{Isolation: sql.LevelReadCommitted}

func TestTransactionReadsTwoTablesOfItsOwnMember(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		b := fixture.NewBooks(t, k)
		for _, level := range []sql.IsolationLevel{sql.LevelDefault, sql.LevelReadCommitted, sql.LevelRepeatableRead, sql.LevelLinearizable} {
			tx, inside := b.BeginWith(t, sql.TxOptions{Isolation: level})
			inside.ExecAll(t, "UPDATE books.debit SET amount = 5", "UPDATE books.credit SET amount = 7")
			inside.Expect(t, "SELECT sum(d.amount), sum(c.amount) FROM "+fixture.BooksJoin, "20|28")
			harness.Check(t, tx.Rollback())
		}
	})
}

func TestIsolationLevelHoldsInMembers(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		_, steady := f.BeginWith(t, sql.TxOptions{Isolation: sql.LevelRepeatableRead})
		_, set := f.Begin(t)
		set.Exec(t, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
		_, moving := f.BeginWith(t, readCommitted)
		for _, inside := range []harness.Client{steady, set, moving} {
			inside.Expect(t, fixture.ChildIDs, "10", "20")
		}
		f.Away.Exec(t, "DELETE FROM child WHERE id = 20")
		steady.Expect(t, fixture.ChildIDs, "10", "20")
		set.Expect(t, fixture.ChildIDs, "10", "20")
		moving.Expect(t, fixture.ChildIDs, "10")
	})
}

func TestServersDefaultIsolationHolds(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, "")
	f.Away.Exec(t, "ALTER DATABASE "+f.Away.Name+" SET default_transaction_isolation = 'repeatable read'")
	_, inside := f.Begin(t)
	inside.Expect(t, fixture.ChildIDs, "10", "20")
	f.Away.Exec(t, "DELETE FROM child")
	inside.Expect(t, fixture.ChildIDs, "10", "20")
}

func TestReadCommittedTransactionIsNotTorn(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		b := fixture.NewBooks(t, k)
		b.Books.Exec(t, "CREATE TABLE note (id integer)")
		_, inside := b.BeginWith(t, readCommitted)
		inside.Exec(t, "INSERT INTO books.note VALUES (1)")
		r := harness.Reader{Answers: 100, Read: func(ctx context.Context) (string, error) { return fixture.ReadBooks(ctx, inside) }}
		harness.ExpectNoViolations(t, harness.UnderLoad(t, []func() error{b.Write, b.Write, b.Write}, []harness.Reader{r}))
	})
}

// The keys of the last read differ each time that the first is repeated.
func TestReadCommittedQueryEndsThoughItsKeysKeepChanging(t *testing.T) {
	t.Parallel()
	const rows = 5000
	m := harness.NewMember(t, "books", harness.Postgres, "CREATE SEQUENCE s", "CREATE VIEW pointer AS SELECT nextval('s') AS id",
		"CREATE TABLE page (id integer PRIMARY KEY, twice integer)")
	m.Fill(t, "page", rows, "n, 2 * n")
	links := harness.NewMember(t, "links", harness.SQLite, "CREATE TABLE link (id integer PRIMARY KEY, page integer)")
	links.Fill(t, "link", rows, "n, n")
	_, inside := harness.Open(t, "", m, links).Begin(t)
	inside.Exec(t, "UPDATE books.page SET twice = 2 WHERE id = 1")
	a := inside.Expect(t, `SELECT g.twice - 2 * p.id FROM (SELECT id FROM books.pointer LIMIT 1) p
		JOIN links.link l ON l.id = p.id JOIN books.page g ON g.id = l.page`, "0")
	if got := a.Report.Members["books"]; got.Rows < rows {
		t.Errorf("books gave %+v, so the keys did not change", got)
	}
}

func TestReadsSentAsOneKeepTheirOrder(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		b := fixture.NewBooks(t, k)
		_, inside := b.BeginWith(t, readCommitted)
		inside.Verbatim("books").Exec(t, "UPDATE debit SET amount = id % 3 * 10 + id")
		for limit, want := range map[string][]string{"": {"2", "4", "1", "3"}, "LIMIT 2": {"2", "4"}} {
			inside.Expect(t, "SELECT d.id FROM "+fixture.BooksJoin+" ORDER BY d.amount DESC "+limit, want...)
		}
	})
}

func TestTransactionUsesNoIndexAndNoUnaskedSnapshot(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, "mediator.max_age=1h")
	f.Exec(t, fixture.FamilyIndex)
	f.Expect(t, fixture.ChildIDs, "10", "20")
	f.Away.Exec(t, "DELETE FROM child WHERE id = 20")
	_, stateful := f.Conn(t)
	stateful.Verbatim("away").Exec(t, "SET statement_timeout = '1h'")
	_, inside := f.Begin(t)
	f.Expect(t, fixture.ChildIDs, "10", "20")
	for _, c := range []harness.Client{stateful, inside} {
		if a := c.Within("1h").Expect(t, fixture.ChildIDs, "10"); a.Report.Plan != "live" {
			t.Errorf("the plan is %s, want live", a.Report.Plan)
		}
		c.Expect(t, fixture.ChildIDs+" USING max_age = '1h'", "10", "20")
		c.Indexed().Refuses(t, fixture.ChildIDs, "no join index is used")
	}
}

// lockable lists the ids that another connection could lock.
func lockable(t *testing.T, m harness.Member, table string, want ...string) {
	t.Helper()
	m.Direct().Expect(t, fmt.Sprintf("SELECT id FROM %s FOR UPDATE SKIP LOCKED", table), want...)
}

func TestForUpdateLocksOneMemberUntilTheTransactionEnds(t *testing.T) {
	t.Parallel()
	const annsChild = fixture.ChildIDs + " WHERE p.name = 'ann' AND c.id = 10 FOR UPDATE OF c"
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		tx, inside := f.Begin(t)
		inside.Expect(t, annsChild, "10")
		lockable(t, f.Away, "child", "20")

		other, rival := f.Begin(t)
		rival.Expect(t, fixture.ChildIDs+" FOR UPDATE OF c SKIP LOCKED", "20")
		harness.ExpectState(t, rival.Attempt(t.Context(), annsChild+" NOWAIT"), "55P03")
		harness.Check(t, other.Rollback())

		// A lock is no write, so another member may have that.
		inside.Exec(t, "UPDATE home.parent SET name = 'anne' WHERE id = 1")
		harness.Check(t, tx.Commit())
		lockable(t, f.Away, "child", "10", "20")
		f.Expect(t, fixture.FamilyNames+" FOR UPDATE OF c", "anne|cy", "bob|di")
		lockable(t, f.Away, "child", "10", "20")
		f.Refuses(t, fixture.ChildIDs+" FOR UPDATE", "home", "away", "OF")
	})
}

func TestForUpdateBesideAnotherReadOfItsMember(t *testing.T) {
	t.Parallel()
	const query = "SELECT d.id, c.id FROM " + fixture.BooksJoin + " WHERE d.id = 2 FOR UPDATE OF d"
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		b := fixture.NewBooks(t, k)
		b.Expect(t, query, "2|102")
		_, inside := b.BeginWith(t, readCommitted)
		inside.Expect(t, query, "2|102")
		lockable(t, b.Books, "debit", "1", "3", "4")
		lockable(t, b.Books, "credit", "101", "102", "103", "104")
	})
}

func TestLostLocksStopTheCommit(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	away, wire := f.Away.Proxied(t)
	tx, inside := harness.Open(t, "", f.Home, away).Begin(t)
	inside.Expect(t, fixture.ChildIDs+" FOR UPDATE OF c", "10", "20")
	inside.Exec(t, "DELETE FROM home.parent")
	wire.Cut()
	harness.ExpectError(t, "commit", tx.Commit(), "away", "locks")
	f.Expect(t, fixture.ChildIDs, "10", "20")
}

func TestTransactionDoesNotWaitForItsOwnLocks(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, "")
	_, inside := f.Begin(t)
	inside.Exec(t, "LOCK TABLE away.child")
	inside.Expect(t, fixture.ChildIDs, "10", "20")

	m := harness.Open(t, "mem=sqlite::memory:", f.Home)
	m.Exec(t, "CREATE TABLE mem.t (id integer)")
	_, inside = m.Begin(t)
	inside.Exec(t, "INSERT INTO mem.t VALUES (2)")
	inside.Expect(t, "SELECT p.name FROM mem.t JOIN home.parent p USING (id)", "bob")
}
