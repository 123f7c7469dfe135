package dialects_test

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/value"
)

func (x *trial) aggregates() {
	x.aggregate("count", x.a, false, true)
	x.aggregate("count", x.a, true, x.must("g"))
	x.aggregate("min", x.a, false, x.must("m"))
	x.aggregate("max", x.a, false, x.must("m"))
	one, null := constant(value.OfInt(1)), expr.Const(value.Value{}, value.Int8Type)
	x.aggregate("sum", node(expr.OpCase, value.Int8Type, expr.IsNull(x.a), one, null), false, true)
	if k := x.a.Type.Kind; k == value.Int || k == value.Decimal {
		x.aggregate("sum", x.a, false, x.must("s") || k == value.Int)
	}
	if x.must("s") {
		x.aggregate("sum", x.a, true, true)
	}
}

func (x *trial) aggregate(name string, e *expr.Expr, distinct, required bool) {
	a := expr.Aggregate{Name: name, Type: e.Type, Args: []*expr.Expr{e}, Distinct: distinct}
	if name == "count" || name == "sum" && e.Type.Kind == value.Int && e.Type.Size < 8 {
		a.Type = value.Int8Type
	} else if name == "sum" {
		a.Type = value.DecimalType
	}
	if !x.s.SQL.Aggregates(x.from, a) {
		if required {
			x.Errorf("%s(%s), distinct %t, is not pushed down", name, x.name(e), distinct)
		}
		return
	}
	var values []value.Value
	for vector, i := x.eval(e), 0; i < x.all.N; i++ {
		v := vector.Get(i)
		if !v.IsNull() && (!distinct || !slices.ContainsFunc(values, func(w value.Value) bool { return keyOf(w) == keyOf(v) })) {
			values = append(values, v)
		}
	}
	want := value.OfInt(int64(len(values)))
	switch name {
	case "min":
		want = slices.MinFunc(values, value.Compare)
	case "max":
		want = slices.MaxFunc(values, value.Compare)
	case "sum":
		sum := constant(value.OfDecimal(0, 0))
		for _, v := range values {
			sum = node(expr.OpAdd, value.DecimalType, sum, node(expr.OpCast, value.DecimalType, constant(v)))
		}
		want = must(node(expr.OpCast, a.Type, sum).Constant(&expr.Env{}))(x)
	}
	if got := x.s.read(x, &render.Select{From: x.from, Grouped: true, Aggregates: []expr.Aggregate{a}}).Row(0)[0]; !value.Identical(got, want) {
		x.Errorf("%s(%s), distinct %t: got %q, want %q", name, x.name(e), distinct, got, want)
	}
}

// sorted gives the rows' positions in the order of key, and then of id.
func (x *trial) sorted(key expr.SortKey) []int32 {
	v, order := x.eval(key.Expr), ids(x.all)
	sign := func(negative bool) int {
		if negative {
			return -1
		}
		return 1
	}
	slices.SortStableFunc(order, func(i, j int32) int {
		a, b := v.Get(int(i)), v.Get(int(j))
		switch {
		case a.IsNull() && b.IsNull():
			return 0
		case a.IsNull() || b.IsNull():
			return sign(a.IsNull() == key.NullsFirst)
		}
		return sign(key.Desc) * value.Compare(a, b)
	})
	return order
}

func directions(e *expr.Expr) []expr.SortKey {
	return []expr.SortKey{{Expr: e}, {Expr: e, Desc: true}, {Expr: e, NullsFirst: true}, {Expr: e, Desc: true, NullsFirst: true}}
}

func (x *trial) order(e *expr.Expr) {
	if !x.s.SQL.Orders(x.from, e) {
		if x.must("g") {
			x.Errorf("sorting by %s is not pushed down", x.name(e))
		}
		return
	}
	for _, key := range directions(e) {
		limit := x.all.N - 1
		got := x.s.read(x, &render.Select{
			From: x.from, Output: []*expr.Expr{x.id, x.a, x.b}, Order: []expr.SortKey{key, {Expr: x.id}}, Limit: constant(value.OfInt(int64(limit))),
		})
		if want := x.all.Gather(x.sorted(key)[:limit]); !slices.Equal(lines(got), lines(want)) {
			x.Errorf("sorted by %s, %+v:\ngot  %v\nwant %v", x.name(e), key, got.Cols[0].Ints, want.Cols[0].Ints)
		}
	}
}

func (x *trial) groups() {
	if !x.s.SQL.Groups(x.from, x.a) {
		if x.must("g") {
			x.Error("grouping is not pushed down")
		}
		return
	}
	count := expr.Aggregate{Name: "count", Type: value.Int8Type}
	for _, key := range directions(x.a) {
		want, rows := value.NewBatch([]value.Type{x.a.Type, count.Type}, 0), x.all.Cols[1].Gather(x.sorted(key))
		for start, i := 0, 1; i <= rows.Len(); i++ {
			if i == rows.Len() || keyOf(rows.Get(i)) != keyOf(rows.Get(start)) {
				want.AppendRow([]value.Value{rows.Get(start), value.OfInt(int64(i - start))})
				start = i
			}
		}
		got := x.s.read(x, &render.Select{From: x.from, Grouped: true, Output: []*expr.Expr{x.a}, Aggregates: []expr.Aggregate{count}, Order: []expr.SortKey{key}})
		if !slices.Equal(lines(got), lines(want)) {
			x.Errorf("groups, %+v:\ngot  %v\nwant %v", key, lines(got), lines(want))
		}
	}
}

// echoBranch has one entry, its text.
type echoBranch struct {
	text  string
	taken []string
}

func (b *echoBranch) SQL(arg func(value.Value) string) string {
	return fmt.Sprintf("SELECT replace(%s, '#', '#') AS entry", arg(value.OfText(b.text)))
}

func (*echoBranch) MostRows() int { return 1 }

func (b *echoBranch) Take(entry string) error {
	b.taken = append(b.taken, entry)
	return nil
}

func (x *trial) fence() {
	q := must(x.s.Render(&render.Select{From: x.from, Output: []*expr.Expr{x.id, x.a, x.b}}))(x)
	echo := &echoBranch{text: "it's"}
	rows := must(q.Run(x.Context(), x.s.DB, nil, nil, echo))(x)
	got, want := lines(must(drain(rows, q.Types()))(x)), lines(x.all)
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) || !slices.Equal(echo.taken, []string{"it's"}) {
		x.Errorf("fenced: entries %q\ngot  %v\nwant %v", echo.taken, got, want)
	}
}
