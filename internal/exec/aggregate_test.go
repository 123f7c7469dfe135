package exec

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/apd/v3"
	"pgregory.net/rapid"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// slowAggregate restates a call whose arguments are columns.
func slowAggregate(t failer, a expr.Aggregate, rows []row) value.Value {
	if a.Filter != nil {
		rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r[a.Filter.Index].Int == 0 })
	}
	if len(a.Args) == 0 {
		return value.OfInt(int64(len(rows)))
	}
	arg, key := a.Args[0].Index, a.Args[len(a.Args)-1].Index
	if a.Name != "first" && a.Name != "json_agg" {
		rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r[arg].IsNull() || r[key].IsNull() })
	}
	if a.Distinct {
		groups := grouped(rows, key, key+1)
		rows = nil
		for _, g := range groups {
			rows = append(rows, g[0])
		}
	}
	order := a.Order
	if a.Distinct && a.Name == "json_agg" {
		order = append(slices.Clone(order), expr.SortKey{Expr: a.Args[0]})
	}
	rows = slowSort(rows, order)
	byKey := func(x, y row) int { return value.Compare(x[key], y[key]) }
	switch {
	case a.Name == "count":
		return value.OfInt(int64(len(rows)))
	case len(rows) == 0:
		return value.Value{}
	case a.Name == "first":
		return rows[0][arg]
	case a.Name == "min" || a.Name == "bool_and":
		return slices.MinFunc(rows, byKey)[arg]
	case a.Name == "max" || a.Name == "bool_or":
		return slices.MaxFunc(rows, byKey)[arg]
	case a.Name == "sum":
		return slowSum(rows, arg)
	case a.Name == "json_agg":
		var items []string
		for _, r := range rows {
			items = append(items, string(a.List().Item(nil, r[arg], a.Args[0].Type)))
		}
		return value.Value{Kind: value.JSON, Str: "[" + strings.Join(items, ", ") + "]"}
	case a.Name == "bit_xor":
		var bits int64
		for _, r := range rows {
			bits ^= r[arg].Int
		}
		return value.OfInt(bits)
	}
	mean, err := expr.Average(a, slowSum(rows, arg), int64(len(rows)))
	if err != nil {
		t.Fatalf("Average: %v", err)
	}
	return mean
}

func slowSum(rows []row, c int) value.Value {
	var float float64
	var exact apd.Decimal
	for _, r := range rows {
		float += r[c].Float
		if _, err := apd.BaseContext.Add(&exact, &exact, r[c].Decimal()); err != nil {
			exact.Form = apd.NaN
		}
	}
	if rows[0][c].Kind == value.Float {
		return value.OfFloat(float)
	}
	return value.OfBig(&exact)
}

// everyCall lists the calls that suit column c, with column c+1 as a key.
func everyCall(tb table, c int, distinct bool) []expr.Aggregate {
	calls, own := []expr.Aggregate{{Name: "count", Type: value.Int8Type}}, tb.types[c]
	add := func(t value.Type, args int, names ...string) {
		for _, name := range names {
			calls = append(calls, expr.Aggregate{Name: name, Type: t, Args: tb.columns(c, c+args), Distinct: distinct})
		}
	}
	for args := 1; args <= 2; args++ {
		add(value.Int8Type, args, "count")
		add(own, args, "min", "max")
	}
	add(own, 1, "first")
	add(value.Type{Kind: value.JSON}, 1, "json_agg")
	if own.Kind == value.Int {
		add(own, 1, "bit_xor")
	}
	switch own.Kind {
	case value.Bool:
		add(own, 1, "bool_and", "bool_or")
	case value.Int, value.Decimal:
		add(value.DecimalType, 1, "sum", "avg")
	case value.Float:
		add(own, 1, "sum", "avg")
	}
	return calls
}

