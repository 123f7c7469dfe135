package write

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"unsafe"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/value"
)

const (
	cellBytes = int(unsafe.Sizeof(dml.Cell{}))
	// rowsToWrite names the charge in the error of a write that runs out of memory.
	rowsToWrite = "the rows of a write"
)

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

// keep notes a stored row for RETURNING.
func (w *Writer) keep(row dml.Row, extra []value.Value) {
	if w.job.Returning != nil {
		w.tally.returned = append(w.tally.returned, append(row.Values(), extra...))
	}
}

// batchOf holds stored rows, each followed by values of the types in extra.
func (w *Writer) batchOf(extra []value.Type, rows ...[]value.Value) *value.Batch {
	b := value.NewBatch(append(w.job.Table.Types(), extra...), len(rows))
	for _, row := range rows {
		b.AppendRow(row)
	}
	return b
}

// returning computes RETURNING. It is nil without rows.
func (w *Writer) returning() (*value.Batch, error) {
	if len(w.tally.returned) == 0 {
		return nil, nil
	}
	var extra []value.Type
	if k := w.job.Keyed; k != nil {
		extra = k.Extra
	}
	stored, err := w.withVolatile(w.job.Volatile, w.batchOf(extra, w.tally.returned...), len(w.job.Table.Columns))
	if err != nil {
		return nil, err
	}
	return w.evalAll(w.job.Returning, stored)
}

// writeResult is the driver.Result of a planned write.
type writeResult struct {
	count, id int64
	idErr     error
}

func (r writeResult) RowsAffected() (int64, error) { return r.count, nil }

func (r writeResult) LastInsertId() (int64, error) { return r.id, r.idErr }

func (w *Writer) result() driver.Result {
	t, ids := &w.tally, w.tally.inserted
	r := writeResult{count: t.count, id: ids.ID}
	switch {
	case !w.mysql() && r.id == 0:
		return driver.RowsAffected(w.tally.count)
	case !w.mysql():
	case w.job.Table.View && w.job.Insert != nil:
		r.idErr = fmt.Errorf("the id of a row inserted through view %s is not known: ask for it with RETURNING", w.job.Table.Name)
	case w.job.Source == nil && t.numbered == t.proposed && ids.Count == t.proposed && ids.LastID != 0 && ids.LastID-ids.ID+1 != ids.Count:
		// MySQL's callers count on from the first id.
		r.id, r.idErr = 0, fmt.Errorf("member %s gave the %d rows ids from %d to %d, which do not follow one another: ask for them with RETURNING",
			w.job.Member.Name, ids.Count, ids.ID, ids.LastID)
	case w.tally.count > 0 || w.job.Insert != nil && w.job.Insert.Conflict != nil && w.job.Insert.Conflict.TellsID:
		r.id = cmp.Or(r.id, w.tally.lastID)
	}
	return r
}

// textBytes counts the bytes of text that values have computed in the given columns of rows.
func textBytes(columns []int, values []*expr.Expr, rows []dml.Row) (bytes int) {
	for i, e := range values {
		for r := 0; e != nil && e.MakesText() && r < len(rows); r++ {
			bytes += len(rows[r][columns[i]].Str)
		}
	}
	return bytes
}

// chargeTally charges what an insert has kept since the last call.
func (w *Writer) chargeTally() error {
	const keyBytes = 80
	bytes := keyBytes * (len(w.tally.seen) - w.tally.chargedKeys)
	for _, row := range w.tally.returned[w.tally.chargedRows:] {
		bytes += value.RowBytes(row)
	}
	w.tally.chargedRows, w.tally.chargedKeys = len(w.tally.returned), len(w.tally.seen)
	return w.call.Account().Grow(rowsToWrite, bytes)
}
