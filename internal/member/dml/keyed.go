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

// This file finds and writes rows by a unique key. Keys are compared as the member's own index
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

func (s *statement) matchesKey(key []int, row Row) string {
	parts, as := make([]string, len(key)), s.t.Comparison(key)
	for i, c := range key {
		switch _, ref, _ := s.renderer.Column(c); {
		case isNull(s.t, c, row):
			parts[i] = ref + " IS NULL"
			if s.t.Columns[c].Type.Kind == value.Opaque {
				parts[i] = ref + " IS NOT DISTINCT FROM NULL" // A row of NULLs IS NULL too.
			}
		case row[c].Default:
			parts[i] = ref + as[c] + " = " + s.t.Writing.Defaults[s.t.Columns[c].Name]
		default:
			parts[i] = ref + as[c] + " = " + s.keyValue(c, row[c])
		}
	}
	return strings.Join(parts, " AND ")
}

// keyValue is like stored, for a comparison. There a strict MySQL rejects the text of a zero date.
func (s *statement) keyValue(column int, cell Cell) string {
	if s.rules.ZeroDates && cell.IsZeroDate() {
		return s.renderer.Dialect.Value(&s.renderer.Params, cell.Value)
	}
	return s.stored(column, cell)
}

func (s *statement) whereKeys(key []int, rows []Row) string {
	parts := make([]string, len(rows))
	if len(key) == 1 && len(rows) > 1 && !slices.ContainsFunc(rows, func(row Row) bool { return !row.Has(key) }) {
		for i, row := range rows {
			parts[i] = s.keyValue(key[0], row[key[0]])
		}
		_, ref, _ := s.renderer.Column(key[0])
		return " WHERE " + ref + s.t.Comparison(key)[key[0]] + " IN (" + strings.Join(parts, ", ") + ")"
	}
	for i, row := range rows {
		parts[i] = s.matchesKey(key, row)
	}
	return " WHERE " + strings.Join(parts, " OR ")
}

// choose writes a CASE that gives each of the rows a value of its own.
func (s *statement) choose(key []int, rows []Row, then func(i int) string, otherwise string) string {
	var b strings.Builder
	for i, row := range rows {
		b.WriteString(" WHEN " + s.matchesKey(key, row) + " THEN " + then(i))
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
		s, n := w.newStatement(), fitting(asked, KeyedRows)
		number := "0"
		if n > 1 {
			number = s.choose(key, asked[:n], strconv.Itoa, "")
		}
		sql := render.Clause("SELECT ", append(s.reads(columns), number)) + " FROM " + w.target(s) + s.whereKeys(key, asked[:n])
		if lock {
			sql += RulesOf(w.Member).Lock
		}
		var numbers []int64
		stored, err := w.query(ctx, s, sql, columns, &numbers)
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
		err = w.errRowLost()
	}
	return found, err
}

func (w *TableWriter) errRowLost() error {
	return w.Member.Wrap(fmt.Errorf("a row of %s cannot be found again by its key", w.Table.Name))
}

// ByKey is an update or, without Columns, a deletion of rows by their Key.
type ByKey struct {
	Key, Columns []int
	// OneByOne asks for a statement for each row.
	OneByOne bool
	// Back lists the columns to return, where ReturnsMatched is true. Written.Rows then has a place for
	// each row, which is nil if the write skipped that row.
	Back []int
}

// ReturnsMatched reports whether a write by key must return the rows that it matched, since a trigger, a
// rule or a policy may skip or change them.
func (w *TableWriter) ReturnsMatched() bool {
	return w.Table.Writing.Intercepted && RulesOf(w.Member).Returns
}

