package sqlite

import (
	"cmp"
	"context"
	"fmt"

	"github.com/mediator/mediator/internal/member"
)

func (dialect) SupportedLimits(l member.Limits) member.Limits {
	return member.Limits{Statement: l.Statement, Lock: l.Lock}
}

// Limit bounds the wait for a lock, which no context can end.
func (dialect) Limit(ctx context.Context, _ *member.Member, q member.Querier, has *member.AppliedLimits, want member.Limits) error {
	if has.Limits == (member.Limits{}) {
		own, err := member.Collect(ctx, q, func(n *int64) []any { return []any{n} }, "PRAGMA busy_timeout")
		if err != nil {
			return err
		}
		has.Busy = cmp.Or(own...)
	}
	wait := cmp.Or(want.Lock.Milliseconds(), has.Busy)
	if want.Statement != 0 {
		wait = min(wait, want.Statement.Milliseconds())
	}
	_, err := q.ExecContext(ctx, fmt.Sprint("PRAGMA busy_timeout = ", wait))
	return err
}
