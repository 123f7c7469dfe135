package run

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/value"
)

// A subquery that a member runs whole may call a function that writes, and a plan may be run
// several times. So such a read runs in a read-only transaction of our own. On the session's
// own connection it runs once, before the plan starts, and its rows serve every round.

// acts reports whether any of the member's reads may write.
func (s *memberReads) acts() bool { return slices.ContainsFunc(s.queries, (*member.Query).Acts) }

// runActing runs the reads that may write on the session's connection, unless they have run.
func (s *memberReads) runActing() error {
	// Where each statement has its own state, the other reads must be in the same one.
	together := s.stateEach && len(s.queries) > 1
	switch {
	case !s.acts() || s.wasReread():
		return nil
	case s.locks:
		return s.member.Wrap(errors.New("a query cannot both lock its rows and send it a subquery whose function may write"))
	case s.held == nil:
		return nil
	case together && (s.member.PlansEagerly() || slices.ContainsFunc(s.queries, (*member.Query).Correlated)):
		return s.member.Wrap(errors.New("a subquery whose function may write can see the same state as the query's other reads " +
			"only in a transaction begun with sql.LevelRepeatableRead"))
	case slices.Contains(s.run.rereads.acted, s.member):
		return s.member.Wrap(member.Serialization.New("the query would have to start again, and call a function that may write twice"))
	}
	s.run.rereads.acted = append(s.run.rereads.acted, s.member)
	if tx := s.run.conns.Tx; tx != nil {
		tx.Touch(s.member)
	}
	var all []exec.Source
	for _, src := range s.run.sources {
		if together {
			all = append(all, src)
		} else if src.reads == s && src.read.Query.Acts() {
			if err := s.readAhead(src); err != nil {
				return err
			}
		}
	}
	if together {
		return s.readAsOne(all, true)
	}
	return nil
}

// readAhead keeps all the rows of one read for the rounds of the plan.
func (s *memberReads) readAhead(src *liveSource) error {
	it, err := src.Open(s.run.ctx, nil)
	if err != nil {
		return err
	}
	rows, err := exec.Collect(it, s.run.memory.For("a buffered read of member "+s.member.Name))
	if err != nil {
		return err
	}
	if s.run.rereads.rows == nil {
		s.run.rereads.rows = map[*member.Query]rereadRows{}
	}
	s.run.rereads.rows[src.read.Query] = rereadRows{rows: cmp.Or(rows, value.NewBatch(src.read.Query.Stored(), 0))}
	if s.stateEach {
		s.statements = 0 // It is the only read, so nothing can be torn.
	}
	return nil
}
