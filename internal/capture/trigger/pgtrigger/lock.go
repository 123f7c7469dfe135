package pgtrigger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/schema"
)

// Exclusive takes an advisory lock whose key spells "mediator". Only other
// mediators queue behind it, so it may wait longer than the DDL does. The
// server ends the transaction of a process that stalls in it.
func (in installer) Exclusive(ctx context.Context, c *trigger.Contention, step func(member.Querier) error) error {
	tx, err := in.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	err = member.ExecAll(ctx, tx, `SET LOCAL lock_timeout = '2s'; SET LOCAL idle_in_transaction_session_timeout = '20s'`,
		`SELECT pg_catalog.pg_advisory_xact_lock(x'6d65646961746f72'::bigint)`,
		fmt.Sprintf(`SET LOCAL lock_timeout = %d`, max(c.Wait().Milliseconds(), 1)))
	if err != nil {
		return err
	}
	if err := step(exclusive{tx, c}); err != nil {
		if in.Busy(err) && !errors.Is(err, errStillHeld) {
			c.Lose()
		}
		return err
	}
	return tx.Commit()
}

// exclusive is Exclusive's transaction.
type exclusive struct {
	member.Querier
	contention *trigger.Contention
}

var errStillHeld = errors.New("the table is still in use")

func (installer) Busy(err error) bool {
	return errors.Is(err, errStillHeld) || postgres.HasState(err, "55P03", "40P01")
}

// holdersQuery lists the transactions whose locks on a table or its partitions
// stand in the way. A prepared transaction has no pid.
const holdersQuery = `
WITH RECURSIVE tree (oid) AS (
	SELECT pg_catalog.to_regclass($1)::oid UNION ALL SELECT i.inhrelid FROM tree t JOIN pg_catalog.pg_inherits i ON i.inhparent = t.oid)
SELECT DISTINCT virtualtransaction FROM pg_catalog.pg_locks
WHERE relation IN (SELECT oid FROM tree) AND granted AND pid IS DISTINCT FROM pg_catalog.pg_backend_pid()
	AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())
	AND ($2 OR mode NOT IN ('AccessShareLock', 'RowShareLock'))`

// Lock does not queue while a transaction that the last attempt lost to is still there, since only
// short ones are worth waiting for.
func (installer) Lock(ctx context.Context, q member.Querier, t schema.TableName, drop bool) error {
	c, table := q.(exclusive).contention, postgres.Quote(t.Schema)+"."+postgres.Quote(t.Name)
	holders, err := member.TextColumn(ctx, q, holdersQuery, table, drop)
	if err != nil {
		return err
	}
	before := c.Holders
	c.Holders = holders
	if slices.ContainsFunc(holders, func(h string) bool { return slices.Contains(before, h) }) {
		return errStillHeld
	}
	mode := "SHARE ROW EXCLUSIVE MODE"
	if drop {
		mode = "ACCESS EXCLUSIVE MODE"
	}
	if c.Wait() == 0 {
		mode += " NOWAIT"
	}
	// The application waits from here to the commit, so a stall must end sooner.
	err = member.ExecAll(ctx, q, "SET LOCAL idle_in_transaction_session_timeout = '2s'; LOCK TABLE "+table+" IN "+mode)
	if drop && postgres.HasState(err, "42P01", "3F000") {
		return errStillHeld // It has just been dropped or renamed, as the next attempt will see.
	}
	return err
}
