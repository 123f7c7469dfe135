package engine

import (
	"context"
	"database/sql/driver"
	"strconv"
	"time"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/arguments"
	"github.com/mediator/mediator/internal/engine/readonly"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/engine/run"
	"github.com/mediator/mediator/internal/engine/session"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// execution is one Call under way.
type execution struct {
	engine *Engine
	state  *session.State
	router *route.Router
	runner *run.Runner
	// statement is nil if the Call is addressed, and call then has no outline.
	statement *statement
	call      run.Call
	// wantRows tells Query from Exec.
	wantRows, prepared bool
	clock              *statementClock
	// sent outlines the text that went to a member as a whole.
	sent *outline.Outline
	// mayCommit is set while a lost reply from that member may hide a commit.
	mayCommit *member.Member
}

// outcome is what a statement gave: rows, a result, or a script to run.
type outcome struct {
	rows   result.Rows
	result driver.Result
	script *script
}

func newExecution(s *Session, onReport func(*config.Report)) *execution {
	e := s.engine
	return &execution{
		engine: e, state: s.state, router: s.runner.Resolver.Router, runner: s.runner,
		call: run.Call{Began: time.Now(), Tracker: result.NewTracker(onReport), Budget: e.memory},
	}
}

// load finds the statement of a text, and gives the call that statement's own keys.
func (x *execution) load(text string) error {
	e := x.engine
	st, err := e.statements.get(text, e.dialect)
	if err != nil {
		return err
	}
	x.statement = st
	x.call.Outline, x.call.Tree, x.call.Plans = st.outline, st.tree, &st.plans
	x.call.Options = st.options
	x.call.Converter = arguments.Converter{Dialect: e.dialect, Members: &e.catalog.Members, Route: &st.route}
	return nil
}

func (x *execution) run(ctx context.Context, c Call, wantRows bool) (out outcome, err error) {
	x.wantRows, x.prepared = wantRows, c.Prepared
	defer func() { out.rows = x.call.Finish(out.rows) }()
	if c.Member != "" {
		return x.conclude(x.addressed(ctx, c))
	}
	if err := x.load(c.Text); err != nil {
		return out, err
	}
	if x.call.Args, err = x.statement.arguments(c.Args); err != nil {
		return out, err
	}
	if given := c.Options; given != nil {
		if given.err != nil {
			return out, given.err
		}
		x.call.Options = x.call.Options.Over(given.keys)
	}
	o := x.call.Outline
	if o.Unsupported != "" {
		return out, errUnsupported(o.Unsupported)
	}
	if x.engine.capture.ReadOnly {
		if err := readonly.Check(o, x.argumentText); err != nil {
			return out, err
		}
	}
	ctx = x.startClock(ctx, o.Kind == outline.KindQuery)
	return x.conclude(x.perform(ctx))
}

// argumentText is an outline.Argument: it gives argument i as text, if it is a string or a bool.
func (x *execution) argumentText(i int) (string, bool) {
	switch v, _ := driver.DefaultParameterConverter.ConvertValue(x.call.Args[i]); v := v.(type) {
	case string:
		return v, true
	case bool:
		return strconv.FormatBool(v), true
	}
	return "", false
}

// Connect implements write.Caller.
func (x *execution) Connect(ctx context.Context, m *member.Member) (member.Querier, func(), error) {
	return x.connectFor(ctx, m, x.call.Outline)
}

// MayCommit implements write.Caller.
func (x *execution) MayCommit(m *member.Member) { x.mayCommit = m }

// connectFor returns where to run o in m, and what to call once it has ended.
func (x *execution) connectFor(ctx context.Context, m *member.Member, o *outline.Outline) (member.Querier, func(), error) {
	var texts outline.Argument
	if x.statement != nil {
		texts = x.argumentText
	}
	q, done, err := x.state.Connect(ctx, m, o, texts)
	if err != nil {
		return nil, nil, err
	}
	x.sent = o
	if x.state.Conns.Tx == nil && (o.MayWrite || o.Writes()) && !o.OnlySets {
		x.mayCommit = m
	}
	return q, done, nil
}
