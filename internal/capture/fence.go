package capture

import (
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

// Entries are complete once the read's rows have ended.
func (f *FenceRows) Entries() []string { return f.kept }
