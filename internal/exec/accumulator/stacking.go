package accumulator

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/exec/storage"
	"github.com/mediator/mediator/internal/value"
)

var (
	errNullArray    = errors.New("cannot accumulate null arrays")
	errEmptyArray   = errors.New("cannot accumulate empty arrays")
	errUnlikeArrays = errors.New("cannot accumulate arrays of different dimensionality")
	errTooDeep      = fmt.Errorf("number of array dimensions exceeds the maximum allowed (%d)", value.MaxDimensions)
)

// stacking computes array_agg of arrays, whose result has one more dimension than they.
type stacking struct {
	*listing
	shapes []shape
}

// shape is the dimensions that all arrays of a group have, or else why they cannot be
// stacked. A row of a window may be in no frame, so only Result fails.
type shape struct {
	dimensions []value.Dimension
	failure    error
}

func (s *shape) join(other shape) {
	switch {
	case s.failure != nil, other.dimensions == nil && other.failure == nil:
	case s.dimensions == nil, other.failure != nil && !errors.Is(other.failure, errEmptyArray):
		*s = other
	case !slices.Equal(s.dimensions, other.dimensions):
		s.failure = errUnlikeArrays
	}
}

func shapeOf(v value.Value) shape {
	if v.IsNull() {
		return shape{failure: errNullArray}
	}
	a, err := value.ParseArray(v.Str)
	switch {
	case err != nil:
	case len(a.Dimensions) == 0:
		err = errEmptyArray
	case len(a.Dimensions) == value.MaxDimensions:
		err = errTooDeep
	}
	return shape{a.Dimensions, err}
}

func (s *stacking) Grow(groups int) {
	s.listing.Grow(groups)
	s.shapes = storage.Extended(s.shapes, groups)
}

func (s *stacking) Add(groups []int32, args []*value.Vector) error {
	for i, group := range groups {
		s.shapes[group].join(shapeOf(args[0].Get(i)))
	}
	return s.listing.Add(groups, args)
}

func (s *stacking) Merge(into, from int) error {
	s.shapes[into].join(s.shapes[from])
	return s.listing.Merge(into, from)
}

func (s *stacking) Reset(group int) {
	s.listing.Reset(group)
	s.shapes[group] = shape{}
}

func (s *stacking) Result(group int) (value.Value, error) {
	inner := s.shapes[group]
	if inner.failure != nil {
		return value.Value{}, inner.failure
	}
	v, err := s.listing.Result(group)
	if slices.ContainsFunc(inner.dimensions, func(d value.Dimension) bool { return d.Lower != 1 }) {
		outer := []value.Dimension{{Lower: 1, Length: s.groups[group].items}}
		v.Str = value.Array{Dimensions: append(outer, inner.dimensions...)}.Bounds() + "=" + v.Str
	}
	return v, err
}
