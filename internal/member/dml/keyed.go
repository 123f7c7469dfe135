package dml

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// Here rows are named by a unique key, and compared as the member's own index
// compares them: under its collation, not ours.

// MayRepeat reports whether the row has, or gets by default, a key that can be looked up.
func MayRepeat(t *schema.Table, key []int, row Row) bool {
	return !slices.ContainsFunc(key, func(c int) bool {
		if isNull(t, c, row) {
			return !t.NullsEqual(key)
		}
		return row[c].Default && t.Writing.Defaults[t.Columns[c].Name] == ""
	})
}

// isNull reports whether the row has NULL in a column, or gets it for want of a default.
func isNull(t *schema.Table, c int, row Row) bool {
	if !row[c].Default {
		return row[c].IsNull()
	}
	_, has := t.Writing.Defaults[t.Columns[c].Name]
	return !has && c != t.AutoColumn()
}

func (r *statement) is(key []int, row Row) string {
	parts, as := make([]string, len(key)), r.t.Comparison(key)
	for i, c := range key {
		switch _, ref, _ := r.Column(c); {
		case isNull(r.t, c, row):
			parts[i] = ref + " IS NULL"
			if r.t.Columns[c].Type.Kind == value.Opaque {
				parts[i] = ref + " IS NOT DISTINCT FROM NULL" // A row of NULLs IS NULL too.
			}
		case row[c].Default:
			parts[i] = ref + as[c] + " = " + r.t.Writing.Defaults[r.t.Columns[c].Name]
		default:
			parts[i] = ref + as[c] + " = " + r.keyValue(c, row[c])
		}
	}
	return strings.Join(parts, " AND ")
}

// keyValue is stored for a comparison, in which a strict MySQL rejects a zero date's text.
func (r *statement) keyValue(column int, cell Cell) string {
	if r.zeroDates && cell.IsZeroDate() {
		return r.Dialect.Value(&r.Params, cell.Value)
	}
	return r.stored(column, cell)
}

func (r *statement) among(key []int, rows []Row) string {
	parts := make([]string, len(rows))
	if len(key) == 1 && len(rows) > 1 && !slices.ContainsFunc(rows, func(row Row) bool { return !row.Has(key) }) {
		for i, row := range rows {
			parts[i] = r.keyValue(key[0], row[key[0]])
		}
		_, ref, _ := r.Column(key[0])
		return " WHERE " + ref + r.t.Comparison(key)[key[0]] + " IN (" + strings.Join(parts, ", ") + ")"
	}
	for i, row := range rows {
		parts[i] = r.is(key, row)
	}
	return " WHERE " + strings.Join(parts, " OR ")
}

// choose gives each of the rows a value of its own.
func (r *statement) choose(key []int, rows []Row, then func(i int) string, otherwise string) string {
	var b strings.Builder
	for i, row := range rows {
		b.WriteString(" WHEN " + r.is(key, row) + " THEN " + then(i))
	}
	return "CASE" + b.String() + otherwise + " END"
}

// Find reads, for each of the rows, the stored one with its key, or nil. Of rows
// with equal keys it may answer only the first.
func (w *TableWriter) Find(ctx context.Context, key []int, rows []Row, columns []int, lock bool) ([]Row, error) {
	var asked []Row
	var places []int
	for i, row := range rows {
		if MayRepeat(w.Table, key, row) {
			asked, places = append(asked, row), append(places, i)
		}
	}
	found := make([]Row, len(rows))
	for len(asked) > 0 {
		r, n := w.renderer(), Fitting(asked, KeyedRows)
		number := "0"
		if n > 1 {
			number = r.choose(key, asked[:n], strconv.Itoa, "")
		}
		sql := render.Clause("SELECT ", append(r.reads(columns), number)) + " FROM " + w.target(r) + r.among(key, asked[:n])
		if lock {
			sql += RulesOf(w.Member).Lock
		}
		var numbers []int64
		stored, err := w.query(ctx, r, sql, columns, &numbers)
		if err != nil {
			return nil, err
		}
		for i, row := range stored {
			found[places[numbers[i]]] = row
		}
		asked, places = asked[n:], places[n:]
	}
	return found, nil
}

// Reread is Find for rows that the transaction has written, which must be there.
func (w *TableWriter) Reread(ctx context.Context, key []int, rows []Row, columns []int) ([]Row, error) {
	// Only a locking read is sure to show a row that an update left as it was.
	found, err := w.Find(ctx, key, rows, columns, RulesOf(w.Member).LocksGaps)
	if err == nil && slices.ContainsFunc(found, func(row Row) bool { return row == nil }) {
		err = w.lost()
	}
	return found, err
}

func (w *TableWriter) lost() error {
	return w.Member.Wrap(fmt.Errorf("a row of %s cannot be found again by its key", w.Table.Name))
}

// ByKey is an update or, without Columns, a deletion of rows by their Key.
type ByKey struct {
	Key, Columns []int
	// OneByOne asks for a statement for each row.
	OneByOne bool
	// Back, on a table that TellsMet, lists the columns to return. Written.Rows
	// then has a place for each row, which is nil if the row was spared.
	Back []int
}

// TellsMet reports whether a write by key must be asked which rows it met, and what
// became of them.
func (w *TableWriter) TellsMet() bool {
	return w.Table.Writing.Intercepted && RulesOf(w.Member).Returns
}

