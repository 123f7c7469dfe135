package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// writeAttempts bounds the runs of a write whose own transaction the member
// ends to let another go on.
const writeAttempts = 8

// connect gives the write its connections, until done is called.
func (w *writer) connect(ctx context.Context) (done func(), _ error) {
	w.query.through = map[*member.Member]*heldReads{}
	release, err := w.reserveEarlier(ctx)
	var put func()
	if err == nil {
		w.table.On, put, err = w.query.execution.connection(ctx, outgoing{member: w.job.Member, outline: w.query.execution.statement.outline})
	}
	if err != nil {
		release()
		return nil, err
	}
	return func() { put(); release() }, nil
}

// atomically undoes work if it fails: by a savepoint in the application's
// transaction, or else by a transaction of its own.
func (w *writer) atomically(ctx context.Context, work func() error) error {
	m := w.job.Member
	switch {
	case w.job.Table.Writing.Irrevocable:
		return m.Wrap(fmt.Errorf("the statement takes several steps, and the storage engine of %s could not undo them if one failed", w.job.Table.Name))
	case w.query.execution.session.tx == nil:
		return w.inOneTransaction(ctx, work)
	}
	return w.table.Savepoint(ctx, "write", work)
}

// inOneTransaction begins one for work, unless there is one or a mock would not
// expect it. Work runs again if only its timing was at fault.
func (w *writer) inOneTransaction(ctx context.Context, work func() error) error {
	m, options := w.job.Member, sql.TxOptions{}
	conn, alone := w.table.On.(*sql.Conn)
	if !alone || m.Behavior.NoOwnTransactions {
		return work()
	}
	if w.query.execution.session.locking == m {
		return m.Wrap(errors.New("the statement takes several steps, and their transaction would end LOCK TABLES: unlock first"))
	}
	if w.needsOneState() && !m.Repeatable(options.Isolation) {
		options.Isolation = sql.LevelRepeatableRead
	}
	once := func() error {
		w.query.execution.autocommits = nil
		tx, err := conn.BeginTx(ctx, m.TxOptions(options))
		if err != nil {
			return m.Wrap(err)
		}
		defer tx.Rollback() //nolint:errcheck // The failure before it says more.
		w.table.On, w.tally = tx, tally{}
		// What a statement checks at its end must wait for the last of ours.
		if w.job.Table.Writing.Deferrable {
			if err := w.table.Defer(ctx); err != nil {
				return err
			}
		}
		if err := work(); err != nil {
			return err
		}
		w.query.execution.autocommits = m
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

func (w *writer) readsFrom(m *member.Member) bool {
	return len(w.job.Source.Queries(m)) > 0
}

func (w *writer) tablesRead(m *member.Member) []*schema.Table {
	return tablesOf(w.job.Source.Queries(m))
}

// plainReads counts the reads of the target's member that must see one state.
// One that locks sees the latest rows, as the member's own writes do.
func (w *writer) plainReads() (n int) {
	for r := range plan.ReadsOf[*plan.MemberRead](w.job.Source) {
		if r.Member == w.job.Member && !r.Locks {
			n++
		}
	}
	return n
}

// needsOneState reports whether the write's own transaction must be repeatable.
func (w *writer) needsOneState() bool { return w.plainReads() > 1 || w.deletesUnderPolicy() }

// reserveEarlier keeps to the order in which queries take connections from
// bounded pools: it takes those that come before the target's.
func (w *writer) reserveEarlier(ctx context.Context) (release func(), _ error) {
	var begun []*sql.Tx
	release = func() {
		for _, tx := range begun {
			w.query.execution.session.client.Drop(tx)
			_ = tx.Rollback() // It has only read.
		}
	}
	for _, m := range w.query.execution.session.engine.catalog.All {
		if m == w.job.Member || !w.job.Member.Bounded() || w.query.execution.session.tx != nil {
			break
		}
		if m.Bounded() && w.readsFrom(m) && w.query.execution.session.held(m) == nil && !w.query.execution.session.binds(m) && !m.Behavior.NoOwnTransactions {
			tables := w.tablesRead(m)
			tx, unsure, err := m.SteadySnapshot(ctx, nil, tables)
			if err != nil {
				return release, err
			}
			w.query.execution.session.hold(m, tx)
			begun, w.query.through[m] = append(begun, tx), &heldReads{on: tx, tables: tables, unsure: unsure}
		}
	}
	return release, nil
}

// heldReads lets a plan's reads take turns on a transaction of the write's.
type heldReads struct {
	turn sync.Mutex
	on   member.Querier
	// tables are those read, and unsure those that must prove to have stayed in place.
	tables, unsure []*schema.Table
	statements     int
}

// heldSource is one such read. It is taken whole, to free the connection.
type heldSource struct {
	held *heldReads
	// ctx is the statement's: cancelling a read can cost its connection.
	ctx   context.Context
	query *query
	read  *plan.MemberRead
}

func (s *heldSource) Open(_ context.Context, keys *value.Batch) (exec.Iterator, error) {
	chunks := []*value.Batch{nil}
	if keys != nil && keys.N <= s.read.MaxKeys {
		chunks = s.read.Query.Split(keys)
	}
	s.held.turn.Lock()
	defer s.held.turn.Unlock()
	all := exec.NewQueue(s.query.execution.memory.For("a buffered read of member " + s.read.Member.Name))
	for _, chunk := range chunks {
		s.query.execution.tracker.Asked(s.read.Member, 0)
		s.held.statements++
		rows, err := s.read.Query.Beside(s.held.tables).Run(s.ctx, s.held.on, s.query.env, chunk, nil)
		if err != nil {
			return nil, err
		}
		b, err := rows.Next()
		for ; b != nil; b, err = rows.Next() {
			s.query.execution.tracker.received(s.read.Member, b.N)
			if err = all.Add(b); err != nil {
				break
			}
		}
		if rows.Close(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// openSource starts the plan that finds what to write. If it reads the target's
// member, it is read whole, so that it sees none of the write.
func (w *writer) openSource(ctx context.Context, source *plan.Plan) (exec.Iterator, error) {
	whole := w.readsFrom(w.job.Member)
	if whole {
		if err := w.readyTarget(ctx); err != nil {
			return nil, err
		}
	}
	it, _, err := w.query.run(ctx, source, w.query.env)
	if err != nil {
		return nil, err
	}
	for m, held := range w.query.through {
		if err := m.Verify(ctx, held.on, held.unsure); err != nil {
			it.Close()
			return nil, err
		}
		if held.statements > 1 {
			w.query.noteApart(held.tables)
		}
	}
	if !whole {
		return it, nil
	}
	return exec.Buffer(it, w.query.execution.memory.For(rowsToWrite))
}

// readyTarget prepares the reads of the target's member.
func (w *writer) readyTarget(ctx context.Context) (err error) {
	// Any query reads in the application's transaction.
	if m := w.job.Member; w.query.execution.session.tx == nil {
		held := &heldReads{on: w.table.On, tables: w.tablesRead(m)}
		if w.query.through[m] = held; w.needsOneState() {
			if held.unsure, err = m.Lock(ctx, held.on, held.tables); err != nil {
				return err
			}
		}
	}
	return w.table.Reserve(ctx)
}
