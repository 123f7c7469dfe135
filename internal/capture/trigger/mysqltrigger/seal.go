package mysqltrigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/member"
)

// longestStep bounds the random steps between batch numbers. Since they are random, a member that
// has gone back, by a restore or a crash, never reuses the number of a lost batch.
const longestStep = 1 << 24

var errNoState = errors.New("the change log has no state")

// hasUnsealed tests for committed rows to seal.
const hasUnsealed = "EXISTS (SELECT 1 FROM _mediator_log FORCE INDEX (batch) WHERE batch = " + unsealed + ")"

// sealed is the end of the log. It holds no commit made after taken.
type sealed struct {
	identity string
	head     int64
	taken    time.Time
}

// seal puts all unsealed rows of one snapshot into a new batch. The snapshot is taken after the
// lock, so a batch never splits a transaction. Before each piece, seal calls after with the rows
// done so far. Rows that are reached by their keys take no gap locks at any isolation level.
func (in *installer) seal(ctx context.Context, q member.Querier, after func(rows int)) (s sealed, err error) {
	err = transact(ctx, q, "REPEATABLE READ", func() error {
		rows, err := member.TextRows(ctx, q, "SELECT installation, head FROM _mediator_state WHERE k = 1 FOR UPDATE")
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return errNoState
		}
		s.identity = rows[0][0]
		if s.head, err = strconv.ParseInt(rows[0][1], 10, 64); err != nil {
			return err
		}
		batch, last, done := s.head+1+rand.Int64N(longestStep), "0", 0 //nolint:gosec // The number is no secret.
		err = in.sealPace.Run(func(rows int) (bool, error) {
			after(done)
			ids, err := member.TextColumn(ctx, q, unguarded("SELECT")+fmt.Sprintf(
				"id FROM _mediator_log FORCE INDEX (batch) WHERE batch = %s AND id > %s ORDER BY id LIMIT %d", unsealed, last, rows))
			if done == 0 {
				s.taken = time.Now()
			}
			if err != nil || len(ids) == 0 {
				return false, err
			}
			last, done = ids[len(ids)-1], done+len(ids)
			return len(ids) == rows, member.ExecAll(ctx, q, unguarded("UPDATE")+fmt.Sprintf("%s SET l.batch = %d", logRowsByID(ids), batch))
		})
		if err != nil || done == 0 {
			return err
		}
		s.head = batch
		return member.ExecAll(ctx, q, fmt.Sprintf("UPDATE _mediator_state SET head = %d WHERE k = 1", batch))
	})
	return s, err
}

// logRowsByID reaches exactly these rows, as l. A range, or even an IN list,
// may touch the uncommitted rows beside them and wait for their writers.
func logRowsByID(ids []string) string {
	return "JSON_TABLE('[" + strings.Join(ids, ",") + "]', '$[*]' COLUMNS (k BIGINT UNSIGNED PATH '$')) j" +
		" STRAIGHT_JOIN _mediator_log l FORCE INDEX (PRIMARY) ON l.id = j.k"
}

// transact runs a transaction on q, which is one connection. The driver closes a
// connection whose statement is cancelled.
func transact(ctx context.Context, q member.Querier, level string, work func() error) error {
	// Cancellation between these two would leave the level to another transaction.
	steady := context.WithoutCancel(ctx)
	if err := member.ExecAll(ctx, q, "SET TRANSACTION ISOLATION LEVEL "+level); err != nil {
		return err
	}
	if err := member.ExecAll(steady, q, "START TRANSACTION"); err != nil {
		return err
	}
	err := work()
	if err == nil {
		err = member.ExecAll(ctx, q, "COMMIT")
	}
	if err != nil {
		_ = member.ExecAll(steady, q, "ROLLBACK")
	}
	return err
}

// Head also seals, or nothing would be pruned while no index polls. If a poll is under way, Head
// leaves the sealing to it.
func (in *installer) Head(ctx context.Context, q member.Querier) (string, error) {
	rows, err := member.TextRows(ctx, q, "SELECT head FROM _mediator_state WHERE k = 1")
	if err != nil || len(rows) == 0 {
		return "", cmp.Or(err, errNoState)
	}
	if in.polling.Load() > 0 {
		return rows[0][0], nil
	}
	s, err := in.seal(ctx, q, func(int) {})
	return strconv.FormatInt(s.head, 10), err
}

// Prune moves the watermark first, so the rows can go in many transactions.
func (*installer) Prune(ctx context.Context, q member.Querier, head string, rows int) (bool, error) {
	batch, err := strconv.ParseInt(head, 10, 64)
	if err != nil {
		return false, err
	}
	if err := member.ExecAll(ctx, q, fmt.Sprintf("UPDATE _mediator_state SET pruned = GREATEST(pruned, %d) WHERE k = 1", batch)); err != nil {
		return false, err
	}
	ids, err := member.TextColumn(ctx, q, fmt.Sprintf("SELECT id FROM _mediator_log FORCE INDEX (batch) WHERE batch <= %d LIMIT %d", batch, rows))
	if err != nil || len(ids) == 0 {
		return false, err
	}
	return len(ids) == rows, transact(ctx, q, "READ COMMITTED", func() error { return member.ExecAll(ctx, q, "DELETE l FROM "+logRowsByID(ids)) })
}
