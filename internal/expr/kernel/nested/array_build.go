package nested

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// buildFunctions make arrays.
var buildFunctions = map[string]kernel.Function{
	"array":           {SeesNulls: true, Run: func(c *kernel.Call) (value.Value, error) { return c.OfArray(value.ListOf(c.Args)) }},
	"array_of_arrays": {SeesNulls: true, Run: stackArrays},
	"array_append":    {SeesNulls: true, Run: appendElement},
	"array_prepend":   {SeesNulls: true, Run: prependElement},
	"array_cat":       {SeesNulls: true, Run: concatenate},
	"array_slice":     {Run: slice},
	"array_fill":      {SeesNulls: true, Run: fill},
	"array_without":   {Run: without},
	"trim_array":      {Run: trim},
	"string_to_array": {SeesNulls: true, Run: split},
}

var errOneDimension = errors.New("argument must be empty or one-dimensional array")

func stackArrays(c *kernel.Call) (value.Value, error) {
	var out value.Array
	for i := range c.Args {
		a, err := c.Array(i)
		if err != nil {
			return value.Value{}, err
		}
		if i > 0 && !slices.Equal(a.Dimensions, out.Dimensions) {
			return value.Value{}, errors.New("multidimensional arrays must have array expressions with matching dimensions")
		}
		out = value.Array{Dimensions: a.Dimensions, Elements: append(out.Elements, a.Elements...)}
	}
	switch len(out.Dimensions) {
	case 0:
	case value.MaxDimensions:
		return value.Value{}, fmt.Errorf("an array has at most %d dimensions", value.MaxDimensions)
	default:
		out.Dimensions = slices.Insert(out.Dimensions, 0, value.Dimension{Lower: 1, Length: len(c.Args)})
	}
	return c.OfArray(out)
}

func appendElement(c *kernel.Call) (value.Value, error) {
	return editList(c, 0, func(list []value.Value) []value.Value { return append(list, c.Args[1]) })
}

func prependElement(c *kernel.Call) (value.Value, error) {
	return editList(c, 1, func(list []value.Value) []value.Value { return slices.Insert(list, 0, c.Args[0]) })
}

// editList changes the elements of argument i, which keeps its first subscript.
func editList(c *kernel.Call, i int, edit func([]value.Value) []value.Value) (value.Value, error) {
	a, err := c.Array(i)
	switch {
	case err != nil:
		return value.Value{}, err
	case len(a.Dimensions) > 1:
		return value.Value{}, errOneDimension
	}
	out := value.ListOf(edit(a.Elements))
	if len(out.Dimensions) > 0 && len(a.Dimensions) > 0 {
		out.Dimensions[0].Lower = a.Dimensions[0].Lower
	}
	return c.OfArray(out)
}

// without drops the elements of an array for which a second array, of booleans, is true.
func without(c *kernel.Call) (value.Value, error) {
	dropped, err := c.Array(1)
	if err != nil {
		return value.Value{}, err
	}
	return editList(c, 0, func(list []value.Value) (kept []value.Value) {
		for i, v := range list {
			if dropped.Elements[i].Int == 0 {
				kept = append(kept, v)
			}
		}
		return kept
	})
}

func concatenate(c *kernel.Call) (value.Value, error) {
	a, errA := c.Array(0)
	b, errB := c.Array(1)
	if err := errors.Join(errA, errB); err != nil || c.Args[0].IsNull() && c.Args[1].IsNull() {
		return value.Value{}, err
	}
	out := value.Array{Dimensions: slices.Clone(a.Dimensions), Elements: slices.Concat(a.Elements, b.Elements)}
	switch {
	case len(a.Elements) == 0:
		return c.OfArray(b)
	case len(b.Elements) == 0:
	case slices.Equal(a.Dimensions[1:], b.Dimensions[1:]):
		out.Dimensions[0].Length += b.Dimensions[0].Length
	case slices.Equal(a.Dimensions[1:], b.Dimensions):
		out.Dimensions[0].Length++
	case slices.Equal(a.Dimensions, b.Dimensions[1:]):
		out.Dimensions = b.Dimensions
		out.Dimensions[0].Length++
	default:
		return value.Value{}, errors.New("cannot concatenate incompatible arrays")
	}
	return c.OfArray(out)
}

