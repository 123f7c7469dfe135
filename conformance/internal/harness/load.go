package harness

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	// WriterPause leaves the readers their share of a small machine.
	WriterPause = 15 * time.Millisecond
	// MaxWrites ends a writer whose readers hang.
	MaxWrites = 20_000
)

// Reader asks for a number of answers. Read gets one, and describes it if it is wrong.
type Reader struct {
	Answers int
	Read    func(context.Context) (violation string, err error)
}

// UnderLoad keeps calling each writer until the readers have had all their
// answers, or one of them has had a wrong one.
func UnderLoad(t *testing.T, writers []func() error, readers []Reader) (violations []string) {
	var (
		writing, reading, warm sync.WaitGroup
		stop                   atomic.Bool
		mu                     sync.Mutex
	)
	for _, write := range writers {
		warm.Add(1)
		writing.Go(func() {
			warmed := sync.OnceFunc(warm.Done)
			defer warmed()
			for n := 0; n < MaxWrites && !stop.Load(); n++ {
				if err := write(); err != nil {
					t.Errorf("a write failed: %v", err)
					stop.Store(true)
				}
				warmed()
				time.Sleep(WriterPause)
			}
		})
	}
	warm.Wait()
	for _, r := range readers {
		reading.Go(func() {
			for n := 0; n < r.Answers && !stop.Load(); n++ {
				violation, err := r.Read(t.Context())
				if err != nil {
					t.Errorf("a query failed: %v", err)
					stop.Store(true)
				}
				if violation != "" {
					mu.Lock()
					violations = append(violations, violation)
					mu.Unlock()
					stop.Store(true)
				}
				// An answer from memory must not use up its turns between two writes.
				time.Sleep(WriterPause / 8)
			}
		})
	}
	reading.Wait()
	stop.Store(true)
	writing.Wait()
	return violations
}

// ExpectNoViolations fails the test if there are any, and shows the first few.
func ExpectNoViolations(t *testing.T, violations []string) {
	t.Helper()
	if len(violations) > 0 {
		t.Errorf("%d violations, first:\n%s", len(violations), strings.Join(violations[:min(5, len(violations))], "\n"))
	}
}

// scenario provokes wrong answers, and describes those that it got.
type scenario func(t *testing.T, noScrub bool) (violations []string)

// ExpectScrubbingToMatter wants right answers from a scenario, and wrong ones once
// scrubbing is off. The second run proves that the scenario can catch a fault.
func ExpectScrubbingToMatter(t *testing.T, s scenario) {
	t.Run("scrubbed", func(t *testing.T) { ExpectNoViolations(t, s(t, false)) })
	t.Run("unscrubbed", func(t *testing.T) {
		if len(s(t, true)) == 0 {
			t.Error("every answer is right without scrubbing, so the scenario proves nothing")
		}
	})
}
