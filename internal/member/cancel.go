package member

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/mediator/mediator/internal/member/wire"
)

const (
	// The rest of a result is read if it is within these bounds, since that is about as cheap as a
	// new connection.
	drainRows = 20_000
	drainTime = 100 * time.Millisecond
)

// Brief picks the context for a short read. The read should end with run, which derives from
// statement. Where it can, Brief returns a context that never ends, since database/sql starts
// goroutines to watch any other.
func (m *Member) Brief(statement, run context.Context) context.Context {
	switch {
	case m.Behavior.Serial:
		return statement
	case statement.Done() != nil:
		return run
	case m.pool.Wired:
		return wire.Heed(statement, run)
	case m.Behavior.InProcess:
		// The read can wait only for a lock, and the busy timeout ends that wait.
		return statement
	}
	return run
}

// Stopper closes a read's rows without waiting for all that are still to come.
// That may cost the connection. The zero Stopper reads them all.
type Stopper struct {
	ctx    context.Context
	cancel context.CancelFunc
}

// Stoppable returns the context for a read whose connection holds nothing else
// of value. The Stopper's Close or Release must be called.
func (m *Member) Stoppable(ctx context.Context) (context.Context, Stopper) {
	if m.Behavior.Serial || m.Behavior.InProcess {
		return ctx, Stopper{} // These compute no row before it is asked for.
	}
	var s Stopper
	s.ctx, s.cancel = context.WithCancel(ctx)
	return m.Brief(ctx, s.ctx), s
}

// Release ends the context, for a read that gave no rows.
func (s Stopper) Release() {
	if s.cancel != nil {
		s.cancel()
	}
}

// Close closes the read's rows.
func (s Stopper) Close(rows *sql.Rows) error {
	defer s.Release()
	// Columns fails only on rows that are already closed.
	if _, closed := rows.Columns(); s.cancel == nil || closed != nil {
		return rows.Close()
	}
	defer time.AfterFunc(drainTime, s.cancel).Stop()
	// The MySQL driver heeds a context in Next, but not in Close.
	for n := 0; rows.Next(); n++ {
		if n == drainRows {
			s.cancel()
		}
	}
	if err := cmp.Or(rows.Err(), rows.Close()); s.ctx.Err() == nil {
		return err
	}
	return nil
}
