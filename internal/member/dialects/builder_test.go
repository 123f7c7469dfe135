package dialects_test

import (
	"slices"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// The conditions that applications write every day push down in either dialect,
// with whatever casts and collations the dialect adds.
func TestEverydayConditionsPushDown(t *testing.T) {
	eachKind(t, func(t *testing.T, s site) {
		table := s.many(t, 100)
		from, c, all := []render.From{{Table: table}}, columns(table, 0), s.readAll(t, table)
		cases := []struct {
			column int
			op     string
			arg    any
		}{
			{0, "=", int64(7)}, {0, "=", "7"}, {0, "<", 7.0}, {0, "IN", int64(7)}, {2, "=", "k7"}, {2, ">=", "K7"}, {2, "IN", "K7"}, {2, "LIKE", "K7%"},
			{3, ">", int64(7)}, {3, "=", 7.25}, {3, "<", "7.3"}, {4, ">", "2000-02-01"}, {4, "<", time.Date(2000, 2, 1, 5, 0, 0, 0, time.UTC)},
		}
		for _, b := range []typing.Builder{{Dialect: syntax.Postgres}, {Dialect: syntax.MySQL}} {
			for _, test := range cases {
				v, hint, err := value.FromDriver(test.arg)
				if err != nil {
					t.Fatal(err)
				}
				column, param, env := c[test.column], expr.Param(0, hint), &expr.Env{Args: []value.Value{v}}
				var e *expr.Expr
				switch test.op {
				case "IN":
					e = must(b.In(column, []*expr.Expr{param, param}))(t)
				case "LIKE":
					e = must(b.Like(column, param, nil, false))(t)
				default:
					e = must(b.Binary(test.op, column, param))(t)
				}
				if s.SQL.Condition(from, e) != render.Exact {
					if s.Syntax != syntax.SQLite || test.column != 4 {
						t.Errorf("%s: %s is not pushed down", b.Dialect, e.Format(func(i int) string { return table.Columns[i].Name }))
					}
					continue
				}
				q := must(s.Render(&render.Select{From: from, Output: c[:1], Where: []*expr.Expr{e}}))(t)
				got := ids(must(drain(must(q.Run(t.Context(), s.DB, env, nil, nil))(t), q.Types()))(t))
				if want := must(e.Select(env, all))(t); !slices.Equal(got, want) {
					t.Errorf("%s: got %v, want %v", q.SQL(env), got, want)
				}
			}
		}
	})
}
