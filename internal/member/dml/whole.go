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

// Spreader is a Writer that takes any number of rows in one statement. Its
// constraints are then checked, and its triggers fire, as for the application's own.
type Spreader interface {
	// Spread is an item of FROM with a column of text for each list of values,
	// and a last one that numbers the rows from 1.
	Spread(p *render.Params, columns []schema.Column, values [][]value.Value) (string, error)
}

// whole reports whether the rows are written in one statement.
func (w *TableWriter) whole(key []int, rows []Row) bool {
	return w.Table.Writing.Casts != nil && !slices.ContainsFunc(rows, func(row Row) bool { return !row.Has(key) })
}

const spread = "_mediator_rows"

// writeWhole updates columns of the rows or, without any, deletes the rows.
func (w *TableWriter) writeWhole(ctx context.Context, c ByKey, before, after []Row) (Written, error) {
	r := w.renderer()
	var (
		passed       []schema.Column
		values       [][]value.Value
		names, tests []string
	)
	pass := func(column int, rows []Row) string {
		list := make([]value.Value, len(rows))
		for i, row := range rows {
			list[i] = row[column].Value
			r.checkStorable(column, list[i])
		}
		name := fmt.Sprint("c", len(names))
		passed, values, names = append(passed, r.t.Columns[column]), append(values, list), append(names, name)
		return r.cast(column, spread+"."+name)
	}
	for _, column := range c.Key {
		_, ref, _ := r.Column(column)
		tests = append(tests, r.cast(column, ref)+r.t.Comparison(c.Key)[column]+" = "+pass(column, before))
	}
	head := "DELETE FROM " + w.target(r) + " USING "
	if len(c.Columns) > 0 {
		items := make([]string, len(c.Columns))
		for i, column := range c.Columns {
			items[i] = r.name(column) + " = "
			if after[0][column].Default || after[0][column].Copied {
				items[i] += r.assigned(column, after[0][column])
			} else {
				items[i] += pass(column, after)
			}
		}
		head = "UPDATE " + w.target(r) + render.Clause(" SET ", items) + " FROM "
	}
	from, err := w.Member.Server.(Spreader).Spread(&r.Params, passed, values)
	if err != nil {
		r.Fail(err)
	}
	sql := head + from + " " + spread + " (" + strings.Join(names, ", ") + ", n) WHERE " + strings.Join(tests, " AND ")
	if len(c.Back) == 0 {
		return w.send(ctx, r, sql, nil)
	}
	var numbers []int64
	stored, err := w.query(ctx, r, sql+render.Clause(" RETURNING ", append(r.reads(c.Back), spread+".n")), c.Back, &numbers)
	if err != nil {
		return Written{}, err
	}
	out := Written{Count: int64(len(stored)), Rows: make([]Row, len(before))}
	for i, row := range stored {
		out.Rows[numbers[i]-1] = row
	}
	return out, nil
}

func (r *statement) cast(column int, sql string) string {
	return "CAST(" + sql + " AS " + r.t.Writing.Casts[r.t.Columns[column].Name] + ")"
}
