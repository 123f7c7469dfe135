//go:build linux

package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// paced repeats work until ctx ends. It pauses for longer after slow work, and
// so yields to a loaded machine.
func paced(ctx context.Context, random *rand.Rand, pause time.Duration, work func()) {
	for {
		began := time.Now()
		work()
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Duration(random.Int64N(int64(2*pause))) + min(time.Since(began), pause)):
		}
	}
}

// write commits one change of a lane by the given way, and returns its number.
func (r *run) write(random *rand.Rand, m *member, lane int, prefix string, commit func([]string) error) (int, error) {
	if m.unsure[lane] {
		if err := m.settle(lane); err != nil {
			return 0, err
		}
	}
	next, statements := m.lanes[lane].last().change(random, prefix, lane, int(r.versions.Add(1)))
	number := m.lanes[lane].propose(next)
	if err := commit(statements); err != nil {
		m.unsure[lane] = true
		return 0, err
	}
	m.lanes[lane].confirm()
	return number, nil
}

// writeDirectly is an application that knows nothing of the mediator. Only the
// death of its server excuses a failure.
func (r *run) writeDirectly(random *rand.Rand, m *member, lane int) {
	m.writing.RLock()
	defer m.writing.RUnlock()
	m.turns[lane].Lock()
	defer m.turns[lane].Unlock()
	began, outages := time.Now(), m.outages.Load()
	_, err := r.write(random, m, lane, "", func(statements []string) error { return transact(m.db, statements) })
	switch {
	case err == nil:
		r.figures.count("writes", "direct to "+m.name, 1)
		r.figures.longest("direct write to "+m.name, time.Since(began))
	case outages%2 == 1 || m.outages.Load() != outages:
		r.figures.count("failed writes", "direct, server killed", 1)
	default:
		r.violation("failed write", "to %s after %s: %v", m.name, time.Since(began), err)
	}
}

// writeAndRead writes through a process, and at once asks its index.
func (r *run) writeAndRead(random *rand.Rand, at int) {
	m, p := r.members[at], pick(random, r.processes)
	l := p.life.Load()
	m.writing.RLock()
	began := time.Now()
	number, err := r.write(random, m, ownLane, m.name+".", func(statements []string) error { return l.call("Transact", statements, new(None)) })
	m.writing.RUnlock()
	if err != nil {
		if fault := r.severed(p, at, began); fault != "" {
			r.figures.count("failed writes", "through the mediator, "+fault, 1)
		} else {
			r.violation("failed write", "to %s through %s after %s: %v", m.name, p.name, time.Since(began), err)
		}
		return
	}
	r.figures.count("writes", "through the mediator", 1)
	var written floors
	written[at][ownLane] = number
	l.raise("", written)
	ix := pick(random, slices.DeleteFunc(slices.Clone(indexes), func(ix index) bool { return !slices.Contains(ix.sides[:], at) }))
	_ = r.ask(p, question{index: ix}, way{"index", time.Minute}) // It counts its errors.
}

// way is a plan, and how stale its answer may be.
type way struct {
	plan      string
	freshness time.Duration
}

// pastCut may be refused, where no history leads to the cut.
var pastCut = way{"snapshot", 0}

var ways = []way{{"live", 0}, {"index", 0}, {"index", time.Second}, {"auto", 0}, {"auto", time.Second}, {"snapshot", 4 * time.Second}, pastCut}

func (w way) using(now time.Time) string {
	switch {
	case w == pastCut:
		return fmt.Sprintf("cut = '%s' AND ocb = '0s' AND refresh = exact", now.Add(-2*poll).UTC().Format("2006-01-02 15:04:05.000000+00:00"))
	case w.plan == "snapshot":
		return fmt.Sprintf("max_age = '%s' AND refresh = fuzzy", w.freshness)
	}
	return fmt.Sprintf("plan = %s AND freshness = '%s'", w.plan, w.freshness)
}

// snapshotSlack is how much older than its time a snapshot may be. The time is
// that of a poll's end, and polls stall.
const snapshotSlack = 15 * time.Second

func (r *run) read(random *rand.Rand, p *process) {
	q := question{index: pick(random, indexes), filtered: [2]bool{random.IntN(3) == 0, random.IntN(3) == 0}}
	if w := pick(random, ways); w.plan != "snapshot" || p.history {
		_ = r.ask(p, q, w) // It counts its errors.
	}
}

// ask has the oracle judge one answer. It returns the query's own error.
func (r *run) ask(p *process, q question, w way) error {
	l, began := p.life.Load(), time.Now()
	q.using = w.using(began)
	c := &claim{question: q, written: l.floors(""), shown: l.floors(q.name)}
	a, err := l.query(q.sql())
	if err != nil {
		r.figures.count("failed queries", errorKind(err), 1)
		if errors.Is(err, errHung) || strings.Contains(err.Error(), "internal error") {
			r.violation("failed query", "%s: %s: %v", p.name, q.sql(), err)
		}
		return err
	}
	c.rows, c.latest = a.Rows, time.Now()
	plan := a.Report.Plan
	for m := range c.earliest {
		c.earliest[m] = began.Add(-min(w.freshness, a.Report.Staleness))
	}
	label := fmt.Sprintf("%s, asked for %s", plan, w.plan)
	switch plan {
	case "index":
		label = fmt.Sprintf("index %s%s, asked for %s", q.name, q.include, w.plan)
		r.figures.count("upkeep", "rows scrubbed from answers", a.Report.Scrubbed)
	case "snapshot":
		c.written, label = floors{}, "snapshot, rolled"
		for _, s := range a.Report.Snapshots {
			c.earliest[slices.Index(memberNames[:], s.Member)] = s.TakenAt.Add(-snapshotSlack)
			if s.Refresh != "exact" && s.Refresh != "fuzzy" {
				label = "snapshot, copied or kept"
			}
		}
	}
	if plan != "index" {
		c.shown = floors{}
	}
	r.figures.count("answers checked", label, 1)
	shown, err := r.oracle.judge(c)
	if err != nil {
		r.violation("wrong answer", "%s, %s of %s, filtered %v, using %s, asked %s ago, staleness %s: it %.600v",
			p.name, plan, q.name, q.filtered, q.using, time.Since(began), a.Report.Staleness, err)
	} else if plan == "index" {
		l.raise(q.name, shown)
	}
	return nil
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
