package queue

import (
	"database/sql"
	"fmt"
	"slices"
	"time"
)

const (
	// idleLimit is how long connections may lie unused while a statement waits for one. Only this
	// time shows that their client is the very goroutine that waits.
	idleLimit = 5 * time.Second
	tick      = idleLimit / 10
)

// Jam is the error of a statement that cannot get a connection.
type Jam struct {
	Member string
	size   int
	// Cycle is set if the clients wait for each other, and not for the application.
	Cycle bool
	// Retry is set if the statement only needs to release its connections and start again.
	Retry bool
}

func (j *Jam) Error() string {
	why := fmt.Sprintf("open rows, transactions or session state have held them unused for %s: close those first", idleLimit)
	if j.Cycle {
		why = "their holders wait for one that this connection holds, which is a deadlock: reach members in one order"
	}
	return fmt.Sprintf("no connection is free (max_conns, or a borrowed pool's limit, is %d), and %s, or raise the limit", j.size, why)
}

// stuckLocked returns the waits that only other such waits, or idle clients, could end.
func (q *Queue) stuckLocked(idle map[*Client]bool) []*wait {
	stuck := slices.Clone(q.waits)
	for {
		waiting := map[*Client]bool{}
		for _, w := range stuck {
			waiting[w.client] = true
		}
		frozen := map[*sql.DB]int{}
		for c := range q.clients {
			for _, pool := range c.held {
				if waiting[c] || idle[c] {
					frozen[pool]++
				}
			}
		}
		before := len(stuck)
		if stuck = slices.DeleteFunc(stuck, func(w *wait) bool { return frozen[w.pool] < w.size }); len(stuck) == before {
			return stuck
		}
	}
}

func (c *Client) blocks(w *wait) bool {
	for _, pool := range c.held {
		if pool == w.pool {
			return true
		}
	}
	return false
}

func (q *Queue) breakCyclesLocked() {
	for {
		cycle := q.stuckLocked(nil)
		// A wait that blocks no other is queued behind the cycle, and is no part of it.
		for before := 0; before != len(cycle); {
			all := slices.Clone(cycle)
			before, cycle = len(all), slices.DeleteFunc(cycle, func(w *wait) bool { return !slices.ContainsFunc(all, w.client.blocks) })
		}
		if len(cycle) == 0 {
			return
		}
		victim, retry := cycle[len(cycle)-1], false
		// A statement outside a transaction can make way without the application noticing.
		if at := slices.IndexFunc(cycle, func(w *wait) bool { return w.fresh }); at >= 0 {
			victim = cycle[at]
			retry = slices.ContainsFunc(cycle, func(w *wait) bool { return w.client != victim.client })
		}
		q.endLocked(victim, Jam{Cycle: true, Retry: retry})
	}
}

func (q *Queue) endLocked(victim *wait, why Jam) {
	why.Member, why.size = victim.member, victim.size
	victim.cancel(&why)
	q.waits = slices.DeleteFunc(q.waits, func(w *wait) bool { return w.statement == victim.statement })
}

func (q *Queue) tickLaterLocked() {
	if !q.ticking && len(q.waits) > 0 {
		q.ticking = true
		time.AfterFunc(tick, q.tick)
	}
}

// tick ends the waits that idle clients have blocked for too long.
func (q *Queue) tick() {
	q.mu.Lock()
	defer q.mu.Unlock()
	now, idle := time.Now(), map[*Client]bool{}
	for c := range q.clients {
		if beats := c.beats.Load(); beats != c.seen || beats%2 == 1 {
			c.seen, c.since = beats, now
		} else if now.Sub(c.since) >= idleLimit {
			idle[c] = true
		}
	}
	// A wait that is further back in the line may get its turn once these have gone.
	for _, w := range q.stuckLocked(idle) {
		for c := range idle {
			if c.blocks(w) && now.Sub(w.began) >= idleLimit {
				q.endLocked(w, Jam{})
			}
		}
	}
	q.ticking = false
	q.tickLaterLocked()
}
