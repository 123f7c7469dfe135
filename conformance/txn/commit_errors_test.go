package txn

import (
	"context"
	"database/sql"
	"errors"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

func TestPartialCommitIsNoSerializationFailure(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, harness.Multiwrite)
	f.Home.Exec(t, `CREATE FUNCTION clash() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			RAISE 'could not serialize access: deadlock' USING ERRCODE = NEW.name; END $$;
		CREATE CONSTRAINT TRIGGER clash AFTER INSERT ON parent INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION clash()`)
	for i, code := range []string{"40001", "40P01"} {
		insert := "INSERT INTO home.parent VALUES (3, '" + code + "')"
		for j, m := range []harness.Mediator{f.Mediator, harness.Open(t, harness.Multiwrite+"; "+harness.MySQLDialect, f.Home, f.Away)} {
			id := 100 + 10*i + 2*j
			tx, inside := m.Begin(t)
			inside.ExecAll(t, fixture.AddChild(id), insert)
			harness.ExpectFinal(t, tx.Commit(), driver.ErrPartialCommit, "committed in away, and not in home")
			_, own := m.Conn(t)
			own.ExecAll(t, "BEGIN", fixture.AddChild(id+1), insert)
			harness.ExpectFinal(t, own.Attempt(t.Context(), "COMMIT"), driver.ErrPartialCommit, "member home: the transaction")
		}
		harness.ExpectFinal(t, f.Attempt(t.Context(), fixture.AddChild(200+i)+"; "+insert), driver.ErrPartialCommit, "stopped after 1")

		// With nothing committed, a retry is right.
		tx, inside := f.Begin(t)
		inside.ExecAll(t, insert, fixture.AddChild(1))
		if err := tx.Commit(); harness.CodeOf(err, harness.Postgres) != code || errors.Is(err, driver.ErrPartialCommit) || errors.Is(err, driver.ErrInDoubt) {
			t.Errorf("error %v, want a plain %s", err, code)
		}
	}

	// A function may write, and a reader at this level commits first.
	f.Away.Exec(t, "CREATE FUNCTION charge() RETURNS integer DETERMINISTIC BEGIN INSERT INTO child VALUES (300, 1, 'charged'); RETURN 1; END")
	tx, inside := f.BeginWith(t, sql.TxOptions{Isolation: sql.LevelSerializable})
	inside.Verbatim("away").Expect(t, "SELECT charge()", "1")
	inside.Exec(t, "INSERT INTO home.parent VALUES (3, '40001')")
	harness.ExpectFinal(t, tx.Commit(), driver.ErrPartialCommit, "committed in away")

	tx, inside = harness.Open(t, harness.MySQLDialect, f.Home, f.Away).Begin(t)
	inside.ExecAll(t, fixture.AddChild(2), "CREATE TABLE away.extra (id integer)", "INSERT INTO home.parent VALUES (3, '40001')")
	harness.ExpectFinal(t, tx.Commit(), driver.ErrPartialCommit, "DDL in member away")
}

func TestLostReplyLeavesAWriteInDoubt(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		away, wire := f.Away.Proxied(t)
		m := harness.Open(t, harness.Multiwrite+"; mediator.dialect="+k.Name, f.Home, away)
		waiting := "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
		if k == harness.MySQL {
			waiting = "SELECT count(*) FROM information_schema.processlist WHERE db = database() AND info LIKE 'UPDATE%'"
		}
		// blocked runs a write that waits for a lock, and ends the wait.
		blocked := func(ctx context.Context, end func()) error {
			holder, err := f.Away.Begin("UPDATE child SET pid = pid WHERE id = 10")
			harness.Check(t, err)
			defer holder.Rollback()
			done := make(chan error)
			go func() { done <- m.Attempt(ctx, "UPDATE away.child SET pid = 2 WHERE id = 10") }()
			f.Away.Direct().Await(t, waiting, "1")
			end()
			return <-done
		}
		ctx, cancel := context.WithCancel(t.Context())
		if err := blocked(ctx, cancel); !errors.Is(err, context.Canceled) {
			t.Errorf("error %v, want the context's", err)
		}
		f.Away.Direct().Await(t, waiting, "0")
		harness.ExpectFinal(t, blocked(t.Context(), wire.Cut), driver.ErrInDoubt, "away", "may have committed")
		if err := m.Attempt(t.Context(), fixture.AddChild(1)); err == nil || errors.Is(err, driver.ErrInDoubt) {
			t.Errorf("error %v, want a plain one: the write was never sent", err)
		}
		wire.Resume()

		for id, writes := range [][]string{nil, {"DELETE FROM home.parent WHERE id = 2"}} {
			tx, inside := m.Begin(t)
			inside.ExecAll(t, append(writes, fixture.AddChild(id))...)
			wire.HoldAfter(0)
			committed := make(chan error)
			go func() { committed <- tx.Commit() }()
			wire.AwaitHold(t)
			wire.Cut()
			err := <-committed
			harness.ExpectFinal(t, err, driver.ErrInDoubt, "away")
			if errors.Is(err, driver.ErrPartialCommit) != (writes != nil) {
				t.Errorf("error %v after the other writes %q", err, writes)
			}
			wire.Resume()
		}
	})
}

