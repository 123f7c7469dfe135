// Package wire makes a server's connections obey contexts. Left alone, lib/pq waits for a server
// that may never answer, and go-sql-driver/mysql hangs up on one that then goes on working.
//
// When a call's context ends, the server is asked from another connection to stop, and the socket
// is closed unless it does so soon. The connection is never used again, so a request that arrives
// late can meet no other statement.
//
// A Link is a driver's connection with the means to stop it. Links take their seats from package
// gate, and pass from one user of a busy pool to the next.
package wire

import (
	"context"
	"database/sql/driver"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/member/gate"
)

const (
	// Grace is how long a call outlasts its context while the server is silent.
	Grace = 500 * time.Millisecond
	// patience bounds the calls that have no context: a rollback, a request to stop.
	patience = 10 * time.Second
)

// Driver is what we need of a driver's connection.
type Driver interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.QueryerContext
	driver.ExecerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

// Link is a driver's connection, with the means to end its work from outside.
type Link struct {
	Driver
	// Stop asks the server to end the statement, and returns when it has heard.
	Stop func(context.Context)
	// Cut closes the socket.
	Cut func()
	// SlowClose is set when closing a prepared statement waits for the server.
	SlowClose bool
	// Capacity is what the server said of its limits as the connection opened.
	Capacity gate.Capacity

	opened time.Time
	// unwanted statements are closed by the next call, which has a context.
	unwanted []driver.Stmt
	// kept has the statements that earlier holders of the link had prepared.
	kept map[string]keptStmt
}

// Connector is a driver.Connector for one sql.DB, which closes it.
type Connector struct {
	// Door and Lifetime are set before the first Connect. A zero Lifetime has no end.
	Door     *gate.Door
	Lifetime time.Duration

	driver driver.Driver
	dial   func(context.Context) (*Link, error)
	full   func(error) bool
	// ctx ends the requests to stop that are under way.
	ctx    context.Context
	cancel context.CancelFunc
	// stopping is read-locked by each such request.
	stopping sync.RWMutex
}

// NewConnector returns a Connector that opens links by dial, which must return as soon as its
// context ends. full reports whether an error means that the server has no room for another
// connection.
func NewConnector(d driver.Driver, dial func(context.Context) (*Link, error), full func(error) bool) *Connector {
	ctx, cancel := context.WithCancel(context.Background())
	return &Connector{driver: d, dial: dial, full: full, ctx: ctx, cancel: cancel}
}

// Driver implements driver.Connector.
func (c *Connector) Driver() driver.Driver { return c.driver }

// Connect implements driver.Connector.
func (c *Connector) Connect(ctx context.Context) (driver.Conn, error) {
	ctx = heeded(ctx)
	for began := time.Now(); ; {
		seat, err := c.Door.Enter(ctx, began)
		if err != nil {
			return nil, err
		}
		if link, passed := seat.Conn.(*Link); passed {
			return c.newConn(link, seat), nil
		}
		link, err := c.dial(ctx)
		switch {
		case err == nil:
			link.opened = time.Now()
			seat.Opened(link.Capacity)
			return c.newConn(link, seat), nil
		case ctx.Err() != nil:
			seat.Failed(nil)
			return nil, ctx.Err()
		case !c.full(err):
			seat.Failed(shareable(ctx, err))
			return nil, err
		case !seat.Refused(err):
			return nil, err
		}
	}
}

// shareable returns a dial's error, unless the caller's own deadline may be its
// cause: a socket can notice that just before the context does.
func shareable(ctx context.Context, err error) error {
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		return nil
	}
	return err
}

func (c *Connector) newConn(link *Link, seat *gate.Seat) *conn {
	return &conn{Link: link, connector: c, seat: seat, quiet: make(chan struct{}), stopped: make(chan struct{})}
}

// Close gives the requests to stop a moment to arrive, and ends them.
func (c *Connector) Close() error {
	c.Door.Close()
	defer c.cancel()
	defer time.AfterFunc(Grace, c.cancel).Stop()
	c.stopping.Lock()
	defer c.stopping.Unlock()
	return nil
}

type heedKey struct{}

// Heed returns a context like ctx, except that calls on this package's connections end with other,
// which derives from ctx. A transaction heeds other only to begin and commit. This spares the
// goroutine that database/sql starts for a context that can end.
func Heed(ctx, other context.Context) context.Context {
	return context.WithValue(ctx, heedKey{}, other)
}

func heeded(ctx context.Context) context.Context {
	if other, ok := ctx.Value(heedKey{}).(context.Context); ok {
		return other
	}
	return ctx
}

// After calls f once ctx has been over for a while, unless stop comes first.
func After(ctx context.Context, while time.Duration, f func()) (stop func()) {
	if ctx.Done() == nil {
		return func() {}
	}
	stopped := make(chan struct{})
	forget := context.AfterFunc(ctx, func() {
		select {
		case <-stopped:
		case <-time.After(while):
			f()
		}
	})
	return func() {
		forget()
		close(stopped)
	}
}
