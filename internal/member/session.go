package member

import (
	"context"
	"fmt"
	"time"

	"github.com/mediator/mediator/internal/syntax/outline"
)

// Limits are those settings of an application that apply to members of every dialect. A zero field
// leaves the connection's own setting.
type Limits struct {
	ReadOnly bool
	// Statement bounds a statement, and Lock each wait for a lock.
	Statement, Lock time.Duration
	// Zone is a time zone, as the member spells it.
	Zone string
}

// AppliedLimits records the Limits that a connection has been given.
type AppliedLimits struct {
	Limits
	// Busy is the busy timeout that a SQLite connection had at first, in milliseconds.
	Busy int64
}

// SessionLimiter is a Server whose connections have settings, which we keep in step with the
// application's.
type SessionLimiter interface {
	// SupportedLimits returns the part of l that a connection can be given.
	SupportedLimits(l Limits) Limits
	// Limit changes the limits of one of m's connections from has to want.
	Limit(ctx context.Context, m *Member, q Querier, has *AppliedLimits, want Limits) error
}

// SettingCopier is a Server whose dialect applications speak, so that their SET statements can be
// copied between its connections.
type SettingCopier interface {
	// RepeatSetting applies s on q.
	RepeatSetting(ctx context.Context, q Querier, s outline.Setting) error
	// ReadSetting gives s the value that it has on q.
	ReadSetting(ctx context.Context, q Querier, s outline.Setting) (outline.Setting, error)
}

// HasSessions reports whether we keep track of the state of m's connections.
func (m *Member) HasSessions() bool {
	_, ok := m.Server.(SessionLimiter)
	return ok
}

// SupportedLimits returns the part of l that m's connections can be given.
func (m *Member) SupportedLimits(l Limits) Limits {
	if s, ok := m.Server.(SessionLimiter); ok {
		return s.SupportedLimits(l)
	}
	return Limits{}
}

// Limit changes the limits of a connection from has to want, and records that in has.
func (m *Member) Limit(ctx context.Context, q Querier, has *AppliedLimits, want Limits) error {
	s, ok := m.Server.(SessionLimiter)
	if !ok {
		return nil
	}
	if err := s.Limit(ctx, m, q, has, want); err != nil {
		return fmt.Errorf("applying the connection's read-only mode, timeouts and zone: %w", m.Wrap(err))
	}
	has.Limits = want
	return nil
}

// RepeatSetting applies on q a change that was made on another connection of m's dialect. m's
// Server must be a SettingCopier.
func (m *Member) RepeatSetting(ctx context.Context, q Querier, s outline.Setting) error {
	return m.Wrap(m.Server.(SettingCopier).RepeatSetting(ctx, q, s))
}

// ReadSetting completes a computed setting with the value that it has on q. m's Server must be a
// SettingCopier.
func (m *Member) ReadSetting(ctx context.Context, q Querier, s outline.Setting) (outline.Setting, error) {
	s.Computed, s.SQL = false, ""
	s, err := m.Server.(SettingCopier).ReadSetting(ctx, q, s)
	return s, m.Wrap(err)
}
