package bench

import (
	"context"
	"fmt"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/internal/testhook"
)

// BenchmarkSteady races a small join that reads one member twice against itself
// without the protection from DDL.
func BenchmarkSteady(b *testing.B) {
	var rows [][]string
	for _, s := range []fixture.DaybookShape{
		{Name: "PostgreSQL", Kind: harness.Postgres, Setup: fixture.PlainCredit},
		{Name: "PostgreSQL, partitioned", Kind: harness.Postgres, Setup: fixture.PartedCredit},
		{Name: "MySQL", Kind: harness.MySQL, Setup: fixture.PlainCredit},
	} {
		once(b, s.Name, func(b *testing.B) {
			l, near := fixture.NewDaybook(b, s, "")
			bare, held := raceHolding(b, near, nil)
			time, counter := figure(held.over(bare)), &harness.Link{}
			far := l.Books.ProxiedBy(b, counter.Relay)
			bare, held = raceHolding(b, harness.Open(b, "", far, l.Links), counter)
			rows = append(rows, []string{s.Name, time, fmt.Sprint(bare.trips.median(), " to ", held.trips.median())})
		})
	}
	printTable("A small join held against DDL, over the same without", []string{"", "Time", "Round trips"}, rows)
}

func raceHolding(b *testing.B, m harness.Mediator, counter *harness.Link) (bare, held *runner) {
	ask, cases := preparedOn(m.Live().Context(context.Background()), b, m.DB, fixture.DaybookQuery), []questionCase{{nil, []string{"7|7"}}}
	with := func(hooks testhook.Hooks) *runner {
		return &runner{cases: cases, link: counter, answer: func(args []any) ([]harness.Row, error) {
			defer m.SetHooks(hooks)()
			return ask(args)
		}}
	}
	bare, held = with(testhook.Hooks{NoHold: true}), with(testhook.Hooks{})
	harness.Check(b, held.ask())
	alternate(b, []*runner{bare, held})
	return bare, held
}
