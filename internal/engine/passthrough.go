package engine

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/config"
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

func (x *execution) passthrough(ctx context.Context, r *route) (outcome, error) {
	args := make([]any, len(r.args))
	for i, at := range r.args {
		args[i] = x.args[at]
	}
	// SQLite would take the text of an array or a map for any value. A plan knows where it may stand.
	if r.member.Syntax == syntax.SQLite && x.statement.outline.Dialect == syntax.Postgres && x.statement.outline.Kind == outline.KindWrite && slices.ContainsFunc(args, postgres.IsCompound) {
		return x.write(ctx, r)
	}
	if err := x.checkGivens(ctx, r); err != nil {
		return outcome{}, err
	}
	return x.send(ctx, outgoing{r.member, r.sql, args, x.statement.outline, r.targets})
}

// verbatim sends a call to the member that it names.
func (x *execution) verbatim(ctx context.Context, c Call) (outcome, error) {
	m, err := x.session.member(c.Member)
	if err != nil {
		return outcome{}, err
	}
	out := outgoing{member: m, sql: c.Text, args: make([]any, len(c.Args))}
	for i, a := range c.Args {
		if out.args[i] = a.Value; a.Name != "" {
			out.args[i] = sql.Named(a.Name, a.Value)
		}
	}
	if out.outline, err = outline.Scan(c.Text, m.Syntax.Lexis()); err != nil {
		// Text that we cannot read may do anything.
		out.outline = &outline.Outline{Kind: outline.KindDDL}
	}
	if err := x.session.engine.admitVerbatim(m, out.outline); err != nil {
		return outcome{}, err
	}
	if handled, err := x.session.control(ctx, out.outline); handled {
		return outcome{}, err
	}
	for _, ref := range out.outline.Tables {
		if ref.Target {
			out.targets = append(out.targets, schema.TableName{Name: ref.Name.Last().Text})
		}
	}
	return x.send(ctx, out)
}

func isDDL(o *outline.Outline) bool {
	return o.Kind == outline.KindDDL || o.Kind == outline.KindCreateView || o.Kind == outline.KindDropView
}

// send runs a statement in its member.
func (x *execution) send(ctx context.Context, o outgoing) (out outcome, err error) {
	x.tracker.planned(config.PlanPassthrough, "")
	if !isDDL(o.outline) || x.session.tx != nil {
		return x.sendNow(ctx, o)
	}
	changes := func(t schema.TableName) bool {
		return slices.ContainsFunc(o.targets, func(n schema.TableName) bool { return strings.EqualFold(n.Name, t.Name) })
	}
	err = x.session.engine.indexes.Lifted(ctx, o.member, changes, func() error {
		return x.session.engine.snapshots.Lifted(ctx, o.member, changes, func() (err error) {
			out, err = x.sendNow(ctx, o)
			return err
		})
	})
	return out, err
}

func (x *execution) sendNow(ctx context.Context, o outgoing) (outcome, error) {
	if err := x.watchRoutines(ctx, o.member, o.outline); err != nil {
		return outcome{}, err
	}
	q, done, err := x.connection(ctx, o)
	if err != nil {
		return outcome{}, err
	}
	if x.needsGuard(o) {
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
	x.tracker.Asked(o.member, 0)
	span := o.member.Trace(ctx, o.sql)
	if !x.wantRows {
		defer done()
		result, err := q.ExecContext(ctx, o.sql, o.args...)
		span.End(0, err)
		return outcome{result: result}, o.member.Wrap(err)
	}
	result := &memberRows{member: o.member, tracker: x.tracker, span: span, done: done}
	if onPool {
		ctx, result.stopper = o.member.Stoppable(ctx)
	}
	result.rows, err = o.member.Query(ctx, q, o.sql, o.args, x.prepared && o.outline.ReadOnly) //nolint:rowserrcheck // memberRows checks it.
	if err != nil {
		span.End(0, err)
		result.stopper.Release()
		done()
		return outcome{}, o.member.Wrap(err)
	}
	if member.IsPool(q) && x.session.client != nil {
		x.session.hold(o.member, result)
		result.done = func() { x.session.client.Drop(result); done() }
	}
	return outcome{rows: result}, nil
}
