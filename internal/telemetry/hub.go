// Package telemetry reports a sql.DB's work through its log, OpenTelemetry's spans and
// metrics, and a list of tasks. Unless someone listens, that costs a statement no
// allocation.
//
// A Hub belongs to one sql.DB. A Span records one statement. A Task is long work, such as
// building an index, whose progress can be asked for. Readings are the figures that
// metrics show.
package telemetry

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
)

// scope names our tracer and our meter.
const scope = "github.com/mediator/mediator"

// Hub is one sql.DB's log, counts and tasks. It is safe for concurrent use.
type Hub struct {
	Log *slog.Logger
	// ToLive counts the queries that an index could not answer, and ToSnapshot
	// those that snapshots answered in a member's place.
	ToLive, ToSnapshot atomic.Int64

	mu    sync.Mutex
	tasks []*Task
}

// NewHub returns a Hub that writes to log. With a nil log it is silent.
func NewHub(log *slog.Logger) *Hub { return &Hub{Log: cmp.Or(log, slog.New(slog.DiscardHandler))} }

// Task is long work that reads members' rows.
type Task struct {
	Kind, Name string
	// Expected is an estimate of the rows to read, which Rows may exceed.
	Expected int64
	Rows     atomic.Int64
}

// Begin adds a task to the list, where it stays until end is called.
func (h *Hub) Begin(kind, name string, expected float64) (t *Task, end func()) {
	t = &Task{Kind: kind, Name: name, Expected: int64(expected)}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tasks = append(h.tasks, t)
	return t, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.tasks = slices.DeleteFunc(h.tasks, func(other *Task) bool { return other == t })
	}
}

// Tasks lists the tasks under way, oldest first.
func (h *Hub) Tasks() []*Task {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.tasks)
}
