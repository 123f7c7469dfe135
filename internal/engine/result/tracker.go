package result

import (
	"sync"
	"time"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/member"
)

// Tracker fills in a caller's Report. It is safe for concurrent use. A nil one does nothing.
type Tracker struct {
	mu     sync.Mutex
	report config.Report
	show   func(*config.Report)
}

// NewTracker returns one that shows the report each time it changes, or nil if show is nil.
func NewTracker(show func(*config.Report)) *Tracker {
	if show == nil {
		return nil
	}
	t := &Tracker{report: config.Report{Members: map[string]config.Traffic{}}, show: show}
	show(&t.report)
	return t
}

// NewSilentTracker returns one that shows its report to nobody.
func NewSilentTracker() *Tracker { return NewTracker(func(*config.Report) {}) }

// Report returns the report as it stands. t must not be nil.
func (t *Tracker) Report() config.Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.report
}

// Update changes the report.
func (t *Tracker) Update(change func(*config.Report)) {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		change(&t.report)
		t.show(&t.report)
	}
}

// Planned notes the kind of plan that runs, and its index if it has one.
func (t *Tracker) Planned(plan, index string) {
	t.Update(func(r *config.Report) { r.Plan, r.Index = plan, index })
}

// FellBack notes why the preferred plan did not answer, unless reason is empty.
func (t *Tracker) FellBack(reason string) {
	if reason != "" {
		t.Update(func(r *config.Report) { r.Fallback = reason })
	}
}

func (t *Tracker) add(m *member.Member, statements, rows int) {
	t.Update(func(r *config.Report) {
		sum := r.Members[m.Name]
		r.Members[m.Name] = config.Traffic{Statements: sum.Statements + statements, Rows: sum.Rows + rows}
	})
}

// Received counts rows that m has returned.
func (t *Tracker) Received(m *member.Member, rows int) { t.add(m, 0, rows) }

// Asked implements indexdef.Observer.
func (t *Tracker) Asked(m *member.Member, rows int) { t.add(m, 1, rows) }

// Scrubbed implements indexdef.Observer.
func (t *Tracker) Scrubbed(rows int) { t.Update(func(r *config.Report) { r.Scrubbed += rows }) }

// Answered implements indexdef.Observer.
func (t *Tracker) Answered(staleness time.Duration) {
	t.Update(func(r *config.Report) { r.Staleness = staleness })
}
