package run

import (
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/member"
)

// A subquery that a member runs whole may call a function that writes, and a plan may be run
// several times. So such a read runs in a read-only transaction of our own. On the session's
// own connection it runs once, before the plan starts, and its rows serve every round.

// acts reports whether any of the member's reads may write.
func (s *memberReads) acts() bool { return slices.ContainsFunc(s.queries, (*member.Query).Acts) }

// runActing runs the reads that may write on the session's connection, unless they have run.
func (s *memberReads) runActing() error {
	switch {
	case !s.acts() || s.wasReread():
		return nil
	case s.locks:
		return s.member.Wrap(errors.New("a query cannot both lock its rows and send it a subquery whose function may write"))
	case s.held == nil:
		return nil
	case s.stateEach && slices.ContainsFunc(s.queries, (*member.Query).Correlated):
		return s.member.Wrap(errors.New("beside a subquery whose function may write, a correlated one needs a transaction begun with sql.LevelRepeatableRead"))
	case slices.Contains(s.run.rereads.acted, s.member):
		return s.member.Wrap(member.Serialization.New("the query would have to start again, and call a function that may write twice"))
	}
	s.run.rereads.acted = append(s.run.rereads.acted, s.member)
	if tx := s.run.conns.Tx; tx != nil {
		tx.Touch(s.member)
	}
	// Where each statement has its own state, the other reads must be in the same one.
	var sources []exec.Source
	for _, src := range s.run.sources {
		if src.reads == s && (s.stateEach || src.read.Query.Acts()) {
			sources = append(sources, src)
		}
	}
	return s.readAsOne(sources, true)
}
