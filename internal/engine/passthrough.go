package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/readonly"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// outgoing is a statement in a member's own SQL.
type outgoing struct {
	member *member.Member
	sql    string
	args   []any
	// outline says what kind of statement it is, and targets what it changes.
	outline *outline.Outline
	targets []schema.TableName
}

// passthrough sends the statement to the member of its route.
func (x *execution) passthrough(ctx context.Context, r *route.Route) (outcome, error) {
	o := x.call.Outline
	args := make([]any, len(r.Args))
	for i, at := range r.Args {
		args[i] = x.call.Args[at]
	}
	// SQLite would take the text of an array or a map for any value. A plan knows where it may stand.
	writesSQLite := r.Member.Syntax == syntax.SQLite && o.Kind == outline.KindWrite
	if writesSQLite && o.Dialect == syntax.Postgres && slices.ContainsFunc(args, postgres.IsCompound) {
		return x.write(ctx, r)
	}
	if err := x.checkExact(ctx, r); err != nil {
		return outcome{}, err
	}
	return x.send(ctx, outgoing{r.Member, r.SQL, args, o, r.Targets})
}

// send runs a statement in its member. Around DDL it lifts the capture of the tables
// that change, which could stand in the way.
func (x *execution) send(ctx context.Context, o outgoing) (out outcome, err error) {
	x.call.Tracker.Planned(config.PlanPassthrough, "")
	if !o.outline.IsDDL() || x.state.Conns.Tx != nil {
		return x.sendNow(ctx, o)
	}
	changes := func(t schema.TableName) bool {
		return slices.ContainsFunc(o.targets, func(n schema.TableName) bool { return strings.EqualFold(n.Name, t.Name) })
	}
	err = x.engine.registry.Indexes.Lifted(ctx, o.member, changes, func() error {
		return x.engine.registry.Snapshots.Lifted(ctx, o.member, changes, func() (err error) {
			out, err = x.sendNow(ctx, o)
			return err
		})
	})
	return out, err
}

func (x *execution) sendNow(ctx context.Context, o outgoing) (outcome, error) {
	if err := x.state.Settings.WatchRoutines(ctx, o.member, o.outline, x.statement == nil, x.call.Began); err != nil {
		return outcome{}, err
	}
	q, done, err := x.connectFor(ctx, o.member, o.outline)
	if err != nil {
		return outcome{}, err
	}
	if x.state.Conns.Tx == nil && readonly.NeedsGuard(o.member, o.outline) {
		return x.sendGuarded(ctx, o, q, done)
	}
	return x.sendOn(ctx, o, q, q == member.Querier(o.member.DB), done)
}

// sendOn runs a statement on q, and calls done once it has ended. With onPool it
// only reads, and no transaction or state goes with its connection.
func (x *execution) sendOn(ctx context.Context, o outgoing, q member.Querier, onPool bool, done func()) (_ outcome, err error) {
	if o.args, err = o.member.Arguments(ctx, q, o.sql, o.args); err != nil {
		done()
		return outcome{}, err
	}
	x.call.Tracker.Asked(o.member, 0)
	span := o.member.Trace(ctx, o.sql)
	if !x.wantRows {
		defer done()
		res, err := q.ExecContext(ctx, o.sql, o.args...)
		span.End(0, err)
		return outcome{result: res}, o.member.Wrap(err)
	}
	rows := &result.MemberRows{Member: o.member, Tracker: x.call.Tracker, Span: span, Done: done}
	if onPool {
		ctx, rows.Stopper = o.member.Stoppable(ctx)
	}
	rows.Source, err = o.member.Query(ctx, q, o.sql, o.args, x.prepared && o.outline.ReadOnly) //nolint:rowserrcheck // MemberRows checks it.
	if err != nil {
		span.End(0, err)
		rows.Stopper.Release()
		done()
		return outcome{}, o.member.Wrap(err)
	}
	if held := x.state.Conns; member.IsPool(q) && held.Queues() {
		held.Hold(o.member, rows)
		rows.Done = func() { held.Drop(rows); done() }
	}
	return outcome{rows: rows}, nil
}
