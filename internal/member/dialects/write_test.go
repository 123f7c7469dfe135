package dialects_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

func (s site) writer(table *schema.Table) *dml.TableWriter {
	return &dml.TableWriter{Member: s.Member, Table: table, Env: &expr.Env{}, On: s.DB, Asked: func(*member.Member, int) {}}
}

func TestValuesReadBackAsWritten(t *testing.T) {
	eachServer(t, func(t *testing.T, s site, samples []sample) {
		s.createTypes(t)
		for i, sample := range samples {
			// SQLite makes a float of a long decimal, and cannot store an infinite one.
			if s.Syntax == syntax.SQLite && sample.declared == "decimal(10,2)" {
				continue
			}
			table := s.fill(t, fmt.Sprint("t", i), sample)
			before := s.readAll(t, table)
			rows := make([]dml.Row, before.N)
			for r := range rows {
				for _, v := range before.Row(r) {
					rows[r] = append(rows[r], dml.Cell{Value: v})
				}
			}
			w := s.writer(table)
			_, err := w.Edit(t.Context(), &dml.Edit{}, false)
			if err == nil {
				_, err = w.Insert(t.Context(), dml.Insertion{Columns: []int{0, 1, 2}}, rows)
			}
			if err != nil {
				t.Errorf("%s: %v", sample.declared, err)
			}
			if after := s.readAll(t, table); !slices.Equal(lines(after), lines(before)) {
				t.Errorf("%s:\ngot  %.500q\nwant %.500q", sample.declared, lines(after), lines(before))
			}
		}
	})
}

func TestUpdates(t *testing.T) {
	eachKind(t, func(t *testing.T, s site) {
		s.raw.Exec(t, "CREATE TABLE t (id int PRIMARY KEY, n int DEFAULT 5, name varchar(9))", "INSERT INTO t VALUES (1, 1, 'red'), (2, 2, 'RED')")
		table := s.describe(t, "t")
		c, one := columns(table, 0), expr.Const(value.OfInt(1), value.Int4Type)
		red := []*expr.Expr{expr.Compare(expr.OpEq, c[2], constant(value.OfText("red")))}
		next := node(expr.OpAdd, c[1].Type, c[1], one)
		want := []string{`"1" "2" "red"`, `"2" "2" "RED"`, `"3" "5" "NULL"`}
		if s.Syntax == syntax.SQLite {
			next = constant(value.OfInt(2))
		}
		w := s.writer(table)
		if _, err := w.Edit(t.Context(), &dml.Edit{Columns: []int{1}, Values: []*expr.Expr{next}, Where: red}, false); err != nil {
			t.Fatal(err)
		}
		row := dml.Row{{Value: value.OfInt(3)}, {Default: true}, {Default: true}}
		if _, err := w.Insert(t.Context(), dml.Insertion{Columns: []int{0, 1}}, []dml.Row{row}); err != nil {
			t.Fatal(err)
		}
		unfit := expr.Compare(expr.OpEq, node(expr.OpCast, value.TextType, c[0]), c[2])
		if _, err := w.Edit(t.Context(), &dml.Edit{Where: []*expr.Expr{expr.And(red[0], unfit)}}, false); err == nil || !strings.Contains(err.Error(), "CAST(id") {
			t.Errorf("a superset was taken for a condition: %v", err)
		}
		if got := lines(s.readAll(t, table)); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		err := dml.CheckEdit(s.Member, table, &dml.Edit{Columns: []int{0, 1}, Values: []*expr.Expr{c[1], c[0]}})
		if (err != nil) != (s.Syntax == syntax.MySQL) {
			t.Errorf("a swap: %v", err)
		}
	})
}
