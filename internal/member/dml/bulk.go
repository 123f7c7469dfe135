package dml

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// BulkWriter is a member.Server that can update or delete any number of rows in one statement.
// Constraints are then checked, and triggers fire, as they would for the application's own
// statement.
type BulkWriter interface {
	// RowSource writes an item of FROM. It has a column of text for each list of values, and a last
	// column that numbers the rows from 1.
	RowSource(p *render.Params, columns []schema.Column, values [][]value.Value) (string, error)
}

// inOneStatement reports whether the rows must be, and can be, written in one statement.
func (w *TableWriter) inOneStatement(key []int, rows []Row) bool {
	return w.Table.Writing.Casts != nil && !slices.ContainsFunc(rows, func(row Row) bool { return !row.Has(key) })
}

const bulkAlias = "_mediator_rows"

// writeBulk updates columns of the rows or, without any columns, deletes the rows.
func (w *TableWriter) writeBulk(ctx context.Context, by ByKey, before, after []Row) (Written, error) {
	s := w.newStatement()
	var (
		passed       []schema.Column
		values       [][]value.Value
		names, tests []string
	)
	pass := func(column int, rows []Row) string {
		list := make([]value.Value, len(rows))
		for i, row := range rows {
			list[i] = row[column].Value
			s.checkStorable(column, list[i])
		}
		name := fmt.Sprint("c", len(names))
		passed, values, names = append(passed, s.t.Columns[column]), append(values, list), append(names, name)
		return s.cast(column, bulkAlias+"."+name)
	}
	for _, column := range by.Key {
		_, ref, _ := s.renderer.Column(column)
		tests = append(tests, s.cast(column, ref)+s.t.Comparison(by.Key)[column]+" = "+pass(column, before))
	}
	head := "DELETE FROM " + w.target(s) + " USING "
	if len(by.Columns) > 0 {
		items := make([]string, len(by.Columns))
		for i, column := range by.Columns {
			items[i] = s.name(column) + " = "
			if after[0][column].Default || after[0][column].Copied {
				items[i] += s.assigned(column, after[0][column])
			} else {
				items[i] += pass(column, after)
			}
		}
		head = "UPDATE " + w.target(s) + render.Clause(" SET ", items) + " FROM "
	}
	from, err := w.Member.Server.(BulkWriter).RowSource(&s.renderer.Params, passed, values)
	if err != nil {
		s.renderer.Fail(err)
	}
	sql := head + from + " " + bulkAlias + " (" + strings.Join(names, ", ") + ", n) WHERE " + strings.Join(tests, " AND ")
	if len(by.Back) == 0 {
		return w.send(ctx, s, sql, nil)
	}
	var numbers []int64
	stored, err := w.query(ctx, s, sql+render.Clause(" RETURNING ", append(s.reads(by.Back), bulkAlias+".n")), by.Back, &numbers)
	if err != nil {
		return Written{}, err
	}
	out := Written{Count: int64(len(stored)), Rows: make([]Row, len(before))}
	for i, row := range stored {
		out.Rows[numbers[i]-1] = row
	}
	return out, nil
}

func (s *statement) cast(column int, sql string) string {
	return "CAST(" + sql + " AS " + s.t.Writing.Casts[s.t.Columns[column].Name] + ")"
}
