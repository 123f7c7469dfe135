package txn

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/member"
)

// commitOneByOne commits the branches in turn, and rolls back those after the first
// that fails. That is atomic as long as only one branch has changed its member.
func (t *Transaction) commitOneByOne() error {
	var committed []*member.Member
	order := t.commitOrder()
	for i, p := range order {
		later := order[i+1:]
		changes, err := t.hasChanges(p, len(later) == 0)
		if err == nil {
			err = t.commitBranch(p)
		} else {
			_ = t.rollBackBranch(p) // The failure before it says more.
		}
		if err != nil {
			return t.stopCommit(committed, p, changes, later, err)
		}
		if changes {
			committed = append(committed, p.member)
		}
	}
	return nil
}

// commitOrder puts readers first, so that one that fails to serialize stops the writers.
// It puts holders of locks last, so that the locks stay until the writes can be seen.
func (t *Transaction) commitOrder() []*participant {
	rank := func(p *participant) int {
		if t.holdsLocks(p) {
			return len(t.writers)
		}
		return slices.Index(t.writers, p.member) // It is -1 for a reader.
	}
	return slices.SortedStableFunc(slices.Values(t.participants), func(a, b *participant) int { return cmp.Compare(rank(a), rank(b)) })
}

// hasChanges reports whether the commit of p may change its member. A call of a function
// seldom does, so the member is asked if a later commit could still fail.
func (t *Transaction) hasChanges(p *participant, last bool) (bool, error) {
	switch {
	case t.wrote(p.member):
		return true, nil
	case !p.usage.Touched || !p.usage.Called:
		return false, nil
	case last:
		return true, nil
	}
	ctx, cancel := CleanupContext(t.ctx)
	defer cancel()
	return p.branch.CallsWrote(ctx)
}

// stopCommit rolls back the branches that come later than the one that has failed with
// err. It returns an error that says which members have committed their changes.
func (t *Transaction) stopCommit(committed []*member.Member, failed *participant, hadChanges bool, later []*participant, err error) error {
	var uncommitted []*member.Member
	inDoubt := hadChanges && Unanswered(failed.member, err)
	// A branch that was cancelled with the transaction does not know of its deadline.
	if t.ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = failed.member.Wrap(t.ctx.Err())
	}
	if inDoubt {
		err = InDoubt(t.config.Members, failed.member, err)
	} else {
		uncommitted = append(uncommitted, failed.member)
	}
	for _, p := range later {
		_ = t.rollBackBranch(p) // A member that fails to roll back has not committed either.
		uncommitted = append(uncommitted, p.member)
	}
	if len(committed) == 0 {
		return err
	}
	what := "the transaction committed in " + memberNames(committed)
	if len(uncommitted) > 0 {
		what += ", and not in " + memberNames(uncommitted)
	}
	return PartialCommit(t.config.Members, what, err)
}
