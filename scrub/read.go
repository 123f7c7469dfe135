package scrub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
)

// Read answers a query from an index. It asks the members for all that it needs before it returns,
// so the iterator cannot fail.
func (m *Manager) Read(ctx context.Context, req indexdef.Request) (exec.Iterator, error) {
	r := &reader{request: req, index: m.lookup(req.Scan.Index.Name)}
	if r.index == nil {
		return nil, r.unusable(errDropped)
	}
	s := r.index.state.Load()
	if err := r.usable(s); err != nil {
		return nil, err
	}
	r.build = s.build
	s.build.touch()
	it, err := r.read(ctx, s)
	// A read with Patience has another plan to fall back on, and leaves a backlog to the follower.
	// Any other read waits for the follower.
	for ; errors.Is(err, capture.ErrBacklog) && !errors.Is(err, capture.ErrReset); it, err = r.read(ctx, s) {
		r.level++
		if r.request.Patience > 0 || r.level > mostBacklogs {
			return nil, r.unusable(err)
		}
		if s, err = r.await(ctx, slices.Repeat([]time.Time{time.Now()}, len(s.progress))); err != nil {
			return nil, err
		}
	}
	if errors.Is(err, capture.ErrReset) && !errors.Is(err, indexdef.ErrUnusable) {
		r.build.invalidate(err)
		return nil, r.unusable(err)
	}
	return it, err
}

// CatchUp waits until an index has polled its members, and has been built again
// if a table of it has changed.
func (m *Manager) CatchUp(ctx context.Context, name string) error {
	if ix := m.lookup(name); ix != nil {
		if s := ix.state.Load(); s.phase == indexdef.Ready {
			r := &reader{request: indexdef.Request{Scan: &indexdef.Scan{Index: s.def}, Began: time.Now()}, index: ix}
			if _, err := r.await(ctx, slices.Repeat([]time.Time{r.request.Began}, len(s.progress))); ctx.Err() != nil {
				return err
			}
		}
	}
	return m.Settle(ctx, name)
}

// reader finds a state that is fresh enough for one request, and answers from it.
type reader struct {
	request indexdef.Request
	index   *index
	build   *build
	// level is the level of its fences' allowance; see capture.AllowanceAt.
	level int
}

func (r *reader) unusable(cause error) error {
	return fmt.Errorf("join index %s %w: %w", r.request.Scan.Index.Name, indexdef.ErrUnusable, cause)
}

var (
	errBuilding = errors.New("it is being built")
	errBehind   = errors.New("it is behind a large write")
)

func (r *reader) usable(s *state) error {
	switch {
	case s.phase == indexdef.Failed:
		return r.unusable(s.err)
	case s.phase == indexdef.Building || s.def != r.request.Scan.Index:
		return r.unusable(errBuilding)
	}
	return nil
}

func (r *reader) read(ctx context.Context, s *state) (exec.Iterator, error) {
	// fresh holds, for each member, a time such that all earlier commits must show in the answer.
	fresh := make([]time.Time, len(r.build.feeds))
	first := make([]time.Time, len(fresh))
	tryFences := false
	for i, f := range r.build.feeds {
		wrote := r.request.Wrote(f.Follower.Member)
		if fresh[i] = r.request.Began.Add(-r.request.Freshness); wrote.After(fresh[i]) {
			fresh[i] = wrote
		}
		first[i] = fresh[i]
		if r.fenceMayProve(s, i) {
			first[i], tryFences = wrote, true
		}
	}
	s, err := r.await(ctx, first)
	if err != nil {
		return nil, err
	}
	if r.request.Patience > 0 && s.isBehind() && r.fetches(s) {
		return nil, r.unusable(errBehind)
	}
	if tryFences {
		if it, err := r.answerIfCurrent(ctx, s, fresh); it != nil || err != nil {
			r.request.Observer.Answered(0)
			return it, err
		}
		s = r.index.state.Load()
		if err := r.usable(s); err != nil {
			return nil, err
		}
	}
	var staleness time.Duration
	for _, p := range s.progress {
		staleness = max(staleness, r.request.Began.Sub(p.AsOf))
	}
	r.request.Observer.Answered(staleness)
	return r.answer(ctx, s, nil)
}

