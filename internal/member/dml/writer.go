package dml

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"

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
	// Cuts is set when the application expects the digits that a time's column lacks to be dropped.
	Cuts bool
	// Asked is told of each statement, and of the rows that it returned.
	Asked func(m *member.Member, rows int)

	// faithful lists the key columns whose values were found to survive Unicode.
	faithful []int
}

// Written is what a write did.
type Written struct {
	Count int64
	// Changed is the count of a member that CountsChanged, after an update by key.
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

// statement writes one statement on one table.
type statement struct {
	*render.Renderer
	t     *schema.Table
	table string
	rules Rules
	// zeroDates is set when the member has MySQL's.
	zeroDates bool
	cuts      bool
	// zero is set once 0 is stored in the Auto column.
	zero bool
}

func newStatement(m *member.Member, t *schema.Table, env *expr.Env) *statement {
	r := m.SQL.Renderer([]render.From{{Table: t}}, env)
	r.Qualifier = r.Dialect.Quote(t.Name)
	return &statement{Renderer: r, t: t, table: r.TableName(t), rules: RulesOf(m), zeroDates: RulesOf(m).ZeroDates}
}

func (w *TableWriter) renderer() *statement {
	r := newStatement(w.Member, w.Table, w.Env)
	r.cuts = w.Cuts
	return r
}

func (r *statement) name(column int) string { return r.Dialect.Quote(r.t.Columns[column].Name) }

func (r *statement) names(columns []int) (names []string) {
	for _, c := range columns {
		names = append(names, r.name(c))
	}
	return names
}

// target names the table where its stored rows are meant.
func (w *TableWriter) target(r *statement) string {
	if w.Only {
		return "ONLY " + r.table
	}
	return r.table
}

// verb starts a statement whose values have been written.
func (r *statement) verb(m *member.Member, verb string) string {
	if r.t.Writing.Lax || r.zero {
		return dialectOf(m).Strict(verb)
	}
	return verb
}

func (r *statement) stored(column int, cell Cell) string {
	c := r.t.Columns[column]
	switch fallback, has := r.t.Writing.Defaults[c.Name]; {
	case cell.Default && c.Name == r.t.Writing.Auto && r.rules.NumbersNull:
		return "NULL"
	case cell.Default && r.Dialect.Rules().Defaults:
		return "DEFAULT"
	case cell.Default && has && fallback == "":
		r.Fail(fmt.Errorf("DEFAULT as a value of %s is not supported", c.Name))
	case cell.Default && has:
		return fallback
	case cell.Default || cell.IsNull():
		return "NULL"
	}
	r.zero = r.zero || c.Name == r.t.Writing.Auto && cell.IsZero()
	r.checkStorable(column, cell.Value)
	sql, err := r.Dialect.Store(&r.Params, c, cell.Value)
	if err != nil {
		r.Fail(fmt.Errorf("column %s: %w", c.Name, err))
	}
	return sql
}

func (r *statement) checkStorable(column int, v value.Value) {
	if !r.zeroDates && v.IsZeroDate() {
		r.Fail(fmt.Errorf("column %s: only MySQL can store the date %s", r.t.Columns[column].Name, v.ZeroDateString()))
	}
}

// assigned is stored for an UPDATE.
func (r *statement) assigned(column int, cell Cell) string {
	if !cell.Copied {
		return r.stored(column, cell)
	}
	_, ref, _ := r.Column(int(cell.From))
	return ref
}

// reads is the list that selects or returns some columns.
func (r *statement) reads(columns []int) []string {
	list := make([]string, len(columns))
	for i, index := range columns {
		c, ref, _ := r.Column(index)
		list[i] = r.Dialect.Read(c, ref)
	}
	return list
}

// finish gives the statement's text and arguments.
func (w *TableWriter) finish(r *statement, marked string) (string, []any, error) {
	text, err := r.Finish(marked)
	return text.SQL, text.Args, w.Member.Wrap(err)
}

func (w *TableWriter) exec(ctx context.Context, r *statement, marked string) (sql.Result, error) {
	text, args, err := w.finish(r, marked)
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
func (w *TableWriter) send(ctx context.Context, r *statement, marked string, back []int) (out Written, err error) {
	if len(back) > 0 {
		out.Rows, err = w.query(ctx, r, marked+render.Clause(" RETURNING ", r.reads(back)), back)
		out.Count = int64(len(out.Rows))
		return out, err
	}
	result, err := w.exec(ctx, r, marked)
	if err != nil {
		return out, err
	}
	// Some drivers never know an id.
	out.ID, _ = result.LastInsertId()
	out.Count, err = result.RowsAffected()
	return out, w.Member.Wrap(err)
}

// query reads rows that have the given columns. A last column of numbers, if
// the statement has one, is added to numbers.
func (w *TableWriter) query(ctx context.Context, r *statement, marked string, columns []int, numbers ...*[]int64) (all []Row, err error) {
	text, args, err := w.finish(r, marked)
	if err != nil {
		return nil, err
	}
	span := w.Member.Trace(ctx, text)
	defer func() { w.Asked(w.Member, len(all)); span.End(len(all), err) }()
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
		_, err := w.exec(ctx, w.renderer(), verb+" _mediator_"+name)
		return err
	}
	if err := run(ctx, "SAVEPOINT"); err != nil {
		return err
	}
	done := false
	defer func() {
		// If these fail after the work did, the member has ended the transaction.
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

// Reserve takes the lock of a member that has one for all writes. Reading first
// and asking for it later would fail instead of waiting.
func (w *TableWriter) Reserve(ctx context.Context) error {
	if RulesOf(w.Member).Lock != "" || w.Member.Behavior.NoOwnTransactions {
		return nil
	}
	r := w.renderer()
	_, err := w.exec(ctx, r, "DELETE FROM "+r.table+" WHERE "+render.Never)
	return err
}

const (
	// maxCells stays within every member's limit on arguments, and maxBytes within
	// a packet of 4 MB.
	maxCells, maxBytes = 30000, 1 << 20
	// KeyedRows bounds the rows of a statement that tests each against a list of keys.
	KeyedRows = 250
)

// Fitting is how many of the rows, at least one and at most most, one statement takes.
func Fitting(rows []Row, most int) int {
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
