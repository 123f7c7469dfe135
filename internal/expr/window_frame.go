package expr

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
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

// WindowFrame is the rows of its partition that a call reads for one row.
type WindowFrame struct {
	Unit       FrameUnit
	Start, End FrameBound
}

// FrameBound is one end of a frame. Preceding and Following have a constant
// Offset: an Int, or for FrameRange what CompareShifted takes.
type FrameBound struct {
	Side   FrameSide
	Offset *Expr
}

var frameUnits = map[string]FrameUnit{"range": FrameRange, "rows": FrameRows, "groups": FrameGroups}

func (b Builder) windowFrame(spec WindowSpec) (WindowFrame, error) {
	if spec.Frame == nil {
		return WindowFrame{Start: FrameBound{Side: UnboundedPreceding}}, nil
	}
	unit := frameUnits[spec.Frame.Unit]
	start, startErr := b.frameBound(unit, spec.Frame.Start, spec.Start, spec.Order)
	end, endErr := b.frameBound(unit, spec.Frame.End, spec.End, spec.Order)
	err := cmp.Or(startErr, endErr)
	switch {
	case err != nil:
	case start.Side == UnboundedFollowing:
		err = errors.New("a frame cannot start at UNBOUNDED FOLLOWING")
	case end.Side == UnboundedPreceding:
		err = errors.New("a frame cannot end at UNBOUNDED PRECEDING")
	case start.Side > end.Side:
		err = errors.New("a frame cannot end before it starts")
	case unit == FrameGroups && len(spec.Order) == 0:
		err = errors.New("a GROUPS frame requires an ORDER BY")
	}
	return WindowFrame{Unit: unit, Start: start, End: end}, err
}

func (b Builder) frameBound(unit FrameUnit, written syntax.Bound, offset *Expr, order []SortKey) (bound FrameBound, err error) {
	bound.Side = map[string]FrameSide{"preceding": Preceding, "following": Following}[written.Side]
	switch {
	case offset == nil:
		bound.Side *= UnboundedFollowing
	case !offset.IsConstant():
		err = fmt.Errorf("the offset of a %s frame must be a constant", [...]string{"RANGE", "ROWS", "GROUPS"}[unit])
	case unit != FrameRange:
		bound.Offset, err = b.Count(offset)
	case len(order) != 1:
		err = errors.New("RANGE with an offset requires exactly one ORDER BY column")
	default:
		bound.Offset, err = b.rangeOffset(order[0].Expr.Type, offset)
	}
	return bound, err
}

// rangeOffset converts the offset of a RANGE frame whose rows are ordered by a key.
func (b Builder) rangeOffset(key value.Type, offset *Expr) (*Expr, error) {
	if b.mysql() {
		offset = mysqlTyped(offset)
	}
	switch k, open := offset.Type.Kind, isOpen(offset); {
	case key.Kind.IsCalendar() || key.Kind == value.Time || key.Kind == value.Interval:
		if open || k == value.Interval {
			return coerce(offset, intervalType)
		}
	case !kernel.IsNumber(key.Kind):
		return nil, fmt.Errorf("RANGE with an offset is not supported when ordering by type %s", key)
	case open || kernel.IsNumber(k) && numberRanks[k] <= numberRanks[key.Kind]:
		return coerce(offset, bare(value.Type{Kind: key.Kind}))
	}
	return nil, fmt.Errorf("RANGE with an offset of type %s is not supported when ordering by type %s", offset.Type, key)
}

// Distance computes b's Offset, or NULL if it has none. The rows are ordered by
// a key of the given Kind, where the offset measures that.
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
