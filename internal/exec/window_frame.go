package exec

import (
	"cmp"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// measuredFrame is a frame whose offsets have been computed.
type measuredFrame struct{ start, end edge }

// edge finds one end of each row's frame: its first row, or the one after its last.
type edge struct {
	unit     expr.FrameUnit
	side     expr.FrameSide
	distance value.Value
	// isEnd is 1 for the end of a frame, and 0 for its start.
	isEnd int
	// reached is the edge of the previous row, from which RANGE searches on.
	reached int32
}

func (w *windowRows) measure(f expr.WindowFrame) (measuredFrame, error) {
	var key value.Kind
	if len(w.order) > 0 {
		key = w.order[0].Expr.Type.Kind
	}
	start, startErr := f.Start.Distance(w.env, key)
	end, endErr := f.End.Distance(w.env, key)
	return measuredFrame{
		edge{unit: f.Unit, side: f.Start.Side, distance: start},
		edge{unit: f.Unit, side: f.End.Side, distance: end, isEnd: 1},
	}, cmp.Or(startErr, endErr)
}

// frames finds each row's frame. Neither end ever moves back.
func (w *windowRows) frames(f measuredFrame) ([]span, error) {
	frames := make([]span, w.rows.N)
	return frames, w.each(func(p position) error {
		from, startErr := w.locate(&f.start, p)
		to, endErr := w.locate(&f.end, p)
		frames[p.row] = span{from, max(from, to)}
		return cmp.Or(startErr, endErr)
	})
}

func (w *windowRows) locate(e *edge, p position) (int32, error) {
	switch {
	case e.side == expr.UnboundedPreceding:
		return p.partition.from, nil
	case e.side == expr.UnboundedFollowing:
		return p.partition.to, nil
	case e.unit == expr.FrameRange && e.side != expr.CurrentRow:
		return w.search(e, p)
	}
	steps := int64(e.side)*w.clamped(e.distance.Int) + int64(e.isEnd)
	if e.unit == expr.FrameRows {
		return int32(min(max(int64(p.row)+steps, int64(p.partition.from)), int64(p.partition.to))), nil
	}
	return p.runs[min(max(int64(p.run)+steps, 0), int64(len(p.runs)-1))], nil
}

// search moves an edge of a RANGE frame past the rows that lie before it. NULLs
// are infinitely far from values, and at no distance from one another.
func (w *windowRows) search(e *edge, p position) (int32, error) {
	order, base := w.order[0], w.key.Get(int(p.row))
	direction := 1
	if order.Desc {
		direction = -1
	}
	nulls := sortColumn{SortKey: order, a: w.key, b: w.key}
	for e.reached = max(e.reached, p.partition.from); e.reached < p.partition.to; e.reached++ {
		var place int
		if v := w.key.Get(int(e.reached)); v.IsNull() || base.IsNull() {
			place = nulls.compare(e.reached, p.row)
		} else {
			shifted, err := w.env.CompareShifted(v, base, e.distance, int(e.side)*direction)
			if err != nil {
				return 0, err
			}
			place = shifted * direction
		}
		if place >= e.isEnd {
			break
		}
	}
	return e.reached, nil
}

// splitFrame is what an exclusion leaves of a frame: the rows before those that it drops,
// perhaps the current row, and the rows after. No end of before or after ever moves back.
type splitFrame struct{ before, own, after span }

func (p position) split(frame span, exclude expr.FrameExclusion) splitFrame {
	current := span{p.row, p.row + 1}
	dropped := p.peers()
	switch exclude {
	case expr.ExcludeNoOthers:
		return splitFrame{before: frame}
	case expr.ExcludeCurrentRow:
		dropped = current
	}
	parts := splitFrame{before: span{frame.from, frame.clamp(dropped.from)}, after: span{frame.clamp(dropped.to), frame.to}}
	if exclude == expr.ExcludeTies && frame.has(p.row) {
		parts.own = current
	}
	return parts
}

func (f splitFrame) spans() [3]span { return [...]span{f.before, f.own, f.after} }

func (f splitFrame) size() int { return f.before.size() + f.own.size() + f.after.size() }

// nth returns f's row with this number, counting from 1, or noRow.
func (f splitFrame) nth(n int64) int32 {
	for _, part := range f.spans() {
		if n >= 1 && n <= int64(part.size()) {
			return part.from + int32(n-1)
		}
		n -= int64(part.size())
	}
	return noRow
}
