package engine

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/engine/run"
	"github.com/mediator/mediator/internal/engine/session"
	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/engine/zones"
	"github.com/mediator/mediator/internal/member/queue"
)

// Session is one connection of the application, for one goroutine at a time.
type Session struct {
	engine *Engine
	state  *session.State
	runner *run.Runner
	// client is nil if no pool can be bounded.
	client *queue.Client
	// calls counts those since the application took the session from its pool.
	calls int
}

func (e *Engine) newSession(client *queue.Client) *Session {
	state := session.New(&e.sessions, client)
	router := &route.Router{Catalog: state.Catalog, Queriers: state.Settings, View: e.registry.ViewOutline, StateHolders: state.Conns.StateHolders}
	runner := &run.Runner{
		Defaults: e.defaults, ReadOnly: e.capture.ReadOnly, Registry: e.registry, Writes: e.writes, Trino: e.trino, Hub: e.hub,
		Conns: state.Conns, Settings: state.Settings, Catalog: state.Catalog,
		Resolver: &run.Resolver{Collation: e.collation, Registry: e.registry, Router: router},
		Zones:    &zones.Session{Pools: e.zones, Conns: state.Conns, Settings: state.Settings},
	}
	return &Session{engine: e, state: state, runner: runner, client: client}
}

// Query runs a statement for its rows.
func (s *Session) Query(ctx context.Context, c Call) (result.Rows, error) {
	ctx, recording := s.engine.trace(ctx, &c)
	return recording.until(s.query(ctx, c))
}

func (s *Session) query(ctx context.Context, c Call) (result.Rows, error) {
	ctx, step := s.state.StartStep(ctx)
	out, err := s.runQueued(ctx, c, true)
	if err == nil && out.rows != nil {
		return &stepRows{Rows: out.rows, session: s, step: step}, nil
	}
	if err := s.endStep(step, err); err != nil {
		return nil, err
	}
	return result.None(), nil
}

// InDialect gives the values of rows the Go types that the application's own driver would.
func (s *Session) InDialect(rows result.Rows) result.Rows {
	return result.InDialect(rows, s.engine.dialect)
}

// Exec runs a statement for its effect.
func (s *Session) Exec(ctx context.Context, c Call) (driver.Result, error) {
	ctx, recording := s.engine.trace(ctx, &c)
	res, err := s.exec(ctx, c)
	recording.end(0, err)
	return res, err
}

func (s *Session) exec(ctx context.Context, c Call) (driver.Result, error) {
	stepCtx, step := s.state.StartStep(ctx)
	out, err := s.runQueued(stepCtx, c, false)
	if err == nil && out.result == nil {
		var n int64
		if out.rows != nil {
			n, err = result.Drain(out.rows)
		}
		out.result = driver.RowsAffected(n)
	}
	if err := s.endStep(step, err); err != nil {
		return nil, err
	}
	if out.script != nil {
		return out.script.run(ctx, s, c)
	}
	return out.result, nil
}

// endStep takes a statement's error, which may be nil, and returns the one to report.
func (s *Session) endStep(step *txn.Step, err error) error {
	return s.engine.present(s.state.EndStep(step, err))
}

// Begin starts a transaction, in no member yet.
func (s *Session) Begin(ctx context.Context, options sql.TxOptions) error {
	s.calls++
	return s.state.Begin(ctx, options)
}

// Commit commits the transaction in its members.
func (s *Session) Commit() error {
	s.client.Beat()
	defer s.client.Beat()
	return s.engine.present(s.state.Commit())
}

// Rollback rolls the transaction back in its members.
func (s *Session) Rollback() error {
	s.client.Beat()
	defer s.client.Beat()
	return s.engine.present(s.state.Rollback())
}

// Ping checks that every member answers.
func (s *Session) Ping(ctx context.Context) error {
	if s.client != nil {
		var end func()
		ctx, end = s.client.Statement(ctx)
		defer end()
	}
	var errs []error
	pinged := map[*sql.DB]bool{}
	for _, m := range s.engine.catalog.All {
		if s.state.Conns.Held(m) == nil && !pinged[m.DB] {
			pinged[m.DB] = true
			done := m.Wait(ctx)
			errs = append(errs, m.Wrap(m.DB.PingContext(ctx)))
			done()
		}
	}
	return s.engine.explainJam(ctx, errors.Join(errs...))
}

// Release ends the session's state, as it goes back to the application's pool.
func (s *Session) Release() {
	// A BEGIN that is sent to the sql.DB itself returns the session after each statement.
	// Ending that transaction here would silently commit the following statements one by one.
	if s.state.Conns.Tx == nil || s.calls > 1 {
		_ = s.Close() // There is no caller to report to.
	}
	s.calls = 0
}

// Close rolls back, and discards the connections that hold the session's state.
func (s *Session) Close() (err error) {
	if s.state.Conns.Tx != nil {
		err = s.Rollback()
	}
	s.state.Reset()
	s.calls = 0
	return err
}

// stepRows ends its statement with its first failure, or when it is closed.
type stepRows struct {
	result.Rows
	session *Session
	step    *txn.Step
}

func (r *stepRows) Next(dest []driver.Value) error { return r.watch(r.Rows.Next(dest)) }

func (r *stepRows) NextResultSet() error { return r.watch(r.Rows.NextResultSet()) }

func (r *stepRows) Close() error { return r.end(r.Rows.Close()) }

func (r *stepRows) watch(err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // A wrapped one is a lost connection.
		return err
	}
	r.Rows.Close()
	return r.end(err)
}

func (r *stepRows) end(err error) error {
	step := r.step
	r.step = nil
	return r.session.endStep(step, err)
}
