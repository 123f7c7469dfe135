package member

import (
	"context"
	"database/sql"
	"slices"

	"github.com/mediator/mediator/internal/member/wire"
	"github.com/mediator/mediator/internal/schema"
)

// A transaction's snapshot does not cover a table that is truncated, rewritten or swapped for
// another after the snapshot is taken: the transaction finds that table empty. A single statement
// is safe, since it locks its tables first. Several statements must have all their tables locked
// before the first one reads. The tables that our locks cannot keep in place are checked after the
// last.

// ErrReplaced says that a transaction's reads may not add up to one state.
var ErrReplaced = Serialization.New("a table was truncated, rewritten or replaced after the transaction's snapshot was taken")

// TableLocker is a Server whose transactions see a table as empty if it is truncated or
// rewritten after they begin, unless they have locked it.
type TableLocker interface {
	// BeginLocked is a script that begins a read-only snapshot and locks the tables, without waiting.
	BeginLocked(tables []*schema.Table) string
	// Lock locks the tables in a transaction. It reports false if the account may read them but not
	// lock them.
	Lock(ctx context.Context, tx Querier, tables []*schema.Table) (locked bool, _ error)
	// Replaced reports whether the tables, or anything that they read, have been replaced since q's
	// snapshot was taken.
	Replaced(ctx context.Context, q Querier, tables []*schema.Table) (bool, error)
}

// MentionLocker is a Server whose statements lock every table that they mention. The locks are
// taken before anything is read, and last until the transaction ends.
type MentionLocker interface {
	// Mention returns a condition that names the tables, is true, and reads nothing.
	Mention(tables []*schema.Table) string
}

// Beside returns q for use as one of several reads of tables. If the Server is a MentionLocker, the
// result locks them all.
func (q *Query) Beside(tables []*schema.Table) *Query {
	opener, ok := q.m.Server.(MentionLocker)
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

// WritesGuarded reports whether the application's statements must run in read-only transactions,
// since a function or a view could write. In SQLite neither can.
func (m *Member) WritesGuarded() bool {
	return m.ReadOnly && !m.Behavior.NoOwnTransactions && !m.Behavior.InProcess
}

// LocksFirst reports whether a statement outside a transaction has its locks before it takes its
// snapshot. q is the pool or one of its connections. In a TableLocker, that is so only at READ
// COMMITTED. A member whose writes are guarded is never read outside a transaction.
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

// SteadySnapshot is like Snapshot, and also keeps the tables from being replaced. Each read must be
// sent as Beside returns it. The unsure tables could not be kept in place, and must pass Verify
// after the last read.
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
	if opener, ok := m.Server.(MentionLocker); ok && len(tables) > 1 {
		_, err = tx.ExecContext(ctx, "SELECT "+opener.Mention(tables))
		return m.Wrap(err)
	}
	_, err = m.Lock(ctx, tx, tables)
	return err
}

// Lock takes a TableLocker's locks in the transaction tx. It returns the tables that the locks do
// not keep in place.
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
