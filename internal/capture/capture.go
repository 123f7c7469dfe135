package capture

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// ErrReset is wrapped by errors which say that the log no longer leads from a
// position to the present: it was pruned or replaced, or a table was
// truncated or altered. What was built on that position must be built again.
var ErrReset = errors.New("captured changes were interrupted")

// Position is a committed state of a member. It is plain text, so that it can
// be stored, and only its Capture reads it.
type Position string

// ErrBacklog is wrapped by errors which say that more has changed since a
// position than its reader would take. A later position will do.
var ErrBacklog = errors.New("too many changes are waiting")

// Change is one captured row change. An insert has no Old, and a delete no New.
type Change struct{ Old, New []value.Value }

// Delta is what happened to one table. Its Changes are in no given order.
type Delta struct {
	// Columns lists the table's columns that the rows have, or is nil for all.
	Columns []int
	Changes []Change
	// Touched is set if any row changed, even in other columns only.
	Touched bool
	// Reset wraps ErrReset when Changes cannot be trusted.
	Reset error
}

// Watch is a table whose capture is installed. Only Checked changes.
type Watch struct {
	// Table is described as it was once the triggers were in place.
	Table *schema.Table
	// Tag names the table in the log.
	Tag string
	// Fingerprint is its catalog state then, which each poll checks.
	Fingerprint string
	// Outline is the part of that state which SQLite's fences check too.
	Outline string
	// Blind is set when polls cannot see a TRUNCATE, for want of a privilege.
	Blind bool
	// Ancestors names the tables whose triggers log what their cascades do to it.
	Ancestors []string
	// Checked is a count of the server's at which a MySQL fence last found it whole.
	Checked atomic.Int64
}

// Want is what a reader needs of a watched table.
type Want struct {
	*Watch
	// Columns lists those to read, in ascending order and with the key, or is nil for all.
	Columns []int
	// Unread is set when only the fingerprint is to be checked.
	Unread bool
	// Most, if not 0, is how many changes are worth reading.
	Most int
}

// Reading asks for the changes since a position.
type Reading struct {
	Since Position
	Wants []Want
	// Memory is charged for the changes, up to Room bytes. A Room of 0 is no bound.
	Memory *memory.Account
	Room   int
	// OnPiece, if set, is called before each statement that a backlog adds.
	OnPiece func()
}

// Polled is the result of a poll.
type Polled struct {
	// Position holds every commit made before the poll, and none made after Taken.
	// It is empty when the log is gone, and every Delta is then a Reset.
	Position Position
	Taken    time.Time
	// Deltas has one for each Want.
	Deltas []Delta
	// Crowded is set while each reading of the log must pass over the rows of a
	// large open transaction.
	Crowded bool
	// Blocking is set where a read can make another program's commit fail.
	Blocking bool
}

// Allowance is how much of the log a fence may bring.
type Allowance struct{ Entries, Bytes int }

// AllowanceAt is that of a small query at level 0, and eight times more at each level.
func AllowanceAt(level int) Allowance {
	const highest = 3
	entries := 1 << 10 << (3 * min(level, highest))
	return Allowance{Entries: entries, Bytes: entries << 10}
}

// EntryBytes is the share of one entry, for members that cannot add up their sizes.
func (a Allowance) EntryBytes() int { return a.Bytes / 16 }

// Lease is one holder's claim on the capture of some tables.
type Lease struct {
	Holder string
	// TTL is how long it lasts, on the member's clock, unless renewed.
	TTL time.Duration
}

// Capture installs and reads one member's change log. It is safe for
// concurrent use, also by many processes.
type Capture interface {
	Log
	Reader
	Leases
	Admin
}

// Log is what a Follower reads.
type Log interface {
	// Poll reads up to the present, and checks the fingerprints. With an empty
	// Since it returns no changes. Its error may be an *Overflow.
	Poll(ctx context.Context, r Reading) (Polled, error)
}

// Reader gives changes to those who ask outside a poll.
type Reader interface {
	// Read returns the changes that until has and Since lacks.
	Read(ctx context.Context, r Reading, until Position) ([]Delta, error)
	// Fence returns the branch that a read adds to its statement in order to
	// learn what happened to some tables between since and its own answer.
	Fence(since Position, wants []Want, a Allowance) Fence
}

// Leases keeps capture in place for as long as someone needs it.
type Leases interface {
	// Check says why a table cannot be captured exactly. It changes nothing.
	Check(ctx context.Context, t *schema.Table) error
	// Install leases capture of the tables, creating or mending whatever is
	// missing or outdated. When it fails it leaves nothing new behind.
	Install(ctx context.Context, l Lease, tables []*schema.Table) ([]*Watch, error)
	// Release ends some holders' leases. A trigger goes with its last lease, and
	// the log with its last trigger.
	Release(ctx context.Context, holders ...string) error
	// Tend renews the leases, expires those of others that have run out, and
	// prunes changes older than retention. The renewal stands whatever else fails.
	Tend(ctx context.Context, leases []Lease, retention time.Duration) error
	// Expire ends the leases that have run out, and removes what no lease needs.
	// Unless there is any such thing, it only reads.
	Expire(ctx context.Context) error
	// Undisturbed reports whether we can write now at little risk of making
	// another program's write fail.
	Undisturbed(ctx context.Context, while time.Duration) bool
	// BlocksDDL reports whether the triggers make the member refuse some
	// changes to their tables, so that they must be released around DDL.
	BlocksDDL() bool
}

// Fence is a query that runs as a UNION ALL branch of a read.
type Fence interface {
	// SQL is a SELECT of one text column, named entry, that is never NULL and
	// usually has no rows. It calls arg for each value, in order of appearance,
	// to get its placeholder. The text does not change as positions advance.
	SQL(arg func(value.Value) string) string
	// Allowance is what the read may take of its rows. Past that, it fails with ErrBacklog.
	Allowance() Allowance
	// Sift reports whether an entry matters. It fails on one that stands for a backlog.
	Sift(entry string) (matters bool, _ error)
	// Confirm returns the entries of a read that has ended. If they show that a
	// table may have been altered before it, Confirm asks, and adds the answer.
	Confirm(ctx context.Context, entries []string) ([]string, error)
	// Deltas decodes the entries: one Delta for each Want. A focus, if given,
	// needs all of them to be of one table.
	Deltas(entries []string, focus *Focus) ([]Delta, error)
}

// Focus picks the images that a read cares for. The others are hardly decoded.
type Focus struct {
	// Wants is shown a row in which only Columns are set.
	Columns []int
	Wants   func(row []value.Value) bool
}

// PlaceOf finds a table's column in a row that has the given ones, or all if that is nil.
func PlaceOf(columns []int, column int) int {
	if columns == nil {
		return column
	}
	return slices.Index(columns, column)
}

func (c Change) Bytes() int {
	const changeSize = 48
	return changeSize + value.RowBytes(c.Old) + value.RowBytes(c.New)
}

var ErrLeftOver = errors.New("its leases have ended, and the next process to connect removes the rest")

// MaxHolder is the longest holder's name that every kind of member stores.
const MaxHolder = 200
