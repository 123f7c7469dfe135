package exec

import (
	"cmp"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// aggregateExcluding computes an aggregate over what an exclusion leaves of each row's frame.
func (w *windowRows) aggregateExcluding(call expr.WindowCall, frames []span) (*value.Vector, error) {
	split := func(p position) splitFrame { return p.split(frames[p.row], call.Frame.Exclude) }
	var steps int64
	var previous splitFrame
	err := w.each(func(p position) error {
		if parts := split(p); parts != previous {
			steps, previous = steps+int64(parts.size()), parts
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	s, err := w.newSplitSlider(call.Aggregate, addsFloats(call.Aggregate) && w.affords(steps))
	if err != nil {
		return nil, err
	}
	var result value.Value
	return w.column(call.Type, func(p position) (_ value.Value, err error) {
		if parts := split(p); p.row == 0 || parts != previous {
			previous = parts
			result, err = s.result(parts)
		}
		return result, err
	})
}

// splitSlider aggregates a splitFrame with a slider for each side. The two share their state
// and their scratch.
type splitSlider struct {
	before, after slider
	// shift is the group of the first row for after. A slider that does not replay changes
	// the groups of its rows, so after then has copies of them.
	shift int32
	// rowByRow leaves the sliders unused, and adds up each frame from its first row.
	rowByRow bool
}

func (w *windowRows) newSplitSlider(a expr.Aggregate, rowByRow bool) (*splitSlider, error) {
	n, copies := w.rows.N, w.rows.N
	if rowByRow || a.IsList() {
		copies = 0
	}
	spare := n + copies
	state, err := w.accumulate(a, allRows(n), spare+3)
	for row := 0; row < copies && err == nil; row++ {
		err = state.Merge(n+row, row)
	}
	return &splitSlider{
		before: slider{state: state, replays: a.IsList(), scratch: spare, back: spare + 1},
		after:  slider{state: state, replays: a.IsList(), scratch: spare, back: spare + 2},
		shift:  int32(copies), rowByRow: rowByRow,
	}, err
}

func (s *splitSlider) result(f splitFrame) (value.Value, error) {
	state, total := s.before.state, s.before.scratch
	state.Reset(total)
	var err error
	if s.rowByRow {
		err = cmp.Or(s.addRows(f.before), s.addRows(f.own), s.addRows(f.after))
	} else {
		after := span{f.after.from + s.shift, f.after.to + s.shift}
		err = cmp.Or(s.before.slide(f.before), s.after.slide(after), s.before.addFrame(), s.addRows(f.own), s.after.addFrame())
	}
	if err != nil {
		return value.Value{}, err
	}
	return state.Result(total)
}

// addRows merges rows into the scratch one by one.
func (s *splitSlider) addRows(rows span) error {
	for row := rows.from; row < rows.to; row++ {
		if err := s.before.state.Merge(s.before.scratch, int(row)); err != nil {
			return err
		}
	}
	return nil
}
