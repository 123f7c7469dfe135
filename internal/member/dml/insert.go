package dml

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/value"
)

// Insertion says how to insert rows.
type Insertion struct {
	// Columns lists the columns that may have a value, and Back the columns to read back.
	Columns, Back []int
	// WantsID asks for Written.ID even where that takes a RETURNING.
	WantsID bool
	// Guarded keeps out rows that repeat a unique key, as the member's Guard does.
	Guarded bool
	// Arbiter, if not nil, is the only key to guard. It applies where Rules.Skips is set.
	Arbiter []int
	// guard, if set, stands in for the member's.
	guard string
}

var errConflict = errors.New("a row repeats a unique key")

func (w *TableWriter) returns() bool { return RulesOf(w.Member).Returns || w.Table.Writing.Returns }

// generates reports whether the member generates the row's id.
func (w *TableWriter) generates(row Row) bool {
	auto := w.Table.AutoColumn()
	return auto >= 0 && row[auto].Default
}

// InsertsAtOnce reports whether Insert takes a single statement.
func (w *TableWriter) InsertsAtOnce(in Insertion, rows []Row) bool {
	return fitting(rows, len(rows)) == len(rows) && !w.rereads(in, rows)
}

// rereads reports whether the rows must be looked up once they are inserted.
func (w *TableWriter) rereads(in Insertion, rows []Row) bool {
	onlyID := len(rows) == 1 && w.generates(rows[0]) && slices.Equal(in.Back, []int{w.Table.AutoColumn()})
	return len(in.Back) > 0 && !w.returns() && !onlyID
}

// nextBatch returns how many of the rows the next statement takes. Generated ids are consecutive
// only in a statement that has no given ids.
func (w *TableWriter) nextBatch(in Insertion, rows []Row) int {
	rows = rows[:fitting(rows, len(rows))]
	if w.rereads(in, rows) {
		if n := slices.IndexFunc(rows, func(row Row) bool { return w.generates(row) != w.generates(rows[0]) }); n > 0 {
			return n
		}
	}
	return len(rows)
}

// Insert inserts rows, in order.
func (w *TableWriter) Insert(ctx context.Context, in Insertion, rows []Row) (all Written, err error) {
	for len(rows) > 0 {
		n := w.nextBatch(in, rows)
		out, err := w.insert(ctx, in, rows[:n])
		if err != nil {
			return all, err
		}
		all.Add(out)
		rows = rows[n:]
	}
	return all, nil
}

// TryInsert inserts all of the rows or, if one repeats a unique key, none.
func (w *TableWriter) TryInsert(ctx context.Context, in Insertion, rows []Row) (out Written, ok bool, err error) {
	in.Guarded = true
	skips := RulesOf(w.Member).Skips
	try := func() error {
		out, err = w.Insert(ctx, in, rows)
		switch {
		case err == nil && skips && out.Count < int64(len(rows)), err != nil && !skips && dialectOf(w.Member).Guarded(err):
			return errConflict
		case len(rows) > 1 && in.Arbiter != nil && skips && dialectOf(w.Member).Repeats(err):
			// The update of an earlier row may free what a later one repeats.
			return errConflict
		}
		return err
	}
	if len(rows) > 1 && (skips || w.nextBatch(in, rows) < len(rows)) {
		err = w.Savepoint(ctx, "insert", try)
	} else {
		err = try()
	}
	if errors.Is(err, errConflict) {
		return Written{}, false, nil
	}
	return out, err == nil, err
}

// InsertSQL returns the first statement that Insert sends.
func (w *TableWriter) InsertSQL(in Insertion, rows []Row) (string, error) {
	s, rows := w.newStatement(), rows[:w.nextBatch(in, rows)]
	text, _, err := w.finish(s, w.insertion(s, in, rows)+render.Clause(" RETURNING ", s.reads(w.returned(in, rows))))
	return text, err
}

// returned lists the columns of the statement's RETURNING.
func (w *TableWriter) returned(in Insertion, rows []Row) []int {
	if !w.returns() {
		return nil
	}
	auto, toldAnyway := w.Table.AutoColumn(), RulesOf(w.Member).Step != "" && len(in.Back) == 0
	if in.WantsID && !toldAnyway && slices.ContainsFunc(rows, w.generates) && !slices.Contains(in.Back, auto) {
		return append(slices.Clip(in.Back), auto)
	}
	return in.Back
}

