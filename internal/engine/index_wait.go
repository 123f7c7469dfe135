package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
)

// planOnceCaughtUp plans again a query that found no index: after a start or a
// schema change, one may not know its tables yet. It does so as each index
// catches up, since another may be waiting for a stalled member.
func (q *query) planOnceCaughtUp(ctx context.Context, refusal error) (*plan.Plan, error) {
	var waiting sync.WaitGroup
	defer waiting.Wait()
	each, cancel := context.WithCancel(ctx)
	defer cancel()
	all := q.execution.session.engine.indexes.Status()
	failures, ended := make([]error, len(all)), make(chan struct{}, len(all))
	for i, s := range all {
		waiting.Go(func() {
			if err := capture.Guarded(func() error { return q.execution.session.engine.indexes.CatchUp(each, s.Name) }); err != nil {
				failures[i] = fmt.Errorf("join index %s is not usable: %w", s.Name, err)
			}
			ended <- struct{}{}
		})
	}
	for range all {
		<-ended
		if p, err := q.plan(ctx); err == nil {
			return p, nil
		}
	}
	return nil, errors.Join(refusal, errors.Join(failures...))
}

func (e *Engine) settle(ctx context.Context, index *indexdef.Definition) error {
	defer awaitUpkeep(ctx, index)()
	return e.indexes.Settle(ctx, index.Name)
}

// awaitUpkeep notes that ctx's statement waits for an index's own goroutine,
// which takes connections from its members' pools.
func awaitUpkeep(ctx context.Context, index *indexdef.Definition) (done func()) {
	waits := make([]func(), len(index.Relations))
	for i, r := range index.Relations {
		waits[i] = r.Member.Wait(ctx)
	}
	return func() {
		for _, done := range waits {
			done()
		}
	}
}

// checkPools fails if the build of an index could never get a connection, as
// when the caller itself holds the last. It binds the index for that, which asks
// each of its members. The build reports any other failure.
func (x *execution) checkPools(ctx context.Context, d *definition) error {
	if !x.session.queues() {
		return nil
	}
	_, _ = x.session.engine.definer(d)(ctx)
	return ctx.Err()
}
