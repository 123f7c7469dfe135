package registry

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/engine/readonly"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/scrub"
)

// Indexes is the join indexes of a process. It lists them even if it may not run them.
type Indexes struct {
	*scrub.Manager
	// stopped is set under mediator.readonly, where the Manager has no index.
	stopped *definitions
}

var errStopped = readonly.Forbidden("the capture that a join index needs: queries run live")

// Status describes the indexes, by name.
func (s *Indexes) Status() (list []indexdef.Status) {
	if s.stopped == nil {
		return s.Manager.Status()
	}
	for _, d := range s.stopped.list(store.Index) {
		list = append(list, indexdef.Status{Name: d.Name, State: "stopped", Err: errStopped})
	}
	return list
}

// CatchUp waits for the named index to know its tables.
func (s *Indexes) CatchUp(ctx context.Context, name string) error {
	if s.stopped != nil {
		return errStopped
	}
	return s.Manager.CatchUp(ctx, name)
}

// Bound returns the indexes that know their tables, which are those that a plan can use.
func (s *Indexes) Bound() []*indexdef.Definition {
	var defs []*indexdef.Definition
	for _, status := range s.Status() {
		if status.Definition != nil {
			defs = append(defs, status.Definition)
		}
	}
	return defs
}

// WriteTimes holds when a write through this process last ended in each member, so that
// the next read of an index can catch up with it. It is safe for concurrent use.
type WriteTimes struct {
	// last counts nanoseconds from start.
	start time.Time
	last  map[*member.Member]*atomic.Int64
}

// NewWriteTimes returns the WriteTimes of members that have not been written.
func NewWriteTimes(members []*member.Member) *WriteTimes {
	w := &WriteTimes{start: time.Now(), last: map[*member.Member]*atomic.Int64{}}
	for _, m := range members {
		w.last[m] = new(atomic.Int64)
	}
	return w
}

// Note records that a write has just ended in m.
func (w *WriteTimes) Note(m *member.Member) {
	now, last := int64(time.Since(w.start))+1, w.last[m]
	for old := last.Load(); old < now && !last.CompareAndSwap(old, now); {
		old = last.Load()
	}
}

// Last returns when the last write ended in m.
func (w *WriteTimes) Last(m *member.Member) time.Time {
	return w.start.Add(time.Duration(w.last[m].Load()))
}
