package bench

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// BenchmarkSnapshotMemory reports the peak heap while a table is copied to a
// file store, and its ratio for ten times the rows.
func BenchmarkSnapshotMemory(b *testing.B) {
	const rows = 50_000
	small, large := harness.NewMember(b, "small", harness.Postgres), harness.NewMember(b, "large", harness.Postgres)
	fixture.AddBulk(b, small, rows)
	fixture.AddBulk(b, large, 10*rows)
	m := harness.Open(b, harness.NewStore(b), small, large)
	var smallPeak, largePeak float64
	for b.Loop() {
		// The heap holds garbage too, so a longer watch sees a higher peak: both get the same.
		for range 10 {
			smallPeak = max(smallPeak, peakHeap(func() { m.TakeSnapshot(b, "small WITH (keep = 1)") }))
		}
		largePeak = max(largePeak, peakHeap(func() { m.TakeSnapshot(b, "large WITH (keep = 1)") }))
	}
	b.ReportMetric(smallPeak, "small-MB")
	b.ReportMetric(largePeak, "large-MB")
	b.ReportMetric(largePeak/smallPeak, "peak-ratio")
}

// peakHeap samples Go's heap while work runs, and returns megabytes.
func peakHeap(work func()) float64 {
	runtime.GC()
	var peak uint64
	var sampling sync.WaitGroup
	done := make(chan struct{})
	sampling.Go(func() {
		var stats runtime.MemStats
		for {
			runtime.ReadMemStats(&stats)
			peak = max(peak, stats.HeapAlloc)
			select {
			case <-done:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	})
	work()
	close(done)
	sampling.Wait()
	return float64(peak) / (1 << 20)
}
