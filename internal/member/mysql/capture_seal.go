package mysql

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/member"
)

// idsPerStatement bounds the statements that seal and prune.
const idsPerStatement = 5000

// longestStep bounds the random steps between batch numbers. A member that has
// gone back, by a restore or a crash, thus never has a lost batch again.
const longestStep = 1 << 24

var errNoState = errors.New("the change log has no state")

// sealedHead returns a batch that holds every commit made before the call.
// It writes nothing unless there are committed rows to seal.
func sealedHead(ctx context.Context, q member.Querier) (identity string, head int64, err error) {
	rows, err := member.TextRows(ctx, q, unguarded("SELECT")+`version, installation, head,
		EXISTS (SELECT 1 FROM _mediator_log FORCE INDEX (batch) WHERE batch = `+unsealed+`) FROM _mediator_state WHERE k = 1`)
	if err != nil {
		return "", 0, err
	}
	if len(rows) == 0 {
		return "", 0, errNoState
	}
	state := rows[0]
	if err := member.CheckLogVersion(state[0]); err != nil {
		return "", 0, err
	}
	if state[3] == "0" {
		head, err = strconv.ParseInt(state[2], 10, 64)
		return state[1], head, err
	}
	err = readCommitted(ctx, q, func() (err error) {
		identity, head, err = seal(ctx, q)
		return err
	})
	return identity, head, err
}

// seal takes all unsealed rows of one snapshot, read after the lock, so that
// a batch never splits a transaction.
func seal(ctx context.Context, q member.Querier) (identity string, head int64, err error) {
	rows, err := member.TextRows(ctx, q, "SELECT installation, head FROM _mediator_state WHERE k = 1 FOR UPDATE")
	if err != nil {
		return "", 0, err
	}
	if len(rows) == 0 {
		return "", 0, errNoState
	}
	if head, err = strconv.ParseInt(rows[0][1], 10, 64); err != nil {
		return "", 0, err
	}
	ids, err := member.TextColumn(ctx, q, unguarded("SELECT")+"id FROM _mediator_log FORCE INDEX (batch) WHERE batch = "+unsealed)
	if err != nil || len(ids) == 0 {
		return rows[0][0], head, err
	}
	head += 1 + rand.Int64N(longestStep) //nolint:gosec // The number is no secret.
	for chunk := range slices.Chunk(ids, idsPerStatement) {
		if err := member.ExecAll(ctx, q, unguarded("UPDATE")+fmt.Sprintf("%s SET l.batch = %d", logRowsByID(chunk), head)); err != nil {
			return "", 0, err
		}
	}
	return rows[0][0], head, member.ExecAll(ctx, q, fmt.Sprintf("UPDATE _mediator_state SET head = %d WHERE k = 1", head))
}

// logRowsByID reaches exactly these rows, as l. A range, or even an IN list,
// may touch the uncommitted rows beside them and wait for their writers.
func logRowsByID(ids []string) string {
	return "JSON_TABLE('[" + strings.Join(ids, ",") + "]', '$[*]' COLUMNS (k BIGINT UNSIGNED PATH '$')) j" +
		" STRAIGHT_JOIN _mediator_log l FORCE INDEX (PRIMARY) ON l.id = j.k"
}

// readCommitted runs a transaction that takes no gap locks, on q, which is one
// connection. The driver closes a connection whose statement is cancelled.
func readCommitted(ctx context.Context, q member.Querier, work func() error) error {
	// Cancellation between these two would leave the level to another transaction.
	steady := context.WithoutCancel(ctx)
	if err := member.ExecAll(ctx, q, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"); err != nil {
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

func (*installer) Head(ctx context.Context, q member.Querier) (string, error) {
	_, head, err := sealedHead(ctx, q)
	return strconv.FormatInt(head, 10), err
}

// Prune moves the watermark first, so the rows can go in many transactions.
func (*installer) Prune(ctx context.Context, q member.Querier, head string) error {
	batch, err := strconv.ParseInt(head, 10, 64)
	if err != nil {
		return err
	}
	if err := member.ExecAll(ctx, q, fmt.Sprintf("UPDATE _mediator_state SET pruned = GREATEST(pruned, %d) WHERE k = 1", batch)); err != nil {
		return err
	}
	for {
		ids, err := member.TextColumn(ctx, q,
			fmt.Sprintf("SELECT id FROM _mediator_log FORCE INDEX (batch) WHERE batch <= %d LIMIT %d", batch, idsPerStatement))
		if err != nil || len(ids) == 0 {
			return err
		}
		err = readCommitted(ctx, q, func() error { return member.ExecAll(ctx, q, "DELETE l FROM "+logRowsByID(ids)) })
		if err != nil || len(ids) < idsPerStatement {
			return err
		}
	}
}
