package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/value"
)

const (
	// patience is how long a query that could run live waits for an index.
	patience = time.Second
	// maxAttempts bounds the replanning of a query whose tables or index keep
	// changing under it.
	maxAttempts = 6
)

// query is one run of a planned query.
type query struct {
	execution *execution
	env       *expr.Env
	types     []value.Type
	zone      runZone
	// choice is the plan key; it turns to live when an index gives way.
	choice string
	// copies is set when snapshots answer.
	copies *copies
	// reread holds what reads gave when they were last run as one statement.
	reread map[*member.Query]rereadRows
	// stats is set for EXPLAIN ANALYZE.
	stats *exec.Stats
	// through has the transactions in which a write reads some members.
	through map[*member.Member]*heldReads
}

func (x *execution) newQuery(userTables bool) (*query, error) {
	q := &query{execution: x, choice: x.settings().Plan}
	var err error
	if q.env, q.types, err = x.environment(); err != nil {
		return nil, err
	}
	if (q.choice == config.PlanIndex || q.choice == config.PlanEngine) && userTables && x.session.stateful() {
		what := map[string]string{config.PlanIndex: "join index", config.PlanEngine: "engine"}[q.choice]
		return nil, fmt.Errorf("plan = %s, but no %s is used in a transaction or on a connection with session state", q.choice, what)
	}
	if !userTables || x.session.stateful() {
		q.choice = config.PlanLive
	}
	return q, nil
}

func (x *execution) planned(ctx context.Context, r *route) (_ Rows, err error) {
	defer func() {
		if memory.Refused(err) && x.settings().Plan != config.PlanEngine {
			err = fmt.Errorf("%w; raise it, or run the query on Trino with mediator.engine and plan = engine", err)
		}
	}()
	q, err := x.newQuery(r.userTables)
	if err != nil {
		return nil, err
	}
	q.useZone(ctx)
	for again := x.session.tx == nil; ; again = false {
		p, it, err := q.start(ctx)
		if err != nil {
			return nil, err
		}
		// Some reads begin, or meet a changed column, only with the first batch.
		rows, err := q.deliver(p.Columns, it)
		m := q.outdated(err)
		if m == nil || !again {
			return rows, err
		}
		q.execution.session.forget(m)
	}
}

// start plans and opens the query. Nothing has reached the caller yet, so
// it can still plan again.
func (q *query) start(ctx context.Context) (*plan.Plan, exec.Iterator, error) {
	described := false
	for attempt := 1; ; attempt++ {
		p, err := q.choose(ctx)
		if err != nil {
			return nil, nil, err
		}
		p, it, err := q.open(ctx, p)
		if err == nil || attempt == maxAttempts || ctx.Err() != nil {
			return p, it, err
		}
		switch m := q.outdated(err); {
		case errors.Is(err, indexdef.ErrUnusable) && q.choice == config.PlanIndex:
			if failure := q.execution.session.engine.settle(ctx, p.Index().Index); failure != nil {
				return nil, nil, fmt.Errorf("join index %s %w: %w", p.Index().Index.Name, indexdef.ErrUnusable, failure)
			}
		case errors.Is(err, indexdef.ErrUnusable):
			q.execution.session.engine.hub.ToLive.Add(1)
			q.execution.session.engine.hub.Log.DebugContext(ctx, "query runs live", "reason", err)
			q.giveWay(err.Error())
		case m != nil && !described && q.execution.session.tx == nil:
			described = true
			q.execution.session.forget(m)
		default:
			return nil, nil, err
		}
	}
}

// outdated returns the member whose description err calls into doubt, if any.
func (q *query) outdated(err error) *member.Member {
	if stale, ok := errors.AsType[*kernel.LabelError](err); ok && q.copies == nil {
		m, _ := q.execution.session.member(stale.Type.Home) // The enum may have gained the label since.
		return m
	}
	named, ok := errors.AsType[*member.Error](err)
	if !ok {
		return nil
	}
	if m, _ := q.execution.session.member(named.Member); m != nil && m.SchemaChanged(err) {
		return m
	}
	return nil
}

func (q *query) giveWay(reason string) {
	q.choice = config.PlanLive
	q.execution.tracker.fellBack(reason)
}

// choose returns a plan that holds for the arguments.
func (q *query) choose(ctx context.Context) (*plan.Plan, error) {
	if q.choice == config.PlanEngine {
		return q.planForEngine(ctx)
	}
	p, err := q.plan(ctx)
	if errors.Is(err, plan.ErrNoIndex) {
		p, err = q.planOnceCaughtUp(ctx, err)
	}
	if err != nil {
		return nil, err
	}
	if p.Index() == nil {
		q.execution.tracker.fellBack(p.Unindexed)
		return p, nil
	}
	if name := p.Index().Index.Name; p.LiveBeatsPoll && q.execution.session.engine.indexes.Busy(name) && q.freshness(p.Index().Index) == 0 {
		q.giveWay(fmt.Sprintf("join index %s matches, but its tables are changing, and a live plan is cheaper than the wait for a poll", name))
		return q.plan(ctx)
	}
	reason := q.misfit(p.Index())
	switch {
	case reason == "":
		return p, nil
	case q.choice == config.PlanIndex:
		return nil, fmt.Errorf("%w: %s", plan.ErrNoIndex, reason)
	}
	q.giveWay(reason)
	return q.plan(ctx)
}

