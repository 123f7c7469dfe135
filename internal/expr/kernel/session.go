package kernel

import (
	"fmt"

	"github.com/mediator/mediator/internal/value"
)

// NameSource is a ZoneSource that also knows who and where its session is. It is asked only
// when that matters, since it may have to ask a member.
type NameSource interface {
	// SessionName returns what a function such as current_user gives, or "" for NULL.
	SessionName(function string) (string, error)
}

// SessionName names the kernel that asks the NameSource for the function that its argument names.
const SessionName = "session_name"

func sessionName(c *Call) (value.Value, error) {
	var source NameSource
	if c.Env != nil {
		source, _ = c.Env.Zone.(NameSource)
	}
	if source == nil {
		return value.Value{}, fmt.Errorf("%s cannot be used here", c.Str(0))
	}
	name, err := source.SessionName(c.Str(0))
	if err != nil || name == "" {
		return value.Value{}, err
	}
	return value.OfText(name), nil
}
