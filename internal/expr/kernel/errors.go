package kernel

import (
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/value"
)

// ErrUnsupported is found by errors.Is in the errors that mean: we lack this
// function, operator, cast, collation or operand type, though a server may have it.
var ErrUnsupported = errors.New("not supported")

// unsupportedError is ErrUnsupported with a message of its own.
type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }

func (unsupportedError) Is(target error) bool { return target == ErrUnsupported }

// Unsupportedf returns an error with this message that errors.Is takes for ErrUnsupported.
func Unsupportedf(format string, args ...any) error {
	return unsupportedError(fmt.Sprintf(format, args...))
}

// FailName names the kernel that always fails, with its argument as the message.
const FailName = "fail"

func raise(c *Call) (value.Value, error) { return value.Value{}, errors.New(c.Str(0)) }
