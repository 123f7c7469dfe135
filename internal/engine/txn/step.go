package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Step is one statement of a transaction. It makes the statement's failure mean what it
// means in the application's dialect, whichever member fails: PostgreSQL aborts the
// transaction, and MySQL undoes the statement alone. A nil Step is a statement outside
// any transaction.
type Step struct {
	ctx context.Context
	tx  *Transaction
	// used lists the participants that are ready for the statement.
	used []*participant
	// mayEnd is the participant whose branch the statement may end, as MySQL's DDL does.
	// byCommit is set if it would do so by committing.
	mayEnd   *participant
	byCommit bool
	// calls is set if the statement calls a function that may write.
	calls bool
	// release frees ctx.
	release func()
}

// guardName names the savepoint by which one statement is undone in a member that
// would otherwise abort its whole branch.
const guardName = "_mediator_statement"

// StartStep begins a statement. The context that it returns also ends with the
// transaction's. t may be nil, and the Step is then nil too.
func (t *Transaction) StartStep(ctx context.Context) (context.Context, *Step) {
	if t == nil {
		return ctx, nil
	}
	t.step = &Step{tx: t, release: func() {}}
	if done := t.ctx.Done(); done != nil && done != ctx.Done() {
		both, cancel := context.WithCancel(ctx)
		stop := context.AfterFunc(t.ctx, cancel)
		ctx = both
		t.step.release = func() { stop(); cancel() }
	}
	t.step.ctx = ctx
	return ctx, t.step
}

// ExpectCalls says whether the current step calls a function that may write.
func (t *Transaction) ExpectCalls(calls bool) { t.step.calls = calls }

// survivesFailure reports whether the transaction outlives a failed statement.
func (st *Step) survivesFailure() bool { return st.tx.config.Dialect == syntax.MySQL }

func (st *Step) needsGuard(p *participant) bool {
	return st.survivesFailure() && p.member.Behavior.FailureAborts
}

// use readies p for the statement, with a savepoint if a failure would abort its branch.
func (st *Step) use(ctx context.Context, p *participant) error {
	if slices.Contains(st.used, p) {
		return nil
	}
	if st.needsGuard(p) {
		text := "SAVEPOINT " + guardName
		if p.guarded {
			text = "RELEASE SAVEPOINT " + guardName + "; " + text
		}
		if err := p.exec(ctx, text); err != nil {
			return err
		}
		p.guarded = true
	}
	st.used = append(st.used, p)
	if st.calls {
		p.usage.Called = true
	}
	return nil
}

// willSend notes a statement that is about to go to p.
func (st *Step) willSend(p *participant, o *outline.Outline) {
	// The outline counts a script that commits what it did not begin as session state.
	script := o.Session && o.Writes()
	if script || p.member.Behavior.ImplicitCommits && (o.IsDDL() || o.IsMaintenance() || o.Kind == outline.KindOther && !o.ReadOnly) {
		st.mayEnd, st.byCommit = p, commitsImplicitly(o)
	}
}

// commitsImplicitly reports whether o commits the transaction in a member that has ImplicitCommits.
func commitsImplicitly(o *outline.Outline) bool {
	return (o.IsDDL() || o.IsMaintenance()) && !o.Session
}

// End takes the statement's error, which may be nil, and returns the one to report.
func (st *Step) End(err error) error {
	if st == nil {
		return err
	}
	defer st.release()
	t := st.tx
	if t.ended || t.failure != nil {
		return err
	}
	if p := st.mayEnd; p != nil && (err == nil || st.byCommit) && !p.alive(st.ctx) {
		if !st.byCommit {
			cause := errors.New("the statement ended the transaction there, and may have committed what came before it")
			err = finalError(t.config.Members, ErrInDoubt, "member "+p.member.Name, cause)
			t.abort(err)
			return err
		}
		if failure := t.resumeAfterDDL(p); failure != nil {
			return errors.Join(err, failure)
		}
	}
	switch {
	case err == nil:
	case !st.survivesFailure():
		t.failure = err
	case !st.undo(err):
		t.abort(err)
	}
	if t.failure != nil && len(t.committedByDDL) > 0 {
		return t.failedAfterDDL(err)
	}
	return err
}

// undo takes the failed statement back, and reports whether the rest of the transaction stands.
func (st *Step) undo(err error) bool {
	if fault := member.FaultOf(err); fault == member.Deadlock || fault == member.Serialization {
		return false
	}
	named, _ := errors.AsType[*member.Error](err)
	for _, p := range st.tx.participants {
		switch used := slices.Contains(st.used, p); {
		case !used && (named == nil || named.Member != p.member.Name):
		// If rows fail after a later statement has run, the guard belongs to that statement.
		case used && st.needsGuard(p) && st.tx.step == st:
			ctx, cancel := CleanupContext(st.ctx)
			failure := p.exec(ctx, "ROLLBACK TO SAVEPOINT "+guardName)
			cancel()
			if failure != nil {
				return false
			}
		case !p.alive(st.ctx):
			return false
		}
	}
	return true
}

// resumeAfterDDL carries on after DDL has committed the branch of p. The member joins
// again when it is needed, so that the rest is not committed statement by statement.
func (t *Transaction) resumeAfterDDL(p *participant) error {
	t.participants = slices.DeleteFunc(t.participants, func(other *participant) bool { return other == p })
	t.writers, t.savepoints = nil, nil
	if !slices.Contains(t.committedByDDL, p.member) {
		t.committedByDDL = append(t.committedByDDL, p.member)
	}
	// The rollback finds nothing to undo, unless the member has stopped answering.
	err := t.rollBackBranch(p)
	if err != nil {
		t.abort(err)
	}
	return err
}

// abort rolls back a transaction that nothing can save. The transaction stays open, to
// refuse the statements that would otherwise commit one by one.
func (t *Transaction) abort(cause error) {
	// A member with NoOwnTransactions is rolled back only when the application asks.
	endsNow := func(p *participant) bool { return !p.member.Behavior.NoOwnTransactions }
	for _, p := range t.participants {
		if endsNow(p) {
			_ = t.rollBackBranch(p) // The cause says more.
		}
	}
	t.participants = slices.DeleteFunc(t.participants, endsNow)
	t.savepoints = nil
	if t.failure == nil {
		t.failure = cause
	}
}
