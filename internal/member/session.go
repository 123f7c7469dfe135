package member

import (
	"context"
	"fmt"
	"time"

	"github.com/mediator/mediator/internal/syntax/outline"
)

// Limits are an application's settings that bind members of every dialect. A zero
// field leaves the connection's own setting.
type Limits struct {
	ReadOnly bool
	// Statement bounds a statement, and Lock each wait for a lock.
	Statement, Lock time.Duration
	// Zone is spelled for the member.
	Zone string
}

// Limited is what a connection has been told.
type Limited struct {
	Limits
	// Busy is SQLite's busy timeout from before, in milliseconds.
	Busy int64
}

// Sessions is a Server whose connections have settings, which we keep in step with the
// application's.
type Sessions interface {
	// Heeds returns the part of l that a connection can be told.
	Heeds(l Limits) Limits
	// Limit takes a connection of m from the limits that it has to others.
	Limit(ctx context.Context, m *Member, q Querier, has *Limited, want Limits) error
}

// SettingCopier is a Server of a dialect in which applications write settings.
type SettingCopier interface {
	// RepeatSetting makes a change on q.
	RepeatSetting(ctx context.Context, q Querier, s outline.Setting) error
	// ReadSetting gives s the value that it has on q.
	ReadSetting(ctx context.Context, q Querier, s outline.Setting) (outline.Setting, error)
}

// HasSessions reports whether we follow the state of m's connections.
func (m *Member) HasSessions() bool {
	_, ok := m.Server.(Sessions)
	return ok
}

// Heeds returns the part of l that m can be told.
func (m *Member) Heeds(l Limits) Limits {
	if s, ok := m.Server.(Sessions); ok {
		return s.Heeds(l)
	}
	return Limits{}
}

// Limit takes a connection from the limits that it has to others.
func (m *Member) Limit(ctx context.Context, q Querier, has *Limited, want Limits) error {
	s, ok := m.Server.(Sessions)
	if !ok {
		return nil
	}
	if err := s.Limit(ctx, m, q, has, want); err != nil {
		return fmt.Errorf("applying the connection's read-only mode, timeouts and zone: %w", m.Wrap(err))
	}
	has.Limits = want
	return nil
}

// RepeatSetting makes a change that another connection of m's dialect has seen. m is a SettingCopier.
func (m *Member) RepeatSetting(ctx context.Context, q Querier, s outline.Setting) error {
	return m.Wrap(m.Server.(SettingCopier).RepeatSetting(ctx, q, s))
}

// ReadSetting completes a computed setting with the value that it has on q. m is a SettingCopier.
func (m *Member) ReadSetting(ctx context.Context, q Querier, s outline.Setting) (outline.Setting, error) {
	s.Computed, s.SQL = false, ""
	s, err := m.Server.(SettingCopier).ReadSetting(ctx, q, s)
	return s, m.Wrap(err)
}
