package member

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/mediator/mediator/internal/member/wire"
)

const (
	// The rest of a result is read if that is about as cheap as a new connection.
	drainRows = 20_000
	drainTime = 100 * time.Millisecond
)

// Brief returns the context for a short read, which ends with run, a part of
// statement. It spares the goroutines that a context costs if it can end.
func (m *Member) Brief(statement, run context.Context) context.Context {
	switch {
	case m.Behavior.Serial:
		return statement
	case statement.Done() != nil:
		return run
	case m.pool.Wired:
		return wire.Heed(statement, run)
	case m.Behavior.InProcess:
		// It can wait only for a lock, and its busy timeout ends that.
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
		return ctx, Stopper{} // They compute no row before it is asked for.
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
	// Only closed rows have no columns to give.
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
