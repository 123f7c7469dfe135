package conformance

import (
	"context"
	"fmt"
	"testing"

	"github.com/mediator/mediator/internal/testhook"
)

// BenchmarkSteady races a small join that reads one member twice against itself
// without the protection from DDL.
func BenchmarkSteady(b *testing.B) {
	var rows [][]string
	for _, s := range []daybookShape{
		{name: "PostgreSQL", kind: pg, setup: plainCredit},
		{name: "PostgreSQL, partitioned", kind: pg, setup: partedCredit},
		{name: "MySQL", kind: my, setup: plainCredit},
	} {
		once(b, s.name, func(b *testing.B) {
			l, near := newDaybook(b, s, "")
			bare, held := raceHolding(b, near, nil)
			time, counter := figure(held.over(bare)), &link{}
			far, _ := l.books.proxiedBy(b, counter.relay)
			bare, held = raceHolding(b, open(b, "", far, l.links), counter)
			rows = append(rows, []string{s.name, time, fmt.Sprint(bare.trips.median(), " to ", held.trips.median())})
		})
	}
	printTable("A small join held against DDL, over the same without", []string{"", "Time", "Round trips"}, rows)
}

func raceHolding(b *testing.B, m mediator, counter *link) (bare, held *runner) {
	ask, cases := preparedOn(m.live().context(context.Background()), b, m.db, daybookQuery), []asked{{nil, []string{"7|7"}}}
	with := func(hooks testhook.Hooks) *runner {
		return &runner{cases: cases, link: counter, answer: func(args []any) ([]row, error) {
			defer m.setHooks(hooks)()
			return ask(args)
		}}
	}
	bare, held = with(testhook.Hooks{NoHold: true}), with(testhook.Hooks{})
	check(b, held.ask())
	alternate(b, []*runner{bare, held})
	return bare, held
}
