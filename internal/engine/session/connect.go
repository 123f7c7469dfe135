package session

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/mediator/mediator/internal/engine/conns"
	"github.com/mediator/mediator/internal/engine/settings"
	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Connect returns where to run o in m, and what to call once it has ended. The arguments
// are nil if the statement is addressed, that is, sent verbatim to m alone.
func (s *State) Connect(ctx context.Context, m *member.Member, o *outline.Outline, arguments outline.Argument) (_ member.Querier, done func(), _ error) {
	if s.Conns.Tx == nil && s.Settings.ReadOnly() && o.Writes() && !s.refusesWrites(m) {
		return nil, nil, txn.ReadOnlyError(m)
	}
	s.Settings.DropIfLost(ctx, m)
	recalls, err := s.Conns.Recalls(m, o)
	if err != nil {
		return nil, nil, err
	}
	if err := s.expectState(ctx, m, o, arguments); err != nil {
		return nil, nil, err
	}
	q, taken, err := s.querier(ctx, m, o, recalls)
	if err != nil {
		return nil, nil, err
	}
	last, _ := s.Conns.LastWrite()
	if !recalls && (o.CountsRows() || !o.ReadOnly && (o.Writes() || last == nil || o.SetsLastID())) {
		s.Conns.SetLastWrite(m)
	}
	return q, func() { s.afterStatement(ctx, m, o, q, taken) }, nil
}

// refusesWrites reports whether m enforces the session's read-only mode outside a
// transaction. It is then left to do so, because it lets temporary tables be written.
func (s *State) refusesWrites(m *member.Member) bool {
	return m.Syntax == s.config.Settings.Dialect && !s.Settings.HasNextModes() && (m.HasSessions() || m == s.config.Catalog.Default)
}

// expectState pins the connection to m if o may leave something on it, so that this
// stays with the application's connection and never reaches the pool's next user.
func (s *State) expectState(ctx context.Context, m *member.Member, o *outline.Outline, arguments outline.Argument) error {
	sets := o.Settings(arguments)
	lasts := o.Session && (!o.OnlySets || o.MayWrite) || slices.ContainsFunc(sets, settings.Lasts) || conns.LocksInBlock(o)
	if lasts {
		if err := s.Conns.Pin(ctx, m, cmp.Or(conns.SettingsNeed(sets...), conns.StateNeed(o))); err != nil {
			return err
		}
		// The log can repeat only settings, and only those that are not addressed.
		if arguments == nil || !o.OnlySets || o.MayWrite {
			s.Conns.Link(m).Irreplaceable = true
		}
	}
	s.Conns.NoteTableLocks(m, o)
	if lasts || s.Conns.Tx != nil && o.IsDDL() {
		s.Catalog.MakePrivate()
	}
	return nil
}

// querier chooses the connection. It also returns that as taken if it must be put back.
func (s *State) querier(ctx context.Context, m *member.Member, o *outline.Outline, recalls bool) (q member.Querier, taken *sql.Conn, err error) {
	if tx := s.Conns.Tx; tx != nil {
		q, err = tx.EnlistFor(ctx, m, o)
		return q, nil, err
	}
	if err := s.Settings.Attach(ctx, m); err != nil {
		return nil, nil, err
	}
	switch _, kept := s.Conns.LastWrite(); {
	case s.Conns.Pinned(m) != nil:
		return s.Conns.Pinned(m), nil, nil
	case recalls && kept != nil:
		return kept, nil, nil
	case o.ReadOnly && !o.CountsRows():
		return m.DB, nil, nil
	}
	// A pool would run the statement again if its reply were lost.
	taken, err = s.Conns.Take(ctx, m)
	return taken, taken, err
}

func (s *State) afterStatement(ctx context.Context, m *member.Member, o *outline.Outline, q member.Querier, taken *sql.Conn) {
	// A script that has failed may have left its own transaction open.
	if o.Control.Any && s.Conns.Tx == nil && !m.Behavior.NoOwnTransactions {
		conns.RollBackAny(ctx, q)
	}
	if taken != nil {
		s.Conns.Put(m, taken)
	}
	if !o.ReadOnly {
		s.config.Wrote(m)
	}
	if o.IsDDL() {
		s.Catalog.Forget(m)
	} else if o.Session && !o.OnlySets {
		s.Catalog.ForgetPrivate(m)
	}
}
