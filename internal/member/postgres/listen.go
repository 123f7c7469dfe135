package postgres

import (
	"context"
	"net"
	"time"

	"github.com/lib/pq"
)

// listen calls wake on each notification and each new connection, until ctx
// ends. A lost notification costs only time, since the log is polled anyway.
func listen(ctx context.Context, dsn string, wake func()) {
	// The listener sleeps between attempts and cannot be woken, so the longest
	// pause is also the longest wait for it to end.
	listener := pq.NewDialListener(listenDialer{ctx}, dsn, 100*time.Millisecond, time.Second, nil)
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	if listener.Listen(NotifyChannel) == nil {
		wake()
	}
	// Notify is closed when the listener's goroutine ends.
	for range listener.Notify {
		if ctx.Err() == nil {
			wake()
		}
	}
}

// listenDialer's connections end with ctx: the listener cannot be closed
// while it waits for a server that does not answer.
type listenDialer struct{ ctx context.Context }

func (d listenDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, 0)
}

func (d listenDialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(d.ctx, network, address)
	if err != nil {
		return nil, err
	}
	return listenConn{conn, context.AfterFunc(d.ctx, func() { _ = conn.Close() })}, nil
}

type listenConn struct {
	net.Conn
	forget func() bool
}

func (c listenConn) Close() error {
	c.forget()
	return c.Conn.Close()
}

// NotifyChannel carries an empty notification for each committed write.
const NotifyChannel = "_mediator"
