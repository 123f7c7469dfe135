package kernel

import (
	"cmp"
	"math"

	"github.com/mediator/mediator/internal/value"
)

// CompareShifted compares v with base plus sign times distance. None is NULL.
// An infinity shifted by the opposite one reaches every number, and equals all
// of them, as in PostgreSQL; NaN stays above.
func (env *Env) CompareShifted(v, base, distance value.Value, sign int) (int, error) {
	op := Plus
	if sign < 0 {
		op = Minus
	}
	var limit value.Value
	var err error
	switch {
	case base.IsZeroDate() && base.Int != value.ZeroDate:
		return 0, Unsupportedf("a RANGE around the date %s is not supported", base.ZeroDateString())
	case distance.Kind == value.Float:
		limit = value.OfFloat(base.Float + float64(sign)*distance.Float)
		if math.IsNaN(limit.Float) && !math.IsNaN(base.Float) {
			return OneIf(math.IsNaN(v.Float)), nil
		}
	case distance.Kind == value.Decimal:
		if limit, err = CalculateDecimals(op, base, distance); IsNaN(limit) && !IsNaN(base) {
			return OneIf(IsNaN(v)), nil
		}
	case distance.Kind == value.Int || base.Kind == value.Time:
		// A time does not wrap at midnight here.
		n, ok := calculateInts(op, base.Int, distance.Int+distance.Span.Micros)
		if !ok {
			return -sign, nil
		}
		return cmp.Compare(v.Int, n), nil
	default:
		limit, err = env.addSpan(base, distance.Span, int64(sign))
	}
	if err != nil {
		return 0, err
	}
	return value.Compare(v, limit), nil
}
