package scrub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/change"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

const (
	// buildLevel is the level of allowance of a build's fences. It is high, since the build's last
	// read brings the changes of all the time that the build has taken.
	buildLevel = 2
	// mostBacklogs is how many attempts in a row may meet a backlog, each with a larger allowance.
	mostBacklogs = 6
	// An index is stalled after stallAttempts failures in a row, over at least stallTime.
	stallAttempts, stallTime = 3, time.Second
)

// setbacks counts the failures since an index last advanced.
type setbacks struct {
	backlogs, failures int
	since              time.Time
}

// maintain advances the index with each poll, until a reset or a lasting failure ends the build.
// When a member fails, the changes stay pending and the next poll tries again.
func (b *build) maintain(ctx context.Context, s *state) error {
	var set setbacks
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-b.arrived:
		}
		began := time.Now()
		next, changed, err := b.advance(ctx, s, set.backlogs)
		switch backlog := errors.Is(err, capture.ErrBacklog); {
		case errors.Is(err, capture.ErrReset), errors.Is(err, member.ErrReplica), memory.Lasting(err):
			return err
		case backlog && set.backlogs == mostBacklogs:
			return fmt.Errorf("%w: %w", capture.ErrReset, err)
		case backlog:
			// A later position leaves less to the fence.
			set.backlogs, next = set.backlogs+1, s.lagging()
		case err != nil:
			next = s.lagging()
			// If this attempt failed at once, the next is worth a reader's wait.
			next.behind = time.Since(began) > minRetry
			for i := range next.progress {
				next.progress[i].Err, next.progress[i].FailedAt = err, began
			}
		default:
			set.backlogs = 0
		}
		b.noteStall(&set, next, began)
		if changed {
			next.revision++
		}
		s = next
		b.publish(ctx, s, changed)
		if took := time.Since(began); err != nil && s.behind {
			sleep(ctx, min(took*time.Duration(set.failures), maxRetry))
		}
	}
}

// lagging returns a copy of s that is marked as behind.
func (s *state) lagging() *state {
	next := *s
	next.progress, next.behind = slices.Clone(s.progress), true
	return &next
}

func (b *build) noteStall(set *setbacks, s *state, began time.Time) {
	at := slices.IndexFunc(s.progress, func(p capture.Progress) bool { return p.Err != nil })
	if at < 0 {
		set.failures, s.stalled = 0, false
		return
	}
	set.failures++
	if set.failures == 1 {
		set.since = began
	}
	if !s.stalled && set.failures >= stallAttempts && time.Since(set.since) >= stallTime {
		s.stalled = true
		b.index.log().Warn("join index is stalled", "error", s.progress[at].Err)
	}
}

// advance returns the state that the pending changes lead to.
func (b *build) advance(ctx context.Context, s *state, level int) (next *state, changed bool, err error) {
	next = &state{phase: indexdef.Ready, def: b.def, build: b, segments: s.segments, changedAt: s.changedAt, revision: s.revision, stalled: s.stalled}
	pending, changes := make([]capture.Pending, len(b.feeds)), 0
	for i, f := range b.feeds {
		if pending[i], err = f.Peek(); err != nil {
			return nil, false, err
		}
		next.progress, changes = append(next.progress, pending[i].Progress), changes+pending[i].Changes
		if slices.ContainsFunc(pending[i].Deltas, func(d []capture.Delta) bool { return len(d) > 0 }) {
			next.changedAt = time.Now()
		}
	}
	if changes > capture.AllowanceAt(0).Entries {
		b.publish(ctx, s.lagging(), false)
		if err := b.index.manager.backlogs.Acquire(ctx, 1); err != nil {
			return nil, false, err
		}
		defer b.index.manager.backlogs.Release(1)
		// Writers go on meanwhile, so the fences need a larger allowance.
		level++
	}
	if changed, err = b.apply(ctx, next, pending, level); err != nil {
		return nil, false, err
	}
	for i, f := range b.feeds {
		f.Done(pending[i])
	}
	return next, changed, nil
}

