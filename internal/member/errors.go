package member

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
)

// ErrNoTable is wrapped by Describe when the member has no such table.
var ErrNoTable = errors.New("no such table")

// ErrDisconnected takes the place of driver.ErrBadConn in the errors that Wrap returns.
var ErrDisconnected = errors.New("the connection was lost")

var errDecode = errors.New("a value is not of the described type")

// Failure is what an error says about a member.
type Failure uint8

// The failures.
const (
	// Other is any failure of the statement itself.
	Other Failure = iota
	// Down means that the member cannot be reached.
	Down
	// Changed means that a table is no longer as it was described.
	Changed
	// Stale means that a prepared statement must be prepared again.
	Stale
)

// Error is an error from one member.
type Error struct {
	Member string
	Err    error
	// Fault is what Err means in any kind of database, if that is known.
	Fault Fault
	// verbatim is the member's VerbatimErrors.
	verbatim bool
}

func (e *Error) Error() string { return "member " + e.Member + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// reworded gives an error another text or another cause.
type reworded struct {
	text  string
	cause error
}

func (e *reworded) Error() string { return e.text }

func (e *reworded) Unwrap() error { return e.cause }

// Wrap names the member in err and masks its password. The result never
// matches driver.ErrBadConn, on which database/sql would run a statement again.
func (m *Member) Wrap(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, driver.ErrBadConn) {
		err = &reworded{strings.ReplaceAll(err.Error(), driver.ErrBadConn.Error(), ErrDisconnected.Error()), ErrDisconnected}
	}
	if text := mask(err.Error(), m.pool.Password); text != err.Error() {
		err = &reworded{text, err}
	}
	if _, named := errors.AsType[*Error](err); named {
		return err
	}
	return &Error{Member: m.Name, Err: m.advise(m.asDecodeError(err)), Fault: m.dialect.Fault(err), verbatim: m.Behavior.VerbatimErrors}
}

// mask hides the password in text. A short password is left alone inside a word, where it is a
// coincidence.
func mask(text, password string) string {
	if password == "" || !strings.Contains(text, password) {
		return text
	}
	word, err := regexp.Compile(`(^|[^\pL\pN])` + regexp.QuoteMeta(password) + `($|[^\pL\pN])`)
	if err != nil || len(password) >= 12 {
		return strings.ReplaceAll(text, password, "***")
	}
	return word.ReplaceAllString(text, "${1}***${2}")
}

// Unreachable reports whether err is a failure of the connection.
func (m *Member) Unreachable(err error) bool {
	if err == nil {
		return false
	}
	for _, lost := range []error{ErrDisconnected, driver.ErrBadConn, sql.ErrConnDone, io.EOF, io.ErrUnexpectedEOF} {
		if errors.Is(err, lost) {
			return true
		}
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || m.dialect.Classify(err) == Down
}

// Lost reports whether err means that the connection is gone. Unlike Unreachable, it is never true
// of a member with VerbatimErrors.
func (m *Member) Lost(err error) bool { return !m.Behavior.VerbatimErrors && m.Unreachable(err) }

// SchemaChanged reports whether err may mean that a table has changed since it was described.
func (m *Member) SchemaChanged(err error) bool {
	if err == nil || m.Behavior.VerbatimErrors {
		return false
	}
	f := m.dialect.Classify(err)
	return f == Changed || f == Stale || errors.Is(err, errDecode) || errors.Is(err, ErrNoTable)
}

// MismatchFinder is a Dialect whose statements fail on a stored value of another type than its
// column's.
type MismatchFinder interface {
	// Mismatch describes the value, if err reports one.
	Mismatch(err error) (string, bool)
}

// asDecodeError turns the member's failure on a value of the wrong type into the error that reading
// the value would give.
func (m *Member) asDecodeError(err error) error {
	if finder, ok := m.dialect.(MismatchFinder); ok {
		if text, ok := finder.Mismatch(err); ok {
			return &reworded{text, fmt.Errorf("%w: %w", errDecode, err)}
		}
	}
	return err
}
