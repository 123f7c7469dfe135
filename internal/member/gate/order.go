package gate

import (
	"context"
	"slices"
	"time"
)

// This file says whose turn it is. Work that has begun goes before work that has not. Otherwise
// each connection would go to a new join, which then waits for a second one.

type (
	ticketKey struct{}
	urgentKey struct{}
)

// ticket is the place of one statement, in the lines of all pools.
type ticket struct {
	taken time.Time
	// served is set once the statement has been given a seat.
	served bool
}

// Ticket returns the context for a statement that holds no connection yet. It is
// ctx itself while nobody waits.
func (g *Gate) Ticket(ctx context.Context) context.Context {
	if g.waiting.Load() == 0 {
		return ctx
	}
	return context.WithValue(ctx, ticketKey{}, &ticket{taken: time.Now()})
}

// Urgent marks upkeep that must not wait for slow statements to end.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentKey{}, true) }

func (w *waiter) begun() bool { return w.ticket == nil || w.ticket.served }

func (w *waiter) since() time.Time {
	if w.ticket == nil {
		return w.began
	}
	return w.ticket.taken
}

func (w *waiter) compare(other *waiter) int {
	switch {
	case w.urgent && !other.urgent, w.urgent == other.urgent && w.begun() && !other.begun():
		return -1
	case w.urgent != other.urgent || w.begun() != other.begun():
		return 1
	}
	return w.since().Compare(other.since())
}

// nextLocked picks the next waiter. After a stall it favours the newest, since a goroutine that
// holds rows or a transaction and runs a second statement has only just asked.
func (d *Door) nextLocked(now time.Time) *waiter {
	const oldestEvery = 4
	d.turns++
	d.served = now
	first := slices.MinFunc(d.line, (*waiter).compare)
	stalled := slices.ContainsFunc(d.scopes[:], func(s *scope) bool { return now.Sub(s.stalled) < stallMemory })
	if stalled && !first.urgent && !first.begun() && d.turns%oldestEvery != 0 {
		return d.line[len(d.line)-1]
	}
	return first
}