// misfit says why an index that matches the query does not serve this run of it.
func (q *query) misfit(scan *indexdef.Scan) string {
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

// open starts p, or the plan behind its guess. It returns the one that it tried last.
func (q *query) open(ctx context.Context, p *plan.Plan) (*plan.Plan, exec.Iterator, error) {
	if p.Guess != nil {
		if it, err := q.guess(ctx, p); it != nil || err != nil {
			return p, it, err
		}
		p = p.Guess.Otherwise
	}
	it, _, err := q.run(ctx, p, q.env)
	return p, it, err
}

// guessLimits returns the limits to try for a guess, each far above the last.
func guessLimits(g *plan.Guess, env *expr.Env) (count int64, limits []int64) {
	const most = 100_000
	n, errCount := g.Count.Constant(env)
	need, errNeed := g.Need.Constant(env)
	if errCount != nil || errNeed != nil || n.IsNull() || n.Int < 0 || need.Int < n.Int {
		return 0, nil
	}
	for limit := math.Ceil(max(1, float64(need.Int)*g.Factor)); limit <= most && len(limits) < 2; limit *= 32 {
		limits = append(limits, int64(limit))
	}
	return n.Int, limits
}

func withLimit(env *expr.Env, limit int64) *expr.Env {
	return &expr.Env{Args: append(slices.Clip(env.Args), value.OfInt(limit)), Now: env.Now, Zone: env.Zone, Encode: env.Encode, Memory: env.Memory}
}

// guess returns the answer of a guessing plan, or nil if it fell short. Each try
// is a whole run, so that the answer comes from one state of each member.
func (q *query) guess(ctx context.Context, p *plan.Plan) (exec.Iterator, error) {
	count, limits := guessLimits(p.Guess, q.env)
	for _, limit := range limits {
		it, sources, err := q.run(ctx, p, withLimit(q.env, limit))
		if err != nil {
			return nil, err
		}
		rows, err := exec.Collect(it, q.execution.memory.For("the first rows of a sort"))
		if err != nil {
			return nil, err
		}
		source, live := sources[p.Guess.Slot].(*liveSource)
		if count == 0 || rows != nil && int64(rows.N) == count || live && source.endedBefore(limit) {
			return exec.Batches(rows), nil
		}
	}
	return nil, nil
}

// runOnce opens p's sources and operators.
func (q *query) runOnce(ctx context.Context, p *plan.Plan, env *expr.Env) (exec.Iterator, []exec.Source, error) {
	sources := make([]exec.Source, len(p.Reads))
	live := &liveReads{query: q, ctx: ctx, env: env}
	if q.copies == nil {
		q.execution.tracker.planned(config.PlanLive, "")
	}
	for slot, read := range p.Reads {
		var err error
		switch read := read.(type) {
		case *plan.MemberRead:
			if through := q.through[read.Member]; through != nil {
				sources[slot] = &heldSource{through, ctx, q, read}
			} else {
				sources[slot] = live.source(read)
			}
		case *plan.Copy:
			sources[slot] = q.copies.of(read.Table.Member).Source(read, env)
		case *plan.TrinoRead:
			sources[slot] = q.readEngine(read.Query)
		case *plan.OwnRead:
			sources[slot], err = q.execution.session.readOwnTable(ctx, read)
		case *plan.IndexRead:
			// The index is read before any connection is held: it takes its own.
			sources[slot], err = q.readIndex(ctx, read.Scan)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	it, err := live.open(func() (exec.Iterator, error) {
		return exec.Open(ctx, p.Root, exec.Inputs{Sources: sources, Env: env, Stats: q.stats, Serial: readsSerially(p)})
	})
	return it, sources, err
}

func (q *query) readIndex(ctx context.Context, scan *indexdef.Scan) (exec.Source, error) {
	req := indexdef.Request{Scan: scan, Env: q.env, Began: q.execution.began, Freshness: q.freshness(scan.Index), Wrote: q.execution.session.engine.lastWrite, Observer: q.execution.tracker}
	if q.choice != config.PlanIndex {
		req.Patience = patience
	} else {
		defer awaitUpkeep(ctx, scan.Index)()
	}
	it, err := q.execution.session.engine.indexes.Read(ctx, req)
	if err != nil {
		return nil, err
	}
	q.execution.tracker.planned(config.PlanIndex, scan.Index.Name)
	return opened{it}, nil
}

// freshness is the statement's own, else its index's, else the default.
func (q *query) freshness(index *indexdef.Definition) time.Duration {
	options := q.execution.options
	if d := q.execution.session.engine.indexDefinition(index.Name); d != nil {
		options = options.Over(d.options)
	}
	if f := options.Over(q.execution.session.engine.defaults).Freshness; f != nil {
		return *f
	}
	return 0
}

// opened is a Source whose rows are already at hand.
type opened struct{ rows exec.Iterator }

func (o opened) Open(context.Context, *value.Batch) (exec.Iterator, error) { return o.rows, nil }
