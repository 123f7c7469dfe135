package write

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/conns"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/engine/run"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
)

// Session is what a write needs of the session in which it runs.
type Session struct {
	// Members lists all members, in the order in which connections are taken.
	Members  []*member.Member
	Conns    *conns.Set
	Settings Settings
}

// Settings is what a write needs of its session's settings. See settings.Manager.
type Settings interface {
	Concern(m *member.Member) bool
	Isolation(ctx context.Context, m *member.Member) (sql.IsolationLevel, error)
}

// Caller is the statement on whose behalf a Writer runs.
type Caller interface {
	// Connect returns where to write in m, and what to call afterwards.
	Connect(ctx context.Context, m *member.Member) (q member.Querier, done func(), err error)
	// MayCommit says that from now on a lost reply from m may hide a commit. With nil, it
	// says that none can.
	MayCommit(m *member.Member)
}

// Job is one run of a planned statement that writes.
type Job interface {
	// Run does the work. It returns the statement's rows if it has any and wantRows is set,
	// and a result otherwise.
	Run(ctx context.Context, session Session, caller Caller, wantRows bool) (result.Rows, driver.Result, error)
	// Explain describes the work. Values that rest on reads show as "...".
	Explain() (run.Lines, error)
}

// Writer is one run of a planned write.
type Writer struct {
	call  *run.Call
	query *run.Query
	job   *plan.Write
	table *dml.TableWriter
	// session and caller are set by Run.
	session Session
	caller  Caller
	tally   tally
	// changed is set if other parts of the statement write the same table.
	changed changedRows
	// underPolicy is set if it deletes rows that it may be unable to lock.
	underPolicy bool
}

// Plan binds c, a statement that is no query and that its route r does not pass through.
func Plan(ctx context.Context, runner *run.Runner, c *run.Call, r *route.Route) (Job, error) {
	if c.Outline.Kind != outline.KindWrite {
		return nil, explainRefusal(ctx, c.Outline, r, errors.New("only queries, INSERT, UPDATE, DELETE and MERGE can be planned"))
	}
	tree, err := c.Parse()
	if err != nil {
		return nil, explainRefusal(ctx, c.Outline, r, err)
	}
	w := &Writer{call: c}
	if w.query, err = runner.ForWrite(ctx, c); err != nil {
		return nil, err
	}
	planned, err := w.query.PlanWrite(ctx, tree)
	if err != nil {
		return nil, explainRefusal(ctx, c.Outline, r, err)
	}
	if len(planned.Parts) > 1 {
		return newChain(w, planned.Parts), nil
	}
	w.setJob(planned.Parts[0].Write)
	return w, nil
}

func (w *Writer) setJob(job *plan.Write) {
	w.job, w.underPolicy = job, w.underPolicy || deletesUnderPolicy(job)
	w.table = &dml.TableWriter{Member: job.Member, Table: job.Table, Env: w.query.Env(), Asked: w.call.Tracker.Asked}
	w.table.Cuts = w.mysql() && job.Member.Clock().Cuts
	w.table.Only = job.Insert != nil && job.Table.Writing.Parent
}

// explainRefusal adds to err why the statement was not left to a member.
func explainRefusal(ctx context.Context, o *outline.Outline, r *route.Route, err error) error {
	switch _, fromMember := errors.AsType[*member.Error](err); {
	case fromMember || ctx.Err() != nil:
	case len(r.Members) > 1:
		return fmt.Errorf("the statement names tables of %s and %s: %w", r.Members[0].Name, r.Members[1].Name, err)
	case r.Member != nil:
		return fmt.Errorf("member %s speaks %s, not %s: %w; driver.WithMember sends a statement in the member's own SQL",
			r.Member.Name, r.Member.Syntax, o.Dialect, err)
	case o.Kind != outline.KindWrite:
		return errors.New("mediator views and the mediator's own tables can only be queried")
	}
	return err
}

