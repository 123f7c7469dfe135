package member

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
)

// Behavior is how members' connections, statements and transactions differ. The zero
// value of each field is the usual case.
type Behavior struct {
	// FailureAborts is set when a failed statement aborts its transaction.
	FailureAborts bool
	// CommitsItself is set when DDL, and some other statements, commit.
	CommitsItself bool
	// IgnoresReadOnly is set when a read-only transaction can write.
	IgnoresReadOnly bool
	// Unchecked is set when the driver sends a statement on an idle connection
	// without looking whether the server has closed it.
	Unchecked bool
	// InProcess is set when the database is a library and not a server. It then has no
	// network, no stored functions and one writer at a time.
	InProcess bool
	// TakesForeignWrites is set when it runs the writes and DDL of either application dialect.
	TakesForeignWrites bool
	// SlowFences is set when a fence looks for DDL at the cost of several round trips.
	SlowFences bool

	// NoQuestions is set when we may send no statement only to learn or check something.
	// What it answers is believed.
	NoQuestions bool
	// NoOwnTransactions is set when it gets only the application's transactions and
	// savepoints, at the application's time and under its names.
	NoOwnTransactions bool
	// Serial is set when it needs one statement at a time, in a fixed order, unprepared
	// and read to its end.
	Serial bool
	// VerbatimErrors is set when its errors must reach the application as they are, and
	// never mean a lost connection.
	VerbatimErrors bool
	// KeepsConnections is set when it ends with its last connection, so that none may
	// be closed before the member is.
	KeepsConnections bool
}

// StandIn is a Server that only stands in for a database.
type StandIn interface {
	// DeclareTable adds a table, which is given as its name and its columns in parentheses.
	DeclareTable(text string) error
	// Refuse says that it cannot do some work.
	Refuse(work string) error
}

// Declare gives a StandIn a table. It must come before any other use of the member.
func (m *Member) Declare(text string) error {
	err := errors.New("only a sqlmock member takes columns; any other is asked for its own")
	if s, ok := m.Server.(StandIn); ok {
		if err = s.DeclareTable(text); err == nil {
			return nil
		}
	}
	name, _, _ := strings.Cut(text, "(")
	return m.Wrap(fmt.Errorf("the declaration of table %s: %w", strings.TrimSpace(name), err))
}

// RequireDatabase fails on a StandIn, for work that needs a real database.
func (m *Member) RequireDatabase(work string) error {
	if s, ok := m.Server.(StandIn); ok {
		return m.Wrap(s.Refuse(work))
	}
	return nil
}

// Understands reports whether a statement in dialect d can be passed to m. A member
// that takes foreign writes still computes in its own way, so it gets no foreign
// statement that computes an answer.
func (m *Member) Understands(d syntax.Dialect, computes bool) bool {
	return m.Syntax == d || m.Behavior.TakesForeignWrites && !computes
}
