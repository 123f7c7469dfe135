// Package migrate brings a stored format up to date. Formats are numbered from
// 1, and docs/operate/formats.md has the rule for changing one.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"strconv"
)

// ErrNewer is wrapped by the refusal of a format that a later release wrote.
var ErrNewer = errors.New("use a newer release of mediator")

// Steps are a format's migrations, oldest first: the first leads from version
// 1 to version 2. Q is what they work on.
type Steps[Q any] []func(context.Context, Q) error

// Latest is the version that the last step leads to.
func (s Steps[Q]) Latest() int { return len(s) + 1 }

// Parse reads a stored version, and refuses one that is newer than latest.
func Parse(stored string, latest int) (int, error) {
	version, err := strconv.Atoi(stored)
	switch {
	case err != nil || version < 1:
		return 0, fmt.Errorf("its format version %.20q is damaged", stored)
	case version > latest:
		return 0, fmt.Errorf("it has format version %d, and this release knows none after version %d: %w", version, latest, ErrNewer)
	}
	return version, nil
}

// Run applies the steps from version up to Latest, and calls record with each new version
// once its step is done. The caller must have locked other processes out before it read
// version.
func (s Steps[Q]) Run(ctx context.Context, q Q, version int, record func(version int) error) error {
	for ; version < s.Latest(); version++ {
		err := s[version-1](ctx, q)
		if err == nil {
			err = record(version + 1)
		}
		if err != nil {
			return fmt.Errorf("migrating from format version %d to %d: %w", version, version+1, err)
		}
	}
	return nil
}
