package write

import (
	"context"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/value"
)

// proposals computes the rows to insert for each row of source.
func (w *Writer) proposals(source *value.Batch) ([]dml.Row, error) {
	in, blank := w.job.Insert, w.blankRow()
	charge := w.call.Account().For(rowsToWrite)
	defer charge.Release()
	if err := charge.Grow(len(in.Rows) * source.N * len(blank) * cellBytes); err != nil {
		return nil, err
	}
	rows := make([]dml.Row, len(in.Rows)*source.N)
	for i := range rows {
		rows[i] = slices.Clone(blank)
	}
	for i, values := range in.Rows {
		part := rows[i*source.N:][:source.N]
		err := w.assign(plan.Assignments{Columns: in.Columns, Values: values}, source, part)
		if err == nil {
			err = charge.Grow(textBytes(in.Columns, values, part))
		}
		if err != nil {
			return nil, err
		}
	}
	return rows, w.checkIDs(rows)
}

// blankRow returns a row of defaults.
func (w *Writer) blankRow() dml.Row {
	return slices.Repeat(dml.Row{{Default: true}}, len(w.job.Table.Columns))
}

// checkIDs settles what the ids of new rows mean. MySQL numbers a row whose id is NULL or 0,
// and PostgreSQL neither.
func (w *Writer) checkIDs(rows []dml.Row) error {
	t := w.job.Table
	for i, auto := 0, t.AutoColumn(); auto >= 0 && i < len(rows); i++ {
		switch id := &rows[i][auto]; {
		case id.Default:
		case w.mysql() && (id.IsNull() || id.IsZero()):
			*id = dml.Cell{Default: true}
		case id.IsNull() && t.Columns[auto].NotNull:
			return member.NullValue.New(fmt.Sprintf("null value in column %q of %s violates its not-null constraint", t.Writing.Auto, t.Name))
		}
	}
	return nil
}

// resolvesConflicts reports whether conflicts are resolved here. A member that can skip
// conflicting rows by itself is left to do so.
func (w *Writer) resolvesConflicts() bool {
	c := w.job.Insert.Conflict
	return c != nil && (!c.Any && w.job.Member.Behavior.NoQuestions || c.Set.Columns != nil || !dml.RulesOf(w.job.Member).Skips)
}

func (w *Writer) insertion() dml.Insertion {
	in := w.job.Insert
	out := dml.Insertion{Columns: in.Columns, Back: w.job.Back, WantsID: w.mysql(), Guarded: in.Conflict != nil}
	if c := in.Conflict; c != nil && !c.Any && !w.job.Member.Behavior.NoQuestions {
		out.Arbiter = c.Keys[0]
	}
	if w.keysComeBack() {
		out.Back = union(out.Back, w.onceOnlyKey())
	}
	return out
}

// keysComeBack reports whether an upsert learns from the member under which keys its rows went in.
func (w *Writer) keysComeBack() bool {
	return w.onceOnlyKey() != nil && w.job.Table.Writing.BeforeInsert && dml.RulesOf(w.job.Member).Returns
}

func union(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (w *Writer) insertSource(ctx context.Context) error {
	it, err := w.openSource(ctx, w.job.Source)
	if err != nil {
		return err
	}
	defer it.Close()
	for {
		b, err := it.Next()
		if b == nil || err != nil {
			return err
		}
		rows, err := w.proposals(b)
		if err == nil {
			err = w.insert(ctx, rows)
		}
		if err == nil {
			err = w.chargeTally()
		}
		if err != nil {
			return err
		}
	}
}

func (w *Writer) insert(ctx context.Context, rows []dml.Row) error {
	w.tally.proposed += int64(len(rows))
	if !w.resolvesConflicts() {
		out, err := w.table.Insert(ctx, w.insertion(), rows)
		w.noteInserted(rows, out)
		return err
	}
	for chunk := range slices.Chunk(rows, dml.KeyedRows) {
		if err := w.upsert(ctx, chunk); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) noteInserted(rows []dml.Row, out dml.Written) {
	for _, row := range out.Rows {
		w.keep(row, nil)
	}
	if w.keysComeBack() {
		rows = out.Rows
	}
	w.tally.count += out.Count
	out.Rows = nil
	w.tally.inserted.Add(out)
	for _, row := range rows {
		if auto := w.job.Table.AutoColumn(); auto >= 0 && row[auto].Default {
			w.tally.numbered++
		}
		w.noteRow(row)
	}
}

// noteRow remembers a row that has been inserted, or met in a conflict.
func (w *Writer) noteRow(row dml.Row) {
	if auto := w.job.Table.AutoColumn(); auto >= 0 {
		w.tally.lastID = row[auto].ID()
	}
	if key := w.onceOnlyKey(); key != nil && dml.Identifies(w.job.Table, key, row) {
		if w.tally.seen == nil {
			w.tally.seen = map[string]bool{}
		}
		w.tally.seen[row.Key(key)] = true
	}
}

// onceOnlyKey returns the key by which PostgreSQL lets an upsert write a row only once, or nil.
func (w *Writer) onceOnlyKey() []int {
	if c := w.job.Insert.Conflict; c != nil && c.Set.Columns != nil && !w.mysql() {
		return c.Keys[0]
	}
	return nil
}
