package scrub

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/change"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/value"
)

// answer is one query's result from one state, assembled as it is read.
type answer struct {
	fetcher *fetcher
	scan    *indexdef.Scan
	// fetched holds each relation's scrubbed rows; it is nil without any.
	fetched    []*value.Batch
	selections []*selection
	// next is where the next block of selections[0] starts.
	next int
}

// answer selects the tuples of s that the query wants, and fetches their rows.
func (r *reader) answer(ctx context.Context, s *state, quiet []atomic.Bool) (exec.Iterator, error) {
	a := &answer{
		fetcher: &fetcher{build: s.build, at: s.progress, level: r.level, env: r.request.Env, observer: r.request.Observer, quiet: quiet},
		scan:    r.request.Scan, fetched: make([]*value.Batch, len(r.request.Scan.Access)),
	}
	var first, byKey []*indexdef.Fetch
	for relation, access := range r.request.Scan.Access {
		switch {
		case access.First:
			first = append(first, access.Fetch)
		case access.Fetch != nil:
			byKey = append(byKey, access.Fetch)
		case s.build.watch(relation).Blind:
			byKey = append(byKey, s.def.Relations[relation].Probe)
		}
	}
	err := a.fetcher.inParallel(ctx, first, false, func(ctx context.Context, f *indexdef.Fetch) error { return a.load(ctx, f, nil) })
	if err != nil {
		return nil, err
	}
	if a.selections, err = narrow(s.segments, r.request.Scan, a.fetched, r.request.Env); err != nil || len(a.selections) == 0 {
		return a, err
	}
	if err := a.chargeLists(len(byKey)); err != nil {
		return nil, err
	}
	for _, sel := range a.selections {
		// Otherwise each fetch would list the live tuples anew.
		if len(byKey) > 1 && sel.segment.dead != nil {
			sel.whole, sel.tuples = false, sel.list()
		}
	}
	if err := a.fetcher.inParallel(ctx, byKey, total(a.selections) <= render.BriefKeys, a.loadByKey); err != nil {
		return nil, err
	}
	for _, f := range byKey {
		if err := a.applyResidual(f.Relation); err != nil {
			return nil, err
		}
	}
	if len(a.scan.Output) == 0 {
		return exec.Batches(&value.Batch{N: total(a.selections)}), nil
	}
	return a, nil
}

func (a *answer) load(ctx context.Context, f *indexdef.Fetch, keys *value.Batch) error {
	batches, err := a.fetcher.fetch(ctx, f, keys)
	if batches = slices.DeleteFunc(batches, func(b *value.Batch) bool { return b.N == 0 }); len(batches) > 0 {
		a.fetched[f.Relation] = value.Concat(batches)
	}
	return err
}

// loadByKey fetches a relation's rows for the selected tuples.
func (a *answer) loadByKey(ctx context.Context, f *indexdef.Fetch) error {
	rel := a.fetcher.build.def.Relations[f.Relation]
	used := make([][]int32, len(a.selections))
	parts := make([]*value.Batch, len(a.selections))
	for i, sel := range a.selections {
		s := sel.segment.sides[f.Relation]
		used[i] = sel.rowsOf(s)
		parts[i] = (&value.Batch{N: s.rows.N, Cols: s.rows.Cols[:s.keyWidth]}).Keep(used[i])
	}
	keys := value.Concat(parts)
	if len(parts) > 1 && keys.N <= f.MaxKeys {
		keys = distinctRows(keys)
	}
	if err := a.load(ctx, f, keys); err != nil {
		return err
	}
	for i, sel := range a.selections {
		places := placesOf(sel.segment.sides[f.Relation], a.fetched[f.Relation])
		sel.places[f.Relation] = places
		if slices.ContainsFunc(used[i], func(row int32) bool { return places.get(row) < 0 }) && !a.fetcher.build.hooks().NoScrub {
			return rel.Member.Wrap(fmt.Errorf("%w: table %s lost rows without a trace in the log", capture.ErrReset, rel.Table.Name))
		}
	}
	return nil
}

func distinctRows(b *value.Batch) *value.Batch {
	var rows []int32
	for _, row := range change.Keys(b, len(b.Cols)) {
		rows = append(rows, int32(row))
	}
	slices.Sort(rows)
	return b.Keep(rows)
}

// applyResidual drops the tuples whose fetched row fails its relation's filter.
func (a *answer) applyResidual(relation int) error {
	cond := a.scan.Access[relation].Residual
	if cond == nil && !a.fetcher.build.hooks().NoScrub {
		return nil
	}
	for _, sel := range a.selections {
		s, places := sel.segment.sides[relation], sel.places[relation]
		sel.keep(func(t int32) bool { return places.get(s.rowOf[t]) >= 0 })
		if cond == nil {
			continue
		}
		if err := sel.filter(cond, a.fetcher.env, a.fetched[relation], func(t int32) int32 { return places.get(s.rowOf[t]) }); err != nil {
			return err
		}
	}
	return nil
}

// Next implements exec.Iterator.
func (a *answer) Next() (*value.Batch, error) {
	for len(a.selections) > 0 {
		sel, from := a.selections[0], a.next
		end := sel.end()
		a.next = min(from+value.BatchRows, end)
		if from == end {
			a.selections, a.next = a.selections[1:], 0
		} else if n, rowsOf := sel.block(from, a.next); n > 0 {
			return a.assemble(sel, n, rowsOf), nil
		}
	}
	return nil, nil
}

func (a *answer) assemble(sel *selection, n int, rowsOf func(*side) []int32) *value.Batch {
	out := &value.Batch{N: n, Cols: make([]*value.Vector, len(a.scan.Output))}
	// These hold the positions of each relation's rows, in the segment and among the fetched rows.
	stored, fetched := make([][]int32, len(a.fetched)), make([][]int32, len(a.fetched))
	for i, o := range a.scan.Output {
		r, s := o.Relation, sel.segment.sides[o.Relation]
		if stored[r] == nil {
			stored[r] = rowsOf(s)
		}
		if !o.Fetched {
			out.Cols[i] = s.rows.Cols[o.Position].Gather(stored[r])
			continue
		}
		if fetched[r] == nil {
			fetched[r] = make([]int32, out.N)
			for k, row := range stored[r] {
				fetched[r][k] = sel.places[r].get(row)
			}
		}
		out.Cols[i] = a.fetched[r].Cols[o.Position].Gather(fetched[r])
	}
	return out
}

// Close implements exec.Iterator.
func (a *answer) Close() {}
