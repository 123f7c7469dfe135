package run

import (
	"context"
	"errors"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/owntables"
	"github.com/mediator/mediator/internal/engine/registry"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Resolver tells the planner what the names in a statement mean to one session.
type Resolver struct {
	// Collation is mediator.collation.
	Collation string
	Registry  *registry.Registry
	Router    *route.Router
}

// Request returns a request for the planner that resolves names to tables as they were
// at since or later.
func (rs *Resolver) Request(ctx context.Context, d syntax.Dialect, since time.Time) plan.Request {
	return plan.Request{Dialect: d, Collation: rs.Collation, Default: rs.Router.Catalog.Shared().Default, Resolve: func(name syntax.Name) (plan.Relation, error) {
		if catalog.IsOwn(name) {
			t, err := owntables.Find(name[1])
			return plan.Relation{Table: t}, err
		}
		if v := rs.Registry.View(name); v != nil {
			return plan.Relation{View: v.Tree.(*syntax.CreateView), Dialect: v.Outline.Dialect, LiteralZone: v.LiteralZone}, nil
		}
		f, err := rs.Router.Locate(ctx, outline.TableRef{Name: name})
		if err != nil {
			return plan.Relation{}, err
		}
		t, err := rs.Router.Catalog.Current().Describe(ctx, rs.Router.Queriers.Via, f.Place, since)
		return plan.Relation{Member: f.Member, Table: t}, err
	}}
}

// Prober returns the planner's way to ask a member for the type of an expression. It asks
// through the session's own connection, whose search path counts.
func (rs *Resolver) Prober(ctx context.Context, env *expr.Env) func(member.Probe) (schema.Column, error) {
	return func(p member.Probe) (schema.Column, error) { return p.Run(ctx, rs.Router.Queriers.Via(p.Member), env) }
}

// Bind calls bind with a request for c. If that fails on remembered descriptions, it
// tries fresh ones, since a column may have been added.
func Bind[T any](ctx context.Context, rs *Resolver, c *Call, bind func(plan.Request) (T, error)) (T, error) {
	asOf := func(since time.Time) (T, error) {
		req := rs.Request(ctx, c.Outline.Dialect, since)
		req.Memory = c.Account().Sub()
		for _, t := range c.Outline.Tables {
			req.Tables = append(req.Tables, t.Name)
		}
		out, err := bind(req)
		if err != nil {
			req.Memory.Close()
		}
		return out, err
	}
	out, err := asOf(c.Began.Add(-catalog.MaxAge))
	if _, fromMember := errors.AsType[*member.Error](err); err != nil && !fromMember && ctx.Err() == nil {
		return asOf(c.Began)
	}
	return out, err
}
