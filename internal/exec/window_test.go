package exec

import (
	"context"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/mediator/mediator/internal/exec/accumulator"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// The columns of the tables that windows are tested on.
const (
	partitionColumn = iota
	orderColumn
	filterColumn
	countColumn
	argumentColumn
)

// slowPartition restates windows over one sorted partition, a row at a time.
type slowPartition struct {
	rows []row
	runs []int // of each row
}

func newSlowPartition(rows []row) slowPartition {
	p := slowPartition{rows: rows}
	for run, peers := range grouped(rows, orderColumn, orderColumn+1) {
		p.runs = append(p.runs, slices.Repeat([]int{run}, len(peers))...)
	}
	return p
}

// distance is how far row j lies after row i.
func (p slowPartition) distance(unit expr.FrameUnit, i, j int) float64 {
	a, b := p.rows[i][orderColumn], p.rows[j][orderColumn]
	switch {
	case unit == expr.FrameRows:
		return float64(j - i)
	case unit == expr.FrameGroups || p.runs[i] == p.runs[j]:
		return float64(p.runs[j] - p.runs[i])
	case a.IsNull() || b.IsNull():
		return math.Inf(j - i)
	}
	return math.Copysign(float64(b.Int-a.Int), float64(j-i))
}

func reach(b expr.FrameBound) float64 {
	switch {
	case b.Offset != nil:
		return float64(b.Side) * float64(b.Offset.Value.Int)
	case b.Side == expr.CurrentRow:
		return 0
	}
	return math.Inf(int(b.Side))
}

func (p slowPartition) frame(f expr.WindowFrame, i int) (rows []row) {
	for _, b := range []*expr.FrameBound{&f.Start, &f.End} {
		if b.Offset != nil && f.Unit == expr.FrameRange && p.rows[i][orderColumn].IsNull() {
			*b = expr.FrameBound{Side: expr.CurrentRow}
		}
	}
	for j, r := range p.rows {
		if d := p.distance(f.Unit, i, j); d >= reach(f.Start) && d <= reach(f.End) {
			rows = append(rows, r)
		}
	}
	return rows
}

func argumentAt(rows []row, i int) value.Value {
	if i < 0 || i >= len(rows) {
		return value.Value{}
	}
	return rows[i][argumentColumn]
}

func (p slowPartition) call(t failer, c expr.WindowCall, i int) value.Value {
	frame, count := p.frame(c.Frame, i), p.rows[i][countColumn]
	before, _ := slices.BinarySearch(p.runs, p.runs[i])
	through, _ := slices.BinarySearch(p.runs, p.runs[i]+1)
	switch c.Name {
	case "row_number":
		return value.OfInt(int64(i + 1))
	case "rank":
		return value.OfInt(int64(before + 1))
	case "dense_rank":
		return value.OfInt(int64(p.runs[i] + 1))
	case "percent_rank":
		return value.OfFloat(float64(before) / float64(max(len(p.rows)-1, 1)))
	case "cume_dist":
		return value.OfFloat(float64(through) / float64(len(p.rows)))
	case "ntile":
		var dealt []int64
		for card := range int64(len(p.rows)) {
			dealt = append(dealt, card%c.Args[0].Value.Int+1)
		}
		slices.Sort(dealt)
		return value.OfInt(dealt[i])
	case "lag", "lead":
		at := i + int(count.Int)*map[string]int{"lag": -1, "lead": 1}[c.Name]
		if count.IsNull() {
			return value.Value{}
		} else if at < 0 || at >= len(p.rows) {
			at = i
		}
		return argumentAt(p.rows, at)
	case "first_value":
		return argumentAt(frame, 0)
	case "last_value":
		return argumentAt(frame, len(frame)-1)
	case "nth_value":
		return argumentAt(frame, int(c.Args[1].Value.Int)-1)
	}
	return slowAggregate(t, c.Aggregate, frame)
}

func drawFrame(t *rapid.T, unit expr.FrameUnit) expr.WindowFrame {
	bound := func(least, most expr.FrameSide) expr.FrameBound {
		b := expr.FrameBound{Side: expr.FrameSide(rapid.IntRange(int(least), int(most)).Draw(t, "side"))}
		if b.Side == expr.Preceding || b.Side == expr.Following {
			b.Offset = intConst(rapid.SampledFrom([]int{0, 1, 2, 5, math.MaxInt64}).Draw(t, "offset"))
		}
		return b
	}
	f := expr.WindowFrame{Unit: unit, Start: bound(expr.UnboundedPreceding, expr.Following)}
	f.End = bound(max(f.Start.Side, expr.Preceding), expr.UnboundedFollowing)
	return f
}

func everyWindowFunction(tb table, n int) (calls []expr.Aggregate) {
	add := func(t value.Type, args []*expr.Expr, names ...string) {
		for _, name := range names {
			calls = append(calls, expr.Aggregate{Name: name, Type: t, Args: args})
		}
	}
	arg := tb.column(argumentColumn)
	add(value.Int8Type, nil, "row_number", "rank", "dense_rank")
	add(value.Float8Type, nil, "percent_rank", "cume_dist")
	add(value.Int8Type, []*expr.Expr{intConst(n)}, "ntile")
	add(arg.Type, []*expr.Expr{arg, tb.column(countColumn), arg}, "lag", "lead")
	add(arg.Type, []*expr.Expr{arg}, "first_value", "last_value")
	add(arg.Type, []*expr.Expr{arg, intConst(n)}, "nth_value")
	return calls
}

func TestWindowEqualsItsDefinition(t *testing.T) {
	for name, unit := range map[string]expr.FrameUnit{"range": expr.FrameRange, "rows": expr.FrameRows, "groups": expr.FrameGroups} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			arg := drawDomains(t, 1, 1)[0]
			tb := drawTable(t, []domain{bools, fewInts, bools, fewInts, arg, words}, 40)
			order := expr.SortKey{Expr: tb.column(orderColumn), Desc: rapid.Bool().Draw(t, "desc"), NullsFirst: rapid.Bool().Draw(t, "nulls first")}
			n := &Window{Input: &Scan{}, Partition: tb.columns(0, rapid.IntRange(0, 1).Draw(t, "partitioned")), Order: []expr.SortKey{order}}
			frame, filtered := drawFrame(t, unit), rapid.Bool().Draw(t, "filtered")
			for _, a := range everyCall(tb, argumentColumn, false) {
				if filtered {
					a.Filter = tb.column(filterColumn)
				}
				n.Calls = append(n.Calls, expr.WindowCall{Aggregate: a, Frame: frame})
			}
			for _, a := range everyWindowFunction(tb, rapid.IntRange(1, 9).Draw(t, "n")) {
				n.Calls = append(n.Calls, expr.WindowCall{Aggregate: a, Frame: frame})
			}
			keys := []expr.SortKey{{Expr: tb.column(partitionColumn)}, order}[1-len(n.Partition):]
			var want []row
			for _, rows := range grouped(slowSort(tb.rows, keys), 0, len(n.Partition)) {
				p := newSlowPartition(rows)
				for i, r := range rows {
					r = slices.Clone(r)
					for _, c := range n.Calls {
						r = append(r, p.call(t, c, i))
					}
					want = append(want, r)
				}
			}
			wantRows(t, rowsOf(t, n, tb.source), want)
		}))
	}
}

