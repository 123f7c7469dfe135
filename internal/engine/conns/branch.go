package conns

import (
	"context"
	"database/sql"

	"github.com/mediator/mediator/internal/engine/readonly"
	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/wire"
	"github.com/mediator/mediator/internal/syntax"
)

// Branch is a txn.Branch on a transaction of database/sql.
type Branch struct {
	set    *Set
	member *member.Member
	conn   *sql.Conn
	tx     *sql.Tx
	// cancel ends the context of tx.
	cancel context.CancelFunc
	// before is what the connection had been given when the branch began.
	before Applied
}

// Begin opens a branch of s.Tx in m. With forceWrite it overrides a connection whose
// transactions are read-only by default. Drivers do not: they send nothing for READ WRITE.
func (s *Set) Begin(ctx context.Context, m *member.Member, options sql.TxOptions, forceWrite bool) (_ txn.Branch, err error) {
	const readWrite = "SET TRANSACTION READ WRITE"
	// Once it has begun, the branch outlives the statement that enlists the member.
	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, cancel)
	b := &Branch{set: s, member: m, cancel: cancel, before: s.Applied(m)}
	b.conn, err = s.takeWith(ctx, m, func(conn *sql.Conn) (err error) {
		if forceWrite && m.Syntax == syntax.MySQL {
			if _, err := conn.ExecContext(ctx, readWrite); err != nil {
				return err
			}
		}
		b.tx, err = conn.BeginTx(lifetime, m.TxOptions(options))
		return err
	})
	cancelled := !stop()
	if err != nil {
		cancel()
		return nil, err
	}
	if cancelled {
		err = ctx.Err()
	} else if forceWrite && m.Syntax == syntax.Postgres {
		_, err = b.tx.ExecContext(ctx, readWrite)
		err = m.Wrap(err)
	}
	if err != nil {
		_ = b.Rollback(s.Tx.Context()) // It has done nothing yet.
		return nil, err
	}
	return b, nil
}

// branch returns what Begin has opened in m for the open transaction, or nil.
func (s *Set) branch(m *member.Member) *Branch {
	if b := s.Tx.Branch(m); b != nil {
		return b.(*Branch)
	}
	return nil
}

// Querier implements txn.Branch.
func (b *Branch) Querier() member.Querier { return b.tx }

// Alive implements txn.Branch.
func (b *Branch) Alive(ctx context.Context) bool { return b.member.Alive(ctx, b.tx) }

// CallsWrote implements txn.Branch.
func (b *Branch) CallsWrote(ctx context.Context) (bool, error) { return b.member.CallsWrote(ctx, b.tx) }

// Commit implements txn.Branch.
func (b *Branch) Commit(ctx context.Context) error { return b.end(ctx, true) }

// Rollback implements txn.Branch.
func (b *Branch) Rollback(ctx context.Context) error { return b.end(ctx, false) }

func (b *Branch) end(ctx context.Context, commit bool) error {
	s, m := b.set, b.member
	finish := b.tx.Rollback
	if commit {
		finish = b.tx.Commit
	}
	// A member that answers gets to finish, so that a deadline seldom splits a commit.
	stop := wire.After(ctx, wire.Grace, b.cancel)
	err := finish()
	stop()
	b.cancel()

	pinned := s.pinned[m] == b.conn
	switch {
	case !pinned:
		delete(s.links, m)
	case err != nil:
		s.Link(m).suspect = true
		s.rewind(m, b.before)
	case !commit:
		s.rewind(m, b.before)
	}
	if err != nil && !commit && !pinned {
		// The next user of the connection must not find the transaction open.
		s.discard(m, b.conn)
	} else {
		s.Put(m, b.conn)
	}
	return err
}

// SaveApplied notes how much of the settings each branch has, at a savepoint. Calling
// restore takes the branches back there, and those that joined later to their beginning.
func (s *Set) SaveApplied() (restore func()) {
	saved := map[*member.Member]Applied{}
	for _, m := range s.Tx.Members() {
		saved[m] = s.Applied(m)
	}
	return func() {
		for _, m := range s.Tx.Members() {
			applied, ok := saved[m]
			if !ok {
				applied = s.branch(m).before
			}
			s.rewind(m, applied)
		}
	}
}

// CheckUnwritten fails if the branch in m has written in spite of mediator.readonly.
func (s *Set) CheckUnwritten(ctx context.Context, m *member.Member) error {
	return readonly.CheckUnwritten(ctx, m, s.branch(m).tx)
}
