package exec

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// TestMain fixes the properties' seed, which -rapid.seed may still override.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

type row = []value.Value

// failer is what testing.T, testing.B and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// stored is a Source of fixed batches.
type stored []*value.Batch

func (s stored) Open(context.Context, *value.Batch) (Iterator, error) { return Batches(s...), nil }

func inputs(sources ...Source) Inputs { return Inputs{Sources: sources, Env: &expr.Env{}} }

// rowsOf runs a plan, and checks the shape of each batch.
func rowsOf(t failer, plan Node, sources ...Source) []row {
	t.Helper()
	it, err := Open(context.Background(), plan, inputs(sources...))
	if err != nil {
		t.Fatalf("Open: %v", err)
	}
	defer it.Close()
	var rows []row
	err = forEachBatch(context.Background(), it, func(b *value.Batch) error {
		if b.N == 0 || b.N > value.BatchRows {
			return fmt.Errorf("a batch has %d rows", b.N)
		}
		for _, v := range b.Cols {
			if v.Len() != b.N {
				return fmt.Errorf("a batch of %d rows has a column of %d", b.N, v.Len())
			}
		}
		rows = append(rows, batchRows(b)...)
		return nil
	})
	if err != nil {
		t.Fatalf("Next: %v", err)
	}
	return rows
}

// errorOf runs a plan for its error.
func errorOf(ctx context.Context, plan Node, sources ...Source) error {
	it, err := Open(ctx, plan, inputs(sources...))
	if err == nil {
		_, err = Collect(it, memory.Charge{})
	}
	return err
}

func wantError(t failer, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want %q", err, text)
	}
}

func batchRows(b *value.Batch) []row {
	var rows []row
	for i := 0; b != nil && i < b.N; i++ {
		rows = append(rows, b.Row(i))
	}
	return rows
}

func wantRows(t failer, got, want []row) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range want {
		same := len(got[i]) == len(want[i])
		for c := 0; same && c < len(want[i]); c++ {
			same = value.Identical(got[i][c], want[i][c])
		}
		if !same {
			t.Fatalf("row %d is %v, want %v", i, got[i], want[i])
		}
	}
}

func parsed(k value.Kind, texts ...string) []value.Value {
	values := make([]value.Value, len(texts))
	for i, s := range texts {
		var err error
		if values[i], err = value.Parse(value.Type{Kind: k, Size: 8}, s); err != nil {
			panic(err)
		}
	}
	return values
}

func intConst(n int) *expr.Expr { return expr.Const(value.OfInt(int64(n)), value.Int8Type) }

func intColumn(c int) *expr.Expr { return expr.Column(c, value.Int8Type) }

// column makes a Source of one column.
func column(k value.Kind, values ...value.Value) stored {
	v := value.NewVector(k, len(values))
	for _, x := range values {
		v.Append(x)
	}
	return stored{{N: len(values), Cols: []*value.Vector{v}}}
}

func ints(ns ...int64) stored {
	return stored{{N: len(ns), Cols: []*value.Vector{{Kind: value.Int, Ints: ns}}}}
}

// domain makes values of one type. The row's number lets them drift.
type domain struct {
	name string
	kind value.Kind
	draw func(r *rand.Rand, row int) value.Value
}

func (d domain) GoString() string { return d.name }

func (d domain) typ() value.Type { return value.Type{Kind: d.kind, Size: 8} }

func oneOf(name string, values []value.Value) domain {
	return domain{name, values[0].Kind, func(r *rand.Rand, _ int) value.Value { return values[r.IntN(len(values))] }}
}

func intsBy(name string, f func(r *rand.Rand, row int) int) domain {
	return domain{name, value.Int, func(r *rand.Rand, row int) value.Value { return value.OfInt(int64(f(r, row))) }}
}

