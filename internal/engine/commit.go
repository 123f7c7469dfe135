package engine

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/wire"
	"github.com/mediator/mediator/internal/syntax"
)

var errNoTransaction = errors.New("no transaction is open on this connection")

// Commit commits the transaction's members.
func (s *Session) Commit() error { return s.finish(s.commit) }

// Rollback rolls back every member.
func (s *Session) Rollback() error { return s.finish(s.rollback) }

func (s *Session) finish(end func() error) error {
	s.client.Beat()
	defer s.client.Beat()
	return s.engine.present(end())
}

func (s *Session) commit() error {
	t := s.tx
	if t == nil {
		return errNoTransaction
	}
	if t.failure == nil {
		t.failure = s.prepareCommit()
	}
	if t.failure != nil {
		failure := s.rollback()
		switch {
		case len(t.settled) > 0:
			return s.settledBefore(t, t.failure)
		case errors.Is(t.failure, ErrInDoubt):
			return t.failure
		}
		return errors.Join(member.Aborted.New("the transaction was rolled back, since it had failed: "+t.failure.Error()), failure)
	}
	err := s.commitBranches()
	if err != nil && s.engine.dialect == syntax.Postgres {
		s.restate(t.log)
	}
	s.leaveTransaction()
	if err != nil && len(t.settled) > 0 {
		return s.settledBefore(t, err)
	}
	return err
}

// prepareCommit does what may fail while nothing is committed.
func (s *Session) prepareCommit() error {
	t := s.tx
	s.settle(t.ctx)
	for _, b := range t.branches {
		if err := checkUnwritten(t.ctx, b.member, b.tx); err != nil {
			return err
		}
		// Deferred triggers run with the settings of the transaction's end.
		if s.engine.dialect == syntax.Postgres && b.member.Syntax == syntax.Postgres && t.wrote(b.member) {
			if err := s.catchUp(t.ctx, b.member, s.log); err != nil {
				return err
			}
		}
	}
	return t.checkLocks()
}

func (s *Session) commitBranches() error {
	t := s.tx
	var committed []*member.Member
	order := t.commitOrder()
	for i, b := range order {
		changes, err := t.changes(b, i == len(order)-1)
		if ended := s.endBranch(b, err == nil); err == nil {
			err = ended
		}
		if err == nil {
			if changes {
				committed = append(committed, b.member)
			}
			continue
		}
		var rest []*member.Member
		if changes && unanswered(b.member, err) {
			err = s.inDoubt(b.member, t.causeOf(b, err))
		} else {
			err, rest = t.causeOf(b, err), append(rest, b.member)
		}
		for _, b := range order[i+1:] {
			_ = s.endBranch(b, false) // A member that fails to roll back has not committed either.
			rest = append(rest, b.member)
		}
		if len(committed) == 0 {
			return err
		}
		what := "partial commit: the transaction committed in " + memberNames(committed)
		if len(rest) > 0 {
			what += ", and not in " + memberNames(rest)
		}
		return s.final(ErrPartialCommit, what, err)
	}
	return nil
}

// changes reports whether b's commit may change its member. A call of a function
// seldom does, so the member is asked if a later commit could fail.
func (t *transaction) changes(b *branch, last bool) (bool, error) {
	switch {
	case t.wrote(b.member):
		return true, nil
	case !b.touched || !b.called:
		return false, nil
	case last:
		return true, nil
	}
	ctx, cancel := afterwards(t.ctx)
	defer cancel()
	return b.member.CallsWrote(ctx, b.tx)
}

// causeOf replaces the error of a branch that was cancelled with the transaction.
func (t *transaction) causeOf(b *branch, err error) error {
	if t.ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return b.member.Wrap(t.ctx.Err())
	}
	return err
}

func (t *transaction) wrote(m *member.Member) bool { return slices.Contains(t.writers, m) }

// holdsLocks reports whether b may guard, with locks, the writes in other members.
func (t *transaction) holdsLocks(b *branch) bool {
	return b.touched && len(t.writers) > 0 && !t.wrote(b.member) &&
		member.StandardIsolation(t.options.Isolation) != sql.LevelSerializable
}

// commitOrder puts readers first, so that one that fails to serialize stops the
// writers, and keeps locks until the writes that they guard can be seen.
func (t *transaction) commitOrder() []*branch {
	rank := func(b *branch) int {
		if t.holdsLocks(b) {
			return len(t.writers)
		}
		return slices.Index(t.writers, b.member)
	}
	return slices.SortedStableFunc(slices.Values(t.branches), func(a, b *branch) int { return cmp.Compare(rank(a), rank(b)) })
}

// checkLocks finds a member that has lost its locks, while nothing is committed.
func (t *transaction) checkLocks() error {
	for _, b := range t.branches {
		if t.holdsLocks(b) && !b.alive(t.ctx) {
			return b.member.Wrap(errors.New("it has lost the transaction and its locks"))
		}
	}
	return nil
}

func (b *branch) alive(ctx context.Context) bool {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	return b.member.Alive(ctx, b.tx)
}

// afterwards returns the context for what must follow a statement even if that
// was cancelled. It outlasts ctx by little.
func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithTimeout(context.Background(), member.ConnectTimeout)
	stop := wire.After(ctx, 4*wire.Grace, cancel)
	return later, func() { stop(); cancel() }
}

func (s *Session) rollback() error {
	t := s.tx
	if t == nil {
		return errNoTransaction
	}
	defer s.leaveTransaction()
	if s.engine.dialect == syntax.Postgres {
		s.goBack(t.log)
	}
	var errs []error
	for _, b := range t.branches {
		// A server rolls back by itself when it loses the connection.
		if err := s.endBranch(b, false); err != nil && (b.member.Behavior.VerbatimErrors || t.failure == nil && !b.member.Unreachable(err)) {
			errs = append(errs, err)
		}
	}
	if len(t.settled) > 0 {
		settled := fmt.Errorf("DDL in member %s has committed itself and all that came before it", memberNames(t.settled))
		return s.final(ErrPartialCommit, "partial rollback", errors.Join(append(errs, settled)...))
	}
	return errors.Join(errs...)
}

func (s *Session) leaveTransaction() {
	s.goBack(s.log.without(func(c *logged) bool { return c.Local }))
	ctx := s.tx.ctx
	s.tx = nil
	s.unpinLimited(ctx)
	if !s.stateful() {
		s.private = nil
	}
}

func (s *Session) endBranch(b *branch, commit bool) error {
	m, finish := b.member, b.tx.Rollback
	if commit {
		finish = b.tx.Commit
	}
	// A member that answers gets to finish, so that a deadline seldom splits a commit.
	stop := wire.After(s.tx.ctx, wire.Grace, b.cancel)
	err := finish()
	stop()
	b.cancel()
	switch {
	case s.pinned[m] != b.conn:
		delete(s.links, m)
	case err != nil:
		s.link(m).doubted = true
		fallthrough
	case !commit:
		s.rewind(m, b.begun)
	}
	if err != nil && !commit && s.pinned[m] != b.conn {
		// Nobody else may find the transaction open.
		s.discard(m, b.conn)
	} else {
		s.put(m, b.conn)
	}
	if b.touched {
		s.engine.noteWrite(m)
	}
	if b.altered {
		s.forget(m)
	}
	return m.Wrap(err)
}
