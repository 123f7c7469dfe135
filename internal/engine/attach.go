package engine

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// progress is how much of the session's settings a member's connection has. On
// PostgreSQL it goes back with a rollback, as the settings do.
type progress struct {
	// upTo is the number of the last change given to a member of the application's
	// dialect. Any other member is given limits.
	upTo   int
	limits member.Limited
}

// link is what the session knows of the connection that it holds to a member.
type link struct {
	progress progress
	// unique is set if it has state that the log could not give another.
	unique bool
	// doubted is set after a failure, which may have ended it.
	doubted bool
	// prepared has what the statements that PREPARE has named there may set.
	prepared map[string]outline.Routine
}

func (s *Session) link(m *member.Member) *link {
	if s.links[m] == nil {
		if s.links == nil {
			s.links = map[*member.Member]*link{}
		}
		s.links[m] = &link{}
	}
	return s.links[m]
}

func (s *Session) progressOf(m *member.Member) progress {
	if l := s.links[m]; l != nil {
		return l.progress
	}
	return progress{}
}

// rewind notes that a rollback has taken m back to where it had made p.
func (s *Session) rewind(m *member.Member, p progress) {
	if l := s.links[m]; l != nil && m.Syntax == syntax.Postgres {
		l.progress = p
	}
}

// binds reports whether the session's settings concern m, so that no other
// connection than the session's own will do.
func (s *Session) binds(m *member.Member) bool {
	switch {
	case !m.HasSessions() || len(s.log) == 0 && len(s.links) == 0:
		return false
	case m.Syntax != s.engine.dialect:
		return m.Heeds(s.limits) != s.progressOf(m).limits.Limits || s.pinned[m] != nil
	}
	return slices.ContainsFunc(s.log, func(c *logged) bool { return !c.addressed })
}

// attach gives the session a connection to m that has its settings, if they
// concern m. A statement calls it before it looks at what the session holds.
func (s *Session) attach(ctx context.Context, m *member.Member) error {
	switch {
	case !s.binds(m):
		return nil
	case s.tx != nil:
		_, err := s.enlist(ctx, m)
		return err
	}
	return s.catchUp(ctx, m, s.log)
}

// catchUp gives m what it lacks of log, in its branch if it has one. What may
// outlast the transaction pins the connection.
func (s *Session) catchUp(ctx context.Context, m *member.Member, log setLog) error {
	if !s.binds(m) {
		return nil
	}
	s.replaceIfLost(ctx, m)
	if m.Syntax != s.engine.dialect {
		return s.limit(ctx, m)
	}
	for _, c := range log {
		if c.addressed || c.number <= s.progressOf(m).upTo {
			continue
		}
		if !c.Local {
			if err := s.pin(ctx, m, settingsNeed(c.Setting)); err != nil {
				return err
			}
		}
		if err := s.tell(ctx, m, c); err != nil {
			return err
		}
		s.link(m).progress.upTo = c.number
	}
	return nil
}

func (s *Session) tell(ctx context.Context, m *member.Member, c *logged) error {
	if c.unread() && c.variable() {
		s.readBack(ctx, c)
	}
	switch {
	case c.unrepeatable != nil:
		return m.Wrap(c.unrepeatable)
	case c.routines != "":
		return nil // See admitGuarded.
	case c.Name == outline.Constraints:
		return s.tellConstraints(ctx, m, s.held(m), c)
	}
	if err := m.RepeatSetting(ctx, s.held(m), c.Setting); err != nil {
		return fmt.Errorf("applying the connection's setting %s: %w", c.Name, err)
	}
	return nil
}

// limit gives a member of another dialect the settings that bind all members.
func (s *Session) limit(ctx context.Context, m *member.Member) error {
	want := m.Heeds(s.limits)
	if want == s.progressOf(m).limits.Limits {
		return nil
	}
	if err := s.pin(ctx, m, limitsNeed(want)); err != nil {
		return err
	}
	return m.Limit(ctx, s.held(m), &s.link(m).progress.limits, want)
}

// replaceIfLost lets go of a connection that has ended, as one does when its
// statement is cancelled, if the log can make another like it.
func (s *Session) replaceIfLost(ctx context.Context, m *member.Member) {
	l, conn := s.links[m], s.pinned[m]
	if l == nil || !l.doubted || l.unique || conn == nil || s.tx.branchOf(m) != nil || ctx.Err() != nil {
		return
	}
	l.doubted = false
	if conn.PingContext(ctx) == nil {
		return
	}
	for _, c := range s.log {
		if c.unread() && c.source == m {
			c.unrepeatable = fmt.Errorf("the value of %s was lost with the connection to member %s", c.Name, m.Name)
		}
	}
	s.discard(m, conn)
	delete(s.pinned, m)
	delete(s.links, m)
	if s.last.member == m {
		s.last = lastWrite{}
	}
}

func (s *Session) doubtLinks() {
	for _, l := range s.links {
		l.doubted = true
	}
}

// attached is a Querier that attaches to its member only when it is used.
type attached struct {
	session *Session
	member  *member.Member
}

func (a attached) on(ctx context.Context) (member.Querier, error) {
	if err := a.session.attach(ctx, a.member); err != nil {
		return nil, err
	}
	if q := a.session.held(a.member); q != nil {
		return q, nil
	}
	return a.member.Pooled(), nil
}

func (a attached) QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	q, err := a.on(ctx)
	if err != nil {
		return nil, err
	}
	return q.QueryContext(ctx, text, args...)
}

func (a attached) ExecContext(ctx context.Context, text string, args ...any) (sql.Result, error) {
	q, err := a.on(ctx)
	if err != nil {
		return nil, err
	}
	return q.ExecContext(ctx, text, args...)
}
