package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// maxPlans bounds the plans of one text, which differ in their arguments' types
// and in their snapshots.
const maxPlans = 128

// maxCachedElements keeps the plans of long arrays, which are large, out of the cache.
const maxCachedElements = 256

type planKey struct {
	choice, argKinds, arrays, copies string
	// current and stale say what freshness the statement asks for, if any.
	current, stale bool
}

type cachedPlan struct {
	plan    *plan.Plan
	version int64
	made    time.Time
	bytes   int
}

// plan returns the query's plan for its present choice.
func (q *query) plan(ctx context.Context) (*plan.Plan, error) {
	kinds := make([]byte, len(q.types))
	for i, t := range q.types {
		kinds[i] = byte(t.Kind)
	}
	key, version := planKey{choice: q.choice, argKinds: string(kinds)}, q.execution.session.engine.catalog.Version()
	if f := q.execution.options.Freshness; f != nil {
		key.current, key.stale = *f == 0, *f > 0
	}
	if q.execution.arrays != nil {
		key.arrays = fmt.Sprint(q.execution.arrays)
	}
	if q.copies != nil {
		key.copies = q.copies.key(q.execution.settings().Primary)
	}
	q.execution.statement.mu.Lock()
	cached := q.execution.statement.plans[key]
	q.execution.statement.mu.Unlock()
	if cached.plan != nil && cached.version == version && q.execution.began.Sub(cached.made) < catalog.MaxAge && q.execution.session.private == nil {
		return cached.plan, nil
	}
	tree, err := q.execution.parse()
	if err != nil {
		return nil, err
	}
	before := q.execution.memory.Held()
	p, err := withCatalog(ctx, q.execution, func(req plan.Request) (*plan.Plan, error) {
		req.Args, req.ForceIndex, req.Perspective = q.types, q.choice == config.PlanIndex, q.execution.options.Perspective
		req.Probe = q.probe(ctx)
		if q.copies != nil {
			q.copies.adapt(&req, q.execution.settings().Primary)
		} else if q.choice != config.PlanLive {
			req.Indexes = q.execution.session.engine.indexDefinitions()
			req.Current = func(index *indexdef.Definition) bool { return q.freshness(index) == 0 }
		}
		return q.execution.bindQuery(ctx, req, tree.(*syntax.Query))
	})
	if err == nil && p.UsesLabels {
		q.execution.statement.usesLabels.Store(true)
	}
	if err != nil || q.execution.session.private != nil || p.OneOff || len(q.types) > len(q.execution.args)+maxCachedElements {
		return p, err
	}
	bytes := int(q.execution.memory.Held() - before)
	if !q.execution.statement.cached || cached.plan == nil && !q.execution.session.engine.statements.Admit(bytes) {
		return p, nil
	}
	q.execution.statement.mu.Lock()
	defer q.execution.statement.mu.Unlock()
	if q.execution.statement.plans == nil || len(q.execution.statement.plans) >= maxPlans {
		q.execution.statement.plans = map[planKey]cachedPlan{}
	}
	q.execution.statement.plans[key] = cachedPlan{p, version, q.execution.began, bytes}
	return p, nil
}

func (e *Engine) indexDefinitions() []*indexdef.Definition {
	var defs []*indexdef.Definition
	for _, s := range e.indexes.Status() {
		if s.Definition != nil {
			defs = append(defs, s.Definition)
		}
	}
	return defs
}

// withCatalog binds a statement. If that fails on remembered descriptions, it
// tries fresh ones: a column may have been added since.
func withCatalog[T any](ctx context.Context, x *execution, bind func(plan.Request) (T, error)) (T, error) {
	asOf := func(since time.Time) (T, error) {
		req := x.session.request(ctx, x.statement.outline.Dialect, since)
		req.Arrays, req.Memory = x.arrays, x.account().Sub()
		out, err := bind(req)
		if err != nil {
			req.Memory.Close()
		}
		return out, err
	}
	out, err := asOf(x.began.Add(-catalog.MaxAge))
	if _, named := errors.AsType[*member.Error](err); err != nil && !named && ctx.Err() == nil {
		return asOf(x.began)
	}
	return out, err
}

// prober asks through the session's own connection, whose search path counts.
func (s *Session) prober(ctx context.Context, env *expr.Env) func(member.Probe) (schema.Column, error) {
	return func(p member.Probe) (schema.Column, error) { return p.Run(ctx, s.via(p.Member), env) }
}

// request resolves names to tables as they were at since or later.
func (s *Session) request(ctx context.Context, d syntax.Dialect, since time.Time) plan.Request {
	return plan.Request{Dialect: d, Collation: s.engine.collation, Resolve: func(name syntax.Name) (plan.Relation, error) {
		if isOwnTable(name) {
			t, err := findOwnTable(name[1])
			return plan.Relation{Table: t}, err
		}
		if v := s.engine.definitions.view(name); v != nil {
			return plan.Relation{View: v.tree.(*syntax.CreateView), Dialect: v.dialect, LiteralZone: v.literalZone}, nil
		}
		f, err := s.locate(ctx, outline.TableRef{Name: name})
		if err != nil {
			return plan.Relation{}, err
		}
		t, err := s.catalog().Describe(ctx, s.via, f.Place, since)
		return plan.Relation{Member: f.Member, Table: t}, err
	}}
}
