package scrub

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// pair is a tuple of two relations: one keyed by an integer, and one by two.
type pair [3]int64

var pairs = &indexdef.Definition{Relations: []indexdef.Relation{
	{Table: intTable(1), Stored: []int{0}},
	{Table: intTable(2), Stored: []int{0, 1}},
}}

func intTable(width int) *schema.Table {
	t := &schema.Table{}
	for i := range width {
		t.Columns, t.Key = append(t.Columns, schema.Column{Type: value.Int8Type}), append(t.Key, i)
	}
	return t
}

func intBatch(width int, rows ...[]int64) *value.Batch {
	b := value.NewBatch(slices.Repeat([]value.Type{value.Int8Type}, width), 0)
	for _, row := range rows {
		values := make([]value.Value, width)
		for i, n := range row {
			values[i] = value.OfInt(n)
		}
		b.AppendRow(values)
	}
	return b
}

func comparePairs(a, b pair) int { return slices.Compare(a[:], b[:]) }

func selected(t *rapid.T, segments []*segment, scan *indexdef.Scan) (all []pair) {
	scan.Index, scan.Output = pairs, []indexdef.Output{{}, {Relation: 1}, {Relation: 1, Position: 1}}
	a := &answer{scan: scan, fetched: make([]*value.Batch, 2)}
	var err error
	if a.selections, err = narrow(segments, scan, a.fetched, &expr.Env{}); err != nil {
		t.Fatal(err)
	}
	for b, _ := a.Next(); b != nil; b, _ = a.Next() {
		for i := range b.N {
			all = append(all, pair{b.Cols[0].Ints[i], b.Cols[1].Ints[i], b.Cols[2].Ints[i]})
		}
	}
	slices.SortFunc(all, comparePairs)
	return all
}

func constant(n int64) *expr.Expr { return expr.Const(value.OfInt(n), value.Int8Type) }

func TestSegmentsHoldTheSameTuplesAsASet(t *testing.T) {
	small := rapid.Int64Range(-3, 12)
	spread := rapid.OneOf(small, rapid.SampledFrom([]int64{-1 << 62, 1 << 62}))
	rapid.Check(t, func(t *rapid.T) {
		var segments []*segment
		model := map[pair]bool{}
		expect := func(scan *indexdef.Scan, keep func(pair) bool) {
			want := slices.DeleteFunc(slices.SortedFunc(maps.Keys(model), comparePairs), func(p pair) bool { return !keep(p) })
			if got := selected(t, segments, scan); !slices.Equal(got, want) {
				t.Fatalf("selected %v, want %v", got, want)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				var rows [][]int64
				for range rapid.IntRange(1, 30).Draw(t, "tuples") {
					if p := (pair{spread.Draw(t, "a"), small.Draw(t, "b"), small.Draw(t, "c") % 2}); !model[p] {
						// Two new rows that join each other yield their tuple twice.
						rows, model[p] = append(rows, p[:], p[:]), true
					}
				}
				segments = withSegment(segments, pairs, intBatch(3, rows...))
			},
			"delete": func(t *rapid.T) {
				a, b := small.Draw(t, "a"), small.Draw(t, "b")
				old, before := segments, selected(t, segments, &indexdef.Scan{Access: make([]indexdef.Access, 2)})
				segments = withoutRows(withoutRows(segments, 0, intBatch(1, []int64{a})), 1, intBatch(2, []int64{b, 0}))
				maps.DeleteFunc(model, func(p pair, _ bool) bool { return p[0] == a || p[1] == b && p[2] == 0 })
				if after := selected(t, old, &indexdef.Scan{Access: make([]indexdef.Access, 2)}); !slices.Equal(before, after) {
					t.Fatal("a deletion changed an earlier state")
				}
			},
			"narrow": func(t *rapid.T) {
				low, b := small.Draw(t, "low"), small.Draw(t, "b")
				first := expr.Column(0, value.Int8Type)
				expect(&indexdef.Scan{Access: []indexdef.Access{
					{Stored: expr.Compare(expr.OpGt, first, constant(low)), Bounds: []indexdef.Bounds{{Range: expr.Range{Low: constant(low)}}}},
					{Stored: expr.Compare(expr.OpEq, first, constant(b)), Bounds: []indexdef.Bounds{{Range: expr.Range{Equal: []*expr.Expr{constant(b)}}}}},
				}}, func(p pair) bool { return p[0] > low && p[1] == b })
			},
			"top": func(t *rapid.T) {
				top := &indexdef.Top{Relation: rapid.IntRange(0, 1).Draw(t, "relation"), Desc: rapid.Bool().Draw(t, "desc")}
				n := rapid.IntRange(0, 8).Draw(t, "count")
				top.Count = constant(int64(n))
				odd := indexdef.Access{Stored: expr.Compare(expr.OpNe, expr.Column(1, value.Int8Type), constant(0))}
				expect(&indexdef.Scan{Access: []indexdef.Access{{}, odd}, Top: top}, func(p pair) bool {
					ahead := 0
					for other := range model {
						if a, b := other[top.Relation], p[top.Relation]; other[2] != 0 && a != b && a > b == top.Desc {
							ahead++
						}
					}
					return p[2] != 0 && ahead < n
				})
			},
			"": func(*rapid.T) {
				expect(&indexdef.Scan{Access: make([]indexdef.Access, 2)}, func(pair) bool { return true })
			},
		})
	})
}
