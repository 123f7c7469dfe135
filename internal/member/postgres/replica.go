package postgres

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/member"
)

// lagSQL takes the latest of three times that a standby has surely replayed: its last commit, its
// last checkpoint, and the primary's last message, if all that the primary had then is replayed. A
// quiet link proves nothing, since it may be lost.
const lagSQL = `SELECT extract(epoch FROM pg_catalog.clock_timestamp() - greatest(
  pg_catalog.pg_last_xact_replay_timestamp(),
  (SELECT checkpoint_time FROM pg_catalog.pg_control_checkpoint()),
  (SELECT least(last_msg_send_time, last_msg_receipt_time) FROM pg_catalog.pg_stat_wal_receiver
   WHERE status = 'streaming' AND latest_end_lsn <= pg_catalog.pg_last_wal_replay_lsn())))::float8`

const idleRemark = " (a standby of an idle primary knows more if our role has pg_read_all_stats, and its wal_receiver_timeout is short)"

func (d dialect) Replay(ctx context.Context, q member.Querier) (member.Replay, error) {
	recovering, err := member.Collect(ctx, q, func(b *bool) []any { return []any{b} }, "SELECT pg_catalog.pg_is_in_recovery()")
	if err != nil || !slices.Contains(recovering, true) {
		return member.Replay{}, err
	}
	asked := time.Now()
	lags, err := member.Collect(ctx, q, func(lag *sql.NullFloat64) []any { return []any{lag} }, lagSQL)
	switch {
	case err != nil && (stateOf(err) == "" || d.Classify(err) == member.Down || ctx.Err() != nil):
		return member.Replay{}, err
	case err != nil:
		return member.Replay{Replica: true, Remark: err.Error()}, nil
	case len(lags) == 0 || !lags[0].Valid:
		return member.Replay{Replica: true, Remark: "it has replayed no commit yet"}, nil
	}
	return member.Replay{Replica: true, Through: asked.Add(-time.Duration(max(lags[0].Float64, 0) * float64(time.Second))), Remark: idleRemark}, nil
}
