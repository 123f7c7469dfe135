package engine

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
)

// writer is one run of a planned write.
type writer struct {
	query *query
	job   *plan.Write
	table *dml.TableWriter
	tally tally
}

// tally is what a write has done so far.
type tally struct {
	count int64
	// returned holds the stored rows for RETURNING, each with the values that go with it.
	returned [][]value.Value
	// inserted has the ids that the member generated, and proposed counts the
	// rows offered to it, of which numbered had no id.
	inserted           dml.Written
	proposed, numbered int64
	// lastID is the id of the last row written or met.
	lastID int64
	// triggered is whether a trigger may change a new row or keep it out, once that is known.
	triggered *bool
	// seen holds the keys of the rows that an upsert has written.
	seen map[string]bool
	// chargedRows and chargedKeys count those of returned and seen that are charged.
	chargedRows, chargedKeys int
}

// write runs a statement that neither passes through nor is a query.
func (x *execution) write(ctx context.Context, r *route) (outcome, error) {
	w, err := x.newWriter(ctx, r)
	if err != nil {
		return outcome{}, err
	}
	work, several, err := w.prepare()
	if err != nil {
		return outcome{}, err
	}
	x.tracker.planned(w.planName(), "")
	x.session.uncounted = w.planName() != config.PlanPassthrough
	done, err := w.connect(ctx)
	if err != nil {
		return outcome{}, err
	}
	defer done()
	var answer *value.Batch
	all := func() (err error) {
		if err = work(ctx); err == nil {
			answer, err = w.answer()
		}
		return err
	}
	// What RETURNING computes may fail, and must then undo the write.
	if several || slices.ContainsFunc(w.job.Returning, (*expr.Expr).CanFail) {
		err = w.atomically(ctx, all)
	} else {
		err = all()
	}
	if err != nil {
		return outcome{}, err
	}
	if !x.wantRows || w.job.Returning == nil {
		return outcome{result: w.result()}, nil
	}
	rows, err := w.query.deliver(w.job.Columns, exec.Batches(answer))
	return outcome{rows: rows}, err
}

func (x *execution) newWriter(ctx context.Context, r *route) (*writer, error) {
	if x.statement.outline.Kind != outline.KindWrite {
		return nil, x.refusal(ctx, r, errors.New("only queries, INSERT, UPDATE and DELETE can be planned"))
	}
	tree, err := x.parse()
	if err != nil {
		return nil, x.refusal(ctx, r, err)
	}
	w := &writer{query: &query{execution: x, choice: config.PlanLive}}
	if w.query.env, w.query.types, err = x.environment(); err != nil {
		return nil, err
	}
	w.query.useZone(ctx)
	w.job, err = withCatalog(ctx, x, func(req plan.Request) (*plan.Write, error) {
		req.Args, req.Probe = w.query.types, w.query.probe(ctx)
		return x.bindWrite(ctx, req, tree)
	})
	if err != nil {
		return nil, x.refusal(ctx, r, err)
	}
	w.table = &dml.TableWriter{Member: w.job.Member, Table: w.job.Table, Env: w.query.env, Asked: x.tracker.Asked}
	w.table.Cuts = w.mysql() && w.job.Member.Clock().Cuts
	w.table.Only = w.job.Insert != nil && w.job.Table.Writing.Parent
	return w, nil
}

// refusal adds to err why the statement was not left to a member.
func (x *execution) refusal(ctx context.Context, r *route, err error) error {
	switch _, named := errors.AsType[*member.Error](err); {
	case named || ctx.Err() != nil:
	case len(r.members) > 1:
		return fmt.Errorf("the statement names tables of %s and %s: %w", r.members[0].Name, r.members[1].Name, err)
	case r.member != nil:
		return fmt.Errorf("member %s speaks %s, not %s: %w; driver.WithMember sends a statement in the member's own SQL",
			r.member.Name, r.member.Syntax, x.statement.outline.Dialect, err)
	case x.statement.outline.Kind != outline.KindWrite:
		return errors.New("mediator views and the mediator's own tables can only be queried")
	}
	return err
}

func (w *writer) mysql() bool { return w.query.execution.statement.outline.Dialect == syntax.MySQL }

