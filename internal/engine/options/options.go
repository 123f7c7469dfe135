// Package options reads the mediator's options from text.
//
// A key is an option that a statement may carry, as in USING plan = index. Keys also come
// from a context, from the WITH clause of an index and from the DSN; package config
// defines what they mean.
package options

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Parse reads keys that apply to many statements, such as "plan = index AND freshness = '1s'".
func Parse(text string) (config.Options, error) {
	if strings.TrimSpace(text) == "" {
		return config.Options{}, nil
	}
	list, err := outline.ParseOptions(text)
	if err != nil {
		return config.Options{}, err
	}
	o, err := FromList(list)
	if err == nil && o.Perspective != "" {
		err = errors.New("perspective adds columns, so only a statement's own text may set it")
	}
	return o, err
}

// FromList reads the keys of one statement.
func FromList(list []syntax.Option) (o config.Options, err error) {
	for _, option := range list {
		if err := o.Set(option.Key, option.Value); err != nil {
			return o, err
		}
	}
	return o, o.Settle()
}

// ParseDialect reads the option dialect.
func ParseDialect(name string) (syntax.Dialect, error) {
	switch strings.ToLower(name) {
	case "postgres", "postgresql":
		return syntax.Postgres, nil
	case "mysql", "mariadb":
		return syntax.MySQL, nil
	}
	return 0, fmt.Errorf("unknown dialect %q: an application writes postgres or mysql", name)
}
