package nested

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// Side says where an Edge lies in relation to its value.
type Side int8

// The sides.
const (
	Below Side = -1
	Above Side = 1
)

// Edge is a place between values: just below one, or just above it. With a NULL it is below
// or above all values. So lower and upper bounds, inclusive or not, compare by one rule.
type Edge struct {
	Value value.Value
	Side  Side
}

// beyond is the Side of an edge that has no value, and 0 for any other.
func (e Edge) beyond() Side {
	if e.Value.IsNull() {
		return e.Side
	}
	return 0
}

func (e Edge) compare(other Edge) int {
	if e.Value.IsNull() || other.Value.IsNull() {
		return cmp.Compare(e.beyond(), other.beyond())
	}
	return cmp.Or(value.Compare(e.Value, other.Value), cmp.Compare(e.Side, other.Side))
}

// Range holds the values between two edges. A value of a range or multirange type is a list
// of them that is in order, and in which none is empty and no two touch.
type Range struct{ Lower, Upper Edge }

// between makes a Range of bounds, which are NULL where there are none, and their brackets.
func between(opener byte, lower, upper value.Value, closer byte) Range {
	r := Range{Edge{lower, Below}, Edge{upper, Above}}
	if opener == '(' && !lower.IsNull() {
		r.Lower.Side = Above
	}
	if closer == ')' && !upper.IsNull() {
		r.Upper.Side = Below
	}
	return r
}

func (r Range) isEmpty() bool { return r.Lower.compare(r.Upper) >= 0 }

// canonical checks a range over the type t. One of integers or dates gets the form [a,b).
func (r Range) canonical(t value.Type) (_ Range, err error) {
	lower, upper := r.Lower.Value, r.Upper.Value
	switch {
	case !lower.IsNull() && !upper.IsNull() && value.Compare(lower, upper) > 0:
		return r, errors.New("range lower bound must be less than or equal to range upper bound")
	case r.isEmpty():
		return r, nil
	}
	if r.Lower, err = r.Lower.belowNext(t); err == nil {
		r.Upper, err = r.Upper.belowNext(t)
	}
	return r, err
}

// belowNext names an edge above an integer or a date by the next one.
func (e Edge) belowNext(t value.Type) (Edge, error) {
	step, last := int64(value.Day), int64(value.MaxTimestamp)
	switch {
	case e.Side == Below:
		return e, nil
	case e.Value.Kind == value.Int:
		step = 1
		_, last = t.IntRange()
	case e.Value.Kind != value.Date || e.Value.IsInfinite():
		return e, nil
	}
	if e.Value.Int > last-step {
		return e, fmt.Errorf("%s out of range", t)
	}
	e.Value.Int += step
	return Edge{e.Value, Below}, nil
}

// span is the least range that holds both. Equal numbers can differ in scale, and then the
// bound is the second's, as in PostgreSQL.
func span(a, b Range) Range {
	if a.Lower.compare(b.Lower) < 0 {
		b.Lower = a.Lower
	}
	if a.Upper.compare(b.Upper) > 0 {
		b.Upper = a.Upper
	}
	return b
}

// merged puts ranges in order, drops the empty ones, and joins those that touch.
func merged(ranges []Range) []Range {
	ranges = slices.DeleteFunc(ranges, Range.isEmpty)
	slices.SortStableFunc(ranges, func(a, b Range) int { return cmp.Or(a.Lower.compare(b.Lower), a.Upper.compare(b.Upper)) })
	out := ranges[:0]
	for _, r := range ranges {
		if last := len(out) - 1; last >= 0 && out[last].Upper.compare(r.Lower) >= 0 {
			out[last] = span(out[last], r)
		} else {
			out = append(out, r)
		}
	}
	return out
}

func intersection(a, b []Range) (out []Range) {
	for len(a) > 0 && len(b) > 0 {
		common := a[0]
		if common.Lower.compare(b[0].Lower) < 0 {
			common.Lower = b[0].Lower
		}
		if common.Upper.compare(b[0].Upper) > 0 {
			common.Upper, b = b[0].Upper, b[1:]
		} else {
			a = a[1:]
		}
		if !common.isEmpty() {
			out = append(out, common)
		}
	}
	return out
}

// complement holds the values that the ranges do not.
func complement(ranges []Range) []Range {
	gaps := []Range{{Lower: Edge{Side: Below}}}
	for i, r := range ranges {
		gaps[i].Upper = r.Lower
		gaps = append(gaps, Range{Lower: r.Upper})
	}
	gaps[len(ranges)].Upper = Edge{Side: Above}
	return slices.DeleteFunc(gaps, Range.isEmpty)
}

// ReadRanges takes apart a value of the range or multirange type t.
func ReadRanges(env *kernel.Env, text string, t value.Type) ([]Range, error) {
	return readRanges(text, t, env.ReadPart)
}

// readRanges is ReadRanges with a function that reads the text of a bound.
func readRanges(text string, t value.Type, read func(value.Value, value.Type) (value.Value, error)) ([]Range, error) {
	ranges, err := parseRanges(text, t.Is(value.MultirangeForm))
	if err != nil {
		return nil, err
	}
	for i, r := range ranges {
		for _, bound := range []*value.Value{&r.Lower.Value, &r.Upper.Value} {
			if bound.IsNull() {
				continue
			}
			if *bound, err = read(*bound, t.Parts.Element); err != nil {
				return nil, err
			}
		}
		if ranges[i], err = r.canonical(t.Parts.Element); err != nil {
			return nil, err
		}
	}
	return merged(ranges), nil
}