// fetches reports whether the answer needs a member, and so a fence.
func (r *reader) fetches(s *state) bool {
	for relation, a := range r.request.Scan.Access {
		if a.Fetch != nil || s.build.watch(relation).Blind {
			return true
		}
	}
	return false
}

// Busy reports whether an index's tables have just changed, so that a read of
// the present would wait for a poll.
func (m *Manager) Busy(name string) bool {
	ix := m.lookup(name)
	return ix != nil && m.busy(ix.state.Load(), time.Now())
}

func (m *Manager) busy(s *state, now time.Time) bool { return now.Sub(s.changedAt) < 2*m.settings.Poll }

// fenceMayProve reports whether the query's own fences are likely to show that
// a member has not changed, which saves waiting for a poll. Each of its tables
// must be fetched, since only a fetch notices a truncation that left no trace
// in the log.
func (r *reader) fenceMayProve(s *state, feed int) bool {
	if r.request.Freshness > 0 || r.index.manager.busy(s, r.request.Began) {
		return false
	}
	for relation, a := range r.request.Scan.Access {
		if r.build.feedOf[relation] == feed && a.Fetch == nil {
			return false
		}
	}
	return true
}

// answerIfCurrent answers from s if s turns out to be as fresh as asked. Otherwise it returns nil,
// once the index has caught up.
func (r *reader) answerIfCurrent(ctx context.Context, s *state, fresh []time.Time) (exec.Iterator, error) {
	quiet := make([]atomic.Bool, len(r.request.Scan.Access))
	it, err := r.answer(ctx, s, quiet)
	if err != nil {
		return nil, err
	}
	proved := true
	for relation := range quiet {
		feed := r.build.feedOf[relation]
		proved = proved && (quiet[relation].Load() || !s.progress[feed].AsOf.Before(fresh[feed]))
	}
	if proved {
		return it, nil
	}
	later, err := r.await(ctx, fresh)
	if err != nil || !later.changedAt.Equal(s.changedAt) {
		return nil, err
	}
	return it, nil
}

// await returns the first state that holds all commits before the given times.
func (r *reader) await(ctx context.Context, fresh []time.Time) (*state, error) {
	var patience <-chan time.Time
	for woken := false; ; woken = true {
		s := r.index.state.Load()
		if err := r.usable(s); err != nil {
			return nil, err
		}
		behind := false
		for i, p := range s.progress {
			if !p.AsOf.Before(fresh[i]) {
				continue
			}
			if p.Err != nil && p.FailedAt.After(r.request.Began) {
				return nil, r.unusable(p.Err)
			}
			if r.request.Patience > 0 && (s.build.feeds[i].Follower.Behind() || s.behind) {
				return nil, r.unusable(cmp.Or(p.Err, errBehind))
			}
			behind = true
			if !woken {
				s.build.feeds[i].Follower.Wake()
			}
		}
		if !behind {
			return s, nil
		}
		if !woken && r.request.Patience > 0 {
			patience = time.After(r.request.Patience)
		}
		select {
		case <-s.superseded:
		case <-patience:
			return nil, r.unusable(fmt.Errorf("it did not catch up with its members within %s", r.request.Patience))
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// SQL returns the statement, fence included, by which scan fetches a relation.
func (m *Manager) SQL(scan *indexdef.Scan, relation int, env *expr.Env) string {
	query := scan.Access[relation].Fetch.Query
	if ix := m.lookup(scan.Index.Name); ix != nil {
		if s := ix.state.Load(); s.build != nil && s.def == scan.Index {
			fence := (&fetcher{build: s.build, at: s.progress}).fence(scan.Access[relation].Fetch, false)
			return query.BranchedSQL(env, capture.NewFenceRows(fence, nil))
		}
	}
	return query.SQL(env)
}
