package conformance

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"io"
	"regexp"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/lib/pq"

	"github.com/mediator/mediator/driver"
)

// expectFinal wants an error of a kind, in which no retry loop finds a reason.
func expectFinal(t *testing.T, err, kind error, patterns ...string) {
	t.Helper()
	expectError(t, "the statement", err, patterns...)
	var state interface{ SQLState() string }
	switch {
	case !errors.Is(err, kind):
		t.Errorf("error %v is not %v", err, kind)
	case errors.As(err, new(*pq.Error)), errors.As(err, new(*pgconn.PgError)), errors.As(err, new(*mysql.MySQLError)), errors.As(err, &state),
		errors.Is(err, sqldriver.ErrBadConn), errors.Is(err, mysql.ErrInvalidConn), errors.Is(err, io.EOF),
		regexp.MustCompile(`(?i)40001|40P01|1213|deadlock|could not serialize|bad connection`).MatchString(err.Error()):
		t.Errorf("a retry loop could act on %#v", err)
	}
}

func TestPartialCommitIsNoSerializationFailure(t *testing.T) {
	t.Parallel()
	f := newFamily(t, my, multiwrite)
	f.home.Exec(t, `CREATE FUNCTION clash() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			RAISE 'could not serialize access: deadlock' USING ERRCODE = NEW.name; END $$;
		CREATE CONSTRAINT TRIGGER clash AFTER INSERT ON parent INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION clash()`)
	for i, code := range []string{"40001", "40P01"} {
		insert := "INSERT INTO home.parent VALUES (3, '" + code + "')"
		for j, m := range []mediator{f.mediator, open(t, multiwrite+"; "+inMySQL, f.home, f.away)} {
			id := 100 + 10*i + 2*j
			tx, inside := m.begin(t)
			inside.execAll(t, addChild(id), insert)
			expectFinal(t, tx.Commit(), driver.ErrPartialCommit, "committed in away, and not in home")
			_, own := m.conn(t)
			own.execAll(t, "BEGIN", addChild(id+1), insert)
			expectFinal(t, own.attempt(t.Context(), "COMMIT"), driver.ErrPartialCommit, "member home: the transaction")
		}
		expectFinal(t, f.attempt(t.Context(), addChild(200+i)+"; "+insert), driver.ErrPartialCommit, "stopped after 1")

		// With nothing committed, a retry is right.
		tx, inside := f.begin(t)
		inside.execAll(t, insert, addChild(1))
		if err := tx.Commit(); codeOf(err, pg) != code || errors.Is(err, driver.ErrPartialCommit) || errors.Is(err, driver.ErrInDoubt) {
			t.Errorf("error %v, want a plain %s", err, code)
		}
	}

	// A function may write, and a reader at this level commits first.
	f.away.Exec(t, "CREATE FUNCTION charge() RETURNS integer DETERMINISTIC BEGIN INSERT INTO child VALUES (300, 1, 'charged'); RETURN 1; END")
	tx, inside := f.beginWith(t, sql.TxOptions{Isolation: sql.LevelSerializable})
	inside.verbatim("away").expect(t, "SELECT charge()", "1")
	inside.exec(t, "INSERT INTO home.parent VALUES (3, '40001')")
	expectFinal(t, tx.Commit(), driver.ErrPartialCommit, "committed in away")

	tx, inside = open(t, inMySQL, f.home, f.away).begin(t)
	inside.execAll(t, addChild(2), "CREATE TABLE away.extra (id integer)", "INSERT INTO home.parent VALUES (3, '40001')")
	expectFinal(t, tx.Commit(), driver.ErrPartialCommit, "DDL in member away")
}

func TestLostReplyLeavesAWriteInDoubt(t *testing.T) {
	t.Parallel()
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "")
		away, wire := f.away.proxied(t)
		m := open(t, multiwrite+"; mediator.dialect="+k.name, f.home, away)
		waiting := "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
		if k == my {
			waiting = "SELECT count(*) FROM information_schema.processlist WHERE db = database() AND info LIKE 'UPDATE%'"
		}
		// blocked runs a write that waits for a lock, and ends the wait.
		blocked := func(ctx context.Context, end func()) error {
			holder, err := f.away.begin("UPDATE child SET pid = pid WHERE id = 10")
			check(t, err)
			defer holder.Rollback()
			done := make(chan error)
			go func() { done <- m.attempt(ctx, "UPDATE away.child SET pid = 2 WHERE id = 10") }()
			f.away.direct().await(t, waiting, "1")
			end()
			return <-done
		}
		ctx, cancel := context.WithCancel(t.Context())
		if err := blocked(ctx, cancel); !errors.Is(err, context.Canceled) {
			t.Errorf("error %v, want the context's", err)
		}
		f.away.direct().await(t, waiting, "0")
		expectFinal(t, blocked(t.Context(), wire.stop), driver.ErrInDoubt, "away", "may have committed")
		if err := m.attempt(t.Context(), addChild(1)); err == nil || errors.Is(err, driver.ErrInDoubt) {
			t.Errorf("error %v, want a plain one: the write was never sent", err)
		}
		wire.resume()

		for id, writes := range [][]string{nil, {"DELETE FROM home.parent WHERE id = 2"}} {
			tx, inside := m.begin(t)
			inside.execAll(t, append(writes, addChild(id))...)
			wire.holdAfter(0)
			committed := make(chan error)
			go func() { committed <- tx.Commit() }()
			wire.awaitHold(t)
			wire.stop()
			err := <-committed
			if expectFinal(t, err, driver.ErrInDoubt, "away"); errors.Is(err, driver.ErrPartialCommit) != (writes != nil) {
				t.Errorf("error %v after the other writes %q", err, writes)
			}
			wire.resume()
		}
	})
}

