package bench

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

// changesPerSecond is the writers' pace, in statements of changesPerWrite rows.
const changesPerSecond, changesPerWrite = 2000, 20

// churn changes the shop's tuples and none of the questions' answers: it moves
// old orders among the customers of one country, and edits columns that no
// question reads.
type churn struct {
	fixture.Shop
	customers, orders []string
	writes            int
}

func newChurn(b *testing.B, s fixture.Shop) *churn {
	const restless = " crm.customers c WHERE c.country = '" + writersCountry + "'"
	return &churn{
		Shop:      s,
		customers: s.Oracle.Direct().Query(b, "SELECT id FROM"+restless).Rows,
		orders: s.Oracle.Direct().Query(b, "SELECT o.id FROM sales.orders o,"+restless+
			" AND c.id = o.customer_id AND o.coupon_code IS NULL AND o.id < 400000").Rows,
	}
}

// write sends eight statements in ten to the orders.
func (c *churn) write() (err error) {
	c.writes++
	some := func(ids []string) string {
		at := c.writes * changesPerWrite % (len(ids) - changesPerWrite)
		return " WHERE id IN (" + strings.Join(ids[at:at+changesPerWrite], ", ") + ")"
	}
	switch c.writes % 10 {
	case 0:
		_, err = c.CRM.DB.Exec("UPDATE customers SET signed_up_at = signed_up_at + interval '1s'" + some(c.customers))
	case 5:
		_, err = c.Catalog.DB.Exec(fmt.Sprintf("UPDATE products SET price = price + 1 WHERE id BETWEEN %d + 1 AND %[1]d + %d", c.writes%900*changesPerWrite, changesPerWrite))
	default:
		_, err = c.Sales.DB.Exec("UPDATE orders SET customer_id = " + c.customers[time.Now().Nanosecond()%len(c.customers)] + some(c.orders))
	}
	return err
}

// during writes at the set pace while work runs, and returns the pace it kept.
func (c *churn) during(b *testing.B, work func()) float64 {
	var stop atomic.Bool
	var writer errgroup.Group
	start, n := time.Now(), 0
	writer.Go(func() (err error) {
		for ; err == nil && !stop.Load(); n += changesPerWrite {
			time.Sleep(time.Until(start.Add(time.Duration(n) * time.Second / changesPerSecond)))
			err = c.write()
		}
		return err
	})
	func() {
		defer stop.Store(true)
		work()
	}()
	harness.Check(b, writer.Wait())
	return float64(n) / time.Since(start).Seconds()
}

