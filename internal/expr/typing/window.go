package typing

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// Window checks a call with OVER.
func (b Builder) Window(spec WindowSpec) (c expr.WindowCall, err error) {
	switch {
	case !expr.IsWindowFunction(spec.Name) && !expr.IsAggregate(spec.Name):
		err = fmt.Errorf("%s is neither a window function nor an aggregate, so it takes no OVER", spec.Name)
	case spec.Distinct:
		err = errors.New("DISTINCT is not supported in a call with OVER")
	case expr.IsAggregate(spec.Name):
		c.Aggregate, err = b.Aggregate(spec.Name, spec.Args, false)
	case spec.Filter != nil:
		err = fmt.Errorf("%s is not an aggregate, so it takes no FILTER", spec.Name)
	case b.mysql() && len(spec.Args) > 0 && spec.Args[0].Type.Quirks.Has(value.OwnText):
		err = fmt.Errorf("%s of a BIT or ZEROFILL column is not supported; add 0 to it", spec.Name)
	default:
		c.Name = spec.Name
		c.Args, c.Type, err = b.windowFunction(spec.Name, spec.Args)
	}
	if err == nil && spec.Filter != nil {
		c.Filter, err = b.Condition(spec.Filter)
	}
	if err == nil {
		c.Frame, err = b.windowFrame(spec)
	}
	return c, err
}

// windowFunction gives a window function's arguments and the type of its result.
func (b Builder) windowFunction(name string, args []*expr.Expr) ([]*expr.Expr, value.Type, error) {
	if fewest, most := expr.WindowArity(name); len(args) < fewest || len(args) > most {
		return nil, value.Type{}, noFunction(name, args)
	}
	switch name {
	case "row_number", "rank", "dense_rank":
		return nil, value.Int8Type, nil
	case "percent_rank", "cume_dist":
		t := floatType
		if b.mysql() {
			t.Scale = mysqlShareDecimals
		}
		return nil, t, nil
	case "ntile":
		buckets, err := b.windowCount(name, args, 0)
		return []*expr.Expr{buckets}, value.Int4Type, err
	}
	e, err := b.Settle(args[0])
	if err != nil {
		return nil, value.Type{}, err
	}
	if name == "first_value" || name == "last_value" {
		return []*expr.Expr{e}, e.Type, nil
	}
	count, err := b.windowCount(name, args, 1)
	if err == nil && b.mysql() && name != "nth_value" {
		// MariaDB takes a NULL offset as zero.
		count, err = b.Call("coalesce", []*expr.Expr{count, intConst(0)})
	}
	switch {
	case err != nil || name == "nth_value":
		return []*expr.Expr{e, count}, e.Type, err
	case len(args) < 3:
		return []*expr.Expr{e, count, expr.NullOf(e.Type)}, e.Type, nil
	}
	both, t, err := b.Unify(name, []*expr.Expr{args[0], args[2]})
	if err != nil {
		return nil, t, err
	}
	return []*expr.Expr{both[0], count, both[1]}, t, nil
}

// windowCount is the argument at i as an Int, or 1 if there is none.
func (b Builder) windowCount(name string, args []*expr.Expr, i int) (*expr.Expr, error) {
	switch {
	case i >= len(args):
		return intConst(1), nil
	case !isOpen(args[i]) && !isInteger(args[i]):
		return nil, noFunction(name, args)
	}
	return b.Count(args[i])
}

func (b Builder) windowFrame(spec WindowSpec) (expr.WindowFrame, error) {
	if spec.Frame == nil {
		return expr.WindowFrame{Start: expr.FrameBound{Side: expr.UnboundedPreceding}}, nil
	}
	unit := frameUnits[spec.Frame.Unit]
	start, startErr := b.frameBound(unit, spec.Frame.Start, spec.Start, spec.Order)
	end, endErr := b.frameBound(unit, spec.Frame.End, spec.End, spec.Order)
	err := cmp.Or(startErr, endErr)
	switch {
	case err != nil:
	case start.Side == expr.UnboundedFollowing:
		err = errors.New("a frame cannot start at UNBOUNDED FOLLOWING")
	case end.Side == expr.UnboundedPreceding:
		err = errors.New("a frame cannot end at UNBOUNDED PRECEDING")
	case start.Side > end.Side:
		err = errors.New("a frame cannot end before it starts")
	case unit == expr.FrameGroups && len(spec.Order) == 0:
		err = errors.New("a GROUPS frame requires an ORDER BY")
	}
	return expr.WindowFrame{Unit: unit, Start: start, End: end, Exclude: frameExclusions[spec.Frame.Exclude]}, err
}

func (b Builder) frameBound(unit expr.FrameUnit, written syntax.Bound, offset *expr.Expr, order []expr.SortKey) (bound expr.FrameBound, err error) {
	bound.Side = frameSides[written.Side]
	switch {
	case offset == nil:
		bound.Side = unboundedSides[written.Side]
	case !offset.IsConstant():
		err = fmt.Errorf("the offset of a %s frame must be a constant", [...]string{"RANGE", "ROWS", "GROUPS"}[unit])
	case unit != expr.FrameRange:
		bound.Offset, err = b.Count(offset)
	case len(order) != 1:
		err = errors.New("RANGE with an offset requires exactly one ORDER BY column")
	default:
		bound.Offset, err = b.rangeOffset(order[0].Expr.Type, offset)
	}
	return bound, err
}

// rangeOffset converts the offset of a RANGE frame whose rows are ordered by a key.
func (b Builder) rangeOffset(key value.Type, offset *expr.Expr) (*expr.Expr, error) {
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
		return coerce(offset, expr.BareType(value.Type{Kind: key.Kind}))
	}
	return nil, fmt.Errorf("RANGE with an offset of type %s is not supported when ordering by type %s", offset.Type, key)
}

// mysqlShareDecimals is how many decimals MariaDB gives percent_rank and cume_dist.
const mysqlShareDecimals = 10

var frameUnits = map[string]expr.FrameUnit{"range": expr.FrameRange, "rows": expr.FrameRows, "groups": expr.FrameGroups}

var frameExclusions = map[string]expr.FrameExclusion{
	"current row": expr.ExcludeCurrentRow, "group": expr.ExcludeGroup, "ties": expr.ExcludeTies,
}

// The side of a bound with an offset, and without one. The current row is in neither
// table, since it is the zero FrameSide.
var (
	frameSides     = map[string]expr.FrameSide{"preceding": expr.Preceding, "following": expr.Following}
	unboundedSides = map[string]expr.FrameSide{"preceding": expr.UnboundedPreceding, "following": expr.UnboundedFollowing}
)

// WindowSpec is a call with OVER whose expressions are bound, but whose types are not yet
// checked.
type WindowSpec struct {
	Name     string
	Args     []*expr.Expr
	Distinct bool
	Filter   *expr.Expr
	// Order is the window's ORDER BY, after Builder.Ordered.
	Order []expr.SortKey
	// Frame is nil for the default. Start and End are its offsets, if it has any.
	Frame      *syntax.Frame
	Start, End *expr.Expr
}
