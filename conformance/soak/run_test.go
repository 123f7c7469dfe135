//go:build linux

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
)

const (
	poll = 250 * time.Millisecond
	// The survivor is the process that is never killed, so that its leaks add up. Its memory
	// limit is small, or else its caches would look like a leak. It alone has a short
	// retention, and prunes for all.
	survivor  = 2
	retention = 2 * time.Second
	// loudViolations is how many of each kind are printed in full.
	loudViolations = 100
)

// run is the members, the processes and the oracle.
type run struct {
	t         *testing.T
	seed      uint64
	members   [members]*member
	processes []*process
	oracle    oracle
	versions  atomic.Int64
	figures   figures
	// pause is the mean time between a writer's or a reader's statements.
	pause, longestOutage time.Duration
	// bulkRows is the most rows of a bulk write.
	bulkRows int
	// chosen matches the faults that strike.
	chosen *regexp.Regexp
	// unscrubbed is set once wrong answers are expected, and caught counts them.
	unscrubbed atomic.Bool
	caught     atomic.Int64

	mu         sync.Mutex
	severances map[route]outage
	recent     []string
}

func newRun(t *testing.T, seed uint64) *run {
	r := &run{
		t: t, seed: seed, severances: map[route]outage{},
		figures: figures{counts: map[string]map[string]int{}, times: map[string]time.Duration{}},
		members: [members]*member{newPostgres(t), newMySQL(t), newSQLite(t)},
		processes: []*process{
			{name: "with store", stored: true, history: true, dsn: "mediator.retention=1m; pg.notify=on; mediator.store=" + filepath.Join(t.TempDir(), "store.db")},
			{name: "without store", dsn: "mediator.retention=1m"},
			{name: "survivor", history: true, dsn: "mediator.memory=4MB; mediator.retention=" + retention.String()},
		},
	}
	for at, m := range r.members {
		m.lanes = &r.oracle[at]
		harness.Check(t, m.create())
	}
	for _, p := range r.processes {
		dsn := "mediator.poll=" + poll.String()
		for at, m := range r.members {
			address := ""
			if m.server != nil {
				p.proxies[at] = harness.NewProxy(t, m.server.address())
				address = p.proxies[at].Address()
			}
			dsn += "; " + m.name + "=" + m.url(address)
		}
		p.dsn = dsn + "; " + p.dsn
		t.Cleanup(func() {
			if l := p.life.Load(); l != nil {
				l.kill()
			}
		})
		harness.Check(t, p.start())
	}
	return r
}

// violation records a broken guarantee. The run goes on.
func (r *run) violation(kind, format string, args ...any) {
	if kind == "wrong answer" && r.unscrubbed.Load() {
		r.caught.Add(1)
		return
	}
	r.figures.count("VIOLATIONS", kind, 1)
	if r.figures.group("VIOLATIONS")[kind] <= loudViolations {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.t.Errorf("%s %s: %s\nseed %d, after: %s", clock(), kind, fmt.Sprintf(format, args...), r.seed, strings.Join(r.recent, "; "))
	}
}

func clock() string { return time.Now().Format("15:04:05.000") }

// startLoad starts the writers and readers.
func (r *run) startLoad() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	var stream uint64
	start := func(pause time.Duration, work func(*rand.Rand)) {
		stream++
		random := rand.New(rand.NewPCG(r.seed, stream))
		workers.Go(func() { paced(ctx, random, pause, func() { work(random) }) })
	}
	for at, m := range r.members {
		for lane := range ownLane {
			start(r.pause, func(random *rand.Rand) { r.writeDirectly(random, m, lane) })
		}
		start(4*r.pause, func(random *rand.Rand) { r.writeAndRead(random, at) })
	}
	for _, p := range r.processes {
		for range 2 {
			start(r.pause, func(random *rand.Rand) { r.read(random, p) })
		}
	}
	stop = func() { cancel(); workers.Wait() }
	r.t.Cleanup(stop)
	return stop
}

// strike causes every fault once, in the seed's order, and again until the time is up.
// Some come while the indexes still heal from the last.
func (r *run) strike(duration time.Duration) {
	random, deadline := rand.New(rand.NewPCG(r.seed, 0)), time.Now().Add(duration)
	for round := 0; round == 0 || time.Now().Before(deadline); round++ {
		faults := r.faults()
		struck := map[string]bool{}
		for _, i := range random.Perm(len(faults)) {
			if round > 0 && time.Now().After(deadline) {
				break
			}
			f := faults[i]
			if *sampled && struck[f.kind] {
				continue
			}
			struck[f.kind] = true
			r.mu.Lock()
			r.recent = append(r.recent[max(0, len(r.recent)-3):], clock()+" "+f.kind+" "+f.target)
			r.mu.Unlock()
			r.t.Log(clock(), f.kind, f.target)
			r.figures.count("faults", f.kind, 1)
			if err := f.strike(rand.New(rand.NewPCG(random.Uint64(), 0))); err != nil {
				r.violation("failed fault", "%s %s: %v", f.kind, f.target, err)
			}
			if random.IntN(4) > 0 {
				r.awaitHealing()
				time.Sleep(time.Duration(random.Int64N(int64(r.longestOutage))))
			}
		}
	}
}

// awaitHealing waits until every index is ready, and past the present.
func (r *run) awaitHealing() {
	began := time.Now()
	for _, p := range r.processes {
		err := eventually(func() error {
			builds, err := p.life.Load().healthy(began)
			r.figures.count("upkeep", "builds of indexes", builds)
			return err
		})
		if err != nil {
			r.violation("no healing", "%s: %v", p.name, err)
		}
	}
	r.figures.longest("time to heal", time.Since(began))
}

// askAll puts every question to every process.
func (r *run) askAll() {
	for _, p := range r.processes {
		for _, ix := range indexes {
			for _, w := range ways {
				if w == pastCut || w.plan == "snapshot" && !p.history {
					continue
				}
				if err := r.ask(p, question{index: ix}, w); err != nil {
					r.violation("failed query", "%s, %s, %v, with no fault: %v", p.name, ix.name, w, err)
				}
			}
		}
	}
}
