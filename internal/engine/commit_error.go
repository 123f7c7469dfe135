package engine

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/wire"
	"github.com/mediator/mediator/internal/syntax"
)

// The errors after which work must not run again. Package driver describes them.
var (
	ErrPartialCommit = errors.New("partial commit")
	ErrInDoubt       = errors.New("the outcome is in doubt")
)

// finalError tells of work that has been committed, or may have been. It hides
// any cause that a retry loop could take for a reason to do the work again.
type finalError struct {
	text string
	// matches lists what errors.Is finds.
	matches []error
	// refusal is a member's error that would only come again, or nil.
	refusal error
}

func (e *finalError) Unwrap() error { return e.refusal }

func (e *finalError) Error() string { return e.text }

func (e *finalError) Is(target error) bool {
	return slices.ContainsFunc(e.matches, func(err error) bool { return errors.Is(err, target) })
}

// final returns an error of a kind, which says what happened and then why.
func (s *Session) final(kind error, what string, cause error) error {
	e := &finalError{text: what + ": " + s.reword(cause), matches: []error{kind}}
	for _, kept := range []error{ErrPartialCommit, ErrInDoubt, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(cause, kept) {
			e.matches = append(e.matches, kept)
		}
	}
	switch m := s.blamed(cause); {
	case m == nil || conflicts[member.FaultOf(cause)] != "" || retryWords.MatchString(cause.Error()):
	case m.Behavior.VerbatimErrors || !m.Unreachable(cause) && !interrupted(cause):
		// A mock's test looks for whatever error it has made up.
		e.refusal = cause
	}
	return e
}

// blamed returns the member that err names, if any.
func (s *Session) blamed(err error) *member.Member {
	named, ok := errors.AsType[*member.Error](err)
	if !ok {
		return nil
	}
	m, _ := s.member(named.Member)
	return m
}

var conflicts = map[member.Fault]string{
	member.Serialization: "the transaction was at odds with a concurrent one",
	member.Deadlock:      "the transaction and another were waiting for each other",
	member.LockTimeout:   "another transaction held a lock for too long",
}

// retryWords are what retry loops look for in an error's text.
var retryWords = regexp.MustCompile(`(?i)4000[0-3]|40P01|1213|deadlock|could not serialize|serialization|try restarting|(bad|invalid) connection`)

// reword gives a cause in words that no retry loop knows.
func (s *Session) reword(cause error) string {
	text, prefix, m := cause.Error(), "", s.blamed(cause)
	if m != nil {
		prefix = "member " + m.Name + ": "
	}
	switch conflict := conflicts[member.FaultOf(cause)]; {
	case conflict != "":
		return prefix + conflict
	case m != nil && !interrupted(cause) && m.Lost(cause):
		return prefix + "the connection was lost"
	}
	return retryWords.ReplaceAllString(text, "…")
}

func interrupted(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// unanswered reports whether a call failed without m's word on what came of it.
func unanswered(m *member.Member, err error) bool {
	if reply := wire.Reply(err); reply != nil {
		return m.Unreachable(reply)
	}
	return m.Unreachable(err) || interrupted(err) && m.Syntax != syntax.SQLite
}

func (s *Session) inDoubt(m *member.Member, cause error) error {
	return s.final(ErrInDoubt, "member "+m.Name+" gave no answer, and may have committed all the same", cause)
}

// doubt returns the error to report for a statement that commits by itself.
func (x *execution) doubt(err error) error {
	m := x.autocommits
	if m == nil || !unanswered(m, err) {
		return err
	}
	// Few of the functions that a cancelled query calls have written.
	if blamed := x.session.blamed(err); blamed != m || interrupted(err) && !x.sent.Writes() {
		return err
	}
	return x.session.inDoubt(m, err)
}

// settledBefore tells of the failure of a transaction in which DDL has committed.
func (s *Session) settledBefore(t *transaction, cause error) error {
	return s.final(ErrPartialCommit, "partial commit: DDL in member "+memberNames(t.settled)+
		" has committed itself and all that came before it, and the rest has failed", cause)
}
