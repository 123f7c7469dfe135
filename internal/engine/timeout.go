package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"time"

	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/member"
)

// timeoutGrace lets a member's own timeout come first, since cancelling a
// statement costs its connection, and so its transaction.
const timeoutGrace = 250 * time.Millisecond

var errTimeout = errors.New("canceling statement due to statement timeout")

// statementClock ends a statement that outlasts the session's timeout. It stands
// still while the application has the rows. A nil one does nothing.
type statementClock struct {
	fault  member.Fault
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	// left is the time that remained at since.
	left    time.Duration
	since   time.Time
	stopped bool
}

// startClock finds the statement's limits, and returns its context.
func (x *execution) startClock(ctx context.Context, query bool) context.Context {
	timeout, fault := x.state.Settings.StartStatement(query)
	if fault == 0 {
		return ctx
	}
	c := &statementClock{fault: fault, left: timeout, since: time.Now()}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.timer = time.AfterFunc(c.left+timeoutGrace, func() { c.cancel(errTimeout) })
	x.clock = c
	return c.ctx
}

// stop leaves the timeout to a member that runs the whole statement.
func (c *statementClock) stop() {
	if c != nil {
		c.stopped = true
		c.timer.Stop()
	}
}

func (c *statementClock) resume() {
	if c != nil && !c.stopped {
		c.since = time.Now()
		c.timer.Reset(c.left + timeoutGrace)
	}
}

// pause stops the clock, and reports whether the time is up.
func (c *statementClock) pause() bool {
	if c == nil || c.stopped {
		return false
	}
	c.timer.Stop()
	c.left -= time.Since(c.since)
	return c.left < 0
}

func (c *statementClock) release() {
	if c != nil {
		c.timer.Stop()
		c.cancel(nil)
	}
}

// explain gives the dialect's own error for a statement that the timeout ended.
// It is nil for any other failure.
func (c *statementClock) explain(err error) error {
	if c == nil || c.stopped {
		return nil
	}
	fault := member.FaultOf(err)
	byMember := c.left < 0 && (fault == member.Timeout || fault == member.MariaDBTimeout || fault == member.LockTimeout)
	if byMember || errors.Is(err, errTimeout) || errors.Is(context.Cause(c.ctx), errTimeout) {
		return c.fault.Mark(errTimeout)
	}
	return nil
}

// conclude turns what a statement gave into what the application gets.
func (x *execution) conclude(out outcome, err error) (outcome, error) {
	// Functions such as MySQL's SLEEP return without an error when a timeout interrupts them.
	if late := x.clock.pause(); late && err == nil && out.rows != nil && x.onlyReads() {
		out.rows.Close()
		err = errTimeout
	}
	switch {
	case err != nil:
		defer x.clock.release()
		return outcome{}, x.failed(err)
	case out.rows == nil:
		x.clock.release()
	case x.clock != nil || x.mayCommit != nil:
		out.rows = &concludedRows{out.rows, x}
	}
	return out, nil
}

// onlyReads reports whether a failure now could not hide a committed write.
func (x *execution) onlyReads() bool { return x.sent == nil || !x.sent.Writes() }

// concludedRows treats its failures as conclude does.
type concludedRows struct {
	result.Rows
	execution *execution
}

func (r *concludedRows) Next(dest []driver.Value) error {
	x := r.execution
	x.clock.resume()
	err := r.Rows.Next(dest)
	if x.clock.pause() && err == nil && x.onlyReads() {
		err = errTimeout
	}
	return r.watch(err)
}

func (r *concludedRows) NextResultSet() error { return r.watch(r.Rows.NextResultSet()) }

func (r *concludedRows) Close() error {
	defer r.execution.clock.release()
	return r.watch(r.Rows.Close())
}

func (r *concludedRows) watch(err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // A wrapped one is a lost connection.
		return err
	}
	return r.execution.failed(err)
}
