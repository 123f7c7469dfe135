package engine

import (
	"cmp"
	"database/sql/driver"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/options"
)

// Call is one statement with its arguments.
type Call struct {
	Text string
	Args []driver.NamedValue
	// Options is nil, or made by With.
	Options *Options
	// Prepared is set when the application has prepared the statement.
	Prepared bool
	// Member, if set, is the one to send Text to verbatim.
	Member string
	// OnReport, if set, is shown the statement's report each time that changes.
	OnReport func(*config.Report)
}

// Options holds the USING keys of a context, or the reason why they cannot be read.
type Options struct {
	keys config.Options
	err  error
}

// With returns o, which may be nil, overridden by more keys.
func (o *Options) With(text string) *Options {
	keys, err := options.Parse(text)
	if o == nil {
		return &Options{keys, err}
	}
	return &Options{keys.Over(o.keys), cmp.Or(err, o.err)}
}
