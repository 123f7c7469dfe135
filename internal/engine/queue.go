package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/queue"
)

// newClient returns nil if no pool can ever be bounded.
func (e *Engine) newClient() *queue.Client {
	if !slices.ContainsFunc(e.catalog.All, func(m *member.Member) bool { return !m.Behavior.Serial && (m.Borrowed() || m.Bounded()) }) {
		return nil
	}
	return e.queue.NewClient()
}

// hold notes that use keeps one of m's connections, until the client drops it.
func (s *Session) hold(m *member.Member, use queue.Use) {
	if s.client != nil && m.Bounded() {
		s.client.Hold(m.DB, use)
	}
}

// queues reports whether a statement may have to wait for a connection.
func (s *Session) queues() bool {
	return s.client != nil && slices.ContainsFunc(s.engine.catalog.All, (*member.Member).Bounded)
}

// runQueued is run, except that no wait for a bounded pool is endless.
func (s *Session) runQueued(ctx context.Context, c Call, wantRows bool) (outcome, error) {
	if len(s.pinned) == 0 && (s.tx == nil || len(s.tx.branches) == 0) {
		ctx = s.engine.catalog.Default.Gate.Ticket(ctx)
	}
	if !s.queues() {
		return s.run(ctx, c, wantRows)
	}
	s.client.Beat()
	defer s.client.Beat()
	for {
		ctx, end := s.client.Statement(ctx)
		out, err := s.run(ctx, c, wantRows)
		if err == nil && out.rows != nil {
			out.rows = &queuedRows{out.rows, s, ctx, end}
			return out, nil
		}
		end()
		if jam := jamOf(ctx); err == nil || jam == nil || !jam.Retry {
			return out, s.explainJam(ctx, err)
		}
	}
}

func jamOf(ctx context.Context) *queue.Jam {
	jam, _ := errors.AsType[*queue.Jam](context.Cause(ctx))
	return jam
}

// explainJam replaces the error of a statement that was ended for waiting in vain.
func (s *Session) explainJam(ctx context.Context, err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // A wrapped one is a lost connection.
		return err
	}
	jam := jamOf(ctx)
	if jam == nil {
		return err
	}
	if err = jam; jam.Cycle {
		err = member.Deadlock.New(jam.Error())
	}
	m, _ := s.member(jam.Member)
	return m.Wrap(err)
}

// queuedRows shows the queue that the application is reading them.
type queuedRows struct {
	Rows
	session *Session
	ctx     context.Context
	end     func()
}

func (r *queuedRows) Next(dest []driver.Value) error {
	r.session.client.Beat()
	defer r.session.client.Beat()
	return r.session.explainJam(r.ctx, r.Rows.Next(dest))
}

func (r *queuedRows) Close() error {
	r.session.client.Beat()
	defer r.session.client.Beat()
	defer r.end()
	return r.Rows.Close()
}
