package member

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member/wire"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
)

// A transaction's snapshot does not cover a table that is truncated, rewritten
// or swapped for another after the snapshot is taken: it finds that table empty.
// A single statement is safe, since it locks its tables first. Several must have
// all their tables locked before the first reads. What no lock of ours can keep
// in place is checked after the last.

// ErrReplaced says that a transaction's reads may not add up to one state.
var ErrReplaced = Serialization.New("a table was truncated, rewritten or replaced after the transaction's snapshot was taken")

// Verifier is a Holder that can tell afterwards whether tables stayed in place.
type Verifier interface {
	TableLocker
	// Replaced reports whether anything that the tables read is no longer what q's snapshot knows.
	Replaced(ctx context.Context, q Querier, tables []*schema.Table) (bool, error)
	// CannotHold reports whether err denies a lock on what may yet be read.
	CannotHold(err error) bool
}

// Opener is a Dialect whose statements lock every table that they mention,
// before they read any and until the transaction ends.
type Opener interface {
	// Mention is a condition that names the tables, is true, and reads nothing.
	Mention(tables []*schema.Table) string
}

// Beside returns q as one of several reads of tables. In an Opener it locks them all.
func (q *Query) Beside(tables []*schema.Table) *Query {
	opener, ok := q.m.dialect.(Opener)
	if !ok || q.m.Mock || q.m.Hooks.Get().NoHold {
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
func (m *Member) WritesGuarded() bool { return m.ReadOnly && !m.Mock && m.Syntax != syntax.SQLite }

// LocksFirst reports whether a lone statement on the pool, or on q from it, has its
// locks before it takes its snapshot. In a Holder, only READ COMMITTED does that.
// A member whose writes are guarded is never read by a lone statement.
func (m *Member) LocksFirst(ctx context.Context, q Querier) (bool, error) {
	if m.WritesGuarded() {
		return false, nil
	}
	if _, ok := m.dialect.(TableLocker); !ok {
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
	if v, ok := m.dialect.(Verifier); ok && m.pool.Wired {
		script := "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; " + lockScript(v, lockable(tables), -1)
		if tx, err = m.Snapshot(wire.BeginBy(ctx, script), conn); err == nil {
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
	if opener, ok := m.dialect.(Opener); ok && len(tables) > 1 {
		_, err = tx.ExecContext(ctx, "SELECT "+opener.Mention(tables))
		return m.Wrap(err)
	}
	_, err = m.Lock(ctx, tx, tables)
	return err
}

// Lock takes a Verifier's locks in the transaction tx, and returns the tables
// that they do not keep in place.
//
// It waits for one table at a time, with none of the others locked: a deadlock
// with the DDL could make that the victim.
func (m *Member) Lock(ctx context.Context, tx Querier, tables []*schema.Table) (unsure []*schema.Table, _ error) {
	v, ok := m.dialect.(Verifier)
	if !ok || m.Mock {
		return nil, nil
	}
	const savepoint, rounds = "SAVEPOINT _mediator_hold", 3
	locked := lockable(tables)
	for try := 0; len(locked) > 0; try++ {
		script, last := lockScript(v, locked, try%len(locked)), try == rounds*len(locked) || len(locked) == 1
		if last {
			// Tables that are never free together are waited for as one statement would.
			script = ""
			for _, t := range locked {
				script += v.Hold(t) + "; "
			}
		}
		_, err := tx.ExecContext(ctx, savepoint+"; "+script+"RELEASE "+savepoint)
		if err == nil {
			break
		}
		if _, failure := tx.ExecContext(ctx, "ROLLBACK TO "+savepoint+"; RELEASE "+savepoint); failure != nil {
			return nil, m.Wrap(err)
		}
		if v.CannotHold(err) {
			return tables, nil
		}
		if last || m.dialect.Fault(err) != LockTimeout {
			return nil, m.Wrap(err)
		}
	}
	return unsealed(tables), nil
}

// lockScript waits only for the table at an index, which it locks first.
func lockScript(h TableLocker, tables []*schema.Table, awaited int) string {
	var b strings.Builder
	if awaited >= 0 {
		b.WriteString(h.Hold(tables[awaited]) + "; ")
	}
	for i, t := range tables {
		if i != awaited {
			b.WriteString(h.Hold(t) + " NOWAIT; ")
		}
	}
	return b.String()
}

func lockable(tables []*schema.Table) []*schema.Table {
	return slices.DeleteFunc(slices.Clone(tables), func(t *schema.Table) bool { return t.Unlockable })
}

func unsealed(tables []*schema.Table) []*schema.Table {
	return slices.DeleteFunc(slices.Clone(tables), func(t *schema.Table) bool { return !t.Unlockable && !t.Unsealed })
}

// Verify fails with ErrReplaced unless the tables are still those of tx's snapshot.
func (m *Member) Verify(ctx context.Context, tx Querier, tables []*schema.Table) error {
	v, ok := m.dialect.(Verifier)
	if !ok || m.Mock || len(tables) == 0 {
		return nil
	}
	replaced, err := v.Replaced(ctx, tx, tables)
	if err == nil && replaced {
		err = ErrReplaced
	}
	return m.Wrap(err)
}
