package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// step is one statement of a transaction. It makes the statement's failure mean
// what it means in the application's dialect, whichever member fails: PostgreSQL
// aborts the transaction, and MySQL undoes the statement alone.
type step struct {
	ctx     context.Context
	session *Session
	tx      *transaction
	used    []*branch
	// risky is the branch whose transaction the statement may end, as MySQL's
	// DDL does; ddl is set if it would do so by committing.
	risky *branch
	ddl   bool
	// calls is set if the statement calls a function that may write.
	calls bool
	stop  func()
}

// startStep returns nil outside a transaction. The context also ends with the
// transaction's.
func (s *Session) startStep(ctx context.Context) (context.Context, *step) {
	defer s.settle(ctx) // It may need the step.
	t := s.tx
	if t == nil {
		return ctx, nil
	}
	t.step = &step{session: s, tx: t, stop: func() {}}
	if done := t.ctx.Done(); done != nil && done != ctx.Done() {
		both, cancel := context.WithCancel(ctx)
		stop := context.AfterFunc(t.ctx, cancel)
		ctx, t.step.stop = both, func() { stop(); cancel() }
	}
	t.step.ctx = ctx
	return ctx, t.step
}

const guardName = "_mediator_statement"

// survivable reports whether a transaction outlives a failed statement.
func (st *step) survivable() bool { return st.session.engine.dialect == syntax.MySQL }

func (st *step) guards(b *branch) bool { return st.survivable() && b.member.Behavior.FailureAborts }

// use readies b for the statement, with a savepoint if a failure would abort it.
func (st *step) use(ctx context.Context, b *branch) error {
	if slices.Contains(st.used, b) {
		return nil
	}
	if st.guards(b) {
		text := "SAVEPOINT " + guardName
		if b.guarded {
			text = "RELEASE SAVEPOINT " + guardName + "; " + text
		}
		if err := b.exec(ctx, text); err != nil {
			return err
		}
		b.guarded = true
	}
	st.used, b.called = append(st.used, b), b.called || st.calls
	return nil
}

// sends notes a statement that is about to go to b.
func (st *step) sends(b *branch, o *outline.Outline) {
	// A script that commits what it did not begin counts as session state.
	script := o.Session && o.Writes()
	if script || b.member.Behavior.CommitsItself && (isDDL(o) || o.Maintains() || o.Kind == outline.KindOther && !o.ReadOnly) {
		st.risky, st.ddl = b, commitsFirst(o)
	}
}

// commitsFirst reports whether a member that CommitsItself does so for o.
func commitsFirst(o *outline.Outline) bool { return (isDDL(o) || o.Maintains()) && !o.Session }

// end takes the statement's error, and returns the one to report.
func (st *step) end(err error) error {
	if st == nil {
		return err
	}
	defer st.stop()
	s, t := st.session, st.tx
	if s.tx != t || t.failure != nil {
		return err
	}
	if b := st.risky; b != nil && (err == nil || st.ddl) && !b.alive(st.ctx) {
		if !st.ddl {
			err = s.final(ErrInDoubt, "member "+b.member.Name, errors.New("the statement ended the transaction there, and may have committed what came before it"))
			s.lose(err)
			return err
		}
		if failure := s.resume(b); failure != nil {
			return errors.Join(err, failure)
		}
	}
	switch {
	case err == nil:
	case !st.survivable():
		t.failure = err
	case !st.undo(err):
		s.lose(err)
	}
	if t.failure != nil && len(t.settled) > 0 {
		return s.settledBefore(t, err)
	}
	return err
}

// undo reports whether the failure has cost no more than the statement.
func (st *step) undo(err error) bool {
	if fault := member.FaultOf(err); fault == member.Deadlock || fault == member.Serialization {
		return false
	}
	named, _ := errors.AsType[*member.Error](err)
	for _, b := range st.tx.branches {
		switch used := slices.Contains(st.used, b); {
		case !used && (named == nil || named.Member != b.member.Name):
		// The guard is another's if the rows fail after a later statement has run.
		case used && st.guards(b) && st.tx.step == st:
			ctx, cancel := afterwards(st.ctx)
			failure := b.exec(ctx, "ROLLBACK TO SAVEPOINT "+guardName)
			if cancel(); failure != nil {
				return false
			}
		case !b.alive(st.ctx):
			return false
		}
	}
	return true
}

// resume carries on after DDL has committed b. The member is enlisted again
// when it is needed, so that the rest is not committed statement by statement.
func (s *Session) resume(b *branch) error {
	t := s.tx
	t.branches = slices.DeleteFunc(t.branches, func(other *branch) bool { return other == b })
	t.writers, t.savepoints = nil, nil
	if !slices.Contains(t.settled, b.member) {
		t.settled = append(t.settled, b.member)
	}
	// The rollback finds nothing to undo, unless the member has stopped answering.
	err := s.endBranch(b, false)
	if err != nil {
		s.lose(err)
	}
	return err
}

// lose rolls back a transaction that nothing can save. It stays open, to
// refuse the statements that would otherwise commit one by one.
func (s *Session) lose(cause error) {
	t := s.tx
	for _, b := range t.branches {
		// A mock's test expects the rollback when the application asks for it.
		if !b.member.Behavior.NoOwnTransactions {
			_ = s.endBranch(b, false) // The cause says more.
		}
	}
	t.branches = slices.DeleteFunc(t.branches, func(b *branch) bool { return !b.member.Behavior.NoOwnTransactions })
	if t.savepoints = nil; t.failure == nil {
		t.failure = cause
	}
}

func (t *transaction) aborted() error {
	const text = "current transaction is aborted, commands ignored until it is rolled back; it failed with: "
	if len(t.settled) > 0 {
		return member.Aborted.New(text + retryWords.ReplaceAllString(t.failure.Error(), "…"))
	}
	return member.Aborted.New(text + t.failure.Error())
}
