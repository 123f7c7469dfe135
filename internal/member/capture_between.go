package member

import (
	"context"
	"fmt"
)

// Forgetful is a Capture whose fingerprints can come back to what they were.
type Forgetful interface {
	// SameSchema reports whether there was no DDL at all between two positions.
	SameSchema(from, to Position) bool
}

// Between returns, for each want, changes that add up to what happened from
// r.Since to another position, which may be the earlier one.
func (m *Member) Between(ctx context.Context, r Reading, to Position) ([]Delta, error) {
	from := r.Since
	if f, ok := m.Capture().(Forgetful); ok && !f.SameSchema(from, to) {
		return nil, m.Wrap(fmt.Errorf("%w: its schema has changed", ErrReset))
	}
	deltas, err := m.Capture().Read(ctx, r, to)
	if err != nil {
		return nil, err
	}
	r.Since = to
	undone, err := m.Capture().Read(ctx, r, from)
	if err != nil {
		return nil, err
	}
	for w := range deltas {
		for _, c := range undone[w].Changes {
			deltas[w].Changes = append(deltas[w].Changes, Change{Old: c.New, New: c.Old})
		}
	}
	return deltas, ResetOf(append(undone, deltas...))
}

// ResetOf returns the first Reset among deltas, or nil.
func ResetOf(deltas []Delta) error {
	for _, d := range deltas {
		if d.Reset != nil {
			return d.Reset
		}
	}
	return nil
}
