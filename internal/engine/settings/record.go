package settings

import (
	"context"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Record logs the settings that a statement has made in source, which is nil if no
// member ran it.
func (s *Manager) Record(ctx context.Context, source *member.Member, settings []outline.Setting) error {
	d := s.config.Dialect
	// upToDate is whether source has all that the log has.
	upToDate := source != nil
	for _, setting := range settings {
		if mode, ok := s.modeOf(setting); ok {
			if err := s.SetTransaction(ctx, []string{mode}, source); err != nil {
				return err
			}
			continue
		}
		idle := s.conns.Tx == nil && len(s.log) == 0 && s.conns.StateHolders() == nil
		if setting.Name == outline.AllState || setting.Name == outline.AllSettings && idle && len(settings) == 1 {
			s.discarded = true
			continue
		}
		c := &Change{Setting: setting, source: source}
		if s.hiddenByLocal(setting) {
			c.Local = true
			s.conns.Link(source).Irreplaceable = true
			s.watches = append(s.watches, &watch{member: source, names: "set_config", settings: []outline.Setting{setting}, tx: s.conns.Tx, logged: true})
		}
		if source != nil && !c.Reset && CheckValue(d, setting) != nil {
			c.Computed = true // Read back, it is spelled in a way that we understand.
		}
		if c.Name == "time_zone" && c.Reset && d == syntax.MySQL {
			upToDate = s.resetZone(c) && upToDate
		}
		s.add(c)
		// A setting whose name is computed may be the zone.
		if c.Name == "" && d == syntax.Postgres {
			s.add(&Change{Setting: outline.Setting{Name: "timezone", Local: c.Local, Computed: true}, source: source})
		}
	}
	if upToDate && s.conns.Held(source) != nil {
		s.conns.Link(source).Applied.UpTo = s.changes
	}
	return nil
}

// RecordAddressed logs the settings that a statement for m alone has made.
func (s *Manager) RecordAddressed(m *member.Member, settings []outline.Setting) {
	for _, setting := range settings {
		setting.Computed = false
		s.add(&Change{Setting: setting, source: m, addressed: true})
	}
}

// hiddenByLocal reports whether reading a lasting change back could give the value of an
// earlier SET LOCAL, as it does if the member has skipped the change. Such a change is
// read again after the transaction.
func (s *Manager) hiddenByLocal(setting outline.Setting) bool {
	return setting.Computed && !setting.Local && setting.Name != "" && s.conns.Tx != nil &&
		slices.ContainsFunc(s.log, func(c *Change) bool { return c.Local && c.Name == setting.Name })
}

// resetZone adapts MySQL's time_zone = DEFAULT, which gives the server's zone. It
// reports whether the member that ran it has the zone that it should.
func (s *Manager) resetZone(c *Change) bool {
	if z := s.config.Zone; z != nil {
		c.SQL = mysql.SetZoneSQL(z.MySQL())
		return false
	}
	if c.source != nil {
		c.Reset, c.Computed = false, true
	}
	return true
}

func (s *Manager) add(c *Change) {
	if c.Local && s.conns.Tx == nil {
		return // Its transaction has ended with the statement.
	}
	s.changes++
	c.number = s.changes
	s.log = s.log.with(c)
	if c.affectsCatalog() {
		s.catalog.MakePrivate()
		s.catalog.ForgetPrivate(nil)
	}
}

// Complete learns the values that the last statement has computed or that its functions
// have set. That has to wait until the statement's rows are closed.
func (s *Manager) Complete(ctx context.Context) {
	if s.conns.Tx.Failed() {
		return
	}
	s.completeWatches(ctx)
	for _, c := range s.log {
		if c.unread() && !c.isVariable() {
			s.readBack(ctx, c)
		}
	}
}

// ReadVariables reads MySQL's user variables back. That waits until another
// connection may need them, since it changes FOUND_ROWS() and ROW_COUNT().
func (s *Manager) ReadVariables(ctx context.Context) {
	for _, c := range s.log {
		if c.unread() {
			s.readBack(ctx, c)
		}
	}
}

// CanReadBack reports whether a member of dialect d can be asked for a setting's value.
func CanReadBack(d syntax.Dialect, s outline.Setting) bool {
	switch s.Name {
	case "", "names", "transaction_read_only", "transaction_isolation", outline.AllSettings, outline.AllState, outline.Constraints:
		return false
	}
	return s.Name != "role" || d == syntax.Postgres
}

// readBack asks a change's source for the value that it has computed. All logs that
// hold the change learn it.
func (s *Manager) readBack(ctx context.Context, c *Change) {
	m, q := c.source, s.conns.Held(c.source)
	if c.Name == "" || q == nil || !m.HasSessions() {
		c.unrepeatable = fmt.Errorf("the connection has a setting that only member %s knows: give set_config its name, "+
			"value and scope as constants or arguments", m.Name)
		return
	}
	ctx, cancel := txn.CleanupContext(ctx)
	defer cancel()
	known, err := m.ReadSetting(ctx, q, c.Setting)
	switch {
	case err == nil:
		c.Setting = known
		if mode, ok := s.modeOf(known); ok {
			c.unrepeatable = s.SetTransaction(ctx, []string{mode}, m)
			c.addressed = true
		}
	case c.Conditional && c.Name != "role" && c.Name != "names" && !txn.Unanswered(m, err):
		c.addressed, c.Computed = true, false // The member has no such variable, and so has not set it.
	default:
		c.unrepeatable = fmt.Errorf("the value of setting %s is not known: %s", c.Name, err.Error())
	}
}
