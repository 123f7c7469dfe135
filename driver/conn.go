package driver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"

	"github.com/mediator/mediator/internal/engine"
)

type conn struct {
	session *engine.Session
	// owned is the connector that ends with this connection, if any.
	owned *Connector
}

var (
	_ driver.QueryerContext     = (*conn)(nil)
	_ driver.ExecerContext      = (*conn)(nil)
	_ driver.ConnPrepareContext = (*conn)(nil)
	_ driver.ConnBeginTx        = (*conn)(nil)
	_ driver.NamedValueChecker  = (*conn)(nil)
	_ driver.Pinger             = (*conn)(nil)
	_ driver.SessionResetter    = (*conn)(nil)
	_ driver.Validator          = (*conn)(nil)
)

// guard turns a panic into an error, so that no panic reaches the application.
func guard(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("mediator: internal error: %v", r)
	}
}

// withCause makes the error of a cancelled statement match its context's, as
// members' drivers report cancellation each in its own way.
func withCause(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil || errors.Is(err, ctx.Err()) || err == io.EOF { //nolint:errorlint // A wrapped one is a lost connection.
		return err
	}
	return fmt.Errorf("%w: %w", ctx.Err(), err)
}

func newCall(ctx context.Context, text string) engine.Call {
	call := callOf(ctx)
	call.Text = decoded(text)
	return call
}

func (c *conn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	return c.query(ctx, newCall(ctx, text), args)
}

func (c *conn) query(ctx context.Context, call engine.Call, args []driver.NamedValue) (_ driver.Rows, err error) {
	defer guard(&err)
	call.Args = spread(args)
	result, err := c.session.Query(ctx, call)
	if err != nil {
		return nil, withCause(ctx, err)
	}
	if call.Member == "" {
		result = c.session.InDialect(result)
	}
	return rows{result, ctx}, nil
}

func (c *conn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	return c.exec(ctx, newCall(ctx, text), args)
}

func (c *conn) exec(ctx context.Context, call engine.Call, args []driver.NamedValue) (_ driver.Result, err error) {
	defer guard(&err)
	call.Args = spread(args)
	result, err := c.session.Exec(ctx, call)
	return result, withCause(ctx, err)
}

func (c *conn) PrepareContext(ctx context.Context, text string) (_ driver.Stmt, err error) {
	defer guard(&err)
	call := newCall(ctx, text)
	if err := c.session.Prepare(ctx, call); err != nil {
		return nil, err
	}
	return &stmt{conn: c, text: text, member: call.Member}, nil
}

func (c *conn) Prepare(text string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), text)
}

func (c *conn) BeginTx(ctx context.Context, o driver.TxOptions) (driver.Tx, error) {
	if err := c.session.Begin(ctx, sql.TxOptions{Isolation: sql.IsolationLevel(o.Isolation), ReadOnly: o.ReadOnly}); err != nil {
		return nil, err
	}
	return c.session, nil
}

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *conn) Ping(ctx context.Context) error { return c.session.Ping(ctx) }

// IsValid is called as the connection goes back to its pool.
func (c *conn) IsValid() bool {
	c.session.Release()
	return true
}

// ResetSession is for wrappers that do not pass IsValid on.
func (c *conn) ResetSession(context.Context) error {
	c.session.Release()
	return nil
}

func (c *conn) Close() error {
	err := c.session.Close()
	if c.owned != nil {
		err = errors.Join(err, c.owned.Close())
	}
	return err
}