var (
	fewInts = intsBy("few ints", func(r *rand.Rand, _ int) int { return r.IntN(7) - 3 })
	bools   = oneOf("bools", parsed(value.Bool, "true", "false"))
	words   = oneOf("words", []value.Value{
		value.OfText(""), value.OfText("a"), value.OfText("a\x00"), value.OfText("A"), value.OfText("é"),
		value.OfText("abcdefgh"), value.OfText("abcdefghi"), value.OfText("abcdefghj"),
	})
	domains = []domain{
		fewInts, bools, words,
		intsBy("rising ints", func(_ *rand.Rand, row int) int { return row }),
		intsBy("falling ints", func(r *rand.Rand, row int) int { return -3*row + r.IntN(5) }),
		intsBy("sparse ints", func(r *rand.Rand, _ int) int { return (r.IntN(900) - 450) * 1000003 }),
		intsBy("spreading ints", func(r *rand.Rand, row int) int { return r.IntN(row*row + 1) }),
		oneOf("extreme ints", parsed(value.Int, "0", "-1", "9223372036854775807", "9223372036854775806", "-9223372036854775808")),
		oneOf("odd decimals", parsed(value.Decimal, "0", "0.00", "1", "1.0", "1.00", "1.000000000000000000000000", "-1.5", "10",
			"9223372036854775807", "-9223372036854775808", "-9223372036854775807", "-922337203685477580.7", "-9223372036854775807.0",
			"100000000000000000000.01", "100000000000000000000.010", "0.0000000000000000000001")),
		oneOf("endless decimals", parsed(value.Decimal, "NaN", "Infinity", "-Infinity", "1", "2.5")),
		{"cents", value.Decimal, func(r *rand.Rand, _ int) value.Value { return value.OfDecimal(r.Int64N(60)*10-300, 2) }},
		{"changing scales", value.Decimal, func(r *rand.Rand, row int) value.Value { return value.OfDecimal(r.Int64N(40)*5, int32(row/4%3)) }},
		{"large decimals", value.Decimal, func(r *rand.Rand, _ int) value.Value { return value.OfDecimal(math.MaxInt64-r.Int64N(9), 1) }},
		oneOf("floats", parsed(value.Float, "0", "-0", "NaN", "Infinity", "-Infinity", "0.1", "-0.1", "-2.5", "1e100")),
		oneOf("intervals", parsed(value.Interval, "1 mon", "30 days", "24:00:00", "1 day", "-1 days")),
		oneOf("dates", parsed(value.Date, "2020-01-01", "1969-12-31", "infinity", "-infinity")),
		{"names", value.Text, func(r *rand.Rand, _ int) value.Value {
			return value.OfText(fmt.Sprintf("name %d of the list, %d", r.IntN(4), r.IntN(200)))
		}},
		oneOf("bare NULL", []value.Value{{}}),
	}
)

func drawDomains(t *rapid.T, least, most int) []domain {
	return rapid.SliceOfN(rapid.SampledFrom(domains), least, most).Draw(t, "domains")
}

// table is the same rows in the plain and the stored form.
type table struct {
	types  []value.Type
	rows   []row
	source stored
}

func (tb table) column(c int) *expr.Expr { return expr.Column(c, tb.types[c]) }

func (tb table) columns(from, to int) []*expr.Expr {
	var exprs []*expr.Expr
	for c := from; c < to; c++ {
		exprs = append(exprs, tb.column(c))
	}
	return exprs
}

// drawTable draws rows of the given domains, and a way to store them.
func drawTable(t *rapid.T, columns []domain, most int) table {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	size := []int{1, 6, 40, most / 8, most, most}[r.IntN(6)]
	tb := table{rows: make([]row, r.IntN(size+1))}
	for _, d := range columns {
		tb.types = append(tb.types, d.typ())
		nulls := []float64{0, 0, 0.02, 0.3, 0.3, 0.95}[r.IntN(6)]
		for i := range tb.rows {
			var v value.Value
			if r.Float64() >= nulls {
				v = d.draw(r, i)
			}
			tb.rows[i] = append(tb.rows[i], v)
		}
	}
	tb.store(r)
	return tb
}

// store cuts the rows into batches that have plain strings, dictionaries of
// their own, or one large or small dictionary for all.
func (tb *table) store(r *rand.Rand) {
	build := func(rows []row) *value.Batch {
		b := value.NewBatch(tb.types, len(rows))
		for _, values := range rows {
			b.AppendRow(values)
		}
		return b
	}
	whole, all := build(tb.rows), allRows(len(tb.rows))
	if r.IntN(2) == 0 {
		whole = gatherCompact(whole, all)
	}
	longest, layout := []int{1, 4, 100, 3 * value.BatchRows}[r.IntN(4)], r.IntN(4)
	for from := 0; from < len(all); {
		to := min(from+1+r.IntN(longest), len(all))
		layouts := []func() *value.Batch{
			func() *value.Batch { return build(tb.rows[from:to]) },
			func() *value.Batch { return gatherCompact(whole, all[from:to]) },
			func() *value.Batch { return whole.Gather(all[from:to]) },
		}
		layouts = append(layouts, layouts[r.IntN(3)])
		tb.source, from = append(tb.source, layouts[layout]()), to
	}
}

// equal is SQL's =, with NULL as false.
func equal(a, b value.Value) bool { return !a.IsNull() && !b.IsNull() && value.Compare(a, b) == 0 }

// grouped splits rows by some columns, in order of first appearance.
func grouped(rows []row, from, to int) [][]row {
	var groups [][]row
	index := map[string]int{}
	for _, r := range rows {
		var key []byte
		for _, v := range r[from:to] {
			key = value.AppendKey(key, v)
		}
		at, ok := index[string(key)]
		if !ok {
			at, index[string(key)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], r)
	}
	return groups
}