func TestAggregateEqualsItsDefinition(t *testing.T) {
	for _, arg := range domains {
		t.Run(arg.name, rapid.MakeCheck(func(t *rapid.T) {
			keys := drawDomains(t, 0, 3)
			most := rapid.SampledFrom([]int{50, 100, 100, 200, 2500}).Draw(t, "size")
			tb := drawTable(t, append(keys, arg, words, bools, fewInts), most)
			n := &Aggregate{
				Input: &Scan{}, Groups: tb.columns(0, len(keys)),
				Aggregates: everyCall(tb, len(keys), rapid.Bool().Draw(t, "distinct")),
			}
			filtered, ordered := rapid.Bool().Draw(t, "filtered"), rapid.Bool().Draw(t, "ordered")
			for i := range n.Aggregates {
				if filtered {
					n.Aggregates[i].Filter = tb.column(len(keys) + 2)
				}
				if ordered {
					n.Aggregates[i].Order = []expr.SortKey{{Expr: tb.column(len(keys) + 3), Desc: true}}
				}
			}
			groups := grouped(tb.rows, 0, len(keys))
			if len(keys) == 0 {
				groups = [][]row{tb.rows}
			}
			want := make([]row, len(groups))
			for i, g := range groups {
				for c := range keys {
					want[i] = append(want[i], g[0][c])
				}
				for _, a := range n.Aggregates {
					want[i] = append(want[i], slowAggregate(t, a, g))
				}
			}
			wantRows(t, rowsOf(t, n, tb.source), want)
		}))
	}
}

func call(name string, arg, result value.Type) *Aggregate {
	args := []*expr.Expr{expr.Column(0, arg)}
	return &Aggregate{Input: &Scan{}, Aggregates: []expr.Aggregate{{Name: name, Type: result, Args: args}}}
}

func TestSumHasItsResultType(t *testing.T) {
	asInt := call("sum", value.Int8Type, value.Int8Type)
	wantRows(t, rowsOf(t, asInt, ints(math.MaxInt64, 5, -7)), []row{{value.OfInt(math.MaxInt64 - 2)}})
	wantError(t, errorOf(t.Context(), asInt, ints(math.MaxInt64, 1)), "bigint out of range")
	wantRows(t, rowsOf(t, call("sum", value.Int8Type, value.Float8Type), ints(1, 2)), []row{{value.OfFloat(3)}})

	float4 := value.Type{Kind: value.Float, Size: 4}
	floats := column(value.Float, parsed(value.Float, "16777216", "1", "1")...)
	wantRows(t, rowsOf(t, call("sum", float4, float4), floats), []row{{value.OfFloat(16777216)}})
	wantRows(t, rowsOf(t, call("sum", float4, value.Float8Type), floats), []row{{value.OfFloat(16777218)}})
	huge := column(value.Float, parsed(value.Float, "1e308", "1e308")...)
	wantError(t, errorOf(t.Context(), call("sum", value.Float8Type, value.Float8Type), huge), "overflow")
}

func TestCountNeedsNoColumns(t *testing.T) {
	n := &Aggregate{Input: &Scan{}, Aggregates: []expr.Aggregate{{Name: "count", Type: value.Int8Type}}}
	wantRows(t, rowsOf(t, n, stored{{N: 50_000_000}, {N: 3}}), []row{{value.OfInt(50_000_003)}})
}

func TestAggregateRefusesWhatItCannotCompute(t *testing.T) {
	wantError(t, errorOf(t.Context(), call("median", value.Int8Type, value.Int8Type), ints(1)), "median is not supported")
	wantError(t, errorOf(t.Context(), call("sum", value.TextType, value.TextType), ints()), "sum of text is not supported")
}

func TestFilterGuardsTheArguments(t *testing.T) {
	n := call("max", value.Int8Type, value.Int8Type)
	n.Aggregates[0].Args[0] = &expr.Expr{Op: expr.OpAdd, Type: value.Int8Type, Args: []*expr.Expr{intColumn(0), intConst(1)}}
	n.Aggregates[0].Filter = expr.Compare(expr.OpLt, intColumn(0), intConst(9))
	wantRows(t, rowsOf(t, n, ints(1, math.MaxInt64, 2)), []row{{value.OfInt(3)}})
	wantRows(t, rowsOf(t, n, ints(math.MaxInt64)), []row{{{}}})
}

func TestFirstAndExtremesTakeEveryKind(t *testing.T) {
	for kind := value.Bool; kind <= value.Opaque; kind++ {
		low, high := value.Value{Kind: kind}, value.Value{Kind: kind, Int: 1, Float: 1, Str: "a", Span: value.Span{Days: 1}}
		source := column(kind, high, value.Value{}, low)
		for name, want := range map[string]value.Value{"first": high, "min": low, "max": high} {
			wantRows(t, rowsOf(t, call(name, value.Type{Kind: kind}, value.Type{Kind: kind}), source), []row{{want}})
		}
	}
}
