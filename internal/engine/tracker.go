package engine

import (
	"sync"
	"time"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/member"
)

// tracker fills in a caller's Report. A nil one does nothing.
type tracker struct {
	mu     sync.Mutex
	report config.Report
	show   func(*config.Report)
}

func newTracker(show func(*config.Report)) *tracker {
	if show == nil {
		return nil
	}
	t := &tracker{report: config.Report{Members: map[string]config.Traffic{}}, show: show}
	show(&t.report)
	return t
}

// newOwnTracker makes one whose report only we read.
func newOwnTracker() *tracker { return newTracker(func(*config.Report) {}) }

func (t *tracker) update(change func(*config.Report)) {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		change(&t.report)
		t.show(&t.report)
	}
}

func (t *tracker) planned(plan, index string) {
	t.update(func(r *config.Report) { r.Plan, r.Index = plan, index })
}

func (t *tracker) fellBack(reason string) {
	if reason != "" {
		t.update(func(r *config.Report) { r.Fallback = reason })
	}
}

func (t *tracker) add(m *member.Member, statements, rows int) {
	t.update(func(r *config.Report) {
		sum := r.Members[m.Name]
		r.Members[m.Name] = config.Traffic{Statements: sum.Statements + statements, Rows: sum.Rows + rows}
	})
}

func (t *tracker) received(m *member.Member, rows int) { t.add(m, 0, rows) }

// Asked implements indexdef.Observer.
func (t *tracker) Asked(m *member.Member, rows int) { t.add(m, 1, rows) }

// Scrubbed implements indexdef.Observer.
func (t *tracker) Scrubbed(rows int) { t.update(func(r *config.Report) { r.Scrubbed += rows }) }

// Answered implements indexdef.Observer.
func (t *tracker) Answered(staleness time.Duration) {
	t.update(func(r *config.Report) { r.Staleness = staleness })
}
