package nested

import (
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// The key of a list of ranges is the keys of its edges, one after the other. Those sort as
// the edges do, so a test compares bytes and parses nothing.
var rangeKeyFunctions = map[string]kernel.Function{
	RangeKey: ofRangeLists(func(c *kernel.Call, args [][]Range) (value.Value, error) { return rangeKey(c, args[0]...), nil }),
	PointKey: kernel.Infallible(func(c *kernel.Call) value.Value { return rangeKey(c, between('[', c.Args[0], c.Args[0], ']')) }),

	"range_contains":  ofKeys(rangesContain),
	"range_within":    ofKeys(swapped(rangesContain)),
	"range_overlaps":  ofKeys(rangesOverlap),
	"range_before":    ofEnds(func(a, b keyRange) bool { return a.upper <= b.lower }),
	"range_after":     ofEnds(func(a, b keyRange) bool { return a.lower >= b.upper }),
	"range_overleft":  ofEnds(func(a, b keyRange) bool { return a.upper <= b.upper }),
	"range_overright": ofEnds(func(a, b keyRange) bool { return a.lower >= b.lower }),
	"range_adjacent":  ofEnds(func(a, b keyRange) bool { return a.upper == b.lower || b.upper == a.lower }),
}

func rangeKey(c *kernel.Call, ranges ...Range) value.Value {
	var key []byte
	for _, r := range ranges {
		key = r.Upper.appendKey(r.Lower.appendKey(key))
	}
	return c.Text(string(key))
}

// appendKey writes one byte before an order key, and one after it.
func (e Edge) appendKey(key []byte) []byte {
	v := e.Value
	if v.IsNull() {
		v = value.OfBytes("")
	}
	return append(value.AppendOrderKey(append(key, byte('1'+e.beyond())), v), byte('1'+e.Side))
}

// keyRange holds the keys of a range's edges.
type keyRange struct{ lower, upper string }

// firstRange takes the first range off a key that is not empty.
func firstRange(key string) (r keyRange, rest string) {
	middle := value.OrderKeyLength(key[1:]) + 2
	end := middle + value.OrderKeyLength(key[middle+1:]) + 2
	return keyRange{key[:middle], key[middle:end]}, key[end:]
}

// ofEnds makes a test of the outermost edges. It is false of an empty range.
func ofEnds(test func(a, b keyRange) bool) kernel.Function {
	return ofKeys(func(a, b string) bool { return a != "" && b != "" && test(ends(a), ends(b)) })
}

func ends(key string) keyRange {
	whole, rest := firstRange(key)
	for rest != "" {
		var next keyRange
		next, rest = firstRange(rest)
		whole.upper = next.upper
	}
	return whole
}

func rangesContain(whole, part string) bool {
	for whole != "" && part != "" {
		w, restOfWhole := firstRange(whole)
		p, restOfPart := firstRange(part)
		switch {
		case w.lower > p.lower:
			return false
		case w.upper >= p.upper:
			part = restOfPart
		default:
			whole = restOfWhole
		}
	}
	return part == ""
}

func rangesOverlap(a, b string) bool {
	for a != "" && b != "" {
		x, restOfA := firstRange(a)
		y, restOfB := firstRange(b)
		switch {
		case x.upper <= y.lower:
			a = restOfA
		case y.upper <= x.lower:
			b = restOfB
		default:
			return true
		}
	}
	return false
}
