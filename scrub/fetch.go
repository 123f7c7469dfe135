package scrub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/change"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/testhook"
	"github.com/mediator/mediator/internal/value"
)

// fetcher reads members as they were at the positions in at.
type fetcher struct {
	build *build
	at    []capture.Progress
	// level is the level of its fences' allowance; see capture.AllowanceAt.
	level       int
	env         *expr.Env
	observer    indexdef.Observer
	maintenance bool
	// task, if not nil, counts the rows that are fetched.
	task *telemetry.Task
	// quiet, if not nil, asks for fences on all of a member's tables. It is set for each relation
	// whose fetch showed that none of them had changed.
	quiet []atomic.Bool
}

// fetch returns the rows of f that match keys. It returns all rows if keys is nil or too long.
func (r *fetcher) fetch(ctx context.Context, f *indexdef.Fetch, keys *value.Batch) ([]*value.Batch, error) {
	chunks := []*value.Batch{nil}
	if keys != nil && keys.N <= f.MaxKeys {
		chunks = f.Query.Split(keys)
	}
	rel := r.build.def.Relations[f.Relation]
	var all []*value.Batch
	for _, chunk := range chunks {
		if hook := r.build.hooks().BeforeFetch; hook != nil {
			hook(testhook.Fetch{Index: r.build.def.Name, Member: rel.Member.Name, Table: rel.Table.Name, Maintenance: r.maintenance})
		}
		rows, err := r.fetchChunk(ctx, f, chunk)
		if rel.Member.SchemaChanged(err) {
			err = fmt.Errorf("%w: %w", capture.ErrReset, err)
		}
		if errors.Is(err, capture.ErrBacklog) {
			r.build.feeds[r.build.feedOf[f.Relation]].Follower.MetBacklog()
		}
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

func (r *fetcher) fetchChunk(ctx context.Context, f *indexdef.Fetch, keys *value.Batch) ([]*value.Batch, error) {
	rel := r.build.def.Relations[f.Relation]
	answer, entries, err := r.ask(ctx, f, keys)
	if err != nil {
		return nil, err
	}
	// A member may match keys loosely, by a collation. To roll back, the answer and the images must
	// be filtered by exactly the same test.
	exact := len(entries) == 0 && !slices.ContainsFunc(f.Keys, func(at int) bool { return !f.Query.Types()[at].Kind.InInts() })
	var wanted map[string]int
	if keys != nil && !exact {
		wanted = change.Keys(asInRows(f, keys), len(f.Keys))
	}
	changes, err := r.changes(f, entries, wanted)
	if err != nil {
		return nil, rel.Member.Wrap(err)
	}
	for i, b := range answer {
		if answer[i], err = r.matching(b, f.Recheck, f.Keys, wanted); err != nil {
			return nil, err
		}
	}
	if len(changes.Changes) == 0 {
		return answer, nil
	}
	before, after, err := change.Net(rel.Table, f.Columns, changes)
	if err != nil {
		return nil, rel.Member.Wrap(err)
	}
	if before, err = r.matching(before, f.Filter, nil, nil); err != nil {
		return nil, err
	}
	if after, err = r.matching(after, f.Filter, nil, nil); err != nil {
		return nil, err
	}
	r.observer.Scrubbed(before.N + after.N)
	r.build.index.scrubbed.Add(int64(before.N + after.N))
	answer, err = rollBack(answer, before, after, rel.Table, f.Columns)
	return answer, rel.Member.Wrap(err)
}

// asInRows gives keys the kinds of their columns, and drops those that have no such value. SQLite
// is sent decimals for a column of integers, and they would equal none of its rows here.
func asInRows(f *indexdef.Fetch, keys *value.Batch) *value.Batch {
	types := make([]value.Type, len(f.Keys))
	for i, at := range f.Keys {
		types[i] = f.Query.Types()[at]
	}
	if slices.EqualFunc(types, keys.Cols, func(t value.Type, col *value.Vector) bool { return t.Kind == col.Kind }) {
		return keys
	}
	narrowed, row := value.NewBatch(types, keys.N), make([]value.Value, len(types))
	for i := range keys.N {
		fits := true
		for c := 0; c < len(row) && fits; c++ {
			row[c], fits = value.Narrow(keys.Cols[c].Get(i), types[c])
		}
		if fits {
			narrowed.AppendRow(row)
		}
	}
	return narrowed
}

// ask runs one fenced statement. It returns the member's answer, and what was
// logged between the position and that answer.
func (r *fetcher) ask(ctx context.Context, f *indexdef.Fetch, keys *value.Batch) (answer []*value.Batch, entries []string, err error) {
	m := r.build.def.Relations[f.Relation].Member
	fence := r.fence(f, r.quiet != nil)
	logged := capture.NewFenceRows(fence, r.env.Account())
	rows, err := f.Query.Run(ctx, m.DB, r.env, keys, logged)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	n := 0
	for {
		batch, err := rows.Next()
		if err != nil {
			return nil, nil, err
		}
		if batch == nil {
			break
		}
		if err := r.env.Account().Grow("the rows that a join index fetches", batch.Bytes()); err != nil {
			return nil, nil, err
		}
		answer, n = append(answer, batch), n+batch.N
		if r.task != nil {
			r.task.Rows.Add(int64(batch.N))
		}
	}
	r.observer.Asked(m, n)
	if r.build.hooks().NoScrub {
		return answer, nil, nil
	}
	if entries, err = fence.Confirm(ctx, logged.Entries()); err != nil {
		return nil, nil, err
	}
	if r.quiet != nil && len(entries) == 0 {
		r.quiet[f.Relation].Store(true)
	}
	return answer, entries, nil
}

// fence returns a fence that covers the columns that f reads. With all, it also covers the columns
// that the index watches in the member's other tables. A fence that is to prove the index current
// covers the watched columns of f's own table too.
func (r *fetcher) fence(f *indexdef.Fetch, all bool) capture.Fence {
	feed, own := r.build.feeds[r.build.feedOf[f.Relation]], r.build.watchOf[f.Relation]
	want := capture.Want{Watch: feed.Wants[own].Watch}
	if r.quiet != nil {
		want.Columns = want.Table.UnionOfColumns(f.Columns, feed.Wants[own].Columns)
	} else {
		want.Columns = want.Table.UnionOfColumns(f.Columns)
	}
	wants := []capture.Want{want}
	if all {
		wants = slices.Clone(feed.Wants)
		wants[own] = want
	}
	return feed.Follower.Capture.Fence(r.at[r.build.feedOf[f.Relation]].Position, wants, capture.AllowanceAt(r.level))
}

// changes decodes the images of f's table whose keys are in wanted, or all images if wanted is nil.
func (r *fetcher) changes(f *indexdef.Fetch, entries []string, wanted map[string]int) (capture.Delta, error) {
	if len(entries) == 0 {
		return capture.Delta{}, nil
	}
	var focus *capture.Focus
	if wanted != nil {
		focus = &capture.Focus{}
		for _, at := range f.Keys {
			focus.Columns = append(focus.Columns, f.Columns[at])
		}
		var key []byte
		focus.Wants = func(row []value.Value) bool {
			key = key[:0]
			for _, c := range focus.Columns {
				key = value.AppendKey(key, row[c])
			}
			_, ok := wanted[string(key)]
			return ok
		}
	}
	deltas, err := r.fence(f, false).Deltas(entries, focus)
	if err != nil {
		return capture.Delta{}, err
	}
	return deltas[0], deltas[0].Reset
}

// matching keeps the rows of b that pass cond, and whose values in the columns keys are in wanted.
// A nil wanted or cond keeps all.
func (r *fetcher) matching(b *value.Batch, cond *expr.Expr, keys []int, wanted map[string]int) (*value.Batch, error) {
	if wanted != nil {
		picked, kept := b.Pick(keys), make([]int32, 0, b.N)
		var key []byte
		for i := range b.N {
			key = change.Key(key, picked, len(keys), i)
			if _, ok := wanted[string(key)]; ok {
				kept = append(kept, int32(i))
			}
		}
		b = b.Keep(kept)
	}
	if cond == nil || b.N == 0 {
		return b, nil
	}
	kept, err := cond.Select(r.env, b)
	if err != nil {
		return nil, err
	}
	return b.Keep(kept), nil
}

// rollBack takes the rows of after out of answer, and puts those of before
// back. Both hold just the rows that the answer's query selects.
func rollBack(answer []*value.Batch, before, after *value.Batch, t *schema.Table, columns []int) (_ []*value.Batch, err error) {
	if before.N+after.N == 0 {
		return answer, nil
	}
	undo := change.NewUndo(t, change.KeyPositions(t, columns), after, before)
	for i, b := range answer {
		if answer[i], err = undo.Keep(b); err != nil {
			return nil, err
		}
	}
	return append(answer, before), undo.Finish()
}
