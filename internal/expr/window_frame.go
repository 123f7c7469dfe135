package expr

import (
	"errors"
	"fmt"
	"math"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// FrameUnit is what a frame's offsets measure.
type FrameUnit uint8

// The units.
const (
	FrameRange FrameUnit = iota
	FrameRows
	FrameGroups
)

// FrameSide is where a bound lies. Sides are in the order of the rows.
type FrameSide int8

// The sides. Preceding and Following are the signs of their offsets.
const (
	UnboundedPreceding FrameSide = iota - 2
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// FrameExclusion says which rows around the current one a frame leaves out.
type FrameExclusion uint8

// The exclusions. A row's group is the rows that tie with it, and itself.
const (
	ExcludeNoOthers FrameExclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// WindowFrame is the rows of its partition that a call reads for one row.
type WindowFrame struct {
	Unit       FrameUnit
	Start, End FrameBound
	Exclude    FrameExclusion
}

// FrameBound is one end of a frame. Preceding and Following have a constant Offset. It is
// an Int, except in a FrameRange, where it is a distance that Env.CompareShifted takes.
type FrameBound struct {
	Side   FrameSide
	Offset *Expr
}

// Distance computes b's Offset, or NULL if it has none. key is the Kind of the key that
// orders the rows. It matters only where the offset is measured in that key.
func (b FrameBound) Distance(env *Env, key value.Kind) (value.Value, error) {
	if b.Offset == nil {
		return value.Value{}, nil
	}
	v, err := b.Offset.Constant(env)
	switch {
	case err != nil:
		return v, err
	case v.IsNull():
		return v, errors.New("a frame's offset must not be null")
	case v.Kind == value.Interval && key == value.Time:
		v.Span = value.Span{Micros: v.Span.Micros}
	}
	if value.Compare(v, value.Value{Kind: v.Kind}) < 0 || kernel.IsNaN(v) || math.IsNaN(v.Float) {
		return v, fmt.Errorf("a frame's offset must not be negative or NaN, and is %s", v)
	}
	return v, nil
}
