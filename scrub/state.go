package scrub

import (
	"context"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/testhook"
)

// state is what an index is at one moment. It is immutable once published.
type state struct {
	phase string
	// def is the latest definition, which outlives a failed build.
	def *indexdef.Definition
	// err is why the last build failed or ended.
	err error
	// superseded is closed when the next state is published.
	superseded chan struct{}

	// The rest is set when the phase is Ready.
	build    *build
	segments []*segment
	// progress has an entry for each of build's feeds.
	progress []capture.Progress
	// behind is set while the next state is far off. stalled is set once attempts to reach it keep
	// failing.
	behind, stalled bool
	// changedAt is when a state last took in changes.
	changedAt time.Time
	// revision counts the build's states that had other tuples than the one before.
	revision int
}

// build is what all states share from one computing of an index's tuples until the next.
type build struct {
	index *index
	def   *indexdef.Definition
	began time.Time
	// feeds has one subscription for each member.
	feeds []*capture.Subscription
	// feedOf and watchOf give, for each relation, the position of its feed and of its watch in that
	// feed.
	feedOf, watchOf []int
	arrived         chan struct{}
	// end stops the build's upkeep, for the given cause.
	end context.CancelCauseFunc
	// memory is charged for all that the build holds.
	memory        *memory.Account
	segmentCharge memory.Charge
	// unsaved is set from when the tuples are read from the members until they have a checkpoint.
	// Only the writer of checkpoints uses it and saved.
	unsaved bool
	saved   saved
}

func (b *build) hooks() testhook.Hooks { return b.index.manager.settings.Hooks.Get() }

func (b *build) watch(relation int) *capture.Watch {
	return b.feeds[b.feedOf[relation]].Wants[b.watchOf[relation]].Watch
}

func (b *build) touch() {
	for _, f := range b.feeds {
		f.Follower.Touch()
	}
}

// isBehind reports whether a fence from s, or a wait for the next state, would meet a backlog.
func (s *state) isBehind() bool {
	return s.behind || slices.ContainsFunc(s.build.feeds, func(f *capture.Subscription) bool { return f.Follower.Behind() })
}

// invalidate takes the index out of use at once, and has it built again.
func (b *build) invalidate(cause error) {
	b.end(cause)
	b.index.update(func(s *state) *state {
		if s.build != b {
			return nil
		}
		return &state{phase: indexdef.Building, def: s.def, err: cause}
	})
}

func (s *state) tuples() (n int) {
	for _, seg := range s.segments {
		n += seg.alive
	}
	return n
}
