package conns

import (
	"context"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Applied says how much of the session's settings a connection has been given. On
// PostgreSQL a rollback takes it back, along with the settings.
type Applied struct {
	// UpTo is the number of the last change given to a member of the application's dialect.
	UpTo int
	// Limited is what a member of another dialect has been given instead.
	Limited member.AppliedLimits
}

// Link is what the session knows about the connection that it holds to a member.
type Link struct {
	Applied Applied
	// Irreplaceable is set if the connection has state that another could not be given.
	Irreplaceable bool
	// Prepared says what each statement that PREPARE has named there may set.
	Prepared map[string]outline.Routine
	// suspect is set after a failure, which may have ended the connection.
	suspect bool
}

func (l *Link) hasLimits() bool { return l.Applied.Limited.Limits != member.Limits{} }

// Link returns the link to m, and makes it if there is none.
func (s *Set) Link(m *member.Member) *Link {
	if s.links[m] == nil {
		if s.links == nil {
			s.links = map[*member.Member]*Link{}
		}
		s.links[m] = &Link{}
	}
	return s.links[m]
}

// FindLink returns the link to m, or nil.
func (s *Set) FindLink(m *member.Member) *Link { return s.links[m] }

// HasLinks reports whether there is a link to any member.
func (s *Set) HasLinks() bool { return len(s.links) > 0 }

// Applied returns how much of the settings the connection to m has.
func (s *Set) Applied(m *member.Member) Applied {
	if l := s.links[m]; l != nil {
		return l.Applied
	}
	return Applied{}
}

// rewind notes that a rollback has taken the connection to m back to an earlier point.
func (s *Set) rewind(m *member.Member, to Applied) {
	if l := s.links[m]; l != nil && m.Syntax == syntax.Postgres {
		l.Applied = to
	}
}

// StateHolders lists the members whose connections are irreplaceable.
func (s *Set) StateHolders() (members []*member.Member) {
	for m, l := range s.links {
		if l.Irreplaceable {
			members = append(members, m)
		}
	}
	return members
}

// SuspectAll notes that a statement has failed, which may have ended any connection.
func (s *Set) SuspectAll() {
	for _, l := range s.links {
		l.suspect = true
	}
}

// DropIfLost unpins the connection to m if that has ended, as one does when its statement
// is cancelled, and if another can take its place. It reports whether it did.
func (s *Set) DropIfLost(ctx context.Context, m *member.Member) bool {
	l, conn := s.links[m], s.pinned[m]
	if l == nil || !l.suspect || l.Irreplaceable || conn == nil || s.Tx.Branch(m) != nil || ctx.Err() != nil {
		return false
	}
	l.suspect = false
	if conn.PingContext(ctx) == nil {
		return false
	}
	s.discard(m, conn)
	delete(s.pinned, m)
	delete(s.links, m)
	if s.last.member == m {
		s.last = lastWrite{}
	}
	return true
}
