package conns

import (
	"context"
	"database/sql"

	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
)

// Pinned returns the pinned connection to m, or nil.
func (s *Set) Pinned(m *member.Member) *sql.Conn { return s.pinned[m] }

// HasPinned reports whether any connection is pinned.
func (s *Set) HasPinned() bool { return len(s.pinned) > 0 }

// Pin keeps the session's connection to m until Reset. It fails if m is behind a
// pooler, where need cannot be met.
func (s *Set) Pin(ctx context.Context, m *member.Member, need Need) error {
	if need != (Need{}) {
		m.LookForPooler(ctx)
	}
	if err := need.refusal(m); err != nil || s.pinned[m] != nil {
		return err
	}
	conn, err := s.connToPin(ctx, m, need)
	if err != nil {
		return err
	}
	if s.pinned == nil {
		s.pinned = map[*member.Member]*sql.Conn{}
	}
	s.pinned[m] = conn
	return nil
}

func (s *Set) connToPin(ctx context.Context, m *member.Member, need Need) (*sql.Conn, error) {
	if b := s.branch(m); b != nil {
		return b.conn, nil
	}
	conn, err := s.Take(ctx, m)
	if err != nil {
		return nil, err
	}
	// This connection may be the first to have met the pooler.
	if err := need.refusal(m); err != nil {
		s.Put(m, conn)
		return nil, err
	}
	return conn, nil
}

// UnpinLimited gives back the connections that were pinned only for their limits. Those
// are to members of another dialect than the application's.
func (s *Set) UnpinLimited(ctx context.Context, application syntax.Dialect) {
	for m, conn := range s.pinned {
		l := s.links[m]
		if m.Syntax == application || l == nil || l.Irreplaceable || l.suspect {
			continue
		}
		var err error
		if l.hasLimits() {
			later, cancel := txn.CleanupContext(ctx)
			err = m.Limit(later, conn, &l.Applied.Limited, member.Limits{})
			cancel()
		}
		delete(s.pinned, m)
		delete(s.links, m)
		if err != nil {
			s.discard(m, conn)
		} else {
			s.Put(m, conn)
		}
	}
}
