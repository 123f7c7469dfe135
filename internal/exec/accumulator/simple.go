package accumulator

import (
	"cmp"
	"strings"

	"github.com/mediator/mediator/internal/exec/storage"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// counter computes count.
type counter struct{ counts []int64 }

func (c *counter) Grow(groups int) { c.counts = storage.Extended(c.counts, groups) }

func (c *counter) Add(groups []int32, _ []*value.Vector) error {
	counts := c.counts
	if len(counts) == 1 {
		counts[0] += int64(len(groups))
		return nil
	}
	for _, group := range groups {
		counts[group]++
	}
	return nil
}

func (c *counter) Merge(into, from int) error {
	c.counts[into] += c.counts[from]
	return nil
}

func (c *counter) Reset(group int) { c.counts[group] = 0 }

func (c *counter) Result(group int) (value.Value, error) {
	return value.OfInt(c.counts[group]), nil
}

// firstValue keeps each group's first value.
type firstValue struct {
	values *value.Vector
	// places holds where in values each group's is, counting from 1; 0 for none.
	places []int32
}

func (f *firstValue) Grow(groups int) { f.places = storage.Extended(f.places, groups) }

func (f *firstValue) Add(groups []int32, args []*value.Vector) error {
	if f.values == nil {
		f.values = value.NewVector(args[0].Kind, len(f.places))
	}
	var fresh []int32
	for i, group := range groups {
		if f.places[group] == 0 {
			fresh = append(fresh, int32(i))
			f.places[group] = int32(f.values.Len() + len(fresh))
		}
	}
	f.values.AppendVector(args[0].Gather(fresh))
	return nil
}

func (f *firstValue) Merge(into, from int) error {
	f.places[into] = cmp.Or(f.places[into], f.places[from])
	return nil
}

func (f *firstValue) Reset(group int) { f.places[group] = 0 }

func (f *firstValue) Result(group int) (value.Value, error) {
	if f.places[group] == 0 {
		return value.Value{}, nil
	}
	return f.values.Get(int(f.places[group] - 1)), nil
}

// minMax computes min if sign is -1, and max if it is 1. Of equal values it keeps the
// first.
type minMax struct {
	sign int
	keys []value.Value
	// values is nil when the keys are the values themselves.
	values []value.Value
}

func (e *minMax) Grow(groups int) { e.keys = storage.Extended(e.keys, groups) }

func (e *minMax) Add(groups []int32, args []*value.Vector) error {
	key := args[len(args)-1]
	if len(args) > 1 {
		e.values = storage.Extended(e.values, len(e.keys))
	}
	ints, strs := storage.HoldsInts(key), key.Kind.InStrs()
	for i, group := range groups {
		best := &e.keys[group]
		var order int
		switch {
		case best.Kind == value.Null:
			order = e.sign
		case ints && best.Big == nil && best.Scale == key.Scale && !best.IsDisplaced():
			order = cmp.Compare(key.Ints[i], best.Int)
		case strs:
			order = strings.Compare(key.Str(i), best.Str)
		case key.Kind == value.Float:
			order = value.CompareFloats(key.Floats[i], best.Float)
		default:
			order = value.Compare(key.Get(i), *best)
		}
		if order*e.sign > 0 {
			*best = key.Get(i)
			if e.values != nil {
				e.values[group] = args[0].Get(i)
			}
		}
	}
	return nil
}

func (e *minMax) Merge(into, from int) error {
	best, key := &e.keys[into], e.keys[from]
	if !key.IsNull() && (best.IsNull() || value.Compare(key, *best)*e.sign > 0) {
		*best = key
		if e.values != nil {
			e.values[into] = e.values[from]
		}
	}
	return nil
}

func (e *minMax) Reset(group int) { e.keys[group] = value.Value{} }

func (e *minMax) Result(group int) (value.Value, error) {
	if best := e.keys[group]; e.values == nil || best.IsNull() {
		return best, nil
	}
	return e.values[group], nil
}

// folded computes the aggregates that expr folds a value at a time.
type folded struct {
	call     expr.Aggregate
	partials []expr.Partial
}

func (f *folded) Grow(groups int) { f.partials = storage.Extended(f.partials, groups) }

func (f *folded) Add(groups []int32, args []*value.Vector) error {
	for i, group := range groups {
		if err := f.call.Add(&f.partials[group], args[0].Get(i)); err != nil {
			return err
		}
	}
	return nil
}

func (f *folded) Merge(into, from int) error {
	return f.call.Merge(&f.partials[into], &f.partials[from])
}

func (f *folded) Reset(group int) { f.partials[group] = expr.Partial{} }

func (f *folded) Result(group int) (value.Value, error) { return f.call.Finish(&f.partials[group]) }

// regression computes corr and the other statistics of pairs.
type regression struct {
	call    expr.Aggregate
	moments []expr.Moments
}

func (r *regression) Grow(groups int) { r.moments = storage.Extended(r.moments, groups) }

func (r *regression) Add(groups []int32, args []*value.Vector) error {
	for i, group := range groups {
		if err := r.moments[group].Add(args[0].Floats[i], args[1].Floats[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *regression) Merge(into, from int) error { return r.moments[into].Merge(&r.moments[from]) }

func (r *regression) Reset(group int) { r.moments[group] = expr.Moments{} }

func (r *regression) Result(group int) (value.Value, error) {
	return r.call.Statistic(&r.moments[group]), nil
}
