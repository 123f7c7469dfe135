package member

import (
	"context"
	"database/sql"
)

type preparer interface {
	PrepareContext(ctx context.Context, text string) (*sql.Stmt, error)
}

// PrepareError has the member prepare a statement, and returns the error with which it refuses. It
// returns nil if the member cannot be asked.
func (m *Member) PrepareError(ctx context.Context, q Querier, text string) error {
	if IsPool(q) {
		done := m.Wait(ctx)
		conn, err := m.DB.Conn(ctx)
		done()
		if err != nil {
			return nil //nolint:nilerr // Running the statement reports it.
		}
		defer conn.Close()
		return m.prepareErrorAlone(ctx, conn, text)
	}
	if p, ok := q.(preparer); ok {
		return m.prepareError(ctx, p, text)
	}
	return nil
}

func (m *Member) prepareErrorAlone(ctx context.Context, conn *sql.Conn, text string) error {
	if _, poolable := m.Server.(Poolable); !poolable || m.pool.Prepare {
		return m.prepareError(ctx, conn, text)
	}
	// There may be a pooler, and only a transaction prepares and closes the statement in one
	// session.
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return nil //nolint:nilerr // Running the statement reports it.
	}
	defer tx.Rollback() //nolint:errcheck // It has done nothing.
	return m.prepareError(ctx, tx, text)
}

func (m *Member) prepareError(ctx context.Context, p preparer, text string) error {
	stmt, err := p.PrepareContext(ctx, text)
	if err == nil {
		stmt.Close()
		return nil
	}
	if d, ok := m.dialect.(PartialPreparer); ok && d.CannotPrepare(err) {
		return nil
	}
	if ctx.Err() != nil || m.Unreachable(err) || m.dialect.Classify(err) == Stale {
		return nil
	}
	return m.Wrap(err)
}

// PartialPreparer is a Dialect whose database can run some statements that it cannot prepare.
type PartialPreparer interface {
	// CannotPrepare reports whether err only says that the statement is of such a kind.
	CannotPrepare(err error) bool
}
