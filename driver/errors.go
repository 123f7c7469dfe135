package driver

import "github.com/mediator/mediator/internal/engine"

// After these errors the work must not simply run again. Neither their text nor
// errors.As shows a serialization failure, a deadlock or a bad connection behind them.
var (
	// ErrPartialCommit matches the error of a transaction or script of which some
	// work has been committed, and the rest has not.
	ErrPartialCommit = engine.ErrPartialCommit
	// ErrInDoubt matches the error of a commit, or of a write outside a
	// transaction, that may or may not have taken effect.
	ErrInDoubt = engine.ErrInDoubt
)
