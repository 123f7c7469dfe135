package member

import (
	"errors"
	"fmt"
	"strings"
)

// Adviser is a Server whose database does not always say which privilege is missing.
type Adviser interface {
	// Advise returns one of the driver's own errors with the privilege named in
	// it, and any other error as it is.
	Advise(err error) error
}

// advise adds to err the missing file or privilege that explains it. It leaves alone an error that
// already says what to grant.
func (m *Member) advise(err error) error {
	if m.pool.Absence != nil && (errors.Is(err, ErrNoTable) || m.dialect.Classify(err) != Other) {
		if why := m.Absence(); why != "" {
			return fmt.Errorf("%w; %s", err, why)
		}
	}
	if a, ok := m.Server.(Adviser); ok && !strings.Contains(err.Error(), "GRANT") {
		return a.Advise(err)
	}
	return err
}
