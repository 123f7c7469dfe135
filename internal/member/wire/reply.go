package wire

import "errors"

// interrupted is the error of a call whose context ended it.
type interrupted struct {
	// cause is the context's error, and reply the driver's.
	cause, reply error
}

func (e *interrupted) Error() string { return e.cause.Error() }

func (e *interrupted) Unwrap() error { return e.cause }

// Reply returns the driver's own error behind that of an interrupted call, or nil.
func Reply(err error) error {
	if e, ok := errors.AsType[*interrupted](err); ok {
		return e.reply
	}
	return nil
}