// mergeCounter counts the work that is done on it.
type mergeCounter struct {
	accumulator.Accumulator
	merges int
}

func (m *mergeCounter) Merge(into, from int) error {
	m.merges++
	return m.Accumulator.Merge(into, from)
}

func TestSlidingTakesLinearWork(t *testing.T) {
	const n = 5000
	for name, frameOf := range map[string]func(row int32) span{
		"running":   func(row int32) span { return span{0, row + 1} },
		"remaining": func(row int32) span { return span{row, n} },
		"sliding":   func(row int32) span { return span{max(row-700, 0), min(row+300, n)} },
	} {
		counts, err := accumulator.New(expr.Aggregate{Name: "count"}, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		counts.Grow(n + 2)
		if err := counts.Add(allRows(n), nil); err != nil {
			t.Fatal(err)
		}
		state := &mergeCounter{Accumulator: counts}
		s := slider{state: state, back: n, scratch: n + 1}
		for row := range int32(n) {
			if err := s.slide(frameOf(row)); err != nil {
				t.Fatal(err)
			}
			if got, err := s.result(); err != nil || int(got.Int) != frameOf(row).size() {
				t.Fatalf("%s: row %d counts %v, %v", name, row, got, err)
			}
		}
		if state.merges > 4*n {
			t.Errorf("%s: %d merges for %d rows", name, state.merges, n)
		}
	}
}

// remaining is a window over each row and those after it.
func remaining(a expr.Aggregate) *Window {
	frame := expr.WindowFrame{Unit: expr.FrameRows, End: expr.FrameBound{Side: expr.UnboundedFollowing}}
	return &Window{Input: &Scan{}, Calls: []expr.WindowCall{{Aggregate: a, Frame: frame}}}
}

func TestWideFramesOfFloatsLoseNoDigitsToEarlierRows(t *testing.T) {
	const n = 20000
	floats := slices.Repeat([]value.Value{value.OfFloat(0.5)}, n)
	floats[0] = value.OfFloat(1e100)
	for name, want := range map[string]func(rows int) float64{
		"sum":     func(rows int) float64 { return float64(rows) / 2 },
		"avg":     func(int) float64 { return 0.5 },
		"var_pop": func(int) float64 { return 0 },
	} {
		rows := rowsOf(t, remaining(call(name, value.Float8Type, value.Float8Type).Aggregates[0]), column(value.Float, floats...))
		for i := 1; i < n; i++ {
			if got := rows[i][1].Float; got != want(n-i) {
				t.Fatalf("%s from row %d is %v", name, i, got)
			}
		}
	}
}

func TestWindowComputesOnlyTheValuesThatItUses(t *testing.T) {
	failsLast := &expr.Expr{Op: expr.OpAdd, Type: value.Int8Type, Args: []*expr.Expr{intColumn(0), intConst(1)}}
	args := []*expr.Expr{failsLast, intConst(1), intConst(0)}
	source := ints(5, math.MaxInt64)
	wantRows(t, rowsOf(t, remaining(expr.Aggregate{Name: "lag", Type: value.Int8Type, Args: args}), source),
		[]row{parsed(value.Int, "5", "0"), parsed(value.Int, "9223372036854775807", "6")})
	wantError(t, errorOf(t.Context(), remaining(expr.Aggregate{Name: "lead", Type: value.Int8Type, Args: args}), source), "out of range")
}

func TestCancellingStopsAWindow(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	const n = 3 * value.BatchRows
	w, visited := &windowRows{ctx: ctx, peers: []int32{0, n}, partitions: []int{0, 1}}, 0
	wantError(t, w.each(func(position) error {
		visited++
		cancel()
		return nil
	}), "canceled")
	if visited == n {
		t.Error("every row was visited")
	}
}

func BenchmarkSlidingSum(b *testing.B) {
	numbers := make([]int64, 500_000)
	for i := range numbers {
		numbers[i] = int64(i * 7919 % 10007)
	}
	n := remaining(call("sum", value.Int8Type, value.Int8Type).Aggregates[0])
	n.Order, n.Calls[0].Frame.End = []expr.SortKey{{Expr: intColumn(0)}}, expr.FrameBound{Side: expr.Following, Offset: intConst(1000)}
	for b.Loop() {
		if err := errorOf(b.Context(), n, ints(numbers...)); err != nil {
			b.Fatal(err)
		}
	}
}
