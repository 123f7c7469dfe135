package settings

import (
	"context"
	"database/sql"
	"slices"

	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Undo makes an earlier log the present one, as a rollback does in PostgreSQL.
func (s *Manager) Undo(to Log) {
	if len(s.log) == 0 && len(to) == 0 {
		return
	}
	// What was addressed to a member of another kind stays, since only PostgreSQL undoes a setting.
	to = slices.Concat(to, s.log.without(func(c *Change) bool {
		return !c.addressed || c.source.Syntax == syntax.Postgres || slices.Contains(to, c)
	}))
	ends := func(c *Change) bool { return c.affectsCatalog() && !slices.Contains(to, c) }
	if s.catalog.IsPrivate() && slices.ContainsFunc(s.log, ends) {
		s.catalog.ForgetPrivate(nil)
	}
	s.log = to
}

// UndoCommitted is Undo for a transaction that failed during its commit. The members that
// committed first have kept its lasting changes, so new changes are logged to cancel those.
func (s *Manager) UndoCommitted(before Log) {
	made := s.log.without(func(c *Change) bool { return c.Local || c.addressed || slices.Contains(before, c) })
	s.Undo(before)
	if len(made) == 0 {
		return
	}
	for _, c := range made {
		if c.Name != "" && c.Name != outline.AllSettings {
			s.add(&Change{Setting: outline.Setting{Name: c.Name, Reset: true, SQL: "RESET " + syntax.Quote(syntax.Postgres, c.Name)}})
		}
	}
	for _, c := range before {
		again := *c
		s.add(&again)
	}
}

// EndLocal drops the local settings of a transaction that has ended, and gives back the
// connections that were pinned only for those.
func (s *Manager) EndLocal(ctx context.Context) {
	s.Undo(s.log.without(func(c *Change) bool { return c.Local }))
	if !s.log.mayLimit(s.config.Dialect) {
		s.conns.UnpinLimited(ctx, s.config.Dialect)
	}
}

// SetTransaction changes the modes of the transaction. The member told, if it is not
// nil, has done so already.
func (s *Manager) SetTransaction(ctx context.Context, modes []string, told *member.Member) error {
	if s.conns.Tx != nil {
		return s.conns.Tx.SetModes(ctx, modes, told)
	}
	// In MySQL it is meant for the next transaction. PostgreSQL ignores it.
	if s.config.Dialect == syntax.MySQL {
		s.nextModes = append(s.nextModes, modes...)
	}
	return nil
}

// modeOf reads a setting that is a mode of PostgreSQL's current transaction.
func (s *Manager) modeOf(setting outline.Setting) (mode string, ok bool) {
	if s.config.Dialect != syntax.Postgres || setting.Computed || setting.Reset {
		return "", false
	}
	switch on, _ := outline.ParseBool(setting.Value); {
	case setting.Name == "transaction_isolation":
		return setting.Value, true
	case setting.Name != "transaction_read_only":
		return "", false
	case on:
		return "read only", true
	}
	return "read write", true
}

// BeginOptions returns those of a transaction that begins now with the given modes.
func (s *Manager) BeginOptions(modes []string) (sql.TxOptions, error) {
	return txn.WithModes(sql.TxOptions{}, slices.Concat(s.log.modes(s.config.Dialect), s.nextModes, modes))
}

// HasNextModes reports whether SET TRANSACTION has given modes to the next transaction.
func (s *Manager) HasNextModes() bool { return s.nextModes != nil }

// ClearNextModes notes that the next transaction has begun.
func (s *Manager) ClearNextModes() { s.nextModes = nil }

// ReadOnly reports whether the next statement may not write.
func (s *Manager) ReadOnly() bool {
	if s.conns.Tx != nil {
		return s.conns.Tx.Options().ReadOnly
	}
	for _, mode := range slices.Backward(s.nextModes) {
		if mode == "read only" || mode == "read write" {
			return mode == "read only"
		}
	}
	return len(s.log) > 0 && s.log.ReadOnly(s.config.Dialect)
}

// Isolation returns the level at which the open transaction runs in m.
func (s *Manager) Isolation(ctx context.Context, m *member.Member) (sql.IsolationLevel, error) {
	if level := member.StandardIsolation(s.conns.Tx.Options().Isolation); level != sql.LevelDefault {
		return level, nil
	}
	private := s.conns.Pinned(m) != nil || s.log.latest(isolationNames[m.Syntax]...) != nil
	return m.DefaultIsolation(ctx, s.HeldOrPool(m), private)
}
