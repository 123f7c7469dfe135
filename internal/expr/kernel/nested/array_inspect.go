package nested

import (
	"errors"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// inspectFunctions look into arrays.
var inspectFunctions = map[string]kernel.Function{
	"array_element": ofArray(element),
	"cardinality": ofArray(func(_ *kernel.Call, a value.Array) (value.Value, error) {
		return value.OfInt(int64(len(a.Elements))), nil
	}),
	"array_ndims":     unlessEmpty(func(a value.Array) value.Value { return value.OfInt(int64(len(a.Dimensions))) }),
	"array_dims":      unlessEmpty(func(a value.Array) value.Value { return value.OfText(a.Bounds()) }),
	"array_length":    ofDimension(func(d value.Dimension) int { return d.Length }),
	"array_lower":     ofDimension(func(d value.Dimension) int { return d.Lower }),
	"array_upper":     ofDimension(value.Dimension.Upper),
	"array_to_string": {SeesNulls: true, Run: join},

	// These two take an array of booleans, which marks the elements that are sought.
	"array_position":  ofArray(firstMarked),
	"array_positions": ofArray(allMarked),

	// These take the order keys of two arrays.
	"array_contains": ofKeySets(keySet.contains),
	"array_within":   ofKeySets(func(part, whole keySet) bool { return whole.contains(part) }),
	"array_overlaps": ofKeySets(keySet.overlaps),
}

// ofArray makes a function whose first argument is an array. Its elements stay text,
// and run must not change it.
func ofArray(run func(*kernel.Call, value.Array) (value.Value, error)) kernel.Function {
	return kernel.Function{Run: func(c *kernel.Call) (value.Value, error) {
		if a, ok := kernel.Recall(c, 0, value.ParseArray); ok {
			return run(c, a)
		}
		a, err := c.Env.SplitArray(c.Str(0))
		if err != nil {
			return value.Value{}, err
		}
		return run(c, a)
	}}
}

func unlessEmpty(of func(value.Array) value.Value) kernel.Function {
	return ofArray(func(_ *kernel.Call, a value.Array) (value.Value, error) {
		if len(a.Elements) == 0 {
			return value.Value{}, nil
		}
		return of(a), nil
	})
}

func ofDimension(of func(value.Dimension) int) kernel.Function {
	return ofArray(func(c *kernel.Call, a value.Array) (value.Value, error) {
		n := c.Args[1].Int
		if n < 1 || n > int64(len(a.Dimensions)) {
			return value.Value{}, nil
		}
		return value.OfInt(int64(of(a.Dimensions[n-1]))), nil
	})
}

func element(c *kernel.Call, a value.Array) (value.Value, error) {
	subscripts := c.Args[1:]
	if len(subscripts) != len(a.Dimensions) {
		return value.Value{}, nil
	}
	at := 0
	for i, d := range a.Dimensions {
		n := int(subscripts[i].Int)
		if n < d.Lower || n > d.Upper() {
			return value.Value{}, nil
		}
		at = at*d.Length + n - d.Lower
	}
	return c.Env.ReadPart(a.Elements[at], c.Result)
}

// join takes an array, a separator, and perhaps the text that stands for NULL.
func join(c *kernel.Call) (value.Value, error) {
	if c.Args[0].IsNull() || c.Args[1].IsNull() {
		return value.Value{}, nil
	}
	a, err := c.Env.SplitArray(c.Str(0))
	if err == nil {
		err = c.CheckRoom(len(a.Elements) * (len(c.Str(1)) + len(c.StrOr(2, ""))))
	}
	if err != nil {
		return value.Value{}, err
	}
	var texts []string
	for _, v := range a.Elements {
		if v.IsNull() && len(c.Args) > 2 {
			v = c.Args[2]
		}
		if !v.IsNull() {
			texts = append(texts, v.Str)
		}
	}
	return value.OfText(strings.Join(texts, c.Str(1))), nil
}

// ErrSearchDimensions is the failure of array_position and array_positions.
var ErrSearchDimensions = errors.New("searching for elements in multidimensional arrays is not supported")

// marked lists the subscripts at which an array of booleans is true.
func marked(a value.Array) (subscripts []value.Value, _ error) {
	if len(a.Dimensions) > 1 {
		return nil, ErrSearchDimensions
	}
	for i, v := range a.Elements {
		if v.Str == "t" {
			subscripts = append(subscripts, value.OfInt(int64(a.Dimensions[0].Lower+i)))
		}
	}
	return subscripts, nil
}

// firstMarked may also be given the subscript to start at.
func firstMarked(c *kernel.Call, a value.Array) (value.Value, error) {
	subscripts, err := marked(a)
	for _, subscript := range subscripts {
		if subscript.Int >= c.IntOr(1, subscript.Int) {
			return subscript, nil
		}
	}
	return value.Value{}, err
}

func allMarked(c *kernel.Call, a value.Array) (value.Value, error) {
	subscripts, err := marked(a)
	if err != nil {
		return value.Value{}, err
	}
	return c.OfArray(value.ListOf(subscripts))
}

// keySet is the order keys of an array's elements, sorted and once each.
type keySet struct {
	keys    []string
	hasNull bool
}

func ofKeySets(test func(a, b keySet) bool) kernel.Function {
	return kernel.Infallible(func(c *kernel.Call) value.Value { return value.OfBool(test(keySetAt(c, 0), keySetAt(c, 1))) })
}

func keySetAt(c *kernel.Call, i int) keySet {
	if s, ok := kernel.Recall(c, i, func(list string) (keySet, error) { return keySetOf(list), nil }); ok {
		return s
	}
	return keySetOf(c.Str(i))
}

func keySetOf(list string) keySet {
	keys, hasNull := value.SplitOrderKeys(list)
	slices.Sort(keys)
	return keySet{slices.Compact(keys), hasNull}
}

func (s keySet) has(key string) bool {
	_, found := slices.BinarySearch(s.keys, key)
	return found
}

func (s keySet) contains(part keySet) bool {
	return !part.hasNull && !slices.ContainsFunc(part.keys, func(key string) bool { return !s.has(key) })
}

func (s keySet) overlaps(other keySet) bool {
	if len(other.keys) > len(s.keys) {
		s, other = other, s
	}
	return slices.ContainsFunc(other.keys, s.has)
}
