package txn

import (
	"context"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Enlist makes m join, unless it has, and readies its branch for the current step.
// It returns where to run statements there.
func (t *Transaction) Enlist(ctx context.Context, m *member.Member) (member.Querier, error) {
	p, err := t.enlist(ctx, m)
	if err != nil {
		return nil, err
	}
	return p.branch.Querier(), nil
}

// EnlistFor is Enlist for a statement that is about to be sent to m. It refuses a write
// that the transaction does not allow.
func (t *Transaction) EnlistFor(ctx context.Context, m *member.Member, o *outline.Outline) (member.Querier, error) {
	writes := o.Writes()
	if writes {
		if err := t.checkWrite(m, o); err != nil {
			return nil, err
		}
	}
	p, err := t.enlist(ctx, m)
	if err != nil {
		return nil, err
	}
	// Some members cannot be made read-only once they have joined.
	if t.options.ReadOnly && !p.readOnly {
		if writes {
			return nil, ReadOnlyError(m)
		}
		if o.MayWrite && m.Syntax == syntax.MySQL && m.HasSessions() {
			return nil, member.ReadOnly.New("cannot call a function that may write in member " + m.Name +
				", which joined the transaction before it became read-only: begin it as READ ONLY")
		}
	}
	if writes && !t.wrote(m) {
		t.writers = append(t.writers, m)
	}
	if !o.ReadOnly && (!o.OnlySets || o.MayWrite) {
		p.usage.Touched = true
	}
	if o.IsDDL() {
		p.usage.Altered = true
	}
	t.step.willSend(p, o)
	return p.branch.Querier(), nil
}

func (t *Transaction) checkWrite(m *member.Member, o *outline.Outline) error {
	others := slices.DeleteFunc(slices.Clone(t.writers), func(w *member.Member) bool { return w == m })
	switch {
	// A server that enforces the mode is left to do so, because it lets temporary tables be written.
	case t.options.ReadOnly && m.Behavior.IgnoresReadOnly:
		return ReadOnlyError(m)
	case len(others) > 0 && !t.config.Multiwrite:
		return fmt.Errorf("the transaction has written to member %s and cannot also write to member %s, since the two "+
			"could not commit as one: use a transaction for each, or accept partial commits with mediator.multiwrite=besteffort; "+
			"if GORM is saving associations, Omit(clause.Associations) leaves them out", memberNames(others), m.Name)
	// An application that was written for such a server expects DDL to commit that server's writes.
	case m.Behavior.ImplicitCommits && commitsImplicitly(o) && (len(others) > 0 || len(t.writers) > 0 && m.Syntax != t.config.Dialect):
		return fmt.Errorf("member %s commits on DDL, which would split the transaction's writes: run the statement outside it", m.Name)
	}
	return nil
}

func (t *Transaction) enlist(ctx context.Context, m *member.Member) (p *participant, err error) {
	p = t.participant(m)
	if p == nil {
		if p, err = t.join(ctx, m); err != nil {
			return nil, err
		}
		t.participants = append(t.participants, p)
	}
	if err := t.conns.ApplySettings(ctx, m); err != nil {
		return nil, err
	}
	if t.options.ReadOnly && !p.readOnly && m.Syntax == syntax.Postgres && m.HasSessions() {
		if err := p.exec(ctx, "SET TRANSACTION READ ONLY"); err != nil {
			return nil, err
		}
		p.readOnly = true
	}
	return p, t.step.use(ctx, p)
}

// join begins a branch in m, and sets the transaction's savepoints in it.
func (t *Transaction) join(ctx context.Context, m *member.Member) (*participant, error) {
	options := t.options
	// A rollback to the first savepoint may make the transaction writable again.
	if len(t.savepoints) > 0 && m.HasSessions() {
		options.ReadOnly = options.ReadOnly && t.savepoints[0].readOnly
	}
	branch, err := t.conns.Begin(ctx, m, options)
	if err != nil {
		return nil, err
	}
	p := &participant{member: m, branch: branch, readOnly: options.ReadOnly}
	for _, s := range t.savepoints {
		p.readOnlyAt = append(p.readOnlyAt, p.readOnly)
		if err := p.sendSavepoint(ctx, "SAVEPOINT", s); err != nil {
			_ = t.rollBackBranch(p) // It has done nothing yet.
			return nil, err
		}
	}
	return p, nil
}
