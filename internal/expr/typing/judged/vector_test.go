package judged

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// randomBatch has two columns of each of several types, named i and j, x and y,
// f and g, s and t, and p and q. If awkward, it has NULLs and extreme values.
func randomBatch(r *rand.Rand, rows int, awkward bool) (binder, *value.Batch) {
	pools := [][]value.Value{
		{value.OfInt(0), value.OfInt(1), value.OfInt(-7), value.OfInt(40), value.OfInt(math.MinInt64)},
		{value.OfDecimal(0, 2), value.OfDecimal(150, 2), value.OfDecimal(-5, 2), value.OfDecimal(math.MaxInt64, 2), value.OfDecimal(15, 1)},
		{value.OfFloat(0), value.OfFloat(1.5), value.OfFloat(-2), value.OfFloat(math.Inf(1)), value.OfFloat(math.NaN())},
		{value.OfText(""), value.OfText("ant"), value.OfText("Ant"), value.OfText("a%"), value.OfText("é")},
		{value.OfBool(true), value.OfBool(false), value.OfBool(true), value.OfBool(false), value.OfBool(true)},
	}
	b, batch := binder{names: map[string]*expr.Expr{}}, &value.Batch{N: rows}
	for i, name := range strings.Fields("i j x y f g s t p q") {
		pool := pools[i/2][:3+r.IntN(3)*kernel.OneIf(awkward)]
		kind := pool[0].Kind
		if awkward && r.IntN(3) > 0 {
			pool = append(slices.Clone(pool), value.Value{})
		}
		v := value.NewVector(kind, rows)
		for range rows {
			v.Append(pool[r.IntN(len(pool))])
		}
		if !awkward || r.IntN(2) == 0 {
			v = v.Compact()
		}
		b.names[name], batch.Cols = expr.Column(i, value.Type{Kind: kind}), append(batch.Cols, v)
	}
	return b, batch
}

var vectorCases = strings.Split(`i < j;1 >= i;i <> 1;x = y;x > 1.5;x <= 0.001;i = x;f >= g;f > 1.5;f <> 1.5;f < 'NaN';s < t;s >= 'a';p = q;`+
	`i + j;0 - i;i * 2;x + y;x * y;x - 0.001;x * i;f * g;1 - f;i::float8;x::int8;NOT p;p AND q;p OR i > 0 OR s = t;i <> 0 AND j / i > 0 AND p;`+
	`s IS NULL;x IS DISTINCT FROM y;i IS NOT DISTINCT FROM 1;i IN (j, 1);i IN (1, 2, 3, 40);s IN ('ant', 'b', 'c', NULL);x NOT IN (1.5, 2, 3, 4);`+
	`1 IN (i, j, 3, 4);s LIKE 'a%';s LIKE t;s ILIKE '%N_';s COLLATE "de" < t;upper(s);s || 'x';concat(s, i);coalesce(x, y, 0);coalesce(s, t);`+
	`CASE WHEN i = 0 THEN 'none' WHEN 1 / i = 1 THEN s WHEN p THEN t END;CASE WHEN p THEN x WHEN q THEN coalesce(y, 1) ELSE 0 END`, ";")

// The typed loops must agree with the code for single values, which the servers judge.
func TestVectorsAgreeWithValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		b, batch := randomBatch(r, 1+r.IntN(24), true)
		env := &expr.Env{}
		for _, text := range vectorCases {
			e := b.must(t, text)
			want, fails := valueByValue(e, batch)
			got, err := e.Eval(env, batch)
			if fails != (err != nil) || fails && !e.CanFail() {
				t.Fatalf("%s: error %v, but some row fails: %t", text, err, fails)
			}
			if !fails {
				checkVector(t, text, got, want)
			}
			if !fails && e.Type.Kind == value.Bool {
				rows, err := e.Select(env, batch)
				if err != nil || !slices.Equal(rows, trueRows(want)) {
					t.Fatalf("%s selects %v, %v of %v", text, rows, err, want)
				}
			}
		}
	}
}

func valueByValue(e *expr.Expr, batch *value.Batch) (out []value.Value, fails bool) {
	for row := range batch.N {
		v, err := e.Rewrite(func(n *expr.Expr) *expr.Expr {
			if n.Op != expr.OpColumn {
				return nil
			}
			return expr.Const(batch.Cols[n.Index].Get(row), n.Type)
		}).Constant(nil)
		out, fails = append(out, v), fails || err != nil
	}
	return out, fails
}

func checkVector(t *testing.T, text string, got *value.Vector, want []value.Value) {
	t.Helper()
	for i, v := range want {
		if got.Len() != len(want) || !value.Identical(got.Get(i), v) {
			t.Fatalf("%s: row %d is %v, want %v", text, i, got.Get(i), v)
		}
		if v.IsNull() && (got.Ints != nil && got.Ints[i] != 0 || got.Floats != nil && got.Floats[i] != 0) {
			t.Fatalf("%s: the slot of the NULL in row %d is not zero", text, i)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	names, batch := randomBatch(rand.New(rand.NewPCG(1, 2)), value.BatchRows, false)
	for _, text := range []string{`i < 1`, `s = 'ant' AND x > 1`, `p OR i < j`, `i IN (1, 2, 3, 4)`, `x * (1 - y)`, `f * g`, `x / 3`,
		`CASE WHEN p THEN i ELSE 0 END`, `CASE WHEN p THEN x ELSE 0 END`, `coalesce(i, 0)`, `abs(i)`} {
		e, env := names.must(b, text), &expr.Env{}
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				var err error
				if e.Type.Kind == value.Bool {
					_, err = e.Select(env, batch)
				} else {
					_, err = e.Eval(env, batch)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.N), "ns/row")
		})
	}
}

func trueRows(truths []value.Value) (rows []int32) {
	for i, v := range truths {
		if v.Int != 0 {
			rows = append(rows, int32(i))
		}
	}
	return rows
}
