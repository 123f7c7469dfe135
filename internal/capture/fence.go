package capture

import (
	"context"
	"fmt"

	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// FenceRows is a fence as the branch of one read. It keeps the entries that the read
// brings, within the fence's allowance.
type FenceRows struct {
	fence  Fence
	kept   []string
	left   Allowance
	charge memory.Charge
}

// NewFenceRows charges an account, which may be nil, for the entries.
func NewFenceRows(fence Fence, account *memory.Account) *FenceRows {
	return &FenceRows{fence: fence, left: fence.Allowance(), charge: account.For("the changes that a fence brings")}
}

// SQL implements render.Branch.
func (f *FenceRows) SQL(arg func(value.Value) string) string { return f.fence.SQL(arg) }

// MostRows implements render.Branch.
func (f *FenceRows) MostRows() int { return f.fence.Allowance().Entries }

// Take implements member.Branch.
func (f *FenceRows) Take(entry string) error {
	// An entry's values take several times the room of its text.
	const entryBytes, expansion = 256, 3
	f.left.Entries, f.left.Bytes = f.left.Entries-1, f.left.Bytes-len(entry)
	if f.left.Entries < 0 || f.left.Bytes < 0 {
		return ErrBacklog
	}
	if matters, err := f.fence.Sift(entry); !matters {
		return err
	}
	if err := f.charge.Grow(entryBytes + expansion*len(entry)); err != nil {
		return fmt.Errorf("%w: %s", ErrBacklog, err.Error())
	}
	f.kept = append(f.kept, entry)
	return nil
}

// Entries returns the entries that matter. They are complete once the read's rows have ended.
func (f *FenceRows) Entries() []string { return f.kept }

// Fence is a query that runs as a UNION ALL branch of a read.
type Fence interface {
	// SQL returns a SELECT of one text column, named entry, that is never NULL and usually has no
	// rows. It calls arg for each value, in order of appearance, to get its placeholder. The text
	// does not change as positions advance.
	SQL(arg func(value.Value) string) string
	// Allowance returns how much of the fence's rows the read may take. Past that, the read fails
	// with ErrBacklog.
	Allowance() Allowance
	// Sift reports whether an entry matters. It fails on one that stands for a backlog.
	Sift(entry string) (matters bool, _ error)
	// Confirm completes the entries of a read that has ended. If they show that a table may have
	// been altered before the read, Confirm asks the member, and adds the answer.
	Confirm(ctx context.Context, entries []string) ([]string, error)
	// Deltas decodes the entries into one Delta for each Want. If a focus is given, all the wants
	// must be of one table.
	Deltas(entries []string, focus *Focus) ([]Delta, error)
}

// Focus picks the changed rows that a read needs. Of the other rows, only Columns are decoded.
type Focus struct {
	// Wants reports whether a row is needed. It is given a row in which only Columns are set.
	Columns []int
	Wants   func(row []value.Value) bool
}

// Allowance is how much of the log a fence may bring.
type Allowance struct{ Entries, Bytes int }

// AllowanceAt returns the allowance of a small query at level 0, and eight times more at each
// further level.
func AllowanceAt(level int) Allowance {
	const highest = 3
	entries := 1 << 10 << (3 * min(level, highest))
	return Allowance{Entries: entries, Bytes: entries << 10}
}

// EntryBytes returns the limit on one entry, for members that cannot add up the entries' sizes.
func (a Allowance) EntryBytes() int { return a.Bytes / 16 }
