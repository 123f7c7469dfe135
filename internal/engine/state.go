package engine

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// This file keeps what statements leave on members' connections with the
// application's connection, and away from its next user.

// expectState readies the session for what o may leave on its connection to m.
func (x *execution) expectState(ctx context.Context, m *member.Member, o *outline.Outline) error {
	s := x.session
	// The log can repeat the settings of any statement that is not for one member alone.
	addressed := x.statement == nil
	var arguments outline.Argument
	if !addressed {
		arguments = x.argumentText
	}
	settings := o.Settings(arguments)
	lasts := o.Session && (!o.OnlySets || o.MayWrite) || slices.ContainsFunc(settings, lasting) || locksInBlock(o)
	if lasts {
		if err := s.pin(ctx, m, cmp.Or(settingsNeed(settings...), stateNeed(o))); err != nil {
			return err
		}
		if addressed || !o.OnlySets || o.MayWrite {
			s.link(m).unique = true
		}
	}
	if takes, ends := o.TableLocks(); takes {
		s.locking = m
	} else if ends && s.locking == m {
		s.locking = nil
	}
	if s.private == nil && (lasts || s.tx != nil && isDDL(o)) {
		s.private = s.engine.catalog.Fork()
	}
	return nil
}

func lasting(s outline.Setting) bool { return !s.Local }

// pin keeps the session's connection to m until the application lets go. It
// fails if there is a need that a pooler would not meet.
func (s *Session) pin(ctx context.Context, m *member.Member, need sessionNeed) (err error) {
	if need != (sessionNeed{}) {
		m.LookForPooler(ctx)
	}
	if err := need.refusal(m); err != nil || s.pinned[m] != nil {
		return err
	}
	var conn *sql.Conn
	if b := s.tx.branchOf(m); b != nil {
		conn = b.conn
	} else if conn, err = s.takeChecked(ctx, m); err != nil {
		return err
	} else if err := need.refusal(m); err != nil { // It may be the first to have met the pooler.
		s.put(m, conn)
		return err
	}
	if s.pinned == nil {
		s.pinned = map[*member.Member]*sql.Conn{}
	}
	s.pinned[m] = conn
	return nil
}

// unpinLimited gives back the connections that had only the limits of a
// transaction that has ended.
func (s *Session) unpinLimited(ctx context.Context) {
	for m, conn := range s.pinned {
		l := s.links[m]
		if m.Syntax == s.engine.dialect || l == nil || l.unique || l.doubted || s.limitsLast() {
			continue
		}
		var err error
		if l.progress.limits.Limits != (member.Limits{}) {
			later, cancel := afterwards(ctx)
			err = m.Limit(later, conn, &l.progress.limits, member.Limits{})
			cancel()
		}
		delete(s.pinned, m)
		delete(s.links, m)
		if err != nil {
			s.discard(m, conn)
		} else {
			s.put(m, conn)
		}
	}
}

// limitsLast reports whether the log has a setting that may bind members of other dialects.
func (s *Session) limitsLast() bool {
	return slices.ContainsFunc(s.log, func(c *logged) bool { return c.addressed || !c.Reset && s.honours(c.Name) })
}

// Release ends the session's state, as it goes back to the application's pool.
func (s *Session) Release() {
	// BEGIN sent to the sql.DB itself comes back after each statement. Ending it
	// here would silently commit the following statements one by one.
	if s.tx == nil || s.calls > 1 {
		_ = s.Close() // Nobody is there to be told.
	}
	s.calls = 0
}

// Close rolls back, and discards the connections that hold the session's state.
func (s *Session) Close() (err error) {
	if s.tx != nil {
		err = s.Rollback()
	}
	s.dropState()
	s.calls = 0
	return err
}

func (s *Session) dropState() {
	s.remember(nil)
	for m, conn := range s.pinned {
		// A database in memory keeps its connection.
		if l := s.links[m]; m.Syntax == syntax.SQLite && l != nil && l.progress.limits.Limits != (member.Limits{}) {
			_ = m.Limit(context.Background(), conn, &l.progress.limits, member.Limits{}) // It needs no lock, and cannot fail.
		}
		s.discard(m, conn)
	}
	*s = Session{engine: s.engine, client: s.client, calls: s.calls}
}

// stateHolders lists the members whose connections have more than settings.
func (s *Session) stateHolders() (members []*member.Member) {
	for m, l := range s.links {
		if l.unique {
			members = append(members, m)
		}
	}
	return members
}

// lastWrite is where LAST_INSERT_ID() and its kin have their answer.
type lastWrite struct {
	member *member.Member
	// conn is the write's connection, kept from its pool, unless a transaction or
	// session state holds it anyway. A bounded pool cannot spare it.
	conn *sql.Conn
}

func (s *Session) remember(m *member.Member) {
	if s.last.member == m {
		return
	}
	if s.last.conn != nil {
		s.last.conn.Close()
	}
	s.last = lastWrite{member: m}
}

var errUncounted = errors.New("ROW_COUNT() and FOUND_ROWS() are not supported after a statement that the mediator has planned, " +
	"since no member has its count: use Result.RowsAffected, or count(*)")

// recalls reports whether o asks about the last write, and fails unless m's
// answer would be about that.
func (s *Session) recalls(m *member.Member, o *outline.Outline) (bool, error) {
	switch {
	case !m.HasSessions() || !o.Recalls():
		return false, nil
	case s.last.member != nil && s.last.member != m:
		return true, fmt.Errorf("the statement asks member %s about the last write, which went to member %s", m.Name, s.last.member.Name)
	case s.last.conn == nil && s.held(m) == nil && !o.Advances():
		return true, errors.New("the statement asks about an earlier one on its connection, and that connection is not at hand: " +
			"run both in one transaction, or use RETURNING or Result.LastInsertId")
	}
	return s.last.member == m, nil
}

// followRecall sends a query without tables about the last write to its member,
// and UNLOCK TABLES to the member that has the locks.
func (x *execution) followRecall(r *route) (*route, error) {
	m := x.session.last.member
	_, unlocks := x.statement.outline.TableLocks()
	if unlocks {
		m = x.session.locking
	}
	if m == nil || m == r.member || len(x.statement.outline.Tables) > 0 || !unlocks && !x.statement.outline.Recalls() {
		return r, nil
	}
	followed := &route{members: []*member.Member{m}}
	return followed, x.aim(followed, nil)
}
