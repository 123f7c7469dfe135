package member

import (
	"context"
	"time"
)

// Announcer is a Dialect whose database can announce changes.
type Announcer interface {
	// Listen blocks until ctx ends, and calls wake at each announcement.
	Listen(ctx context.Context, dsn string, wake func())
}

// Listen blocks until ctx ends and calls wake whenever the member announces a
// change. It returns at once unless Notify is set and the member can do so.
func (m *Member) Listen(ctx context.Context, wake func()) {
	if n, ok := m.dialect.(Announcer); ok && m.Notify && m.pool.DSN != "" && m.mayListen(ctx) {
		n.Listen(ctx, m.pool.DSN, wake)
	}
}

// mayListen waits until it is known whether sessions are shared, and reports that they are not. A
// LISTEN would stay with a shared session, and send its notifications to other clients.
func (m *Member) mayListen(ctx context.Context) bool {
	for !m.pooler.Known() && m.DB.PingContext(ctx) != nil {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(time.Second):
		}
	}
	m.LookForPooler(ctx)
	return !m.pooler.Shares()
}
