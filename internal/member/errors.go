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

var (
	ErrDisconnected = errors.New("the connection was lost")
	errDecode       = errors.New("a value is not of the described type")
)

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
	return &Error{Member: m.Name, Err: m.advise(m.strayError(err)), Fault: m.dialect.Fault(err), verbatim: m.Behavior.VerbatimErrors}
}

// mask spares the inside of words, where a short password is a coincidence.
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

// Lost is Unreachable for a member whose errors can mean that.
func (m *Member) Lost(err error) bool { return !m.Behavior.VerbatimErrors && m.Unreachable(err) }

// SchemaChanged reports whether err may come of a table's having changed since
// it was described.
func (m *Member) SchemaChanged(err error) bool {
	if err == nil || m.Behavior.VerbatimErrors {
		return false
	}
	f := m.dialect.Classify(err)
	return f == Changed || f == Stale || errors.Is(err, errDecode) || errors.Is(err, ErrNoTable)
}

// StrayFinder is a Dialect whose statements fail on a value of another type than its column's.
type StrayFinder interface {
	// Stray says which value that was, if that is what err reports.
	Stray(err error) (string, bool)
}

// strayError makes a value that failed in the member the error that it is when read.
func (m *Member) strayError(err error) error {
	if finder, ok := m.dialect.(StrayFinder); ok {
		if text, ok := finder.Stray(err); ok {
			return &reworded{text, fmt.Errorf("%w: %w", errDecode, err)}
		}
	}
	return err
}
