package engine

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"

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

// several sends statements to their member together, if it can take them so.
// Otherwise it returns them as a script, for Exec to run.
func (x *execution) several(ctx context.Context, parts []outline.Part) (outcome, error) {
	if x.statement.outline.EndsAutocommit() {
		return x.dispatch(ctx) // It refuses before any part has run.
	}
	if !x.statement.outline.Apart {
		r, err := x.newRoute(ctx)
		if r == nil {
			return outcome{}, err
		}
		if err == nil && x.passes(r) && r.member.TakesScripts() && x.mayGoWhole(r.member) &&
			(x.wantRows || len(x.args) > 0 || !x.sqliteMisreads(ctx, r)) {
			return x.dispatch(ctx)
		}
	}
	if x.wantRows || len(x.args) > 0 {
		return outcome{}, errors.New("more than one statement needs Exec and no arguments, unless one member can take them all as they are")
	}
	if err := x.findTables(ctx); err != nil {
		return outcome{}, err
	}
	atomic, err := x.allOrNothing(ctx)
	return outcome{script: &script{parts, atomic, x.statement.outline.Dialect == syntax.Postgres && x.session.tx == nil && !x.statement.outline.Control.Any}}, err
}

// mayGoWhole reports whether the session can follow what a script does in m.
func (x *execution) mayGoWhole(m *member.Member) bool {
	switch {
	case !m.HasSessions():
		return true
	case m.ReadOnly && x.statement.outline.Control.Any:
		return false // It would end the transaction that guards it.
	case x.session.concerns(x.statement.outline), x.statement.outline.Sets && m.Syntax != x.statement.outline.Dialect:
		return false
	case x.statement.outline.Control.Any && slices.ContainsFunc(x.statement.outline.Settings(nil), resetsAll):
		return false // No member can be asked whether that was rolled back.
	}
	// SET CONSTRAINTS concerns the members that are in the transaction already.
	return x.session.tx == nil || x.wantRows || len(x.args) > 0 || !slices.ContainsFunc(x.statement.outline.Settings(nil), defers)
}

func resetsAll(s outline.Setting) bool { return s.Name == outline.AllSettings }

// findTables keeps a script from starting if it names a table that it cannot have.
func (x *execution) findTables(ctx context.Context) error {
	for i := 0; x.statement.outline.Plain && i < len(x.statement.outline.Tables); i++ {
		if _, err := x.session.request(ctx, x.statement.outline.Dialect, x.began).Resolve(x.statement.outline.Tables[i].Name); err != nil {
			return err
		}
	}
	return nil
}

// allOrNothing reports whether a script can have the transaction that PostgreSQL
// would give it: it must change no schema, and write to one member at most.
func (x *execution) allOrNothing(ctx context.Context) (bool, error) {
	if x.statement.outline.Dialect != syntax.Postgres || x.session.tx != nil {
		return false, nil
	}
	if x.statement.outline.Atomic && x.statement.outline.Control.Any || !x.statement.outline.Control.Any && x.statement.outline.Sets && slices.ContainsFunc(x.statement.outline.Settings(nil), isLocal) {
		return true, nil // SET LOCAL and SET TRANSACTION mean nothing without one.
	}
	if !x.statement.outline.Atomic {
		return false, nil
	}
	found, err := x.locateAll(ctx)
	written := map[*member.Member]bool{}
	for i, f := range found {
		if x.statement.outline.Tables[i].Target {
			written[f.Member] = true
		}
	}
	return len(written) == 1 || len(written) == 0 && x.statement.outline.Sets, err
}

func isLocal(s outline.Setting) bool { return s.Local }

// runScript stops at the first failure, and returns the last statement's result.
func (s *Session) runScript(ctx context.Context, c Call, sc *script) (result driver.Result, err error) {
	if sc.atomic {
		if err := s.Begin(ctx, sql.TxOptions{}); err != nil {
			return nil, err
		}
	}
	wrote := false
	for i, part := range sc.parts {
		c.Text = part.Text
		st, _ := s.engine.statements.get(part.Text, s.engine.dialect) // Exec reports the error.
		if st != nil && s.tx == nil && st.outline.OnlySets && slices.ContainsFunc(st.outline.Settings(nil), isLocal) {
			err = errors.New("a local setting needs the script's BEGIN before it")
		} else {
			result, err = s.Exec(ctx, c)
		}
		stopped := func() string {
			return fmt.Sprintf("the script stopped after %d of its %d statements, in the one from line %d", i, len(sc.parts), part.Line)
		}
		switch {
		case err != nil && sc.atomic:
			return nil, errors.Join(fmt.Errorf("the script was rolled back, as its statement from line %d failed: %w", part.Line, err), s.Rollback())
		case err != nil && sc.implicit && wrote:
			return nil, s.final(ErrPartialCommit, "partial commit: "+stopped(), err)
		case err != nil:
			return nil, fmt.Errorf("%s: %w", stopped(), err)
		}
		wrote = wrote || st != nil && st.outline.Writes()
	}
	if sc.atomic {
		err = s.Commit()
	}
	return result, err
}
