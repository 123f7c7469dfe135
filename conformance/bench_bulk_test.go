//go:build linux

package conformance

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
)

// BenchmarkBulk has another program write in bulk, while 32 point readers use plan = auto
// and 32 more plan = live. It fails on a wrong answer, and past 300 MB.
func BenchmarkBulk(b *testing.B) {
	var rows [][]string
	for _, k := range serverKinds {
		for _, w := range []struct {
			name, update string
			rows         int
		}{
			{"narrow", "other = other + 1", 1_000_000},
			{"narrow, indexed column", "n = n + 1", 200_000},
			{"wide", "body = repeat(md5(concat(id)), 1600)", 3000},
		} {
			once(b, k.name+"/"+w.name, func(b *testing.B) {
				d := newDocs(b, k, w.rows, "")
				d.mediator = open(b, "mediator.memory=64MB; away.trust_polls=on", d.home, d.away)
				// An index of them all would not leave a build room in 64 MB.
				d.exec(b, "CREATE JOIN INDEX docs ON "+docsJoin+" WHERE d.id <= 100000 INCLUDE (d.n)")
				resetPeak(b)
				auto, live := d.readWhile(b, func() {
					d.away.Exec(b, "UPDATE docs SET "+w.update)
					const within = " WHERE d.id <= 100000"
					d.indexed().expect(b, docsTotal+within, d.live().query(b, docsTotal+within).rows...)
				})
				peak := peakMegabytes(b)
				if peak > 300 {
					b.Errorf("the process took %d MB", peak)
				}
				rows = append(rows, []string{k.name + ", " + w.name, fmt.Sprint(peak), milliseconds(auto), milliseconds(live),
					figure(float64(auto) / float64(live)), fmt.Sprint(d.counter(b, "docs", "builds"))})
			})
		}
	}
	printTable("Beside a bulk write", []string{"", "Peak MB", "p99 auto", "p99 live", "Ratio", "Builds"}, rows)
}

// readWhile returns the 99th percentile of each plan's times.
func (d docs) readWhile(b *testing.B, work func()) (auto, live time.Duration) {
	const readers, pause = 32, 50 * time.Millisecond
	ctx, stop := context.WithCancel(context.Background())
	var reading sync.WaitGroup
	defer reading.Wait()
	defer stop()
	var runners []*runner
	for _, c := range []client{d.client, d.live()} {
		query := "SELECT d.title, d.id FROM " + docsJoin + " WHERE d.id = $1 AND d.id <= 100000"
		r := &runner{answer: preparedOn(c.context(context.Background()), b, d.db, query)}
		for id := 1; id <= 1000; id++ {
			r.cases = append(r.cases, asked{[]any{id}, []string{fmt.Sprint("old|", id)}})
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
	d := newDocs(b, pg, 100, "")
	d.mediator = open(b, "mediator.memory=128MB; "+newStore(b), d.away)
	d.away.Exec(b, "UPDATE docs SET body = repeat(md5(id::text), 312500)")
	resetPeak(b)
	d.take(b, "away (docs)")
	b.ReportMetric(float64(peakMegabytes(b)), "peak-MB")
}

// BenchmarkIdle counts what idle polls cost MariaDB, with 25 tables and beside a large open transaction.
func BenchmarkIdle(b *testing.B) {
	d, join := newDocs(b, my, 100_000, ""), docsJoin
	for i := range 24 {
		d.away.Exec(b, fmt.Sprintf("CREATE TABLE t%d (id integer PRIMARY KEY)", i))
		join += fmt.Sprintf(" JOIN away.t%d ON t%[1]d.id = d.id", i)
	}
	d.exec(b, "CREATE JOIN INDEX wide ON "+join)
	pidFile := d.away.direct().query(b, "SELECT @@pid_file").rows[0]
	var rows [][]string
	measure := func(name string, each func()) {
		const settle, span = 2 * time.Second, 5 * time.Second
		during := func(span time.Duration) {
			for began := time.Now(); time.Since(began) < span; time.Sleep(100 * time.Millisecond) {
				each()
			}
		}
		during(settle)
		trips, ticks := d.link.trips.Load(), processTicks(b, pidFile)
		during(span)
		rows = append(rows, []string{name, figure(float64(d.link.trips.Load()-trips) / span.Seconds()), figure(float64(processTicks(b, pidFile)-ticks) / 100 / span.Seconds())})
	}
	look := func() { d.query(b, "SELECT state FROM mediator.indexes") }
	measure("Being read", look)
	measure("Not read", func() {})
	tx, err := d.away.begin("UPDATE docs SET other = 1")
	check(b, err)
	defer tx.Rollback()
	measure("Being read, beside 100,000 uncommitted rows", look)
	printTable("Idle polls of 25 tables", []string{"", "Statements a second", "Share of a core"}, rows)
}

// processTicks is the time that a process has run, in hundredths of a second.
func processTicks(b *testing.B, pidFile string) (ticks int) {
	pid, err := os.ReadFile(pidFile)
	check(b, err)
	stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/stat")
	check(b, err)
	const user, system = 13, 14
	for _, field := range strings.Fields(string(stat))[user : system+1] {
		n, err := strconv.Atoi(field)
		check(b, err)
		ticks += n
	}
	return ticks
}

func resetPeak(b *testing.B) {
	debug.FreeOSMemory()
	check(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
}

func peakMegabytes(b *testing.B) int {
	status, err := os.ReadFile("/proc/self/status")
	check(b, err)
	kilobytes, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	check(b, err)
	return kilobytes >> 10
}
