package engine

import (
	"cmp"
	"errors"
	"strings"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Options is the USING keys of a context, or why they cannot be read.
type Options struct {
	keys config.Options
	err  error
}

// With returns o, which may be nil, overridden by more keys.
func (o *Options) With(text string) *Options {
	keys, err := parseOptions(text)
	if o == nil {
		return &Options{keys, err}
	}
	return &Options{keys.Over(o.keys), cmp.Or(err, o.err)}
}

func parseOptions(text string) (config.Options, error) {
	if strings.TrimSpace(text) == "" {
		return config.Options{}, nil
	}
	list, err := outline.ParseOptions(text)
	if err != nil {
		return config.Options{}, err
	}
	o, err := optionsOf(list)
	if err == nil && o.Perspective != "" {
		err = errors.New("perspective adds columns, so only a statement's own text may set it")
	}
	return o, err
}

func optionsOf(list []syntax.Option) (o config.Options, err error) {
	for _, option := range list {
		if err := o.Set(option.Key, option.Value); err != nil {
			return o, err
		}
	}
	return o, o.Settle()
}
