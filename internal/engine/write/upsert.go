package write

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/plan"
)

// An upsert is not turned into the member's own, which would fire on other keys,
// compute in its own way and count otherwise. The member's unique indexes say
// whether a row conflicts; the row in its way is then locked, read, and written
// by key. The result is that of taking the rows one by one, which is how they
// are taken where a trigger has a say in what conflicts.

// upsert writes rows in runs: each run of rows that seem new, or that seem stored, together.
func (w *Writer) upsert(ctx context.Context, rows []dml.Row) error {
	if len(rows) == 1 {
		return w.upsertOne(ctx, rows[0])
	}
	if ok, err := w.tryInsert(ctx, rows); ok || err != nil {
		return err
	}
	if err := w.findTriggers(ctx); err != nil {
		return err
	}
	if w.mustPropose() {
		return w.upsertNew(ctx, rows, false)
	}
	key, stored, err := w.guessStored(ctx, rows)
	for at := 0; at < len(rows) && err == nil; {
		n := slices.Index(stored[at:], !stored[at])
		if n < 0 {
			n = len(rows) - at
		}
		if stored[at] {
			n, err = w.upsertStored(ctx, key, rows[at:at+n])
		} else {
			err = w.upsertNew(ctx, rows[at:at+n], n < len(rows))
		}
		at += n
	}
	return err
}

func (w *Writer) tryInsert(ctx context.Context, rows []dml.Row) (bool, error) {
	out, ok, err := w.table.TryInsert(ctx, w.insertion(), rows)
	if ok {
		w.noteInserted(rows, out)
	}
	return ok, err
}

// guessStored looks the rows up by the first key that any may repeat. It locks
// nothing, since MySQL would lock the gaps that the new rows are to fill.
func (w *Writer) guessStored(ctx context.Context, rows []dml.Row) (key []int, stored []bool, _ error) {
	stored = make([]bool, len(rows))
	for _, key := range w.job.Insert.Conflict.Keys {
		if slices.ContainsFunc(rows, func(row dml.Row) bool { return dml.MayRepeat(w.job.Table, key, row) }) {
			found, err := w.table.Find(ctx, key, rows, key, false)
			for i, row := range found {
				stored[i] = row != nil
			}
			return key, stored, err
		}
	}
	return nil, stored, nil
}

func (w *Writer) upsertNew(ctx context.Context, rows []dml.Row, together bool) error {
	if together && len(rows) > 1 {
		if ok, err := w.tryInsert(ctx, rows); ok || err != nil {
			return err
		}
	}
	for _, row := range rows {
		if err := w.upsertOne(ctx, row); err != nil {
			return err
		}
	}
	return nil
}

// upsertStored writes at least one of the rows, and returns how many.
func (w *Writer) upsertStored(ctx context.Context, key []int, rows []dml.Row) (int, error) {
	n, err := w.merge(ctx, key, rows)
	if n == 0 && err == nil {
		return 1, w.upsertOne(ctx, rows[0])
	}
	return n, err
}

func (w *Writer) upsertOne(ctx context.Context, row dml.Row) error {
	c, rows := w.job.Insert.Conflict, []dml.Row{row}
	// The row in the way may be deleted before it is locked.
	const attempts = 3
	for try := 0; try < attempts && !w.mustPropose(); try++ {
		if ok, err := w.tryInsert(ctx, rows); ok || err != nil {
			return err
		}
		if err := w.findTriggers(ctx); err != nil {
			return err
		}
		if w.mustPropose() {
			break
		}
		if done, err := w.mergeOne(ctx, row); done || err != nil {
			return err
		}
	}
	// A trigger, a default or a generated column may make its key another than we know.
	if len(c.Keys) > 0 && !w.job.Member.Behavior.NoQuestions {
		if done, err := w.propose(ctx, row); done || err != nil {
			return err
		}
	}
	// It repeats a key that the statement does not handle. The member names it.
	plain := w.insertion()
	plain.Guarded = false
	out, err := w.table.Insert(ctx, plain, rows)
	w.noteInserted(rows, out)
	return err
}

// findTriggers asks whether the table has triggers. They matter only after a conflict.
func (w *Writer) findTriggers(ctx context.Context) error {
	if w.tally.triggered != nil {
		return nil
	}
	found, err := w.table.BeforeInsert(ctx)
	w.tally.triggered = &found
	return err
}

// mustPropose reports whether each row must be shown to the member's triggers.
func (w *Writer) mustPropose() bool {
	triggered := w.job.Table.Writing.BeforeInsert || w.tally.triggered != nil && *w.tally.triggered
	return triggered && len(w.job.Insert.Conflict.Keys) > 0
}

