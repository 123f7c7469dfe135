package dml

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// TableWriter writes one table for one statement of the application.
type TableWriter struct {
	Member *member.Member
	Table  *schema.Table
	Env    *expr.Env
	// On is the connection; a method that sends several statements needs a
	// transaction.
	On member.Querier
	// Only leaves out the rows of tables that inherit from Table.
	Only bool
	// Cuts is set when the application expects a time to be truncated, not rounded, to its column's
	// digits.
	Cuts bool
	// Asked is called for each statement, with the number of rows that it returned.
	Asked func(m *member.Member, rows int)

	// checkedKeys lists the key columns whose values were found to survive Unicode.
	checkedKeys []int
}

// Written is what a write did.
type Written struct {
	Count int64
	// Changed is the member's own count after an update by key, where Rules.CountsChanged is set.
	Changed int64
	// Rows holds the rows as they are stored, if any column was asked for.
	Rows []Row
	// ID is the first id that the member generated, or 0. LastID is the last, if
	// the member told it.
	ID, LastID int64
}

// Add appends what a later statement did.
func (w *Written) Add(next Written) {
	w.Count, w.Rows = w.Count+next.Count, append(w.Rows, next.Rows...)
	w.Changed += next.Changed
	w.ID, w.LastID = cmp.Or(w.ID, next.ID), cmp.Or(next.LastID, w.LastID)
}

// Fit rounds a time to the column's digits or, with Cuts, drops the others.
func (w *TableWriter) Fit(c schema.Column, v value.Value) value.Value { return fitTime(c, v, w.Cuts) }

func fitTime(c schema.Column, v value.Value, cuts bool) value.Value {
	switch {
	case c.Tick <= 1 || v.IsNull() || v.IsZeroDate() || v.Kind == value.Date || v.IsInfinite():
		return v
	case cuts && v.Kind == value.Time:
		v.Int -= v.Int % c.Tick // A negative one is cut towards zero.
		return v
	case !cuts:
		v.Int += c.Tick / 2
	}
	v.Int -= (v.Int%c.Tick + c.Tick) % c.Tick
	return v
}

// target names the table for a statement that finds stored rows.
func (w *TableWriter) target(s *statement) string {
	if w.Only {
		return "ONLY " + s.table
	}
	return s.table
}

// finish gives the statement's text and arguments.
func (w *TableWriter) finish(s *statement, marked string) (string, []any, error) {
	text, err := s.renderer.Finish(marked)
	return text.SQL, text.Args, w.Member.Wrap(err)
}

func (w *TableWriter) exec(ctx context.Context, s *statement, marked string) (sql.Result, error) {
	text, args, err := w.finish(s, marked)
	if err != nil {
		return nil, err
	}
	w.Asked(w.Member, 0)
	span := w.Member.Trace(ctx, text)
	result, err := w.On.ExecContext(ctx, text, args...)
	span.End(0, err)
	return result, w.Member.Wrap(err)
}

// send runs a write, which returns the columns in back if there are any. ID is
// whatever the driver tells.
func (w *TableWriter) send(ctx context.Context, s *statement, marked string, back []int) (out Written, err error) {
	if len(back) > 0 {
		out.Rows, err = w.query(ctx, s, marked+render.Clause(" RETURNING ", s.reads(back)), back)
		out.Count = int64(len(out.Rows))
		return out, err
	}
	result, err := w.exec(ctx, s, marked)
	if err != nil {
		return out, err
	}
	// Some drivers never know an id.
	out.ID, _ = result.LastInsertId()
	out.Count, err = result.RowsAffected()
	return out, w.Member.Wrap(err)
}

// query reads rows that have the given columns. If numbers is given, the statement has a last
// column of integers, which is appended to it.
func (w *TableWriter) query(ctx context.Context, s *statement, marked string, columns []int, numbers ...*[]int64) (all []Row, err error) {
	text, args, err := w.finish(s, marked)
	if err != nil {
		return nil, err
	}
	span := w.Member.Trace(ctx, text)
	defer func() {
		w.Asked(w.Member, len(all))
		span.End(len(all), err)
	}()
	rows, err := w.On.QueryContext(ctx, text, args...)
	if err != nil {
		return nil, w.Member.Wrap(err)
	}
	defer rows.Close()
	types := make([]value.Type, len(columns))
	for i, index := range columns {
		types[i] = w.Table.Columns[index].Type
	}
	vectors, targets := w.Member.ScanInto(types)
	var number int64
	if len(numbers) > 0 {
		targets = append(targets, &number)
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, w.Member.Wrap(err)
		}
		for _, list := range numbers {
			*list = append(*list, number)
		}
		if len(columns) == 0 {
			continue
		}
		row := make(Row, len(w.Table.Columns))
		for i, index := range columns {
			row[index].Value = vectors[i].Get(len(all))
		}
		all = append(all, row)
	}
	return all, w.Member.Wrap(rows.Err())
}

// Savepoint runs work, and undoes it if it fails.
func (w *TableWriter) Savepoint(ctx context.Context, name string, work func() error) (err error) {
	if w.Member.Behavior.NoOwnTransactions {
		return work()
	}
	run := func(ctx context.Context, verb string) error {
		_, err := w.exec(ctx, w.newStatement(), verb+" _mediator_"+name)
		return err
	}
	if err := run(ctx, "SAVEPOINT"); err != nil {
		return err
	}
	done := false
	defer func() {
		// If the work failed and these statements fail too, the member has ended the transaction.
		ctx := context.WithoutCancel(ctx)
		if !done {
			if failure := run(ctx, "ROLLBACK TO SAVEPOINT"); failure != nil {
				if errors.Is(err, errConflict) {
					err = failure
				}
				return
			}
		}
		if failure := run(ctx, "RELEASE SAVEPOINT"); done {
			err = failure
		}
	}()
	err = work()
	done = err == nil
	return err
}

// Reserve takes the write lock of a member that has one lock for all writes. If we read first and
// asked for the lock later, that would fail instead of waiting.
func (w *TableWriter) Reserve(ctx context.Context) error {
	if RulesOf(w.Member).Lock != "" || w.Member.Behavior.NoOwnTransactions {
		return nil
	}
	s := w.newStatement()
	_, err := w.exec(ctx, s, "DELETE FROM "+s.table+" WHERE "+render.Never)
	return err
}

const (
	// maxCells stays within every member's limit on arguments, and maxBytes within
	// a packet of 4 MB.
	maxCells, maxBytes = 30000, 1 << 20
	// KeyedRows bounds the rows of a statement that tests each against a list of keys.
	KeyedRows = 250
)

// fitting returns how many of the rows one statement takes: at least one, and no more than most.
func fitting(rows []Row, most int) int {
	bytes := 0
	for n, row := range rows {
		for _, c := range row {
			bytes += 16 + len(c.Str)
		}
		if n > 0 && (n == most || bytes > maxBytes || (n+1)*len(row) > maxCells) {
			return n
		}
	}
	return len(rows)
}

// Defer puts off the checks of deferrable constraints until the transaction ends.
func (w *TableWriter) Defer(ctx context.Context) error {
	_, err := w.exec(ctx, w.newStatement(), RulesOf(w.Member).Defer)
	return err
}

// UnderPolicies reports whether row-level security applies to the session's use of the table.
func (w *TableWriter) UnderPolicies(ctx context.Context) (bool, error) {
	s := w.newStatement()
	var active []int64
	query := fmt.Sprintf(RulesOf(w.Member).UnderPolicies, s.renderer.Params.Add(s.table))
	_, err := w.query(ctx, s, query, nil, &active)
	return slices.Contains(active, 1), err
}
