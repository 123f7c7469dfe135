package trigger

import (
	"context"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// Installer is the part of capture's upkeep that differs between kinds of member. Methods with a
// Querier run inside Exclusive when capture is being changed. Those that only read may also run
// outside it. The interfaces below are optional additions.
type Installer interface {
	// Exclusive runs step under the member's capture lock, on one connection
	// that waits for the application's locks no longer than c allows.
	Exclusive(ctx context.Context, c *Contention, step func(member.Querier) error) error
	// Busy reports whether an error came from meeting a lock.
	Busy(err error) bool
	// Advise adds the remedy to an error about privileges or settings.
	Advise(err error) error
	// Refusal says why a table cannot be captured. It returns "" if the table can.
	Refusal(ctx context.Context, q member.Querier, t *schema.Table) (string, error)
	// Examine checks the account and the server's settings, outside Exclusive.
	Examine(ctx context.Context, q member.Querier) ([]member.Finding, error)

	// Objects names the ledger's tables that exist, without their prefix.
	Objects(ctx context.Context, q member.Querier) ([]string, error)
	// Usable reports whether a complete set of tables can still be used.
	Usable(ctx context.Context, q member.Querier) (bool, error)
	// Create makes an empty log under a new identity, keeping any leases.
	Create(ctx context.Context, q member.Querier, identity string) error
	// Remove drops all that Create makes.
	Remove(ctx context.Context, q member.Querier) error

	// Definition returns the SQL that creates a table's triggers.
	Definition(ctx context.Context, q member.Querier, t *schema.Table, tag string) ([]string, error)
	// Attach runs a Definition.
	Attach(ctx context.Context, q member.Querier, t *schema.Table, definition []string) error
	// Triggers lists capture's triggers, in a stable order.
	Triggers(ctx context.Context, q member.Querier) ([]Trigger, error)
	// Watch takes the fingerprint of a table. It uses only t's name.
	Watch(ctx context.Context, q member.Querier, t *schema.Table, identity, tag string) (*capture.Watch, error)

	// Head returns a text that stands for the present end of the log.
	Head(ctx context.Context, q member.Querier) (string, error)
	// Prune deletes at most so many rows of the log up to an earlier Head, and
	// reports whether more may be left.
	Prune(ctx context.Context, q member.Querier, head string, rows int) (more bool, err error)
}

// Fitter is an Installer with objects or grants that depend on which tables have triggers.
type Fitter interface {
	// Fit brings them up to date. To that end it may delete up to so many rows of the log, which
	// may be none. It reports whether it needs another call.
	Fit(ctx context.Context, q member.Querier, rows int) (more bool, err error)
}

// Waker is an Installer whose member can wake followers.
type Waker interface {
	// Notifying returns the SQL that creates a Trigger that Notifies.
	Notifying(ctx context.Context, q member.Querier, t *schema.Table, tag string) ([]string, error)
}

// Locker is an Installer whose member can lock a table ahead of its DDL.
type Locker interface {
	// Lock takes the lock that is needed to create a trigger or, with drop, to drop one.
	Lock(ctx context.Context, q member.Querier, t schema.TableName, drop bool) error
}

// Preparer is an Installer whose log must be widened to hold a table's rows.
type Preparer interface {
	// Prepare returns the SQL for that. The log then holds any narrower table too.
	Prepare(ctx context.Context, q member.Querier, t *schema.Table) ([]string, error)
}

// Scripter is an Installer whose client needs more than semicolons between statements.
type Scripter interface {
	// Script joins statements into a script for that client.
	Script(statements []string) string
}

// Reviser is an Installer that leaves an earlier release's triggers in use. Programs of two
// releases would otherwise replace each other's triggers without end.
type Reviser interface {
	// Former describes t so that Definition gives the earlier triggers. It returns nil if those are
	// the same as the present ones.
	Former(t *schema.Table) *schema.Table
}

// Mover is an Installer whose migration has made an earlier format's triggers as good as new ones.
type Mover interface {
	// Moved returns the Definition by which such triggers of t were made. It returns nil if the
	// migration has not covered the triggers with this tag.
	Moved(ctx context.Context, q member.Querier, t *schema.Table, tag string) ([]string, error)
}

// Trigger is one of capture's triggers, as the catalog shows it.
type Trigger struct {
	Tag, Schema, Table string
	// State changes whenever the trigger may have missed a write.
	State string
	// Drop is the statement that removes it.
	Drop string
	// Notifies marks a trigger that only wakes followers.
	Notifies bool
	// Ancestral marks a trigger that logs the cascades from its own table to the captured one.
	Ancestral bool
}
