package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner"
)

// preparePatience bounds Prepare's wait for a member that is silent, or whose
// pool is full. The statement is then checked when it runs.
const preparePatience = 3 * time.Second

// Prepare reports what a server would on preparing the statement. It runs nothing.
func (s *Session) Prepare(ctx context.Context, c Call) (err error) {
	x := &execution{session: s, began: time.Now()}
	defer x.closeAccount(&outcome{})
	if c.Member == "" {
		if x.statement, err = s.engine.statements.get(c.Text, s.engine.dialect); err != nil {
			return s.engine.present(err)
		}
	}
	ctx, st := s.startStep(ctx)
	// Giving up would cost a connection that the session holds its transaction or its state.
	if !s.stateful() {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, preparePatience)
		defer cancel()
	}
	if s.queues() {
		var end func()
		ctx, end = s.client.Statement(ctx)
		defer end()
	}
	if c.Member != "" {
		err = x.checkVerbatim(ctx, c)
	} else {
		err = x.check(ctx, c.Options)
	}
	return s.engine.present(st.end(err))
}

func (x *execution) checkVerbatim(ctx context.Context, c Call) error {
	m, err := x.session.member(c.Member)
	if err != nil {
		return err
	}
	o, err := outline.Scan(c.Text, m.Syntax.Lexis())
	if err == nil && !o.Preparable() {
		return nil
	}
	return x.checkIn(ctx, m, c.Text)
}

func (x *execution) check(ctx context.Context, given *Options) error {
	if x.options = x.statement.options; given != nil {
		x.options = x.options.Over(given.keys)
	}
	switch {
	case x.statement.outline.Kind == outline.KindMediator && x.statement.outline.Parts() == nil:
		_, err := x.parse()
		return certain(err)
	case !x.statement.outline.Preparable():
		return nil
	case isDDL(x.statement.outline):
		return x.checkDDL(ctx)
	}
	x.args = make([]any, len(x.statement.outline.Params))
	if x.usesSnapshots() && x.fitsSnapshots(ctx) {
		return nil
	}
	err := x.checkInMembers(ctx)
	if errors.Is(err, catalog.ErrUnknown) {
		// Another process may just have defined what is missing.
		if changed, _ := x.session.engine.syncDefinitions(ctx); changed {
			err = x.checkInMembers(ctx)
		}
	}
	return err
}

// fitsSnapshots reports whether the snapshots at hand have what the query names.
func (x *execution) fitsSnapshots(ctx context.Context) bool {
	q, err := x.newQuery(true)
	if err != nil {
		return false
	}
	x.tracker = newOwnTracker()
	cut, err := q.cut(ctx, true)
	if err != nil {
		return false
	}
	defer cut.Release()
	_, err = q.plan(ctx)
	return certain(err) == nil
}

func (x *execution) checkInMembers(ctx context.Context) error {
	r, err := x.findRoute(ctx)
	switch {
	case err != nil:
		return certain(err)
	case x.passes(r):
		return x.checkIn(ctx, r.member, r.sql)
	case x.statement.outline.Kind != outline.KindQuery && x.statement.outline.Kind != outline.KindWrite:
		return nil
	}
	tree, err := x.parse()
	if err != nil {
		return certain(err)
	}
	// A prepared statement is checked against the tables as they are now.
	if err := x.checkDescriptions(ctx, r, true); err != nil {
		return certain(err)
	}
	var objection error
	probed := false
	_, err = withCatalog(ctx, x, func(req plan.Request) (struct{}, error) {
		req.Args = make([]value.Type, len(x.statement.outline.Params))
		req.Probe = func(p member.Probe) (schema.Column, error) {
			if objection == nil {
				objection, probed = x.checkProbe(ctx, p), true
			}
			// A column without a type suits every context, so that binding goes on.
			return schema.Column{Computed: p.Computed}, objection
		}
		return struct{}{}, planner.Check(req, tree)
	})
	_, named := errors.AsType[*member.Error](err)
	switch {
	case objection != nil:
		return objection
	case len(x.statement.outline.Params) == 0 && !probed && !named && !errors.Is(err, expr.ErrUnsupported) && !memory.Refused(err) && ctx.Err() == nil:
		// No argument could mend it.
		return err
	}
	return certain(err)
}

// checkProbe has a member prepare what it is to compute.
func (x *execution) checkProbe(ctx context.Context, p member.Probe) error {
	text, ok := p.Text(&expr.Env{Args: make([]value.Value, len(x.statement.outline.Params))})
	if !ok {
		return nil
	}
	return x.checkIn(ctx, p.Member, text)
}

// checkDDL finds the statement's member, but does not tell the catalog of a change to come.
func (x *execution) checkDDL(ctx context.Context) error {
	found, err := x.locateAll(ctx)
	r, names := &route{}, make([]syntax.Name, len(found))
	for i, f := range found {
		if names[i] = f.Local; !slices.Contains(r.members, f.Member) {
			r.members = append(r.members, f.Member)
		}
	}
	if err != nil || len(r.members) > 1 || slices.Contains(r.members, nil) || x.aim(r, names) != nil || r.sql == "" {
		return nil //nolint:nilerr // Its tables may be made before it runs.
	}
	return x.checkIn(ctx, r.member, r.sql)
}

// checkIn asks where the statement would run, which may have temporary tables,
// uncommitted ones and a search path of its own.
func (x *execution) checkIn(ctx context.Context, m *member.Member, text string) error {
	if m.Behavior.NoQuestions || x.session.tx != nil && x.session.tx.failure != nil {
		return nil
	}
	q, done, err := x.connection(ctx, outgoing{member: m, sql: text, outline: harmless()})
	if err != nil {
		return nil //nolint:nilerr // Running the statement reports it.
	}
	defer done()
	return m.Objection(ctx, q, text)
}

// harmless outlines a statement that leaves no trace on its connection.
var harmless = sync.OnceValue(func() *outline.Outline {
	o, _ := outline.Scan("SELECT 1", syntax.Postgres) // It is valid.
	return o
})

// certain returns err if the statement fails so whatever its arguments are, and
// whichever members are up.
func certain(err error) error {
	switch member.FaultOf(coded(err)) {
	case member.UnknownTable, member.UnknownColumn, member.AmbiguousColumn, member.BadSyntax:
		return err
	}
	return nil
}

// coded gives the mediator's own findings the codes that a server would.
func coded(err error) error {
	if err == nil || member.FaultOf(err) != 0 {
		return err
	}
	if errors.Is(err, catalog.ErrUnknown) || errors.Is(err, member.ErrNoTable) {
		return member.UnknownTable.Mark(err)
	}
	if _, ok := errors.AsType[*kernel.LabelError](err); ok {
		return member.BadText.Mark(err)
	}
	if e, ok := errors.AsType[*syntax.Error](err); ok && (strings.HasPrefix(e.Msg, "syntax error") || strings.HasPrefix(e.Msg, "unterminated")) {
		return member.BadSyntax.Mark(err)
	}
	return err
}
