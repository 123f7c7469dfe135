package exec

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// A result in floats depends on the order of its terms, so each frame is added
// up from its first row, as PostgreSQL does, while that takes at most
// replayFloor steps and replayPerRow more for each row.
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
	s := slider{state: call.state, back: n, both: n + 1}
	_, picks := call.state.(*extreme)
	s.replays = a.IsList() || a.Type.Kind == value.Float && !picks && replaySteps(frames) <= replayFloor+replayPerRow*int64(n)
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

// slider aggregates a frame that only moves forward, as a queue of two stacks:
// no row is merged more than twice, and nothing is ever subtracted. The group
// of a row in front holds the rows from it up to middle; that of a later row
// holds the row alone.
type slider struct {
	state accumulator
	// replays keeps the front empty, and starts anew whenever rows leave.
	replays bool
	frame   span
	middle  int32
	// back is the group of the rows from middle on. both is scratch.
	back, both int
}

func (s *slider) slide(to span) error {
	if to.from > s.middle {
		s.state.reset(s.back)
		s.middle = to.from
		if !s.replays {
			s.middle = max(to.from, s.frame.to)
		}
		for row := int(s.middle) - 2; row >= int(to.from); row-- {
			if err := s.state.merge(row, row+1); err != nil {
				return err
			}
		}
		s.frame.to = s.middle
	}
	for row := s.frame.to; row < to.to; row++ {
		if err := s.state.merge(s.back, int(row)); err != nil {
			return err
		}
	}
	s.frame = to
	return nil
}

func (s *slider) result() (value.Value, error) {
	if s.frame.from == s.middle {
		return s.state.result(s.back)
	}
	s.state.reset(s.both)
	for _, part := range [...]int{int(s.frame.from), s.back} {
		if err := s.state.merge(s.both, part); err != nil {
			return value.Value{}, err
		}
	}
	return s.state.result(s.both)
}
