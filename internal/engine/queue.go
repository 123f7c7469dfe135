package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"slices"

	"github.com/mediator/mediator/internal/engine/conns"
	"github.com/mediator/mediator/internal/engine/registry"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/queue"
)

// A pool is bounded if it has a limit on its connections. Sessions that wait for one
// another's connections could then wait forever. Package queue finds such a jam, and ends
// one of the statements in it.

// newClient returns nil if no pool can ever be bounded.
func (e *Engine) newClient() *queue.Client {
	if !slices.ContainsFunc(e.catalog.All, func(m *member.Member) bool { return !m.Behavior.Serial && (m.Borrowed() || m.Bounded()) }) {
		return nil
	}
	return e.queue.NewClient()
}

// mayWait reports whether a statement of the session may have to wait for a connection.
func (e *Engine) mayWait(held *conns.Set) bool {
	return held.Queues() && slices.ContainsFunc(e.catalog.All, (*member.Member).Bounded)
}

// runQueued runs a call so that no wait for a bounded pool is endless.
func (s *Session) runQueued(ctx context.Context, c Call, wantRows bool) (outcome, error) {
	held := s.state.Conns
	if !held.HasPinned() && !held.Tx.HasBranches() {
		ctx = s.engine.catalog.Default.Gate.Ticket(ctx)
	}
	once := func(ctx context.Context) (outcome, error) {
		s.calls++
		return newExecution(s, c.OnReport).run(ctx, c, wantRows)
	}
	if !s.engine.mayWait(held) {
		return once(ctx)
	}
	s.client.Beat()
	defer s.client.Beat()
	for {
		ctx, end := s.client.Statement(ctx)
		out, err := once(ctx)
		if err == nil && out.rows != nil {
			out.rows = &queuedRows{Rows: out.rows, engine: s.engine, client: s.client, ctx: ctx, end: end}
			return out, nil
		}
		end()
		if jam := jamOf(ctx); err == nil || jam == nil || !jam.Retry {
			return out, s.engine.explainJam(ctx, err)
		}
	}
}

func jamOf(ctx context.Context) *queue.Jam {
	jam, _ := errors.AsType[*queue.Jam](context.Cause(ctx))
	return jam
}

// explainJam replaces the error of a statement that was ended because of a jam.
func (e *Engine) explainJam(ctx context.Context, err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // A wrapped one is a lost connection.
		return err
	}
	jam := jamOf(ctx)
	if jam == nil {
		return err
	}
	err = jam
	if jam.Cycle {
		err = member.Deadlock.New(jam.Error())
	}
	m, _ := e.catalog.Named(jam.Member)
	return m.Wrap(err)
}

// checkPools fails if the build of an index could never get a connection, as when the
// caller itself holds the last. To find out it binds the index, which asks each of its
// members. The build reports any other failure.
func (x *execution) checkPools(ctx context.Context, d *registry.Definition) error {
	if !x.engine.mayWait(x.state.Conns) {
		return nil
	}
	_, _ = x.engine.bindIndex(d)(ctx)
	return ctx.Err()
}

// queuedRows shows the queue that the application is reading them.
type queuedRows struct {
	result.Rows
	engine *Engine
	client *queue.Client
	ctx    context.Context
	end    func()
}

func (r *queuedRows) Next(dest []driver.Value) error {
	r.client.Beat()
	defer r.client.Beat()
	return r.engine.explainJam(r.ctx, r.Rows.Next(dest))
}

func (r *queuedRows) Close() error {
	r.client.Beat()
	defer r.client.Beat()
	defer r.end()
	return r.Rows.Close()
}
