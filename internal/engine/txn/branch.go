package txn

import (
	"context"
	"database/sql"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/wire"
)

// Branch is one member's part of a transaction.
type Branch interface {
	// Querier returns where the branch's statements run. That is the driver's own handle
	// and not a wrapper, because a member reuses its prepared statements on a *sql.Tx.
	Querier() member.Querier
	// Alive reports whether the member still has the branch open and usable.
	Alive(ctx context.Context) bool
	// CallsWrote reports whether the functions called in the branch may have written.
	CallsWrote(ctx context.Context) (bool, error)
	// Commit and Rollback end the branch and give up its connection, even if they fail.
	// They may outlast ctx by a little, so that a deadline seldom splits a commit.
	Commit(ctx context.Context) error
	Rollback(ctx context.Context) error
}

// Connections is what a transaction needs of the session in which it runs.
type Connections interface {
	// Begin opens a branch in m.
	Begin(ctx context.Context, m *member.Member, options sql.TxOptions) (Branch, error)
	// ApplySettings gives m's branch those of the session's settings that it lacks.
	ApplySettings(ctx context.Context, m *member.Member) error
	// SaveSettings is called at a savepoint, and restore at each rollback to that.
	SaveSettings() (restore func())
	// BeforeCommit is called for each branch while none has committed. An error rolls
	// the transaction back.
	BeforeCommit(ctx context.Context, m *member.Member, written bool) error
}

// Events hears what branches may have changed, so that what was derived from their
// members can be brought up to date.
type Events interface {
	// Wrote is called at the end of a branch that may have changed rows of m.
	Wrote(m *member.Member)
	// Altered is called when a branch that ran DDL in m ends, or rolls back to a savepoint.
	Altered(m *member.Member)
}

// Usage is what the statements in a branch have done.
type Usage struct {
	// Touched is set by any statement that is not known to be read-only.
	Touched bool
	// Altered is set by DDL.
	Altered bool
	// Called is set by a call of a function that may write.
	Called bool
}

// participant is an enlisted member, with its branch and what is known of that.
type participant struct {
	member *member.Member
	branch Branch
	usage  Usage
	// guarded is set while the latest savepoint is the one that guards a statement.
	guarded bool
	// readOnly is set while the member refuses writes by itself.
	readOnly bool
	// readOnlyAt holds what readOnly was at each of the transaction's savepoints.
	readOnlyAt []bool
}

func (p *participant) exec(ctx context.Context, text string) error {
	_, err := p.branch.Querier().ExecContext(ctx, text)
	return p.member.Wrap(err)
}

func (p *participant) alive(ctx context.Context) bool {
	ctx, cancel := CleanupContext(ctx)
	defer cancel()
	return p.branch.Alive(ctx)
}

func (t *Transaction) commitBranch(p *participant) error {
	return t.branchEnded(p, p.branch.Commit(t.ctx))
}

func (t *Transaction) rollBackBranch(p *participant) error {
	return t.branchEnded(p, p.branch.Rollback(t.ctx))
}

func (t *Transaction) branchEnded(p *participant, err error) error {
	if p.usage.Touched {
		t.events.Wrote(p.member)
	}
	if p.usage.Altered {
		t.events.Altered(p.member)
	}
	return p.member.Wrap(err)
}

// CleanupContext returns a context for work that must follow a statement even if the
// statement was cancelled. It ends shortly after ctx does.
func CleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithTimeout(context.Background(), member.ConnectTimeout)
	stop := wire.After(ctx, 4*wire.Grace, cancel)
	return later, func() { stop(); cancel() }
}
