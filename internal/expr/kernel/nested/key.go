package nested

import (
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// The kernels that turn a value into the bytes by which it is sorted and tested.
const (
	RangeKey   = "range_key"   // of a range or a multirange
	PointKey   = "point_key"   // of the range that holds just one value
	NetworkKey = "network_key" // of an inet or a cidr
)

// ofKeys makes a function that tests two keys.
func ofKeys(test func(a, b string) bool) kernel.Function {
	return kernel.Infallible(func(c *kernel.Call) value.Value { return value.OfBool(test(c.Str(0), c.Str(1))) })
}

func swapped(test func(a, b string) bool) func(a, b string) bool {
	return func(a, b string) bool { return test(b, a) }
}
