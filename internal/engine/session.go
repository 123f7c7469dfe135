package engine

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dialects"
	"github.com/mediator/mediator/internal/member/queue"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Session is one connection of the application, for one goroutine at a time.
type Session struct {
	engine *Engine
	// client is nil if no pool can be bounded.
	client *queue.Client
	tx     *transaction
	// pinned holds the member connections on which the session has left state.
	pinned map[*member.Member]*sql.Conn
	// locking is the member whose tables it has locked outside a transaction.
	locking *member.Member
	// private is the catalog while the session may see other tables than the
	// rest do: with session state, or uncommitted DDL.
	private *catalog.Catalog
	// heeded is what the session's own connections last said of their settings.
	heeded heededSettings
	// log has the settings in force, and changes counts all that were made.
	log     setLog
	changes int
	links   map[*member.Member]*link
	// watches are the calls of functions whose settings the log may yet lack.
	watches []*watch
	// limits are those of the statement under way.
	limits member.Limits
	// spent is set when the session's state is to end before its next statement.
	spent bool
	// nextModes are those of the next transaction.
	nextModes []string
	// calls counts those since the application took the session from its pool.
	calls int
	last  lastWrite
	// uncounted is set while no member knows the row count of the last statement.
	uncounted bool
}

// Call is one execution of a statement.
type Call struct {
	Text string
	Args []driver.NamedValue
	// Options is nil, or made by With.
	Options *Options
	// Prepared is set when the application has prepared the statement.
	Prepared bool
	// Member, if set, is the one to send Text to verbatim.
	Member string
	// OnReport, if set, is shown the statement's report each time that changes.
	OnReport func(*config.Report)
}

// Rows is a result. Close must be called.
type Rows interface {
	driver.RowsNextResultSet
	ColumnType(i int) ColumnType
}

// outcome is what a statement gave: rows, a result, or a script to run.
type outcome struct {
	rows   Rows
	result driver.Result
	script *script
}

// execution is one Call under way.
type execution struct {
	session   *Session
	statement *statement
	args      []any
	options   config.Options
	began     time.Time
	tracker   *tracker
	// wantRows tells Query from Exec.
	wantRows, prepared bool
	// arrays locates the elements of array arguments, once they are converted.
	arrays map[int]plan.Span
	// memory is nil until account opens it.
	memory *memory.Account
	clock  *statementClock
	// sent outlines what went to a member as a whole.
	sent *outline.Outline
	// autocommits is set while a lost reply from that member may hide a commit.
	autocommits *member.Member
}

// Query runs a statement for its rows.
func (s *Session) Query(ctx context.Context, c Call) (Rows, error) {
	ctx, recording := s.engine.trace(ctx, &c)
	return recording.until(s.query(ctx, c))
}

func (s *Session) query(ctx context.Context, c Call) (Rows, error) {
	ctx, st := s.startStep(ctx)
	out, err := s.runQueued(ctx, c, true)
	if err == nil && out.rows != nil {
		return &watchedRows{Rows: out.rows, session: s, step: st}, nil
	}
	if err := s.endStep(st, err); err != nil {
		return nil, err
	}
	return noRows(), nil
}

// watchedRows ends its statement with its first failure, or when it is closed.
type watchedRows struct {
	Rows
	session *Session
	step    *step
}

func (r *watchedRows) Next(dest []driver.Value) error { return r.watch(r.Rows.Next(dest)) }

func (r *watchedRows) NextResultSet() error { return r.watch(r.Rows.NextResultSet()) }

func (r *watchedRows) watch(err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // A wrapped one is a lost connection.
		return err
	}
	r.Rows.Close()
	return r.end(err)
}

func (r *watchedRows) Close() error { return r.end(r.Rows.Close()) }

func (r *watchedRows) end(err error) error {
	st := r.step
	r.step = nil
	return r.session.endStep(st, err)
}

// endStep takes a statement's error, and returns the one to report.
func (s *Session) endStep(st *step, err error) error {
	if err != nil {
		s.doubtLinks()
	}
	return s.engine.present(st.end(err))
}

func (e *Engine) present(err error) error {
	if _, final := errors.AsType[*finalError](err); final || err == nil {
		return err
	}
	return dialects.Present(e.dialect, coded(e.blameReadOnly(err)))
}

// Exec runs a statement for its effect.
func (s *Session) Exec(ctx context.Context, c Call) (driver.Result, error) {
	ctx, recording := s.engine.trace(ctx, &c)
	result, err := s.exec(ctx, c)
	recording.end(0, err)
	return result, err
}

func (s *Session) exec(ctx context.Context, c Call) (driver.Result, error) {
	stepCtx, st := s.startStep(ctx)
	out, err := s.runQueued(stepCtx, c, false)
	if err == nil && out.result == nil {
		var n int64
		if out.rows != nil {
			n, err = drain(out.rows)
		}
		out.result = driver.RowsAffected(n)
	}
	if err := s.endStep(st, err); err != nil {
		return nil, err
	}
	if out.script != nil {
		return s.runScript(ctx, c, out.script)
	}
	return out.result, nil
}

func (s *Session) run(ctx context.Context, c Call, wantRows bool) (out outcome, err error) {
	s.calls++
	x := &execution{session: s, began: time.Now(), tracker: newTracker(c.OnReport), wantRows: wantRows, prepared: c.Prepared}
	defer x.closeAccount(&out)
	if c.Member != "" {
		return x.conclude(x.addressed(ctx, c))
	}
	if x.statement, err = s.engine.statements.get(c.Text, s.engine.dialect); err != nil {
		return out, err
	}
	if x.args, err = x.statement.arguments(c.Args); err != nil {
		return out, err
	}
	x.options = x.statement.options
	if given := c.Options; given != nil {
		if given.err != nil {
			return out, given.err
		}
		x.options = x.options.Over(given.keys)
	}
	if x.statement.outline.Unsupported != "" {
		return out, errUnsupported(x.statement.outline.Unsupported)
	}
	if err := s.engine.admit(x.statement.outline, x.argumentText); err != nil {
		return out, err
	}
	return x.conclude(x.perform(x.startClock(ctx, x.statement.outline.Kind == outline.KindQuery)))
}

