package accumulator

import (
	"fmt"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// Accumulator holds one aggregate's state for every group.
type Accumulator interface {
	// Grow makes room for so many groups.
	Grow(groups int)
	// Add takes in the rows of args, each for its group. The aggregate's StrictArgs hold
	// no NULL.
	Add(groups []int32, args []*value.Vector) error
	// Merge adds the rows of the group from after those of the group into. from stays as
	// it is.
	Merge(into, from int) error
	// Reset empties a group.
	Reset(group int)
	// Result returns a group's value, and leaves the group as it is.
	Result(group int) (value.Value, error)
}

// New returns the Accumulator for a, with no groups. One that makes lists charges their
// text to charge.
func New(a expr.Aggregate, env *expr.Env, charge *memory.Charge) (Accumulator, error) {
	if a.Counts() {
		return &counter{}, nil
	}
	if len(a.Args) == 0 {
		return nil, fmt.Errorf("aggregate %s needs an argument", a.Name)
	}
	switch {
	case a.Folds():
		return &folded{call: a}, nil
	case a.IsRegression():
		return &regression{call: a}, nil
	case a.IsOrderedSet():
		return &orderedSet{call: a, env: env, charge: charge}, nil
	case a.Name == "array_agg" && a.Args[0].Type.Is(value.ArrayForm):
		return &stacking{listing: newListing(a, env, charge)}, nil
	case a.IsList():
		return newListing(a, env, charge), nil
	}
	switch a.Name {
	case "sum", "avg":
		return newSum(a)
	case "min", "bool_and":
		return &minMax{sign: -1}, nil
	case "max", "bool_or":
		return &minMax{sign: 1}, nil
	case "first":
		return &firstValue{}, nil
	}
	return nil, fmt.Errorf("aggregate %s is not supported", a.Name)
}

// GroupBytes estimates the memory that a takes for each group, apart from text.
func GroupBytes(a Accumulator) int {
	switch a.(type) {
	case *counter:
		return 8
	case *minMax, *folded, *stacking:
		return 128
	case *regression, *listing:
		return 48
	}
	return 40
}
