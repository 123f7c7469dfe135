package exec

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

const benchRows = 500_000

func randomInts(r *rand.Rand, n int, below, stride int64) *value.Vector {
	v := value.NewVector(value.Int, n)
	for range n {
		v.AppendInt(r.Int64N(below) * stride)
	}
	return v
}

func randomTexts(r *rand.Rand, distinct int) *value.Vector {
	v := value.NewVector(value.Text, benchRows)
	for range benchRows {
		v.AppendStr(fmt.Sprint("label ", r.IntN(distinct)))
	}
	return v.Compact()
}

func sourceOf(cols ...*value.Vector) stored { return stored{{N: cols[0].Len(), Cols: cols}} }

func benchmark(b *testing.B, plan Node, rows int, sources ...Source) {
	in := inputs(sources...)
	b.ReportAllocs()
	for b.Loop() {
		it, err := Open(b.Context(), plan, in)
		if err != nil {
			b.Fatal(err)
		}
		got := 0
		err = forEachBatch(b.Context(), it, func(batch *value.Batch) error {
			got += batch.N
			return nil
		})
		it.Close()
		if err != nil || got != rows {
			b.Fatalf("got %d rows and %v, want %d", got, err, rows)
		}
	}
}

// benchmarkStar joins facts to two dimensions, whose keys are stride apart.
func benchmarkStar(b *testing.B, facts int, large, small, stride int64) {
	r := rand.New(rand.NewPCG(1, 1))
	dimension := func(n int64) stored {
		ids := value.NewVector(value.Int, int(n))
		for id := range n {
			ids.AppendInt(id * stride)
		}
		return sourceOf(ids, randomInts(r, int(n), 100, 1))
	}
	inner := intJoin(&Scan{}, &Scan{Slot: 1})
	inner.LeftWidth, inner.Output = 2, []int{1, 3}
	outer := intJoin(inner, &Scan{Slot: 2})
	outer.LeftWidth, outer.Output = 2, []int{1, 3}
	fact := sourceOf(randomInts(r, facts, large, stride), randomInts(r, facts, small, stride))
	benchmark(b, outer, facts, fact, dimension(large), dimension(small))
}

func BenchmarkJoin(b *testing.B) {
	b.Run("dense", func(b *testing.B) { benchmarkStar(b, benchRows, 50_000, 5000, 1) })
	b.Run("sparse", func(b *testing.B) { benchmarkStar(b, benchRows, 50_000, 5000, 1_000_003) })
	b.Run("tiny", func(b *testing.B) { benchmarkStar(b, 5, 5, 5, 1) })
}

func BenchmarkGroup(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	amounts := &value.Vector{Kind: value.Decimal, Scale: 2, Ints: randomInts(r, benchRows, 100_000, 1).Ints}
	source := sourceOf(amounts, randomTexts(r, 20), randomTexts(r, 20), randomInts(r, benchRows, 20_000, 1))
	by := func(groups ...*expr.Expr) Node {
		return &Aggregate{Input: &Scan{}, Groups: groups, Aggregates: []expr.Aggregate{
			{Name: "count", Type: value.Int8Type},
			{Name: "sum", Type: value.DecimalType, Args: []*expr.Expr{expr.Column(0, value.DecimalType)}},
		}}
	}
	b.Run("two texts", func(b *testing.B) {
		benchmark(b, by(expr.Column(1, value.TextType), expr.Column(2, value.TextType)), 400, source)
	})
	b.Run("many ints", func(b *testing.B) { benchmark(b, by(intColumn(3)), 20_000, source) })
}

func BenchmarkSort(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	source := sourceOf(randomInts(r, benchRows, 1<<30, 1), randomTexts(r, 100_000))
	number, text := []expr.SortKey{{Expr: intColumn(0), Desc: true}}, []expr.SortKey{{Expr: expr.Column(1, value.TextType)}}
	b.Run("top 50", func(b *testing.B) { benchmark(b, &Sort{Input: &Scan{}, Keys: number, Limit: intConst(50)}, 50, source) })
	b.Run("ints", func(b *testing.B) { benchmark(b, &Sort{Input: &Scan{}, Keys: number}, benchRows, source) })
	b.Run("texts", func(b *testing.B) { benchmark(b, &Sort{Input: &Scan{}, Keys: text}, benchRows, source) })
}