// slice takes an array, and then a first and a last subscript for each of its first dimensions.
func slice(c *kernel.Call) (value.Value, error) {
	a, err := sharedArray(c)
	bounds := c.Args[1:]
	if err != nil || len(bounds) > 2*len(a.Dimensions) {
		return c.Text("{}"), err
	}
	a.Dimensions = slices.Clone(a.Dimensions)
	// run counts the elements under one subscript of the dimension at hand.
	run := len(a.Elements)
	for i, d := range a.Dimensions {
		from, to := d.Lower, d.Upper()
		if 2*i < len(bounds) {
			from, to = max(from, int(bounds[2*i].Int)), min(to, int(bounds[2*i+1].Int))
		}
		if from > to {
			return c.Text("{}"), nil
		}
		var kept []value.Value
		for whole := range slices.Chunk(a.Elements, run) {
			step := run / d.Length
			kept = append(kept, whole[(from-d.Lower)*step:(to-d.Lower+1)*step]...)
		}
		run /= d.Length
		a.Elements, a.Dimensions[i] = kept, value.Dimension{Lower: 1, Length: to - from + 1}
	}
	return c.OfArray(a)
}

// sharedArray takes apart the first argument, for a function that does not change it.
func sharedArray(c *kernel.Call) (value.Array, error) {
	if a, ok := kernel.Recall(c, 0, func(string) (value.Array, error) { return c.Array(0) }); ok {
		return a, nil
	}
	return c.Array(0)
}

func trim(c *kernel.Call) (value.Value, error) {
	a, err := c.Array(0)
	if err != nil {
		return value.Value{}, err
	}
	first := value.Dimension{Lower: 1}
	if len(a.Dimensions) > 0 {
		first = a.Dimensions[0]
	}
	n := c.Args[1].Int
	if n < 0 || n > int64(first.Length) {
		return value.Value{}, fmt.Errorf("number of elements to trim must be between 0 and %d", first.Length)
	}
	sliced := *c
	sliced.Args = []value.Value{c.Args[0], value.OfInt(int64(first.Lower)), value.OfInt(int64(first.Upper()) - n)}
	return slice(&sliced)
}

// fill takes an element, the lengths of the dimensions, and perhaps their first subscripts.
func fill(c *kernel.Call) (value.Value, error) {
	const maxElements = 1<<27 - 1 // PostgreSQL's limit
	var lists [][]value.Value
	for i := 1; i < len(c.Args); i++ {
		a, err := c.Array(i)
		switch {
		case err != nil:
			return value.Value{}, err
		case c.Args[i].IsNull() || slices.ContainsFunc(a.Elements, value.Value.IsNull):
			return value.Value{}, errors.New("the dimensions and bounds of array_fill cannot be null")
		case len(a.Dimensions) > 1 || len(a.Elements) > value.MaxDimensions || i > 1 && len(a.Elements) != len(lists[0]):
			return value.Value{}, errors.New("wrong number of array subscripts")
		}
		lists = append(lists, a.Elements)
	}
	var out value.Array
	count := min(len(lists[0]), 1)
	for i, length := range lists[0] {
		d := value.Dimension{Lower: 1, Length: int(length.Int)}
		if len(lists) > 1 {
			d.Lower = int(lists[1][i].Int)
		}
		count *= d.Length
		if d.Length < 0 || count > maxElements {
			return value.Value{}, fmt.Errorf("array size exceeds the maximum allowed (%d)", maxElements)
		}
		out.Dimensions = append(out.Dimensions, d)
	}
	if count == 0 {
		return c.Text("{}"), nil
	}
	if err := CheckRoom(c, count); err != nil {
		return value.Value{}, err
	}
	out.Elements = slices.Repeat(c.Args[:1], count)
	return c.OfArray(out)
}

// CheckRoom fails unless there is memory to make an array of so many elements.
func CheckRoom(c *kernel.Call, elements int) error {
	return c.CheckRoom(2 * elements * int(unsafe.Sizeof(value.Value{})))
}

// split takes a text, a separator, and perhaps the text that stands for NULL.
func split(c *kernel.Call) (value.Value, error) {
	text, separator := c.Str(0), c.Str(1)
	if c.Args[0].IsNull() {
		return value.Value{}, nil
	}
	if err := CheckRoom(c, strings.Count(text, separator)); err != nil {
		return value.Value{}, err
	}
	var pieces []string
	switch {
	case text == "":
	case separator == "" && !c.Args[1].IsNull():
		pieces = []string{text}
	default:
		pieces = strings.Split(text, separator)
	}
	elements := make([]value.Value, len(pieces))
	for i, piece := range pieces {
		if len(c.Args) < 3 || c.Args[2].IsNull() || piece != c.Str(2) {
			elements[i] = value.OfText(piece)
		}
	}
	return c.OfArray(value.ListOf(elements))
}
