package settings

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/engine/conns"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Concern reports whether the session's settings concern m, so that only the session's
// own connection to m will do.
func (s *Manager) Concern(m *member.Member) bool {
	switch {
	case !m.HasSessions() || len(s.log) == 0 && !s.conns.HasLinks():
		return false
	case m.Syntax != s.config.Dialect:
		return m.SupportedLimits(s.limits) != s.conns.Applied(m).Limited.Limits || s.conns.Pinned(m) != nil
	}
	return slices.ContainsFunc(s.log, func(c *Change) bool { return !c.addressed })
}

// Attach gives the session a connection to m that has its settings, if they concern m.
// A statement calls it before it looks at what the session holds.
func (s *Manager) Attach(ctx context.Context, m *member.Member) error {
	switch {
	case !s.Concern(m):
		return nil
	case s.conns.Tx != nil:
		_, err := s.conns.Tx.Enlist(ctx, m)
		return err
	}
	return s.CatchUp(ctx, m, s.log)
}

// CatchUp gives m what it lacks of log, in its branch if it has one. A change that may
// outlast the transaction pins the connection.
func (s *Manager) CatchUp(ctx context.Context, m *member.Member, log Log) error {
	if !s.Concern(m) {
		return nil
	}
	s.DropIfLost(ctx, m)
	if m.Syntax != s.config.Dialect {
		return s.applyLimits(ctx, m)
	}
	for _, c := range log {
		if c.addressed || c.number <= s.conns.Applied(m).UpTo {
			continue
		}
		if !c.Local {
			if err := s.conns.Pin(ctx, m, conns.SettingsNeed(c.Setting)); err != nil {
				return err
			}
		}
		if err := s.apply(ctx, m, c); err != nil {
			return err
		}
		s.conns.Link(m).Applied.UpTo = c.number
	}
	return nil
}

func (s *Manager) apply(ctx context.Context, m *member.Member, c *Change) error {
	if c.unread() && c.isVariable() {
		s.readBack(ctx, c)
	}
	switch {
	case c.unrepeatable != nil:
		return m.Wrap(c.unrepeatable)
	case c.routines != "":
		return nil // CheckTables refuses what would depend on it.
	case c.Name == outline.Constraints:
		return s.applyConstraints(ctx, m, s.conns.Held(m), c)
	}
	if err := m.RepeatSetting(ctx, s.conns.Held(m), c.Setting); err != nil {
		return fmt.Errorf("applying the connection's setting %s: %w", c.Name, err)
	}
	return nil
}

// applyLimits gives a member of another dialect the portable settings.
func (s *Manager) applyLimits(ctx context.Context, m *member.Member) error {
	want := m.SupportedLimits(s.limits)
	if want == s.conns.Applied(m).Limited.Limits {
		return nil
	}
	if err := s.conns.Pin(ctx, m, conns.LimitsNeed(want)); err != nil {
		return err
	}
	return m.Limit(ctx, s.conns.Held(m), &s.conns.Link(m).Applied.Limited, want)
}

// DropIfLost lets go of the connection to m if that has ended, and if the log can make
// another like it. The values that were not yet read back from it are then lost.
func (s *Manager) DropIfLost(ctx context.Context, m *member.Member) {
	if !s.conns.DropIfLost(ctx, m) {
		return
	}
	for _, c := range s.log {
		if c.unread() && c.source == m {
			c.unrepeatable = fmt.Errorf("the value of %s was lost with the connection to member %s", c.Name, m.Name)
		}
	}
}

// Via returns where the session reads m's catalog. That is its own connection if that
// sees other tables, if its locks could block another, or if the pool may have no other.
func (s *Manager) Via(m *member.Member) member.Querier {
	if s.catalog.IsPrivate() && s.Concern(m) {
		return attaching{s, m}
	}
	if q := s.conns.Held(m); q != nil && (s.catalog.IsPrivate() || s.conns.Tx.Usage(m).Touched || m.Bounded()) {
		return q
	}
	return m.Pooled()
}

// HeldOrPool is like Via, but always prefers a connection that the session holds.
func (s *Manager) HeldOrPool(m *member.Member) member.Querier {
	if s.catalog.IsPrivate() && s.Concern(m) {
		return attaching{s, m}
	}
	if q := s.conns.Held(m); q != nil {
		return q
	}
	return m.Pooled()
}

// attaching is a Querier that calls Attach only when it is used.
type attaching struct {
	settings *Manager
	member   *member.Member
}

func (a attaching) querier(ctx context.Context) (member.Querier, error) {
	if err := a.settings.Attach(ctx, a.member); err != nil {
		return nil, err
	}
	if q := a.settings.conns.Held(a.member); q != nil {
		return q, nil
	}
	return a.member.Pooled(), nil
}

func (a attaching) QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	q, err := a.querier(ctx)
	if err != nil {
		return nil, err
	}
	return q.QueryContext(ctx, text, args...)
}

func (a attaching) ExecContext(ctx context.Context, text string, args ...any) (sql.Result, error) {
	q, err := a.querier(ctx)
	if err != nil {
		return nil, err
	}
	return q.ExecContext(ctx, text, args...)
}
