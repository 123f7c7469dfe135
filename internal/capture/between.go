package capture

import (
	"context"
	"fmt"

	"github.com/mediator/mediator/internal/member"
)

// SchemaVersioner is a Reader whose fingerprints can return to an earlier value, so that they do
// not show all DDL between two positions.
type SchemaVersioner interface {
	// SameSchema reports whether there was no DDL at all between two positions.
	SameSchema(from, to Position) bool
}

// Between returns, for each want, changes that lead from r.Since to another position. That position
// may be the earlier of the two.
func Between(ctx context.Context, m *member.Member, log Reader, r Reading, to Position) ([]Delta, error) {
	from := r.Since
	if f, ok := log.(SchemaVersioner); ok && !f.SameSchema(from, to) {
		return nil, m.Wrap(fmt.Errorf("%w: its schema has changed", ErrReset))
	}
	deltas, err := log.Read(ctx, r, to)
	if err != nil {
		return nil, err
	}
	r.Since = to
	undone, err := log.Read(ctx, r, from)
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
