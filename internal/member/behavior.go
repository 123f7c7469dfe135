package member

import "github.com/mediator/mediator/internal/syntax"

// Behavior is how members' connections, statements and transactions differ. The zero
// value of each field is the usual case.
type Behavior struct {
	// FailureAborts is set when a failed statement aborts its transaction.
	FailureAborts bool
	// ImplicitCommits is set when DDL, and some other statements, commit the open transaction.
	ImplicitCommits bool
	// IgnoresReadOnly is set when a read-only transaction can write.
	IgnoresReadOnly bool
	// NeedsPing is set when the driver sends a statement on an idle connection without checking
	// whether the server has closed it.
	NeedsPing bool
	// InProcess is set when the database is a library and not a server. It then has no
	// network, no stored functions and one writer at a time.
	InProcess bool
	// TakesForeignWrites is set when the member runs writes and DDL in either application dialect.
	TakesForeignWrites bool
	// SlowFences is set when capture's fence takes several round trips to look for DDL.
	SlowFences bool

	// NoQuestions is set when we may not send a statement just to learn or check something. The
	// member's results are then trusted as they come.
	NoQuestions bool
	// NoOwnTransactions is set when we may not begin transactions or savepoints of our own. The
	// member gets only the application's, at the same moments and under the same names.
	NoOwnTransactions bool
	// Serial is set when the member needs one statement at a time, in a fixed order, unprepared and
	// read to its end.
	Serial bool
	// VerbatimErrors is set when the member's errors must reach the application unchanged. They
	// then never mean a lost connection.
	VerbatimErrors bool
	// KeepsConnections is set when the database ends with its last connection, so that none may be
	// closed before the member is.
	KeepsConnections bool
}

// Understands reports whether a statement in dialect d can be passed to m. A member
// that takes foreign writes still computes in its own way, so it gets no foreign
// statement that computes an answer.
func (m *Member) Understands(d syntax.Dialect, computes bool) bool {
	return m.Syntax == d || m.Behavior.TakesForeignWrites && !computes
}
