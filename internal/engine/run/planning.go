package run

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
)

// maxPlans bounds the plans of one text, which differ in their arguments' types
// and in their snapshots.
const maxPlans = 128

// maxCachedElements keeps the plans of long arrays, which are large, out of the cache.
const maxCachedElements = 256

type planKey struct {
	choice, argKinds, arrays, snapshots string
	// current and stale say what freshness the statement asks for, if any.
	current, stale bool
}

type cachedPlan struct {
	plan    *plan.Plan
	version int64
	made    time.Time
	bytes   int
}

// PlanCache keeps the plans of one statement for all sessions. It is safe for concurrent use.
type PlanCache struct {
	// Room says whether there is memory for a further plan. If it is nil, no plan is kept.
	Room interface{ Admit(bytes int) bool }
	// usesLabels is set once a plan has sorted by an enum's labels.
	usesLabels atomic.Bool

	mu    sync.Mutex
	plans map[planKey]cachedPlan
}

// Bytes estimates the memory that the plans take.
func (c *PlanCache) Bytes() (bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.plans {
		bytes += p.bytes
	}
	return bytes
}

func (c *PlanCache) get(key planKey) cachedPlan {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.plans[key]
}

func (c *PlanCache) put(key planKey, p cachedPlan) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.plans == nil || len(c.plans) >= maxPlans {
		c.plans = map[planKey]cachedPlan{}
	}
	c.plans[key] = p
}

// plan returns the query's plan for its present choice.
func (q *Query) plan(ctx context.Context) (*plan.Plan, error) {
	kinds := make([]byte, len(q.types))
	for i, t := range q.types {
		kinds[i] = byte(t.Kind)
	}
	key := planKey{choice: q.choice, argKinds: string(kinds)}
	version := q.runner.Catalog.Shared().Version()
	if f := q.call.Options.Freshness; f != nil {
		key.current, key.stale = *f == 0, *f > 0
	}
	if q.arrays != nil {
		key.arrays = fmt.Sprint(q.arrays)
	}
	if q.snapshots != nil {
		key.snapshots = q.snapshots.key(q.options().Primary)
	}
	cached := q.call.Plans.get(key)
	if cached.plan != nil && cached.version == version && q.call.Began.Sub(cached.made) < catalog.MaxAge && !q.runner.Catalog.IsPrivate() {
		return cached.plan, nil
	}
	tree, err := q.call.Parse()
	if err != nil {
		return nil, err
	}
	before := q.call.memory.Held()
	p, err := Bind(ctx, q.runner.Resolver, q.call, func(req plan.Request) (*plan.Plan, error) {
		req.Args, req.ForceIndex, req.Perspective = q.types, q.choice == config.PlanIndex, q.call.Options.Perspective
		req.Arrays, req.Probe = q.arrays, q.prober(ctx)
		if q.snapshots != nil {
			q.snapshots.adapt(&req, q.options().Primary)
		} else if q.choice != config.PlanLive {
			req.Indexes = q.runner.Registry.Indexes.Bound()
			req.Current = func(index *indexdef.Definition) bool { return q.freshness(index) == 0 }
		}
		return q.bindQuery(ctx, req, tree.(*syntax.Query))
	})
	if err == nil && p.UsesLabels {
		q.call.Plans.usesLabels.Store(true)
	}
	if err != nil || q.runner.Catalog.IsPrivate() || p.OneOff || len(q.types) > len(q.call.Args)+maxCachedElements {
		return p, err
	}
	bytes := int(q.call.memory.Held() - before)
	if room := q.call.Plans.Room; room != nil && (cached.plan != nil || room.Admit(bytes)) {
		q.call.Plans.put(key, cachedPlan{p, version, q.call.Began, bytes})
	}
	return p, nil
}
