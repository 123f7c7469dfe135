package exec

import (
	"fmt"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// rankings are the functions of a row's position alone.
var rankings = map[string]func(*expr.WindowCall, position) value.Value{
	"row_number": func(_ *expr.WindowCall, p position) value.Value {
		return value.OfInt(int64(p.row-p.partition.from) + 1)
	},
	"rank": func(_ *expr.WindowCall, p position) value.Value {
		return value.OfInt(int64(p.peers().from-p.partition.from) + 1)
	},
	"dense_rank": func(_ *expr.WindowCall, p position) value.Value { return value.OfInt(int64(p.run) + 1) },
	"percent_rank": func(c *expr.WindowCall, p position) value.Value {
		return c.Fraction(int(p.peers().from-p.partition.from), p.partition.size()-1)
	},
	"cume_dist": func(c *expr.WindowCall, p position) value.Value {
		return c.Fraction(int(p.peers().to-p.partition.from), p.partition.size())
	},
}

func notPositive(function string) error {
	return fmt.Errorf("argument of %s must be greater than zero", function)
}

// ntile computes ntile. It starts to number a partition's rows at the first whose argument
// is not NULL.
func (w *windowRows) ntile(call expr.WindowCall) (*value.Vector, error) {
	counts, err := call.Args[0].Eval(w.env, w.rows)
	if err != nil {
		return nil, err
	}
	first := int32(noRow)
	return w.column(call.Type, func(p position) (value.Value, error) {
		if first < p.partition.from {
			if counts.IsNull(int(p.row)) {
				return value.Value{}, nil
			}
			first = p.row
		}
		buckets, rows, at := counts.Ints[first], int64(p.partition.size()), int64(p.row-first)
		if buckets <= 0 {
			return value.Value{}, notPositive(call.Name)
		}
		size, larger := rows/buckets, rows%buckets
		if at < larger*(size+1) {
			return value.OfInt(at/(size+1) + 1), nil
		}
		return value.OfInt((at-larger)/size + 1), nil
	})
}

// neighbor computes lag and lead.
func (w *windowRows) neighbor(call expr.WindowCall) (*value.Vector, error) {
	offsets, err := call.Args[1].Eval(w.env, w.rows)
	if err != nil {
		return nil, err
	}
	sign := int64(1)
	if call.Name == "lag" {
		sign = -1
	}
	targets, defaulted := make([]int32, w.rows.N), make([]int32, w.rows.N)
	err = w.each(func(p position) error {
		targets[p.row], defaulted[p.row] = noRow, noRow
		if offsets.IsNull(int(p.row)) {
			return nil
		}
		target := int64(p.row) + sign*w.clamped(offsets.Ints[p.row])
		if target >= int64(p.partition.from) && target < int64(p.partition.to) {
			targets[p.row] = int32(target)
		} else {
			defaulted[p.row] = p.row
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	values, err := w.valuesAt(call.Args[0], targets)
	if otherwise := call.Args[2]; err != nil || otherwise.Op == expr.OpConst && otherwise.Value.IsNull() {
		return values, err
	}
	defaults, err := w.valuesAt(call.Args[2], defaulted)
	if err != nil {
		return nil, err
	}
	return w.column(call.Type, func(p position) (value.Value, error) {
		if targets[p.row] == noRow {
			return defaults.Get(int(p.row)), nil
		}
		return values.Get(int(p.row)), nil
	})
}

// clamped shortens a count of rows or runs that reaches past all of them, so
// that adding it cannot overflow.
func (w *windowRows) clamped(n int64) int64 {
	most := int64(w.rows.N) + 1
	return min(max(n, -most), most)
}

// valueInFrame computes first_value, last_value and nth_value.
func (w *windowRows) valueInFrame(call expr.WindowCall, frames []span) (*value.Vector, error) {
	args, err := evalAll(w.env, call.Args[1:], w.rows)
	if err != nil {
		return nil, err
	}
	targets := make([]int32, len(frames))
	err = w.each(func(p position) error {
		frame := frames[p.row]
		parts := p.split(frame, call.Frame.Exclude)
		if call.Frame.Exclude == expr.ExcludeTies && parts.before.to < parts.after.from {
			// PostgreSQL counts the current row in the place of its ties even if the frame
			// lacks it, and then finds no value there.
			parts.own = span{p.row, p.row + 1}
		}
		nth := int64(1)
		switch call.Name {
		case "last_value":
			nth = int64(parts.size())
		case "nth_value":
			if nth = args.Cols[0].Ints[p.row]; args.Cols[0].IsNull(int(p.row)) {
				nth = 0
			} else if nth <= 0 {
				return notPositive(call.Name)
			}
		}
		if targets[p.row] = parts.nth(nth); !frame.has(targets[p.row]) {
			targets[p.row] = noRow
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return w.valuesAt(call.Args[0], targets)
}

// valuesAt computes e at the given rows, and is NULL for each noRow. It does not fail for
// a row that is not among them.
func (w *windowRows) valuesAt(e *expr.Expr, rows []int32) (*value.Vector, error) {
	all, err := e.Eval(w.env, w.rows)
	if err != nil {
		var present []int32
		places := make([]int32, len(rows))
		for i, row := range rows {
			places[i] = noRow
			if row != noRow {
				places[i], present = int32(len(present)), append(present, row)
			}
		}
		if all, err = e.Eval(w.env, w.rows.Gather(present)); err != nil {
			return nil, err
		}
		rows = places
	}
	return all.Gather(rows), nil
}