func (x *execution) perform(ctx context.Context) (out outcome, err error) {
	if parts := x.statement.outline.Parts(); parts != nil {
		return x.several(ctx, parts)
	}
	if out, err = x.dispatch(ctx); errors.Is(err, catalog.ErrUnknown) || errors.Is(err, plan.ErrNoIndex) {
		// Another process may just have defined what is missing.
		if changed, _ := x.session.engine.syncDefinitions(ctx); changed {
			return x.dispatch(ctx)
		}
	}
	return out, err
}

func (x *execution) dispatch(ctx context.Context) (outcome, error) {
	if x.statement.outline.Kind == outline.KindCommit {
		x.clock.stop() // No server times a commit.
	}
	if handled, err := x.session.control(ctx, x.statement.outline); handled {
		return outcome{}, err
	}
	if x.usesSnapshots() {
		if err := x.session.admitCopies(); err != nil {
			return outcome{}, err
		}
	}
	switch {
	case x.statement.outline.Explain:
		x.session.readVariables(ctx)
		return x.explain(ctx)
	case x.statement.outline.Kind == outline.KindMediator:
		return x.defineIfWritable(ctx)
	case x.usesSnapshots():
		x.session.uncounted = true
		rows, err := x.fromCopies(ctx)
		return outcome{rows: rows}, err
	case x.statement.options.Plan == config.PlanSnapshot && x.statement.outline.Kind != outline.KindQuery:
		return outcome{}, errors.New("snapshots only answer queries: leave out the USING clause")
	}
	out, err := x.inMembers(ctx)
	switch {
	case err != nil && x.session.admitCopies() == nil:
		return x.fallBack(ctx, err)
	case err == nil && x.session.tx == nil && len(x.statement.outline.Tables) > 0:
		x.session.nextModes = nil // The statement was the next transaction.
	}
	return out, err
}

func (x *execution) defineIfWritable(ctx context.Context) (outcome, error) {
	if x.session.readOnly() {
		return outcome{}, member.ReadOnly.New("cannot change join indexes, snapshots or views in a read-only transaction")
	}
	return x.define(ctx)
}

func (x *execution) inMembers(ctx context.Context) (outcome, error) {
	if x.statement.outline.OnlySets && len(x.statement.outline.Tables) == 0 && !x.statement.outline.Recalls() {
		if out, handled, err := x.set(ctx); handled {
			return out, err
		}
	}
	r, err := x.findRoute(ctx)
	if err == nil {
		r, err = x.followRecall(r)
	}
	if err == nil {
		err = x.admitGuarded(ctx, r)
	}
	if err == nil && !x.passes(r) {
		x.session.readVariables(ctx) // A plan's reads will have the connections.
	}
	switch {
	case err != nil:
		return outcome{}, err
	case x.session.uncounted && x.statement.outline.RecallsCount():
		return outcome{}, errUncounted
	case x.passes(r):
		x.session.uncounted = false
		return x.passAndNote(ctx, r)
	case x.statement.outline.Kind == outline.KindQuery:
		x.session.uncounted = true
		rows, err := x.planned(ctx, r)
		return outcome{rows: rows}, err
	case x.statement.outline.Kind == outline.KindCreateView || x.statement.outline.Kind == outline.KindDropView && r.member == nil:
		return x.defineIfWritable(ctx)
	case x.statement.outline.Kind == outline.KindWrite && x.session.tx == nil && x.session.readOnly():
		// The write's own transaction could be begun as READ WRITE.
		return outcome{}, member.ReadOnly.New("cannot write in a read-only transaction")
	}
	return x.write(ctx, r)
}

// settings returns the statement's keys over the defaults. A transaction or a
// connection with state uses no snapshot that the statement did not ask for.
func (x *execution) settings() config.Options {
	defaults := x.session.engine.defaults
	if x.session.stateful() {
		if defaults.Fallback = ""; defaults.Plan == config.PlanSnapshot {
			defaults.Plan = ""
		}
	}
	return x.options.Over(defaults)
}

func (s *Session) stateful() bool { return s.tx != nil || len(s.pinned) > 0 || len(s.log) > 0 }

func (x *execution) usesSnapshots() bool {
	return x.settings().Plan == config.PlanSnapshot && x.readsCopies()
}

func (s *Session) catalog() *catalog.Catalog {
	if s.private != nil {
		return s.private
	}
	return s.engine.catalog
}

// held returns the connection that the session holds to m, or nil.
func (s *Session) held(m *member.Member) member.Querier {
	if b := s.tx.branchOf(m); b != nil {
		return b.tx
	}
	if conn := s.pinned[m]; conn != nil {
		return conn
	}
	return nil
}

// via is how the session reads a member's catalog: through its own connection
// if that sees other tables, if its locks could block another, or if the pool
// may have no other.
func (s *Session) via(m *member.Member) member.Querier {
	if s.private != nil && s.binds(m) {
		return attached{s, m}
	}
	b := s.tx.branchOf(m)
	if q := s.held(m); q != nil && (s.private != nil || b != nil && b.touched || m.Bounded()) {
		return q
	}
	return m.Pooled()
}

func (s *Session) member(name string) (*member.Member, error) {
	if m := s.engine.catalog.Member(syntax.Ident{Text: name}); m != nil {
		return m, nil
	}
	return nil, fmt.Errorf("there is no member %q", name)
}