// WriteByKey gives the rows in before the values that after has, or deletes them. It counts the
// rows that it matched.
func (w *TableWriter) WriteByKey(ctx context.Context, by ByKey, before, after []Row) (all Written, _ error) {
	if slices.ContainsFunc(before, func(row Row) bool { return !Identifies(w.Table, by.Key, row) }) {
		return all, w.errRowLost()
	}
	if err := w.checkSpellings(ctx, by.Key, before); err != nil {
		return all, err
	}
	// An assignment may see those before it, so the key changes last.
	keyed := slices.DeleteFunc(slices.Clone(by.Columns), func(at int) bool { return !slices.Contains(by.Key, at) })
	by.Columns = append(slices.DeleteFunc(slices.Clone(by.Columns), func(at int) bool { return slices.Contains(by.Key, at) }), keyed...)
	write, whole, most := w.writeListed, w.inOneStatement(by.Key, before), len(before)
	switch {
	case by.OneByOne, len(keyed) > 1 && w.Member.SQL.Dialect.Rules().AssignsInTurn, len(by.Back) > 0 && !whole:
		most = 1
	case whole:
	case len(by.Columns) > 0:
		// Each value repeats its row's key.
		most = max(1, min(KeyedRows, maxCells/((len(by.Columns)+1)*(len(by.Key)+1))))
	case len(by.Key) > 1:
		most = KeyedRows
	}
	if whole {
		write = w.writeBulk
	}
	for len(before) > 0 {
		n := min(most, len(before))
		if !whole {
			n = min(fitting(before, most), fitting(after, most))
		}
		if other := slices.IndexFunc(after[:n], func(row Row) bool {
			return slices.ContainsFunc(by.Columns, func(at int) bool { return row[at].Default != after[0][at].Default })
		}); other > 0 {
			n = other
		}
		out, err := write(ctx, by, before[:n], after[:n])
		if err == nil {
			err = w.checkCount(by, &out, int64(n))
		}
		if err != nil {
			return Written{}, err
		}
		all.Add(out)
		before, after = before[n:], after[n:]
	}
	return all, nil
}

// checkCount makes sure that a statement for n rows has matched exactly those.
func (w *TableWriter) checkCount(by ByKey, out *Written, n int64) error {
	// A trigger may skip a row. But a low count may also mean that a key is stored in another form
	// than we write it in.
	doubtful := func(at int) bool {
		kind := w.Table.Columns[at].Type.Kind
		plain := w.Table.Writing.Casts != nil || kind == value.Text || kind == value.Bytes
		return kind != value.Int && (!plain || !w.Table.Writing.Intercepted)
	}
	switch {
	case out.Count > n:
		return w.Member.Wrap(fmt.Errorf("the key of %s does not tell its rows apart: its check is deferred, "+
			"or its index and its columns differ in collation", w.Table.Name))
	case len(by.Columns) > 0 && RulesOf(w.Member).CountsChanged:
		out.Changed, out.Count = out.Count, n
	case out.Count < n && slices.ContainsFunc(by.Key, doubtful):
		return w.errRowLost()
	}
	return nil
}

// writeListed sends a statement that lists the rows' keys. With Back it takes one row.
func (w *TableWriter) writeListed(ctx context.Context, by ByKey, before, after []Row) (Written, error) {
	s := w.newStatement()
	head := "DELETE FROM " + w.target(s)
	if len(by.Columns) > 0 {
		items := make([]string, len(by.Columns))
		for i, column := range by.Columns {
			items[i] = s.name(column) + " = " + w.assignment(s, by.Key, column, before, after)
		}
		head = s.verb(w.Member, "UPDATE") + " " + w.target(s) + render.Clause(" SET ", items)
	}
	out, err := w.send(ctx, s, head+s.whereKeys(by.Key, before), by.Back)
	if len(by.Back) > 0 && len(out.Rows) == 0 {
		out.Rows = []Row{nil}
	}
	return out, err
}

func (w *TableWriter) assignment(s *statement, key []int, c int, before, after []Row) string {
	if after[0][c].Copied || !slices.ContainsFunc(after, func(row Row) bool { return !value.Identical(row[c].Value, after[0][c].Value) }) {
		return s.assigned(c, after[0][c])
	}
	otherwise := ""
	if _, ref, _ := s.renderer.Column(c); RulesOf(w.Member).Infers {
		otherwise = " ELSE " + ref
	}
	return s.choose(key, before, func(i int) string { return s.stored(c, after[i][c]) }, otherwise)
}

// Sketch shows the form of a write's statements, without values. Unless insert is set, they update
// columns by key or, if there are no columns, delete by key.
func (w *TableWriter) Sketch(insert bool, columns, key []int) string {
	s := w.newStatement()
	list := func(columns []int, suffix, separator string) string {
		items := make([]string, len(columns))
		for i, c := range columns {
			items[i] = s.name(c) + suffix
		}
		return strings.Join(items, separator)
	}
	switch where := " WHERE " + list(key, " = ...", " AND "); {
	case insert:
		return "INSERT INTO " + s.table + " (" + list(columns, "", ", ") + ") VALUES ..."
	case len(columns) > 0:
		return "UPDATE " + s.table + " SET " + list(columns, " = ...", ", ") + where
	default:
		return "DELETE FROM " + s.table + where
	}
}

// Identifies reports whether the row's own values of a unique key tell it from all others.
func Identifies(t *schema.Table, key []int, row Row) bool {
	return row.Has(key) || t.NullsEqual(key) && !slices.ContainsFunc(key, func(c int) bool { return row[c].Default })
}
