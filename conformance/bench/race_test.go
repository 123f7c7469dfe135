package bench

import (
	"flag"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mediator/mediator/conformance/internal/harness"
)

var raceTime = flag.Duration("racetime", 400*time.Millisecond, "how long each contender answers each question")

const (
	// rounds is how many turns a contender's time is cut into.
	rounds = 100
	// leastRounds is how many turns a contender gets even if it is too slow for its time.
	leastRounds = 7
)

// answerer answers one question for given arguments. Any goroutine may call it.
type answerer func(args []any) ([]harness.Row, error)

// contender is one way to answer questions. It gives nil for one that it skips.
type contender struct {
	name    string
	prepare func(question) answerer
}

// runner is a contender at work on one question.
type runner struct {
	name   string
	answer answerer
	cases  []questionCase
	next   atomic.Int64
	// link, if set, carries its traffic.
	link *harness.Link

	mu    sync.Mutex // guards the samples
	times samples[time.Duration]
	trips samples[int64]
	bytes samples[int64]
	spent time.Duration
}

type samples[T time.Duration | int64] []T

func (s samples[T]) quantile(q float64) T {
	slices.Sort(s)
	return s[int(q*float64(len(s)-1)+0.5)]
}

func (s samples[T]) median() T { return s.quantile(0.5) }

func runnersOf(q question, contenders ...contender) (runners []*runner) {
	for _, c := range contenders {
		if answer := c.prepare(q); answer != nil {
			runners = append(runners, &runner{name: c.name, answer: answer, cases: q.cases})
		}
	}
	return runners
}

// race gives the runners turns, starting with another each round, so that the
// machine's noise falls on all alike. The first round only warms them up.
func race(b *testing.B, clients int, runners []*runner) {
	for round := range 1 + rounds {
		for i := range runners {
			r := runners[(round+i)%len(runners)]
			if round > leastRounds && r.spent > 2**raceTime {
				continue
			}
			if err := r.turn(clients); err != nil {
				b.Fatalf("%s: %v", r.name, err)
			}
			if round == 0 {
				r.times, r.trips, r.bytes, r.spent = nil, nil, nil, 0
			}
		}
	}
}

// alternate takes turns of one question each. In longer ones a server's thread
// settles on the caller's core or on the other, which outweighs a few microseconds.
func alternate(b *testing.B, runners []*runner) {
	for start := time.Now(); time.Since(start) < *raceTime; {
		for _, r := range runners {
			if err := r.ask(); err != nil {
				b.Fatalf("%s: %v", r.name, err)
			}
		}
	}
}

func (r *runner) turn(clients int) error {
	var group errgroup.Group
	start := time.Now()
	for range clients {
		group.Go(func() (err error) {
			for more := true; more && err == nil; more = time.Since(start) < *raceTime/rounds {
				err = r.ask()
			}
			return err
		})
	}
	err := group.Wait()
	r.spent += time.Since(start)
	return err
}

// ask times the next case, and then checks its answer.
func (r *runner) ask() error {
	c := r.cases[int(r.next.Add(1))%len(r.cases)]
	trips, bytes := r.link.Traffic()
	start := time.Now()
	rows, err := r.answer(c.args)
	elapsed := time.Since(start)
	tripsAfter, bytesAfter := r.link.Traffic()
	if err != nil {
		return err
	}
	if diff := harness.DiffRows(harness.FormatRows(rows), c.want, true); diff != "" {
		return fmt.Errorf("%v: %s", c.args, diff)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.times, r.trips, r.bytes = append(r.times, elapsed), append(r.trips, tripsAfter-trips), append(r.bytes, bytesAfter-bytes)
	return nil
}

func (r *runner) over(other *runner) float64 {
	return float64(r.times.median()) / float64(other.times.median())
}
