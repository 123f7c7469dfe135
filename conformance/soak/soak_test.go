//go:build linux

package soak

import (
	"errors"
	"flag"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/conformance/internal/harness"
)

var (
	duration = flag.Duration("soak.duration", -1, "how long faults strike; each does at least once")
	seed     = flag.Uint64("soak.seed", 1, "the seed of the faults, the writes and the queries")
	sampled  = flag.Bool("soak.sample", false, "strike only one of the targets of each kind of fault, which the seed picks")
	chosen   = flag.String("soak.faults", "", "a regular expression for the faults that strike, such as 'bulk write|restore my'")
)

func TestMain(m *testing.M) {
	// The driver would log every connection that a fault breaks.
	_ = mysql.SetLogger(&mysql.NopLogger{})
	if os.Getenv(childVariable) != "" {
		serve()
		return
	}
	os.Exit(m.Run())
}

func TestSoak(t *testing.T) {
	if *duration < 0 {
		t.Skip("it starts servers of its own; make test and make soak run it")
	}
	pattern, err := regexp.Compile(*chosen)
	harness.Check(t, err)
	r := newRun(t, *seed)
	r.chosen = pattern
	if len(r.faults()) == 0 {
		t.Fatalf("no fault matches %q", pattern)
	}
	r.pause, r.longestOutage, r.bulkRows = 100*time.Millisecond, 2*poll, 4000
	if *duration > 0 {
		r.longestOutage, r.bulkRows = 3*time.Second, 50_000
	}
	began := time.Now()
	defer func() { t.Logf("seed %d, %s\n%s", r.seed, time.Since(began).Round(time.Second), &r.figures) }()

	stop := r.startLoad()
	r.askAll()
	start := r.measure("at the start")
	r.strike(*duration)
	stop()
	r.awaitHealing()
	r.askAll()
	r.checkGrowth(start)
	r.proveChecker()
	r.shutDown()
}

// proveChecker switches scrubbing off in one process, and waits for wrong answers.
func (r *run) proveChecker() {
	// The answers checked from here on are wrong on purpose, and do not count in the figures.
	kept := r.figures.group("answers checked")
	r.unscrubbed.Store(true)
	harness.Check(r.t, r.processes[0].life.Load().do("StopScrubbing"))
	stop := r.startLoad()
	err := eventually(func() error {
		if r.caught.Load() < 3 {
			return errors.New("the checker finds no wrong answers with scrubbing switched off")
		}
		return nil
	})
	stop()
	r.figures.counts["answers checked"] = kept
	r.figures.count("with scrubbing switched off", "wrong answers caught", int(r.caught.Load()))
	if err != nil {
		r.t.Error(err)
	}
}
