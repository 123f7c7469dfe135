package sets

import (
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// series takes a start, a stop and a step.
func series(c *kernel.Call) (kernel.NextRow, error) {
	at, stop, step := c.Args[0], c.Args[1], c.Args[2]
	direction := value.Compare(step, value.Value{Kind: step.Kind})
	switch {
	case slices.ContainsFunc(c.Args, func(v value.Value) bool { return !kernel.IsFinite(v) }):
		return nil, errors.New("the start, stop and step of a series cannot be NaN or infinite")
	case direction == 0:
		return nil, errors.New("step size cannot equal zero")
	case at.Kind == value.Int:
		return integers(at.Int, stop.Int, step.Int), nil
	}
	return func(row []value.Value) (_ bool, err error) {
		if value.Compare(at, stop) == direction {
			return false, nil
		}
		row[0] = at
		if at.Kind == value.Decimal {
			at, err = kernel.CalculateDecimals(kernel.Plus, at, step)
		} else {
			at, err = c.Env.AddSpan(at, step.Span, 1)
		}
		return true, err
	}, nil
}

func integers(at, stop, step int64) kernel.NextRow {
	overflowed := false
	return func(row []value.Value) (bool, error) {
		if overflowed || step > 0 && at > stop || step < 0 && at < stop {
			return false, nil
		}
		row[0] = value.OfInt(at)
		overflowed = at+step < at == (step > 0)
		at += step
		return true, nil
	}
}
