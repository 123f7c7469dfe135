package exec

import (
	"github.com/mediator/mediator/internal/exec/accumulator"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// A result in floats depends on the order of its terms, so each frame is added up from
// its first row, as PostgreSQL does. That is given up if it would take more steps than
// replayFloor, plus replayPerRow for each row.
const (
	replayFloor  = 1 << 24
	replayPerRow = 128
)

// aggregate computes an aggregate over each row's frame.
func (w *windowRows) aggregate(a expr.Aggregate, frames []span) (*value.Vector, error) {
	call, err := newAggregateCall(a, w.env, w.charge)
	if err != nil {
		return nil, err
	}
	n := w.rows.N
	s := slider{state: call.state, back: n, scratch: n + 1}
	addsFloats := a.Type.Kind == value.Float && a.Name != "min" && a.Name != "max"
	s.replays = a.IsList() || addsFloats && replaySteps(frames) <= replayFloor+replayPerRow*int64(n)
	if err := call.grow(n + 2); err != nil {
		return nil, err
	}
	if err := call.add(w.env, allRows(n), w.rows); err != nil {
		return nil, err
	}
	var last value.Value
	return w.column(a.Type, func(p position) (value.Value, error) {
		if p.row > 0 && frames[p.row] == frames[p.row-1] {
			return last, nil
		}
		if err := s.slide(frames[p.row]); err != nil {
			return value.Value{}, err
		}
		last, err = s.result()
		return last, err
	})
}

// replaySteps counts the rows of the frames that start after their predecessors.
func replaySteps(frames []span) (steps int64) {
	for i, frame := range frames[1:] {
		if frame.from != frames[i].from {
			steps += int64(frame.size())
		}
	}
	return steps
}

// slider aggregates a frame that only moves forward. It is a queue made of two stacks, so
// no row is merged more than twice, and nothing is ever subtracted. Each row has a group
// in state. The group of a row before middle holds all the rows from it up to middle. The
// group of a later row holds that row alone.
type slider struct {
	state accumulator.Accumulator
	// replays keeps the front empty, and starts anew whenever rows leave.
	replays bool
	frame   span
	middle  int32
	// back is the group of the rows from middle on. scratch is the group in which result
	// joins the two parts.
	back, scratch int
}

func (s *slider) slide(to span) error {
	if to.from > s.middle {
		s.state.Reset(s.back)
		s.middle = to.from
		if !s.replays {
			s.middle = max(to.from, s.frame.to)
		}
		for row := int(s.middle) - 2; row >= int(to.from); row-- {
			if err := s.state.Merge(row, row+1); err != nil {
				return err
			}
		}
		s.frame.to = s.middle
	}
	for row := s.frame.to; row < to.to; row++ {
		if err := s.state.Merge(s.back, int(row)); err != nil {
			return err
		}
	}
	s.frame = to
	return nil
}

func (s *slider) result() (value.Value, error) {
	if s.frame.from == s.middle {
		return s.state.Result(s.back)
	}
	s.state.Reset(s.scratch)
	for _, part := range [...]int{int(s.frame.from), s.back} {
		if err := s.state.Merge(s.scratch, part); err != nil {
			return value.Value{}, err
		}
	}
	return s.state.Result(s.scratch)
}
