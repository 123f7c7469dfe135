package wire

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/member/gate"
)

// Stops is how many times a Link may be stopped. Each call comes after the one before has returned.
const Stops = 2

// unwatched is the context that the driver gets. It never ends, since this package does the
// watching.
var unwatched = context.Background()

// conn is for one goroutine at a time, apart from abort.
type conn struct {
	*Link
	connector *Connector
	seat      *gate.Seat
	inTx      bool
	// leaving is set once the link is due to pass to a waiter at the gate.
	leaving bool

	// aborted is set as soon as abort is sure to run, and aborting is set when it does run.
	aborted, aborting atomic.Bool
	// quiet is closed once the aborted call has returned. stopped is closed once the server has
	// been told.
	quiet, stopped chan struct{}
	returned       sync.Once
}

// abort ends the call under way, and the connection with it.
func (c *conn) abort() {
	c.aborted.Store(true)
	if c.aborting.Swap(true) {
		return
	}
	c.connector.stopping.RLock()
	defer c.connector.stopping.RUnlock()
	defer close(c.stopped)
	ctx, cancel := context.WithTimeout(c.connector.ctx, patience)
	defer cancel()
	var telling sync.WaitGroup
	telling.Go(func() { c.Stop(ctx) })
	// The server's reply says whether a write took effect.
	answered := true
	select {
	case <-c.quiet:
	case <-time.After(Grace):
		answered = false
	}
	c.Cut()
	// The request may have overtaken the statement, and found the server idle.
	telling.Wait()
	if !answered {
		c.Stop(ctx)
	}
}

// call is one use of a connection. A query's call lasts until its rows close.
type call struct {
	conn *conn
	ctx  context.Context
	// unwatch keeps ctx from aborting the call, and reports whether it was in time. It is nil if
	// ctx cannot end.
	unwatch func() bool
}

func (c *conn) start(ctx context.Context) (call, error) {
	k := call{conn: c, ctx: heeded(ctx)}
	if err := k.ctx.Err(); err != nil {
		return k, err
	}
	if c.aborted.Load() {
		return k, driver.ErrBadConn
	}
	if k.ctx.Done() != nil {
		k.unwatch = context.AfterFunc(k.ctx, c.abort)
	}
	for _, s := range c.unwanted {
		s.Close() // If the connection is at fault, the call finds out.
	}
	c.unwanted = nil
	return k, nil
}

// end takes the driver's error and returns the one to report. A call that succeeded in spite of an
// abort counts as a success, unless its work is lost with the connection's transaction.
func (k call) end(err error) error {
	if k.unwatch == nil || k.unwatch() {
		return err
	}
	c := k.conn
	c.aborted.Store(true)
	c.returned.Do(func() { close(c.quiet) })
	if err != nil {
		return &interrupted{k.ctx.Err(), err}
	}
	if c.inTx {
		return k.ctx.Err()
	}
	return nil
}

// within runs do as one call on c.
func within[T any](ctx context.Context, c *conn, do func() (T, error)) (out T, err error) {
	k, err := c.start(ctx)
	if err != nil {
		return out, err
	}
	c.seat.Beat()
	out, err = do()
	c.seat.Beat()
	return out, k.end(err)
}

func (c *conn) query(ctx context.Context, do func() (driver.Rows, error)) (driver.Rows, error) {
	k, err := c.start(ctx)
	if err != nil {
		return nil, err
	}
	c.seat.Beat()
	result, err := do()
	c.seat.Beat()
	if err != nil {
		return nil, k.end(err)
	}
	typed, ok := result.(driverRows)
	if !ok {
		result.Close()
		return nil, k.end(errors.New("the driver's rows do not describe their columns"))
	}
	return &rows{typed, k}, nil
}

func (c *conn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	return c.query(ctx, func() (driver.Rows, error) { return c.Driver.QueryContext(unwatched, text, args) })
}

func (c *conn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	return within(ctx, c, func() (driver.Result, error) { return c.Driver.ExecContext(unwatched, text, args) })
}

func (c *conn) Ping(ctx context.Context) error {
	_, err := within(ctx, c, func() (struct{}, error) { return struct{}{}, c.Driver.Ping(unwatched) })
	return err
}

func (c *conn) PrepareContext(ctx context.Context, text string) (driver.Stmt, error) {
	if inherited := c.reuse(text); inherited != nil {
		return &stmt{driverStmt: inherited, conn: c, text: text}, nil
	}
	prepared, err := within(ctx, c, func() (driver.Stmt, error) { return c.Driver.PrepareContext(unwatched, text) })
	if err != nil {
		return nil, err
	}
	full, ok := prepared.(driverStmt)
	if !ok {
		prepared.Close()
		return nil, errors.New("the statement cannot be prepared")
	}
	return &stmt{driverStmt: full, conn: c, text: text}, nil
}

func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	c.inTx = true
	begun, err := within(ctx, c, func() (driver.Tx, error) { return begin(ctx, c.Driver, options) })
	c.inTx = err == nil
	if err != nil {
		return nil, err
	}
	return &tx{begun, c, ctx}, nil
}

// IsValid is called as a connection returns to its pool. Answering no is the only way to take it
// out again for a waiter at the gate, to whom Close then passes it.
func (c *conn) IsValid() bool {
	// database/sql would count the age from when the link was last passed on.
	if life := c.connector.Lifetime; c.aborted.Load() || !c.Driver.IsValid() || life > 0 && time.Since(c.opened) > life {
		return false
	}
	c.leaving = c.seat.Wanted()
	return !c.leaving
}

func (c *conn) ResetSession(ctx context.Context) error {
	if c.aborted.Load() {
		return driver.ErrBadConn
	}
	return c.Driver.ResetSession(ctx)
}

func (c *conn) Close() error {
	if c.leaving && c.seat.Pass(c.Link) {
		return nil
	}
	if !c.aborted.Load() {
		defer c.seat.Leave()
		return c.Driver.Close()
	}
	// Stop may need the driver's connection, and may wait for a stalled server.
	go func() {
		<-c.stopped
		c.Driver.Close()
		c.seat.Leave()
	}()
	return nil
}

type tx struct {
	driver.Tx
	conn *conn
	ctx  context.Context
}

func (t *tx) Commit() error {
	t.conn.inTx = false
	k, err := t.conn.start(t.ctx)
	if err != nil {
		// database/sql takes the transaction for ended either way.
		_ = t.Rollback()
		return err
	}
	t.conn.seat.Beat()
	defer t.conn.seat.Beat()
	return k.end(t.Tx.Commit())
}

// Rollback hangs up on a server that is slow to answer, since that rolls back too.
func (t *tx) Rollback() error {
	c := t.conn
	c.inTx = false
	if c.aborted.Load() {
		return driver.ErrBadConn
	}
	defer time.AfterFunc(patience, c.Cut).Stop()
	defer After(t.ctx, Grace, c.Cut)()
	return t.Tx.Rollback()
}