func (p *plans) underWriters(b *testing.B) {
	contenders := p.contenders(b, "hand", "live", "keys", "keys 0", "include", "include 0", "auto keys 0")
	idle := p.raceAll(b, 1, contenders[2], contenders[4])
	var busy *results
	var lags samples[time.Duration]
	pace := newChurn(b, p.Shop).during(b, func() {
		busy = p.raceAll(b, 1, contenders...)
		for range 1000 {
			var report driver.Report
			ctx := driver.WithReport(harness.Client{}.Indexed().Within("1h").Context(b.Context()), &report)
			harness.Check(b, p.keys.DB.QueryRowContext(ctx, p.questions[4].query).Scan(new(int)))
			lags = append(lags, report.Staleness)
			time.Sleep(7 * time.Millisecond)
		}
	})
	busy.printTimes(fmt.Sprintf("Under %.0f changes a second", pace))
	slowdown := map[*runner]float64{}
	for q, runners := range idle.runners {
		for _, r := range runners {
			slowdown[r] = busy.find(q, r.name).over(r)
		}
	}
	idle.print("Under writers over idle", func(one, _ *runner) string { return figure(slowdown[one]) })
	fmt.Printf("\nLag with polls every 100 ms: median %s ms, p99 %s ms\n", milliseconds(lags.median()), milliseconds(lags.quantile(0.99)))
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// buildIndex measures the time that an index takes to build, and its size.
func buildIndex(b *testing.B, s fixture.Shop, definition string) (took time.Duration, bytes float64) {
	m := s.Open(b)
	// The pools are connected, as those of the plain read are.
	m.Query(b, s.Workloads[0].Query)
	before, start := liveHeap(), time.Now()
	m.Exec(b, definition)
	took, bytes = time.Since(start), liveHeap()-before
	harness.Check(b, m.DB.Close())
	return took, bytes
}

// readAll is the time to read the columns of the three tables, and keep nothing.
func readAll(b *testing.B, s fixture.Shop, customers, products, orders string) time.Duration {
	start := time.Now()
	for m, query := range map[harness.Member]string{s.CRM: customers + " FROM customers", s.Catalog: products + " FROM products", s.Sales: orders + " FROM orders"} {
		targets := make([]any, 1+strings.Count(query, ","))
		for i := range targets {
			targets[i] = new(any)
		}
		rows, err := m.DB.Query("SELECT " + query)
		harness.Check(b, scanEach(rows, err, func() {}, targets...))
	}
	return time.Since(start)
}

// asViews compares the costs of the three ways to hold a join.
func (p *plans) asViews(b *testing.B) {
	const tuples, repeats = 500_000, 5
	var rows [][]string
	for _, v := range []struct{ name, include, customers, products, orders string }{
		{"keys", "", "id", "id", "id, customer_id, product_id"},
		{"include", fixture.PurchasesColumns, "id, name, email, country", "id, name, category", "id, customer_id, product_id, amount, ordered_at, status"},
		{
			"include (*)", " INCLUDE (*)", "id, name, email, country, segment, signed_up_at", "id, name, category, price",
			"id, customer_id, product_id, amount, ordered_at, status, quantity, coupon_code",
		},
	} {
		var builds, reads samples[time.Duration]
		var sizes samples[int64]
		for range repeats {
			took, bytes := buildIndex(b, p.Shop, fixture.PurchasesIndex+v.include)
			builds, sizes, reads = append(builds, took), append(sizes, int64(bytes)), append(reads, readAll(b, p.Shop, v.customers, v.products, v.orders))
		}
		rows = append(rows, []string{
			v.name, figure(float64(sizes.median()) / 1e6), figure(float64(sizes.median()) / tuples),
			milliseconds(builds.median()), milliseconds(reads.median()), figure(float64(builds.median()) / float64(reads.median())),
		})
	}
	printTable("Building an index", []string{"", "MB", "Bytes a tuple", "Build ms", "Read ms", "Build over read"}, rows)
}

// catchingUp returns a function that writes a second's changes, and times how
// long an index that has not polled yet takes to catch up.
func catchingUp(b *testing.B, s fixture.Shop, count question) func() time.Duration {
	m, c := harness.Open(b, "mediator.poll=1h", s.CRM, s.Catalog, s.Sales), newChurn(b, s)
	m.Exec(b, fixture.PurchasesIndex)
	return func() time.Duration {
		for range changesPerSecond / changesPerWrite {
			harness.Check(b, c.write())
		}
		start := time.Now()
		m.Indexed().Expect(b, count.query, count.cases[0].want...)
		return time.Since(start)
	}
}

func (p *plans) atTenTimes(b *testing.B) {
	s := fixture.LoadShop(b, 10)
	large, all := buildPlans(b, s, questionsOf(b, s)), &results{}
	names := []string{"hand", "live", "keys", "include", "snapshot"}
	small, big := p.contenders(b, names...), large.contenders(b, names...)
	growth := map[*runner]float64{}
	for i, q := range p.questions {
		once(b, q.name, func(b *testing.B) {
			before, after := runnersOf(q, small...), runnersOf(large.questions[i], big...)
			race(b, 1, append(before, after...))
			for k, r := range after {
				growth[r] = r.over(before[k])
			}
			all.add(q.name, after)
		})
	}
	all.print("Ten times the data: median over that of the plain shop", func(one, _ *runner) string { return figure(growth[one]) })

	var times [2]samples[time.Duration]
	catchUps := []func() time.Duration{catchingUp(b, p.Shop, p.questions[4]), catchingUp(b, s, large.questions[4])}
	for round := range 30 {
		times[round%2] = append(times[round%2], catchUps[round%2]())
	}
	var rows [][]string
	for i, one := range []fixture.Shop{p.Shop, s} {
		took, bytes := buildIndex(b, one, fixture.PurchasesIndex)
		rows = append(rows, []string{[]string{"plain", "ten times"}[i], figure(bytes / 1e6), milliseconds(took), milliseconds(times[i].median())})
	}
	printTable("An index of keys", []string{"", "MB", "Build ms", fmt.Sprint("Ms for ", changesPerSecond, " changes")}, rows)
}
