package engine

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
)

// needsGuard reports whether o is to get a read-only transaction of its own. A mere
// setting gets none, nor does MySQL's SHOW WARNINGS, which asks about the statement before.
func (x *execution) needsGuard(o outgoing) bool {
	if x.session.tx != nil || !o.member.WritesGuarded() {
		return false
	}
	kind := o.outline
	plain := kind.OnlySets || kind.ReadOnly && o.member.Syntax == syntax.MySQL
	return !plain || len(kind.Tables) > 0 || kind.MayWrite
}

// sendGuarded is sendOn within a read-only transaction.
func (x *execution) sendGuarded(ctx context.Context, o outgoing, q member.Querier, done func()) (outcome, error) {
	g := &guard{session: x.session, member: o.member, ctx: ctx, done: done}
	if err := g.begin(q); err != nil {
		done()
		return outcome{}, err
	}
	// Nothing but settings can be worth a commit, and only PostgreSQL needs one for them.
	keeps := o.member.Syntax == syntax.Postgres && !o.outline.ReadOnly
	x.autocommits = nil
	out, err := x.sendOn(ctx, o, g.tx, g.taken != nil, func() {})
	if err != nil || out.rows == nil {
		if failure := g.end(keeps && err == nil); err == nil {
			err = failure
		}
		return out, err
	}
	return outcome{rows: &guardedRows{Rows: out.rows, guard: g, keeps: keeps}}, nil
}

// guard is the read-only transaction of one statement.
type guard struct {
	session *Session
	member  *member.Member
	ctx     context.Context
	tx      *sql.Tx
	cancel  context.CancelFunc
	// taken is the connection, if the guard took it from the pool.
	taken *sql.Conn
	done  func()
}

func (g *guard) begin(q member.Querier) (err error) {
	// The transaction must outlast a cancelled statement: database/sql would end it unseen.
	var lifetime context.Context
	lifetime, g.cancel = context.WithCancel(context.WithoutCancel(g.ctx))
	defer context.AfterFunc(g.ctx, g.cancel)()
	begin := func(conn *sql.Conn) (err error) {
		g.tx, err = conn.BeginTx(lifetime, &sql.TxOptions{ReadOnly: true})
		return err
	}
	if conn, ok := q.(*sql.Conn); ok {
		err = g.member.Wrap(begin(conn))
	} else {
		g.taken, err = g.session.take(g.ctx, g.member, begin)
	}
	if err != nil {
		g.cancel()
	}
	return err
}

// end fails only if something that was to be kept is not.
func (g *guard) end(keep bool) (err error) {
	defer g.done()
	defer g.cancel()
	later, cancel := afterwards(g.ctx)
	defer cancel()
	defer context.AfterFunc(later, g.cancel)()
	if keep {
		if err = checkUnwritten(later, g.member, g.tx); err == nil {
			err = g.member.Wrap(g.tx.Commit())
		}
	}
	failure := g.tx.Rollback()
	switch {
	case g.taken == nil:
	case failure != nil && !errors.Is(failure, sql.ErrTxDone):
		g.session.discard(g.member, g.taken)
	default:
		g.session.put(g.member, g.taken)
	}
	return err
}

// guardedRows ends their statement's guard.
type guardedRows struct {
	Rows
	guard *guard
	keeps bool
}

func (r *guardedRows) Next(dest []driver.Value) error {
	err := r.Rows.Next(dest)
	r.keeps = r.keeps && (err == nil || errors.Is(err, io.EOF))
	return err
}

func (r *guardedRows) Close() error {
	err, g := r.Rows.Close(), r.guard
	if g == nil {
		return err
	}
	r.guard = nil
	return errors.Join(err, g.end(r.keeps && err == nil))
}

// checkUnwritten comes before a commit. PostgreSQL before 16 lets a read-only
// transaction write large objects, and lets a function reset its mode.
func checkUnwritten(ctx context.Context, m *member.Member, tx *sql.Tx) error {
	if !m.WritesGuarded() || m.Syntax != syntax.Postgres {
		return nil
	}
	wrote, err := m.CallsWrote(ctx, tx)
	if err == nil && wrote {
		return m.Wrap(errForbidden("what a function has written, which is rolled back"))
	}
	return err
}

// guardPinned gives a plan's reads a read-only transaction on the connections that
// hold the session's state. Those from a pool have a snapshot, which is one.
func (q *query) guardPinned(ctx context.Context, p *plan.Plan) (end func(), _ error) {
	var guarded []*sql.Conn
	end = func() {
		for _, conn := range guarded {
			endScript(ctx, conn)
		}
	}
	// Members come in the order in which a run takes their connections.
	for _, m := range q.execution.session.engine.catalog.All {
		if q.execution.session.tx != nil || !m.WritesGuarded() || len(p.Queries(m)) == 0 {
			continue
		}
		if err := q.execution.session.attach(ctx, m); err != nil {
			return end, err
		}
		if conn := q.execution.session.pinned[m]; conn != nil {
			guarded = append(guarded, conn)
			if _, err := conn.ExecContext(ctx, "START TRANSACTION READ ONLY"); err != nil {
				return end, m.Wrap(err)
			}
		}
	}
	return end, nil
}
