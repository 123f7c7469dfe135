package capture

import (
	"context"
	"errors"
	"time"

	"github.com/mediator/mediator/internal/schema"
)

// Lease is one holder's claim on the capture of some tables.
type Lease struct {
	Holder string
	// TTL is how long the lease lasts, on the member's clock, unless it is renewed.
	TTL time.Duration
}

// MaxHolder is the longest holder's name that every kind of member stores.
const MaxHolder = 200

// Leases keeps capture in place for as long as someone needs it.
type Leases interface {
	// Check says why a table cannot be captured exactly. It changes nothing.
	Check(ctx context.Context, t *schema.Table) error
	// Install leases capture of the tables, creating or mending whatever is
	// missing or outdated. When it fails it leaves nothing new behind.
	Install(ctx context.Context, l Lease, tables []*schema.Table) ([]*Watch, error)
	// Release ends some holders' leases. A trigger is dropped with its last lease, and the log with
	// its last trigger.
	Release(ctx context.Context, holders ...string) error
	// Tend renews the leases, ends other holders' leases that have run out, and prunes changes
	// older than retention. The renewal stands even if the rest fails.
	Tend(ctx context.Context, leases []Lease, retention time.Duration) error
	// Expire ends the leases that have run out, and removes what no lease needs. If there is
	// nothing to do, it only reads.
	Expire(ctx context.Context) error
	// Undisturbed reports whether we can write now with little risk of making another program's
	// write fail. Where that is a risk, nobody must have written for the given time.
	Undisturbed(ctx context.Context, while time.Duration) bool
	// BlocksDDL reports whether the triggers make the member refuse some
	// changes to their tables, so that they must be released around DDL.
	BlocksDDL() bool
}

// ErrLeftOver is wrapped by the error of a Release that ended the leases, but ran out of time
// before it had removed the triggers.
var ErrLeftOver = errors.New("its leases have ended, and the next process to connect removes the rest")
