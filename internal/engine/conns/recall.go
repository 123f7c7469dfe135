package conns

import (
	"database/sql"
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// A statement recalls an earlier one if it asks about that, as LAST_INSERT_ID() and
// ROW_COUNT() do. Only the connection that ran the earlier one has the answer.

// lastWrite is where the session's last write went.
type lastWrite struct {
	member *member.Member
	// conn is the write's connection, kept from its pool. It is nil if a transaction or
	// a pin holds that anyway, or if the pool is bounded and cannot spare it.
	conn *sql.Conn
}

// LastWrite returns the member of the last write, and the connection if it was kept.
// Either may be nil.
func (s *Set) LastWrite() (*member.Member, *sql.Conn) { return s.last.member, s.last.conn }

// SetLastWrite notes that the statement to recall goes to m.
func (s *Set) SetLastWrite(m *member.Member) {
	if s.last.member == m {
		return
	}
	if s.last.conn != nil {
		s.last.conn.Close()
	}
	s.last = lastWrite{member: m}
}

// Recalls reports whether o asks m about the last write. It fails if m's answer would be
// about something else.
func (s *Set) Recalls(m *member.Member, o *outline.Outline) (bool, error) {
	switch {
	case !m.HasSessions() || !o.AsksAboutEarlier():
		return false, nil
	case s.last.member != nil && s.last.member != m:
		return true, fmt.Errorf("the statement asks member %s about the last write, which went to member %s", m.Name, s.last.member.Name)
	case s.last.conn == nil && s.Held(m) == nil && !o.SetsLastID():
		return true, errors.New("the statement asks about an earlier one on its connection, and that connection is not at hand: " +
			"run both in one transaction, or use RETURNING or Result.LastInsertId")
	}
	return s.last.member == m, nil
}

// FollowUp returns the member to which a statement without tables must go because of an
// earlier one, or nil. A query about the last write follows that write, and UNLOCK TABLES
// follows LOCK TABLES.
func (s *Set) FollowUp(o *outline.Outline) *member.Member {
	switch _, unlocks := o.TableLocks(); {
	case len(o.Tables) > 0:
		return nil
	case unlocks:
		return s.tableLocks
	case s.last.member != nil && o.AsksAboutEarlier():
		return s.last.member
	}
	return nil
}

// NoteTableLocks notes whether o, which goes to m, takes or ends table locks.
func (s *Set) NoteTableLocks(m *member.Member, o *outline.Outline) {
	if takes, ends := o.TableLocks(); takes {
		s.tableLocks = m
	} else if ends && s.tableLocks == m {
		s.tableLocks = nil
	}
}

// HasTableLocks reports whether LOCK TABLES is in force in m.
func (s *Set) HasTableLocks(m *member.Member) bool { return s.tableLocks == m }