func TestPlannedWriteIsInDoubtOnlyIfItCouldHaveCommitted(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	away, wire := f.Away.Proxied(t)
	m := harness.Open(t, "", f.Home, away)
	// The second takes several steps, in a transaction that it never gets to commit.
	for write, doubtful := range map[string]bool{
		"INSERT INTO away.child VALUES (30, 1, 'ed')":                         true,
		"INSERT INTO away.child SELECT 30, id, name FROM home.parent LIMIT 1": false,
	} {
		holder, err := f.Away.Begin("INSERT INTO child VALUES (30, 1, 'held')")
		harness.Check(t, err)
		const waiting = "SELECT count(*) FROM information_schema.processlist WHERE db = database() AND info LIKE 'INSERT%'"
		done := make(chan error)
		go func() { done <- m.Attempt(t.Context(), write) }()
		f.Away.Direct().Await(t, waiting, "1")
		wire.Cut()
		if err := <-done; err == nil || errors.Is(err, driver.ErrInDoubt) != doubtful {
			t.Errorf("%s\nerror %v, want one that is in doubt: %t", write, err, doubtful)
		}
		harness.Check(t, holder.Rollback())
		f.Away.Direct().Await(t, waiting, "0")
		f.Away.Exec(t, "DELETE FROM child WHERE id = 30")
		wire.Resume()
	}
}

func TestTransactionStatementsThatWouldReachOneMemberAreRefused(t *testing.T) {
	t.Parallel()
	refused := map[*harness.Kind]map[string]string{
		harness.Postgres: {
			"PREPARE TRANSACTION 'g'": "PREPARE TRANSACTION", "/* c */ prepare -- c\n transaction E'g';": "PREPARE TRANSACTION",
			"SELECT 1; PREPARE TRANSACTION $$g$$": "PREPARE TRANSACTION", "COMMIT PREPARED 'g'": "COMMIT PREPARED",
			"ROLLBACK PREPARED 'g'": "ROLLBACK PREPARED", "SET TRANSACTION SNAPSHOT '0-1-1'": "SET TRANSACTION SNAPSHOT",
			"SET LOCAL TRANSACTION READ SOMETHING": "SET TRANSACTION", "END AND CHAIN": "AND CHAIN", "BEGIN PREPARED": "transaction mode",
		},
		harness.MySQL: {
			"XA START 'g'": "XA START", "xa commit 'g' ONE PHASE": "XA COMMIT", "/*!50000 XA PREPARE 'g' */": "XA PREPARE",
			"SELECT 1; XA END 'g'": "XA END", "COMMIT RELEASE": "RELEASE", "SET STATEMENT sql_mode = '' FOR COMMIT": "FOR COMMIT",
			"SET @a = 1; SET autocommit = OFF": "autocommit", "SET @a = 1, @@tx_isolation = 'SERIALIZABLE'": "tx_isolation",
		},
	}
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		m := harness.Open(t, "mediator.dialect="+k.Name, harness.NewMember(t, "first", k), f.Away, f.Home)
		for statement, name := range refused[k] {
			m.Refuses(t, statement, name)
			tx, inside := m.Begin(t)
			inside.Exec(t, fixture.AddChild(1))
			inside.Refuses(t, statement, name)
			harness.Check(t, tx.Rollback())
		}
		for _, statement := range []string{"COMMIT AND CHAIN", "SELECT 1; COMMIT", "PREPARE TRANSACTION 'g'"} {
			tx, inside := m.Begin(t)
			inside.Exec(t, fixture.AddChild(1))
			inside.Verbatim("away").Refuses(t, statement, "not supported")
			harness.Check(t, tx.Rollback())
		}
		f.Away.Direct().Expect(t, fixture.StoredIDs, "10", "20")

		// What a script does about the transaction holds for all its members.
		_, own := m.Conn(t)
		own.ExecAll(t, "BEGIN; "+fixture.AddChild(1), "SAVEPOINT prepared", fixture.AddChild(2), "ROLLBACK TO prepared; SELECT 1", "SELECT 1; COMMIT")
		f.Away.Direct().Expect(t, fixture.StoredIDs, "1", "10", "20")
	})
}
