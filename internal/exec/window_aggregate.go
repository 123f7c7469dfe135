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
	n := w.rows.N
	state, err := w.accumulate(a, allRows(n), n+2)
	if err != nil {
		return nil, err
	}
	s := slider{state: state, back: n, scratch: n + 1}
	s.replays = a.IsList() || addsFloats(a) && w.affords(replaySteps(frames))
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

func addsFloats(a expr.Aggregate) bool {
	return a.Type.Kind == value.Float && a.Name != "min" && a.Name != "max"
}

// affords reports whether adding up frames row by row may take so many steps.
func (w *windowRows) affords(steps int64) bool {
	return steps <= replayFloor+replayPerRow*int64(w.rows.N)
}

// accumulate returns a's state for so many groups, with each row added to the group that
// groupOf has for it.
func (w *windowRows) accumulate(a expr.Aggregate, groupOf []int32, groups int) (accumulator.Accumulator, error) {
	call, err := newAggregateCall(a, w.env, w.charge)
	if err != nil {
		return nil, err
	}
	if err := call.grow(groups); err != nil {
		return nil, err
	}
	if err := call.add(w.env, groupOf, w.rows); err != nil {
		return nil, err
	}
	return call.state, call.flush()
}

// overPartitions computes an aggregate once for each partition.
func (w *windowRows) overPartitions(a expr.Aggregate) (*value.Vector, error) {
	count := len(w.partitions) - 1
	partitionOf := make([]int32, 0, w.rows.N)
	for i := range count {
		for len(partitionOf) < int(w.peers[w.partitions[i+1]]) {
			partitionOf = append(partitionOf, int32(i))
		}
	}
	state, err := w.accumulate(a, partitionOf, count)
	if err != nil {
		return nil, err
	}
	var result value.Value
	return w.column(a.Type, func(p position) (_ value.Value, err error) {
		if p.row == p.partition.from {
			result, err = state.Result(int(partitionOf[p.row]))
		}
		return result, err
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
	if err := s.addFrame(); err != nil {
		return value.Value{}, err
	}
	return s.state.Result(s.scratch)
}

// addFrame merges the frame's rows into scratch.
func (s *slider) addFrame() error {
	if s.frame.from < s.middle {
		if err := s.state.Merge(s.scratch, int(s.frame.from)); err != nil {
			return err
		}
	}
	return s.state.Merge(s.scratch, s.back)
}
