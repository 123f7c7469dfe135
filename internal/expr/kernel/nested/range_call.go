package nested

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// rangeFunctions make ranges and multiranges, and look into them.
var rangeFunctions = map[string]kernel.Function{
	"range":       {SeesNulls: true, Run: construct},
	"range_input": {Run: rangeInput},
	"range_union": union,
	"multirange":  {SeesNulls: true, Run: multirange},
	"range_intersection": ofRangeLists(func(c *kernel.Call, args [][]Range) (value.Value, error) {
		return ofRanges(c, intersection(args[0], args[1]))
	}),
	"range_difference": ofRangeLists(func(c *kernel.Call, args [][]Range) (value.Value, error) {
		return ofPieces(c, "difference", intersection(args[0], complement(args[1])))
	}),
	"range_merge": ofRangeLists(func(c *kernel.Call, args [][]Range) (value.Value, error) {
		return ofRanges(c, hull(slices.Concat(args...)))
	}),
	// range_array gives the ranges of a multirange.
	"range_array": ofRangeLists(func(c *kernel.Call, args [][]Range) (value.Value, error) {
		texts, err := rangeTexts(c, args[0], c.Site.ArgType(0).Parts.Element)
		if err != nil {
			return value.Value{}, err
		}
		elements := make([]value.Value, len(texts))
		for i, text := range texts {
			elements[i] = value.OfText(text)
		}
		return c.Text(value.ListOf(elements).String()), nil
	}),

	"range_lower": ofHull(value.Value{}, func(r Range) value.Value { return r.Lower.Value }),
	"range_upper": ofHull(value.Value{}, func(r Range) value.Value { return r.Upper.Value }),
	"isempty":     ofHull(value.OfBool(true), func(Range) value.Value { return value.OfBool(false) }),
	"lower_inc":   hullHas(Range.includesLower),
	"upper_inc":   hullHas(Range.includesUpper),
	"lower_inf":   hullHas(func(r Range) bool { return r.Lower.Value.IsNull() }),
	"upper_inf":   hullHas(func(r Range) bool { return r.Upper.Value.IsNull() }),
}

// union takes any number of arguments. Given one, it writes that anew, in the statement's zone.
var union = ofRangeLists(func(c *kernel.Call, args [][]Range) (value.Value, error) {
	pieces := merged(slices.Concat(args...))
	if len(pieces) == 1 && c.Result.Is(value.RangeForm) {
		// Of equal bounds, a range takes the later argument's.
		pieces = hull(slices.Concat(args...))
	}
	return ofPieces(c, "union", pieces)
})

// ofRangeLists makes a function whose arguments are all ranges or multiranges.
func ofRangeLists(run func(c *kernel.Call, args [][]Range) (value.Value, error)) kernel.Function {
	return kernel.Function{Run: func(c *kernel.Call) (_ value.Value, err error) {
		args := make([][]Range, len(c.Args))
		for i := range args {
			if args[i], err = ReadRanges(c.Env, c.Str(i), c.Site.ArgType(i)); err != nil {
				return value.Value{}, err
			}
		}
		return run(c, args)
	}}
}

// hull gives the least range that holds all of some, or none for none.
func hull(ranges []Range) []Range {
	for i := 1; i < len(ranges); i++ {
		ranges[0] = span(ranges[0], ranges[i])
	}
	return ranges[:min(len(ranges), 1)]
}

func ofHull(ifEmpty value.Value, of func(Range) value.Value) kernel.Function {
	return ofRangeLists(func(_ *kernel.Call, args [][]Range) (value.Value, error) {
		if len(args[0]) == 0 {
			return ifEmpty, nil
		}
		return of(hull(args[0])[0]), nil
	})
}

func hullHas(test func(Range) bool) kernel.Function {
	return ofHull(value.OfBool(false), func(r Range) value.Value { return value.OfBool(test(r)) })
}

// ofPieces is ofRanges for an operation that may leave a gap.
func ofPieces(c *kernel.Call, operation string, ranges []Range) (value.Value, error) {
	if len(ranges) > 1 && c.Result.Is(value.RangeForm) {
		return value.Value{}, fmt.Errorf("result of range %s would not be contiguous", operation)
	}
	return ofRanges(c, ranges)
}

// construct takes two bounds, and perhaps their brackets.
func construct(c *kernel.Call) (value.Value, error) {
	brackets := c.StrOr(2, "[)")
	if !slices.Contains([]string{"[)", "[]", "(]", "()"}, brackets) {
		return value.Value{}, errors.New(`invalid range bound flags: they must be "[]", "[)", "(]" or "()"`)
	}
	r, err := between(brackets[0], c.Args[0], c.Args[1], brackets[1]).canonical(c.Result.Parts.Element)
	if err != nil {
		return value.Value{}, err
	}
	return ofRanges(c, merged([]Range{r}))
}

func rangeInput(c *kernel.Call) (value.Value, error) {
	ranges, err := readRanges(c.Str(0), c.Result, func(text value.Value, t value.Type) (value.Value, error) {
		return c.Env.ParseTyped(t, text.Str)
	})
	if err != nil {
		return value.Value{}, err
	}
	return ofRanges(c, ranges)
}

// multirange is union for a constructor with several ranges, of which none may be NULL.
func multirange(c *kernel.Call) (value.Value, error) {
	if slices.ContainsFunc(c.Args, value.Value.IsNull) {
		return value.Value{}, errors.New("multirange values cannot contain null members")
	}
	return union.Run(c)
}
