package write

import (
	"context"
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// merger collects what a MERGE does to each row.
type merger struct {
	*Writer
	// edits has the stored rows of each clause, and affected their keys.
	edits    [][]edit
	affected map[string]bool
	// added has the new rows of all clauses, in the order of the source.
	added []dml.Row
}

// mergeSource runs a MERGE. It decides on all rows before it writes one.
func (w *Writer) mergeSource(ctx context.Context) error {
	it, err := w.openSource(ctx, w.job.Source)
	if err != nil {
		return err
	}
	defer it.Close()
	m := &merger{Writer: w, edits: make([][]edit, len(w.job.Merge.Clauses)), affected: map[string]bool{}}
	for {
		b, err := it.Next()
		if err != nil {
			return err
		}
		if b == nil {
			return m.write(ctx)
		}
		if err := m.add(b); err != nil {
			return err
		}
	}
}

// add decides on a batch of the source's rows.
func (m *merger) add(b *value.Batch) error {
	clauses := m.job.Merge.Clauses
	chosen := make([][]int32, len(clauses))
	rows := make([][]dml.Row, len(clauses))
	for i := range b.N {
		at := b.Cols[0].Get(i)
		if at.IsNull() || clauses[at.Int].Action == syntax.MergeNothing {
			continue
		}
		row, err := m.addRow(int(at.Int), b, i)
		if err != nil {
			return err
		}
		chosen[at.Int], rows[at.Int] = append(chosen[at.Int], int32(i)), append(rows[at.Int], row)
	}

	for at, c := range clauses {
		if chosen[at] == nil {
			continue
		}
		if err := m.assign(c.Set, b.Gather(chosen[at]), rows[at]); err != nil {
			return err
		}
		// A stored row is kept before and after, with its key.
		bytes := len(rows[at]) * (2*len(m.job.Table.Columns) + 2) * cellBytes
		for _, row := range rows[at] {
			for _, cell := range row {
				bytes += len(cell.Str)
			}
		}
		if err := m.call.Account().Grow(rowsToWrite, bytes); err != nil {
			return err
		}
	}
	return nil
}

// addRow notes that a clause takes the i-th row of b. It returns the row to assign to.
func (m *merger) addRow(clause int, b *value.Batch, i int) (dml.Row, error) {
	if m.job.Merge.Clauses[clause].Action == syntax.MergeInsert {
		row := m.blankRow()
		m.added = append(m.added, row)
		return row, nil
	}
	stored := make(dml.Row, len(m.job.Table.Columns))
	for at, column := range m.job.Merge.Key {
		stored[column].Value = b.Cols[1+at].Get(i)
	}
	id := stored.Key(m.job.Merge.Key)
	if m.affected[id] {
		return nil, errors.New("MERGE command cannot affect row a second time: several rows of the source match one row of the target")
	}
	m.affected[id] = true
	e := edit{before: stored, after: slices.Clone(stored)}
	m.edits[clause] = append(m.edits[clause], e)
	return e.after, nil
}

func (m *merger) write(ctx context.Context) error {
	order, err := m.order(ctx)
	if err != nil {
		return err
	}
	for _, action := range order {
		for at, c := range m.job.Merge.Clauses {
			if c.Action != action || m.edits[at] == nil {
				continue
			}
			var count int64
			var err error
			if action == syntax.MergeDelete {
				count, err = m.delete(ctx, m.edits[at], false)
			} else {
				count, err = m.update(ctx, m.job.Table.Key, c.Set.Columns, m.edits[at], false)
			}
			if err != nil {
				return err
			}
			m.tally.count += count
		}
	}

	if err := m.checkIDs(m.added); err != nil {
		return err
	}
	out, err := m.table.Insert(ctx, dml.Insertion{Columns: m.job.Merge.Columns(syntax.MergeInsert)}, m.added)
	m.tally.count += out.Count
	return err
}

// order says which stored rows to write first. An update may move a row away from one that
// is to be deleted, or may need the unique value of such a row. If both may be so, it goes
// first: a duplicate key is an error, while a cascade would take the row unnoticed.
func (m *merger) order(ctx context.Context) ([]syntax.MergeAction, error) {
	updated := m.job.Merge.Columns(syntax.MergeUpdate)
	isUpdated := func(k schema.UniqueKey) bool {
		return slices.ContainsFunc(k.Columns, func(c int) bool { return slices.Contains(updated, c) })
	}
	if m.job.Deletes() && slices.ContainsFunc(m.job.Table.UniqueKeys(), isUpdated) {
		if loops, err := m.cascadesToItself(ctx); err != nil || !loops {
			return []syntax.MergeAction{syntax.MergeDelete, syntax.MergeUpdate}, err
		}
	}
	return []syntax.MergeAction{syntax.MergeUpdate, syntax.MergeDelete}, nil
}

// cascadesToItself reports whether a delete from the table may change other rows of it.
func (m *merger) cascadesToItself(ctx context.Context) (bool, error) {
	reached := []schema.TableName{m.job.Table.TableName}
	for i := 0; i < len(reached); i++ {
		ties, err := m.table.Ties(ctx, reached[i])
		if err != nil {
			return false, err
		}
		for _, r := range ties.Referrers {
			switch {
			case !r.Acts:
			case m.job.Table.Is(r.Table):
				return true, nil
			case !slices.Contains(reached, r.Table):
				reached = append(reached, r.Table)
			}
		}
	}
	return false, nil
}
