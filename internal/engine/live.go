package engine

import (
	"context"
	"database/sql"
	"slices"
	"sync"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/wire"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
)

// liveReads gives one run of a plan a single state of each member that it reads.
type liveReads struct {
	query *query
	// ctx is the statement's. Cancelling a read can cost its connection, so
	// reads on the session's own connections heed only this one.
	ctx    context.Context
	env    *expr.Env
	states []*memberState
}

// memberState is a run's one view of a member. A single statement sees one
// state by itself; several share a transaction, or else are read again as one.
type memberState struct {
	run    *liveReads
	member *member.Member
	// queries are its reads. The first has room here, to spare an allocation.
	queries []*member.Query
	first   [1]*member.Query
	locks   bool
	// unsure lists the tables that must prove to have stayed in place, and
	// replaced is set if one did not.
	unsure   []*schema.Table
	replaced bool
	// loose is set when each statement sees a state of its own.
	loose bool

	// turn is held while a statement has the connection, when there are several
	// reads, and guards the rest.
	turn sync.Mutex
	// conn is a connection taken for this run, and snapshot a transaction begun.
	conn     *sql.Conn
	snapshot *sql.Tx
	// own is the session's connection, when reads go through it.
	own member.Querier
	// statements counts those sent, and recalled is set once a reread has answered.
	statements int
	recalled   bool
}

// readsSerially reports whether p reads a member that needs one order of reads.
func readsSerially(p *plan.Plan) bool {
	for r := range plan.ReadsOf[*plan.MemberRead](p) {
		if r.Member.Behavior.Serial {
			return true
		}
	}
	return false
}

func (l *liveReads) source(read *plan.MemberRead) *liveSource {
	at := slices.IndexFunc(l.states, func(s *memberState) bool { return s.member == read.Member })
	if at < 0 {
		at, l.states = len(l.states), append(l.states, &memberState{run: l, member: read.Member})
		l.states[at].queries = l.states[at].first[:0]
	}
	l.states[at].queries = append(l.states[at].queries, read.Query)
	l.states[at].locks = l.states[at].locks || read.Locks
	return &liveSource{state: l.states[at], read: read}
}

// open reserves connections, opens the plan, and ties their release to it.
func (l *liveReads) open(openPlan func() (exec.Iterator, error)) (exec.Iterator, error) {
	// Runs take connections from bounded pools in one order, so that none can
	// hold one that another needs while waiting for one that it holds.
	for _, m := range l.query.execution.session.engine.catalog.All {
		if at := slices.IndexFunc(l.states, func(s *memberState) bool { return s.member == m }); at >= 0 {
			if err := l.states[at].reserve(); err != nil {
				l.release()
				return nil, err
			}
		}
	}
	it, err := openPlan()
	if err != nil {
		l.release()
		return nil, err
	}
	for _, s := range l.states {
		if err := s.verify(); err != nil {
			it.Close()
			l.release()
			return nil, err
		}
		if s.buffered() || s.statements == 0 {
			s.release()
		}
	}
	return &releasing{it, l.release}, nil
}

func (l *liveReads) release() {
	for _, s := range l.states {
		s.release()
	}
}

// releasing is an Iterator that gives something back when it is closed.
type releasing struct {
	exec.Iterator
	release func()
}

func (r *releasing) Close() {
	r.Iterator.Close()
	r.release()
}

func (s *memberState) reserve() (err error) {
	m := s.member
	if err := s.run.query.execution.session.attach(s.run.ctx, m); err != nil {
		return err
	}
	if s.run.query.execution.session.tx != nil {
		if err := s.joinTransaction(); err != nil || s.own != nil {
			return err
		}
	}
	// A snapshot could not lock, and its BEGIN would end the session's table locks.
	s.loose = !m.Behavior.NoOwnTransactions && (s.locks || s.run.query.execution.session.pinned[m] != nil || s.wasReread())
	if conn := s.run.query.execution.session.pinned[m]; conn != nil {
		s.own = conn
	} else if m.Bounded() && len(s.run.states) > 1 && !m.Behavior.Serial {
		s.conn, err = s.run.query.execution.session.takeChecked(s.run.ctx, m)
	}
	return err
}

// joinTransaction reads the member in the application's transaction. One that
// has not reached the member, and would only see what is committed, loses
// nothing if the member is read outside it.
func (s *memberState) joinTransaction() error {
	m := s.member
	level, err := s.run.query.execution.session.isolation(s.run.ctx, m)
	if err != nil {
		return err
	}
	steady := m.Repeatable(level)
	if !steady && s.run.query.execution.statement.outline.ReadOnly && !s.locks && s.run.query.execution.session.held(m) == nil {
		return nil
	}
	b, err := s.run.query.execution.session.enlist(s.run.ctx, m)
	if err != nil {
		return err
	}
	// If no lock keeps the query from being read-only, a function does.
	calls := !s.run.query.execution.statement.outline.ReadOnly && !slices.ContainsFunc(s.run.states, func(other *memberState) bool { return other.locks })
	s.own, s.loose, b.touched = b.tx, !steady, b.touched || s.locks || calls
	if !steady || len(s.queries) == 1 {
		return nil
	}
	// The snapshot may be older than any lock.
	s.unsure = tablesOf(s.queries)
	_, err = m.Lock(s.run.ctx, b.tx, s.unsure)
	return err
}

// buffered reports whether each read is taken whole, to free the connection
// for the next one or for the application.
func (s *memberState) buffered() bool {
	return len(s.queries) > 1 || s.own != nil || s.loose || s.member.Behavior.Serial
}

// querier returns where to run a read of so many statements. The wait for
// that ends with ctx.
func (s *memberState) querier(ctx context.Context, statements int) (q member.Querier, err error) {
	switch {
	case s.snapshot != nil:
		return s.snapshot, nil
	case s.own != nil:
		return s.own, nil
	}
	if q = s.member.DB; s.conn != nil {
		q = s.conn
	}
	if s.loose || s.member.Behavior.NoOwnTransactions {
		return q, nil
	}
	if len(s.queries) == 1 && statements == 1 {
		if safe, err := s.member.LocksFirst(ctx, q); safe || err != nil {
			return q, err
		}
	}
	s.snapshot, s.unsure, err = s.member.SteadySnapshot(wire.Heed(s.run.ctx, ctx), s.conn, tablesOf(s.queries))
	return s.snapshot, err
}

func (s *memberState) release() {
	s.turn.Lock()
	defer s.turn.Unlock()
	s.run.query.execution.session.client.Drop(s)
	if s.snapshot != nil {
		// It has only read, so its end can lose nothing.
		_ = s.snapshot.Rollback()
	}
	if s.conn != nil {
		s.run.query.execution.session.client.Drop(s.conn)
		s.conn.Close()
	}
	s.snapshot, s.conn = nil, nil
}
