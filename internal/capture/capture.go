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

// ErrBacklog is wrapped by errors which say that more has changed since a position than its reader
// would take. Reading from a later position can still succeed.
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

// Watch is a table whose capture is installed. It is immutable, except for Checked.
type Watch struct {
	// Table is described as it was once the triggers were in place.
	Table *schema.Table
	// Tag names the table in the log.
	Tag string
	// Fingerprint is the table's state in the catalog at that time. Each poll checks it.
	Fingerprint string
	// Outline is the part of that state which SQLite's fences check too.
	Outline string
	// Blind is set when polls lack the privilege to notice a TRUNCATE.
	Blind bool
	// Ancestors names the tables whose triggers log what their cascades do to it.
	Ancestors []string
	// Checked is MySQL's count of opened table definitions at the time when the fingerprint was
	// last found to hold.
	Checked atomic.Int64
}

// Want is what a reader needs of a watched table.
type Want struct {
	*Watch
	// Columns lists the columns to read, in ascending order and including the key. It is nil for
	// all.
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
	// Crowded is set while each reading of the log must skip the rows of a large open transaction.
	Crowded bool
	// Blocking is set where a read can make another program's commit fail.
	Blocking bool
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

// Reader reads changes outside a poll.
type Reader interface {
	// Read returns the changes that are part of until and not of r.Since.
	Read(ctx context.Context, r Reading, until Position) ([]Delta, error)
	// Fence returns a branch for a read to add to its statement. The branch tells what happened to
	// some tables between since and the state that the read sees.
	Fence(since Position, wants []Want, a Allowance) Fence
}

// PlaceOf returns the position of a table's column in a row that has the given columns, or all of
// them if columns is nil.
func PlaceOf(columns []int, column int) int {
	if columns == nil {
		return column
	}
	return slices.Index(columns, column)
}

// Bytes estimates the memory that the change takes.
func (c Change) Bytes() int {
	const changeSize = 48
	return changeSize + value.RowBytes(c.Old) + value.RowBytes(c.New)
}
