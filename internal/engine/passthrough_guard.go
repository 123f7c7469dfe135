package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/mediator/mediator/internal/engine/conns"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
)

// sendGuarded is sendOn within a read-only transaction, for mediator.readonly.
func (x *execution) sendGuarded(ctx context.Context, o outgoing, q member.Querier, done func()) (outcome, error) {
	guard, err := x.state.Conns.Guard(ctx, o.member, q)
	if err != nil {
		done()
		return outcome{}, err
	}
	// Only settings can be worth a commit, and only PostgreSQL needs one for them.
	commit := o.member.Syntax == syntax.Postgres && !o.outline.ReadOnly
	x.mayCommit = nil
	out, err := x.sendOn(ctx, o, guard.Querier(), guard.OnPool(), func() {})
	if err != nil || out.rows == nil {
		defer done()
		if failure := guard.End(commit && err == nil); err == nil {
			err = failure
		}
		return out, err
	}
	return outcome{rows: &guardedRows{Rows: out.rows, guard: guard, commit: commit, done: done}}, nil
}

// guardedRows ends its statement's guard when it is closed.
type guardedRows struct {
	result.Rows
	// guard is nil once it has ended.
	guard  *conns.Guard
	commit bool
	done   func()
}

func (r *guardedRows) Next(dest []driver.Value) error {
	err := r.Rows.Next(dest)
	r.commit = r.commit && (err == nil || errors.Is(err, io.EOF))
	return err
}

func (r *guardedRows) Close() error {
	err := r.Rows.Close()
	guard := r.guard
	if guard == nil {
		return err
	}
	r.guard = nil
	defer r.done()
	return errors.Join(err, guard.End(r.commit && err == nil))
}
