package accumulator

import (
	"errors"
	"fmt"
	"math"

	"github.com/cockroachdb/apd/v3"

	"github.com/mediator/mediator/internal/exec/storage"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

var (
	errIntOverflow   = errors.New("bigint out of range")
	errFloatOverflow = errors.New("value out of range: overflow")
)

// exactContext adds without rounding, and makes NaN of opposite infinities.
var exactContext = apd.Context{
	MaxExponent: apd.MaxExponent,
	MinExponent: apd.MinExponent,
	Traps:       apd.DefaultTraps &^ apd.InvalidOperation,
}

// newSum returns the accumulator of a sum or an avg.
func newSum(a expr.Aggregate) (Accumulator, error) {
	switch t := a.Args[0].Type; t.Kind {
	case value.Float:
		return &floatSum{call: a}, nil
	case value.Null, value.Bool, value.Int, value.Decimal:
		return &exactSum{call: a}, nil
	default:
		return nil, fmt.Errorf("%s of %s is not supported", a.Name, t)
	}
}

// exactSum adds integers or decimals.
type exactSum struct {
	call   expr.Aggregate
	totals []exactTotal
}

// exactTotal is a sum in two parts: unscaled at scale, and spilled, which takes what an
// int64 cannot hold. One of the two has the largest scale among the values added.
type exactTotal struct {
	unscaled, count int64
	scale           int32
	spilled         *apd.Decimal // or nil
}

func (s *exactSum) Grow(groups int) { s.totals = storage.Extended(s.totals, groups) }

func (s *exactSum) Add(groups []int32, args []*value.Vector) error {
	v := args[0]
	if v.Bigs != nil {
		return s.addBigs(groups, v)
	}
	totals, scale := s.totals, v.Scale
	for i, n := range v.Ints[:len(groups)] {
		t := &totals[groups[i]]
		t.count++
		if sum, ok := addInts(t.unscaled, n); ok && t.scale == scale {
			t.unscaled = sum
		} else if err := t.addScaled(n, scale); err != nil {
			return err
		}
	}
	return nil
}

func (s *exactSum) addBigs(groups []int32, v *value.Vector) error {
	for i, group := range groups {
		t := &s.totals[group]
		t.count++
		if err := t.spill(v.Bigs[i]); err != nil {
			return err
		}
	}
	return nil
}

func addInts(a, b int64) (sum int64, ok bool) {
	sum = a + b
	return sum, (a^sum)&(b^sum) >= 0
}

// addScaled adds a value of any scale, and spills the total if it overflows.
func (t *exactTotal) addScaled(n int64, scale int32) error {
	common := max(t.scale, scale)
	a, aFits := storage.Rescale(t.unscaled, t.scale, common)
	b, bFits := storage.Rescale(n, scale, common)
	if sum, ok := addInts(a, b); ok && aFits && bFits {
		t.unscaled, t.scale = sum, common
		return nil
	}
	full := apd.New(t.unscaled, -t.scale)
	t.unscaled, t.scale = n, scale
	return t.spill(full)
}

func (t *exactTotal) spill(d *apd.Decimal) error {
	if t.spilled == nil {
		t.spilled = new(apd.Decimal)
	}
	if _, err := exactContext.Add(t.spilled, t.spilled, d); err != nil {
		return fmt.Errorf("sum overflows the numeric format: %w", err)
	}
	return nil
}

func (s *exactSum) Merge(into, from int) error {
	t, other := &s.totals[into], s.totals[from]
	t.count += other.count
	if err := t.addScaled(other.unscaled, other.scale); err != nil || other.spilled == nil {
		return err
	}
	return t.spill(other.spilled)
}

func (s *exactSum) Reset(group int) { s.totals[group] = exactTotal{} }

func (s *exactSum) Result(group int) (value.Value, error) {
	t := s.totals[group]
	if t.count == 0 {
		return value.Value{}, nil
	}
	sum := value.OfDecimal(t.unscaled, t.scale)
	if t.spilled != nil {
		t.spilled = new(apd.Decimal).Set(t.spilled)
		if err := t.spill(sum.Decimal()); err != nil {
			return value.Value{}, err
		}
		sum = value.OfBig(t.spilled)
	}
	switch {
	case s.call.Name == "avg":
		return expr.Average(s.call, sum, t.count)
	case s.call.Type.Kind == value.Float:
		f, err := sum.Decimal().Float64()
		return value.OfFloat(f), err
	case s.call.Type.Kind != value.Int:
		return sum, nil
	case sum.Big != nil:
		n, err := sum.Big.Int64()
		if err != nil {
			return value.Value{}, errIntOverflow
		}
		return value.OfInt(n), nil
	}
	return value.OfInt(sum.Int), nil
}

// floatSum adds floats in the order of their rows, at the result's width.
type floatSum struct {
	call   expr.Aggregate
	totals []floatTotal
}

type floatTotal struct {
	sum   float64
	count int64
}

func (s *floatSum) Grow(groups int) { s.totals = storage.Extended(s.totals, groups) }

func (s *floatSum) Add(groups []int32, args []*value.Vector) error {
	narrow := s.call.Type.Size == 4
	for i, f := range args[0].Floats[:len(groups)] {
		if err := s.totals[groups[i]].add(floatTotal{f, 1}, narrow); err != nil {
			return err
		}
	}
	return nil
}

func (t *floatTotal) add(other floatTotal, narrow bool) error {
	sum := t.sum + other.sum
	if narrow {
		sum = float64(float32(t.sum) + float32(other.sum))
	}
	if math.IsInf(sum, 0) && !math.IsInf(t.sum, 0) && !math.IsInf(other.sum, 0) {
		return errFloatOverflow
	}
	t.sum, t.count = sum, t.count+other.count
	return nil
}

func (s *floatSum) Merge(into, from int) error {
	return s.totals[into].add(s.totals[from], s.call.Type.Size == 4)
}

func (s *floatSum) Reset(group int) { s.totals[group] = floatTotal{} }

func (s *floatSum) Result(group int) (value.Value, error) {
	switch t := s.totals[group]; {
	case t.count == 0:
		return value.Value{}, nil
	case s.call.Name == "avg":
		return expr.Average(s.call, value.OfFloat(t.sum), t.count)
	default:
		return value.OfFloat(t.sum), nil
	}
}
