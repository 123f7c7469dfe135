package txn

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/wire"
	"github.com/mediator/mediator/internal/syntax"
)

// The errors after which work must not run again. Package driver describes them.
var (
	ErrPartialCommit = errors.New("partial commit")
	ErrInDoubt       = errors.New("the outcome is in doubt")
)

// final is an error about work that has been committed, or may have been. It hides
// any cause that a retry loop could take for a reason to do the work again.
type final struct {
	text string
	// matches lists what errors.Is finds.
	matches []error
	// shown is the cause if a retry would only meet it again, and nil otherwise.
	shown error
}

func (e *final) Unwrap() error { return e.shown }

func (e *final) Error() string { return e.text }

func (e *final) Is(target error) bool {
	return slices.ContainsFunc(e.matches, func(err error) bool { return errors.Is(err, target) })
}

// IsFinal reports whether err is a final error, which must reach the application as it is.
func IsFinal(err error) bool {
	_, ok := errors.AsType[*final](err)
	return ok
}

// PartialCommit returns the final error for work of which only a part was committed.
// It says what happened, and then why.
func PartialCommit(members *catalog.Members, what string, cause error) error {
	return finalError(members, ErrPartialCommit, "partial commit: "+what, cause)
}

// InDoubt returns the final error for a commit to which m gave no answer.
func InDoubt(members *catalog.Members, m *member.Member, cause error) error {
	return finalError(members, ErrInDoubt, "member "+m.Name+" gave no answer, and may have committed all the same", cause)
}

// TimedOutInDoubt returns the final error for a write in m that a timeout has interrupted.
// It begins with the text of timeout, and unwraps to shown.
func TimedOutInDoubt(m *member.Member, timeout, shown error) error {
	text := timeout.Error() + "; the write was interrupted, and may have committed all the same in member " + m.Name
	return &final{text: text, matches: []error{ErrInDoubt}, shown: shown}
}

// failedAfterDDL returns the final error for a transaction of which DDL has committed a part.
func (t *Transaction) failedAfterDDL(cause error) error {
	return PartialCommit(t.config.Members, "DDL in member "+memberNames(t.committedByDDL)+
		" has committed itself and all that came before it, and the rest has failed", cause)
}

func finalError(members *catalog.Members, kind error, what string, cause error) error {
	m := members.SourceOf(cause)
	e := &final{text: what + ": " + reword(m, cause), matches: []error{kind}}
	for _, kept := range []error{ErrPartialCommit, ErrInDoubt, context.Canceled, context.DeadlineExceeded} {
		if errors.Is(cause, kept) {
			e.matches = append(e.matches, kept)
		}
	}
	invitesRetry := conflicts[member.FaultOf(cause)] != "" || retryWords.MatchString(cause.Error())
	if m != nil && !invitesRetry && (m.Behavior.VerbatimErrors || !m.Unreachable(cause) && !Interrupted(cause)) {
		e.shown = cause
	}
	return e
}

var conflicts = map[member.Fault]string{
	member.Serialization: "the transaction was at odds with a concurrent one",
	member.Deadlock:      "the transaction and another were waiting for each other",
	member.LockTimeout:   "another transaction held a lock for too long",
}

// retryWords are what retry loops look for in an error's text.
var retryWords = regexp.MustCompile(`(?i)4000[0-3]|40P01|1213|deadlock|could not serialize|serialization|try restarting|(bad|invalid) connection`)

// reword describes a cause in words that no retry loop knows. It comes from m, which may be nil.
func reword(m *member.Member, cause error) string {
	prefix := ""
	if m != nil {
		prefix = "member " + m.Name + ": "
	}
	switch conflict := conflicts[member.FaultOf(cause)]; {
	case conflict != "":
		return prefix + conflict
	case m != nil && !Interrupted(cause) && m.Lost(cause):
		return prefix + "the connection was lost"
	}
	return retryWords.ReplaceAllString(cause.Error(), "…")
}

// Interrupted reports whether err comes from the end of a context.
func Interrupted(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// Unanswered reports whether a call failed without an answer from m, so that it may
// have taken effect.
func Unanswered(m *member.Member, err error) bool {
	if reply := wire.Reply(err); reply != nil {
		return m.Unreachable(reply)
	}
	return m.Unreachable(err) || Interrupted(err) && m.Syntax != syntax.SQLite
}

// ReadOnlyError returns the error for a write to m in a read-only transaction.
func ReadOnlyError(m *member.Member) error {
	return member.ReadOnly.New("cannot write to member " + m.Name + " in a read-only transaction")
}

// AbortedError returns the error for any statement in a transaction that has Failed.
func (t *Transaction) AbortedError() error {
	const text = "current transaction is aborted, commands ignored until it is rolled back; it failed with: "
	if len(t.committedByDDL) > 0 {
		return member.Aborted.New(text + retryWords.ReplaceAllString(t.failure.Error(), "…"))
	}
	return member.Aborted.New(text + t.failure.Error())
}
