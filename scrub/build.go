package scrub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// buildAndMaintain builds the index and follows its members until it cannot.
func (ix *index) buildAndMaintain(ctx context.Context) error {
	def, err := ix.define(ctx)
	if err != nil {
		return err
	}
	ix.update(func(s *state) *state { return &state{phase: indexdef.Building, def: def, err: s.err} })
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	b := &build{index: ix, def: def, began: time.Now(), arrived: make(chan struct{}, 1), end: end}
	defer b.openAccount().Close()
	defer func() {
		for _, f := range b.feeds {
			f.Cancel()
		}
	}()
	if err := b.install(ctx); err != nil {
		return err
	}
	s, err := b.firstState(ctx)
	if err == nil {
		var keeping sync.WaitGroup
		if ix.manager.settings.KeepCapture {
			keeping.Go(func() { b.keepCheckpoints(ctx) })
		}
		err = b.maintain(ctx, s)
		end(err)
		keeping.Wait()
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// install leases capture of the index's tables. Nothing is installed unless
// every table passes its check.
func (b *build) install(ctx context.Context) error {
	var members []*member.Member
	var tables [][]*schema.Table
	for _, r := range b.def.Relations {
		if err := r.Member.RequireDatabase("be part of a join index; queries give the same answers without one"); err != nil {
			return err
		}
		if err := b.index.manager.settings.Of(r.Member).Check(ctx, r.Table); err != nil {
			return err
		}
		m := slices.Index(members, r.Member)
		if m < 0 {
			m, members, tables = len(members), append(members, r.Member), append(tables, nil)
		}
		w := slices.IndexFunc(tables[m], r.Table.SameShape)
		if w < 0 {
			w, tables[m] = len(tables[m]), append(tables[m], r.Table)
		}
		b.feedOf, b.watchOf = append(b.feedOf, m), append(b.watchOf, w)
	}
	ix := b.index
	installed := make([][]*capture.Watch, len(members))
	err := together(len(members), func(i int) (err error) {
		installed[i], err = ix.manager.settings.Of(members[i]).Install(ctx, ix.lease, tables[i])
		return err
	})
	for i, m := range members {
		// An install that was cancelled may have gone through.
		if installed[i] != nil || ctx.Err() != nil {
			ix.leased[m] = true
			ix.manager.settings.Followers.Of(m).Hold(ix.lease)
		}
	}
	if err != nil {
		return err
	}
	ix.inherited = false
	for i, m := range members {
		watches := installed[i]
		for w, t := range tables[i] {
			if !t.SameShape(watches[w].Table) {
				return m.Wrap(fmt.Errorf("%w: table %s changed while its capture was installed", capture.ErrReset, t.Name))
			}
		}
		b.feeds = append(b.feeds, ix.manager.settings.Followers.Of(m).Subscribe(capture.Interest{Wants: b.wants(i, watches), Arrived: b.arrived, Broken: b.invalidate}))
	}
	return ix.releaseLeases(ctx, func(m *member.Member) bool { return slices.Contains(members, m) })
}

// wants asks a feed for the columns that the index holds, joins or filters by.
func (b *build) wants(feed int, watches []*capture.Watch) []capture.Want {
	wants := make([]capture.Want, len(watches))
	for w, watch := range watches {
		var watched [][]int
		for i, r := range b.def.Relations {
			if b.feedOf[i] == feed && b.watchOf[i] == w {
				watched = append(watched, r.Watched)
			}
		}
		wants[w] = capture.Want{Watch: watch, Columns: watch.Table.UnionOfColumns(watched...), Most: capture.MostChanges(b.tableRows())}
	}
	return wants
}

func (b *build) tableRows() (rows float64) {
	for _, r := range b.def.Relations {
		rows += r.Table.Rows
	}
	return rows
}

// firstState computes and publishes the join at the feeds' first positions.
func (b *build) firstState(ctx context.Context) (*state, error) {
	s := &state{phase: indexdef.Ready, def: b.def, build: b, progress: make([]capture.Progress, len(b.feeds))}
	for i := 0; i < len(b.feeds); {
		switch p, err := b.feeds[i].Peek(); {
		case err != nil:
			return nil, err
		case !p.AsOf.IsZero():
			b.feeds[i].Done(p)
			s.progress[i] = p.Progress
			i++
			continue
		case p.Err != nil:
			return nil, p.Err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-b.arrived:
		}
	}
	began := time.Now()
	err := b.fill(ctx, s)
	b.index.buildTime = time.Since(b.began)
	if err != nil {
		return nil, err
	}
	b.index.starts.Add(1)
	b.index.log().Info("join index is ready", "tuples", s.tuples(), "from_checkpoint", !b.unsaved, "took", time.Since(began))
	b.publish(ctx, s, true)
	capture.Signal(b.arrived)
	return s, nil
}

// fill gives s its tuples: from the checkpoint if it can, and else from the members.
func (b *build) fill(ctx context.Context, s *state) error {
	ix := b.index
	if ix.mayResume.Swap(false) {
		err := b.resume(ctx, s)
		if err == nil || ctx.Err() != nil {
			return err
		}
		ix.log().Info("join index cannot start from its checkpoint", "reason", err)
	}
	task, end := ix.manager.settings.Hub.Begin("index", ix.name, b.tableRows())
	defer end()
	tuples, err := b.compute(ctx, b.def.Build, readOptions{at: s.progress, level: buildLevel + ix.outrun, task: task}, nil)
	if errors.Is(err, capture.ErrBacklog) {
		return fmt.Errorf("%w: %w", capture.ErrReset, err)
	}
	if err != nil {
		return err
	}
	if s.segments, err = b.extend(nil, tuples); err == nil {
		b.unsaved = true
		ix.builds.Add(1)
	}
	return err
}

// publish makes s the index's state, unless the build has ended.
func (b *build) publish(ctx context.Context, s *state, newTuples bool) {
	b.recount(s)
	b.index.update(func(*state) *state {
		if ctx.Err() != nil {
			newTuples = false
			return nil
		}
		return s
	})
	if hook := b.hooks().Published; hook != nil && newTuples {
		hook(b.index.name)
	}
}
