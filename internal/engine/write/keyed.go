package write

import (
	"context"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// edit is a locked row, what is to become of it, and the values that go with it.
type edit struct {
	before, after dml.Row
	extra         []value.Value
}

// alters reports whether one of the columns may get another value.
func (e edit) alters(columns []int) bool {
	return slices.ContainsFunc(columns, func(c int) bool {
		return e.after[c].Default || !value.Identical(e.before[c].Value, e.after[c].Value)
	})
}

// keyed reads and locks the rows to write, and then writes them by key.
func (w *Writer) keyed(ctx context.Context) error {
	edits, err := w.lockRows(ctx)
	if err != nil || len(edits) == 0 {
		return err
	}
	k, key := w.job.Keyed, w.job.Table.Key
	_, after := beforeAndAfter(edits)
	if k.Set.Columns == nil {
		w.tally.count, err = w.delete(ctx, edits, k.Ordered)
		return err
	}
	for from := 0; from < len(edits); from += value.BatchRows {
		var rows [][]value.Value
		for _, e := range edits[from:min(len(edits), from+value.BatchRows)] {
			rows = append(rows, append(e.before.Values(), e.extra...))
		}
		if err := w.assign(k.Set, w.batchOf(k.Extra, rows...), after[from:][:len(rows)]); err != nil {
			return err
		}
		if err := w.call.Account().Grow(rowsToWrite, textBytes(k.Set.Columns, k.Set.Values, after[from:][:len(rows)])); err != nil {
			return err
		}
	}
	w.tally.count, err = w.update(ctx, key, k.Set.Columns, edits, k.Ordered)
	return err
}

// delete deletes the rows, and counts them.
func (w *Writer) delete(ctx context.Context, edits []edit, ordered bool) (int64, error) {
	if err := w.claim(edits); err != nil {
		return 0, err
	}

	// Where a foreign key is checked row by row, the order decides.
	c := dml.ByKey{Key: w.job.Table.Key, OneByOne: ordered && dml.RulesOf(w.job.Member).ChecksEachRow}
	if w.table.ReturnsMatched() {
		c.Back = w.job.Back
	}
	gone, _ := beforeAndAfter(edits)
	out, err := w.table.WriteByKey(ctx, c, gone, gone)
	if err != nil {
		return 0, err
	}
	if len(c.Back) > 0 {
		gone = out.Rows
	}
	w.keepAll(gone, edits)
	return out.Count, nil
}

// keepAll notes the edits' stored rows for RETURNING. A row that was left alone is nil.
func (w *Writer) keepAll(stored []dml.Row, edits []edit) {
	for i, row := range stored {
		if row != nil {
			w.keep(row, edits[i].extra)
		}
	}
}

func deletesUnderPolicy(job *plan.Write) bool {
	return job.Keyed != nil && job.Keyed.Set.Columns == nil && job.Table.Writing.DeletePolicy
}

// keyedSource returns the plan that finds the rows. Under row policies it takes no locks,
// since a lock would hide the rows that may be deleted but not updated. A repeatable
// transaction then makes sure that they have not changed.
func (w *Writer) keyedSource(ctx context.Context) (*plan.Plan, error) {
	if !w.underPolicy {
		return w.job.Source, nil
	}
	m := w.job.Member
	if bound, err := w.table.UnderPolicies(ctx); err != nil || !bound {
		return w.job.Source, err
	}
	if w.session.Conns.Tx != nil {
		level, err := w.session.Settings.Isolation(ctx, m)
		if err != nil {
			return nil, err
		}
		if !m.Repeatable(level) {
			return nil, m.Wrap(fmt.Errorf("the policies of %s for DELETE and for UPDATE differ, so the rows to delete cannot be locked: "+
				"run the statement outside a transaction, or in one begun with sql.LevelRepeatableRead", w.job.Table.Name))
		}
	}
	source := *w.job.Source
	source.Reads = slices.Clone(source.Reads)
	for i, read := range source.Reads {
		if r, ok := read.(*plan.MemberRead); ok && r.Member == m && r.Locks {
			unlocked := *r
			unlocked.Query, unlocked.Locks = r.Query.Unlocked(), false
			source.Reads[i] = &unlocked
		}
	}
	return &source, nil
}

// lockRows runs the source. Of the matches that a join finds for a row, the
// first counts.
func (w *Writer) lockRows(ctx context.Context) (edits []edit, _ error) {
	source, err := w.keyedSource(ctx)
	if err != nil {
		return nil, err
	}
	it, err := w.openSource(ctx, source)
	if err != nil {
		return nil, err
	}
	found, err := exec.Collect(it, w.call.Account().For(rowsToWrite))
	if found == nil || err != nil {
		return nil, err
	}
	// Each row is kept before and after, with its key.
	if err := w.call.Account().Grow(rowsToWrite, found.N*(2*len(w.job.Table.Columns)+len(found.Cols)+2)*cellBytes); err != nil {
		return nil, err
	}
	k, t, seen := w.job.Keyed, w.job.Table, map[string]bool{}
	for i := range found.N {
		values, row := found.Row(i), make(dml.Row, len(t.Columns))
		for at, column := range k.Reads {
			row[column].Value = values[at]
		}
		// An outer join may have found no row of the target.
		missing := slices.ContainsFunc(t.Key, func(c int) bool { return t.Columns[c].NotNull && row[c].IsNull() })
		if id := row.Key(t.Key); !missing && !seen[id] {
			seen[id] = true
			edits = append(edits, edit{row, slices.Clone(row), values[len(k.Reads):]})
		}
	}
	return edits, nil
}

func beforeAndAfter(edits []edit) (before, after []dml.Row) {
	for _, e := range edits {
		before, after = append(before, e.before), append(after, e.after)
	}
	return before, after
}

// update writes columns of the rows, and counts as the application's dialect
// does: the rows matched or, in MySQL, those changed. With ordered, a row may take
// the unique value that one before it gave up.
func (w *Writer) update(ctx context.Context, key, columns []int, edits []edit, ordered bool) (int64, error) {
	if err := w.claim(edits); err != nil {
		return 0, err
	}
	m, told := w.job.Member, w.table.ReturnsMatched()
	countsItself := dml.RulesOf(m).CountsChanged && !m.Behavior.NoQuestions
	sent, c := edits, dml.ByKey{Key: key, Columns: columns}
	switch {
	case told && w.mysql():
		c.Back = union(w.job.Back, columns)
	case told:
		c.Back = w.job.Back
	case w.mysql() && !countsItself:
		sent = slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return !e.alters(columns) })
	}
	c.OneByOne = ordered && slices.ContainsFunc(w.job.Table.UniqueKeys(), func(k schema.UniqueKey) bool {
		return !k.Deferrable && slices.ContainsFunc(sent, func(e edit) bool { return e.alters(k.Columns) })
	})
	before, after := beforeAndAfter(sent)
	out, err := w.table.WriteByKey(ctx, c, before, after)
	if err != nil {
		return 0, err
	}
	count, stored := out.Count, out.Rows
	switch {
	case !w.mysql():
	case countsItself:
		count = out.Changed
	case told:
		count -= unchanged(before, stored, columns)
	case slices.ContainsFunc(after, func(row dml.Row) bool { return !row.StoredAsGiven(columns) }):
		if stored, err = w.table.Reread(ctx, key, after, columns); err != nil {
			return 0, err
		}
		count -= unchanged(before, stored, columns)
	}
	if w.job.Returning == nil {
		return count, nil
	}
	if !told {
		_, after = beforeAndAfter(edits)
		if stored, err = w.table.Reread(ctx, key, after, w.job.Back); err != nil {
			return 0, err
		}
	}
	w.keepAll(stored, edits)
	return count, nil
}

// unchanged counts the rows that were matched, but whose columns have kept their values.
func unchanged(before, stored []dml.Row, columns []int) (n int64) {
	for i, row := range stored {
		if row != nil && !(edit{before: before[i], after: row}).alters(columns) {
			n++
		}
	}
	return n
}
