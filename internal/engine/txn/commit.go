package txn

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/member"
)

// Outcome says how far a commit got.
type Outcome int

const (
	// Committed means that every branch has committed.
	Committed Outcome = iota
	// RolledBack means that the transaction failed before any branch was asked to commit.
	RolledBack
	// Incomplete means that a branch failed during the commit. Others may have committed.
	Incomplete
)

// Commit ends the transaction under ctx. One that has failed is rolled back instead.
func (t *Transaction) Commit(ctx context.Context) (Outcome, error) {
	t.ctx, t.ended = ctx, true
	if t.failure == nil {
		t.failure = t.checkBeforeCommit()
	}
	if t.failure != nil {
		return RolledBack, t.rollBackFailed()
	}
	err := t.commitOneByOne()
	switch {
	case err == nil:
		return Committed, nil
	case len(t.committedByDDL) > 0:
		return Incomplete, t.failedAfterDDL(err)
	}
	return Incomplete, err
}

// checkBeforeCommit does what may fail while nothing is committed.
func (t *Transaction) checkBeforeCommit() error {
	for _, p := range t.participants {
		if err := t.conns.BeforeCommit(t.ctx, p.member, t.wrote(p.member)); err != nil {
			return err
		}
	}
	for _, p := range t.participants {
		if t.holdsLocks(p) && !p.alive(t.ctx) {
			return p.member.Wrap(errors.New("it has lost the transaction and its locks"))
		}
	}
	return nil
}

// holdsLocks reports whether p may hold locks that guard the writes in other members.
func (t *Transaction) holdsLocks(p *participant) bool {
	return p.usage.Touched && len(t.writers) > 0 && !t.wrote(p.member) &&
		member.StandardIsolation(t.options.Isolation) != sql.LevelSerializable
}

// rollBackFailed rolls back in place of a commit, and returns the commit's error.
func (t *Transaction) rollBackFailed() error {
	err := t.Rollback(t.ctx)
	switch {
	case len(t.committedByDDL) > 0:
		return t.failedAfterDDL(t.failure)
	case errors.Is(t.failure, ErrInDoubt):
		return t.failure
	}
	return errors.Join(member.Aborted.New("the transaction was rolled back, since it had failed: "+t.failure.Error()), err)
}

// Rollback ends the transaction under ctx, and rolls every branch back.
func (t *Transaction) Rollback(ctx context.Context) error {
	t.ctx, t.ended = ctx, true
	var errs []error
	for _, p := range t.participants {
		// A lost connection is no failure here, because its server rolls back by itself.
		if err := t.rollBackBranch(p); err != nil && (p.member.Behavior.VerbatimErrors || t.failure == nil && !p.member.Unreachable(err)) {
			errs = append(errs, err)
		}
	}
	if len(t.committedByDDL) > 0 {
		errs = append(errs, fmt.Errorf("DDL in member %s has committed itself and all that came before it", memberNames(t.committedByDDL)))
		return finalError(t.config.Members, ErrPartialCommit, "partial rollback", errors.Join(errs...))
	}
	return errors.Join(errs...)
}