// propose lets the member say whether the row conflicts, and with which values.
func (w *Writer) propose(ctx context.Context, row dml.Row) (done bool, _ error) {
	c := w.job.Insert.Conflict
	offer := dml.Offer{Keys: c.Keys, Assigned: c.Keys[0][0], Wanted: c.Proposed}
	if c.Set.Columns != nil {
		offer.Assigned = c.Set.Columns[0]
	}
	out, conflicting, err := w.table.Propose(ctx, w.insertion(), offer, row)
	switch {
	case err != nil:
		return false, err
	case conflicting != nil:
		return w.mergeOne(ctx, conflicting)
	case out.Count > 0:
		w.noteInserted([]dml.Row{row}, out)
	}
	return true, nil
}

// mergeOne resolves the conflict of a row, unless no stored row has one of its keys.
func (w *Writer) mergeOne(ctx context.Context, row dml.Row) (done bool, _ error) {
	c := w.job.Insert.Conflict
	if c.Any && c.Set.Columns == nil {
		return true, nil
	}
	for _, key := range c.Keys {
		if n, err := w.merge(ctx, key, []dml.Row{row}); n > 0 || err != nil {
			return n > 0, err
		}
	}
	return false, nil
}

// merge resolves the conflicts that the first rows have on key, and returns how many rows that was.
func (w *Writer) merge(ctx context.Context, key []int, rows []dml.Row) (n int, _ error) {
	c := w.job.Insert.Conflict
	// Where gaps are locked, only a locking read shows the latest rows.
	found, err := w.table.Find(ctx, key, rows, c.Reads, c.Set.Columns != nil || dml.RulesOf(w.job.Member).LocksGaps)
	if err != nil {
		return 0, err
	}
	var edits []edit
	for n < len(rows) && found[n] != nil {
		e, applies, err := w.resolve(found[n], rows[n])
		if err != nil {
			return 0, err
		}
		n++
		if !applies {
			continue
		}
		w.noteRow(e.after)
		// A new key may be what a later row conflicts with, or no longer does.
		edits = append(edits, e)
		if e.alters(key) {
			break
		}
	}
	if w.job.Table.Key != nil && !w.job.Table.Writing.Deferrable {
		key = w.job.Table.Key
	}
	count, err := w.update(ctx, key, c.Set.Columns, edits, true)
	w.tally.count += count
	if w.mysql() {
		w.tally.count += count // MySQL counts a changed row twice.
	}
	return n, err
}

// resolve computes what becomes of a stored row, and whether it is updated at all.
func (w *Writer) resolve(stored, proposed dml.Row) (e edit, applies bool, _ error) {
	c := w.job.Insert.Conflict
	if c.Set.Columns == nil {
		return e, false, nil
	}
	if key := w.onceOnlyKey(); key != nil && w.tally.seen[stored.Key(key)] {
		return e, false, errors.New("ON CONFLICT DO UPDATE command cannot affect row a second time: two of the rows have the same key")
	}
	for _, call := range c.Volatile {
		if err := w.checkKnown(call.AsExpr(), proposed); err != nil {
			return e, false, err
		}
	}
	both := w.batchOf(w.job.Table.Types(), append(stored.Values(), proposed.Values()...))
	both, err := w.withVolatile(c.Volatile, both, len(both.Cols))
	if err != nil {
		return e, false, err
	}
	if c.Where != nil {
		if err := w.checkKnown(c.Where, proposed); err != nil {
			return e, false, err
		}
		if kept, err := c.Where.Select(w.query.Env(), both); len(kept) == 0 || err != nil {
			return e, false, err
		}
	}
	set := plan.Assignments{Columns: c.Set.Columns, Values: slices.Clone(c.Set.Values), Copies: c.Set.Copies}
	for i, v := range set.Values {
		err := w.checkKnown(v, proposed)
		if err == nil {
			continue
		}
		if column := set.Columns[i]; column == w.job.Table.AutoColumn() || !copiesColumn(v, len(stored)+column) {
			return e, false, err
		}
		set.Values[i] = nil
	}
	e = edit{before: stored, after: slices.Clone(stored)}
	return e, true, w.assign(set, both, []dml.Row{e.after})
}

func copiesColumn(e *expr.Expr, column int) bool {
	for e.Op == expr.OpCast && e.Type.Kind == e.Args[0].Type.Kind {
		e = e.Args[0]
	}
	return e.Op == expr.OpColumn && e.Index == column
}

// checkKnown fails if e reads a value that the member would have given the proposed row.
func (w *Writer) checkKnown(e *expr.Expr, proposed dml.Row) error {
	t := w.job.Table
	for _, index := range e.Columns() {
		if index -= len(proposed); index < 0 || index >= len(proposed) || !proposed[index].Default {
			continue
		}
		name := t.Columns[index].Name
		if _, has := t.Writing.Defaults[name]; has || name == t.Writing.Auto {
			return fmt.Errorf("an upsert that computes with the default of column %s is not supported: give the column a value", name)
		}
	}
	return nil
}