func (w *TableWriter) insert(ctx context.Context, in Insertion, rows []Row) (Written, error) {
	s, returned := w.newStatement(), w.returned(in, rows)
	out, err := w.send(ctx, s, w.insertion(s, in, rows), returned)
	switch auto := w.Table.AutoColumn(); {
	case err != nil:
		return out, err
	case !slices.ContainsFunc(rows, w.generates):
		out.ID = 0
	case slices.Contains(returned, auto):
		out.ID, out.LastID = generated(rows, out.Rows, auto)
	}
	switch {
	case len(in.Back) == 0:
		out.Rows = nil
	case !w.returns():
		out.Rows, err = w.reread(ctx, in, rows, out.ID)
	}
	return out, err
}

// generated finds the first and the last stored id that was not given. Rows may
// have been skipped.
func generated(given, stored []Row, auto int) (first, last int64) {
	taken := map[int64]bool{}
	for _, row := range given {
		taken[row[auto].ID()] = true
	}
	for _, row := range stored {
		if id := row[auto].ID(); !taken[id] {
			first, last = cmp.Or(first, id), id
		}
	}
	return first, last
}

func (w *TableWriter) insertion(s *statement, in Insertion, rows []Row) string {
	sql := s.insertion(w.Member, in, rows, "INSERT")
	if !in.Guarded || in.guard != "" {
		return sql + in.guard
	}
	return sql + dialectOf(w.Member).Guard(s.name(given(in, rows)[0]), s.names(in.Arbiter))
}

// given lists the columns to name in the INSERT. It leaves out those that get DEFAULT in every row.
func given(in Insertion, rows []Row) []int {
	columns := slices.DeleteFunc(slices.Clone(in.Columns), func(c int) bool {
		return !slices.ContainsFunc(rows, func(row Row) bool { return !row[c].Default })
	})
	if len(columns) == 0 && (len(rows) > 1 || in.Guarded) {
		columns = []int{0}
	}
	return columns
}

func (s *statement) insertion(m *member.Member, in Insertion, rows []Row, verb string) string {
	columns, values := given(in, rows), s.renderer.Dialect.Rules().DefaultRow
	if len(columns) > 0 {
		tuples, items := make([]string, len(rows)), make([]string, len(columns))
		for n, row := range rows {
			for i, c := range columns {
				items[i] = s.stored(c, row[c])
			}
			tuples[n] = "(" + strings.Join(items, ", ") + ")"
		}
		for i, c := range columns {
			items[i] = s.name(c)
		}
		values = " (" + strings.Join(items, ", ") + ")" + render.Clause(" VALUES ", tuples)
	}
	// A hint must follow the first word.
	first, rest, _ := strings.Cut(verb, " ")
	return strings.TrimSpace(s.verb(m, first)+" "+rest) + " INTO " + s.table + values
}

// reread reads back the rows of one INSERT. first is the first id that it generated.
func (w *TableWriter) reread(ctx context.Context, in Insertion, rows []Row, first int64) ([]Row, error) {
	if !w.generates(rows[0]) {
		for _, index := range w.Table.Indexes {
			if index.Unique && !slices.ContainsFunc(rows, func(row Row) bool { return !row.Has(index.Columns) }) {
				return w.Reread(ctx, index.Columns, rows, in.Back)
			}
		}
		return nil, w.Member.Wrap(fmt.Errorf("the server has no RETURNING, and the new rows of %s cannot be found again "+
			"without an AUTO_INCREMENT column or the values of a unique key", w.Table.Name))
	}
	if first == 0 {
		return nil, w.errRowLost() // A trigger has set the ids.
	}
	steps := []int64{1}
	if len(rows) > 1 {
		if _, err := w.query(ctx, w.newStatement(), RulesOf(w.Member).Step, nil, &steps); err != nil {
			return nil, err
		}
	}
	auto, numbered := w.Table.AutoColumn(), make([]Row, len(rows))
	for i := range rows {
		id := first + int64(i)*steps[len(steps)-1]
		numbered[i] = make(Row, len(w.Table.Columns))
		numbered[i][auto].Value = value.OfInt(id)
		if w.Table.Columns[auto].Type.Unsigned {
			numbered[i][auto].Value = value.OfUnsigned(uint64(id))
		}
	}
	if !w.rereads(in, rows) {
		return numbered, nil
	}
	return w.Reread(ctx, []int{auto}, numbered, in.Back)
}
