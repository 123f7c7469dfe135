package run

import (
	"context"
	"database/sql"
	"slices"
	"sync"

	"github.com/mediator/mediator/internal/engine/conns"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/wire"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// liveSettings is what live reads need of their session's settings.
type liveSettings interface {
	Attach(ctx context.Context, m *member.Member) error
	Isolation(ctx context.Context, m *member.Member) (sql.IsolationLevel, error)
}

// liveReads gives one run of a plan a single state of each member that it reads.
type liveReads struct {
	// ctx is the statement's. Cancelling a read can cost its connection, so reads on the
	// session's own connections end only with this context.
	ctx     context.Context
	env     *expr.Env
	outline *outline.Outline
	tracker *result.Tracker
	memory  *memory.Account
	// members lists all members, in the order in which connections are taken.
	members  []*member.Member
	conns    *conns.Set
	settings liveSettings
	rereads  *rereads
	byMember []*memberReads
	// sources has every read of the run.
	sources []*liveSource
}

// memberReads is a run's reads of one member. A single statement sees one state by
// itself. Several share a transaction, or else are read again as one.
type memberReads struct {
	run    *liveReads
	member *member.Member
	// queries are the reads. The first has room in first, to spare an allocation.
	queries []*member.Query
	first   [1]*member.Query
	locks   bool
	// unverified lists the tables that must yet prove that they were not replaced during
	// the run, and replaced is set if one was.
	unverified []*schema.Table
	replaced   bool
	// stateEach is set when each statement sees a state of its own.
	stateEach bool

	// mu is held while one of several reads has the connection, and guards the rest.
	mu sync.Mutex
	// conn is a connection taken for this run, and snapshot a transaction begun for it.
	conn     *sql.Conn
	snapshot *sql.Tx
	// held is the session's connection, when reads go through it.
	held member.Querier
	// statements counts those sent, and usedReread is set once a reread has answered a read.
	statements int
	usedReread bool
}

func (l *liveReads) source(read *plan.MemberRead) *liveSource {
	s := l.of(read.Member)
	if s == nil {
		s = &memberReads{run: l, member: read.Member}
		s.queries = s.first[:0]
		l.byMember = append(l.byMember, s)
	}
	s.queries = append(s.queries, read.Query)
	s.locks = s.locks || read.Locks
	src := &liveSource{reads: s, read: read}
	l.sources = append(l.sources, src)
	return src
}

func (l *liveReads) of(m *member.Member) *memberReads {
	for _, s := range l.byMember {
		if s.member == m {
			return s
		}
	}
	return nil
}

// readsSerially reports whether p reads a member whose reads must come in a fixed order.
func readsSerially(p *plan.Plan) bool {
	for r := range plan.ReadsOf[*plan.MemberRead](p) {
		if r.Member.Behavior.Serial {
			return true
		}
	}
	return false
}

// open reserves connections, opens the plan, and ties their release to it.
func (l *liveReads) open(openPlan func() (exec.Iterator, error)) (exec.Iterator, error) {
	// Runs take connections from bounded pools in one order, so that none can
	// hold one that another needs while waiting for one that it holds.
	for _, m := range l.members {
		if s := l.of(m); s != nil {
			if err := s.reserve(); err != nil {
				l.release()
				return nil, err
			}
		}
	}
	for _, s := range l.byMember {
		if err := s.runActing(); err != nil {
			l.release()
			return nil, err
		}
	}
	it, err := openPlan()
	if err != nil {
		l.release()
		return nil, err
	}
	for _, s := range l.byMember {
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
	for _, s := range l.byMember {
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

// reserve decides where the member is read, and takes a connection if one may be scarce.
func (s *memberReads) reserve() (err error) {
	m := s.member
	if err := s.run.settings.Attach(s.run.ctx, m); err != nil {
		return err
	}
	if s.run.conns.Tx != nil {
		if err := s.joinTransaction(); err != nil || s.held != nil {
			return err
		}
	}
	// A snapshot could not lock, and its BEGIN would end the session's table locks.
	s.stateEach = !m.Behavior.NoOwnTransactions && (s.locks || s.run.conns.Pinned(m) != nil || s.wasReread())
	if conn := s.run.conns.Pinned(m); conn != nil {
		s.held = conn
	} else if m.Bounded() && len(s.run.byMember) > 1 && !m.Behavior.Serial {
		s.conn, err = s.run.conns.Take(s.run.ctx, m)
	}
	return err
}

// joinTransaction reads the member in the application's transaction. If that has not
// reached the member, and would only see what is committed, the member is read outside it.
func (s *memberReads) joinTransaction() error {
	m := s.member
	level, err := s.run.settings.Isolation(s.run.ctx, m)
	if err != nil {
		return err
	}
	repeatable := m.Repeatable(level)
	if !repeatable && s.run.outline.ReadOnly && !s.locks && s.run.conns.Held(m) == nil {
		return nil
	}
	branch, err := s.run.conns.Tx.Enlist(s.run.ctx, m)
	if err != nil {
		return err
	}
	// A query that is not read-only and takes no lock must be calling a function.
	calls := !s.run.outline.ReadOnly && !slices.ContainsFunc(s.run.byMember, func(other *memberReads) bool { return other.locks })
	if s.locks || calls {
		s.run.conns.Tx.Touch(m)
	}
	s.held, s.stateEach = branch, !repeatable
	if !repeatable || len(s.queries) == 1 {
		return nil
	}
	// The snapshot may be older than any lock.
	s.unverified = TablesOf(s.queries)
	_, err = m.Lock(s.run.ctx, branch, s.unverified)
	return err
}

// buffered reports whether each read is taken whole, to free the connection
// for the next one or for the application.
func (s *memberReads) buffered() bool {
	return len(s.queries) > 1 || s.held != nil || s.stateEach || s.member.Behavior.Serial
}

// querier returns where to run a read that takes this many statements. The wait for a
// connection ends with ctx.
func (s *memberReads) querier(ctx context.Context, statements int) (q member.Querier, err error) {
	switch {
	case s.snapshot != nil:
		return s.snapshot, nil
	case s.held != nil:
		return s.held, nil
	}
	q = s.member.DB
	if s.conn != nil {
		q = s.conn
	}
	if s.stateEach || s.member.Behavior.NoOwnTransactions {
		return q, nil
	}
	if len(s.queries) == 1 && statements == 1 && !s.acts() {
		if safe, err := s.member.LocksFirst(ctx, q); safe || err != nil {
			return q, err
		}
	}
	s.snapshot, s.unverified, err = s.member.SteadySnapshot(wire.Heed(s.run.ctx, ctx), s.conn, TablesOf(s.queries))
	return s.snapshot, err
}

func (s *memberReads) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run.conns.Drop(s)
	if s.snapshot != nil {
		// It has only read, so its end can lose nothing.
		_ = s.snapshot.Rollback()
	}
	if s.conn != nil {
		s.run.conns.Drop(s.conn)
		s.conn.Close()
	}
	s.snapshot, s.conn = nil, nil
}