// WriteByKey gives the rows in before the values that after has, or deletes them. It
// counts the rows that it met.
func (w *TableWriter) WriteByKey(ctx context.Context, c ByKey, before, after []Row) (all Written, _ error) {
	if slices.ContainsFunc(before, func(row Row) bool { return !Identifies(w.Table, c.Key, row) }) {
		return all, w.lost()
	}
	if err := w.checkSpellings(ctx, c.Key, before); err != nil {
		return all, err
	}
	// An assignment may see those before it, so the key changes last.
	keyed := slices.DeleteFunc(slices.Clone(c.Columns), func(at int) bool { return !slices.Contains(c.Key, at) })
	c.Columns = append(slices.DeleteFunc(slices.Clone(c.Columns), func(at int) bool { return slices.Contains(c.Key, at) }), keyed...)
	write, whole, most := w.writeListed, w.whole(c.Key, before), len(before)
	switch {
	case c.OneByOne, len(keyed) > 1 && w.Member.SQL.Dialect.Rules().AssignsInTurn, len(c.Back) > 0 && !whole:
		most = 1
	case whole:
	case len(c.Columns) > 0:
		// Each value repeats its row's key.
		most = max(1, min(KeyedRows, maxCells/((len(c.Columns)+1)*(len(c.Key)+1))))
	case len(c.Key) > 1:
		most = KeyedRows
	}
	if whole {
		write = w.writeWhole
	}
	for len(before) > 0 {
		n := min(most, len(before))
		if !whole {
			n = min(Fitting(before, most), Fitting(after, most))
		}
		if other := slices.IndexFunc(after[:n], func(row Row) bool {
			return slices.ContainsFunc(c.Columns, func(at int) bool { return row[at].Default != after[0][at].Default })
		}); other > 0 {
			n = other
		}
		out, err := write(ctx, c, before[:n], after[:n])
		if err == nil {
			err = w.checkCount(c, &out, int64(n))
		}
		if err != nil {
			return Written{}, err
		}
		all.Add(out)
		before, after = before[n:], after[n:]
	}
	return all, nil
}

// checkCount makes sure that a statement for n rows has met those.
func (w *TableWriter) checkCount(c ByKey, out *Written, n int64) error {
	// A trigger may spare a row. But a key may also be stored in another form than we write it in.
	doubtful := func(at int) bool {
		kind := w.Table.Columns[at].Type.Kind
		plain := w.Table.Writing.Casts != nil || kind == value.Text || kind == value.Bytes
		return kind != value.Int && (!plain || !w.Table.Writing.Intercepted)
	}
	switch {
	case out.Count > n:
		return w.Member.Wrap(fmt.Errorf("the key of %s does not tell its rows apart: its check is deferred, "+
			"or its index and its columns differ in collation", w.Table.Name))
	case len(c.Columns) > 0 && RulesOf(w.Member).CountsChanged:
		out.Changed, out.Count = out.Count, n
	case out.Count < n && slices.ContainsFunc(c.Key, doubtful):
		return w.lost()
	}
	return nil
}

// writeListed sends a statement that lists the rows' keys. With Back it takes one row.
func (w *TableWriter) writeListed(ctx context.Context, c ByKey, before, after []Row) (Written, error) {
	r := w.renderer()
	head := "DELETE FROM " + w.target(r)
	if len(c.Columns) > 0 {
		items := make([]string, len(c.Columns))
		for i, column := range c.Columns {
			items[i] = r.name(column) + " = " + w.assignment(r, c.Key, column, before, after)
		}
		head = r.verb(w.Member, "UPDATE") + " " + w.target(r) + render.Clause(" SET ", items)
	}
	out, err := w.send(ctx, r, head+r.among(c.Key, before), c.Back)
	if len(c.Back) > 0 && len(out.Rows) == 0 {
		out.Rows = []Row{nil}
	}
	return out, err
}

func (w *TableWriter) assignment(r *statement, key []int, c int, before, after []Row) string {
	if after[0][c].Copied || !slices.ContainsFunc(after, func(row Row) bool { return !value.Identical(row[c].Value, after[0][c].Value) }) {
		return r.assigned(c, after[0][c])
	}
	otherwise := ""
	if _, ref, _ := r.Column(c); RulesOf(w.Member).Infers {
		otherwise = " ELSE " + ref
	}
	return r.choose(key, before, func(i int) string { return r.stored(c, after[i][c]) }, otherwise)
}

// Sketch shows the form of the statements that insert columns, or that update
// them or, without any, delete by key.
func (w *TableWriter) Sketch(insert bool, columns, key []int) string {
	r := w.renderer()
	list := func(columns []int, suffix, separator string) string {
		items := make([]string, len(columns))
		for i, c := range columns {
			items[i] = r.name(c) + suffix
		}
		return strings.Join(items, separator)
	}
	switch where := " WHERE " + list(key, " = ...", " AND "); {
	case insert:
		return "INSERT INTO " + r.table + " (" + list(columns, "", ", ") + ") VALUES ..."
	case len(columns) > 0:
		return "UPDATE " + r.table + " SET " + list(columns, " = ...", ", ") + where
	default:
		return "DELETE FROM " + r.table + where
	}
}

// Identifies reports whether the row's own values of a unique key tell it from all others.
func Identifies(t *schema.Table, key []int, row Row) bool {
	return row.Has(key) || t.NullsEqual(key) && !slices.ContainsFunc(key, func(c int) bool { return row[c].Default })
}
