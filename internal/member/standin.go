package member

import (
	"errors"
	"fmt"
	"strings"
)

// StandIn is a Server with no real database behind it, such as a mock.
type StandIn interface {
	// DeclareTable adds a table, which is given as its name and its columns in parentheses.
	DeclareTable(text string) error
	// Refuse returns the error for work that needs a real database.
	Refuse(work string) error
}

// Declare adds a table to a member whose Server is a StandIn. It must come before any other use of
// the member.
func (m *Member) Declare(text string) error {
	err := errors.New("only a sqlmock member takes columns; any other is asked for its own")
	if s, ok := m.Server.(StandIn); ok {
		if err = s.DeclareTable(text); err == nil {
			return nil
		}
	}
	name, _, _ := strings.Cut(text, "(")
	return m.Wrap(fmt.Errorf("the declaration of table %s: %w", strings.TrimSpace(name), err))
}

// RequireDatabase fails on a StandIn, for work that needs a real database.
func (m *Member) RequireDatabase(work string) error {
	if s, ok := m.Server.(StandIn); ok {
		return m.Wrap(s.Refuse(work))
	}
	return nil
}
