package conns

import (
	"context"
	"database/sql"
	"errors"

	"github.com/mediator/mediator/internal/engine/readonly"
	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/member"
)

// Guard is the read-only transaction that one statement gets under mediator.readonly.
type Guard struct {
	set    *Set
	member *member.Member
	// ctx is the statement's, and cancel ends that of tx.
	ctx    context.Context
	cancel context.CancelFunc
	tx     *sql.Tx
	// taken is the connection, if the guard took it from the pool.
	taken *sql.Conn
}

// Guard begins a read-only transaction on q, which is a connection to m or its pool.
func (s *Set) Guard(ctx context.Context, m *member.Member, q member.Querier) (_ *Guard, err error) {
	// The transaction must outlast a cancelled statement: database/sql would end it unseen.
	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	g := &Guard{set: s, member: m, ctx: ctx, cancel: cancel}
	begin := func(conn *sql.Conn) (err error) {
		g.tx, err = conn.BeginTx(lifetime, &sql.TxOptions{ReadOnly: true})
		return err
	}
	if conn, ok := q.(*sql.Conn); ok {
		err = m.Wrap(begin(conn))
	} else {
		g.taken, err = s.takeWith(ctx, m, begin)
	}
	if err != nil {
		cancel()
		return nil, err
	}
	return g, nil
}

// Querier returns where to run the statement.
func (g *Guard) Querier() member.Querier { return g.tx }

// OnPool reports whether the guard took its connection from the pool.
func (g *Guard) OnPool() bool { return g.taken != nil }

// End commits or rolls back. It fails only if a commit does.
func (g *Guard) End(commit bool) (err error) {
	defer g.cancel()
	later, cancel := txn.CleanupContext(g.ctx)
	defer cancel()
	defer context.AfterFunc(later, g.cancel)()
	if commit {
		if err = readonly.CheckUnwritten(later, g.member, g.tx); err == nil {
			err = g.member.Wrap(g.tx.Commit())
		}
	}
	failure := g.tx.Rollback()
	switch {
	case g.taken == nil:
	case failure != nil && !errors.Is(failure, sql.ErrTxDone):
		g.set.discard(g.member, g.taken)
	default:
		g.set.Put(g.member, g.taken)
	}
	return err
}
