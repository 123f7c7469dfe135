package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/store"
)

// indexWait is how long a query that could run live waits for an index.
const indexWait = time.Second

// whyNotUsable says why an index that matches the query does not serve this run of it.
func (q *Query) whyNotUsable(scan *indexdef.Scan) string {
	if built := scan.Index.Zone; built != nil && !built.Same(q.zone.TimeZone()) {
		return fmt.Sprintf("join index %s was built in the time zone %s, which is not the query's", scan.Index.Name, built)
	}
	for _, guard := range scan.Guards {
		if v, err := guard.Constant(q.env); err != nil || v.Int != 1 {
			return fmt.Sprintf("with these arguments the query's filter does not imply that of join index %s", scan.Index.Name)
		}
	}
	return ""
}

func (q *Query) readIndex(ctx context.Context, scan *indexdef.Scan) (exec.Source, error) {
	req := indexdef.Request{
		Scan: scan, Env: q.env, Began: q.call.Began, Freshness: q.freshness(scan.Index),
		Wrote: q.runner.Writes.Last, Observer: q.call.Tracker,
	}
	if q.choice != config.PlanIndex {
		req.Patience = indexWait
	} else {
		defer noteWaitFor(ctx, scan.Index)()
	}
	it, err := q.runner.Registry.Indexes.Read(ctx, req)
	if err != nil {
		return nil, err
	}
	q.call.Tracker.Planned(config.PlanIndex, scan.Index.Name)
	return readySource{it}, nil
}

// freshness returns the statement's own, or else its index's, or else the default.
func (q *Query) freshness(index *indexdef.Definition) time.Duration {
	options := q.call.Options
	if d := q.runner.Registry.Exactly(store.Index, index.Name); d != nil {
		options = options.Over(d.Options)
	}
	if f := options.Over(q.runner.Defaults).Freshness; f != nil {
		return *f
	}
	return 0
}

// planOnceCaughtUp plans a query again that found no index. After a start or a schema
// change, an index may not know its tables yet. It tries as each index catches up, and does
// not wait for all, since one may be waiting for a stalled member.
func (q *Query) planOnceCaughtUp(ctx context.Context, refusal error) (*plan.Plan, error) {
	var waiting sync.WaitGroup
	defer waiting.Wait()
	each, cancel := context.WithCancel(ctx)
	defer cancel()
	all := q.runner.Registry.Indexes.Status()
	failures, ended := make([]error, len(all)), make(chan struct{}, len(all))
	for i, s := range all {
		waiting.Go(func() {
			if err := capture.CatchPanic(func() error { return q.runner.Registry.Indexes.CatchUp(each, s.Name) }); err != nil {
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

// awaitIndex waits until an index is usable, or has failed.
func (q *Query) awaitIndex(ctx context.Context, index *indexdef.Definition) error {
	defer noteWaitFor(ctx, index)()
	return q.runner.Registry.Indexes.Settle(ctx, index.Name)
}

// noteWaitFor notes that ctx's statement waits for an index's own goroutine,
// which takes connections from its members' pools.
func noteWaitFor(ctx context.Context, index *indexdef.Definition) (done func()) {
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
