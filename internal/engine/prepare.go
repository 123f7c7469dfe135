package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/engine/run"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner"
)

// prepareWait bounds Prepare's wait for a member that is silent, or whose
// pool is full. The statement is then checked when it runs.
const prepareWait = 3 * time.Second

// Prepare reports what a server would on preparing the statement. It runs nothing.
func (s *Session) Prepare(ctx context.Context, c Call) (err error) {
	x := newExecution(s, nil)
	defer x.call.Finish(nil)
	if c.Member == "" {
		if err := x.load(c.Text); err != nil {
			return s.engine.present(err)
		}
	}
	ctx, step := s.state.StartStep(ctx)
	// Giving up would cost the connection that holds the session's transaction or state.
	if !s.state.Settings.Stateful() {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, prepareWait)
		defer cancel()
	}
	if s.engine.mayWait(s.state.Conns) {
		var end func()
		ctx, end = s.client.Statement(ctx)
		defer end()
	}
	if c.Member != "" {
		err = x.checkVerbatim(ctx, c)
	} else {
		err = x.check(ctx, c.Options)
	}
	return s.engine.present(step.End(err))
}

func (x *execution) checkVerbatim(ctx context.Context, c Call) error {
	m, err := x.engine.catalog.Named(c.Member)
	if err != nil {
		return err
	}
	o, err := outline.Scan(c.Text, m.Syntax.LexerDialect())
	if err == nil && !o.Preparable() {
		return nil
	}
	return x.checkIn(ctx, m, c.Text)
}

func (x *execution) check(ctx context.Context, given *Options) error {
	o := x.call.Outline
	if given != nil {
		x.call.Options = x.call.Options.Over(given.keys)
	}
	switch {
	case o.Kind == outline.KindMediator && o.Parts() == nil:
		_, err := x.call.Parse()
		return ifCertain(err)
	case !o.Preparable():
		return nil
	case o.IsDDL():
		return x.checkDDL(ctx)
	}
	x.call.Args = make([]any, len(o.Params))
	if x.runner.UsesSnapshots(&x.call) && x.fitsSnapshots(ctx) {
		return nil
	}
	err := x.checkInMembers(ctx)
	if errors.Is(err, catalog.ErrUnknown) {
		// Another process may just have defined what is missing.
		if changed, _ := x.engine.registry.Sync(ctx); changed {
			err = x.checkInMembers(ctx)
		}
	}
	return err
}

// fitsSnapshots reports whether the snapshots at hand have what the query names.
func (x *execution) fitsSnapshots(ctx context.Context) bool {
	x.call.Tracker = result.NewSilentTracker()
	hasCut, err := x.runner.PlanOnSnapshots(ctx, &x.call)
	return hasCut && ifCertain(err) == nil
}

func (x *execution) checkDDL(ctx context.Context) error {
	r := x.router.PreviewDDL(ctx, x.call.Outline)
	if r == nil {
		return nil // Its tables may be made before it runs.
	}
	return x.checkIn(ctx, r.Member, r.SQL)
}

func (x *execution) checkInMembers(ctx context.Context) error {
	o := x.call.Outline
	r, err := x.findRoute(ctx)
	switch {
	case err != nil:
		return ifCertain(err)
	case x.passes(r):
		return x.checkIn(ctx, r.Member, r.SQL)
	case o.Kind != outline.KindQuery && o.Kind != outline.KindWrite:
		return nil
	}
	tree, err := x.call.Parse()
	if err != nil {
		return ifCertain(err)
	}
	// A prepared statement is checked against the tables as they are now.
	if err := x.runner.CheckDescriptions(ctx, &x.call, r, true); err != nil {
		return ifCertain(err)
	}
	var objection error
	probed := false
	_, err = run.Bind(ctx, x.runner.Resolver, &x.call, func(req plan.Request) (struct{}, error) {
		req.Args = make([]value.Type, len(o.Params))
		req.Probe = func(p member.Probe) (schema.Column, error) {
			if objection == nil {
				objection, probed = x.checkProbe(ctx, p), true
			}
			// A column without a type suits every context, so that binding goes on.
			return schema.Column{Computed: p.Computed}, objection
		}
		return struct{}{}, planner.Check(req, tree)
	})
	_, fromMember := errors.AsType[*member.Error](err)
	mayPassLater := fromMember || errors.Is(err, expr.ErrUnsupported) || memory.Refused(err) || ctx.Err() != nil
	switch {
	case objection != nil:
		return objection
	case len(o.Params) == 0 && !probed && !mayPassLater:
		// No argument could mend it.
		return err
	}
	return ifCertain(err)
}

// checkProbe has a member prepare an expression that it is to compute.
func (x *execution) checkProbe(ctx context.Context, p member.Probe) error {
	text, ok := p.Text(&expr.Env{Args: make([]value.Value, len(x.call.Outline.Params))})
	if !ok {
		return nil
	}
	return x.checkIn(ctx, p.Member, text)
}

// checkIn has m prepare text on the connection that would run it, since that may have
// temporary tables, uncommitted ones and a search path of its own.
func (x *execution) checkIn(ctx context.Context, m *member.Member, text string) error {
	if m.Behavior.NoQuestions || x.state.Conns.Tx.Failed() {
		return nil
	}
	q, done, err := x.connectFor(ctx, m, harmless())
	if err != nil {
		return nil //nolint:nilerr // Running the statement reports it.
	}
	defer done()
	return m.PrepareError(ctx, q, text)
}

// harmless outlines a statement that leaves no trace on its connection.
var harmless = sync.OnceValue(func() *outline.Outline {
	o, _ := outline.Scan("SELECT 1", syntax.Postgres) // It is valid.
	return o
})

// ifCertain returns err if the statement fails so whatever its arguments are, and
// whichever members are up. Otherwise it returns nil.
func ifCertain(err error) error {
	switch member.FaultOf(withCode(err)) {
	case member.UnknownTable, member.UnknownColumn, member.AmbiguousColumn, member.BadSyntax:
		return err
	}
	return nil
}
