package member

import (
	"context"
	"database/sql"
	"slices"

	"github.com/mediator/mediator/internal/member/wire"
	"github.com/mediator/mediator/internal/schema"
)

// A transaction's snapshot does not cover a table that is truncated, rewritten
// or swapped for another after the snapshot is taken: it finds that table empty.
// A single statement is safe, since it locks its tables first. Several must have
// all their tables locked before the first reads. What no lock of ours can keep
// in place is checked after the last.

// ErrReplaced says that a transaction's reads may not add up to one state.
var ErrReplaced = Serialization.New("a table was truncated, rewritten or replaced after the transaction's snapshot was taken")

// TableLocker is a Server whose transactions see a table as empty if it is truncated or
// rewritten after they begin, unless they have locked it.
type TableLocker interface {
	// BeginLocked is a script that begins a read-only snapshot and locks the tables, without waiting.
	BeginLocked(tables []*schema.Table) string
	// Lock locks them in a transaction. It reports false if the account may only read them.
	Lock(ctx context.Context, tx Querier, tables []*schema.Table) (locked bool, _ error)
	// Replaced reports whether anything that the tables read is no longer what q's snapshot knows.
	Replaced(ctx context.Context, q Querier, tables []*schema.Table) (bool, error)
}

// Opener is a Server whose statements lock every table that they mention,
// before they read any and until the transaction ends.
type Opener interface {
	// Mention is a condition that names the tables, is true, and reads nothing.
	Mention(tables []*schema.Table) string
}

// Beside returns q as one of several reads of tables. In an Opener it locks them all.
func (q *Query) Beside(tables []*schema.Table) *Query {
	opener, ok := q.m.Server.(Opener)
	if !ok || q.m.Hooks.Get().NoHold {
		return q
	}
	own := q.Tables()
	others := slices.DeleteFunc(slices.Clone(tables), func(t *schema.Table) bool {
		return slices.ContainsFunc(own, func(o *schema.Table) bool { return o.TableName == t.TableName })
	})
	if len(others) == 0 {
		return q
	}
	return &Query{Read: q.Also(opener.Mention(others)), m: q.m, lookup: q.lookup}
}

// WritesGuarded reports whether the application's statements must run in read-only
// transactions, since a function or a view could write. SQLite's cannot.
func (m *Member) WritesGuarded() bool {
	return m.ReadOnly && !m.Behavior.NoOwnTransactions && !m.Behavior.InProcess
}

// LocksFirst reports whether a lone statement on the pool, or on q from it, has its
// locks before it takes its snapshot. In a TableLocker, only READ COMMITTED does that.
// A member whose writes are guarded is never read by a lone statement.
func (m *Member) LocksFirst(ctx context.Context, q Querier) (bool, error) {
	if m.WritesGuarded() {
		return false, nil
	}
	if _, ok := m.Server.(TableLocker); !ok {
		return true, nil
	}
	if q == Querier(m.DB) {
		q = m.Pooled()
	}
	level, err := m.DefaultIsolation(ctx, q, false)
	return level < sql.LevelRepeatableRead, err
}

// SteadySnapshot is Snapshot for reads of tables, each sent as Beside gives it.
// Those that it returns must pass Verify after the last read.
func (m *Member) SteadySnapshot(ctx context.Context, conn *sql.Conn, tables []*schema.Table) (tx *sql.Tx, unsure []*schema.Table, err error) {
	if m.Hooks.Get().NoHold {
		tx, err = m.Snapshot(ctx, conn)
		return tx, nil, err
	}
	if v, ok := m.Server.(TableLocker); ok && m.pool.Wired {
		if tx, err = m.Snapshot(wire.BeginBy(ctx, v.BeginLocked(tables)), conn); err == nil {
			return tx, unsealed(tables), nil
		} else if m.Unreachable(err) || ctx.Err() != nil {
			return nil, nil, err
		}
	}
	if tx, err = m.Snapshot(ctx, conn); err != nil {
		return nil, nil, err
	}
	if unsure, err = m.Lock(ctx, tx, tables); err != nil {
		_ = tx.Rollback() // It has done nothing.
		return nil, nil, err
	}
	return tx, unsure, nil
}

// Hold keeps tables in place for a transaction that has not read yet, as far as
// it can. Verify covers the rest.
func (m *Member) Hold(ctx context.Context, tx *sql.Tx, tables []*schema.Table) (err error) {
	if opener, ok := m.Server.(Opener); ok && len(tables) > 1 {
		_, err = tx.ExecContext(ctx, "SELECT "+opener.Mention(tables))
		return m.Wrap(err)
	}
	_, err = m.Lock(ctx, tx, tables)
	return err
}

// Lock takes a TableLocker's locks in the transaction tx, and returns the tables
// that they do not keep in place.
func (m *Member) Lock(ctx context.Context, tx Querier, tables []*schema.Table) (unsure []*schema.Table, _ error) {
	locker, ok := m.Server.(TableLocker)
	if !ok {
		return nil, nil
	}
	locked, err := locker.Lock(ctx, tx, tables)
	if err != nil {
		return nil, m.Wrap(err)
	}
	if !locked {
		return tables, nil
	}
	return unsealed(tables), nil
}

func unsealed(tables []*schema.Table) []*schema.Table {
	return slices.DeleteFunc(slices.Clone(tables), func(t *schema.Table) bool { return !t.Unlockable && !t.Unsealed })
}

// Verify fails with ErrReplaced unless the tables are still those of tx's snapshot.
func (m *Member) Verify(ctx context.Context, tx Querier, tables []*schema.Table) error {
	v, ok := m.Server.(TableLocker)
	if !ok || len(tables) == 0 {
		return nil
	}
	replaced, err := v.Replaced(ctx, tx, tables)
	if err == nil && replaced {
		err = ErrReplaced
	}
	return m.Wrap(err)
}
