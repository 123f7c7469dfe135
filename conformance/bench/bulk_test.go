//go:build linux

package bench

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// BenchmarkBulk has another program write in bulk, while 32 point readers use plan = auto
// and 32 more plan = live. It fails on a wrong answer, and past 300 MB.
func BenchmarkBulk(b *testing.B) {
	var rows [][]string
	for _, k := range harness.ServerKinds {
		for _, w := range []struct {
			name, update string
			rows         int
		}{
			{"narrow", "other = other + 1", 1_000_000},
			{"narrow, indexed column", "n = n + 1", 200_000},
			{"wide", "body = repeat(md5(concat(id)), 1600)", 3000},
		} {
			once(b, k.Name+"/"+w.name, func(b *testing.B) {
				d := fixture.NewDocs(b, k, w.rows, "")
				d.Mediator = harness.Open(b, "mediator.memory=64MB; away.trust_polls=on", d.Home, d.Away)
				// An index of them all would not leave a build room in 64 MB.
				d.Exec(b, "CREATE JOIN INDEX docs ON "+fixture.DocsJoin+" WHERE d.id <= 100000 INCLUDE (d.n)")
				resetPeak(b)
				auto, live := readWhile(b, d, func() {
					d.Away.Exec(b, "UPDATE docs SET "+w.update)
					const within = " WHERE d.id <= 100000"
					d.Indexed().Expect(b, fixture.DocsTotal+within, d.Live().Query(b, fixture.DocsTotal+within).Rows...)
				})
				peak := peakMegabytes(b)
				if peak > 300 {
					b.Errorf("the process took %d MB", peak)
				}
				rows = append(rows, []string{k.Name + ", " + w.name, fmt.Sprint(peak), milliseconds(auto), milliseconds(live),
					figure(float64(auto) / float64(live)), fmt.Sprint(d.Counter(b, "docs", "builds"))})
			})
		}
	}
	printTable("Beside a bulk write", []string{"", "Peak MB", "p99 auto", "p99 live", "Ratio", "Builds"}, rows)
}

// readWhile returns the 99th percentile of each plan's times.
func readWhile(b *testing.B, d fixture.Docs, work func()) (auto, live time.Duration) {
	const readers, pause = 32, 50 * time.Millisecond
	ctx, stop := context.WithCancel(context.Background())
	var reading sync.WaitGroup
	defer reading.Wait()
	defer stop()
	var runners []*runner
	for _, c := range []harness.Client{d.Client, d.Live()} {
		query := "SELECT d.title, d.id FROM " + fixture.DocsJoin + " WHERE d.id = $1 AND d.id <= 100000"
		r := &runner{answer: preparedOn(c.Context(context.Background()), b, d.DB, query)}
		for id := 1; id <= 1000; id++ {
			r.cases = append(r.cases, questionCase{[]any{id}, []string{fmt.Sprint("old|", id)}})
		}
		runners = append(runners, r)
		for range readers {
			reading.Go(func() {
				for ; ctx.Err() == nil; time.Sleep(pause) {
					if err := r.ask(); err != nil {
						b.Error(err)
						return
					}
				}
			})
		}
	}
	time.Sleep(time.Second) // Their connections open.
	for _, r := range runners {
		r.mu.Lock()
		r.times = nil
		r.mu.Unlock()
	}
	work()
	stop()
	reading.Wait()
	return runners[0].times.quantile(0.99), runners[1].times.quantile(0.99)
}

// BenchmarkLargeValues takes a snapshot of 100 values of 10 MB, with memory=128MB.
func BenchmarkLargeValues(b *testing.B) {
	d := fixture.NewDocs(b, harness.Postgres, 100, "")
	d.Mediator = harness.Open(b, "mediator.memory=128MB; "+harness.NewStore(b), d.Away)
	d.Away.Exec(b, "UPDATE docs SET body = repeat(md5(id::text), 312500)")
	resetPeak(b)
	d.TakeSnapshot(b, "away (docs)")
	b.ReportMetric(float64(peakMegabytes(b)), "peak-MB")
}

// BenchmarkIdle counts what idle polls cost MariaDB, with 25 tables and beside a large open transaction.
func BenchmarkIdle(b *testing.B) {
	d, join := fixture.NewDocs(b, harness.MySQL, 100_000, ""), fixture.DocsJoin
	for i := range 24 {
		d.Away.Exec(b, fmt.Sprintf("CREATE TABLE t%d (id integer PRIMARY KEY)", i))
		join += fmt.Sprintf(" JOIN away.t%d ON t%[1]d.id = d.id", i)
	}
	d.Exec(b, "CREATE JOIN INDEX wide ON "+join)
	pidFile := d.Away.Direct().Query(b, "SELECT @@pid_file").Rows[0]
	var rows [][]string
	measure := func(name string, each func()) {
		const settle, span = 2 * time.Second, 5 * time.Second
		during := func(span time.Duration) {
			for began := time.Now(); time.Since(began) < span; time.Sleep(100 * time.Millisecond) {
				each()
			}
		}
		during(settle)
		trips, ticks := d.Link.Trips.Load(), processTicks(b, pidFile)
		during(span)
		rows = append(rows, []string{name, figure(float64(d.Link.Trips.Load()-trips) / span.Seconds()), figure(float64(processTicks(b, pidFile)-ticks) / 100 / span.Seconds())})
	}
	look := func() { d.Query(b, "SELECT state FROM mediator.indexes") }
	measure("Being read", look)
	measure("Not read", func() {})
	tx, err := d.Away.Begin("UPDATE docs SET other = 1")
	harness.Check(b, err)
	defer tx.Rollback()
	measure("Being read, beside 100,000 uncommitted rows", look)
	printTable("Idle polls of 25 tables", []string{"", "Statements a second", "Share of a core"}, rows)
}

// processTicks is the time that a process has run, in hundredths of a second.
func processTicks(b *testing.B, pidFile string) (ticks int) {
	pid, err := os.ReadFile(pidFile)
	harness.Check(b, err)
	stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/stat")
	harness.Check(b, err)
	const user, system = 13, 14
	for _, field := range strings.Fields(string(stat))[user : system+1] {
		n, err := strconv.Atoi(field)
		harness.Check(b, err)
		ticks += n
	}
	return ticks
}

func resetPeak(b *testing.B) {
	debug.FreeOSMemory()
	harness.Check(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
}

func peakMegabytes(b *testing.B) int {
	status, err := os.ReadFile("/proc/self/status")
	harness.Check(b, err)
	kilobytes, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	harness.Check(b, err)
	return kilobytes >> 10
}
