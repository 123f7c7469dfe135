package owntables

import (
	"context"

	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/value"
)

// Given holds rows that a statement has computed itself, by the reads that they answer.
// A nil batch has no rows.
type Given map[*plan.OwnRead]*value.Batch

type givenKey struct{}

// WithGiven returns a context under which a Source answers the given reads with their rows.
func WithGiven(ctx context.Context, given Given) context.Context {
	return context.WithValue(ctx, givenKey{}, given)
}

func givenRows(ctx context.Context, read *plan.OwnRead) (_ *value.Batch, found bool) {
	given, _ := ctx.Value(givenKey{}).(Given)
	rows, found := given[read]
	return rows, found
}
