package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/readonly"
	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dialects"
	"github.com/mediator/mediator/internal/syntax"
)

// The errors after which work must not run again. Package driver describes them.
var (
	ErrPartialCommit = txn.ErrPartialCommit
	ErrInDoubt       = txn.ErrInDoubt
)

var errUncounted = errors.New("ROW_COUNT() and FOUND_ROWS() are not supported after a statement that the mediator has planned, " +
	"since no member has its count: use Result.RowsAffected, or count(*)")

func errUnsupported(statement string) error {
	return fmt.Errorf("%s is not supported, since it would reach only one member's part of a transaction", statement)
}

// present gives err the form that a driver of the application's dialect would give it.
func (e *Engine) present(err error) error {
	if err == nil || txn.IsFinal(err) {
		return err
	}
	if e.capture.ReadOnly {
		err = readonly.Explain(err)
	}
	return dialects.Present(e.dialect, withCode(err))
}

// withCode gives an error that the mediator has found the code that a server would give it.
func withCode(err error) error {
	if err == nil || member.FaultOf(err) != 0 {
		return err
	}
	if errors.Is(err, catalog.ErrUnknown) || errors.Is(err, member.ErrNoTable) {
		return member.UnknownTable.Mark(err)
	}
	if _, ok := errors.AsType[*kernel.LabelError](err); ok {
		return member.BadText.Mark(err)
	}
	if e, ok := errors.AsType[*syntax.Error](err); ok && (strings.HasPrefix(e.Msg, "syntax error") || strings.HasPrefix(e.Msg, "unterminated")) {
		return member.BadSyntax.Mark(err)
	}
	return err
}

// failed returns the error to report for the statement. It tells of a timeout, and of a
// write that may have committed.
func (x *execution) failed(err error) error {
	timeout := x.clock.explain(err)
	if x.inDoubt(err) {
		err = txn.InDoubt(&x.engine.catalog.Members, x.mayCommit, err)
	}
	switch {
	case timeout == nil:
		return err
	case x.mayCommit != nil && errors.Is(err, ErrInDoubt):
		return txn.TimedOutInDoubt(x.mayCommit, timeout, x.engine.present(timeout))
	}
	return timeout
}

// inDoubt reports whether a statement that commits by itself may have done so in spite of err.
func (x *execution) inDoubt(err error) bool {
	m := x.mayCommit
	if m == nil || !txn.Unanswered(m, err) || x.engine.catalog.SourceOf(err) != m {
		return false
	}
	// A cancelled query is given the benefit of the doubt, since few of its functions write.
	return !txn.Interrupted(err) || x.sent.Writes()
}