// begin reports the plan and takes the connections, until done is called.
func (w *Writer) begin(ctx context.Context, session Session, caller Caller) (done func(), _ error) {
	w.session, w.caller = session, caller
	w.call.Tracker.Planned(w.planName(), "")
	session.Conns.Uncounted = w.planName() != config.PlanPassthrough
	return w.connect(ctx)
}

// Run implements Job.
func (w *Writer) Run(ctx context.Context, session Session, caller Caller, wantRows bool) (result.Rows, driver.Result, error) {
	work, several, err := w.prepare()
	if err != nil {
		return nil, nil, err
	}
	done, err := w.begin(ctx, session, caller)
	if err != nil {
		return nil, nil, err
	}
	defer done()
	var returning *value.Batch
	all := func() (err error) {
		if err = work(ctx); err == nil {
			returning, err = w.returning()
		}
		return err
	}
	// What RETURNING computes may fail, and must then undo the write.
	if several || w.job.Volatile != nil || slices.ContainsFunc(w.job.Returning, (*expr.Expr).CanFail) {
		err = w.atomically(ctx, all)
	} else {
		err = all()
	}
	if err != nil {
		return nil, nil, err
	}
	if !wantRows || w.job.Returning == nil {
		return nil, w.result(), nil
	}
	rows, err := w.query.Deliver(w.job.Columns, exec.Batches(returning))
	return rows, nil, err
}

// mysql reports whether the application expects the write to behave as in MySQL.
func (w *Writer) mysql() bool { return w.call.Outline.Dialect == syntax.MySQL }

func (w *Writer) planName() string {
	if w.job.Source == nil && (w.job.Insert == nil || w.job.Insert.Conflict == nil) {
		return config.PlanPassthrough
	}
	return config.PlanLive
}

// prepare returns the work to do, and whether it may take several writes.
func (w *Writer) prepare() (work func(context.Context) error, several bool, err error) {
	switch job := w.job; {
	case job.Direct != nil:
		return w.direct, false, nil
	case job.Keyed != nil:
		return w.keyed, true, nil
	case job.Merge != nil:
		return w.mergeSource, true, nil
	case job.Source != nil:
		return w.insertSource, true, nil
	}
	rows, err := w.proposals(&value.Batch{N: 1})
	if err != nil {
		return nil, false, err
	}
	several = w.resolvesConflicts() || !w.table.InsertsAtOnce(w.insertion(), rows)
	return func(ctx context.Context) error { return w.insert(ctx, rows) }, several, nil
}

func (w *Writer) direct(ctx context.Context) error {
	send := func(edit *dml.Edit) error {
		out, err := w.table.Edit(ctx, edit, w.session.Conns.Tx != nil)
		w.tally.count = out.Count
		for _, row := range out.Rows {
			w.keep(row, nil)
		}
		return err
	}
	edit := w.job.Direct
	if !w.table.Counts(edit) {
		return send(edit)
	}
	if changing := w.table.Changing(edit); changing != nil {
		if err := send(changing); err != nil || w.tally.count > 0 {
			return err
		}
	}
	return w.inOneTransaction(ctx, func() error { return send(edit) })
}

// assign computes values from each row of b, and stores them in that row of rows.
func (w *Writer) assign(set plan.Assignments, b *value.Batch, rows []dml.Row) error {
	for i, e := range set.Values {
		at := set.Columns[i]
		if e == nil {
			for _, row := range rows {
				row[at] = dml.Cell{Default: true}
			}
			continue
		}
		column := w.job.Table.Columns[at]
		values, err := e.Eval(w.query.Env(), b)
		if err != nil {
			return fmt.Errorf("column %s: %w", column.Name, err)
		}
		from, copied := set.Copies[at]
		for n, row := range rows {
			row[at] = dml.Cell{Value: w.table.Fit(column, values.Get(n)), Copied: copied, From: int32(from)}
		}
	}
	return nil
}