// apply brings s's tuples up to its positions, given each feed's changes since
// they were last right. It reports whether any row mattered.
func (b *build) apply(ctx context.Context, s *state, changes []capture.Pending, level int) (changed bool, err error) {
	inserted := make([]*value.Batch, len(b.def.Relations))
	for i, r := range b.def.Relations {
		own := changes[b.feedOf[i]].Deltas[b.watchOf[i]]
		if len(own) == 0 {
			continue
		}
		before, after, err := change.Net(r.Table, r.Watched, own...)
		if err != nil {
			return false, r.Member.Wrap(err)
		}
		s.segments, inserted[i] = withoutRows(s.segments, i, before), after
		changed = changed || before.N+after.N > 0
	}
	var tuples []*value.Batch
	for i, r := range b.def.Relations {
		if inserted[i] == nil || inserted[i].N == 0 {
			continue
		}
		if holdsAny(s.segments, i, inserted[i]) && !b.hooks().NoScrub {
			return false, r.Member.Wrap(fmt.Errorf("%w: table %s gained a key that it never lost", capture.ErrReset, r.Table.Name))
		}
		found, err := b.compute(ctx, r.Extend, readOptions{at: s.progress, level: level}, inserted[i])
		if err != nil {
			return false, err
		}
		if found != nil {
			tuples = append(tuples, found)
		}
	}
	s.segments, err = b.extend(s.segments, value.Concat(tuples))
	return changed, err
}

// readOptions says how a program reads: at which positions, with what level of allowance, and under
// which task, if any.
type readOptions struct {
	at    []capture.Progress
	level int
	task  *telemetry.Task
}

// compute runs a program with its members scrubbed to the given positions.
func (b *build) compute(ctx context.Context, p indexdef.Program, u readOptions, rows *value.Batch) (*value.Batch, error) {
	work := b.work()
	defer work.Close()
	env := &expr.Env{Zone: kernel.InZone{Zone: cmp.Or(b.def.Zone, zone.UTC)}, Memory: work}
	f := &fetcher{build: b, at: u.at, level: u.level, env: env, observer: upkeepObserver{b.index}, maintenance: true, task: u.task}
	sources := make([]exec.Source, len(p.Fetches))
	for slot, fetch := range p.Fetches {
		sources[slot] = programSource{f, fetch, rows}
	}
	it, err := exec.Open(ctx, p.Root, exec.Inputs{Sources: sources, Env: f.env})
	if err != nil {
		return nil, err
	}
	tuples, err := exec.Collect(it, work.For("the tuples of join index "+b.index.name))
	if err != nil || tuples == nil {
		return nil, err
	}
	cols := tuples.Cols
	for _, r := range b.def.Relations {
		if slices.ContainsFunc(cols[:len(r.Table.Key)], func(key *value.Vector) bool { return slices.Contains(key.Nulls, true) }) {
			return nil, r.Member.Wrap(fmt.Errorf("table %s has a row whose key reads as NULL", r.Table.Name))
		}
		cols = cols[len(r.Stored):]
	}
	return tuples, nil
}

// programSource is one slot of a Program: a fetch, or else the new rows.
type programSource struct {
	fetcher *fetcher
	fetch   *indexdef.Fetch
	rows    *value.Batch
}

func (s programSource) Open(ctx context.Context, keys *value.Batch) (exec.Iterator, error) {
	if s.fetch == nil {
		return exec.Batches(s.rows), nil
	}
	batches, err := s.fetcher.fetch(ctx, s.fetch, keys)
	if err != nil {
		return nil, err
	}
	return exec.Batches(batches...), nil
}

type upkeepObserver struct{ index *index }

func (o upkeepObserver) Asked(*member.Member, int) { o.index.subqueries.Add(1) }
func (upkeepObserver) Scrubbed(int)                {}
func (upkeepObserver) Answered(time.Duration)      {}