func TestPlannedWriteIsInDoubtOnlyIfItCouldHaveCommitted(t *testing.T) {
	t.Parallel()
	f := newFamily(t, my, "")
	away, wire := f.away.proxied(t)
	m := open(t, "", f.home, away)
	// The second takes several steps, in a transaction that it never gets to commit.
	for write, doubtful := range map[string]bool{
		"INSERT INTO away.child VALUES (30, 1, 'ed')":                         true,
		"INSERT INTO away.child SELECT 30, id, name FROM home.parent LIMIT 1": false,
	} {
		holder, err := f.away.begin("INSERT INTO child VALUES (30, 1, 'held')")
		check(t, err)
		const waiting = "SELECT count(*) FROM information_schema.processlist WHERE db = database() AND info LIKE 'INSERT%'"
		done := make(chan error)
		go func() { done <- m.attempt(t.Context(), write) }()
		f.away.direct().await(t, waiting, "1")
		wire.stop()
		if err := <-done; err == nil || errors.Is(err, driver.ErrInDoubt) != doubtful {
			t.Errorf("%s\nerror %v, want one that is in doubt: %t", write, err, doubtful)
		}
		check(t, holder.Rollback())
		f.away.direct().await(t, waiting, "0")
		f.away.Exec(t, "DELETE FROM child WHERE id = 30")
		wire.resume()
	}
}

func TestTransactionStatementsThatWouldReachOneMemberAreRefused(t *testing.T) {
	t.Parallel()
	refused := map[*kind]map[string]string{
		pg: {
			"PREPARE TRANSACTION 'g'": "PREPARE TRANSACTION", "/* c */ prepare -- c\n transaction E'g';": "PREPARE TRANSACTION",
			"SELECT 1; PREPARE TRANSACTION $$g$$": "PREPARE TRANSACTION", "COMMIT PREPARED 'g'": "COMMIT PREPARED",
			"ROLLBACK PREPARED 'g'": "ROLLBACK PREPARED", "SET TRANSACTION SNAPSHOT '0-1-1'": "SET TRANSACTION SNAPSHOT",
			"SET LOCAL TRANSACTION READ SOMETHING": "SET TRANSACTION", "END AND CHAIN": "AND CHAIN", "BEGIN PREPARED": "transaction mode",
		},
		my: {
			"XA START 'g'": "XA START", "xa commit 'g' ONE PHASE": "XA COMMIT", "/*!50000 XA PREPARE 'g' */": "XA PREPARE",
			"SELECT 1; XA END 'g'": "XA END", "COMMIT RELEASE": "RELEASE", "SET STATEMENT sql_mode = '' FOR COMMIT": "FOR COMMIT",
			"SET @a = 1; SET autocommit = OFF": "autocommit", "SET @a = 1, @@tx_isolation = 'SERIALIZABLE'": "tx_isolation",
		},
	}
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "")
		m := open(t, "mediator.dialect="+k.name, newMember(t, "first", k), f.away, f.home)
		for statement, name := range refused[k] {
			m.refuses(t, statement, name)
			tx, inside := m.begin(t)
			inside.exec(t, addChild(1))
			inside.refuses(t, statement, name)
			check(t, tx.Rollback())
		}
		for _, statement := range []string{"COMMIT AND CHAIN", "SELECT 1; COMMIT", "PREPARE TRANSACTION 'g'"} {
			tx, inside := m.begin(t)
			inside.exec(t, addChild(1))
			inside.verbatim("away").refuses(t, statement, "not supported")
			check(t, tx.Rollback())
		}
		f.away.direct().expect(t, storedIDs, "10", "20")

		// What a script does about the transaction holds for all its members.
		_, own := m.conn(t)
		own.execAll(t, "BEGIN; "+addChild(1), "SAVEPOINT prepared", addChild(2), "ROLLBACK TO prepared; SELECT 1", "SELECT 1; COMMIT")
		f.away.direct().expect(t, storedIDs, "1", "10", "20")
	})
}
