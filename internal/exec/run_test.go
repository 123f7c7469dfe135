package exec

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

var errBroken = errors.New("broken")

// scripted is a Source of three batches that calls a hook at each step, Open
// being step 0, and counts how it is used.
type scripted struct {
	hook           func(ctx context.Context, step int) error
	ctx            context.Context
	step           int
	opened, closed int
	closedLive     bool // before its context ended
}

func (s *scripted) advance() error {
	s.step++
	if s.hook == nil {
		return nil
	}
	return s.hook(s.ctx, s.step-1)
}

func (s *scripted) Open(ctx context.Context, _ *value.Batch) (Iterator, error) {
	s.ctx = ctx
	if err := s.advance(); err != nil {
		return nil, err
	}
	s.opened++
	return s, nil
}

func (s *scripted) Next() (*value.Batch, error) {
	if err := s.advance(); err != nil || s.step > 4 {
		return nil, err
	}
	return ints(int64(s.step))[0], nil
}

func (s *scripted) Close() {
	s.closed++
	s.closedLive = s.ctx.Err() == nil
}

func atStep(at int, f func(ctx context.Context) error) *scripted {
	return &scripted{hook: func(ctx context.Context, step int) error {
		if step == at {
			return f(ctx)
		}
		return nil
	}}
}

func wantClosedOnce(t failer, sources ...*scripted) {
	t.Helper()
	for i, s := range sources {
		if s.closed != s.opened {
			t.Fatalf("source %d was opened %d times and closed %d", i, s.opened, s.closed)
		}
	}
}

// everyOperator reads four sources to their ends.
func everyOperator() Node {
	key := []*expr.Expr{intColumn(0)}
	grouped := &Aggregate{Input: &Scan{Slot: 1, Bound: true}, Groups: key}
	sorted := &Sort{Input: bind(&Scan{Slot: 2}, 1), Keys: []expr.SortKey{{Expr: key[0]}}}
	streamed := &Project{Input: &Filter{Input: &Scan{}, Cond: expr.Not(expr.IsNull(key[0]))}, Exprs: key}
	return &Limit{Input: intJoin(intJoin(streamed, grouped), intJoin(&Scan{Slot: 3}, sorted))}
}

func TestAnyFailureIsReportedAndCleanedUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		faults := map[string]func(context.Context) error{
			"broken":           func(context.Context) error { return errBroken },
			"internal error":   func(context.Context) error { panic("surprise") },
			"context canceled": func(context.Context) error { cancel(); return nil },
		}
		want := rapid.SampledFrom([]string{"broken", "internal error", "context canceled"}).Draw(t, "fault")
		s := []*scripted{{}, {}, {}, {}}
		s[rapid.IntRange(0, 3).Draw(t, "source")] = atStep(rapid.IntRange(0, 4).Draw(t, "step"), faults[want])
		wantError(t, errorOf(ctx, everyOperator(), s[0], s[1], s[2], s[3]), want)
		wantClosedOnce(t, s...)
	})
}

func TestFailureCancelsTheOtherSideAndWins(t *testing.T) {
	for failing := range 2 {
		waiting := make(chan struct{})
		var s [2]*scripted
		s[failing] = atStep(0, func(context.Context) error { <-waiting; return errBroken })
		s[1-failing] = atStep(0, func(ctx context.Context) error {
			close(waiting)
			<-ctx.Done()
			return errors.New("canceling statement due to user request")
		})
		if err := errorOf(t.Context(), intJoin(&Scan{}, &Scan{Slot: 1}), s[0], s[1]); !errors.Is(err, errBroken) {
			t.Errorf("got %v, want %v", err, errBroken)
		}
	}
}

