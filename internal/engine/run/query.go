package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/owntables"
	"github.com/mediator/mediator/internal/engine/zones"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// maxAttempts bounds how often a query is planned while its tables or its index keep changing.
const maxAttempts = 6

// Query is one run of a planned statement.
type Query struct {
	runner *Runner
	call   *Call
	// env has the converted arguments, types has their types, and arrays locates the
	// elements of those that may be arrays.
	env    *expr.Env
	types  []value.Type
	arrays map[int]plan.Span
	zone   zones.Lazy
	facts  sessionFacts
	// choice is the value of the key plan. It turns to live when an index cannot be used.
	choice string
	// snapshots is set when snapshots answer.
	snapshots *snapshotSet
	rereads   rereads
	// stats is set for EXPLAIN ANALYZE.
	stats *exec.Stats
	// held has the transactions in which a write reads some members.
	held map[*member.Member]*heldReads
}

func (q *Query) options() config.Options { return q.runner.Options(q.call) }

func (q *Query) convertArguments() (err error) {
	c := q.call
	q.env = &expr.Env{Now: c.Began, Memory: c.Account()}
	q.types, q.arrays, err = c.Converter.Convert(c.Args, q.env)
	return err
}

// useZone gives the query's expressions their time zone, the names of their session, and ctx.
func (q *Query) useZone(ctx context.Context) {
	q.facts.Lazy, q.facts.ctx, q.facts.query = &q.zone, ctx, q
	q.env.Zone, q.env.Context = &q.facts, ctx
	q.facts.prepare()
	q.runner.Zones.Prepare(ctx, &q.zone, func(m *member.Member) bool {
		return !q.runner.UsesSnapshots(q.call) && slices.Contains(q.call.Converter.MembersOf(m.Syntax), m)
	})
}

// prober is Resolver.Prober, but refuses what a member would compute in another zone
// than the statement's.
func (q *Query) prober(ctx context.Context) func(member.Probe) (schema.Column, error) {
	describe := q.runner.Resolver.Prober(ctx, q.env)
	return func(p member.Probe) (schema.Column, error) {
		c, err := describe(p)
		if err == nil {
			err = q.runner.Zones.CheckComputed(ctx, &q.zone, p, c.Type)
		}
		return c, err
	}
}

// start plans and opens the query. Nothing has reached the caller yet, so
// it can still plan again.
func (q *Query) start(ctx context.Context) (*plan.Plan, exec.Iterator, error) {
	retried := false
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
			if failure := q.awaitIndex(ctx, p.Index().Index); failure != nil {
				return nil, nil, fmt.Errorf("join index %s %w: %w", p.Index().Index.Name, indexdef.ErrUnusable, failure)
			}
		case errors.Is(err, indexdef.ErrUnusable):
			q.runner.Hub.ToLive.Add(1)
			q.runner.Hub.Log.DebugContext(ctx, "query runs live", "reason", err)
			q.fallBackToLive(err.Error())
		case m != nil && !retried && q.runner.Conns.Tx == nil:
			retried = true
			q.runner.Catalog.Forget(m)
		default:
			return nil, nil, err
		}
	}
}

// outdated returns the member whose description err shows to be out of date, if any.
func (q *Query) outdated(err error) *member.Member {
	members := q.runner.Catalog.Shared()
	// The enum may have gained the label since it was described.
	if unknown, ok := errors.AsType[*kernel.LabelError](err); ok && q.snapshots == nil {
		return members.Member(syntax.Ident{Text: unknown.Type.Home})
	}
	if m := members.SourceOf(err); m != nil && m.SchemaChanged(err) {
		return m
	}
	return nil
}

func (q *Query) fallBackToLive(reason string) {
	q.choice = config.PlanLive
	q.call.Tracker.FellBack(reason)
}

// choose returns a plan that holds for the arguments.
func (q *Query) choose(ctx context.Context) (*plan.Plan, error) {
	if q.choice == config.PlanEngine {
		return q.planForTrino(ctx)
	}
	p, err := q.plan(ctx)
	if errors.Is(err, plan.ErrNoIndex) {
		p, err = q.planOnceCaughtUp(ctx, err)
	}
	if err != nil {
		return nil, err
	}
	if p.Index() == nil {
		q.call.Tracker.FellBack(p.Unindexed)
		return p, nil
	}
	if name := p.Index().Index.Name; p.LiveBeatsPoll && q.runner.Registry.Indexes.Busy(name) && q.freshness(p.Index().Index) == 0 {
		q.fallBackToLive(fmt.Sprintf("join index %s matches, but its tables are changing, and a live plan is cheaper than the wait for a poll", name))
		return q.plan(ctx)
	}
	reason := q.whyNotUsable(p.Index())
	switch {
	case reason == "":
		return p, nil
	case q.choice == config.PlanIndex:
		return nil, fmt.Errorf("%w: %s", plan.ErrNoIndex, reason)
	}
	q.fallBackToLive(reason)
	return q.plan(ctx)
}

// open starts p, or the plan behind its guess. It returns the one that it tried last.
func (q *Query) open(ctx context.Context, p *plan.Plan) (*plan.Plan, exec.Iterator, error) {
	if p.Guess != nil {
		if it, err := q.guess(ctx, p); it != nil || err != nil {
			return p, it, err
		}
		p = p.Guess.Otherwise
	}
	it, _, err := q.run(ctx, p, q.env)
	return p, it, err
}

// runOnce opens p's sources and operators.
func (q *Query) runOnce(ctx context.Context, p *plan.Plan, env *expr.Env) (exec.Iterator, []exec.Source, error) {
	sources := make([]exec.Source, len(p.Reads))
	live := &liveReads{
		ctx: ctx, env: env, outline: q.call.Outline, tracker: q.call.Tracker, memory: q.call.memory,
		members: q.runner.Catalog.Shared().All, conns: q.runner.Conns, settings: q.runner.Settings, rereads: &q.rereads,
	}
	if q.snapshots == nil {
		q.call.Tracker.Planned(config.PlanLive, "")
	}
	for slot, read := range p.Reads {
		var err error
		switch read := read.(type) {
		case *plan.MemberRead:
			if held := q.held[read.Member]; held != nil {
				sources[slot] = &heldSource{held: held, ctx: ctx, call: q.call, env: q.env, read: read}
			} else {
				sources[slot] = live.source(read)
			}
		case *plan.Copy:
			sources[slot] = q.snapshots.of(read.Table.Member).Source(read, env.Until(ctx))
		case *plan.TrinoRead:
			sources[slot] = q.readTrino(read.Query)
		case *plan.OwnRead:
			sources[slot], err = q.readOwnTable(ctx, read)
		case *plan.IndexRead:
			// The index is read before any connection is held, because it takes its own.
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

func (q *Query) readOwnTable(ctx context.Context, read *plan.OwnRead) (exec.Source, error) {
	r := q.runner
	source := &owntables.Source{Catalog: r.Catalog.Current(), Via: r.Settings.Via, Registry: r.Registry, Hub: r.Hub}
	it, err := source.Read(ctx, read)
	return readySource{it}, err
}

// readySource is a Source whose rows are already at hand.
type readySource struct{ rows exec.Iterator }

func (o readySource) Open(context.Context, *value.Batch) (exec.Iterator, error) { return o.rows, nil }