func (w *writer) planName() string {
	if w.job.Source == nil && (w.job.Insert == nil || w.job.Insert.Conflict == nil) {
		return config.PlanPassthrough
	}
	return config.PlanLive
}

// prepare returns the work to do, and whether it may take several writes.
func (w *writer) prepare() (work func(context.Context) error, several bool, err error) {
	switch job := w.job; {
	case job.Direct != nil:
		return w.direct, false, nil
	case job.Keyed != nil:
		return w.keyed, true, nil
	case job.Source != nil:
		return w.insertSource, true, nil
	}
	rows, err := w.proposals(&value.Batch{N: 1})
	if err != nil {
		return nil, false, err
	}
	several = w.merges() || !w.table.InsertsAtOnce(w.insertion(), rows)
	return func(ctx context.Context) error { return w.insert(ctx, rows) }, several, nil
}

func (w *writer) direct(ctx context.Context) error {
	send := func(edit *dml.Edit) error {
		out, err := w.table.Edit(ctx, edit, w.query.execution.session.tx != nil)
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

// keep notes a stored row for RETURNING.
func (w *writer) keep(row dml.Row, extra []value.Value) {
	if w.job.Returning != nil {
		w.tally.returned = append(w.tally.returned, append(row.Values(), extra...))
	}
}

// batchOf holds stored rows, each followed by values of the types in extra.
func (w *writer) batchOf(extra []value.Type, rows ...[]value.Value) *value.Batch {
	b := value.NewBatch(append(w.job.Table.Types(), extra...), len(rows))
	for _, row := range rows {
		b.AppendRow(row)
	}
	return b
}

// answer computes RETURNING. It is nil without rows.
func (w *writer) answer() (_ *value.Batch, err error) {
	if len(w.tally.returned) == 0 {
		return nil, nil
	}
	var extra []value.Type
	if k := w.job.Keyed; k != nil {
		extra = k.Extra
	}
	stored := w.batchOf(extra, w.tally.returned...)
	out := &value.Batch{N: stored.N, Cols: make([]*value.Vector, len(w.job.Returning))}
	for i := 0; i < len(out.Cols) && err == nil; i++ {
		out.Cols[i], err = w.job.Returning[i].Eval(w.query.env, stored)
	}
	return out, err
}

// assign computes values from each row of b, and stores them in that row of rows.
func (w *writer) assign(set plan.Assignments, b *value.Batch, rows []dml.Row) error {
	for i, e := range set.Values {
		at := set.Columns[i]
		if e == nil {
			for _, row := range rows {
				row[at] = dml.Cell{Default: true}
			}
			continue
		}
		column := w.job.Table.Columns[at]
		values, err := e.Eval(w.query.env, b)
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

// writeResult is the driver.Result of a planned write.
type writeResult struct {
	count, id int64
	idErr     error
}

func (r writeResult) RowsAffected() (int64, error) { return r.count, nil }

func (r writeResult) LastInsertId() (int64, error) { return r.id, r.idErr }

func (w *writer) result() driver.Result {
	ids, r := w.tally.inserted, writeResult{count: w.tally.count, id: w.tally.inserted.ID}
	switch {
	case !w.mysql() && r.id == 0:
		return driver.RowsAffected(w.tally.count)
	case !w.mysql():
	case w.job.Table.View && w.job.Insert != nil:
		r.idErr = fmt.Errorf("the id of a row inserted through view %s is not known: ask for it with RETURNING", w.job.Table.Name)
	case w.job.Source == nil && w.tally.numbered == w.tally.proposed && ids.Count == w.tally.proposed && ids.LastID != 0 && ids.LastID-ids.ID+1 != ids.Count:
		// MySQL's callers count on from the first id.
		r.id, r.idErr = 0, fmt.Errorf("member %s gave the %d rows ids from %d to %d, which do not follow one another: ask for them with RETURNING",
			w.job.Member.Name, ids.Count, ids.ID, ids.LastID)
	case w.tally.count > 0 || w.job.Insert != nil && w.job.Insert.Conflict != nil && w.job.Insert.Conflict.TellsID:
		r.id = cmp.Or(r.id, w.tally.lastID)
	}
	return r
}
