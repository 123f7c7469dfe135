package bench

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

const manyClients = 16

// BenchmarkShop prints tables of its own. Each part runs once, whatever
// -benchtime says; -racetime makes it longer.
func BenchmarkShop(b *testing.B) {
	s := fixture.LoadShop(b, 1)
	p := buildPlans(b, s, questionsOf(b, s))
	for _, part := range []struct {
		name string
		run  func(*plans, *testing.B)
	}{
		{"loopback", (*plans).onLoopback},
		{"delay", (*plans).withDelay},
		{"clients", (*plans).withManyClients},
		{"writers", (*plans).underWriters},
		{"peers", (*plans).amongPeers},
		{"passthrough", (*plans).passingThrough},
		{"views", (*plans).asViews},
		{"scale", (*plans).atTenTimes},
	} {
		once(b, part.name, func(b *testing.B) { part.run(p, b) })
	}
}

// once runs a part that does its own timing.
func once(b *testing.B, name string, part func(*testing.B)) {
	done := false
	b.Run(name, func(b *testing.B) {
		if !done {
			part(b)
		}
		done = true
		b.ReportMetric(0, "ns/op")
	})
}

// raceAll times the contenders on each question in turn.
func (p *plans) raceAll(b *testing.B, clients int, contenders ...contender) *results {
	all := &results{}
	for _, q := range p.questions {
		once(b, q.name, func(b *testing.B) {
			runners := runnersOf(q, contenders...)
			race(b, clients, runners)
			all.add(q.name, runners)
		})
	}
	return all
}

func (p *plans) onLoopback(b *testing.B) {
	p.checked = p.OpenIndexed(b, false)
	all := p.raceAll(b, 1, p.contenders(b, "hand", "live", "keys", "keys 0", "checked", "checked 0", "include", "include 0", "snapshot",
		"auto keys", "auto keys 0", "auto checked", "auto checked 0", "auto include")...)
	all.printTimes("Loopback")
	var rows [][]string
	for _, index := range []string{"keys", "keys 0", "checked", "checked 0", "include"} {
		cells := []string{"auto " + index}
		for q := range all.questions {
			auto := all.find(q, "auto "+index)
			cells = append(cells, figure(max(auto.over(all.find(q, "live")), auto.over(all.find(q, index)))))
		}
		rows = append(rows, cells)
	}
	printTable("plan = auto over the best forced plan", append([]string{""}, all.questions...), rows)
}

func (p *plans) withDelay(b *testing.B) {
	// Each mediator has a link of its own, so that no other's polls count against it.
	all, links := &results{}, map[string]*harness.Link{}
	var contenders []contender
	for _, names := range [][]string{{"hand"}, {"live"}, {"keys", "keys 0", "auto keys"}, {"checked", "auto checked"}, {"include", "include 0"}} {
		l := &harness.Link{Delay: time.Millisecond}
		far := &plans{Shop: through(b, p.Shop, l)}
		switch names[0] {
		case "live":
			far.keys = far.Open(b)
		case "keys":
			far.keys = far.OpenIndexed(b, false, trustPolls)
		case "checked":
			far.checked = far.OpenIndexed(b, false)
		case "include":
			far.include = far.OpenIndexed(b, true)
		}
		contenders = append(contenders, far.contenders(b, names...)...)
		for _, name := range names {
			links[name] = l
		}
	}
	for _, q := range p.questions {
		once(b, q.name, func(b *testing.B) {
			runners := runnersOf(q, contenders...)
			for _, r := range runners {
				r.link = links[r.name]
			}
			race(b, 1, runners)
			all.add(q.name, runners)
		})
	}
	all.printTimes("1 ms added each way")
	all.print("Round trips, parallel ones included, and kB moved", func(one, _ *runner) string {
		return fmt.Sprintf("%d, %s", one.trips.median(), figure(float64(one.bytes.median())/1000))
	})
}

func (p *plans) withManyClients(b *testing.B) {
	all := p.raceAll(b, manyClients, p.contenders(b, "hand", "live", "keys", "include")...)
	all.printTimes(fmt.Sprint(manyClients, " clients"))
	all.print("Checked answers a second", func(one, _ *runner) string { return figure(float64(len(one.times)) / one.spent.Seconds()) })
}

func (p *plans) amongPeers(b *testing.B) {
	peers := slices.Concat(fdwHub(b, p.Shop), duckDB(b, p.Shop), trinoPeer(b, p.Shop))
	all := p.raceAll(b, 1, append(p.contenders(b, "hand", "live", "keys", "include", "snapshot"), peers...)...)
	all.printTimes("Peers")
	drawChart(b, all)
}

// passingThrough compares point queries with the member's own driver.
func (p *plans) passingThrough(b *testing.B) {
	const connections = 12
	all := &results{}
	for _, m := range []struct {
		harness.Member
		dialect, query, placeholder string
	}{
		{p.CRM, "postgres", "SELECT id, email, name FROM %scustomers WHERE id = %s", "$1"},
		{p.Sales, "mysql", "SELECT id, amount, status FROM %sorders WHERE id = %s", "?"},
	} {
		var cases []questionCase
		for _, c := range p.questions[0].cases {
			cases = append(cases, questionCase{c.args, p.Oracle.Direct().Query(b, fmt.Sprintf(m.query, m.Alias+".", "$1"), c.args...).Rows})
		}
		query, ctx := fmt.Sprintf(m.query, "", m.placeholder), context.Background()
		for _, prepared := range []bool{true, false} {
			runners := []*runner{{name: "raw driver", cases: cases}, {name: "mediator", cases: cases}}
			// One connection can be steadily a fifth faster than another.
			for range connections {
				for i, db := range []*sql.DB{poolOf(b, m.Member), harness.Open(b, "mediator.dialect="+m.dialect, m.Member).DB} {
					runners[i].answer = func(args []any) ([]harness.Row, error) {
						_, rows, err := harness.ReadRows(db.QueryContext(ctx, query, args...))
						return rows, err
					}
					if prepared {
						runners[i].answer = preparedOn(ctx, b, db, query)
					}
				}
				alternate(b, runners)
			}
			name := m.dialect
			if prepared {
				name += ", prepared"
			}
			all.add(name, runners)
		}
	}
	writers := []*runner{{name: "raw driver"}, {name: "mediator"}}
	for i, db := range []*sql.DB{poolOf(b, p.CRM), harness.Open(b, "", p.CRM).DB} {
		stmt, err := db.Prepare("UPDATE customers SET segment = segment WHERE id = $1")
		harness.Check(b, err)
		writers[i].cases, writers[i].answer = []questionCase{{[]any{1}, []string{"1"}}, {[]any{2}, []string{"1"}}}, writing(stmt, func(args []any) any { return args[0] })
	}
	alternate(b, writers)
	all.add("postgres, prepared write", writers)
	all.printTimes("Passthrough")
}

// through returns the shop as it is reached over l.
func through(b *testing.B, s fixture.Shop, l *harness.Link) fixture.Shop {
	for _, m := range []*harness.Member{&s.CRM, &s.Catalog, &s.Sales} {
		*m = m.ProxiedBy(b, l.Relay)
	}
	return s
}
