package engine

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/engine/settings"
	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// script is several statements that are yet to run, one after another.
type script struct {
	parts []outline.Part
	// atomic is set when they get a transaction of their own.
	atomic bool
	// implicit is set when PostgreSQL would have given them one.
	implicit bool
}

// script sends statements to their member together, if it can take them so.
// Otherwise it returns them as a script, for Exec to run.
func (x *execution) script(ctx context.Context, parts []outline.Part) (outcome, error) {
	o := x.call.Outline
	if o.EndsAutocommit() {
		return x.dispatch(ctx) // It refuses before any part has run.
	}
	if !o.HasOwnStatement {
		r, err := x.router.New(ctx, o, x.call.Began)
		if r == nil {
			return outcome{}, err
		}
		fits := err == nil && x.passes(r) && r.Member.TakesScripts() && x.mayGoWhole(r.Member)
		if fits && (!x.canSplit() || !x.sqliteMisreads(ctx, r)) {
			return x.dispatch(ctx)
		}
	}
	if !x.canSplit() {
		return outcome{}, errors.New("more than one statement needs Exec and no arguments, unless one member can take them all as they are")
	}
	if err := x.findTables(ctx); err != nil {
		return outcome{}, err
	}
	atomic, err := x.allOrNothing(ctx)
	implicit := o.Dialect == syntax.Postgres && x.state.Conns.Tx == nil && !o.Control.Any
	return outcome{script: &script{parts: parts, atomic: atomic, implicit: implicit}}, err
}

// canSplit reports whether a script's statements could run one by one.
func (x *execution) canSplit() bool { return !x.wantRows && len(x.call.Args) == 0 }

// mayGoWhole reports whether the session can follow what a script does in m.
func (x *execution) mayGoWhole(m *member.Member) bool {
	o := x.call.Outline
	switch {
	case !m.HasSessions():
		return true
	case m.ReadOnly && o.Control.Any:
		return false // It would end the transaction that guards it.
	case x.state.AffectsTransaction(o), o.Sets && m.Syntax != o.Dialect:
		return false
	case o.Control.Any && slices.ContainsFunc(o.Settings(nil), resetsAll):
		return false // No member can be asked whether that was rolled back.
	}
	// SET CONSTRAINTS concerns the members that are in the transaction already.
	return x.state.Conns.Tx == nil || !x.canSplit() || !slices.ContainsFunc(o.Settings(nil), settings.IsConstraints)
}

func resetsAll(s outline.Setting) bool { return s.Name == outline.AllSettings }

// findTables keeps a script from starting if it names a table that it cannot have.
func (x *execution) findTables(ctx context.Context) error {
	o := x.call.Outline
	for i := 0; o.OnlyQueriesAndWrites && i < len(o.Tables); i++ {
		if _, err := x.runner.Resolver.Request(ctx, o.Dialect, x.call.Began).Resolve(o.Tables[i].Name); err != nil {
			return err
		}
	}
	return nil
}

// allOrNothing reports whether a script can have the transaction that PostgreSQL
// would give it: it must change no schema, and write to one member at most.
func (x *execution) allOrNothing(ctx context.Context) (bool, error) {
	o := x.call.Outline
	if o.Dialect != syntax.Postgres || x.state.Conns.Tx != nil {
		return false, nil
	}
	if o.Atomic && o.Control.Any || !o.Control.Any && o.Sets && slices.ContainsFunc(o.Settings(nil), isLocal) {
		return true, nil // SET LOCAL and SET TRANSACTION mean nothing without one.
	}
	if !o.Atomic {
		return false, nil
	}
	found, err := x.router.LocateAll(ctx, o)
	written := map[*member.Member]bool{}
	for i, f := range found {
		if o.Tables[i].Target {
			written[f.Member] = true
		}
	}
	return len(written) == 1 || len(written) == 0 && o.Sets, err
}

func isLocal(s outline.Setting) bool { return s.Local }

// run stops at the first failure, and returns the last statement's result.
func (sc *script) run(ctx context.Context, s *Session, c Call) (last driver.Result, err error) {
	if sc.atomic {
		if err := s.Begin(ctx, sql.TxOptions{}); err != nil {
			return nil, err
		}
	}
	wrote := false
	for i, part := range sc.parts {
		c.Text = part.Text
		st, _ := s.engine.statements.get(part.Text, s.engine.dialect) // Exec reports the error.
		if st != nil && s.state.Conns.Tx == nil && st.outline.OnlySets && slices.ContainsFunc(st.outline.Settings(nil), isLocal) {
			err = errors.New("a local setting needs the script's BEGIN before it")
		} else {
			last, err = s.Exec(ctx, c)
		}
		stopped := func() string {
			return fmt.Sprintf("the script stopped after %d of its %d statements, in the one from line %d", i, len(sc.parts), part.Line)
		}
		switch {
		case err != nil && sc.atomic:
			return nil, errors.Join(fmt.Errorf("the script was rolled back, as its statement from line %d failed: %w", part.Line, err), s.Rollback())
		case err != nil && sc.implicit && wrote:
			return nil, txn.PartialCommit(&s.engine.catalog.Members, stopped(), err)
		case err != nil:
			return nil, fmt.Errorf("%s: %w", stopped(), err)
		}
		wrote = wrote || st != nil && st.outline.Writes()
	}
	if sc.atomic {
		err = s.Commit()
	}
	return last, err
}