func mustOpen(ctx context.Context, t *testing.T, plan Node, sources ...Source) Iterator {
	t.Helper()
	it, err := Open(ctx, plan, inputs(sources...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(it.Close)
	return it
}

func TestEarlyCloseClosesSourcesBeforeCancelling(t *testing.T) {
	for reads := range 5 {
		s := []*scripted{{}, {}, {}, {}}
		it := mustOpen(t.Context(), t, everyOperator(), s[0], s[1], s[2], s[3])
		for range reads {
			if _, err := it.Next(); err != nil {
				t.Fatal(err)
			}
		}
		it.Close()
		it.Close()
		wantClosedOnce(t, s...)
		for i, source := range s {
			if !source.closedLive || source.ctx.Err() == nil {
				t.Errorf("source %d: closed before cancelling is %v, context is %v", i, source.closedLive, source.ctx.Err())
			}
		}
		if b, err := it.Next(); b != nil || err != nil {
			t.Errorf("after Close got %v, %v", b, err)
		}
	}
}

func TestCloseInterruptsNext(t *testing.T) {
	waiting := make(chan struct{})
	s := atStep(1, func(ctx context.Context) error {
		close(waiting)
		<-ctx.Done()
		return ctx.Err()
	})
	it := mustOpen(t.Context(), t, &Scan{}, s)
	failed := make(chan error)
	go func() {
		_, err := it.Next()
		failed <- err
	}()
	<-waiting
	it.Close()
	wantError(t, <-failed, "context canceled")
	wantClosedOnce(t, s)
}

func TestUnneededRowsAreNotRead(t *testing.T) {
	for plan, steps := range map[Node]int{
		&Limit{Input: &Scan{}, Count: intConst(1)}: 2,
		intJoin(&Scan{}, &Scan{Slot: 1}):           1,
	} {
		s := &scripted{}
		if _, err := mustOpen(t.Context(), t, plan, s, ints()).Next(); err != nil {
			t.Fatal(err)
		}
		if s.step != steps || s.closed != 1 {
			t.Errorf("%T: the source took %d steps and was closed %d times", plan, s.step, s.closed)
		}
	}
}

// expiring is a context that ends once it has been asked so many times.
type expiring struct {
	context.Context
	checks int
}

func (c *expiring) Err() error {
	if c.checks--; c.checks < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingStopsACrossJoinThatYieldsNothing(t *testing.T) {
	join := intJoin(&Scan{}, &Scan{})
	join.LeftKeys, join.RightKeys, join.Cond = nil, nil, expr.IsNull(intColumn(1))
	it := mustOpen(t.Context(), t, join, ints(make([]int64, 100*value.BatchRows)...))
	j := it.(*result).root.(*joinIterator)
	j.ctx = &expiring{Context: j.ctx, checks: 10}
	_, err := it.Next()
	wantError(t, err, "context canceled")
	if j.row > 0 {
		t.Errorf("the join went on to probe row %d", j.row)
	}
}

func TestFailureIsFinal(t *testing.T) {
	it := mustOpen(t.Context(), t, &Project{Input: &Scan{}, Exprs: []*expr.Expr{nil}}, ints(1))
	for range 2 {
		_, err := it.Next()
		wantError(t, err, "internal error")
	}
}

func TestExpressionErrorsAreReported(t *testing.T) {
	largest := expr.Const(value.OfInt(math.MaxInt64), value.Int8Type)
	overflow := &expr.Expr{Op: expr.OpAdd, Type: value.Int8Type, Args: []*expr.Expr{largest, largest}}
	list, cond, scan := []*expr.Expr{overflow}, expr.IsNull(overflow), &Scan{}
	join := func(spoil func(*Join)) Node {
		n := intJoin(scan, scan)
		spoil(n)
		return n
	}
	for _, plan := range []Node{
		&Values{Rows: [][]*expr.Expr{list}},
		&Filter{Input: scan, Cond: cond},
		&Project{Input: scan, Exprs: list},
		&Limit{Input: scan, Count: overflow},
		&Sort{Input: scan, Keys: []expr.SortKey{{Expr: overflow}}},
		&Bind{Input: scan, Targets: []Target{{Keys: list}}},
		&Aggregate{Input: scan, Groups: list},
		&Aggregate{Input: scan, Aggregates: []expr.Aggregate{{Name: "count", Args: list}}},
		join(func(n *Join) { n.LeftKeys = list }),
		join(func(n *Join) { n.RightKeys = list }),
		join(func(n *Join) { n.Cond = cond }),
	} {
		wantError(t, errorOf(t.Context(), plan, ints(1)), "out of range")
	}
}

func outline(n Node) string {
	var inputs []string
	for _, in := range n.Inputs() {
		inputs = append(inputs, outline(in))
	}
	return strings.TrimPrefix(fmt.Sprintf("%T%v", n, inputs), "*exec.")
}

func TestInputsReachEveryNode(t *testing.T) {
	const want = "Join[Values[] Limit[Join[Join[Project[Filter[Scan[]]] Aggregate[Scan[]]] Join[Scan[] Sort[Bind[Scan[]]]]]]]"
	if got := outline(intJoin(&Values{}, everyOperator())); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
