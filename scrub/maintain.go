package scrub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/change"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/testhook"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

// maintain advances the index with each poll, until the build is broken. When
// a member fails, the changes stay pending and the next poll tries again.
func (b *build) maintain(ctx context.Context, s *state) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-b.arrived:
		}
		began := time.Now()
		next := &state{phase: indexdef.Ready, def: b.def, build: b, segments: s.segments, changedAt: s.changedAt, revision: s.revision}
		changes := make([][][]member.Change, len(b.feeds))
		for i, f := range b.feeds {
			var p progress
			p, changes[i] = f.peek()
			next.progress = append(next.progress, p)
		}
		changed, err := b.apply(ctx, next, changes)
		switch {
		case errors.Is(err, member.ErrReset), memory.Lasting(err):
			return err
		case err != nil:
			next.segments, next.progress, changed = s.segments, slices.Clone(s.progress), false
			for i := range next.progress {
				next.progress[i].err, next.progress[i].failedAt = err, began
			}
		default:
			for i, f := range b.feeds {
				f.done(changes[i])
			}
		}
		if s = next; changed {
			s.revision++
		}
		b.publish(ctx, s, changed)
	}
}

// apply brings s's tuples up to its positions, given each feed's changes since
// they were last right. It reports whether any row mattered.
func (b *build) apply(ctx context.Context, s *state, changes [][][]member.Change) (changed bool, err error) {
	inserted := make([]*value.Batch, len(b.def.Relations))
	for i, r := range b.def.Relations {
		own := changes[b.feedOf[i]][b.watchOf[i]]
		if len(own) == 0 {
			continue
		}
		s.changedAt = time.Now()
		before, after, err := change.Net(own, r.Table, r.Watched)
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
		if holdsAny(s.segments, i, inserted[i]) && !testhook.Get().NoScrub {
			return false, r.Member.Wrap(fmt.Errorf("%w: table %s gained a key that it never lost", member.ErrReset, r.Table.Name))
		}
		found, err := b.compute(ctx, r.Extend, s.progress, inserted[i], nil)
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

// compute runs a program with its members scrubbed to the given positions.
func (b *build) compute(ctx context.Context, p indexdef.Program, at []progress, rows *value.Batch, task *telemetry.Task) (*value.Batch, error) {
	work := b.work()
	defer work.Close()
	f := &fetcher{build: b, at: at, env: &expr.Env{Zone: expr.InZone{Zone: cmp.Or(b.def.Zone, zone.UTC)}, Memory: work}, observer: upkeepObserver{b.index}, maintenance: true, task: task}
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
