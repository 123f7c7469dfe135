package member

import "errors"

// Fault is a failure that applications recognize, and that each kind of database reports under a
// code of its own.
type Fault uint8

// The faults. The zero Fault is any other failure.
const (
	Duplicate Fault = iota + 1
	// NoParent and HasChildren are the two ways to break a foreign key.
	NoParent
	HasChildren
	CheckFailed
	NullValue
	TooLong
	OutOfRange
	Deadlock
	Serialization
	LockTimeout
	ReadOnly
	// Aborted is the failure of a statement in a transaction that has failed.
	Aborted
	UnknownTable
	UnknownColumn
	AmbiguousColumn
	BadSyntax
	// BadText is text that cannot be parsed as the type that it should have.
	BadText
	// Timeout ends a statement that has run for too long. MariaDB has a code of
	// its own for that.
	Timeout
	MariaDBTimeout
)

type faultError struct {
	fault Fault
	text  string
	cause error
}

func (e *faultError) Error() string { return e.text }

func (e *faultError) Unwrap() error { return e.cause }

// New returns an error for a fault that the mediator finds itself.
func (f Fault) New(text string) error { return &faultError{fault: f, text: text} }

// Mark gives err, which the mediator found itself, the fault's code.
func (f Fault) Mark(err error) error { return &faultError{f, err.Error(), err} }

// FaultOf returns the fault that err reports.
func FaultOf(err error) Fault {
	if own, ok := errors.AsType[*faultError](err); ok {
		return own.fault
	}
	if named, ok := errors.AsType[*Error](err); ok {
		return named.Fault
	}
	return 0
}

// PlainError returns the driver's own error, of type E, if err only adds the member's name to it.
// The prefix is the added text. It is empty under VerbatimErrors, so that a mock's test recognizes
// its own error.
func PlainError[E error](err error) (own E, prefix string, ok bool) {
	named, ok := err.(*Error) //nolint:errorlint // Any other wrapper adds more than the name.
	if !ok {
		return own, "", false
	}
	own, ok = named.Err.(E) //nolint:errorlint // Likewise.
	if !named.verbatim {
		prefix = "member " + named.Member + ": "
	}
	return own, prefix, ok
}
