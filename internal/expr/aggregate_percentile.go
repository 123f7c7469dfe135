package expr

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// orderedSetAggregates are those that pick from their rows in the order of WITHIN GROUP,
// which is the call's Order. Their first operand is the value. The second is the key that
// mode compares, or a percentile's fraction, which is the same in all rows of a group.
var orderedSetAggregates = []string{"mode", "percentile_cont", "percentile_disc"}

// IsOrderedSet reports whether a is mode or a percentile.
func (a Aggregate) IsOrderedSet() bool { return slices.Contains(orderedSetAggregates, a.Name) }

// CheckFraction fails unless a percentile's fraction is NULL or from 0 to 1.
func CheckFraction(fraction value.Value) error {
	if f := fraction.Float; f < 0 || f > 1 || math.IsNaN(f) {
		return fmt.Errorf("percentile value %g is not between 0 and 1", f)
	}
	return nil
}

// Percentile is a's result for one fraction, over n sorted values. n is at least 1, and nth
// counts from 0.
func (a Aggregate) Percentile(fraction value.Value, n int, nth func(int) value.Value) (value.Value, error) {
	if err := CheckFraction(fraction); err != nil || fraction.IsNull() {
		return value.Value{}, err
	}
	// The servers round differently. The conversions to float64 keep the compiler from
	// fusing a product with a sum.
	f, discrete := fraction.Float, a.Name == "percentile_disc"
	switch {
	case discrete && a.MySQL:
		return nth(sort.Search(n, func(i int) bool { return float64(i+1)/float64(n) >= f })), nil
	case discrete:
		return nth(max(int(math.Ceil(f*float64(n))), 1) - 1), nil
	case a.MySQL:
		place := 1 + float64(f*float64(n-1))
		below, above := math.Floor(place), math.Ceil(place)
		result := nth(int(below) - 1).Float
		if below != above {
			result = float64((place-below)*nth(int(above)-1).Float) + float64((above-place)*result)
		}
		// MariaDB stores it in a column that has 10 decimals.
		whole := math.Floor(result)
		return value.OfFloat(whole + math.RoundToEven((result-whole)*1e10)/1e10), nil
	}
	row, share := math.Modf(f * float64(n-1))
	if share == 0 {
		return nth(int(row)), nil
	}
	return between(nth(int(row)), nth(int(row)+1), share)
}

// between returns the float or the interval that lies a share of the way from low to high.
func between(low, high value.Value, share float64) (value.Value, error) {
	if low.Kind == value.Float {
		return value.OfFloat(low.Float + float64(share*(high.Float-low.Float))), nil
	}
	way, err := kernel.AddSpan(high, low.Span, -1)
	if err == nil {
		way, err = kernel.ScaleSpan(way.Span, func(part float64) float64 { return part * share })
	}
	if err != nil {
		return value.Value{}, err
	}
	return kernel.AddSpan(way, low.Span, 1)
}
