package write

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/mediator/mediator/internal/member"
)

// writeAttempts bounds the runs of a write whose own transaction the member
// ends to let another go on.
const writeAttempts = 8

// connect gives the write its connections, until done is called.
func (w *Writer) connect(ctx context.Context) (done func(), _ error) {
	release, err := w.reserveEarlier(ctx)
	var put func()
	if err == nil {
		w.table.On, put, err = w.caller.Connect(ctx, w.job.Member)
	}
	if err != nil {
		release()
		return nil, err
	}
	return func() { put(); release() }, nil
}

// atomically undoes work if it fails: by a savepoint in the application's
// transaction, or else by a transaction of its own.
func (w *Writer) atomically(ctx context.Context, work func() error) error {
	m := w.job.Member
	switch {
	case w.job.Table.Writing.Irrevocable:
		return m.Wrap(fmt.Errorf("the statement takes several steps, and the storage engine of %s could not undo them if one failed", w.job.Table.Name))
	case w.session.Conns.Tx == nil:
		return w.inOneTransaction(ctx, work)
	}
	return w.table.Savepoint(ctx, "write", work)
}

// inOneTransaction begins a transaction for work, unless one is open or the member must get
// none of ours. The work runs again after a deadlock or a serialization failure.
func (w *Writer) inOneTransaction(ctx context.Context, work func() error) error {
	m, options := w.job.Member, sql.TxOptions{}
	conn, alone := w.table.On.(*sql.Conn)
	if !alone || m.Behavior.NoOwnTransactions {
		return work()
	}
	if w.session.Conns.HasTableLocks(m) {
		return m.Wrap(errors.New("the statement takes several steps, and their transaction would end LOCK TABLES: unlock first"))
	}
	if w.needsOneState() && !m.Repeatable(options.Isolation) {
		options.Isolation = sql.LevelRepeatableRead
	}
	once := func() error {
		w.caller.MayCommit(nil)
		tx, err := conn.BeginTx(ctx, m.TxOptions(options))
		if err != nil {
			return m.Wrap(err)
		}
		defer tx.Rollback() //nolint:errcheck // The failure before it says more.
		w.table.On, w.tally = tx, tally{}
		// Constraints that are checked at the end of a statement must wait for the last of ours.
		if w.job.Table.Writing.Deferrable {
			if err := w.table.Defer(ctx); err != nil {
				return err
			}
		}
		if err := work(); err != nil {
			return err
		}
		w.caller.MayCommit(m)
		return m.Wrap(tx.Commit())
	}
	for attempt := 1; ; attempt++ {
		err := once()
		if fault := member.FaultOf(err); fault != member.Deadlock && fault != member.Serialization || attempt == writeAttempts {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(rand.N(time.Millisecond << attempt)):
		}
	}
}

// reserveEarlier keeps to the order in which queries take connections from
// bounded pools: it takes those that come before the target's.
func (w *Writer) reserveEarlier(ctx context.Context) (release func(), _ error) {
	var begun []*sql.Tx
	release = func() {
		for _, tx := range begun {
			w.session.Conns.Drop(tx)
			_ = tx.Rollback() // It has only read.
		}
	}
	for _, m := range w.session.Members {
		if m == w.job.Member || !w.job.Member.Bounded() || w.session.Conns.Tx != nil {
			break
		}
		if m.Bounded() && w.readsFrom(m) && w.session.Conns.Held(m) == nil && !w.session.Settings.Concern(m) && !m.Behavior.NoOwnTransactions {
			tables := w.tablesRead(m)
			tx, unverified, err := m.SteadySnapshot(ctx, nil, tables)
			if err != nil {
				return release, err
			}
			w.session.Conns.Hold(m, tx)
			begun = append(begun, tx)
			w.query.ReadOn(m, tx, tables, unverified)
		}
	}
	return release, nil
}
